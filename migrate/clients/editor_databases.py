"""The `state.vscdb` databases in which VS Code and its forks keep what was switched in their interface."""

import json
import os
import re
from pathlib import Path
from typing import TypeVar

from migrate.clients.config import Config
from migrate.clients.folders import user_paths
from migrate.model.node import Entry, Json, as_dict

_DATABASE = "state.vscdb"
_LOCK_WAIT_SECONDS = 1
_JOURNAL_MODE = slice(18, 19)  # In SQLite's file header.
_WAL = b"\x02"
_LOCAL_URI = r"(?i)(?:file://|vscode-remote://wsl\+[^/]+)(?:/(?=[a-z]:)|(?=/))(.*)"

HOW_TO_DENY = 'For each tool that you switched off, add "mcp__SERVER__TOOL" to `permissions.deny` in your settings.'

_Stored = TypeVar("_Stored", list[Json], Entry)


def global_database(user_folder: Path) -> Path:
    return user_folder / "globalStorage" / _DATABASE


def workspace_database(config: Config, user_folder: Path) -> Path | None:
    """The project's database. The editor starts a new one when a folder is made anew, so the latest counts."""
    if config.is_alone or not (config.servers and config.project):
        return None
    wanted = {os.path.normcase(os.path.realpath(path)) for path in (config.project, config.path)}
    found = []
    for record in user_folder.glob("workspaceStorage/*/workspace.json"):
        database = record.with_name(_DATABASE)
        try:
            opened = as_dict(json.loads(record.read_bytes()))
            if _local_path(str(opened.get("folder") or opened.get("workspace"))) in wanted:
                found.append((os.path.getmtime(database), database))
        except (OSError, ValueError):
            continue  # The editor cannot match such a record to a folder either.
    if not found:
        return None
    _, latest = max(found)
    return latest


def _local_path(uri: str) -> str | None:
    from urllib.parse import unquote

    if local := re.match(_LOCAL_URI, unquote(uri)):
        return os.path.normcase(os.path.realpath(local[1]))
    return None


def can_consult(config: Config, database: Path) -> bool:
    """A database is one user's own, so it does not count for what a team shares."""
    return bool(config.servers) and not (config.is_alone or config.shared_files_only) and os.path.isfile(database)


def stored(config: Config, database: Path | None, key: str, empty: _Stored) -> _Stored:
    """The list or object under one key, or else `empty`. Nothing is written, and the editor may be running."""
    if not (database and can_consult(config, database)):
        return empty
    config.used_personal_files = True
    import sqlite3
    from contextlib import closing

    try:
        with database.open("rb") as file:
            is_wal = file.read(_JOURNAL_MODE.stop)[_JOURNAL_MODE] == _WAL
        # A WAL database with no log beside it is closed. Unless it is opened as immutable, reading creates a log.
        is_closed = is_wal and not os.path.exists(f"{database}-wal")
        uri = f"{database.as_uri()}?mode=ro&immutable={is_closed:d}"
        with closing(sqlite3.connect(uri, _LOCK_WAIT_SECONDS, uri=True)) as connection:
            row = connection.execute("SELECT CAST(value AS TEXT) FROM ItemTable WHERE key = ?", (key,)).fetchone()
        if not row or not row[0]:
            return empty
        value = json.loads(row[0])
        if isinstance(value, type(empty)):
            return value
        cause = f"`{key}` has an unknown format"
    except (sqlite3.Error, OSError, ValueError) as error:
        cause = str(error)
    config.warn_about(database, f"{config.title}'s database cannot be read: {cause}.")
    return empty


def warn_if_remote(config: Config, server_place: str, user_folders: list[Path]) -> None:
    """Over SSH or in a container, only the editor's server is here. Its databases are on the other machine."""
    if config.is_alone or not config.servers or any(os.path.isfile(global_database(each)) for each in user_folders):
        return
    if folder := next(filter(os.path.isdir, user_paths(server_place, config.machine)), None):
        message = f"{config.title} keeps its switches on the machine that shows its window, so they cannot be read."
        config.warn_about(folder, message, "Check that no server which you switched off there is converted.")
