"""Finds the files of a project that are worth inspecting."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from migrate.changes.state import backup_directory
from migrate.claude.places import PROJECT_FILE, git_top
from migrate.model.machine import Machine
from migrate.syntax.files import MAX_BYTES
from migrate.workspace.git import run_git, split_names
from migrate.workspace.kinds import KINDS, kind_of

# What git, Python and package managers keep for themselves. No search enters these.
TOOL_FOLDERS = frozenset({".git", "node_modules", "__pycache__", "site-packages", ".venv", "venv"})
# Folders of other people's code. A `vendor` may be committed, so it is still searched for Claude Code's files.
INSTALLED_FOLDERS = TOOL_FOLDERS | {"vendor"}
# Folders that hold none of the source that a project runs.
NOT_SOURCE_FOLDERS = INSTALLED_FOLDERS | {"build", "target", "test", "tests"}


def files_below(
    directory: Path, root: Path, machine: Machine, closed: list[Path] | None = None, ending: str = ""
) -> list[Path]:
    """The folders that could not be entered are added to `closed`. Only files with that `ending` are looked for."""
    names, closed_folders = _list_with_git(directory, machine) or _walk(directory)
    if closed is not None:
        closed += closed_folders
    # Claude Code reads these whether or not git ignores them.
    candidates = {directory / PROJECT_FILE, *directory.glob(".claude/*.json")}
    candidates.update(_of_a_known_kind(directory, names, ending))
    paths = []
    for path in candidates:
        kind = kind_of(path, root)
        if kind and kind.found and os.path.lexists(path):
            paths.append(path)
    backups = backup_directory(machine)
    if backups.is_relative_to(directory):
        paths = [path for path in paths if not path.is_relative_to(backups)]
    return sorted(paths, key=lambda path: (len(path.parts), path.parts))


def has_marker(path: Path | str, markers: tuple[str, ...]) -> bool:
    """This is asked of every source file in a project, so it reads with no more ado than is safe."""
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


def _of_a_known_kind(directory: Path, names: list[str], ending: str) -> Iterator[Path]:
    """A repository may have a hundred thousand files, so one pattern tries every kind on a name."""
    kinds = {f"kind{index}": kind for index, kind in enumerate(KINDS) if kind.found}
    groups = "|".join(f"(?P<{group}>{kind.pattern})" for group, kind in kinds.items())
    pattern = re.compile(rf"(?=[/.])(?:{groups})\Z")
    for name in names:
        match = name.endswith(ending) and pattern.search(f"//{name}")
        if match and has_marker(f"{directory}/{name}", kinds[str(match.lastgroup)].markers):
            yield directory / name


def _list_with_git(directory: Path, machine: Machine) -> tuple[list[str], list[Path]] | None:
    """The files that git does not ignore, and the folders that it could not enter."""
    top = git_top(directory)
    if not top:
        return None
    in_english = {**machine.environment, "LC_ALL": "C"}
    done = run_git(directory, "ls-files", "-z", "--cached", "--others", "--exclude-standard", environment=in_english)
    if not done:
        return None
    closed = re.findall(r"(?m)^warning: could not open directory '(.*)': ", os.fsdecode(done.stderr))
    return split_names(done.stdout), [top / name for name in closed]


def _walk(directory: Path) -> tuple[list[str], list[Path]]:
    """The files outside the tools' own folders, and the folders that could not be entered."""
    names = []
    errors: list[OSError] = []
    for folder, folders, files in os.walk(directory, onerror=errors.append):
        folders[:] = [name for name in folders if name not in TOOL_FOLDERS]
        prefix = folder[len(str(directory)) :].replace(os.sep, "/").strip("/")
        names += [f"{prefix}/{name}".removeprefix("/") for name in files]
    return names, [Path(error.filename) for error in errors]
