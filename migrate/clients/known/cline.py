"""Cline and its forks, Roo Code and Kilo Code."""

from migrate.clients.client import Client
from migrate.clients.config import Config
from migrate.clients.fields.names import Alias, Nested
from migrate.clients.fields.restrictions import Approved, Blocked, Switch
from migrate.clients.fields.timeouts import SECONDS, Timeouts, Timer
from migrate.model.node import as_dict
from migrate.model.server import Dialect

_ROO_FIELDS = (
    Switch("disabled", off=True),
    Blocked("disabledTools"),
    Approved("alwaysAllow"),
    Timeouts(Timer("timeout", "calls", SECONDS, default=60, most=3600)),
)
_OAUTH_NAMES = {"allowedScopes": "scopes"}
_GLOBAL_STORAGE = ("$APP/*/User/globalStorage", "~/.vscode-server*/data/User/globalStorage")


def _extension_file(path: str) -> tuple[str, ...]:
    return tuple(f"{storage}/{path}" for storage in _GLOBAL_STORAGE)


def oauth_client(config: Config) -> None:
    """Cline keeps the registered client in `oauthClient`, and its saved sign-in in `oauth`."""
    for server in config.servers:
        if client := as_dict(server.entry.get("oauthClient")):
            del server.entry["oauthClient"]
            server.entry["oauth"] = {_OAUTH_NAMES.get(key, key): value for key, value in client.items()}
            message = "`oauthClient` becomes `oauth`, but this client was registered with Cline's redirect address."
            remedy = "Register http://localhost:PORT/callback too, and put PORT in `oauth.callbackPort`."
            server.say(("oauthClient",), message, remedy)


CLINE = Client(
    "cline",
    Dialect("Cline", untyped_url="sse", expands_braces=False, starts_in_project=False),
    user_places=(
        *_extension_file("saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
        "~/.cline/data/settings/cline_mcp_settings.json",
    ),
    file_names=("cline_mcp_settings*.json",),
    unique_fields=("transportType", "autoApprove timeout", "oauthClient"),
    fields=(
        Nested("transport"),
        Alias("transportType", "type"),
        Switch("disabled", off=True),
        Approved("autoApprove"),
        Timeouts(Timer("timeout", "calls", SECONDS, default=60)),
    ),
    adapters=(oauth_client,),
)
ROO = Client(
    "roo",
    Dialect("Roo Code", expands_braces=False),
    project_places=(".roo/mcp.json",),
    user_places=_extension_file("rooveterinaryinc.roo-cline/settings/mcp_settings.json"),
    unique_fields=("alwaysAllow", "watchPaths"),
    fields=_ROO_FIELDS,
)
KILOCODE = Client(
    "kilocode",
    Dialect("Kilo Code", expands_braces=False),
    project_places=(".kilocode/mcp.json",),
    user_places=_extension_file("kilocode.kilo-code/settings/mcp_settings.json"),
    fields=_ROO_FIELDS,
)
