"""What a source switched off stays off, wherever in the repository Claude Code starts."""

import re

import pytest
import tomlkit

from conformance.receipts import DIRECTORIES, entries, stdio

SERVERS = {"off": stdio(disabled=True), "My Tools": stdio(disabledTools=["delete_all", "dotted.name", "spaced name"])}
ALLOWED = {"mcp__My_Tools__echo"}
LOCAL = ".claude/settings.local.json"
WARNING = "holds only when Claude Code starts in the project root"


def holds(world, directory):
    session = world.session(cwd=directory)
    assert session.tools >= ALLOWED
    is_off = [launch.args for launch in session.launches] == [["My Tools"]]
    assert is_off == ({tool for tool in session.tools if "My_Tools" in tool} == ALLOWED)
    return is_off


def said(outcome):
    return " ".join(outcome.text.split())


def tools_of(world, server, directory):
    prefix = f"mcp__{server}__"
    return {tool.removeprefix(prefix) for tool in world.session(cwd=directory).tools if tool.startswith(prefix)}


def test_after_fix_they_hold_in_a_subdirectory_and_a_worktree(world):
    world.git_init()
    world.servers(entries(world, SERVERS))
    assert not holds(world, ".")
    found = world.migrate("check").text
    assert "[ignored-disabled]" in found and "[blocked-tools]" in found
    world.migrate("fix", "--write")
    world.git_commit()
    world.run("git", "worktree", "add", "../worktree")
    assert all(holds(world, directory) for directory in (*DIRECTORIES, "../worktree", "../worktree/sub"))


@pytest.mark.parametrize("scope", ["project", "local", "user"])
@pytest.mark.parametrize("git", [True, False])
def test_after_convert_they_hold_in_a_subdirectory_of_a_repository(world, scope, git):
    if git:
        world.git_init()
    world.write(".roo/mcp.json", {"mcpServers": entries(world, SERVERS)})
    text = said(world.migrate("convert", ".roo/mcp.json", "--write", "--include-disabled", "--scope", scope))
    assert holds(world, ".")
    assert (WARNING in text) == (not git and scope != "user")
    if WARNING not in text:
        assert holds(world, DIRECTORIES[-1])


def test_a_packages_restrictions_hold_below_it(world):
    world.git_init()
    world.write("web/.mcp.json", {"mcpServers": entries(world, SERVERS)})
    world.migrate("fix", "--write")
    assert holds(world, "web/src")


def test_claude_code_keeps_our_record_when_it_rewrites_the_settings(world):
    world.git_init()
    world.servers(entries(world, SERVERS))
    world.migrate("fix", "--write")
    before = world.read(LOCAL)
    market = {"name": "market", "owner": {"name": "test"}, "plugins": [{"name": "kit", "source": "./kit"}]}
    world.write("../market/.claude-plugin/marketplace.json", market)
    world.write("../market/kit/.claude-plugin/plugin.json", {"name": "kit"})
    world.claude("plugin", "marketplace", "add", str(world.base / "market"))
    world.claude("plugin", "install", "kit@market", "--scope", "local")
    assert "claude-mcp-migrate" in before
    assert world.read(LOCAL) == before | {"enabledPlugins": {"kit@market": True}}


@pytest.mark.parametrize("source", [".cursor/mcp.json", "../home/.cursor/mcp.json"])
@pytest.mark.parametrize("rules", [".cursor/cli.json", "../home/.cursor/cli-config.json"])
def test_the_cursor_clis_deny_rules_hold(world, source, rules):
    world.git_init()
    world.write(source, {"mcpServers": {"db": world.stdio()}})
    world.write(rules, {"permissions": {"deny": ["Mcp(db:dotted.name)", "Mcp(*:delete*)"]}})
    world.migrate("convert", "--from", "cursor", "--write")
    assert [tools_of(world, "db", directory) for directory in DIRECTORIES] == [{"echo", "spaced_name"}] * 2


@pytest.mark.parametrize("scope", ["project", "local", "user"])
def test_a_users_server_that_is_off_in_this_project_stays_off_in_it(world, scope):
    world.git_init()
    world.write("../home/.cursor/mcp.json", {"mcpServers": {"db": world.stdio()}})
    slug = "-".join(re.findall("[A-Za-z0-9]+", str(world.root)))
    world.write(f"../home/.cursor/projects/{slug}/mcp-disabled.json", ["db"])
    world.migrate("convert", "--from", "cursor", "--write", "--scope", scope)
    assert [world.session(cwd=directory).statuses for directory in DIRECTORIES] == [{"db": "disabled"}] * 2


def test_convert_offers_no_tool_from_behind_an_allow_list(world):
    servers = {"db": world.stdio(includeTools=["echo"]), "none": world.stdio(includeTools=[]), "all": world.stdio()}
    world.write(".gemini/settings.json", {"mcpServers": servers})
    assert world.migrate("convert", "--write").process.returncode == 1
    assert {tool.split("__")[1] for tool in world.session().tools} == {"all"}


def test_a_disabled_server_is_left_out_by_default(world):
    world.write(".roo/mcp.json", {"mcpServers": entries(world, {"off": SERVERS["off"], "on": stdio()})})
    world.migrate("convert", "--write")
    assert world.session(cwd=DIRECTORIES[-1]).statuses == {"on": "connected"}


def test_rules_survive_a_rename(world):
    world.git_init()
    world.servers({name: world.stdio(name) for name in ("a.b", "a_b", "workspace", "computer-use", "My Server")})
    deny = [f"mcp__{name}__delete_all" for name in ("a_b", "workspace", "My_Server")]
    world.write(
        ".claude/settings.local.json", {"permissions": {"deny": deny}, "disabledMcpjsonServers": ["computer-use"]}
    )
    world.migrate("fix", "--write")
    for directory in DIRECTORIES:
        tools = world.session(cwd=directory).tools
        assert {tool.split("__")[1] for tool in tools} == {"a_b", "a_b-2", "workspace-mcp", "My_Server"}
        assert [tool for tool in tools if tool.endswith("delete_all")] == []


def test_after_setup_only_the_allowed_tools_are_on_offer_for_the_lead_and_a_teammate(world):
    world.git_init()
    table = world.stdio(enabled_tools=["echo", "dotted.name"])
    world.write(".codex/config.toml", tomlkit.dumps({"mcp_servers": {"db": table}}))
    world.migrate("setup", "--yes")
    assert [tools_of(world, "db", directory) for directory in DIRECTORIES] == [set(), set()]
    assert world.migrate("setup", "--yes", "--connect").process.returncode == 0
    allowed = {"echo", "dotted_name"}
    assert [tools_of(world, "db", directory) for directory in DIRECTORIES] == [allowed, allowed]

    world.git_commit()
    world.run("git", "clone", ".", "../clone")
    assert "delete_all" in tools_of(world, "db", "../clone/sub")
    assert "copies it" in said(world.migrate("doctor", cwd="../clone"))
    assert world.migrate("setup", "--yes", cwd="../clone").process.returncode == 0
    assert tools_of(world, "db", "../clone/sub") == allowed


def test_a_teammates_setup_switches_off_and_on_again_with_the_shared_file(world):
    world.git_init()
    world.servers({"off": world.stdio()})
    world.write(".claude/settings.json", {"disabledMcpjsonServers": ["off"]})
    world.migrate("setup", "--yes")
    assert world.session(cwd="sub").launches == []
    world.write(".claude/settings.json", {})
    world.migrate("setup", "--yes")
    assert world.session(cwd="sub").statuses == {"off": "connected"}


def test_doctor_names_exactly_the_tools_that_claude_code_offers_beyond_the_list(world):
    world.servers({"db": world.stdio()})
    record = {"version": 1, "allowLists": {"db": {"tools": ["echo"]}}}
    world.write(".claude/settings.json", {"permissions": {"deny": ["mcp__db__del*"]}, "claude-mcp-migrate": record})
    assert tools_of(world, "db", ".") == {"echo", "dotted_name", "spaced_name"}
    assert "nor denied: dotted_name, spaced_name." in said(world.migrate("doctor", "--connect", "--server", "db"))
