"""What a client's other files say about a server: it holds, or the user is told."""

import pytest

from migrate.clients.reader import read
from migrate.model.machine import current_machine
from migrate.syntax.files import read_source

DB = {"command": "db-server"}
LOCAL = {"type": "local", "command": ["db-server"]}
CODEX = '[mcp_servers.db]\ncommand = "db-server"\n'
OPENCODE_2 = {"mcp": {"servers": {"db": LOCAL}}}
COPILOT = {".github/mcp.json": {"mcpServers": {"db": DB}}}
GEMINI = {".gemini/settings.json": {"mcpServers": {"db": DB}}}
KIRO = "---\ndescription: A: b\ntools: [read, '@db']\nmcpServers:\n  db:\n    command: db-server\n{}---\nText\n"
USER_OPENCODE = "~/.config/opencode/opencode.json"


def rule(action, resource="*", effect="deny"):
    return {"action": action, "resource": resource, "effect": effect}


def convert(project, files, *options):
    for name, content in files.items():
        project.write(name, content)
    return project.run("convert", "--write", *options)


def denied(project):
    paths = [project.path(f".claude/settings{local}.json") for local in ("", ".local")]
    return sorted(tool for path in paths if path.exists() for tool in project.read(path)["permissions"]["deny"])


@pytest.mark.parametrize(
    "files",
    [
        COPILOT | {"~/.copilot/settings.json": {"disabledMcpServers": ["db"]}},
        COPILOT | {".github/copilot/settings.json": b'\xef\xbb\xbf// ours\r\n{"disabledMcpServers": ["db"],}'},
        COPILOT | {".github/copilot/settings.local.json": {"disabledMcpServers": ["db"]}},
        GEMINI | {"~/.gemini/settings.json": {"mcp": {"excluded": ["DB"]}}},
        GEMINI | {"~/.gemini/settings.json": {"mcp": {"allowed": ["other"]}}},
        {".codex/config.toml": CODEX, "~/.codex/config.toml": CODEX + "enabled = false"},
        {"opencode.json": {"mcp": {"db": LOCAL}}, ".opencode/opencode.json": {"mcp": {"db": {"enabled": False}}}},
        {"opencode.json": {"mcp": {"servers": {"db": LOCAL | {"disabled": True}}}}},
        {"opencode.json": OPENCODE_2 | {"policies": [rule("mcp.use"), rule("mcp.use", "other", "allow")]}},
        {"opencode.json": OPENCODE_2 | {"experimental": {"policies": [rule("integration.use", "mcp:d?")]}}},
        {
            "opencode.json": OPENCODE_2 | {"policies": [rule("mcp.use", "db", "allow")]},
            USER_OPENCODE: {"policies": [rule("mcp.use", "db")]},
        },
    ],
)
def test_a_server_stays_off(project, files):
    assert "disabled" in convert(project, files).said
    assert not project.path(".mcp.json").exists()


@pytest.mark.parametrize(
    ("files", "tools"),
    [
        ({"opencode.json": OPENCODE_2 | {"permissions": [rule("db_drop"), rule("shell")]}}, ["drop"]),
        ({"opencode.json": OPENCODE_2 | {"permissions": [rule("db_drop"), rule("*", effect="ask")]}}, []),
        ({"opencode.json": OPENCODE_2 | {"permissions": [rule("*", "*.env")]}}, []),
        ({"opencode.json": OPENCODE_2 | {"agents": {"build": {"permissions": [rule("db_*")]}}}}, ["*"]),
        ({"opencode.json": OPENCODE_2 | {"policies": [rule("tool.use", "db_drop:*")]}}, ["drop"]),
        ({"opencode.json": OPENCODE_2 | {"policies": [rule("mcp.use"), rule("mcp.use", "db", "allow")]}}, []),
        ({"opencode.json": {"mcp": {"db": LOCAL}, "permission": "deny"}}, ["*"]),
        ({"opencode.json": {"mcp": {"db": LOCAL}}, USER_OPENCODE: {"tools": {"db_drop": False}}}, ["drop"]),
        ({"kilo.json": {"mcp": {"db": LOCAL}}, "~/.config/kilo/kilo.jsonc": {"permission": {"db_*": "deny"}}}, ["*"]),
        ({".codex/config.toml": CODEX, "~/.codex/config.toml": CODEX + 'disabled_tools = ["drop"]'}, ["drop"]),
        (GEMINI | {"~/.gemini/settings.json": {"tools": {"exclude": ["mcp_db_drop"]}}}, ["drop"]),
        (GEMINI | {"~/.gemini/policies/a.toml": '[[rule]]\nmcpName = "db"\ndecision = "deny"\npriority = 1'}, ["*"]),
        ({".kiro/agents/backend.md": KIRO.format("excludedTools: ['@db/drop']\n")}, ["drop"]),
        (
            {".kiro/agents/a.md": KIRO.format("permissions:\n  - {capability: mcp, effect: deny, match: [db/dr*]}\n")},
            ["dr*"],
        ),
    ],
)
def test_a_tool_stays_blocked(project, files, tools):
    result = convert(project, files)
    assert (list(project.servers()), denied(project)) == (["db"], [f"mcp__db__{tool}" for tool in tools])
    assert "not carried over" not in result.said


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            {".codex/config.toml": CODEX, "~/.codex/config.toml": CODEX + 'env = {OWN = "hunter2"}'},
            "also gives this server `env.OWN` from",
        ),
        ({".codex/config.toml": CODEX, "~/.codex/ci.config.toml": "[mcp_servers.db]\nenabled = false"}, "profile `ci`"),
        ({".codex/config.toml": CODEX + "[profiles.ci.mcp_servers.db]\nenabled = false"}, "profile `ci`"),
        (COPILOT | {"~/.copilot/settings.json": "{oops"}, "Whatever this file switches off"),
        (
            GEMINI | {"~/.gemini/policies/a.toml": '[[rule]]\nmcpName = "db"\nargsPattern = "x"\ndecision = "deny"'},
            "denies some calls",
        ),
    ],
)
def test_what_cannot_be_carried_over_is_named(project, files, said):
    result = convert(project, files)
    assert (project.servers(), denied(project)) == ({"db": DB}, [])
    assert said in result.said and "hunter2" not in result.said


def test_ones_own_block_stays_out_of_the_teams_settings(project):
    files = {"opencode.json": {"mcp": {"db": LOCAL}, "tools": {"db_drop": False}}}
    convert(project, files)
    project.write(USER_OPENCODE, {"tools": {"db_put": False}})
    assert project.run("convert", "--check").code == 0
    project.run("convert", "--write")
    assert project.read(".claude/settings.json")["permissions"]["deny"] == ["mcp__db__drop"]
    assert project.read(".claude/settings.local.json")["permissions"]["deny"] == ["mcp__db__put"]


def test_a_profiles_own_server_is_converted_only_by_name(project):
    profile = project.write("~/.codex/ci.config.toml", '[mcp_servers.deploy]\ncommand = "deploy-server"')
    assert "profile `ci` adds deploy" in convert(project, {"~/.codex/config.toml": CODEX}, "--from", "codex").said
    assert list(project.servers("~/.claude.json")) == ["db"]
    project.run("convert", profile, "--write")
    assert list(project.servers("~/.claude.json")) == ["db", "deploy"]


def test_a_projects_block_on_a_users_server_holds_in_that_project(project):
    files = {USER_OPENCODE: {"mcp": {"db": LOCAL}}, "opencode.json": {"permission": {"db_drop": "deny"}}}
    assert 'in this project only. Add ["mcp__db__drop"]' in convert(project, files, "--scope", "user").said
    assert project.read(".claude/settings.local.json") == {"permissions": {"deny": ["mcp__db__drop"]}}
    assert not project.path("~/.claude/settings.json").exists()


def test_a_file_that_stands_alone_or_is_pasted_has_no_others(project):
    project.write("~/.codex/config.toml", CODEX + "enabled = false")
    [server] = read(
        read_source(project.write(".codex/config.toml", CODEX)), machine=current_machine(), alone=True
    ).servers
    assert server.entry == DB
    assert project.run("convert", "-", "--format", "json", stdin=CODEX).json["mcpServers"] == {"db": DB}
