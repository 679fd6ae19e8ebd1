"""A slip of the hand, or the order of commands, lifts no restriction and loses no value."""

import pytest

from tests.sync.support import CODEX, CURSOR, GEMINI, HUB, SECRET, SETTINGS, conflict, edit, in_codex, npx, put, settled

RULES = {"permissions": {"deny": ["mcp__b__drop"]}, "disabledMcpjsonServers": ["d"]}


@pytest.fixture
def restricted(synced):
    synced.write(SETTINGS, RULES)
    settled(synced, "--to", "cursor,codex,gemini")
    return synced


@pytest.mark.parametrize("text", [None, "", "{}"])
def test_lost_settings_lift_nothing(restricted, text):
    restricted.path(SETTINGS).unlink()
    if text is not None:
        restricted.write(SETTINGS, text)
    assert "is now missing or empty" in conflict(restricted)
    settled(restricted, "--prefer", "codex")
    assert restricted.read(SETTINGS) == RULES


def test_a_preference_lifts_them_and_says_so(restricted):
    restricted.write(SETTINGS, {})
    assert "lifts a restriction" in settled(restricted, "--prefer", "claude-code").said
    assert in_codex(restricted)["b"] == npx("b")


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        (SETTINGS, "permissions", "permission"),
        (SETTINGS, "disabledMcpjsonServers", "disabledMcpJsonServers"),
        (CODEX, "disabled_tools", "disable_tools"),
        (CODEX, "enabled", "enable"),
        (GEMINI, "excludeTools", "excludedTools"),
        (GEMINI, "excluded", "exclude"),
        (GEMINI, "args", "arg"),
    ],
)
def test_a_misspelt_key_is_no_edit(restricted, name, right, wrong):
    edit(restricted, name, right, wrong)
    assert f"reads no `{wrong}`" in conflict(restricted)


@pytest.mark.parametrize("command", [["convert", "--write"], ["setup", "--yes"]])
def test_a_rename_is_left_to_sync(restricted, command):
    edit(restricted, GEMINI, '"d": {', '"e": {')
    result = restricted.run(*command)
    assert (result.code, list(restricted.servers())) == (1, ["b", "d", "f"])
    settled(restricted)
    assert restricted.read(SETTINGS)["disabledMcpjsonServers"] == ["e"]


def test_a_rule_that_a_merge_left_under_the_old_name_is_named(synced):
    edit(synced, HUB, '"b":', '"c":')
    assert "still restricts" not in settled(synced).said
    synced.write(SETTINGS, {"permissions": {"deny": ["mcp__b__drop"]}})
    assert "b: .claude/settings.json still restricts this server" in settled(synced).said


@pytest.mark.parametrize(
    ("client", "file", "settings", "is_named"),
    [
        ("gemini", GEMINI, {"mcp": {"excluded": ["b"]}}, True),
        ("gemini", GEMINI, {"mcp": {"allowed": ["b", "c", "d", "f"]}}, False),
        ("gemini", GEMINI, {"mcp": {"allowed": ["c", "d", "f"]}, "theme": "blue"}, False),
        ("opencode", "opencode.json", {"tools": {"b_drop": False}}, True),
        ("opencode", "opencode.json", {"tools": {"bash": False}}, False),
    ],
)
def test_so_is_one_in_a_clients_settings(synced, client, file, settings, is_named):
    settled(synced, "--to", client)
    edit(synced, HUB, '"b":', '"c":')
    settled(synced)
    synced.write(file, synced.read(file) | settings)
    assert (f"b: {file} still restricts this server" in settled(synced).said) == is_named


def test_a_rule_for_a_longer_name_is_not_one_for_the_old_name(project):
    put(project, HUB, db=npx("db"))
    project.write(SETTINGS, {"permissions": {"deny": ["mcp__db__drop"]}})
    settled(project, "--to", "opencode")
    edit(project, HUB, '"db":', '"db_test":')
    settled(project)
    assert project.read("opencode.json")["tools"] == {"db_test_drop": False}
    assert "still restricts" not in settled(project).said


def test_a_branch_without_the_server_takes_no_token_from_an_ignored_file(project):
    project.write(".gitignore", ".cursor/\n")
    put(project, HUB, b=npx("b", env={"TOKEN": "${TOKEN}"}), d=npx("d"))
    project.track()
    settled(project, "--to", "cursor")
    edit(project, CURSOR, "${env:TOKEN}", SECRET)
    settled(project)
    put(project, HUB, b=None)
    assert "holds values of your own" in settled(project).said
    assert SECRET in project.text(CURSOR)
    settled(project, "--prefer", "claude-code")
    assert list(project.servers(CURSOR)) == ["d"]


def test_what_goes_with_a_server_that_is_taken_out_is_named(synced):
    put(synced, CURSOR, b=npx("b", autoApprove=True))
    synced.write(SETTINGS, RULES)
    assert "brings back its `autoApprove`" in settled(synced).said


SIGNS_IN = {"url": "https://a.test/mcp", "auth": {"CLIENT_ID": "x", "CLIENT_SECRET": "Zq7vK2mXw9Lp4TbR"}}


@pytest.mark.parametrize("entry", [SIGNS_IN, npx("r", env={"TOKEN": SECRET})])
def test_switching_a_server_off_and_on_loses_no_secret(synced, entry):
    put(synced, CURSOR, r=entry)
    settled(synced)
    synced.write(SETTINGS, {"disabledMcpjsonServers": ["r"]})
    result = synced.run("sync", "--write")
    assert result.code == 1
    assert "holds a secret, so it stays" in result.said
    synced.write(SETTINGS, {"disabledMcpjsonServers": []})
    settled(synced)
    assert synced.servers(CURSOR)["r"] == entry
    synced.write(SETTINGS, {"disabledMcpjsonServers": ["r"]})
    settled(synced, "--prefer", "claude-code")
    assert "r" not in synced.servers(CURSOR)


def test_a_removal_takes_no_client_secret_from_an_ignored_file(project):
    project.write(".gitignore", ".cursor/\n")
    oauth = {"clientId": "x", "callbackPort": 8787}
    put(project, HUB, r={"type": "http", "url": SIGNS_IN["url"], "oauth": oauth}, d=npx("d"))
    project.track()
    put(project, CURSOR, r=SIGNS_IN)
    settled(project)
    put(project, HUB, r=None)
    settled(project)
    assert project.servers(CURSOR)["r"] == SIGNS_IN
