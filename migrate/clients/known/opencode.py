"""OpenCode 1 and 2, and Kilo, which is a fork of 1: their merged files, and their rules about tools."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial

from migrate.claude.names import normalised, tool_key
from migrate.clients.adapters import file_contents, ignoring
from migrate.clients.client import Client, Writing
from migrate.clients.fields.names import OAuthField, Renamed, Same, Transports
from migrate.clients.fields.restrictions import DENIED, Switch
from migrate.clients.fields.row import Field, Remark, Within
from migrate.clients.fields.timeouts import Timeouts, Timer
from migrate.clients.incoming import Config
from migrate.clients.outgoing import Outgoing
from migrate.clients.outside.files import SettingsFile, layers, user_folder
from migrate.clients.outside.merging import merge_entries
from migrate.clients.tool_lists import ToolNames, apply_rules
from migrate.model.node import Entry, Json, as_dict, as_strings
from migrate.model.server import Dialect
from migrate.model.text import shown


def _json(*stems: str) -> tuple[str, ...]:
    return tuple(f"{stem}.{suffix}" for stem in stems for suffix in ("json", "jsonc"))


_OPENCODE_USER, _OPENCODE_PROJECT = ("config.json", *_json("opencode")), _json("opencode", ".opencode/opencode")
_KILO_USER, _KILO_PROJECT = (*_OPENCODE_USER, *_json("kilo")), _json("kilo", ".kilocode/kilo", ".kilo/kilo")


def other_files(home: str, user: tuple[str, ...], project: tuple[str, ...], agent: str, config: Config) -> None:
    """`agent` is the one that the client starts in, unless a file names another."""
    files = layers(config, (user_folder(config, home) / name for name in user), project)
    merge_entries(config, files, "mcp", ("enabled",))
    names = ToolNames(config.servers, lambda name: f"{normalised(name)}_", longest_only=config.is_alone)
    agent = str(next(filter(None, (layer.data.get("default_agent") for layer in reversed(files))), agent))
    holders = [(), ("agent", agent), ("agents", agent)]
    apply_rules(names, (rule for holder in holders for rule in _tool_rules(config, files, holder)))
    _policies(config, files, names)


def _tool_rules(config: Config, files: list[SettingsFile], holder: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for key in ("tools", "permission"):
        merged: Entry = {}
        for layer in files:
            rules = config.setting(*holder, key, within=layer.data)
            merged |= {"*": rules} if isinstance(rules, str) else as_dict(rules)
        for pattern, rule in merged.items():
            verdict = "deny" if rule is False else str(as_dict(rule).get("*", rule))
            # A blanket `ask` or `allow` under `permission` does not bring back what `tools` removed.
            if verdict == "deny" or pattern != "*":
                yield pattern, verdict
    for layer in files:
        for action, resource, effect in _statements(config.setting(*holder, "permissions", within=layer.data)):
            if fnmatchcase("*", resource):  # An MCP tool has no other resource.
                yield action, effect


def _statements(listed: Json) -> Iterator[tuple[str, str, str]]:
    for rule in map(as_dict, listed if isinstance(listed, list) else ()):
        yield str(rule.get("action")), str(rule.get("resource", "*")), str(rule.get("effect"))


def _policies(config: Config, files: list[SettingsFile], names: ToolNames) -> None:
    """The last statement that matches decides, and here the user's files come after the project's."""
    statements = [
        (layer, *statement)
        for layer in reversed(files)
        for keys in (("experimental", "policies"), ("policies",))
        for statement in _statements(config.setting(*keys, within=layer.data))
    ]
    on_tools = [
        (resource.removesuffix(":*"), effect) for _, action, resource, effect in statements if action == "tool.use"
    ]
    apply_rules(names, (rule for rule in on_tools if ":" not in rule[0]), grants=False)
    for server in config.servers if statements else ():
        resources = {"mcp.use": server.name, "integration.use": f"mcp:{server.name}"}
        for layer, action, resource, effect in reversed(statements):
            if action in resources and fnmatchcase(resources[action], resource):
                if effect == "deny":
                    server.switch_off(f"A policy in {shown(layer.path)} denies this server.")
                break


def split_timeouts(config: Config) -> None:
    """OpenCode 2 gives `timeout` a member for each timer. That for listing tools has no counterpart."""
    for server in config.servers:
        if isinstance(server.entry.get("timeout"), dict):
            timers = server.entry.pop("timeout")
            server.entry |= {f"timeout.{key}": value for key, value in timers.items() if key != "catalog"}


class _CommandList(Field):
    def write(self, server: Outgoing) -> None:
        if command := server.take("command"):
            server.put(self.key, [command, *(server.take("args") or ())])


def _take_denied(server: Outgoing) -> list[str]:
    """OpenCode drops a name's punctuation as Claude Code does."""
    tools = dict.fromkeys(map(tool_key, as_strings(server.take(DENIED))))
    return [f"{normalised(server.name)}_{tool}" for tool in tools]


class _Denied(Field):
    def write(self, server: Outgoing) -> None:
        for action in _take_denied(server):
            server.put_setting((self.key, action), False)


class _Permissions(Field):
    def write(self, server: Outgoing) -> None:
        if actions := _take_denied(server):
            server.put_setting((self.key,), [{"action": each, "resource": "*", "effect": "deny"} for each in actions])


OPENCODE = Client(
    "opencode",
    Dialect(
        "OpenCode",
        falls_back_to_sse=True,
        expands_braces=False,
        expands_only=r"\$\{(?:env|file):.*",
        on_variables="OpenCode made an unset variable empty. Claude Code passes the text ${NAME} instead, "
        "so write ${NAME:-} for one that may stay unset.",
    ),
    containers=("mcp", "mcp.servers"),
    project_places=_OPENCODE_PROJECT,
    user_places=tuple(f"$XDG/opencode/{name}" for name in (*_json("opencode"), "config.json")),
    settings_names=_OPENCODE_USER,
    fields=(
        Within(
            "mcp.servers",
            OAuthField("oauth.client_id", "clientId"),
            OAuthField("oauth.callback_port", "callbackPort"),
            Switch("disabled", off=True),
            _Permissions("permissions"),
            Timeouts(Timer("timeout.execution", "calls")),
        ),
        Transports(stdio="local", http="remote", sse="remote"),
        _CommandList("command"),
        Renamed("environment", "env"),
        Same("cwd"),
        OAuthField("oauth.clientId", "clientId"),
        OAuthField("oauth.scope", "scopes"),
        OAuthField("oauth.callbackPort", "callbackPort"),
        Switch("enabled", off=False),
        _Denied("tools"),
        Timeouts(
            Timer("timeout.execution", "calls"),
            Timer("timeout.request", "calls"),
            Timer("timeout.startup", "start-up"),
            Timer("timeout", "both", default=5000),
        ),
        Remark("codemode"),
        Timeouts(Timer("timeout", "calls", shared_setting=("mcp", "timeout", "execution"))),
        Timeouts(Timer("timeout", "calls", shared_setting=("experimental", "mcp_timeout"))),
    ),
    adapters=(
        ignoring("env"),
        partial(other_files, "$XDG/opencode", _OPENCODE_USER, _OPENCODE_PROJECT, "build"),
        split_timeouts,
        file_contents,
    ),
    writing=Writing("opencode.json", "$XDG/opencode/opencode.json", "{env:NAME}"),
)
KILO = Client(
    "kilo",
    OPENCODE.dialect._replace(title="Kilo", on_variables=OPENCODE.dialect.on_variables.replace("OpenCode", "Kilo")),
    containers=("mcp",),
    project_places=_KILO_PROJECT,
    user_places=tuple(f"$XDG/kilo/{name}" for name in _KILO_USER),
    settings_names=_KILO_USER,
    fields=OPENCODE.fields,
    adapters=(partial(other_files, "$XDG/kilo", _KILO_USER, _KILO_PROJECT, "code"), file_contents),
    part_of="kilocode",
)
