"""A value that may be a secret is shared only from a tracked file, and is hashed only once it is shared."""

import re
import shlex

import pytest

from tests.sync.support import CURSOR, GEMINI, HUB, LOCK, conflict, edit, npx, put, settled

OLD, NEW = "Zq7vK2mXw9Lp4TbR", "Hn3cY8sDf5Gj6WaE"


def holding(value):
    return npx("b", env={"SHOP": value})


def value_in(project, name):
    return project.servers(name)["b"]["env"]["SHOP"]


@pytest.mark.parametrize("ignored", ["", ".cursor/"])
def test_an_untracked_file_follows_a_shared_value(project, ignored):
    project.write(".gitignore", ignored)
    put(project, HUB, b=holding(OLD))
    project.track()
    settled(project, "--to", "cursor")
    edit(project, HUB, OLD, NEW)
    settled(project)
    assert value_in(project, CURSOR) == NEW


def test_a_tracked_files_value_reaches_files_that_are_new(project):
    put(project, CURSOR, b=holding(OLD))
    project.track()
    settled(project, "--to", "cursor,gemini")
    assert value_in(project, HUB) == value_in(project, GEMINI) == OLD
    edit(project, CURSOR, OLD, NEW)
    project.git("add", CURSOR)
    settled(project)
    assert value_in(project, HUB) == value_in(project, GEMINI) == NEW


def test_an_untracked_files_value_stays_there_and_out_of_the_record(project):
    project.track()
    put(project, CURSOR, b=holding(OLD))
    settled(project)
    assert value_in(project, HUB) == "${MCP_B_SHOP}"
    edit(project, CURSOR, OLD, NEW)
    lock = project.text(LOCK)
    settled(project)
    assert project.text(LOCK) == lock
    put(project, HUB, b=None, d=npx("d"))
    settled(project)
    assert list(project.servers(CURSOR)) == ["d"]


def test_nor_does_it_go_through_a_link_into_a_repository(project):
    put(project, "dotfile.json", d=npx("d"))
    project.track()
    project.path("~/.cursor").mkdir()
    project.path(f"~/{CURSOR}").symlink_to(project.path("dotfile.json"))
    put(project, "~/.claude.json", b=holding(OLD))
    settled(project, "--scope", "user")
    assert OLD not in project.text("dotfile.json")


def test_a_shared_value_that_becomes_a_variable_can_be_shared_again(project):
    put(project, CURSOR, b=holding(OLD))
    project.track()
    settled(project)
    edit(project, CURSOR, OLD, NEW)
    said = project.run("sync", "--write").err
    assert value_in(project, HUB) == "${MCP_B_SHOP}"
    assert "migrate setup" in said
    project.run(*shlex.split(re.search("then run: migrate (.*)", said)[1]))
    assert value_in(project, HUB) == NEW
    assert project.run("sync").code == 0


def test_a_conflict_over_hidden_values_says_where_they_differ(project):
    put(project, HUB, b=holding(OLD))
    put(project, CURSOR, b=holding(OLD[:-2] + "xyz"))
    project.track()
    said = conflict(project)
    assert "first differ at character 15" in said
    assert OLD[:4] not in said
