"""Finds the clients' files in a project, or in the user's own folders."""

import errno
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import PROJECT_FILE, has_solution
from migrate.clients import places
from migrate.clients.client import Client
from migrate.clients.folders import user_folders
from migrate.clients.reading import read
from migrate.clients.registry import CLIENTS, VISUAL_STUDIO
from migrate.model.source import InputError
from migrate.syntax.files import read_source

_MENTIONS_SERVERS = re.compile(r"mcp|context_servers|^extensions:", re.IGNORECASE | re.MULTILINE)


class Search(NamedTuple):
    found: list[tuple[Path, Client]]
    looked: list[Path]


def client_at(path: Path) -> Client | None:
    """The client whose own config lives at this place. A `.mcp.json` is always Claude Code's too, so it has none."""
    location = None if path.name == PROJECT_FILE else places.locate(path.absolute())
    return location.client if location else None


def project_files(root: Path, client: Client | None) -> Search:
    wanted = [(root, place, each) for each in _clients(client) for place in each.project_places]
    if client in (None, VISUAL_STUDIO) and (client or has_solution(root)):
        wanted.append((root, PROJECT_FILE, VISUAL_STUDIO))
    search = _search(wanted)
    # In the home directory, `.cursor/mcp.json` is no project's file.
    located = ((item, places.locate(item[0])) for item in search.found)
    return search._replace(found=[item for item, location in located if not (location and location.is_user_level)])


def user_files(client: Client | None) -> Search:
    folders = user_folders()
    return _search((*place, each) for each in _clients(client) for place in places.user_places(each, folders))


def file_to_write(client: Client, root: Path | None) -> Path | None:
    """In the project at `root`, or else the user's own. None if the client has no such file that we can write."""
    if not client.writing or (root and not client.writing.project_file):
        return None
    if root:
        default, search = root / str(client.writing.project_file), project_files(root, client)
    else:
        base, _, rest = client.writing.user_file.partition("/")
        folders = user_folders()[base] or [Path.home() / ".config"]
        default, search = folders[0] / rest, user_files(client)
    # One that has servers, else one that is there, such as `opencode.jsonc`, else the place for a new one.
    found = [path for path, owner in search.found if owner is client]
    found += [path for path in search.looked if path.parent == default.parent and os.path.isfile(path)]
    return next((path for path in found if path.stem == default.stem), default)


def _clients(client: Client | None) -> Iterable[Client]:
    return [each for each in CLIENTS.values() if not client or each.answers_to(client)]


def _search(wanted: Iterable[tuple[Path, str, Client]]) -> Search:
    found: dict[str, tuple[Path, Client]] = {}
    looked = []
    for folder, pattern, client in wanted:
        looked.append(folder / pattern)
        if _is_out_of_reach(folder / pattern):
            found.setdefault(str(folder / pattern), (folder / pattern, client))  # Reading it names the cause.
            continue
        for place in sorted(folder.glob(pattern)) if "*" in pattern else [folder / pattern]:
            if os.path.isfile(place) and (path := client.loads(place)) and _is_source(path, client):
                found.setdefault(os.path.realpath(path), (path, client))
    return Search(list(found.values()), looked)


def _is_out_of_reach(path: Path) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.ELOOP)
    return False


def is_source(path: Path) -> bool:
    """Whether a search would find this file of a client."""
    client = client_at(path)
    return bool(client and _is_source(path, client))


def _is_source(path: Path, client: Client) -> bool:
    if path.name != PROJECT_FILE and not places.is_named(path, client.settings_names):
        return True
    try:
        source = read_source(path)
        if path.name == PROJECT_FILE:
            return '"servers"' in source.text and bool(read(source, client).servers)
    except InputError as error:
        if error.rule == "unreadable-file":
            return path.name != PROJECT_FILE
        source = error.source
    return path.name != PROJECT_FILE and bool(_MENTIONS_SERVERS.search(source.text))
