"""Gemini CLI's settings, policies and `.env` file, as far as they bear on servers."""

import os
import re
from pathlib import Path

from migrate.clients.fields.restrictions import APPROVED, DENIED
from migrate.clients.incoming import Config
from migrate.clients.outside.files import SettingsFile, env_file, layers, side_file, user_folder
from migrate.clients.tool_lists import ToolNames, apply_rules
from migrate.model.node import Entry, as_dict, as_strings
from migrate.model.text import listed, shown

HOME = "$GEMINI_CLI_HOME/.gemini"
MANIFEST = "gemini-extension.json"
_CONDITIONS = {"argsPattern", "toolAnnotations", "modes", "interactive", "subagent", "commandPrefix", "commandRegex"}
_ENABLEMENT = "mcp-server-enablement.json"
_OWN_TOOLS = ("run_shell_command", "google_web_search", "save_memory", "read_many_files", "write_todos")


def _listed(
    config: Config, files: list[SettingsFile], keys: tuple[str, str], older_key: str
) -> list[tuple[SettingsFile, list[str]]]:
    """Each file that has this list, with what it holds."""
    spellings = (keys, (older_key,))
    lists = (
        (layer, [item for each in spellings for item in as_strings(config.setting(*each, within=layer.data))])
        for layer in files
    )
    return [(layer, items) for layer, items in lists if items]


def _identifier(name: str) -> str:
    return name.strip().lower()


def settings(config: Config) -> None:
    home = user_folder(config, HOME)
    files = layers(config, [home / "settings.json"], [".gemini/settings.json"])
    _switched_off(config, files, home)
    _tool_lists(config, files)
    if config.root or config.is_user_level:
        _policies(config, [config.folder / "policies"] * (config.source.path.name == MANIFEST) + [home / "policies"])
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
    for layer, allowed in _listed(config, files, ("mcp", "allowed"), "allowMCPServers"):
        reason = f"`mcp.allowed` in {shown(layer.path)} does not list this server."
        reasons |= dict.fromkeys(names.difference(map(_identifier, allowed)), reason)
    for layer, excluded in _listed(config, files, ("mcp", "excluded"), "excludeMCPServers"):
        reasons |= dict.fromkeys(
            map(_identifier, excluded), f"`mcp.excluded` in {shown(layer.path)} lists this server."
        )
    for server in config.servers:
        if because := reasons.get(_identifier(server.name)):
            server.switch_off(because)


def _tool_lists(config: Config, files: list[SettingsFile]) -> None:
    excluded, approved = (
        [tool for _, tools in _listed(config, files, *keys) for tool in tools]
        for keys in ((("tools", "exclude"), "excludeTools"), (("tools", "allowed"), "allowedTools"))
    )
    for prefix in ("{}__", "mcp_{}_"):
        names = ToolNames(config.servers, prefix.format)
        names.add(DENIED, excluded)
        names.add(APPROVED, approved)
    # A name with no server hides that tool on every server, even where a built-in tool has the same name.
    bare = [
        tool
        for tool in excluded
        if not (tool in _OWN_TOOLS or "(" in tool or "__" in tool or tool.startswith("mcp_") or tool.endswith("Tool"))
    ]
    for server in config.servers:
        server.add_tools(DENIED, bare)


def _policies(config: Config, folders: list[Path]) -> None:
    """The weakest folder comes first. Within one, the highest `priority` wins."""
    names = ToolNames(config.servers, "mcp_{}_".format)
    verdicts = []
    for folder in folders:
        files = [(path, as_dict(side_file(config, path)).get("rule")) for path in sorted(folder.glob("*.toml"))]
        rules = [(path, as_dict(rule)) for path, listed in files if isinstance(listed, list) for rule in listed]
        for path, rule in sorted(rules, key=lambda item: _priority(item[1])):
            tools = as_strings(written if isinstance(written := rule.get("toolName", "*"), list) else [written])
            patterns = [f"mcp_{rule['mcpName']}_{tool}" if "mcpName" in rule else tool for tool in tools]
            if not (conditions := sorted(rule.keys() & _CONDITIONS)):
                verdicts += [(pattern, str(rule.get("decision"))) for pattern in patterns]
            elif rule.get("decision") == "deny":
                for server in names.by_server(patterns):
                    message = f"A policy in {shown(path)} denies some calls to this server, by `{conditions[0]}`."
                    server.say((), message, "Claude Code's rules have no such condition; deny the tool, or use a hook.")
    apply_rules(names, verdicts, grants=False)


def _priority(rule: Entry) -> float:
    return priority if isinstance(priority := rule.get("priority"), int | float) else 0


def _env_file(config: Config, home: Path) -> None:
    """Gemini CLI loads the first of these into its own environment."""
    paths = [folder / name for folder in (config.root, home.parent) if folder for name in (".gemini/.env", ".env")]
    path = next(filter(os.path.isfile, paths), None)
    if not path or not (names := env_file(config, path).keys()):
        return
    for server in config.servers:
        if used := sorted(names & set(re.findall(r"\$\{?(\w+)", str(server.entry)))):
            message = f"Gemini CLI reads {listed(used)} from {shown(path)}; Claude Code never reads that file."
            server.say((), message, "Set it where you start Claude Code.")
    if any(not name.startswith(("GEMINI_", "GOOGLE_")) for name in names):
        note = f" Only Gemini CLI also gave it the variables in {shown(path)}."
        config.dialect = config.dialect._replace(on_starting=config.dialect.on_starting + note)
