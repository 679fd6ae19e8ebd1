"""What a run changed in a JSON or TOML file, by key, and how to take that out of a file that was edited since."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from migrate.changes.text_changes import Delta, EditedError, digest, old_text, text_delta
from migrate.model.edit import copied
from migrate.model.finding import label
from migrate.model.node import Json, Opaque, as_dict, as_strings

_ABSENT = object()
_SERVER_MAP = re.compile(r"(?i).*servers|mcp")


class ValueChange(NamedTuple):
    keys: list[str]
    before: str  # Digests of the value.
    after: str
    old: Delta  # The old value's JSON. Empty where there was none.
    # In a list of names, such as permissions, order says nothing and each name is taken back by itself.
    added: list[str]  # Digests.
    removed: list[str]

    @property
    def is_only_brackets(self) -> bool:
        """Whether the run added or removed an empty map or list. One that has been filled since stays."""
        return {self.before, self.after} <= {digest(""), digest("{}"), digest("[]")}

    def touches(self, keys: list[str]) -> bool:
        """Whether the change is at, above or below this key path."""
        shared = min(len(self.keys), len(keys))
        return self.keys[:shared] == keys[:shared] and not self.is_only_brackets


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
    yield _describe(old, new, keys)


def _describe(old: Json, new: Json, keys: tuple[str, ...]) -> ValueChange:
    added = []
    removed = []
    old_names = _names(old)
    new_names = _names(new)
    if old_names is not None and new_names is not None:
        added = [digest(name) for name in new_names if name not in old_names]
        removed = [name for name in old_names if name not in new_names]
    pieces = text_delta(_as_json(old, sort_keys=False), _as_json(new))
    return ValueChange(list(keys), digest(_as_json(old)), digest(_as_json(new)), pieces, added, removed)


def undo_values(changes: Sequence[ValueChange], data: Json) -> Json:
    top = {"": copied(data)}  # With a key of its own, the whole document is replaced like any other value.
    for change in changes:
        keys = ["", *change.keys]
        now = reduce(_member, keys, top)
        value = _undo_value(change, now)
        if value is now:
            continue
        parent = top
        for key in keys[:-1]:
            parent = parent.setdefault(key, {})
            if not isinstance(parent, dict):
                raise EditedError(f"`{key}`")
        if value is _ABSENT:
            del parent[keys[-1]]
        else:
            parent[keys[-1]] = value
    return top[""]


def _undo_value(change: ValueChange, now: Json) -> Json:
    text = _as_json(now)
    if digest(text) == change.after:
        if not change.old:
            return _ABSENT
        return json.loads(old_text(change.old, text))
    if digest(text) == change.before or change.is_only_brackets:
        return now
    present = _names(now)
    if present is None or not (change.added or change.removed):
        if not change.keys:
            raise EditedError("all of it")
        raise EditedError(f"`{label(tuple(change.keys))}`")
    added = set(change.added)
    names = [name for name in present if digest(name) not in added]
    names += [name for name in change.removed if name not in names]
    if not names and (not change.old or now is _ABSENT):
        return _ABSENT
    return names


def _as_json(value: Json, *, sort_keys: bool = True) -> str:
    """With sorted keys, a value reads the same in any file. Claude Code rewrites its files in a layout of its own."""
    if value is _ABSENT:
        return ""
    return json.dumps(value, ensure_ascii=False, sort_keys=sort_keys, default=str)


def _member(value: Json, key: str) -> Json:
    return as_dict(value).get(key, _ABSENT)


def _is_entry(keys: tuple[str, ...]) -> bool:
    """A server's entry is one thing: half of one author's and half of another's would not work."""
    if keys[:1] == ("projects",):
        keys = keys[2:]
    return len(keys) > 1 and bool(_SERVER_MAP.fullmatch(keys[-2])) and keys[-2:] != ("mcp", "servers")


def _names(value: Json) -> dict[str, None] | None:
    """The names in a list of strings, as an ordered set. None for any other value."""
    if value is _ABSENT:
        return {}
    if as_strings(value) != value:
        return None
    return dict.fromkeys(value)
