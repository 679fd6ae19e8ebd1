"""What git knows about a project's files."""

import os
from pathlib import Path

from migrate.claude.places import git_top


def git_output(directory: Path, *args: str, stdin: bytes = b"", warnings: list[str] | None = None) -> bytes | None:
    """None if git is missing or fails. Exit 1 only means that nothing matched."""
    import subprocess

    # A repository's own config could otherwise name a program to run.
    command = ["git", "-c", "core.fsmonitor=false", *args]
    try:
        done = subprocess.run(
            command,
            cwd=directory,
            capture_output=True,
            input=stdin,
            check=False,
            env={**os.environ, "LC_ALL": "C"},
        )
    except OSError:
        return None
    if warnings is not None:
        warnings += os.fsdecode(done.stderr).splitlines()
    return done.stdout if done.returncode <= 1 else None


def git(directory: Path, *args: str, warnings: list[str] | None = None) -> list[str] | None:
    """For a command whose output is NUL-separated."""
    output = git_output(directory, *args, warnings=warnings)
    return None if output is None else os.fsdecode(output).split("\0")[:-1]


class Tracking:
    """Asks git once for each repository."""

    def __init__(self) -> None:
        self._tops: dict[Path, Path | None] = {}
        self._tracked: dict[Path, set[str]] = {}

    def top(self, directory: Path) -> Path | None:
        if directory not in self._tops:
            is_top = os.path.exists(directory / ".git")
            self._tops[directory] = directory if is_top else self.top(directory.parent) if directory.name else None
        return self._tops[directory]

    def is_tracked(self, path: Path) -> bool:
        if not (top := self.top(path.parent)):
            return False
        if top not in self._tracked:
            self._tracked[top] = set(git(top, "ls-files", "-z") or ())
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


def exclude_file(root: Path) -> Path | None:
    """The list of ignored files that is this clone's alone."""
    named = git_output(root, "rev-parse", "--git-path", "info/exclude")
    return Path(os.path.abspath(root / os.fsdecode(named).strip())) if named else None


def reaches_git(path: Path) -> bool:
    """Whether git tracks one of the user's own files, or a link leads from it to where git would take it."""
    real = Path(os.path.realpath(path))
    return Tracking().is_tracked(real) or (real != path and could_add(real))
