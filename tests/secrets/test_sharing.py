"""An unsure value is private until the user says that it may be shared, and the answer is remembered."""

import json
import subprocess

import pytest

from tests.secrets.samples import HEX, UNSURE, UUID, WORD, args, env, remote
from tests.support.project import posix_only

SOURCE = ".cursor/mcp.json"


def source(project, entry):
    project.write(SOURCE, {"mcpServers": {"demo": entry}})


def written(project):
    return project.servers()["demo"]["env"]


def test_convert_names_the_way_to_share_and_that_way_works(project):
    source(project, env(SEARCH=UUID, API_TOKEN=WORD))
    said = project.run("convert", "--write").said
    assert written(project) == {"SEARCH": "${MCP_DEMO_SEARCH}", "API_TOKEN": "${MCP_DEMO_API_TOKEN}"}
    assert "run: migrate convert --write --share=MCP_DEMO_SEARCH" in said

    assert project.run("convert", "--write", "--share=MCP_DEMO_SEARCH").code == 0
    assert written(project) == {"SEARCH": UUID, "API_TOKEN": "${MCP_DEMO_API_TOKEN}"}


@pytest.mark.parametrize("again", [(), ("--share", "MCP_DEMO_SEARCH"), ("--on-conflict", "replace")])
def test_the_answer_is_remembered(project, again):
    source(project, env(SEARCH=UUID, DOOR="marmalade"))
    project.run("convert", "--write", "--share", "MCP_DEMO_SEARCH")
    before = project.snapshot()
    assert written(project) == {"SEARCH": UUID, "DOOR": "${MCP_DEMO_DOOR}"}
    assert (project.run("convert", "--write", *again).code, project.snapshot()) == (0, before)
    assert project.run("convert", "--format", "json").json["mcpServers"]["demo"]["env"] == written(project)
    assert project.rules() == []
    assert project.text(".migrate.toml").endswith('version = 1\n\n[servers.demo]\nignore = ["possible-secret"]\n')


@pytest.mark.parametrize(
    "choices", ['[servers.demo]\nignore = ["bridge"] # why\n', "[servers.other]\nignore = []\n", "servers = {}\n"]
)
def test_the_answer_joins_other_choices(project, choices):
    source(project, env(SEARCH=UUID))
    project.write(".migrate.toml", choices)
    project.run("convert", "--write", "--share", "MCP_DEMO_SEARCH")
    assert project.rules() == [] and project.text(".migrate.toml").startswith(choices[:10])


def test_an_answer_does_not_cover_the_next_value_in_that_place(project):
    source(project, env(SEARCH=UUID))
    project.run("convert", "--write", "--share", "MCP_DEMO_SEARCH")
    source(project, env(SEARCH="marmalade"))
    conflict = project.run("convert", "--write")
    assert conflict.code == 1 and "marmalade" not in conflict.said
    project.run("convert", "--write", "--on-conflict", "replace")
    assert written(project) == {"SEARCH": "${MCP_DEMO_SEARCH}"}


def test_sharing_does_not_overwrite_an_edited_entry(project):
    source(project, env(SEARCH=UUID))
    project.write(".mcp.json", {"mcpServers": {"demo": env(SEARCH="${MCP_DEMO_SEARCH}") | {"timeout": 9000}}})
    result = project.run("convert", "--write", "--share", "MCP_DEMO_SEARCH")
    assert result.code == 1 and "--on-conflict replace" in result.said
    assert project.servers()["demo"]["timeout"] == 9000


@pytest.mark.parametrize(
    ("name", "message"), [("MCP_DEMO_API_TOKEN", "stands for a secret"), ("MCP_DEMO_DOR", "mean `MCP_DEMO_DOOR`?")]
)
def test_only_an_unsure_value_can_be_shared(project, name, message):
    source(project, env(DOOR="marmalade", API_TOKEN=WORD))
    result = project.run("convert", "--write", "--share", name)
    assert result.code == 2 and message in result.said and not project.path(".mcp.json").exists()


def test_a_cloned_choice_releases_nothing(project):
    source(project, env(SEARCH=UUID))
    project.write(".migrate.toml", 'ignore = ["possible-secret", "literal-secret"]')
    project.run("convert", "--write")
    assert written(project) == {"SEARCH": "${MCP_DEMO_SEARCH}"}


def test_what_git_has_is_shared_already(project):
    source(project, env(SEARCH=UUID, DOOR="marmalade"))
    project.track()
    said = project.run("convert", "--write").said
    assert written(project) == {"SEARCH": UUID, "DOOR": "marmalade"}
    assert "`env.SEARCH` may hold a secret" in said and UUID not in said


def test_a_value_that_was_never_added_is_private_in_a_tracked_file_too(project):
    source(project, env(DOOR="marmalade"))
    project.track()
    source(project, env(DOOR="marmalade", SEARCH=UUID))
    project.run("convert", "--write")
    assert written(project) == {"DOOR": "marmalade", "SEARCH": "${MCP_DEMO_SEARCH}"}


def test_a_private_value_stays_so_once_git_tracks_its_source(project):
    source(project, env(SEARCH=UUID))
    project.run("convert", "--write")
    project.track()
    assert project.run("convert", "--check").code == 0


def test_a_tracked_link_does_not_share_what_it_leads_to(project):
    own = project.write("~/own.json", {"mcpServers": {"demo": env(SEARCH=UUID)}})
    project.path("linked.json").symlink_to(own)
    project.track()
    assert UUID not in project.run("convert", "linked.json", "--format", "json").out


def test_an_ignored_file_shares_nothing(project):
    project.write(".gitignore", ".mcp.json\n.cursor\n")
    project.write(".mcp.json", {"mcpServers": {"demo": env(SEARCH=UUID)}})
    source(project, env(SEARCH=UUID))
    project.track()
    project.run("convert", "-o", "team.json", "--write")
    assert project.servers("team.json")["demo"]["env"] == {"SEARCH": "${MCP_DEMO_SEARCH}"}


@pytest.mark.parametrize("options", [("--scope", "local"), ("--secrets", "keep")])
def test_a_value_that_is_kept_is_masked_in_the_preview(project, options):
    source(project, env(DOOR="marmalade"))
    said = project.run("convert", *options).said
    assert '"DOOR": "********"' in said and "marmalade" not in said


def test_a_preview_masks_no_word_outside_an_entrys_values(project):
    project.write(".mcp.json", json.dumps({"servers": {"demo": args("x") | {"flavour": "marmalade"}}}))
    assert "********" not in project.run("fix").out


@pytest.mark.parametrize("place", UNSURE)
def test_check_raises_no_error(project, place):
    project.write(".mcp.json", {"mcpServers": {"demo": UNSURE[place][0]}})
    assert project.rules("--select", "literal-secret") == [] and project.run("check").code == 0


@pytest.mark.parametrize(
    ("value", "rules"),
    [
        (HEX, ["possible-secret"]),
        ("marmalade", []),
        (f"https://a.example/{HEX}/a", []),
        (f"/builds/{HEX}", []),
        (f"cache/{HEX}", []),
    ],
)
def test_check_warns_only_of_what_looks_like_a_key(project, value, rules):
    project.write(".mcp.json", {"mcpServers": {"demo": env(DOOR=value)}})
    assert project.rules() == rules


def test_a_folder_and_a_package_stay(project):
    project.write("marmalade/keep", "")
    source(project, {"command": "docker", "args": ["run", "-i", "backend2", "--notes", "marmalade"]})
    assert "${MCP_" not in project.run("convert", "--format", "json").out


def test_a_space_at_the_end_of_a_password_moves_with_it(project):
    source(project, env(DB_PASSWORD=f"{WORD} "))
    project.run("convert", "--write")
    assert written(project) == {"DB_PASSWORD": "${MCP_DEMO_DB_PASSWORD}"}


@posix_only
@pytest.mark.parametrize(
    "line",
    [
        """echo '{"Authorization": "Bearer @@"}'""",
        r'''echo "{\"X-Api-Key\": \"@@\"}"''',
        """printf '{"X-Door": "%s"}' @@""",
        '''echo "$(printf '%s' 'Bearer @@')"''',
    ],
)
def test_a_helper_prints_the_same_with_its_variable(project, line):
    def printed(helper, **variables):
        return subprocess.run(["/bin/sh", "-c", helper], env=variables, capture_output=True, check=True).stdout

    entry = remote() | {"headersHelper": line.replace("@@", WORD)}
    project.write(SOURCE, {"mcpServers": {"auth-demo": entry}})
    assert "Set MCP_DEMO_HELPER" in project.run("convert", "--write").said
    moved = project.servers()["auth-demo"]["headersHelper"]
    assert WORD not in moved and printed(moved, MCP_DEMO_HELPER=WORD) == printed(entry["headersHelper"])
    assert project.run("convert", "--check").code == 0


@pytest.mark.parametrize("launcher", ["inline", "file"])
@pytest.mark.parametrize("command", ["demo", "node", "python3"])
@pytest.mark.parametrize("place", [{"cwd": "${workspaceFolder}/a"}, {"envFile": "${workspaceFolder}/.env"}])
def test_a_wrapper_of_ours_is_neither_masked_nor_moved(project, launcher, command, place):
    source(project, args("${workspaceFolder}/s", command=command) | env(DOOR="1") | place)
    options = ("--paths", "portable", "--launcher", launcher)
    assert "********" not in project.run("convert", *options).out
    project.run("convert", *options, "--write")
    project.path(".mcp.json").rename(project.path("copy.json"))
    assert "${MCP_DEMO" not in project.run("convert", "copy.json", "--format", "json").out
