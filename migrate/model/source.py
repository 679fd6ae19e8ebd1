"""A file's text, and the errors that point into it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from migrate.model import rule_name

STDIN = Path("<stdin>")
_Read = TypeVar("_Read")


class Source:
    def __init__(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        self.path = path
        self.text = text
        self.encoding = encoding
        self._readings: dict[Hashable, Any] = {}

    @property
    def is_utf8(self) -> bool:
        return self.encoding.startswith("utf-8")

    def read_by(self, reader: Callable[["Source"], _Read]) -> _Read:
        """A text never changes, so each reader parses it once."""
        if reader not in self._readings:
            self._readings[reader] = reader(self)
        return self._readings[reader]  # type: ignore[no-any-return]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer(r"\r\n?|\n", self.text))]

    @cached_property
    def newline(self) -> str:
        first = re.search(r"\r\n?|\n", self.text)
        return first[0] if first else "\n"

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def offset(self, line: int, column: int = 1) -> int:
        starts = self._line_starts
        if line > len(starts):
            return len(self.text)
        return starts[line - 1] + column - 1

    def with_text(self, text: str) -> "Source":
        return Source(self.path, text, self.encoding)


class RefusedError(Exception):
    """The run cannot go on, and has changed nothing. Arguments after the message are listed below it."""


class InputError(RefusedError):
    """A file that cannot be read. `check` and `fix` report it as a finding of `rule`."""

    def __init__(self, source: Source, offset: int, message: str, rule: str = rule_name.SYNTAX_ERROR) -> None:
        super().__init__(message)
        self.source = source
        self.offset = offset
        self.rule = rule
