"""GitHub Copilot's CLI and coding agent."""

import re
from pathlib import Path

from migrate.clients.adapters import ignoring
from migrate.clients.client import Client
from migrate.clients.config import Config
from migrate.clients.fields.names import OAuthField
from migrate.clients.fields.restrictions import DENIED, Allowed
from migrate.model.node import as_dict, as_strings
from migrate.model.server import SHELL_FORMS, Dialect
from migrate.model.text import shown
from migrate.secrets.names import is_secret_name

_USER_FILE = "mcp-config.json"
_PROJECT_SETTINGS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")


def _settings_files(config: Config) -> list[Path]:
    home = config.folder
    if config.path.name != _USER_FILE:
        home = config.user_folder("$COPILOT_HOME")
    if config.project:
        return [home / "settings.json", *(config.project / place for place in _PROJECT_SETTINGS)]
    if home == config.folder:
        return [home / "settings.json"]
    return []


def switched_off(config: Config) -> None:
    for path in _settings_files(config):
        settings = as_dict(config.other_file(path))
        disabled = set(as_strings(settings.get("disabledMcpServers")))
        for server in config.servers:
            if server.name in disabled and not server.is_off:
                server.switch_off(f"`disabledMcpServers` in {shown(path)} lists this server.")
    for server in config.servers:
        if server.entry.get("tools") == []:
            server.add_tools(DENIED, ["*"])


def bare_names(config: Config) -> None:
    """A value in `env` that is the name of a variable which is set stands for that variable."""
    for server in config.servers:
        for key, name in as_dict(server.entry.get("env")).items():
            if not (isinstance(name, str) and re.fullmatch(r"(?a)[A-Za-z_]\w*", name)):
                continue
            if name.isupper() and (name == key or "_" in name.strip("_")):
                if name == key or name.startswith("COPILOT_MCP_") or is_secret_name(key):
                    reference = f"${{{name}}}"
                else:
                    reference = f"${{{name}:-{name}}}"  # The text may be the value after all.
                server.add_to("env", key, reference)
                message = f"Copilot CLI takes `env.{key}` as the name of a variable."
                server.say(("env", key), message, f"Use `{reference}`.", "note")
            elif name in config.machine.environment and not config.is_alone:
                message = f"Copilot CLI gives `env.{key}` the value of the variable {name}, and Claude Code the text."
                server.say(("env", key), message, f"If you meant the variable, write `${{{name}}}`.")


COPILOT = Client(
    "copilot",
    Dialect("Copilot CLI", expands_dollar=True, expands_only=SHELL_FORMS, env_feeds_fields=True),
    containers=("mcpServers", ""),
    project_places=(".github/mcp.json",),
    user_places=("$COPILOT_HOME/mcp-config.json",),
    file_names=(".copilot/mcp-config.json",),
    unique_fields=("tools type", "oauthClientId"),
    fields=(
        Allowed("tools"),
        OAuthField("oauthClientId", "clientId"),
        OAuthField("oauthClientSecret", "clientSecret"),
    ),
    adapters=(ignoring("enabled", "disabledTools", "envFile"), switched_off, bare_names),
    reads_project_file=True,
)
