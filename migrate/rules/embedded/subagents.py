"""What is particular to the `mcpServers` of a subagent's front matter."""

from collections.abc import Iterator

from migrate.claude.entries import folded
from migrate.claude.places import CONTAINER
from migrate.claude.variables import PLUGIN_VARIABLE, REFERENCE
from migrate.clients.shapes import is_entry
from migrate.command.bridges import resolved_by_bridge
from migrate.model.edit import Remove, TextEdit
from migrate.model.finding import Problem, fix, label, problem_at, rewrite
from migrate.model.node import Node
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.rules.context import Context
from migrate.rules.entry.intent import code_fields
from migrate.syntax.yaml_editor import YamlEditor

ONLY_HEADERS = "In a subagent, variables expand only in `headers`."
ELSEWHERE = "Write the value itself, or define the server in .mcp.json and list only its name here."
SECRET_ELSEWHERE = "Define the server in .mcp.json, with a variable, and list only its name here."


def is_container(key: str) -> bool:
    return folded(key) == folded(CONTAINER)


def holder_in(root: Node) -> Node | None:
    return root.find(CONTAINER) or next((child for child in root.children if is_container(child.key or "")), None)


def entries_in(holder: Node) -> list[Node]:
    """Every entry that the author meant to load."""
    items = [item for item in holder.children if len(item.children) == 1] if isinstance(holder.data, list) else [holder]
    return [node for item in items for node in item.children if node.key is not None]


def subagent_servers(source: Source, root: Node, holder: Node) -> Iterator[Problem]:
    if holder.key != CONTAINER and holder.children:
        renamed = rewrite(TextEdit(holder.key_start, holder.key_end, CONTAINER))
        yield problem_at(
            holder.lead, f"Claude Code does not read `{holder.key}`.", f"Rename it to `{CONTAINER}`.", renamed
        )
    if holder.data and not isinstance(holder.data, list):
        message = f"Claude Code loads no server from a subagent whose `{CONTAINER}` is not a list."
        is_plain = isinstance(holder.data, dict) and not is_entry(holder.data)
        edits = YamlEditor(source, root).listing(holder) if is_plain else []
        yield problem_at(
            holder.lead, message, "Make each server an item of a list.", rewrite(*edits) if edits else None
        )
    for item in holder.children if isinstance(holder.data, list) else ():
        if isinstance(item.data, dict) and len(item.data) > 1:
            message = "Claude Code skips an item that has more than one key."
            yield problem_at(item.start, message, "Start each server with `- NAME:`, and indent its fields past NAME.")


def subagent_variable(server: Server, context: Context) -> Iterator[Problem]:
    texts = [
        (field, text) for field, text in server.texts if "${" in text and field[0] not in ("headers", "cwd", "envFile")
    ]
    relayed = resolved_by_bridge(server.entry)
    for field, text in texts:
        # Other rules know the editors' and the plugins' variables.
        references = [each for each in REFERENCE.finditer(PLUGIN_VARIABLE.sub("", text)) if each["name"].isupper()]
        if field[0] == "args":
            references = [each for each in references if each["name"] not in relayed]
        if field in code_fields(server) or not references:
            continue
        message = f"{ONLY_HEADERS} `{label(field)}` gets `{references[0][0]}` as text."
        if field[0] == "env" and text == f"${{{field[-1]}}}":
            gone = Remove(field if len(server.entry["env"]) > 1 else ("env",))
            yield Problem(field, message, "Remove it; the server inherits the variable.", fix(gone))
        else:
            yield Problem(field, message, ELSEWHERE)
