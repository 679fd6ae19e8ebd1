"""Cursor."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from migrate.claude.entries import folded
from migrate.claude.places import git_top
from migrate.clients.client import Client, Writing
from migrate.clients.config import Config
from migrate.clients.editor_databases import (
    HOW_TO_DENY,
    can_consult,
    global_database,
    stored,
    warn_if_remote,
    workspace_database,
)
from migrate.clients.fields.names import Same, Transports
from migrate.clients.fields.restrictions import DENIED, Blocked, Switch
from migrate.clients.fields.row import ExportedServer, Field, Unconfirmed
from migrate.clients.folders import user_paths
from migrate.model.node import Entry, Json, as_dict, as_strings, dict_at
from migrate.model.server import Dialect

_CALLBACK_PORT = 8787
_CLI_CONFIG = "cli-config.json"
_EDITOR_STATE = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser"
_MCP_RULE = r"(?i)Mcp\((?P<server>[^:,]*)(?:[:,](?P<tool>.*))?\)"


def switched_off(config: Config) -> None:
    if not config.is_in_place:
        return
    folders = user_paths("$APP/Cursor/User", config.machine)
    off_in_editor = _off_in_editor(config, folders)
    off_in_cli = _off_in_cli(config)
    for server in config.servers:
        if server.name in off_in_editor:
            server.switch_off("This server is switched off in Cursor.")
        elif server.name in off_in_cli:
            server.switch_off("This server is switched off in Cursor CLI.")
    warn_if_remote(config, "~/.cursor-server", folders)
    for folder in folders:
        _block_tools_off_in_editor(config, global_database(folder))


def _off_in_editor(config: Config, folders: list[Path]) -> set[str]:
    listed = []
    for folder in folders:
        listed += stored(config, global_database(folder), "cursor/disabledGlobalMcpServers", [])
        listed += stored(config, workspace_database(config, folder), "cursor/disabledMcpServers", [])
    return set(_of_this_file(config, listed))


def _of_this_file(config: Config, listed: Json) -> list[str]:
    """The editor lists a server as `user-NAME` or `project-0-FOLDER-NAME`. This gives what follows the prefix."""
    prefix = "user-"
    if config.root:
        prefix = rf"project-\d+-{re.escape(config.root.name)}-"
    matches = [re.fullmatch(f"{prefix}(.*)", item) for item in as_strings(listed)]
    return [match[1] for match in matches if match]


def _block_tools_off_in_editor(config: Config, database: Path) -> None:
    """The editor lists each as `SERVER|TOOL`. Only a third party documents this list, so there may be others."""
    if not can_consult(config, database):
        return
    state = stored(config, database, _EDITOR_STATE, {})
    switches = [item.rpartition("|") for item in _of_this_file(config, state.get("mcpDisabledTools"))]
    for server in config.servers:
        server.add_tools(DENIED, [tool for name, _, tool in switches if name == server.name and tool])
    message = "Cursor does not document its switches for single tools, so some may not carry over."
    config.warn_about(database, message, HOW_TO_DENY)


def _off_in_cli(config: Config) -> list[str]:
    """The CLI lists its switched-off servers by their plain names, for each project."""
    if not config.project:
        return []
    slug = "-".join(re.findall("[A-Za-z0-9]+", os.path.realpath(config.project)))
    return as_strings(config.other_file(config.machine.home / ".cursor/projects" / slug[:255] / "mcp-disabled.json"))


def denied_tools(config: Config) -> None:
    """The CLI's `Mcp(server:tool)` rules, in which either part may hold a `*`. A `deny` in any file holds."""
    if not (config.project or config.is_user_level):
        return
    for path in _cli_configs(config):
        permissions = dict_at(config.other_file(path), "permissions")
        for text in as_strings(permissions.get("deny")):
            rule = re.fullmatch(_MCP_RULE, text.strip())
            if not rule:
                continue
            tool = (rule["tool"] or "").strip() or "*"
            for server in config.servers:
                if fnmatchcase(server.name.lower(), rule["server"].strip().lower()):
                    server.add_tools(DENIED, [re.sub(r"[*?]+", "*", tool)])


def _cli_configs(config: Config) -> list[Path]:
    paths = [config.user_folder("~/.cursor") / _CLI_CONFIG, config.user_folder("$XDG/cursor") / _CLI_CONFIG]
    if folder := config.machine.environment.get("CURSOR_CONFIG_DIR"):
        paths.append(Path(folder, _CLI_CONFIG))
    if config.project:
        # The CLI reads each such file from the top of the repository down to where it starts.
        top = git_top(config.project) or config.project
        folders = [config.project, *config.project.parents]
        paths += [folder / ".cursor/cli.json" for folder in folders if folder.is_relative_to(top)]
    return list(dict.fromkeys(paths))


class _Auth(Field):
    """The OAuth client was registered with Cursor's fixed redirect, and Claude Code uses the same path."""

    def unpacked(self, entry: Entry) -> Entry | None:
        if not any(folded(key) == "clientid" for key in as_dict(entry[self.key])):
            return None
        return {"oauth": {**entry[self.key], "callbackPort": _CALLBACK_PORT}}

    def write(self, server: ExportedServer) -> None:
        if client_id := server.take("oauth", "clientId"):
            server.put(f"{self.key}.CLIENT_ID", client_id)
            server.put(f"{self.key}.scopes", str(server.take("oauth", "scopes") or "").split())
            if server.take("oauth", "callbackPort") != _CALLBACK_PORT:
                what = f"always returns from a sign-in to port {_CALLBACK_PORT}"
                server.lacks(("oauth", "callbackPort"), "detail", what)


CURSOR = Client(
    "cursor",
    Dialect("Cursor", falls_back_to_sse=True, expands_braces=False),
    project_places=(".cursor/mcp.json",),
    user_places=("~/.cursor/mcp.json",),
    file_names=("cursor.json", "cursor?mcp.json"),
    fields=(
        Transports(stdio="stdio", http=None, sse=None),
        Same("envFile"),
        Unconfirmed(Same("cwd")),
        Unconfirmed(Switch("disabled", off=True)),
        Unconfirmed(Blocked("disabledTools")),
        _Auth("auth"),
    ),
    adapters=(switched_off, denied_tools),
    writing=Writing("~/.cursor/mcp.json", "${env:NAME}", root="${workspaceFolder}", home="${userHome}"),
)
