"""Gemini CLI and its extensions."""

import re
from pathlib import Path

from migrate.claude.entries import transport_for
from migrate.clients.adapters import ignoring
from migrate.clients.client import Client, Writing
from migrate.clients.fields.names import OAuthField, Redirect, Renamed, Same, Transports
from migrate.clients.fields.restrictions import DISABLED, Allowed, Approved, Blocked
from migrate.clients.fields.row import Field
from migrate.clients.fields.timeouts import CallAndStartTimeout
from migrate.clients.incoming import Config
from migrate.clients.outgoing import Outgoing
from migrate.clients.outside.files import user_folder
from migrate.clients.outside.gemini_settings import HOME, MANIFEST, settings
from migrate.model.node import as_dict
from migrate.model.server import SHELL_FORMS, Dialect

_WITHHELD = (
    r"(?:_FORCE_)?NODE_OPTIONS|NODE_(?:CLI_FLAGS|PATH)|ELECTRON_RUN_AS_NODE|PYTHON(?:PATH|STARTUP)|RUBY(?:OPT|LIB)"
    r"|PERL5(?:OPT|LIB|DB)|LD_(?:PRELOAD|AUDIT|DEBUG|PROFILE|LIBRARY_PATH)|DYLD_\w+|(?:BASH_)?ENV|CLASSPATH"
    r"|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|DOTNET_STARTUP_HOOKS|CORECLR_(?:PROFILER_PATH|ENABLE_PROFILING)"
)


def urls(config: Config) -> None:
    """`httpUrl` beats `url`, and either beats `command`."""
    for server in config.servers:
        entry = server.entry
        if entry.get("httpUrl"):
            entry["type"] = "http"
            if entry.pop("url", None) not in (None, entry["httpUrl"]):
                server.say(("url",), "Gemini CLI ignores `url` beside `httpUrl`.", "It is left out.", "note")
        elif isinstance(url := entry.get("url"), str) and url and "type" not in entry:
            if "command" in entry:
                entry["type"] = transport_for(url)
            if transport_for(url) == "http":
                message = "Gemini CLI tries HTTP and then SSE for a `url` with no `type`; older releases used SSE."
                server.say(("url",), message, 'If it does not connect, use "type": "sse".', "note")


def withheld_variables(config: Config) -> None:
    for server in config.servers:
        for key in as_dict(server.entry.get("env")):
            if "command" in server.entry and re.fullmatch(_WITHHELD, key.upper()):
                message = f"Gemini CLI refuses to set {key} for a server, and Claude Code sets it."
                server.say(("env", key), message, "Check that you want it.")


def extension(config: Config) -> None:
    from migrate.clients.outside.gemini_extensions import spell_out

    spell_out(config, user_folder(config, HOME))


def _linked(path: Path) -> Path | None:
    if path.name == MANIFEST:
        return path
    from migrate.clients.outside.gemini_extensions import linked_manifest

    return linked_manifest(path)


class _HttpUrl(Renamed):
    def write(self, server: Outgoing) -> None:
        """Only a `url` with no type falls back to SSE, as Claude Code's `http` does."""
        if transport_for(str(server.rest.get("url"))) != "sse":
            super().write(server)


class _Excluded(Field):
    def write(self, server: Outgoing) -> None:
        if server.take(DISABLED):
            server.put_setting(tuple(self.key.split(".")), [server.name])


GEMINI = Client(
    "gemini",
    Dialect(
        "Gemini CLI",
        expands_dollar=True,
        expands_only=SHELL_FORMS,
        on_starting="Gemini CLI kept inherited variables that are named like secrets from a server. "
        "Claude Code gives it your whole environment.",
        on_variables="Gemini CLI made an unset variable empty in `env` and headers, and used a default for an empty "
        "one. Claude Code does neither, so write ${NAME:-} for one that may stay unset.",
    ),
    project_places=(".gemini/settings.json",),
    user_places=(f"{HOME}/settings.json",),
    settings_names=("settings.json",),
    marks=("httpUrl", "trust", "includeTools", "excludeTools", "/mcp", "/excludeTools", "/contextFileName"),
    fields=(
        Transports(stdio=None, http=None, sse="sse"),
        _HttpUrl("httpUrl", "url", transport="http"),
        Same("cwd"),
        CallAndStartTimeout("timeout"),
        OAuthField("oauth.clientId", "clientId"),
        OAuthField("oauth.scopes", "scopes", is_list=True),
        Redirect("oauth.redirectUri"),
        Blocked("excludeTools"),
        Allowed("includeTools", empty_is_none=True),
        Approved("trust"),
        _Excluded("mcp.excluded"),
    ),
    adapters=(ignoring("disabled", "enabled", "envFile"), urls, settings, withheld_variables),
    writing=Writing(".gemini/settings.json", f"{HOME}/settings.json", "${NAME}", "${NAME:-DEFAULT}"),
)
GEMINI_EXTENSION = Client(
    "gemini-extension",
    GEMINI.dialect._replace(expands_only=None),
    user_places=(f"{HOME}/extensions/*/{MANIFEST}", f"{HOME}/extensions/*/.gemini-extension-install.json"),
    file_names=(MANIFEST,),
    settings_names=(MANIFEST,),
    fields=GEMINI.fields,
    adapters=(extension, *GEMINI.adapters),
    part_of="gemini",
    loads=_linked,
)
