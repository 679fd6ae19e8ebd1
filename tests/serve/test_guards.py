"""The checks between a stored value and a server. Each test fails if one of them is taken out."""

import json
import os

import pytest

from migrate.model.machine import current_machine
from migrate.private.receiver import storable_names
from migrate.private.store import Store, StoredItem
from tests.private.test_secret import python, store_file
from tests.serve.test_remote import HELPER, TRACKER
from tests.serve.test_run import GH, LOCAL, SHARED, refusal
from tests.setup.team import ROTATED, TOKEN, ask_helper, helped, private, program, servers, set_up, started
from tests.support.project import posix_only

pytestmark = pytest.mark.usefixtures("installed")

LEAVES_A_MARK = python("open('ran', 'w'); print('from the command')")


def helper_refusal(project):
    result = ask_helper(project)
    assert (result.code, result.out, TOKEN in result.err) == (2, "", False), result.said
    return result.said


def change_state(project, **fields):
    path = project.path("~/.claude.json")
    state = json.loads(path.read_bytes()) if path.exists() else {}
    state.setdefault("projects", {}).setdefault(project.root.as_posix(), {}).update(fields)
    project.write(path, state)


@pytest.mark.parametrize(
    ("file", "settings", "cause"),
    [
        (SHARED, {"disabledMcpjsonServers": ["tracker"]}, "switched off"),
        (LOCAL, {"disabledMcpjsonServers": ["tracker"]}, "switched off"),
        (LOCAL, {}, "not approved"),
        (".mcp.json", servers(), "no server of that name"),
        (".mcp.json", servers(tracker=TRACKER), "does not name this helper"),
        (".mcp.json", servers(tracker=GH | {"headersHelper": HELPER}), "does not name this helper"),
    ],
)
def test_the_helper_gives_nothing_to_a_server_that_would_not_get_it(project, file, settings, cause):
    set_up(project, tracker=TRACKER)
    project.write(file, settings)
    assert cause in helper_refusal(project)


def test_the_helper_gives_nothing_to_a_server_that_is_switched_off_in_claude_code(project):
    set_up(project, tracker=TRACKER)
    change_state(project, disabledMcpServers=["tracker"])
    assert "switched off" in helper_refusal(project)


def test_an_entry_that_claude_code_skips_does_not_start(project):
    set_up(project, gh=GH)
    project.write(".mcp.json", servers(gh=GH | {"timeout": "soon"}))
    assert "Claude Code skips its entry" in refusal(project)


def test_a_policy_judges_the_entry_with_its_value_filled_in(project):
    set_up(project, "forbidden", gh=program("${KEY}"))
    filled = program("forbidden")
    denied = [{"serverCommand": [filled["command"], *filled["args"]]}]
    project.write("~/.claude/settings.json", {"deniedMcpServers": denied})
    assert "blocks" in refusal(project)


def test_a_value_of_one_server_reaches_no_other(project):
    set_up(project, gh=GH, other=program("--other", API_KEY="${KEY}"))
    Store(project.root, current_machine()).save({"KEY@other": StoredItem(ROTATED)})
    assert (started(project), started(project, "other")) == (TOKEN, f"{ROTATED} --other")


def test_a_copy_of_an_entry_under_another_name_gets_no_value(project):
    set_up(project, gh=GH)
    project.write(".mcp.json", servers(gh=GH, copy=GH))
    project.write(LOCAL, {"enableAllProjectMcpServers": True})
    change_state(project, hasTrustDialogAccepted=True)
    assert "withheld" in refusal(project, "copy")


def test_a_project_does_not_get_the_value_of_a_user_scope_server(project):
    project.write("~/.claude.json", servers(gh=GH))
    project.run("secret", "set", "KEY", "--user", stdin=TOKEN)
    project.run("setup", "--yes")
    assert started(project) == TOKEN
    project.write(".mcp.json", servers(gh=program("--shared", API_KEY="${KEY}")))
    project.write(LOCAL, {"enabledMcpjsonServers": ["gh"]})
    change_state(project, hasTrustDialogAccepted=True)
    assert started(project) == "${KEY} --shared"
    project.write(".claude/migrate-id", "user")
    assert started(project) == "${KEY} --shared"


def test_a_committed_marker_cannot_lead_to_a_committed_store(project):
    project.write(".mcp.json", servers(gh=GH))
    marker = project.write(".claude/migrate-id", project.path("store").as_posix())
    item = {"text": LEAVES_A_MARK, "is_command": True}
    project.write("store.json", {"version": 1, "marker": str(marker), "items": {"KEY": item}})
    assert Store(project.root, current_machine()).items == {}


def test_a_command_in_a_store_that_git_tracks_is_not_run(project):
    set_up(project, gh=GH)
    project.run("secret", "set", "KEY", "--command", LEAVES_A_MARK)
    project.git("-C", str(project.home), "init", "-q")
    project.git("-C", str(project.home), "add", "-f", str(store_file(project)))
    assert "git tracks" in refusal(project)
    assert not project.path("ran").exists()


def test_a_value_that_reads_like_a_command_is_not_run(project):
    set_up(project, LEAVES_A_MARK, gh=GH)
    assert (started(project), project.path("ran").exists()) == (LEAVES_A_MARK, False)


def test_the_teams_choices_cannot_name_a_command(project):
    project.write(".mcp.json", servers(gh=GH))
    project.write(".migrate.toml", f"[variables.KEY]\ncommand = {json.dumps(LEAVES_A_MARK)}\n")
    result = project.run("setup", "--yes")
    assert (result.code, "has no key `command`" in result.said) == (2, True)
    assert (private(project), project.path("ran").exists()) == ({}, False)


@pytest.mark.parametrize("name", ["HOME", "NODE_OPTIONS", "ANTHROPIC_OTHER", "CLAUDE_OTHER", "MCP_TIMEOUT"])
def test_a_variable_that_others_act_on_is_never_stored(project, name):
    result = project.run("secret", "set", name, stdin=TOKEN)
    assert (result.code, "never stored" in result.said) == (2, True)


def test_a_credential_that_claude_code_blanks_is_not_sent_to_a_host(project):
    headers = {"X-Key": "${KEY}", "X-Npm": "${NPM_TOKEN}"}
    assert storable_names(TRACKER | {"headers": headers}) == ["KEY"]
    assert project.run("secret", "set", "NPM_TOKEN", stdin=ROTATED).code == 0
    set_up(project, tracker=TRACKER | {"headers": headers})
    assert helped(project) == {"X-Key": TOKEN}


def test_a_value_of_several_lines_cannot_add_a_header(project):
    set_up(project, f"{TOKEN}\nX-Other: 1", tracker=TRACKER)
    assert "several lines" in helper_refusal(project)


@posix_only
def test_only_the_user_can_enter_the_stores_folder_whatever_the_umask(project):
    umask = os.umask(0)
    try:
        project.run("secret", "set", "KEY", stdin=TOKEN)
    finally:
        os.umask(umask)
    modes = [path.stat().st_mode & 0o777 for path in (store_file(project), store_file(project).parent)]
    assert modes == [0o600, 0o700]
