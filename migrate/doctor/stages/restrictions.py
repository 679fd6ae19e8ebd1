"""Whether what the project blocks or switches off is in force here. None of this keeps a server from working."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.claude.names import normalised, tool_name
from migrate.claude.places import settings_file
from migrate.clients.vocabulary import allow_list
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Obstacle, Position
from migrate.model.server import Server
from migrate.model.text import listed, shown, typed
from migrate.workspace.local_copy import LocalCopy, SettingsRestriction, local_settings, restrictions_in
from migrate.workspace.restrictions import DENY, RECORD, AllowList, allow_lists, is_denied, list_at
from migrate.workspace.session import Definition, Session


def _warning(cause: str, message: str, step: str, session: Session, path: Path) -> Obstacle:
    source = session.workspace.files.parse(path).source
    return Obstacle("not allowed", cause, message, step, Position(source, 0), fatal=False)


def _labels(items: list[SettingsRestriction]) -> str:
    return listed([item.label for item in items])


def copy_differences(session: Session) -> Iterator[Obstacle]:
    """Where the shared restrictions and those that hold in a subdirectory differ."""
    files = session.workspace.files
    roots = [path.parent for path in session.project_files() if files.exists(path)]
    if not roots:
        return
    copy = LocalCopy(session.workspace, roots[0])
    shared = settings_file("project", roots[0])
    if copy.is_broken or list_at(files, shared, DENY) is None:
        return
    everywhere = [item for one in session.settings if not one.is_project for item in restrictions_in(one.data)]
    if missing := [item for item in copy.missing() if item not in everywhere]:
        message = f"{shown(copy.path)} lacks {_labels(missing)}. Without that copy, a subdirectory is unrestricted."
        yield _warning("copy-missing", message, "Run `migrate setup`, which copies it.", session, shared)
    if stale := copy.stale():
        message = (
            f"The shared settings no longer have {_labels(stale)}, but the copy in {shown(copy.path)} still holds."
        )
        yield _warning("copy-stale", message, "Run `migrate setup`, which takes it out.", session, copy.path)
    in_force = [item for one in session.settings for item in restrictions_in(one.data)]
    if lapsed := [item for item in copy.only_in_root() if item not in in_force]:
        message = f"Claude Code does not read {shown(shared)} from here, so {_labels(lapsed)} does not hold."
        yield _warning("only-in-root", message, f"Start Claude Code in {roots[0]}.", session, shared)


def _allow_lists(session: Session, definition: Definition) -> Iterator[tuple[Path, AllowList]]:
    """The lists that `setup` recorded for the server, each with the file that has it."""
    paths = [local_settings(session.directory)]
    if definition.scope == "project":
        paths.append(settings_file("project", definition.holder.root))
    elif definition.scope == "local":  # It may be a pointer to the project's.
        paths += [settings_file("project", one.holder.root) for one in _shared(session, definition.name)]
    elif definition.scope == "user":
        paths.append(settings_file("user", session.directory))
    for path in paths:
        if allowed := allow_lists(session.workspace.files, path).get(normalised(definition.name)):
            yield path, allowed


def _shared(session: Session, name: str) -> list[Definition]:
    return [one for one in session.definitions.get(name, ()) if one.scope == "project"]


def unkept_list(session: Session, server: Server) -> Iterator[Obstacle]:
    """`server` stands in another client's file. An earlier release converted such servers without their lists."""
    definitions = session.definitions.get(normalised(server.name))
    if not definitions or not allow_list(server.entry):
        return
    if not any(_allow_lists(session, definitions[0])):
        message = f"{server.name} has an allow list here, and nothing keeps it in Claude Code."
        step = f"Run `migrate setup --connect {typed(server.source.path)}`, which denies its other tools."
        position = Position(server.source, server.node.lead)
        yield Obstacle("not allowed", "unkept-allow-list", message, step, position, fatal=False)


def unlisted(subject: Subject) -> Iterator[Obstacle]:
    for path, allowed in _allow_lists(subject.session, subject.definition):
        if allowed.is_pending:
            message = "All its tools are denied: it has an allow list, and its other tools have not been listed yet."
            step = "Run `migrate setup --connect`."
            yield _warning("tools-not-listed", message, step, subject.session, path)


def new_tools(subject: Subject, offered: Sequence[str]) -> Iterator[Obstacle]:
    """The tools that are neither on the server's allow list nor denied."""
    files = subject.session.workspace.files
    for path, allowed in _allow_lists(subject.session, subject.definition):
        paths = [path, *(one.path for one in subject.session.settings)]
        new = [tool for tool in allowed.others(offered) if not is_denied(files, paths, tool_name(subject.name, tool))]
        if new:
            message = subject.redacted(
                f"It has tools that are neither on its allow list nor denied: {listed(new, 40)}."
            )
            step = f"Deny them with `migrate setup --connect`. To keep one, add it under `{RECORD}` and in the source."
            yield _warning("new-tools", message, step, subject.session, path)
