"""Where people put servers that Claude Code does not load. Each folder is listed; none is walked but the project's."""

import errno
import os
import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from migrate.claude import places
from migrate.claude.approval import confirmed_key
from migrate.clients import discovery
from migrate.clients.client import Client
from migrate.clients.registry import VISUAL_STUDIO
from migrate.convert.sources import package_files, package_folders
from migrate.model import rule_name
from migrate.model.machine import Machine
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
_MCP_OR_CLAUDE = re.compile(r"mcp|claude", re.I)
_CONFIG_FOLDER = re.compile(r"\.?(?:mcp|claude)[\w -]*|\.?configs?|settings", re.I)
_DRIVE = re.compile(r"^(?:/\?/|/)?([a-z]):/|^/(?:mnt|cygdrive)/([a-z])/")
_USER_SCOPE = ("--scope", "user")


class Intent(IntEnum):
    """How sure it is that a server there was meant for Claude Code, here."""

    UNLIKELY = 0  # Looked at only for a server that is asked for by name.
    POSSIBLE = 1  # Also mentioned while Claude Code loads no server at all.
    LIKELY = 2  # Always mentioned, and an error while Claude Code loads none.
    CERTAIN = 3


class StrayFile(NamedTuple):
    path: Path
    intent: Intent
    cause: str
    why: str
    options: tuple[str, ...]  # With which `migrate convert` brings its servers here.
    client: Client | None = None
    project: str | None = None  # In a state file, the key of the project.


def locations(session: Session, least: Intent) -> list[StrayFile]:
    """Those of at least this intent, the likeliest first."""
    found = [*_other_projects(session), *_main_checkout(session), *_usual_folders(session)]
    if least <= Intent.POSSIBLE:
        found += _subfolders(session)
    found.sort(key=lambda location: -location.intent)
    return [location for location in found if location.intent >= least]


def _other_projects(session: Session) -> Iterator[StrayFile]:
    """The local servers that a state file keeps under another key than the one that Claude Code uses here."""
    workspace = session.workspace
    own_key = confirmed_key(session.directory)
    state_file = places.state_file(workspace.machine)
    lookalikes = [folder / places.STATE_FILE for folder in (workspace.home, places.config_dir(workspace.machine))]
    for path in dict.fromkeys([state_file, *lookalikes]):
        document = workspace.files.json(path)
        if not document:
            continue
        for server_map in workspace.server_maps(document)[1:]:
            key = server_map.keys[1]
            intent, relation = _relation(key, own_key, session.directory, workspace.home)
            why = f"In {shown(path)} it is under the project `{key}`, {relation}. Here the project is `{own_key}`."
            if path != state_file:
                intent = min(intent, Intent.LIKELY)
                why = f"It is a local server in {shown(path)}, and Claude Code reads {shown(state_file)}."
            elif key == own_key:
                continue
            yield StrayFile(path, intent, "other-project", why, ("--from-project", key), project=key)


def _relation(key: str, own_key: str, directory: Path, home: Path) -> tuple[Intent, str]:
    theirs = _comparable(key, home)
    ours = _comparable(own_key, home)
    exists = os.path.isabs(key) and os.path.exists(key)
    is_same = theirs == ours
    if exists and os.path.exists(own_key):
        is_same = os.path.samefile(key, own_key)
    if is_same:
        return Intent.CERTAIN, "another spelling of this one"
    if theirs != ours:
        if ours.startswith(theirs):
            return Intent.LIKELY, "a parent folder, whose servers are not inherited"
        if _comparable(directory.as_posix(), home).startswith(theirs):
            return Intent.CERTAIN, "which a repository's root has taken over from"
        if theirs.startswith(ours):
            return Intent.POSSIBLE, "a folder inside this one"
    if not exists and theirs.split("/")[-2:] == ours.split("/")[-2:]:
        return Intent.POSSIBLE, "where this one may have been before it was moved"
    return Intent.UNLIKELY, "another folder"


def _comparable(key: str, home: Path) -> str:
    """`C:\\App`, `c:/app/`, `/c/app` and `/mnt/c/app` are all `/c/app/`."""
    path = re.sub(r"^~(?![^/\\])", lambda _: home.as_posix(), key)
    path = re.sub(r"[/\\]+", "/", path + "/").lower()
    return _DRIVE.sub(lambda drive: f"/{drive[1] or drive[2]}/", path)


def _main_checkout(session: Session) -> Iterator[StrayFile]:
    root = session.workspace.root
    checkout = Path(confirmed_key(session.directory))
    path = checkout / places.PROJECT_FILE
    if checkout == root.resolve() or not os.path.isfile(path):
        return
    if session.workspace.tracking.is_tracked(path):  # What git tracks differs between branches on purpose.
        intent = Intent.POSSIBLE
        why = f"{shown(path)} belongs to the main checkout, and this worktree's branch lacks that."
    else:
        intent = Intent.CERTAIN
        why = f"{shown(path)} belongs to the main checkout, and git brings only tracked files to a worktree."
    options = ["--root", shown(root)]
    if is_ignored(root / places.PROJECT_FILE):
        options += ["--secrets", "keep"]
    yield StrayFile(path, intent, "main-checkout", why, tuple(options))


def _usual_folders(session: Session) -> Iterator[StrayFile]:
    """Claude Code's own folders, then the other clients' files, then whatever else looks like a config."""
    machine = session.workspace.machine
    home = machine.home
    config = places.config_dir(machine)
    project_folders = _project_folders(session)
    yield from _configs_in(config, Intent.CERTAIN, _USER_SCOPE)
    for folder in _config_folders(config):
        yield from _configs_in(folder, Intent.LIKELY, _USER_SCOPE)
    for folder in project_folders:
        yield from _configs_in(folder / ".claude", Intent.CERTAIN)
        yield from _client_files(discovery.project_files(folder, None, machine), machine)
        yield from _client_files(discovery.project_files(folder, VISUAL_STUDIO, machine), machine)
    if not session.directory.is_relative_to(home.resolve()):
        why = "is read only in folders below the home folder, and this one is not"
        yield _out_of_reach(home / places.PROJECT_FILE, Intent.LIKELY, why, _USER_SCOPE)
    yield from _client_files(discovery.user_files(None, machine), machine, _USER_SCOPE)
    for folder in project_folders:
        yield from _configs_around(folder)
    if config != home / ".claude":
        why = "is not read while CLAUDE_CONFIG_DIR names another folder"
        yield _out_of_reach(home / places.STATE_FILE, Intent.LIKELY, why, _USER_SCOPE)
    yield from _configs_around(home, _USER_SCOPE)
    yield from _application_data(session)


def _project_folders(session: Session) -> list[Path]:
    """From here up to the project's root, the home folder aside."""
    root = session.workspace.root.resolve()
    home = session.workspace.home.resolve()
    folders = (session.directory, *session.directory.parents)
    return [folder for folder in folders if folder.is_relative_to(root) and folder != home]


def _application_data(session: Session) -> Iterator[StrayFile]:
    workspace = session.workspace
    for variable, default in (("XDG_CONFIG_HOME", ".config"), ("APPDATA", "Library/Application Support")):
        base = Path(workspace.environment.get(variable) or workspace.home / default)
        for folder in _config_folders(base):
            if _MCP_OR_CLAUDE.search(folder.name):
                yield from _configs_in(folder, Intent.LIKELY, _USER_SCOPE)


def _subfolders(session: Session) -> Iterator[StrayFile]:
    root = session.workspace.root
    options = ("--output", shown(root / places.PROJECT_FILE))
    for folder, names in package_folders(root, _MOST_FOLDERS, session.workspace.machine):
        is_plugin = any(name.startswith(".") and name.endswith("-plugin") for name in names)
        if places.PROJECT_FILE in names and not is_plugin:
            why = "is read only when Claude Code starts in that folder or below it"
            yield _out_of_reach(folder / places.PROJECT_FILE, Intent.POSSIBLE, why, options)
    for path, client in package_files(root, None, _MOST_FOLDERS, session.workspace.machine):
        yield _client_file(path, client, Intent.POSSIBLE, options)


def _out_of_reach(path: Path, intent: Intent, why: str, options: tuple[str, ...]) -> StrayFile:
    return StrayFile(path, intent, "out-of-reach", f"{shown(path)} {why}.", options)


def _children(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return sorted(Path(entry.path) for entry in islice(entries, _MOST_ENTRIES))
    except OSError:
        return []


def _config_folders(folder: Path) -> list[Path]:
    return [path for path in _children(folder) if _CONFIG_FOLDER.fullmatch(path.name) and os.path.isdir(path)]


def _configs_in(folder: Path, intent: Intent, options: tuple[str, ...] = ()) -> Iterator[StrayFile]:
    for path in _children(folder):
        if _CONFIG_LIKE.search(path.name) and not _NO_CONFIG.search(path.name):
            why = f"Claude Code never loads servers from {shown(path)}."
            file_intent = Intent.UNLIKELY if _SET_ASIDE.search(path.name) else intent
            yield StrayFile(path, file_intent, rule_name.MISPLACED_CONFIG, why, options)


def _configs_around(folder: Path, options: tuple[str, ...] = ()) -> Iterator[StrayFile]:
    """A folder that is not Claude Code's holds other programs' files too, so a name has to point to it."""
    for searched in (folder, *_config_folders(folder)):
        for location in _configs_in(searched, Intent.LIKELY, options):
            if not _MCP_OR_CLAUDE.search(location.path.relative_to(folder).as_posix()):
                location = location._replace(intent=min(location.intent, Intent.POSSIBLE))
            yield location


def _client_files(search: discovery.Search, machine: Machine, options: tuple[str, ...] = ()) -> Iterator[StrayFile]:
    """Also the files that cannot be looked at, so that the reason is named."""
    for path, client in search.found:
        yield _client_file(path, client, Intent.LIKELY, options)
    for path in filter(_is_inaccessible, search.looked):
        owner = discovery.client_at(path, machine)
        if owner:
            yield _client_file(path, owner, Intent.LIKELY, options)


def _is_inaccessible(path: Path) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return error.errno in (errno.EACCES, errno.ELOOP)
    return False


def _client_file(path: Path, client: Client, intent: Intent, options: tuple[str, ...]) -> StrayFile:
    why = f"{shown(path)} is {client.title}'s, and Claude Code does not read it."
    if path.name == places.PROJECT_FILE:
        why = f"In {shown(path)}, Claude Code reads only what is under `{places.CONTAINER}`."
        options = ("--from", client.name, *options)
    return StrayFile(path, intent, "other-client", why, options, client)
