"""YAML to nodes. Tags construct nothing, and aliases count against the size limit as they expand."""

import warnings
from collections.abc import Iterator
from copy import copy
from typing import Any

from ruamel.yaml import YAML, AliasEvent, CollectionEndEvent, CollectionStartEvent, MappingNode, ScalarNode
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import YAMLError

from migrate.model import rule_name
from migrate.model.node import Document, Node, container
from migrate.model.source import InputError, Source
from migrate.syntax.files import MAX_DEPTH, MAX_YAML_CHARACTERS, MAX_YAML_NODES, TOO_DEEP

_TYPED = ("null", "bool", "int", "float")


def parse(source: Source, span: tuple[int, int] | None = None) -> Document:
    """Parses the text, or one span of it such as front matter."""
    start, end = span or (0, len(source.text))
    if end - start > MAX_YAML_CHARACTERS:
        message = f"The YAML is longer than the limit of {MAX_YAML_CHARACTERS:,} characters."
        raise InputError(source, start, message, rule_name.FILE_TOO_LARGE)
    reader = _YamlReader(source, start)
    try:
        with warnings.catch_warnings(action="ignore"):
            reader.refuse_deep_nesting(source.text[start:end])
            composed = reader.yaml.compose(source.text[start:end])
            if composed is None:
                return Document(source, Node(None, start, start))
            return Document(source, reader.node(composed, 0))
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", "unreadable text")
        at = start + (mark.index if mark else getattr(error, "position", 0))
        raise InputError(source, at, f"This is not valid YAML: {cause}.") from error


class _Composer(Composer):
    """Gives an alias its own span. What it holds keeps the spans of the anchor's text."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        node = super().compose_node(parent, index)
        if isinstance(event, AliasEvent):
            node = copy(node)
            node.start_mark, node.end_mark = event.start_mark, event.end_mark
        return node


class _YamlReader:
    def __init__(self, source: Source, base: int) -> None:
        self.source = source
        self.base = base
        self.yaml = YAML(typ="safe", pure=True)
        self.yaml.Composer = _Composer
        self.nodes_left = MAX_YAML_NODES

    def refuse_deep_nesting(self, text: str) -> None:
        """Composing recurses, so the depth is first counted on the parser's events, which do not."""
        depth = 0
        for event in YAML(typ="safe", pure=True).parse(text):
            if isinstance(event, CollectionStartEvent):
                depth += 1
            elif isinstance(event, CollectionEndEvent):
                depth -= 1
            if depth > MAX_DEPTH:
                raise InputError(self.source, self.span(event)[0], TOO_DEEP)

    def span(self, marked: Any) -> tuple[int, int]:
        return self.base + marked.start_mark.index, self.base + marked.end_mark.index

    def node(self, composed: Any, depth: int) -> Node:
        start, end = self.span(composed)
        is_scalar = isinstance(composed, ScalarNode)
        self.nodes_left -= 1
        if is_scalar:
            self.nodes_left -= len(composed.value) // 64
        if depth > MAX_DEPTH:
            raise InputError(self.source, start, TOO_DEEP)
        if self.nodes_left < 0:
            message = f"With its aliases expanded, the YAML is past the limit of {MAX_YAML_NODES:,} values."
            raise InputError(self.source, start, message, rule_name.FILE_TOO_LARGE)
        if is_scalar:
            return Node(self.scalar(composed), start, end)
        if isinstance(composed, MappingNode):
            return container(self.members(composed, depth), start, end, keyed=True)
        return container((self.node(item, depth + 1) for item in composed.value), start, end, keyed=False)

    def scalar(self, composed: Any) -> object:
        if str(composed.tag).rpartition(":")[2] not in _TYPED or "_" in composed.value:  # 1_000 is text in YAML 1.2.
            return composed.value
        try:
            return self.yaml.constructor.construct_object(composed)
        except (ValueError, LookupError):
            return composed.value

    def members(self, composed: Any, depth: int) -> Iterator[Node]:
        merged: dict[str, Node] = {}
        own = []
        for key, value in composed.value:
            node = self.node(value, depth + 1)
            if str(key.tag).endswith(":merge"):
                parents = node.children if isinstance(node.data, list) else (node,)
                for parent in parents:
                    merged = parent.members() | merged
            elif isinstance(key, ScalarNode):
                key_start, key_end = self.span(key)
                own.append(node._replace(key=key.value, key_start=key_start, key_end=key_end))
        overridden = {node.key for node in own}
        yield from (node for node in merged.values() if node.key not in overridden)
        yield from own
