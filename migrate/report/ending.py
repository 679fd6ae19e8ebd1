"""The last screen of a run: what became of each server, what failed, and what to do next."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from migrate.model.next_step import Message
from migrate.model.text import listed
from migrate.report.terminal import Terminal

_COLUMNS = 80
_LINES = 23  # The shell's prompt takes the 24th.
_MOST_FAILURES = 3
_MOST_NAMES = 30

Section = Callable[[Terminal], None]  # Prints a part of the screen, which can so be measured before it is shown.


class Row(NamedTuple):
    """A server's name, where it is from or lives, and its result."""

    name: str
    place: str
    result: str
    style: str = ""
    is_repeat: bool = False  # An earlier row says all that matters of this server.


def _fits(*sections: Section) -> bool:
    """Whether the sections fit on the smallest usual screen."""
    buffer = io.StringIO()
    screen = Terminal(buffer)
    screen.is_interactive = True
    screen.width = _COLUMNS
    for section in sections:
        section(screen)
        if buffer.tell() > _COLUMNS * _LINES:
            return False
    heights = (max(len(line) - 1, 0) // _COLUMNS + 1 for line in buffer.getvalue().splitlines())
    return sum(heights) <= _LINES


def _bullets(title: str, items: Sequence[Message]) -> Section:
    return lambda terminal: terminal.bullets(title, items)


def _print_table(place_title: str, rows: Sequence[Row], terminal: Terminal) -> None:
    if rows:
        terminal.line()
        terminal.table(["Server", place_title, "Result"], ((row[:3], row.style) for row in rows))


def _print_groups(rows: Sequence[Row], terminal: Terminal) -> None:
    """The table in brief: the names that have each result, with the bad results last."""
    names: dict[tuple[str, str], list[str]] = {}
    for row in sorted(rows, key=lambda row: row.style == "red"):
        if not row.is_repeat:
            names.setdefault((row.result, row.style), []).append(row.name)
    terminal.line()
    for (result, style), group in names.items():
        terminal.paragraph(f"{result}: {listed(group, _MOST_NAMES)}", "", "  ", style)


def _nothing(terminal: Terminal) -> None:
    pass


def print_ending(
    terminal: Terminal,
    place_title: str,
    rows: Sequence[Row],
    steps: Sequence[Message],
    failures: Sequence[str],
    problems: Section = _nothing,
    last: Section = _nothing,
) -> None:
    """Prints `problems`, the table, `failures`, `steps` and `last`. What does not fit on a screen moves further up.

    `failures` repeat the problems in brief, for when those have scrolled away. The most pressing step comes first.
    """
    table = partial(_print_table, place_title, rows)
    is_short = len(rows) < _LINES

    if len(failures) > _MOST_FAILURES:
        failures = [*failures[:_MOST_FAILURES], f"And {len(failures) - _MOST_FAILURES} more, above."]
    if failures and is_short and problems is not _nothing and _fits(problems, table, _bullets("Next", steps), last):
        failures = []  # The problems themselves stay in sight.
    failed = _bullets("What failed", failures)

    kept = len(steps)
    if rows:
        if not (is_short and _fits(table, failed, _bullets("Next", steps[:3]), last)):
            table(terminal)
            table = partial(_print_groups, rows)
        kept = min(kept, _LINES)
        while kept > 1 and not _fits(table, failed, _bullets("Next", steps[:kept]), last):
            kept -= 1
    terminal.bullets("Also to do", steps[kept:])
    for section in (problems, table, failed, _bullets("Next", steps[:kept]), last):
        section(terminal)
