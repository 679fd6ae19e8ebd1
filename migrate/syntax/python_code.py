"""Finds what a Python file gives the Claude Agent SDK as `mcp_servers`, and edits it. Nothing is run."""

import ast
import keyword
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import Assignment, MetadataWrapper, ParentNodeProvider, PositionProvider, ScopeProvider

from migrate.model.edit import NodeEdit, Rekey, Splice, TextEdit
from migrate.model.node import Json, Node, container
from migrate.model.source import InputError, Source
from migrate.syntax.brackets import Items
from migrate.syntax.embedded import Reference, ReferenceRole, ServersOption, Span, UnwritableError
from migrate.syntax.files import TOO_DEEP
from migrate.syntax.literals import CodeEditor, LiteralReader, OptionsCollector, keyed

_INVALID = "This is not valid Python."
_CONSTANTS = {"None": None, "True": True, "False": False}

# A constant that stands in one of these is only read.
_READ_IN = (
    cst.BaseElement,
    cst.BaseDictElement,
    cst.For,
    cst.CompFor,
    cst.ComparisonTarget,
    cst.FormattedStringExpression,
)

_ASSIGNS = re.compile(r"\s*=")

_MODULES = ("claude_agent_sdk", "claude_agent_sdk.types", "claude_code_sdk", "claude_code_sdk.types")


def _exported(*names: str) -> set[str]:
    return {f"{module}.{name}" for module in _MODULES for name in names}


_OPTIONS = _exported("ClaudeAgentOptions", "ClaudeCodeOptions")
_AGENTS = _exported("AgentDefinition")
# A call of one of these is a dictionary of its keywords.
_DICTIONARIES = _exported("McpStdioServerConfig", "McpSSEServerConfig", "McpHttpServerConfig", "McpSdkServerConfig")
_DICTIONARIES.add("builtins.dict")
# A constant that is passed to one of these stays as it is.
_READ_BY = {"builtins.len", "builtins.list", "builtins.sorted", "builtins.print", "json.dumps"}
_READ_BY |= _DICTIONARIES | _OPTIONS
_ROLES: dict[str, ReferenceRole] = {"allowed_tools": "grant", "disallowed_tools": "restriction"}


def _parse_module(source: Source) -> cst.Module:
    # libcst's parser crashes the process on nesting that Python's own refuses. Newer syntax is left to libcst.
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):
        try:
            ast.parse(source.text)
        except SyntaxError as error:
            if "too many" in error.msg:
                raise RecursionError from error
    try:
        return cst.parse_module(source.text)
    except cst.ParserSyntaxError as error:
        raise InputError(source, source.offset(error.raw_line), _INVALID) from error


def last_argument(source: Source, brackets: Node) -> tuple[Node, ...]:
    """Where a call's last argument stands, if it has one. Only that call is parsed: a large file takes seconds."""
    call = source.with_text("f" + source.text[brackets.start : brackets.end])
    positions = MetadataWrapper(_parse_module(call)).resolve(PositionProvider)
    # An argument is placed after those of the calls inside it.
    arguments = [span for code, span in positions.items() if isinstance(code, cst.Arg)]
    if not arguments:
        return ()
    last = arguments[-1]
    shift = brackets.start - len("f")
    start = call.offset(last.start.line, last.start.column + 1)
    end = call.offset(last.end.line, last.end.column + 1)
    return (Node(None, shift + start, shift + end),)


class _PythonReader(LiteralReader[cst.CSTNode]):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        wrapper = MetadataWrapper(_parse_module(source), unsafe_skip_copy=True)
        self.positions = wrapper.resolve(PositionProvider)
        self.parents = wrapper.resolve(ParentNodeProvider)
        self.scopes = wrapper.resolve(ScopeProvider)
        self._star_imports = []
        for code in self.parents:
            if isinstance(code, cst.ImportFrom) and isinstance(code.names, cst.ImportStar):
                self._star_imports.append(get_full_name_for_node(code.module or ""))
        self._constants: dict[Assignment, cst.BaseExpression | None] = {}

    def span(self, code: cst.CSTNode) -> Span:
        """The span takes in the parentheses around the code."""
        if isinstance(code, cst.BaseExpression) and code.lpar:
            return self._between(code.lpar[0], code.rpar[-1])
        return self._between(code, code)

    def _between(self, first: cst.CSTNode, last: cst.CSTNode) -> Span:
        start = self.positions[first].start
        end = self.positions[last].end
        return self.source.offset(start.line, start.column + 1), self.source.offset(end.line, end.column + 1)

    def calls(self, code: cst.CSTNode, paths: Collection[str]) -> bool:
        """Whether this calls one of `paths`, under whatever name it was imported."""
        scope = self.scopes.get(code)
        if not (scope and isinstance(code, cst.Call)):
            return False
        names = [name.name for name in scope.get_qualified_names_for(code.func)]
        if not names and isinstance(code.func, cst.Name):
            names = [f"{module}.{code.func.value}" for module in self._star_imports]
        return any(name in paths for name in names)

    def _literal(self, code: cst.CSTNode, depth: int) -> Node | None:
        match code:
            case cst.SimpleString() | cst.ConcatenatedString() | cst.Integer() | cst.Float():
                with warnings.catch_warnings(action="ignore"):  # An unknown escape, as in a Windows path.
                    value = code.evaluated_value
                if isinstance(value, str | int | float):
                    return Node(value, *self.span(code))
            case cst.Name() if code.value in _CONSTANTS:
                return Node(_CONSTANTS[code.value], *self.span(code))
            case cst.Name():
                if assigned := self._constant(code):
                    return self.value(assigned, depth)
            case cst.Dict():
                members = (self._member(item, depth) for item in code.elements)
                return container(members, *self._between(code.lbrace, code.rbrace), keyed=True)
            case cst.List():
                return self._list(code.elements, self._between(code.lbracket, code.rbracket), depth)
            case cst.Tuple() if code.lpar:
                return self._list(code.elements, self._between(code.lpar[-1], code.rpar[0]), depth)
            case cst.Call() if self.calls(code, _DICTIONARIES):
                return self._keywords(code, depth)
        return None

    def _list(self, elements: Sequence[cst.BaseElement], span: Span, depth: int) -> Node | None:
        if any(isinstance(item, cst.StarredElement) for item in elements):
            return None
        return container((self.value(item.value, depth) for item in elements), *span, keyed=False)

    def _keywords(self, call: cst.Call, depth: int) -> Node | None:
        if not all(item.keyword for item in call.args):
            return None
        members = []
        for item in call.args:
            assert item.keyword
            members.append(keyed(self.value(item.value, depth), item.keyword.value, self.span(item.keyword)))
        start = self.source.text.index("(", self.span(call.func)[1])
        return container(members, start, self._between(call, call)[1], keyed=True)

    def _member(self, item: cst.BaseDictElement, depth: int) -> Node:
        """A spread, which has no key, is a computed member under a computed name."""
        if not isinstance(item, cst.DictElement):
            node = self.computed(item.value)
            return keyed(node, node.data, (self.source.text.rindex("**", 0, node.start), node.start))
        name = self.value(item.key, depth)
        if not isinstance(name.data, str):
            name = self.computed(item.key)
        elif isinstance(item.key, cst.Name):
            self.shared.append(self.span(item.key))
        return keyed(self.value(item.value, depth), name.data, self.span(item.key))

    def _constant(self, name: cst.Name) -> cst.BaseExpression | None:
        """The value of a name that is assigned once."""
        scope = self.scopes.get(name)
        if not scope:
            return None
        match list(scope[name.value]):
            case [Assignment() as assignment]:
                if assignment not in self._constants:
                    self._constants[assignment] = self._assigned(assignment)
                return self._constants[assignment]
        return None

    def _assigned(self, assignment: Assignment) -> cst.BaseExpression | None:
        """The value of a simple assignment, unless some use of the name could change it."""
        statement = self.parents[assignment.node]
        if isinstance(statement, cst.AssignTarget):
            statement = self.parents[statement]
        match statement:
            case cst.AnnAssign(value=value) | cst.Assign(targets=[_], value=value) if value:
                uses = [self.parents[access.node] for access in assignment.references]
            case _:
                return None
        is_mutable = isinstance(value, cst.Dict | cst.List | cst.Call | cst.Name)
        if is_mutable and not all(map(self._only_reads, uses)):
            return None
        if len(uses) > 1 and not all(self.calls(self.parents[use], _OPTIONS) for use in uses):
            self.shared.append(self.span(value))
        return value

    def _only_reads(self, use: cst.CSTNode) -> bool:
        if isinstance(use, cst.Arg):
            return self.calls(self.parents[use], _READ_BY)
        if isinstance(use, cst.Attribute):
            return use.attr.value == "keys"
        return isinstance(use, _READ_IN)


class PythonEditor(CodeEditor):
    """Writes in the quotes and the layout that the literal already has."""

    usual_quote = '"'
    takes_keywords = False

    @cached_property
    def step(self) -> str:
        return "\t" if "\n\t" in self.text else "    "

    def changes(self, edit: NodeEdit) -> Iterable[TextEdit]:
        node = edit.node
        self.takes_keywords = False
        if isinstance(edit, Rekey) and _ASSIGNS.match(self.text, node.key_end):
            return [TextEdit(node.key_start, node.key_end, _keyword(edit.key))]
        if isinstance(edit, Splice) and self.text[node.start] == "(":
            self.takes_keywords = isinstance(node.data, dict)
            length = len(node.children) - len(edit.drop) + sum(map(len, edit.insert.values()))
            if length == 1 and not self.takes_keywords:
                raise UnwritableError("the tuple would have one item")
        return super().changes(edit)

    def literal(self, value: Json) -> str:
        if not isinstance(value, str):
            return repr(value)
        quote = self.quote
        if quote in value:
            quote = repr(value)[0]
        escaped = "".join(repr(character)[1:-1] for character in value)
        return quote + escaped.replace(quote, f"\\{quote}") + quote

    def member(self, key: str | None, value: Json, margin: str | None) -> str:
        if not self.takes_keywords:
            return super().member(key, value, margin)
        self.takes_keywords = False  # A dictionary inside the call is written in braces.
        written = f"{_keyword(key or '')}={self.render(value, margin)}"
        self.takes_keywords = True
        return written

    def block(self, items: Items, margin: str) -> str:
        closing = self.source.newline + margin
        return super().block(items, margin).removesuffix(closing) + "," + closing


def _keyword(key: str) -> str:
    if not (key.isascii() and key.isidentifier()) or keyword.iskeyword(key):
        raise UnwritableError(f"`{key}` cannot be a keyword argument")
    return key


def read(source: Source) -> tuple[list[ServersOption], PythonEditor]:
    try:
        return _read(source)
    except (RecursionError, MemoryError) as error:
        raise InputError(source, 0, TOO_DEEP) from error
    except (SyntaxError, ValueError, cst.CSTValidationError) as error:  # A literal that only Python rejects.
        raise InputError(source, 0, _INVALID) from error


def _read(source: Source) -> tuple[list[ServersOption], PythonEditor]:
    reader = _PythonReader(source)
    collector = OptionsCollector(reader, "mcp_servers", _ROLES)
    calls = [code for code in reader.parents if isinstance(code, cst.Call) and reader.calls(code, _OPTIONS)]
    for call in sorted(calls, key=reader.span):
        given: dict[str, cst.CSTNode] = {item.keyword.value: item.value for item in call.args if item.keyword}
        collector.add(call, given, [item.value for item in call.args if item.star])
    collector.common += _lists_set_later(reader, calls)
    collector.common += _servers_of_agents(reader)

    strings = []
    comments = []
    for code in reader.parents:
        if isinstance(code, cst.Comment):
            comments.append(reader.span(code))
        elif isinstance(code, cst.SimpleString | cst.FormattedStringText) and "mcp__" in code.value:
            strings.append((reader.span(code), code.value))
    return collector.options(strings), PythonEditor(reader, comments)


def _lists_set_later(reader: _PythonReader, calls: list[cst.Call]) -> Iterator[Reference]:
    """`options.disallowed_tools`, or that keyword in another call, such as `dataclasses.replace`."""
    for code, parent in reader.parents.items():
        if not isinstance(code, cst.Name) or code.value not in _ROLES:
            continue
        is_keyword = isinstance(parent, cst.Arg) and parent.keyword is code
        is_attribute = isinstance(parent, cst.Attribute) and parent.attr is code
        if is_attribute or (is_keyword and reader.parents[parent] not in calls):
            yield Reference(reader.computed(parent), _ROLES[code.value])


def _servers_of_agents(reader: _PythonReader) -> Iterator[Reference]:
    for code, parent in reader.parents.items():
        match code:
            case cst.Arg(keyword=cst.Name(value="mcpServers")) if reader.calls(parent, _AGENTS):
                yield Reference(reader.value(code.value), "server")
