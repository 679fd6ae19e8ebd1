"""Finds what a TypeScript or JavaScript file gives the Claude Agent SDK as `mcpServers`, and edits it.

Nothing is run.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ast_grep_py import SgNode

from migrate.model.edit import NodeEdit, Rekey, Splice, TextEdit
from migrate.model.node import Json, Node, container
from migrate.model.source import InputError, Source
from migrate.model.text import json_text
from migrate.syntax.embedded import Reference, ReferenceRole, ServersOption, Span, stand_in
from migrate.syntax.files import TOO_DEEP
from migrate.syntax.literals import CodeEditor, LiteralReader, OptionsCollector, keyed, tool_lists
from migrate.syntax.trees import parse_tree, parts, span_of, text_of

_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_CONSTANTS = {"true": True, "false": False, "null": None}
_NUMBER = re.compile(r"[\d_]{1,15}(?:\.\d*)?(?:[eE]\d)?")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,5})\}|(\r\n|.))", re.DOTALL)
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
# A constant that stands in one of these, or is passed to one of these functions, is only read.
_READ_IN = ("pair", "array", "object", "spread_element", "for_in_statement", "template_substitution", "type_query")
_READ_BY = re.compile(r"Object\.keys|JSON\.stringify|console\.\w+")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")

_SERVERS = "mcpServers"
_ROLES: dict[str, ReferenceRole] = {"allowedTools": "grant", "disallowedTools": "restriction"}
_KEYS = {_SERVERS, *_ROLES}
_IN_AGENTS: dict[str, ReferenceRole] = {"tools": "grant", "disallowedTools": "restriction", _SERVERS: "server"}
_PACKAGE = re.compile(r"@anthropic-ai/claude-(?:agent-sdk|code)\b")
_TEXTS = ("string", "template_string", "regex")
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if letter := escape[4]:
            return _ESCAPED.get(letter, letter)
        return chr(int(escape[1] or escape[2] or escape[3], 16))

    # The round trip through UTF-16 joins the two escapes of a surrogate pair.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _parent_of(code: SgNode) -> SgNode:
    """What an expression stands in, past any brackets and type assertions."""
    return next(each for each in code.ancestors() if each.kind() not in _WRAPPERS)


def _block_of(code: SgNode) -> SgNode:
    return next(each for each in code.ancestors() if each.kind() in ("statement_block", "program"))


class _JavaScriptReader(LiteralReader[SgNode]):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.root = parse_tree(source, "typescript")
        self._names: dict[str, list[SgNode]] = defaultdict(list)
        for name in _all_of(self.root, *_NAMES):
            self._names[name.text()].append(name)
        self._declarators: dict[tuple[Span, str], SgNode] = {}  # Of each `const`, by its block and its name.
        for each in self.root.find_all(
            kind="variable_declarator", inside={"kind": "lexical_declaration", "regex": "^const"}
        ):
            self._declarators[span_of(_block_of(each)), text_of(each.field("name"))] = each
        self._constants: dict[Span, SgNode | None] = {}

    def span(self, code: SgNode) -> Span:
        return span_of(code)

    def _literal(self, code: SgNode, depth: int) -> Node | None:
        span = span_of(code)
        match code.kind():
            case kind if kind in _CONSTANTS:
                return Node(_CONSTANTS[kind], *span)
            case "number" if _NUMBER.fullmatch(code.text()):
                number = float(code.text().replace("_", ""))
                return Node(int(number) if number.is_integer() else number, *span)
            case "string" | "template_string" if not code.find(kind="template_substitution"):
                return Node(_unescaped(code.text()[1:-1]), *span)
            case "object":
                return container((self._member(part, depth) for part in parts(code)), *span, keyed=True)
            case "array" if all(part.kind() != "spread_element" for part in parts(code)):
                return container((self.value(part, depth) for part in parts(code)), *span, keyed=False)
            case kind if kind in _WRAPPERS:
                return self.value(parts(code)[0], depth)
            case kind if kind in _NAMES:
                if assigned := self._constant(code):
                    return self.value(assigned, depth)
        return None

    def _member(self, code: SgNode, depth: int) -> Node:
        """A spread or a method is a computed member under a computed name."""
        if code.kind() == "shorthand_property_identifier":
            return keyed(self.value(code, depth), code.text(), span_of(code))
        key = code.field("key")
        value = code.field("value")
        if not key or not value:
            node = self.computed(code)
            return keyed(node, node.data, (node.start, node.start))
        name = key.text()
        if key.kind() == "string":
            name = _unescaped(name[1:-1])
        elif key.kind() == "computed_property_name":
            name = stand_in(name)
        return keyed(self.value(value, depth), name, span_of(key))

    def uses(self, declarator: SgNode) -> Iterator[SgNode]:
        """Each place where a variable's name stands, in the block that declares it."""
        name = declarator.field("name")
        if not name:
            return
        start, end = span_of(_block_of(declarator))
        for use in self._names[name.text()]:
            if start <= span_of(use)[0] < end and span_of(use) != span_of(name):
                yield use

    def _constant(self, name: SgNode) -> SgNode | None:
        """The value of the nearest `const` of that name."""
        for outer in name.ancestors():
            if declarator := self._declarators.get((span_of(outer), name.text())):
                span = span_of(declarator)
                if span not in self._constants:
                    self._constants[span] = self._assigned(declarator)
                return self._constants[span]
        return None

    def _assigned(self, declarator: SgNode) -> SgNode | None:
        """The value of a `const`, unless some use of the name could change or hide it."""
        value = declarator.field("value")
        if value is None:
            return None
        uses = list(self.uses(declarator))
        is_scalar = value.kind() in ("string", "template_string", "number", *_CONSTANTS)
        is_safe_use = _is_no_binding if is_scalar else _only_reads
        if not all(map(is_safe_use, uses)):
            return None
        is_exported = declarator.ancestors()[1].kind() == "export_statement"
        # The SDK's options all want the same change to a constant, and any other use does not.
        has_other_uses = len(uses) > 1 and any(_key_of(use) not in _KEYS for use in uses)
        if has_other_uses or (is_exported and is_scalar):
            self.shared.append(span_of(value))
        return value


def _is_no_binding(use: SgNode) -> bool:
    """False where the name is declared again or assigned to."""
    if use.kind().endswith("pattern"):
        return False
    parent = _parent_of(use)
    if parent.kind() in ("binary_expression", "export_specifier"):
        return True
    bound = parent.field("pattern") or parent.field("parameter") or parent.field("name") or parent.field("left")
    return not bound or span_of(bound) != span_of(use)


def _only_reads(use: SgNode) -> bool:
    if _READ_BY.fullmatch(_function_called_with(use)):
        return True
    return _parent_of(use).kind() in _READ_IN and _is_no_binding(use)


class JavaScriptEditor(CodeEditor):
    """Writes in the quotes and the layout that the literal already has."""

    keeps_wrappers = True

    def __init__(self, reader: _JavaScriptReader) -> None:
        super().__init__(reader, map(span_of, _all_of(reader.root, "comment")))
        self.usual_quote = max("\"'", key=self.text.count)
        # In an object with no declared type, TypeScript would take a `type` that we write for any string.
        self.untyped: list[Span] = []
        self.is_untyped = False
        if "ts" in self.source.path.suffix:
            for variable in _all_of(reader.root, "variable_declarator"):
                value = variable.field("value")
                if value and value.kind() == "object" and not variable.field("type"):
                    self.untyped.append(span_of(value))

    def changes(self, edit: NodeEdit) -> Iterable[TextEdit]:
        node = edit.node
        self.is_untyped = isinstance(edit, Splice) and any(start <= node.start < end for start, end in self.untyped)
        if isinstance(edit, Rekey) and node.key_start == node.start:  # A shorthand, as in `{ docs }`.
            return [TextEdit(node.key_start, node.key_end, f"{self.key(edit.key)}: {node.key}")]
        return super().changes(edit)

    def literal(self, value: Json) -> str:
        if not isinstance(value, str) or self.quote == '"' or "'" in value:
            return json_text(value)
        return "'" + json_text(value)[1:-1].replace('\\"', '"') + "'"

    def key(self, key: str) -> str:
        if re.fullmatch(r"[A-Za-z_$][A-Za-z0-9_$]*", key):
            return key
        return self.scalar(key)

    def member(self, key: str | None, value: Json, margin: str | None) -> str:
        written = super().member(key, value, margin)
        if key == "type" and self.is_untyped:
            written += " as const"
        return written


def read(source: Source) -> tuple[list[ServersOption], JavaScriptEditor]:
    try:
        reader = _JavaScriptReader(source)
        return _OptionsFinder(reader).find(), JavaScriptEditor(reader)
    except (RecursionError, MemoryError) as error:
        raise InputError(source, 0, TOO_DEEP) from error


def _key_of(code: SgNode) -> str:
    """The key that a value is written under."""
    if code.kind() == "shorthand_property_identifier":
        return code.text()
    return text_of(_parent_of(code).field("key"))


def _types_of(code: SgNode) -> Iterator[SgNode | None]:
    """What a value is asserted to be, and the type of the variable or the result that it becomes."""
    for outer in code.ancestors():
        if outer.kind() not in _WRAPPERS:
            break
        if len(parts(outer)) > 1:
            yield parts(outer)[-1]
    parent = _parent_of(code)
    yield parent.field("type")
    if parent.kind() in ("return_statement", "arrow_function"):
        for outer in code.ancestors():
            if outer.kind() in _FUNCTIONS:
                yield outer.field("return_type")
                return


def _all_of(root: SgNode, *kinds: str) -> list[SgNode]:
    return root.find_all(any=[{"kind": kind} for kind in kinds])


class _OptionsFinder(OptionsCollector[SgNode]):
    reader: _JavaScriptReader

    def __init__(self, reader: _JavaScriptReader) -> None:
        super().__init__(reader, _SERVERS, _ROLES)
        self.session_functions = self._imported("query|startup|prewarm")
        self.option_types = self._imported("Options")

    def _imported(self, names: str) -> re.Pattern[str]:
        """Matches these exports of the SDK, under the names that they have here."""
        found = ["(?!)"]
        for statement in _all_of(self.reader.root, "import_statement", "variable_declarator"):
            if not _PACKAGE.search(statement.text()[-200:]):
                continue
            head = statement.text()[:2000]
            for name, alias in re.findall(rf"\b({names})\b(?:\s*(?:as|:)\s*(\w+))?", head):
                found.append(re.escape(alias or name))
            for module in re.findall(r"(?:\* as |^)(\w+)\s+(?:from|=)", head):
                found.append(rf"{module}\.(?:{names})")
        return re.compile(rf"(?<![\w.])(?:{'|'.join(found)})(?![\w\[])")

    def _are_options(self, code: SgNode, depth: int = 0) -> bool:
        """Whether a value is typed as the SDK's options, or goes to `query` as them."""
        if any(self.option_types.search(text_of(each)) for each in _types_of(code)):
            return True
        parent = _parent_of(code)
        if _key_of(code) == "options":
            if parent.kind() != "object":
                parent = _parent_of(parent)
            return bool(self.session_functions.fullmatch(_function_called_with(parent)))
        if depth >= 3:
            return False
        if parent.kind() == "variable_declarator":
            return any(self._are_options(use, depth + 1) for use in self.reader.uses(parent))
        return parent.kind() == "spread_element" and self._are_options(_parent_of(parent), depth + 1)

    def find(self) -> list[ServersOption]:
        reader = self.reader
        for code in _all_of(reader.root, "object"):
            self._collect(code)
        for access in _all_of(reader.root, "member_expression"):
            if text_of(access.field("property")) in _KEYS:
                self.common.append(Reference(reader.computed(access), "restriction"))
        strings = [(span_of(each), each.text()) for each in _all_of(reader.root, *_TEXTS) if "mcp__" in each.text()]
        return self.options(strings, also_read=self.common)

    def _collect(self, code: SgNode) -> None:
        given = {text_of(part.field("key") or part): part.field("value") or part for part in parts(code)}
        if _KEYS.isdisjoint(given):
            return
        if "prompt" in given and "description" in given:  # A subagent.
            self.common += tool_lists(given, _IN_AGENTS, self.reader.value)
            return
        are_options = self._are_options(code)
        spreads = [part for part in parts(code) if part.kind() == "spread_element"]
        if not are_options or (spreads and _SERVERS not in given):  # It cannot be seen which servers the lists are for.
            self.common += tool_lists(given, _ROLES, self.reader.computed)
        if are_options:
            self.add(code, given, spreads)


def _function_called_with(code: SgNode) -> str:
    """The name of the function that this is an argument of, or nothing."""
    arguments = _parent_of(code)
    if arguments.kind() != "arguments":
        return ""
    return text_of(_parent_of(arguments).field("function"))
