"""What a rule may know beyond the thing that it judges: a `Context`, a `Layout` or a `ProjectContext`."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.claude.variables import READ_BY_CLAUDE_CODE, is_blanked
from migrate.command.launcher.file import LauncherFile
from migrate.model.node import Entry
from migrate.model.server import Dialect, Server
from migrate.model.text import PathMode
from migrate.model.windows import is_windows_path
from migrate.secrets.names import words
from migrate.workspace.workspace import Workspace

EntryScope = Literal["project", "local", "user", "plugin"]
NEEDS_SETTINGS = "That takes a diff or --write, and settings files that Claude Code can read."


class VariableNames:
    """Makes up variable names that clash with nothing. The same purpose always gets the same name."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.upper() for name in taken}
        self._given: dict[Hashable, str] = {}
        self._count: dict[str, int] = {}
        self._secrets: dict[str, str] = {}

    def for_secret(self, value: str, *parts: str) -> str:
        """One secret has one name, wherever it is used."""
        if value not in self._secrets:
            self._secrets[value] = self.for_purpose(value, *parts)
        return self._secrets[value]

    def for_purpose(self, purpose: Hashable, *parts: str) -> str:
        name_words = [word for part in parts for word in words(part)]
        stem = "_".join(dict.fromkeys(["MCP", *name_words]))
        if (stem, purpose) not in self._given:
            name = stem
            if stem == "MCP":
                name = "MCP_VALUE"
            while name in self._taken or name in READ_BY_CLAUDE_CODE or is_blanked(name, remote=True):
                self._count[stem] = self._count.get(stem, 1) + 1
                name = f"{stem}_{self._count[stem]}"
            self._taken.add(name)
            self._given[stem, purpose] = name
        return self._given[stem, purpose]


class FixPolicy(NamedTuple):
    """What a rule may assume about the entry's past, and about what becomes of it."""

    worked_elsewhere: bool = False  # Another client ran it as written, so what looks odd was tolerated or meant.
    started_in_root: bool = False  # That client started it in the open project, which it may rely on.
    keeps_source: bool = False  # The original stays where it is, so nothing taken out of the entry is lost.
    drops_unread: bool = False  # Fields that Claude Code does not read are left out.
    spells_paths: bool = False  # Every path is written as the path mode says, also where it works as it is.


IN_PLACE = FixPolicy()
AS_A_COPY = FixPolicy(
    worked_elsewhere=True, started_in_root=True, keeps_source=True, drops_unread=True, spells_paths=True
)


class Switches(NamedTuple):
    """What a fix can say in the settings that govern an entry, and what they say already."""

    can_deny: bool = True
    can_disable: bool = True
    fault: str = ""  # A sentence that names the settings file which takes no addition.
    already_disabled: frozenset[str] = frozenset()


def no_switches() -> Switches:
    return Switches(can_deny=False, can_disable=False)


class Context(NamedTuple):
    """What an entry rule knows of the place where the entry stands, or is going."""

    root: str
    home: str
    variable_names: VariableNames
    scope: EntryScope = "project"
    paths: PathMode | None = "absolute"  # As somebody chose. `path_mode` also has an answer where nobody did.
    dialect: Dialect = Dialect()
    policy: FixPolicy = IN_PLACE
    is_committed: Callable[[], bool] = lambda: False  # Asked only when a rule needs it, as it starts git.
    keep_secrets: bool = False
    floating: bool = False  # The root is whichever project is open, so it must never be written out.
    switches: Callable[[], Switches] = Switches  # Asked only when a rule needs it, as it reads the settings.
    # Whether the settings keep this server from offering any but these tools, or the caller will see to that.
    keeps_allow_list: Callable[[str, list[str]], bool] = lambda server, tools: False
    launcher: LauncherFile | None = None  # None where the entry has to stand alone.
    subfolder: str = ""  # The entry's own root, where that lies below the root of the file that it goes into.
    under_wsl: bool = False
    is_tracked: Callable[[Path], bool] = lambda path: False  # By git.
    # Given the file, an unsure value in it and the variable that it would become: whether it moves.
    is_private: Callable[[Path, str, str], bool] = lambda path, value, variable: False

    @property
    def path_mode(self) -> PathMode:
        if self.paths:
            return self.paths
        if self.is_committed():
            return "relative"
        return "absolute"

    @property
    def can_deny(self) -> bool:
        return self.switches().can_deny

    @property
    def can_disable(self) -> bool:
        return self.switches().can_disable

    @property
    def already_disabled(self) -> frozenset[str]:
        return self.switches().already_disabled

    def in_project(self, name: str) -> bool:
        """Whether a file, a folder or a Python module of this name is found from the root."""
        return any(os.path.exists(Path(self.root, place)) for place in (name, f"{name}.py"))

    @property
    def wants_launcher_file(self) -> bool:
        return bool(self.launcher and self.launcher.is_wanted)

    @property
    def on_windows(self) -> bool:
        return is_windows_path(self.root)


class Layout(NamedTuple):
    """What a document rule knows of the purpose of the file."""

    wrapper_optional: bool = False  # A plugin's .mcp.json.
    servers_optional: bool = False  # A file that is mostly about something else.
    is_project_file: bool = False
    beside_solution: bool = False  # Visual Studio reads `servers` from this file.


class ProjectContext(NamedTuple):
    """What a project rule knows of the run."""

    workspace: Workspace
    paths: Sequence[Path]  # All the files that are inspected.
    are_named: bool  # The user gave the paths.
    has_private_values: bool
    launcher_beside: Callable[[Path], LauncherFile | None]  # Given a config.
    can_disable: Callable[[Path], bool]  # Given a project's root: whether a fix can switch a server off there.
    # Given a server and a config: the entry as `fix` would leave it there. None if it would not work.
    repaired: Callable[[Server, Path], Entry | None]
