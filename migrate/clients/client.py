"""What is known about a client, and what reading one of its files gives."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from migrate.clients.config import Config
from migrate.clients.fields.row import Field
from migrate.model.edit import FileEdit
from migrate.model.finding import Finding, Restriction
from migrate.model.machine import Machine
from migrate.model.server import Dialect, Server


class Writing(NamedTuple):
    """What it takes to write a client's file, beyond its rows."""

    user_file: str  # The user place of a new file. A project's new file goes to the first of `project_places`.
    variable: str | None = None  # How the client spells a reference to NAME.
    with_default: str | None = None  # The same, falling back to DEFAULT.
    root: str | None = None  # How the client spells the project's root.
    home: str | None = None


class Client(NamedTuple):
    """Where a client keeps its servers, and what their fields mean. `known/junie.py` is the smallest example."""

    name: str
    dialect: Dialect
    containers: tuple[str, ...] = ("mcpServers",)  # The keys that lead to its servers, joined by dots.
    project_places: tuple[str, ...] = ()  # Globs below the project root.
    user_places: tuple[str, ...] = ()  # Globs whose first part is one of `folders.user_folders`.
    file_names: tuple[str, ...] = ()  # Names that only this client gives a file, wherever it lies.
    settings_names: tuple[str, ...] = ()  # Those of its files that are mostly about something else.
    # Fields by which its files are recognised. "a" is a field of an entry, "/a" a key at the top of the file, and
    # "a b" two fields that stand in one entry.
    unique_fields: tuple[str, ...] = ()
    fields: tuple[Field, ...] = ()  # One row a field, in the order in which they are written.
    adapters: tuple[Callable[[Config], None], ...] = ()  # The irregular parts of reading, which run before the rows.
    writing: Writing | None = None  # None for a client that is only read.
    reads_project_file: bool = False  # The client loads Claude Code's `.mcp.json` by itself.
    part_of: str = ""  # Another client, whose `--from` name selects this one too.
    # Given a file at one of its places, the file that the client loads unasked. None if it is stale or optional.
    loaded_file: Callable[[Path, Machine], Path | None] = lambda path, machine: path

    @property
    def title(self) -> str:
        return self.dialect.title

    def answers_to(self, other: "Client") -> bool:
        return other.name in (self.name, self.part_of)


class Reading(NamedTuple):
    """The servers of one file, and what the user has to know about them."""

    dialect: Dialect
    root: Path | None  # The project that the file's place names, if it names one.
    is_user_level: bool
    # In file order, duplicates included, with the client's own meanings spelled out. Entries that the client did not
    # read come first, so that they lose to one of the same name that it did.
    servers: list[Server]
    findings: list[Finding]  # An error that names a server keeps that server out.
    reads_project_file: bool = False
    own_blocks: frozenset[tuple[str, str]] = frozenset()  # A project's servers and tools that only this user blocks.
    project_limits: tuple[Restriction, ...] = ()  # What holds for a user's servers in the current project alone.
    files: tuple[FileEdit, ...] = ()  # What has to be unpacked for its servers to run.
    disabled_notes: tuple[Finding, ...] = ()  # Those of `findings` that say why a server counts as disabled.
