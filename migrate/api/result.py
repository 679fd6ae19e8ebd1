"""What the API returns and raises: plain data, masked as the command line masks it."""

import io
from pathlib import Path
from typing import NamedTuple

from migrate.model.outcome import Outcome, Status
from migrate.report.findings import FindingRecord, record_of
from migrate.report.terminal import Terminal, safe


class MigrateError(Exception):
    """A missing file, an unreadable source, a bad option or a write that failed: where the command exits with 2."""


class Completed(NamedTuple):
    """What the command line prints from. It is not masked, so it never leaves the program."""

    outcome: Outcome
    root: Path
    ok: bool
    backups: list[Path] | None = None  # None if writing was not asked for.
    target: Path | None = None  # Of `convert`. None if `--check` found no other client's config.
    scope: str = ""  # Of the target.
    entries: str = ""


class Result:
    """What a call found, and what it wrote or would write.

    ok: whether the command would exit with 0.
    findings: every problem, repaired or not.
    diff: a unified diff, with paths as seen from the directory of the call.
    changed_files: the absolute paths of the files in the plan.
    written: whether those files were written.
    variables: the names of the environment variables that the user has to set.
    next_steps: the advice that the command prints.
    """

    def __init__(self, completed: Completed) -> None:
        from migrate.report.diff import changes_to_show, print_diff

        outcome = completed.outcome
        diff = io.StringIO(newline="")
        print_diff(Terminal(diff), changes_to_show(outcome), completed.root)
        self.ok = completed.ok
        self.findings = [_escaped(record_of(finding)) for finding in outcome.findings]
        self.diff = diff.getvalue()
        self.changed_files = [change.path for change in outcome.changes]
        self.written = completed.backups is not None and bool(outcome.changes)
        self.variables = [safe(variable.name) for variable in outcome.variables]
        self.next_steps = [safe(str(note)) for note in outcome.notes]

    def __repr__(self) -> str:
        counts = f"findings={len(self.findings)}, changed_files={len(self.changed_files)}"
        return f"<{type(self).__name__} ok={self.ok}, written={self.written}, {counts}>"


class ConvertResult(Result):
    """A `Result` with two more attributes.

    servers: the name of each server in the sources, and what became of it.
    entries: the text that the formats `json` and `add-json` print. It is not masked, since it has to work.
    """

    def __init__(self, completed: Completed) -> None:
        super().__init__(completed)
        results = completed.outcome.server_results
        self.servers: list[tuple[str, Status]] = [(safe(server.name), server.status) for server in results]
        self.entries = completed.entries


def _escaped(record: FindingRecord) -> FindingRecord:
    return record._replace(server=record.server and safe(record.server), message=safe(record.message))
