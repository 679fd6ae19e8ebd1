"""The servers that are switched off in VS Code's interface, and the tools that are unticked in its chat's picker.

`chat/selectedTools` holds a tick for each server, which is off unless all its tools are on, and one for each tool.
A tool's id does not give back its name or its server, so both come from `mcpToolCache`.
"""

import os
import re
from pathlib import Path

from migrate.clients.config import Config, ImportedServer
from migrate.clients.editor_databases import HOW_TO_DENY, global_database, stored, warn_if_remote, workspace_database
from migrate.clients.fields.restrictions import DENIED
from migrate.clients.folders import user_paths
from migrate.model.node import Entry, Json, as_dict, as_dicts

_SELECTION = "chat/selectedTools"
_MAX_ID = 64
_MAX_SERVER_IN_ID = 13
_NUMBERS = ("", *"23456789")  # They tell apart servers whose names begin alike.


def apply_switches(config: Config) -> None:
    folders = user_paths("$APP/Code*/User", config.machine)
    # A user's file belongs to one edition of VS Code, and a project's file to all.
    editions = [folder for folder in folders if folder in config.path.parents] or folders
    switches = [_server_switches(config, folder) for folder in editions]
    for server in config.servers:
        if any(is_on.get(server.name) is False for is_on in switches):
            server.switch_off("This server is switched off in VS Code.")
    for folder in editions:
        _block_unticked_tools(config, folder)
    warn_if_remote(config, "~/.vscode-server*", folders)


def _server_id(config: Config) -> str:
    """VS Code knows a server of this file as `mcp.config.FILE.NAME`. The pattern's group is the name."""
    if config.is_user_level:
        file = "usr(?:local|remote)"
    elif config.path.suffix == ".code-workspace":
        file = "workspace"
    else:
        file = "ws0"
    return rf"mcp\.config\.{file}\.(.*)"


def _server_switches(config: Config, user_folder: Path) -> dict[str, bool]:
    """Whether each server is on. The workspace's switch beats the user's."""
    databases = [global_database(user_folder), workspace_database(config, user_folder)]
    if config.folder.parent == user_folder / "profiles":
        databases.insert(0, global_database(config.folder))
    switches: dict[str, bool] = {}
    for database in databases:
        found = _by_name(stored(config, database, "mcp.enablement", []), _server_id(config))
        switches |= {name: is_on for name, is_on in found.items() if isinstance(is_on, bool)}
    return switches


def _block_unticked_tools(config: Config, user_folder: Path) -> None:
    server_id = _server_id(config)
    workspace = workspace_database(config, user_folder)
    for profile in _profile_databases(config, user_folder):
        # Earlier releases kept the selection for each workspace.
        selection = stored(config, profile, _SELECTION, {}) or stored(config, workspace, _SELECTION, {})
        if selection and selection.get("version") != 2:
            message = "VS Code's switches for single tools have an unknown format, so they do not carry over."
            config.warn_about(user_folder, message, HOW_TO_DENY)
            continue
        server_ticks = _by_name(selection.get("toolSetEntries"), server_id)
        unticked = [server for server in config.servers if server_ticks.get(server.name) is False]
        if not unticked:
            continue
        cache = stored(config, profile if config.is_user_level else workspace, "mcpToolCache", {})
        cached = _by_name(cache.get("serverTools"), server_id)
        tool_ticks = _by_name(selection.get("toolEntries"), "(mcp_.*)")
        for server in unticked:
            _block(server, _unticked_tools(server.name, as_dict(cached.get(server.name)), tool_ticks))


def _profile_databases(config: Config, user_folder: Path) -> list[Path]:
    """A user's file belongs to one profile, and a project may be open in any."""
    default = global_database(user_folder)
    if not config.is_user_level:
        return [default, *map(global_database, sorted(user_folder.glob("profiles/*")))]
    own = global_database(config.folder)
    if os.path.isfile(own):
        return [own]
    return [default]


def _by_name(pairs: Json, id_pattern: str) -> Entry:
    """Reads a list of `[ID, value]`, and keeps each value whose id fits, by the pattern's group."""
    values: Entry = {}
    if not isinstance(pairs, list):
        return values
    for pair in pairs:
        match pair:
            case [str(key), value] if found := re.fullmatch(id_pattern, key):
                values[found[1]] = value
    return values


def _unticked_tools(name: str, cached: Entry, ticks: Entry) -> list[str] | None:
    """Of an unticked server, every tool is off that has no tick of its own. None if they cannot be told apart."""
    if True not in ticks.values():
        return ["*"]
    # Later releases take the name that the server announces.
    prefixes = _prefixes(name) | _prefixes(str(cached.get("serverName") or name))
    tools = as_dicts(cached.get("tools"))
    off = []
    for tool in tools:
        ids = [f"{prefix}{tool.get('name')}".replace(".", "_")[:_MAX_ID] for prefix in prefixes]
        states = {ticks[each] is True for each in ids if each in ticks}
        if len(states) > 1:
            return None  # Another server has a like name and the same tool.
        if True not in states:
            off.append(str(tool.get("serverToolName") or tool.get("name")))
    if not off:
        return None
    if len(off) == len(tools):
        return ["*"]
    return off


def _prefixes(name: str) -> set[str]:
    """How the ids of a server's tools may begin. Some releases shorten the name to make room for the number."""
    short = re.sub(r"[^a-z0-9_.-]+", "_", name.lower())[:_MAX_SERVER_IN_ID]
    prefixes = set()
    for number in _NUMBERS:
        prefixes.add(f"mcp_{short}{number}_")
        prefixes.add(f"mcp_{short[: _MAX_SERVER_IN_ID - len(number)]}{number}_")
    return prefixes


def _block(server: ImportedServer, tools: list[str] | None) -> None:
    if tools is None:
        message = "Some of this server's tools are switched off in VS Code, and its database does not show which."
        remedy = f"To take it with all its tools, run `migrate convert --ignore client-setting`. {HOW_TO_DENY}"
        server.say((), message, remedy, "error")
    else:
        server.add_tools(DENIED, tools)
