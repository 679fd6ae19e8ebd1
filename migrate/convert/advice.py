"""What the user has to do after a conversion."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, cast

from migrate.claude.entries import authorization, host_of
from migrate.claude.names import normalised
from migrate.claude.places import PROJECT_FILE
from migrate.claude.schema import violations
from migrate.claude.variables import REFERENCE, as_stored, is_ambient
from migrate.command.bridges import is_left_to_bridge
from migrate.command.launcher.launch import PYTHON_VARIABLE, ROOT
from migrate.command.parser import is_set_by_script
from migrate.convert.inputs.received import ARGUMENT, read_file
from migrate.convert.sources import Sources
from migrate.convert.translation import Translation, unsure_values
from migrate.model import rule_name
from migrate.model.finding import Variable
from migrate.model.loopback import is_loopback
from migrate.model.next_step import CommandLine, Message, NextStep
from migrate.model.node import Entry, Json, as_dict
from migrate.model.outcome import Outcome
from migrate.model.server import is_remote, texts_of
from migrate.model.source import STDIN, RefusedError
from migrate.model.text import json_text, listed, shown, typed
from migrate.rules.origins import written_field
from migrate.workspace.workspace import Workspace

_MOST_PACKAGES = 2


class Invocation(NamedTuple):
    """The run that was asked for, so that what we advise acts on the same sources and target."""

    command: CommandLine
    is_preview: bool = False
    is_check: bool = False


class Advice:
    def __init__(
        self,
        workspace: Workspace,
        sources: Sources,
        items: list[Translation],
        present: Entry,
        outcome: Outcome,
        invocation: Invocation,
    ) -> None:
        self.workspace = workspace
        self.sources = sources
        self.items = items
        self.present = present
        self.outcome = outcome
        self.invocation = invocation
        self.command = invocation.command.with_options(check=False)
        self.path = sources.target.path
        self.is_project_file = self.path == sources.root / PROJECT_FILE
        self.arriving = [item for item in items if item.is_arriving]

    def next_steps(self, held_back: Sequence[Message]) -> Iterator[Message]:
        """The most pressing come first."""
        yield from self._on_writing()
        arriving = {item.name: item.entry for item in self.arriving}
        if broken := [name for name, entry in self.present.items() if name not in arriving and any(violations(entry))]:
            text = f"Claude Code skips {listed(broken)}, already in {shown(self.path)}. See why"
            yield NextStep(text, f"migrate check {typed(self.path)}")
        yield from self._on_allow_lists()
        yield from held_back
        yield from self._on_variables()
        if arriving:
            yield self._on_starting()
            yield from sign_ins(arriving)
            yield from filter(None, dict.fromkeys(self._on_clients()))
        yield from self._on_packages()

    def _has_full_paths(self, entries: Json) -> bool:
        """Whether entries of a project spell out its root on this machine."""
        root = json_text(str(self.sources.root))[1:-1]
        return self.sources.scope == "project" and len(root) > 1 and root in json_text(entries)

    def _on_writing(self) -> Iterator[Message]:
        _, is_preview, is_check = self.invocation
        conflicting = {conflict.name for conflict in self.outcome.conflicts if conflict.theirs_in == self.path}
        coming = [self.outcome.servers, *(item.entry for item in self.items if item.name in conflicting)]
        # No command that we advise may put this machine's paths into a file that is committed.
        needs_portable = self._has_full_paths(coming) and (is_check or self.workspace.tracking.is_tracked(self.path))
        command = self.command
        if needs_portable:
            command = command.with_options(paths="portable")
        if is_preview and self.outcome.changes:
            if needs_portable:
                text = "Nothing has been written yet. To apply this with paths that work in any clone, run"
                yield NextStep(text, _with_write(command))
            elif is_check:
                yield NextStep("Nothing has been written yet. To apply this, run", _with_write(command))
            else:
                yield "Nothing has been written yet: add --write to apply this."
        if conflicting:
            text = f"To overwrite {listed(sorted(conflicting))} in {shown(self.path)}, run"
            yield NextStep(text, _with_write(command.with_options(on_conflict="replace")))
        if portable := self._portable_command(is_advised=needs_portable and is_preview):
            yield NextStep("The full paths fit only this machine. For a file to commit, run", portable)

    def _portable_command(self, is_advised: bool) -> str | None:
        """The command that takes this machine's paths out of the target, if it has or would get any."""
        portable = self.command.with_options(paths="portable")
        adds_paths = self._has_full_paths(self.outcome.servers)
        if adds_paths and not self.command.options.get("write"):
            if is_advised:
                return None
            if self.invocation.is_preview:
                return _with_write(portable)
            return str(portable)
        if self.is_project_file:
            kept = [self.present.get(item.name) for item in self.items if item.status == "already there"]
            if (adds_paths or self._has_full_paths(kept)) and not self.invocation.is_check:
                return f"migrate fix {typed(self.path)} --write --paths portable"
        elif adds_paths:
            # `fix` would take this file's own folder for the root.
            return f"migrate undo --write && {portable}"
        return None

    def _on_allow_lists(self) -> Iterator[Message]:
        refused = [item for item in self.items if item.result.reason == rule_name.ALLOWED_TOOLS]
        aim = f"To bring in {listed(dict.fromkeys(item.name for item in refused))} with only the allowed tools"
        paths = dict.fromkeys(item.path for item in refused)
        if STDIN in paths or ARGUMENT in paths:
            yield NextStep(f"{aim}, save the text in a file and run", "migrate setup --connect FILE")
        elif paths:
            yield NextStep(f"{aim}, run", f"migrate setup --connect {' '.join(map(typed, paths))}")

    def _on_variables(self) -> Iterator[Message]:
        needed = listed([variable.name for variable in self.outcome.variables if not variable.optional])
        if needed and self.is_project_file:
            yield f"Set {needed}, or have `migrate setup` store each."
        elif needed:
            yield f"Set {needed}."
        unsure = list(dict.fromkeys(value.variable.name for value in unsure_values(self.arriving)))
        if unsure:
            shared = cast("Sequence[str]", self.command.options.get("share", ()))
            name = unsure[0] if len(unsure) == 1 else "VARIABLE"
            text = f"{listed(unsure)} may be no secret. To write a value out, for all to read, run"
            yield NextStep(text, str(self.command.with_options(share=[*shared, name])))

    def _on_starting(self) -> str:
        if self.sources.scope != "project":
            return "Restart Claude Code."
        if self.path.name == PROJECT_FILE:
            return "Restart Claude Code, and approve the new servers when it asks."
        return f"Claude Code does not look for this file. Start it with: claude --mcp-config {typed(self.path)}"

    def _on_clients(self) -> Iterator[str]:
        for source, reading in self.sources.readings:
            entries = [item.entry for item in self.arriving if item.result.source is source]
            if not entries:
                continue
            if not all(map(is_remote, entries)):
                yield reading.dialect.on_starting
            if any(REFERENCE.search(text) for entry in entries for _, text in texts_of(entry)):
                yield reading.dialect.on_variables
            if reading.reads_project_file and reading.root and self.path == reading.root / PROJECT_FILE:
                yield f"{reading.dialect.title} reads {PROJECT_FILE} too, so your team may need no second file for it."

    def _on_packages(self) -> Iterator[Message]:
        paths = [path for path in self.sources.in_packages if self._has_new_servers(path)]
        for path in paths[:_MOST_PACKAGES]:
            yield NextStep("A package has servers of its own. To see them, run", f"migrate convert {typed(path)}")
        if rest := paths[_MOST_PACKAGES:]:
            yield f"So have {listed(list(map(shown, rest)))}."

    def _has_new_servers(self, path: Path) -> bool:
        """`setup` may have put a package's servers into the root's file."""
        try:
            _, reading = read_file(path, None, workspace=self.workspace)
        except RefusedError:
            return True
        return any(normalised(server.name) not in self.present for server in reading.servers)


def _with_write(command: CommandLine) -> str:
    return str(command.with_options(format=None, write=True))


def variables_to_set(items: list[Translation]) -> list[Variable]:
    """Each variable that an arriving server needs, described by who uses it and what for."""
    purposes: dict[str, list[str]] = {}
    for item in items:
        if item.status != "conflict":
            for variable in item.variables:
                purposes.setdefault(variable.name, []).append(variable.purpose)
    users: dict[str, list[str]] = {}
    required = set()
    spellings: dict[str, str] = {}  # Windows takes two spellings of a name for one variable.
    for item in items:
        for name, field, is_required in _variable_uses(item):
            name = spellings.setdefault(as_stored(name), name)
            user = item.name
            if name not in purposes:
                user += f" ({field})"
            users.setdefault(name, []).append(user)
            if is_required:
                required.add(name)
    variables = []
    for name in users:
        description = listed(dict.fromkeys(users[name]))
        if name in purposes:
            description += ": " + "; ".join(list(dict.fromkeys(purposes[name]))[:2])
        variables.append(Variable(name, description, optional=name not in required))
    return variables


def _variable_uses(item: Translation) -> Iterator[tuple[str, str, bool]]:
    """The name of each variable that the user has to set, its field, and whether it lacks a default."""
    if not (item.is_arriving and item.repaired):
        return
    entry = item.entry
    for field, text in texts_of(entry):
        for reference in REFERENCE.finditer(text):
            name = reference["name"]
            if is_ambient(name) or reference[0] == ROOT or name == PYTHON_VARIABLE:
                continue
            if is_left_to_bridge(entry, field, name):
                continue
            is_required = reference["default"] is None
            if not (is_required and is_set_by_script(entry, field, name)):
                yield name, written_field(item.repaired.server, field).replace("`", ""), is_required
    for variable in item.variables:
        if variable.name in str(entry.get("headersHelper")):  # The helper's shell expands it.
            yield variable.name, "headersHelper", True


def sign_ins(servers: Mapping[str, Entry]) -> Iterator[str]:
    if names := [name for name, entry in servers.items() if _may_sign_in(entry)]:
        yield f"Sign-ins do not carry over. If /mcp asks, sign in again to {listed(names)}."


def _may_sign_in(entry: Entry) -> bool:
    if not is_remote(entry) or not entry.get("url"):
        return False
    if "headersHelper" in entry or authorization(as_dict(entry.get("headers"))):
        return False
    return "oauth" in entry or not is_loopback(host_of(str(entry["url"])))
