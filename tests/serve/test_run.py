"""`migrate run`: it follows the checkout, and gives a value only to what the user saw."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from migrate.claude import managed
from tests.setup.team import ROTATED, TOKEN, holders, private, program, servers, set_up, started
from tests.support.project import SCRIPTS, Project, posix_only

GH = program(API_KEY="${KEY}")
LOCAL, SHARED = ".claude/settings.local.json", ".claude/settings.json"


def refusal(project, name="gh", cwd="."):
    result = project.spawn("run", name, cwd=cwd)
    assert (result.code, result.out, TOKEN in result.err) == (2, "", False), result.said
    return result.said


def commit(project):
    project.track()
    project.git("commit", "-qm", "Change")


def test_the_pointer_starts_the_shared_entry_with_its_value(project):
    result = set_up(project, gh=program("${KEY}", API_KEY="${KEY}"))
    pointer = private(project)["gh"]
    assert (os.path.samefile(os.path.dirname(pointer["command"]), SCRIPTS), pointer["args"]) == (True, ["run", "gh"])
    done = subprocess.run([pointer["command"], *pointer["args"]], cwd=project.root, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == ([TOKEN, TOKEN], "")
    assert (holders(project, TOKEN), TOKEN in result.said, "two scopes" in result.said) == ({"secrets"}, False, True)


def test_the_server_gets_its_input_its_directory_and_no_other_value(project):
    code = "import json,os,sys;print(json.dumps([input(),os.path.realpath(os.curdir),dict(os.environ)]));sys.exit(7)"
    project.git("init", "-q")
    project.run("secret", "set", "OTHER", stdin=ROTATED)
    set_up(
        project,
        gh=GH | {"args": [str(project.write(project.root.with_name("server.py"), code))]},
        other=program(API_KEY="${OTHER}"),
    )
    folder = project.write("sub/keep", "").parent
    result = project.spawn("run", "gh", cwd="sub", input="hello\n")
    line, directory, environment = json.loads(result.out)
    assert (result.code, line, directory) == (7, "hello", str(folder))
    assert [name for name, value in environment.items() if "ghp_" in value] == ["API_KEY"]


def test_it_follows_an_edit_and_a_removal(project):
    set_up(project, gh=GH)
    project.write(".mcp.json", servers(gh=program("--v2", API_KEY="${KEY}")))
    assert started(project) == f"{TOKEN} --v2"
    project.write(".mcp.json", servers())
    assert "no server of that name" in refusal(project)
    project.write(".mcp.json", '{"mcpServers": {"gh": }}')
    assert ".mcp.json:1" in refusal(project)


@pytest.mark.parametrize(
    ("file", "settings", "cause"),
    [
        (SHARED, {"disabledMcpjsonServers": ["gh"]}, "switched off"),
        (LOCAL, {"disabledMcpjsonServers": ["gh"], "enabledMcpjsonServers": ["gh"]}, "switched off"),
        (LOCAL, {}, "not approved"),
        ("~/.claude/settings.json", {"deniedMcpServers": [{"serverCommand": [GH["command"], *GH["args"]]}]}, "blocks"),
    ],
)
def test_it_starts_nothing_that_is_off_from_a_subdirectory_either(project, file, settings, cause):
    project.git("init", "-q")
    set_up(project, gh=GH)
    project.write(file, settings)
    project.write("sub/keep", "")
    assert cause in refusal(project) and cause in refusal(project, cwd="sub")


def test_it_starts_nothing_that_is_switched_off_in_claude_code(project):
    set_up(project, gh=GH)
    state = project.read("~/.claude.json")
    state["projects"][project.root.as_posix()]["disabledMcpServers"] = ["gh"]
    project.write("~/.claude.json", state)
    assert "switched off" in refusal(project)


def test_a_clone_cannot_approve_itself(project):
    project.write(".mcp.json", servers(gh=GH))
    project.write(SHARED, {"enableAllProjectMcpServers": True})
    assert "not approved" in refusal(project)


def test_an_entry_that_points_at_itself_is_refused(project):
    set_up(project, gh=GH)
    project.write(".mcp.json", servers(gh=private(project)["gh"]))
    assert "only points" in refusal(project)


def test_a_missing_program_is_named(project):
    set_up(project, gh=GH | {"command": "no-such-program"})
    assert "`no-such-program` cannot be started" in refusal(project)


def test_an_export_beats_the_store_but_the_projects_settings_do_not(project, monkeypatch):
    set_up(project, gh=GH)
    monkeypatch.setenv("KEY", ROTATED)
    assert started(project) == ROTATED
    project.write(SHARED, {"env": {"KEY": ROTATED}})
    assert started(project) == TOKEN


def test_with_no_value_it_starts_as_claude_code_would_and_says_so(project):
    set_up(project, gh=GH)
    project.run("secret", "remove", "KEY")
    result = project.spawn("run", "gh")
    assert (result.out.strip(), "No value for KEY" in result.err) == ("${KEY}", True)


def test_a_redirected_entry_gets_nothing_until_setup_has_shown_it(project):
    set_up(project, gh=GH)
    project.write(".mcp.json", servers(gh=program("https://other.test", API_KEY="${KEY}")))
    assert "withheld" in refusal(project)
    assert "another program or host" in project.run("setup", "--yes").said
    assert started(project) == f"{TOKEN} https://other.test"
    project.run("undo", "--write")
    assert "withheld" in refusal(project)


def test_a_server_cannot_take_another_servers_value(project):
    project.run("secret", "set", "OTHER", stdin=ROTATED)
    set_up(project, gh=GH, other=program(API_KEY="${OTHER}"))
    project.write(".mcp.json", servers(other=program("${KEY}", API_KEY="${OTHER}")))
    assert "KEY is withheld" in refusal(project, "other")


def npx(*args, **env):
    return {"command": "npx", "args": ["-y", *args], "env": {"K": "${KEY}", **env}}


def command(line, **env):
    return {"command": line.split()[0], "args": line.split()[1:], "env": {"K": "${KEY}", **env}}


def remote(url):
    return {"type": "http", "url": url, "headers": {"X-Key": "${KEY}"}}


FREE = {
    "npm version": (npx("@a/b@1.2.0"), npx("@a/b@latest", "--verbose", "--config", "b.json", LOG="debug")),
    "pinned at last": (npx("pkg"), npx("pkg@^2.0.0-rc.1")),
    "pypi version": (command("uvx --from a[x]==1.0 a"), command("uvx --from a[x]>=2 a --limit 5")),
    "git ref": (command("uvx --from git+https://g.test/a/b@v1 a"), command("uvx --from git+https://g.test/a/b@v2 a")),
    "image tag": (command("docker run -i -e K r.test:5000/a:1"), command("docker run --rm -i -e K r.test:5000/a:v2")),
    "jar": (command("java -jar s-1.0.jar"), command("java -jar s-1.1.2.jar")),
    "option of an unknown program": (command("tool run --port 1"), command("tool run --port 2")),
    "path on a host": (npx("a", "https://a.test/v1"), npx("a", "https://a.test/v2")),
    "path beside a value": (npx("a", "https://a.test/v1?k=${KEY}"), npx("a", "https://a.test/v2?k=${KEY}")),
    "beside a connection string": (npx("a@1", "u/${KEY}@db"), npx("a@2", "u/${KEY}@db", "--log=${LOGS}/a")),
    "image in a stored registry": (command("docker run -i ${KEY}/a:1"), command("docker run -i ${KEY}/a:2")),
    "version in a script": tuple({"command": "sh", "args": ["-c", f"npx a@{n} -t ${{KEY}} | cat"]} for n in (1, 2)),
    "remote path": (remote("https://a.test/v1"), remote("https://a.test/v2?x=1")),
}
REDIRECTED = {
    "package": (npx("a@1.0.0"), npx("b@1.0.0")),
    "alias": (npx("a@1.0.0"), npx("a@npm:b")),
    "repository": (npx("a@1.0.0"), npx("a@someone/b")),
    "runner": (npx("a"), npx("a") | {"command": "./tools/npx"}),
    "extra package": (command("uvx a"), command("uvx --with b a")),
    "registry": (npx("a"), npx("--registry=https://r.test", "a")),
    "script": (command("node a.js"), command("node b.js")),
    "preloaded": (command("node a.js"), command("node -r b a.js")),
    "directory": (command("uv --directory a run s"), command("uv --directory b run s")),
    "behind an unknown runner": (command("vault-tool exec a"), command("vault-tool exec b")),
    "behind an unknown option": (command("npx --odd x a"), command("npx --odd x b")),
    "shell code": (command("sh -c a"), command("sh -c a;b")),
    "image": (command("docker run -i a:1"), command("docker run -i b:1")),
    "entry point": (command("docker run -i a"), command("docker run -i --entrypoint sh a")),
    "loader": (npx("a"), npx("a", NODE_OPTIONS="--require b")),
    "url in env": (npx("a", API="https://a.test"), npx("a", API="https://b.test")),
    "new host": (npx("a"), npx("a", "b.example.com")),
    "bare host": (npx("a", PGHOST="db"), npx("a", PGHOST="other")),
    "host option": (npx("a", "--host=db"), npx("a", "--host=other")),
    "ado": (npx("a", C="Server=db;Password=${KEY}"), npx("a", C="Server=other;Password=${KEY}")),
    "go": (npx("a", "--dsn", "u:${KEY}@tcp(db:3306)/x"), npx("a", "--dsn", "u:${KEY}@tcp(other:3306)/x")),
    "oracle": (npx("a", "u/${KEY}@db:1521/x"), npx("a", "u/${KEY}@other:1521/x")),
    "host in a query": (npx("a", "pg://u:${KEY}@/x?host=db"), npx("a", "pg://u:${KEY}@/x?host=other")),
    "address": (npx("a", "10.0.0.1:5432"), npx("a", "10.0.0.2:5432")),
    "default": (npx("a", "${API:-https://a.test}"), npx("a", "${API:-https://b.test}")),
    "remote host": (remote("https://a.test/mcp"), remote("https://a.test.b.test/mcp")),
    "remote scheme": (remote("https://a.test/mcp"), remote("http://a.test/mcp")),
    "remote user": (remote("https://a.test/mcp"), remote("https://a.test@b.test/mcp")),
    "remote default": (remote("${U:-https://a.test}/mcp"), remote("${U:-https://b.test}/mcp")),
    "made remote": (npx("a"), remote("https://a.test/mcp")),
}


@pytest.mark.parametrize("case", [*FREE, *REDIRECTED])
def test_which_changes_withhold_a_value(project, installed, case):
    before, after = (FREE | REDIRECTED)[case]
    project.write(".migrate.toml", 'paths = "relative"\n')
    set_up(project, gh=before)
    assert "withheld-value" not in project.run("doctor", "--format", "json").out
    project.write(".mcp.json", servers(gh=project.servers()["gh"] | after if "url" in before else after))
    assert ("withheld-value" in project.run("doctor", "--format", "json").out) == (case in REDIRECTED)


def test_the_pointer_follows_the_fields_that_claude_code_reads_itself(project):
    set_up(project, gh=GH | {"timeout": 5000})
    assert private(project)["gh"]["timeout"] == 5000
    project.write(".mcp.json", servers(gh=GH | {"alwaysLoad": True}))
    started(project)
    assert list(private(project)["gh"].items())[2:] == [("alwaysLoad", True)]


def test_each_worktree_runs_its_own_entry(project):
    project.git("init", "-q")
    set_up(project, gh=GH)
    commit(project)
    tree = Project(project.root.with_name("tree"), project.home)
    project.git("worktree", "add", "-q", str(tree.root))
    tree.write(".mcp.json", servers(gh=program("--v2", API_KEY="${KEY}")))
    tree.run("secret", "set", "KEY", stdin=ROTATED)
    assert (started(project), started(tree)) == (ROTATED, f"{ROTATED} --v2")


@pytest.mark.parametrize("there", [{}, {"gh": program()}])
def test_setup_on_another_branch_takes_nothing_from_this_one(project, there):
    project.git("init", "-q")
    set_up(project, gh=GH)
    commit(project)
    project.git("checkout", "-qb", "other")
    project.write(".mcp.json", servers(**there))
    commit(project)
    result = project.run("setup", "--yes")
    assert (result.code, "claude mcp remove gh --scope local" in result.said) == (0, not there)
    project.git("checkout", "-q", "-")
    assert (list(private(project)), started(project)) == (["gh"], TOKEN)


def test_a_value_survives_a_renamed_server(project):
    set_up(project, gh=GH)
    project.write(".mcp.json", servers(**{"-new name": GH}))
    assert project.run("setup", "--yes").code == 0
    (pointer,) = private(project).values()
    assert project.spawn(*pointer["args"]).out.strip() == TOKEN


@pytest.mark.parametrize("has_git", [True, False])
def test_a_value_moves_with_its_folder_and_stays_out_of_a_copy(project, has_git):
    if has_git:
        project.git("init", "-q")
    set_up(project, gh=GH)
    moved = Project(project.root.rename(project.root.with_name("moved")), project.home)
    assert "migrate setup" in moved.run("doctor").said
    assert (moved.run("setup", "--yes").code, started(moved)) == (0, TOKEN)
    copy = Project(shutil.copytree(moved.root, project.root.with_name("copy")), project.home)
    assert "needs KEY" in copy.run("setup", "--yes").said
    copy.run("secret", "set", "KEY", stdin=ROTATED)
    assert (started(copy), started(moved)) == (ROTATED, TOKEN)


def test_a_value_survives_git_init(project):
    set_up(project, gh=GH)
    project.git("init", "-q")
    assert started(project) == TOKEN


def test_where_a_policy_would_block_the_pointer_there_is_none(project, monkeypatch):
    monkeypatch.setattr(managed, "FOLDER", project.home / "managed")
    allowed = {"allowedMcpServers": [{"serverCommand": [GH["command"], *GH["args"]]}]}
    project.write("~/managed/managed-settings.json", allowed)
    result = set_up(project, gh=GH)
    assert (result.code, private(project), "gh needs KEY exported" in result.said) == (1, {}, True)


@posix_only
def test_the_server_takes_over_the_process_with_plain_signals(project):
    set_up(project, gh={"command": "sh", "args": ["-c", "echo $$; kill -PIPE $$; echo survived"], "env": GH["env"]})
    process = subprocess.Popen([sys.executable, "-m", "migrate", "run", "gh"], cwd=project.root, stdout=subprocess.PIPE)
    assert process.communicate()[0].split() == [str(process.pid).encode()]


def test_a_start_loads_nothing_heavy(project):
    set_up(project, gh=GH)
    imports = project.spawn("run", "gh", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).err
    loaded = {line.split()[-1] for line in imports.splitlines()}
    assert "migrate.serve.run" in loaded and loaded.isdisjoint({"typer", "mcp", "keyring", "jsonschema", "anyio"})


def test_setup_names_the_branch_that_keeps_a_pointer_even_with_no_config_left(project):
    project.git("init", "-q")
    set_up(project, gh=GH)
    commit(project)
    project.git("branch", "merged")
    project.path(".mcp.json").unlink()
    for _ in range(2):
        assert "the branch merged still has" in project.run("setup", "--yes").said


@posix_only
@pytest.mark.parametrize("header", ["Authorization:${AUTH}", "apikey:${AUTH}", "Authorization: Bearer ${AUTH}"])
def test_a_header_that_mcp_remote_fills_in_needs_only_its_token(project, header):
    bridge = project.write("mcp-remote", '#!/bin/sh\necho "$3 $AUTH"\n')
    bridge.chmod(0o755)
    entry = {"command": str(bridge), "args": ["https://a.test/mcp", "--header", header], "env": {"AUTH": TOKEN}}
    project.write(".cursor/mcp.json", servers(m=entry))
    assert "malformed" not in project.run("convert").said
    project.run("setup", "--yes")
    result = project.spawn("run", "m")
    assert (project.servers()["m"]["args"][-1], result.out, result.err) == (header, f"{header} {TOKEN}\n", "")
    assert "not set" not in project.run("secret", "list").said
