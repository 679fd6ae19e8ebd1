"""Turns node edits into the smallest text edits, for values written in brackets and commas."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from migrate.model.edit import NodeEdit, Rekey, Replace, Revision, Splice, TextEdit, spliced
from migrate.model.node import Json, Node
from migrate.model.patterns import lazy
from migrate.model.source import Source
from migrate.model.text import json_text

_COMMA = lazy(r"(?:\s++|(?://|#)[^\r\n]*+|(?>/\*.*?\*/))*+,", re.DOTALL)
_LINE_COMMENT = lazy(r"[ \t]*(?://|#)[^\r\n]*")
_LINE_END = lazy(r"[ \t]*(?:\r\n?|\n|\Z)")
_BLANKS = lazy(r"[ \t]*")
_WIDTH = 100

Items = Sequence[tuple[str | None, Json]]


class BracketEditor:
    """Writes JSON. A subclass that spells values differently writes Python, JavaScript or flow-style YAML."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text

    def apply(self, edits: Iterable[NodeEdit]) -> str:
        return self.revised(edits).text

    def revised(self, edits: Iterable[NodeEdit]) -> Source:
        return Revision(self.source, (change for edit in edits for change in self.text_edits(edit)))

    def text_edits(self, edit: NodeEdit) -> Iterator[TextEdit]:
        node = edit.node
        if isinstance(edit, Rekey):
            yield TextEdit(node.key_start, node.key_end, self.key(edit.key))
        elif isinstance(edit, Replace):
            yield TextEdit(node.start, node.end, self.render(edit.value, self.margin_around(node)))
        elif len(edit.drop) == len(node.children):
            yield self.refill(edit)
        else:
            yield from self.splice(edit)

    def scalar(self, value: Json) -> str:
        return json_text(value)

    def key(self, key: str) -> str:
        return self.scalar(key)

    @cached_property
    def step(self) -> str:
        """One level of indentation, as the file has it."""
        indented = re.search(r"[{\[][ \t]*[\r\n]+([ \t]+)\S", self.text)
        if not indented:
            return "  "
        return indented[1].removeprefix(self.margin(indented.start())) or "  "

    def line_start(self, offset: int) -> int:
        return offset - self.source.position(offset)[1] + 1

    def margin(self, offset: int) -> str:
        start = self.line_start(offset)
        return self.text[start : _after_blanks(self.text, start)]

    def starts_line(self, offset: int) -> bool:
        return _after_blanks(self.text, self.line_start(offset)) == offset

    def margin_around(self, node: Node) -> str | None:
        """The indentation for a value that takes this node's place; None where it has to stay on one line."""
        if self.starts_line(node.lead):
            return self.margin(node.lead)
        return None

    def render(self, value: Json, margin: str | None) -> str:
        if isinstance(value, Node):
            written = self.text[value.start : value.end]
            if margin is None:
                return written
            return re.sub(rf"(?<=\n){self.margin(value.lead)}(?=[^\r\n])", margin, written)
        if isinstance(value, dict):
            if margin is None or not value:
                return "{" + self.line(list(value.items())) + "}"
            return "{" + self.block(list(value.items()), margin) + "}"
        if isinstance(value, list):
            return self._render_list(value, margin)
        return self.scalar(value)

    def _render_list(self, values: list[Json], margin: str | None) -> str:
        items = [(None, value) for value in values]
        line = f"[{self.line(items)}]"
        if margin is None or not values:
            return line
        is_nested = any(isinstance(value, dict | list) for value in values)
        if is_nested or len(margin) + len(line) > _WIDTH:
            return f"[{self.block(items, margin)}]"
        return line

    def member(self, key: str | None, value: Json, margin: str | None) -> str:
        if key is None:
            return self.render(value, margin)
        return f"{self.key(key)}: {self.render(value, margin)}"

    def members(self, items: Items, margin: str | None) -> list[str]:
        return [self.member(key, value, margin) for key, value in items]

    def line(self, items: Items) -> str:
        return ", ".join(self.members(items, None))

    def block(self, items: Items, margin: str) -> str:
        inner = self.source.newline + margin + self.step
        return inner + f",{inner}".join(self.members(items, margin + self.step)) + self.source.newline + margin

    def end_with_comma(self, node: Node) -> int:
        if comma := _COMMA.match(self.text, node.end):
            return comma.end()
        return node.end

    def refill(self, edit: Splice) -> TextEdit:
        """No child stays, so there is no layout to follow. Comments between the brackets are kept."""
        node = edit.node
        items = [item for index in sorted(edit.insert) for item in edit.insert[index]]
        base = node.start + 1
        gone = (TextEdit(child.lead - base, self.end_with_comma(child) - base, "") for child in node.children)
        comments = spliced(self.text[base : node.end - 1], gone).rstrip()
        margin = self.margin(node.start)
        if items and (comments or self.starts_line(node.lead)):
            inner = self.block(items, margin)
        elif comments:
            inner = self.source.newline + margin
        else:
            inner = self.line(items)
        return TextEdit(base, node.end - 1, comments + inner)

    def splice(self, edit: Splice) -> Iterator[TextEdit]:
        children = edit.node.children
        last_kept = max(index for index in range(len(children)) if index not in edit.drop)
        waiting: list[tuple[str | None, Json]] = []
        for index, child in enumerate(children):
            waiting += edit.insert.get(index, ())
            if index in edit.drop:
                yield self.removal(child, is_tail=index > last_kept)
            elif waiting and index <= last_kept:
                margin = self.margin_around(child)
                added = "".join(f"{member},{self.separator(margin)}" for member in self.members(waiting, margin))
                yield TextEdit(child.lead, child.lead, added)
                waiting = []
        waiting += edit.insert.get(len(children), ())
        trailing_comma = self.end_with_comma(children[-1]) > children[-1].end
        yield from self.new_tail(edit.node, children[last_kept], waiting, trailing_comma)

    def separator(self, margin: str | None) -> str:
        if margin is None:
            return " "
        return self.source.newline + margin

    def new_tail(self, parent: Node, last: Node, items: Items, trailing_comma: bool) -> Iterator[TextEdit]:
        end = self.end_with_comma(last)
        if not items:
            if end > last.end and not trailing_comma:
                yield TextEdit(end - 1, end, "")
            return
        if end == last.end:
            yield TextEdit(end, end, ",")
        margin = self.margin_around(last)
        comment = _LINE_COMMENT.match(self.text, end, parent.end)
        if comment and margin is not None:
            end = comment.end()
        added = ",".join(self.separator(margin) + member for member in self.members(items, margin))
        if trailing_comma:
            added += ","
        yield TextEdit(end, end, added)

    def removal(self, child: Node, is_tail: bool) -> TextEdit:
        start = child.lead
        end = self.end_with_comma(child)
        comments = self.text[child.end : end].removesuffix(",")
        if comments.strip():
            return TextEdit(start, end, comments)
        line_end = _LINE_END.match(self.text, end)
        if line_end and self.starts_line(start):
            return TextEdit(self.line_start(start), line_end.end(), "")
        if is_tail or line_end:
            return TextEdit(_before_blanks(self.text, start), end, "")
        return TextEdit(start, _after_blanks(self.text, end), "")


def _after_blanks(text: str, offset: int) -> int:
    return _BLANKS.match(text, offset).end()  # type: ignore[union-attr]


def _before_blanks(text: str, offset: int) -> int:
    while offset and text[offset - 1] in " \t":
        offset -= 1
    return offset


def comment_removal(text: str, start: int, end: int) -> TextEdit:
    """A comment that has its line to itself takes the line with it."""
    before = _before_blanks(text, start)
    if before and text[before - 1] not in "\r\n":
        return TextEdit(before, end, "")
    if line_end := _LINE_END.match(text, end):
        return TextEdit(before, line_end.end(), "")
    return TextEdit(start, _after_blanks(text, end), "")
