"""What a hook says when it stops a commit: no diff, and never more than one screen."""

from collections.abc import Sequence
from textwrap import shorten

from migrate.model.next_step import Message
from migrate.model.outcome import Outcome
from migrate.model.text import listed
from migrate.report.summary import failures
from migrate.report.terminal import Terminal, safe

_MOST_ITEMS = 7
_TWO_LINES = 155
_PENDING = ("added", "replaced", "changed", "renamed", "removed")


def print_brief(terminal: Terminal, outcome: Outcome, headline: str, steps: Sequence[Message]) -> None:
    pending: dict[str, list[str]] = {}
    for fate in outcome.server_results:
        if fate.status in _PENDING:
            pending.setdefault(f"{fate.status} {fate.reason}".strip(), []).append(fate.name)
    items = [*failures(outcome), *(f"{listed(names)}: to be {result}" for result, names in pending.items())]
    terminal.paragraph(headline)
    for item in items[:_MOST_ITEMS]:
        terminal.paragraph(shorten(safe(item), _TWO_LINES, placeholder=" ..."), "- ")
    if rest := items[_MOST_ITEMS:]:
        terminal.line(f"- And {len(rest)} more.")
    for step in steps:
        terminal.paragraph(step)
