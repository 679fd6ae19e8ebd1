"""Cursor."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path

from migrate.claude.entries import folded
from migrate.claude.places import git_top
from migrate.clients.client import Client, Writing
from migrate.clients.fields.names import Same, Transports
from migrate.clients.fields.restrictions import DENIED, Blocked, Switch
from migrate.clients.fields.row import Field, Unconfirmed
from migrate.clients.folders import expanded
from migrate.clients.incoming import Config
from migrate.clients.outgoing import Outgoing
from migrate.clients.outside import editors
from migrate.clients.outside.files import side_file, user_folder
from migrate.model.node import Entry, as_dict, as_strings, dict_at
from migrate.model.server import Dialect

_CALLBACK_PORT = 8787
_CLI_CONFIG = "cli-config.json"
_MCP_RULE = re.compile(r"Mcp\((?P<server>[^:,]*)(?:[:,](?P<tool>.*))?\)", re.IGNORECASE)


def switched_off(config: Config) -> None:
    if not (config.root or config.is_user_level):
        return
    folders = expanded("$APP/Cursor/User")
    off_in_editor = _off_in_editor(config, folders)
    off_in_cli = _off_in_cli(config)
    for server in config.servers:
        if server.name in off_in_editor:
            server.switch_off("This server is switched off in Cursor.")
        elif server.name in off_in_cli:
            server.switch_off("This server is switched off in Cursor CLI.")
    editors.mention_remote(config, "~/.cursor-server", folders)


def _off_in_editor(config: Config, folders: list[Path]) -> set[str]:
    """The editor lists a server as `user-NAME` or `project-0-FOLDER-NAME`."""
    listed = []
    for folder in folders:
        listed += editors.stored(config, editors.global_database(folder), "cursor/disabledGlobalMcpServers")
        listed += editors.stored(config, editors.workspace_database(config, folder), "cursor/disabledMcpServers")
    prefix = rf"project-\d+-{re.escape(config.root.name)}-" if config.root else "user-"
    matches = [re.fullmatch(f"{prefix}(.*)", item) for item in as_strings(listed)]
    return {match[1] for match in matches if match}


def _off_in_cli(config: Config) -> list[str]:
    """The CLI lists plain names, for each project."""
    if not config.project:
        return []
    slug = "-".join(re.findall("[A-Za-z0-9]+", os.path.realpath(config.project)))
    return as_strings(side_file(config, Path.home() / ".cursor/projects" / slug[:255] / "mcp-disabled.json"))


def denied_tools(config: Config) -> None:
    """The CLI's `Mcp(server:tool)` rules, in which either part may hold a `*`. A `deny` in any file holds."""
    if not (config.project or config.is_user_level):
        return
    for path in _cli_configs(config):
        permissions = dict_at(side_file(config, path), "permissions")
        for text in as_strings(permissions.get("deny")):
            rule = _MCP_RULE.fullmatch(text.strip())
            if not rule:
                continue
            tool = (rule["tool"] or "").strip() or "*"
            for server in config.servers:
                if fnmatchcase(server.name.lower(), rule["server"].strip().lower()):
                    server.add_tools(DENIED, [re.sub(r"[*?]+", "*", tool)])


def _cli_configs(config: Config) -> list[Path]:
    paths = [user_folder(config, "~/.cursor") / _CLI_CONFIG, user_folder(config, "$XDG/cursor") / _CLI_CONFIG]
    if folder := os.environ.get("CURSOR_CONFIG_DIR"):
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

    def write(self, server: Outgoing) -> None:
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
    writing=Writing(
        ".cursor/mcp.json", "~/.cursor/mcp.json", "${env:NAME}", root="${workspaceFolder}", home="${userHome}"
    ),
)
