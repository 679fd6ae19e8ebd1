"""Writes node edits into YAML, in block or flow style, whichever the edited value has."""

import re
from collections.abc import Iterator

from migrate.model.edit import NodeEdit, Rekey, Replace, Splice, TextEdit
from migrate.model.node import Json, Node
from migrate.model.source import Source
from migrate.model.text import json_text
from migrate.syntax.brackets import Items
from migrate.syntax.embedding import SHARED, CarefulEditor, Span, UnwritableError
from migrate.syntax.yaml import quoted

_PLAIN = re.compile(r"(?:[A-Za-z_/]|\.\.?/|--?[A-Za-z])(?:[\w./@=+*()|-]|:(?=[\w/]))*")
_PLAIN_IN_BLOCK = re.compile(r"[A-Za-z_/$](?:[^#:]|:(?=\S))*(?<!\s)")
_NOT_TEXT = re.compile(r"(?i:true|false|null|yes|no|on|off|y|n)")
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")
_COLON = re.compile(r"\s*:")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


def _comments(text: str, root: Node) -> Iterator[Span]:
    nodes = list(root.walk())
    scalars = {(node.start, node.end) for node in nodes if not isinstance(node.data, dict | list)}
    done = root.start
    for start, end in sorted(scalars | {(node.key_start, node.key_end) for node in nodes} | {(root.end, root.end)}):
        if text[start : start + 1] in ("|", ">"):  # The header line may end in a comment.
            start = _REST_OF_LINE.match(text, start).end()  # type: ignore[union-attr]
        yield from (comment.span() for comment in _COMMENT.finditer(text, done, start))
        done = max(done, end)


class YamlEditor(CarefulEditor):
    def __init__(self, source: Source, root: Node) -> None:
        text = source.text
        anchored = [(node.start, node.end) for node in root.walk() if text.startswith(("&", "*"), node.start)]
        super().__init__(source, _comments(text, root), [(start, end) for start, end in anchored if end > start])
        self.root = root  # Keeps alive the nodes that are known by identity.
        flows = (node for node in root.walk() if text.startswith(("[", "{"), node.start) and node.children)
        self.in_flow = {id(inner) for node in flows for child in node.children for inner in child.walk()}
        self.quote = ""
        self.is_flow = False

    def is_block(self, node: Node) -> bool:
        return bool(node.children) and id(node) not in self.in_flow and self.text[node.start] not in "[{*"

    def own_children(self, node: Node) -> list[Node]:
        """Without those that `<<` merged in."""
        return [child for child in node.children if child.lead >= node.start]

    def end_of(self, node: Node) -> int:
        """A block's span runs on over the comments and blank lines that follow it."""
        if self.is_block(node) and (children := self.own_children(node)):
            return self.end_of(children[-1])
        if node.start == node.end and node.key is not None:
            return self.after_colon(node)
        return node.start + len(self.text[node.start : node.end].rstrip())

    def after_colon(self, node: Node) -> int:
        return colon.end() if (colon := _COLON.match(self.text, node.key_end)) else node.key_end

    def changes(self, edit: NodeEdit) -> Iterator[TextEdit]:
        node = edit.node
        self.quote = self.quote_near(edit)
        self.is_flow = id(node) in self.in_flow or (isinstance(edit, Splice) and not self.is_block(node))
        if isinstance(edit, Rekey):
            return super().changes(edit)
        if self.text.startswith("!", node.start):
            raise UnwritableError("the value has a tag")
        if isinstance(edit, Replace):
            return iter(self.replacing(node, edit.value))
        own = self.own_children(node)
        merged = len(node.children) - len(own)
        if merged and (self.is_flow or not own or min(edit.drop, default=merged) < merged):
            raise UnwritableError(SHARED)
        if self.is_flow:
            return super().changes(edit)
        if len(edit.drop) == len(node.children) and not edit.insert:
            return iter(self.replacing(node, type(node.data)()))
        return self.block_splice(edit, merged)

    def replacing(self, node: Node, value: Json) -> list[TextEdit]:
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
        leads = [self.text.rfind("-", 0, child.start) if child.key is None else child.lead for child in children]
        margin, newline = self.indentation(leads[merged]), self.source.newline
        for index, items in edit.insert.items():
            added = "".join(margin + line + newline for line in self.lines(items))
            if index > merged:
                at = self.next_line(self.end_of(children[index - 1]))
                yield TextEdit(at, at, added if self.text[at - 1] in "\r\n" else newline + added)
            elif self.starts_line(at := leads[merged]):
                yield TextEdit(at - len(margin), at - len(margin), added)
            else:
                yield TextEdit(at, at, added.removeprefix(margin) + margin)
        for index in edit.drop:
            if not self.starts_line(leads[index]):
                raise UnwritableError("the value shares its line with a dash")
            end = self.end_of(children[index])
            if comment := self.text[end : self.next_line(end)].strip():
                yield TextEdit(leads[index], self.text.index(comment, end), "")
            else:
                yield TextEdit(leads[index] - len(margin), self.next_line(end), "")

    def next_line(self, offset: int) -> int:
        return self.source.offset(self.source.position(offset)[0] + 1)

    def indentation(self, offset: int) -> str:
        return re.sub(r"[^\t]", " ", self.text[offset - self.source.position(offset)[1] + 1 : offset])

    def lines(self, items: Items) -> list[str]:
        found = []
        for key, value in items:
            if key is not None and isinstance(value, dict) and value:
                found += [f"{self.scalar(key)}:", *(f"  {line}" for line in self.lines(list(value.items())))]
            else:
                found.append(f"{'-' if key is None else self.scalar(key) + ':'} {self.render(value, None)}")
        return found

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
        return "'" + value.replace("'", "''") + "'" if self.quote or '"' in value else json_text(value)

    def listing(self, node: Node) -> list[TextEdit]:
        """Turns a mapping into a list that has a mapping for each key."""
        if not self.is_block(node):
            edits = [TextEdit(node.start, node.start + 1, "["), TextEdit(node.end - 1, node.end, "]")]
            for child in node.children:
                edits += [TextEdit(child.lead, child.lead, "{"), TextEdit(child.end, child.end, "}")]
            return edits
        keys = {child.lead for child in node.children}
        width = len(self.margin(node.start))
        lines = re.compile(rf"^[ \t]{{{width}}}(?=[ \t]*\S)", re.MULTILINE)
        starts = [line.end() for line in lines.finditer(self.text, node.start - width, self.end_of(node))]
        indented = [at for at in starts if at in keys or self.text[at] != "#"]
        return [TextEdit(at, at, "- " if at in keys else "  ") for at in indented]
