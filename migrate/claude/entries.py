"""The fields and transports of an entry."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from migrate.model.node import Entry, Json
from migrate.model.run_cache import run_cache
from migrate.model.server import argv_of, is_remote

REMOTE_TYPES = ("http", "streamable-http", "sse", "ws")
TYPES = ("stdio", *REMOTE_TYPES)
STDIO_FIELDS = ("type", "command", "args", "env", "timeout", "alwaysLoad")
REMOTE_FIELDS = ("type", "url", "headers", "headersHelper", "oauth", "timeout", "alwaysLoad")
OAUTH_FIELDS = ("clientId", "callbackPort", "authServerMetadataUrl", "scopes")
MIN_TIMEOUT_MS = 1000
_CONNECTOR_HOSTS = ("microsoft365.mcp.claude.com", "gmail.mcp.claude.com", "gcal.mcp.claude.com")


def fields_read(entry: Entry) -> tuple[str, ...]:
    return REMOTE_FIELDS if is_remote(entry) else STDIO_FIELDS


def endpoint(entry: Entry) -> tuple[str, ...]:
    """What makes two entries one server to Claude Code, whatever their names, variables and headers."""
    if is_remote(entry):
        return ("", str(entry.get("url")).rstrip("/"))
    return tuple(argv_of(entry))


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def transport_for(url: str) -> str:
    """The transport that a URL's shape suggests."""
    address = url.strip().lower().partition("?")[0].partition("#")[0]
    if address.startswith(("ws://", "wss://")):
        return "ws"
    if address.rstrip("/").endswith("/sse"):
        return "sse"
    return "http"


def is_hosted_connector(url: str) -> bool:
    """Anthropic hosts these, and signing in to them works only on claude.ai."""
    return "claude" in url.lower() and host_of(url) in _CONNECTOR_HOSTS


def authorization(headers: Mapping[str, str]) -> str | None:
    """The name of the Authorization header, as it is spelled there."""
    return next((name for name in headers if name.lower() == "authorization"), None)


def transport_of(entry: Entry) -> str:
    kind: Json = entry.get("type")
    if not isinstance(kind, str) or not is_remote(entry):
        return "stdio"
    if kind == "streamable-http":
        return "http"
    return kind


@run_cache()
def folded(key: str) -> str:
    return re.sub(r"[-_\s]", "", key).lower()
