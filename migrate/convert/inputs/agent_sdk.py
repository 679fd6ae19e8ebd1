"""Reads the servers of a program that uses the Claude Agent SDK, as a source for `convert`."""

import re
from collections.abc import Iterable

from migrate.claude.names import normalised, tool_name
from migrate.clients.client import Reading
from migrate.clients.config import ImportedServer
from migrate.clients.fields.restrictions import APPROVED, DENIED
from migrate.clients.tool_lists import ToolNames
from migrate.lint.formats.agent_sdk import AGENT_SDK, blocks_of, parsed
from migrate.model.finding import Finding, label
from migrate.model.node import as_strings, leaves
from migrate.model.rule_name import CLIENT_SETTING, COMPUTED_ENTRY
from migrate.model.server import Server
from migrate.model.source import InputError, Source
from migrate.rules.exceptions import sdk_option, why_unknown
from migrate.syntax.embedded import STAND_IN, Block, Reference, computed_parts, restored

_FIELDS = {"grant": APPROVED, "restriction": DENIED}


def read_program(source: Source) -> Reading:
    option, kind = sdk_option(source)
    found = [options for options in parsed(source)[0] if options.servers.data is not None]
    if not found:
        raise InputError(source, 0, f"This file gives the Claude Agent SDK no `{option}`.")
    unread = [options.servers for options in found if not isinstance(options.servers.data, dict)]
    message = f"This `{option}` is not {kind} that is written out and never changed."
    if len(unread) == len(found):
        raise InputError(source, unread[0].start, message)

    blocks = blocks_of(found)
    findings = [Finding(COMPUTED_ENTRY, "warning", source, node.start, message, "It is left out.") for node in unread]
    findings += _computed_deny_lists(source, blocks)
    servers = []
    for block in blocks:
        imported = [ImportedServer(Server(restored(node.key or ""), node, source), option) for node in block.servers]
        _add_tool_lists(imported, block.references)
        for server in imported:
            _report_if_computed(server)
            findings += server.findings
            if not server.findings:
                servers.append(server.as_server())
    return Reading(AGENT_SDK, None, False, servers, findings)


def _computed_deny_lists(source: Source, blocks: list[Block]) -> list[Finding]:
    offsets = []
    for block in blocks:
        for reference in block.references:
            if reference.role == "restriction" and computed_parts(reference.node.data):
                offsets.append(reference.node.start)
    message = "The program may block more tools here."
    remedy = "Add any that belong to these servers to `permissions.deny`."
    return [Finding(CLIENT_SETTING, "warning", source, offset, message, remedy) for offset in dict.fromkeys(offsets)]


def _add_tool_lists(servers: list[ImportedServer], references: Iterable[Reference]) -> None:
    by_name = {normalised(server.name): [server] for server in servers}
    tool_names = ToolNames(servers, lambda name: tool_name(name, ""))
    for reference in references:
        if reference.role not in _FIELDS:
            continue
        for item in as_strings(reference.node.data):
            rule = re.fullmatch(r"(?s)mcp__(?P<server>.+?)(?:__(?P<tool>.+))?", item)
            if not rule:
                continue
            named = servers
            if rule["server"] != "*":
                named = by_name.get(normalised(rule["server"]), [])
            for server in named:
                server.add_tools(_FIELDS[reference.role], [rule["tool"] or "*"])
            if not named and reference.role == "restriction":
                tool_names.add(DENIED, [item])  # The rule may have a glob for the server, or a name with `__` in it.


def _report_if_computed(server: ImportedServer) -> None:
    node = server.original.node
    computed = [field for field, value in leaves(node.data) if STAND_IN.search(f"{field} {value}")]
    if reason := why_unknown(node.key or "", node.data):
        server.say((), reason, "A config file can hold only a written-out entry.", "error", COMPUTED_ENTRY)
    elif computed:
        message = f"The program computes `{restored(label(computed[0]))}` as it runs."
        server.say(computed[0], message, "Write the value out, or as a ${VARIABLE}.", "error", COMPUTED_ENTRY)
