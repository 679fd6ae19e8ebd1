"""The two streams. Text passes through here, so that nothing from a config can act on a terminal."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from migrate.model.next_step import Message, NextStep
from migrate.model.text import printable
from migrate.secrets.mask import masked_message

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
SEVERITY_STYLES = {"error": "red", "warning": "yellow", "note": "cyan"}
LINES_AROUND = 500  # Masked along with what is shown, since what makes a value secret may stand elsewhere.


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.is_interactive = stream.isatty()
        self.has_colour = self.is_interactive and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.width = 80
        if self.is_interactive:
            self.width = min(max(os.get_terminal_size(stream.fileno()).columns or 80, 40), 120)

    def paint(self, text: str, style: str) -> str:
        if self.has_colour and style and text:
            return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"
        return text

    def write(self, text: str) -> None:
        """For text that is already safe."""
        self.stream.write(text)
        self.stream.flush()

    def line(self, text: str = "", style: str = "") -> None:
        self.write(self.paint(safe(text), style) + "\n")

    def heading(self, title: str) -> None:
        self.line()
        self.line(title, "bold")

    def paragraph(self, message: Message, first: str = "", rest: str | None = None, style: str = "") -> None:
        """Wraps only on a terminal, so that a log can be searched. `first` and `rest` start the lines."""
        if rest is None:
            rest = " " * len(first)
        width = self.width - len(first)
        if not self.is_interactive:
            lines = [safe(str(message))]
        elif isinstance(message, NextStep):
            lines = self.wrapped(safe(message.text) + ":", width)
            lines.append(f"  {safe(message.command)}")  # On one line, to be copied.
        else:
            lines = self.wrapped(safe(message), width)
        self.write(first + f"\n{rest}".join(self.paint(line, style) for line in lines) + "\n")

    def bullets(self, title: str, items: Sequence[Message]) -> None:
        """Prints nothing if there are no items."""
        if items:
            self.heading(title)
        for item in items:
            self.paragraph(item, "- ")

    @staticmethod
    def wrapped(text: str, width: int) -> list[str]:
        if len(text) <= width and text.isprintable():
            return [text.rstrip()]
        import textwrap

        return textwrap.wrap(text, max(width, 20), break_long_words=False, break_on_hyphens=False) or [""]

    def table(self, header: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> None:
        """Each row comes with the style of its last cell, which wraps."""
        cleaned = [(list(map(safe, cells)), style) for cells, style in rows]
        columns = zip(header[:-1], *(cells for cells, _ in cleaned), strict=False)
        widths = [min(40, max(map(len, column))) for column in columns]

        def start(cells: Sequence[str]) -> str:
            return "".join(cell.ljust(width) + "  " for cell, width in zip(cells, widths, strict=False))

        self.line(start(header) + header[-1], "bold")
        for cells, style in cleaned:
            self.paragraph(cells[-1], start(cells), style=style)


def safe(text: str) -> str:
    return printable(masked_message(text))


def out() -> Terminal:
    """Carries the product: a diff, JSON, commands or findings."""
    return Terminal(sys.stdout)


def err() -> Terminal:
    return Terminal(sys.stderr)
