"""Claude Desktop's folders and extensions."""

import sys

import pytest

CONFIG = "claude_desktop_config.json"
MOVED = "~/local/Claude-Data/claude_pzs8sxrjxfjjc"
STORE = "~/local/Packages/AnthropicPBC.Claude_fnn82j28hfe8t/LocalCache/Roaming/Claude"
CLASSIC = "~/roaming/Claude"


@pytest.fixture(autouse=True)
def windows_folders(project, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(project.home / "local"))
    monkeypatch.setenv("APPDATA", str(project.home / "roaming"))


def converted(project, *options):
    result = project.run("convert", "--format", "json", *options)
    return result.json["mcpServers"] if result.out else {}, result.said


def manifest(options=None, **launch):
    server = {"type": "binary", "entry_point": "s", "mcp_config": {"command": "notes-server", **launch}}
    return {"name": "notes", "server": server, "user_config": options or {}}


@pytest.mark.parametrize(
    ("live", "stale", "is_marked"), [(MOVED, STORE, True), (STORE, CLASSIC, False), (CLASSIC, MOVED, True)]
)
def test_the_live_folder_is_taken(project, live, stale, is_marked):
    project.write(f"{live}/{CONFIG}", {"mcpServers": {"live": {"command": "a"}}})
    old = project.write(f"{stale}/{CONFIG}", {"mcpServers": {"stale": {"command": "b"}}})
    project.write(f"{stale}/Claude Extensions/notes/manifest.json", manifest())
    if is_marked:
        project.write(f"{stale}/.user-data-left.claude_pzs8sxrjxfjjc", "")
    servers, said = converted(project, "--from", "desktop")
    assert (list(servers), said.count("left out as stale")) == (["live"], 1)
    servers, said = converted(project, old)
    assert list(servers) == ["stale"] and "has left this folder" in said


@pytest.mark.parametrize(
    ("toggles", "denied"),
    [
        ({"v": 3, "owners": {"a": ["local:db:drop", "local:other:x"], "b": ["local:db:put-" + "0f" * 16]}}, "drop put"),
        ({"v": 4, "owners": {"a": ["local:db:drop"]}}, ""),
    ],
)
def test_tool_toggles(project, toggles, denied):
    project.write(f"{CLASSIC}/{CONFIG}", {"mcpServers": {"db": {"command": "db-server"}}})
    project.write(f"{CLASSIC}/mcp-user-tool-toggles.json", toggles)
    said = project.run("convert", "--from", "desktop", "--write").said
    settings = project.path("~/.claude/settings.json")
    rules = project.read(settings)["permissions"]["deny"] if settings.exists() else []
    assert rules == [f"mcp__db__{tool}" for tool in denied.split()]
    assert said.count("unknown format") == (not denied)


@pytest.mark.parametrize(
    ("stored", "because"),
    [({"isEnabled": False, "userConfig": {"a": 1}}, "switched off"), ({"isEnabled": True}, "`a`")],
)
def test_an_extension_that_did_not_run_stays_off(project, stored, because):
    project.write(f"{CLASSIC}/Claude Extensions/id/manifest.json", manifest({"a": {"required": True}}))
    project.write(f"{CLASSIC}/Claude Extensions Settings/id.json", stored)
    servers, said = converted(project, "--from", "desktop")
    assert servers == {} and because in said


def test_a_bundle_that_is_not_installed_asks_for_each_option(project):
    options = {
        "key": {"title": "Key", "description": "From the console", "sensitive": True, "required": True},
        "spare": {"sensitive": True},
        "port": {"default": 8080},
        "roots": {"multiple": True, "default": ["${DOCUMENTS}", "/srv"]},
        "more": {"multiple": True},
    }
    launch = {
        "args": ["${__dirname}", "--port=${user_config.port}", "${user_config.roots}", "${user_config.more}"],
        "env": {"KEY": "${user_config.key}", "SPARE": "${user_config.spare}"},
        "platform_overrides": {sys.platform: {"command": "here"}, "other": {"command": "no"}},
    }
    path = project.write("~/bundle/manifest.json", manifest(options, **launch))
    servers, said = converted(project, path)
    assert servers["notes"] == {
        "command": "here",
        "args": [str(path.parent), "--port=${MCP_NOTES_PORT:-8080}", "${HOME}/Documents", "/srv"],
        "env": {"KEY": "${MCP_NOTES_KEY}", "SPARE": "${MCP_NOTES_SPARE:-}"},
    }
    assert "Key: From the console" in said
