"""Tells whether a Python file is an MCP server on HTTP, and which entries reach it."""

import re

from migrate.claude.variables import REFERENCE
from migrate.model.node import Entry
from migrate.model.source import Source

_IMPORTS_MCP = re.compile(r"(?m)^[ \t]*(?:from|import) +(?:fast)?mcp\b")
_SERVES_HTTP = re.compile(
    r"\.run(?:_async)?\(\s*(?:[^()]*transport\s*=\s*)?[\"'](?:http|streamable-http|sse)[\"']"
    r"|(?:http_app|sse_app|_http_async|run_sse_async|StreamableHTTPSessionManager|SseServerTransport)\("
)
_LOOPBACK_PORT = re.compile(r"https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]):(\d{1,5})(?:/|$)")


def serves_http(source: Source) -> bool:
    return bool(_IMPORTS_MCP.search(source.text) and _SERVES_HTTP.search(source.text))


def reaches(name: str, entry: Entry, server: Source) -> bool:
    """An entry is named like the server, its file or its folder, or else it is on the server's loopback port."""
    names = re.findall(r"(?:MCP|Server)\(\s*(?:name\s*=\s*)?[\"']([^\"'\n]+)", server.text)
    if _letters(name) in map(_letters, [*names, server.path.stem, server.path.parent.name]):
        return True
    address = _LOOPBACK_PORT.match(REFERENCE.sub(r"\g<default>", str(entry.get("url"))))
    ports = re.findall(r"\bport\s*=\s*(\d*)", server.text) or ["8000"]  # One that is computed is empty, and may be any.
    return bool(address and (address[1] in ports or "" in ports))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
