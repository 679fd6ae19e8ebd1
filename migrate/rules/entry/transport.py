"""Which transport an entry uses, and whether its URL can work with it."""

import re
from collections.abc import Iterator

from migrate.claude.entries import TYPES, authorization, host_of, is_hosted_connector, transport_for
from migrate.command.parser import is_runner
from migrate.model.edit import Set
from migrate.model.finding import Problem, fix
from migrate.model.loopback import LOOPBACK_HOSTS
from migrate.model.node import Json, as_dict
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.entry.program import JSON_TEXT

_TYPE_SPELLINGS = {
    "stdio": "stdio",
    "local": "stdio",
    "http": "http",
    "https": "http",
    "streamablehttp": "http",
    "streamable": "http",
    "httpstream": "http",
    "httpstreamable": "http",
    "streamhttp": "http",
    "sse": "sse",
    "ws": "ws",
    "wss": "ws",
    "websocket": "ws",
}
_SCHEMES = ("http://", "https://", "ws://", "wss://")
_QUOTES = "\"'`\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"
_CLOSING_BRACKETS = {"<": ">", "(": ")", "[": "]", "{": "}", "*": "*"}  # Markdown's bold counts as a bracket.
_MOST_MARKS = 8
# These accept only OAuth clients that they registered themselves, as the editors are.
_EDITOR_SIGN_IN = {"api.githubcopilot.com": "a GitHub personal access token"}


def _url(server: Server) -> str | None:
    url = server.entry.get("url")
    return url if isinstance(url, str) else None


def _implied_type(url: str, context: Context) -> str:
    suggested = transport_for(url)
    if suggested == "ws":
        return "ws"
    return context.dialect.untyped_url or suggested


def _spelling(kind: Json) -> str:
    if not isinstance(kind, str):
        return ""
    return re.sub(r"[^a-z]", "", kind.lower())


def type_meant(kind: Json) -> str | None:
    return _TYPE_SPELLINGS.get(_spelling(kind))


def _use_type(kind: str, message: str, *, safe: bool = True) -> Problem:
    return Problem(("type",), message, f'Use "type": "{kind}".', fix(Set(("type",), kind), safe=safe))


def unknown_type(server: Server, context: Context) -> Iterator[Problem]:
    kind = server.entry.get("type", "stdio")
    if kind in TYPES:
        return
    message = "Claude Code skips an entry whose `type` is not exactly stdio, http, sse or ws."
    url = _url(server)
    safe = _spelling(kind) in ("", "remote", "url", "command") or context.policy.worked_elsewhere
    if meant := type_meant(kind):
        yield _use_type(meant, message)
    elif _spelling(kind) == "sdk" or (url is None and "command" not in server.entry):
        yield Problem(("type",), message, "Give it one of those, with a `command` or a `url`.", fatal=True)
    elif url is None or "command" in server.entry:
        yield _use_type("stdio", message, safe=safe)
    else:
        yield _use_type(_implied_type(url, context), message, safe=safe)


def missing_type(server: Server, context: Context) -> Iterator[Problem]:
    url = _url(server)
    if url is not None and "type" not in server.entry and "command" not in server.entry:
        kind = _implied_type(url, context)
        message = "Claude Code skips an entry that has a `url` and no `type`."
        yield Problem(("url",), message, f'Add "type": "{kind}".', fix(Set(("type",), kind)))


def wrong_transport(server: Server, context: Context) -> Iterator[Problem]:
    """`http` is right for a path that ends in /sse too, because Claude Code tries both transports under it."""
    kind = server.entry.get("type")
    url = _url(server)
    if kind not in TYPES:
        return
    if kind == "stdio":
        if url and "command" not in server.entry:
            message = "Claude Code skips a stdio entry that has a `url` and no `command`."
            yield _use_type(_implied_type(url, context), message)
    elif "url" not in server.entry and "command" in server.entry:
        yield _use_type("stdio", "Claude Code skips a remote entry that has a `command` and no `url`.", safe=False)
    elif url and transport_for(url) == "ws" and kind != "ws":
        yield _use_type("ws", f'A WebSocket URL fails under "type": "{kind}".')


def _unwrapped(url: str) -> str:
    """The URL without the quotes, brackets or Markdown link that it was copied with. Any other text stays as it is."""
    inner = url.lstrip(_QUOTES + "<([{* ")
    before = url.removesuffix(inner)
    if not before:  # The first mark may have been left behind. An apostrophe can be part of a URL.
        if "<" not in url:
            url = url.removesuffix(">")
        return url.rstrip(_QUOTES.replace("'", ""))
    if link := re.fullmatch(r"\[[^\[\]]*\]\(<?((?:http|ws)s?://[^\s<>]+)>?\)", url):
        return link[1]
    # `<host>/mcp` is a placeholder, and `[::1]:80` an address, so only quotes may stand around what has no scheme.
    if before.strip(_QUOTES + " ") and not inner.lower().startswith((*_SCHEMES, "${")):
        return url
    for mark in before.replace(" ", "")[:_MOST_MARKS]:
        closing = re.escape(_CLOSING_BRACKETS.get(mark, _QUOTES))
        inner = re.sub(rf"[{closing}][.,;]?$", "", inner).rstrip()
    if not inner or re.search(rf"[\s{_QUOTES}]", inner):
        return url
    return inner


def bad_url(server: Server, context: Context) -> Iterator[Problem]:
    url = (_url(server) or "").strip()
    if not server.is_remote or not url:
        return
    if (inner := _unwrapped(url)) != url:
        message = "Claude Code takes the quotes or brackets around the URL for part of it."
        yield Problem(("url",), message, "Remove them.", fix(Set(("url",), inner)), fatal=True)
        return
    if url.lower().startswith(_SCHEMES):
        return
    # `claude mcp add --transport http` takes the word after the name for the URL, and drops the rest.
    if JSON_TEXT.match(url):
        yield Problem(("url",), "`url` is JSON, not a URL.", "Make what it holds the entry itself.", fatal=True)
    elif url[0] in "${<":
        return
    elif re.fullmatch(r"\w+(?: .*)?", url) and is_runner(url.split()[0]):
        remedy = 'Use "type": "stdio", with the program in `command` and its arguments in `args`.'
        yield Problem(("url",), "`url` is a program, not a URL.", remedy, fatal=True)
    elif re.match(r"[\w.\[\]:-]+(?:/(?!/)|$)", url):
        scheme = "ws" if server.entry.get("type") == "ws" else "http"
        if not url.startswith(LOOPBACK_HOSTS):
            scheme += "s"
        added = fix(Set(("url",), f"{scheme}://{url}"), safe=False)
        yield Problem(("url",), "A URL with no scheme fails to connect.", f"Start it with {scheme}://.", added)
    else:
        remedy = "Serve it on a loopback port, or start the server as a command."
        yield Problem(("url",), "Claude Code connects only to http, https, ws and wss URLs.", remedy, fatal=True)


def hosted_connector(server: Server, context: Context) -> Iterator[Problem]:
    if server.is_remote and is_hosted_connector(_url(server) or ""):
        message = "Anthropic hosts this connector. Claude Code cannot sign in to it, and the entry hides the real one."
        yield Problem(("url",), message, "Remove the entry, and connect it in claude.ai's settings.", fatal=True)


def editor_sign_in(server: Server, context: Context) -> Iterator[Problem]:
    if not context.policy.worked_elsewhere:
        return
    host = host_of(_url(server) or "")
    signs_in = "oauth" in server.entry or "headersHelper" in server.entry
    has_token = authorization(as_dict(server.entry.get("headers")))
    if host in _EDITOR_SIGN_IN and not signs_in and not has_token:
        message = f"{host} relied on the editor's own sign-in, which Claude Code does not have."
        header = '"headers": {"Authorization": "Bearer ${GITHUB_PAT}"}'
        remedy = f"Put {_EDITOR_SIGN_IN[host]} in GITHUB_PAT and add {header}."
        yield Problem(("url",), message, remedy, severity="warning")
