"""Finds the files of a project that are worth inspecting."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from migrate.changes.state import backup_directory
from migrate.claude.places import PROJECT_FILE, git_top
from migrate.syntax.files import MAX_BYTES
from migrate.workspace.git import git
from migrate.workspace.kinds import KINDS, kind_of

# What git, Python and package managers keep for themselves. No search enters these.
TOOL_FOLDERS = frozenset({".git", "node_modules", "__pycache__", "site-packages", ".venv", "venv"})
# Folders of other people's code. A `vendor` may be committed, so it is still searched for Claude Code's files.
INSTALLED_FOLDERS = TOOL_FOLDERS | {"vendor"}
# Folders that hold none of the source that a project runs.
NOT_SOURCE_FOLDERS = INSTALLED_FOLDERS | {"build", "target", "test", "tests"}


def project_root(directory: Path) -> Path:
    return git_top(directory) or directory


def _walk(directory: Path, closed: list[Path]) -> Iterator[str]:
    for folder, folders, files in os.walk(directory, onerror=lambda error: closed.append(Path(error.filename))):
        folders[:] = [name for name in folders if name not in TOOL_FOLDERS]
        prefix = folder[len(str(directory)) :].replace(os.sep, "/").strip("/")
        yield from (f"{prefix}/{name}" if prefix else name for name in files)


def has_marker(path: Path | str, markers: tuple[str, ...]) -> bool:
    """Asked of every source file in a project, so it reads with no more ado than is safe."""
    if not markers:
        return True
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            return False
        with open(path, "rb", buffering=0) as file:
            content = file.read(status.st_size)
    except OSError:
        return False
    return any(marker.encode() in content for marker in markers)


def _listed(directory: Path, closed: list[Path]) -> Iterable[str]:
    warnings: list[str] = []
    top = git_top(directory)
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    listed = git(directory, *listing, warnings=warnings) if top else None
    if top is None or listed is None:
        return _walk(directory, closed)
    folders = (re.match(r"warning: could not open directory '(.*)': ", warning) for warning in warnings)
    closed += [top / folder[1] for folder in folders if folder]
    return listed


def files_below(directory: Path, root: Path, closed: list[Path] | None = None, ending: str = "") -> list[Path]:
    """The folders that could not be entered are added to `closed`. Only files with that `ending` are looked for."""
    kinds = (f"(?P<k{index}>{kind.pattern})" for index, kind in enumerate(KINDS) if kind.found)
    wanted = re.compile("(?=[/.])(?:{})\\Z".format("|".join(kinds)))
    listed = _listed(directory, [] if closed is None else closed)
    fitting = ((name, wanted.search(f"//{name}")) for name in listed if name.endswith(ending))
    marked = ((name, KINDS[int(str(found.lastgroup)[1:])].markers) for name, found in fitting if found)
    names = [name for name, markers in marked if has_marker(f"{directory}/{name}", markers)]
    # Claude Code reads these whether or not git ignores them.
    paths = {directory / PROJECT_FILE, *directory.glob(".claude/*.json"), *(directory / name for name in names)}
    found = [path for path in paths if (kind := kind_of(path, root)) and kind.found and os.path.lexists(path)]
    if (backups := backup_directory()).is_relative_to(directory):
        found = [path for path in found if not path.is_relative_to(backups)]
    return sorted(found, key=lambda path: (len(path.parts), path.parts))
