"""`convert` with an Agent SDK program as its source."""

import pytest

from tests.support.project import FIXTURES

NOTES = "mcp_servers={'notes': {'command': 'notes'}}"


def convert(project, arguments, after=""):
    text = f"from claude_agent_sdk import ClaudeAgentOptions\noptions = ClaudeAgentOptions({arguments})\n{after}"
    project.write("agent.py", text)
    result = project.run("convert", "agent.py", "--write")
    assert project.text("agent.py") == text
    return result


def test_literal_servers_are_carried_over_and_the_others_named(project):
    project.copy(FIXTURES / "formats" / "before")
    result = project.run("convert", "agent.py", "--format", "json")
    assert result.code == 1
    assert result.json["mcpServers"] == {
        "wiki": {"type": "http", "url": "https://wiki.example.com/mcp"},
        "tracker": {"type": "sse", "url": "https://tracker.example.com/sse"},
    }
    assert all(f"[computed-entry] {name}:" in result.said for name in ("workspace", "café", "local", "calculator"))


def test_blocked_tools_are_denied_under_the_new_name_and_none_is_allowed(project):
    lists = "disallowed_tools=['Bash', 'mcp__workspace__rm'], allowed_tools=['mcp__workspace__ls']"
    other = "ClaudeAgentOptions(disallowed_tools=['mcp__workspace__ls'])"
    assert convert(project, f"mcp_servers={{'workspace': {{'command': 'docs'}}}}, {lists}", other).code == 0
    assert project.servers() == {"workspace-mcp": {"command": "docs"}}
    assert project.read(".claude/settings.json") == {"permissions": {"deny": ["mcp__workspace-mcp__rm"]}}


@pytest.mark.parametrize(
    ("server", "rule", "denied"),
    [("github", "mcp__git*", "mcp__github__*"), ("my__db", "mcp__my__db__drop", "mcp__my__db__drop")],
)
def test_a_blocked_tool_stays_blocked_however_its_rule_names_the_server(project, server, rule, denied):
    servers = {server: {"command": "first"}, "notes": {"command": "notes"}}
    assert convert(project, f"mcp_servers={servers}, disallowed_tools={[rule, 'mcp__other__rm']}").code == 0
    assert project.read(".claude/settings.json") == {"permissions": {"deny": [denied]}}


@pytest.mark.parametrize(
    ("more", "after"), [("disallowed_tools=load()", ""), ("**more", ""), ("", "options.disallowed_tools += more")]
)
def test_a_computed_deny_list_is_reported(project, more, after):
    assert "may block more tools" in convert(project, f"{NOTES}, {more}", after).said


def test_a_secret_stays_in_the_program(project):
    result = convert(project, "mcp_servers={'notes': {'command': 'notes', 'env': {'API_KEY': 'hunter2Zq81xPw'}}}")
    assert project.servers()["notes"]["env"] == {"API_KEY": "${MCP_NOTES_API_KEY}"}
    assert "hunter2" not in result.said


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("", "gives the Claude Agent SDK no `mcp_servers`"),
        ("mcp_servers=load()", "agent.py:2:42: This `mcp_servers` is not a dictionary"),
        ("mcp_servers={", "not valid Python"),
    ],
)
def test_a_program_with_nothing_to_read_is_refused(project, arguments, said):
    result = convert(project, arguments)
    assert (result.code, list(project.snapshot())) == (2, ["agent.py"])
    assert said in result.said
