"""Compares old data with new, so that a change keeps both source positions and untouched text."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from migrate.model.edit import NodeEdit, Rekey, Replace, Splice
from migrate.model.node import Entry, Json, Node, as_dict

Mismatch = tuple[range, range]  # Items of the old sequence, and those that stand in their place in the new one.
_WINDOW = 120


def same(first: Json, second: Json) -> bool:
    """Equality that tells `true` from 1."""
    return first is second or (first == second and repr(first) == repr(second))


def mismatches(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[Mismatch]:
    """Where two sequences differ. It compares a window at a time, because difflib alone is quadratic."""
    i = j = 0
    old_end, new_end = len(old), len(new)
    while i < old_end and j < new_end and old[i] == new[j]:
        i += 1
        j += 1
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end -= 1
        new_end -= 1
    while i < old_end and j < new_end:
        from difflib import SequenceMatcher

        old_window = old[i : min(i + _WINDOW, old_end)]
        new_window = new[j : min(j + _WINDOW, new_end)]
        steps = SequenceMatcher(None, old_window, new_window, autojunk=False).get_opcodes()
        if len(steps) > 1 and steps[-1][0] != "equal":
            steps.pop()  # The window's edge may have cut a match in two.
        for tag, old_start, old_stop, new_start, new_stop in steps:
            if tag != "equal":
                yield range(i + old_start, i + old_stop), range(j + new_start, j + new_stop)
        i += old_stop
        j += new_stop
    if i < old_end or j < new_end:
        yield range(i, old_end), range(j, new_end)


def _list_mismatches(old: list[Json], new: list[Json]) -> list[Mismatch]:
    return list(mismatches(list(map(repr, old)), list(map(repr, new))))


def _items(data: Json) -> list[tuple[str | None, Json]]:
    if isinstance(data, dict):
        return list(data.items())
    return [(None, item) for item in data]


def _same_kind(node: Node, data: Json) -> bool:
    return isinstance(data, dict | list) and type(data) is type(node.data)


def _child_indexes(node: Node, data: Json) -> list[int | None]:
    """For each item of `data`, the index of the child that it continues, or None for a new item."""
    indexes: list[int | None] = []
    next_index = 0
    if isinstance(data, list):
        for old, new in _list_mismatches([child.data for child in node.children], data):
            indexes += range(next_index, old.start)
            indexes += old[: len(new)]
            indexes += [None] * (len(new) - len(old))
            next_index = old.stop
        return [*indexes, *range(next_index, len(node.children))]
    index_of = {child.key: index for index, child in enumerate(node.children)}
    for key in data:
        index = index_of.get(key)
        if index is None and next_index < len(node.children) and node.children[next_index].key not in data:
            index = next_index  # A new key that stands where a vanished one stood is that key, renamed.
        if index is not None:
            next_index = max(next_index, index + 1)
        indexes.append(index)
    return indexes


def grafted(node: Node, data: Json) -> Node:
    """`data` as a tree in which each value points at the text it came from, or else at its parent's."""
    if not isinstance(data, dict | list):
        return node._replace(data=data, children=())
    indexes: list[int | None] = [None] * len(data)
    if _same_kind(node, data):
        indexes = _child_indexes(node, data)
    children = []
    for index, (key, value) in zip(indexes, _items(data), strict=True):
        origin = node._replace(data=None, key_start=node.lead) if index is None else node.children[index]
        children.append(grafted(origin, value)._replace(key=key))
    return node._replace(data=data, children=tuple(children))


def difference(node: Node, data: Json) -> Iterator[NodeEdit]:
    """The fewest node edits that make `node` hold `data`."""
    if same(node.data, data):
        return
    if not _same_kind(node, data):
        yield Replace(node, data)
        return
    indexes = _child_indexes(node, data)
    insert: dict[int, list[tuple[str | None, Json]]] = defaultdict(list)
    next_index = 0
    for index, (key, value) in zip(indexes, _items(data), strict=True):
        if index is None:
            insert[next_index].append((key, value))
            continue
        child = node.children[index]
        next_index = max(next_index, index + 1)
        if key is not None and key != child.key:
            yield Rekey(child, key)
        yield from difference(child, value)
    drop = set()
    for index in set(range(len(node.children))).difference(indexes):
        key = node.children[index].key
        if key is None or key not in data:  # The earlier copy of a duplicate key stays.
            drop.add(index)
    if drop or insert:
        yield Splice(node, frozenset(drop), insert)


def patched(actual: Json, old: Json, new: Json, *, as_sets: bool = False) -> Json:
    """`actual`, with the change that leads from `old` to `new`. None stands for a missing value."""
    if same(old, new):
        return actual
    if isinstance(actual, dict) and isinstance(new or old, dict):
        return _patched_dict(actual, as_dict(old), as_dict(new), as_sets) or None
    if isinstance(actual, list) and as_sets:
        return _patched_set(actual, old or [], new or []) or None
    if isinstance(actual, list) and isinstance(old, list) and isinstance(new, list):
        return _patched_list(actual, old, new)
    return new


def _patched_dict(actual: Entry, old: Entry, new: Entry, as_sets: bool) -> Entry:
    result = dict(actual)
    for key in old | new:
        result[key] = patched(actual.get(key), old.get(key), new.get(key), as_sets=as_sets)
        if result[key] is None:
            del result[key]
    return result


def _patched_set(actual: list[Json], old: list[Json], new: list[Json]) -> list[Json]:
    kept = [item for item in actual if item in new or item not in old]
    return kept + [item for item in new if item not in kept]


def _patched_list(actual: list[Json], old: list[Json], new: list[Json]) -> list[Json]:
    # Where `actual` has more or fewer items than `old`, later positions shift.
    uneven = [(before, now) for before, now in _list_mismatches(old, actual) if len(before) != len(now)]
    result = list(actual)
    for removed, added in reversed(_list_mismatches(old, new)):
        if any(before.start < removed.stop and removed.start < before.stop for before, _ in uneven):
            return new
        shift = sum(len(now) - len(before) for before, now in uneven if before.stop <= removed.start)
        result[removed.start + shift : removed.stop + shift] = new[added.start : added.stop]
    return result
