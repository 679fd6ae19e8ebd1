"""Splits JSON, YAML, TOML, code or a shell line into values and their names. It need not be well formed."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate.model.patterns import lazy
from migrate.secrets.names import Hint, argument_names, hint_of, takes_a_password
from migrate.secrets.values import Secret

IN_QUOTES = lazy(r"\\(?:u(?P<code>[0-9a-fA-F]{4})|x(?P<byte>[0-9a-fA-F]{2})|(?P<letter>.))")
# Outside quotes a backslash is mostly itself, as in a Windows path.
OUTSIDE_QUOTES = lazy(r"""\\(?:u(?P<code>00[0-9a-fA-F]{2})|(?P<letter>["/\\]))|%(?P<byte>[0-9a-fA-F]{2})""")
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}

_TOKEN = lazy(
    r""""(?P<double>(?:[^"\\\r\n]|\\.)*+)"?|(?<!\w)'(?P<single>(?:[^'\r\n]|'')*+)'"""
    r"""|(?P<bare>(?<="):|(?:\$\{\{[^{}\r\n]*+\}\}|\$\{[^{}\r\n]*+\}|[^\s"',\[\]{}])++)|(?P<bracket>[\[\]{}])"""
)
_FILLER = frozenset(("-", ":", "=", "|", ">", "|-", ">-", "//", "#", "\\", "bearer", "basic"))
_ASSIGNS = lazy(r"""[ \t]*+[:=]|(?<=["'])\s*+:""")
_LAST_NAME = lazy(r"(?<![\w.-])[\w.-]++(?=[:=]?$)")


class Decoded:
    """A text with its escapes decoded, which remembers where each character was written."""

    def __init__(self, written: str, escapes: re.Pattern[str] | None, start: int = 0) -> None:
        """`written` stands at `start` of a longer text."""
        self.start = start
        # From each of these offsets of the decoded text on, the written text is ahead by the matching shift.
        self._offsets = [0]
        self._shifts = [start]
        self.text = written
        if escapes:
            self.text = escapes.sub(self._character, written)

    def _character(self, escape: re.Match[str]) -> str:
        shift = self._shifts[-1] + len(escape[0]) - 1
        self._shifts.append(shift)
        self._offsets.append(self.start + escape.end() - shift)
        if letter := escape["letter"]:
            return _LETTERS.get(letter, letter)
        return chr(int(escape["code"] or escape["byte"], 16))

    def _written_at(self, offset: int) -> int:
        return offset + self._shifts[bisect_right(self._offsets, offset) - 1]

    def as_written(self, secrets: Iterable[Secret]) -> Iterator[Secret]:
        for start, end, name, verdict in secrets:
            yield Secret(self._written_at(start), self._written_at(end), name, verdict)


def from_base64(run: str) -> str:
    """Empty unless the run encodes printable text."""
    from binascii import a2b_base64

    digits = run.rstrip("=").replace("-", "+").replace("_", "/")
    try:
        text = a2b_base64(digits + "=" * (-len(digits) % 4), strict_mode=True).decode("ascii")
    except ValueError:
        return ""
    return text if "".join(text.split()).isprintable() else ""


class _Token(NamedTuple):
    value: Decoded
    is_bare: bool  # It stands outside quotes.
    name: str | None  # The key that it stands under. None for a key itself.


def named_tokens(text: str, *, is_file: bool = False, is_code: bool = False) -> Iterator[tuple[Decoded, str]]:
    """Each value, with the key or flag that it stands under. In code, a word outside quotes is never a value."""
    tokens = list(_tokens(text, is_file, is_code))
    argv = [token.value.text for token in tokens]
    programs = []
    if is_file:  # There a program may stand after its arguments.
        programs = list(set(filter(takes_a_password, argv)))
    flags = argument_names(programs + argv)[len(programs) :]
    for (value, is_bare, name), flag in zip(tokens, flags, strict=True):
        if is_code and is_bare:
            continue
        if name is None:
            yield value, ""
        else:
            yield value, name or flag


def _tokens(text: str, is_file: bool, is_code: bool) -> Iterator[_Token]:
    key = ""  # It names the next value.
    list_key = ""  # It names each item of the list that is open.
    last_value = ""
    may_be_prose = False
    for match in _TOKEN.finditer(text):
        if bracket := match["bracket"]:
            list_key = key if bracket == "[" and hint_of(key) != Hint.NONE else ""
            if not (is_code and bracket == "]"):  # As in `environ["TOKEN"] = ...`.
                key = ""
            continue
        value = _decoded(match, is_code)
        if not value:
            continue
        bare = match["bare"] or ""
        if _ASSIGNS.match(text, match.end()) or _ends_as_a_key(bare):
            key = _last_name(bare) if bare else value.text
            if key == "value":  # As in `{"name": "TOKEN", "value": ...}`.
                key = last_value
            may_be_prose = not is_file and bare.endswith(":")
            yield _Token(value, bool(bare), None)
            continue
        name = key or list_key
        if may_be_prose and bare.rstrip(".!?").isalpha():  # In a sentence, `token: missing` names nothing.
            name = ""
        yield _Token(value, bool(bare), name)
        last_value = value.text[:200]
        if not (is_code and len(bare) in (1, 2)):  # The key outlasts a string's prefix, as in `f"..."`.
            key = ""


def _decoded(match: re.Match[str], is_code: bool) -> Decoded | None:
    """None for punctuation, and for the empty string that a triple quote begins with."""
    kind = str(match.lastgroup)
    written = match[kind]
    if kind == "bare" and written.lower() in _FILLER:
        return None
    if not written and match.string.startswith('"', match.end()):
        return None
    has_escapes = kind == "double" or (is_code and kind == "single")
    if has_escapes and "\\" in written:
        return Decoded(written, IN_QUOTES, match.start(kind))
    return Decoded(written, None, match.start(kind))


def _last_name(word: str) -> str:
    if last := _LAST_NAME.search(word[-200:]):
        return last[0]
    return ""


def _ends_as_a_key(word: str) -> bool:
    """`TOKEN=` and `token:`, but not base64 with its padding."""
    if word.endswith("=") and not word.endswith("=="):
        return hint_of(word) != Hint.NONE or bool(re.fullmatch(r"[A-Z_]++=", word))
    return word.endswith(":")


def has_escaped_quotes(text: str) -> bool:
    """Whether the first quote has a backslash before it, as in JSON that stands inside a string."""
    before, quote, _ = text.partition('"')
    return bool(quote) and before.endswith("\\")
