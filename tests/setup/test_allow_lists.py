"""`setup` keeps an allow list and the local copy, and `doctor` says when either has fallen behind."""

import pytest

from tests.convert.test_restrictions import DB, DROP, LOCAL, RECORD, SHARED, denied, denying, servers
from tests.setup.team import TOKEN
from tests.support.clinic import odd

GEMINI = ".gemini/settings.json"
ALL = "mcp__db__*"


def offering(*names, **plan):
    return odd(tools=[{"name": name, "inputSchema": {"type": "object"}} for name in names], **plan)


def causes(project, *options, cwd="."):
    report = project.run("doctor", "--format", "json", *options, cwd=cwd).json
    ours = ("copy-missing", "copy-stale", "only-in-root", "tools-not-listed", "new-tools", "unkept-allow-list")
    return [cause for cause in ours if repr(cause) in str(report)]


@pytest.fixture
def repository(project):
    project.git("init", "-q")
    return project


def test_without_consent_nothing_starts_and_every_tool_is_denied(project):
    record = project.path("started")
    project.write(GEMINI, servers(db=offering("query", "drop", record=str(record)) | {"includeTools": ["query"]}))
    result = project.run("setup", "--yes")
    assert (result.code, denied(project, SHARED), record.exists()) == (1, [ALL], False)
    assert "all its tools are denied until it connects. Run: migrate setup --connect" in result.said
    assert causes(project) == ["tools-not-listed"]

    assert project.run("setup", "--yes", "--connect").code == 0
    assert denied(project, SHARED) == [DROP]
    assert project.read(SHARED)[RECORD] == {"version": 1, "allowLists": {"db": {"tools": ["query"]}}}
    assert project.run("convert", "--check").code == 0
    assert causes(project, "--connect", "--server", "db") == []


def test_one_undo_takes_back_both_writes(repository):
    lists = {"includeTools": ["query(sql)", "list_*", "wipe"], "excludeTools": ["wipe"]}
    repository.write(GEMINI, servers(db=offering("query", "list_all", "wipe", "drop", "a.b") | lists))
    before = repository.snapshot()
    assert repository.run("setup", "--yes", "--connect").code == 0
    assert denied(repository, SHARED) == denied(repository, LOCAL) == ["mcp__db__wipe", DROP, "mcp__db__a_b"]
    repository.run("undo", "--write")
    assert repository.snapshot() == before


@pytest.mark.parametrize("plan", [{"exit": 1}, {"tools": None}, {"tools": []}], ids=["exits", "fails", "lists none"])
def test_a_server_that_names_no_tools_keeps_them_all_denied(project, plan):
    project.write(GEMINI, servers(db=odd(**plan) | {"includeTools": ["query"]}))
    assert project.run("setup", "--yes", "--connect").code == 1
    assert denied(project, SHARED) == [ALL]


def test_a_rule_of_the_teams_own_against_all_tools_stays(project):
    project.write(SHARED, denying(ALL))
    project.write(GEMINI, servers(db=offering("query", "drop") | {"includeTools": ["query"]}))
    project.run("setup", "--yes", "--connect")
    assert ALL in denied(project, SHARED)


def test_a_server_with_a_private_value_is_listed_through_its_pointer(project):
    project.write(GEMINI, servers(db=offering("query", "drop", env={"API_KEY": TOKEN}) | {"includeTools": ["query"]}))
    project.run("setup", "--yes", "--connect")
    assert (denied(project, SHARED), causes(project)) == ([DROP], [])
    project.write(SHARED, project.read(SHARED) | denying())
    project.path(LOCAL).write_text("{}")
    assert causes(project, "--connect", "--server", "db") == ["new-tools"]


def test_another_scopes_server_of_that_name_does_not_answer_for_it(project):
    project.write("~/.claude.json", {"projects": {project.root.as_posix(): servers(db=offering("query"))}})
    project.write(GEMINI, servers(db=offering("query", "drop") | {"includeTools": ["query"]}))
    assert project.run("setup", "--yes", "--connect").code == 1
    assert denied(project, SHARED) == [ALL]


def test_a_server_that_already_loads_keeps_its_tools_until_they_are_listed(project):
    project.write(".mcp.json", servers(db=offering("query", "drop") | {"includeTools": ["query"]}))
    result = project.run("setup", "--yes")
    assert (result.code, denied(project, SHARED)) == (1, [])
    assert "its other tools are on offer too" in result.said
    assert project.run("setup", "--yes", "--connect").code == 0
    assert (denied(project, SHARED), project.run("check").code) == ([DROP], 0)


def test_an_entry_that_is_skipped_is_repaired_with_its_tools_denied(project):
    project.write(".mcp.json", servers(db={"type": "http", "url": "https://db.test/mcp", "tools": ["query"]}))
    project.run("setup", "--yes")
    assert (denied(project, SHARED), "tools" in project.servers()["db"]) == ([ALL], False)


def test_a_users_server_has_its_list_in_the_users_settings(project):
    project.write(f"~/{GEMINI}", servers(db=offering("query", "drop") | {"includeTools": ["query"]}))
    project.run("setup", "--yes", "--connect")
    assert (denied(project, "~/.claude/settings.json"), denied(project, SHARED)) == ([DROP], [])


def test_doctor_names_a_tool_that_has_appeared_and_setup_denies_it(project):
    project.write(SHARED, denying(DROP, **{RECORD: {"version": 1, "allowLists": {"db": {"tools": ["query"]}}}}))
    project.write(".mcp.json", servers(db=offering("query", "drop", "wipe")))
    assert "neither on its allow list nor denied: wipe." in project.run("doctor", "--connect", "--server", "db").said
    project.run("setup", "--yes", "--connect")
    assert denied(project, SHARED) == [DROP, "mcp__db__wipe"]


def test_a_source_does_not_widen_the_recorded_list(project):
    project.write(SHARED, denying(DROP, **{RECORD: {"version": 1, "allowLists": {"db": {"tools": ["query"]}}}}))
    project.write(GEMINI, servers(db=offering("query", "drop", "wipe") | {"includeTools": ["query", "drop", "wipe"]}))
    assert "The source allows drop, wipe of db" in project.run("setup", "--yes", "--connect").said
    assert denied(project, SHARED) == [DROP, "mcp__db__wipe"]


def test_a_teammates_copy_follows_the_shared_file(repository):
    repository.write(".mcp.json", servers(db=DB, old=DB | {"args": ["old"]}))
    repository.write(SHARED, denying(DROP, disabledMcpjsonServers=["old"]))
    repository.git("add", "-A")
    repository.git("commit", "-qm", "Share")
    assert causes(repository) == ["copy-missing"]
    repository.run("setup", "--yes")
    assert (denied(repository, LOCAL), repository.read(LOCAL)["disabledMcpjsonServers"]) == ([DROP], ["old"])
    assert (causes(repository), repository.git("status", "--short").stdout) == ([], "")

    repository.write(SHARED, {})
    assert causes(repository) == ["copy-stale"]
    repository.run("setup", "--yes")
    local = repository.read(LOCAL)
    assert (denied(repository, LOCAL), local["disabledMcpjsonServers"], RECORD in local) == ([], [], False)
    assert local["enabledMcpjsonServers"] == ["db", "old"]


def test_a_shared_file_in_the_middle_of_a_merge_lifts_nothing(repository):
    repository.write(".mcp.json", servers(db=DB))
    repository.write(SHARED, denying(DROP))
    repository.run("setup", "--yes")
    repository.write(SHARED, "<<<<<<< HEAD\n")
    repository.run("setup", "--yes")
    assert (denied(repository, LOCAL), causes(repository)) == ([DROP], [])


def test_outside_a_repository_doctor_warns_in_a_subdirectory(project):
    project.write(".mcp.json", servers(db=DB))
    project.write(SHARED, denying(DROP))
    project.path("sub").mkdir()
    assert (causes(project), causes(project, cwd="sub")) == ([], ["only-in-root"])


def test_a_server_that_the_source_switches_off_later_is_switched_off_once(project):
    project.write(".cursor/mcp.json", servers(db=DB))
    project.run("setup", "--yes")
    project.write(".cursor/mcp.json", servers(db=DB | {"disabled": True}))
    assert project.run("convert", "--check").code == 1
    project.run("setup", "--yes")
    assert project.read(SHARED)["disabledMcpjsonServers"] == ["db"]
    assert project.run("convert", "--check").code == 0

    project.write(SHARED, {})
    assert "switched off here, but Claude Code has it" in project.run("setup", "--yes").said
    assert project.read(SHARED) == {}


def test_with_no_record_a_server_that_is_off_only_in_the_source_is_named(project):
    project.write(".cursor/mcp.json", servers(db=DB | {"disabled": True}))
    project.write(".mcp.json", servers(db=DB))
    assert "disabled (here, but on in Claude Code)" in project.run("convert", "--write").said
    assert not project.path(SHARED).exists()
    project.run("convert", "--write", "--include-disabled")
    assert project.read(SHARED)["disabledMcpjsonServers"] == ["db"]


def test_the_rules_for_an_allow_list_do_not_hold_back_the_sources_next_change(project):
    entry = offering("read", "write", "drop") | {"includeTools": ["read", "write"], "excludeTools": ["write"]}
    project.write(GEMINI, servers(db=entry))
    project.run("setup", "--yes", "--connect")
    assert "already there" in project.run("convert", "--check").said
    project.write(GEMINI, servers(db=entry | {"args": [*entry["args"], "--v2"]}))
    assert project.run("convert", "--write", "--on-conflict", "replace").code == 0
    assert project.servers()["db"]["args"][-1] == "--v2"


def test_doctor_names_a_server_that_was_converted_without_its_list(project):
    project.write(GEMINI, servers(db=offering("query", "drop") | {"includeTools": ["query"]}))
    project.run("convert", "--write", "--ignore", "allowed-tools")
    assert causes(project) == ["unkept-allow-list"]
    project.run("setup", "--yes", "--connect")
    assert causes(project) == []
