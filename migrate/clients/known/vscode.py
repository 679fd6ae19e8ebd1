"""VS Code and Visual Studio, with their inputs, workspaces and dev containers."""

import os
import re
from pathlib import Path

from migrate.claude.variables import REFERENCE
from migrate.clients.client import Client, Writing
from migrate.clients.fields.names import (
    Alias,
    Nested,
    OAuthField,
    Same,
    Transports,
)
from migrate.clients.fields.row import Field, Lost, Remark
from migrate.clients.folders import expanded
from migrate.clients.incoming import Config
from migrate.clients.outgoing import Outgoing
from migrate.clients.outside import editors
from migrate.command.launcher.launch import Launch
from migrate.command.paths import relative_paths
from migrate.model.node import Entry, Json, as_dict
from migrate.model.server import Dialect, Prompt, argv_of
from migrate.model.windows import is_windows_path

_HOLDERS = ("settings", "customizations", "vscode", "mcp", "servers", "mcpServers")


def _declared_inputs(holder: Entry) -> list[Json]:
    found: list[Json] = []
    for key, value in holder.items():
        if key in ("inputs", "mcp.inputs") and isinstance(value, list):
            found += value
        elif key in _HOLDERS:
            found += _declared_inputs(as_dict(value))
    return found


def _prompt(declared: Entry) -> Prompt:
    description = str(declared.get("description") or "")
    if isinstance(options := declared.get("options"), list) and options and not declared.get("password"):
        choices = ", ".join(str(as_dict(option).get("value", option)) for option in options)
        description = f"{description} (one of: {choices})".strip()
    default = declared.get("default")
    if isinstance(default, int | float):
        default = str(default).lower()
    return Prompt(
        description,
        default if isinstance(default, str) else None,
        password=bool(declared.get("password")),
        computed=declared.get("type") == "command",
    )


def inputs(config: Config) -> None:
    declared = map(as_dict, _declared_inputs(as_dict(config.top.data)))
    config.prompts |= {item["id"]: _prompt(item) for item in declared if isinstance(item.get("id"), str)}


def workspace_folders(config: Config) -> None:
    listed = config.setting("folders")
    folders = config.folders
    for folder in map(as_dict, listed if isinstance(listed, list) else ()):
        if isinstance(path := folder.get("path"), str):
            if not is_windows_path(path):
                path = os.path.abspath(config.source.path.parent / path.replace("\\", "/"))
            folders.setdefault(str(folder.get("name") or re.split(r"[/\\]", path.rstrip("/\\"))[-1]), path)
    if folders:
        first = Path(next(iter(folders.values())))
        config.root = first if os.path.isdir(first) else config.root


def dev_container(config: Config) -> None:
    for server in config.servers:
        if server.container.startswith("customizations.") and "command" in server.entry:
            message = "This server ran inside the dev container, with its programs, paths and variables."
            server.say((), message, "Run Claude Code in the container too, or install it outside.")


def both_transports(config: Config) -> None:
    """VS Code tries streamable HTTP and then SSE, whichever `type` names. In Claude Code only `http` does that."""
    for server in config.servers:
        if server.entry.get("type") == "sse":
            server.entry["type"] = "http"
            message = "VS Code tries HTTP and then SSE under either type; Claude Code's `sse` tries only SSE."
            server.say(("type",), message, 'Use "type": "http", which tries both.', "note")


class _AppendedPath(Field):
    """VS Code adds `env.PATH` to the inherited value, where Claude Code replaces it."""

    def read(self, config: Config) -> None:
        for server in config.servers:
            env = as_dict(server.entry.get("env"))
            for key, value in env.items():
                if key.upper() != "PATH" or not isinstance(value, str) or re.search(r"(?i)^$|[{:$%]PATH\b", value):
                    continue
                env[key] = "${PATH}" + (";" if ";" in value or is_windows_path(value) else ":") + value
                message = f"{config.title} appends `env.{key}` to the inherited PATH; Claude Code replaces it."
                server.say(("env", key), message, "Start it with ${PATH}.", "note")

    def write(self, server: Outgoing) -> None:
        env = as_dict(server.rest.get("env"))
        for key, value in env.items():
            if key.upper() != "PATH":
                continue
            if found := re.fullmatch(r"(?i)\$\{PATH\}(?:[:;](.+))?", value):
                env[key] = found[1] or value
            else:
                server.lacks(
                    ("env", key), "need", f"appends `env.{key}` to the inherited PATH, so no folder comes first"
                )


class _ParsedUrl(Field):
    """VS Code parses a URL before it expands the variables in it."""

    def write(self, server: Outgoing) -> None:
        scheme = str(server.rest.get("url", "")).partition("://")[0]
        for reference in REFERENCE.finditer(scheme):
            if not reference["default"]:
                server.lacks(("url",), "need", "cannot parse a `url` that starts with a variable")


def switched_off(config: Config) -> None:
    """Each switch is `[mcp.config.FILE.NAME, is_on]`, and the workspace's beats the user's."""
    if not (config.root or config.is_user_level):
        return
    folders = expanded("$APP/Code*/User")
    is_workspace_file = config.source.path.suffix == ".code-workspace"
    file = "usr(?:local|remote)" if config.is_user_level else "workspace" if is_workspace_file else "ws0"
    off = set()
    for folder in [each for each in folders if each in config.source.path.parents] or folders:
        databases = [editors.global_database(config.folder)] if config.folder.parent == folder / "profiles" else []
        databases += [editors.global_database(folder)]
        states = {}
        for database in (*databases, editors.workspace_database(config, folder)):
            for switch in editors.stored(config, database, "mcp.enablement"):
                match switch:
                    case [str(key), bool(is_on)] if found := re.fullmatch(rf"mcp\.config\.{file}\.(.*)", key):
                        states[found[1]] = is_on
        off |= {name for name, is_on in states.items() if not is_on}
    for server in config.servers:
        if server.name in off:
            server.switch_off("This server is switched off in VS Code.")
    editors.mention_remote(config, "~/.vscode-server*", folders)


def home_directory(config: Config) -> None:
    """A user-level server starts in the home directory. Only one that has a relative path is sent there."""
    if not config.is_user_level:
        return
    note = "VS Code started user-level servers in your home directory. Claude Code starts them where it runs."
    config.dialect = config.dialect._replace(on_starting=note)
    for server in config.servers:
        argv, cwd = argv_of(server.entry), server.entry.get("cwd")
        if argv and not cwd and relative_paths(Launch(argv, as_dict(server.entry.get("env")))):
            server.entry["cwd"] = "${userHome}"
        elif argv and isinstance(cwd, str) and cwd and not (cwd[0] in "/~$%" or is_windows_path(cwd)):
            server.entry["cwd"] = "${userHome}/" + cwd.removeprefix("./")
        else:
            continue
        message = "VS Code resolves a user-level server's relative paths from the home directory."
        server.say(("cwd",), message, "Start it there.", "note")


_NO_SANDBOX = "The server runs with no sandbox."

VSCODE = Client(
    "vscode",
    Dialect("VS Code", untyped_url="http", falls_back_to_sse=True, expands_braces=False, expands_home=True),
    containers=("servers", "mcp.servers", "settings.mcp.servers", "customizations.vscode.mcp.servers"),
    project_places=(
        ".vscode/mcp.json",
        ".vscode/settings.json",
        "*.code-workspace",
        ".devcontainer/devcontainer.json",
        ".devcontainer/*/devcontainer.json",
        ".devcontainer.json",
    ),
    user_places=(
        "$APP/Code*/User/mcp.json",
        "$APP/Code*/User/settings.json",
        "$APP/Code*/User/profiles/*/mcp.json",
        "~/.vscode-server*/data/User/mcp.json",
    ),
    file_names=("devcontainer.json", "Code/User/*.json"),
    settings_names=("settings.json", "*.code-workspace", "*devcontainer.json"),
    fields=(
        Transports(stdio="stdio", http="http", sse="sse"),
        _ParsedUrl("url"),
        _AppendedPath("env.PATH"),
        Same("cwd"),
        Same("envFile"),
        OAuthField("oauth.clientId", "clientId"),
        Alias("transport", "type"),
        Nested("config", "command", "url"),
        Remark("gallery"),
        Remark("version"),
        Lost("dev", "The server is not restarted when its files change, and no debugger is attached."),
        Lost("sandboxEnabled", _NO_SANDBOX, restricts=True),
        Lost("sandbox", _NO_SANDBOX, restricts=True),
    ),
    adapters=(inputs, workspace_folders, dev_container, both_transports, switched_off, home_directory),
    writing=Writing(
        ".vscode/mcp.json", "$APP/Code/User/mcp.json", "${env:NAME}", root="${workspaceFolder}", home="${userHome}"
    ),
    reads_project_file=True,
)
VISUAL_STUDIO = Client(
    "visualstudio",
    Dialect("Visual Studio", falls_back_to_sse=True, expands_braces=False),
    containers=("servers",),
    project_places=(".vs/mcp.json",),
    user_places=("~/.mcp.json",),
    adapters=(inputs,),
)
