"""In a terminal, `setup` asks of each unsure value whether it may be shared, and asks only once."""

import os

import pytest

from tests.secrets.samples import HEX, UUID
from tests.setup.team import program, servers
from tests.setup.test_prompts import ENTER, converse

pytestmark = pytest.mark.usefixtures("installed")


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX pseudo-terminal")
def test_each_answer_holds(project):
    project.write(".cursor/mcp.json", servers(a=program(SEARCH=UUID, DOOR="marmalade")))
    questions = [("`env.SEARCH`", ""), ("see it?", "y" + ENTER), ("`env.DOOR`", ""), ("see it?", ENTER)]
    _, shown = converse(project, ("Which servers?", ENTER), *questions, ("Go on?", ENTER), ("connects?", "n" + ENTER))
    assert project.servers()["a"]["env"] == {"SEARCH": UUID, "DOOR": "${MCP_A_DOOR}"}
    assert UUID not in shown and "marmalade" not in shown

    before = project.snapshot()
    _, shown = converse(project)
    assert "see it?" not in shown and project.snapshot() == before
    assert project.rules("--ignore", "machine-path") == []


def test_yes_shares_nothing(project):
    project.write(".cursor/mcp.json", servers(a=program(SEARCH=UUID)))
    project.run("setup", "--yes")
    assert project.servers()["a"]["env"] == {"SEARCH": "${MCP_A_SEARCH}"}


def test_what_looks_like_a_key_leaves_a_shared_file_that_git_does_not_have(project):
    project.write(".mcp.json", servers(a=program(SEARCH=HEX), b=program(INDEXER=UUID)))
    project.write(".migrate.toml", '[servers.b]\nignore = ["possible-secret"]\n')
    project.run("setup", "--yes")
    assert [entry["env"] for entry in project.servers().values()] == [{"SEARCH": "${MCP_A_SEARCH}"}, {"INDEXER": UUID}]


def test_a_placeholder_and_its_variable_are_one_server(project):
    project.write(".cursor/mcp.json", servers(a=program(API_KEY="YOUR_API_KEY_HERE")))
    project.run("setup", "--yes")
    assert project.servers()["a"]["env"] == {"API_KEY": "${MCP_A_API_KEY}"}
    assert project.run("convert", "--check").code == 0


def test_the_plan_masks_an_unsure_value(project):
    project.write(".mcp.json", servers(a=program(DOOR="marmalade")))
    said = project.run("setup").said
    assert "DOOR=********" in said and "marmalade" not in said
