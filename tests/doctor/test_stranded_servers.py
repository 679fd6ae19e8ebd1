"""Servers in places that Claude Code does not read. Each advised command is run."""

import json
import os
import shutil
import sys

import pytest

from tests.support.clinic import HTTP, STATE, STDIO, advised

DOCS = {"mcpServers": {"docs": HTTP}}
OTHER = {"other": HTTP | {"url": "http://127.0.0.1:9/other"}}
STATUS_LINE = {"statusLine": {"type": "command", "command": "date"}}
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def rescued(clinic, *args, cwd="."):
    """Follows the advice for `docs`. Returns its cause, and the scope at which it then loads."""
    (problem,) = clinic.problems(*args, cwd=cwd)["docs"].values()
    assert (problem["severity"], problem["stage"]) == ("error", "not read")
    result = clinic.follow(problem, cwd)
    assert result.code == 0, result.said
    report = clinic.report(cwd=cwd)
    (row,) = (row for row in report["servers"] if row["name"] == "docs")
    assert row["transport"] and not report["files"]
    assert {one["cause"] for one in row["problems"]} <= {"pending", "untrusted-folder"}
    return problem["cause"], row["scope"]


@pytest.mark.parametrize(
    ("path", "content", "cause", "scope"),
    [
        ("~/.mcp.json", DOCS, "out-of-reach", "user"),
        ("~/.claude/claude_code_config.json", DOCS, "misplaced-config", "user"),
        ("~/.claude/claude_desktop_config.json", DOCS, "misplaced-config", "user"),
        ("~/.claude/.claude.json", DOCS, "misplaced-config", "user"),
        ("~/.claude/my tools.JSON", "\ufeff// mine\r\n" + json.dumps(DOCS), "misplaced-config", "user"),
        ("~/.claude/config.toml", f"[mcp_servers.docs]\nurl = '{HTTP['url']}'", "misplaced-config", "user"),
        ("~/.claude/mcp-servers/docs-mcp.json", {"docs": HTTP}, "misplaced-config", "user"),
        ("~/.config/claude-code/settings.json", DOCS, "misplaced-config", "user"),
        ("~/.claude-code/mcp.json", DOCS, "misplaced-config", "user"),
        ("~/.claude/tools.json", {"servers": {"docs": HTTP}}, "misplaced-config", "user"),
        ("~/.claude/mcp.json", DOCS, "misplaced-config", "user"),
        ("~/.claude/settings.json", DOCS | STATUS_LINE, "misplaced-config", "user"),
        (".claude/settings.local.json", DOCS | STATUS_LINE, "misplaced-config", "local"),
        (".claude/mcp.json", DOCS, "misplaced-config", "project"),
        ("mcp.json", DOCS, "misplaced-config", "project"),
        ("~/.clauderc", DOCS, "misplaced-config", "user"),
        ("~/mcp.json", DOCS, "misplaced-config", "user"),
        ("~/.cursor/mcp.json", DOCS, "other-client", "user"),
        (".claude/config.json", DOCS, "misplaced-config", "project"),
        (".mcp.json.txt", DOCS, "misplaced-config", "project"),
        (".mcp.jsonc", DOCS, "misplaced-config", "project"),
        ("claude.json", DOCS, "misplaced-config", "project"),
        ("config/mcp.yaml", f"mcpServers:\n  docs:\n    url: {HTTP['url']}", "misplaced-config", "project"),
        (".vscode/mcp.json", {"servers": {"docs": HTTP}}, "other-client", "project"),
    ],
)
def test_a_stranded_file_is_named_and_the_command_moves_it(clinic, path, content, cause, scope):
    clinic.write(path, content)
    assert rescued(clinic) == (cause, scope)
    assert list(clinic.rows()) == ["docs"]


def test_wherever_the_config_dir_is(clinic, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project.path("~/work")))
    clinic.write("~/work/settings.json", DOCS)
    assert rescued(clinic) == ("misplaced-config", "user")


@pytest.mark.parametrize(
    ("is_local", "expected"), [(False, ("out-of-reach", "user")), (True, ("other-project", "local"))]
)
def test_the_state_file_that_a_config_dir_hides(clinic, project, monkeypatch, is_local, expected):
    clinic.write(STATE, {"projects": {project.root.as_posix(): DOCS}} if is_local else DOCS)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project.path("~/work")))
    assert rescued(clinic) == expected


@pytest.mark.parametrize(
    "spelled",
    [lambda root: root.parent.as_posix(), lambda root: f"{root}/", lambda root: str(root).upper().replace("/", "\\")],
    ids=["parent", "slash", "case"],
)
def test_local_servers_under_another_key(clinic, project, spelled):
    key = spelled(project.root)
    clinic.write(STATE, {"numStartups": 3, "projects": {key: DOCS, "/unrelated": {"mcpServers": OTHER}}})
    assert list(clinic.rows()) == ["docs"]
    assert rescued(clinic) == ("other-project", "local")
    assert project.read(STATE)["projects"][key] == DOCS


def test_a_parents_relative_path_keeps_its_base(clinic, project):
    script = clinic.write("../tools/s.py", "").resolve()
    entry = {"command": sys.executable, "args": ["./tools/s.py"]}
    clinic.write(STATE, {"projects": {project.root.parent.as_posix(): {"mcpServers": {"docs": entry}}}})
    assert rescued(clinic) == ("other-project", "local")
    assert script.name in json.dumps(project.read(STATE)["projects"][project.root.as_posix()])


def test_a_name_is_searched_under_every_key_and_in_what_was_set_aside(clinic, project):
    clinic.write(STATE, {"projects": {"/unrelated": {"mcpServers": OTHER | DOCS["mcpServers"]}}})
    clinic.write("~/.claude/mcp.backup.json", {"mcpServers": {"old": HTTP}})
    assert clinic.report()["servers"] == clinic.report()["files"] == []
    assert clinic.causes("--server", "old") == {"old": "misplaced-config"}
    assert "Did you mean `docs`?" in project.run("doctor", "--server", "dosc").err
    assert rescued(clinic, "--server", "docs") == ("other-project", "local")
    assert list(clinic.rows()) == ["docs"]


def test_an_unknown_key_is_refused(clinic, project):
    clinic.write(STATE, {"projects": {"/work/app": DOCS}})
    result = project.run("convert", "--from-project", "/work/ap", "--write")
    assert (result.code, "Did you mean `/work/app`?" in result.said) == (2, True)


@needs_git
def test_a_worktree_lacks_the_ignored_file(clinic, project):
    entry = {"command": sys.executable, "args": ["./s.py"], "env": {"API_TOKEN": "hunter2-hunter2"}}
    clinic.write(".gitignore", ".mcp.json\n")
    clinic.write("s.py", "")
    clinic.servers(docs=entry)
    project.track()
    project.git("commit", "-m", "first")
    project.git("worktree", "add", "../tree")
    assert rescued(clinic, cwd="../tree") == ("main-checkout", "project")
    moved = project.servers("../tree/.mcp.json")["docs"]
    assert moved["env"] == entry["env"] and str(project.root) not in moved["args"][0]


@needs_git
def test_an_ignored_file_stays_out_of_git(clinic, project):
    clinic.write(".gitignore", "mcp.local.json\n")
    clinic.write("mcp.local.json", DOCS)
    project.track()
    assert rescued(clinic) == ("misplaced-config", "local")


def test_a_file_in_a_folder_below(clinic):
    clinic.write("apps/web/.mcp.json", DOCS)
    (note,) = clinic.report()["files"]
    assert (note["severity"], note["path"]) == ("warning", "apps/web/.mcp.json")
    assert rescued(clinic, "--server", "docs") == ("out-of-reach", "project")


def test_servers_beside_the_wrapper(clinic):
    clinic.write(".mcp.json", {"mcpServers": OTHER, "servers": {"docs": HTTP}})
    assert rescued(clinic, "--server", "docs") == ("other-client", "project")


def test_beside_working_servers_another_clients_are_one_note(clinic):
    clinic.approved(**OTHER)
    clinic.write(".cursor/mcp.json", {"mcpServers": {"docs": HTTP, "wiki": {"url": "http://127.0.0.1:9/a"}, **OTHER}})
    report = clinic.report()
    (note,) = report["files"]
    assert (len(report["servers"]), note["severity"]) == (1, "warning")
    assert note["message"].startswith("Not loaded: docs, wiki.")
    assert clinic.follow(note).code == 0
    assert list(clinic.rows()) == ["other", "docs", "wiki"]


def test_it_is_quiet_when_all_is_well(clinic, project):
    clinic.approved(My_Server=HTTP)
    off = OTHER["other"] | {"disabled": True}
    clinic.write(".cursor/mcp.json", {"mcpServers": {"My Server": OTHER["other"], "renamed": HTTP, "off": off}})
    clinic.write(".vscode/mcp.json", {"servers": OTHER})
    clinic.write(".migrate.toml", 'exclude = ["other"]')
    for path in (".mcp.json.example", "apps/web/.mcp.json", "package.json", "~/.claude.json.backup"):
        clinic.write(path, {"mcpServers": {"aside": {"command": "aside"}}})
    for path in ("~/.claude/keybindings.json", "~/.claude/broken.json", "~/.claude/mcp-notes.yaml"):
        clinic.write(path, '{"command": "x"' if "broken" in path else {"bindings": []})
    status = STATUS_LINE | {"deniedMcpServers": [{"serverUrl": "ws://*"}]}
    clinic.write("~/.claude/settings.local.json", status)
    result = project.run("doctor")
    assert (result.code, len(result.out.splitlines())) == (0, 2)


def test_a_stranded_file_that_is_also_broken_is_named(clinic):
    clinic.write("~/.claude/servers.json", '{"mcpServers": {\n"docs": }')
    (note,) = clinic.report()["files"]
    assert (note["line"], "Expected a value" in note["message"]) == (2, True)


@pytest.mark.skipif(os.name != "posix", reason="needs FIFOs and links")
def test_what_is_no_file_is_passed_over_unless_it_is_read(clinic, project):
    project.path("~/.claude").mkdir()
    os.mkfifo(project.path("~/.claude/mcp-config.yaml"))
    for name in ("~/.claude/loop.json", ".mcp.json"):
        project.path(name).symlink_to(project.path(name))
    (problem,) = clinic.report()["files"]
    assert (problem["path"], "symbolic links" in problem["message"]) == (".mcp.json", True)


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_clients_folder_that_cannot_be_entered_is_named(clinic, project):
    project.path(".cursor").symlink_to(".cursor")
    (note,) = clinic.report()["files"]
    assert (note["path"], "symbolic links" in note["message"]) == (".cursor/mcp.json", True)


def test_a_check_with_nothing_to_look_at_points_to_doctor(project):
    assert "migrate doctor" in project.run("check").said


def test_an_ignored_file_with_a_secret_is_left_to_setup(clinic, project, installed):
    token = "ghp_" + "Zq7" * 12
    project.git("init", "-q")
    clinic.state()
    project.write(".gitignore", ".cursor/\n")
    project.write(".cursor/mcp.json", {"mcpServers": {"s": STDIO | {"env": {"API_TOKEN": token}}}})
    command = advised(clinic.rows()["s"]["problems"][0])
    assert command == ["migrate", "setup", ".cursor/mcp.json"]
    project.run(*command[1:], "--yes")
    assert (clinic.causes(), token in project.text("~/.claude.json")) == ({"s": None}, False)


def test_another_clients_version_of_a_server_is_to_be_converted_and_not_copied(clinic, project):
    clinic.approved(**OTHER)
    clinic.write(".cursor/mcp.json", {"mcpServers": {"other": HTTP}})
    assert "--on-conflict replace" in project.run("doctor", "--server", "other").said
