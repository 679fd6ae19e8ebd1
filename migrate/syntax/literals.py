"""What the readers and editors of Python and JavaScript share. Whatever is not literal becomes a stand-in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from migrate.model import rule_name
from migrate.model.edit import NodeEdit, Rekey, Splice, TextEdit
from migrate.model.node import Json, Node
from migrate.model.source import InputError, Source
from migrate.syntax.embedded import (
    STAND_IN,
    EmbeddedEditor,
    Reference,
    ReferenceRole,
    ServersOption,
    Span,
    UnwritableError,
    stand_in,
)
from migrate.syntax.files import MAX_DEPTH, MAX_YAML_NODES

_Code = TypeVar("_Code")


class LiteralReader(ABC, Generic[_Code]):
    """Reads the values of a program into nodes, and follows the constants that they name."""

    def __init__(self, source: Source) -> None:
        self.source = source
        # From the span of a constant's name, a call or a parenthesis to that of the literal or brackets behind it.
        self.literal_spans: dict[Span, Span] = {}
        self.shared: list[Span] = []
        self._nodes_left = MAX_YAML_NODES

    @abstractmethod
    def span(self, code: _Code) -> Span: ...

    @abstractmethod
    def _literal(self, code: _Code, depth: int) -> Node | None: ...

    def literal_span(self, node: Node) -> Span:
        span = node.start, node.end
        return self.literal_spans.get(span, span)

    def computed(self, code: _Code) -> Node:
        start, end = self.span(code)
        return Node(stand_in(self.source.text[start:end]), start, end)

    def value(self, code: _Code, depth: int = 0) -> Node:
        start, end = self.span(code)
        self._nodes_left -= 1
        if self._nodes_left < 0:
            message = f"With its constants filled in, the value is past the limit of {MAX_YAML_NODES:,} parts."
            raise InputError(self.source, start, message, rule_name.FILE_TOO_LARGE)
        if depth > MAX_DEPTH:
            return self.computed(code)
        literal = self._literal(code, depth + 1)
        if literal is None:
            return self.computed(code)
        self.literal_spans[start, end] = self.literal_span(literal)
        return literal._replace(start=start, end=end)


class OptionsCollector(Generic[_Code]):
    """Gathers each set of options that a program gives the Agent SDK, by the servers that it has."""

    def __init__(self, reader: LiteralReader[_Code], servers_key: str, list_roles: Mapping[str, ReferenceRole]) -> None:
        self.reader = reader
        self.servers_key = servers_key
        self.list_roles = list_roles
        self.common: list[Reference] = []  # These may refer to any of the servers.
        self._options: dict[Span, ServersOption] = {}

    def add(self, code: _Code, given: Mapping[str, _Code], spreads: list[_Code]) -> None:
        """`given` has the options by name. Any of the `spreads` may hold a tool list that is not among them."""
        reader = self.reader
        servers = Node(None, *reader.span(code))
        if self.servers_key in given:
            servers = reader.value(given[self.servers_key])
        references = self._options.setdefault(reader.literal_span(servers), ServersOption(servers, [])).references
        references += tool_lists(given, self.list_roles, reader.value)
        unseen = [role for key, role in self.list_roles.items() if key not in given]
        for spread in spreads:
            references += [Reference(reader.computed(spread), role) for role in unseen]

    def options(self, strings: Iterable[tuple[Span, str]], also_read: Iterable[Reference] = ()) -> list[ServersOption]:
        """`strings` are those of the program that name a tool.

        One that is in no tool list, such as a hook's matcher or a comparison that guards a tool, is a mention.
        """
        lists = list(also_read)
        for option in self._options.values():
            lists += option.references
        read = {self.reader.literal_span(node) for each in lists for node in each.node.walk()}
        texts = sorted(text for span, text in strings if span not in read)
        common = [*self.common, Reference(Node(texts, 0, 0), "mention")]
        return [ServersOption(servers, references + common) for servers, references in self._options.values()]


def tool_lists(
    given: Mapping[str, _Code], roles: Mapping[str, ReferenceRole], read: Callable[[_Code], Node]
) -> list[Reference]:
    return [Reference(read(given[key]), role) for key, role in roles.items() if key in given]


class CodeEditor(EmbeddedEditor):
    """Edits the values that a reader has read so far. An edit to a constant's name is made where it is assigned."""

    keeps_wrappers = False  # Whether a value is replaced inside what wraps it, such as `as const`.

    def __init__(self, reader: LiteralReader[_Code], comments: Iterable[Span]) -> None:
        super().__init__(reader.source, comments, reader.shared)
        self.literal_span = reader.literal_span

    def text_edits(self, edit: NodeEdit) -> Iterator[TextEdit]:
        if isinstance(edit, Rekey):
            return super().text_edits(edit)
        node = edit.node
        start, end = self.literal_span(node)
        if not node.start <= start < node.end:
            node = node._replace(start=start, end=end, key=None)
        elif isinstance(edit, Splice) or self.keeps_wrappers:
            node = node._replace(start=start, end=end)
        return super().text_edits(edit._replace(node=node))

    def scalar(self, value: Json) -> str:
        if isinstance(value, str) and STAND_IN.search(value):
            raise UnwritableError("a computed value would have to move")
        return self.literal(value)

    @abstractmethod
    def literal(self, value: Json) -> str:
        """A string, a number, a boolean or null, as the language spells it."""


def keyed(node: Node, key: str, span: Span) -> Node:
    return node._replace(key=key, key_start=span[0], key_end=span[1])
