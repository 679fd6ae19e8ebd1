"""The rows of all clients together, by which the rules know a foreign field wherever it turns up."""

from functools import cache
from typing import TypeVar

from migrate.claude.entries import OAUTH_FIELDS, REMOTE_FIELDS, STDIO_FIELDS, folded
from migrate.clients.fields.names import Alias, OAuthField
from migrate.clients.fields.restrictions import Allowed, Switch
from migrate.clients.fields.row import Field
from migrate.model.node import Entry, as_dict

_Row = TypeVar("_Row", bound=Field)

_OWN = {*STDIO_FIELDS, *REMOTE_FIELDS}
_OWN_OAUTH = set(OAUTH_FIELDS)


def has_foreign_fields(entry: Entry) -> bool:
    """The cheap test that keeps a clean entry from loading any client."""
    if not _OWN.issuperset(entry) or isinstance(entry.get("command"), dict):
        return True
    return "oauth" in entry and not _OWN_OAUTH.issuperset(as_dict(entry["oauth"]))


@cache
def _rows() -> dict[str, list[Field]]:
    """For each key, the first row of each kind."""
    from migrate.clients.registry import CLIENTS

    found: dict[str, dict[type, Field]] = {}
    for client in CLIENTS.values():
        for row in client.fields:
            found.setdefault(row.key, {}).setdefault(type(row), row)
    return {key: list(rows.values()) for key, rows in found.items()}


def rows_of(entry: Entry, kind: type[_Row]) -> list[_Row]:
    """The rows of one kind for the fields that this entry has."""
    if not has_foreign_fields(entry):
        return []
    rows = []
    for key in sorted(entry):
        rows += [row for row in _rows().get(key, ()) if isinstance(row, kind)]
    return rows


def allow_list(entry: Entry) -> list[str] | None:
    """The only tools that the entry lets its server offer. None if it has no such list."""
    for row in rows_of(entry, Allowed):
        if row.restricts(entry):
            return row.tools(entry)
    return None


@cache
def _spellings() -> dict[str, str]:
    oauth_names = [f"oauth.{member}" for member in _OWN_OAUTH]
    spellings = {name: name for name in (*_OWN, *oauth_names)}
    for key, rows in _rows().items():
        for row in rows:
            if isinstance(row, Alias):
                spellings[key] = row.field
            elif isinstance(row, Switch):
                spellings[key] = key
            elif isinstance(row, OAuthField) and key.startswith("oauth."):
                spellings[key] = f"oauth.{row.member}"
    return {folded(key): name for key, name in spellings.items()}


def field_meant(key: str) -> str:
    """The usual name of a field, in whatever client's spelling or letter case. `key` may start with `oauth.`."""
    return _spellings().get(folded(key), key)
