"""What was off in the source stays off: allow lists, the local copy, and the Cursor CLI's deny rules."""

import subprocess

import pytest

SHARED, LOCAL = ".claude/settings.json", ".claude/settings.local.json"
RECORD = "claude-mcp-migrate"
DB = {"command": "db-server"}
CODEX = '[mcp_servers.db]\ncommand = "db-server"\n{}\n[mcp_servers.notes]\ncommand = "notes-server"\n'
DROP = "mcp__db__drop"


def servers(**entries):
    return {"mcpServers": entries}


def denying(*rules, **more):
    return {"permissions": {"deny": list(rules)}, **more}


def denied(project, path):
    return project.read(path).get("permissions", {}).get("deny", []) if project.path(path).exists() else []


def block(project, *tools, name="db", folder="."):
    """Has `fix` move blocked tools into the settings, which also refreshes the copy."""
    project.write(f"{folder}/.mcp.json", servers(**{name: DB | {"disabledTools": list(tools)}}))
    return project.run("fix", f"{folder}/.mcp.json", "--write")


@pytest.fixture
def repository(project):
    project.git("init", "-q")
    return project


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".codex/config.toml", CODEX.format('enabled_tools = ["query"]')),
        (".gemini/settings.json", servers(db=DB | {"includeTools": ["query"]}, notes={"command": "notes-server"})),
        (".github/mcp.json", servers(db=DB | {"tools": ["query"]}, notes={"command": "notes-server", "tools": ["*"]})),
    ],
    ids=["codex", "gemini", "copilot"],
)
def test_a_server_with_an_allow_list_is_left_out_and_the_others_are_written(project, path, content):
    project.write(path, content)
    result = project.run("convert", "--write")
    assert (result.code, list(project.servers())) == (1, ["notes"])
    assert f"To bring in db with only the allowed tools, run: migrate setup --connect {path}" in result.said
    assert project.run("convert", "--write", "--ignore", "allowed-tools").code == 0
    assert list(project.servers()) == ["notes", "db"]
    assert project.run("convert", "--check").code == 1


def test_another_source_does_not_bring_it_in_without_the_list(project):
    project.write(".cursor/mcp.json", servers(db=DB))
    project.write(".codex/config.toml", CODEX.format('enabled_tools = ["query"]'))
    assert project.run("convert", "--write").code == 1
    assert list(project.servers()) == ["notes"]


def test_an_empty_allow_list_denies_every_tool(project):
    project.write(".codex/config.toml", CODEX.format("enabled_tools = []"))
    assert project.run("convert", "--write").code == 0
    assert denied(project, SHARED) == ["mcp__db__*"]


@pytest.mark.parametrize(
    ("tools", "code", "said"),
    [
        ('["query", "list"]', 0, ""),
        ('["query"]', 1, "Each tool but query has to be denied"),
        ('["query", "list", "drop"]', 0, "The source allows drop of db"),
    ],
    ids=["same", "narrower", "wider"],
)
def test_a_list_that_version_1_of_the_record_keeps(project, tools, code, said):
    record = {"version": 1, "allowLists": {"db": {"tools": ["query", "list"]}}}
    project.write(SHARED, denying(DROP, **{RECORD: record}))
    project.write(".codex/config.toml", CODEX.format(f"enabled_tools = {tools}"))
    result = project.run("convert", "--write")
    assert (result.code, "db" in project.servers()) == (code, code == 0)
    assert said in result.said
    assert denied(project, SHARED) == [DROP]


@pytest.mark.parametrize("options", [(), ("--unsafe",)])
@pytest.mark.parametrize(
    ("path", "entry"),
    [
        (".mcp.json", {"httpUrl": "https://db.test/mcp", "includeTools": ["query"]}),
        (".mcp.json", {"type": "http", "url": "https://db.test/mcp", "tools": ["query"]}),
        (".claude/mcp.json", DB | {"includeTools": ["query"]}),
    ],
    ids=["no type", "tools", "misplaced"],
)
def test_fix_does_not_bring_a_server_with_an_allow_list_to_life(project, path, entry, options):
    project.write(path, servers(db=entry))
    before = project.snapshot()
    result = project.run("fix", "--write", *options)
    assert (result.code, project.snapshot()) == (1, before)
    assert "migrate setup" in result.said


def test_both_files_are_written_and_git_ignores_the_copy(repository):
    repository.write(".roo/mcp.json", servers(db=DB | {"disabledTools": ["drop"]}, old=DB | {"disabled": True}))
    assert repository.run("convert", "--write", "--include-disabled").code == 0
    restrictions = denying(DROP, disabledMcpjsonServers=["old"])
    assert repository.read(SHARED) == restrictions
    assert repository.read(LOCAL) == restrictions | {RECORD: {"version": 1, "copied": restrictions}}
    assert "settings.local.json" not in repository.git("status", "--short", "-uall").stdout
    repository.run("undo", "--write")
    assert list(repository.snapshot()) == [".roo/mcp.json"]


def test_a_check_does_not_ask_for_the_copy(repository):
    repository.write(".roo/mcp.json", servers(db=DB | {"disabledTools": ["drop"]}))
    repository.run("convert", "--write")
    repository.path(LOCAL).unlink()
    assert (repository.run("convert", "--check").code, repository.run("check").code) == (0, 0)
    repository.run("convert", "--write")
    assert denied(repository, LOCAL) == [DROP]


def test_the_diff_still_applies(repository):
    repository.write(".mcp.json", servers(db=DB | {"disabledTools": ["drop"]}))
    subprocess.run(["git", "apply"], input=repository.run("fix").out, text=True, cwd=repository.root, check=True)
    assert denied(repository, LOCAL) == [DROP]


def test_a_lifted_rule_leaves_the_copy_and_the_users_own_stay(repository):
    repository.write(LOCAL, denying("Bash(rm *)", "mcp__db__mine"))
    repository.write(SHARED, denying("Read(.env)"))
    block(repository, "drop", "mine")
    repository.write(SHARED, {})
    block(repository, "wipe")
    assert denied(repository, LOCAL) == ["Bash(rm *)", "mcp__db__mine", "mcp__db__wipe"]


def test_a_copied_rule_that_the_user_then_blocks_is_their_own(repository):
    block(repository, "drop")
    repository.write(".cursor/mcp.json", servers(db=DB))
    repository.write("~/.cursor/cli-config.json", denying("Mcp(db:drop)"))
    repository.run("convert", "--write")
    repository.write(SHARED, {})
    block(repository, "wipe")
    assert denied(repository, LOCAL) == [DROP, "mcp__db__wipe"]


def test_a_renamed_servers_rules_are_still_copies(repository):
    repository.write(SHARED, denying("mcp__workspace__drop"))
    block(repository, "drop")
    repository.write(".mcp.json", servers(workspace=DB))
    repository.run("fix", "--write")
    assert "mcp__workspace-mcp__drop" in denied(repository, LOCAL)
    repository.write(SHARED, {})
    block(repository, "wipe")
    assert denied(repository, LOCAL) == ["mcp__db__wipe"]


def test_a_worktree_writes_the_main_checkouts_copy_and_lifts_nothing_that_it_needs(repository):
    block(repository, "drop")
    repository.git("add", "-A")
    repository.git("commit", "-qm", "Block")
    repository.git("worktree", "add", "-q", "../tree")
    repository.write("../tree/" + SHARED, {})
    repository.write("../tree/.mcp.json", servers(db=DB | {"disabledTools": ["wipe"]}))
    said = repository.run("fix", "--write", cwd="../tree").said
    assert denied(repository, LOCAL) == [DROP, "mcp__db__wipe"]
    assert f"keeps `{DROP}`" in said
    assert not repository.path("../tree/" + LOCAL).exists()


def test_a_packages_rule_is_copied_unless_it_would_reach_another_server(repository):
    block(repository, "drop", name="shop", folder="web")
    block(repository, "wipe", name="notes")
    assert denied(repository, LOCAL) == ["mcp__shop__drop", "mcp__notes__wipe"]
    said = block(repository, "read", name="notes", folder="api").said
    assert denied(repository, LOCAL) == ["mcp__shop__drop", "mcp__notes__wipe"]
    assert "holds only when Claude Code starts in the project root" in said


def test_a_later_server_of_the_same_name_lifts_no_copied_rule(repository):
    block(repository, "drop", folder="web")
    block(repository, "wipe")
    assert denied(repository, LOCAL) == [DROP, "mcp__db__wipe"]


def test_outside_a_repository_no_copy_would_hold(project):
    assert "Run `git init`" in block(project, "drop").said
    assert not project.path(LOCAL).exists()


@pytest.mark.parametrize("text", ["// mine\n{}", '{"env": []}', "{"])
def test_with_a_local_file_that_claude_code_ignores_the_server_is_left_out(repository, text):
    repository.write(LOCAL, text)
    repository.write(".roo/mcp.json", servers(db=DB | {"disabledTools": ["drop"]}, notes={"command": "notes-server"}))
    assert repository.run("convert", "--write").code == 1
    assert (list(repository.servers()), repository.text(LOCAL)) == (["notes"], text)


def test_a_local_file_that_links_elsewhere_is_not_written(repository):
    elsewhere = repository.write("~/dotfiles/settings.json", {})
    repository.path(".claude").mkdir()
    repository.path(LOCAL).symlink_to(elsewhere)
    assert "holds only when Claude Code starts in the project root" in block(repository, "drop").said
    assert (denied(repository, SHARED), repository.read(elsewhere)) == ([DROP], {})


def test_an_allow_list_follows_a_rename(project):
    project.write(SHARED, {RECORD: {"version": 1, "allowLists": {"workspace": {"tools": ["query"]}}}})
    project.write(".mcp.json", servers(workspace=DB))
    project.run("fix", "--write")
    assert project.read(SHARED)[RECORD]["allowLists"]["workspace-mcp"] == {"tools": ["query"]}


def test_sync_lifts_no_rule_that_keeps_an_allow_list(repository):
    repository.write(".codex/config.toml", CODEX.format('disabled_tools = ["drop"]'))
    repository.run("sync", "--write")
    assert denied(repository, LOCAL) == [DROP]
    repository.write(SHARED, denying(DROP, **{RECORD: {"version": 1, "allowLists": {"db": {"tools": ["query"]}}}}))
    repository.write(".codex/config.toml", CODEX.format(""))
    repository.run("sync", "--write")
    assert denied(repository, SHARED) == denied(repository, LOCAL) == [DROP]


def test_a_newer_record_is_refused(repository):
    repository.write(LOCAL, {RECORD: {"version": 2}})
    repository.write(".roo/mcp.json", servers(db=DB | {"disabledTools": ["drop"]}))
    before = repository.snapshot()
    result = repository.run("convert", "--write")
    assert (result.code, repository.snapshot()) == (2, before)
    assert "A newer version of migrate" in result.said


@pytest.mark.parametrize(
    ("rule", "rules"),
    [
        ("Mcp(db:drop)", [DROP]),
        ("Mcp(DB: drop)", [DROP]),
        ("Mcp(db, drop)", [DROP]),
        ("Mcp(db:*)", ["mcp__db__*"]),
        ("Mcp(db)", ["mcp__db__*"]),
        ("Mcp(*:del*)", ["mcp__db__del*", "mcp__my_notes__del*"]),
        ("Mcp(my notes:a.b)", ["mcp__my_notes__a_b"]),
        ("Mcp(d:drop)", []),
        ("Shell(db:drop)", []),
    ],
)
def test_the_cursor_clis_deny_rules(project, rule, rules):
    project.write(".cursor/mcp.json", servers(db=DB, **{"my notes": {"command": "notes-server"}}))
    project.write(".cursor/cli.json", {"permissions": {"deny": [rule], "allow": ["Mcp(*:*)"]}})
    assert project.run("convert", "--write").code == 0
    assert denied(project, SHARED) == rules


@pytest.mark.parametrize(
    ("source", "rules", "settings"),
    [
        (".cursor/mcp.json", "~/.cursor/cli-config.json", LOCAL),
        (".cursor/mcp.json", "~/.config/cursor/cli-config.json", LOCAL),
        ("~/.cursor/mcp.json", "~/.cursor/cli-config.json", "~/.claude/settings.json"),
        ("~/.cursor/mcp.json", ".cursor/cli.json", LOCAL),
    ],
)
def test_a_cursor_rule_reaches_as_far_as_it_did(project, source, rules, settings):
    project.write(source, servers(db=DB))
    project.write(rules, denying("Mcp(db:drop)"))
    project.run("convert", "--from", "cursor", "--write")
    found = {path: denied(project, path) for path in (SHARED, LOCAL, "~/.claude/settings.json")}
    assert {path: rules for path, rules in found.items() if rules} == {settings: [DROP]}


def test_a_tool_stays_blocked_where_the_targets_entry_is_kept(project):
    project.write(".mcp.json", servers(db=DB | {"args": ["--v2"]}))
    project.write(".codex/config.toml", CODEX.format('disabled_tools = ["drop"]'))
    assert project.run("convert", "--on-conflict", "keep", "--write").code == 0
    assert project.servers()["db"]["args"] == ["--v2"]
    assert project.read(SHARED) == denying(DROP)


def test_the_settings_file_that_keeps_a_server_out_is_named(project):
    project.write(SHARED, '{"model": "a",}')
    project.write(".codex/config.toml", CODEX.format('disabled_tools = ["drop"]'))
    result = project.run("convert", "--write")
    assert (result.code, list(project.servers())) == (1, ["notes"])
    assert f"{SHARED} has a fault" in result.said
    assert f"{SHARED}:1" in project.run("doctor").said
