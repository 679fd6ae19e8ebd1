"""Folder trust, and the user's own yes or no to a server."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.claude import places
from migrate.claude.names import normalised
from migrate.claude.settings import Key, Settings, strongest_with
from migrate.model.machine import Machine
from migrate.model.node import Document, as_dict, as_strings

ENABLE_ALL = "enableAllProjectMcpServers"
ENABLED = "enabledMcpjsonServers"
REJECTED = "disabledMcpjsonServers"
SWITCHED_OFF = "disabledMcpServers"
TRUSTED = "hasTrustDialogAccepted"
_STRONGEST_FIRST = ("managed", "local", "project", "user")


class Refusal(NamedTuple):
    """Why a project's server is not used. With `untrusted`, `key` is an approval that does not count yet."""

    cause: Literal["pending", "untrusted", "rejected"]
    key: Key | None = None


def confirmed_key(directory: Path) -> str:
    """`project_key`, unless the folder claims to be a worktree of a checkout that does not name it in return."""
    key = places.project_key(directory)
    top = places.git_top(directory) or directory
    for link in Path(key).glob(".git/worktrees/*/gitdir"):
        if link.is_file():
            worktree = os.path.realpath(link.parent / link.read_text(errors="replace").strip())
            if worktree == str(top / ".git"):
                return key
    return top.as_posix()


class Approvals:
    """What the user has trusted, approved, rejected and switched off for one directory."""

    def __init__(self, directory: Path, settings: list[Settings], state: Document | None, machine: Machine) -> None:
        key = confirmed_key(directory)
        trusted = _trusted_folders(state)
        self.trusts_project = key in trusted
        self.trusts_folder = self.trusts_project or _inherits_trust(directory, trusted)

        recorded = _recorded_settings(state, key)
        files = sorted([*settings, *recorded], key=lambda file: _STRONGEST_FIRST.index(file.scope))
        counted = files
        if not self.trusts_project and not _is_home(directory, machine):
            counted = [file for file in files if not file.is_project]
        self._counted_files = counted
        self._files = files
        self._rejected = {normalised(name): key for name, key in _listed(files, REJECTED).items()}
        self._switched_off = _listed(recorded, SWITCHED_OFF)

    def refusal(self, name: str) -> Refusal | None:
        """Why a server of the project scope is not used. The other scopes need no approval."""
        key = self._rejected.get(normalised(name))
        if key:
            return Refusal("rejected", key)
        if _approval(self._counted_files, name):
            return None
        key = _approval(self._files, name)
        if key:
            return Refusal("untrusted", key)
        return Refusal("pending")

    def switched_off(self, name: str) -> Key | None:
        return self._switched_off.get(name)


def _trusted_folders(state: Document | None) -> set[str]:
    if not state:
        return set()
    projects = as_dict(as_dict(state.root.data).get("projects"))
    return {path for path, project in projects.items() if as_dict(project).get(TRUSTED) is True}


def _inherits_trust(directory: Path, trusted: set[str]) -> bool:
    """A folder inherits trust from above, but not past a git root, and never for what its own files approve."""
    top = places.git_top(directory)
    for folder in (directory, *directory.parents):
        if folder.as_posix() in trusted:
            return True
        if folder == top:
            break
    return False


def _recorded_settings(state: Document | None, key: str) -> list[Settings]:
    """The project's part of the state file, which counts as local settings."""
    if not state:
        return []
    node = state.root.find("projects", key)
    if not node:
        return []
    return [Settings("local", Document(state.source, node))]


def _is_home(directory: Path, machine: Machine) -> bool:
    """In the home folder, the project's settings are the user's own."""
    config = places.config_dir(machine)
    return config.name == ".claude" and config.parent.resolve() == directory


def _approval(files: list[Settings], name: str) -> Key | None:
    """The setting that approves a server: a list that names it, or the strongest switch for all servers."""
    for file in files:
        if name in as_strings(file.data.get(ENABLED)):
            return file.key(ENABLED)
    switch = strongest_with(files, ENABLE_ALL)
    if switch and switch.data[ENABLE_ALL] is True:
        return switch.key(ENABLE_ALL)
    return None


def _listed(files: Iterable[Settings], field: str) -> dict[str, Key]:
    names: dict[str, Key] = {}
    for file in files:
        names = dict.fromkeys(as_strings(file.data.get(field)), file.key(field)) | names
    return names
