"""Turns each server of a source into an entry for Claude Code."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import Scope
from migrate.clients.client import Reading
from migrate.convert.privacy import Privacy, UnsureValue, variables_in
from migrate.lint.entries import Repaired, renames, repair
from migrate.lint.run import Run
from migrate.model.edit import Set, edited
from migrate.model.finding import Finding, Problem, Restriction, Severity, Variable
from migrate.model.node import Entry, leaves
from migrate.model.outcome import ServerResult, Status
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.model.text import PathMode
from migrate.rules.context import AS_A_COPY, Context, VariableNames
from migrate.rules.entry.fields import only_what_is_read
from migrate.rules.entry.restrictions import disabling_fields
from migrate.rules.launch.relaunch import can_wrap, rebased

OUR_PREFIX = "MCP_"  # Of the variables that a conversion makes up.


class Translation(NamedTuple):
    """One server of a source. Without `repaired` it has no entry for Claude Code, and `result` says why."""

    result: ServerResult
    findings: list[Finding]
    server: Server | None = None
    context: Context | None = None
    repaired: Repaired | None = None
    counterparts: Mapping[str, str] = {}  # For a made-up variable, the one in its place in the entry that it matched.
    final_names: Mapping[str, str] = {}  # What the made-up variables are called in the end.
    is_newly_off: bool = False  # The record shows that the source has switched it off since the two agreed.

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def written_name(self) -> str:
        return self.result.written_name

    @property
    def path(self) -> Path:
        return self.result.source.path

    @property
    def status(self) -> Status:
        return self.result.status

    @property
    def is_arriving(self) -> bool:
        return self.status in ("added", "replaced")

    @property
    def is_in_target(self) -> bool:
        return self.is_arriving or self.status == "already there"

    @property
    def is_settled_conflict(self) -> bool:
        """Whether the user has chosen to keep another entry of this name."""
        return self.status == "conflict" and not self.findings

    @property
    def entry(self) -> Entry:
        if not self.repaired:
            return {}
        entry = only_what_is_read(self.repaired.server.entry)
        if self.final_names:
            edits = [Set(field, self._with_final_names(text)) for field, text in leaves(entry) if isinstance(text, str)]
            entry = edited(entry, edits)
        if entry.get("type") == "streamable-http":
            return entry | {"type": "http"}
        return entry

    @property
    def restrictions(self) -> list[Restriction]:
        if not self.repaired:
            return []
        return self.repaired.restrictions

    @property
    def variables(self) -> list[Variable]:
        if not self.repaired:
            return []
        return [each._replace(name=self.final_names.get(each.name, each.name)) for each in self.repaired.variables]

    @property
    def made_up(self) -> list[str]:
        return [variable.name for variable in self.variables if variable.name.startswith(OUR_PREFIX)]

    def finding(self, rule: str, message: str, remedy: str = "", severity: Severity = "error") -> Finding:
        return Finding(rule, severity, self.result.source, self.result.offset, message, remedy, self.written_name)

    def with_status(self, status: Status, reason: str = "") -> "Translation":
        return self._replace(result=self.result._replace(status=status, reason=reason))

    def without_entry(self, status: Status, reason: str = "", findings: Iterable[Finding] = ()) -> "Translation":
        return Translation(self.result, list(findings)).with_status(status, reason)

    def left_out(self, *errors: Finding) -> "Translation":
        return self.without_entry("left out", errors[0].rule, errors)

    def with_variables_renamed(self, names: Mapping[str, str]) -> "Translation":
        item = self._replace(final_names={old: new for old, new in names.items() if old != new})
        if not item.final_names:
            return item
        findings = [finding._replace(remedy=item._with_final_names(finding.remedy)) for finding in self.findings]
        return item._replace(findings=findings)

    def _with_final_names(self, text: str) -> str:
        return re.sub(r"(?<=\$\{)\w+", lambda name: self.final_names.get(name[0], name[0]), text)


def unsure_values(items: Iterable[Translation]) -> list[UnsureValue]:
    """Each variable once for each server that uses it."""
    found: dict[tuple[str, str], UnsureValue] = {}
    for item in items:
        for variable in item.variables:
            if variable.verdict != "sure":
                found.setdefault((item.name, variable.name), UnsureValue(item.name, variable))
    return list(found.values())


def conversion_context(run: Run, scope: Scope, paths: PathMode) -> Context:
    """What the rules know about servers that are copied into this scope."""
    workspace = run.workspace
    return Context(
        str(run.root),
        str(workspace.home),
        VariableNames(),
        scope,
        paths,
        policy=AS_A_COPY,
        keeps_allow_list=lambda server, tools: True,
        is_tracked=workspace.tracking.is_tracked,
        under_wsl="WSL_DISTRO_NAME" in workspace.environment,
    )


def translate_all(
    run: Run, readings: list[tuple[Source, Reading]], context: Context, target_servers: Entry, include_disabled: bool
) -> Iterator[Translation]:
    """No variable is made up that a source, or another of the `target_servers`, already uses."""
    new_names = [_new_names(run, reading) for _, reading in readings]
    arriving = {name for names, _ in new_names for name in names.values()}
    taken = variables_in([entry for name, entry in target_servers.items() if name not in arriving])
    for source, _ in readings:
        taken |= variables_in(source.text.replace("${env:", "${"))
    context = context._replace(variable_names=VariableNames(taken), is_private=Privacy(run, target_servers).is_private)

    for (source, reading), (names, rename_problems) in zip(readings, new_names, strict=True):
        source_context = _context_for(reading, context)
        reader_findings = _findings_by_server(run, reading)
        last = {server.name: server for server in reading.servers}
        for server in reading.servers:
            result = ServerResult(names[server.name], server.name, source, server.node.lead, "added")
            item = Translation(result, list(reader_findings.get(server.name, ())))
            if last[server.name] is not server:
                line, _ = source.position(last[server.name].node.lead)
                yield item.without_entry("duplicate", f"hidden by line {line}")
            elif disabling_fields(server.entry) and not include_disabled:
                reasons = [finding for finding in item.findings if finding in reading.disabled_notes]
                yield item.without_entry("disabled", findings=reasons)
            else:
                if rename := rename_problems.get(server.name):
                    item.findings.append(rename.finding(applied=True))
                yield translate(run, item, Server(item.name, server.node, source, server), source_context)
        for name, findings in reader_findings.items():
            if name not in last:
                result = ServerResult(name, name, source, findings[0].offset, "left out", findings[0].rule)
                yield Translation(result, findings)


def _new_names(run: Run, reading: Reading) -> tuple[dict[str, str], dict[str, Problem]]:
    """Each server's name in Claude Code, and the cause of each that differs from the written one.

    Only the server's own file decides its name, as in `sync` and the record. Another file may hold the same server
    under the name that we gave it.
    """
    names = {server.name: server.name for server in reading.servers}
    problems = {}
    for old_name, (new_name, problem) in renames(reading.servers).items():
        if run.accepts(problem):
            names[old_name] = new_name
            problems[old_name] = problem
    return names, problems


def translate(run: Run, item: Translation, server: Server, context: Context) -> Translation:
    """Runs the rules on one server. An error among the findings that `item` already has keeps the server out."""
    repaired = _repair(run, server, context, item.written_name)
    findings = item.findings + [problem.finding(applied=True) for problem in repaired.made]
    findings += [problem.finding() for problem in repaired.left if run.wants(problem.rule, item.written_name)]
    if not (repaired.obstacle or open_errors(item.findings)):
        return Translation(item.result, findings, server, context, repaired)
    if errors := open_errors(findings):
        return item.left_out(*errors)
    message = "Claude Code would skip this server, as a rule that it needs is switched off."
    return item.left_out(item.finding(str(repaired.obstacle), message))


def open_errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error" and not finding.applied]


def _findings_by_server(run: Run, reading: Reading) -> dict[str, list[Finding]]:
    findings: dict[str, list[Finding]] = {}
    for finding in reading.findings:
        if finding.server is not None and run.wants(finding.rule, finding.server):
            findings.setdefault(finding.server, []).append(finding)
    return findings


def _context_for(reading: Reading, context: Context) -> Context:
    """Gives one source its dialect and its root, which in a monorepo need not be the target's root."""
    context = context._replace(dialect=reading.dialect, floating=context.scope == "user" and reading.is_user_level)
    launcher = context.launcher
    target_root = Path(context.root)
    source_root = reading.root or target_root
    is_reachable = target_root in source_root.parents
    if launcher and context.scope == "project":
        # A wrapper finds the folder of the .mcp.json. One that lies off to the side is taken to be bound for the root.
        folder = launcher.path.parent
        if source_root.is_relative_to(folder) or folder.is_relative_to(source_root):
            target_root = folder
            is_reachable = True
    if source_root == target_root:
        return context._replace(root=str(source_root))
    if context.paths != "portable":
        context = context._replace(paths="absolute")
    if is_reachable and context.scope != "user" and (context.paths == "portable" or context.wants_launcher_file):
        subfolder = Path(os.path.relpath(source_root, target_root)).as_posix()
        return context._replace(root=str(target_root), subfolder=subfolder)
    # The launcher cannot find this source's root, so its paths stay in full.
    if launcher:
        launcher = launcher._replace(is_wanted=False)
    return context._replace(root=str(source_root), paths="absolute", launcher=launcher)


def _repair(run: Run, server: Server, context: Context, written_name: str) -> Repaired:
    """A package's server is repaired from its own root, and its paths are then rewritten to start at the target's."""
    if not context.subfolder:
        return repair(run, server, context, written_name, as_written=only_what_is_read)
    in_package = context._replace(root=os.path.normpath(Path(context.root, context.subfolder)), subfolder="")
    if not can_wrap(server, in_package):
        in_package = in_package._replace(paths="absolute")
    repaired = _repair(run, server, in_package, written_name)
    entry = edited(repaired.server.entry, rebased(repaired.server, context.root, context.subfolder))
    return repaired._replace(server=repaired.server.with_entry(entry))
