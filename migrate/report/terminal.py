"""The two streams. Text passes through here, so that nothing from a config can act on a terminal."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from migrate.model.next_step import Message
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
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if self.has_colour and style and text else text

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
        text = str(message)
        rest = " " * len(first) if rest is None else rest
        prose, colon, command = safe(text).partition(": migrate ")
        lines = self.wrapped(prose + colon[:1], self.width - len(first)) if self.is_interactive else [safe(text)]
        if command and self.is_interactive:
            lines.append(f"  migrate {command}")  # On one line, to be copied.
        self.write(
            "".join(f"{rest if index else first}{self.paint(line, style)}\n" for index, line in enumerate(lines))
        )

    @staticmethod
    def wrapped(text: str, width: int) -> list[str]:
        import textwrap

        return textwrap.wrap(text, max(width, 20), break_long_words=False, break_on_hyphens=False) or [""]

    def table(self, header: Sequence[str], rows: Iterable[tuple[Sequence[str], str]]) -> None:
        """Each row comes with the style of its last cell, which wraps."""
        cleaned = [(list(map(safe, cells)), style) for cells, style in rows]
        widths = [
            min(40, max(len(cells[at]) for cells, _ in [(header, ""), *cleaned])) for at in range(len(header) - 1)
        ]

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
