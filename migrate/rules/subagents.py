"""What is particular to the `mcpServers` of a subagent's front matter."""

from collections.abc import Iterator

from migrate.claude.entries import folded
from migrate.claude.places import CONTAINER
from migrate.claude.variables import PLUGIN_VARIABLE, REFERENCE
from migrate.clients.shapes import is_entry
from migrate.command.bridges import resolved_by_bridge
from migrate.model.edit import Remove, TextEdit
from migrate.model.finding import Fix, Problem, fix, label, problem_at, rewrite
from migrate.model.node import Document, Node
from migrate.model.server import Server
from migrate.rules.context import Context, Layout
from migrate.rules.entry.texts import code_fields

ONLY_HEADERS = "In a subagent, variables expand only in `headers`."
ELSEWHERE = "Write the value itself, or define the server in .mcp.json and list only its name here."


def is_servers_key(key: str | None) -> bool:
    """Whether the key is `mcpServers`, however it is spelled."""
    return folded(key or "") == folded(CONTAINER)


def servers_node(front_matter: Node) -> Node | None:
    misspelled = (child for child in front_matter.children if is_servers_key(child.key))
    return front_matter.find(CONTAINER) or next(misspelled, None)


def subagent_servers(document: Document, layout: Layout) -> Iterator[Problem]:
    servers = servers_node(document.root)
    if not servers:
        return
    if servers.key != CONTAINER and servers.children:
        message = f"Claude Code does not read `{servers.key}`."
        renamed = rewrite(TextEdit(servers.key_start, servers.key_end, CONTAINER))
        yield problem_at(servers.lead, message, f"Rename it to `{CONTAINER}`.", renamed)
    if isinstance(servers.data, list):
        for item in servers.children:
            if isinstance(item.data, dict) and len(item.data) > 1:
                remedy = "Start each server with `- NAME:`, and indent its fields past NAME."
                yield problem_at(item.start, "Claude Code skips an item that has more than one key.", remedy)
    elif servers.data:
        message = f"Claude Code loads no server from a subagent whose `{CONTAINER}` is not a list."
        yield problem_at(servers.lead, message, "Make each server an item of a list.", _as_list(document, servers))


def _as_list(document: Document, servers: Node) -> Fix | None:
    from migrate.syntax.yaml_editor import YamlEditor

    if not isinstance(servers.data, dict) or is_entry(servers.data):
        return None
    edits = YamlEditor(document.source, document.root).listing(servers)
    if not edits:
        return None
    return rewrite(*edits)


def subagent_variable(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in server.texts:
        if "${" not in text or field[0] in ("headers", "cwd", "envFile") or field in code_fields(server):
            continue
        # Other rules know the editors' and the plugins' variables.
        references = [each for each in REFERENCE.finditer(PLUGIN_VARIABLE.sub("", text)) if each["name"].isupper()]
        if field[0] == "args":
            resolved = resolved_by_bridge(server.entry)
            references = [each for each in references if each["name"] not in resolved]
        if not references:
            continue
        message = f"{ONLY_HEADERS} `{label(field)}` gets `{references[0][0]}` as text."
        if field[0] == "env" and text == f"${{{field[-1]}}}":
            removal = Remove(field)
            if len(server.entry["env"]) == 1:
                removal = Remove(("env",))
            yield Problem(field, message, "Remove it; the server inherits the variable.", fix(removal))
        else:
            yield Problem(field, message, ELSEWHERE)
