"""Turns node edits into the smallest text edits, for values written in brackets and commas."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from migrate.model.edit import NodeEdit, Rekey, Replace, Revision, Splice, TextEdit, spliced
from migrate.model.node import Json, Node
from migrate.model.source import Source
from migrate.model.text import json_text

_COMMA = re.compile(r"(?:\s++|(?://|#)[^\r\n]*+|(?>/\*.*?\*/))*+,", re.DOTALL)
_LINE_COMMENT = re.compile(r"[ \t]*(?://|#)[^\r\n]*")
_LINE_END = re.compile(r"[ \t]*(?:\r\n?|\n|\Z)")
_BLANKS = re.compile(r"[ \t]*")
_WIDTH = 100

Items = Sequence[tuple[str | None, Json]]


class BracketEditor:
    """Writes JSON. A subclass that spells scalars differently writes Python or flow-style YAML."""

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
            yield TextEdit(node.key_start, node.key_end, self.scalar(edit.key))
        elif isinstance(edit, Replace):
            yield TextEdit(node.start, node.end, self.render(edit.value, self.margin_around(node)))
        elif len(edit.drop) == len(node.children):
            yield self.refill(edit)
        else:
            yield from self.splice(edit)

    def scalar(self, value: Json) -> str:
        return json_text(value)

    @cached_property
    def step(self) -> str:
        indented = re.search(r"[{\[][ \t]*[\r\n]+([ \t]+)\S", self.text)
        return (indented and indented[1].removeprefix(self.margin(indented.start()))) or "  "

    def margin(self, offset: int) -> str:
        line_start = offset - self.source.position(offset)[1] + 1
        return _BLANKS.match(self.text, line_start)[0]  # type: ignore[index]

    def starts_line(self, offset: int) -> bool:
        return len(self.margin(offset)) == self.source.position(offset)[1] - 1

    def margin_around(self, node: Node) -> str | None:
        """The indentation for a value that takes this node's place; None where it has to stay on one line."""
        return self.margin(node.lead) if self.starts_line(node.lead) else None

    def render(self, value: Json, margin: str | None) -> str:
        if isinstance(value, Node):
            old = self.margin(value.lead)
            written = self.text[value.start : value.end]
            return written if margin is None else re.sub(rf"(?<=\n){old}(?=[^\r\n])", margin, written)
        if not isinstance(value, dict | list):
            return self.scalar(value)
        opener, closer = "{}" if isinstance(value, dict) else "[]"
        items = list(value.items()) if isinstance(value, dict) else [(None, item) for item in value]
        if margin is None or not any(key is not None or isinstance(item, dict | list) for key, item in items):
            line = opener + ", ".join(self.members(items, None)) + closer
            if margin is None or not items or len(margin) + len(line) <= _WIDTH:
                return line
        return opener + self.block(items, margin) + closer

    def members(self, items: Items, margin: str | None) -> list[str]:
        return [("" if key is None else f"{self.scalar(key)}: ") + self.render(item, margin) for key, item in items]

    def block(self, items: Items, margin: str) -> str:
        inner = self.source.newline + margin + self.step
        return inner + f",{inner}".join(self.members(items, margin + self.step)) + self.source.newline + margin

    def end_with_comma(self, node: Node) -> int:
        comma = _COMMA.match(self.text, node.end)
        return comma.end() if comma else node.end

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
        else:
            inner = self.source.newline + margin if comments else ", ".join(self.members(items, None))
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
        return " " if margin is None else self.source.newline + margin

    def new_tail(self, parent: Node, last: Node, items: Items, trailing_comma: bool) -> Iterator[TextEdit]:
        end = self.end_with_comma(last)
        if not items:
            if end > last.end and not trailing_comma:
                yield TextEdit(end - 1, end, "")
            return
        if end == last.end:
            yield TextEdit(end, end, ",")
        margin = self.margin_around(last)
        if margin is not None and (comment := _LINE_COMMENT.match(self.text, end, parent.end)):
            end = comment.end()
        added = ",".join(self.separator(margin) + member for member in self.members(items, margin))
        yield TextEdit(end, end, added + ("," if trailing_comma else ""))

    def removal(self, child: Node, is_tail: bool) -> TextEdit:
        start, end = child.lead, self.end_with_comma(child)
        comments = self.text[child.end : end].removesuffix(",")
        if comments.strip():
            return TextEdit(start, end, comments)
        if self.starts_line(start) and (line_end := _LINE_END.match(self.text, end)):
            return TextEdit(start - len(self.margin(start)), line_end.end(), "")
        if is_tail or _LINE_END.match(self.text, end):
            return TextEdit(_blanks_before(self.text, start), end, "")
        return TextEdit(start, _BLANKS.match(self.text, end).end(), "")  # type: ignore[union-attr]


def _blanks_before(text: str, offset: int) -> int:
    while offset and text[offset - 1] in " \t":
        offset -= 1
    return offset


def comment_removal(text: str, comment_start: int, end: int) -> TextEdit:
    start = _blanks_before(text, comment_start)
    if start == 0 or text[start - 1] in "\r\n":
        line_end = _LINE_END.match(text, end)
        start, end = (start, line_end.end()) if line_end else (comment_start, _BLANKS.match(text, end).end())  # type: ignore[union-attr]
    return TextEdit(start, end, "")
