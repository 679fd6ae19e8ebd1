"""The folders in which clients keep a user's files on this machine."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path


def _from_variable(name: str) -> list[Path]:
    path = Path(os.environ.get(name, ""))
    return [path] if path.is_absolute() else []


def _windows_profiles() -> list[Path]:
    """The Windows profile as WSL sees it. WSL appends Windows's PATH, which names it."""
    if "WSL_DISTRO_NAME" not in os.environ:
        return []
    if named := _from_variable("USERPROFILE"):
        return named
    for folder in os.get_exec_path():
        if match := re.match(r"(.*/Users/[^/]+)/AppData/", folder):
            return [Path(match[1])]
    return [Path("/mnt/c/Users") / Path.home().name]


def user_folders() -> dict[str, list[Path]]:
    """What the first part of a user place stands for. Another system's folder counts only if it is there."""
    home = Path.home()
    profiles = _windows_profiles()
    homes = [home, *profiles]

    def on(platform: str, folder: str) -> list[Path]:
        if sys.platform == platform or os.path.isdir(home / folder):
            return [home / folder]
        return []

    def windows(variable: str, folder: str) -> list[Path]:
        native = _from_variable(variable) or on("win32", folder)
        return native + [profile / folder for profile in profiles]

    xdg = _from_variable("XDG_CONFIG_HOME")
    roaming = windows("APPDATA", "AppData/Roaming")
    return {
        "~": homes,
        "$APP": on("darwin", "Library/Application Support") + roaming + xdg + on("linux", ".config"),
        "$XDG": xdg + [folder / ".config" for folder in homes],
        "$APPDATA": roaming,
        "$LOCALAPPDATA": windows("LOCALAPPDATA", "AppData/Local"),
        "$CODEX_HOME": _from_variable("CODEX_HOME") or [folder / ".codex" for folder in homes],
        "$GEMINI_CLI_HOME": _from_variable("GEMINI_CLI_HOME") or homes,
        "$COPILOT_HOME": _from_variable("COPILOT_HOME") or [folder / ".copilot" for folder in homes],
    }


def split_places(places: Iterable[str], folders: dict[str, list[Path]]) -> Iterator[tuple[Path, str]]:
    """Each folder that a user place may start from, with the pattern below it."""
    for place in places:
        base, _, pattern = place.partition("/")
        for folder in dict.fromkeys(folders[base]):
            yield folder, pattern


def expanded(*places: str) -> list[Path]:
    """The paths that user places stand for. Only what exists matches a `*`."""
    paths = []
    for folder, pattern in split_places(places, user_folders()):
        if "*" in pattern:
            paths += sorted(folder.glob(pattern))
        else:
            paths.append(folder / pattern)
    return paths
