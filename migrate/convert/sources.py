"""Finds and reads the sources of a conversion, and settles its root, scope and target."""

import os
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import PROJECT_FILE, Place, Scope, is_state_file, servers_place, state_file
from migrate.clients import discovery
from migrate.clients.client import Client, Reading
from migrate.clients.registry import CLIENTS, locate
from migrate.convert.inputs import received
from migrate.model.machine import Machine
from migrate.model.source import RefusedError, Source
from migrate.model.text import shown, typed
from migrate.syntax.files import named_path
from migrate.workspace.discovery import NOT_SOURCE_FOLDERS
from migrate.workspace.workspace import Workspace

_MOST_FOLDERS = 1000  # That `convert` looks into, for packages to mention.
_DEEPEST_PACKAGE = 4
_NOT_PACKAGES = NOT_SOURCE_FOLDERS | {"dist", "fixtures", "testdata", "examples", "templates"}

SourceFiles = dict[Path, Client | None]  # Each file with its client, where that is known.


class NoSourceError(RefusedError):
    pass


class Sources(NamedTuple):
    readings: list[tuple[Source, Reading]]
    root: Path
    scope: Scope
    target: Place
    in_packages: Sequence[Path] = ()  # Sources below the root, which were found but not read.
    is_from_project: bool = False

    def reading_of(self, source: Source) -> Reading:
        return next(reading for other, reading in self.readings if other is source)


def gather(
    workspace: Workspace,
    words: Sequence[str],
    client: Client | None,
    root: Path | None,
    scope: Scope | None,
    output: Path | None,
    project: str | None = None,
    pick: int | None = None,
) -> Sources:
    """Each of the `words` is a path, or a pasted config. With none, the clients' usual places are searched."""
    machine = workspace.machine
    if root:
        root = machine.absolute(root)
        if not root.is_dir():
            raise RefusedError(f"--root {shown(root)} is not a directory.")
    here = root or workspace.root
    names = [Path(word) for word in words if not received.is_pasted(word)]
    if project is not None:
        readings = _read_local_servers(workspace, project, names)
        scope = scope or "local"
        return Sources(readings, here, scope, _target(machine, scope, here, output), is_from_project=True)

    in_packages = []
    if words:
        files = named_files(names, client, machine)
    else:
        if scope != "user":
            in_packages = [path for path, _ in package_files(here, client, _MOST_FOLDERS, machine)]
        files = _discover(client, here, scope, in_packages, machine)
    readings = [received.read_file(path, owner, here, pick, workspace=workspace) for path, owner in files.items()]
    for word in filter(received.is_pasted, words):
        source = Source(received.ARGUMENT, word)
        readings.append((source, received.read_text(source, client, here, pick, workspace=workspace)))
    if root:
        readings = [(source, reading._replace(root=root)) for source, reading in readings]
    return _with_target(machine, readings, here, scope, output)._replace(in_packages=_unconverted(in_packages, machine))


def _with_target(
    machine: Machine, readings: list[tuple[Source, Reading]], root: Path, scope: Scope | None, output: Path | None
) -> Sources:
    root = next((reading.root for _, reading in readings if reading.root), root)
    scope = scope or _default_scope(machine, readings, root, output)
    target = _target(machine, scope, root, output)
    if scope == "project" and target.path.name == PROJECT_FILE and target.path.parent in root.parents:
        root = target.path.parent  # Claude Code is started there, so that is where its settings belong too.
    return Sources(readings, root, scope, target)


def _default_scope(machine: Machine, readings: list[tuple[Source, Reading]], root: Path, output: Path | None) -> Scope:
    if output:
        return "user" if is_state_file(output) else "project"
    levels = {reading.is_user_level for _, reading in readings}
    if len(levels) > 1:
        raise RefusedError("Some sources are your own and some are the project's. Convert them apart, or give --scope.")
    # Every project below the home would inherit a ~/.mcp.json.
    if True in levels or root == machine.home:
        return "user"
    return "project"


def _target(machine: Machine, scope: Scope, root: Path, output: Path | None) -> Place:
    place = servers_place(scope, root, machine)
    if output:
        return place._replace(path=machine.absolute(output))
    return place


def _read_local_servers(workspace: Workspace, project: str, names: Sequence[Path]) -> list[tuple[Source, Reading]]:
    """The local servers of another project, which lie in the very file that they may go to."""
    paths = names or [state_file(workspace.machine)]
    documents = [workspace.files.parse(named_path(path, workspace.machine)) for path in paths]
    return [(document.source, received.state_reading(document, project)) for document in documents]


def _discover(
    client: Client | None, root: Path, scope: Scope | None, in_packages: list[Path], machine: Machine
) -> SourceFiles:
    """The project's files come first. A client that is named, and has none there, gives the user's own."""
    in_project = discovery.project_files(root, client, machine)
    looked = []
    if scope != "user":
        if in_project.found:
            return dict(in_project.found)
        looked += in_project.looked
    at_user_level = discovery.user_files(client, machine)
    others = list(in_packages)
    if scope == "user" or client:
        if at_user_level.found:
            return dict(at_user_level.found)
        looked += at_user_level.looked
    else:
        others += [path for path, _ in at_user_level.found]

    message = f"Found no config of {client.title}" if client else "Found no client's config"
    if others:
        commands = dict.fromkeys(f"migrate convert {typed(path)}" for path in others)
        raise NoSourceError(f"{message} in the project's root. There are others, which these convert:", *commands)
    if scope == "user":
        message += " at user level"
    message += ". Name the file"
    if in_project.found:
        path, _ = in_project.found[0]
        message += f", such as this project's {shown(path)}"
    raise NoSourceError(f"{message}. Looked for:", *dict.fromkeys(map(shown, looked)))


def named_files(names: Sequence[Path], client: Client | None, machine: Machine) -> SourceFiles:
    files: SourceFiles = {}
    for name in names:
        path = named_path(name, machine)
        if not path.is_dir():
            files[path] = client
        elif received.is_bundle_folder(path):
            files[path / received.MANIFEST] = client
        else:
            files |= _files_in(path, client, machine)
    return files


def _files_in(folder: Path, client: Client | None, machine: Machine) -> SourceFiles:
    """A folder stands for the configs in it, whether it is a project or a client's own, such as `.cursor`."""
    found = [
        *discovery.project_files(folder, client, machine).found,
        *discovery.project_files(folder.parent, client, machine).found,
        *discovery.user_files(client, machine).found,
    ]
    files: SourceFiles = {path: owner for path, owner in found if folder in path.parents}
    if not files:
        raise RefusedError(f"{shown(folder)} is a folder with no client's config in it. Name the file.")
    return files


def _unconverted(package_sources: list[Path], machine: Machine) -> list[Path]:
    """Those whose package has no .mcp.json."""
    paths = []
    for path in package_sources:
        location = locate(path, machine)
        if not (location and location.root and (location.root / PROJECT_FILE).exists()):
            paths.append(path)
    return paths


def package_files(
    root: Path, client: Client | None, most_folders: int, machine: Machine
) -> Iterator[tuple[Path, Client]]:
    """The clients' files in a monorepo's packages."""
    marks = {place.partition("/")[0] for each in CLIENTS.values() for place in each.project_places}
    for folder, names in package_folders(root, most_folders, machine):
        if not marks.isdisjoint(names):
            yield from discovery.project_files(folder, client, machine).found


def package_folders(root: Path, most_folders: int, machine: Machine) -> Iterator[tuple[Path, Collection[str]]]:
    """Each folder with the names in it, nearest first. Links and other repositories are not entered."""
    waiting = deque([(str(root), 0)])
    for _ in range(most_folders):
        if not waiting or root == machine.home:
            return
        folder, depth = waiting.popleft()
        try:
            is_folder = {entry.name: entry.is_dir(follow_symlinks=False) for entry in os.scandir(folder)}
        except OSError:
            continue
        if depth:
            if ".git" in is_folder:
                continue
            yield Path(folder), is_folder
        if depth < _DEEPEST_PACKAGE:
            for name in sorted(is_folder):
                if is_folder[name] and not name.startswith(".") and name not in _NOT_PACKAGES:
                    waiting.append((os.path.join(folder, name), depth + 1))
