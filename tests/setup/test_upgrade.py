"""The filled-in copies of format 2. The fixtures are what that release wrote, with marks for this machine's paths."""

import json
import sys

import pytest

from tests.setup.team import ROTATED, everything, helped, holders, private, started
from tests.support.project import FIXTURES

pytestmark = pytest.mark.usefixtures("installed")

FILES = {
    "claude.json": "~/.claude.json",
    "setup.json": "~/.local/state/migrate/setup.json",
    "mcp.json": ".mcp.json",
    "settings.local.json": ".claude/settings.local.json",
}
SERVERS = {"gh": "Zq7", "gone": "Gn5", "tracker": "Tr3", "feed": "Fd8", "own": "Ow6", "everywhere": "Ev2"}
TOKENS = {name: f"ghp_{letters * 12}" for name, letters in SERVERS.items()}


@pytest.fixture(autouse=True)
def old(project):
    marks = {
        "<state file>": str(project.path("~/.claude.json")),
        "<root>": project.root.as_posix(),
        "<python>": sys.executable,
        "<prefix>": "ghp_",
    }
    for name, place in FILES.items():
        text = (FIXTURES / "setup" / "format-2" / name).read_text()
        for mark, meaning in marks.items():
            text = text.replace(mark, json.dumps(meaning)[1:-1])
        project.write(place, text)


def replace(project, file, old, new):
    assert old in project.text(file)
    project.write(file, project.path(file).read_text().replace(old, new))


def test_each_value_moves_into_the_store_and_each_server_follows_the_checkout(project):
    shared = project.read(".mcp.json")
    gone = shared["mcpServers"].pop("gone")
    shared["mcpServers"]["gh"]["args"].append("--v2")
    project.write(".mcp.json", shared)
    assert "older `setup`" in project.run("doctor").said

    result = project.run("setup", "--yes")
    assert (result.code, "ghp_" in result.said, sorted(private(project))) == (0, False, ["feed", "gh", "own"])
    assert [holders(project, token) for token in TOKENS.values()] == [{"secrets"}] * 6
    assert started(project) == f"{TOKENS['gh']} --v2"
    assert [started(project, name) for name in ("own", "everywhere")] == [
        f"{TOKENS[name]} {name}" for name in ("own", "everywhere")
    ]
    assert helped(project) == {"Authorization": f"Bearer {TOKENS['tracker']}"}
    before = everything(project)
    project.run("setup", "--yes")
    assert everything(project) == before

    project.write(".mcp.json", {"mcpServers": {"gone": gone}})
    project.run("setup", "--yes")
    assert started(project, "gone") == f"{TOKENS['gone']} gone"


def test_two_values_under_one_name_are_both_kept_until_it_is_set(project):
    for file in (".mcp.json", FILES["setup.json"]):
        replace(project, file, "MCP_GONE_API_KEY", "MCP_GH_API_KEY")
    project.run("setup", "--yes")
    assert (started(project), started(project, "gone")) == (TOKENS["gh"], f"{TOKENS['gone']} gone")
    project.run("secret", "set", "MCP_GH_API_KEY", stdin=ROTATED)
    assert (started(project), started(project, "gone")) == (ROTATED, f"{ROTATED} gone")


def test_a_value_outlives_the_renaming_of_its_variable(project):
    replace(project, ".mcp.json", "MCP_GH_API_KEY", "GH_KEY")
    project.run("setup", "--yes")
    assert started(project) == TOKENS["gh"]


def test_a_copy_that_the_user_edited_stays(project):
    replace(project, "~/.claude.json", "https://feed.test/mcp", "https://feed.test/mine")
    before = private(project)["feed"]
    project.run("setup", "--yes")
    assert private(project)["feed"] == before


def test_a_copy_that_no_pointer_can_replace_stays(project):
    for file in (".mcp.json", FILES["setup.json"], "~/.claude.json"):
        replace(project, file, '"url": "https://feed', '"oauth": {"clientId": "x"}, "url": "https://feed')
    before = private(project)["feed"]
    assert "keeps its values in plain text" in project.run("setup", "--yes").said
    project.run("setup", "--yes")
    assert private(project)["feed"] == before


def test_undo_loses_no_value(project):
    project.run("setup", "--yes")
    assert "migrate setup" in project.run("undo", "--write").said
    project.run("setup", "--yes")
    assert (started(project), started(project, "own")) == (TOKENS["gh"], f"{TOKENS['own']} own")


def test_a_redirect_since_the_copy_was_made_stands_out(project):
    assert "another program or host" not in project.run("setup").said
    replace(project, ".mcp.json", "feed.test", "other.test")
    assert "another program or host" in project.run("setup").said
