"""A server that one side renames keeps all that the others say of it."""

import pytest

from tests.sync.support import CODEX, CURSOR, GEMINI, HUB, SETTINGS, conflict, edit, in_codex, npx, put, settled

OWN = """# The database.
[mcp_servers.db]  # Ours.
url = "https://db.test/mcp"
disabled_tools = ["a.b"]
startup_timeout_sec = 20
tool_timeout_sec = 90

[mcp_servers.db.oauth]
callback_port = 4000

[mcp_servers.web]
command = "web"
"""


@pytest.mark.parametrize("where", [HUB, CODEX, GEMINI])
def test_a_rename_keeps_the_other_sides_fields_and_moves_the_rules(project, where):
    project.write(CODEX, OWN)
    project.write(SETTINGS, {"permissions": {"allow": ["mcp__db__read"]}})
    settled(project, "--to", "codex,gemini")
    before = {name: project.text(name) for name in (HUB, CODEX, GEMINI)}
    spelled = {HUB: ('"db"', '"store"'), GEMINI: ('"db"', '"store"'), CODEX: ("servers.db", "servers.store")}
    edit(project, where, *spelled[where])
    assert "renamed (from db in" in settled(project).said
    for name, text in before.items():
        assert project.text(name) == text.replace(*spelled[name])
    assert project.read(SETTINGS)["permissions"] == {"allow": ["mcp__store__read"], "deny": ["mcp__store__a_b"]}


def test_a_list_of_allowed_tools_stays(synced):
    edit(synced, CODEX, '["b@1"]', '["b@1"]\nenabled_tools = ["read"]')
    edit(synced, CURSOR, '"b":', '"c":')
    assert "Claude Code offers tools that this list lacks" in synced.run("sync", "--write").said
    assert in_codex(synced)["c"]["enabled_tools"] == ["read"]


def test_a_rename_with_a_new_version_keeps_restrictions_and_gains_no_grant(synced):
    synced.write(SETTINGS, {"permissions": {"allow": ["mcp__b__read"], "deny": ["mcp__b__drop"]}})
    settled(synced)
    put(synced, HUB, b=None, c=npx("b", 2))
    settled(synced)
    assert synced.read(SETTINGS)["permissions"] == {"allow": ["mcp__b__read"], "deny": ["mcp__c__drop"]}
    assert in_codex(synced)["c"] == npx("b", 2, disabled_tools=["drop"])
    assert list(synced.servers(CURSOR)) == ["d", "f"]


def test_another_server_in_its_place_inherits_nothing(synced):
    edit(synced, CODEX, '["b@1"]', '["b@1"]\nstartup_timeout_sec = 20')
    put(synced, HUB, b=None, c=npx("c"))
    settled(synced)
    assert (in_codex(synced)["c"], "b" in in_codex(synced)) == (npx("c"), False)


def test_a_twin_that_a_client_never_had_is_no_new_name(project):
    put(project, HUB, dev=npx("db"), prod=npx("db"), web=npx("web"))
    permissions = {"allow": ["mcp__dev__drop"], "deny": ["mcp__prod__drop"]}
    project.write(SETTINGS, {"permissions": permissions})
    settled(project, "--to", "cursor")
    put(project, HUB, dev=None)
    settled(project)
    assert (project.read(SETTINGS)["permissions"], list(project.servers(CURSOR))) == (permissions, ["web"])


def test_a_second_name_beside_the_first_is_a_second_server(synced):
    put(synced, CURSOR, c=npx("b", 2))
    settled(synced)
    assert synced.servers() == {"b": npx("b"), "c": npx("b", 2), "d": npx("d"), "f": npx("f")}


def test_gemini_goes_on_allowing_it(synced):
    synced.write(GEMINI, {"mcp": {"allowed": ["b", "d", "f"]}})
    settled(synced, "--to", "gemini")
    edit(synced, HUB, '"b":', '"c":')
    settled(synced)
    assert "c" in synced.read(GEMINI)["mcp"]["allowed"]
    assert not synced.path(SETTINGS).exists()


@pytest.mark.parametrize(("preferred", "name"), [("claude-code", "x"), ("cursor", "y")])
def test_two_new_names_are_a_conflict(synced, preferred, name):
    edit(synced, HUB, '"b":', '"x":')
    edit(synced, CURSOR, '"b":', '"y":')
    assert "calls b x now, and .cursor/mcp.json y" in conflict(synced)
    settled(synced, "--prefer", preferred)
    assert list(synced.servers()) == list(synced.servers(CURSOR)) == list(in_codex(synced)) == [name, "d", "f"]


def test_renamed_here_and_removed_there(synced):
    edit(synced, HUB, '"b":', '"x":')
    put(synced, CURSOR, b=None)
    for _ in range(2):
        assert "has removed this server" in synced.run("sync", "--write").said
    assert ("x" in synced.servers(), "x" in synced.servers(CURSOR)) == (True, False)


@pytest.mark.parametrize("names", [["team notes"], ["workspace"], ["笔记"], ["a b", "a_b"], ["a b", "a.b"]])
def test_a_server_that_we_renamed_stays_one_server(project, names):
    put(project, CURSOR, **{name: npx(f"p{number}") for number, name in enumerate(names)})
    project.run("setup", "--yes")
    servers = project.servers()
    assert len(servers) == len(names)
    settled(project, "--to", "vscode,codex")
    assert project.run("setup", "--yes").code == project.run("convert", "--check").code == 0
    assert project.servers() == servers
    edit(project, CURSOR, "p0@1", "other@1")
    project.run("setup", "--yes")
    settled(project)
    assert project.servers().keys() == in_codex(project).keys()
    assert len(project.servers()) == len(names)
    assert "other@1" in project.text(HUB)


def test_two_servers_whose_names_become_one_are_a_conflict_in_every_command(project):
    put(project, CURSOR, **{"a b": npx("x")})
    put(project, GEMINI, a_b=npx("y"))
    assert "differ in `args`" in conflict(project)
    result = project.run("convert", "--write")
    assert (result.code, list(project.servers())) == (1, ["a_b"])
    assert "rename one" in result.said


@pytest.mark.parametrize("change", [{"b": npx("new"), "old": npx("b")}, {"b": npx("d"), "d": npx("b")}], ids=str)
def test_restrictions_that_stay_with_a_reused_name_are_a_conflict(synced, change):
    synced.write(SETTINGS, {"permissions": {"deny": ["mcp__b__drop"]}})
    settled(synced)
    put(synced, HUB, **change)
    freed = list(change)[1]
    assert f"[conflict] {freed}: This runs what b ran" in conflict(synced)
    synced.write(SETTINGS, {"permissions": {"deny": [f"mcp__{freed}__drop"]}})
    settled(synced)
    assert in_codex(synced)[freed] == npx("b", disabled_tools=["drop"])


def test_a_preference_accepts_a_reused_name(synced):
    synced.write(SETTINGS, {"permissions": {"deny": ["mcp__b__drop"]}})
    settled(synced)
    put(synced, HUB, b=npx("new"), old=npx("b"))
    settled(synced, "--prefer", "claude-code")
    assert in_codex(synced)["old"] == npx("b")


def test_a_server_that_the_user_switched_off_in_a_session_stays_off(synced):
    key = synced.root.as_posix()
    synced.write("~/.claude.json", {"projects": {key: {"disabledMcpServers": ["b"]}}})
    edit(synced, CURSOR, '"b":', '"c":')
    settled(synced)
    assert synced.read("~/.claude.json") == {"projects": {key: {"disabledMcpServers": ["b", "c"]}}}


def test_a_rule_of_the_users_own_settings_is_copied_for_this_project(synced):
    synced.write("~/.claude/settings.json", {"permissions": {"deny": ["mcp__b__drop"]}})
    edit(synced, CURSOR, '"b":', '"c":')
    settled(synced)
    assert synced.read("~/.claude/settings.json") == {"permissions": {"deny": ["mcp__b__drop"]}}
    assert synced.read(".claude/settings.local.json") == {"permissions": {"deny": ["mcp__c__drop"]}}


def test_each_projects_restrictions_follow_a_server_of_user_scope(project):
    key = project.root.as_posix()
    projects = {key: {"disabledMcpServers": ["d"]}, f"{key}/gone": {}}
    project.write("~/.claude.json", {"mcpServers": {"b": npx("b"), "d": npx("d")}, "projects": projects})
    project.write(SETTINGS, {"permissions": {"deny": ["mcp__b__drop"]}})
    settled(project, "--scope", "user", "--to", "cursor")
    put(project, f"~/{CURSOR}", b=None, d=None, c=npx("b"), e=npx("d"))
    settled(project, "--scope", "user")
    assert project.read("~/.claude.json")["projects"] == projects | {key: {"disabledMcpServers": ["d", "e"]}}
    assert project.read(SETTINGS) == {"permissions": {"deny": ["mcp__b__drop"]}}
    assert project.read(".claude/settings.local.json") == {"permissions": {"deny": ["mcp__c__drop"]}}
