"""Edits. A rule changes an entry by key path, that becomes edits to nodes, and those become edits to text."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.model.node import Json, KeyPath, Node
from migrate.model.source import Source


class Set(NamedTuple):
    path: KeyPath
    value: Json


class Remove(NamedTuple):
    path: KeyPath


class Rename(NamedTuple):
    path: KeyPath
    key: str


Edit = Set | Remove | Rename


class Replace(NamedTuple):
    """A `Node` anywhere inside `value` is moved with the text it was written in."""

    node: Node
    value: Json


class Rekey(NamedTuple):
    node: Node
    key: str


class Splice(NamedTuple):
    """Drops children of `node` by index, and inserts (key, value) pairs before an index. List items have no key."""

    node: Node
    drop: AbstractSet[int]
    insert: Mapping[int, Sequence[tuple[str | None, Json]]]


NodeEdit = Replace | Rekey | Splice


class TextEdit(NamedTuple):
    start: int
    end: int
    text: str


class Recode(NamedTuple):
    encoding: str


Rewrite = NodeEdit | TextEdit | Recode


class WriteOrder(IntEnum):
    """Stopping between any two writes leaves no server lost, and none running unrestricted."""

    RESTRICTION = 0
    DESTINATION = 1
    REMOVAL = 2


class FileEdit(NamedTuple):
    """A change to a file by its path: its whole text, edits to its JSON, or None to delete it."""

    path: Path
    content: bytes | str | Source | tuple[Edit, ...] | None
    stage: WriteOrder = WriteOrder.DESTINATION
    mode: int | None = None  # For bytes.


def copied(data: Json) -> Json:
    if isinstance(data, dict):
        return {key: copied(value) for key, value in data.items()}
    if isinstance(data, list):
        return [copied(item) for item in data]
    return data


def edited(data: Json, edits: Iterable[Edit]) -> Json:
    """A copy of `data` with the edits made. A list changes length only by being set whole."""
    top = {"": copied(data)}  # So that an empty path has a parent too.
    renames: dict[int, tuple[Json, dict[Json, str]]] = {}
    for edit in edits:
        *parents, last = ("", *edit.path)
        parent: Json = top
        for key in parents:
            if isinstance(parent, dict):
                parent.setdefault(key, {})
            parent = parent[key]
        if isinstance(edit, Set):
            parent[last] = edit.value
        elif isinstance(edit, Remove):
            parent.pop(last, None)
        else:
            _, new_keys = renames.setdefault(id(parent), (parent, {}))
            new_keys[last] = edit.key
    for parent, new_keys in renames.values():
        members = [(new_keys.get(key, key), value) for key, value in parent.items()]
        parent.clear()
        parent.update(members)
    return top[""]


def _in_order(edits: Iterable[TextEdit]) -> list[TextEdit]:
    """Two insertions at one offset keep the order in which they came."""
    return sorted(edits, key=lambda edit: (edit.start, edit.end))


def spliced(text: str, edits: Iterable[TextEdit]) -> str:
    pieces = []
    done = 0
    for edit in _in_order(edits):
        pieces += [text[done : edit.start], edit.text]
        done = max(done, edit.end)
    return "".join(pieces) + text[done:]


class Revision(Source):
    """Edited text that can say where each of its parts stood before."""

    def __init__(self, before: Source, edits: Iterable[TextEdit], encoding: str | None = None) -> None:
        self.before = before
        self.edits = _in_order(dict.fromkeys(edits))  # Findings may share an edit.
        super().__init__(before.path, spliced(before.text, self.edits), encoding or before.encoding)

    @cached_property
    def _edit_starts(self) -> list[int]:
        """Where the text of each edit starts in this text."""
        starts = []
        shift = 0
        for start, end, text in self.edits:
            starts.append(start + shift)
            shift += len(text) - (end - start)
        return starts

    def offset_before(self, offset: int) -> int:
        """Text that an edit wrote points at what it replaced."""
        index = bisect_right(self._edit_starts, offset) - 1
        if index < 0:
            return offset
        edit = self.edits[index]
        past_edit = offset - self._edit_starts[index] - len(edit.text)
        if past_edit < 0:
            return edit.start
        return edit.end + past_edit


def traced(source: Source, offset: int) -> tuple[Source, int]:
    """The same place in the text that the user wrote."""
    while isinstance(source, Revision) and source.before.text:
        offset = source.offset_before(offset)
        source = source.before
    return source, offset
