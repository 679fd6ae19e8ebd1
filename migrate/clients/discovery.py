"""Finds the clients' files in a project, or in the user's own folders."""

import errno
import os
import re
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import PROJECT_FILE, has_solution
from migrate.clients.client import Client
from migrate.clients.folders import paths_below, split_place, user_folders
from migrate.clients.reader import read
from migrate.clients.registry import CLIENTS, VISUAL_STUDIO, is_named, locate
from migrate.model.machine import Machine
from migrate.model.rule_name import UNREADABLE_FILE
from migrate.model.source import InputError
from migrate.syntax.files import read_source

_MENTIONS_SERVERS = r"(?im)mcp|context_servers|^extensions:"


class Search(NamedTuple):
    found: list[tuple[Path, Client]]
    looked: list[Path]


def client_at(path: Path, machine: Machine) -> Client | None:
    """The client whose own config lives at this path. A `.mcp.json` is always Claude Code's too, so it has none."""
    if path.name == PROJECT_FILE:
        return None
    if location := locate(machine.directory / path, machine):
        return location.client
    return None


def is_source(path: Path, machine: Machine) -> bool:
    """Whether a search would find this file of a client."""
    client = client_at(path, machine)
    return client is not None and _may_hold_servers(path, client, machine)


def project_files(root: Path, client: Client | None, machine: Machine) -> Search:
    """The project's files of one client, or of all."""
    places = [(root, place, owner) for owner in _clients(client) for place in owner.project_places]
    if client is VISUAL_STUDIO or (client is None and has_solution(root)):
        places.append((root, PROJECT_FILE, VISUAL_STUDIO))
    search = _search(places, machine)
    found = []
    for path, owner in search.found:
        location = locate(path, machine)
        # In the home directory, `.cursor/mcp.json` is no project's file.
        if not (location and location.is_user_level):
            found.append((path, owner))
    return Search(found, search.looked)


def user_files(client: Client | None, machine: Machine) -> Search:
    """The user's own files of one client, or of all."""
    places = []
    for owner in _clients(client):
        for place in owner.user_places:
            places += [(folder, pattern, owner) for folder, pattern in split_place(place, machine)]
    return _search(places, machine)


def file_to_write(client: Client, root: Path | None, machine: Machine) -> Path | None:
    """The client's file in the project at `root`, or else the user's own. None if we can write no such file."""
    if not client.writing:
        return None
    if root is None:
        base, _, below = client.writing.user_file.partition("/")
        folders = user_folders(base, machine) or [machine.home / ".config"]
        new_file = folders[0] / below
        search = user_files(client, machine)
    elif client.project_places:
        new_file = root / client.project_places[0]
        search = project_files(root, client, machine)
    else:
        return None
    # A file that has servers comes first, and then one that merely exists, such as `opencode.jsonc`.
    existing = [path for path, owner in search.found if owner is client]
    existing += [path for path in search.looked if path.parent == new_file.parent and os.path.isfile(path)]
    return next((path for path in existing if path.stem == new_file.stem), new_file)


def _clients(wanted: Client | None) -> list[Client]:
    return [client for client in CLIENTS.values() if not wanted or client.answers_to(wanted)]


def _search(places: list[tuple[Path, str, Client]], machine: Machine) -> Search:
    found: dict[str, tuple[Path, Client]] = {}
    looked = []
    for folder, pattern, client in places:
        place = folder / pattern
        looked.append(place)
        if _is_out_of_reach(place):
            found.setdefault(str(place), (place, client))  # Reading it names the cause.
            continue
        for match in filter(os.path.isfile, paths_below(folder, pattern)):
            path = client.loaded_file(match, machine)
            if path and _may_hold_servers(path, client, machine):
                found.setdefault(os.path.realpath(path), (path, client))
    return Search(list(found.values()), looked)


def _is_out_of_reach(path: Path) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.ELOOP)
    return False


def _may_hold_servers(path: Path, client: Client, machine: Machine) -> bool:
    """A file of general settings has to mention servers, and a `.mcp.json` has to hold Visual Studio's."""
    if path.name == PROJECT_FILE:
        return _has_visual_studio_servers(path, client, machine)
    if not is_named(path, client.settings_names):
        return True
    try:
        source = read_source(path)
    except InputError as error:
        if error.rule == UNREADABLE_FILE:
            return True
        source = error.source
    return bool(re.search(_MENTIONS_SERVERS, source.text))


def _has_visual_studio_servers(path: Path, client: Client, machine: Machine) -> bool:
    try:
        source = read_source(path)
        return '"servers"' in source.text and bool(read(source, client, machine=machine).servers)
    except InputError:
        return False
