"""Every client under `known`, by its `--from` name, and whose file lies at a given path."""

import os
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from migrate.clients import known
from migrate.clients.client import Client
from migrate.clients.folders import user_folders
from migrate.model.machine import Machine

# Where two clients could have written a file, the earlier one is taken. A client that is not listed comes at the star.
_ORDER = (
    *("vscode", "cursor", "desktop", "gemini", "windsurf", "cline", "roo", "kilocode", "kiro", "codex", "zed"),
    *("opencode", "continue", "goose", "librechat", "amazonq", "copilot", "junie", "visualstudio"),
    *("*", "claude-code", "generic"),
)


def _rank(client: Client) -> int:
    if client.name in _ORDER:
        return _ORDER.index(client.name)
    return _ORDER.index("*")


def _known_clients() -> list[Client]:
    clients = []
    for file_name in sorted(os.listdir(known.__path__[0])):
        name, suffix = os.path.splitext(file_name)
        if suffix == ".py" and name.isidentifier() and not name.startswith("_"):
            module = import_module(f"{known.__name__}.{name}")
            clients += [value for value in vars(module).values() if isinstance(value, Client)]
    return sorted(clients, key=_rank)


CLIENTS = {client.name: client for client in _known_clients()}
VISUAL_STUDIO = CLIENTS["visualstudio"]
CLAUDE_CODE = CLIENTS["claude-code"]


class ClientLocation(NamedTuple):
    """What a file's path says about it."""

    client: Client
    root: Path | None = None  # The project that it belongs to.
    is_user_level: bool = False


def locate(path: Path, machine: Machine) -> ClientLocation | None:
    """A client's user place decides first, then a project place, then the file's name alone."""
    for client in CLIENTS.values():
        for place in client.user_places:
            base, _, pattern = place.partition("/")
            above = _folder_above(path, pattern)
            if above and os.path.realpath(above) in map(os.path.realpath, user_folders(base, machine)):
                return ClientLocation(client, is_user_level=True)
    for client in CLIENTS.values():
        matches = [_folder_above(path, pattern) for pattern in client.project_places]
        if roots := [root for root in matches if root]:
            return ClientLocation(client, min(roots))  # `.opencode/opencode.json` also matches `opencode.json`.
    for client in CLIENTS.values():
        if is_named(path, client.file_names):
            return ClientLocation(client)
    return None


def is_named(path: Path, patterns: tuple[str, ...]) -> bool:
    return any(_folder_above(path, pattern) for pattern in patterns)


def _folder_above(path: Path, pattern: str) -> Path | None:
    """The folder from which `pattern` leads to `path`. Case is ignored, as on macOS and Windows."""
    globs = pattern.lower().split("/")
    names = path.parts[1:][-len(globs) :]
    if len(names) == len(globs) and all(map(_matches, names, globs)):
        return path.parents[len(globs) - 1]
    return None


def _matches(name: str, glob: str) -> bool:
    if "*" in glob or "?" in glob:
        return fnmatchcase(name.lower(), glob)
    return name.lower() == glob  # `fnmatchcase` would compile a regular expression for each plain name too.
