"""Parsed values that remember where they were written."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from migrate.model.source import Source

Json = Any
Entry = dict[str, Json]
KeyPath = tuple[str | int, ...]


class Opaque:
    """A value that was not read: computed in code, or of no interest. Equal only to itself."""


class Node(NamedTuple):
    """A value and its span. An object's `children` keep order and duplicate keys; in `data` the last one wins."""

    data: Json
    start: int
    end: int
    children: tuple["Node", ...] = ()
    key: str | None = None
    key_start: int = 0
    key_end: int = 0

    @property
    def lead(self) -> int:
        """Where this child begins, its key included."""
        return self.start if self.key is None else self.key_start

    def members(self) -> dict[str, "Node"]:
        return {child.key: child for child in self.children if child.key is not None}

    def find(self, *path: str) -> "Node | None":
        node = self
        for key in path:
            members = node.members()
            if key not in members:
                return None
            node = members[key]
        return node

    def walk(self) -> Iterator["Node"]:
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += node.children[::-1]


class Document(NamedTuple):
    source: Source
    root: Node
    comments: tuple[tuple[int, int], ...] = ()
    trailing_commas: tuple[int, ...] = ()


def container(children: Iterable[Node], start: int, end: int, *, keyed: bool) -> Node:
    nodes = tuple(children)
    if keyed:
        return Node({node.key: node.data for node in nodes}, start, end, nodes)
    return Node([node.data for node in nodes], start, end, nodes)


def keyed_items(data: Entry | list[Json]) -> Iterable[tuple[str | int, Json]]:
    """An object's values with their keys, or a list's with their indexes."""
    if isinstance(data, dict):
        return data.items()
    return enumerate(data)


def leaves(data: Json, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Json]]:
    if not isinstance(data, (dict, list)):
        yield path, data
        return
    for key, value in keyed_items(data):
        if isinstance(value, str):
            yield (*path, key), value
        else:
            yield from leaves(value, (*path, key))


def as_dict(data: Json) -> Entry:
    return data if isinstance(data, dict) else {}


def as_strings(data: Json) -> list[str]:
    if not isinstance(data, list):
        return []
    return [item for item in data if isinstance(item, str)]


def as_dicts(data: Json) -> list[Entry]:
    """The items of a list. One that is no object counts as an empty one."""
    if not isinstance(data, list):
        return []
    return [as_dict(item) for item in data]


def dict_at(data: Json, *keys: str) -> Entry:
    """The object that the keys lead to, or an empty one."""
    for key in keys:
        data = as_dict(data).get(key)
    return as_dict(data)
