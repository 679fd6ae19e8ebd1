"""Claude Desktop and its extensions."""

import os
import re
from pathlib import Path

from migrate.clients.client import Client, Writing
from migrate.clients.containers import MANIFEST_SERVER
from migrate.clients.fields.names import Bridged, Transports
from migrate.clients.fields.restrictions import DENIED
from migrate.clients.folders import expanded
from migrate.clients.incoming import Config
from migrate.clients.outside.files import side_file
from migrate.clients.tool_lists import ToolNames
from migrate.model.node import as_dict, as_strings
from migrate.model.server import Dialect
from migrate.model.source import InputError, Source
from migrate.model.text import shown

_CONFIG = "claude_desktop_config.json"
_EXTENSIONS = "Claude Extensions"
_TOGGLES_VERSION = 3
# The app has moved on Windows. These are its later folders, the latest first.
_MOVED_TO = ("$LOCALAPPDATA/Claude-Data/*", "$LOCALAPPDATA/Packages/*Claude_*/LocalCache/Roaming/Claude")
_FOLDERS = (*_MOVED_TO, "$APP/Claude")


def _data_folder(path: Path) -> Path:
    return path.parents[2] if path.parent.parent.name == _EXTENSIONS else path.parent


def _is_marked_as_left(folder: Path) -> bool:
    return any(folder.glob(".user-data-left.*"))


def _successor(folder: Path) -> Path | None:
    """The folder that the app uses instead of this one."""
    ages = {}
    for age, place in enumerate((*_MOVED_TO, "$APPDATA/Claude")):
        for path in expanded(place):
            ages[path] = age
    if folder not in ages:
        return None
    in_use = [path for path in ages if os.path.isfile(path / _CONFIG) and not _is_marked_as_left(path)]
    if in_use and (ages[in_use[0]] < ages[folder] or _is_marked_as_left(folder)):
        return in_use[0]
    return None


def _if_live(path: Path) -> Path | None:
    return None if _successor(_data_folder(path)) else path


def stale_folders(config: Config) -> None:
    if config.is_alone or not config.is_user_level:
        return
    successor = _successor(config.folder)
    if successor or _is_marked_as_left(config.folder):
        remedy = f"It now reads {shown(successor / _CONFIG)}." if successor else "Its new one has no such file."
        config.warn(config.source, 0, "Claude Desktop has left this folder, so this file may be stale.", remedy)
    for stale in expanded(*_FOLDERS):
        if os.path.isfile(stale / _CONFIG) and _successor(stale) == config.folder:
            message = f"This file is left out as stale: Claude Desktop now reads the one in {shown(config.folder)}."
            config.warn(Source(stale / _CONFIG, ""), 0, message, "To convert it all the same, name it.")


def tool_toggles(config: Config) -> None:
    """A tool that any account has switched off is blocked. An extension goes by its display name."""
    path = _data_folder(config.source.path) / "mcp-user-tool-toggles.json"
    toggles = as_dict(side_file(config, path))
    if not toggles:
        return
    lists = as_dict(toggles.get("owners")).values()
    if toggles.get("v") != _TOGGLES_VERSION or not all(isinstance(each, list) for each in lists):
        config.cannot_read(InputError(Source(path, ""), 0, "Claude Desktop's tool switches are in an unknown format."))
        return
    off = [re.sub(r"-[0-9a-f]{32}$", "", item) for each in lists for item in as_strings(each)]
    ToolNames(config.servers, "local:{}:".format).add(DENIED, off)
    if display_name := config.setting("display_name"):
        ToolNames(config.servers, lambda _: f"local:{display_name}:").add(DENIED, off)


def extension(config: Config) -> None:
    from migrate.clients.manifest import fill_in

    folder = config.source.path.parent
    is_installed = folder.parent.name == _EXTENSIONS
    path = folder.parent.parent / f"{_EXTENSIONS} Settings" / f"{folder.name}.json"
    stored = as_dict(side_file(config, path)) if is_installed else {}
    answers = as_dict(stored.get("userConfig")) if stored else None
    for server in config.servers:
        fill_in(config, server, answers)
        if stored.get("isEnabled") is False:
            server.switch_off("This extension is switched off in Claude Desktop.")
        if is_installed:
            remedy = "The entry points into its folder, so keep the extension installed."
            if server.entry.get("command") == "node":
                remedy += " It needs `node` on your PATH, where the app has its own."
            server.say((), "This is an extension of Claude Desktop.", remedy, "note")


_DIALECT = Dialect(
    "Claude Desktop",
    expands_braces=False,
    starts_in_project=False,
    on_starting="Claude Desktop gave a server only a few variables, such as HOME and PATH. "
    "Claude Code gives it your whole environment, secrets included.",
)
DESKTOP = Client(
    "desktop",
    _DIALECT,
    user_places=tuple(f"{folder}/{_CONFIG}" for folder in _FOLDERS),
    file_names=("*claude?desktop*.json",),
    marks=("/globalShortcut", "/isUsingBuiltInNodeForMcp", "/preferences"),
    fields=(Bridged("url"), Transports(stdio=None)),
    adapters=(stale_folders, tool_toggles),
    writing=Writing(None, f"$APP/Claude/{_CONFIG}"),
    loads=_if_live,
)
DESKTOP_EXTENSION = Client(
    "desktop-extension",
    _DIALECT._replace(expands_braces=True),
    containers=(MANIFEST_SERVER,),
    user_places=tuple(f"{folder}/{_EXTENSIONS}/*/manifest.json" for folder in _FOLDERS),
    adapters=(extension, tool_toggles),
    part_of="desktop",
    loads=_if_live,
)
