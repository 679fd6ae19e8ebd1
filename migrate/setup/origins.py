"""The sources that `setup` looks at, and the scope that each one's servers are bound for."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import PROJECT_FILE, Scope, servers_place
from migrate.clients import discovery
from migrate.clients.client import Client, Reading
from migrate.convert.inputs.received import read_file
from migrate.convert.sources import Sources, named_files, package_files
from migrate.model.machine import current_machine
from migrate.model.source import STDIN, InputError, RefusedError, Source
from migrate.model.text import shown_line
from migrate.private.store import Store
from migrate.syntax.files import named_path
from migrate.workspace.git import is_ignored

_MOST_FOLDERS = 50_000

Pick = tuple[Path, str]  # A file, and a server's name as it is written there.


class Origin(NamedTuple):
    source: Source
    reading: Reading
    scope: Scope
    is_wanted: bool  # Whether its servers are picked unless the user says otherwise.


class Project(NamedTuple):
    root: Path
    origins: list[Origin]
    named: Collection[Path]
    unread: list[str]  # Why a source that was found is not among them.
    clone_store: Store
    user_store: Store

    @property
    def shared_file(self) -> Path:
        return self.root / PROJECT_FILE

    def store_of(self, scope: Scope) -> Store:
        return self.user_store if scope == "user" else self.clone_store

    def sources(self, scope: Scope, skipped: Collection[Pick]) -> Sources:
        readings = []
        for source, reading, _, is_wanted in (origin for origin in self.origins if origin.scope == scope):
            servers = [server for server in reading.servers if (source.path, server.name) not in skipped]
            findings = [each for each in reading.findings if (source.path, each.server) not in skipped]
            if servers or is_wanted:
                readings.append((source, reading._replace(servers=servers, findings=findings)))
        return Sources(readings, self.root, scope, servers_place(scope, self.root))


def _found(root: Path) -> Iterator[tuple[Path, Client, bool]]:
    own = [*discovery.project_files(root, None).found, *package_files(root, None, _MOST_FOLDERS, current_machine())]
    yield from ((path, client, True) for path, client in own)
    # Someone who sets up a project has not asked to change all their others.
    is_all_there_is = not own and not (root / PROJECT_FILE).exists()
    yield from ((path, client, is_all_there_is) for path, client in discovery.user_files(None).found)


def look(root: Path, names: Sequence[Path]) -> Project:
    paths = list(map(named_path, names))
    if STDIN in paths:
        raise RefusedError("`setup` cannot read a config from standard input. Save it as a file, and name that.")
    named = named_files([path for path in paths if path != root / PROJECT_FILE], None, current_machine())
    project = Project(root, [], {*named, *paths}, [], Store(root), Store(None))
    for path, client, is_wanted in [(*each, True) for each in named.items()] if names else _found(root):
        try:
            source, reading = read_file(path, client, root, None)
        except InputError as error:
            if names:
                raise
            project.unread.append(f"{shown_line(error.source, error.offset)} was passed over: {error}")
            continue
        if reading.root not in (None, root) and not names:
            # A package with a .mcp.json of its own has its servers there.
            is_wanted = not (Path(str(reading.root)) / PROJECT_FILE).exists()
        is_own = reading.is_user_level or root == Path.home()
        scope: Scope = "user" if is_own else "local" if not names and is_ignored(path) else "project"
        project.origins.append(Origin(source, reading, scope, is_wanted))
    project.origins.sort(key=lambda origin: not origin.is_wanted)
    return project
