"""Where `convert` looks when it is given no source."""

import os
import runpy

import pytest

from migrate.clients.discovery import user_files
from migrate.model.machine import Machine
from tests.support.project import REPOSITORY

SERVERS = {"mcpServers": {"git": {"command": "git-server"}}}
DESKTOP = "Claude/claude_desktop_config.json"
CLINE = "User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"


def found(project, *options, cwd="."):
    result = project.run("convert", "--format", "json", *options, cwd=cwd)
    return list(result.json["mcpServers"]) if result.out else []


@pytest.mark.parametrize(
    ("place", "variables"),
    [
        (f"Library/Application Support/{DESKTOP}", {}),
        (f".config/{DESKTOP}", {}),
        (f"xdg/{DESKTOP}", {"XDG_CONFIG_HOME": "xdg"}),
        (f"AppData/Roaming/{DESKTOP}", {}),
        (f"roaming/{DESKTOP}", {"APPDATA": "roaming"}),
        (f"local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/{DESKTOP}", {"LOCALAPPDATA": "local"}),
        (f"c/Users/you/AppData/Roaming/{DESKTOP}", {"WSL_DISTRO_NAME": "", "PATH": "c/Users/you/AppData/Local/Apps"}),
        (f".config/VSCodium/{CLINE}", {}),
        ("elsewhere/mcp-config.json", {"COPILOT_HOME": "elsewhere"}),
    ],
)
def test_user_places(project, monkeypatch, place, variables):
    if os.name == "nt" and "WSL_DISTRO_NAME" in variables:
        pytest.skip("WSL is a POSIX system")
    for name, folder in variables.items():
        monkeypatch.setenv(name, str(project.home / folder))
    project.write(f"~/{place}", SERVERS)
    assert found(project, "--scope", "user") == ["git"]


def test_a_file_at_its_user_level_place_goes_to_user_scope(project):
    project.run("convert", project.write("~/.cursor/mcp.json", SERVERS), "--write")
    assert list(project.servers("~/.claude.json")) == ["git"]
    assert not project.path("~/.mcp.json").exists()


@pytest.mark.parametrize("name", [".opencode/opencode.json", "opencode.jsonc", ".kiro/settings/mcp.json"])
def test_the_place_names_the_root(project, name):
    project.run("convert", project.write(f"app/{name}", SERVERS), "--write")
    assert list(project.servers("app/.mcp.json")) == ["git"]


def test_the_home_directory_is_no_project(project):
    project.write("~/.cursor/mcp.json", SERVERS)
    project.run("convert", "--write", cwd=project.home)
    assert not project.path("~/.mcp.json").exists()


def test_finding_nothing_says_where_it_looked(project):
    assert ".cursor/mcp.json" in project.run("convert").said
    assert "claude_desktop_config.json" in project.run("convert", "--from", "desktop").said


def test_settings_files_count_only_if_they_mention_servers(project):
    project.write(".cursor/mcp.json", SERVERS)
    project.write(".vscode/settings.json", '{"editor.tabSize": 4 oops')
    assert found(project) == ["git"]
    project.write(".vscode/settings.json", '{"mcp": {"servers": oops')
    assert "settings.json:1" in project.run("convert").said


@pytest.mark.parametrize(
    ("key", "solution", "is_source"),
    [("servers", "App.slnx", True), ("servers", "README", False), ("mcpServers", "App.sln", False)],
)
def test_claude_codes_own_file_is_a_source_only_for_visual_studio(project, key, solution, is_source):
    project.write(solution, "")
    project.write(".mcp.json", {key: SERVERS["mcpServers"]})
    assert ("Found no" not in project.run("convert").said) is is_source


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("name", [".cursor", ".gemini/settings.json", ".continue/mcpServers"])
def test_a_place_that_cannot_be_reached_is_named(project, name):
    link = project.path(name)
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(link)
    result = project.run("convert")
    assert result.code == 2 and name in result.said and "symbolic links" in result.said


def test_only_the_given_machine_is_searched(project):
    project.write("~/.cursor/mcp.json", {"mcpServers": {}})
    cursor = project.write("~/other/.cursor/mcp.json", {"mcpServers": {}})
    codex = project.write("~/moved/config.toml", "[mcp_servers]\n")
    machine = Machine(project.root, project.home / "other", {"CODEX_HOME": str(codex.parent)})
    assert [path for path, _ in user_files(None, machine).found] == [cursor, codex]


def test_the_sync_hook_lists_the_clients_files():
    generator = runpy.run_path(REPOSITORY / "scripts" / "write_hook_files.py")
    assert generator["TARGET"].read_text("utf-8") == generator["hooks_text"](), "run scripts/write_hook_files.py"
