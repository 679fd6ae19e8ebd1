"""The record: its format, what it must not hold, how git merges it, and what never counts as a removal."""

import shutil

import pytest

from tests.sync.support import (
    CODEX,
    CURSOR,
    HUB,
    LOCK,
    SECRET,
    SETTINGS,
    conflict,
    edit,
    in_codex,
    npx,
    put,
    settled,
)

VERSION_1 = """version = 1
{"server": "b", "file": ".cursor/mcp.json", "claude": FIELDS, "client": FIELDS}
""".replace("FIELDS", '["70c584e9 args", "0f616778 command", "3e3e8e84 env.LOG_LEVEL", "5d550aaf runs"]')


def commit(project):
    project.git("add", "-A")
    project.git("commit", "-qm", "change", "--allow-empty")


def test_version_1_opens_and_means_the_same_on_every_machine(project):
    entry = {"command": "node", "args": ["./s.js", "1"], "env": {"LOG_LEVEL": "info"}}
    project.write(LOCK, VERSION_1.replace("\n", "\r\n"))
    put(project, HUB, b=entry)
    put(project, CURSOR, b=entry | {"args": ["./s.js", "2"]})
    settled(project)
    assert project.servers()["b"]["args"] == ["./s.js", "2"]


def test_a_copy_elsewhere_has_the_same_record(project, monkeypatch):
    paths = [str(project.root / "data"), "./docs", "${HOME}/notes"]
    put(project, HUB, b={"command": "serve", "args": paths})
    project.write("docs/a", "")
    settled(project, "--to", "cursor")
    cursor = project.text(CURSOR)
    project.root = shutil.copytree(project.root, project.root.with_name("other"), ignore=lambda *_: ["docs"])
    lock = project.text(LOCK)
    project.run("sync", "--write")
    assert (project.text(LOCK), project.text(CURSOR)) == (lock, cursor)


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "a", "env": {"TOKEN": "VALUE"}},
        {"command": "a", "args": ["--token", "VALUE"]},
        {"type": "http", "url": "https://a.test/mcp?key=VALUE", "headers": {"Authorization": "Bearer VALUE"}},
    ],
)
@pytest.mark.parametrize("scope", ["project", "user"])
def test_the_record_does_not_depend_on_a_secret(project, entry, scope):
    records = []
    for secret in (SECRET, SECRET[:-3] + "xyz"):
        for name in (HUB, CURSOR) if scope == "project" else ("~/.claude.json", f"~/{CURSOR}"):
            put(project, name, a=entry)
            edit(project, name, "VALUE", secret)
        settled(project, "--scope", scope)
        (path,) = project.root.parent.rglob("*.lock")
        records.append(path.read_text())
        path.unlink()
    assert records[0] == records[1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", ".migrate.lock:2:1: A newer version"),
        ("version = 1\n", "version = 1\n<<<<<<< HEAD\n", ".migrate.lock:3:1: This file has git's conflict markers"),
        ('"claude": [', '"claude": [1, ', ".migrate.lock:4:1: This line is not as migrate writes it"),
        ("version = 1\n", "", "This line is not as migrate writes it"),
    ],
)
def test_a_lock_that_cannot_be_read_stops_the_run(synced, old, new, cause):
    edit(synced, LOCK, old, new)
    put(synced, HUB, b=None)
    before = synced.snapshot()
    for command in ("sync", "convert"):
        result = synced.run(command, "--write")
        assert (result.code, synced.snapshot()) == (2, before)
        assert cause in result.said


CHANGES = {
    "add a": {"a": npx("a")},
    "change b": {"b": npx("b", 2)},
    "remove b": {"b": None},
    "add c": {"c": npx("c")},
    "add cc": {"cc": npx("cc")},
    "change d": {"d": npx("d", 2)},
    "remove d": {"d": None},
}


@pytest.mark.parametrize(
    ("ours", "theirs", "how", "is_new"),
    [
        ("change b", "change d", "merge", False),
        ("remove b", "remove d", "rebase", False),
        ("remove b", "change d", "squash", False),
        ("add c", "change b", "merge", False),
        ("add c", "remove d", "rebase", False),
        ("add a", "remove b", "merge", False),
        ("add c", "add cc", "merge", False),
        ("add c", "add cc", "rebase", False),
        ("add c", "add cc", "merge", True),
        ("change b", "remove d", "rebase", True),
        ("change b", "change d", "squash", True),
    ],
)
def test_git_merges_the_lock_of_two_branches(project, ours, theirs, how, is_new):
    """Git is given only the lock. Each branch's servers are then put together, as whoever merges would."""
    start = {name: npx(name) for name in "bdf"}

    def write(*changes):
        for name in (HUB, CURSOR):
            project.write(name, {})
            for servers in (start, *changes):
                put(project, name, **servers)

    def commit_lock():
        project.git("add", LOCK, ".gitattributes")
        project.git("commit", "-qm", "change")

    project.git("init", "-qb", "main")
    commit(project)
    write()
    if not is_new:
        settled(project)
        commit_lock()
    for branch, change in (("ours", ours), ("theirs", theirs)):
        project.git("checkout", "-qb", branch, "main")
        write(CHANGES[change])
        settled(project)
        commit_lock()
    if not is_new and (ours, theirs) != ("add c", "add cc"):
        project.write(".git/info/attributes", f"{LOCK} merge=text\n")  # As a host does that has no union merge.
    project.git(*{"merge": ["merge", "--no-edit"], "squash": ["merge", "--squash"], "rebase": ["rebase"]}[how], "ours")

    write(CHANGES[ours], CHANGES[theirs])
    project.git("add", "-A")
    if is_new:
        assert "Wrote .mcp.json" not in settled(project).said
    assert project.run("sync").code == 0
    wanted = {name: npx(name, 3) for name in project.servers()}
    put(project, CURSOR, **wanted)
    settled(project)
    assert project.servers() == wanted


def test_two_lines_for_one_server_make_its_removal_a_conflict(synced):
    """The lock cannot say whether whoever removed the server had seen the version that the other files have."""
    older = synced.text(LOCK)
    put(synced, HUB, b=npx("b", 2))
    settled(synced)
    synced.write(LOCK, older + synced.text(LOCK))
    put(synced, CURSOR, b=None)
    result = synced.run("sync", "--write")
    assert (result.code, synced.servers()["b"]) == (1, npx("b", 2))
    assert "Nothing is removed" in result.said
    settled(synced, "--prefer", "cursor")
    assert "b" not in synced.servers()


def test_a_shallow_clone_knows_what_the_full_one_does(synced):
    synced.track()
    put(synced, CURSOR, b=None, d=npx("d", 2))
    commit(synced)
    synced.git("clone", "-q", "--depth=1", synced.root.as_uri(), "../clone")
    synced.root = synced.root.with_name("clone")
    settled(synced)
    assert synced.servers() == {"d": npx("d", 2), "f": npx("f")}


def test_a_client_that_missed_a_sync_catches_up(synced):
    put(synced, HUB, b=None, d=npx("d", 2))
    assert synced.run("sync", "--to", "cursor", "--write").code == 0
    settled(synced)
    assert in_codex(synced) == synced.servers() == {"d": npx("d", 2), "f": npx("f")}


def test_what_sync_took_out_is_no_removal(synced):
    synced.write(SETTINGS, {"permissions": {"deny": ["mcp__b__drop"]}})
    settled(synced)
    assert (list(synced.servers()), list(synced.servers(CURSOR))) == (["b", "d", "f"], ["d", "f"])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (CURSOR, "", ".cursor/mcp.json is empty"),
        (CURSOR, "{}", ".cursor/mcp.json is empty"),
        (HUB, "", ".mcp.json is empty"),
        (HUB, "{}", ".mcp.json is empty"),
        (CODEX, 'model = "m"\n', "has no `mcp_servers`"),
        (CURSOR, '{"mcpServers": {}}', "has none of the servers that it had"),
        (HUB, '{"mcpServers": {}}', "has none of the servers that it had"),
    ],
)
def test_an_emptied_file_removes_nothing(synced, name, text, cause):
    to = ["--to", "cursor,codex"]
    synced.write(name, text)
    assert cause in conflict(synced, *to)
    settled(synced, *to, "--prefer", "cursor" if name == HUB else "claude-code")
    assert list(synced.servers()) == list(synced.servers(CURSOR)) == list(in_codex(synced)) == ["b", "d", "f"]


@pytest.mark.parametrize("table", ["[mcp_servers.b]", "[mcp_servers."])
@pytest.mark.parametrize("preferred", [[], ["--prefer", "codex"]])
def test_a_misspelt_table_removes_nothing(synced, table, preferred):
    edit(synced, CODEX, table, table.replace("servers", "server"))
    before = synced.snapshot()
    result = synced.run("sync", "--write", *preferred)
    assert result.code and "`mcp_servers`" in result.said
    assert synced.snapshot() == before


@pytest.mark.parametrize("name", [HUB, CURSOR])
def test_a_missing_file_removes_nothing_then_or_later(synced, name):
    synced.path(name).unlink()
    assert f"{name} is missing" in settled(synced).said
    if name == CURSOR:
        put(synced, CURSOR, b=npx("b"))
        settled(synced)
    assert list(synced.servers()) == list(synced.servers(CURSOR)) == ["b", "d", "f"]


def test_a_file_that_no_longer_takes_part_is_named(synced):
    synced.write(CODEX, 'model = "m"\n')
    assert ".codex/config.toml has no servers, which removes none" in settled(synced).said
    synced.write(CODEX, '[mcp_servers.b]\ncommand = "npx"\nargs = ["b@1"]\n')
    settled(synced)
    assert list(synced.servers()) == list(in_codex(synced)) == ["b", "d", "f"]


def test_a_removal_stands_out(synced):
    put(synced, CURSOR, b=None)
    assert synced.run("sync").err.splitlines()[-1] == "THIS WOULD REMOVE: b from .mcp.json, .codex/config.toml."


def test_only_a_record_that_would_mislead_is_a_pending_change(synced):
    synced.write(".migrate.toml", 'sync = ["cursor", "codex"]')
    for name in (HUB, CURSOR, CODEX):
        edit(synced, name, "b@1", "b@2")
    result = synced.run("convert", "--check", "--hook")
    assert (result.code, ".migrate.lock has to be updated" in result.said) == (1, True)
    synced.path(LOCK).unlink()
    assert synced.run("convert", "--check", "--hook").code == synced.run("sync").code == 0


@pytest.fixture
def ignored(project):
    """Git ignores Cursor's file."""
    project.write(".gitignore", ".cursor/\n")
    put(project, HUB, b=npx("b"), d=npx("d"))
    put(project, CURSOR, mine=npx("mine"))
    project.track()
    settled(project)
    return project


def test_an_ignored_file_follows_by_a_record_of_its_own(ignored):
    put(ignored, HUB, b=None, d=npx("d", 2))
    settled(ignored)
    assert {name: entry["args"] for name, entry in ignored.servers(CURSOR).items()} == {
        "mine": ["mine@1"],
        "d": ["d@2"],
    }
    assert not ignored.path(LOCK).exists()


def test_an_ignored_file_keeps_its_own_edits_and_says_why_they_stay_there(ignored):
    put(ignored, CURSOR, b=None, d=npx("d", 2))
    before = ignored.text(CURSOR)
    assert "Git does not share .cursor/mcp.json, so its `args`" in settled(ignored, "--prefer", "cursor").said
    put(ignored, HUB, d=npx("d", 3))
    assert "Both have changed" in conflict(ignored)
    settled(ignored, "--prefer", "cursor")
    assert (ignored.text(CURSOR), ignored.servers()) == (before, {"b": npx("b"), "d": npx("d", 3)})
    settled(ignored, "--prefer", "claude-code")
    assert [entry["args"] for entry in ignored.servers(CURSOR).values()] == [["mine@1"], ["d@3"], ["b@1"]]


def test_a_teammates_untracked_file_is_not_the_one_in_the_lock(project):
    put(project, HUB, b=npx("b"), d=npx("d", 2))
    project.track()
    settled(project, "--to", "cursor")
    project.git("add", LOCK)
    project.git("commit", "-qm", "change")
    project.git("clone", "-q", ".", "../clone")
    project.root = project.root.with_name("clone")
    put(project, CURSOR, d=npx("d"))
    assert project.run("sync", "--write").code == 1
    assert project.servers() == {"b": npx("b"), "d": npx("d", 2)}


def test_the_users_own_files_have_a_record_too(project):
    put(project, "~/.claude.json", b=npx("b"), d=npx("d"))
    settled(project, "--scope", "user", "--to", "cursor")
    put(project, f"~/{CURSOR}", b=None, d=npx("d", 2))
    settled(project, "--scope", "user")
    assert project.servers("~/.claude.json") == {"d": npx("d", 2)}
    assert not project.snapshot()


@pytest.mark.parametrize("linked", ["~/.claude.json", f"~/{CURSOR}"])
def test_no_secret_goes_through_a_link_into_a_repository(project, linked):
    (other,) = {"~/.claude.json", f"~/{CURSOR}"} - {linked}
    put(project, "dotfile.json", b=npx("b"))
    project.track()
    project.path(linked).parent.mkdir(exist_ok=True)
    project.path(linked).symlink_to(project.path("dotfile.json"))
    put(project, other, b=npx("b"), d=npx("d"), gh=npx("gh", env={"TOKEN": SECRET}))
    assert "is in a git repository" in settled(project, "--scope", "user").said
    put(project, other, b=npx("b", env={"TOKEN": SECRET}))
    assert "is in a git repository" in conflict(project, "--scope", "user")
    assert (list(project.servers("dotfile.json")), SECRET in project.text("dotfile.json")) == (["b", "d"], False)


def test_nor_does_convert_send_one_there(project):
    project.write("dotfile.json", {})
    project.track()
    project.path("~/.claude.json").symlink_to(project.path("dotfile.json"))
    put(project, f"~/{CURSOR}", gh=npx("gh", env={"TOKEN": SECRET}))
    project.run("convert", "--scope", "user", "--write")
    assert project.servers("dotfile.json")["gh"]["env"] == {"TOKEN": "${MCP_GH_TOKEN}"}
