"""The files in which people put servers. Each folder is listed, and none is walked but the project's."""

import errno
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from migrate.claude import places
from migrate.claude.approval import confirmed_key
from migrate.clients import discovery
from migrate.clients.client import Client
from migrate.clients.registry import VISUAL_STUDIO
from migrate.convert.sources import package_files, package_folders
from migrate.doctor.stranded.spot import Intent, Spot
from migrate.model.text import shown
from migrate.workspace.git import is_ignored
from migrate.workspace.session import Session

_MOST_ENTRIES = 2000
_MOST_FOLDERS = 1000
_CONFIG_LIKE = re.compile(r"\.(?:json[c5]?|toml|ya?ml)(?![a-z])|^\.?(?:mcp|claude)[\w-]*(?:\.conf\w*|\.txt)?$", re.I)
_NO_CONFIG = re.compile(r"credentials|cache|lock|schema|history", re.I)
_SET_ASIDE = re.compile(
    r"(?<![a-z])(?:bak|backup|old|orig|example|sample|template|tmp|disabled|dist)(?![a-z])|~$", re.I
)
_TELLING = re.compile(r"mcp|claude", re.I)
_INNER_FOLDER = re.compile(r"\.?(?:mcp|claude)[\w -]*|\.?configs?|settings", re.I)
_USER = ("--scope", "user")


def spots(session: Session, least: Intent) -> Iterator[Spot]:
    """The likeliest first."""
    workspace, config = session.workspace, places.config_dir()
    home, root = workspace.home, workspace.root
    yield from _main_checkout(session)
    yield from _in_folder(config, Intent.CERTAIN, _USER)
    for folder in _inner_folders(config):
        yield from _in_folder(folder, Intent.LIKELY, _USER)
    projects = [one for one in (session.directory, *session.directory.parents) if one.is_relative_to(root.resolve())]
    projects = [folder for folder in projects if folder != home.resolve()]
    for folder in projects:
        yield from _in_folder(folder / ".claude", Intent.CERTAIN)
        for client in (None, VISUAL_STUDIO):
            yield from _of_clients(discovery.project_files(folder, client))
    if not session.directory.is_relative_to(home.resolve()):
        why = "is read only in folders below the home folder, and this one is not"
        yield _spot(home / places.PROJECT_FILE, Intent.LIKELY, "out-of-reach", why, _USER)
    yield from _of_clients(discovery.user_files(None), _USER)
    for folder in projects:
        yield from _around(folder)
    if config != home / ".claude":
        why = "is not read while CLAUDE_CONFIG_DIR names another folder"
        yield _spot(home / places.STATE_FILE, Intent.LIKELY, "out-of-reach", why, _USER)
    yield from _around(home, _USER)
    application_data = workspace.environment.get("APPDATA") or home / "Library/Application Support"
    for base in (Path(workspace.environment.get("XDG_CONFIG_HOME") or home / ".config"), Path(application_data)):
        for folder in filter(lambda folder: _TELLING.search(folder.name), _inner_folders(base)):
            yield from _in_folder(folder, Intent.LIKELY, _USER)
    if least <= Intent.POSSIBLE:
        yield from _below(session)


def _listed(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return sorted(Path(entry.path) for entry in islice(entries, _MOST_ENTRIES))
    except OSError:
        return []


def _inner_folders(folder: Path) -> list[Path]:
    return [path for path in _listed(folder) if _INNER_FOLDER.fullmatch(path.name) and os.path.isdir(path)]


def _spot(path: Path, intent: Intent, cause: str, why: str, options: tuple[str, ...]) -> Spot:
    return Spot(path, intent, cause, f"{shown(path)} {why}.", options)


def _in_folder(folder: Path, intent: Intent, options: tuple[str, ...] = ()) -> Iterator[Spot]:
    for path in _listed(folder):
        if _CONFIG_LIKE.search(path.name) and not _NO_CONFIG.search(path.name):
            why = f"Claude Code never loads servers from {shown(path)}."
            yield Spot(
                path, Intent.UNLIKELY if _SET_ASIDE.search(path.name) else intent, "misplaced-config", why, options
            )


def _around(folder: Path, options: tuple[str, ...] = ()) -> Iterator[Spot]:
    """A folder that is not Claude Code's holds other programs' files too, so a name has to point to it."""
    for each in (folder, *_inner_folders(folder)):
        for spot in _in_folder(each, Intent.LIKELY, options):
            is_telling = _TELLING.search(spot.path.relative_to(folder).as_posix())
            yield spot if is_telling else spot._replace(intent=min(spot.intent, Intent.POSSIBLE))


def _of_clients(search: discovery.Search, options: tuple[str, ...] = ()) -> Iterator[Spot]:
    """Also the places that cannot be looked at, so that the reason is named."""
    yield from (_of_client(*found, Intent.LIKELY, options) for found in search.found)
    for path in search.looked:
        try:
            os.stat(path)
        except OSError as error:
            if error.errno in (errno.EACCES, errno.ELOOP) and (client := discovery.client_at(path)):
                yield _of_client(path, client, Intent.LIKELY, options)


def _of_client(path: Path, client: Client, intent: Intent, options: tuple[str, ...] = ()) -> Spot:
    why = f"{shown(path)} is {client.title}'s, and Claude Code does not read it."
    if path.name == places.PROJECT_FILE:
        why = f"In {shown(path)}, Claude Code reads only what is under `{places.CONTAINER}`."
        options = ("--from", client.name, *options)
    return Spot(path, intent, "other-client", why, options, client)


def _main_checkout(session: Session) -> Iterator[Spot]:
    root, main = session.workspace.root, Path(confirmed_key(session.directory))
    if main != root.resolve() and os.path.isfile(path := main / places.PROJECT_FILE):
        # What git tracks differs between branches on purpose.
        intent = Intent.POSSIBLE if session.workspace.tracking.is_tracked(path) else Intent.CERTAIN
        why = "belongs to the main checkout, and git brings only tracked files to a worktree"
        if intent is Intent.POSSIBLE:
            why = "belongs to the main checkout, and this worktree's branch lacks that"
        secrets = ("--secrets", "keep") if is_ignored(root / places.PROJECT_FILE) else ()
        yield _spot(path, intent, "main-checkout", why, ("--root", shown(root), *secrets))


def _below(session: Session) -> Iterator[Spot]:
    root = session.workspace.root
    options = ("--output", shown(root / places.PROJECT_FILE))
    for folder, names in package_folders(root, _MOST_FOLDERS):
        if places.PROJECT_FILE in names and not any(name.endswith("-plugin") and name[0] == "." for name in names):
            why = "is read only when Claude Code starts in that folder or below it"
            yield _spot(folder / places.PROJECT_FILE, Intent.POSSIBLE, "out-of-reach", why, options)
    yield from (_of_client(*found, Intent.POSSIBLE, options) for found in package_files(root, None, _MOST_FOLDERS))
