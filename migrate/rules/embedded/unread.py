"""Servers that a workflow holds where neither the action nor Claude Code looks for them."""

import re
from collections.abc import Iterator

from migrate.clients.shapes import is_entry
from migrate.model.finding import Problem, problem_at
from migrate.model.node import Json, Node, as_dict
from migrate.rules.embedded.subagents import is_container
from migrate.syntax.workflow import ActionStep

_REMEDY = "Pass them with `--mcp-config '...'` in `claude_args`, or put them in .mcp.json."
_IN_JSON = re.compile(r'\s*+\{.*"mcpServers"\s*+:', re.DOTALL)
# These hold values for other steps to use, or belong to another action.
_NOT_OURS = ("env", "with", "matrix", "outputs", "inputs", "secrets")
_READ_OR_FREE = ("claude_args", "mcp_config", "custom_instructions", "--mcp-config", "--mcp-config=", "--agents")


def _has_entries(data: Json) -> bool:
    if isinstance(data, str):
        return bool(re.search(r"""\b(?:command|url)["']?\s*:""", data))
    holders = data if isinstance(data, list) else [data]
    return any(is_entry(each) or any(map(is_entry, as_dict(each).values())) for each in holders)


def _keys(node: Node) -> Iterator[Node]:
    for child in node.children:
        if is_container(child.key or "") and _has_entries(child.data):
            yield child
        elif child.key not in _NOT_OURS:
            yield from _keys(child)


def _holds_unread(name: str, data: Json) -> bool:
    if name in _READ_OR_FREE or "prompt" in name or not data:
        return False
    return any(map(is_container, [name, *as_dict(data)])) or (isinstance(data, str) and bool(_IN_JSON.match(data)))


def action_unread_servers(root: Node, steps: list[ActionStep]) -> Iterator[Problem]:
    for node in _keys(root):
        yield problem_at(node.lead, f"A workflow has no `{node.key}` key, so none of these servers load.", _REMEDY)
    for step in steps:
        for name, node in step.inputs.items():
            if _holds_unread(name, node.data):
                yield problem_at(node.lead, f"The action loads no server from its input `{name}`.", _REMEDY)
        for flag, words in step.flags.items():
            where = f"after `{flag}`" if flag else "without `--mcp-config` before them"
            for word in (word for word in words if _holds_unread(flag, word.quoted.text)):
                yield problem_at(word.quoted.starts[0], f"Claude Code loads no servers {where}.", _REMEDY)
