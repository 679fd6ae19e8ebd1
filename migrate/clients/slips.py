"""Signs that a file has lost a server, or one of its fields, by accident."""

from collections.abc import Iterator
from difflib import get_close_matches

from migrate.claude.names import normalised
from migrate.claude.places import is_state_file
from migrate.clients.client import Client
from migrate.clients.shapes import is_entry
from migrate.model.node import Document, Entry, as_dict
from migrate.model.text import shown

_IN_EVERY_ENTRY = ("command", "args", "env", "url", "headers", "timeout")
_RESTRICTING_SETTINGS = ("permissions", "deny", "disabledMcpjsonServers", "mcp", "excluded", "tools")
_OTHER_SETTINGS = ("enabledMcpjsonServers",)


def lost_server(document: Document, keys: tuple[str, ...], name: str, client: Client) -> str:
    """Why a server that is not in the table at `keys` may not have been removed. Empty if nothing suggests that."""
    path, top, table = document.source.path, document.root, ".".join(keys)
    # Claude Code's state file also holds each project's own servers.
    nodes = [] if is_state_file(path) else top.walk()
    if any(normalised(node.key or "") == name and is_entry(node.data) for node in nodes):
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
    for holder in (settings, as_dict(settings.get("permissions")), as_dict(settings.get("mcp"))):
        for key, meant in _near_misses(holder, list(_RESTRICTING_SETTINGS)):
            if key not in _OTHER_SETTINGS and name in str(holder[key]):
                found.append((key, meant))
    if not found:
        return ""
    return f"{client.title} reads no `{found[0][0]}`. It may be a slip for `{found[0][1]}`."


def _near_misses(holder: Entry, known: list[str]) -> Iterator[tuple[str, str]]:
    missing = [key for key in known if key not in holder]
    for key in holder:
        if key not in known:
            for meant in get_close_matches(key, missing, n=1, cutoff=0.8):
                yield key, meant
