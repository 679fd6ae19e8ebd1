"""Replaces files on disk: every file or none, each one whole at every instant.

New content waits in a temporary file beside the file that it will replace.
"""

import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from migrate.changes.locks import claude_codes_lock
from migrate.claude.places import is_state_file
from migrate.model.next_step import NextStep
from migrate.model.outcome import PRIVATE, Change
from migrate.model.source import RefusedError
from migrate.model.text import shown

_TEMPORARY = ".migrate-{}.tmp"
# Windows refuses to replace a file while another program, such as a virus scanner, has it open.
_RETRIES_ON_WINDOWS = 49


class ChangedError(RefusedError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{shown(path)} changed while this ran, so nothing was written. Run the command again.")
        self.path = path


class HalfWrittenError(RefusedError):
    """A write failed, and so did taking it back."""


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def content_of(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    return path.read_bytes()


def mode_of(path: Path) -> int | None:
    if not path.exists():
        return None
    return stat.S_IMODE(path.stat().st_mode)


def has_changed(change: Change) -> bool:
    """Whether someone has written the file since the change was planned."""
    try:
        return content_of(change.path) != change.original
    except OSError:
        return True


def removed_link(change: Change) -> str:
    """Where the link that this change removes points, if it removes one."""
    if change.path.is_symlink() and change.content is None:
        return os.readlink(change.path)
    return ""


def missing_folders(changes: Iterable[Change]) -> set[Path]:
    """The folders that writing these changes would make."""
    parents = {folder for change in changes for folder in real_path(change.path).parents}
    return {folder for folder in parents if not folder.exists()}


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def clear_leftovers(paths: Iterable[Path]) -> None:
    """Removes the temporary files that a killed run left beside these files."""
    for folder in {real_path(path).parent for path in paths}:
        with suppress(OSError):
            for leftover in folder.glob(_TEMPORARY.format("*")):
                leftover.unlink()


def replace_private(path: Path, text: str, temporary_name: str) -> None:
    """Writes a file that only the user can read. The next write removes what a killed one left under that name."""
    temporary = path.with_name(temporary_name)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    temporary.unlink(missing_ok=True)
    _write_new(temporary, text.encode(), PRIVATE)
    os.replace(temporary, path)


def write_all(changes: Sequence[Change]) -> None:
    inverses: list[Change] = []
    new_folders = missing_folders(changes)
    path = Path()  # The file at hand, which an error names.
    try:
        with ExitStack() as cleanup:
            # All that needs space or permission happens before the first file is replaced.
            temporaries = []
            for change in changes:
                path = change.path
                temporaries.append(cleanup.enter_context(_staged(change)))
            for change in changes:
                path = change.path
                if is_state_file(path):
                    cleanup.enter_context(claude_codes_lock(path))
                if has_changed(change):
                    raise ChangedError(path)
            for change, temporary in zip(changes, temporaries, strict=True):
                path = change.path
                if inverses and has_changed(change):
                    raise ChangedError(path)
                inverse = Change(
                    path, None, None, None, change.stage, change.original, mode_of(path), removed_link(change)
                )
                _put_in_place(temporary, path)
                inverses.append(inverse)
    except BaseException as error:
        stuck = _roll_back(inverses)
        remove_if_empty(new_folders)
        reason = getattr(error, "strerror", None) or "the run was stopped"
        cause = f"{shown(path)} cannot be written: {reason}."
        if stuck:
            remedy = NextStep(f"{cause} {shown(stuck)} could not be put back", "migrate undo --write")
            raise HalfWrittenError(remedy) from error
        if isinstance(error, OSError):
            raise RefusedError(f"{cause} Nothing was changed.") from error
        raise


def _roll_back(inverses: list[Change]) -> Path | None:
    """Stops at a file that cannot be put back, and returns it: the files before it hold its restrictions."""
    for inverse in reversed(inverses):
        try:
            with _staged(inverse) as temporary:
                _put_in_place(temporary, real_path(inverse.path))
        except OSError:
            return inverse.path
    return None


@contextmanager
def _staged(change: Change) -> Iterator[Path | None]:
    """Yields the temporary file, with the old file's mode and owner. A removal has none."""
    content = change.content
    if content is None:
        yield None
        return
    real = real_path(change.path)
    old_mode = mode_of(real)
    if old_mode is not None and not old_mode & stat.S_IWUSR:
        raise RefusedError(f"{shown(change.path)} is read-only, so nothing was written.")
    mode = change.mode or old_mode
    if not mode and is_state_file(change.path):
        mode = PRIVATE
    temporary = real.with_name(_TEMPORARY.format(os.urandom(6).hex()))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        if change.link:
            temporary.symlink_to(change.link)
        elif mode:
            _write_new(temporary, content, PRIVATE)
            # The file may be new, only root may give a file away, and Windows has no `chown`.
            with suppress(FileNotFoundError, PermissionError, AttributeError):
                old = real.stat()
                os.chown(temporary, old.st_uid, old.st_gid)
            temporary.chmod(mode)
        else:
            _write_new(temporary, content, 0o666)
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def _write_new(path: Path, content: bytes, mode: int) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _put_in_place(temporary: Path | None, path: Path, retries: int = _RETRIES_ON_WINDOWS) -> None:
    """With no temporary file, `path` is removed."""
    try:
        if temporary:
            os.replace(temporary, real_path(path))
        else:
            os.unlink(path)
    except PermissionError:
        if os.name != "nt" or not retries:
            raise
        time.sleep(0.04)
        _put_in_place(temporary, path, retries - 1)
