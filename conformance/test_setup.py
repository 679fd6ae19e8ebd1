"""After `migrate setup` and trusting the folder, with nothing exported, each server receives its secret."""

import sys

import pexpect
import pytest

from conformance import month
from conformance.month import SECRETS, SUBDIRECTORY, assert_each_has_its_own, holding
from conformance.receipts import assert_received, entries, http, stdio


def test_project_settings_feed_only_headers_and_reach_every_program(world):
    world.git_init()
    world.servers(entries(world, holding(dict.fromkeys(SECRETS, "${V}"))))
    world.approve()
    world.write(".claude/settings.local.json", {"env": {"V": "value"}})
    session = world.session(cwd=SUBDIRECTORY)
    assert_received(world, session, "env", {"$API_KEY": "${V}"})
    assert_received(world, session, "arg", {"args": ["--token", "${V}"]})
    assert_received(world, session, "url", {"path": "/url?api_key=${V}"})
    assert_received(world, session, "header", {"authorization:": "Bearer value"})
    assert_received(world, session, "other", {"$V": "value"})


def test_the_lead_and_then_a_teammate_with_a_fresh_clone(world):
    month.install(world)
    world.git_init()
    servers = holding(SECRETS)
    servers["env"]["cwd"] = "${workspaceFolder}/tools"
    world.write("tools/keep", "")
    world.write(".cursor/mcp.json", {"mcpServers": entries(world, servers)})
    world.write(
        "packages/web/.cursor/mcp.json", {"mcpServers": entries(world, {"web": stdio(cwd="${workspaceFolder}")})}
    )
    said = world.migrate("setup", "--yes").text
    world.trust()
    # Unlike `claude -p`, this command starts only what has been approved.
    listing = world.mcp_list(cwd=SUBDIRECTORY)
    assert_each_has_its_own(world, listing, SECRETS)
    assert_received(world, listing, "env", {"cwd": "<root>/tools"})
    assert_received(world, listing, "web", {"cwd": "<root>/packages/web"})

    (world.root / ".cursor/mcp.json").unlink()
    world.git_commit()
    assert "ghp_" not in said + world.run("git", "log", "--patch").text
    clone = world.base / "clone"
    world.run("git", "clone", "--quiet", ".", str(clone)).process.check_returncode()
    theirs = {name: f"theirs-{name}" for name in SECRETS}
    env = world.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    with pexpect.spawn(sys.executable, ["-m", "migrate", "setup"], 60, cwd=clone, env=env, encoding="utf-8") as child:
        asked = [(rf"MCP_{name.upper()}_\w+:", value) for name, value in theirs.items()]
        for question, answer in [("Which servers", ""), ("Go on", ""), *asked, ("that it connects", "")]:
            child.expect(question)
            child.send(f"{answer}\r")
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0
    world.trust(clone)
    listing = world.mcp_list(cwd=clone / SUBDIRECTORY)
    assert_each_has_its_own(world, listing, theirs)
    assert_received(world, listing, "env", {"cwd": "<root>/tools"}, clone)
    assert_each_has_its_own(world, world.mcp_list(), SECRETS)


def test_someone_with_only_claude_desktop(world):
    servers = {name: entry for name, entry in holding(SECRETS).items() if "command" in entry}
    world.write(world.home / ".config/Claude/claude_desktop_config.json", {"mcpServers": entries(world, servers)})
    world.migrate("setup", "--yes", cwd=world.home)
    session = world.session(cwd=SUBDIRECTORY)
    assert_received(world, session, "env", {"$API_KEY": SECRETS["env"]})
    assert_received(world, session, "arg", {"args": ["--token", SECRETS["arg"]]})


@pytest.mark.parametrize("is_on_path", [True, False])
def test_a_month_of_changes(world, is_on_path):
    if is_on_path:
        month.install(world)
    world.git_init()
    month.live_through(world, SUBDIRECTORY)


def test_a_worktree_and_a_branch_run_their_own_version(world):
    month.install(world)
    world.git_init()
    month.set_up(world)
    world.git_commit()
    tree = world.base / "tree"
    world.run("git", "worktree", "add", "--quiet", "-b", "next", str(tree)).process.check_returncode()
    month.raise_version(world, tree / ".mcp.json")
    listing = world.mcp_list(cwd=tree / SUBDIRECTORY)
    assert_each_has_its_own(world, listing, SECRETS)
    assert_received(world, listing, "env", {"args": ["--v2"]})
    assert_received(world, world.mcp_list(cwd=SUBDIRECTORY), "env", {"args": []})

    world.run("git", "checkout", "--quiet", "-b", "without").process.check_returncode()
    world.servers({})
    world.git_commit()
    world.migrate("setup", "--yes")
    assert world.mcp_list(cwd=SUBDIRECTORY).launches == []
    world.run("git", "checkout", "--quiet", "-").process.check_returncode()
    assert_each_has_its_own(world, world.mcp_list(cwd=SUBDIRECTORY), SECRETS)


def test_someone_without_our_program_exports_the_variables(world):
    world.git_init()
    month.set_up(world)
    assert "claude-mcp-migrate headers" in (world.root / ".mcp.json").read_text()
    world.state_file.unlink()
    world.trust()
    theirs = {name: f"theirs-{name}" for name in SECRETS}
    exports = {month.variable_of(world, name): value for name, value in theirs.items()}
    month.assert_each_has(world, world.mcp_list(cwd=SUBDIRECTORY, env=exports), theirs)


def test_a_session_gets_the_tools_over_each_route(world):
    month.install(world)
    world.git_init()
    servers = holding(SECRETS) | {
        "events": http(f"/sse?api_key={SECRETS['url']}", type="sse"),
        "fallback": http(f"/sse/2?api_key={SECRETS['url']}"),
    }
    world.write(".cursor/mcp.json", {"mcpServers": entries(world, servers)})
    world.migrate("setup", "--yes")
    world.trust()
    session = world.session(
        cwd=SUBDIRECTORY, env={"MCP_CONNECTION_NONBLOCKING": "0", "MCP_CONNECT_TIMEOUT_MS": "60000"}
    )
    assert {f"mcp__{name}__echo" for name in servers} <= session.tools
    assert_each_has_its_own(world, session, SECRETS)


def test_a_remote_server_of_user_scope(world):
    month.install(world)
    world.write(world.home / ".cursor/mcp.json", {"mcpServers": entries(world, holding(SECRETS))})
    world.migrate("setup", "--yes", cwd=world.home)
    world.trust(SUBDIRECTORY)
    assert_each_has_its_own(world, world.mcp_list(cwd=SUBDIRECTORY), SECRETS)
    assert "ghp_" not in world.state_file.read_text()
