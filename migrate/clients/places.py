"""Where a client's files lie on this machine, and whose file lies at a given place."""

import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from migrate.clients.client import Client
from migrate.clients.folders import split_places, user_folders
from migrate.clients.registry import CLIENTS


class Location(NamedTuple):
    client: Client
    root: Path | None = None
    is_user_level: bool = False


def user_places(client: Client, folders: dict[str, list[Path]]) -> Iterator[tuple[Path, str]]:
    return split_places(client.user_places, folders)


def is_named(path: Path, patterns: tuple[str, ...]) -> bool:
    return any(_folder_above(path, pattern) for pattern in patterns)


def _folder_above(path: Path, pattern: str) -> Path | None:
    """The folder from which `pattern` leads to `path`. Case is ignored, as on macOS and Windows."""
    wanted = pattern.lower().split("/")
    tail = path.parts[1:][-len(wanted) :]
    if len(tail) == len(wanted) and all(map(fnmatchcase, map(str.lower, tail), wanted)):
        return path.parents[len(wanted) - 1]
    return None


def locate(path: Path) -> Location | None:
    folders = user_folders()
    for client in CLIENTS.values():
        for folder, pattern in user_places(client, folders):
            above = _folder_above(path, pattern)
            if above and os.path.realpath(above) == os.path.realpath(folder):
                return Location(client, is_user_level=True)
    for client in CLIENTS.values():
        candidates = [_folder_above(path, pattern) for pattern in client.project_places]
        if roots := [root for root in candidates if root]:
            return Location(client, min(roots))  # `.opencode/opencode.json` also matches `opencode.json`.
    for client in CLIENTS.values():
        if is_named(path, client.file_names):
            return Location(client)
    return None
