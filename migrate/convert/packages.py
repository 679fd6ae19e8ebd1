"""Finds the clients' files in a monorepo's packages."""

import os
from collections import deque
from collections.abc import Collection, Iterator
from pathlib import Path

from migrate.clients import discovery
from migrate.clients.client import Client
from migrate.clients.registry import CLIENTS
from migrate.workspace.discovery import NOT_SOURCE_FOLDERS

_DEEPEST = 4
_NOT_PACKAGES = NOT_SOURCE_FOLDERS | {"dist", "fixtures", "testdata", "examples", "templates"}


def package_files(root: Path, client: Client | None, most_folders: int) -> Iterator[tuple[Path, Client]]:
    marks = {place.partition("/")[0] for each in CLIENTS.values() for place in each.project_places}
    for folder, names in package_folders(root, most_folders):
        if not marks.isdisjoint(names):
            yield from discovery.project_files(folder, client).found


def package_folders(root: Path, most_folders: int) -> Iterator[tuple[Path, Collection[str]]]:
    """Each with the names in it, nearest first. Links and other repositories are not entered."""
    waiting = deque([] if root == Path.home() else [(str(root), 0)])
    for _ in range(most_folders):
        if not waiting:
            return
        folder, depth = waiting.popleft()
        try:
            entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in os.scandir(folder)}
        except OSError:
            continue
        if depth and ".git" in entries:
            continue
        if depth:
            yield Path(folder), entries
        for name in sorted(entries) if depth < _DEEPEST else ():
            if entries[name] and not name.startswith(".") and name not in _NOT_PACKAGES:
                waiting.append((os.path.join(folder, name), depth + 1))
