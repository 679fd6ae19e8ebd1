"""The journal holds what a run replaced, and nothing else of a file."""

import contextlib
import json
import random

import pytest

from migrate.changes.commit import carry_out
from migrate.changes.draft import Draft
from migrate.changes.state import state_directory
from migrate.model.edit import Set
from migrate.model.machine import current_machine
from migrate.model.outcome import Outcome
from migrate.syntax import jsonc
from tests.changes.test_undo import DOCS, add, edit, rewrite

POINTER = {"command": "claude-mcp-migrate", "args": ["run", "db"]}
SETTINGS = ".claude/settings.local.json"


def kept():
    return "".join(path.read_text() for path in sorted(state_directory(current_machine()).rglob("*")) if path.is_file())


def write_json(project, name, edits, keep_old=True, joins_last=False):
    files = Draft()
    files.edit_json(project.path(name), edits, keep_old=keep_old)
    with contextlib.chdir(project.root):
        carry_out(lambda: Outcome((), files.changes()), current_machine(), "fix", joins_last=joins_last)


def replace_unrecorded(project, keys):
    write_json(project, "~/.claude.json", [Set(keys, POINTER)], keep_old=False)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["~/.claude.json", ".mcp.json"])
def test_neither_unchanged_nor_written_text_is_kept(project, name, indent):
    entry = {"command": "replaced", "args": ["--key", "same-list"], "env": {"TOKEN": "same-entry"}}
    data = {"history": ["same-file"], "mcpServers": {"a": entry, "b": {"command": "same-map"}}}
    original = json.dumps(data, indent=indent)
    project.write(name, original)
    changed = entry | {"command": "written", "args": ["written-too", *entry["args"]]}
    write_json(project, name, [Set(("mcpServers", "a"), changed)])
    assert ("replaced" in kept(), "same-" in kept(), "written" in kept()) == (True, False, False)
    assert (project.run("undo", "--write").code, project.text(name)) == (0, original)
    assert "replaced" not in kept()


def test_unchanged_lines_after_a_long_removal_are_not_kept(project):
    gone, same = ("".join(f"{word}-{number}\n" for number in range(300)) for word in ("gone", "same"))
    project.write("a.py", f"{gone}{same}old\n")
    rewrite(project, "a.py", f"{same}new\n")
    assert "same-" not in kept()


def test_a_large_state_file_costs_neither_space_nor_parsing(project, monkeypatch):
    history = [{"display": f"prompt {number}", "pasted": {}} for number in range(5000)]
    data = {"first": history, "projects": {"/other": {"history": history}}, "mcpServers": {}}
    project.write("~/.claude.json", data)
    parsed, value = [], jsonc.Parser.value
    monkeypatch.setattr(jsonc.Parser, "value", lambda *args: (parsed.append(1), value(*args))[1])
    add(project, "docs", "--scope", "user")
    assert len(kept()) < 2000
    edit(project, "~/.claude.json", lambda data: data.update(numStartups=2))
    assert project.run("undo", "--write").code == 0
    assert project.read("~/.claude.json") == data | {"numStartups": 2}
    assert len(parsed) < 200


def test_an_unrecorded_entry_is_left_and_the_rest_is_taken_back(project):
    project.write("~/.claude.json", {"mcpServers": {"db": {"command": "db", "env": {"TOKEN": "first-token"}}}})
    write_json(project, "~/.claude.json", [Set(("mcpServers", "db", "env", "TOKEN"), "second-token")])
    assert "first-token" in kept()
    files, path = Draft(), project.path("~/.claude.json")
    files.edit_json(path, [Set(("mcpServers", "db"), POINTER)], keep_old=False)
    files.edit_json(path, [Set(("mcpServers", "docs"), DOCS)])
    with contextlib.chdir(project.root):
        carry_out(lambda: Outcome((), files.changes()), current_machine(), "fix")
    assert "-token" not in kept()
    for flags in ((), ("--write",), ("--write",)):
        result = project.run("undo", *flags)
        assert (result.code, "was not kept: mcpServers.db" in result.said) == (0, True)
    assert project.servers("~/.claude.json") == {"db": POINTER}


@pytest.mark.parametrize("edited", [False, True])
def test_two_writes_of_one_run_are_undone_together(project, edited):
    write_json(project, SETTINGS, [Set(("permissions", "deny"), ["a"])])
    write_json(project, SETTINGS, [Set(("permissions", "deny"), ["a", "b"])], joins_last=True)
    if edited:
        edit(project, SETTINGS, lambda data: data["permissions"]["deny"].append("mine"))
    assert project.run("undo", "--write").code == 0
    left = [json.loads(content) for content in project.snapshot().values()]
    assert left == [{"permissions": {"deny": ["mine"]}}] * edited


@pytest.mark.parametrize("mine", ["before", "since", None])
def test_personal_settings_stay_ignored_while_they_exist(project, mine):
    project.write(".mcp.json", {"mcpServers": {"docs": DOCS}})
    project.track()
    if mine == "before":
        project.write(SETTINGS, {"model": "mine"})
    assert project.run("setup", "--yes").code == 0
    if mine == "since":
        edit(project, SETTINGS, lambda data: data.update(model="mine"))
    result = project.run("undo", "--write")
    assert (result.code, "still ignores" in result.said) == (0, bool(mine))
    assert (SETTINGS in project.text(".git/info/exclude")) == bool(mine)
    assert ".claude" not in project.git("status", "--porcelain").stdout
    assert not mine or project.read(SETTINGS) == {"model": "mine"}


def test_a_line_that_looks_like_ours_is_not_taken_for_it(project):
    ours, old = "(\ntimeout=5\n)\n", "(\ntimeout=9\n)\n"
    project.write("a.py", ours + old)
    rewrite(project, "a.py", ours + ours)
    project.write("a.py", ours + "(\ntimeout=6\n)\n")
    assert project.run("undo", "--write").code == 2
    project.write("a.py", f"one\ntwo\nthree\n{ours}{ours}")
    assert (project.run("undo", "--write").code, project.text("a.py")) == (0, f"one\ntwo\nthree\n{ours}{old}")


@pytest.mark.parametrize("name", ["a.json", "a.txt", "~/.claude.json"])
def test_any_text_comes_back_byte_for_byte(project, name):
    pieces = ['{"a": ', '"b"', "[1, 2]", "}", ",", "\n", "\r\n", "'", "é", "word", " ", "// c", "\U0001f600"]
    chance = random.Random(name)
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252") * 2:
        old, new = ("".join(chance.choices(pieces, k=chance.randint(1, 25))) for _ in range(2))
        original = ("\ufeff" * (encoding == "utf-16-be") + old).encode(encoding, "replace")
        path = project.write(name, original)
        rewrite(project, name, new)
        assert (project.run("undo", "--write").code, path.read_bytes()) == (0, original)
