"""What earlier releases wrote is understood, and `fix` upgrades it.

The fixtures are the output of 1ec2bdb. The `sh` wrappers of c4361e1 have the same text.
"""

import json
import os
import shutil

import pytest

from migrate.command.launcher.wrappers import find_wrapper, unwrapped
from tests.command.launcher.test_programs import PYTHON, SERVER_JS, SERVER_PY, as_on_this_system, report
from tests.support.project import FIXTURES

OLD_LAUNCHER = (FIXTURES / "launcher" / "mcp-launcher-1.txt").read_text()
OLD_ENTRIES = (FIXTURES / "launcher" / "earlier-entries.json").read_text()


@pytest.fixture
def old(project):
    """Writes the named entries as they were stored, and returns them."""
    project.write("package.json", {"type": "module"})
    project.write("tools/server.cjs", SERVER_JS)
    project.write("tools/server.py", SERVER_PY)
    project.write("tools/demo", f"#!{PYTHON} -S\n{SERVER_PY}").chmod(0o755)
    project.write("tools/.env", 'A="two\nlines"\nOWN=from-file')

    def write(*names):
        stored = json.loads(OLD_ENTRIES.replace("/PROJECT", project.root.as_posix()))
        entries = {name: stored[name] for name in names}
        project.write(".mcp.json", {"mcpServers": entries})
        if any(name.startswith("file-") for name in names):
            project.write(".mcp-launcher", OLD_LAUNCHER)
        return entries

    return write


def launchers(project):
    return sorted(path.name for path in project.root.glob(".mcp-launcher*"))


@pytest.mark.parametrize("name", json.loads(OLD_ENTRIES))
def test_fix_upgrades_an_entry_to_one_that_means_the_same(project, old, name):
    before = old(name)[name]
    stored = project.snapshot()
    assert project.run("check").code == 0
    assert project.run("fix", "--write").code == 0

    after = project.servers()[name]
    assert unwrapped(after) == unwrapped(before)
    assert unwrapped(after).argv[-2] == "a b"
    assert "exec(" not in str(after)
    assert launchers(project) == [".mcp-launcher" + {"node": ".cjs", "python": ".py"}.get(name.split("-")[1], ".sh")]
    assert "Nothing to fix" in project.run("fix").said

    entry = as_on_this_system(after)
    if shutil.which(entry["command"]):
        cwd, arguments, variables = report(project.root, "sub", entry)
        assert (cwd, arguments) == (project.path("tools"), ["a b", project.path("data").as_posix()])
        if name != "portable-root":
            assert (variables["A"], variables["OWN"]) == ("two\nlines", "own")

    project.run("undo", "--write")
    assert project.snapshot() == stored


@pytest.mark.parametrize("name", ["absolute-sh", "portable-node", "portable-python"])
def test_a_team_that_chose_inline_gets_the_current_script(project, old, name):
    before = old(name)[name]
    project.run("fix", "--write", "--launcher", "inline")
    after = project.servers()[name]
    assert not find_wrapper([after["command"], *after["args"]]).is_outdated
    assert (unwrapped(after), launchers(project)) == (unwrapped(before), [])


def test_the_old_file_may_have_other_line_ends(project, old):
    old("file-node")
    project.write(".mcp-launcher", OLD_LAUNCHER.replace("\n", "\r\n"))
    project.run("fix", "--write")
    assert launchers(project) == [".mcp-launcher.cjs"]


def test_an_edited_old_file_is_neither_bypassed_unasked_nor_deleted(project, old):
    before = old("file-node")
    project.write(".mcp-launcher", OLD_LAUNCHER + "# mine\n")
    project.run("fix", "--write")
    assert project.servers() == before
    project.run("fix", "--write", "--unsafe")
    assert launchers(project) == [".mcp-launcher", ".mcp-launcher.cjs"]


def test_an_upgrade_never_starts_another_file_of_the_new_name(project, old):
    old("file-node")
    project.write(".mcp-launcher.cjs", "mine")
    project.run("fix", "--write")
    assert ".mcp-launcher" not in project.text(".mcp.json")
    assert project.text(".mcp-launcher.cjs") == "mine"


def test_an_entry_whose_old_file_was_never_committed_is_an_error(project, old):
    old("file-node")
    project.path(".mcp-launcher").unlink()
    assert project.run("check").code == 1
    assert project.run("fix", "--write").code == 0
    assert launchers(project) == [".mcp-launcher.cjs"]


def test_the_old_file_stays_until_the_local_copies_are_upgraded_too(project, old):
    before = old("file-node")
    key = project.root.as_posix()
    state = project.write("~/.claude.json", {"projects": {key: {"mcpServers": before}}})
    project.run("fix", "--write")
    assert launchers(project) == [".mcp-launcher", ".mcp-launcher.cjs"]

    project.run("fix", os.fspath(state), "--write")
    project.run("fix", "--write")
    assert launchers(project) == [".mcp-launcher.cjs"]
    after = json.loads(state.read_text())["projects"][key]["mcpServers"]["file-node"]
    assert unwrapped(after) == unwrapped(before["file-node"])
    if shutil.which("node"):
        assert report(project.root, "sub", after)[0] == project.path("tools")


def test_the_old_file_stays_for_teammates_who_may_have_private_copies(project, old):
    old("file-node")
    project.write(".migrate.toml", '[variables.MCP_TOKEN]\ndescription = "a token"\nsecret = true\n')
    assert "migrate setup" in project.run("fix", "--write").said
    assert launchers(project) == [".mcp-launcher", ".mcp-launcher.cjs"]
    project.run("fix", "--write", "--unsafe")
    assert launchers(project) == [".mcp-launcher.cjs"]


def test_a_local_copy_whose_old_file_is_gone_will_not_start(project, old):
    before = old("file-python")
    project.run("fix", "--write")
    project.write("~/.claude.json", {"projects": {project.root.as_posix(): {"mcpServers": before}}})
    result = project.run("doctor")
    assert result.code == 1
    assert "will not start" in result.said
    assert ".mcp-launcher, which is missing" in result.said
