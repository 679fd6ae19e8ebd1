"""JSON with comments and trailing commas, keeping positions and duplicate keys."""

import json
import re
from collections.abc import Callable
from json.decoder import scanstring  # type: ignore[attr-defined]

from migrate.model import rule_name
from migrate.model.node import Document, Node, Opaque, container
from migrate.model.patterns import lazy
from migrate.model.source import InputError, Source
from migrate.syntax.files import MAX_DEPTH, TOO_DEEP

Wanted = Callable[[tuple[str, ...]], bool]

CLOSERS = {"{": "}", "[": "]"}
_SPACE = re.compile(r"[ \t\r\n]*")
_SKIPPED = frozenset(" \t\r\n/#")  # How white space or a comment begins.
_COMMENT = lazy(r"(?://|#)[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LITERAL = lazy(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
# Most of a config is a string with no escape, and then either another string or the end of its container.
_PLAIN = r'"(?P<value>[^"\\\0-\x1f]*+)"[ \t\r\n]*+(?:,[ \t\r\n]*+(?=")|(?=\%s))'
_PLAIN_ITEM = re.compile(_PLAIN % "]")
_PLAIN_MEMBER = re.compile(r'"(?P<key>[^"\\\0-\x1f]*+)": ?' + _PLAIN % "}")
_STRING_ERRORS = {
    "Invalid \\": "A backslash starts an escape that JSON does not have. In a Windows path, double each backslash.",
    "Invalid control": "A string holds a raw line break or tab. Close the string, or write \\n or \\t.",
}
_HINTS = {
    "'": " JSON strings take double quotes.",
    "\u201c": ' That is a curly quote; type a straight one (").',
    "\u201d": ' That is a curly quote; type a straight one (").',
    "/*": " The comment is never closed.",
    "<<<<<<<": " This is an unresolved merge conflict.",
    "...": " Remove the ellipsis that the example left in.",
    **dict.fromkeys(("NaN", "Infinity"), " JSON has no NaN or Infinity."),
    **dict.fromkeys(("True", "False", "None"), " JSON spells these true, false and null."),
    "```": " Remove the Markdown fence.",
}


def parse(
    source: Source,
    *,
    span: tuple[int, int] | None = None,
    braces_optional: bool = False,
    wanted: Wanted | None = None,
) -> Document:
    """Parses the text, or one span of it. Members whose key path is not `wanted` are skipped at C speed."""
    start, end = span or (0, len(source.text))
    try:
        return Parser(source, source.text[:end], wanted).document(start, braces_optional)
    except InputError as error:
        found = source.text[error.offset :].lstrip()[:1]
        if span or wanted or found not in ",:]}":
            raise
        from migrate.syntax.json_faults import bracket_fault

        # The parser notices a wrong bracket only far below it.
        raise bracket_fault(source) or error from None


def strictness_error(document: Document) -> InputError | None:
    """The first thing for which a reader of plain JSON in UTF-8, as Claude Code is, refuses the whole file."""
    source = document.source
    if not source.is_utf8:
        return InputError(source, 0, f"The file is saved as {source.encoding.upper()}, not UTF-8.", rule_name.ENCODING)
    if document.comments:
        return InputError(source, document.comments[0][0], "JSON has no comments.", rule_name.COMMENT)
    if document.trailing_commas:
        return InputError(source, document.trailing_commas[0], "JSON has no trailing commas.", rule_name.TRAILING_COMMA)
    return None


class Parser:
    quotes: tuple[str, ...] = ('"',)
    bare_member = lazy(r'"(?:[^"\\]|\\.)*+"\s*:')

    def __init__(self, source: Source, text: str, wanted: Wanted | None) -> None:
        self.source = source
        self.text = text
        self.wanted = wanted
        self.comments: list[tuple[int, int]] = []
        self.trailing_commas: list[int] = []

    def document(self, start: int, braces_optional: bool) -> Document:
        start = self.skip(start)
        if start == len(self.text):
            root = Node(None, start, start)
        elif braces_optional and self.bare_member.match(self.text, start):
            root = self.children(start, "", ())
        else:
            root = self.value(start, ())
        rest = self.skip(root.end)
        if rest < len(self.text):
            raise self.unexpected(rest, "the end of the file")
        return Document(self.source, root, tuple(self.comments), tuple(self.trailing_commas))

    def skip(self, at: int) -> int:
        """Passes over white space and comments."""
        while self.text[at : at + 1] in _SKIPPED:
            if self.text[at] not in "/#":
                at = _SPACE.match(self.text, at).end()  # type: ignore[union-attr]
            elif comment := _COMMENT.match(self.text, at):
                self.comments.append(comment.span())
                at = comment.end()
            else:
                break
        return at

    def value(self, at: int, path: tuple[str, ...]) -> Node:
        first = self.text[at : at + 1]
        if first in self.quotes:
            text, end = self.string(at)
            return Node(text, at, end)
        if first in CLOSERS:
            if len(path) >= MAX_DEPTH:
                raise InputError(self.source, at, TOO_DEEP)
            return self.children(at, CLOSERS[first], path)
        literal = _LITERAL.match(self.text, at)
        if not literal:
            raise self.unexpected(at, "a value")
        try:
            return Node(json.loads(literal[0]), at, literal.end())
        except ValueError as error:
            raise InputError(self.source, at, "The number has too many digits.") from error

    def string(self, at: int, is_key: bool = False) -> tuple[str, int]:
        try:
            return scanstring(self.text, at + 1)  # type: ignore[no-any-return]
        except json.JSONDecodeError as error:
            causes = (cause for prefix, cause in _STRING_ERRORS.items() if error.msg.startswith(prefix))
            raise InputError(self.source, error.pos, next(causes, "A string is never closed.")) from error

    def children(self, start: int, closer: str, path: tuple[str, ...]) -> Node:
        """Reads an object or a list. Members that stand without braces have an empty `closer`."""
        nodes = []
        is_list = closer == "]"
        plain = _PLAIN_ITEM if is_list else _PLAIN_MEMBER
        may_be_plain = self.wanted is None and closer
        at = self.skip(start + len(closer))
        while self.text[at : at + 1] != closer:
            if may_be_plain and (found := plain.match(self.text, at)):
                nodes.append(_plain_node(found, is_list))
                at = found.end()
                continue
            node = self.value(at, (*path, "")) if is_list else self.member(at, path)
            nodes.append(node)
            at = self.after_comma(node.end, closer)
        return container(nodes, start, at + len(closer), keyed=not is_list)

    def after_comma(self, end: int, closer: str) -> int:
        at = self.skip(end)
        character = self.text[at : at + 1]
        if character == closer:
            return at
        if character in ('"', "{", "[") and self.text[end:at].strip(" \t"):
            raise InputError(self.source, end, "A comma is missing here.")  # The next line is not at fault.
        if character != ",":
            raise self.unexpected(at, f"a comma or `{closer}`" if closer else "a comma")
        after = self.skip(at + 1)
        while (character := self.text[after : after + 1]) == ",":
            self.doubled_comma(after, closer)
            after = self.skip(after + 1)
        if character == closer:
            self.trailing_commas.append(at)
        return after

    def doubled_comma(self, at: int, closer: str) -> None:
        message = "This comma is doubled."
        if closer == "]":
            message += " Remove it, or put back the value that stood before it."
        raise InputError(self.source, at, message)

    def member(self, start: int, path: tuple[str, ...]) -> Node:
        if not self.text.startswith(self.quotes, start):
            raise self.unexpected(start, "a key in double quotes")
        key, key_end = self.string(start, is_key=True)
        at = self.skip(key_end)
        if self.text[at : at + 1] != ":":
            raise self.unexpected(at, "a colon")
        at = self.skip(at + 1)
        path = (*path, key)
        read = self.value
        if self.wanted and not self.wanted(path):
            read = self.unread
        node = read(at, path)
        return Node(node.data, node.start, node.end, node.children, key, start, key_end)

    def unread(self, at: int, path: tuple[str, ...]) -> Node:
        try:
            end = json.JSONDecoder().raw_decode(self.text, at)[1]
        except (ValueError, RecursionError):
            return self.value(at, path)  # Our parser allows more, and names the cause of an error.
        return Node(Opaque(), at, end)

    def unexpected(self, at: int, expected: str) -> InputError:
        character = self.text[at : at + 1]
        if not character:
            message = f"Expected {expected}, but found the end of the file. It may have been cut off."
            return InputError(self.source, len(self.text.rstrip()), message)
        if character.isascii() and character.isprintable():
            found = f"`{character}`"
        else:
            found = f"the character U+{ord(character):04X}"
        hint = next((hint for start, hint in _HINTS.items() if self.text.startswith(start, at)), "")
        return InputError(self.source, at, f"Expected {expected}, but found {found}.{hint}")


def _plain_node(found: re.Match[str], is_list: bool) -> Node:
    start, end = found.span("value")
    if is_list:
        return Node(found["value"], start - 1, end + 1)
    return Node(found["value"], start - 1, end + 1, (), found["key"], found.start(), found.end("key") + 1)
