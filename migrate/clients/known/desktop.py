"""Claude Desktop and its extensions."""

import os
import re
import sys
from pathlib import Path

from migrate.clients.client import Client, Writing
from migrate.clients.config import Config, ImportedServer
from migrate.clients.documents import MANIFEST_SERVER
from migrate.clients.fields.names import Bridged, Transports
from migrate.clients.fields.restrictions import DENIED
from migrate.clients.folders import user_paths
from migrate.clients.tool_lists import ToolNames
from migrate.model.edit import copied
from migrate.model.machine import Machine
from migrate.model.node import Entry, Json, as_dict, as_strings, dict_at
from migrate.model.server import Dialect, Prompt
from migrate.model.text import shown
from migrate.model.windows import is_windows_path

_CONFIG = "claude_desktop_config.json"
_EXTENSIONS = "Claude Extensions"
_TOGGLES_VERSION = 3
# The app has moved on Windows. These are its later folders, the latest first.
_MOVED_TO = ("$LOCALAPPDATA/Claude-Data/*", "$LOCALAPPDATA/Packages/*Claude_*/LocalCache/Roaming/Claude")
_FOLDERS = (*_MOVED_TO, "$APP/Claude")

# What an extension's manifest may hold.
_OPTION = r"\$\{user_config\.([^{}]+)\}"
_ENCRYPTED = "__encrypted__:"
_HOME_FOLDERS = {"HOME": "", "DESKTOP": "/Desktop", "DOCUMENTS": "/Documents", "DOWNLOADS": "/Downloads"}
_HOME_FOLDER = r"\$\{(" + "|".join(_HOME_FOLDERS) + r")\}"


def _data_folder(path: Path) -> Path:
    if path.parent.parent.name == _EXTENSIONS:
        return path.parents[2]
    return path.parent


def _is_marked_as_left(folder: Path) -> bool:
    return any(folder.glob(".user-data-left.*"))


def _successor(folder: Path, machine: Machine) -> Path | None:
    """The folder that the app uses instead of this one."""
    ages = {}
    for age, place in enumerate((*_MOVED_TO, "$APPDATA/Claude")):
        for path in user_paths(place, machine):
            ages[path] = age
    if folder not in ages:
        return None
    in_use = [path for path in ages if os.path.isfile(path / _CONFIG) and not _is_marked_as_left(path)]
    if in_use and (ages[in_use[0]] < ages[folder] or _is_marked_as_left(folder)):
        return in_use[0]
    return None


def _unless_stale(path: Path, machine: Machine) -> Path | None:
    if _successor(_data_folder(path), machine):
        return None
    return path


def stale_folders(config: Config) -> None:
    if config.is_alone or not config.is_user_level:
        return
    message = "Claude Desktop has left this folder, so this file may be stale."
    if successor := _successor(config.folder, config.machine):
        config.warn(config.source, 0, message, f"It now reads {shown(successor / _CONFIG)}.")
    elif _is_marked_as_left(config.folder):
        config.warn(config.source, 0, message, "Its new one has no such file.")
    for place in _FOLDERS:
        for stale in user_paths(place, config.machine):
            if os.path.isfile(stale / _CONFIG) and _successor(stale, config.machine) == config.folder:
                message = f"This file is left out as stale: Claude Desktop now reads the one in {shown(config.folder)}."
                config.warn_about(stale / _CONFIG, message, "To convert it all the same, name it.")


def tool_toggles(config: Config) -> None:
    """A tool that any account has switched off is blocked. An extension goes by its display name."""
    path = _data_folder(config.path) / "mcp-user-tool-toggles.json"
    toggles = as_dict(config.other_file(path))
    if not toggles:
        return
    lists = as_dict(toggles.get("owners")).values()
    if toggles.get("v") != _TOGGLES_VERSION or not all(isinstance(each, list) for each in lists):
        config.warn_about(path, "Claude Desktop's tool switches are in an unknown format.")
        return
    off = [re.sub(r"-[0-9a-f]{32}$", "", item) for each in lists for item in as_strings(each)]
    ToolNames(config.servers, "local:{}:".format).add(DENIED, off)
    if display_name := config.setting("display_name"):
        ToolNames(config.servers, lambda _: f"local:{display_name}:").add(DENIED, off)


def extension(config: Config) -> None:
    """The server of an `.mcpb` bundle's manifest.json, with its folder and its options filled in."""
    folder = config.path.parent
    is_installed = folder.parent.name == _EXTENSIONS
    path = folder.parent.parent / f"{_EXTENSIONS} Settings" / f"{folder.name}.json"
    stored = {}
    if is_installed:
        stored = as_dict(config.other_file(path))
    answers = None
    if stored:
        answers = dict_at(stored, "userConfig")
    for server in config.servers:
        _fill_in(config, server, answers)
        if stored.get("isEnabled") is False:
            server.switch_off("This extension is switched off in Claude Desktop.")
        if is_installed:
            remedy = "The entry points into its folder, so keep the extension installed."
            if server.entry.get("command") == "node":
                remedy += " It needs `node` on your PATH, where the app has its own."
            server.say((), "This is an extension of Claude Desktop.", remedy, "note")


def _fill_in(config: Config, server: ImportedServer, answers: Entry | None) -> None:
    """`answers` are what the app has stored. A bundle that is not installed has none, so each option is asked for."""
    options = {key: as_dict(option) for key, option in as_dict(config.setting("user_config")).items()}

    def values(key: str) -> list[str]:
        return _option_values(config, server, key, options.get(key, {}), answers)

    def as_arguments(word: Json) -> list[Json]:
        if reference := re.fullmatch(_OPTION, str(word)):
            return values(reference[1])
        return [word]

    def as_text(reference: re.Match[str], field: object) -> str:
        key = reference[1]
        given = values(key)
        if len(given) > 1:
            message = f"The option `{key}` has several values, which a bundle can only pass as whole arguments."
            server.say((), message, "They are joined by commas; check that the server reads them so.")
        return ",".join(given)

    server.entry = _entry(server.entry)
    if isinstance(server.entry.get("args"), list):
        server.entry["args"] = [argument for word in server.entry["args"] for argument in as_arguments(word)]
    server.rewrite(_OPTION, as_text)
    server.rewrite(_HOME_FOLDER, lambda reference, _: "${userHome}" + _HOME_FOLDERS[reference[1]])
    server.rewrite(r"\$\{__dirname\}", lambda *_: str(config.folder))
    if answers is None:
        return
    for key, option in options.items():
        if option.get("required") and answers.get(key) in (None, "", []):
            server.switch_off(f"{config.title} does not start this extension, as its option `{key}` is not set.")
            break


def _entry(described: Entry) -> Entry:
    """The entry for this platform, from the manifest's `server`."""
    entry: Entry = copied(as_dict(described.get("mcp_config")))
    if not entry and described.get("type") == "uv":
        return {"command": "uv", "args": ["run", "--directory", "${__dirname}", described.get("entry_point")]}
    override = dict_at(entry.pop("platform_overrides", None), sys.platform)
    entry |= {key: value for key, value in override.items() if value not in (None, "")}
    command = entry.get("command")
    if isinstance(command, str) and _is_in_bundle(command, described):
        entry["command"] = "${__dirname}/" + command.replace("\\", "/").removeprefix("./")
    script = str(described.get("entry_point")).removeprefix("./")
    args = entry.get("args")
    if isinstance(args, list) and args[:1] in ([script], [f"./{script}"]) and _is_in_bundle(script, described):
        args[0] = "${__dirname}/" + script
    return {key: value for key, value in entry.items() if value}


def _is_in_bundle(path: str, described: Entry) -> bool:
    """A bare name is a program on the PATH, unless the manifest calls it the bundle's entry point."""
    if path.startswith(("/", "$", "~", "%")) or is_windows_path(path):
        return False
    return "/" in path or "\\" in path or path.removesuffix(".exe") == described.get("entry_point")


def _option_values(config: Config, server: ImportedServer, key: str, option: Entry, answers: Entry | None) -> list[str]:
    """The option's values, or a reference to the one that the user has to supply."""
    stored = answers or {}
    given = _texts(stored.get(key, option.get("default")))
    is_secret = bool(option.get("sensitive")) or any(text.startswith(_ENCRYPTED) for text in given)
    if is_secret and any(given) and key in stored:
        description = f"{_description(key, option)} ({config.title} keeps its own copy, which is not read)"
        return [config.ask_secret(server, key, description)]
    if given and not is_secret and (answers is not None or not _can_be_default(given)):
        return given

    description = _description(key, option)
    default = next(iter(given), None)
    if not option.get("required"):
        if not given and option.get("multiple"):
            return []
        default = default or ""
        if is_secret:
            description += " (optional)"
    return [config.ask(server, key, Prompt(description, default, is_secret))]


def _description(key: str, option: Entry) -> str:
    return ": ".join(str(option[part]) for part in ("title", "description") if option.get(part)) or key


def _can_be_default(values: list[str]) -> bool:
    """A variable's default can hold neither a list nor another variable."""
    return len(values) == 1 and "}" not in values[0]


def _texts(answer: Json) -> list[str]:
    if not isinstance(answer, list):
        answer = [answer]
    texts = []
    for value in answer:
        if isinstance(value, bool):
            texts.append(str(value).lower())
        elif value is not None:
            texts.append(str(value))
    return texts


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
    unique_fields=("/globalShortcut", "/isUsingBuiltInNodeForMcp", "/preferences"),
    fields=(Bridged("url"), Transports(stdio=None)),
    adapters=(stale_folders, tool_toggles),
    writing=Writing(f"$APP/Claude/{_CONFIG}"),
    loaded_file=_unless_stale,
)
DESKTOP_EXTENSION = Client(
    "desktop-extension",
    _DIALECT._replace(expands_braces=True),
    containers=(MANIFEST_SERVER,),
    user_places=tuple(f"{folder}/{_EXTENSIONS}/*/manifest.json" for folder in _FOLDERS),
    adapters=(extension, tool_toggles),
    part_of="desktop",
    loaded_file=_unless_stale,
)
