"""What earlier releases left in the state directory still opens."""

import json
import re
import time

import pytest

from migrate.changes.state import backup_directory, state_directory
from migrate.changes.text_changes import digest
from migrate.model.machine import current_machine
from tests.changes.test_journal import POINTER, kept, replace_unrecorded
from tests.changes.test_undo import add, edit
from tests.support.project import FIXTURES

# Every file after `fix --write`, `setup --yes`, `convert --scope user --write` and `undo --write` of 1ec2bdb.
RECORDED = json.loads((FIXTURES / "journal-format-2.json").read_text())
FIRST_PROJECT_FILE = '{\n  // ask the data team\n  "mcpServers": {}\n}\n'
OTHER = {"other": {"command": "other", "env": {"OTHER_TOKEN": "bystander-token"}}}
TOKENS = ("bystander-token", "filled-in-4f9a2c71")


@pytest.fixture
def released(project):
    """Puts the recorded files in place, with this test's folder and time, and the digests that follow from those."""

    def moved(text):
        return text.replace("/scratch", project.root.parent.as_posix())

    digests = {digest(text): digest(moved(text)) for text in (*RECORDED.values(), *(f"/scratch/{n}" for n in RECORDED))}

    def adapted(text):
        text = re.sub(r'"time": [\d.]+', f'"time": {time.time()}', moved(text))
        return re.sub("[0-9a-f]{64}", lambda found: digests.get(found[0], found[0]), text)

    for name, text in RECORDED.items():
        inside = name.removeprefix("home/.local/state/migrate/")
        if inside == name or inside == "setup.json":
            project.write(project.root.parent / name, adapted(text))
        else:
            project.write(state_directory(current_machine()) / adapted(inside), adapted(text))
    assert all(token in kept() for token in TOKENS)
    return project


def undo_all(project):
    results = [project.run("undo", "--write") for _ in range(5)]
    assert [result.code for result in results] == [0] * 5
    assert "Nothing to undo" in results[-1].err
    assert project.text(".mcp.json") == FIRST_PROJECT_FILE
    return " ".join(result.said for result in results)


def test_format_2_is_listed_and_previewed_without_a_change(released):
    before = kept()
    rows = [line.split()[2:4] for line in released.run("undo", "--list").out.splitlines()[1:]]
    assert rows == [["convert", "undone"], ["setup", "next"], ["fix", ".mcp.json"]]
    assert "mcpServers.db" in released.run("undo").said
    assert kept() == before


@pytest.mark.parametrize("written_since", [False, True])
@pytest.mark.parametrize("starts", [3, 4])
def test_format_2_is_undone(released, written_since, starts):
    if starts != 3:
        edit(released, "~/.claude.json", lambda data: data.update(numStartups=starts))
    if written_since:
        add(released)
    undo_all(released)
    assert released.read("~/.claude.json") == {"numStartups": starts, "mcpServers": OTHER}
    assert sorted(released.snapshot()) == [".cursor/mcp.json", ".mcp.json"]


def test_the_next_write_drops_the_tokens_but_no_other_backup(released):
    add(released)
    assert not any(token in kept() for token in TOKENS)
    assert FIRST_PROJECT_FILE in [path.read_text() for path in backup_directory(current_machine()).glob("*/.mcp.json")]


def test_a_setup_whose_copy_became_a_pointer_is_still_undone(released):
    keys = ("projects", released.root.as_posix(), "mcpServers", "db")
    replace_unrecorded(released, keys)
    assert not any(token in kept() for token in TOKENS)
    assert undo_all(released).count("Left as it is") == 2
    assert released.read("~/.claude.json")["projects"][keys[1]] == {"mcpServers": {"db": POINTER}}


def test_a_changed_copy_is_neither_restored_nor_dropped(released):
    copy = next(backup_directory(current_machine()).glob("*/project/.mcp.json"))
    copy.write_text("{")
    result = released.run("undo", "--write")
    assert (result.code, "cannot be undone" in result.said) == (2, True)
    add(released)
    assert copy.read_text() == "{"


def test_undo_clears_a_run_that_was_killed_before_its_record_was_whole(released):
    for record in state_directory(current_machine()).glob("journal/*/run.json"):
        record.rename(record.with_name("unfinished"))
    assert "Nothing to undo" in released.run("undo", "--write").err
    assert not any(token in kept() for token in TOKENS)


def test_format_1_is_named_and_never_touched(project):
    plain = project.write(backup_directory(current_machine()) / "20200101-120000-95mr6h2b/.claude.json", "old")
    add(project)
    assert "backup only" in project.run("undo", "--list").out
    project.run("undo", "--write")
    assert str(plain.parent) in project.run("undo", "--write").err
    assert plain.read_text() == "old"
