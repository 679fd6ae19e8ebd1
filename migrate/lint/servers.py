"""Repairs the servers of one file, in any format: reads them, runs the rules on each, and writes the edits."""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from migrate.claude.schema import violations
from migrate.claude.variables import REFERENCE
from migrate.lint.entries import renames, repair
from migrate.lint.formats import MISREAD, Format, reads_as
from migrate.lint.formats.config import config_format
from migrate.lint.renames import Renames
from migrate.lint.run import Run, launcher_beside
from migrate.model import rule_name
from migrate.model.compare import difference
from migrate.model.edit import NodeEdit, Rekey, Revision, TextEdit, edited
from migrate.model.finding import Finding, Problem, Restriction, fixes_of
from migrate.model.next_step import Message, NextStep
from migrate.model.node import Json, Node
from migrate.model.server import Server
from migrate.model.source import InputError, Source
from migrate.model.text import json_text, shown
from migrate.rules.context import Context, EntryScope, Switches, VariableNames, no_switches
from migrate.rules.exceptions import adapted, why_unknown
from migrate.rules.registry import ENTRY_RULE_NAMED
from migrate.rules.rule import EntryRule
from migrate.syntax.embedded import Block, UnwritableError, computed_parts, is_computed, restored
from migrate.workspace.server_maps import ServerMap

if TYPE_CHECKING:
    from migrate.lint.settings import ScopeSettings


def context_for(run: Run, source: Source, server_map: ServerMap) -> Context:
    """In this context nothing can be denied or switched off."""
    loader = server_map.loader
    is_private = loader in ("local", "user")
    is_tracked = run.workspace.tracking.is_tracked
    taken_names = []
    if not is_private:
        taken_names = [reference["name"] for reference in REFERENCE.finditer(source.text)]
    scope: EntryScope = "project"
    if loader in ("local", "user", "plugin"):
        scope = loader
    launcher = None
    if is_private or loader == "project":
        launcher = launcher_beside(run, server_map.path)
    return Context(
        str(server_map.root),
        str(run.workspace.home),
        VariableNames(taken_names),
        scope,
        run.path_mode(not is_private),
        is_committed=lambda: not is_private and is_tracked(source.path),
        keep_secrets=is_private,
        is_tracked=is_tracked,
        floating=loader == "user",
        switches=no_switches,
        launcher=launcher,
    )


def _settings(run: Run, server_map: ServerMap) -> "ScopeSettings":
    """Only a restriction or a rename needs them, so most runs never load this."""
    from migrate.lint.settings import settings_for

    return settings_for(run, server_map)


def _with_settings(context: Context, run: Run, server_map: ServerMap) -> Context:
    @cache
    def switches() -> Switches:
        settings = _settings(run, server_map)
        if server_map.loader == "flag":  # No list in the settings switches off a server of `--mcp-config`.
            return Switches(settings.can_deny, can_disable=False, fault=settings.fault)
        return Switches(settings.can_deny, settings.can_disable, settings.fault, settings.disabled)

    def keeps_allow_list(server: str, tools: list[str]) -> bool:
        return _settings(run, server_map).keeps(server, tools)

    return context._replace(switches=switches, keeps_allow_list=keeps_allow_list)


def repair_config(run: Run, source: Source, server_maps: list[ServerMap]) -> "ServerRepairs":
    repairs = ServerRepairs(run, source, config_format(server_maps))
    for server_map, block in zip(server_maps, repairs.embedding.blocks, strict=True):
        if not block.servers:
            continue
        context = context_for(run, source, server_map)
        if server_map.loader != "plugin":  # A plugin's servers are governed by its users' settings.
            context = _with_settings(context, run, server_map)
        repairs.add_block(block, context, server_map)
    return repairs


def server_findings(run: Run, server_map: ServerMap) -> list[Finding]:
    """What the rules say of the servers in one map, in the order of the file."""
    repairs = repair_config(run, run.files.parse(server_map.path).source, [server_map])
    findings = [problem.finding() for problem in repairs.made + repairs.left]
    return sorted(findings, key=lambda finding: finding.offset)


def repair_embedded(run: Run, source: Source, file_format: Format) -> "ServerRepairs":
    """For servers inside code or YAML. A fix is offered only if the edited file reads back as intended."""
    roots = (folder.parent for folder in source.path.parents if folder.name == ".claude")
    server_map = ServerMap("project", source.path, next(roots, run.root))
    for may_rename in (True, False):
        context = context_for(run, source, server_map)
        context = context._replace(dialect=file_format.dialect, paths=file_format.paths or context.paths)
        repairs = ServerRepairs(run, source, file_format, may_rename)
        intended = [repairs.add_block(block, context, server_map) for block in repairs.embedding.blocks]
        if not repairs.edits or reads_as(Revision(source, repairs.edits), file_format.meaning, intended):
            return repairs
    repairs.withhold(MISREAD)
    return repairs


class _Repair(NamedTuple):
    """What is done to one entry, or to the names of one block."""

    made: list[Problem]
    edits: list[TextEdit]
    notes: list[Message]
    server_map: ServerMap
    renames: Renames | None = None


class ServerRepairs:
    """All that the rules find in the servers of one file. Nothing is drafted before `write`."""

    def __init__(self, run: Run, source: Source, file_format: Format, may_rename: bool = True) -> None:
        self.run = run
        self.source = source
        self.format = file_format
        self.is_json = file_format.name == "config"
        self.embedding = source.read_by(file_format.read)
        self.may_rename = may_rename
        self.left: list[Problem] = []
        self._repairs: list[_Repair] = []

    @property
    def made(self) -> list[Problem]:
        return [problem for each in self._repairs for problem in each.made]

    @property
    def edits(self) -> list[TextEdit]:
        return [edit for each in self._repairs for edit in each.edits]

    def withhold(self, reason: str) -> None:
        self.left = [problem.without_fix(reason) for problem in self.made + self.left]
        self._repairs = []

    def write(self) -> None:
        """Drafts the edited file, and all that comes with the fixes outside it."""
        self.run.files.write(Revision(self.source, self.edits))
        restrictions: dict[ServerMap, list[Restriction]] = {}
        for made, _, notes, server_map, renamed in self._repairs:
            self.run.carry(made)
            for note in notes:
                self.run.note(note)
            if renamed:
                _settings(self.run, server_map).rename_servers(renamed.new_names, renamed.old_names, renamed.grants)
            if added := [restriction for fix in fixes_of(made) for restriction in fix.restrictions]:
                restrictions.setdefault(server_map, []).extend(added)
        for server_map, added in restrictions.items():
            _settings(self.run, server_map).restrict(added)

    def add_block(self, block: Block, context: Context, server_map: ServerMap) -> Json:
        """Returns what the block should mean once it is edited. Of two entries with one name, only the last counts."""
        servers = {node.key or "": Server(node.key or "", node, self.source) for node in block.servers}
        known = servers
        if not self.is_json:
            known = {name: server for name, server in servers.items() if not why_unknown(name, server.node.data)}
        new_names: dict[str, str] = {}
        references = [reference.node.data for reference in block.references]
        # A plugin's servers get a prefix of their own, and a rename would break its users' rules.
        if context.scope != "plugin":
            new_names, references = self._rename(block, servers, known, context, server_map)
        entries = {}
        for name, server in known.items():
            entries[id(server.node)] = self._repair_entry(server, new_names.get(name, name), context, server_map)
        meant = [(new_names.get(node.key or "", node.key), entries.get(id(node), node.data)) for node in block.servers]
        return meant, references

    def _rename(
        self,
        block: Block,
        servers: dict[str, Server],
        known: dict[str, Server],
        context: Context,
        server_map: ServerMap,
    ) -> tuple[dict[str, str], list[Json]]:
        """All of a block's names move together with what refers to them, or none does.

        Returns the new names, and the values of the block's references.
        """
        new_names = {}
        made = []
        for old, (new, problem) in renames(servers.values()).items():
            if old in known and self.run.accepts(problem):
                new_names[old] = new
                made.append(problem)
            elif old in known:
                self.left.append(problem)
        old_values = [reference.node.data for reference in block.references]
        if not made:
            return {}, old_values
        in_block = Renames(new_names, servers)
        values = [in_block.in_reference(reference) for reference in block.references]
        try:
            edits = self._rename_edits(block, in_block, values)
        except UnwritableError as reason:
            self.left += [problem.without_fix(reason) for problem in made]
            return {}, old_values
        notes = [*in_block.ambiguity_notes(self.source.path), *self._notes(edits, context)]
        outside = in_block
        if not self.is_json:  # What other files grant under the old name may be meant for another server.
            outside = Renames(new_names, (), grants=False)
        self._repairs.append(_Repair(made, edits, notes, server_map, outside))
        return new_names, values

    def _rename_edits(self, block: Block, renamed: Renames, values: list[Json]) -> list[TextEdit]:
        if not self.may_rename:
            raise UnwritableError("a list that names it is also used with other servers")
        if any(map(renamed.would_miss, block.references)):
            raise UnwritableError("its tools may be named where the name cannot be changed")
        new_names = renamed.new_names
        nodes = [node for node in block.servers if node.key in new_names]
        edits = self._text_edits(Rekey(node, new_names[node.key or ""]) for node in nodes)
        for reference, value in zip(block.references, values, strict=True):
            edits += self._edits_to(reference.node, value)
        return edits

    def _repair_entry(self, written: Server, name: str, context: Context, server_map: ServerMap) -> Json:
        """Returns the entry as the edits leave it."""
        node = written.node
        server = written
        if name != written.name:
            server = Server(name, node, self.source)
        adapt = None if self.is_json else partial(self._adapted, node)
        fixed, made, left, obstacle = repair(self.run, server, context, written.name, self.format.name, adapt)
        if not self.is_json:
            made = list(map(_with_expressions, made))
            left = list(map(_with_expressions, _without_refusals_of_computed(left, fixed)))
        elif obstacle and ENTRY_RULE_NAMED[obstacle].restricts and any(violations(written.entry)):
            # Claude Code skips the entry as it stands, and that is all that keeps its tools off.
            reason = f"the server would then start with what was switched off. See to `{obstacle}` first"
            left = [problem.without_fix(reason) for problem in made] + left
            made = []
        elif made and _is_filled_in_copy(self.run, written, context):
            # Once changed, it would pass for the user's own, and its values would stay in plain text.
            reason = "an older `setup` wrote this entry. Run `migrate setup` in its project, which replaces it"
            left = [problem.without_fix(reason) for problem in made + left]
            made = []
        if not made:
            self.left += left
            return node.data
        try:
            edits = self._edits_to(node, fixed.node.data)
        except UnwritableError as error:
            self.left += [problem.without_fix(error) for problem in made + left]
            return node.data
        self._repairs.append(_Repair(made, edits, self._notes(edits, context), server_map))
        self.left += left
        return fixed.node.data

    def _adapted(self, node: Node, rule: EntryRule, found: list[Problem], server: Server) -> list[Problem]:
        """What holds of a rule's problems in this format, with only the fixes that can be written there."""
        problems = list(filter(None, [adapted(rule, problem, server, self.format.name) for problem in found]))
        edits = [edit for fix in fixes_of(problems) for edit in fix.edits]
        try:
            if edits:
                self._edits_to(node, edited(server.entry, edits))
        except UnwritableError as reason:
            return [problem.without_fix(reason) for problem in problems]
        return problems

    def _edits_to(self, node: Node, data: Json) -> list[TextEdit]:
        if not self.is_json and computed_parts(node.data) - computed_parts(data):
            raise UnwritableError("a computed value would be lost")
        return self._text_edits(difference(node, data))

    def _text_edits(self, edits: Iterable[NodeEdit]) -> list[TextEdit]:
        if self.is_json and not self.run.options.fixing:
            return []  # JSON takes any edit, so `check` need not try.
        return [text_edit for edit in edits for text_edit in self.embedding.text_edits(edit)]

    def _notes(self, edits: list[TextEdit], context: Context) -> list[Message]:
        if context.scope in ("local", "user"):
            path = shown(self.source.path)
            return [f"Quit other Claude Code sessions and restart, so that none works from the old {path}."]
        before = " ".join(self.source.text[edit.start : edit.end] for edit in edits)
        after = " ".join(edit.text for edit in edits)
        return machine_path_notes(self.run, before, after, "migrate fix --paths portable --write")


def _is_filled_in_copy(run: Run, server: Server, context: Context) -> bool:
    """Whether an earlier release's `setup` put private values into this entry, and nobody has edited it since."""
    if context.scope not in ("local", "user"):
        return False
    from migrate.workspace.setup_record import SetupRecord

    try:
        record = SetupRecord(run.files, Path(context.root), run.workspace.machine)
    except InputError:
        return False
    return record.is_filled_in(context.scope, server.name, server.entry)


def machine_path_notes(run: Run, before: str, after: str, command: str) -> list[Message]:
    """A note if a change writes out the project's root. `command` would make the same change without that."""
    root = json_text(str(run.root))[1:-1]
    if len(root) > 1 and after.count(root) > before.count(root):
        return [NextStep("The full paths fit only this machine. For a file to commit, run", command)]
    return []


def _without_refusals_of_computed(problems: list[Problem], server: Server) -> list[Problem]:
    """The schema cannot judge a value that is computed."""
    computed = {node.lead for node in server.node.walk() if is_computed(node.data)}
    return [each for each in problems if each.rule != rule_name.INVALID_ENTRY or each.offset not in computed]


def _with_expressions(problem: Problem) -> Problem:
    """Shows each computed value as it was written."""
    return problem._replace(message=restored(problem.message), remedy=restored(problem.remedy))
