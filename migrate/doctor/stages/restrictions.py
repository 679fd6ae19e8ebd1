"""Whether what the project blocks or switches off is in force here. None of this keeps a server from working."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from migrate.claude.names import normalised, tool_name
from migrate.claude.places import SHARED_SETTINGS, settings_file
from migrate.claude.settings import Settings
from migrate.clients.vocabulary import allow_list
from migrate.doctor.server import ResolvedServer, position_of
from migrate.model.diagnosis import NOT_ALLOWED, Position
from migrate.model.finding import Finding
from migrate.model.server import Server
from migrate.model.text import listed, shown, typed
from migrate.workspace.local_copy import LocalCopy, SettingsRestriction, local_settings, restrictions_in
from migrate.workspace.restrictions import DENY, RECORD, AllowList, allow_lists, is_denied, list_at
from migrate.workspace.session import Definition, Session


def _warning(cause: str, message: str, step: str, session: Session, path: Path) -> Finding:
    source = session.workspace.files.parse(path).source
    return NOT_ALLOWED.warning(cause, message, step, Position(source, 0))


def _labels(items: list[SettingsRestriction]) -> str:
    return listed([item.label for item in items])


def _not_in(settings: Iterable[Settings], items: Iterable[SettingsRestriction]) -> list[SettingsRestriction]:
    present = [item for file in settings for item in restrictions_in(file.data)]
    return [item for item in items if item not in present]


def copy_differences(session: Session) -> Iterator[Finding]:
    """Where the shared restrictions and those that hold in a subdirectory differ."""
    files = session.workspace.files
    roots = [path.parent for path in session.project_files() if files.exists(path)]
    if not roots:
        return
    copy = LocalCopy(session.workspace, roots[0])
    shared = roots[0] / SHARED_SETTINGS
    if copy.is_broken or list_at(files, shared, DENY) is None:
        return
    missing = _not_in([file for file in session.settings if not file.is_project], copy.missing())
    if missing:
        message = f"{shown(copy.path)} lacks {_labels(missing)}. Without that copy, a subdirectory is unrestricted."
        yield _warning("copy-missing", message, "Run `migrate setup`, which copies it.", session, shared)
    stale = copy.stale()
    if stale:
        message = (
            f"The shared settings no longer have {_labels(stale)}, but the copy in {shown(copy.path)} still holds."
        )
        yield _warning("copy-stale", message, "Run `migrate setup`, which takes it out.", session, copy.path)
    unread = _not_in(session.settings, copy.only_in_root())
    if unread:
        message = f"Claude Code does not read {shown(shared)} from here, so {_labels(unread)} does not hold."
        yield _warning("only-in-root", message, f"Start Claude Code in {roots[0]}.", session, shared)


def _allow_lists(session: Session, definition: Definition) -> Iterator[tuple[Path, AllowList]]:
    """The lists that `setup` recorded for the server, each with the file that has it."""
    paths = [local_settings(session.directory)]
    if definition.scope == "project":
        paths.append(definition.server_map.root / SHARED_SETTINGS)
    elif definition.scope == "local":  # It may be a pointer to the project's.
        for other in session.definitions.get(definition.name, ()):
            if other.scope == "project":
                paths.append(other.server_map.root / SHARED_SETTINGS)
    elif definition.scope == "user":
        paths.append(settings_file("user", session.directory, session.workspace.machine))
    for path in paths:
        allowed = allow_lists(session.workspace.files, path).get(normalised(definition.name))
        if allowed:
            yield path, allowed


def unenforced_allow_list(session: Session, server: Server) -> Iterator[Finding]:
    """`server` stands in another client's file. An earlier release converted such servers without their lists."""
    definitions = session.definitions.get(normalised(server.name))
    if not definitions or not allow_list(server.entry):
        return
    if not any(_allow_lists(session, definitions[0])):
        message = f"{server.name} has an allow list here, and nothing keeps it in Claude Code."
        step = f"Run `migrate setup --connect {typed(server.source.path)}`, which denies its other tools."
        yield NOT_ALLOWED.warning("unkept-allow-list", message, step, position_of(server))


def unlisted_tools(server: ResolvedServer) -> Iterator[Finding]:
    for path, allowed in _allow_lists(server.session, server.definition):
        if allowed.is_pending:
            message = "All its tools are denied: it has an allow list, and its other tools have not been listed yet."
            step = "Run `migrate setup --connect`."
            yield _warning("tools-not-listed", message, step, server.session, path)


def new_tools(server: ResolvedServer, offered: Sequence[str]) -> Iterator[Finding]:
    """The tools that are neither on the server's allow list nor denied."""
    files = server.workspace.files
    for path, allowed in _allow_lists(server.session, server.definition):
        paths = [path, *(file.path for file in server.session.settings)]
        new = [tool for tool in allowed.others(offered) if not is_denied(files, paths, tool_name(server.name, tool))]
        if new:
            message = f"It has tools that are neither on its allow list nor denied: {listed(new, 40)}."
            step = f"Deny them with `migrate setup --connect`. To keep one, add it under `{RECORD}` and in the source."
            yield _warning("new-tools", server.redacted(message), step, server.session, path)
