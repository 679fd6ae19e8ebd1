"""An upgrade ends right whichever commands come first.

`with-launcher` is what `setup` of 1ec2bdb wrote, and `converted.json` what `convert --paths portable` of c4361e1 did.
"""

import itertools
import json

import pytest

from tests.setup.team import ROTATED, TOKEN, helped, holders, private, servers, started
from tests.setup.test_upgrade import FILES, replace
from tests.support.project import FIXTURES, posix_only

pytestmark = [pytest.mark.usefixtures("installed"), posix_only]

SERVER = "import os,sys;print(os.environ.get('API_KEY'),*sys.argv[1:])"
NOTES = {"command": "python3", "args": ["./tools/n.py", "1.0"]}


def commit(project):
    project.git("add", "-A")
    project.git("commit", "-qm", "Share")


@pytest.fixture
def copied(project):
    project.git("init", "-q")
    marks = {"<state file>": str(project.path("~/.claude.json")), "<root>": project.root.as_posix(), "<token>": TOKEN}
    for name, place in (FILES | {"migrate.toml": ".migrate.toml"}).items():
        text = (FIXTURES / "setup" / "with-launcher" / name).read_text()
        for mark, meaning in marks.items():
            text = text.replace(mark, json.dumps(meaning)[1:-1])
        project.write(place, text)
    project.write(".gitignore", ".claude/settings.local.json\n")
    project.write(".mcp-launcher", (FIXTURES / "launcher" / "mcp-launcher-1.txt").read_text())
    project.write("tools/n.py", SERVER)
    commit(project)
    return project


@pytest.fixture
def converted(project):
    project.git("init", "-q")
    project.write("tools/n.py", SERVER)
    project.write(".mcp.json", (FIXTURES / "setup" / "converted.json").read_text())
    commit(project)
    api = {"url": "https://api.test/mcp", "headers": {"X-Api-Key": TOKEN}}
    project.write(".cursor/mcp.json", servers(api=api, notes=NOTES))
    return project


@pytest.mark.parametrize("order", list(itertools.permutations(["project", "state", "setup"])), ids="-".join)
def test_every_order_moves_the_token_and_keeps_the_old_launcher(copied, order):
    commands = {
        "project": ["fix", "--write"],
        "state": ["fix", str(copied.path("~/.claude.json")), "--write"],
        "setup": ["setup", "--yes"],
    }
    assert [copied.run(*commands[name]).code for name in order] == [0, 0, 0]
    assert holders(copied, TOKEN) == {"secrets"}
    replace(copied, ".mcp.json", '"1.0"', '"2.0"')
    assert started(copied, "notes") == f"{TOKEN} 2.0"
    assert copied.path(".mcp-launcher").exists()


def test_fix_leaves_a_copy_to_setup(copied):
    before = private(copied)
    result = copied.run("fix", str(copied.path("~/.claude.json")), "--write", "--unsafe")
    assert (private(copied), "Run `migrate setup`" in result.said) == (before, True)


def test_a_copy_with_another_wrapper_of_ours_is_still_a_copy(copied):
    record = copied.text(FILES["setup.json"])
    copied.path(FILES["setup.json"]).unlink()
    copied.run("fix", str(copied.path("~/.claude.json")), "--write")
    assert "mcp-launcher.py" in str(private(copied))
    copied.write(FILES["setup.json"], record)
    copied.run("setup", "--yes")
    assert (TOKEN in copied.text("~/.claude.json"), started(copied, "notes")) == (False, f"{TOKEN} 1.0")


def test_doctor_warns_before_an_edited_copy_is_removed(copied):
    replace(copied, "~/.claude.json", '"1.0"', '"mine"')
    state = copied.read("~/.claude.json")
    state["projects"][copied.root.as_posix()]["hasTrustDialogAccepted"] = True
    copied.write("~/.claude.json", state)
    copied.run("setup", "--yes")
    assert "First keep the secret" in copied.run("doctor").said


@pytest.mark.parametrize("evidence", ["committed", "variable"])
def test_only_an_unsafe_fix_deletes_the_launcher_that_teammates_may_run(copied, evidence):
    if evidence == "committed":
        replace(copied, ".mcp.json", "${MCP_NOTES_API_KEY}", "")
    else:
        copied.git("rm", "-q", "--cached", ".mcp-launcher")
    for command in (["setup", "--yes"], ["setup", "--yes"], ["fix", "--write"]):
        copied.run(*command)
    assert copied.path(".mcp-launcher").exists()
    copied.run("fix", "--write", "--unsafe")
    assert not copied.path(".mcp-launcher").exists()


def test_a_token_rotated_in_the_copy_outlasts_the_old_one_in_the_source(copied):
    copied.write(".cursor/mcp.json", servers(notes=NOTES | {"env": {"API_KEY": TOKEN}}))
    replace(copied, "~/.claude.json", TOKEN, ROTATED)
    assert ".cursor/mcp.json has another MCP_NOTES_API_KEY" in copied.run("setup", "--yes").said
    copied.run("setup", "--yes")
    assert started(copied, "notes") == f"{ROTATED} 1.0"


def test_a_copys_token_is_kept_although_another_is_exported(copied, monkeypatch):
    monkeypatch.setenv("MCP_NOTES_API_KEY", ROTATED)
    assert "held another MCP_NOTES_API_KEY than you export" in copied.run("setup", "--yes").said
    assert holders(copied, TOKEN) == {"secrets"}


def test_a_files_token_is_not_stored_where_another_is_exported(converted, monkeypatch):
    monkeypatch.setenv("MCP_API_X_KEY", ROTATED)
    result = converted.run("setup", "--yes")
    assert (result.code, "You export another MCP_API_X_KEY" in result.said) == (0, True)
    assert (holders(converted, TOKEN), holders(converted, ROTATED)) == ({".cursor"}, set())
    assert "headersHelper" not in converted.servers()["api"]


def test_a_files_token_is_stored_where_the_same_is_exported(converted, monkeypatch):
    monkeypatch.setenv("MCP_API_X_KEY", TOKEN)
    converted.run("setup", "--yes")
    monkeypatch.delenv("MCP_API_X_KEY")
    assert helped(converted, "api", "https://api.test/mcp") == {"X-Api-Key": TOKEN}


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_deleted_launcher_is_to_be_committed_only_as_a_removal(converted, is_committed):
    converted.run("fix", "--write")
    if is_committed:
        converted.git("add", ".mcp-launcher.sh")
    to_commit = converted.run("setup", "--yes").said.partition("For your team, commit")[2]
    assert ".mcp-launcher.py" in to_commit
    assert (".mcp-launcher.sh" in to_commit, "the removal of .mcp-launcher.sh" in to_commit) == (is_committed,) * 2


def test_setup_alone_leaves_nothing_to_fix(converted):
    assert converted.run("setup", "--yes").code == 0
    assert (converted.rules(), converted.path(".mcp-launcher.py").exists()) == ([], True)
