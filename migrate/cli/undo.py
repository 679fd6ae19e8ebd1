"""`migrate undo`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from migrate.cli.options import Write
from migrate.model.source import RefusedError
from migrate.model.text import counted, listed, shown
from migrate.report import terminal

if TYPE_CHECKING:
    from migrate.changes.journal import History, Journal, RecordedRun

_MOST_FILES = 20  # An unpacked bundle has thousands.
_TIME_IN_NAME = len("20250101-120000")  # A record's name begins with the time of its run.


def undo(
    list_runs: Annotated[bool, typer.Option("--list", help="Show the runs that are on record.")] = False,
    write: Write = False,
) -> None:
    """Take back the last write in this project.

    \b
    Examples:
      migrate undo          show what would change
      migrate undo --write  take it back; again for the run before
      migrate undo --list   show the runs
    """
    from migrate.changes.commit import clear_up_after_kill
    from migrate.changes.journal import Journal
    from migrate.changes.undo import concerns
    from migrate.workspace.workspace import open_workspace

    if list_runs and write:
        raise typer.BadParameter("--write cannot be combined with --list.")
    workspace = open_workspace()
    journal = Journal(workspace.machine)
    history = journal.history()
    waiting = [run for run in history.runs if not run.is_undone]
    run = next((run for run in waiting if concerns(run, workspace.root)), None)
    if list_runs:
        _print_runs(history, run, journal.plain_backups())
        return
    for newest in history.unreadable[:1]:
        if not run or newest.name[:_TIME_IN_NAME] >= run.name[:_TIME_IN_NAME]:
            raise RefusedError(
                f"The last run's record is damaged, or a newer version wrote it. Upgrade, or delete {newest}"
            )
    err = terminal.err()
    if waiting and waiting[0] is not run:
        err.paragraph(f"The last write was in another project. To undo that one, go to {waiting[0].directory}")
    if run:
        _undo_run(journal.upgraded(run), journal, workspace.root, write)
        return
    if write:
        # A run of format 2 that was killed before its record was whole left no other sign.
        clear_up_after_kill(workspace.machine)
    err.line("Nothing to undo here.")
    for folder in journal.plain_backups()[:1]:
        err.paragraph(f"An earlier version kept only backups, to be copied back by hand. The last is {folder}")


def _undo_run(run: "RecordedRun", journal: "Journal", root: Path, write: bool) -> None:
    from migrate.changes.undo import changed_keys, private_paths, reversal, undo
    from migrate.report.diff import print_diff

    err = terminal.err()
    title = f"`migrate {run.command}` of {_when(run.time)}"
    private = private_paths(run, journal.machine)
    if write:
        outcome = undo(run, journal)
        removed, restored, style = "Removed", "Restored", "green"
        ending = f"Undid {title}."
    else:
        outcome = reversal(run, journal)
        removed, restored, style = "Would remove", "Would restore", ""
        ending = f"Nothing has been written yet: add --write to undo {title}."
        print_diff(terminal.out(), [change for change in outcome.changes if change.path not in private], root)
    for change in outcome.changes[:_MOST_FILES]:
        line = f"{restored} {shown(change.path)}"
        if change.content is None:
            line = f"{removed} {shown(change.path)}"
        elif change.path in private and change.before and change.after:
            keys = changed_keys(run, change.path, journal.machine)
            if keys:
                line += f": {listed(keys)}"
        err.line(line, style)
    if rest := outcome.changes[_MOST_FILES:]:
        err.line(f"... and {counted(len(rest), 'more file')}")
    for note in outcome.notes:
        err.paragraph(note)
    if not outcome.changes and not outcome.notes:
        err.paragraph(f"Nothing is left of what {title} wrote.")
    err.paragraph(ending)


def _print_runs(history: "History", next_run: "RecordedRun | None", plain_backups: list[Path]) -> None:
    rows = []
    for run in history.runs:
        state = ""
        if run is next_run:
            state = "next"
        elif run.is_undone:
            state = "undone"
        files = [shown(Path(file.path)) for file in run.files]
        rows.append([_when(run.time), run.command, state, listed(files)])
    for state, folders in (("unreadable", history.unreadable), ("backup only", plain_backups)):
        rows += [[_when(folder.stat().st_mtime), "", state, str(folder)] for folder in folders]
    if rows:
        terminal.out().table(["When", "Command", "Undo", "Files"], ((cells, "") for cells in rows))
    else:
        terminal.err().line("No run is on record.")


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
