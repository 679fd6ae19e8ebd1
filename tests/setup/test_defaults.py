"""`migrate setup` with no terminal."""

import json
import os
import sys
import tomllib

import pytest

from tests.setup.team import (
    DESKTOP,
    ROTATED,
    TOKEN,
    approved,
    clone,
    editors,
    everything,
    holders,
    private,
    program,
    servers,
    started,
)
from tests.support.project import Project

pytestmark = pytest.mark.usefixtures("installed")


def test_without_yes_it_prints_the_plan_and_changes_nothing(project):
    editors(project)
    before = everything(project)
    result = project.run("setup")
    assert everything(project) == before
    for text in ("gh (add)", "-c ", "gets MCP_GH_API_KEY from .cursor/mcp.json", "needs MCP_TOKEN", "add --yes"):
        assert text in result.said
    assert TOKEN not in result.said


def test_the_lead(project):
    editors(project)
    result = project.run("setup", "--yes")
    assert project.servers()["gh"]["env"] == {"API_KEY": "${MCP_GH_API_KEY}"}
    assert (list(private(project)), started(project)) == (["gh"], TOKEN)
    assert approved(project) == ["gh", "plain", "tracker"]
    assert tomllib.loads(project.text(".migrate.toml")) == {
        "version": 1,
        "paths": "portable",
        "launcher": "file",
        "variables": {"MCP_TOKEN": {"description": "From the tracker's API page", "secret": True}},
    }
    assert (result.code, "Still without a value: MCP_TOKEN." in result.said, TOKEN in result.said) == (1, True, False)
    assert ".cursor/mcp.json still holds a secret" in result.said
    assert holders(project, TOKEN) == {".cursor", "secrets"}
    assert "settings.local" not in project.git("status", "--porcelain", "-uall").stdout
    assert os.name == "nt" or project.path("~/.claude.json").stat().st_mode & 0o077 == 0


def test_a_second_run_changes_nothing_until_the_secret_is_rotated(project):
    editors(project)
    project.run("setup", "--yes")
    before = everything(project)
    project.run("setup", "--yes")
    assert everything(project) == before
    project.write(".cursor/mcp.json", project.text(".cursor/mcp.json").replace(TOKEN, ROTATED))
    project.run("setup", "--yes")
    assert started(project) == ROTATED
    project.path(".cursor/mcp.json").unlink()
    project.run("setup", "--yes")
    assert started(project) == ROTATED


def test_undo_takes_it_all_back(project):
    editors(project)
    before = project.snapshot(), project.text(".git/info/exclude")
    project.run("setup", "--yes")
    assert project.run("undo", "--write").code == 0
    assert (project.snapshot(), project.text(".git/info/exclude"), private(project)) == (*before, {})


def test_a_teammate_leaves_the_repository_as_it_is(project):
    teammate = clone(project)
    result = teammate.run("setup", "--yes")
    assert "Still without a value: " in result.said and "MCP_GH_API_KEY" in result.said
    assert (approved(teammate), list(private(teammate))) == (["gh", "plain", "tracker"], ["gh"])
    assert teammate.git("status", "--porcelain").stdout == ""


def test_doctor_shows_a_teammate_the_description(project):
    assert "From the tracker's API page" in clone(project).run("doctor").said


def test_a_teammates_ignored_file_lends_its_secret_to_the_shared_server(project):
    teammate = clone(project)
    teammate.write(".git/info/exclude", ".cursor/\n")
    teammate.write(".cursor/mcp.json", servers(gh=program(API_KEY=ROTATED)))
    teammate.run("setup", "--yes")
    assert (started(teammate), started(project)) == (ROTATED, TOKEN)
    assert teammate.git("status", "--porcelain").stdout == ""


def test_an_entry_that_the_user_edited_is_left_alone(project):
    editors(project)
    project.run("setup", "--yes")
    project.write("~/.claude.json", project.text("~/.claude.json").replace('"run"', '"mine"'))
    before = private(project)
    project.write(".cursor/mcp.json", project.text(".cursor/mcp.json").replace(TOKEN, ROTATED))
    assert "Your own local-scope entry is used" in project.run("setup", "--yes").said
    assert private(project) == before


def test_two_projects_keep_their_own_keys(project):
    other = Project(project.root.with_name("other"), project.home)
    for each, token in ((project, TOKEN), (other, ROTATED)):
        each.write(".cursor/mcp.json", servers(gh=program(API_KEY=token)))
        each.run("setup", "--yes")
    assert (started(project), started(other)) == (TOKEN, ROTATED)


@pytest.mark.parametrize("named", [(), (".cursor/mcp.json",)])
def test_an_ignored_source_is_private_unless_it_is_named(project, named):
    project.git("init", "-q")
    project.write(".gitignore", ".cursor/\n")
    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=TOKEN)))
    assert project.run("setup", "--yes", *named).code == 0
    assert (project.path(".mcp.json").exists(), project.path(".migrate.toml").exists()) == (bool(named),) * 2
    assert started(project) == TOKEN


def test_someone_with_only_claude_desktop(project):
    for entry in (program(API_KEY=TOKEN), program(API_KEY=ROTATED), program("--v2", API_KEY=ROTATED)):
        project.write(DESKTOP, servers(gh=entry))
        assert project.run("setup", "--yes").code == 0
        assert started(project) == " ".join([entry["env"]["API_KEY"], *entry["args"][2:]])
        assert "ghp_" not in project.text("~/.claude.json")
    assert project.snapshot() == {}


def test_a_project_does_not_take_user_level_servers_unasked(project):
    project.write(DESKTOP, servers(mine=program(), broken={"command": "x", "args": [{}]}))
    project.write(".cursor/mcp.json", servers(plain=program()))
    result = project.run("setup", "--yes")
    assert (result.code, project.path("~/.claude.json").exists(), list(project.servers())) == (0, False, ["plain"])


def test_a_packages_server_is_shared_with_no_path_of_this_machine(project):
    project.git("init", "-q")
    project.write("packages/web/.cursor/mcp.json", servers(web={"command": "node", "args": ["./s.js"]}))
    project.run("setup", "--yes")
    assert "packages/web" in project.text(".mcp.json")
    assert project.root.name not in project.text(".mcp.json")
    assert project.path(".mcp-launcher.cjs").exists()


def test_the_shared_file_is_repaired_and_gives_up_its_secret(project):
    project.write(".mcp.json", "// ours\n" + json.dumps(servers(gh=program(API_KEY=TOKEN))))
    assert project.run("setup", "--yes").code == 0
    assert (project.servers()["gh"]["env"], started(project)) == ({"API_KEY": "${MCP_GH_API_KEY}"}, TOKEN)


def test_an_exported_or_blanked_variable_is_never_copied(project, monkeypatch):
    monkeypatch.setenv("NPM_TOKEN", TOKEN)
    monkeypatch.setenv("MINE", TOKEN)
    remote = {"url": "https://a.test/mcp", "headers": {"Authorization": "Bearer ${env:NPM_TOKEN}"}}
    project.write(".cursor/mcp.json", servers(a=remote, b=program(API_KEY="${env:MINE}")))
    assert "Still without a value: MCP_A_NPM_TOKEN." in project.run("setup", "--yes").said
    assert not any(TOKEN.encode() in content for content in everything(project).values())


def test_it_never_trusts_the_folder_or_revives_a_rejected_server(project):
    editors(project)
    project.write(".claude/settings.json", {"disabledMcpjsonServers": ["gh"]})
    project.run("setup", "--yes")
    assert (approved(project), private(project)) == (["plain", "tracker"], {})
    assert not any(b"hasTrustDialogAccepted" in content for content in everything(project).values())


def test_the_teams_file_keeps_its_text(project):
    editors(project)
    old = '# ours\r\npaths = "relative"\r\nexclude = ["plain"]\r\n\r\n[servers.gh]\r\nignore = []\r\n'
    project.write(".migrate.toml", old)
    project.run("setup", "--yes")
    text = project.text(".migrate.toml")
    assert all(line in text for line in old.splitlines(keepends=True)) and "\n" not in text.replace("\r\n", "")
    assert (tomllib.loads(text)["launcher"], sorted(project.servers())) == ("file", ["gh", "tracker"])


def test_finding_nothing(project):
    assert project.run("setup", "--yes").code == 2


def test_a_secret_stays_in_the_shared_file_if_no_private_place_takes_it(project):
    project.write(".mcp.json", servers(gh=program(API_KEY=TOKEN)))
    project.write(".claude/settings.json", {"disabledMcpjsonServers": ["gh"]})
    assert "[literal-secret]" in project.run("setup", "--yes").said
    assert project.servers() == {"gh": program(API_KEY=TOKEN)}


def test_an_inline_wrapper_moves_into_the_launcher_file_in_one_run(project):
    project.write("old.json", servers(old={"command": "a", "cwd": "${workspaceFolder}/a"}))
    project.run("convert", "old.json", "--paths", "portable", "--launcher", "inline", "--write")
    project.write(".cursor/mcp.json", servers(plain=program()))
    project.run("setup", "--yes")
    assert ".mcp-launcher" in str(project.servers()["old"])
    before = everything(project)
    project.run("setup", "--yes")
    assert everything(project) == before


def test_a_users_own_entry_of_a_shared_name_is_not_touched(project):
    mine = {"gh": program(API_KEY=ROTATED)}
    project.write("~/.claude.json", {"projects": {project.root.as_posix(): servers(**mine)}})
    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=TOKEN)))
    assert "gh (add)" in project.run("setup", "--yes").said
    assert (list(project.servers()), private(project)) == (["gh"], mine)


def test_a_named_desktop_file_is_settled_in_one_run(project):
    project.write("claude_desktop_config.json", servers(a={"command": "node", "args": ["./s.js"]}))
    project.run("setup", "--yes", "claude_desktop_config.json")
    before = everything(project)
    project.run("setup", "--yes", "claude_desktop_config.json")
    assert (everything(project), project.path(".mcp-launcher.cjs").exists()) == (before, True)


def test_a_tracked_secret_is_to_be_rotated(project):
    editors(project)
    project.track()
    assert project.run("setup", "--yes").said.count("must be rotated") == 1


@pytest.mark.parametrize("file", [".cursor/mcp.json", ".mcp.json"])
def test_a_committed_value_is_not_stored_unasked_and_ones_own_beats_it(project, file):
    project.write(file, servers(gh=program(API_KEY=TOKEN)))
    project.track()
    result = project.run("setup", "--yes")
    assert ("may not be yours" in result.said, "secrets" in holders(project, TOKEN)) == (True, False)
    project.run("secret", "set", "MCP_GH_API_KEY", stdin=ROTATED)
    for _ in range(2):
        project.run("setup", "--yes")
        assert started(project) == ROTATED


def test_a_stale_source_does_not_undo_a_rotation(project):
    editors(project)
    project.run("setup", "--yes")
    project.run("secret", "set", "MCP_GH_API_KEY", stdin=ROTATED)
    project.run("setup", "--yes")
    assert started(project) == ROTATED


@pytest.mark.parametrize("file", [".cursor/mcp.json", DESKTOP])
@pytest.mark.parametrize("placeholder", ["YOUR_API_KEY_HERE", "<your-api-key>", "ghp_xxxxxxxxxxxxxxxxxxxx"])
def test_a_placeholder_is_asked_for(project, file, placeholder):
    project.write(file, servers(gh=program(API_KEY=placeholder)))
    result = project.run("setup", "--yes")
    assert (result.code, "needs MCP_GH_API_KEY" in result.said) == (1, True)
    assert "secrets" not in holders(project, placeholder)


def test_a_server_that_was_not_started_is_not_called_ready(project):
    project.write(".mcp.json", servers(a={"command": sys.executable, "args": ["-m", "not_installed_anywhere"]}))
    said = project.run("setup", "--yes").said
    assert "ready" not in said and ("not tried" in said or "not_installed_anywhere" in said.partition("Result")[2])


def test_not_tried_is_no_failure(project):
    project.write(".mcp.json", servers(a={"command": sys.executable, "args": ["-c", "open('started', 'w')"]}))
    result = project.run("setup", "--yes")
    assert (result.code, "not tried" in result.said, project.path("started").exists()) == (0, True, False)


def test_a_variable_that_a_script_assigns_is_not_asked_for(project):
    project.write(".mcp.json", servers(a={"command": "sh", "args": ["-c", "D=docs; KEY=${KEY} exec srv ${D}"]}))
    assert "Still without a value: KEY." in project.run("setup", "--yes").said
