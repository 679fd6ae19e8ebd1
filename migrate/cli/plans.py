"""Shows a plan that is not being written."""

from pathlib import Path

from migrate.model.outcome import Outcome
from migrate.report import terminal
from migrate.report.diff import print_diff


def preview(outcome: Outcome, root: Path) -> None:
    # `git apply` refuses a whole diff that names a file of git's own, such as its list of ignored files.
    changes = [change for change in outcome.changes if change.path.parts[-2:] != ("info", "exclude")]
    if changes and print_diff(terminal.out(), changes, root):
        terminal.err().paragraph("The diff hides secrets, so `git apply` cannot use it.")
