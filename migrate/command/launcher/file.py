"""The launcher files: copies of `programs/` beside a project's .mcp.json, or in Claude Code's own folder.

They are a stored format. A changed program needs a new `FORMAT`, and the digests of its old texts have to
stay: the files' here, and the inline scripts' in `portable.py`.

A file's first line gives its format. Format 1 was one `.mcp-launcher` for all three languages. `fix` replaces it with
the files that its entries need, and deletes it unless it was edited. Private entries from an earlier `setup` may still
run it, so it also stays where git tracks it or the project uses variables.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.claude.places import config_dir
from migrate.command.launcher.launch import WrapperLanguage
from migrate.model.machine import Machine, current_machine

FORMAT = 2
PROJECT_STEM = ".mcp-launcher"  # Also the whole name of the one file of format 1.
SUFFIXES: dict[WrapperLanguage, str] = {"node": ".cjs", "python": ".py", "sh": ".sh", "git": ".sh"}
# The one `.mcp-launcher` that served all three languages. `tests/fixtures/launcher/` has its text.
_FIRST_FILE_DIGEST = "e63fb795d7c2d1688acb36fd3580ce3b"

# How a file compares with the one that we write. A `foreign` one is no launcher at all.
LauncherState = Literal["current", "missing", "outdated", "edited", "newer", "foreign"]


class LauncherFile(NamedTuple):
    """Where the launcher files of one config belong, and what the user has chosen."""

    path: Path  # Without a language's suffix.
    is_wanted: bool  # Every wrapper is to use a file, in the form that starts on every system.
    is_refused: bool  # New wrappers are to be inline. Those that already run a file go on doing so.
    state_of: Callable[[Path], LauncherState]

    @property
    def place(self) -> Literal["project", "home"]:
        return "project" if self.path.name == PROJECT_STEM else "home"

    def path_for(self, language: WrapperLanguage) -> Path:
        return self.path.with_name(self.path.name + SUFFIXES[language])


def home_stem(machine: Machine | None = None) -> Path:
    """The launcher of the local and user scopes, whose entries no project's files can serve.

    A command line is parsed with no run at hand, so without a `machine` it is the launcher of this process's user.
    """
    return config_dir(machine or current_machine()) / "mcp-launcher"


def home_files(machine: Machine) -> list[Path]:
    return [home_stem(machine).with_suffix(suffix) for suffix in SUFFIXES.values()]


@cache
def launcher_text(suffix: str) -> str:
    return (Path(__file__).parent / "programs" / f"launcher{suffix}").read_text("ascii")


@cache
def inline_text(suffix: str) -> str:
    """The program without its heading and comments, for an entry that has to stand alone."""
    _, _, program = launcher_text(suffix).partition("\n\n")
    return "\n".join(line for line in program.splitlines() if not re.match(r" *(#|//|$)", line))


def digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def launcher_state(text: str, suffix: str) -> LauncherState:
    """How a file compares with ours. Git may have changed its line ends, which it survives."""
    stated = re.match(r"\ufeff?(?:#!?|//) MCP launcher, format (\d{1,9})\.", text)
    if not stated:
        return "foreign"
    if int(stated[1]) > FORMAT:
        return "newer"
    text = text.replace("\r\n", "\n")
    if digest(text) == _FIRST_FILE_DIGEST:
        return "outdated"
    if suffix and text == launcher_text(suffix):
        return "current"
    return "edited"
