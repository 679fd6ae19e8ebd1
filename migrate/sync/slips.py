"""Signs that a file has lost a server, or one of its fields, by accident. Such a slip must reach no other file."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from migrate.claude.names import normalised
from migrate.claude.places import is_state_file
from migrate.clients.shapes import is_entry
from migrate.convert.copies import RESTRICTION_FIELDS
from migrate.model.node import Entry, dict_at
from migrate.model.text import shown
from migrate.sync.server import SyncedServer
from migrate.sync.side import Side
from migrate.workspace.sync_record import UNKNOWN

_IN_EVERY_ENTRY = ("command", "args", "env", "url", "headers", "timeout")
_RESTRICTING_SETTINGS = ("permissions", "deny", "disabledMcpjsonServers", "mcp", "excluded", "tools")


def lost_server(side: Side, name: str) -> str:
    """Why a server that the side no longer has may not have been removed. Empty if nothing suggests that."""
    path = side.path
    top = side.document.root
    table = ".".join(side.keys)
    # Claude Code's state file also holds each project's own servers.
    if not is_state_file(path):
        for node in top.walk():
            if normalised(node.key or "") == name and is_entry(node.data):
                return f"{shown(path)} has this server outside `{table}`, where {side.client.title} reads none."
    if not top.data:
        return f"{shown(path)} is empty."
    if not top.find(*side.keys):
        return f"{shown(path)} has no `{table}`."
    return ""


def has_slip(server: SyncedServer) -> bool:
    """Reports a field that a file seems to have lost by accident. With `--prefer`, that side decides instead."""
    for client in server.clients:
        if not client.may_flow(server.claude):
            continue
        agreement = client.agreement(server.name)
        for side, recorded in zip((server.claude, client), agreement, strict=True):
            now = side.snapshots.get(server.name)
            if not now or not now.texts:
                continue
            lost = recorded.keys() - now.texts.keys()
            cause = lost and _why_lost(server, side, lost)
            if not cause:
                continue
            if not (server.preferred and server.name in server.preferred.copies):
                remedy = "Repair that, or say with `--prefer` which side is right."
                server.conflict(side, "a field is lost", f"{cause} Nothing is changed.", remedy)
                return True
            for fingerprints in filter(None, agreement):
                fingerprints.update(dict.fromkeys(lost, UNKNOWN))
    return False


def _why_lost(server: SyncedServer, side: Side, lost: set[str]) -> str:
    """Why the server may have lost these fields by accident. Empty if nothing suggests that."""
    if side is server.claude and not side.settings and not lost.isdisjoint(RESTRICTION_FIELDS):
        return f"{shown(server.claude.settings_file.path)} restricted this server, and is now missing or empty."
    return _misspelt_key(side, server.name)


def _misspelt_key(side: Side, name: str) -> str:
    """Names a key of the entry, or a setting about this server, that is nearly one which the client reads."""
    client = side.client
    settings = side.settings
    fields = [*_IN_EVERY_ENTRY, *(row.key.partition(".")[0] for row in client.fields)]
    found = list(_near_misses(side.copies[name].entry, fields))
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
