"""Where there is a record, `setup`, `convert` and the hook bring nothing back from a stale editor file."""

import pytest

from tests.sync.support import CODEX, CURSOR, HUB, LOCK, SETTINGS, edit, npx, put, settled

COMMANDS = [
    ["setup", "--yes"],
    ["convert", "--write"],
    ["convert", "--write", "--on-conflict", "replace"],
    ["convert", "--check"],
    ["convert", "--check", "--hook"],
]
ROO = ".roo/mcp.json"


def set_up(project, editor=CURSOR):
    put(project, editor, b=npx("b"), d=npx("d"))
    assert project.run("setup", "--yes").code == 0


@pytest.mark.parametrize("editor", [CURSOR, ROO])
@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_claude_codes_file_wins_over_an_unchanged_one(project, editor, command):
    set_up(project, editor)
    put(project, HUB, b=None, d=npx("d", 2))
    for _ in range(2):
        result = project.run(*command)
        assert (result.code, project.servers()) == (0, {"d": npx("d", 2)}), result.said
        assert "replace" not in result.said


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_stale_file_that_was_edited_too_is_a_conflict_with_no_harmful_advice(project, command):
    set_up(project)
    put(project, HUB, b=None, d=npx("d", 2))
    put(project, CURSOR, b=npx("b", 3), d=npx("d", env={"LOG_LEVEL": "info"}))
    result = project.run(*command)
    assert (result.code, project.servers()) == (1, {"d": npx("d", 2)}), result.said
    assert "--on-conflict replace" not in result.said


def test_the_record_of_setup_serves_sync(project):
    set_up(project)
    put(project, HUB, b=None, d=npx("d", 2))
    project.run("setup", "--yes")
    settled(project)
    assert project.servers(CURSOR) == project.servers() == {"d": npx("d", 2)}


def test_what_an_editor_alone_changed_still_comes_in_and_is_recorded(project):
    set_up(project)
    put(project, CURSOR, d=npx("d", 2), f=npx("f"))
    assert "--on-conflict replace" in project.run("convert", "--check", "--hook").said
    project.run("convert", "--write", "--on-conflict", "replace")
    assert project.servers() == project.servers(CURSOR)
    put(project, HUB, d=npx("d"), f=None)
    assert project.run("convert", "--write", "--on-conflict", "replace").code == 0
    assert project.servers() == {"b": npx("b"), "d": npx("d")}


def test_a_lifted_rule_stays_lifted(project):
    project.write(CODEX, '[mcp_servers.b]\ncommand = "b"\ndisabled_tools = ["drop"]\n')
    project.run("setup", "--yes")
    edit(project, SETTINGS, '"mcp__b__drop"', "")
    project.run("convert", "--write")
    assert "drop" not in project.text(SETTINGS)


@pytest.mark.parametrize("has_own_record", [False, True])
def test_an_ignored_file_does_not_revive_it_in_local_scope(project, has_own_record):
    project.write(".gitignore", ".roo/\n")
    project.track()
    set_up(project)
    if has_own_record:
        put(project, ROO, b=npx("b"), d=npx("d"))
        project.run("setup", "--yes")
    put(project, HUB, b=None, d=npx("d", 2))
    put(project, ROO, b=npx("b"))
    project.run("setup", "--yes")
    assert not project.path("~/.claude.json").exists() or "npx" not in project.text("~/.claude.json")


def test_convert_starts_no_record_and_refills_a_missing_file(project):
    put(project, CURSOR, b=npx("b"))
    project.run("convert", "--write")
    assert not project.path(LOCK).exists()
    settled(project)
    project.path(HUB).unlink()
    project.run("convert", "--write")
    assert project.servers() == {"b": npx("b")}


def test_a_teammates_own_stale_file_brings_nothing_back(project):
    project.track()
    put(project, CURSOR, b=npx("b"), d=npx("d"), f=npx("f"))
    project.run("setup", "--yes")
    stale = project.text(CURSOR)
    put(project, HUB, b=None, d=npx("d", 2))
    project.git("add", HUB, LOCK)
    project.git("commit", "-qm", "change")
    project.git("clone", "-q", ".", "../clone")
    project.root = project.root.with_name("clone")
    project.write(CURSOR, stale)
    for _ in range(2):
        assert project.run("setup", "--yes").code == 0
        assert project.servers() == {"d": npx("d", 2), "f": npx("f")}
    settled(project)
    assert project.servers(CURSOR) == project.servers() == {"d": npx("d", 2), "f": npx("f")}


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
@pytest.mark.parametrize("fields", [{"env": {"MODE": "${MODE}"}}, {"timeout": 300_000}], ids=["forwarded", "timeout"])
def test_the_files_that_sync_wrote_are_in_no_conflict(project, command, fields):
    put(project, HUB, b=npx("b", **fields))
    settled(project, "--to", "vscode,cursor,codex")
    result = project.run(*command)
    assert ("conflict" in result.said, project.servers()) == (False, {"b": npx("b", **fields)}), result.said


def test_a_variable_that_one_source_only_forwards_is_no_conflict(project):
    put(project, CURSOR, b=npx("b", env={"MODE": "${env:MODE}"}))
    project.write(CODEX, '[mcp_servers.b]\ncommand = "npx"\nargs = ["b@1"]\nenv_vars = ["MODE"]\n')
    assert project.run("convert", "--write").code == 0
    assert project.servers() == {"b": npx("b", env={"MODE": "${MODE}"})}


@pytest.mark.parametrize("command", COMMANDS[:2], ids=" ".join)
def test_a_new_switch_counts_though_an_earlier_source_lacks_it(synced, command):
    edit(synced, CODEX, '["b@1"]', '["b@1"]\nenabled = false')
    synced.run(*command)
    assert synced.read(SETTINGS)["disabledMcpjsonServers"] == ["b"]


def test_setup_records_no_agreement_on_a_rule_that_the_source_lacks(project):
    put(project, HUB, b=npx("b"), d=npx("d"))
    project.write(SETTINGS, {"permissions": {"deny": ["mcp__b__drop"]}})
    set_up(project)
    put(project, CURSOR, b=None)
    settled(project, "--prefer", "claude-code")
    assert (list(project.servers()), list(project.servers(CURSOR))) == (["b", "d"], ["d"])
