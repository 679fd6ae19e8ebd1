"""JSON that does not parse: slips that can be read past, and brackets that the indentation shows to be at fault.

A slip is a missing or doubled comma, a curly quote or a missing last brace.
"""

import re
from json.decoder import scanstring  # type: ignore[attr-defined]
from typing import NamedTuple

from migrate.model.edit import Revision, TextEdit
from migrate.model.node import Document, Node
from migrate.model.source import InputError, Source
from migrate.syntax.brackets import comment_removal
from migrate.syntax.jsonc import CLOSERS, Parser

_CURLY = "\u201c\u201d\u201e\u201f"
_QUOTE_OR_BREAK = re.compile(rf'(?<!\\)"|[{_CURLY}\r\n]')
# The limit keeps a long line of curly strings from being searched to its end for each of them.
_TO_STRAIGHT_QUOTE = re.compile(rf'(?:[^"\\\r\n{_CURLY}]++|\\.|[{_CURLY}]){{0,200}}+"')
_PROPER_STRING = re.compile(r'"(?:[^"\\\r\n]|\\.)*+"')
_AFTER_KEY = re.compile(r"\s*+:")
_AFTER_VALUE = re.compile(rf'\s*+(?:[,\]}}"{_CURLY}#]|/[/*]|\Z)')
_TOKEN = re.compile(r'"(?:[^"\\\r\n]|\\.)*+"?|(?P<comment>(?://|#)[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))|[\w.+-]+|\S')


class Slips(NamedTuple):
    """The edits that make a text parse, by kind."""

    commas: list[TextEdit]
    doubled_commas: list[TextEdit]
    quotes: list[TextEdit]
    last_brace: list[TextEdit]


def read_past_slips(source: Source, braces_optional: bool) -> tuple[Document, Slips] | None:
    """The document, with its places in the text as it is. None if the first fault is no slip.

    A fault on a later line than every slip is raised, as that is the one which the user has to mend.
    """
    parser = _LenientParser(source)
    try:
        return parser.document(0, braces_optional), parser.slips
    except InputError as error:
        starts = [edit.start for edits in parser.slips for edit in edits]
        if starts and source.position(max(starts))[0] < source.position(error.offset)[0]:
            raise bracket_fault(source) or error from None
    return None


class _LenientParser(Parser):
    quotes = ('"', *_CURLY)
    bare_member = re.compile(rf'["{_CURLY}][^"{_CURLY}]*+["{_CURLY}]\s*+:')

    def __init__(self, source: Source) -> None:
        super().__init__(source, source.text, None)
        self.slips = Slips([], [], [], [])
        self.depth = 0

    def children(self, start: int, closer: str, path: tuple[str, ...]) -> Node:
        commas_before = len(self.slips.commas)
        self.depth += 1
        node = super().children(start, closer, path)
        self.depth -= 1
        # Lines that were lost between two objects look like a missing comma too, but leave keys twice in one.
        if isinstance(node.data, dict) and len(node.data) < len(node.children):
            ends = {child.end for child in node.children}
            for comma in self.slips.commas[commas_before:]:
                if comma.start in ends:
                    raise InputError(self.source, comma.start, "A comma or a `}` is missing here.")
        return node

    def after_comma(self, end: int, closer: str) -> int:
        at = self.skip(end)
        if at == len(self.text) and closer == "}" and self.depth == 1 and not self.text[-1].isdigit():
            newline = self.source.newline
            brace = "}"
            if self.text.endswith(newline):
                brace += newline
            elif newline in self.text or self.comments:
                brace = newline + brace
            self.slips.last_brace.append(TextEdit(at, at, brace))
            self.text += "}"
            return at
        if self._lacks_comma(end, at, closer):
            self.slips.commas.append(TextEdit(end, end, ","))
            return at
        return super().after_comma(end, closer)

    def doubled_comma(self, at: int, closer: str) -> None:
        if closer == "]":  # A list may have lost a value here, which would shift the arguments after it.
            super().doubled_comma(at, closer)
        self.slips.doubled_commas.append(comment_removal(self.text, at, at + 1))

    def _lacks_comma(self, end: int, at: int, closer: str) -> bool:
        """`end` is that of one value, and `at` is where the next thing starts."""
        is_string = self.text.startswith(self.quotes, at)
        if closer != "]":
            return is_string
        gap = self.text[end:at]
        if is_string and self.text[end - 1] in self.quotes and "\n" not in gap:
            # `"a""b"` and `"tr " " x"` may each be one string, with quotes in it that lack their backslashes.
            return bool(gap) and " " not in (self.text[end - 2], self.text[at + 1 : at + 2])
        return is_string or self.text.startswith(("{", "["), at)

    def string(self, at: int, is_key: bool = False) -> tuple[str, int]:
        """Curly quotes in a string that has both its straight ones are text."""
        after = _AFTER_KEY if is_key else _AFTER_VALUE
        proper = _PROPER_STRING.match(self.text, at)
        if proper and after.match(self.text, proper.end()):
            return super().string(at)
        straight = _TO_STRAIGHT_QUOTE.match(self.text, at + 1)
        ends = []
        if straight and after.match(self.text, straight.end()):
            ends.append(straight.end() - 1)
        ends += self._curly_end(at, after)
        if len(ends) != 1:
            if self.text[at] == '"':
                return super().string(at)
            raise InputError(self.source, at, 'That is a curly quote; type a straight one (") at each end.')
        [end] = ends
        try:
            text, _ = scanstring(self.text[at + 1 : end] + '"', 0)
        except ValueError:
            return super().string(at)  # The strict parser names the cause.
        self.slips.quotes.extend(TextEdit(quote, quote + 1, '"') for quote in (at, end) if self.text[quote] != '"')
        return text, end + 1

    def _curly_end(self, start: int, after: re.Pattern[str]) -> list[int]:
        """The first curly quote that could close the string, if any. Those inside it come in pairs."""
        for inner, mark in enumerate(_QUOTE_OR_BREAK.finditer(self.text, start + 1)):
            if mark[0] not in _CURLY:
                break
            if inner % 2 == 0 and after.match(self.text, mark.end()):
                return [mark.start()]
        return []


class _Open(NamedTuple):
    bracket: str
    indent: int  # Of the line that it stands on.


class _Closed(NamedTuple):
    at: int  # Of the closing bracket.
    indent: int  # Of the line that the opening bracket stands on.


def bracket_fault(source: Source) -> InputError | None:
    """A bracket that the indentation shows to be missing or too many, if the text parses once that is corrected."""
    edit = _first_disagreement(source)
    if not edit:
        return None
    parser = _LenientParser(Revision(source, [edit]))
    try:
        parser.document(0, braces_optional=True)
    except InputError:
        return None
    if parser.slips.last_brace:
        return None
    fault = f"this `{source.text[edit.start : edit.end]}` is one too many"
    if edit.text:
        fault = f"a `{edit.text}` is missing here"
    return InputError(source, edit.start, f"Going by the indentation, {fault}.")


def is_well_indented(source: Source) -> bool:
    return not _first_disagreement(source)


def _first_disagreement(source: Source) -> TextEdit | None:
    """The edit that would make the brackets agree with the indentation, at the first place where they do not."""
    text = source.text
    opened: list[_Open] = []
    closed: list[_Closed] = []  # On the latest line, after its first token.
    is_indented = False
    indent = 0
    previous_end = 0
    for token in _TOKEN.finditer(text):
        if token["comment"]:
            continue
        is_closer = token[0] in ("]", "}")
        line_break = max(text.rfind(mark, previous_end, token.start()) for mark in "\r\n")
        if line_break >= 0:
            indent = len(text[line_break + 1 : token.start()].expandtabs(4))
            if is_indented and (removal := _closed_too_early(closed, indent, is_closer)):
                return removal
            closed.clear()
        if line_break >= 0 and opened:
            if is_indented and (edit := _out_of_line(token, indent, opened[-1], previous_end)):
                return edit
            is_indented |= indent > opened[-1].indent
        if token[0] in CLOSERS:
            opened.append(_Open(token[0], indent))
        elif is_closer and opened:
            inner = opened.pop()
            # Of two brackets that open on one line, the indentation does not show which a later line belongs to.
            if line_break < 0 and (not opened or opened[-1].indent < inner.indent):
                closed.append(_Closed(token.start(), inner.indent))
        previous_end = token.end()
    return None


def _out_of_line(first: re.Match[str], indent: int, inner: _Open, previous_end: int) -> TextEdit | None:
    """Closes a bracket that a line has left, or removes a closer that stands too deep. `first` begins the line."""
    is_closer = first[0] in ("]", "}")
    if indent < inner.indent or (indent == inner.indent and not is_closer):
        return TextEdit(previous_end, previous_end, CLOSERS[inner.bracket])
    if indent > inner.indent and is_closer:
        return TextEdit(first.start(), first.end(), "")
    return None


def _closed_too_early(closed: list[_Closed], indent: int, is_closer: bool) -> TextEdit | None:
    """Removes a bracket if the next line, which has this `indent`, goes on inside it or closes it again."""
    for bracket in closed:
        if indent > bracket.indent or (is_closer and indent == bracket.indent):
            return TextEdit(bracket.at, bracket.at + 1, "")
    return None
