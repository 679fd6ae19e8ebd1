"""New content waits in a temporary file beside the one that it will replace."""

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from migrate.claude.places import is_state_file
from migrate.model.outcome import PRIVATE, Change
from migrate.model.source import RefusedError
from migrate.model.text import shown

_TEMPORARY = ".migrate-{}.tmp"


def real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def content_of(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def mode_of(path: Path) -> int | None:
    return stat.S_IMODE(path.stat().st_mode) if path.exists() else None


def missing_folders(path: Path) -> list[Path]:
    """Those that writing `path` would make, innermost first."""
    return [folder for folder in real_path(path).parents if not folder.exists()]


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()


def write_new(path: Path, content: bytes, mode: int = PRIVATE) -> None:
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def staged(change: Change) -> Iterator[Path | None]:
    """The temporary file, with the old one's mode and owner. A removal has none."""
    if (content := change.content) is None:
        yield None
        return
    real = real_path(change.path)
    old = real.stat() if real.exists() else None
    if old and not old.st_mode & stat.S_IWUSR:
        raise RefusedError(f"{shown(change.path)} is read-only, so nothing was written.")
    mode = change.mode or mode_of(real) or (PRIVATE if is_state_file(change.path) else None)
    temporary = real.with_name(_TEMPORARY.format(os.urandom(6).hex()))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        if change.link:
            temporary.symlink_to(change.link)
        else:
            write_new(temporary, content, PRIVATE if mode else 0o666)
            if old:
                with suppress(PermissionError, AttributeError):
                    os.chown(temporary, old.st_uid, old.st_gid)
            if mode:
                temporary.chmod(mode)
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def put_in_place(temporary: Path | None, path: Path) -> None:
    # Windows refuses while another program, such as a virus scanner, has the file open.
    for attempts_left in reversed(range(50 if os.name == "nt" else 1)):
        try:
            if temporary:
                os.replace(temporary, real_path(path))
            else:
                os.unlink(path)
            return
        except PermissionError:
            if not attempts_left:
                raise
            time.sleep(0.04)


def clear_leftovers(real_paths: Iterable[Path]) -> None:
    """What a killed run left beside these files."""
    for folder in {path.parent for path in real_paths}:
        with suppress(OSError):
            for leftover in folder.glob(_TEMPORARY.format("*")):
                leftover.unlink()
