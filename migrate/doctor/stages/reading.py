"""Stage 1: whether Claude Code reads an entry, and reads it as its author meant."""

import os
from collections.abc import Iterator
from pathlib import Path

from migrate.claude import managed, places
from migrate.claude.entries import endpoint
from migrate.claude.schema import violations
from migrate.clients.shapes import meant_entries
from migrate.doctor.stages import plugins, pointers
from migrate.lint.checking import subjects_of
from migrate.lint.entries import repair
from migrate.lint.files import unread
from migrate.lint.loop import Offer
from migrate.lint.run import Options, Run
from migrate.lint.servers import context_for, holder_offers
from migrate.model.diagnosis import Obstacle, Position
from migrate.model.finding import Finding
from migrate.model.node import as_dict
from migrate.model.server import Server
from migrate.model.source import InputError
from migrate.model.text import shell_word, shown, typed
from migrate.rules.registry import RULES
from migrate.workspace.kinds import kind_of
from migrate.workspace.server_maps import ServerMap
from migrate.workspace.session import OUTSIDE_WRAPPER, Definition, Session


class Loading:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.misplaced: dict[str, list[Obstacle]] = {}
        self._run = Run(session.workspace, Options(), named=True)
        self.choices = self._run.choices
        self._of_files: dict[Path, list[Finding]] = {}
        self._of_holders: dict[ServerMap, dict[str | None, list[Finding]]] = {}
        for path in self._paths():
            for offer in self._file_offers(path):
                if RULES[offer.rule].on == "place" and offer.problem.server is not None:
                    if offer.problem.fix or not self._is_in_use(offer.problem.server, path):
                        self.misplaced.setdefault(offer.problem.server, []).append(_obstacle(offer.finding()))
                elif _counts(offer):
                    self._of_files.setdefault(path, []).append(offer.finding())

    def _is_in_use(self, name: str, stray: Path) -> bool:
        """Whether the advice to copy it has been taken."""
        used = {endpoint(one.entry) for one in self.session.definitions.get(name, ())}
        nodes = meant_entries(self._run.files.parse(stray).root) if used else ()
        return any(node.key == name and endpoint(as_dict(node.data)) in used for node in nodes)

    def _file_offers(self, path: Path) -> list[Offer]:
        try:
            steps = ((subject, step) for subject in subjects_of(self._run, path) for step in subject.steps)
            offers = [offer for subject, step in steps if step.on != "entry" for offer in subject.offers(step)]
        except InputError as error:
            return [unread(error)]
        return sorted(offers, key=lambda offer: offer.problem.offset)

    def _findings(self, definition: Definition) -> list[Finding]:
        holder = definition.holder
        if holder not in self._of_holders and holder.loader != "managed":
            found = self._of_holders[holder] = {}
            offers = holder_offers(self._run, self._run.files.parse(holder.path), holder)
            for offer in sorted(filter(_counts, offers), key=lambda offer: offer.problem.offset):
                found.setdefault(offer.problem.server, []).append(offer.finding())
        return self._of_holders.get(holder, {}).get(definition.node.key, [])

    def once_read(self, definition: Definition) -> Definition | None:
        """A skipped entry as `fix` would leave it, so that what else it lacks is known now."""
        if any(violations(definition.node.data)):
            server = Server(definition.name, definition.node, definition.source)
            context = context_for(self._run, definition.source, definition.holder)
            definition = definition._replace(node=repair(self._run, server, context, server.name).server.node)
        return None if any(violations(definition.node.data)) else definition

    def _paths(self) -> list[Path]:
        """The files that are read from here, and those that are often mistaken for them."""
        here, root = self.session.directory, self.session.workspace.root
        folders = (here / ".claude", root / ".claude", places.config_dir())
        nearby = [root / "mcp.json", *(path for folder in folders for path in sorted(folder.glob("*.json")))]
        mistaken = [path for path in nearby if (kind := kind_of(path, root)) and kind.found]
        read = (*self.session.project_files(), places.state_file(), *self.session.unreadable)
        return [path for path in dict.fromkeys((*read, *mistaken)) if os.path.isfile(path) and kind_of(path, root)]

    def of_files(self) -> Iterator[Obstacle]:
        for path, error in self.session.unreadable.items():
            message = f"Claude Code ignores all of {shown(path)}. {error}"
            yield Obstacle("not read", error.rule, message, self._repair(path), Position(error.source, error.offset))
        for path, findings in self._of_files.items():
            if path not in self.session.unreadable:
                yield from (_obstacle(finding)._replace(fatal=path.name == places.PROJECT_FILE) for finding in findings)

    def _repair(self, path: Path) -> str:
        can_fix = any(finding.fix == "safe" for finding in self._of_files.get(path, ()))
        return f"Run `migrate fix {typed(path)} --write`." if can_fix else "Correct the file."

    def of_server(self, used: Definition) -> Iterator[Obstacle]:
        """`used` is the winning entry or, if none loads, the strongest."""
        yield from self._of_entry(used)
        if old_copy := pointers.old_copy(used, self.session):
            yield old_copy
        for other in self.session.definitions[used.name]:
            if other is used or (old_copy and other.scope == "project" and not other.faults):
                continue
            if other.faults:
                yield _skipped(other)._replace(fatal=False)
            elif other.entry != used.entry:
                yield self._shadowed(other, used)
        yield from (obstacle._replace(fatal=False) for obstacle in self.misplaced.get(used.name, ()))

    def _of_entry(self, definition: Definition) -> Iterator[Obstacle]:
        path, found = definition.source.path, list(map(_obstacle, self._findings(definition)))
        if plugin := definition.plugin:
            found = [one._replace(next_step=f"{one.next_step} {plugins.FOR_AUTHOR}") for one in found]
            found += plugins.unset_options(definition, plugin)
        if path in self.session.unreadable or OUTSIDE_WRAPPER in definition.faults:
            yield _skipped(definition)._replace(next_step=self._repair(path))
        elif definition.faults and not any(one.stage == "not read" and (one.fatal or one.verdict) for one in found):
            yield _skipped(definition)
        yield from found

    def _shadowed(self, other: Definition, used: Definition) -> Obstacle:
        path = other.source.path
        if self.session.lacks_approval(other) and not self.session.lacks_approval(used):
            message = f"The project entry of this name is not approved, so the {used.scope} entry is used."
            step = "To use the project's, run `claude` here and approve it."
        else:
            message = (
                f"The {other.scope} entry of this name is shadowed: the one in {shown(used.source.path)} is used whole."
            )
            is_removable = other.scope in ("local", "user") or path == self.session.project_files()[0]
            removal = f"run `claude mcp remove {shell_word(other.name)} --scope {other.scope}`"
            step = f"If it is not needed elsewhere, {removal if is_removable else f'remove it from {shown(path)}'}."
        return Obstacle("not read", "shadowed", message, step, Position(other.source, other.node.lead), fatal=False)


def _counts(offer: Offer) -> bool:
    effect = RULES[offer.rule].effect
    return effect != "machine" and (offer.problem.severity == "error" or effect == "will not start")


def _skipped(definition: Definition) -> Obstacle:
    path = definition.source.path
    message = f"Claude Code skips the {definition.scope} entry: {'; '.join(definition.faults)}."
    is_managed = path.is_relative_to(managed.FOLDER)
    step = "Ask your administrator to correct it." if is_managed else f"Run `migrate check {typed(path)}`."
    return Obstacle("not read", "skipped", message, step, Position(definition.source, definition.node.lead))


def _obstacle(finding: Finding) -> Obstacle:
    unsafe = " --unsafe" if finding.fix == "unsafe" else ""
    command = f" `migrate fix {typed(finding.source.path)}{unsafe} --write` does this." if finding.fix else ""
    effect = RULES[finding.rule].effect
    is_about_starting = effect == "will not start"
    return Obstacle(
        "will not start" if is_about_starting else "not read",
        finding.rule,
        finding.message,
        f"{finding.remedy}{command}".strip() or f"Run `migrate explain {finding.rule}`.",
        Position(finding.source, finding.offset),
        fatal=finding.severity == "error" and effect != "still works",
        tentative=is_about_starting and finding.severity == "error",
    )
