"""For each rule about a file or a name: the servers whose tools Claude Code offers, before and after."""

import json
from typing import Any, NamedTuple

A, B = ({"command": "recorder", "args": [name]} for name in "ab")
TEXT = json.dumps({"mcpServers": {"a": A}})


class Case(NamedTuple):
    files: dict[str, Any]
    before: set[str]
    meant: set[str]
    by_hand: str | None = None  # The remedy for .mcp.json, where there is no fix.


def unloaded(content: Any, path: str = ".mcp.json", by_hand: str | None = None) -> Case:
    return Case({path: content}, set(), {"a"}, by_hand)


def named(servers: dict[str, Any], before: set[str], meant: set[str]) -> Case:
    return Case({".mcp.json": {"mcpServers": servers}}, before, meant)


CASES = {
    "encoding": [unloaded(TEXT.encode("utf-16"))],
    "comment": [unloaded(f"// Ours.\n{TEXT}")],
    "trailing-comma": [unloaded(TEXT[:-1] + ",}")],
    "syntax-error": [
        unloaded(TEXT[:-1]),
        unloaded(TEXT.replace(",", "", 1)),
        unloaded(TEXT.replace('"a"', "\u201ca\u201d", 1)),
        unloaded(TEXT[:-2], by_hand=TEXT),
    ],
    "file-too-large": [unloaded(TEXT.ljust(2**21 + 1), by_hand=TEXT.ljust(2**21))],
    "duplicate-key": [Case({".mcp.json": f'{TEXT[:-1]}, "mcpServers": {json.dumps({"b": B})}}}'}, {"b"}, {"a", "b"})],
    "wrapper": [
        unloaded({"servers": {"a": A}}),
        unloaded({"a": A}),
        unloaded({"mcpServers": [{"name": "a"} | A]}),
        unloaded({"mcpServers": {"mcpServers": {"a": A}}}),
    ],
    "misplaced-config": [unloaded(TEXT, ".claude/mcp.json"), unloaded(TEXT, ".claude/settings.json")],
    "reserved-name": [named({"workspace": A, "Claude Preview": B}, set(), {"workspace-mcp", "Claude_Preview-mcp"})],
    "name-clash": [named({"a.b": A, "a_b": B}, {"a_b"}, {"a_b", "a_b-2"})],
}
