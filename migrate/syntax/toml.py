"""TOML, for reading only. tomllib keeps no positions, so a value points at its key or table.

Only the strings of a list, which often has a line for each, point at themselves.
"""

import re
import tomllib
from itertools import islice

from migrate.model.node import Document, Json, Node, container
from migrate.model.source import InputError, Source
from migrate.syntax.files import MAX_DEPTH, TOO_DEEP

_PART = r"""[\w-]++|"[^"\n]*+"|'[^'\n]*+'"""
_DOTTED = rf"(?:{_PART})(?:[ \t]*\.[ \t]*(?:{_PART}))*+"
_KEY_LINE = re.compile(rf"^[ \t]*+(?:\[++[ \t]*(?P<table>{_DOTTED})[ \t]*\]|(?P<key>{_DOTTED})[ \t]*=)", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(r'''""".*?"{3,5}|"(?:[^"\\]|\\.)*+"?|'{3}.*?'{3,5}|'[^']*+'|#[^\n]*+''', re.DOTALL)


def parse(source: Source) -> Document:
    offsets = _key_offsets(source)

    def node(data: Json, path: tuple[str, ...], at: int) -> Node:
        at = offsets.get(path, at)
        if len(path) > MAX_DEPTH:
            raise InputError(source, at, TOO_DEEP)
        if isinstance(data, dict):
            members = []
            for key, value in data.items():
                child = node(value, (*path, key), at)
                members.append(child._replace(key=key, key_start=child.start))
            return container(members, at, at, keyed=True)
        if isinstance(data, list):
            starts = [at] * len(data)
            if path in offsets and all(isinstance(item, str) for item in data):
                starts = _string_starts(source, at, len(data))
            items = [node(item, (*path, ""), start) for item, start in zip(data, starts, strict=True)]
            return container(items, at, at, keyed=False)
        if not isinstance(data, str | int | float):
            data = str(data)  # A date or a time.
        return Node(data, at, at)

    try:
        return Document(source, node(tomllib.loads(source.text), (), 0))
    except RecursionError as error:
        raise InputError(source, 0, TOO_DEEP) from error
    except ValueError as error:
        cause, _, where = str(error).partition(" (at ")
        position = [int(number) for number in re.findall(r"\d+", where)]
        at = source.offset(*position) if position else len(source.text)
        raise InputError(source, at, f"This is not valid TOML: {cause}.") from error


def _string_starts(source: Source, key_start: int, count: int) -> list[int]:
    tokens = _STRING_OR_COMMENT.finditer(source.text, source.text.find("=", key_start))
    starts = [token.start() for token in islice((token for token in tokens if token[0][0] != "#"), count)]
    return starts + [key_start] * (count - len(starts))


def _key_offsets(source: Source) -> dict[tuple[str, ...], int]:
    """Where each path of keys is first written."""
    offsets: dict[tuple[str, ...], int] = {}
    table: tuple[str, ...] = ()
    for line in _KEY_LINE.finditer(source.text):
        group = str(line.lastgroup)
        path = tuple(part.strip("\"'") for part in re.findall(_PART, line[group]))
        if len(path) > MAX_DEPTH:
            raise InputError(source, line.start(), TOO_DEEP)
        if group == "table":
            table = path
        else:
            path = table + path
        for length in range(1, len(path) + 1):
            offsets.setdefault(path[:length], line.start(group))
    return offsets
