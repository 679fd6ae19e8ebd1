"""Servers that were switched off in the interface of VS Code or Cursor."""

import json
import os
import re
import sqlite3
from contextlib import closing

import pytest

SERVERS = {name: {"command": f"{name}-server"} for name in ("git", "db.main", "notes")}
EVERYWHERE = "globalStorage"


@pytest.fixture(autouse=True)
def app_folder(project, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project.home / "apps"))


def database(project, editor, place, values, journal="delete"):
    path = project.write(f"~/apps/{editor}/User/{place}/state.vscdb", b"")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f"PRAGMA journal_mode = {journal}")
        connection.execute("CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        connection.executemany("INSERT INTO ItemTable VALUES (?, ?)", [(k, json.dumps(v)) for k, v in values.items()])
    return path


def workspace(project, editor, values, uri=None, name="a1", kind="folder"):
    record = {kind: uri or project.root.as_uri()}
    project.write(f"~/apps/{editor}/User/workspaceStorage/{name}/workspace.json", record)
    return database(project, editor, f"workspaceStorage/{name}", values)


def switches(file="ws0", **states):
    return {"mcp.enablement": [[f"mcp.config.{file}.{name}", is_on] for name, is_on in states.items()]}


def converted(project, *options):
    result = project.run("convert", "--format", "json", *options)
    return list(result.json["mcpServers"]), result.said


def test_the_workspaces_switch_beats_the_users(project):
    project.write(".vscode/mcp.json", {"servers": SERVERS})
    database(project, "Code", EVERYWHERE, switches(git=False, notes=False))
    workspace(project, "Code", switches(git=True, **{"db.main": False}))
    names, said = converted(project)
    assert names == ["git"]
    assert "switched off in VS Code" in said


def test_other_files_folders_and_editors_do_not_count(project):
    project.write(".vscode/mcp.json", {"servers": {"git": SERVERS["git"]}})
    database(project, "Code", EVERYWHERE, switches("usrlocal", git=False))
    database(project, "Cursor", EVERYWHERE, switches(git=False))
    workspace(project, "Code", switches(git=False), (project.root / "other").as_uri())
    workspace(project, "Code", switches(git=False), f"vscode-remote://ssh-remote%2Bbox{project.root.as_posix()}", "b2")
    os.utime(workspace(project, "Code", switches(git=False), name="old"), (0, 0))
    workspace(project, "Code", switches(), name="new")
    assert converted(project)[0] == ["git"]


def test_a_workspace_file_has_its_own_switches(project):
    path = project.write("my app.code-workspace", {"settings": {"mcp": {"servers": SERVERS}}})
    workspace(project, "Code - Insiders", switches("workspace", git=False), path.as_uri(), kind="workspace")
    assert converted(project)[0] == ["db_main", "notes"]


def test_a_users_server_that_is_off_in_one_project_is_off_there_in_claude_code(project):
    project.write("~/apps/Code/User/mcp.json", {"servers": SERVERS})
    database(project, "Code", EVERYWHERE, switches("usrlocal", git=False))
    workspace(project, "Code", switches("usrlocal", notes=False))
    assert converted(project, "--scope", "user")[0] == ["db_main"]  # JSON output has no place for the switch.
    said = project.run("convert", "--scope", "user", "--write").said
    assert list(project.servers("~/.claude.json")) == ["db_main", "notes"]
    assert list(project.read("~/.claude.json")["projects"].values()) == [{"disabledMcpServers": ["notes"]}]
    assert "notes: VS Code has this server switched off in this project only" in said


def test_cursors_editor_and_cli(project):
    project.write(".cursor/mcp.json", {"mcpServers": SERVERS})
    project.write("~/.cursor/mcp.json", {"mcpServers": SERVERS})
    database(project, "Cursor", EVERYWHERE, {"cursor/disabledGlobalMcpServers": ["user-db.main"]})
    workspace(project, "Cursor", {"cursor/disabledMcpServers": ["project-0-project-git", "project-1-other-db.main"]})
    slug = re.sub("[^A-Za-z0-9]+", "-", str(project.root)).strip("-")
    project.write(f"~/.cursor/projects/{slug}/mcp-disabled.json", ["notes"])
    assert converted(project)[0] == ["db_main"]
    assert converted(project, "--scope", "user")[0] == ["git"]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_a_closed_database_and_its_folder_stay_as_they_are(project, journal):
    project.write(".vscode/mcp.json", {"servers": SERVERS})
    path = database(project, "Code", EVERYWHERE, switches(git=False), journal)
    before = path.read_bytes()
    assert "git" not in converted(project)[0]
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_running_editors_latest_switch_is_seen(project):
    project.write(".vscode/mcp.json", {"servers": SERVERS})
    with closing(sqlite3.connect(database(project, "Code", EVERYWHERE, {}, "wal"))) as editor:
        [(key, value)] = switches(git=False).items()
        editor.execute("INSERT INTO ItemTable VALUES (?, ?)", (key, json.dumps(value)))
        editor.commit()
        editor.execute("BEGIN IMMEDIATE")
        assert "git" not in converted(project)[0]


@pytest.mark.parametrize("fault", ["locked", "damaged", "another format"])
def test_a_database_that_cannot_be_read_is_mentioned_once(project, fault, monkeypatch):
    monkeypatch.setattr("migrate.clients.editor_databases._LOCK_WAIT_SECONDS", 0)
    project.write(".vscode/mcp.json", {"servers": {"git": SERVERS["git"]}})
    project.write(".vscode/settings.json", {"mcp": {"servers": {"notes": SERVERS["notes"]}}})
    path = database(project, "Code", EVERYWHERE, {"mcp.enablement": {} if fault == "another format" else []})
    with closing(sqlite3.connect(path)) as editor:
        if fault == "locked":
            editor.execute("BEGIN EXCLUSIVE")
        elif fault == "damaged":
            path.write_bytes(b"not a database" * 20)
        names, said = converted(project)
    assert (names, said.count("database cannot be read")) == (["git", "notes"], 1)


def test_a_remote_windows_switches_are_out_of_reach(project):
    project.write("~/.vscode-server-insiders/data/User/mcp.json", {"servers": {"git": SERVERS["git"]}})
    names, said = converted(project, "--scope", "user")
    assert (names, said.count("the machine that shows its window")) == (["git"], 1)


def test_a_users_relative_path_starts_from_home(project):
    servers = {"tool": {"command": "node", "args": ["./tools/s.js"]}, "plain": SERVERS["git"]}
    project.write("~/apps/Code/User/mcp.json", {"servers": servers})
    result = project.run("convert", "--scope", "user", "--format", "json")
    assert (
        any("${HOME}" in word for word in result.json["mcpServers"]["tool"]["args"])
        and "git rev-parse" not in result.out
    )
    assert result.json["mcpServers"]["plain"] == SERVERS["git"]


LOCAL = ".claude/settings.local.json"
CURSOR_STATE = "src.vs.platform.reactivestorage.browser.reactiveStorageServiceImpl.persistentStorage.applicationUser"
GIT_TICKS = {"mcp_git_log": True, "mcp_git_push": False}


def selection(ticks, name="git", file="ws0", is_ticked=False):
    servers = [[f"mcp.config.{file}.{name}", is_ticked]]
    return {"chat/selectedTools": {"version": 2, "toolSetEntries": servers, "toolEntries": list(ticks.items())}}


def cache(tools=("log", "push"), name="git", file="ws0", announced=None):
    listed = [{"name": re.sub(r"[^\w-]", "_", tool), "serverToolName": tool} for tool in tools]
    return {
        "mcpToolCache": {"serverTools": [[f"mcp.config.{file}.{name}", {"serverName": announced, "tools": listed}]]}
    }


def denied(project, path=LOCAL):
    return project.read(path)["permissions"]["deny"]


@pytest.mark.parametrize(
    ("name", "announced", "tools", "ticks", "off"),
    [
        ("git", None, ["log", "push"], GIT_TICKS, "push"),
        ("git", None, ["log", "new"], GIT_TICKS, "new"),
        ("git", None, ["log", "push"], {"mcp_git2_log": True, "mcp_git2_push": False}, "push"),
        ("git", "Acme Git.Server Pro", ["a.b", "c.d"], {"mcp_acme_git_serv_a_b": True}, "c_d"),
        ("a-very-long-name", None, ["log", "push"], {"mcp_a-very-long-2_log": True}, "push"),
        ("git", None, ["x" * 60, "push"], {"mcp_git_" + "x" * 56: True}, "push"),
        ("git", None, ["log", "push"], {"mcp_other_log": True}, "*"),
        ("git", None, [], {"mcp_git_log": False}, "*"),
    ],
)
def test_a_tool_that_is_unticked_in_vs_code_is_denied_for_this_user(project, name, announced, tools, ticks, off):
    project.write(".vscode/mcp.json", {"servers": {name: SERVERS["git"], "notes": SERVERS["notes"]}})
    database(project, "Code", EVERYWHERE, selection(ticks, name))
    workspace(project, "Code", cache(tools, name, announced=announced))
    assert project.run("convert", "--write").code == 0
    assert list(project.servers()) == [name, "notes"]
    assert denied(project) == [f"mcp__{name}__{off}"]
    assert not (project.root / ".claude/settings.json").exists()


@pytest.mark.parametrize("place", ["workspace", "profiles/-1a/globalStorage"])
def test_the_selection_of_an_earlier_release_or_another_profile_counts(project, place):
    project.write(".vscode/mcp.json", {"servers": {"git": SERVERS["git"]}})
    if place == "workspace":
        workspace(project, "Code", cache() | selection(GIT_TICKS))
    else:
        workspace(project, "Code", cache())
        database(project, "Code", place, selection(GIT_TICKS))
    project.run("convert", "--write")
    assert denied(project) == ["mcp__git__push"]


def test_a_users_unticked_tool_is_denied_everywhere(project):
    project.write("~/apps/Code/User/mcp.json", {"servers": {"git": SERVERS["git"]}})
    database(project, "Code", EVERYWHERE, selection(GIT_TICKS, file="usrlocal") | cache(file="usrlocal"))
    project.run("convert", "--scope", "user", "--write")
    assert denied(project, "~/.claude/settings.json") == ["mcp__git__push"]


@pytest.mark.parametrize("stored", [selection(GIT_TICKS, is_ticked=True), selection(GIT_TICKS, file="usrlocal"), {}])
def test_a_server_with_all_its_tools_draws_no_remark(project, stored):
    project.write(".vscode/mcp.json", {"servers": {"git": SERVERS["git"]}})
    database(project, "Code", EVERYWHERE, stored)
    names, said = converted(project)
    assert (names, "permissions.deny" in said) == (["git"], False)


@pytest.mark.parametrize(("ticks", "cached"), [(GIT_TICKS, {}), (GIT_TICKS | {"mcp_git2_push": True}, cache())])
def test_a_server_whose_unticked_tools_are_unknown_is_left_out(project, ticks, cached):
    project.write(".vscode/mcp.json", {"servers": {"git": SERVERS["git"], "notes": SERVERS["notes"]}})
    database(project, "Code", EVERYWHERE, selection(ticks))
    workspace(project, "Code", cached)
    result = project.run("convert", "--write")
    assert (result.code, list(project.servers())) == (1, ["notes"])
    assert "--ignore client-setting" in result.said
    assert "git" in converted(project, "--ignore", "client-setting")[0]


def test_a_users_server_with_unknown_tools_off_in_this_workspace_is_left_out(project):
    project.write("~/apps/Code/User/mcp.json", {"servers": {"git": SERVERS["git"], "notes": SERVERS["notes"]}})
    workspace(project, "Code", selection(GIT_TICKS, file="usrlocal"))
    assert converted(project, "--scope", "user")[0] == ["notes"]


def test_a_selection_in_another_format_is_mentioned(project):
    project.write(".vscode/mcp.json", {"servers": SERVERS})
    workspace(project, "Code", {"chat/selectedTools": {"disabledTools": ["mcp_git_push"]}})
    names, said = converted(project)
    assert (len(names), said.count("mcp__SERVER__TOOL")) == (3, 1)


def test_cursors_tools_are_denied_and_the_doubt_is_said_once(project):
    project.write(".cursor/mcp.json", {"mcpServers": {"git": SERVERS["git"]}})
    project.write("~/.cursor/mcp.json", {"mcpServers": {"notes": SERVERS["notes"]}})
    assert "mcp__SERVER__TOOL" not in converted(project)[1]
    tools = ["project-0-project-git|push", "project-0-other-git|log", "user-git|diff", "user-notes|drop"]
    database(project, "Cursor", EVERYWHERE, {CURSOR_STATE: {"mcpDisabledTools": tools}})
    result = project.run("setup")
    assert result.said.count("mcp__SERVER__TOOL") == 1
    assert project.run("convert", "--write").said.count("mcp__SERVER__TOOL") == 1
    assert denied(project) == ["mcp__git__push"]
    project.run("convert", "--scope", "user", "--write")
    assert denied(project, "~/.claude/settings.json") == ["mcp__notes__drop"]
