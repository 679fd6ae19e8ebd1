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

WrapperLanguage = Literal["sh", "cmd", "git", "node", "python"]
# Where a wrapper's script is: in the entry, beside the project's .mcp.json, or in Claude Code's own folder.
ScriptPlace = Literal["inline", "project", "home"]
LauncherMode = Literal["inline", "file"]


class Launch(NamedTuple):
    """A program with its variables, directory and env file, as they are without any wrapper."""

    argv: list[str]
    env: Entry
    cwd: str | None = None
    env_file: str | None = None
    rooted: bool = False  # A wrapper finds the project root at launch and starts there. `ROOT` stands for it.

    @property
    def texts(self) -> list[str]:
        return [*self.argv, *map(str, self.env.values()), self.cwd or "", self.env_file or ""]

    @property
    def wrapper_cwd(self) -> str:
        """The directory that a wrapper is told to change to. It is empty if there is none."""
        if not self.cwd or (self.rooted and self.cwd == ROOT):
            return ""
        return self.for_wrapper(self.cwd)

    def for_wrapper(self, path: str) -> str:
        """A wrapper that has changed to the root takes a path from there."""
        if self.rooted and path.startswith(f"{ROOT}/"):
            return "." + path.removeprefix(ROOT)
        return path


class Wrapper(NamedTuple):
    """What carries out a launch: the words that start an interpreter, and where its script is."""

    language: WrapperLanguage
    program: tuple[str, ...]
    place: ScriptPlace = "inline"

    @property
    def in_file(self) -> bool:
        return self.place != "inline"


class Wrapped(NamedTuple):
    """Where the parts of a wrapped command line are."""

    wrapper: Wrapper
    script: int  # The position of the wrapper's script.
    command: int  # The position of the server's own command.
    kept: list[str]  # The names that an env file may not override.
    rooted: bool = False
    is_outdated: bool = False  # An earlier release wrote it, and this one would not.

    def read_path(self, word: str) -> str:
        """The reverse of `Launch.for_wrapper`."""
        if self.rooted and word.startswith("./"):
            return ROOT + word[1:]
        return word
