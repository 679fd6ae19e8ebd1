"""Writes node edits into YAML, in block or flow style, whichever the edited value has."""

import re
from collections.abc import Iterable, Iterator

from migrate.model.edit import NodeEdit, Rekey, Replace, Splice, TextEdit
from migrate.model.node import Json, Node
from migrate.model.source import Source
from migrate.model.text import json_text
from migrate.syntax import quoted
from migrate.syntax.brackets import Items
from migrate.syntax.embedded import SHARED, EmbeddedEditor, Span, UnwritableError

_PLAIN = re.compile(r"(?:[A-Za-z_/]|\.\.?/|--?[A-Za-z])(?:[\w./@=+*()|-]|:(?=[\w/]))*")
_PLAIN_IN_BLOCK = re.compile(r"[A-Za-z_/$](?:[^#:]|:(?=\S))*(?<!\s)")
_NOT_TEXT = re.compile(r"(?i:true|false|null|yes|no|on|off|y|n)")
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_COLON = re.compile(r"\s*:")
_BLOCK_HEADER = re.compile(r"[|>][^\r\n]*")


def _comments(text: str, root: Node) -> Iterator[Span]:
    """A comment can stand only between keys and scalars."""
    spans = {(root.end, root.end)}
    for node in root.walk():
        spans.add((node.key_start, node.key_end))
        if not isinstance(node.data, dict | list):
            spans.add((node.start, node.end))
    done = root.start
    for start, end in sorted(spans):
        if header := _BLOCK_HEADER.match(text, start):  # That line may end in a comment.
            start = header.end()
        yield from (comment.span() for comment in _COMMENT.finditer(text, done, start))
        done = max(done, end)


class YamlEditor(EmbeddedEditor):
    def __init__(self, source: Source, root: Node) -> None:
        self.root = root  # Keeps alive the nodes that are known by identity.
        self.in_flow: set[int] = set()
        anchored = []
        for node in root.walk():
            if source.text.startswith(("&", "*"), node.start):
                anchored.append((node.start, node.end))
            if source.text.startswith(("[", "{"), node.start):
                self.in_flow.update(id(inner) for inner in node.walk() if inner is not node)
        super().__init__(source, _comments(source.text, root), anchored)
        self.is_flow = False

    def is_block(self, node: Node) -> bool:
        return bool(node.children) and id(node) not in self.in_flow and self.text[node.start] not in "[{*"

    def own_children(self, node: Node) -> list[Node]:
        """The children without those that `<<` merged in."""
        return [child for child in node.children if child.lead >= node.start]

    def end_of(self, node: Node) -> int:
        """Where the value ends. A block's span runs on over the comments and blank lines that follow it."""
        children = self.own_children(node)
        if children and self.is_block(node):
            return self.end_of(children[-1])
        if node.start == node.end and node.key is not None:
            return self.after_colon(node)
        return node.start + len(self.text[node.start : node.end].rstrip())

    def after_colon(self, node: Node) -> int:
        if colon := _COLON.match(self.text, node.key_end):
            return colon.end()
        return node.key_end

    def changes(self, edit: NodeEdit) -> Iterable[TextEdit]:
        node = edit.node
        self.is_flow = id(node) in self.in_flow or (isinstance(edit, Splice) and not self.is_block(node))
        if isinstance(edit, Rekey):
            return super().changes(edit)
        if self.text.startswith("!", node.start):
            raise UnwritableError("the value has a tag")
        if isinstance(edit, Replace):
            return self.replacement(node, edit.value)
        own = self.own_children(node)
        merged = len(node.children) - len(own)  # The merged children come first.
        drops_merged = any(index < merged for index in edit.drop)
        if merged and (self.is_flow or not own or drops_merged):
            raise UnwritableError(SHARED)
        if self.is_flow:
            return super().changes(edit)
        if len(edit.drop) == len(node.children) and not edit.insert:
            return self.replacement(node, type(node.data)())
        return self.block_splice(edit, merged)

    def replacement(self, node: Node, value: Json) -> list[TextEdit]:
        end = self.end_of(node)
        if isinstance(node.data, str) and isinstance(value, str) and "\n" in self.text[node.start : end]:
            written = quoted.scalar(self.source, node)
            if written.text == node.data.rstrip("\n") and value.endswith("\n") == node.data.endswith("\n"):
                return written.rewriting(value.rstrip("\n"))
        if node.key is not None and (self.is_block(node) or node.start == node.end):
            return [TextEdit(self.after_colon(node), end, f" {self.render(value, None)}")]
        return [TextEdit(node.start, end, self.render(value, None))]

    def block_splice(self, edit: Splice, merged: int) -> Iterator[TextEdit]:
        """Whole lines come and go, so that edits at different depths never overlap."""
        children = edit.node.children
        first = self.lead_with_dash(children[merged])
        margin = re.sub(r"[^\t]", " ", self.text[self.line_start(first) : first])
        for index, items in edit.insert.items():
            added = "".join(margin + line + self.source.newline for line in self.lines(items))
            if index > merged:
                at = self.next_line(self.end_of(children[index - 1]))
                if self.text[at - 1] not in "\r\n":
                    added = self.source.newline + added
            elif self.starts_line(first):
                at = first - len(margin)
            else:
                at = first
                added = added.removeprefix(margin) + margin
            yield TextEdit(at, at, added)
        for index in edit.drop:
            yield self.block_removal(children[index], margin)

    def block_removal(self, child: Node, margin: str) -> TextEdit:
        start = self.lead_with_dash(child)
        if not self.starts_line(start):
            raise UnwritableError("the value shares its line with a dash")
        end = self.end_of(child)
        if comment := self.text[end : self.next_line(end)].strip():
            return TextEdit(start, self.text.index(comment, end), "")
        return TextEdit(start - len(margin), self.next_line(end), "")

    def lead_with_dash(self, child: Node) -> int:
        if child.key is None:
            return self.text.rfind("-", 0, child.start)
        return child.lead

    def next_line(self, offset: int) -> int:
        return self.source.offset(self.source.position(offset)[0] + 1)

    def lines(self, items: Items) -> Iterator[str]:
        for key, value in items:
            if key is None:
                yield f"- {self.render(value, None)}"
            elif isinstance(value, dict) and value:
                yield f"{self.key(key)}:"
                yield from (f"  {line}" for line in self.lines(list(value.items())))
            else:
                yield self.member(key, value, None)

    def render(self, value: Json, margin: str | None) -> str:
        was_flow = self.is_flow
        self.is_flow = was_flow or isinstance(value, dict | list)
        written = super().render(value, margin)
        self.is_flow = was_flow
        return written

    def scalar(self, value: Json) -> str:
        if not isinstance(value, str) or not value.isprintable() or self.quote == '"':
            return json_text(value)
        is_plain = _PLAIN.fullmatch(value) or (not self.is_flow and _PLAIN_IN_BLOCK.fullmatch(value))
        if is_plain and not self.quote and not _NOT_TEXT.fullmatch(value):
            return value
        if self.quote or '"' in value:
            return "'" + value.replace("'", "''") + "'"
        return json_text(value)

    def listing(self, node: Node) -> list[TextEdit]:
        """Turns a mapping into a list that has a mapping for each key."""
        if not self.is_block(node):
            edits = [TextEdit(node.start, node.start + 1, "["), TextEdit(node.end - 1, node.end, "]")]
            for child in node.children:
                edits += [TextEdit(child.lead, child.lead, "{"), TextEdit(child.end, child.end, "}")]
            return edits
        keys = {child.lead for child in node.children}
        width = len(self.margin(node.start))
        margins = re.compile(rf"^[ \t]{{{width}}}(?=[ \t]*\S)", re.MULTILINE)
        edits = []
        for margin in margins.finditer(self.text, node.start - width, self.end_of(node)):
            at = margin.end()
            if at in keys:
                edits.append(TextEdit(at, at, "- "))
            elif self.text[at] != "#":
                edits.append(TextEdit(at, at, "  "))
        return edits
