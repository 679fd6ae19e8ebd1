"""Gemini CLI: its settings, policies and `.env` file as far as they bear on servers, and its extensions."""

import io
import json
import os
import re
from pathlib import Path

from migrate.claude.entries import transport_for
from migrate.clients.adapters import ignoring
from migrate.clients.client import Client, Writing
from migrate.clients.config import Config, ImportedServer
from migrate.clients.fields.names import OAuthField, Redirect, Renamed, Same, Transports
from migrate.clients.fields.restrictions import APPROVED, DENIED, DISABLED, Allowed, Approved, Blocked
from migrate.clients.fields.row import ExportedServer, Field
from migrate.clients.fields.timeouts import CallAndStartTimeout
from migrate.clients.tool_lists import ToolNames, apply_rules
from migrate.model.machine import Machine
from migrate.model.node import Entry, KeyPath, as_dict, as_dicts, as_strings, dict_at
from migrate.model.server import SHELL_FORMS, Dialect, Prompt
from migrate.model.text import listed, shown

_WITHHELD = (
    r"(?:_FORCE_)?NODE_OPTIONS|NODE_(?:CLI_FLAGS|PATH)|ELECTRON_RUN_AS_NODE|PYTHON(?:PATH|STARTUP)|RUBY(?:OPT|LIB)"
    r"|PERL5(?:OPT|LIB|DB)|LD_(?:PRELOAD|AUDIT|DEBUG|PROFILE|LIBRARY_PATH)|DYLD_\w+|(?:BASH_)?ENV|CLASSPATH"
    r"|JAVA_TOOL_OPTIONS|_JAVA_OPTIONS|DOTNET_STARTUP_HOOKS|CORECLR_(?:PROFILER_PATH|ENABLE_PROFILING)"
)
_HOME = "$GEMINI_CLI_HOME/.gemini"
_MANIFEST = "gemini-extension.json"
_CONDITIONS = {"argsPattern", "toolAnnotations", "modes", "interactive", "subagent", "commandPrefix", "commandRegex"}
_INSTALL_RECORD = ".gemini-extension-install.json"
_ENABLEMENT = "mcp-server-enablement.json"
_OWN_TOOLS = ("run_shell_command", "google_web_search", "save_memory", "read_many_files", "write_todos")


def urls(config: Config) -> None:
    """`httpUrl` beats `url`, and either beats `command`."""
    for server in config.servers:
        entry = server.entry
        url = entry.get("url")
        if entry.get("httpUrl"):
            entry["type"] = "http"
            if entry.pop("url", None) not in (None, entry["httpUrl"]):
                server.say(("url",), "Gemini CLI ignores `url` beside `httpUrl`.", "It is left out.", "note")
        elif isinstance(url, str) and url and "type" not in entry:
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


def _list_setting(config: Config, data: Entry, key: str, older_key: str) -> list[str]:
    current = config.setting(*key.split("."), within=data)
    older = config.setting(older_key, within=data)
    return as_strings(current) + as_strings(older)


def _identifier(name: str) -> str:
    return name.strip().lower()


def settings(config: Config) -> None:
    home = config.user_folder(_HOME)
    files = config.settings_files([home / "settings.json"], [".gemini/settings.json"])
    _switched_off(config, files, home)
    _tool_lists(config, files)
    if config.is_in_place:
        _policies(config, home)
        _report_env_file(config, home)
    if config.setting("mcp", "serverCommand"):
        node = config.top.find("mcp", "serverCommand") or config.top
        message = "Gemini CLI starts one more server from `mcp.serverCommand`, which is not converted."
        config.warn(config.source, node.lead, message, "Make it an entry under `mcpServers`, and convert again.")


def _switched_off(config: Config, files: dict[Path, Entry], home: Path) -> None:
    reasons = {}
    names = {_identifier(server.name) for server in config.servers}
    for folder in dict.fromkeys([home, config.folder]):
        for name, state in as_dict(config.other_file(folder / _ENABLEMENT)).items():
            if as_dict(state).get("enabled") is False:
                reasons[name] = f"Gemini CLI's {_ENABLEMENT} switches this server off."
    for path, data in files.items():
        if allowed := _list_setting(config, data, "mcp.allowed", "allowMCPServers"):
            for name in names.difference(map(_identifier, allowed)):
                reasons[name] = f"`mcp.allowed` in {shown(path)} does not list this server."
    for path, data in files.items():
        for name in _list_setting(config, data, "mcp.excluded", "excludeMCPServers"):
            reasons[_identifier(name)] = f"`mcp.excluded` in {shown(path)} lists this server."
    for server in config.servers:
        if because := reasons.get(_identifier(server.name)):
            server.switch_off(because)


def _tool_lists(config: Config, files: dict[Path, Entry]) -> None:
    excluded = []
    approved = []
    for data in files.values():
        excluded += _list_setting(config, data, "tools.exclude", "excludeTools")
        approved += _list_setting(config, data, "tools.allowed", "allowedTools")
    for prefix in ("{}__", "mcp_{}_"):
        names = ToolNames(config.servers, prefix.format)
        names.add(DENIED, excluded)
        names.add(APPROVED, approved)
    everywhere = [tool for tool in excluded if _is_bare_name(tool)]
    for server in config.servers:
        server.add_tools(DENIED, everywhere)


def _is_bare_name(tool: str) -> bool:
    """A name with no server hides that tool on every server, even where a built-in tool has the same name."""
    is_built_in = tool in _OWN_TOOLS or "(" in tool or tool.endswith("Tool")
    has_server = "__" in tool or tool.startswith("mcp_")
    return not is_built_in and not has_server


def _policies(config: Config, home: Path) -> None:
    """The user's policies beat an extension's."""
    rules = []
    if config.path.name == _MANIFEST:
        rules += _policy_rules(config, config.folder / "policies")
    rules += _policy_rules(config, home / "policies")
    names = ToolNames(config.servers, "mcp_{}_".format)
    verdicts = []
    for path, rule in rules:
        patterns = _tool_patterns(rule)
        conditions = sorted(rule.keys() & _CONDITIONS)
        if not conditions:
            verdicts += [(pattern, str(rule.get("decision"))) for pattern in patterns]
        elif rule.get("decision") == "deny":
            for server in names.by_server(patterns):
                message = f"A policy in {shown(path)} denies some calls to this server, by `{conditions[0]}`."
                server.say((), message, "Claude Code's rules have no such condition; deny the tool, or use a hook.")
    apply_rules(names, verdicts, grants=False)


def _policy_rules(config: Config, folder: Path) -> list[tuple[Path, Entry]]:
    """Each rule with its file. The highest `priority` wins, so it comes last."""
    rules = []
    for path in sorted(folder.glob("*.toml")):
        policy = as_dict(config.other_file(path))
        rules += [(path, rule) for rule in as_dicts(policy.get("rule"))]
    return sorted(rules, key=lambda item: _priority(item[1]))


def _tool_patterns(rule: Entry) -> list[str]:
    tools = rule.get("toolName", "*")
    if isinstance(tools, str):
        tools = [tools]
    if "mcpName" in rule:
        return [f"mcp_{rule['mcpName']}_{tool}" for tool in as_strings(tools)]
    return as_strings(tools)


def _priority(rule: Entry) -> float:
    priority = rule.get("priority")
    if isinstance(priority, int | float):
        return priority
    return 0


def _report_env_file(config: Config, home: Path) -> None:
    """Gemini CLI loads the first `.env` file that it finds into its own environment."""
    paths = []
    for folder in filter(None, (config.root, home.parent)):
        paths += [folder / ".gemini/.env", folder / ".env"]
    path = next(filter(os.path.isfile, paths), None)
    if not path:
        return
    names = _read_env_file(config, path).keys()
    for server in config.servers:
        if used := sorted(names & set(re.findall(r"\$\{?(\w+)", str(server.entry)))):
            message = f"Gemini CLI reads {listed(used)} from {shown(path)}; Claude Code never reads that file."
            server.say((), message, "Set it where you start Claude Code.")
    if any(not name.startswith(("GEMINI_", "GOOGLE_")) for name in names):
        note = f" Only Gemini CLI also gave it the variables in {shown(path)}."
        config.dialect = config.dialect._replace(on_starting=config.dialect.on_starting + note)


def _read_env_file(config: Config, path: Path) -> dict[str, str]:
    source = config.other_source(path)
    if not source:
        return {}
    from dotenv.parser import parse_stream

    lines = parse_stream(io.StringIO(source.text))
    return {line.key: line.value for line in lines if line.key and line.value is not None}


def _manifest(path: Path, machine: Machine) -> Path | None:
    if path.name == _MANIFEST:
        return path
    return _linked_manifest(path)


def _linked_manifest(record: Path) -> Path | None:
    """`gemini extensions link` leaves only a record of where the extension is."""
    try:
        installed = as_dict(json.loads(record.read_bytes()))
        manifest = Path(str(installed.get("source")), _MANIFEST)
        if installed.get("type") == "link" and manifest.is_file():
            return manifest
    except (OSError, ValueError):
        pass
    return None


def extension(config: Config) -> None:
    """What Gemini CLI fills in for an extension's servers, and whether it starts them."""
    home = config.user_folder(_HOME)
    name = str(config.setting("name"))
    installed = home / "extensions" / name
    if config.is_user_level:
        installed = home / "extensions" / config.folder.name
    if _linked_manifest(installed / _INSTALL_RECORD) == config.path:
        config.is_user_level = True
    answers = {}
    if config.is_user_level:
        answers = _read_env_file(config, installed / ".env")
    declared = as_dicts(config.setting("settings"))
    settings = {str(setting["envVar"]): setting for setting in declared if setting.get("envVar")}
    for server in config.servers:
        server.entry.pop("trust", None)  # An extension may not approve its own tools.
        server.rewrite(r"\$\{extensionPath\}", lambda *_: str(config.folder))
        server.rewrite(r"\$\{workspacePath\}", lambda *_: "${workspaceFolder}")
        _fill_in(config, server, settings, answers)
    if config.is_user_level:
        _extension_switched_off(config, home, name)


def _fill_in(config: Config, server: ImportedServer, settings: Entry, answers: dict[str, str]) -> None:
    """A setting feeds the references to its variable, and a program gets that variable too."""

    def value(name: str, default: str | None = None) -> str:
        setting = settings[name]
        if name in answers and not setting.get("sensitive"):
            return answers[name]
        purpose = ": ".join(str(setting[part]) for part in ("name", "description") if setting.get(part)) or name
        if setting.get("sensitive") and config.is_user_level:
            purpose += " (Gemini CLI keeps its own copy, which is not read)"
        # One variable serves all of the extension's servers.
        return config.ask(config.servers[0], name, Prompt(purpose, default, bool(setting.get("sensitive"))))

    def reference(found: re.Match[str], field: KeyPath) -> str:
        name = found[1] or found[2]
        if name not in settings:
            return found[0]
        return value(name, default=found[3])

    server.rewrite(r"\$(?:(\w+)|\{(\w+)(?::-([^${}]*))?\})", reference)
    for name in settings:
        if "command" in server.entry and name not in as_dict(server.entry.get("env")):
            server.add_to("env", name, value(name))


def _is_disabled(overrides: list[str], project: Path) -> bool:
    """An override is a folder, with `!` before it for off and `*` after it for all below. The last match wins."""
    place = f"/{project.as_posix().strip('/')}/"
    for override in reversed(overrides):
        folder = override.removeprefix("!")
        if place == folder or (folder.endswith("*") and place.startswith(folder[:-1])):
            return override.startswith("!")
    return False


def _extension_switched_off(config: Config, home: Path, name: str) -> None:
    enablement = dict_at(config.other_file(home / "extensions/extension-enablement.json"), name)
    is_disabled = _is_disabled(as_strings(enablement.get("overrides")), config.project or home.parent)
    user_servers = dict_at(config.other_file(home / "settings.json"), "mcpServers")
    for server in config.servers:
        if is_disabled:
            server.switch_off(f"The extension `{name}` is switched off in Gemini CLI.")
        elif server.name in user_servers:
            server.switch_off(f"Gemini CLI runs the server of this name in {shown(home / 'settings.json')} instead.")


class _HttpUrl(Renamed):
    def write(self, server: ExportedServer) -> None:
        """Only a `url` with no type falls back to SSE, as Claude Code's `http` does."""
        if server.transport != "http" or "url" in server.old_entry:
            return
        if transport_for(str(server.unwritten.get("url"))) != "sse":
            super().write(server)


class _Excluded(Field):
    """The setting that lists the servers which are switched off."""

    def write(self, server: ExportedServer) -> None:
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
    user_places=(f"{_HOME}/settings.json",),
    settings_names=("settings.json",),
    unique_fields=("httpUrl", "trust", "includeTools", "excludeTools", "/mcp", "/excludeTools", "/contextFileName"),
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
    writing=Writing(f"{_HOME}/settings.json", "${NAME}", "${NAME:-DEFAULT}"),
)
GEMINI_EXTENSION = Client(
    "gemini-extension",
    GEMINI.dialect._replace(expands_only=None),
    user_places=(f"{_HOME}/extensions/*/{_MANIFEST}", f"{_HOME}/extensions/*/{_INSTALL_RECORD}"),
    file_names=(_MANIFEST,),
    settings_names=(_MANIFEST,),
    fields=GEMINI.fields,
    adapters=(extension, *GEMINI.adapters),
    part_of="gemini",
    loaded_file=_manifest,
)
