"""The deny rules that keep an allow list in Claude Code are no blocks for another client to take."""

import pytest

from tests.sync.support import CODEX, HUB, SETTINGS, conflict, edit, in_codex, npx, put, settled

RECORD = "claude-mcp-migrate"


@pytest.fixture
def limited(project):
    """As `setup --connect` leaves a server that offers `read`, `write` and `drop`."""
    put(project, HUB, db=npx("db"))
    project.write(CODEX, '[mcp_servers.db]\ncommand = "npx"\nargs = ["db@1"]\nenabled_tools = ["read"]\n')
    record = {"version": 1, "allowLists": {"db": {"tools": ["read"]}}}
    project.write(SETTINGS, {RECORD: record, "permissions": {"deny": ["mcp__db__write", "mcp__db__drop"]}})
    settled(project)
    return project


def test_a_wider_list_changes_no_file_and_names_the_steps(limited):
    edit(limited, CODEX, '["read"]', '["read", "write"]')
    before = limited.text(CODEX), limited.text(SETTINGS)
    assert f"{CODEX} allows write of db, but the list under `{RECORD}`" in settled(limited).said
    assert (limited.text(CODEX), limited.text(SETTINGS)) == before


def test_a_rule_against_a_listed_tool_still_carries_over(limited):
    edit(limited, SETTINGS, '"mcp__db__write"', '"mcp__db__read", "mcp__db__write"')
    settled(limited)
    assert "read" in in_codex(limited)["db"]["disabled_tools"]


def test_a_deleted_list_lifts_no_rule_until_the_recorded_one_is_gone_too(limited):
    edit(limited, CODEX, 'enabled_tools = ["read"]\n', "")
    assert "To allow every tool, remove that list" in conflict(limited, "--prefer", "codex")
    limited.write(SETTINGS, {"permissions": limited.read(SETTINGS)["permissions"]})
    settled(limited, "--prefer", "codex")
    assert limited.read(SETTINGS)["permissions"]["deny"] == []


def test_a_rename_moves_the_list_and_its_rules(limited):
    edit(limited, CODEX, "servers.db", "servers.store")
    settled(limited)
    assert limited.read(SETTINGS) == {
        RECORD: {"version": 1, "allowLists": {"store": {"tools": ["read"]}}},
        "permissions": {"deny": ["mcp__store__write", "mcp__store__drop"]},
    }
    assert "warning" not in settled(limited).said
