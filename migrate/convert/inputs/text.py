"""Servers in what people paste: a README, a chat answer, a link, a command or a URL. Nothing is fetched."""

import base64
import re
from collections.abc import Iterable, Iterator
from html import unescape
from urllib.parse import unquote, unquote_plus

from migrate.claude.entries import host_of, transport_for
from migrate.clients import documents
from migrate.clients.client import Client
from migrate.clients.reader import read_document
from migrate.command.suggested_name import name_of
from migrate.convert.inputs.candidates import INSTALL_LINK, Candidate, editor_config, read_as, refused
from migrate.convert.inputs.command_lines import command_lines_in, has_command
from migrate.convert.inputs.received import parse_source
from migrate.convert.inputs.server_json import described_candidates
from migrate.model.finding import Finding
from migrate.model.machine import Machine
from migrate.model.node import Document, Json, Node
from migrate.model.source import STDIN, InputError, Source
from migrate.syntax import jsonc

EXPECTED = (
    "Expected a config, a Markdown fence that holds one, an install link, a command such as `claude mcp add`, "
    "or a server's URL."
)
_FENCE = re.compile(r"(?<![^\r\n])[ \t>]*+(?:(?:[-*]|\d++\.)[ \t]++)?(`{3,}+|~{3,}+)([^\r\n`]*+)(?=[\r\n]|\Z)")
_INLINE_CODE = re.compile(r"(`{1,8}+)(?=\S)(?P<code>(?:[^`\r\n]|\r?\n(?![\r\n]))++)\1|<code>(?P<html>[^<]*+)</code>")
_LAUNCHES = re.compile(r"(?i)\b(?:command|cmd|url|uri|serverUrl|httpUrl|packages|remotes)[\"'\u201d]?\s*+[:=]")
# A config that has no fence of its own: the start of JSON, or all of TOML or YAML.
_LOOSE_CONFIG = re.compile(
    r'(?m)(?P<json>\{(?=\s*+"(?:mcpServers|servers)")|^[ \t]*+(?:"[^"\n]++": *+)?\{(?=\s*+["/]))'
    r"|^[ \t]*+\[mcp_servers\..*+(?:\n[ \t]*+(?:[][\"#]|[\w.-]++ *+=|\r?$).*+)*+|^mcpServers:.*+(?:\n[ -].*+)++"
)
_SERVER_SIGN = re.compile(r'(?i)servers|"command"|"type": *+"(?:http|sse)"|/(?:mcp|sse)\b')
# How a fence of JSON starts, or a line of TOML or YAML. A program that holds a config does neither.
_CONFIG_SIGN = re.compile(
    r'\A(?:[\s>]|(?://|#).*+)*+(?:\{|"[^"\n]++": )|(?m:^[ \t>]*+(?:\[mcp_servers\.|mcpServers: *+\r?$))'
)
_LEFT_OUT = re.compile(r"[\s\"]*+(?:\.\.\.|\u2026)")
_JSON_PIECE = re.compile(r'"(?:\\.|[^"\\\n])*+"?|[{}]')
_ADDRESS = re.compile(r"\s*+((?:https?|wss?)://\S++)\s*+")
_A_PAGE = ("github.com", "gitlab.com", "www.npmjs.com", "pypi.org")
# The install links of Cursor and VS Code, and their forms for the web.
_LINK = re.compile(
    r"(?:(?P<cursor>cursor://anysphere\.cursor-deeplink/mcp/install"
    r"|https://(?:www\.)?cursor\.com/(?:[\w-]+/)?(?:install-mcp|link/mcp(?:/|%2F)install))"
    r"|vscode(?:-insiders)?:(?://)?mcp/install|https://(?:insiders\.)?vscode\.dev/redirect(?:/mcp/install|(?=\?url=vscode[\w-]*+(?::|%3A)mcp)))"
    r"/?\?(?P<query>[^\s<>`]*)",
    re.IGNORECASE,
)


def _fence_spans(text: str) -> Iterator[tuple[int, int]]:
    """A fence that is never closed runs to the end, as in Markdown."""
    opener = None
    for fence in _FENCE.finditer(text):
        if opener is None:
            opener = fence
        elif fence[1].startswith(opener[1]) and not fence[2].strip():
            yield opener.end(), fence.start()
            opener = None
    if opener:
        yield opener.end(), len(text)


def _loose_spans(text: str) -> Iterator[tuple[int, int]]:
    """The configs outside the fences, and in those that hold a command. A command's own JSON is none of them."""
    for start, end in _fence_spans(text):
        if not has_command(text[start:end]):
            text = _blanked(text, start, end)
    end = 0
    while config := _LOOSE_CONFIG.search(text, end):
        before = text[end : config.start()]
        end = config.end()
        if config["json"]:
            end = _object_end(text, end)
        paragraph = re.split(r"\n\s*\n", before)[-1]
        last_command = re.split(r"\n(?=[a-z$])", paragraph)[-1]
        is_argument = last_command.count("'") % 2 and has_command(last_command)
        if not is_argument:
            yield config.start(), end


def _object_end(text: str, start: int) -> int:
    """`start` is just inside the object."""
    depth = 1
    for piece in _JSON_PIECE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(piece[0], 0)
        if not depth:
            return piece.end()
    return len(text)


def _shifted(node: Node, by: int) -> Node:
    children = tuple(_shifted(child, by) for child in node.children)
    return Node(node.data, node.start + by, node.end + by, children, node.key, node.key_start + by, node.key_end + by)


def _parse_fence(source: Source, start: int, end: int) -> tuple[Document, list[Finding]]:
    body = re.sub(r"(?<![^\r\n])[ \t]*+(?:>[ \t]*+)++", lambda quote: " " * len(quote[0]), source.text[start:end])
    try:
        document, slips = parse_source(Source(STDIN, body))
    except InputError as error:
        raise InputError(source, start + error.offset, str(error), error.rule) from error
    slips = [slip._replace(source=source, offset=start + slip.offset) for slip in slips]
    return Document(source, _shifted(document.root, start)), slips


def _is_meant_as_server(text: str) -> bool:
    """Whether text that does not parse is a config, and more than a sketch such as `"command": ...`."""
    if has_command(text) or not (_CONFIG_SIGN.search(text) and _SERVER_SIGN.search(text)):
        return False
    return not all(_LEFT_OUT.match(text, launch.end()) for launch in _LAUNCHES.finditer(text))


def _in_spans(
    source: Source, spans: Iterable[tuple[int, int]], client: Client | None, machine: Machine
) -> Iterator[Candidate | InputError]:
    bare = []
    has_config = False
    for start, end in spans:
        if not _LAUNCHES.search(source.text, start, end):
            continue
        document = None
        try:
            document, slips = _parse_fence(source, start, end)
            found = described_candidates(document, machine)
            is_wrapped = True
            if not found:
                is_wrapped = any(entry.container for entry in documents.entries(document, is_settings=False))
                found = [Candidate("config", document.root.start, read_document(document, client, machine=machine))]
        except InputError as error:
            if not document and _is_meant_as_server(source.text[start:end]):
                yield refused("config", error)
            else:
                yield error
            continue
        found = [candidate for candidate in found if candidate.reading.servers]
        for candidate in found:
            candidate.reading.findings.extend(slips)
        if not is_wrapped:
            bare += found
        elif found:
            has_config = True
            yield from found
    # Beside a real config, an object that merely has a `url` or a `command` is more likely a tool's example.
    if not has_config:
        yield from bare


def _beside_commands(source: Source, client: Client | None, machine: Machine) -> Iterator[Candidate]:
    """A config that was pasted with a command is one more way, even if it is damaged, so that it is not overlooked."""
    spans = [span for span in _loose_spans(source.text) if _SERVER_SIGN.search(source.text, *span)]
    for found in _in_spans(source, spans, client, machine):
        if isinstance(found, InputError):
            yield refused("config", found)
        else:
            yield found


def _in_commands(source: Source, machine: Machine) -> Iterator[Candidate | InputError]:
    """Each fence and each span of inline code is shell code of its own, and so is all the rest of the text."""
    rest = source.text
    for start, end in _fence_spans(source.text):
        yield from command_lines_in(source, start, source.text[start:end], machine)
        rest = _blanked(rest, start, end)
    rest = _FENCE.sub(lambda fence: " " * len(fence[0]), rest)
    for span in _INLINE_CODE.finditer(rest):
        code = span["code"] or unescape(span["html"])
        if has_command(code):
            yield from command_lines_in(source, span.start(span.lastgroup or 0), code, machine)
            rest = _blanked(rest, *span.span())
    yield from command_lines_in(source, 0, rest, machine)


def _blanked(text: str, start: int, end: int) -> str:
    return text[:start] + re.sub(r"[^\r\n]", " ", text[start:end]) + text[end:]


def _link_query(text: str, link: re.Match[str]) -> str:
    """A link may hold brackets and quotes of its own, so only those that enclose it end it."""
    query = link["query"].replace("&amp;", "&")
    before = text[link.start() - 1 : link.start()]
    if before in ('"', "'"):
        return query.partition(before)[0]
    depth = 0
    for bracket in re.finditer(r"[()]", query):
        if bracket[0] == "(":
            depth += 1
        elif depth:
            depth -= 1
        else:
            return query[: bracket.start()]
    return query.rstrip(".,")


def _decode(source: Source, text: str) -> Json:
    """A link's JSON is percent-encoded or in base64, and at times both, as the generators of these links differ."""
    text = unquote(text)
    if not text.lstrip().startswith(("{", "[", "%")):
        text = base64.urlsafe_b64decode(text + "==").decode()
    if text.startswith("%"):
        text = unquote(text)
    return jsonc.parse(source.with_text(text)).root.data


def _link_config(source: Source, query: str) -> Json:
    if query.startswith("url="):
        inner_link = unquote(query.partition("&")[0])
        query = inner_link.partition("?")[2]
    if query.startswith(("{", "%")):
        return editor_config(_decode(source, query))
    given = {}
    for pair in query.split("&"):
        key, _, value = pair.partition("=")
        given[key] = value
    inputs = None
    if given.get("inputs"):
        inputs = _decode(source, given["inputs"])
    name = unquote_plus(given.get("name", ""))
    return editor_config(_decode(source, given["config"]), name, inputs)


def _in_links(source: Source, machine: Machine) -> Iterator[Candidate | InputError]:
    for link in _LINK.finditer(source.text):
        if link["cursor"]:
            client = "cursor"
            form = "`config=` and an entry's JSON in base64"
        else:
            client = "vscode"
            form = "an entry's JSON, URL-encoded"
        try:
            config = _link_config(source, _link_query(source.text, link))
            yield Candidate(INSTALL_LINK, link.start(), read_as(client, config, source, link.start(), machine))
        except (ValueError, KeyError, InputError):
            yield InputError(source, link.start(), f"This install link is cut short or damaged. Expected {form}.")


def _as_address(source: Source, machine: Machine) -> list[Candidate]:
    address = _ADDRESS.fullmatch(source.text)
    if not address:
        return []
    url = address[1]
    offset = address.start(1)
    page, _, query = url.partition("?")
    if host_of(url) in _A_PAGE or page.endswith((".json", ".md", ".mcpb", ".dxt", ".html")):
        message = "This is the address of a page or a file, and nothing is fetched. Save it or paste its text."
        raise InputError(source, offset, message)
    if re.search(r"(?i)(?:install|add)[\w-]{0,60}+/?$", page) and re.search(r"(?i)(?:^|&)config=", query):
        raise InputError(source, offset, "This is an install link of a client other than Cursor and VS Code.")
    entry = {"type": transport_for(url), "url": url}
    config = {"mcpServers": {name_of(entry): entry}}
    return [Candidate("URL", offset, read_as("generic", config, source, offset, machine))]


def candidates_in(source: Source, client: Client | None, machine: Machine) -> list[Candidate]:
    """A sketch or a damaged link counts only where nothing else is found: a README has many besides its config."""
    commands = [*_in_links(source, machine), *_in_commands(source, machine)]
    found = [*_in_spans(source, _fence_spans(source.text), client, machine), *commands]
    if any(isinstance(each, Candidate) for each in commands):
        found += _beside_commands(source, client, machine)
    if not found:
        return _as_address(source, machine)
    candidates = [each for each in found if isinstance(each, Candidate) and (each.reading.servers or each.refusal)]
    errors = [each for each in found if isinstance(each, InputError)]
    if errors and not candidates:
        raise errors[0]
    return candidates
