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

Section = Callable[[Terminal], None]


class Row(NamedTuple):
    """A server's name, where it is from or lives, and its result."""

    name: str
    place: str
    result: str
    style: str = ""
    is_repeat: bool = False  # An earlier row says all that matters of this server.


class Ending(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Row]
    steps: Sequence[Message]  # The most pressing first.
    failures: Sequence[str] = ()  # In brief, for when their full account has scrolled away.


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


def _print_table(ending: Ending, terminal: Terminal) -> None:
    if ending.rows:
        terminal.line()
        terminal.table(ending.header, ((row[:3], row.style) for row in ending.rows))


def _print_groups(ending: Ending, terminal: Terminal) -> None:
    """The table in brief: the names that have each result, with the bad results last."""
    names: dict[tuple[str, str], list[str]] = {}
    for row in sorted(ending.rows, key=lambda row: row.style == "red"):
        if not row.is_repeat:
            names.setdefault((row.result, row.style), []).append(row.name)
    terminal.line()
    for (result, style), group in names.items():
        terminal.paragraph(f"{result}: {listed(group, _MOST_NAMES)}", "", "  ", style)


def _nothing(terminal: Terminal) -> None:
    pass


def print_ending(terminal: Terminal, ending: Ending, account: Section = _nothing, last: Section = _nothing) -> None:
    """`account` comes just before the ending, and `last` after it. What does not fit on a screen moves further up."""
    steps = ending.steps
    table = partial(_print_table, ending)
    is_short = len(ending.rows) < _LINES

    failures = list(ending.failures[:_MOST_FAILURES])
    if len(ending.failures) > _MOST_FAILURES:
        failures.append(f"And {len(ending.failures) - _MOST_FAILURES} more, above.")
    if failures and is_short and account is not _nothing and _fits(account, table, _bullets("Next", steps), last):
        failures = []  # Their full account stays in sight.
    failed = _bullets("What failed", failures)

    kept = len(steps)
    if ending.rows:
        if not (is_short and _fits(table, failed, _bullets("Next", steps[:3]), last)):
            table(terminal)
            table = partial(_print_groups, ending)
        kept = min(kept, _LINES)
        while kept > 1 and not _fits(table, failed, _bullets("Next", steps[:kept]), last):
            kept -= 1
    terminal.bullets("Also to do", steps[kept:])
    for section in (account, table, failed, _bullets("Next", steps[:kept]), last):
        section(terminal)
