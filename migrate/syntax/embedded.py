"""Servers inside a file that is mostly about something else: a program, a workflow or a subagent.

A value that exists only at run time, such as a Python expression or a workflow's `${{ }}`, is read as a stand-in. That
looks like a variable reference, which every rule already takes for an unknown value. Its name spells the text that it
replaces, so it is the same each time a file is read.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

from migrate.model.edit import NodeEdit, Rekey, TextEdit
from migrate.model.node import Json, Node
from migrate.model.patterns import lazy
from migrate.model.source import Source
from migrate.syntax.brackets import BracketEditor

Span = tuple[int, int]
# A `server` is the name of one. A `mention` is text or code that may name a tool, and cannot be rewritten.
ReferenceRole = Literal["grant", "restriction", "matcher", "server", "mention"]

SHARED = "the value is also used elsewhere"

STAND_IN = lazy(r"\$\{_COMPUTED_((?:[0-9A-F]{2})+)\}")


class UnwritableError(Exception):
    """An edit that cannot be made safely. The message completes "There is no fix, as ..."."""


class Reference(NamedTuple):
    node: Node
    role: ReferenceRole


class Block(NamedTuple):
    """Servers that are loaded together, and the values that refer to them."""

    servers: list[Node]
    references: list[Reference]


class ServersOption(NamedTuple):
    """The servers that a program gives the Agent SDK. Several calls may share them."""

    servers: Node  # Holds None for a call that brings no servers of its own.
    references: list[Reference]


class EmbeddedServers(NamedTuple):
    blocks: list[Block]
    text_edits: Callable[[NodeEdit], Iterable[TextEdit]]


class EmbeddedEditor(BracketEditor):
    """Never loses a comment, and never writes inside a `shared` span, which holds a value that is used elsewhere."""

    usual_quote = ""  # For a new string with no quoted text near it.
    quote = ""  # For the strings of the edit at hand.

    def __init__(self, source: Source, comments: Iterable[Span], shared: Iterable[Span]) -> None:
        super().__init__(source)
        self.comments = sorted(comments)
        spans = sorted(shared)
        self._shared_starts = [start for start, _ in spans]
        self._shared_ends = list(accumulate((end for _, end in spans), max))

    def text_edits(self, edit: NodeEdit) -> Iterator[TextEdit]:
        at = edit.node.key_start if isinstance(edit, Rekey) else edit.node.start
        spans_before = bisect_right(self._shared_starts, at)
        if spans_before and at < self._shared_ends[spans_before - 1]:
            raise UnwritableError(SHARED)
        self.quote = self._quote_near(edit) or self.usual_quote
        changes = list(self.changes(edit))
        written = "".join(change.text for change in changes)
        for change in changes:
            first = bisect_left(self.comments, (change.start,))
            last = bisect_left(self.comments, (change.end,))
            if any(self.text[start:end] not in written for start, end in self.comments[first:last]):
                raise UnwritableError("a comment would be lost")
        return iter(changes)

    def changes(self, edit: NodeEdit) -> Iterable[TextEdit]:
        """The text edits before they are checked. A language overrides this."""
        return super().text_edits(edit)

    def _quote_near(self, edit: NodeEdit) -> str:
        """The quotation mark of the text that is replaced, or else of the last key or item beside the new one."""
        node = edit.node
        if isinstance(edit, Rekey):
            places = [node.key_start]
        else:
            places = [node.start, *(child.lead for child in reversed(node.children)), node.lead]
        for at in places:
            if self.text.startswith(("'", '"'), at):
                return self.text[at]
        return ""


def stand_in(written: str) -> str:
    return f"${{_COMPUTED_{written.encode().hex().upper()}}}"


def restored(text: str) -> str:
    return STAND_IN.sub(lambda match: bytes.fromhex(match[1]).decode(errors="replace"), text)


def is_computed(data: Json) -> bool:
    return isinstance(data, str) and bool(STAND_IN.fullmatch(data))


def computed_parts(data: Json) -> set[str]:
    return set(STAND_IN.findall(repr(data)))
