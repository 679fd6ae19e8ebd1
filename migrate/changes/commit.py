"""Puts a plan on disk: every file or none, each one whole at every instant."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from migrate.changes import journal
from migrate.changes.backups import state_directory, unfinished_file
from migrate.changes.locks import claude_codes_lock, our_turn
from migrate.changes.staging import (
    clear_leftovers,
    content_of,
    missing_folders,
    mode_of,
    put_in_place,
    real_path,
    remove_if_empty,
    staged,
)
from migrate.claude.places import is_state_file
from migrate.model.machine import Machine
from migrate.model.outcome import Change, Outcome
from migrate.model.source import RefusedError
from migrate.model.text import shown

_ATTEMPTS = 5


class ChangedError(RefusedError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{shown(path)} changed while this ran, so nothing was written. Run the command again.")
        self.path = path


class HalfWrittenError(RefusedError):
    """A write failed, and so did taking it back."""


def carry_out(
    plan: Callable[[], Outcome], machine: Machine | None = None, *, undoable: bool = True, joins_last: bool = False
) -> tuple[Outcome, list[Path]]:
    """Returns the plan that was written, and where the old text is kept. It plans again if another writer came first.

    With `joins_last`, one `undo` takes back this write and the one that the same command has just made.
    """
    outcome = plan()
    if not outcome.changes:
        return outcome, []
    with writing([change.path for change in outcome.changes]):
        if any(map(_has_changed, outcome.changes)):
            outcome = plan()
        attempts = _ATTEMPTS
        while True:
            _note_unfinished(change.path for change in outcome.changes)
            try:
                if undoable and outcome.changes:
                    return _write_with_record(outcome, joins_last)
                write(outcome.changes)
                return outcome, []
            except ChangedError as error:
                attempts -= 1
                # A running Claude Code rewrites its state file at will.
                if not attempts or not is_state_file(error.path):
                    raise
            outcome = plan()


@contextmanager
def writing(paths: Sequence[Path]) -> Iterator[None]:
    """Keeps other runs out, and ends by clearing up after this one and any that was killed."""
    with our_turn(paths):
        _note_unfinished(paths)
        try:
            yield
        finally:
            _clear_up(paths)


def clear_up_after_kill(machine: Machine | None = None) -> None:
    """Does not wait: a run that holds the lock is alive, and will clear up itself."""
    with suppress(RefusedError), our_turn(_unfinished(), patience=0):
        for path in filter(is_state_file, _unfinished()):
            with suppress(OSError), claude_codes_lock(path):
                pass  # Taking Claude Code's lock removes the one that the killed run left.
        _clear_up([])


def _note_unfinished(paths: Iterable[Path]) -> None:
    with suppress(OSError), open(unfinished_file(), "ab") as file:
        file.write(b"".join(os.fsencode(path.absolute()) + b"\0" for path in paths))


def _unfinished() -> list[Path]:
    try:
        return [Path(name) for name in os.fsdecode(unfinished_file().read_bytes()).split("\0")[:-1]]
    except OSError:
        return []


def _clear_up(paths: Sequence[Path]) -> None:
    clear_leftovers(map(real_path, {*paths, *_unfinished()}))
    with suppress(OSError):
        journal.tidy()
    with suppress(OSError):
        unfinished_file().unlink()


def _write_with_record(outcome: Outcome, joins_last: bool) -> tuple[Outcome, list[Path]]:
    record = journal.record_of(outcome.changes, joins_last=joins_last)
    try:
        journal.store(record)  # Before the write, so that a run that is killed half way can be undone too.
    except OSError as error:
        cause = f"{shown(state_directory())} cannot be written: {error.strerror}."
        if any(change.original is not None for change in outcome.changes):
            raise RefusedError(f"{cause} Nothing was changed.") from error
        write(outcome.changes)  # New files need no backup, so a read-only home does not stop them.
        return outcome._replace(notes=[*outcome.notes, f"{cause} So this run cannot be undone."]), []
    try:
        write(outcome.changes)
    except BaseException as error:
        if not isinstance(error, HalfWrittenError) and not joins_last:
            journal.forget(record.name)
        raise
    return outcome, [record.path for file in record.files if file.before]


def write(changes: Sequence[Change]) -> None:
    inverses: list[Change] = []
    made = {folder for change in changes for folder in missing_folders(change.path)}
    current = Path()
    try:
        with ExitStack() as cleanup:
            # All that needs space or permission happens before the first file is replaced.
            temporaries = []
            for change in changes:
                current = change.path
                temporaries.append(cleanup.enter_context(staged(change)))
            for change in changes:
                current = change.path
                if is_state_file(current):
                    cleanup.enter_context(claude_codes_lock(current))
                if _has_changed(change):
                    raise ChangedError(current)
            for change, temporary in zip(changes, temporaries, strict=True):
                current = change.path
                if inverses and _has_changed(change):
                    raise ChangedError(current)
                link = journal.removed_link(change)
                inverse = Change(current, None, None, None, change.stage, change.original, mode_of(current), link)
                put_in_place(temporary, current)
                inverses.append(inverse)
    except BaseException as error:
        stuck = _rolled_back(inverses)
        remove_if_empty(made)
        cause = f"{shown(current)} cannot be written: {getattr(error, 'strerror', None) or 'the run was stopped'}."
        if stuck:
            raise HalfWrittenError(f"{cause} {shown(stuck)} could not be put back: migrate undo --write") from error
        if isinstance(error, OSError):
            raise RefusedError(f"{cause} Nothing was changed.") from error
        raise


def _rolled_back(inverses: list[Change]) -> Path | None:
    """Stops at a file that cannot be put back, and returns it: those before it hold its restrictions."""
    for inverse in reversed(inverses):
        try:
            with staged(inverse) as temporary:
                put_in_place(temporary, inverse.path if temporary else real_path(inverse.path))
        except OSError:
            return inverse.path
    return None


def _has_changed(change: Change) -> bool:
    try:
        return content_of(change.path) != change.original
    except OSError:
        return True
