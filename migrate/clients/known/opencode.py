"""OpenCode 1 and 2, and Kilo, which is a fork of 1: their merged files, and their rules about tools."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from migrate.claude.names import normalised, tool_key
from migrate.clients.adapters import file_contents, ignoring, merge_entries
from migrate.clients.client import Client, Writing
from migrate.clients.config import Config
from migrate.clients.fields.names import OAuthField, Renamed, Same, Transports
from migrate.clients.fields.restrictions import DENIED, Switch
from migrate.clients.fields.row import ExportedServer, Field, Remark, Within
from migrate.clients.fields.timeouts import Timeouts, Timer
from migrate.clients.tool_lists import ToolNames, apply_rules
from migrate.model.node import Entry, Json, as_dict, as_dicts, as_strings
from migrate.model.server import Dialect
from migrate.model.text import shown

# Each client merges its files in this order, so the last one wins.
_OPENCODE_USER = ("config.json", "opencode.json", "opencode.jsonc")
_OPENCODE_PROJECT = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_KILO_USER = (*_OPENCODE_USER, "kilo.json", "kilo.jsonc")
_KILO_PROJECT = (
    "kilo.json",
    "kilo.jsonc",
    ".kilocode/kilo.json",
    ".kilocode/kilo.jsonc",
    ".kilo/kilo.json",
    ".kilo/kilo.jsonc",
)


def other_files(home: str, user: tuple[str, ...], project: tuple[str, ...], agent: str, config: Config) -> None:
    """`agent` is the one that the client starts in, unless a file names another."""
    folder = config.user_folder(home)
    files = config.settings_files([folder / name for name in user], project)
    merge_entries(config, files, "mcp", ("enabled",))
    for data in files.values():
        agent = str(data.get("default_agent") or agent)
    rules: list[tuple[str, str]] = []
    for section in ((), ("agent", agent), ("agents", agent)):
        rules += _tool_rules(config, files, section)
    names = ToolNames(config.servers, lambda name: f"{normalised(name)}_", longest_only=config.is_alone)
    apply_rules(names, rules)
    _policies(config, files, names)


def _tool_rules(config: Config, files: dict[Path, Entry], section: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    for key in ("tools", "permission"):
        merged: Entry = {}
        for data in files.values():
            rules = config.setting(*section, key, within=data)
            if isinstance(rules, str):
                rules = {"*": rules}
            merged |= as_dict(rules)
        for pattern, rule in merged.items():
            verdict = str(as_dict(rule).get("*", rule))
            if rule is False or verdict == "deny":
                yield pattern, "deny"
            elif pattern != "*":  # A blanket `ask` or `allow` does not bring back what `tools` removed.
                yield pattern, verdict
    for data in files.values():
        for action, resource, effect in _statements(config.setting(*section, "permissions", within=data)):
            if fnmatchcase("*", resource):  # An MCP tool has no other resource.
                yield action, effect


def _statements(written: Json) -> Iterator[tuple[str, str, str]]:
    for rule in as_dicts(written):
        yield str(rule.get("action")), str(rule.get("resource", "*")), str(rule.get("effect"))


def _policies(config: Config, files: dict[Path, Entry], names: ToolNames) -> None:
    """The last statement that matches decides, and here the user's files come after the project's."""
    statements = []
    for path, data in reversed(files.items()):
        for keys in (("experimental", "policies"), ("policies",)):
            statements += [(path, *statement) for statement in _statements(config.setting(*keys, within=data))]
    tool_rules = []
    for _, action, resource, effect in statements:
        pattern = resource.removesuffix(":*")
        if action == "tool.use" and ":" not in pattern:
            tool_rules.append((pattern, effect))
    apply_rules(names, tool_rules, grants=False)
    for server in config.servers:
        resources = {"mcp.use": server.name, "integration.use": f"mcp:{server.name}"}
        for path, action, resource, effect in reversed(statements):
            if action in resources and fnmatchcase(resources[action], resource):
                if effect == "deny":
                    server.switch_off(f"A policy in {shown(path)} denies this server.")
                break


def split_timeouts(config: Config) -> None:
    """OpenCode 2 gives `timeout` a member for each timer. `catalog`, for listing tools, has no counterpart."""
    for server in config.servers:
        if isinstance(server.entry.get("timeout"), dict):
            timers = server.entry.pop("timeout")
            server.entry |= {f"timeout.{key}": value for key, value in timers.items() if key != "catalog"}


class _CommandList(Field):
    def write(self, server: ExportedServer) -> None:
        if command := server.take("command"):
            args = server.take("args") or []
            server.put(self.key, [command, *args])


def _take_denied(server: ExportedServer) -> list[str]:
    """OpenCode drops a name's punctuation as Claude Code does."""
    tools = dict.fromkeys(map(tool_key, as_strings(server.take(DENIED))))
    return [f"{normalised(server.name)}_{tool}" for tool in tools]


class _Denied(Field):
    def write(self, server: ExportedServer) -> None:
        for action in _take_denied(server):
            server.put_setting((self.key, action), False)


class _Permissions(Field):
    def write(self, server: ExportedServer) -> None:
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
    user_places=("$XDG/opencode/opencode.json", "$XDG/opencode/opencode.jsonc", "$XDG/opencode/config.json"),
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
    writing=Writing("$XDG/opencode/opencode.json", "{env:NAME}"),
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
