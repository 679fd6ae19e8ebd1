"""What `setup` does weeks after the first run."""

import re

import pytest

from tests.setup.team import ROTATED, TOKEN, clone, editors, private, program, servers, set_up, started
from tests.support.project import Project

pytestmark = pytest.mark.usefixtures("installed")

OWN = "~/.cursor/mcp.json"

STATE = "~/.claude.json"


def with_a_server_of_ones_own(project, *args):
    project.git("init", "-q")
    project.write(".gitignore", ".cursor/\n")
    project.write(".cursor/mcp.json", servers(gh=program(*args, API_KEY=TOKEN)))
    project.run("setup", "--yes")


def edit_local_entries(project, change):
    state = project.read(STATE)
    change(state["projects"][project.root.as_posix()]["mcpServers"])
    project.write(STATE, state)


def test_a_stale_source_brings_back_no_server_and_fails_none(project):
    editors(project)
    project.run("setup", "--yes")
    shared = project.servers()
    del shared["gh"]
    shared["plain"]["args"].append("--v2")
    project.write(".mcp.json", servers(**shared))
    said = project.run("setup", "--yes").said
    assert (project.servers(), private(project), "conflict" in said) == (shared, {}, False)


def test_a_local_server_that_the_user_removed_stays_away(project):
    with_a_server_of_ones_own(project)
    edit_local_entries(project, dict.clear)
    project.run("setup", "--yes")
    assert private(project) == {}


def test_a_server_that_a_pull_switches_off_loses_its_pointer_and_stays_off(project):
    teammate = clone(project)
    teammate.run("setup", "--yes")
    teammate.write(".claude/settings.json", {"disabledMcpjsonServers": ["gh"]})
    teammate.run("setup", "--yes")
    assert (private(teammate), teammate.read(".claude/settings.local.json")["disabledMcpjsonServers"]) == ({}, ["gh"])


def test_what_the_user_added_to_a_pointer_stays(project):
    with_a_server_of_ones_own(project)
    edit_local_entries(project, lambda entries: entries["gh"].update(env={"MODE": "debug"}, timeout=5000))
    before = private(project)
    project.run("setup", "--yes")
    assert private(project) == before


def test_ones_own_server_moves_with_the_folder(project):
    with_a_server_of_ones_own(project, project.write("data.txt", "").as_posix())
    project.path(".cursor/mcp.json").unlink()
    moved = Project(project.root.rename(project.root.with_name("moved")), project.home)
    assert "migrate setup" in moved.run("doctor").said
    assert moved.run("setup", "--yes").code == 0
    assert (started(moved), private(project)) == (f"{TOKEN} {moved.root.as_posix()}/data.txt", {})
    assert "migrate setup" not in moved.run("doctor").said


def test_after_git_init_nothing_personal_can_be_committed(project):
    set_up(project, gh=program(API_KEY="${KEY}"))
    project.git("init", "-q")
    project.run("setup", "--yes")
    assert (".claude" in project.git("status", "--porcelain").stdout, started(project)) == (False, TOKEN)


def test_a_key_that_changed_in_a_conflicting_source_is_named_and_not_taken(project):
    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=TOKEN)))
    project.run("setup", "--yes")
    project.write(".cursor/mcp.json", servers(gh=program("--mine", API_KEY=ROTATED)))
    said = project.run("setup", "--yes").said
    assert ("migrate secret set MCP_GH_API_KEY" in said, "--on-conflict" in said) == (True, False)
    assert started(project) == TOKEN


def test_the_plan_hides_an_unsure_value_but_not_what_decides_what_runs(project):
    project.write(".mcp.json", servers(a=program(THING="Zq1hunter", NODE_OPTIONS="--require Zq2other")))
    said = project.run("setup").said
    assert ("Zq1hunter" in said, "Zq2other" in said) == (False, True)


def test_what_the_user_restricted_for_themselves_follows_a_rename(project):
    local = ".claude/settings.local.json"
    key = project.root.as_posix()

    def share(**packages):
        entries = {name: {"command": "npx", "args": [package]} for name, package in packages.items()}
        project.write(".mcp.json", servers(**entries))
        return project.run("setup", "--yes")

    share(db="db@1", web="web@1", mail="mail@1", old="old@1")
    rules = {"deny": ["mcp__db__drop", "mcp__old__drop"], "allow": ["mcp__db__read"]}
    project.write(local, {"permissions": rules, "disabledMcpjsonServers": ["web"]})
    project.write(STATE, {"projects": {key: {"disabledMcpServers": ["mail"]}}})
    said = share(store="db@2", site="web@1", post="mail@1", unrelated="other@1").said
    assert re.findall(r"You have restricted (\w+), which is gone", said) == ["old"]
    settings = project.read(local)
    assert settings["permissions"] == rules | {"deny": [*rules["deny"], "mcp__store__drop"]}
    assert settings["disabledMcpjsonServers"] == ["web", "site"]
    assert project.read(STATE)["projects"][key]["disabledMcpServers"] == ["mail", "post"]

    project.write(local, settings | {"permissions": rules})
    project.run("setup", "--yes")
    assert project.read(local)["permissions"] == rules


def test_a_server_that_the_user_switched_off_in_a_session_is_no_failure(project):
    project.write(".mcp.json", servers(db=program()))
    project.write(STATE, {"projects": {project.root.as_posix(): {"disabledMcpServers": ["db"]}}})
    result = project.run("setup", "--yes")
    assert (result.code, "Switched off in /mcp, and left so: db" in result.said) == (0, True)


def test_the_users_own_rules_are_not_taken_for_a_projects_in_the_home_folder(project):
    project.write("~/.cursor/mcp.json", servers(db=program()))
    project.write("~/.claude/settings.json", {"permissions": {"deny": ["mcp__db__drop"]}})
    result = project.run("setup", "--yes", cwd="~/.")
    assert (result.code, "git init" in result.said) == (0, False)


def test_a_users_server_that_was_synced_follows_its_source_once_its_token_is_stored(project):
    source = "~/.cursor/mcp.json"
    project.write(source, servers(gh=program("v1", API_KEY=TOKEN)))
    project.run("sync", "--scope", "user", "--to", "cursor", "--write")
    project.run("setup", "--yes")
    assert "already there (as `setup` took it over)" in project.run("convert", project.path(source)).said
    project.write(source, servers(gh=program("v2", API_KEY=TOKEN)))
    assert project.run("setup", "--yes").code == 0
    assert started(project) == f"{TOKEN} v2"


@pytest.mark.parametrize(("source", "scope"), [(".cursor/mcp.json", "local"), ("~/.cursor/mcp.json", "user")])
def test_an_own_server_that_its_client_no_longer_has_stays_and_is_named(project, source, scope):
    project.git("init", "-q")
    project.write(".gitignore", ".cursor\n")
    project.write(source, servers(gh=program(API_KEY=TOKEN), other=program()))
    for _ in range(2):
        assert "mcp remove" not in project.run("setup", "--yes").said
    said = project.run("convert", project.path(source), "--scope", scope).said
    assert "already there (as `setup` took it over)" in said
    project.write(source, servers(hub=program(API_KEY=ROTATED), other=program()))
    said = project.run("setup", "--yes").said
    assert (f"claude mcp remove gh --scope {scope}" in said, said.count("mcp remove")) == (True, 1)
    assert started(project) == TOKEN
    project.path(source).unlink()
    assert f"claude mcp remove other --scope {scope}" in project.run("setup", "--yes").said


def test_a_restricted_server_that_is_gone_before_the_first_record_is_named(project):
    project.write(".mcp.json", servers(store=program("a"), web=program("b")))
    own = {"enabledMcpjsonServers": ["db", "web", "old"], "permissions": {"deny": ["mcp__db__drop"]}}
    project.write(".claude/settings.local.json", own)
    said = project.run("setup", "--yes").said
    assert re.findall(r"You have restricted .*? that too", said) == [
        "You have restricted db, which is gone. If store took its place, restrict that too"
    ]


@pytest.mark.parametrize("changed", ["one", "two"])
def test_a_new_token_for_one_of_two_servers_that_began_with_the_same_reaches_that_one_alone(project, changed):
    tokens = {"one": TOKEN, "two": TOKEN}
    project.git("init", "-q")
    for _ in range(2):
        project.write(".cursor/mcp.json", servers(**{name: program(name, API_KEY=tokens[name]) for name in tokens}))
        said = project.run("setup", "--yes").said
        tokens[changed] = ROTATED
    assert f"give {changed} another variable" in said
    project.run("setup", "--yes")
    for name, token in tokens.items():
        assert started(project, name) == f"{token} {name}"


def test_a_token_that_differs_between_two_clients_is_named(project):
    project.git("init", "-q")
    project.write(".vscode/mcp.json", {"servers": {"gh": program(API_KEY=TOKEN)}})
    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=TOKEN)))
    assert "has another" not in project.run("setup", "--yes").said
    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=ROTATED)))
    assert ".cursor/mcp.json has another MCP_GH_API_KEY" in project.run("setup", "--yes").said


@pytest.mark.parametrize(("source", "scope"), [(".cursor/mcp.json", "local"), ("~/.cursor/mcp.json", "user")])
def test_convert_compares_a_server_with_the_one_that_a_pointer_starts(project, source, scope):
    project.git("init", "-q")
    project.write(source, servers(gh=program("v1", API_KEY=TOKEN)))
    project.run("setup", "--yes")
    convert = ("convert", project.path(source), "--scope", scope)
    assert "already there" in project.run(*convert).said
    project.write(source, servers(gh=program("v2", API_KEY=TOKEN)))
    result = project.run(*convert, "--check")
    assert (result.code, "differs in `args`." in result.said) == (1, True)
    project.run(*convert, "--on-conflict", "replace", "--write")
    assert '"v2"' in project.path("~/.claude.json").read_text()


@pytest.mark.parametrize(("source", "version"), [(".cursor/mcp.json", "v1"), (".cursor/mcp.json", "v2"), (OWN, "v1")])
def test_convert_says_that_a_sources_new_token_does_not_replace_the_stored_one(project, source, version):
    project.git("init", "-q")
    project.write(source, servers(gh=program("v1", API_KEY=TOKEN)))
    project.run("setup", "--yes")
    project.write(source, servers(gh=program(version, API_KEY=ROTATED)))
    said = project.run("convert", project.path(source), "--on-conflict", "replace", "--write").said
    assert "gh keeps its stored MCP_GH_API_KEY. `migrate setup` takes a newer one" in said


def test_convert_says_how_a_replaced_pointer_gets_its_values_again(project):
    project.write(OWN, servers(gh=program("v1", API_KEY="${env:KEY}")))
    project.run("secret", "set", "KEY", "--user", stdin=TOKEN)
    project.run("setup", "--yes")
    project.write(OWN, servers(gh=program("v2", API_KEY="${env:KEY}")))
    said = project.run("convert", project.path(OWN), "--on-conflict", "replace", "--write").said
    assert "To give it those again, run: migrate setup" in said
    project.run("setup", "--yes")
    assert started(project) == f"{TOKEN} v2"


@pytest.mark.parametrize("left", ["one", "two"])
@pytest.mark.parametrize("parts_first", [False, True])
def test_a_server_that_no_source_has_any_more_keeps_its_token(project, left, parts_first):
    def set_up_with(**tokens):
        project.write(OWN, servers(**{name: program(name, API_KEY=token) for name, token in tokens.items()}))
        project.run("setup", "--yes")

    tokens = {"one": TOKEN, "two": ROTATED}
    set_up_with(one=TOKEN, two=TOKEN)
    if parts_first:
        set_up_with(**tokens)
    set_up_with(**{left: tokens[left]})
    assert started(project, "one") == f"{TOKEN} one"
    assert started(project, "two") == f"{ROTATED if parts_first or left == 'two' else TOKEN} two"


def test_a_renamed_server_with_a_pointer_is_not_added_without_its_deny_rule(project):
    project.write(OWN, servers(gh=program(API_KEY=TOKEN)))
    project.run("setup", "--yes")
    project.write("~/.claude/settings.json", {"permissions": {"deny": ["mcp__gh__delete"]}})
    project.write(OWN, servers(hub=program(API_KEY=TOKEN)))
    for command in (["sync", "--scope", "user", "--write"], ["setup", "--yes"]):
        assert "claude mcp remove gh --scope user" in project.run(*command).said
        assert list(project.servers("~/.claude.json")) == ["gh"]

    project.write("~/.claude.json", servers())
    project.run("setup", "--yes")
    assert started(project, "hub") == TOKEN


def test_sync_says_that_it_leaves_a_stored_header_alone(project):
    entry = {"url": "https://tracker.test/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}
    project.write(OWN, servers(tracker=entry))
    project.run("setup", "--yes")
    assert "tracker keeps its stored values" in project.run("sync", "--scope", "user").said
