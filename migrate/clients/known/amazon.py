"""Amazon Q and Kiro, which share their agent files."""

from migrate.clients.client import Client
from migrate.clients.config import Config
from migrate.clients.fields.names import OAuthField
from migrate.clients.fields.restrictions import ALLOWED, APPROVED, DENIED
from migrate.clients.tool_lists import ToolNames, apply_rules
from migrate.model.node import as_dict, as_dicts, as_strings
from migrate.model.server import Dialect


def agent_tools(config: Config) -> None:
    """An Amazon Q or Kiro agent file names a whole server as `@server`, and one tool as `@server/tool`."""

    def patterns(key: str) -> list[str]:
        found = []
        for item in as_strings(config.setting(key)):
            if item in ("*", "@mcp"):
                found.append("*/*")
            elif item.startswith("@") and "/" in item:
                found.append(item)
            elif item.startswith("@"):
                found.append(f"{item}/*")
        return found

    names = ToolNames(config.servers, "@{}/".format)
    names.add(APPROVED, patterns("allowedTools"))
    names.add(DENIED, patterns("excludedTools"))
    if not isinstance(config.setting("tools"), list):
        return
    offered = names.by_server(patterns("tools"))
    for server in config.servers:
        if server not in offered and config.path.suffix == ".md":
            message = "The agent's `tools` list does not name this server, and Kiro may or may not have offered it."
            server.say((), message, "It is converted; check that you want it.")
        elif server not in offered:
            server.switch_off("The agent's `tools` list has no tool of this server.")
        elif "*" not in offered[server]:
            server.add_tools(ALLOWED, offered[server])


def permissions(config: Config) -> None:
    """Kiro's rules name a tool as `server/tool`, and a `deny` beats any `allow`."""
    written = config.setting("permissions")
    rules = as_dict(written).get("rules", written)
    names = ToolNames(config.servers, "{}/".format)
    for rule in as_dicts(rules):
        if rule.get("capability") not in ("mcp", "all"):
            continue
        matched = [item.removeprefix("@") for item in as_strings(rule.get("match"))] or ["*"]
        excluded = [item.removeprefix("@") for item in as_strings(rule.get("exclude"))]
        if rule.get("effect") == "deny":
            verdicts = [(item, "deny") for item in matched] + [(item, "exclude") for item in excluded]
            apply_rules(names, verdicts)
        elif rule.get("effect") == "allow" and not excluded:
            names.add(APPROVED, matched)


KIRO = Client(
    "kiro",
    Dialect("Kiro", falls_back_to_sse=True),
    project_places=(".kiro/settings/mcp.json", ".kiro/agents/*.json", ".kiro/agents/*.md"),
    user_places=("~/.kiro/settings/mcp.json", "~/.kiro/agents/*.json", "~/.kiro/agents/*.md"),
    settings_names=("agents/*.json", "agents/*.md"),
    adapters=(agent_tools, permissions),
)
AMAZONQ = Client(
    "amazonq",
    Dialect("Amazon Q", expands_braces=False),
    project_places=(".amazonq/mcp.json", ".amazonq/cli-agents/*.json"),
    user_places=("~/.aws/amazonq/mcp.json", "~/.aws/amazonq/cli-agents/*.json"),
    settings_names=("cli-agents/*.json",),
    unique_fields=("/allowedTools", "/useLegacyMcpJson", "oauthScopes"),
    fields=(OAuthField("oauthScopes", "scopes", is_list=True), OAuthField("oauth.oauthScopes", "scopes", is_list=True)),
    adapters=(agent_tools,),
)
