"""The summary of a run, which goes to standard error."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from migrate.model.finding import Finding, label
from migrate.model.next_step import Message
from migrate.model.outcome import Conflict, Outcome, ServerResult
from migrate.model.text import counted, listed, shown, shown_line
from migrate.report.ending import Row, print_ending
from migrate.report.findings import print_text
from migrate.report.terminal import SEVERITY_STYLES, Terminal, safe
from migrate.secrets.mask import masked_field

NOT_WRITTEN = "Nothing has been written yet: add --write to apply this."
NO_OTHER_CLIENT = "No other client has a config here, so there is nothing to keep in step."
_STATUS_STYLES = {
    "added": "green",
    "replaced": "green",
    "conflict": "red",
    "left out": "red",
    "disabled": "yellow",
    "removed": "red",
    "outdated": "yellow",
}
_REASONS = {"disabled": "left out; see --include-disabled", "excluded": "by .migrate.toml"}
_LONGEST_SOURCE = 36
_MOST_ITEMS = 7
_TWO_LINES = 155


def short_name(path: Path) -> str:
    """A user-level file's path would fill the row, so only its end is shown."""
    name = shown(path)
    if len(name) <= _LONGEST_SOURCE:
        return name
    end = name[4 - _LONGEST_SOURCE :]
    return ".../" + end.split("/", 1)[-1]


def result_of(server: ServerResult) -> tuple[str, str]:
    """The result in words, and its style."""
    text: str = server.status
    if reason := server.reason or _REASONS.get(server.status):
        text += f" ({reason})"
    return text, _STATUS_STYLES.get(server.status, "")


def _rows(outcome: Outcome) -> Iterator[Row]:
    severities: dict[tuple[Path, str | None], dict[str, str]] = {}  # For each server, by rule.
    for finding in _problems(outcome):
        severities.setdefault((finding.source.path, finding.server), {})[finding.rule] = finding.severity
    for server in outcome.server_results:
        line, _ = server.source.position(server.offset)
        result, style = result_of(server)
        rules = severities.get((server.source.path, server.written_name))
        if rules and result == server.status:
            severity = "error" if "error" in rules.values() else "warning"
            result += f" ({severity}: {listed(rules, 2)})"
            style = SEVERITY_STYLES[severity]
        yield Row(server.name, f"{short_name(server.source.path)}:{line}", result, style, server.status == "duplicate")


def _repairs(outcome: Outcome) -> list[str]:
    """One sentence for each kind of repair, which starts with the servers or lines that it changed."""
    subjects: dict[str, dict[str, None]] = {}
    for finding in outcome.findings:
        if not finding.applied:
            continue
        subject = shown_line(finding.source, finding.offset)
        if finding.server is not None and outcome.server_results:
            subject = finding.server  # The table says where it is from.
        elif finding.server is not None:
            subject += f" {finding.server}"
        subjects.setdefault(f"{finding.text} [{finding.rule}]", {})[subject] = None
    return [f"{listed(names)}: {text}" for text, names in subjects.items()]


def print_conflict(terminal: Terminal, conflict: Conflict) -> None:
    terminal.heading(f"Conflict: {conflict.name}")
    paths = [short_name(conflict.theirs_in), short_name(conflict.ours_in)]
    width = max(map(len, paths))
    for field, ours, theirs, in_secrets in conflict.differences:
        if in_secrets:
            terminal.line(f"  {label(field)} holds another secret")
            continue
        terminal.line(f"  {label(field)}")
        for path, value in zip(paths, (theirs, ours), strict=True):
            text = "not set" if value is None else masked_field(field, value)
            terminal.paragraph(text, f"    {safe(path).ljust(width)}  ")
        if masked_field(field, ours) == masked_field(field, theirs):
            terminal.paragraph(_hidden_difference(ours, theirs), "    ")


def _hidden_difference(ours: object, theirs: object) -> str:
    """Says where two values differ that look the same once they are masked."""
    if isinstance(ours, str) and isinstance(theirs, str):
        position = len(os.path.commonprefix([ours, theirs])) + 1  # noqa: RUF071  # They are no paths.
        return f"The values may be secrets, and first differ at character {position}. Compare them in the files."
    return "The hidden parts differ, and may be secrets. Compare them in the files."


def _print_details(terminal: Terminal, outcome: Outcome) -> None:
    if outcome.server_results:
        terminal.line()
        for path, title in outcome.clients.items():
            terminal.paragraph(f"Read {shown(path)} ({title})")
    terminal.bullets("Changes, and why", _repairs(outcome))
    print_notes(terminal, outcome, excerpts=not outcome.server_results)
    if outcome.variables:
        terminal.heading("Variables to set")
        for variable in outcome.variables:
            name = variable.name
            if variable.optional:
                name += " (optional)"
            terminal.paragraph(f"{name}: {variable.purpose}", "- ")
        where = 'Set them in your shell, or under "env" in ~/.claude/settings.json; not in .env or project settings.'
        terminal.paragraph(where)


def print_notes(terminal: Terminal, outcome: Outcome, *, excerpts: bool) -> None:
    if notes := [finding for finding in outcome.findings if finding.severity == "note" and not finding.applied]:
        terminal.heading("Good to know")
        print_text(terminal, notes, excerpts=excerpts)


def _problems(outcome: Outcome) -> list[Finding]:
    return [finding for finding in outcome.findings if finding.severity != "note" and not finding.applied]


def print_problems(terminal: Terminal, outcome: Outcome) -> None:
    if problems := _problems(outcome):
        terminal.heading("Needs your attention")
        print_text(terminal, problems, excerpts=not outcome.server_results)
    for conflict in outcome.conflicts:
        print_conflict(terminal, conflict)


def failures(outcome: Outcome) -> list[str]:
    errors = (finding for finding in _problems(outcome) if finding.severity == "error")
    return list(dict.fromkeys(f"{each.server or shown(each.source.path)}: {each.message}" for each in errors))


def print_summary(
    terminal: Terminal,
    outcome: Outcome,
    steps: Sequence[Message] = (),
    backups: Sequence[Path] | None = None,
    verdict: Message = "",
) -> None:
    """`steps` come before the outcome's own notes. With `backups`, even none, the changes have been written."""

    def last(terminal: Terminal) -> None:
        if backups is not None and outcome.changes:
            _print_written(terminal, outcome, backups)
        if verdict:
            terminal.paragraph(verdict)

    _print_details(terminal, outcome)
    rows = list(_rows(outcome))
    failed = failures(outcome) if rows else []
    problems = partial(print_problems, outcome=outcome)
    print_ending(terminal, "From", rows, [*steps, *outcome.notes], failed, problems, last)


def _print_written(terminal: Terminal, outcome: Outcome, backups: Sequence[Path]) -> None:
    terminal.line()
    unpacked = {change.path for change in outcome.changes if change.binary is not None}
    if len(unpacked) > 1:
        terminal.line(f"Wrote {counted(len(unpacked), 'file')} in {os.path.commonpath(list(unpacked))}", "green")
    for change in outcome.changes:
        if change.content is None:
            terminal.line(f"Removed {shown(change.path)}", "green")
        elif len(unpacked) < 2 or change.path not in unpacked:
            terminal.line(f"Wrote {shown(change.path)}", "green")
    if backups:
        terminal.line(f"Backup: {os.path.commonpath(backups)}")
    terminal.line("`migrate undo --write` takes it back.")


def print_brief(terminal: Terminal, outcome: Outcome, headline: str, steps: Sequence[Message]) -> None:
    """What a hook says when it stops a commit: no diff, and never more than one screen."""
    from textwrap import shorten

    pending: dict[str, list[str]] = {}
    for server in outcome.server_results:
        if server.status in ("added", "replaced", "changed", "renamed", "removed"):
            pending.setdefault(f"{server.status} {server.reason}".strip(), []).append(server.name)
    items = failures(outcome) + [f"{listed(names)}: to be {result}" for result, names in pending.items()]
    terminal.paragraph(headline)
    for item in items[:_MOST_ITEMS]:
        terminal.paragraph(shorten(safe(item), _TWO_LINES, placeholder=" ..."), "- ")
    if len(items) > _MOST_ITEMS:
        terminal.line(f"- And {len(items) - _MOST_ITEMS} more.")
    for step in steps:
        terminal.paragraph(step)
