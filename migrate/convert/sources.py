"""Finds and reads the sources of a conversion, and settles its root, scope and target."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import PROJECT_FILE, Place, Scope, is_state_file, servers_place, state_file
from migrate.clients import discovery
from migrate.clients.client import Client, Reading
from migrate.clients.registry import locate
from migrate.convert.inputs.received import ARGUMENT, MANIFEST, is_bundle_folder, is_pasted, read_file, read_text
from migrate.convert.packages import package_files
from migrate.model.source import RefusedError, Source
from migrate.model.text import shown, typed
from migrate.syntax.files import named_path
from migrate.workspace.discovery import project_root

_GLANCE = 1000  # The folders that `convert` looks into, for packages to mention.


class NoSourceError(RefusedError):
    pass


class Sources(NamedTuple):
    readings: list[tuple[Source, Reading]]
    root: Path
    scope: Scope
    target: Place
    in_packages: Sequence[Path] = ()  # Sources below the root, which were found but not read.
    is_from_project: bool = False


def _discovered(
    client: Client | None, root: Path, scope: Scope | None, in_packages: list[Path]
) -> list[tuple[Path, Client | None]]:
    searches = [] if scope == "user" else [discovery.project_files(root, client)]
    if scope == "user" or (client and not searches[0].found):
        searches.append(discovery.user_files(client))
    if found := searches[-1].found:
        return list(found)
    looked = dict.fromkeys(shown(path) for search in searches for path in search.looked)
    hint = ""
    if scope == "user" and (here := discovery.project_files(root, client).found):
        hint = f", such as this project's {shown(next(iter(here))[0])}"
    what = f"config of {client.title}" if client else "client's config"
    others = {f"migrate convert {typed(path)}": None for path in in_packages}
    if scope != "user" and not client:
        others |= {f"migrate convert {typed(path)}": None for path, _ in discovery.user_files(None).found}
    if others:
        raise NoSourceError(f"Found no {what} in the project's root. There are others, which these convert:", *others)
    raise NoSourceError(
        f"Found no {what}{' at user level' * (scope == 'user')}. Name the file{hint}. Looked for:", *looked
    )


def _named(path: Path, client: Client | None) -> list[tuple[Path, Client | None]]:
    """A folder stands for the configs in it, whether it is a project or a client's own, such as `.cursor`."""
    if not path.is_dir():
        return [(path, client)]
    if is_bundle_folder(path):
        return [(path / MANIFEST, client)]
    searches = (discovery.project_files(path, client), discovery.project_files(path.parent, client))
    found = {file: owner for search in (*searches, discovery.user_files(client)) for file, owner in search.found}
    if inside := [(file, owner) for file, owner in found.items() if path in file.parents]:
        return list(inside)
    raise RefusedError(f"{shown(path)} is a folder with no client's config in it. Name the file.")


def named_files(names: Sequence[Path], client: Client | None) -> dict[Path, Client | None]:
    return dict(each for name in names for each in _named(named_path(name), client))


def _is_converted(path: Path) -> bool:
    location = locate(path)
    return bool(location and location.root and (location.root / PROJECT_FILE).exists())


def _default_scope(readings: list[Reading], root: Path) -> Scope:
    levels = {reading.is_user_level for reading in readings}
    if len(levels) > 1:
        raise RefusedError("Some sources are your own and some are the project's. Convert them apart, or give --scope.")
    # Every project below would inherit a ~/.mcp.json.
    return "user" if True in levels or root == Path.home() else "project"


def gather(
    words: Sequence[str],
    client: Client | None,
    root: Path | None,
    scope: Scope | None,
    output: Path | None,
    project: str | None = None,
    pick: int | None = None,
) -> Sources:
    root = root and Path(os.path.abspath(root))
    if root and not root.is_dir():
        raise RefusedError(f"--root {shown(root)} is not a directory.")
    here = root or project_root(Path.cwd())
    pasted = [Source(ARGUMENT, word) for word in words if is_pasted(word)]
    names = [Path(word) for word in words if not is_pasted(word)]
    if project is not None:
        return _of_project(project, names, here, scope or "local", output)
    named = named_files(names, client)
    in_packages = [] if words or scope == "user" else [path for path, _ in package_files(here, client, _GLANCE)]
    files = named.items() if words else _discovered(client, here, scope, in_packages)
    readings = [read_file(*each, here, pick) for each in files]
    readings += [(source, read_text(source, client, here, pick)) for source in pasted]
    in_packages = [path for path in in_packages if not _is_converted(path)]
    if root:
        readings = [(source, reading._replace(root=root)) for source, reading in readings]
    here = next((reading.root for _, reading in readings if reading.root), here)
    if output is None:
        scope = scope or _default_scope([reading for _, reading in readings], here)
        return Sources(readings, here, scope, servers_place(scope, here), in_packages)
    scope = scope or ("user" if is_state_file(output) else "project")
    folder = Path(os.path.abspath(output)).parent
    if scope == "project" and output.name == PROJECT_FILE and folder in here.parents:
        here = folder  # Claude Code is started there, so that is where its settings belong too.
    return Sources(readings, here, scope, _target(scope, here, output))


def _target(scope: Scope, root: Path, output: Path | None) -> Place:
    place = servers_place(scope, root)
    return Place(Path(os.path.abspath(output)), place.keys) if output else place


def _of_project(project: str, names: Sequence[Path], root: Path, scope: Scope, output: Path | None) -> Sources:
    """The local servers of another project, which lie in the very file that they may go to."""
    from migrate.changes.draft import Draft
    from migrate.convert.inputs.received import state_reading

    documents = map(Draft().parse, map(named_path, names or [state_file()]))
    readings = [(document.source, state_reading(document, project)) for document in documents]
    return Sources(readings, root, scope, _target(scope, root, output), is_from_project=True)
