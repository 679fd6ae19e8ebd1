"""What `sync` writes starts in the real Codex, Gemini CLI and OpenCode, and each server gets what Claude Code gives."""

import pytest

from conformance.comparing import WAIT_FOR_SERVERS, Comparison, receipt
from conformance.receipts import assert_received, entries, http, stdio
from conformance.source_cases import AWKWARD, SHELL
from conformance.source_clients import turn
from conformance.world import opened

# `convert` turns the `cwd`, `envFile` and root of these into launchers, so `.mcp.json` is as a team would have it.
SERVERS = {
    "plain": stdio(),
    "awkward": stdio(*AWKWARD, env={"MIXED": "a b'c\"d\\e;é"}),
    "forwarded": stdio(env={"MY_API_TOKEN": "${MY_API_TOKEN}", "TEAM": "${TEAM}"}),
    "renamed": stdio(env={"COPY": "${TEAM}"}),
    "inargs": stdio("--team=${TEAM}"),
    "default": stdio("${UNSET:-fallback}"),
    "home": stdio("${HOME}/notes"),
    "dollar": stdio(env={"PHRASE": "pa$word"}),
    "slow": stdio(timeout=90500),
    "script": {"command": "./tools/serve", "args": ["<id>"]},
    "subfolder": {"command": "./serve", "args": ["<id>"], "cwd": "${workspaceFolder}/tools"},
    "envfile": stdio(envFile="${workspaceFolder}/settings.env", env={"OWN": "wins"}),
    "fullroot": stdio("file://${workspaceFolder}/data", cwd="${workspaceFolder}/tools"),
    "blocked": stdio(disabledTools=["delete_all"]),
    "dotted": stdio(disabledTools=["dotted.name"]),
    "late": {"command": "./tools/late", "args": ["<id>"], "timeout": 1000},
    "helper": http(headersHelper="""echo '{"X-Team": "helped"}'"""),
    "pattern": stdio(disabledTools=["delete*"]),
    "off": stdio(disabled=True),
    "remote": http(headers={"Authorization": "Bearer ${MY_API_TOKEN}", "X-Team": "${TEAM}", "X-Fixed": "1"}),
    "mixed": http(headers={"X-Team": "team ${TEAM}"}),
    "inurl": http("/<id>/${TEAM}"),
    "events": http("/sse/<id>/sse", type="sse", headers={"X-Team": "${TEAM}"}),
}
LEFT_OUT = {
    "codex": {"renamed", "inargs", "pattern", "mixed", "inurl", "events"},
    "gemini": {"dollar", "pattern", "helper"},
    "opencode": {"helper"},
}


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    with opened(tmp_path_factory.mktemp("sync")) as world:
        world.git_init()
        world.write("tools/serve", '#!/bin/sh\nexec recorder "$@"\n').chmod(0o755)
        world.write("tools/late", '#!/bin/sh\nsleep 2\nexec recorder "$@"\n').chmod(0o755)
        world.write("settings.env", "FROM_FILE=yes\nOWN=loses\n")
        source = world.write(".vscode/mcp.json", {"servers": entries(world, SERVERS)})
        world.git_commit()  # What git tracks is shared already, so no value moves to a variable.
        world.migrate("convert", "--paths", "portable", "--include-disabled", "--write")
        source.unlink()
        world.approve()
        session = world.session(env=SHELL | WAIT_FOR_SERVERS)
        yield world, {name: receipt(session, name) for name in SERVERS}


@pytest.mark.parametrize("client", LEFT_OUT)
def test_the_real_client_gives_each_server_what_claude_code_does(team, client):
    world, in_claude_code = team
    assert {name for name, got in in_claude_code.items() if not got["started"]} == {"off"}
    said = world.migrate("sync", "--to", client, "--write").text
    run = turn(world, client, env=SHELL)
    comparison = Comparison(in_claude_code, {name: receipt(run, name) for name in SERVERS}, said)
    differing = {name: found for name in SERVERS if (found := comparison.differences(name))}
    if client == "codex":
        differing.pop("late", None)  # Codex ends its one turn without waiting for a slow server.
    assert differing == {name: {"started": (True, False)} for name in LEFT_OUT[client]}
    assert {line.split()[0] for line in said.splitlines() if "left out (of" in line and line[0] != "l"} == LEFT_OUT[
        client
    ]
    assert world.migrate("sync", "--to", client).process.returncode == 0


def test_a_server_of_vs_code_connects_over_either_transport(world):
    """VS Code tries both under either type. The endpoints under /sse speak only SSE, and the others only HTTP."""
    servers = {
        "streamable": http(type="sse"),
        "misnamed": http("/<id>/sse"),
        "events": http("/sse/<id>", type="sse"),
        "older": http("/sse/<id>/sse"),
    }
    world.write(".vscode/mcp.json", {"servers": entries(world, servers)})
    world.migrate("convert", "--write")
    world.approve()
    listing = world.mcp_list()
    for name in servers:
        assert_received(world, listing, name, {})
