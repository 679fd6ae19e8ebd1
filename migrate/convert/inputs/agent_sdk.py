"""Reads the servers of a program that uses the Claude Agent SDK, as a source for `convert`."""

import re
from collections.abc import Iterator

from migrate.claude.names import normalised
from migrate.clients.client import Reading
from migrate.clients.fields.restrictions import APPROVED, DENIED
from migrate.clients.incoming import SETTING, Incoming
from migrate.lint.hosts.agent_sdk import blocks_of, parsed, spelled
from migrate.model.finding import Finding, label
from migrate.model.node import as_strings, leaves
from migrate.model.server import Server
from migrate.model.source import InputError, Source
from migrate.rules.embedded.computed import why_unknown
from migrate.rules.embedded.hosts import AGENT_SDK
from migrate.syntax.embedded import STAND_IN, Block, Reference, computed_parts, restored

_FIELDS = {"grant": APPROVED, "restriction": DENIED}


def _tools_by_server(reference: Reference) -> Iterator[tuple[str, str]]:
    for item in as_strings(reference.node.data):
        if found := re.fullmatch(r"(?s)mcp__(.+?)(?:__(.+))?", item):
            yield found[1], found[2] or "*"


def _incoming(source: Source, block: Block) -> list[Incoming]:
    incoming = [Incoming(Server(restored(node.key or ""), node, source), spelled(source)[0]) for node in block.servers]
    by_name = {normalised(each.name): each for each in incoming}
    for reference in (each for each in block.references if each.role in _FIELDS):
        for name, tool in _tools_by_server(reference):
            for each in incoming if name == "*" else filter(None, [by_name.get(normalised(name))]):
                each.add_tools(_FIELDS[reference.role], [tool])
    for each in incoming:
        node = each.original.node
        computed = [field for field, value in leaves(node.data) if STAND_IN.search(f"{field} {value}")]
        if reason := why_unknown(node.key or "", node.data):
            each.say((), reason, "A config file can hold only a written-out entry.", "error", "computed-entry")
        elif computed:
            message = f"The program computes `{restored(label(computed[0]))}` as it runs."
            each.say(computed[0], message, "Write the value out, or as a ${VARIABLE}.", "error", "computed-entry")
        each.is_left_out = bool(each.findings)
    return incoming


def reading(source: Source) -> Reading:
    option, kind = spelled(source)
    found = [options for options in parsed(source)[0] if options.servers.data is not None]
    blocks = blocks_of(found)
    unread = [servers for servers, _ in found if not isinstance(servers.data, dict)]
    message = f"This `{option}` is not {kind} that is written out and never changed."
    if len(unread) == len(found):
        absent = f"This file gives the Claude Agent SDK no `{option}`."
        raise InputError(source, unread[0].start if unread else 0, message if unread else absent)
    findings = [Finding("computed-entry", "warning", source, each.start, message, "It is left out.") for each in unread]
    lists = {each.node.start: each for block in blocks for each in block.references if each.role == "restriction"}
    for at in (at for at, each in lists.items() if computed_parts(each.node.data)):
        remedy = "Add any that belong to these servers to `permissions.deny`."
        findings.append(Finding(SETTING, "warning", source, at, "The program may block more tools here.", remedy))
    incoming = [each for block in blocks for each in _incoming(source, block)]
    findings += [finding for each in incoming for finding in each.findings]
    return Reading(AGENT_SDK, None, False, [each.spelled_out() for each in incoming if not each.is_left_out], findings)
