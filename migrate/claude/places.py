"""Where Claude Code keeps servers and settings."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.model import rule_name
from migrate.model.machine import Machine
from migrate.model.source import InputError

Scope = Literal["project", "local", "user"]

PROJECT_FILE = ".mcp.json"
MAX_PROJECT_FILE_BYTES = 2_097_152
STATE_FILE = ".claude.json"
CONTAINER = "mcpServers"
SHARED_SETTINGS = Path(".claude/settings.json")
LOCAL_SETTINGS = Path(".claude/settings.local.json")
PLUGIN_MANIFEST = Path(".claude-plugin/plugin.json")


class Place(NamedTuple):
    """A map of servers: its file, and the keys that lead to it."""

    path: Path
    keys: tuple[str, ...]


def config_dir(machine: Machine) -> Path:
    folder = machine.environment.get("CLAUDE_CONFIG_DIR") or machine.home / ".claude"
    return machine.directory / folder


def state_file(machine: Machine) -> Path:
    folder = machine.environment.get("CLAUDE_CONFIG_DIR") or machine.home
    return machine.directory / folder / STATE_FILE


def git_top(directory: Path) -> Path | None:
    return next((folder for folder in (directory, *directory.parents) if os.path.exists(folder / ".git")), None)


def project_key(directory: Path) -> str:
    """The key under `projects` in the state file that applies when Claude Code starts in `directory`."""
    directory = directory.resolve()
    top = git_top(directory) or directory
    if (top / ".git").is_file():
        # A linked worktree shares the entry of its main checkout.
        git_dir = top / (top / ".git").read_text(errors="replace").removeprefix("gitdir:").strip()
        if git_dir.parent.name == "worktrees" and git_dir.parent.parent.name == ".git":
            top = git_dir.parents[2].resolve()
    return top.as_posix()


def servers_place(scope: Scope, root: Path, machine: Machine) -> Place:
    if scope == "project":
        return Place(root / PROJECT_FILE, (CONTAINER,))
    if scope == "user":
        return Place(state_file(machine), (CONTAINER,))
    return Place(state_file(machine), ("projects", project_key(root), CONTAINER))


def settings_file(scope: Scope, root: Path, machine: Machine) -> Path:
    if scope == "user":
        return config_dir(machine) / "settings.json"
    if scope == "project":
        return root / SHARED_SETTINGS
    return root / LOCAL_SETTINGS


def concerns_servers(keys: tuple[str, ...]) -> bool:
    """Which members of the state file are worth parsing; the rest can be tens of megabytes."""
    if keys[0] != "projects":
        return keys[0] in (CONTAINER, "env")
    return len(keys) < 3 or "mcp" in keys[2].lower() or keys[2] == "hasTrustDialogAccepted"


def is_state_file(path: Path) -> bool:
    return path.name == STATE_FILE


def stops_claude_code(error: InputError) -> bool:
    """Claude Code ignores any other file that is not plain JSON, but with such a state file it exits."""
    if not is_state_file(error.source.path):
        return False
    is_syntax = error.rule in (rule_name.SYNTAX_ERROR, rule_name.COMMENT, rule_name.TRAILING_COMMA)
    return is_syntax or not error.source.is_utf8


def is_settings_file(path: Path) -> bool:
    return path.name in (SHARED_SETTINGS.name, LOCAL_SETTINGS.name) and path.parent.name == ".claude"


def has_solution(folder: Path) -> bool:
    """Whether Visual Studio reads this folder's .mcp.json too."""
    return any(folder.glob("*.sln")) or any(folder.glob("*.slnx"))
