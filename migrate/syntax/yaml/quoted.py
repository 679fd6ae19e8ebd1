"""Text inside quoting, read and written in place: a YAML scalar, and the words that the action splits it into."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from migrate.model.compare import mismatches
from migrate.model.edit import TextEdit
from migrate.model.node import Node
from migrate.model.source import Source
from migrate.syntax.computed import STAND_IN, restored, stand_in

_EXPRESSION = r"(?P<expression>\$\{\{(?:'[^']*+'|[^'}$]|\}(?!\})|\$(?!\{\{))*+\}\})"
_FOLD = r"(?P<fold>(?<![ \t])[ \t]*+[\r\n]\s*+)"
_ESCAPE = r"(?P<escape>\\(?:x\w\w|u\w{4}|U\w{8}|[\r\n]\s*+|.))"
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f"}
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_BLOCK_HEADER = re.compile(r"[|>][^\r\n]*+\s*+")
_TOKEN = re.compile(rf"{STAND_IN.pattern}|\w+|.", re.DOTALL)
_SHELL_PIECE = re.compile(
    r"""(?P<comment>^[ \t]*+\#.*)|'(?P<single>[^']*+)'|"(?P<double>(?:\\[\s\S]|[^"\\])*+)\""""
    r"""|(?P<bare>(?:\\\S|[^\s'"|&;()<>#])++)|(?P<rest>\#)|[\s\S]""",
    re.MULTILINE,
)
_SHELL_UNIT = {
    "single": re.compile(r"[\s\S]"),
    "double": re.compile(r'\\["\\$]|[\s\S]'),
    "bare": re.compile(r"\\.|."),
}

Unit = tuple[str, int, int]  # Text, and the span of the file that spells it.


class Quoted:
    def __init__(self, units: Iterable[Unit], escape: Callable[[str], str], at: int) -> None:
        characters = [(character, start, end) for text, start, end in units for character in text]
        self.text = "".join(character for character, _, _ in characters)
        self.ends = [end for _, _, end in characters]
        self.starts = [*(start for _, start, _ in characters), self.ends[-1] if characters else at]
        self.escape = escape

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.starts[start], self.ends[end - 1] if end > start else self.starts[start]

    def in_file(self, edit: TextEdit) -> TextEdit:
        return TextEdit(*self.span(edit.start, edit.end), restored(self.escape(edit.text)))

    def rewriting(self, text: str) -> list[TextEdit]:
        """The least changes to the file that make this text `text`."""
        old, new = list(_TOKEN.finditer(self.text)), [token[0] for token in _TOKEN.finditer(text)]
        edges = [*(token.start() for token in old), len(self.text)]
        return [
            self.in_file(TextEdit(edges[gone.start], edges[gone.stop], "".join(new[added.start : added.stop])))
            for gone, added in mismatches([token[0] for token in old], new)
        ]


def scalar(source: Source, node: Node) -> Quoted:
    """A YAML string, with a stand-in for each `${{ }}`. Where lines are folded, any break reads as one space."""
    text = source.text
    start = _PROPERTIES.match(text, node.start).end()  # type: ignore[union-attr]
    style, end, margin = text[start : start + 1], node.end, ""
    if header := _BLOCK_HEADER.match(text, start, end):
        start, end = header.end(), max(header.end(), start + len(text[start:end].rstrip()))
        margin = " " * (source.position(start)[1] - 1)
    elif style in ("'", '"'):
        start, end = start + 1, end - 1
    special = {"|": rf"(?P<line>(?:\r\n?|\n) {{0,{len(margin)}}})", '"': f"{_ESCAPE}|{_FOLD}", "'": f"''|{_FOLD}"}
    units = re.compile(f"{_EXPRESSION}|{special.get(style, _FOLD)}|.", re.DOTALL).finditer(text, start, end)

    def escape(new: str) -> str:
        if style == "|":
            return new.replace("\n", source.newline + margin)
        if style == '"':
            return re.sub(r'["\\]', r"\\\g<0>", new).replace("\n", "\\n")
        return new.replace("'", "''") if style == "'" else new if style == ">" else new.replace('": ', '":')

    return Quoted(((_meaning(unit), *unit.span()) for unit in units), escape, start)


def _meaning(unit: re.Match[str]) -> str:
    if unit.lastgroup == "expression":
        return stand_in(unit[0])
    if unit.lastgroup == "escape":
        letter, digits = unit[0][1], unit[0][2:]
        return chr(int(digits, 16)) if letter in "xuU" else "" if letter in "\r\n" else _ESCAPED.get(letter, letter)
    return {"line": "\n", "fold": " "}.get(unit.lastgroup or "", unit[0][0])


class QuotedWord(NamedTuple):
    quoted: Quoted
    quoting: str  # Of its first part: single, double or bare.
    exposed: list[int]  # Where a `$` stands that the action takes for a variable, in the text that was split.


def words(line: Quoted) -> Iterator[QuotedWord]:
    """Splits as the action does: whole comment lines go, and any other `#` outside quotes ends the arguments."""
    pieces: list[re.Match[str]] = []
    for piece in _SHELL_PIECE.finditer(line.text + " "):
        if piece.lastgroup in _SHELL_UNIT:
            if len(pieces) == 1 and re.fullmatch(r"--[\w-]+=", pieces[0][0]):  # Its value has quoting of its own.
                yield _word(line, [pieces.pop()])
            pieces.append(piece)
            continue
        if pieces:
            yield _word(line, pieces)
        if piece.lastgroup == "rest":
            return
        pieces = []


def _word(line: Quoted, pieces: list[re.Match[str]]) -> QuotedWord:
    units, exposed = [], []
    for piece in pieces:
        quoting = str(piece.lastgroup)
        for unit in _SHELL_UNIT[quoting].finditer(line.text, *piece.span(quoting)):
            units.append((unit[0][-1], *line.span(*unit.span())))
            if unit[0] == "$" and quoting != "single" and not STAND_IN.match(line.text, unit.start()):
                exposed.append(unit.start())
    first = str(pieces[0].lastgroup)

    def escape(new: str) -> str:
        if first == "single":
            return line.escape(new.replace("'", "'\\''"))
        special = r'["\\]' if first == "double" else r"""[\s"'\\|&;()<>#]"""
        return line.escape(re.sub(rf"{special}|(?!{STAND_IN.pattern})\$", r"\\\g<0>", new))

    return QuotedWord(Quoted(units, escape, line.starts[pieces[0].start()]), first, exposed)
