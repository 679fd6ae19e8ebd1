"""One side of a git conflict is no edit."""

import json
import re
import subprocess

import pytest

from tests.sync.support import CODEX, CURSOR, HUB, SETTINGS, conflict, edit, in_codex, npx, put, settled

BOTH = {"b": npx("b", 2), "d": npx("d"), "f": npx("f"), "extra": npx("extra")}


def commit(project):
    project.git("add", "-A")
    project.git("commit", "-qm", "change")


def merge(project, file, side, theirs=None, how=("merge",)):
    """Our branch changes `b`, and theirs adds `extra`. Only `file` is on one line, so only it has a conflict."""

    def sync_and_commit():
        settled(project)
        project.write(file, json.dumps(project.read(file)))
        commit(project)

    project.git("init", "-qb", "ours")
    sync_and_commit()
    project.git("checkout", "-qb", "theirs")
    put(project, HUB, **(theirs or {"extra": npx("extra")}))
    sync_and_commit()
    project.git("checkout", "-q", "ours")
    edit(project, CODEX, "b@1", "b@2")
    sync_and_commit()
    with pytest.raises(subprocess.CalledProcessError):
        project.git(*how, "theirs")
    assert project.git("diff", "--name-only", "--diff-filter=U").stdout.split() == [file]
    project.git("checkout", side, file)


def everywhere(project):
    assert project.servers() == in_codex(project)
    assert project.servers(CURSOR) == {name: {"type": "stdio"} | entry for name, entry in project.servers().items()}
    return project.servers()


@pytest.mark.parametrize("file", [CURSOR, HUB])
@pytest.mark.parametrize("is_added", [False, True])
@pytest.mark.parametrize("how", ["merge", "merge --squash", "cherry-pick", "cherry-pick -n", "rebase"])
def test_the_file_receives_what_it_lacks(synced, file, is_added, how):
    merge(synced, file, "--theirs" if how == "rebase" else "--ours", how=how.split())
    if is_added:
        synced.git("add", file)
    assert f"Git had a conflict in {file}" in settled(synced).said
    assert everywhere(synced) == BOTH


@pytest.mark.parametrize("file", [CURSOR, HUB])
def test_an_older_field_is_a_conflict_that_outlasts_the_commit(synced, file):
    merge(synced, file, "--theirs")
    for _ in range(2):
        assert synced.run("sync", "--write").code == 1
        assert in_codex(synced) == BOTH
        synced.git("commit", "-qam", "merge", "--allow-empty")
    settled(synced, "--prefer", "codex")
    assert everywhere(synced) == BOTH


@pytest.mark.parametrize("file", [CURSOR, HUB])
@pytest.mark.parametrize("added", [{}, {"g": npx("f")}], ids=["removed", "renamed"])
def test_an_old_server_does_not_come_back(synced, file, added):
    merge(synced, file, "--ours", {"f": None} | added)
    assert synced.run("sync", "--write").code == 1
    assert "f" not in in_codex(synced)
    settled(synced, "--prefer", "codex")
    assert everywhere(synced) == {"b": npx("b", 2), "d": npx("d")} | added


def test_convert_does_not_bring_it_back_either(synced):
    merge(synced, CURSOR, "--ours", {"f": None})
    assert "outdated" in synced.run("convert", "--write").said
    assert "f" not in synced.servers()


def test_a_conflict_in_the_settings_lifts_no_restriction(project):
    put(project, HUB, b=npx("b"), d=npx("d"))
    project.write(SETTINGS, '{"model": "a"}')
    settled(project, "--to", "codex")
    project.git("init", "-qb", "ours")
    commit(project)
    project.git("checkout", "-qb", "theirs")
    project.write(SETTINGS, '{"model": "a", "permissions": {"deny": ["mcp__b__drop"]}}')
    settled(project)
    commit(project)
    project.git("checkout", "-q", "ours")
    project.write(SETTINGS, '{"model": "b"}')
    commit(project)
    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "theirs")
    project.git("checkout", "--ours", SETTINGS)
    assert project.run("sync", "--write").code == 1
    settled(project, "--prefer", "codex")
    assert project.read(SETTINGS)["permissions"]["deny"] == ["mcp__b__drop"]


def test_an_edit_in_another_file_counts_meanwhile_and_in_this_one_after_the_commit(synced):
    merge(synced, CURSOR, "--ours")
    edit(synced, CODEX, "d@1", "d@2")
    settled(synced)
    commit(synced)
    put(synced, CURSOR, extra=None)
    settled(synced)
    assert everywhere(synced) == {"b": npx("b", 2), "d": npx("d", 2), "f": npx("f")}


def merge_with_a_conflict_everywhere(project, theirs):
    """Each file is on one line. Our branch adds `ours`, and that side is taken in both files."""

    def sync_and_commit():
        settled(project, "--to", "cursor")
        for file in (HUB, CURSOR):
            project.write(file, json.dumps(project.read(file)))
        commit(project)

    project.git("init", "-qb", "ours")
    put(project, HUB, b=npx("b"), d=npx("d"))
    sync_and_commit()
    project.git("checkout", "-qb", "theirs")
    put(project, HUB, **theirs)
    sync_and_commit()
    project.git("checkout", "-q", "ours")
    put(project, HUB, ours=npx("ours"))
    sync_and_commit()
    with pytest.raises(subprocess.CalledProcessError):
        project.git("merge", "theirs")
    project.git("checkout", "--ours", HUB, CURSOR)


THEIR_CHANGES = {"added": {"extra": npx("extra")}, "removed": {"d": None}, "raised": {"d": npx("d", 2)}}


@pytest.mark.parametrize("theirs", THEIR_CHANGES.values(), ids=THEIR_CHANGES)
def test_a_change_that_no_file_has_kept_is_a_conflict_until_one_has_it(project, theirs):
    merge_with_a_conflict_everywhere(project, theirs)
    said = conflict(project)
    assert re.findall(r"error \[conflict\] (\w+): Git had a conflict", said) == list(theirs)
    put(project, HUB, **theirs)
    wanted = project.servers()
    for _ in range(2):  # A conflict that is left stays one.
        project.run("sync", "--write")
        assert project.servers() == wanted
    settled(project, "--prefer", "claude-code")
    assert (project.servers(), project.servers(CURSOR).keys()) == (wanted, wanted.keys())


@pytest.mark.parametrize("theirs", THEIR_CHANGES.values(), ids=THEIR_CHANGES)
def test_a_preference_drops_that_change(project, theirs):
    merge_with_a_conflict_everywhere(project, theirs)
    settled(project, "--prefer", "claude-code")
    assert project.servers() == {"b": npx("b"), "d": npx("d"), "ours": npx("ours")}


@pytest.mark.parametrize("theirs", THEIR_CHANGES.values(), ids=THEIR_CHANGES)
def test_files_that_were_all_merged_by_hand_are_no_conflict(project, theirs):
    merge_with_a_conflict_everywhere(project, theirs)
    for file in (HUB, CURSOR):
        put(project, file, **theirs)
    assert "conflict" not in settled(project).said


@pytest.mark.parametrize("preferred", ["claude-code", "cursor"])
def test_only_a_cleanly_merged_file_gives_claude_code_a_server_unasked(project, preferred):
    """A revert leaves the same files and record as this, and there the server is meant to go."""
    merge_with_a_conflict_everywhere(project, {"extra": npx("extra")})
    put(project, CURSOR, extra=npx("extra"))
    assert "Since a git conflict, .mcp.json lacks this server" in project.run("sync", "--write").said
    assert "extra" not in project.servers()
    settled(project, "--prefer", preferred)
    assert ("extra" in project.servers()) == ("extra" in project.servers(CURSOR)) == (preferred == "cursor")


@pytest.mark.parametrize("first", [["sync", "--write"], ["setup", "--yes"], ["convert", "--write"]], ids=" ".join)
def test_an_earlier_run_in_the_merge_changes_no_verdict(project, first):
    theirs = {"d": npx("d", 2), "extra": npx("extra")}
    merge_with_a_conflict_everywhere(project, theirs)
    put(project, HUB, **theirs)
    project.run(*first)
    said = project.run("sync", "--write").said
    assert re.findall(r"error \[conflict\] (.*?)\. ", said) == [f"d: {HUB} and {CURSOR} differ in `args`"]
    assert "extra" in project.servers(CURSOR)
