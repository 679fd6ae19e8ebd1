"""The YAML at the top of a subagent, skill or command, read as leniently as Claude Code reads it."""

import re
from collections.abc import Callable
from contextlib import suppress

from migrate.model.node import Node
from migrate.model.source import InputError, Source
from migrate.syntax import yaml_parser as yaml

_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(.*?)^---", re.DOTALL | re.MULTILINE)
_SECTION = re.compile(r"^(?P<key>[\"']?[\w-]+[\"']?(?=[ \t]*:)|(?=[^\s#\]}-])).*(?:\n(?![^\s#\]}-]).*)*", re.MULTILINE)
_ANCHOR = re.compile(r"[:-]\s+&\S")


def parse(source: Source, wanted: Callable[[str], bool]) -> Node:
    """Claude Code accepts tabs, and a colon in an unquoted description. So only an error in a `wanted` key counts."""
    found = _FRONT_MATTER.match(source.text)
    if not found:
        return Node(None, 0, 0)
    span = found.span(1)
    with suppress(InputError):
        return yaml.parse(source, span).root

    def blank_unless_needed(section: re.Match[str]) -> str:
        if wanted(section["key"].strip("\"'")) or _ANCHOR.search(section[0]):
            return section[0]
        return re.sub(r"[^\r\n]", " ", section[0])

    needed = _SECTION.sub(blank_unless_needed, found[1])
    without_tabs = re.sub(r"(?m)^[ \t]+", lambda margin: " " * len(margin[0]), needed)
    try:
        return yaml.parse(source.with_text(source.text[: span[0]] + without_tabs), span).root
    except InputError as error:
        error.source = source
        raise


def text_of(source: Source) -> str:
    if found := _FRONT_MATTER.match(source.text):
        return found[1]
    return ""
