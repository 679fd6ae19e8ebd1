"""What a change means for the values that `setup` has stored, and which variables are left to set."""

from unittest import mock

import pytest

from migrate.workspace.session import Session
from tests.sync.support import CURSOR, HUB, SECRET, edit, npx, put, settled

HELD_BACK = "is held back from a"
REMOTE = {"url": "https://a.test/v1", "headers": {"Authorization": f"Bearer {SECRET}"}}
LOCAL = {"command": "npx", "args": ["a@1", "https://a.test/v1"], "env": {"API_KEY": SECRET}}


@pytest.fixture(params=[REMOTE, LOCAL], ids=["remote", "local"])
def stored(project, installed, request):
    put(project, CURSOR, a=request.param)
    assert project.run("setup", "--yes").code == 0
    return project


@pytest.mark.parametrize("command", [["sync"], ["convert", "--on-conflict", "replace"]])
@pytest.mark.parametrize(("old", "new", "is_held"), [("a.test", "b.test", True), ("/v1", "/v2", False)])
def test_only_another_host_holds_the_token_back(stored, command, old, new, is_held):
    edit(stored, CURSOR, old, new)
    for flags in ([], ["--write"]):
        said = stored.run(*command, *flags).said
        assert (HELD_BACK in said) == is_held
        assert "Variables to set" not in said and SECRET not in said
    assert new in stored.text(HUB)


def test_a_fix_that_holds_the_token_back_says_so(stored):
    edit(stored, HUB, "https://a.test/v1", "https://b.test/v1")
    put(stored, HUB, a=stored.servers()["a"] | {"timeout": "60000"})
    assert HELD_BACK in stored.run("fix", "--write").said


def test_another_client_needs_the_variable_in_its_own_environment(stored):
    said = settled(stored, "--to", "vscode").said
    assert "For VS Code, set MCP_A_" in said
    assert "settings.json" not in said and "store it" not in said and HELD_BACK not in said
    edit(stored, CURSOR, "/v1", "/v2")
    assert "set MCP_A_" not in settled(stored).said


@pytest.mark.parametrize("is_exported", [False, True])
def test_claude_code_is_said_to_lack_only_what_it_lacks(project, monkeypatch, is_exported):
    if is_exported:
        monkeypatch.setenv("B_KEY", "value")
    put(project, CURSOR, b=npx("b", env={"KEY": "${env:B_KEY}"}))
    said = settled(project).said
    assert ("Variables to set" in said) != is_exported
    assert "For Cursor" not in said


def test_many_changed_servers_do_not_each_read_the_project(stored):
    def sessions_for(count):
        entries = {f"s{number}": {"command": "x", "args": ["${env:KEY}"]} for number in range(count)}
        put(stored, HUB, **entries)
        with mock.patch.object(Session, "__init__", autospec=True, side_effect=Session.__init__) as opened:
            assert "${KEY}" in stored.run("fix").out
        return opened.call_count

    assert 0 < sessions_for(2) == sessions_for(9)
