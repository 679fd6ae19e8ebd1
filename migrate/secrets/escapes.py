"""Decodes a text while remembering where each character was written."""

import re
from binascii import a2b_base64
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from migrate.secrets.values import Secret

IN_QUOTES = re.compile(r"\\(?:u(?P<code>[0-9a-fA-F]{4})|x(?P<byte>[0-9a-fA-F]{2})|(?P<letter>.))")
# Outside quotes a backslash is mostly itself, as in a Windows path.
OUTSIDE_QUOTES = re.compile(r"""\\(?:u(?P<code>00[0-9a-fA-F]{2})|(?P<letter>["/\\]))|%(?P<byte>[0-9a-fA-F]{2})""")
_LETTERS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


class Decoded:
    def __init__(self, written: str, escapes: re.Pattern[str] | None, start: int = 0) -> None:
        """`written` stands at `start` of a longer text."""
        self.start = start
        self._places = [0]
        self._shifts = [start]
        self.text = escapes.sub(self._character, written) if escapes else written

    def _character(self, escape: re.Match[str]) -> str:
        self._shifts.append(self._shifts[-1] + len(escape[0]) - 1)
        self._places.append(escape.end() + self._shifts[0] - self._shifts[-1])
        letter = escape["letter"]
        return _LETTERS.get(letter, letter) if letter else chr(int(escape["code"] or escape["byte"], 16))

    def _written_at(self, offset: int) -> int:
        return offset + self._shifts[bisect_right(self._places, offset) - 1]

    def as_written(self, secrets: Iterable[Secret]) -> Iterator[Secret]:
        for start, end, name, verdict in secrets:
            yield Secret(self._written_at(start), self._written_at(end), name, verdict)


def from_base64(run: str) -> str | None:
    digits = run.rstrip("=").replace("-", "+").replace("_", "/")
    try:
        text = a2b_base64(digits + "=" * (-len(digits) % 4), strict_mode=True).decode("ascii")
    except ValueError:
        return None
    return text if "".join(text.split()).isprintable() else None
