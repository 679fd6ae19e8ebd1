"""The launcher files: copies of `programs/` beside a project's .mcp.json, or in Claude Code's own folder.

They are a stored format. A changed program needs a new `FORMAT`, and its old texts go into `earlier.py`.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.claude.places import config_dir
from migrate.command.launcher.earlier import FIRST_FILE_DIGEST, digest
from migrate.command.launcher.launch import Language

FORMAT = 2
PROJECT_STEM = ".mcp-launcher"  # Also the whole name of the one file of format 1.
SUFFIXES: dict[Language, str] = {"node": ".cjs", "python": ".py", "sh": ".sh", "git": ".sh"}

Standing = Literal["current", "missing", "outdated", "edited", "newer", "foreign"]


class LauncherFile(NamedTuple):
    """Where the launcher files of one config belong, and what the user has chosen."""

    path: Path  # Without a language's suffix.
    is_wanted: bool  # Every wrapper is to use a file, in the form that starts on every system.
    is_refused: bool  # New wrappers are to be inline. Those that already run a file go on doing so.
    standing: Callable[[Path], Standing]

    @property
    def place(self) -> Literal["project", "home"]:
        return "project" if self.path.name == PROJECT_STEM else "home"

    def path_for(self, language: Language) -> Path:
        return self.path.with_name(self.path.name + SUFFIXES[language])


def home_stem() -> Path:
    """For the local and user scopes, whose entries no project's files can serve."""
    return config_dir() / "mcp-launcher"


def home_files() -> list[Path]:
    return [home_stem().with_suffix(suffix) for suffix in SUFFIXES.values()]


@cache
def launcher_text(suffix: str) -> str:
    return (Path(__file__).parent / "programs" / f"launcher{suffix}").read_text("ascii")


@cache
def inline_text(suffix: str) -> str:
    """For an entry that has to stand alone: the same lines, without the heading and the comments."""
    _, _, program = launcher_text(suffix).partition("\n\n")
    return "\n".join(line for line in program.splitlines() if not re.match(r" *(#|//|$)", line))


def standing(text: str, suffix: str) -> Standing:
    """How a file compares with ours. Git may have changed its line ends, which it survives."""
    stated = re.match(r"\ufeff?(?:#!?|//) MCP launcher, format (\d{1,9})\.", text)
    if not stated:
        return "foreign"
    if int(stated[1]) > FORMAT:
        return "newer"
    text = text.replace("\r\n", "\n")
    if digest(text) == FIRST_FILE_DIGEST:
        return "outdated"
    return "current" if suffix and text == launcher_text(suffix) else "edited"
