"""The account of a run that goes to standard error."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.model.finding import Finding, label
from migrate.model.next_step import Message
from migrate.model.outcome import Conflict, Outcome, ServerResult
from migrate.model.source import InputError, RefusedError
from migrate.model.text import counted, listed, shown, shown_line
from migrate.report.ending import Ending, Row, print_ending
from migrate.report.findings import excerpt, place, print_text
from migrate.report.terminal import SEVERITY_STYLES, Terminal, safe
from migrate.secrets.mask import masked_field

NOT_WRITTEN = "Nothing has been written yet: add --write to apply this."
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


def print_refusal(terminal: Terminal, error: RefusedError) -> None:
    message, *details = error.args
    where = f"{place(error.source, error.offset)}: " if isinstance(error, InputError) else ""
    terminal.paragraph(f"{where}{message}", "error: ", style="red")
    if isinstance(error, InputError) and terminal.is_interactive:
        excerpt(terminal, error.source, error.offset)
    for detail in details:
        terminal.line(f"  {detail}")


def short_name(path: Path) -> str:
    """A user-level file's path would fill the row, so only its end is shown."""
    name = shown(path)
    return name if len(name) <= _LONGEST_SOURCE else f".../{name[4 - _LONGEST_SOURCE :].split('/', 1)[-1]}"


def result_of(fate: ServerResult) -> tuple[str, str]:
    """In words, and its style."""
    reason = fate.reason or _REASONS.get(fate.status, "")
    return f"{fate.status} ({reason})" if reason else fate.status, _STATUS_STYLES.get(fate.status, "")


def _rows(outcome: Outcome, problems: Sequence[Finding]) -> Iterator[Row]:
    rules: dict[tuple[Path, str | None], dict[str, str]] = {}
    for finding in problems:
        rules.setdefault((finding.source.path, finding.server), {})[finding.rule] = finding.severity
    for fate in outcome.server_results:
        origin = f"{short_name(fate.source.path)}:{fate.source.position(fate.offset)[0]}"
        result, style = result_of(fate)
        if result == fate.status and (left := rules.get((fate.source.path, fate.written_name))):
            severity = "error" if "error" in left.values() else "warning"
            result, style = f"{result} ({severity}: {listed(left, 2)})", SEVERITY_STYLES[severity]
        yield Row(fate.name, origin, result, style, fate.status == "duplicate")


def _print_repairs(terminal: Terminal, findings: list[Finding], by_file: bool) -> None:
    subjects: dict[str, dict[str, None]] = {}
    for finding in findings:
        where = shown_line(finding.source, finding.offset)
        subject = where if finding.server is None else f"{where} {finding.server}" if by_file else finding.server
        subjects.setdefault(f"{finding.text} [{finding.rule}]", {})[subject] = None
    for text, names in subjects.items():
        terminal.paragraph(f"{listed(names)}: {text}", "- ")


def print_conflict(terminal: Terminal, conflict: Conflict) -> None:
    terminal.heading(f"Conflict: {conflict.name}")
    paths = [short_name(conflict.theirs_in), short_name(conflict.ours_in)]
    for field, ours, theirs, in_secrets in conflict.differences:
        terminal.line(f"  {label(field)}{' holds another secret' * in_secrets}")
        for path, value in () if in_secrets else zip(paths, (theirs, ours), strict=True):
            text = masked_field(field, value)
            terminal.paragraph("not set" if value is None else text, f"    {safe(path).ljust(max(map(len, paths)))}  ")
        if not in_secrets and masked_field(field, ours) == masked_field(field, theirs):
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
    if repairs := [finding for finding in outcome.findings if finding.applied]:
        terminal.heading("Changes, and why")
        _print_repairs(terminal, repairs, not outcome.server_results)
    if notes := [finding for finding in outcome.findings if finding.severity == "note" and not finding.applied]:
        terminal.heading("Good to know")
        print_text(terminal, notes, excerpts=not outcome.server_results)
    if outcome.variables:
        terminal.heading("Variables to set")
        for variable in outcome.variables:
            terminal.paragraph(f"{variable.name}{' (optional)' if variable.optional else ''}: {variable.purpose}", "- ")
        where = 'Set them in your shell, or under "env" in ~/.claude/settings.json; not in .env or project settings.'
        terminal.paragraph(where)


def problems_of(outcome: Outcome) -> list[Finding]:
    return [finding for finding in outcome.findings if finding.severity != "note" and not finding.applied]


def print_problems(terminal: Terminal, outcome: Outcome) -> None:
    if problems := problems_of(outcome):
        terminal.heading("Needs your attention")
        print_text(terminal, problems, excerpts=not outcome.server_results)
    for conflict in outcome.conflicts:
        print_conflict(terminal, conflict)


def failures(outcome: Outcome) -> list[str]:
    errors = (finding for finding in problems_of(outcome) if finding.severity == "error")
    return list(dict.fromkeys(f"{each.server or shown(each.source.path)}: {each.message}" for each in errors))


def print_summary(
    terminal: Terminal,
    outcome: Outcome,
    steps: Sequence[Message] = (),
    backups: Sequence[Path] | None = None,
    verdict: str = "",
) -> None:
    """`steps` come before the outcome's own notes. With `backups`, even none, the changes have been written."""

    def last(terminal: Terminal) -> None:
        if backups is not None and outcome.changes:
            print_written(terminal, outcome, backups)
        if verdict:
            terminal.paragraph(verdict)

    _print_details(terminal, outcome)
    rows = list(_rows(outcome, problems_of(outcome)))
    ending = Ending(["Server", "From", "Result"], rows, [*steps, *outcome.notes], failures(outcome) if rows else ())
    print_ending(terminal, ending, lambda terminal: print_problems(terminal, outcome), last)


def print_written(terminal: Terminal, outcome: Outcome, backups: Sequence[Path]) -> None:
    terminal.line()
    unpacked = {change.path for change in outcome.changes if change.binary is not None}
    if len(unpacked) > 1:
        terminal.line(f"Wrote {counted(len(unpacked), 'file')} in {os.path.commonpath(list(unpacked))}", "green")
    for change in (each for each in outcome.changes if len(unpacked) < 2 or each.path not in unpacked):
        terminal.line(f"{'Wrote' if change.content is not None else 'Removed'} {shown(change.path)}", "green")
    if backups:
        terminal.line(f"Backup: {os.path.commonpath(backups)}")
    terminal.line("`migrate undo --write` takes it back.")


def tally(outcome: Outcome, fix: str = "migrate fix") -> str:
    files = counted(outcome.file_count, "file")
    left = [finding for finding in outcome.findings if not finding.applied]
    if not left:
        nothing = "Found no Claude Code config to look at. To find a server that is missing, run: migrate doctor"
        return f"No problems in {files}." if outcome.file_count else nothing
    text = f"{counted(outcome.count('error'), 'error')} and {counted(outcome.count('warning'), 'warning')} in {files}."
    safe, unsafe = (sum(finding.fix == kind for finding in left) for kind in ("safe", "unsafe"))
    if safe:
        return f"{text} `{fix} --write` repairs {safe}" + (f", and {unsafe} more with --unsafe." if unsafe else ".")
    return f"{text} `{fix} --unsafe` has a guess for {unsafe}." if unsafe else text
