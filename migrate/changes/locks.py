"""Keeps two writers apart: two runs of ours, or ours and Claude Code."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from migrate.changes.state import state_directory
from migrate.claude.places import git_top
from migrate.model.machine import Machine
from migrate.model.source import RefusedError
from migrate.model.text import shown

_PATIENCE_SECONDS = 60
_STALE_SECONDS = 10
_MOST_FOLDERS = 100  # Each holds a file descriptor.

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError as error:  # Which error means "taken" differs between C libraries.
            raise BlockingIOError from error

else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _attempts(seconds: float, refusal: str) -> Iterator[None]:
    """Yields for each attempt, and refuses once the time is up."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(0.02)
        yield
    raise RefusedError(refusal)


def _folder_to_lock(path: Path) -> Path:
    """The top of the file's repository, or else the nearest folder that exists."""
    folder = Path(os.path.realpath(path)).parent
    return git_top(folder) or next(filter(os.path.exists, (folder, *folder.parents)), folder)


@contextmanager
def our_turn(paths: Iterable[Path], machine: Machine, patience: float = _PATIENCE_SECONDS) -> Iterator[None]:
    """Waits for our other runs. The system drops these locks with the process, so none is ever stale.

    One user's runs meet at a file in the state directory. Runs with different homes, as in a container and its
    host, meet at the project's folder, which Windows cannot lock.
    """
    state = state_directory(machine)
    folders = sorted(set(map(_folder_to_lock, paths)))
    places = [(state / "lock", os.O_RDWR | os.O_CREAT)]
    places += [(folder, os.O_RDONLY) for folder in folders[:_MOST_FOLDERS]]
    with suppress(OSError):
        state.mkdir(0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        for place, flags in places:
            with suppress(OSError):  # Where nothing can be locked, a write still refuses a file that has changed.
                descriptor = os.open(place, flags, 0o600)
                held.callback(os.close, descriptor)
                for _ in _attempts(patience, f"Another run keeps {place} locked, so nothing was written."):
                    with suppress(BlockingIOError, PermissionError):
                        _try_lock(descriptor)
                        break
        yield


@contextmanager
def claude_codes_lock(path: Path) -> Iterator[None]:
    """The lock on Claude Code's state file is a directory, which counts as abandoned once it is old."""
    lock = path.with_name(f"{path.name}.lock")
    refusal = f"Claude Code keeps {shown(path)} locked, so nothing was written. Quit it and try again."
    for _ in _attempts(2 * _STALE_SECONDS, refusal):
        with suppress(FileExistsError):
            lock.mkdir()
            break
        with suppress(FileNotFoundError):
            if time.time() - lock.stat().st_mtime > _STALE_SECONDS:
                lock.rmdir()
    try:
        yield
    finally:
        with suppress(OSError):
            lock.rmdir()
