"""VS Code and Visual Studio, with their inputs, workspaces and dev containers."""

import os
import re
from pathlib import Path

from migrate.claude.variables import REFERENCE
from migrate.clients.client import Client, Writing
from migrate.clients.config import Config
from migrate.clients.fields.names import Alias, Nested, OAuthField, Same, Transports
from migrate.clients.fields.row import ExportedServer, Field, Lost, Remark
from migrate.command.launcher.launch import Launch
from migrate.command.paths import relative_paths
from migrate.model.node import Entry, Json, as_dict, as_dicts
from migrate.model.server import Dialect, Prompt, argv_of
from migrate.model.windows import is_windows_path

_SECTIONS = ("settings", "customizations", "vscode", "mcp", "servers", "mcpServers")


def _declared_inputs(section: Entry) -> list[Json]:
    found: list[Json] = []
    for key, value in section.items():
        if key in ("inputs", "mcp.inputs") and isinstance(value, list):
            found += value
        elif key in _SECTIONS:
            found += _declared_inputs(as_dict(value))
    return found


def _prompt(declared: Entry) -> Prompt:
    description = str(declared.get("description") or "")
    is_password = bool(declared.get("password"))
    options = declared.get("options")
    if options and isinstance(options, list) and not is_password:
        choices = ", ".join(str(as_dict(option).get("value", option)) for option in options)
        description = f"{description} (one of: {choices})".strip()
    default = declared.get("default")
    if isinstance(default, int | float):
        default = str(default).lower()
    elif not isinstance(default, str):
        default = None
    return Prompt(description, default, password=is_password, computed=declared.get("type") == "command")


def inputs(config: Config) -> None:
    for declared in as_dicts(_declared_inputs(as_dict(config.top.data))):
        if isinstance(declared.get("id"), str):
            config.prompts[declared["id"]] = _prompt(declared)


def workspace_folders(config: Config) -> None:
    """The folders of a multi-root workspace. The first of them is the project."""
    for folder in as_dicts(config.setting("folders")):
        path = folder.get("path")
        if not isinstance(path, str):
            continue
        if not is_windows_path(path):
            path = str(config.machine.absolute(config.path.parent / path.replace("\\", "/")))
        name = folder.get("name") or re.split(r"[/\\]", path.rstrip("/\\"))[-1]
        config.workspace_folders.setdefault(str(name), path)
    first = next(iter(config.workspace_folders.values()), None)
    if first and os.path.isdir(first):
        config.root = Path(first)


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
                if ";" in value or is_windows_path(value):
                    env[key] = "${PATH};" + value
                else:
                    env[key] = "${PATH}:" + value
                message = f"{config.title} appends `env.{key}` to the inherited PATH; Claude Code replaces it."
                server.say(("env", key), message, "Start it with ${PATH}.", "note")

    def write(self, server: ExportedServer) -> None:
        env = as_dict(server.unwritten.get("env"))
        for key, value in env.items():
            if key.upper() != "PATH":
                continue
            if found := re.fullmatch(r"(?i)\$\{PATH\}(?:[:;](.+))?", value):
                env[key] = found[1] or value
            else:
                what = f"appends `env.{key}` to the inherited PATH, so no folder comes first"
                server.lacks(("env", key), "need", what)


class _ParsedUrl(Field):
    """VS Code parses a URL before it expands the variables in it."""

    def write(self, server: ExportedServer) -> None:
        scheme = str(server.unwritten.get("url", "")).partition("://")[0]
        for reference in REFERENCE.finditer(scheme):
            if not reference["default"]:
                server.lacks(("url",), "need", "cannot parse a `url` that starts with a variable")


def switched_off(config: Config) -> None:
    if config.is_in_place:
        # Imported here, as the registry loads this file for every other client's conversion too.
        from migrate.clients.vscode_switches import apply_switches

        apply_switches(config)


def home_directory(config: Config) -> None:
    """A user-level server starts in the home directory. Only one that has a relative path is sent there."""
    if not config.is_user_level:
        return
    note = "VS Code started user-level servers in your home directory. Claude Code starts them where it runs."
    config.dialect = config.dialect._replace(on_starting=note)
    for server in config.servers:
        argv = argv_of(server.entry)
        if not argv:
            continue
        cwd = server.entry.get("cwd")
        if not cwd and relative_paths(Launch(argv, as_dict(server.entry.get("env")))):
            server.entry["cwd"] = "${userHome}"
        elif isinstance(cwd, str) and cwd and not (cwd[0] in "/~$%" or is_windows_path(cwd)):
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
    writing=Writing("$APP/Code/User/mcp.json", "${env:NAME}", root="${workspaceFolder}", home="${userHome}"),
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
