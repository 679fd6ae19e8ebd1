"""The folders in which clients keep a user's files.

A client names each such file by a *user place*, such as `$XDG/zed/settings.json`: a folder from `user_folders`, and
then a glob.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from migrate.model.machine import Machine


def user_folders(machine: Machine) -> dict[str, list[Path]]:
    """What the first part of a user place stands for. Another system's folder counts only if it is there."""
    profiles = _windows_profiles(machine)
    homes = [machine.home, *profiles]

    def on(platform: str, folder: str) -> list[Path]:
        if sys.platform == platform or os.path.isdir(machine.home / folder):
            return [machine.home / folder]
        return []

    def windows(variable: str, folder: str) -> list[Path]:
        native = _from_variable(variable, machine) or on("win32", folder)
        return native + [profile / folder for profile in profiles]

    xdg = _from_variable("XDG_CONFIG_HOME", machine)
    roaming = windows("APPDATA", "AppData/Roaming")
    return {
        "~": homes,
        "$APP": on("darwin", "Library/Application Support") + roaming + xdg + on("linux", ".config"),
        "$XDG": xdg + [home / ".config" for home in homes],
        "$APPDATA": roaming,
        "$LOCALAPPDATA": windows("LOCALAPPDATA", "AppData/Local"),
        "$CODEX_HOME": _from_variable("CODEX_HOME", machine) or [home / ".codex" for home in homes],
        "$GEMINI_CLI_HOME": _from_variable("GEMINI_CLI_HOME", machine) or homes,
        "$COPILOT_HOME": _from_variable("COPILOT_HOME", machine) or [home / ".copilot" for home in homes],
    }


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


def split_places(places: Iterable[str], folders: dict[str, list[Path]]) -> Iterator[tuple[Path, str]]:
    """Each folder that a user place may start from, with the glob below it."""
    for place in places:
        base, _, pattern = place.partition("/")
        for folder in dict.fromkeys(folders[base]):
            yield folder, pattern


def paths_below(folder: Path, pattern: str) -> list[Path]:
    """Only what exists matches a `*`. A pattern without one gives its path in any case."""
    if "*" in pattern:
        return sorted(folder.glob(pattern))
    return [folder / pattern]


def user_paths(place: str, machine: Machine) -> list[Path]:
    """The paths that a user place stands for."""
    paths = []
    for folder, pattern in split_places([place], user_folders(machine)):
        paths += paths_below(folder, pattern)
    return paths
