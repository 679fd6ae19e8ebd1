"""LibreChat: its per-user values and API keys."""

import re
from functools import partial

from migrate.clients.adapters import without
from migrate.clients.client import Client
from migrate.clients.config import Config, ImportedServer
from migrate.clients.fields.row import Remark
from migrate.clients.fields.timeouts import Timeouts, Timer
from migrate.model.finding import label
from migrate.model.node import Entry, KeyPath, as_dict
from migrate.model.rule_name import UNSUPPORTED_VARIABLE
from migrate.model.server import Dialect

_USER_KEY = "MCP_API_KEY"


def api_key(config: Config) -> None:
    for server in config.servers:
        settings = as_dict(server.entry.get("apiKey"))
        key = settings.get("key")
        if settings.get("source") == "user":
            key = "{{" + _USER_KEY + "}}"
        if not key:
            continue
        del server.entry["apiKey"]
        kind = settings.get("authorization_type")
        if kind == "custom":
            server.add_to("headers", str(settings.get("custom_header") or "X-Api-Key"), str(key))
        elif kind == "basic":
            server.add_to("headers", "Authorization", f"Basic {key}")
        else:
            server.add_to("headers", "Authorization", f"Bearer {key}")


def user_values(config: Config) -> None:
    for server in config.servers:
        declared = {_USER_KEY: {"title": "API key"}} | as_dict(server.entry.pop("customUserVars", None))
        server.rewrite(r"\{\{([\w-]+)\}\}", partial(_user_value, config, server, declared))


def _user_value(config: Config, server: ImportedServer, declared: Entry, match: re.Match[str], field: KeyPath) -> str:
    name = match[1]
    if name in declared:
        return config.ask_secret(server, name, str(as_dict(declared[name]).get("title") or name))
    if name.startswith("LIBRECHAT_"):
        message = f"LibreChat fills in `{match[0]}` for each user, so `{label(field)}` would not get its value."
        server.say(field, message, "Write the value itself, or a ${VARIABLE}.", "error", UNSUPPORTED_VARIABLE)
    return match[0]


def switches(config: Config) -> None:
    for server in config.servers:
        if server.entry.pop("startup", None) is False:
            message = "With `startup: false`, LibreChat connects on first use. Claude Code connects when it starts."
            server.say(("startup",), message, "Switch the server off in /mcp while you do not need it.")
        if server.entry.get("serverInstructions") is True:
            del server.entry["serverInstructions"]  # Claude Code always uses a server's instructions.


LIBRECHAT = Client(
    "librechat",
    Dialect("LibreChat", untyped_url="sse"),
    project_places=("librechat.yaml",),
    file_names=("librechat*.y*ml",),
    settings_names=("librechat*.y*ml",),
    unique_fields=("customUserVars", "initTimeout", "chatMenu", "serverInstructions", "/endpoints", "/version /cache"),
    fields=(Remark("chatMenu"), Remark("iconPath"), Timeouts(Timer("initTimeout", "start-up"))),
    adapters=(api_key, user_values, switches, without("requiresOAuth", "stderr")),
)
