"""Finds the configs in a page, wherever they stand: in a fence, a here-document, inline code or plain text."""

import re
from collections.abc import Iterator

from migrate.clients import documents
from migrate.clients.reader import read_document
from migrate.clients.shapes import is_server_in_page
from migrate.convert.inputs.candidates import Candidate, InputPage, refused
from migrate.convert.inputs.command_lines import VERB, has_command
from migrate.convert.inputs.received import FRONT_MATTER, parse_source
from migrate.convert.inputs.server_json import server_json_candidates
from migrate.model.finding import Finding
from migrate.model.node import Document, Node
from migrate.model.source import STDIN, InputError, Source

FENCE = re.compile(r"(?<![^\r\n])[ \t>]*+(?:(?:[-*]|\d++\.)[ \t]++)?(`{3,}+|~{3,}+)([^\r\n`]*+)(?=[\r\n]|\Z)")
_PROGRAM = re.compile(r"(?i)\s*+(?:[jt]sx?|javascript|typescript|py|python|go|rust|java|kotlin|csharp|ruby|php|lua)\b")
_LAUNCH_KEY = re.compile(r"(?i)\b(?:command|cmd|url|uri|serverUrl|httpUrl|packages|remotes)[\"'\u201d]?\s*+[:=]")
_KEY = r'"[^"\n]++"\s*+:'
_OBJECT = r'\{(?=[\s>]*+["\u201c/])'
# The JSON in a command's arguments or in a link is read with that command or link.
_ARGUMENTS = rf"(?:(?<=[\s=])['\u2018][^'\u2018\u2019]*+['\u2019]|[\\`^] *+\r?\n|(?!{_OBJECT})[^\r\n`])*+"
_CONFIG = re.compile(
    rf"(?m)(?P<skipped>{VERB.pattern}{_ARGUMENTS}|mcp/install\?\S*+)|(?P<json>(?:{_KEY}\s*+)?{_OBJECT})"
    r"|^[ \t]*+\[mcp_servers\b.*+(?:\n[ \t]*+(?!\[[^]\n]*+\]\()(?:[][\"'#]|\.\.\.|[\w.-]++ *+=|\r?$).*+)*+"
    r"|^(?P<margin> *+)mcpServers:[ \t]*+(?:#.*+)?\r?(?:\n(?:(?P=margin)(?:[ \t#]|- ).*+|[ \t]*+\r?$))++"
)
_SERVER_SIGN = re.compile(r'(?i)servers|command["\u201d]|"type": *+"(?:http|sse)"|/(?:mcp|sse)\b')
_STARTS_AS_CONFIG = re.compile(
    rf"(?:[\s>]|//.*+)*+(?:{_OBJECT}|{_KEY}|/\*)|(?:[\s>]|#.*+)*+(?:\[[\w.-]++\](?!\S)|[\w.-]++ = |mcpServers:)"
)
_LEFT_OUT = re.compile(r"[\s\"]*+(?:\.\.\.|\u2026)")
_JSON_PIECE = re.compile(r'"(?:\\.|[^"\\\n])*+"?|//.*+|[{}`]')
_MORE_JSON = re.compile(rf"[\s>]*+(?:\}}|,?[\s>]*+{_KEY})")
_UNQUOTED_HEREDOC = re.compile(r"<<-? *+\w[^\n<]*+\s*+\Z")
_CHANGED_BY_SHELL = re.compile(r"\$\(|\$\{?PWD\b|`|\\[\\$]")

_Found = Iterator[Candidate | InputError]


class PossibleServerError(InputError):
    """What may be a server, but is more likely an example of something else. The user is told of it."""


def blocks(text: str) -> Iterator[tuple[int, int, str | None]]:
    """The fences with their languages, and the text between them. One that is never closed runs to the end."""
    start = 0
    opener = None
    for fence in FENCE.finditer(text):
        if opener is None:
            yield start, fence.end(), None
            start = fence.end()
            opener = fence
        elif fence[1].startswith(opener[1]) and not fence[2].strip():
            yield start, fence.start(), opener[2]
            start = fence.start()
            opener = None
    yield start, len(text), opener[2] if opener else None


def configs_in(page: InputPage) -> _Found:
    text = page.source.text
    body = 0
    if front_matter := FRONT_MATTER.match(text):
        body = front_matter.end()
        if re.search(r"(?mi)^[\w-]*servers *+:", front_matter[0]):  # An agent's file. A `url` there is the page's own.
            yield from _read(page, 0, body)
    for start, end, language in blocks(text):
        is_all = end - start == len(text)
        start = max(start, body)
        # No piece of a damaged config is read by itself, as the rest of it would be lost.
        is_config = bool(_STARTS_AS_CONFIG.match(text, start, end)) and not has_command(text[start:end])
        found = []
        if language is not None or (is_all and is_config):
            found = list(_read(page, start, end))
            if is_config or _PROGRAM.match(language or "") or any(map(_has_servers, found)):
                yield from found
                continue
        yield from list(_search(page, start, end)) or found


def _has_servers(found: Candidate | InputError) -> bool:
    return isinstance(found, Candidate) and not found.refusal


def _search(page: InputPage, start: int, end: int) -> _Found:
    text = page.source.text
    while config := _CONFIG.search(text, start, end):
        before = text[start : config.start()]
        start = config.end()
        if config["skipped"]:
            continue
        if config["json"]:
            start = _object_end(text, start, end)
        is_expanded = _UNQUOTED_HEREDOC.search(before) and _CHANGED_BY_SHELL.search(text, config.start(), start)
        for found in _read(page, config.start(), start):
            if is_expanded and _has_servers(found):
                message = "A shell would change part of this config, such as `$(...)` or `\\\\`. Write the value out."
                yield refused("config", InputError(page.source, config.start(), message))
            else:
                yield found


def _object_end(text: str, start: int, end: int) -> int:
    """`start` is just inside the object. The members that follow it belong to the same config."""
    depth = 1
    for piece in _JSON_PIECE.finditer(text, start, end):
        if piece[0] == "`":
            return piece.start()
        depth += {"{": 1, "}": -1}.get(piece[0], 0)
        if piece[0] == "}" and depth <= 0 and not _MORE_JSON.match(text, piece.end(), end):
            return piece.end()
    return end


def _shifted(node: Node, by: int) -> Node:
    children = tuple(_shifted(child, by) for child in node.children)
    return Node(node.data, node.start + by, node.end + by, children, node.key, node.key_start + by, node.key_end + by)


def _parse(source: Source, start: int, end: int) -> tuple[Document, list[Finding]]:
    body = re.sub(r"(?<![^\r\n])[ \t]*+(?:>[ \t]*+)++", lambda quote: " " * len(quote[0]), source.text[start:end])
    try:
        document, warnings = parse_source(Source(STDIN.with_suffix(".md"), body))  # The suffix lets it be front matter.
    except InputError as error:
        raise InputError(source, start + error.offset, str(error), error.rule) from error
    warnings = [warning._replace(source=source, offset=start + warning.offset) for warning in warnings]
    return Document(source, _shifted(document.root, start)), warnings


def _is_meant_as_server(text: str) -> bool:
    """Whether text that does not parse is a config, and more than an outline such as `"command": ...`."""
    is_config = _STARTS_AS_CONFIG.match(text) or text.lstrip().startswith(("[mcp_servers", "---"))
    if not (is_config and _SERVER_SIGN.search(text)):
        return False
    return not all(_LEFT_OUT.match(text, launch.end()) for launch in _LAUNCH_KEY.finditer(text))


def _read(page: InputPage, start: int, end: int) -> _Found:
    if not _LAUNCH_KEY.search(page.source.text, start, end):
        return
    document = None
    try:
        document, warnings = _parse(page.source, start, end)
        found = list(server_json_candidates(page, document.root) or _read_entries(page, document))
    except InputError as error:
        if not document and _is_meant_as_server(page.source.text[start:end]):
            yield refused("config", error)
        else:
            yield error
        return
    for each in found:
        if isinstance(each, Candidate):
            each.reading.findings.extend(warnings)
        yield each


def _read_entries(page: InputPage, document: Document) -> _Found:
    """A page has many objects with a `url` or a `command`, such as a tool's input, so an entry has to show more."""
    source, root, *_ = document
    entries = documents.entries(document, is_settings=False)
    others = {entry.node.start for entry in entries if not is_server_in_page(entry.node, entry.container)}
    message = "This is not converted, as nothing shows that it is a server. If it is one, convert it by itself."
    if len(others) < len(entries):
        reading = read_document(Document(source, documents.without(root, others)), page.client, machine=page.machine)
        if reading.servers:
            yield Candidate("config", root.start, reading)
        else:
            others.add(root.start)
    elif not entries and any(node.key == "mcpServers" and node.data for node in root.walk()):
        others.add(root.start)
    for offset in sorted(others):
        yield PossibleServerError(source, offset, message)
