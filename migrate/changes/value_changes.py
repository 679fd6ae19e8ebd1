"""What a run changed in a JSON or TOML file, by key, and how to take that out of a file that was edited since."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.changes.delta import Delta, digest, old_text, text_delta
from migrate.model.edit import copied
from migrate.model.finding import label
from migrate.model.node import Json, Opaque, as_dict

_ABSENT = object()
_SERVER_MAP = re.compile(r"(?i).*servers|mcp")


class EditedError(Exception):
    """Names the part of a file that both the run and someone else changed."""


class ValueChange(NamedTuple):
    keys: list[str]
    before: str  # Digests of the value.
    after: str
    old: Delta  # The old value's JSON. Empty where there was none.
    # In a list of names, such as permissions, order says nothing and each name is taken back by itself.
    added: list[str]  # Digests.
    removed: list[str]


def value_changes(old: Json, new: Json, keys: tuple[str, ...] = ()) -> Iterator[ValueChange]:
    if old == new or isinstance(old, Opaque):  # What was not read was not written either.
        return
    is_map = all(value is _ABSENT or isinstance(value, dict) for value in (old, new))
    if is_map and not _is_entry(keys):
        for key in as_dict(old) | as_dict(new):
            yield from value_changes(_member(old, key), _member(new, key), (*keys, key))
        if old is _ABSENT:
            new = {}  # The map itself goes too, once it is empty.
        elif old or new is not _ABSENT:
            return
    added, removed = [], []
    if _is_list_of_names(old) and _is_list_of_names(new):
        old_names, new_names = _names(old), _names(new)
        added = [digest(name) for name in new_names if name not in old_names]
        removed = [name for name in old_names if name not in new_names]
    text = "" if old is _ABSENT else json.dumps(old, ensure_ascii=False, default=str)
    pieces = text_delta(text, _spelled(new))
    yield ValueChange(list(keys), digest(_spelled(old)), digest(_spelled(new)), pieces, added, removed)


def values_taken_back(changes: Sequence[ValueChange], data: Json) -> Json:
    holder = {"": copied(data)}
    for change in changes:
        *parents, last = "", *change.keys
        now = holder
        for key in (*parents, last):
            now = _member(now, key)
        value = _taken_back(change, now)
        if value is now:
            continue
        parent = holder
        for key in parents:
            parent = parent.setdefault(key, {})
            if not isinstance(parent, dict):
                raise EditedError(f"`{key}`")
        if value is _ABSENT:
            del parent[last]
        else:
            parent[last] = value
    return holder[""]


def is_only_brackets(change: ValueChange) -> bool:
    """Whether the run added or removed an empty map or list. One that has been filled since stays."""
    return {change.before, change.after} <= {digest(""), digest("{}"), digest("[]")}


def _taken_back(change: ValueChange, now: Json) -> Json:
    text = _spelled(now)
    if digest(text) == change.after:
        return json.loads(old_text(change.old, text)) if change.old else _ABSENT
    if digest(text) == change.before or is_only_brackets(change):
        return now
    if not (change.added or change.removed) or not _is_list_of_names(now):
        raise EditedError(f"`{label(tuple(change.keys))}`" if change.keys else "all of it")
    added = set(change.added)
    names = [name for name in _names(now) if digest(name) not in added]
    names += [name for name in change.removed if name not in names]
    if not names and (not change.old or now is _ABSENT):
        return _ABSENT
    return names


def _spelled(value: Json) -> str:
    """The same however a file lays the value out. Claude Code rewrites its files in a layout of its own."""
    return "" if value is _ABSENT else json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def _member(value: Json, key: str) -> Json:
    return as_dict(value).get(key, _ABSENT)


def _is_entry(path: tuple[str, ...]) -> bool:
    """A server's entry is one thing: half of one author's and half of another's would not work."""
    keys = path[2:] if path[:1] == ("projects",) else path
    return len(keys) > 1 and bool(_SERVER_MAP.fullmatch(keys[-2])) and keys[-2:] != ("mcp", "servers")


def _is_list_of_names(value: Json) -> bool:
    return value is _ABSENT or (isinstance(value, list) and all(isinstance(item, str) for item in value))


def _names(value: Json) -> dict[str, None]:
    return {} if value is _ABSENT else dict.fromkeys(value)
