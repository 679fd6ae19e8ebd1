"""Servers in what people paste: a README, a chat answer, a link, a command or a URL. Nothing is fetched."""

import base64
import re
from collections.abc import Iterator
from html import unescape
from urllib.parse import unquote, unquote_plus

from migrate.claude.entries import host_of, transport_for
from migrate.command.suggested_name import name_of
from migrate.convert.inputs.candidates import INSTALL_LINK, Candidate, InputPage, editor_config
from migrate.convert.inputs.command_lines import command_lines_in, has_command
from migrate.convert.inputs.configs import FENCE, PossibleServerError, blocks, configs_in
from migrate.model.finding import Finding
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
_PAGE_HOSTS = ("github.com", "gitlab.com", "www.npmjs.com", "pypi.org")
# The install links of Cursor and VS Code, and their forms for the web.
_LINK = re.compile(
    r"(?:(?P<cursor>cursor://anysphere\.cursor-deeplink/mcp/install"
    r"|https://(?:www\.)?cursor\.com/(?:[\w-]+/)?(?:install-mcp|link/mcp(?:/|%2F)install))"
    r"|vscode(?:-insiders)?:(?://)?mcp/install|https://(?:insiders\.)?vscode\.dev/redirect(?:/mcp/install|(?=\?url=vscode[\w-]*+(?::|%3A)mcp)))"
    r"/?\?(?P<query>[^\s<>`]*)",
    re.IGNORECASE,
)


def _in_commands(page: InputPage) -> Iterator[Candidate | InputError]:
    """Each fence and each span of inline code is shell code of its own, and so is all the rest of the text."""
    pieces = []
    for start, end, language in blocks(page.source.text):
        piece = page.source.text[start:end]
        if language is not None:
            yield from command_lines_in(page, start, piece)
            piece = _blanked(piece)
        pieces.append(piece)
    rest = FENCE.sub(lambda fence: _blanked(fence[0]), "".join(pieces))
    pieces = []
    end = 0
    for span in _INLINE_CODE.finditer(rest):
        code = span["code"] or unescape(span["html"])
        if has_command(code):
            yield from command_lines_in(page, span.start(span.lastgroup or 0), code)
            pieces += [rest[end : span.start()], _blanked(span[0])]
            end = span.end()
    yield from command_lines_in(page, 0, "".join(pieces) + rest[end:])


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
    given = {}  # `parse_qs` would read a `+` of the base64 as a space.
    for pair in query.split("&"):
        key, _, value = pair.partition("=")
        given[key] = value
    inputs = None
    if given.get("inputs"):
        inputs = _decode(source, given["inputs"])
    name = unquote_plus(given.get("name", ""))
    return editor_config(_decode(source, given["config"]), name, inputs)


def _in_links(page: InputPage) -> Iterator[Candidate | InputError]:
    source = page.source
    for link in _LINK.finditer(source.text):
        if link["cursor"]:
            client = "cursor"
            form = "`config=` and an entry's JSON in base64"
        else:
            client = "vscode"
            form = "an entry's JSON, URL-encoded"
        try:
            config = _link_config(source, _link_query(source.text, link))
            yield page.candidate(INSTALL_LINK, link.start(), client, config)
        except (ValueError, KeyError, InputError):
            yield InputError(source, link.start(), f"This install link is cut short or damaged. Expected {form}.")


def _as_address(page: InputPage) -> list[Candidate]:
    address = _ADDRESS.fullmatch(page.source.text)
    if not address:
        return []
    url = address[1].rstrip(".,")
    offset = address.start(1)
    base, _, query = url.partition("?")
    if host_of(url) in _PAGE_HOSTS or base.endswith((".json", ".md", ".mcpb", ".dxt", ".html")):
        message = "This is the address of a page or a file, and nothing is fetched. Save it or paste its text."
        raise InputError(page.source, offset, message)
    if re.search(r"(?i)(?:install|add)[\w-]{0,60}+/?$", base) and re.search(r"(?i)(?:^|&)config=", query):
        raise InputError(page.source, offset, "This is an install link of a client other than Cursor and VS Code.")
    entry = {"type": transport_for(url), "url": url}
    return [page.candidate("URL", offset, "generic", {"mcpServers": {name_of(entry): entry}})]


def candidates_in(page: InputPage) -> list[Candidate]:
    """An incomplete example or a damaged link is an error only where nothing else is found, as a README has many."""
    found = [*configs_in(page), *_in_links(page), *_in_commands(page)]
    if not found:
        return _as_address(page)
    candidates = [each for each in found if isinstance(each, Candidate) and (each.reading.servers or each.refusal)]
    errors = [each for each in found if isinstance(each, InputError)]
    if errors and not candidates:
        raise errors[0]
    skipped = [error for error in errors if isinstance(error, PossibleServerError)]
    warnings = [Finding(CLIENT_SETTING, "warning", page.source, error.offset, str(error)) for error in skipped]
    for candidate in candidates:
        candidate.reading.findings.extend(warnings)
    return candidates
