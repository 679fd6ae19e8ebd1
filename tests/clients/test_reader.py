"""Snippets, containers and recognition: no server vanishes, and nothing else becomes one."""

import json

import pytest

from migrate.clients.reader import read
from migrate.model.machine import current_machine
from migrate.syntax.files import read_source

GIT = {"command": "git-server"}
NOTES = {"type": "http", "url": "https://notes.example/mcp"}


def convert(project, content, *options, name=None):
    text = content if isinstance(content, str) else json.dumps(content)
    source = project.write(name, text) if name else "-"
    return project.run("convert", source, "--format", "json", *options, stdin=text)


@pytest.mark.parametrize(
    "snippet",
    [
        '"git": {"command": "git-server"},',
        '"mcpServers": {"git": {"command": "git-server"}}',
        {"git": GIT},
        {"git": GIT, "inputs": [], "//": "a remark"},
        {"name": "git", **GIT},
        [{"name": "git", **GIT}],
        {"mcpServers": [{"name": "git", **GIT}]},
        {"mcpServers": [{"git": GIT}]},
        {"mcpServers": {"mcpServers": {"git": GIT}}},
        {"mcp": {"servers": {"git": GIT}}},
        {"mcp": {"mcpServers": {"git": GIT}}},
        {"mcp.servers": {"git": GIT}},
        {"mcp-servers": {"git": GIT}},
        {"experimental": {"modelContextProtocolServers": [{"name": "git", "transport": GIT}]}},
        '# From the README\n[mcp_servers.git]\ncommand = "git-server"\n',
        "mcpServers:\r\n  git:\r\n    command: git-server\r\n",
        "- name: git\n  command: git-server\n",
    ],
    ids=str,
)
def test_snippet(project, snippet):
    result = convert(project, snippet)
    assert (result.code, result.json) == (0, {"mcpServers": {"git": GIT}})
    assert "did not run" not in result.said


@pytest.mark.parametrize(
    ("entry", "name"),
    [
        ({"command": "npx", "args": ["-y", "@acme/search-server@latest"]}, "search-server"),
        ({"command": "server-bin", "args": ["hunter2"]}, "server-bin"),
        ({"command": "npx", "args": ["--unheard-of", "hunter2", "search-server"]}, "npx"),
        ({"command": "docker", "args": ["run", "-i", "-e", "KEY", "acme/search:1"]}, "search"),
        ({"command": "node", "args": ["/srv/weather/dist/index.js"]}, "weather"),
        ({"url": "https://mcp.notes.example/mcp"}, "notes"),
    ],
)
def test_a_bare_entry_gets_a_name(project, entry, name):
    assert list(convert(project, entry).json["mcpServers"]) == [name]


@pytest.mark.parametrize("name", ["config", "transport", "url", "command", "mcp", "servers", "settings", "inputs"])
def test_a_server_may_be_named_like_a_key(project, name):
    assert convert(project, {"mcpServers": {name: GIT}}).json["mcpServers"] == {name: GIT}


@pytest.mark.parametrize(
    ("name", "content", "title"),
    [
        ("a.txt", {"servers": {"git": GIT}}, "VS Code"),
        ("a.txt", {"context_servers": {"git": GIT}}, "Zed"),
        ("a.txt", {"mcp": {"git": {"type": "local", "command": ["git-server"]}}}, "OpenCode"),
        ("a.txt", {"mcpServers": {"notes": {"httpUrl": NOTES["url"]}}}, "Gemini CLI"),
        ("a.txt", {"mcpServers": {"git": GIT | {"autoApprove": [], "timeout": 60}}}, "Cline"),
        ("a.json", '[mcp_servers.git]\ncommand = "git-server"', "Codex CLI"),
        ("a.json", "extensions:\n  git: {type: stdio, cmd: git-server}", "Goose"),
        ("backup/claude_desktop_config.json", {"mcpServers": {"git": GIT}}, "Claude Desktop"),
        (".Cursor/MCP.json", {"mcpServers": {"git": GIT}}, "Cursor"),
    ],
)
def test_recognition(project, name, content, title):
    assert len(convert(project, content, name=name).json["mcpServers"]) == 1
    assert read(read_source(project.path(name)), machine=current_machine()).dialect.title == title


def test_from_overrides_the_place(project):
    content = {"mcpServers": {"git": GIT | {"timeout": 90}}}
    result = convert(project, content, "--from", "cline", name=".cursor/mcp.json")
    assert result.json["mcpServers"]["git"]["timeout"] == 90_000


@pytest.mark.parametrize(
    "content",
    [
        {"name": "app", "version": "1.0.0", "repository": {"type": "git", "url": "https://git.example/app"}},
        {"mcpServers": "servers.json"},
        [1, 2],
        "title: Notes\n",
        "42",
    ],
    ids=str,
)
def test_what_is_no_config_is_refused_with_its_line(project, content):
    result = convert(project, content, name="other.json")
    assert (result.code, result.out) == (2, "")
    assert "other.json:1" in result.said


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".cursor/mcp.json", ""),
        (".vscode/mcp.json", '{"servers": {\n// none yet\n}}'),
        (".vscode/settings.json", {"mcp": {"discovery": {"enabled": True}}, "runner": {"command": "make"}}),
        (".gemini/settings.json", {"mcp": {"excluded": ["git"]}}),
        (".codex/config.toml", "# nothing\n"),
        ("loose.json", {"mcpServers": {}}),
    ],
)
def test_a_clients_file_with_no_servers_is_empty(project, name, content):
    result = convert(project, content, name=name)
    assert (result.code, result.json) == (0, {"mcpServers": {}})


def test_servers_that_the_client_did_not_read_are_named_and_lose_a_clash(project):
    content = {"mcpServers": {"git": GIT}, "servers": {"git": {"command": "other"}}, "notes": NOTES}
    result = convert(project, content, name=".cursor/mcp.json")
    assert result.json["mcpServers"] == {"git": GIT, "notes": NOTES}
    assert "Cursor reads no server at the top of the file" in result.said


def test_duplicate_containers_are_all_read(project):
    text = '{"mcpServers": {"git": {}}, "mcpServers": {"git": %s}, "mcpServers": {"notes": %s}}'
    result = convert(project, text % (json.dumps(GIT), json.dumps(NOTES)))
    assert result.json["mcpServers"] == {"git": GIT, "notes": NOTES}


@pytest.mark.parametrize("entry", ["git-server", None, [], {}, {"args": ["x"]}])
def test_a_broken_entry_is_named_and_does_not_stop_the_rest(project, entry):
    result = convert(project, {"mcpServers": {"broken": entry, "git": GIT}})
    assert (result.code, result.json["mcpServers"]) == (1, {"git": GIT})
    assert "broken" in result.said


def test_workspace_folders(project):
    project.write("api/README", "")
    entry = {"command": "git-server", "args": ["${workspaceFolder}", "${workspaceFolder:Site}"]}
    folders = [{"path": "api"}, {"name": "Site", "path": "web"}]
    content = {"folders": folders, "settings": {"mcp": {"servers": {"git": entry}}}}
    result = convert(project, content, name="team.code-workspace")
    assert result.json["mcpServers"]["git"]["args"] == [str(project.path("api")), str(project.path("web"))]


def test_dev_container(project):
    content = {"image": "any", "customizations": {"vscode": {"extensions": ["a.b"], "mcp": {"servers": {"git": GIT}}}}}
    result = convert(project, content, name=".devcontainer/devcontainer.json")
    assert result.json["mcpServers"] == {"git": GIT}
    assert "ran inside the dev container" in result.said


def test_an_input_that_the_editor_computes_is_an_error(project):
    inputs = [{"id": "port", "type": "command", "command": "ports.pick"}]
    content = {"mcp.inputs": inputs, "mcp.servers": {"git": GIT | {"args": ["${input:port}"]}}}
    result = convert(project, content, name=".vscode/settings.json")
    assert (result.code, result.json["mcpServers"]) == (1, {})
    assert "${input:port}" in result.said


def test_a_finding_points_at_the_line_that_the_user_wrote(project):
    text = '[mcp_servers.git]\ncommand = "git-server"\n\nstartup_timeout_sec = 45\n'
    assert "config.toml:4" in convert(project, text, name=".codex/config.toml").said


@pytest.mark.parametrize(
    ("servers", "warnings"),
    [
        ('"git": {"command": "other", "command": "git-server"}', 1),
        ('"git": {"command": "other"}, "git": {"command": "git-server"}', 1),
        ('"git": {"command": "git-server", "command": "git-server"}', 0),
        ('"git": {"command": "git-server"}, "git": {"command": "git-server"}', 0),
    ],
)
def test_what_a_duplicate_key_hides_is_reported(project, servers, warnings):
    result = convert(project, f'{{"mcpServers": {{{servers}}}}}')
    assert (result.code, result.json["mcpServers"]) == (0, {"git": GIT})
    assert result.said.count("warning [duplicate-key]") == warnings


@pytest.mark.parametrize("field", [{"env": {"API_KEY": "hq7Zk29vTb41"}}, {"args": ["x"]}, {"headers": {"A": "b"}}])
def test_a_field_that_follows_the_wrapper_is_reported(project, field):
    content = {"mcpServers": {"git": GIT}} | field
    result = convert(project, content)
    assert (result.code, result.json["mcpServers"]) == (0, {"git": GIT})
    assert ("outside every server" in result.said, "hq7Zk29vTb41" in result.said) == (True, False)
    project.write(".mcp.json", content)
    assert [(each["rule"], each["severity"], each["fix"]) for each in project.findings()] == [
        ("wrapper", "warning", None)
    ]


@pytest.mark.parametrize(
    ("name", "others"),
    [
        (".gemini/settings.json", {}),
        (".claude/settings.json", {}),
        ("~/.claude.json", {}),
        (".claude-plugin/plugin.json", {"name": "kit"}),
        ("copy.json", {"permissions": {}}),
    ],
)
def test_settings_may_have_an_env_of_their_own(project, name, others):
    project.write(name, {"mcpServers": {"git": GIT}, "env": {"A": "1"}} | others)
    for command in (["check"], ["convert", "--scope", "project"]):
        assert "`env`" not in project.run(*command, str(project.path(name))).said
