"""A pasted `claude mcp add` gives the entry that Claude Code itself writes for it."""

import json

import pytest


@pytest.mark.parametrize(
    "words",
    [
        "a demo x -e A=1 B='x y' 2>/dev/null # a remark",
        "a -eA=1 --env=B=2=3 -tstdio -- demo -e C=1 -- x",
        "-t sse a https://a.example/sse -H 'X-A: b:c' 'X-B:d' --client-id i --callback-port 8123",
    ],
)
def test_the_same_entry(world, words):
    command = f"claude mcp add -s project {words}"
    ours = json.loads(world.migrate("convert", command, "--format", "json").process.stdout)["mcpServers"]["a"]
    world.run("sh", "-c", command).process.check_returncode()
    theirs = world.read(".mcp.json")["mcpServers"]["a"]
    assert {"type": "stdio"} | ours == {key: value for key, value in theirs.items() if value}
