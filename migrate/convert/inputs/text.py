"""Servers in what people paste: a README, a chat answer, a link, a command or a URL. Nothing is fetched."""

import base64
import re
from collections.abc import Iterator
from html import unescape
from urllib.parse import unquote, unquote_plus

from migrate.claude.entries import host_of, transport_for
from migrate.clients.client import Client
from migrate.command.suggested_name import name_of
from migrate.convert.inputs.candidates import INSTALL_LINK, Candidate, editor_config, read_as
from migrate.convert.inputs.command_lines import command_lines_in, has_command
from migrate.convert.inputs.configs import FENCE, DoubtError, blocks, configs_in
from migrate.model.finding import Finding
from migrate.model.machine import Machine
from migrate.model.node import Json
from migrate.model.rule_name import CLIENT_SETTING
from migrate.model.source import InputError, Source
from migrate.syntax import jsonc

EXPECTED = (
    "Expected a config, a Markdown fence that holds one, an install link, a command such as `claude mcp add`, "
    "or a server's URL."
)
_INLINE_CODE = re.compile(r"(`{1,8}+)(?=\S)(?P<code>(?:[^`\r\n]|\r?\n(?![\r\n]))++)\1|<code>(?P<html>[^<]*+)</code>")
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


def _in_commands(source: Source, machine: Machine) -> Iterator[Candidate | InputError]:
    """Each fence and each span of inline code is shell code of its own, and so is all the rest of the text."""
    pieces = []
    for start, end, language in blocks(source.text):
        piece = source.text[start:end]
        if language is not None:
            yield from command_lines_in(source, start, piece, machine)
            piece = _blanked(piece)
        pieces.append(piece)
    rest = FENCE.sub(lambda fence: _blanked(fence[0]), "".join(pieces))
    pieces = []
    end = 0
    for span in _INLINE_CODE.finditer(rest):
        code = span["code"] or unescape(span["html"])
        if has_command(code):
            yield from command_lines_in(source, span.start(span.lastgroup or 0), code, machine)
            pieces += [rest[end : span.start()], _blanked(span[0])]
            end = span.end()
    yield from command_lines_in(source, 0, "".join(pieces) + rest[end:], machine)


def _blanked(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)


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
    url = address[1].rstrip(".,")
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
    found = [*configs_in(source, client, machine), *_in_links(source, machine), *_in_commands(source, machine)]
    if not found:
        return _as_address(source, machine)
    candidates = [each for each in found if isinstance(each, Candidate) and (each.reading.servers or each.refusal)]
    errors = [each for each in found if isinstance(each, InputError)]
    if errors and not candidates:
        raise errors[0]
    doubts = [error for error in errors if isinstance(error, DoubtError)]
    warnings = [Finding(CLIENT_SETTING, "warning", source, doubt.offset, str(doubt), "") for doubt in doubts]
    for candidate in candidates:
        candidate.reading.findings.extend(warnings)
    return candidates
