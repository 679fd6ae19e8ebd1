"""`migrate undo`, and the journal behind it."""

import contextlib
import json
import os
import time

import pytest

from migrate.changes.commit import carry_out
from migrate.changes.state import backup_directory, state_directory
from migrate.model.edit import WriteOrder
from migrate.model.machine import current_machine
from migrate.model.outcome import EXECUTABLE, PRIVATE, Change, Outcome
from migrate.model.source import Source

DOCS = {"type": "http", "url": "https://docs.example.com/mcp"}
MINE = {"command": "mine"}
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes and links")


def add(project, name="docs", *flags, cwd="."):
    result = project.run("convert", "-", "--write", *flags, stdin=json.dumps({"mcpServers": {name: DOCS}}), cwd=cwd)
    assert result.code == 0, result.said


def edit(project, name, change):
    data = project.read(name)
    change(data)
    project.write(name, data)


def rewrite(project, name, content, mode=None):
    """As any command would write it."""
    path = project.path(name)
    original = path.read_bytes() if path.exists() else None
    after, binary = (None, content) if isinstance(content, bytes) else (Source(path, content), None)
    with contextlib.chdir(project.root):
        carry_out(
            lambda: Outcome((), [Change(path, None, after, original, WriteOrder.DESTINATION, binary, mode)]),
            current_machine(),
            "fix",
        )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_changed_created_and_removed_files_come_back_byte_for_byte(project, encoding):
    text = '{\r\n  // ours\r\n  "mcpServers": {"off": {"command": "a", "disabled": true}}\r\n}'
    project.write(".mcp.json", text.encode(encoding))
    project.write(".claude/mcp.json", {"mcpServers": {"docs": DOCS}})
    before = project.snapshot()
    project.run("fix", "--write")
    after = project.snapshot()
    assert set(after) == {".mcp.json", ".claude/settings.json"}
    preview = project.run("undo")
    assert (preview.code, project.snapshot()) == (0, after)
    assert "+  // ours" in preview.out and "Would remove .claude/settings.json" in preview.err
    assert (project.run("undo", "--write").code, project.snapshot()) == (0, before)
    assert "Nothing to undo" in project.run("undo", "--write").err


def test_runs_are_undone_one_by_one_and_listed(project):
    add(project, "first")
    add(project, "second")
    project.run("undo", "--write")
    assert list(project.servers()) == ["first"]
    rows = [line.split()[2:] for line in project.run("undo", "--list").out.splitlines()[1:]]
    assert rows == [["convert", "undone", ".mcp.json"], ["convert", "next", ".mcp.json"]]
    project.run("undo", "--write")
    assert os.listdir(project.root) == []


def test_another_projects_run_is_left_alone(project):
    for name in ("one", "two"):
        project.path(name).mkdir()
        add(project, cwd=name)
    result = project.run("undo", "--write", cwd="one")
    assert list(project.snapshot()) == ["two/.mcp.json"]
    assert str(project.path("two")) in result.err


@pytest.mark.parametrize("existed", [False, True])
def test_only_our_part_of_the_state_file_is_taken_back(project, existed):
    if existed:
        project.write("~/.claude.json", {"numStartups": 1})
    add(project, "docs", "--scope", "local")
    key = project.root.as_posix()
    edit(project, "~/.claude.json", lambda data: (data.update(numStartups=7), data["projects"][key].update(cost=2)))
    preview = project.run("undo")
    assert (preview.out, "mcpServers.docs" in preview.err) == ("", True)
    assert project.run("undo", "--write").code == 0
    assert project.read("~/.claude.json") == {"numStartups": 7, "projects": {key: {"cost": 2}}}


def test_only_our_part_of_a_list_in_the_settings_is_taken_back(project):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "a", "disabledTools": ["drop"]}}})
    project.run("fix", "--write")
    edit(project, ".claude/settings.json", lambda data: data["permissions"]["deny"].append("Bash(rm:*)"))
    assert project.run("undo", "--write").code == 0
    assert project.read(".claude/settings.json") == {"permissions": {"deny": ["Bash(rm:*)"]}}
    assert project.servers()["a"]["disabledTools"] == ["drop"]


@pytest.mark.parametrize("first", [False, True])
def test_a_server_that_was_added_since_stays(project, first):
    add(project)
    servers = {"mine": MINE, "docs": DOCS} if first else {"docs": DOCS, "mine": MINE}
    project.write(".mcp.json", {"mcpServers": servers})
    assert (project.run("undo", "--write").code, project.servers()) == (0, {"mine": MINE})


@pytest.mark.parametrize(("name", "scope"), [(".mcp.json", "project"), ("~/.claude.json", "user")])
def test_an_edit_of_the_same_server_is_refused(project, name, scope):
    add(project, "docs", "--scope", scope)
    edit(project, name, lambda data: data["mcpServers"]["docs"].update(timeout=9000))
    for flags in ((), ("--write",)):
        result = project.run("undo", *flags)
        assert (result.code, "`mcpServers.docs`" in result.err) == (2, True)
    assert project.servers(name) == {"docs": DOCS | {"timeout": 9000}}


def test_a_refusal_leaves_every_file(project):
    project.write(".claude/mcp.json", {"mcpServers": {"docs": DOCS}})
    project.run("fix", "--write")
    project.write(".claude/mcp.json", "new")
    before = project.snapshot()
    assert (project.run("undo", "--write").code, project.snapshot()) == (2, before)


def test_a_run_that_was_reverted_by_hand_does_not_expose_the_one_before(project):
    add(project, "first")
    before = project.text(".mcp.json")
    add(project, "second")
    project.write(".mcp.json", before)
    assert "Nothing is left" in project.run("undo", "--write").err
    assert project.text(".mcp.json") == before


@pytest.mark.parametrize(
    ("name", "before", "ours", "theirs", "expected"),
    [
        (".gitignore", "a", "a\nours\n", "a\nours\nb\n", "a\nb\n"),
        ("a.py", "a\nb\nc\nd\n", "a\nb\nc\nD\n", "0\r\na\r\nb\r\nc\r\nD\r\n", "0\r\na\r\nb\r\nc\r\nd\r\n"),
        ("a.py", "a\nb\n", "a\nB\n", "a\nX\n", None),
        ("a.py", "a\nb\nc\nd\n", "A\nb\nc\nD\n", "a\nb\nc\nD\n", "a\nb\nc\nd\n"),
        ("a.py", "a\nb\nc\n", "a\nc\n", "a\nX\nc\n", None),
        ("a.yaml", "a:\n", "a:\nb:\n", "a:\nb:\n  c: 1\n", None),
        ("a.toml", "", "[servers.a]\nx = 1\n", "[servers.a]\nx = 1\n[b]\ny = 1\n", "[b]\ny = 1\n"),
        ("a.toml", "", "[servers.a]\nx = 1\n", "[servers.a]\nx = 1\ny = 1\n", None),
        (
            "a.json",
            '{\n//c\n"a": 1,\n"b": 1}',
            '{\n"a": 1,\n"b": 1}',
            '{\n"a": 1,\n"b": 2}',
            '{\n//c\n"a": 1,\n"b": 2}',
        ),
        ("a.json", '{"a": 1}', '{"a": 2}', '{"a": 2', None),
        ("a.json", '{"a": {}, "b": 1}', '{"b": 1}', '{"a": {"c": 1}, "b": 1}', '{"a": {"c": 1}, "b": 1}'),
        ("a.toml", "[a]\n\n", "[a]\n\n[b]\n\n", "[a]\n\n[b]\n\n[c]\n\n", "[a]\n\n[c]\n\n"),
        ("a.toml", "a = 1\n", "a = 2\n", "a=1\nb=1\n", "a=1\nb=1\n"),
    ],
)
def test_text_that_was_edited_since(project, name, before, ours, theirs, expected):
    project.write(name, before)
    rewrite(project, name, ours)
    project.write(name, theirs)
    assert (project.run("undo", "--write").code, project.text(name)) == ((0, expected) if expected else (2, theirs))


@posix
def test_binary_content_modes_and_made_folders(project):
    rewrite(project, "bundle/bin/server", b"\xff\x00", EXECUTABLE)
    path = project.path("bundle/bin/server")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"\xff\x00", 0o755)
    assert "Would remove bundle/bin/server" in project.run("undo").err
    project.run("undo", "--write")
    assert os.listdir(project.root) == []


@posix
def test_a_private_file_is_never_shown_and_its_secret_leaves_the_journal(project):
    path = project.write("values", "old\n")
    path.chmod(0o644)
    rewrite(project, "values", "open sesame\n", PRIVATE)
    assert path.stat().st_mode & 0o777 == 0o600
    assert state_directory(current_machine()).stat().st_mode & 0o777 == 0o700
    assert "sesame" not in project.run("undo").said + project.run("undo", "--write").said
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("old\n", 0o644)
    assert not any(b"sesame" in each.read_bytes() for each in project.home.rglob("*") if each.is_file())


@posix
def test_links(project):
    project.write("real.json", {})
    project.path(".mcp.json").symlink_to("real.json")
    add(project)
    project.path("real.json").rename(project.path("~/outside.json"))
    project.path("real.json").symlink_to(project.path("~/outside.json"))
    assert project.run("undo", "--write").code == 2
    project.path("~/outside.json").rename(project.path("real.json"))
    assert project.run("undo", "--write").code == 0
    assert (project.path(".mcp.json").is_symlink(), project.read("real.json")) == (True, {})


@posix
def test_a_removed_link_comes_back_as_a_link(project):
    target = project.write("real.json", "text")
    link = project.path("link.json")
    link.symlink_to("real.json")
    with contextlib.chdir(project.root):
        carry_out(
            lambda: Outcome((), [Change(link, Source(link, "text"), None, b"text", WriteOrder.REMOVAL)]),
            current_machine(),
            "fix",
        )
    assert list(project.snapshot()) == ["real.json"]
    assert (project.run("undo", "--write").code, link.resolve()) == (0, target)


def test_a_changed_record_is_not_restored(project):
    project.write("notes", "old words")
    rewrite(project, "notes", "new")
    (record,) = state_directory(current_machine()).glob("journal/*/run.json")
    record.write_text(record.read_text().replace("old words", "other words"))
    result = project.run("undo", "--write")
    assert (result.code, "cannot be undone" in result.err, project.text("notes")) == (2, True, "new")


def test_old_runs_are_pruned_but_never_format_1_or_a_later_one(project, monkeypatch):
    plain = project.write(backup_directory(current_machine()) / "20200101-120000-k3x9_a1b/.mcp.json", "old")
    later = project.write(state_directory(current_machine()) / "journal/20200102-120000-00/run.json", {"format": 4})
    assert "backup only" in project.run("undo", "--list").out
    assert "newer version" in project.run("undo").err
    project.write("notes", "")
    for number in range(23):
        rewrite(project, "notes", str(number))
    assert len(os.listdir(later.parents[1])) == 21
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + 31 * 24 * 3600)
    add(project)
    assert (os.listdir(backup_directory(current_machine())), len(os.listdir(later.parents[1]))) == (
        [plain.parent.name],
        2,
    )
    assert (plain.read_text(), later.exists()) == ("old", True)


def test_left_over_temporary_files_are_cleared(project):
    project.write(".migrate-0123456789ab.tmp", "half")
    add(project)
    assert os.listdir(project.root) == [".mcp.json"]


def test_new_files_need_no_state_directory(project):
    project.write(state_directory(current_machine()), "in the way")
    result = project.run("convert", "-", "--write", stdin=json.dumps({"mcpServers": {"docs": DOCS}}))
    assert (result.code, "cannot be undone" in result.said, project.servers()) == (0, True, {"docs": DOCS})
