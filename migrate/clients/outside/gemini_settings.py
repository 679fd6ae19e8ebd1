"""Gemini CLI's settings, policies and `.env` file, as far as they bear on servers."""

import os
import re
from pathlib import Path

from migrate.clients.fields.restrictions import APPROVED, DENIED
from migrate.clients.incoming import Config
from migrate.clients.outside.files import SettingsFile, env_file, layers, side_file, user_folder
from migrate.clients.tool_lists import ToolNames, apply_rules
from migrate.model.node import Entry, as_dict, as_dicts, as_strings
from migrate.model.text import listed, shown

HOME = "$GEMINI_CLI_HOME/.gemini"
MANIFEST = "gemini-extension.json"
_CONDITIONS = {"argsPattern", "toolAnnotations", "modes", "interactive", "subagent", "commandPrefix", "commandRegex"}
_ENABLEMENT = "mcp-server-enablement.json"
_OWN_TOOLS = ("run_shell_command", "google_web_search", "save_memory", "read_many_files", "write_todos")


def _list_setting(config: Config, file: SettingsFile, key: str, older_key: str) -> list[str]:
    current = config.setting(*key.split("."), within=file.data)
    older = config.setting(older_key, within=file.data)
    return as_strings(current) + as_strings(older)


def _identifier(name: str) -> str:
    return name.strip().lower()


def settings(config: Config) -> None:
    home = user_folder(config, HOME)
    files = layers(config, [home / "settings.json"], [".gemini/settings.json"])
    _switched_off(config, files, home)
    _tool_lists(config, files)
    if config.root or config.is_user_level:
        _policies(config, home)
        _env_file(config, home)
    if config.setting("mcp", "serverCommand"):
        node = config.top.find("mcp", "serverCommand") or config.top
        message = "Gemini CLI starts one more server from `mcp.serverCommand`, which is not converted."
        config.warn(config.source, node.lead, message, "Make it an entry under `mcpServers`, and convert again.")


def _switched_off(config: Config, files: list[SettingsFile], home: Path) -> None:
    reasons = {}
    names = {_identifier(server.name) for server in config.servers}
    for folder in dict.fromkeys([home, config.folder]):
        for name, state in as_dict(side_file(config, folder / _ENABLEMENT)).items():
            if as_dict(state).get("enabled") is False:
                reasons[name] = f"Gemini CLI's {_ENABLEMENT} switches this server off."
    for file in files:
        if allowed := _list_setting(config, file, "mcp.allowed", "allowMCPServers"):
            for name in names.difference(map(_identifier, allowed)):
                reasons[name] = f"`mcp.allowed` in {shown(file.path)} does not list this server."
    for file in files:
        for name in _list_setting(config, file, "mcp.excluded", "excludeMCPServers"):
            reasons[_identifier(name)] = f"`mcp.excluded` in {shown(file.path)} lists this server."
    for server in config.servers:
        if because := reasons.get(_identifier(server.name)):
            server.switch_off(because)


def _tool_lists(config: Config, files: list[SettingsFile]) -> None:
    excluded = []
    approved = []
    for file in files:
        excluded += _list_setting(config, file, "tools.exclude", "excludeTools")
        approved += _list_setting(config, file, "tools.allowed", "allowedTools")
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
    if config.source.path.name == MANIFEST:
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
        policy = as_dict(side_file(config, path))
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
    return priority if isinstance(priority, int | float) else 0


def _env_file(config: Config, home: Path) -> None:
    """Gemini CLI loads the first of these into its own environment."""
    paths = [folder / name for folder in (config.root, home.parent) if folder for name in (".gemini/.env", ".env")]
    path = next(filter(os.path.isfile, paths), None)
    if not path:
        return
    names = env_file(config, path).keys()
    for server in config.servers:
        if used := sorted(names & set(re.findall(r"\$\{?(\w+)", str(server.entry)))):
            message = f"Gemini CLI reads {listed(used)} from {shown(path)}; Claude Code never reads that file."
            server.say((), message, "Set it where you start Claude Code.")
    if any(not name.startswith(("GEMINI_", "GOOGLE_")) for name in names):
        note = f" Only Gemini CLI also gave it the variables in {shown(path)}."
        config.dialect = config.dialect._replace(on_starting=config.dialect.on_starting + note)
