"""The last screen of a run: what became of each server, what failed, and what to do next."""

import io
from collections.abc import Callable, Sequence
from typing import NamedTuple

from migrate.model.next_step import Message
from migrate.model.text import listed
from migrate.report.terminal import Terminal

_COLUMNS, _LINES = 80, 23  # The shell's prompt takes the 24th.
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
    buffer = io.StringIO()
    screen = Terminal(buffer)
    screen.is_interactive, screen.width = True, _COLUMNS
    for section in sections:
        section(screen)
        if buffer.tell() > _COLUMNS * _LINES:
            return False
    return sum(max(len(line) - 1, 0) // _COLUMNS + 1 for line in buffer.getvalue().splitlines()) <= _LINES


def listing(title: str, items: Sequence[Message]) -> Section:
    def section(terminal: Terminal) -> None:
        if items:
            terminal.heading(title)
        for item in items:
            terminal.paragraph(item, "- ")

    return section


def _table(ending: Ending) -> Section:
    def section(terminal: Terminal) -> None:
        if ending.rows:
            terminal.line()
            terminal.table(ending.header, ((row[:3], row.style) for row in ending.rows))

    return section


def _groups(ending: Ending) -> Section:
    names: dict[tuple[str, str], list[str]] = {}
    for row in ending.rows:
        if not row.is_repeat:
            names.setdefault((row.result, row.style), []).append(row.name)

    def section(terminal: Terminal) -> None:
        terminal.line()
        for (result, style), group in sorted(names.items(), key=lambda item: item[0][1] == "red"):
            terminal.paragraph(f"{result}: {listed(group, _MOST_NAMES)}", "", "  ", style)

    return section


def _nothing(terminal: Terminal) -> None:
    pass


def print_ending(terminal: Terminal, ending: Ending, account: Section = _nothing, last: Section = _nothing) -> None:
    """`account` comes just before the ending, and `last` after it. What does not fit on a screen moves further up."""
    table, steps = _table(ending), list(ending.steps)
    is_short = len(ending.rows) < _LINES
    in_sight = (
        is_short
        and account is not _nothing
        and (not ending.failures or _fits(account, table, listing("Next", steps), last))
    )
    more = [f"And {len(ending.failures) - _MOST_FAILURES} more, above."] * (len(ending.failures) > _MOST_FAILURES)
    failed = listing("What failed", [] if in_sight else [*ending.failures[:_MOST_FAILURES], *more])
    if ending.rows and not (is_short and _fits(table, failed, listing("Next", steps[:3]), last)):
        table(terminal)
        table = _groups(ending)
    kept = min(len(steps), _LINES) if ending.rows else len(steps)
    while ending.rows and kept > 1 and not _fits(table, failed, listing("Next", steps[:kept]), last):
        kept -= 1
    for section in (listing("Also to do", steps[kept:]), account, table, failed, listing("Next", steps[:kept]), last):
        section(terminal)
