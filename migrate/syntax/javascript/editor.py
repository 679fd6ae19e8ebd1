"""Writes node edits into TypeScript and JavaScript literals, in the quotes and layout that they already have."""

import re
from collections.abc import Iterable, Iterator, Mapping

from migrate.model.edit import NodeEdit, Rekey, Replace, Splice, TextEdit
from migrate.model.node import Json
from migrate.model.source import Source
from migrate.model.text import json_text
from migrate.syntax.brackets import Items
from migrate.syntax.computed import STAND_IN
from migrate.syntax.embedding import CodeEditor, Span, UnwritableError


class JavaScriptEditor(CodeEditor):
    def __init__(
        self,
        source: Source,
        comments: Iterable[Span],
        shared: Iterable[Span],
        literals: Mapping[Span, Span],
        untyped: Iterable[Span],
    ) -> None:
        """In the `untyped` constants, TypeScript would take a `type` that is written for any string."""
        super().__init__(source, comments, shared, literals)
        self.untyped = list(untyped)
        self.quote = self.usual_quote = "'" if self.text.count("'") > self.text.count('"') else '"'
        self.type_suffix = ""

    def text_edits(self, edit: NodeEdit) -> Iterator[TextEdit]:
        if isinstance(edit, Replace):  # An `as const` around the value stays.
            start, end = self.literals.get(edit.node[1:3], edit.node[1:3])
            if edit.node.start <= start < edit.node.end:
                edit = edit._replace(node=edit.node._replace(start=start, end=end))
        return super().text_edits(edit)

    def changes(self, edit: NodeEdit) -> Iterator[TextEdit]:
        node = edit.node
        self.quote = self.quote_near(edit) or self.usual_quote
        is_untyped = isinstance(edit, Splice) and any(start <= node.start < end for start, end in self.untyped)
        self.type_suffix = " as const" * is_untyped
        if not isinstance(edit, Rekey):
            return super().changes(edit)
        is_shorthand = node.key_start == node.start
        return iter([TextEdit(node.key_start, node.key_end, self.key(edit.key) + f": {node.key}" * is_shorthand)])

    def scalar(self, value: Json) -> str:
        if not isinstance(value, str):
            return json_text(value)
        if STAND_IN.search(value):
            raise UnwritableError("a computed value would have to move")
        escaped = json_text(value)[1:-1]
        return f'"{escaped}"' if self.quote == '"' or "'" in value else "'" + escaped.replace('\\"', '"') + "'"

    def key(self, key: str) -> str:
        return key if re.fullmatch(r"[A-Za-z_$][A-Za-z0-9_$]*", key) else self.scalar(key)

    def members(self, items: Items, margin: str | None) -> list[str]:
        return [
            (f"{self.key(key)}: " if key is not None else "")
            + self.render(item, margin)
            + self.type_suffix * (key == "type")
            for key, item in items
        ]
