"""`migrate undo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from migrate.cli.options import Write
from migrate.model.source import RefusedError
from migrate.model.text import counted, listed, shown

if TYPE_CHECKING:
    from migrate.changes.journal import History, Record
    from migrate.model.outcome import Outcome

_MOST_FILES = 20  # An unpacked bundle has thousands.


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
    from migrate.changes import journal
    from migrate.changes import undo as undoing
    from migrate.changes.commit import clear_up_after_kill
    from migrate.report import terminal
    from migrate.workspace.discovery import project_root

    if list_runs and write:
        raise typer.BadParameter("--write cannot be combined with --list.")
    root, history, err = project_root(Path.cwd()), journal.history(), terminal.err()
    waiting = [record for record in history.records if not record.is_undone]
    record = next((record for record in waiting if undoing.concerns(record, root)), None)
    if list_runs:
        _print_runs(history, record)
        return
    if history.unreadable and history.unreadable[0].name[:15] >= (record.name[:15] if record else ""):
        raise RefusedError(
            f"The last run's record is damaged, or a newer version wrote it. Upgrade, or delete {history.unreadable[0]}"
        )
    if waiting and waiting[0] is not record:
        err.paragraph(f"The last write was in another project. To undo that one, go to {waiting[0].directory}")
    if not record:
        if write:
            clear_up_after_kill()  # A run of format 2 that was killed before its record was whole left no other sign.
        err.line("Nothing to undo here.")
        for folder in journal.plain_backups()[:1]:
            err.paragraph(f"An earlier version kept only backups, to be copied back by hand. The last is {folder}")
        return
    record = journal.upgraded(record)
    outcome = undoing.undo(record) if write else undoing.reversal(record)
    run = f"`migrate {record.command}` of {_when(record.time)}"
    _print_changes(outcome, record, root, write)
    for note in outcome.notes:
        err.paragraph(note)
    if not outcome.changes and not outcome.notes:
        err.paragraph(f"Nothing is left of what {run} wrote.")
    err.paragraph(f"Undid {run}." if write else f"Nothing has been written yet: add --write to undo {run}.")


def _when(seconds: float) -> str:
    import time

    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def _print_changes(outcome: "Outcome", record: "Record", root: Path, is_written: bool) -> None:
    from migrate.changes.undo import changed_keys, private_paths
    from migrate.report import terminal
    from migrate.report.diff import print_diff

    private = private_paths(record)
    if not is_written:
        print_diff(terminal.out(), [change for change in outcome.changes if change.path not in private], root)
    for change in outcome.changes[:_MOST_FILES]:
        verbs = ("Would remove", "Removed") if change.content is None else ("Would restore", "Restored")
        line = f"{verbs[is_written]} {shown(change.path)}"
        is_hidden = change.path in private
        if is_hidden and change.before and change.after and (keys := changed_keys(record, change.path)):
            line += f": {listed(keys)}"
        terminal.err().line(line, "green" * is_written)
    if rest := outcome.changes[_MOST_FILES:]:
        terminal.err().line(f"... and {counted(len(rest), 'more file')}")


def _print_runs(history: "History", following: "Record | None") -> None:
    from migrate.changes.journal import plain_backups
    from migrate.report import terminal

    def row(record: "Record") -> list[str]:
        state = "next" if record is following else "undone" if record.is_undone else ""
        return [_when(record.time), record.command, state, listed([shown(Path(file.path)) for file in record.files])]

    rows = list(map(row, history.records))
    for state, folders in (("unreadable", history.unreadable), ("backup only", plain_backups())):
        rows += [[_when(folder.stat().st_mtime), "", state, str(folder)] for folder in folders]
    if rows:
        terminal.out().table(["When", "Command", "Undo", "Files"], ((cells, "") for cells in rows))
    else:
        terminal.err().line("No run is on record.")
