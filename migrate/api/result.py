"""What the API returns and raises. Its text is masked as the command line masks it."""

import io
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.model.outcome import Outcome, Status
from migrate.model.source import RefusedError
from migrate.report.findings import FindingRecord, record_of, refusal_lines
from migrate.report.terminal import Terminal, safe

if TYPE_CHECKING:
    from migrate.convert.sources import Sources


class MigrateError(Exception):
    """A missing file, an unreadable source, a bad option or a write that failed: where the command exits with 2."""

    refusal: RefusedError  # For the command line. It is not masked.

    def __reduce__(self) -> tuple[object, ...]:
        """Only the message goes to another process."""
        return MigrateError, self.args


def error_for(refusal: RefusedError) -> MigrateError:
    error = MigrateError("\n".join(safe(str(line)) for line in refusal_lines(refusal)))
    error.refusal = refusal
    return error


class Result:
    """What a call found, and what it wrote or would write.

    `ok` says whether the command would exit with 0, `changed_files` has absolute paths, and `written` says whether
    they were written. `outcome`, `directory`, `root` and `backups` are internal, and `outcome` is not masked.
    """

    def __init__(
        self, outcome: Outcome, directory: Path, root: Path, *, ok: bool, backups: list[Path] | None = None
    ) -> None:
        self.ok = ok
        self.changed_files = [change.path for change in outcome.changes]
        self.written = backups is not None and bool(outcome.changes)
        self.outcome = outcome
        self.directory = directory
        self.root = root
        self.backups = backups

    @cached_property
    def findings(self) -> list[FindingRecord]:
        """Every problem, repaired or not."""
        return list(map(record_of, self.outcome.findings))

    @cached_property
    def diff(self) -> str:
        """A unified diff, with paths as seen from the directory of the call."""
        from migrate.report.diff import changes_to_show, print_diff

        text = io.StringIO(newline="")
        print_diff(Terminal(text), changes_to_show(self.outcome), self.root, self.directory)
        return text.getvalue()

    @property
    def variables(self) -> list[str]:
        """The environment variables that the changed servers refer to, and the user has to set."""
        return [variable.name for variable in self.outcome.variables]

    @property
    def next_steps(self) -> list[str]:
        """The advice that the command prints."""
        return [safe(str(note)) for note in self.outcome.notes]

    def __repr__(self) -> str:
        counts = f"findings={len(self.outcome.findings)}, changed_files={len(self.changed_files)}"
        return f"<{type(self).__name__} ok={self.ok}, written={self.written}, {counts}>"


class ConvertResult(Result):
    """`entries` is what the formats `json` and `add-json` print. It is not masked, since it has to work."""

    entries = ""
    sources: "Sources | None" = None  # For the command line. None if `check=True` found no other client's config.

    @property
    def servers(self) -> list[tuple[str, Status]]:
        """The name of each server in the sources, and what became of it."""
        return [(safe(server.name), server.status) for server in self.outcome.server_results]
