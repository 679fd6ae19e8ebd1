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
from migrate.model.node import Entry, as_dict, as_strings
from migrate.model.server import Dialect

_CALLBACK_PORT = 8787
_CLI_CONFIG = "cli-config.json"
_MCP_RULE = re.compile(r"Mcp\((?P<server>[^:,]*)(?:[:,](?P<tool>.*))?\)", re.IGNORECASE)


def switched_off(config: Config) -> None:
    """The editor lists `user-NAME` or `project-0-FOLDER-NAME`. The CLI lists plain names, for each project."""
    if not (config.root or config.is_user_level):
        return
    lists = {}
    for folder in expanded("$APP/Cursor/User"):
        everywhere = editors.stored(config, editors.global_database(folder), "cursor/disabledGlobalMcpServers")
        here = editors.stored(config, editors.workspace_database(config, folder), "cursor/disabledMcpServers")
        lists[folder] = as_strings(everywhere + here)
    prefix = rf"project-\d+-{re.escape(config.root.name)}-" if config.root else "user-"
    off = {found[1] for each in lists.values() for item in each if (found := re.fullmatch(f"{prefix}(.*)", item))}
    off_in_cli: list[str] = []
    if config.project:
        slug = "-".join(re.findall("[A-Za-z0-9]+", os.path.realpath(config.project)))
        off_in_cli = as_strings(side_file(config, Path.home() / ".cursor/projects" / slug[:255] / "mcp-disabled.json"))
    for server in config.servers:
        if server.name in off or server.name in off_in_cli:
            server.switch_off(f"This server is switched off in Cursor{'' if server.name in off else ' CLI'}.")
    editors.mention_remote(config, "~/.cursor-server", list(lists))


def denied_tools(config: Config) -> None:
    """The CLI's `Mcp(server:tool)` rules, in which either part may hold a `*`. A `deny` in any file holds."""
    if not (config.project or config.is_user_level):
        return
    paths = [user_folder(config, "~/.cursor") / _CLI_CONFIG, user_folder(config, "$XDG/cursor") / _CLI_CONFIG]
    if folder := os.environ.get("CURSOR_CONFIG_DIR"):
        paths.append(Path(folder, _CLI_CONFIG))
    if config.project:
        # The CLI reads each such file from the top of the repository down to where it starts.
        top = git_top(config.project) or config.project
        folders = [config.project, *config.project.parents]
        paths += [folder / ".cursor/cli.json" for folder in folders if folder.is_relative_to(top)]
    for path in dict.fromkeys(paths):
        permissions = as_dict(as_dict(side_file(config, path)).get("permissions"))
        for rule in as_strings(permissions.get("deny")):
            if not (found := _MCP_RULE.fullmatch(rule.strip())):
                continue
            for server in config.servers:
                if fnmatchcase(server.name.lower(), found["server"].strip().lower()):
                    tool = (found["tool"] or "").strip() or "*"
                    server.add_tools(DENIED, [re.sub(r"[*?]+", "*", tool)])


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
                server.lacks(
                    ("oauth", "callbackPort"), "detail", f"always returns from a sign-in to port {_CALLBACK_PORT}"
                )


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
