"""The folders in which clients keep a user's files.

A client names each such file by a *user place*, such as `$XDG/zed/settings.json`: a folder from `user_folders`, and
then a glob.
"""

import os
import re
import sys
from pathlib import Path

from migrate.model.machine import Machine

# Each variable that names a folder, with where that folder otherwise lies in the home directory.
_WINDOWS_FOLDERS = {"$APPDATA": "AppData/Roaming", "$LOCALAPPDATA": "AppData/Local"}
_CLIENT_HOMES = {"$CODEX_HOME": ".codex", "$GEMINI_CLI_HOME": "", "$COPILOT_HOME": ".copilot"}


def user_folders(base: str, machine: Machine) -> list[Path]:
    """What the first part of a user place stands for. `$APP` is where an application keeps its data on any system."""
    profiles = _windows_profiles(machine)
    homes = [machine.home, *profiles]
    if base == "~":
        return homes
    xdg = _from_variable("XDG_CONFIG_HOME", machine)
    if base == "$XDG":
        return xdg + [home / ".config" for home in homes]
    if base == "$APP":
        macos = _native("darwin", machine.home / "Library/Application Support")
        linux = _native("linux", machine.home / ".config")
        return macos + user_folders("$APPDATA", machine) + xdg + linux
    named = _from_variable(base.removeprefix("$"), machine)
    if folder := _WINDOWS_FOLDERS.get(base):
        windows = named or _native("win32", machine.home / folder)
        return windows + [profile / folder for profile in profiles]
    return named or [home / _CLIENT_HOMES[base] for home in homes]


def _native(platform: str, folder: Path) -> list[Path]:
    """Another system's folder counts only if it is there."""
    if sys.platform == platform or os.path.isdir(folder):
        return [folder]
    return []


def _from_variable(name: str, machine: Machine) -> list[Path]:
    folder = machine.environment.get(name)
    if folder and Path(folder).is_absolute():
        return [Path(folder)]
    return []


def _windows_profiles(machine: Machine) -> list[Path]:
    """The Windows profile as WSL sees it. WSL appends Windows's PATH, which names it."""
    if "WSL_DISTRO_NAME" not in machine.environment:
        return []
    if named := _from_variable("USERPROFILE", machine):
        return named
    for folder in os.get_exec_path(machine.environment):
        if match := re.match(r"(.*/Users/[^/]+)/AppData/", folder):
            return [Path(match[1])]
    return [Path("/mnt/c/Users") / machine.home.name]


def split_place(place: str, machine: Machine) -> list[tuple[Path, str]]:
    """Each folder that a user place may start from, with the glob below it."""
    base, _, pattern = place.partition("/")
    return [(folder, pattern) for folder in dict.fromkeys(user_folders(base, machine))]


def paths_below(folder: Path, pattern: str) -> list[Path]:
    """Only what exists matches a `*`. A pattern without one gives its path in any case."""
    if "*" not in pattern:
        return [folder / pattern]
    # `glob` compiles a regular expression even where there is no folder to search.
    searched = os.path.dirname(pattern.partition("*")[0])
    if not os.path.isdir(folder / searched):
        return []
    return sorted(folder.glob(pattern))


def user_paths(place: str, machine: Machine) -> list[Path]:
    """The paths that a user place stands for."""
    return [path for folder, pattern in split_place(place, machine) for path in paths_below(folder, pattern)]
