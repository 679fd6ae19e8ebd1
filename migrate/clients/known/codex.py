"""Codex CLI, which names variables in fields of their own and expands nothing."""

from pathlib import Path

from migrate.claude.entries import transport_for
from migrate.claude.variables import REFERENCE, is_blanked
from migrate.clients.adapters import ignoring, merge_entries
from migrate.clients.client import Client, Writing
from migrate.clients.config import Config
from migrate.clients.fields.names import BearerVariable, HeaderVariables, OAuthField, Renamed, Same, Transports
from migrate.clients.fields.restrictions import APPROVED, Allowed, Blocked, Switch
from migrate.clients.fields.row import ExportedServer, Field
from migrate.clients.fields.timeouts import SECONDS, Timeouts, Timer
from migrate.clients.shapes import is_entry
from migrate.model.machine import Machine
from migrate.model.node import Entry, as_dict, as_dicts, dict_at
from migrate.model.server import Dialect
from migrate.model.text import listed, shown

_PROFILE = ".config.toml"


def other_files(config: Config) -> None:
    if config.path.name.endswith(_PROFILE):
        return  # Whoever names a profile wants its servers as they are there.
    files = config.settings_files([config.user_folder("$CODEX_HOME") / "config.toml"], [".codex/config.toml"])
    merge_entries(config, files, "mcp_servers", ("enabled", "disabled_tools", "enabled_tools"))


def profiles(config: Config) -> None:
    """A profile counts only under `--profile`. It is a file of its own, and in older releases a table."""
    found = {name: (config.path, table) for name, table in as_dict(config.setting("profiles")).items()}
    if config.is_in_place and not config.is_alone:
        for path in sorted(config.user_folder("$CODEX_HOME").glob(f"*{_PROFILE}")):
            if path != config.path:
                found[path.name.removesuffix(_PROFILE)] = (path, config.other_file(path))
    for name, (path, profile) in found.items():
        _report_profile(config, name, path, dict_at(profile, "mcp_servers"))


def _report_profile(config: Config, name: str, path: Path, entries: Entry) -> None:
    for server in config.servers:
        if changed := [f"`{key}`" for key in dict_at(entries, server.name)]:
            message = f"Codex CLI's profile `{name}`, in {shown(path)}, changes {listed(changed)} of this server."
            server.say((), message, "Claude Code has no profiles, so it is converted as it runs without one.")
    converted = {server.name for server in config.servers}
    added = [key for key, entry in entries.items() if is_entry(entry) and key not in converted]
    if added and config.is_user_level:
        message = f"Codex CLI's profile `{name}` adds {listed(added)}, which is not converted."
        config.warn_about(path, message, f"If you want it always, convert it from {shown(path)}.")


def _unless_profile(path: Path, machine: Machine) -> Path | None:
    if path.name.endswith(_PROFILE):
        return None
    return path


def bearer_token(config: Config) -> None:
    for server in config.servers:
        if isinstance(server.entry.get("bearer_token"), str):
            field = "http_headers" if "http_headers" in server.entry else "headers"
            server.add_to(field, "Authorization", f"Bearer {server.entry.pop('bearer_token')}")


def approvals(config: Config) -> None:
    for server in config.servers:
        default = server.entry.pop("default_tools_approval_mode", None)
        tools = {}
        if isinstance(server.entry.get("tools"), dict):
            tools = server.entry.pop("tools")
        modes = {tool: as_dict(settings).get("approval_mode", default) for tool, settings in tools.items()}
        if default != "approve":
            server.add_tools(APPROVED, [tool for tool, mode in modes.items() if mode == "approve"])
            continue
        server.add_tools(APPROVED, ["*"])
        if asked := [tool for tool, mode in modes.items() if mode != "approve"]:
            message = f"Codex CLI approved every tool by itself except {', '.join(asked)}."
            server.say(("tools",), message, "If you allow the rest, list those under `permissions.ask`.")


class _Forwarded(Field):
    """The list of the only variables that Codex passes on to a server."""

    def _names(self, entry: Entry) -> list[str]:
        items = entry.get(self.key)
        if not isinstance(items, list):
            return []
        return [str(as_dict(item).get("name", item)) for item in items]

    def read(self, config: Config) -> None:
        """`"K": "${K}"` would hand the server that very text while K is unset, so inheriting is the closer match."""
        for server in config.servers:
            if not isinstance(server.entry.get(self.key), list):
                continue
            names = self._names(server.entry)
            items = as_dicts(server.entry.pop(self.key))
            for name in names:
                if is_blanked(name, remote=False) and name not in as_dict(server.entry.get("env")):
                    server.add_to("env", name, f"${{{name}}}")
            forwards = f"`{self.key}` forwards {', '.join(names)}"
            remedy = "Claude Code passes its own environment to the server, so keep these set where you start it."
            if any(item.get("source") == "remote" for item in items):
                server.say((self.key,), f"{forwards}, some from a remote executor.", remedy)
            elif names:
                server.say((self.key,), f"{forwards}.", remedy, "note")

    def implied(self, entry: Entry) -> Entry:
        return {"env": {name: f"${{{name}}}" for name in self._names(entry)}}

    def write(self, server: ExportedServer) -> None:
        env = as_dict(server.unwritten.get("env"))
        names = [name for name, value in env.items() if value in (f"${{{name}}}", f"${{{name}:-}}")]
        server.put(self.key, names)
        for name in names:
            server.take("env", name)
        for name, value in env.items():
            other = REFERENCE.fullmatch(value)
            if other and other["default"] is None and other["name"] != "HOME":
                what = f"forwards a variable only under its own name, so `env.{name}` would have to be `${{{name}}}`"
                server.lacks(("env", name), "need", what, other["name"])


class _NoFallback(Field):
    def write(self, server: ExportedServer) -> None:
        if server.transport == "http" and transport_for(server.unwritten.get("url", "")) == "sse":
            server.lacks(("url",), "need", "does not fall back to SSE, which a path that ends in /sse usually speaks")


CODEX = Client(
    "codex",
    Dialect(
        "Codex CLI",
        untyped_url="http",
        expands_braces=False,
        expands_only="",
        on_starting="Codex CLI gave a server only a few variables, such as HOME and PATH, and those in `env_vars`. "
        "Claude Code gives it your whole environment, secrets included.",
        on_variables="Codex CLI left out a header whose variable is unset or empty. Claude Code always sends it.",
    ),
    containers=("mcp_servers",),
    project_places=(".codex/config.toml",),
    user_places=("$CODEX_HOME/config.toml", f"$CODEX_HOME/*{_PROFILE}"),
    settings_names=("*config.toml",),
    fields=(
        Transports(stdio=None, http=None),
        _NoFallback("url"),
        Same("cwd"),
        _Forwarded("env_vars"),
        BearerVariable("bearer_token_env_var"),
        HeaderVariables("env_http_headers"),
        Renamed("http_headers", "headers"),
        Renamed("http_headers_helper", "headersHelper"),
        OAuthField("scopes", "scopes", is_list=True),
        OAuthField("oauth.client_id", "clientId"),
        OAuthField("oauth.callback_port", "callbackPort"),
        Switch("enabled", off=False),
        Blocked("disabled_tools"),
        Allowed("enabled_tools", empty_is_none=True),
        Timeouts(
            Timer("tool_timeout_sec", "calls", SECONDS, default=60),
            Timer("startup_timeout_sec", "start-up", SECONDS, default=10),
            Timer("startup_timeout_ms", "start-up", default=10_000),
        ),
    ),
    adapters=(ignoring("disabled", "headers", "envFile"), other_files, profiles, bearer_token, approvals),
    loaded_file=_unless_profile,
    writing=Writing("$CODEX_HOME/config.toml"),
)
