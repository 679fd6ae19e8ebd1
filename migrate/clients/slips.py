"""Signs that a file has lost a server, or one of its fields, by accident."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from migrate.claude.names import normalised
from migrate.claude.places import is_state_file
from migrate.clients.client import Client
from migrate.clients.shapes import is_entry
from migrate.model.node import Document, Entry, dict_at
from migrate.model.text import shown

_IN_EVERY_ENTRY = ("command", "args", "env", "url", "headers", "timeout")
_RESTRICTING_SETTINGS = ("permissions", "deny", "disabledMcpjsonServers", "mcp", "excluded", "tools")


def lost_server(document: Document, keys: tuple[str, ...], name: str, client: Client) -> str:
    """Why a server that is not in the table at `keys` may not have been removed. Empty if nothing suggests that."""
    path = document.source.path
    top = document.root
    table = ".".join(keys)
    # Claude Code's state file also holds each project's own servers.
    if not is_state_file(path):
        for node in top.walk():
            if normalised(node.key or "") == name and is_entry(node.data):
                return f"{shown(path)} has this server outside `{table}`, where {client.title} reads none."
    if not top.data:
        return f"{shown(path)} is empty."
    if not top.find(*keys):
        return f"{shown(path)} has no `{table}`."
    return ""


def misspelt_key(name: str, entry: Entry, settings: Entry, client: Client) -> str:
    """Names a key of the entry, or a setting about this server, that is nearly one which the client reads."""
    fields = [*_IN_EVERY_ENTRY, *(row.key.partition(".")[0] for row in client.fields)]
    found = list(_near_misses(entry, fields))
    for section in (settings, dict_at(settings, "permissions"), dict_at(settings, "mcp")):
        for key, meant in _near_misses(section, _RESTRICTING_SETTINGS):
            if key != "enabledMcpjsonServers" and name in str(section[key]):
                found.append((key, meant))
    if not found:
        return ""
    key, meant = found[0]
    return f"{client.title} reads no `{key}`. It may be a slip for `{meant}`."


def _near_misses(section: Entry, known: Sequence[str]) -> Iterator[tuple[str, str]]:
    missing = [key for key in known if key not in section]
    for key in section:
        if key not in known:
            for meant in get_close_matches(key, missing, n=1, cutoff=0.8):
                yield key, meant
