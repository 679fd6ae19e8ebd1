"""A server that a misplaced brace has put inside another's entry, or beside `mcpServers`."""

import json

import pytest

from tests.support.entry_tables import cases, http, run

A, B, C = (run("demo", name) for name in "abc")
ENV = {"env": {"MODE": "v"}}

# The servers as written, and as meant.
NESTED = {
    "a command": ({"a": A | {"b": B}}, {"a": A, "b": B}),
    "a URL": ({"a": A | {"b": http()}}, {"a": A, "b": http()}),
    "in a remote entry": ({"a": http(b=B), "c": C}, {"a": http(), "b": B, "c": C}),
    "two": ({"a": A | {"b": B, "c": C}}, {"a": A, "b": B, "c": C}),
    "one in another": ({"a": A | {"b": B | {"c": C}}}, {"a": A, "b": B, "c": C}),
    "in env": ({"a": A | {"env": {"MODE": "v", "b": B}}}, {"a": A | ENV, "b": B}),
    "a pasted config": ({"a": A | {"mcpServers": {"b": B}}}, {"a": A, "b": B}),
}
FIELDS = {
    "Zed's command": {"command": {"path": "demo", "args": ["a"]}},
    "a transport": {"transport": {"type": "stdio", "command": "demo", "args": ["a"]}},
    "variables": A | {"env": {"command": "x", "url": "https://example.com/mcp"}},
    "a health check": A | {"healthCheck": {"command": "curl", "args": ["localhost"]}},
    "another system's command": A | {"windows": B},
    "metadata": A | {"_origin": B},
    "a URL of something else": A | {"vendor": {"url": "https://example.com"}},
}


@cases(NESTED)
@pytest.mark.parametrize("indent", [None, 2])
def test_fix_lifts_it_out(project, case, indent):
    written, meant = case
    project.write(".mcp.json", json.dumps({"mcpServers": written}, indent=indent))
    result = project.run("check")
    assert result.code == 1
    assert "never loads `b`, which stands inside the entry of `a`" in result.said
    assert "ignored-field" not in result.said
    assert project.run("fix", "--write").code == 0
    assert project.text(".mcp.json") == json.dumps({"mcpServers": meant}, indent=indent)


@cases(NESTED)
def test_convert_lifts_it_out(project, case):
    written, meant = case
    project.write(".cursor/mcp.json", {"mcpServers": written})
    result = project.run("convert", "--write")
    assert result.code == 0
    assert "inside the entry of `a`" in result.said
    assert project.servers() == meant


@cases(FIELDS)
def test_a_field_is_no_server(project, case):
    project.write(".cursor/mcp.json", {"mcpServers": {"a": case}})
    assert list(project.run("convert", "--format", "json").json["mcpServers"]) == ["a"]
    project.write(".mcp.json", {"mcpServers": {"a": case}})
    assert "wrapper" not in project.rules()


@pytest.mark.parametrize("entry", [A | {"b": B} | ENV, A | {"b": run("demo")}])
def test_a_guess_is_unsafe(project, entry):
    project.write(".mcp.json", {"mcpServers": {"a": entry}})
    assert [(finding["severity"], finding["fix"]) for finding in project.findings()] == [("error", "unsafe")]


def test_a_server_of_the_same_name_is_not_replaced(project):
    servers = {"b": C, "a": A | {"b": B}}
    project.write(".mcp.json", {"mcpServers": servers})
    assert project.run("fix", "--write", "--unsafe").code == 1
    assert project.servers() == servers
    result = project.run("convert", "-", "--format", "json", stdin=json.dumps({"mcpServers": servers}))
    assert result.json["mcpServers"]["b"] == C


def test_the_state_file_is_only_reported(project):
    state = project.write("~/.claude.json", {"mcpServers": {"a": A | {"b": B}}})
    result = project.run("check", state)
    assert result.code == 1
    assert "never loads `b`" in result.said


@pytest.mark.parametrize(("beside", "code"), [({"b": B}, 1), ({"servers": {"b": B}}, 0)])
def test_beside_the_wrapper_only_another_clients_block_passes(project, beside, code):
    project.write(".mcp.json", {"mcpServers": {"a": A}} | beside)
    result = project.run("check")
    assert result.code == code
    assert "never loads `b`" in result.said


def test_a_program_loses_no_server_in_silence(project):
    servers = json.dumps({"a": A | {"b": B}})
    project.write(
        "agent.py", f"from claude_agent_sdk import ClaudeAgentOptions\nClaudeAgentOptions(mcp_servers={servers})\n"
    )
    for command in ("check", "convert"):
        result = project.run(command, "agent.py")
        assert result.code == 1
        assert "never loads `b`" in result.said


def test_sync_names_it_and_leaves_it(project):
    servers = {"mcpServers": {"a": A | {"b": B}}}
    project.write(".cursor/mcp.json", servers)
    result = project.run("sync", "--write")
    assert result.code == 1
    assert "inside the entry of `a`" in result.said
    assert project.read(".cursor/mcp.json") == servers
