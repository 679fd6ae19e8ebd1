"""What `sync` writes for each client, and what it leaves as it is."""

import os
import tomllib

import pytest

FILES = {
    "cursor": (".cursor/mcp.json", "mcpServers"),
    "vscode": (".vscode/mcp.json", "servers"),
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini": (".gemini/settings.json", "mcpServers"),
    "opencode": ("opencode.json", "mcp"),
}
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
LOCAL = {"command": "demo", "args": ["--fast"], "env": {"TOKEN": "${TOKEN}", "MODE": "a"}, "timeout": 90500}
REMOTE = {"type": "http", "url": "https://a.test/mcp", "headers": {"Authorization": "Bearer ${T}", "X-Org": "${ORG}"}}
HEADERS = {"Authorization": "Bearer ${env:T}", "X-Org": "${env:ORG}"}
EDITOR = {"type": "stdio", "command": "demo", "args": ["--fast"], "env": {"TOKEN": "${env:TOKEN}", "MODE": "a"}}
WRITTEN = {
    "cursor": (EDITOR, {"url": REMOTE["url"], "headers": HEADERS}),
    "vscode": (EDITOR, REMOTE | {"headers": HEADERS}),
    "codex": (
        {"command": "demo", "args": ["--fast"], "env": {"MODE": "a"}, "env_vars": ["TOKEN"], "tool_timeout_sec": 90.5},
        {"url": REMOTE["url"], "bearer_token_env_var": "T", "env_http_headers": {"X-Org": "ORG"}},
    ),
    "gemini": (LOCAL, {"httpUrl": REMOTE["url"], "headers": REMOTE["headers"]}),
    "opencode": (
        {
            "type": "local",
            "command": ["demo", "--fast"],
            "environment": {"TOKEN": "{env:TOKEN}", "MODE": "a"},
            "timeout": 90500,
        },
        {"type": "remote", "url": REMOTE["url"], "headers": {"Authorization": "Bearer {env:T}", "X-Org": "{env:ORG}"}},
    ),
}


def servers_of(project, client):
    name, container = FILES[client]
    if not project.path(name).exists():
        return {}
    return (tomllib.loads(project.text(name)) if client == "codex" else project.read(name))[container]


def synced(project, client, *more):
    """Writes, and holds that a second run finds nothing to do."""
    result = project.run("sync", "--to", client, "--write", *more)
    again = project.run("sync", "--to", client, *more)
    assert (result.code, again.code, again.out) == (0, 0, ""), result.said + again.said
    return result


@pytest.mark.parametrize("client", FILES)
def test_each_client_gets_its_own_form(project, client):
    project.write(".mcp.json", {"mcpServers": {"local": LOCAL, "remote": REMOTE}})
    before = project.snapshot()
    assert project.run("sync", "--to", client).code == 1
    assert project.snapshot() == before
    said = synced(project, client).said
    assert tuple(servers_of(project, client).values()) == WRITTEN[client]
    assert ("has no `timeout`" in said) == (client in ("cursor", "vscode"))
    assert ("reads .mcp.json itself" in said) == (client == "vscode")
    assert project.run("undo", "--write").code == 0
    assert project.snapshot() == before


@pytest.mark.parametrize("launcher", ["inline", "file"])
def test_a_launcher_turns_back_into_fields(project, launcher):
    entry = {"command": "node", "args": ["s.js"], "cwd": "${workspaceFolder}/srv"}
    full = {"type": "stdio", **entry, "envFile": "${workspaceFolder}/.env"}
    project.write(".vscode/mcp.json", {"servers": {"dir": entry, "both": full}})
    project.run("convert", "--paths", "portable", "--launcher", launcher, "--write")
    project.path(".vscode/mcp.json").unlink()
    said = " ".join(synced(project, client).said for client in FILES)
    assert servers_of(project, "vscode")["both"] == full
    assert servers_of(project, "codex")["dir"] == entry | {"cwd": "./srv"}
    assert servers_of(project, "cursor")["both"]["envFile"] == full["envFile"]
    assert "Gemini CLI has no `envFile`, so a wrapper starts this server" in said


def test_restrictions_take_the_clients_form_or_keep_the_server_out(project):
    project.write(".mcp.json", {"mcpServers": {name: {"command": name} for name in ("db", "db_admin", "old", "wild")}})
    deny = ["mcp__db_admin__drop", "mcp__wild__rm*", "Bash(rm:*)"]
    project.write(".claude/settings.json", {"disabledMcpjsonServers": ["old"], "permissions": {"deny": deny}})
    said = {client: synced(project, client).said for client in FILES}
    assert list(servers_of(project, "cursor")) == list(servers_of(project, "vscode")) == ["db"]
    assert "Cursor cannot block tools" in said["cursor"]
    assert servers_of(project, "codex") == {
        "db": {"command": "db"},
        "db_admin": {"command": "db_admin", "disabled_tools": ["drop"]},
        "old": {"command": "old", "enabled": False},
    }
    assert servers_of(project, "gemini")["db_admin"]["excludeTools"] == ["drop"]
    assert project.read(".gemini/settings.json")["mcp"] == {"excluded": ["old"]}
    assert project.read("opencode.json")["tools"] == {"db_admin_drop": False, "wild_rm*": False}


def test_opencode_2_keeps_its_format(project):
    project.write(".mcp.json", {"mcpServers": {"db": {"command": "db", "timeout": 5000}}})
    project.write(".claude/settings.json", {"disabledMcpjsonServers": ["db"], "permissions": {"deny": ["mcp__db__x"]}})
    project.write("opencode.jsonc", {"mcp": {"servers": {}}})
    synced(project, "opencode")
    assert project.read("opencode.jsonc") == {
        "mcp": {
            "servers": {"db": {"type": "local", "command": ["db"], "disabled": True, "timeout": {"execution": 5000}}}
        },
        "permissions": [{"action": "db_x", "resource": "*", "effect": "deny"}],
    }


@pytest.mark.parametrize(
    ("client", "entry", "cause"),
    [
        ("codex", {"command": "a", "args": ["${KEY}"]}, "cannot expand `${KEY}` in `args`"),
        ("codex", {"command": "a", "env": {"A": "${KEY}"}}, "would have to be `${A}`"),
        ("codex", {"type": "sse", "url": "https://a.test/sse"}, "no `sse` transport"),
        ("codex", {"type": "http", "url": "https://a.test/sse"}, "does not fall back to SSE"),
        ("cursor", {"type": "ws", "url": "wss://a.test"}, "no `ws` transport"),
        ("opencode", {"type": "http", "url": "https://a.test", "headersHelper": "auth"}, "`headersHelper`"),
        ("vscode", {"type": "http", "url": "${BASE_URL}/mcp"}, "cannot parse a `url` that starts with a variable"),
        ("vscode", {"command": "a", "env": {"PATH": "/opt/bin:${PATH}"}}, "appends `env.PATH`"),
        ("gemini", {"command": "a", "env": {"P": "pa$word"}}, "takes a dollar sign"),
    ],
)
def test_a_server_that_would_not_work_is_left_out(project, monkeypatch, client, entry, cause):
    monkeypatch.setenv("KEY", SECRET)
    project.write(".mcp.json", {"mcpServers": {"a": entry}})
    assert cause in synced(project, client).said
    assert servers_of(project, client) == {}


SIGN_IN = {"type": "http", "url": "https://a.test/mcp", "oauth": {"callbackPort": 4000}}


@pytest.mark.parametrize(
    ("client", "entry", "field", "written"),
    [
        ("codex", SIGN_IN, "oauth", {"callback_port": 4000}),
        ("opencode", SIGN_IN, "oauth", {"callbackPort": 4000}),
        ("codex", SIGN_IN | {"headersHelper": "auth"}, "http_headers_helper", "auth"),
        ("vscode", {"command": "a", "env": {"PATH": "${PATH}:/opt/bin"}}, "env", {"PATH": "/opt/bin"}),
        ("vscode", {"type": "http", "url": "https://${HOST}/mcp"}, "url", "https://${env:HOST}/mcp"),
        ("opencode", {"command": "a", "timeout": 5000}, "timeout", None),
        ("gemini", {"command": "a", "timeout": 5000}, "timeout", None),
        ("gemini", {"type": "http", "url": "https://a.test/sse"}, "url", "https://a.test/sse"),
    ],
)
def test_a_field_takes_the_clients_form(project, client, entry, field, written):
    project.write(".mcp.json", {"mcpServers": {"a": entry}})
    synced(project, client)
    assert servers_of(project, client)["a"].get(field) == written


@pytest.mark.parametrize(("client", "field"), [("codex", "disabled_tools"), ("gemini", "excludeTools")])
def test_a_deny_rule_blocks_each_name_that_it_may_stand_for(project, client, field):
    project.write(".mcp.json", {"mcpServers": {"db": {"command": "db"}, "long": {"command": "long"}}})
    project.write(".claude/settings.json", {"permissions": {"deny": ["mcp__db__a_b", "mcp__long__a_b_c_d_e_f_g"]}})
    assert "could stand for too many" in synced(project, client).said
    assert servers_of(project, client) == {"db": {"command": "db", field: ["a_b", "a.b"]}}


def test_a_tools_true_name_passes_from_client_to_client(project):
    project.write(".gemini/settings.json", {"mcpServers": {"db": {"command": "db", "excludeTools": ["a/b", "c_d"]}}})
    synced(project, "codex", "--to", "gemini,opencode")
    assert servers_of(project, "codex")["db"]["disabled_tools"] == ["a/b", "c_d"]
    assert project.read("opencode.json")["tools"] == {"db_a_b": False, "db_c_d": False}


@pytest.mark.parametrize("kind", [{"type": "sse"}, {"type": "http"}, {}])
def test_a_server_of_vs_code_keeps_both_transports(project, kind):
    url = {"url": "https://a.test/sse"}
    project.write(".vscode/mcp.json", {"servers": {"a": kind | url}})
    project.run("convert", "--write")
    assert project.servers() == {"a": {"type": "http"} | url}
    project.write(".mcp.json", {"mcpServers": {"a": {"type": "sse"} | url}})
    assert project.run("convert", "--check").code == project.run("sync").code == 0


def test_an_allow_list_keeps_a_server_out_of_claude_code(project):
    project.write(".gemini/settings.json", {"mcpServers": {"a": {"command": "a", "includeTools": ["read"]}}})
    assert "copies no list of allowed tools" in synced(project, "gemini").said
    assert not project.path(".mcp.json").exists()


def test_a_secret_never_spreads(project):
    project.write(".cursor/mcp.json", {"mcpServers": {"gh": {"command": "gh", "env": {"TOKEN": SECRET}}}})
    project.write(".mcp.json", {"mcpServers": {"own": {"command": "own", "env": {"TOKEN": SECRET[:-1] + "z"}}}})
    result = synced(project, "cursor", "--to", "gemini")
    assert SECRET[:-1] not in result.said + project.text(".gemini/settings.json")
    assert project.servers()["gh"]["env"] == {"TOKEN": "${MCP_GH_TOKEN}"}
    assert project.servers(".cursor/mcp.json")["own"]["env"] == {"TOKEN": "${env:MCP_OWN_TOKEN}"}
    assert "MCP_GH_TOKEN: gh" in result.said


def test_desktop_gets_a_bridge_at_user_level(project):
    project.write("~/.claude.json", {"theme": "dark", "mcpServers": {"remote": REMOTE}})
    result = synced(project, "desktop", "--scope", "user")
    (path,) = project.home.rglob("claude_desktop_config.json")
    headers = ["--header", "Authorization:Bearer ${T}", "--header", "X-Org:${ORG}"]
    bridge = {"command": "npx", "args": ["-y", "mcp-remote", REMOTE["url"], "--transport", "http-only", *headers]}
    assert project.servers(path) == {"remote": bridge}
    assert "add `T` to the `env`" in result.said

    # The user does so, and adds a server of their own.
    project.write(path, {"mcpServers": {"remote": bridge | {"env": {"T": SECRET}}, "notes": {"command": "notes"}}})
    synced(project, "desktop", "--scope", "user")
    assert project.read("~/.claude.json") == {
        "theme": "dark",
        "mcpServers": {"remote": REMOTE, "notes": {"command": "notes"}},
    }


def test_at_user_level_a_preference_never_puts_a_secret_in_place_of_a_reference(project):
    project.write("~/.claude.json", {"mcpServers": {"a": {"command": "a", "args": ["v1", "--token", "${T}"]}}})
    project.write("~/.cursor/mcp.json", {"mcpServers": {"a": {"command": "a", "args": ["v2", "--token", SECRET]}}})
    project.write(".migrate.toml", 'sync = ["codex"]')
    assert project.run("sync", "--scope", "user", "--write").code == 1
    synced(project, "cursor", "--scope", "user", "--prefer", "cursor")
    assert project.servers("~/.claude.json")["a"]["args"] == ["v2", "--token", "${T}"]
    assert not project.path("~/.codex").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_link_out_of_the_project_is_neither_copied_from_nor_written_through(project):
    own = project.write("~/notes/mcp.json", {"mcpServers": {"mine": {"command": "mine"}}})
    project.path(".cursor").symlink_to(own.parent)
    assert project.run("sync", "--write").code == 0
    assert not project.path(".mcp.json").exists()
    project.write(".mcp.json", {"mcpServers": {"a": LOCAL}})
    assert project.run("sync", "--write").code == 2
    assert list(project.servers(own)) == ["mine"]


def test_copilot_needs_no_file(project):
    project.write(".mcp.json", {"mcpServers": {"a": LOCAL}})
    assert "needs no second file" in synced(project, "copilot").said
    assert list(project.snapshot()) == [".mcp.json"]


@pytest.mark.parametrize(
    ("files", "args", "cause"),
    [
        ({}, ["--to", "desktop"], "--scope user"),
        ({".migrate.toml": 'sync = ["desktop"]'}, [], "--scope user"),
        ({}, ["--to", "zed"], "writes only"),
        ({}, ["--to", "cursor", "--prefer", "codex"], "takes no part"),
        ({".cursor/mcp.json": '{"mcpServers": '}, [], ".cursor/mcp.json:1:"),
        ({".codex/config.toml": "[mcp_servers"}, [], "not valid TOML"),
        ({".vscode/mcp.json": '{"mcpServers": {"b": {"command": "b"}}}'}, [], "under `servers`"),
        ({".cursor/mcp.json": '{"mcpServers": []}'}, [], "under `mcpServers`"),
    ],
)
def test_refusals_change_nothing(project, files, args, cause):
    for name, text in {".mcp.json": {"mcpServers": {"a": LOCAL}}, **files}.items():
        project.write(name, text)
    before = project.snapshot()
    result = project.run("sync", "--write", *args)
    assert (result.code, project.snapshot()) == (2, before)
    assert cause in result.said
