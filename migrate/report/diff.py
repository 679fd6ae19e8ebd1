"""Unified diffs. One in which nothing had to be hidden applies with `git apply`."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from migrate.model.compare import Mismatch, mismatches
from migrate.model.outcome import Change, Outcome
from migrate.model.source import Source
from migrate.model.text import printable, shown
from migrate.report.terminal import LINES_AROUND, Terminal, err, out
from migrate.secrets.mask import masked_together

_CONTEXT = 3
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_STYLES = {"+": "green", "-": "red", " ": ""}


class _Side:
    """The lines of a file before or after a change, and the masked text of those near a hunk."""

    def __init__(self, source: Source | None) -> None:
        self.lines: list[str] = []
        self.suffix = ""
        self.windows: list[range] = []  # The lines to mask.
        self.masked: dict[int, str] = {}
        if source:
            byte_order_mark = "\ufeff" if source.encoding == "utf-8-sig" else ""
            self.lines = _lines(byte_order_mark + source.text)
            self.suffix = source.path.suffix

    def will_show(self, lines: range) -> None:
        start = max(lines.start - LINES_AROUND, 0)
        if self.windows and start <= self.windows[-1].stop:
            start = self.windows.pop().start
        self.windows.append(range(start, lines.stop + LINES_AROUND))


class _FileDiff:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.old = _Side(change.before)
        self.new = _Side(change.after)
        self.hunks = [self._hunk(group) for group in _near_each_other(mismatches(self.old.lines, self.new.lines))]

    def _hunk(self, group: list[Mismatch]) -> tuple[str, list[tuple[str, _Side, range]]]:
        """The `@@` line, and each run of lines with its sign."""
        first_old, first_new = group[0]
        last_old, last_new = group[-1]
        before = min(first_old.start, _CONTEXT)
        after = min(len(self.old.lines) - last_old.stop, _CONTEXT)
        old_lines = range(first_old.start - before, last_old.stop + after)
        new_lines = range(first_new.start - before, last_new.stop + after)
        self.old.will_show(old_lines)
        self.new.will_show(new_lines)
        runs = []
        done = old_lines.start
        for removed, added in group:
            runs.append((" ", self.old, range(done, removed.start)))
            runs.append(("-", self.old, removed))
            runs.append(("+", self.new, added))
            done = removed.stop
        runs.append((" ", self.old, range(done, old_lines.stop)))
        return f"@@ -{_extent(old_lines)} +{_extent(new_lines)} @@", runs


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _near_each_other(found: Iterable[Mismatch]) -> list[list[Mismatch]]:
    """Mismatches whose context lines touch share a hunk."""
    groups: list[list[Mismatch]] = []
    done = 0
    for removed, added in found:
        if not groups or removed.start - done > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append((removed, added))
        done = removed.stop
    return groups


def _mask(diffs: list[_FileDiff]) -> None:
    """All files are masked together, so that what is a secret in one is hidden in the others."""
    windows = []
    for diff in diffs:
        for side in (diff.old, diff.new):
            windows += [(side, window) for window in side.windows]
    texts = [("".join(side.lines[window.start : window.stop]), side.suffix) for side, window in windows]
    for (side, window), text in zip(windows, masked_together(texts), strict=True):
        side.masked.update(enumerate(_lines(text), window.start))


def _file_name(prefix: str, source: Source | None, name: str) -> str:
    """As git writes it."""
    if source is None:
        return "/dev/null"
    if not os.path.isabs(name):
        name = prefix + name
    if not name.isprintable() or '"' in name or "\\" in name:
        return '"' + "".join(map(_escaped_byte, os.fsencode(name))) + '"'
    if " " in name:
        return name + "\t"
    return name


def _escaped_byte(byte: int) -> str:
    if 31 < byte < 127 and byte not in b'"\\':
        return chr(byte)
    return f"\\{byte:03o}"


def _extent(lines: range) -> str:
    """Lines count from 1, and an empty range names the line before it."""
    if not lines:
        return f"{lines.start},0"
    return f"{lines.start + 1},{len(lines)}"


def _painted_line(terminal: Terminal, sign: str, text: str) -> str:
    body = text.removesuffix("\n")
    if terminal.is_interactive:
        body = "\t".join(map(printable, body.removesuffix("\r").split("\t")))
    line = terminal.paint(sign + body, _STYLES[sign]) + "\n"
    if not text.endswith("\n"):
        line += "\\ No newline at end of file\n"
    return line


def print_diff(terminal: Terminal, changes: Sequence[Change], root: Path) -> bool:
    """Returns whether anything was hidden. A file outside the current directory is named from `root`."""
    has_hidden = False
    diffs = [diff for diff in map(_FileDiff, changes) if diff.hunks]  # Bytes have no lines to show.
    _mask(diffs)
    for diff in diffs:
        name = shown(diff.change.path)
        if os.path.isabs(name):
            name = shown(diff.change.path, root)
        pieces = [
            terminal.paint(f"--- {_file_name('a/', diff.change.before, name)}", "bold") + "\n",
            terminal.paint(f"+++ {_file_name('b/', diff.change.after, name)}", "bold") + "\n",
        ]
        for header, runs in diff.hunks:
            pieces.append(terminal.paint(header, "cyan") + "\n")
            for sign, side, numbers in runs:
                for number in numbers:
                    text = _CONTROL.sub(lambda control: printable(control[0]), side.masked[number])
                    has_hidden |= text != side.lines[number]
                    pieces.append(_painted_line(terminal, sign, text))
        terminal.write("".join(pieces))
    return has_hidden


def changes_to_show(outcome: Outcome) -> list[Change]:
    """`git apply` refuses a whole diff that names a file of git's own, such as its list of ignored files."""
    return [change for change in outcome.changes if change.path.parts[-2:] != ("info", "exclude")]


def preview(outcome: Outcome, root: Path) -> None:
    """Shows a plan that is not being written."""
    changes = changes_to_show(outcome)
    if changes and print_diff(out(), changes, root):
        err().paragraph("The diff hides secrets, so `git apply` cannot use it.")
