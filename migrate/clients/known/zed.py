"""Zed: its extensions, agent profiles and tool permissions."""

from migrate.clients.client import Client
from migrate.clients.config import Config
from migrate.clients.fields.restrictions import ALLOWED, APPROVED, DENIED
from migrate.clients.fields.row import Field, Remark
from migrate.clients.fields.timeouts import SECONDS, Timeouts, Timer
from migrate.clients.shapes import is_entry
from migrate.clients.tool_lists import ToolNames
from migrate.model.node import Entry, as_dict, dict_at
from migrate.model.server import Dialect

_COMMAND_NAMES = {"path": "command"}


def extensions(config: Config) -> None:
    for server in config.servers:
        if server.is_object and not is_entry(server.entry):
            message = "A Zed extension supplies this server's command, so the file holds nothing to launch."
            server.leave_out(message, "Add the server from its own instructions, with `claude mcp add`.")


def tool_permissions(config: Config) -> None:
    rules = as_dict(config.setting("agent", "tool_permissions", "tools"))
    names = ToolNames(config.servers, "mcp:{}:".format)
    for field, verdict in ((DENIED, "deny"), (APPROVED, "allow")):
        names.add(field, [tool for tool, rule in rules.items() if as_dict(rule).get("default") == verdict])


def default_profile(config: Config) -> None:
    name = str(config.setting("agent", "default_profile") or "write")
    profile = as_dict(config.setting("agent", "profiles", name))
    for server in config.servers:
        switches = dict_at(profile, "context_servers", server.name, "tools")
        server.add_tools(DENIED, [tool for tool, is_on in switches.items() if is_on is False])
        if profile.get("enable_all_context_servers") is False:
            offered = [tool for tool, is_on in switches.items() if is_on is True]
            server.add_tools(ALLOWED, offered)
            if not offered:
                message = "Zed's default profile offers none of this server's tools; Claude Code offers them."
                server.say((), message, "Switch the server off in /mcp if you do not want them.")


class _CommandObject(Field):
    def unpacked(self, entry: Entry) -> Entry | None:
        members = as_dict(entry[self.key])
        if "path" not in members:
            return None
        return {_COMMAND_NAMES.get(key, key): value for key, value in members.items()}


ZED = Client(
    "zed",
    Dialect("Zed", untyped_url="http", expands_braces=False),
    containers=("context_servers",),
    project_places=(".zed/settings.json",),
    user_places=("$XDG/zed/settings.json", "$APPDATA/Zed/settings.json"),
    file_names=("zed/settings.json",),
    settings_names=("settings.json",),
    fields=(
        _CommandObject("command"),
        Remark("source"),
        Timeouts(Timer("timeout", "calls", SECONDS, 60, shared_setting=("context_server_timeout",), most=999)),
    ),
    adapters=(extensions, tool_permissions, default_profile),
)
