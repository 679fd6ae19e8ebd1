"""Which transport an entry uses, and whether its URL can work with it."""

import re
from collections.abc import Iterator

from migrate.claude.entries import TYPES, authorization, host_of, is_hosted_connector, transport_for
from migrate.model.edit import Set
from migrate.model.finding import Problem, fix
from migrate.model.loopback import LOOPBACK_HOSTS
from migrate.model.node import Json, as_dict
from migrate.model.server import Server
from migrate.rules.context import Context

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
# These accept only OAuth clients that they registered themselves, as the editors are.
_EDITOR_SIGN_IN = {"api.githubcopilot.com": "a GitHub personal access token"}


def _url(server: Server) -> str | None:
    url = server.entry.get("url")
    return url if isinstance(url, str) else None


def _implied_type(url: str, context: Context) -> str:
    shape = transport_for(url)
    return shape if shape == "ws" else context.dialect.untyped_url or shape


def _spelling(kind: Json) -> str:
    return re.sub(r"[^a-z]", "", kind.lower()) if isinstance(kind, str) else ""


def type_meant(kind: Json) -> str | None:
    return _TYPE_SPELLINGS.get(_spelling(kind))


def unknown_type(server: Server, context: Context) -> Iterator[Problem]:
    kind = server.entry.get("type", "stdio")
    if kind in TYPES:
        return
    spelling, meant, url = _spelling(kind), type_meant(kind), _url(server)
    implied = "stdio" if "command" in server.entry else None if url is None else _implied_type(url, context)
    message = "Claude Code skips an entry whose `type` is not exactly stdio, http, sse or ws."
    if spelling == "sdk" or not (right := meant or implied):
        yield Problem(("type",), message, "Give it one of those, with a `command` or a `url`.", fatal=True)
        return
    certain = bool(meant) or spelling in ("", "remote", "url", "command") or context.policy.worked_elsewhere
    yield Problem(("type",), message, f'Use "type": "{right}".', fix(Set(("type",), right), safe=certain))


def missing_type(server: Server, context: Context) -> Iterator[Problem]:
    if (url := _url(server)) is not None and "type" not in server.entry and "command" not in server.entry:
        kind = _implied_type(url, context)
        message = "Claude Code skips an entry that has a `url` and no `type`."
        yield Problem(("url",), message, f'Add "type": "{kind}".', fix(Set(("type",), kind)))


def wrong_transport(server: Server, context: Context) -> Iterator[Problem]:
    kind, url = server.entry.get("type"), _url(server)
    if kind not in TYPES:
        return

    def use(right: str, message: str, *, safe: bool = True) -> Problem:
        return Problem(("type",), message, f'Use "type": "{right}".', fix(Set(("type",), right), safe=safe))

    if kind == "stdio":
        if url and "command" not in server.entry:
            yield use(_implied_type(url, context), "Claude Code skips a stdio entry that has a `url` and no `command`.")
    elif "url" not in server.entry and "command" in server.entry:
        yield use("stdio", "Claude Code skips a remote entry that has a `command` and no `url`.", safe=False)
    elif url and transport_for(url) == "ws" and kind != "ws":
        yield use("ws", f'A WebSocket URL fails under "type": "{kind}".')


def bad_url(server: Server, context: Context) -> Iterator[Problem]:
    url = (_url(server) or "").strip()
    if not server.is_remote or not url or url[0] in "${<" or url.lower().startswith(_SCHEMES):
        return
    if re.match(r"[\w.\[\]:-]+(?:/(?!/)|$)", url):
        is_local = url.startswith(LOOPBACK_HOSTS)
        scheme = ("ws" if server.entry.get("type") == "ws" else "http") + ("://" if is_local else "s://")
        added = fix(Set(("url",), scheme + url), safe=False)
        yield Problem(("url",), "A URL with no scheme fails to connect.", f"Start it with {scheme}.", added)
    else:
        remedy = "Serve it on a loopback port, or start the server as a command."
        yield Problem(("url",), "Claude Code connects only to http, https, ws and wss URLs.", remedy, fatal=True)


def hosted_connector(server: Server, context: Context) -> Iterator[Problem]:
    if server.is_remote and is_hosted_connector(_url(server) or ""):
        message = "Anthropic hosts this connector. Claude Code cannot sign in to it, and the entry hides the real one."
        yield Problem(("url",), message, "Remove the entry, and connect it in claude.ai's settings.", fatal=True)


def editor_sign_in(server: Server, context: Context) -> Iterator[Problem]:
    if not context.policy.worked_elsewhere or (host := host_of(_url(server) or "")) not in _EDITOR_SIGN_IN:
        return
    signs_in = "oauth" in server.entry or "headersHelper" in server.entry
    has_token = authorization(as_dict(server.entry.get("headers")))
    if not (signs_in or has_token):
        message = f"{host} relied on the editor's own sign-in, which Claude Code does not have."
        header = '"headers": {"Authorization": "Bearer ${GITHUB_PAT}"}'
        remedy = f"Put {_EDITOR_SIGN_IN[host]} in GITHUB_PAT and add {header}."
        yield Problem(("url",), message, remedy, severity="warning")
