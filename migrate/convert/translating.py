"""Turns each server of a source into an entry for Claude Code."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.claude.variables import REFERENCE
from migrate.clients.client import Reading
from migrate.clients.config import COUNTS_AS_DISABLED
from migrate.convert.privacy import Privacy
from migrate.lint.entries import Repaired, placed, renames, repair
from migrate.lint.run import Run
from migrate.model.edit import Set, edited
from migrate.model.finding import Finding, Variable
from migrate.model.node import Entry, leaves
from migrate.model.outcome import ServerResult
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.rules.context import Context, VariableNames
from migrate.rules.entry.fields import only_what_is_read
from migrate.rules.entry.restrictions import disabling_fields
from migrate.rules.launch.anchoring import can_wrap, rebased

OUR_PREFIX = "MCP_"


class Translation(NamedTuple):
    """Without a `result`, the server never reached the rules."""

    fate: ServerResult
    findings: list[Finding]
    server: Server | None = None
    context: Context | None = None
    result: Repaired | None = None
    counterparts: Mapping[str, str] = {}  # For a made-up variable, the one in its place in the entry that it matched.
    names: Mapping[str, str] = {}  # What the made-up variables are called in the end.

    @property
    def entry(self) -> Entry:
        entry = only_what_is_read(self.result.server.entry) if self.result else {}
        if self.names:
            texts = ((field, text) for field, text in leaves(entry) if isinstance(text, str))
            entry = edited(entry, (Set(field, self._renamed(text)) for field, text in texts))
        return entry | {"type": "http"} if entry.get("type") == "streamable-http" else entry

    @property
    def variables(self) -> list[Variable]:
        variables = self.result.variables if self.result else []
        return [each._replace(name=self.names.get(each.name, each.name)) for each in variables]

    @property
    def made_up(self) -> list[str]:
        return [each.name for each in self.variables if each.name.startswith(OUR_PREFIX)]

    def renamed(self, names: Mapping[str, str]) -> "Translation":
        item = self._replace(names={old: new for old, new in names.items() if old != new})
        return item._replace(findings=[each._replace(remedy=item._renamed(each.remedy)) for each in self.findings])

    def _renamed(self, text: str) -> str:
        return re.sub(r"(?<=\$\{)\w+", lambda name: self.names.get(name[0], name[0]), text)


def _context_for(reading: Reading, shared: Context) -> Context:
    context = shared._replace(dialect=reading.dialect, floating=shared.host == "user" and reading.is_user_level)
    own = reading.root or Path(shared.root)
    # A wrapper finds the folder of the .mcp.json. One that lies off to the side is taken to be on its way to the root.
    folder = shared.launcher.path.parent if shared.launcher else own
    has_folder = shared.launcher and shared.host == "project"
    is_in_line = has_folder and (own.is_relative_to(folder) or folder.is_relative_to(own))
    found = folder if is_in_line else Path(shared.root)
    is_portable = shared.paths == "portable"
    if own == found:
        return context._replace(root=str(own))
    if (is_portable or shared.wants_launcher_file) and shared.host != "user" and (is_in_line or found in own.parents):
        subfolder = Path(os.path.relpath(own, found)).as_posix()
        return context._replace(root=str(found), subfolder=subfolder, paths="portable" if is_portable else "absolute")
    # The launcher cannot find this source's root, so its paths stay in full.
    launcher = shared.launcher and shared.launcher._replace(is_wanted=False)
    return context._replace(root=str(own), paths="absolute", launcher=launcher)


def _repaired(run: Run, server: Server, context: Context, written_name: str) -> Repaired:
    if not context.subfolder:
        return repair(run, server, context, written_name, as_written=only_what_is_read)
    own = context._replace(root=os.path.normpath(Path(context.root, context.subfolder)), subfolder="")
    result = _repaired(run, server, own if can_wrap(server, own) else own._replace(paths="absolute"), written_name)
    edits = rebased(result.server, context.root, context.subfolder)
    return result._replace(server=result.server.holding(edited(result.server.entry, edits)))


def translations(
    run: Run, readings: list[tuple[Source, Reading]], shared: Context, target: Entry, include_disabled: bool
) -> Iterator[Translation]:
    """`target` holds the servers that are there already, whose variables are not ours to reuse."""
    servers = [server for _, reading in readings for server in reading.servers]
    new_names = {old: each for old, each in renames(servers).items() if run.accepts(each[1])}
    ours = {new_names[server.name][0] if server.name in new_names else server.name for server in servers}
    texts = [source.text.replace("${env:", "${") for source, _ in readings]
    texts += [str(entry) for name, entry in target.items() if name not in ours]
    names = VariableNames(reference["name"] for text in texts for reference in REFERENCE.finditer(text))
    shared = shared._replace(variable_names=names, is_private=Privacy(run, target).is_private)
    for source, reading in readings:
        context = _context_for(reading, shared)
        remarks: dict[str, list[Finding]] = {}
        for finding in reading.findings:
            if finding.server is not None and run.wants(finding.rule, finding.server):
                remarks.setdefault(finding.server, []).append(finding)
        last = {server.name: server for server in reading.servers}
        for server in reading.servers:
            name, renaming = new_names.get(server.name, (server.name, None))
            fate = ServerResult(name, server.name, source, server.node.lead, "added")
            if last[server.name] is not server:
                line = source.position(last[server.name].node.lead)[0]
                yield Translation(fate._replace(status="duplicate", reason=f"hidden by line {line}"), [])
            elif disabling_fields(server.entry) and not include_disabled:
                reasons = [each for each in remarks.get(server.name, ()) if each.remedy == COUNTS_AS_DISABLED]
                yield Translation(fate._replace(status="disabled"), reasons)
            else:
                renamed = [placed(renaming.rule, renaming.problem, server, server.name)] if renaming else []
                findings = remarks.get(server.name, []) + [offer.finding(applied=True) for offer in renamed]
                yield translated(run, fate, findings, Server(fate.name, server.node, source, server.written), context)
        for name, findings in remarks.items():
            if name not in last:
                yield Translation(
                    ServerResult(name, name, source, findings[0].offset, "left out", findings[0].rule), findings
                )


def translated(run: Run, fate: ServerResult, findings: list[Finding], server: Server, context: Context) -> Translation:
    result = _repaired(run, server, context, fate.written_name)
    left = (offer.finding() for offer in result.left if run.wants(offer.rule, fate.written_name))
    found = [*findings, *(offer.finding(applied=True) for offer in result.made), *left]
    errors = (finding.rule for finding in findings if finding.severity == "error" and not finding.applied)
    if obstacle := next(errors, result.obstacle):
        reasons = [each for each in found if not each.applied and each.severity == "error"]
        if not reasons:
            message = "Claude Code would skip this server, as a rule that it needs is switched off."
            reasons = [Finding(obstacle, "error", server.source, fate.offset, message, server=fate.written_name)]
        return Translation(fate._replace(status="left out", reason=reasons[0].rule), reasons)
    return Translation(fate, found, server, context, result)
