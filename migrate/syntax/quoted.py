"""Quoted text, read and written in place: a YAML scalar, and the words that claude-code-action splits it into."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from migrate.model.compare import mismatches
from migrate.model.edit import TextEdit
from migrate.model.node import Node
from migrate.model.source import Source
from migrate.syntax.embedded import STAND_IN, restored, stand_in

_EXPRESSION = r"(?P<expression>\$\{\{(?:'[^']*+'|[^'}$]|\}(?!\})|\$(?!\{\{))*+\}\})"
_FOLD = r"(?P<fold>(?<![ \t])[ \t]*+[\r\n]\s*+)"
_ESCAPE = r"(?P<escape>\\(?:x\w\w|u\w{4}|U\w{8}|[\r\n]\s*+|.))"
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\r": "", "\n": ""}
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
_SHELL_SPECIAL = {"double": r'["\\]', "bare": r"""[\s"'\\|&;()<>#]"""}

Unit = tuple[str, int, int]  # Text, and the span of the file that spells it.


class Quoted:
    """A text without its quoting, which knows where each of its characters is written in the file."""

    def __init__(self, units: Iterable[Unit], escape: Callable[[str], str], at: int) -> None:
        """`escape` quotes new text for this place. `at` is where an empty text stands."""
        self.escape = escape
        self.starts: list[int] = []
        self.ends: list[int] = []
        pieces = []
        for text, start, end in units:
            for character in text:
                pieces.append(character)
                self.starts.append(start)
                self.ends.append(end)
                at = end
        self.starts.append(at)
        self.text = "".join(pieces)

    def span(self, start: int, end: int) -> tuple[int, int]:
        if end > start:
            return self.starts[start], self.ends[end - 1]
        return self.starts[start], self.starts[start]

    def in_file(self, edit: TextEdit) -> TextEdit:
        return TextEdit(*self.span(edit.start, edit.end), restored(self.escape(edit.text)))

    def rewriting(self, text: str) -> list[TextEdit]:
        """The least changes to the file that make this text `text`."""
        old = [token[0] for token in _TOKEN.finditer(self.text)]
        new = [token[0] for token in _TOKEN.finditer(text)]
        offsets = list(accumulate(map(len, old), initial=0))
        edits = []
        for removed, added in mismatches(old, new):
            words = "".join(new[added.start : added.stop])
            edits.append(self.in_file(TextEdit(offsets[removed.start], offsets[removed.stop], words)))
        return edits


def scalar(source: Source, node: Node) -> Quoted:
    """A YAML string, with a stand-in for each `${{ }}`. Where lines are folded, any break reads as one space."""
    text = source.text
    start = _PROPERTIES.match(text, node.start).end()  # type: ignore[union-attr]
    end = node.end
    style = text[start : start + 1]
    margin = ""
    if header := _BLOCK_HEADER.match(text, start, end):
        start = header.end()
        end = start + len(text[start:end].rstrip())
        margin = " " * (source.position(start)[1] - 1)
    elif style in ("'", '"'):
        start += 1
        end -= 1
    special = {"|": rf"(?P<line>(?:\r\n?|\n) {{0,{len(margin)}}})", '"': f"{_ESCAPE}|{_FOLD}", "'": f"''|{_FOLD}"}
    units = re.compile(f"{_EXPRESSION}|{special.get(style, _FOLD)}|.", re.DOTALL).finditer(text, start, end)

    def escape(new: str) -> str:
        match style:
            case "|":
                return new.replace("\n", source.newline + margin)
            case ">":
                return new
            case '"':
                return re.sub(r'["\\]', r"\\\g<0>", new).replace("\n", "\\n")
            case "'":
                return new.replace("'", "''")
        return new.replace('": ', '":')  # Without quotes, a colon and a space would start a mapping.

    return Quoted(((_meaning(unit), *unit.span()) for unit in units), escape, start)


def _meaning(unit: re.Match[str]) -> str:
    match unit.lastgroup:
        case "expression":
            return stand_in(unit[0])
        case "line":
            return "\n"
        case "fold":
            return " "
        case "escape":
            letter = unit[0][1]
            if letter in "xuU":
                return chr(int(unit[0][2:], 16))
            return _ESCAPED.get(letter, letter)
    return unit[0][0]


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
    units = []
    exposed = []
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
        return line.escape(re.sub(rf"{_SHELL_SPECIAL[first]}|(?!{STAND_IN.pattern})\$", r"\\\g<0>", new))

    return QuotedWord(Quoted(units, escape, line.starts[pieces[0].start()]), first, exposed)
