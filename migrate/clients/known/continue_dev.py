"""Continue."""

import re
from functools import partial

from migrate.clients.adapters import without
from migrate.clients.client import Client
from migrate.clients.config import Config, ImportedServer
from migrate.clients.fields.names import Nested
from migrate.clients.fields.timeouts import Timeouts, Timer
from migrate.clients.shapes import is_entry
from migrate.model.node import KeyPath, dict_at
from migrate.model.server import Dialect


def blocks(config: Config) -> None:
    def variable(server: ImportedServer, match: re.Match[str], field: KeyPath) -> str:
        return config.ask_secret(server, match[1], f"the block's input `{match[1]}`")

    for server in config.servers:
        if "uses" in server.entry and not is_entry(server.entry):
            message = "`uses` names a block that Continue fetches, so the file holds nothing to launch."
            server.leave_out(message, "Convert the block's own YAML, or add the server with `claude mcp add`.")
        server.rewrite(r"\$\{\{\s*inputs\.([\w-]+)\s*\}\}", partial(variable, server))


def api_key(config: Config) -> None:
    """`apiKey` replaces an `Authorization` header in `requestOptions`."""
    for server in config.servers:
        key = server.entry.get("apiKey")
        if "url" in server.entry and key and isinstance(key, str):
            del server.entry["apiKey"]
            dict_at(server.entry, "requestOptions", "headers").pop("Authorization", None)
            server.add_to("headers", "Authorization", f"Bearer {key}")
            server.say(("apiKey",), "Continue sends `apiKey` as a bearer token.", "Use a header.", "note")


CONTINUE = Client(
    "continue",
    Dialect("Continue", expands_braces=False),
    containers=("mcpServers", "", "experimental.modelContextProtocolServers"),
    project_places=tuple(f".continue/mcpServers/*.{suffix}" for suffix in ("yaml", "yml", "json")),
    user_places=("~/.continue/config.yaml", "~/.continue/mcpServers/*.y*ml", "~/.continue/mcpServers/*.json"),
    file_names=(".continue/config.*",),
    settings_names=("config.*",),
    unique_fields=("/schema /name", "uses", "connectionTimeout", "requestOptions"),
    fields=(Nested("requestOptions", "headers"), Timeouts(Timer("connectionTimeout", "both", default=20_000))),
    adapters=(api_key, blocks, without("serverName", "faviconUrl")),
)
