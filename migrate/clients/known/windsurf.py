"""Windsurf, and Devin, which it became."""

import sys

from migrate.clients.adapters import file_contents
from migrate.clients.client import Client
from migrate.clients.config import Config
from migrate.clients.fields.names import Alias
from migrate.clients.fields.restrictions import APPROVED, DENIED
from migrate.clients.tool_lists import ToolNames
from migrate.model.node import as_strings
from migrate.model.server import Dialect

_USER_FILES = ("config.json", "mcp_config.json")
_PROJECT_FILES = (
    ".devin/config.json",
    ".devin/mcp_config.json",
    ".devin/config.local.json",
    ".devin/mcp_config.local.json",
)


def permissions(config: Config) -> None:
    """Devin spells tools as Claude Code does, and a `deny` in any file holds."""
    if sys.platform == "win32":
        folder = config.user_folder("$APPDATA/devin")
    else:
        folder = config.user_folder("$XDG/devin")
    files = config.settings_files([folder / name for name in _USER_FILES], _PROJECT_FILES)
    names = ToolNames(config.servers, "mcp__{}__".format)
    for data in files.values():
        for key, field in (("deny", DENIED), ("allow", APPROVED)):
            rules = as_strings(config.setting("permissions", key, within=data))
            names.add(field, (rule for rule in rules if rule.startswith("mcp__")))


def own_files(config: Config) -> None:
    if config.is_user_level:  # The editor reads the user's file too, and starts servers in no known place.
        config.dialect = config.dialect._replace(starts_in_project=False)
    if config.servers and config.path.name.endswith(".local.json"):
        remedy = "To keep its servers to yourself, convert it apart with `--scope local`."
        config.warn(config.source, 0, "This file is yours alone; Devin keeps it out of git.", remedy)


WINDSURF = Client(
    "windsurf",
    Dialect("Windsurf", falls_back_to_sse=True, expands_braces=False, starts_in_project=False),
    user_places=("~/.codeium/windsurf/mcp_config.json", "~/.codeium/mcp_config.json"),
    file_names=("windsurf/mcp_config.json",),
    unique_fields=("serverUrl",),
    fields=(Alias("serverUrl", "url"),),
    adapters=(file_contents,),
)
DEVIN = Client(
    "devin",
    Dialect("Devin", falls_back_to_sse=True, expands_braces=False),
    project_places=_PROJECT_FILES,
    user_places=(
        "$XDG/devin/config.json",
        "$XDG/devin/mcp_config.json",
        "$APPDATA/devin/config.json",
        "$APPDATA/devin/mcp_config.json",
    ),
    settings_names=("config.json", "config.local.json"),
    adapters=(permissions, own_files, file_contents),
    part_of="windsurf",
)
