"""Unified diffs. One in which nothing had to be hidden applies with `git apply`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.model.compare import Mismatch, mismatches
from migrate.model.outcome import Change
from migrate.model.source import Source
from migrate.model.text import printable, shown
from migrate.report.terminal import LINES_AROUND, Terminal
from migrate.secrets.mask import masked_together

_CONTEXT = 3
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def _lines(source: Source | None) -> list[str]:
    text = ("\ufeff" if source.encoding == "utf-8-sig" else "") + source.text if source else ""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _hunks(old: list[str], new: list[str]) -> list[list[Mismatch]]:
    hunks: list[list[Mismatch]] = []
    for gap in mismatches(old, new):
        if not hunks or gap[0].start - hunks[-1][-1][0].stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(gap)
    return hunks


def _extent(hunk: list[Mismatch], old: list[str], side: int) -> range:
    before, after = min(hunk[0][0].start, _CONTEXT), min(len(old) - hunk[-1][0].stop, _CONTEXT)
    return range(hunk[0][side].start - before, hunk[-1][side].stop + after)


class _Side:
    """The lines of a file before or after a change, and the text that may be shown for those near a hunk."""

    def __init__(self, source: Source | None) -> None:
        self.lines = _lines(source)
        self.suffix = source.path.suffix if source else ""
        self.windows: list[range] = []
        self.safe: dict[int, str] = {}

    def will_show(self, extent: range) -> None:
        start = max(extent.start - LINES_AROUND, 0)
        if self.windows and start <= self.windows[-1].stop:
            start = self.windows.pop().start
        self.windows.append(range(start, extent.stop + LINES_AROUND))


def _mask(sides: list[_Side]) -> None:
    windows = [(side, window) for side in sides for window in side.windows]
    texts = masked_together([("".join(side.lines[each.start : each.stop]), side.suffix) for side, each in windows])
    for (side, window), text in zip(windows, texts, strict=True):
        side.safe.update(enumerate(_lines(Source(Path(), text)), window.start))


def _hunk_lines(hunk: list[Mismatch], old: _Side, new: _Side) -> Iterator[tuple[str, str, str]]:
    """Each line's sign, its text, and the text that may be shown."""
    extents = [_extent(hunk, old.lines, side) for side in (0, 1)]
    header = "@@ -{} +{} @@\n".format(*(f"{extent.start + bool(extent)},{len(extent)}" for extent in extents))
    yield "", header, header
    done = extents[0].start
    for removed, added in (*hunk, (range(extents[0].stop, 0), range(0))):
        for sign, side, lines in ((" ", old, range(done, removed.start)), ("-", old, removed), ("+", new, added)):
            yield from ((sign, side.lines[at], side.safe[at]) for at in lines)
        done = removed.stop


def _file_name(side: str, path: Path, root: Path) -> str:
    name = shown(path)
    if os.path.isabs(name) and root in path.parents:
        name = path.relative_to(root).as_posix()
    name = name if os.path.isabs(name) else f"{side}/{name}"
    if name.isprintable() and not set(name) & set('"\\'):
        return name + ("\t" if " " in name else "")
    return (
        '"'
        + "".join(
            chr(byte) if 31 < byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name)
        )
        + '"'
    )


def print_diff(terminal: Terminal, changes: Sequence[Change], root: Path) -> bool:
    """Returns whether anything was hidden."""
    hid = False
    changes = [change for change in changes if change.before or change.after]  # Bytes have no lines to show.
    pairs = [(_Side(change.before), _Side(change.after)) for change in changes]
    hunks_of = [_hunks(old.lines, new.lines) for old, new in pairs]
    for pair, hunks in zip(pairs, hunks_of, strict=True):
        for hunk in hunks:
            for index, side in enumerate(pair):
                side.will_show(_extent(hunk, pair[0].lines, index))
    _mask([side for pair in pairs for side in pair])
    for change, (old, new), hunks in zip(changes, pairs, hunks_of, strict=True):
        names = [
            _file_name(side, change.path, root) if source else "/dev/null"
            for side, source in (("a", change.before), ("b", change.after))
        ]
        pieces = [
            terminal.paint(f"{mark} {name}", "bold") + "\n" for mark, name in zip(("---", "+++"), names, strict=True)
        ]
        for hunk in hunks:
            for sign, raw, text in _hunk_lines(hunk, old, new):
                text = _CONTROL.sub(lambda control: printable(control[0]), text)
                hid |= text != raw
                body = text.removesuffix("\n")
                if terminal.is_interactive:
                    body = "\t".join(map(printable, body.removesuffix("\r").split("\t")))
                pieces.append(terminal.paint(sign + body, _STYLES.get(sign or "@", "")) + "\n")
                if not text.endswith("\n"):
                    pieces.append("\\ No newline at end of file\n")
        if len(pieces) > 2:
            terminal.write("".join(pieces))
    return hid
