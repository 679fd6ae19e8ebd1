"""How a program starts, whichever way an entry spells it."""

from typing import Literal, NamedTuple

from migrate.model.node import Entry

ROOT = "${workspaceFolder}"
HOME = "${HOME}"
WINDOWS_HOME = "${USERPROFILE}"
# What a wrapper fills in at launch.
ROOT_MARK = "@ROOT@"
HOME_MARK = "@HOME@"
AT_MARK = "@AT@"  # A plain @, where a server's own text would read as a mark.
PYTHON_VARIABLE = "MCP_PYTHON"  # Names the Python that runs a wrapper, where the server brings none.

Language = Literal["sh", "cmd", "git", "node", "python"]
# Where a wrapper's script is: in the entry, beside the project's .mcp.json, or in Claude Code's own folder.
Place = Literal["inline", "project", "home"]
LauncherMode = Literal["inline", "file"]


class Launch(NamedTuple):
    """If `rooted`, it starts in the root and `ROOT` stands for that."""

    argv: list[str]
    env: Entry
    cwd: str | None = None
    env_file: str | None = None
    rooted: bool = False

    @property
    def texts(self) -> list[str]:
        return [*self.argv, *map(str, self.env.values()), self.cwd or "", self.env_file or ""]


class Wrapper(NamedTuple):
    """What carries out a launch: the words that start an interpreter, and where its script is."""

    language: Language
    program: tuple[str, ...]
    place: Place = "inline"

    @property
    def in_file(self) -> bool:
        return self.place != "inline"


class Wrapped(NamedTuple):
    """Where the parts of a wrapped command line are."""

    wrapper: Wrapper
    script: int
    command: int
    kept: list[str]  # The names that an env file may not override.
    rooted: bool = False
    is_outdated: bool = False  # An earlier release wrote it, and this one would not.


def from_root(path: str) -> str:
    """For a wrapper that has changed to the root."""
    return "." + path.removeprefix(ROOT) if path.startswith(f"{ROOT}/") else path
