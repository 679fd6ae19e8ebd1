"""Which lines a run changed, and how to find them again in a text that was edited since."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from migrate.changes.delta import Delta, digest, old_text, text_delta
from migrate.changes.value_changes import EditedError
from migrate.model.source import Source

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class LineChange(NamedTuple):
    line: int
    before: list[str]  # A fingerprint of each line, with the line above first and the line below last.
    after: list[str]
    twins: list[int]  # Every line at which the written text had these fingerprints.
    old: Delta


def line_changes(before: Source, after: Source) -> Iterator[LineChange]:
    old, new = _LINE.findall(before.text), _LINE.findall(after.text)
    old_prints, new_prints = _fingerprints(old), _fingerprints(new)
    matcher = SequenceMatcher(None, old_prints[1:-1], new_prints[1:-1])
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag != "equal":
            written = new_prints[start : end + 2]
            pieces = text_delta(_joined(old[old_start:old_end]), _joined(new[start:end]))
            yield LineChange(start, old_prints[old_start : old_end + 2], written, _places(written, new_prints), pieces)


def lines_taken_back(changes: Sequence[LineChange], now: Source, *, may_touch: bool) -> str:
    """With `may_touch`, the lines next to the run's may have changed."""
    lines = _LINE.findall(now.text)
    prints = _fingerprints(lines)
    result: list[str] = []
    done = 0
    for change in changes:
        above, *written, below = change.after
        places = exact = _places(change.after, prints)
        if may_touch:
            for pattern in ([above, *written, None], [None, *written, below], [None, *written, None]):
                places = places or _places(pattern, prints)
        is_still_there = places if written else exact  # Where lines were only removed, a loose match proves nothing.
        if not is_still_there and _places(change.before, prints):
            continue  # Already taken back by hand.
        if len(places) != len(change.twins) or (start := places[change.twins.index(change.line)]) < done:
            raise EditedError(f"the text near line {change.line + 1}")
        end = start + len(written)
        old = old_text(change.old, _joined(lines[start:end]))
        result += [*lines[done:start], old.replace("\n", now.newline)]
        done = end
    result = [text for text in (*result, *lines[done:]) if text]
    ended = [text if text.endswith("\n") else text + now.newline for text in result[:-1]]
    return "".join(ended + result[-1:])


def _joined(lines: list[str]) -> str:
    return "".join(line.rstrip("\r\n") + "\n" for line in lines)


def _fingerprints(lines: list[str]) -> list[str]:
    """With an empty one at either end, which stands for the edge of the file."""
    return ["", *(digest(line.rstrip("\r\n"))[:12] for line in lines), ""]


def _places(pattern: Sequence[str | None], prints: list[str]) -> list[int]:
    """None matches any line."""
    places = list(range(len(prints) - len(pattern) + 1))
    for index, wanted in enumerate(pattern):
        if wanted is not None:
            places = [place for place in places if prints[place + index] == wanted]
    return places
