"""The sources that `setup` looks at, the scope that each one's servers are bound for, and what the user decides."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import PROJECT_FILE, Scope
from migrate.clients import discovery
from migrate.clients.client import Reading
from migrate.convert.inputs.received import read_file
from migrate.convert.privacy import UnsureValue
from migrate.convert.sources import SourceFiles, named_files, package_files
from migrate.model.source import STDIN, InputError, RefusedError, Source
from migrate.model.text import shown_line
from migrate.private.store import Store
from migrate.syntax.files import named_path
from migrate.workspace.git import is_ignored
from migrate.workspace.workspace import Workspace

_MOST_FOLDERS = 50_000

SourceServer = tuple[Path, str]  # A file, and a server's name as it is written there.


class Decisions(NamedTuple):
    skipped: frozenset[SourceServer] = frozenset()
    declined: frozenset[SourceServer] = frozenset()  # Skipped now, and not to be offered again.
    excluded: tuple[str, ...] = ()  # Declined for the whole team.
    replacing: frozenset[tuple[Scope, str]] = frozenset()  # Conflicts in which the source's server wins.
    typed_values: Mapping[tuple[Store, str], str] = {}
    shared_values: frozenset[UnsureValue] = frozenset()  # They may be secrets, and the user says that they are not.
    adds_hooks: bool = False

    def declining(self, servers: Collection[SourceServer]) -> "Decisions":
        return self._replace(skipped=self.skipped.union(servers), declined=self.declined.union(servers))


class FoundSource(NamedTuple):
    source: Source
    reading: Reading
    scope: Scope
    is_default: bool  # Whether its servers are picked unless the user says otherwise.


class SetupProject:
    def __init__(self, workspace: Workspace, names: Sequence[Path]) -> None:
        """Reads the named sources. With no names, it reads the project's, its packages' and the user's own."""
        self.workspace = workspace
        self.root = workspace.root
        self.shared_file = self.root / PROJECT_FILE
        self.clone_store = Store(self.root, workspace.machine)
        self.user_store = Store(None, workspace.machine)
        self.found: list[FoundSource] = []
        self.unread: list[str] = []  # Why a source that exists is not among those found.
        paths = [named_path(name, workspace.machine) for name in names]
        if STDIN in paths:
            raise RefusedError("`setup` cannot read a config from standard input. Save it as a file, and name that.")
        files = named_files([path for path in paths if path != self.shared_file], None, workspace.machine)
        self.named = {*files, *paths}
        if names:
            self._read(files, is_default=True)
        else:
            self._discover()

    def _discover(self) -> None:
        machine = self.workspace.machine
        in_project: SourceFiles = dict(discovery.project_files(self.root, None, machine).found)
        in_project.update(package_files(self.root, None, _MOST_FOLDERS, machine))
        self._read(in_project, is_default=True)
        # Someone who sets up a project has not asked to change all their others.
        is_all_there_is = not in_project and not self.shared_file.exists()
        self._read(dict(discovery.user_files(None, machine).found), is_default=is_all_there_is)
        self.found.sort(key=lambda found: not found.is_default)

    def _read(self, files: SourceFiles, is_default: bool) -> None:
        for path, client in files.items():
            try:
                source, reading = read_file(path, client, self.root, workspace=self.workspace)
            except InputError as error:
                if self.named:
                    raise
                self.unread.append(f"{shown_line(error.source, error.offset)} was passed over: {error}")
                continue
            found = FoundSource(source, reading, self._scope_for(path, reading), is_default)
            if reading.root and reading.root != self.root and not self.named:
                # A package with a .mcp.json of its own has its servers there.
                found = found._replace(is_default=not (reading.root / PROJECT_FILE).exists())
            self.found.append(found)

    def _scope_for(self, path: Path, reading: Reading) -> Scope:
        if reading.is_user_level or self.root == self.workspace.home:
            return "user"
        if not self.named and is_ignored(path):
            return "local"
        return "project"

    def fresh_workspace(self) -> Workspace:
        """The files as they are now, for Claude Code started in the root."""
        return self.workspace.fresh(self.root, self.root)

    def store_of(self, scope: Scope) -> Store:
        if scope == "user":
            return self.user_store
        return self.clone_store
