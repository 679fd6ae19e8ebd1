"""`migrate setup` on a real pseudo-terminal of 80 by 24."""

import io
import os
import sys
import tomllib

import pytest

from tests.setup.team import (
    DESKTOP,
    TOKEN,
    approved,
    clone,
    editors,
    everything,
    helped,
    private,
    program,
    servers,
    started,
)
from tests.support.project import FIXTURES

pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="needs a POSIX pseudo-terminal"),
    pytest.mark.usefixtures("installed"),
]

ENTER, DOWN, CTRL_C = "\r", "\x1b[B", "\x03"
TYPED = "typed-s3cret-value"
LEAD = [("Which servers?", ENTER), ("Go on?", ENTER), ("MCP_TOKEN:", TYPED + ENTER), ("pre-commit hooks", ENTER)]
CONNECT = ("to see that it connects?", ENTER)


def converse(project, *turns, command=("setup",)):
    """Returns the exit code and all that the terminal showed. A question that is not expected is never answered."""
    import pexpect

    env = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    child = pexpect.spawn(sys.executable, ["-m", "migrate", *command], 60, cwd=project.root, env=env, encoding="utf-8")
    child.logfile_read = shown = io.StringIO()
    with child:
        for question, keys in turns:
            child.expect_exact(question)
            child.send(keys)
        child.expect(pexpect.EOF)
    return child.exitstatus, shown.getvalue()


def test_the_lead_types_a_value_that_is_never_shown_and_is_not_asked_again(project):
    editors(project)
    code, shown = converse(project, *LEAD[:3], ("pre-commit hooks", "y" + ENTER), CONNECT)
    assert (code, TYPED in shown, TOKEN in shown) == (0, False, False)
    assert "From the tracker's API page" in shown and "tracker (tracker.test)" in shown
    assert helped(project) == {"Authorization": f"Bearer {TYPED}"}
    assert not any(TYPED.encode() in content for content in project.snapshot().values())
    assert "id: migrate-sync" in project.text(".pre-commit-config.yaml")
    before = everything(project)
    assert converse(project)[0] == 0
    assert everything(project) == before


@pytest.mark.parametrize("turns", [0, 2, 4])
def test_ctrl_c_leaves_everything_as_it_was(project, turns):
    editors(project)
    before = everything(project)
    code, shown = converse(project, *LEAD[:turns], ([*LEAD, CONNECT][turns][0], CTRL_C))
    assert (code, "Traceback" in shown, everything(project)) == (130, False, before)


def test_a_server_that_the_lead_leaves_out_is_excluded_for_the_team(project):
    project.write(".cursor/mcp.json", servers(a=program(), scratch=program("x")))
    project.write(DESKTOP, servers(mine=program("y"), other=program("z")))
    converse(project, ("Which servers?", f"{DOWN} {DOWN} {ENTER}"), ("Go on?", ENTER), CONNECT)
    assert (list(project.servers()), list(project.servers("~/.claude.json"))) == (["a"], ["mine"])
    assert tomllib.loads(project.text(".migrate.toml"))["exclude"] == ["scratch"]
    assert converse(project)[0] == 0


def test_a_teammate_declines_one_server_and_skips_a_value(project):
    teammate = clone(project)
    assert list(teammate.servers()) == ["tracker", "gh", "plain"]
    picking = ("Which servers?", f" {ENTER}")
    code, _ = converse(teammate, picking, ("Go on?", ENTER), ("MCP_GH_API_KEY:", ENTER), CONNECT)
    assert (code, approved(teammate)) == (1, ["gh", "plain"])
    code, _ = converse(teammate, ("MCP_GH_API_KEY:", TYPED + ENTER), CONNECT)
    assert (code, started(teammate)) == (0, TYPED)
    assert teammate.git("status", "--porcelain").stdout == ""


def test_a_name_that_is_acted_on_is_never_asked_for(project):
    names = ("NODE_OPTIONS", "LD_PRELOAD")
    project.write(".mcp.json", servers(a=program(*(f"${{{name}}}" for name in names))))
    code, shown = converse(project, ("Which servers?", ENTER), ("Go on?", ENTER), CONNECT)
    assert (code, "never stored" in " ".join(shown.split()), private(project)) == (1, True, {})


def test_a_conflict_is_a_question_and_connecting_is_real(project):
    real = {"command": sys.executable, "args": [str(FIXTURES / "doctor" / "real_server.py")]}
    project.write(".mcp.json", servers(a=program()))
    project.write(".cursor/mcp.json", servers(a=real))
    turns = [("Which servers?", ENTER), ("Take the one in", "y" + ENTER), ("Go on?", ENTER), (CONNECT[0], "y" + ENTER)]
    code, shown = converse(project, *turns)
    assert (code, "connected, " in shown) == (0, True)


@pytest.mark.parametrize("is_mine", [True, False])
def test_a_committed_value_is_a_question(project, is_mine):
    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=TOKEN)))
    project.track()
    answer = ("as your own?", "y" + ENTER if is_mine else ENTER)
    typing = [] if is_mine else [("MCP_GH_API_KEY:", TYPED + ENTER)]
    converse(project, ("Which servers?", ENTER), answer, ("Go on?", ENTER), *typing, ("hooks", ENTER), CONNECT)
    assert started(project) == (TOKEN if is_mine else TYPED)


def test_secret_set_hides_what_is_typed(project):
    project.write(".mcp.json", servers(gh=program(API_KEY="${KEY}")))
    project.run("setup", "--yes")
    code, shown = converse(project, ("KEY:", TYPED + ENTER), command=("secret", "set", "KEY"))
    assert (code, TYPED in shown, started(project)) == (0, False, TYPED)
