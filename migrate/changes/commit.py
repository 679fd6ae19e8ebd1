"""Carries out a plan: waits for other runs, records it in the journal, writes it, and clears up after a kill.

New content is staged beside each file. Then the files are replaced one by one: restrictions first, destinations next
and removals last. So after a kill every file is whole, and every server is in at least one of them.

While a run writes, the file `unfinished` in the state directory lists its paths. The next command that finds it removes
the staged `.migrate-*.tmp` files, a half-written record and an abandoned `~/.claude.json.lock`. That lock counts as
abandoned only after 10 seconds, so `migrate run` and `migrate headers`, which Claude Code waits for, skip this step.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from migrate.changes.disk import ChangedError, HalfWrittenError, clear_leftovers, has_changed, write_all
from migrate.changes.journal import Journal
from migrate.changes.locks import claude_codes_lock, our_turn
from migrate.changes.state import state_directory, unfinished_file
from migrate.claude.places import is_state_file
from migrate.model.machine import Machine
from migrate.model.outcome import Outcome
from migrate.model.source import RefusedError
from migrate.model.text import shown

_RETRIES = 4


def carry_out(
    plan: Callable[[], Outcome], machine: Machine, command: str | None, *, joins_last: bool = False
) -> tuple[Outcome, list[Path]]:
    """Returns the plan that was written, and where the old text is kept. It plans again if another writer came first.

    The journal records the write under the name of its `command`. With None, the write cannot be undone.
    With `joins_last`, one `undo` takes back this write and the one that the same command has just made.
    """
    outcome = plan()
    if not outcome.changes:
        return outcome, []
    with writing(_paths(outcome), machine) as journal:
        if any(map(has_changed, outcome.changes)):
            outcome = plan()
        retries = _RETRIES
        while True:
            _note_unfinished(_paths(outcome), machine)
            try:
                if command is not None and outcome.changes:
                    return _write_with_record(outcome, journal, command, joins_last)
                write_all(outcome.changes)
                return outcome, []
            except ChangedError as error:
                # A running Claude Code rewrites its state file at will.
                if not retries or not is_state_file(error.path):
                    raise
            retries -= 1
            outcome = plan()


@contextmanager
def writing(paths: Sequence[Path], machine: Machine) -> Iterator[Journal]:
    """Keeps other runs out, and ends by clearing up after this one and any that was killed."""
    journal = Journal(machine)
    with our_turn(paths, machine):
        _note_unfinished(paths, machine)
        try:
            yield journal
        finally:
            _clear_up(paths, journal)


def clear_up_after_kill(machine: Machine) -> None:
    """Does not wait: a run that holds the lock is alive, and will clear up itself."""
    with suppress(RefusedError), our_turn(_unfinished(machine), machine, patience=0):
        for path in filter(is_state_file, _unfinished(machine)):
            with suppress(OSError), claude_codes_lock(path):
                pass  # Taking Claude Code's lock removes the one that the killed run left.
        _clear_up([], Journal(machine))


def _paths(outcome: Outcome) -> list[Path]:
    return [change.path for change in outcome.changes]


def _note_unfinished(paths: Sequence[Path], machine: Machine) -> None:
    with suppress(OSError), open(unfinished_file(machine), "ab") as file:
        file.write(b"".join(os.fsencode(machine.directory / path) + b"\0" for path in paths))


def _unfinished(machine: Machine) -> list[Path]:
    try:
        names = os.fsdecode(unfinished_file(machine).read_bytes())
    except OSError:
        return []
    return [Path(name) for name in names.split("\0")[:-1]]


def _clear_up(paths: Sequence[Path], journal: Journal) -> None:
    clear_leftovers({*paths, *_unfinished(journal.machine)})
    with suppress(OSError):
        journal.prune()
    with suppress(OSError):
        unfinished_file(journal.machine).unlink()


def _write_with_record(
    outcome: Outcome, journal: Journal, command: str, joins_last: bool
) -> tuple[Outcome, list[Path]]:
    run = journal.describe(outcome.changes, command, joins_last=joins_last)
    try:
        journal.store(run)  # Before the write, so that a run that is killed half way can be undone too.
    except OSError as error:
        cause = f"{shown(state_directory(journal.machine))} cannot be written: {error.strerror}."
        if any(change.original is not None for change in outcome.changes):
            raise RefusedError(f"{cause} Nothing was changed.") from error
        write_all(outcome.changes)  # New files need no backup, so a read-only home does not stop them.
        return outcome._replace(notes=[*outcome.notes, f"{cause} So this run cannot be undone."]), []
    try:
        write_all(outcome.changes)
    except BaseException as error:
        if not isinstance(error, HalfWrittenError) and not joins_last:
            journal.forget(run.name)
        raise
    return outcome, [journal.file_of(run) for file in run.files if file.before]
