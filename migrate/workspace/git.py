"""What git knows about a project's files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.claude.places import git_top

if TYPE_CHECKING:
    from subprocess import CompletedProcess

# What git keeps in its directory until the commit. A squash and `cherry-pick -n` leave only their message.
_UNFINISHED = (
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
    "MERGE_MSG",
    "SQUASH_MSG",
)


def run_git(
    directory: Path, *args: str, environment: Mapping[str, str] | None = None
) -> "CompletedProcess[bytes] | None":
    """None if git is missing or fails. Exit 1 only means that nothing matched."""
    import subprocess

    # A repository's own config could otherwise name a program to run.
    command = ["git", "-c", "core.fsmonitor=false", *args]
    try:
        done = subprocess.run(command, cwd=directory, capture_output=True, input=b"", check=False, env=environment)
    except OSError:
        return None
    if done.returncode > 1:
        return None
    return done


def git_output(directory: Path, *args: str) -> bytes | None:
    if done := run_git(directory, *args):
        return done.stdout
    return None


def split_names(output: bytes | None) -> list[str]:
    """The names in a NUL-separated list."""
    return os.fsdecode(output or b"").split("\0")[:-1]


class Tracking:
    """Asks git once for each repository."""

    def __init__(self) -> None:
        self._tops: dict[Path, Path | None] = {}
        self._tracked: dict[Path, set[str]] = {}

    def top(self, directory: Path) -> Path | None:
        if not directory.name:
            return git_top(directory)
        if directory not in self._tops:
            if os.path.exists(directory / ".git"):
                self._tops[directory] = directory
            else:
                self._tops[directory] = self.top(directory.parent)
        return self._tops[directory]

    def is_tracked(self, path: Path) -> bool:
        top = self.top(path.parent)
        if not top:
            return False
        if top not in self._tracked:
            self._tracked[top] = set(split_names(git_output(top, "ls-files", "-z")))
        return "/".join(path.parts[len(top.parts) :]) in self._tracked[top]


def is_ignored(path: Path) -> bool:
    """Whether git ignores the file, or would if it were there."""
    top = git_top(path.parent)
    return bool(top and git_output(top, "check-ignore", "--", f"./{path.relative_to(top).as_posix()}"))


def could_add(path: Path) -> bool:
    """Whether `git add` would take this file, which need not exist yet. With no git to ask, it might."""
    real = Path(os.path.realpath(path))
    top = git_top(real.parent)
    if not top or ".git" in real.relative_to(top).parts:
        return False
    return not git_output(top, "check-ignore", "--", real.relative_to(top).as_posix())


def is_being_merged(path: Path) -> bool:
    """Whether the file is in conflict, or was in a merge, rebase, cherry-pick or revert that is not finished."""
    real = Path(os.path.realpath(path))
    if not git_top(real.parent):
        return False
    if git_output(real.parent, "ls-files", "--unmerged", "--", real.name):
        return True
    if not git_output(real.parent, "ls-files", "--resolve-undo", "--", real.name):
        return False
    # The index remembers a resolved conflict past the commit.
    git_directory = real.parent / os.fsdecode(git_output(real.parent, "rev-parse", "--git-dir") or b"").strip()
    return any(os.path.exists(git_directory / name) for name in _UNFINISHED)


def exclude_file(root: Path) -> Path | None:
    """The list of ignored files that is this clone's alone."""
    named = git_output(root, "rev-parse", "--git-path", "info/exclude")
    if not named:
        return None
    return Path(os.path.normpath(root / os.fsdecode(named).strip()))


def reaches_git(path: Path) -> bool:
    """Whether git tracks one of the user's own files, or a link leads from it to where git would take it."""
    real = Path(os.path.realpath(path))
    return Tracking().is_tracked(real) or (real != path and could_add(real))
