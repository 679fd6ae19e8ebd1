"""Where people put servers that Claude Code does not load. Each folder is listed; none is walked but the project's."""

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
from migrate.model.text import shown
from migrate.workspace.git import is_ignored
from migrate.workspace.session import Session

_MOST_ENTRIES = 2000
_MOST_FOLDERS = 1000
_CONFIG_LIKE = re.compile(r"\.(?:json[c5]?|toml|ya?ml)(?![a-z])|^\.?(?:mcp|claude)[\w-]*(?:\.conf\w*|\.txt)?$", re.I)
_NO_CONFIG = re.compile(r"credentials|cache|lock|schema|history", re.I)
_BACKUP_OR_SAMPLE = re.compile(
    r"(?<![a-z])(?:bak|backup|old|orig|example|sample|template|tmp|disabled|dist)(?![a-z])|~$", re.I
)
_MCP_OR_CLAUDE = re.compile(r"mcp|claude", re.I)
_CONFIG_FOLDER = re.compile(r"\.?(?:mcp|claude)[\w -]*|\.?configs?|settings", re.I)
_DRIVE = re.compile(r"^(?:/\?/|/)?([a-z]):/|^/(?:mnt|cygdrive)/([a-z])/")
_USER_SCOPE = ("--scope", "user")


class Likelihood(IntEnum):
    """How sure it is that a server there was meant for Claude Code, here."""

    UNLIKELY = 0  # Looked at only for a server that is asked for by name.
    POSSIBLE = 1  # Also mentioned while Claude Code loads no server at all.
    LIKELY = 2  # Always mentioned, and an error while Claude Code loads none.
    CERTAIN = 3


class Location(NamedTuple):
    """A file that may hold servers. `cause` and `why` are those of the finding, if it does."""

    path: Path
    likelihood: Likelihood
    cause: str
    why: str
    options: tuple[str, ...]  # With which `migrate convert` brings its servers here.
    client: Client | None = None
    project: str | None = None  # In a state file, the key of the project.


def locations(session: Session, least: Likelihood) -> list[Location]:
    """The files of at least this likelihood, the likeliest first."""
    found = [*_other_projects(session), *_main_checkout(session), *_usual_folders(session)]
    if least <= Likelihood.POSSIBLE:
        found += _subfolders(session)
    found.sort(key=lambda location: -location.likelihood)
    return [location for location in found if location.likelihood >= least]


def _other_projects(session: Session) -> Iterator[Location]:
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
            likelihood, relation = _relation(key, own_key, session.directory, workspace.home)
            why = f"In {shown(path)} it is under the project `{key}`, {relation}. Here the project is `{own_key}`."
            if path != state_file:
                likelihood = min(likelihood, Likelihood.LIKELY)
                why = f"It is a local server in {shown(path)}, and Claude Code reads {shown(state_file)}."
            elif key == own_key:
                continue
            yield Location(path, likelihood, "other-project", why, ("--from-project", key), project=key)


def _relation(key: str, own_key: str, directory: Path, home: Path) -> tuple[Likelihood, str]:
    theirs = _comparable(key, home)
    ours = _comparable(own_key, home)
    exists = os.path.isabs(key) and os.path.exists(key)
    is_same = theirs == ours
    if exists and os.path.exists(own_key):
        is_same = os.path.samefile(key, own_key)
    if is_same:
        return Likelihood.CERTAIN, "another spelling of this one"
    if theirs != ours:
        if ours.startswith(theirs):
            return Likelihood.LIKELY, "a parent folder, whose servers are not inherited"
        if _comparable(directory.as_posix(), home).startswith(theirs):
            return Likelihood.CERTAIN, "which a repository's root has taken over from"
        if theirs.startswith(ours):
            return Likelihood.POSSIBLE, "a folder inside this one"
    if not exists and theirs.split("/")[-2:] == ours.split("/")[-2:]:
        return Likelihood.POSSIBLE, "where this one may have been before it was moved"
    return Likelihood.UNLIKELY, "another folder"


def _comparable(key: str, home: Path) -> str:
    """`C:\\App`, `c:/app/`, `/c/app` and `/mnt/c/app` are all `/c/app/`."""
    path = re.sub(r"^~(?![^/\\])", lambda _: home.as_posix(), key)
    path = re.sub(r"[/\\]+", "/", path + "/").lower()
    return _DRIVE.sub(lambda drive: f"/{drive[1] or drive[2]}/", path)


def _main_checkout(session: Session) -> Iterator[Location]:
    root = session.workspace.root
    checkout = Path(confirmed_key(session.directory))
    path = checkout / places.PROJECT_FILE
    if checkout == root.resolve() or not os.path.isfile(path):
        return
    if session.workspace.tracking.is_tracked(path):  # What git tracks differs between branches on purpose.
        likelihood = Likelihood.POSSIBLE
        why = f"{shown(path)} belongs to the main checkout, and this worktree's branch lacks that."
    else:
        likelihood = Likelihood.CERTAIN
        why = f"{shown(path)} belongs to the main checkout, and git brings only tracked files to a worktree."
    options = ["--root", shown(root)]
    if is_ignored(root / places.PROJECT_FILE):
        options += ["--secrets", "keep"]
    yield Location(path, likelihood, "main-checkout", why, tuple(options))


def _usual_folders(session: Session) -> Iterator[Location]:
    """Claude Code's own folders, then the other clients' files, then whatever else looks like a config."""
    machine = session.workspace.machine
    home = machine.home
    config = places.config_dir(machine)
    project_folders = _folders_up_to_root(session)
    yield from _configs_in(config, Likelihood.CERTAIN, _USER_SCOPE)
    for folder in _config_folders(config):
        yield from _configs_in(folder, Likelihood.LIKELY, _USER_SCOPE)
    for folder in project_folders:
        yield from _configs_in(folder / ".claude", Likelihood.CERTAIN)
        yield from _client_files(discovery.project_files(folder, None, machine))
        yield from _client_files(discovery.project_files(folder, VISUAL_STUDIO, machine))
    if not session.directory.is_relative_to(home.resolve()):
        why = "is read only in folders below the home folder, and this one is not"
        yield _out_of_reach(home / places.PROJECT_FILE, Likelihood.LIKELY, why, _USER_SCOPE)
    yield from _client_files(discovery.user_files(None, machine), _USER_SCOPE)
    for folder in project_folders:
        yield from _configs_around(folder)
    if config != home / ".claude":
        why = "is not read while CLAUDE_CONFIG_DIR names another folder"
        yield _out_of_reach(home / places.STATE_FILE, Likelihood.LIKELY, why, _USER_SCOPE)
    yield from _configs_around(home, _USER_SCOPE)
    yield from _application_data(session)


def _folders_up_to_root(session: Session) -> list[Path]:
    """From here up to the project's root, the home folder aside."""
    root = session.workspace.root.resolve()
    home = session.workspace.home.resolve()
    folders = (session.directory, *session.directory.parents)
    return [folder for folder in folders if folder.is_relative_to(root) and folder != home]


def _application_data(session: Session) -> Iterator[Location]:
    workspace = session.workspace
    for variable, default in (("XDG_CONFIG_HOME", ".config"), ("APPDATA", "Library/Application Support")):
        base = Path(workspace.environment.get(variable) or workspace.home / default)
        for folder in _config_folders(base):
            if _MCP_OR_CLAUDE.search(folder.name):
                yield from _configs_in(folder, Likelihood.LIKELY, _USER_SCOPE)


def _subfolders(session: Session) -> Iterator[Location]:
    root = session.workspace.root
    machine = session.workspace.machine
    options = ("--output", shown(root / places.PROJECT_FILE))
    for folder, names in package_folders(root, _MOST_FOLDERS, machine):
        is_plugin = any(name.startswith(".") and name.endswith("-plugin") for name in names)
        if places.PROJECT_FILE in names and not is_plugin:
            why = "is read only when Claude Code starts in that folder or below it"
            yield _out_of_reach(folder / places.PROJECT_FILE, Likelihood.POSSIBLE, why, options)
    for path, client in package_files(root, None, _MOST_FOLDERS, machine):
        yield _client_file(path, client, Likelihood.POSSIBLE, options)


def _out_of_reach(path: Path, likelihood: Likelihood, why: str, options: tuple[str, ...]) -> Location:
    return Location(path, likelihood, "out-of-reach", f"{shown(path)} {why}.", options)


def _children(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            return sorted(Path(entry.path) for entry in islice(entries, _MOST_ENTRIES))
    except OSError:
        return []


def _config_folders(folder: Path) -> list[Path]:
    return [path for path in _children(folder) if _CONFIG_FOLDER.fullmatch(path.name) and os.path.isdir(path)]


def _configs_in(folder: Path, likelihood: Likelihood, options: tuple[str, ...] = ()) -> Iterator[Location]:
    for path in _children(folder):
        if _CONFIG_LIKE.search(path.name) and not _NO_CONFIG.search(path.name):
            why = f"Claude Code never loads servers from {shown(path)}."
            file_likelihood = Likelihood.UNLIKELY if _BACKUP_OR_SAMPLE.search(path.name) else likelihood
            yield Location(path, file_likelihood, rule_name.MISPLACED_CONFIG, why, options)


def _configs_around(folder: Path, options: tuple[str, ...] = ()) -> Iterator[Location]:
    """A folder that is not Claude Code's holds other programs' files too, so a name has to point to it."""
    for searched in (folder, *_config_folders(folder)):
        for location in _configs_in(searched, Likelihood.LIKELY, options):
            if not _MCP_OR_CLAUDE.search(location.path.relative_to(folder).as_posix()):
                location = location._replace(likelihood=min(location.likelihood, Likelihood.POSSIBLE))
            yield location


def _client_files(search: discovery.Search, options: tuple[str, ...] = ()) -> list[Location]:
    return [_client_file(path, client, Likelihood.LIKELY, options) for path, client in search.found]


def _client_file(path: Path, client: Client, likelihood: Likelihood, options: tuple[str, ...]) -> Location:
    why = f"{shown(path)} is {client.title}'s, and Claude Code does not read it."
    if path.name == places.PROJECT_FILE:
        why = f"In {shown(path)}, Claude Code reads only what is under `{places.CONTAINER}`."
        options = ("--from", client.name, *options)
    return Location(path, likelihood, "other-client", why, options, client)
