"""`doctor` without `--connect`: what the files and this machine say."""

import os
import shutil
import sys

import pytest

from migrate.command.launcher.launch import ROOT, Launch, Wrapper
from migrate.command.launcher.shell import SHELL
from migrate.command.launcher.wrappers import wrapped
from tests.support.clinic import HTTP, LOCAL, SHARED, STATE, STDIO, USER_SETTINGS
from tests.support.entry_tables import put, run


def test_the_table_comes_whole_then_each_cause_once_then_the_approval(clinic, project):
    absent = {"command": "absent-tool"}
    clinic.servers(docs=HTTP, db=absent, web=HTTP, cache=absent, other={"command": "another-tool"})
    clinic.state({"notes": HTTP}, enabledMcpjsonServers=["db", "other"])
    before = project.snapshot(), project.text(STATE)
    result = project.run("doctor")
    assert result.out.splitlines() == [
        "SERVER  SCOPE    TRANSPORT  RESULT",
        "docs    project  http       waiting for approval",
        "db      project  stdio      will not start",
        "web     project  http       waiting for approval",
        "cache   project  stdio      will not start",
        "other   project  stdio      will not start",
        "notes   user     http       not contacted",
        "",
        "db, cache, other: will not start",
        "  Why    db, cache: The command `absent-tool` is not on PATH.",
        "         other: The command `another-tool` is not on PATH.",
        "  Where  .mcp.json:8, 15, 18",
        "  Next   Install it, or write its full path in `command`.",
        "",
        "docs, web, cache: waiting for approval",
        "  Why    Pending approval: a project's servers run only once you have approved them.",
        "  Next   Run `claude` here, and approve the servers when it asks.",
    ]
    tally = "6 servers: 3 will not work, 2 waiting for approval, 1 not contacted."
    assert result.err == f"{tally} To try them, run: migrate doctor --connect\n"
    assert (result.code, (project.snapshot(), project.text(STATE))) == (1, before)


def test_a_wait_for_approval_is_still_an_error_to_a_program(clinic):
    clinic.servers(docs=HTTP)
    row = clinic.rows()["docs"]
    assert (row["stage"], row["problems"][0]["severity"]) == ("not allowed", "error")


def test_nothing_is_run_or_heavy_loaded_without_connect(clinic, project):
    clinic.approved(s={"command": "touch", "args": ["ran"]}, h=HTTP | {"headersHelper": "touch ran"})
    result = project.spawn("doctor", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "migrate.doctor.examination" in imported
    assert not imported & {"mcp", "anyio", "asyncio", "httpx2", "websockets"}
    assert not project.path("ran").exists()


def test_no_servers_is_no_failure(clinic, project):
    result = project.run("doctor")
    assert (result.code, result.out) == (0, "")
    assert "finds no server" in result.err


def test_server_option_limits_the_rows_and_refuses_an_unknown_name(clinic, project):
    clinic.approved(docs=STDIO, broken={"url": "x"})
    assert clinic.causes("--server", "docs") == {"docs": None}
    result = project.run("doctor", "--server", "dosc")
    assert (result.code, "Did you mean `docs`?" in result.err) == (2, True)


def test_the_strongest_usable_entry_wins_and_the_rest_are_named(clinic, project):
    clinic.write("../.mcp.json", {"mcpServers": {"far": STDIO, "near": HTTP}})
    clinic.servers(near=STDIO, local=STDIO, pending=STDIO, invalid={"command": 1})
    user = dict.fromkeys(["near", "pending", "invalid"], HTTP)
    clinic.state(user, mcpServers={"local": HTTP}, enabledMcpjsonServers=["far", "near", "local", "invalid"])
    rows = clinic.rows()
    assert {
        name: (row["scope"], row["transport"], [one["cause"] for one in row["problems"]]) for name, row in rows.items()
    } == {
        "local": ("local", "http", ["shadowed"]),
        "near": ("project", "stdio", ["shadowed", "shadowed"]),
        "pending": ("user", "http", ["shadowed"]),
        "invalid": ("user", "http", ["skipped"]),
        "far": ("project", "stdio", []),
    }
    assert "`claude mcp remove near --scope user`" in rows["near"]["problems"][1]["next_step"]


def test_config_dir_moves_state_and_settings(clinic, project, monkeypatch):
    clinic.state({"ignored": HTTP})
    clinic.write("~/elsewhere/.claude.json", {"mcpServers": {"a": HTTP, "b": HTTP}})
    clinic.write("~/elsewhere/settings.json", {"deniedMcpServers": [{"serverName": "b"}]})
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(project.path("~/elsewhere")))
    assert clinic.causes() == {"a": None, "b": "denied"}


def test_entries_that_are_not_read_get_checks_findings(clinic):
    clinic.approved(untyped={"url": "http://127.0.0.1:9/mcp"}, cwd=STDIO | {"cwd": "/"}, nothing=None)
    clinic.write(".claude/mcp.json", {"mcpServers": {"stray": STDIO}})
    clinic.write(USER_SETTINGS, {"mcpServers": {"mine": STDIO}})
    rows = clinic.rows()
    assert {name: row["stage"] for name, row in rows.items()} == dict.fromkeys(
        ["untyped", "cwd", "nothing", "stray", "mine"], "not read"
    )
    assert [rows[name]["problems"][0]["cause"] for name in ("untyped", "cwd", "stray")] == [
        "missing-type",
        "ignored-cwd",
        "misplaced-config",
    ]
    assert "`migrate fix .mcp.json --write`" in rows["untyped"]["problems"][0]["next_step"]


def test_a_finding_that_stops_nothing_is_a_warning(clinic):
    clinic.approved(s=STDIO | {"disabled": True})
    problems = clinic.rows()["s"]["problems"]
    assert [(one["cause"], one["severity"]) for one in problems] == [("ignored-disabled", "warning")]


def test_another_projects_entries_are_not_reported(clinic):
    other = {"mcpServers": {"docs": {"url": "x"}, "theirs": {"url": "x"}}}
    clinic.write(STATE, {"mcpServers": {"docs": HTTP}, "projects": {"/other": other}})
    assert clinic.causes() == {"docs": None}


@pytest.mark.parametrize(
    ("content", "cause", "rows"),
    [
        ('// note\n{"mcpServers": {"a": {"command": "sh"}}}', "comment", {"a": "skipped"}),
        ('{"mcpServers": {"a": {"command": "sh"},}}', "trailing-comma", {"a": "skipped"}),
        ('{"mcpServers": {"a": {"command": "sh"}}}'.encode("utf-16"), "encoding", {"a": "skipped"}),
        ('{"mcpServers": {', "syntax-error", {}),
        ('{"servers": {"a": {"command": "sh"}}}', "wrapper", {"a": "skipped"}),
        ("[]", "wrapper", {}),
    ],
)
def test_a_file_that_is_ignored_whole(clinic, content, cause, rows):
    clinic.write(".mcp.json", content)
    assert [(one["cause"], one["severity"], one["path"]) for one in clinic.report()["files"]] == [
        (cause, "error", ".mcp.json")
    ]
    assert clinic.causes() == rows


def test_a_fifo_is_reported_and_not_opened(clinic, project):
    os.mkfifo(project.path(".mcp.json"))
    assert "not a regular file" in clinic.report()["files"][0]["message"]


@pytest.mark.parametrize("spoiler", ['// note\n"a": 1', '"permissions": []', '"disabledMcpjsonServers": [1]'])
def test_a_spoilt_settings_file_approves_nothing(clinic, spoiler):
    clinic.servers(s=STDIO)
    clinic.write(USER_SETTINGS, f'{{"enableAllProjectMcpServers": true, {spoiler}}}')
    assert clinic.causes() == {"s": "pending"}
    assert "ignores all of" in clinic.report()["files"][0]["message"]


@pytest.mark.parametrize("junk", [None, 1, "text", [1], {"a": [None]}, [{"serverUrl": 1}, {"serverCommand": [[]]}]])
def test_values_of_any_type_cause_no_crash(clinic, junk):
    fields = "env enabledMcpjsonServers disabledMcpjsonServers allowedMcpServers deniedMcpServers managedMcpServers"
    clinic.servers(s=STDIO | {"args": ["${UNSET}"]}, h=HTTP)
    clinic.write("~/managed/managed-settings.json", dict.fromkeys(fields.split(), junk))
    clinic.write(USER_SETTINGS, junk if junk != "text" else '"text"')
    clinic.write(STATE, {"mcpServers": junk, "env": junk, "projects": {str(clinic.project.root): junk}})
    assert clinic.rows()["s"]["stage"] == "not allowed"


@pytest.mark.parametrize(
    ("file", "trusted", "cause"),
    [(SHARED, False, "untrusted"), (LOCAL, False, "untrusted"), (USER_SETTINGS, False, None), (SHARED, True, None)],
)
def test_a_repository_cannot_approve_itself(clinic, file, trusted, cause):
    clinic.servers(s=STDIO)
    clinic.write(file, {"enabledMcpjsonServers": ["s"]})
    clinic.state(trusted=trusted)
    assert clinic.causes() == {"s": cause}


@pytest.mark.parametrize(
    ("file", "content", "cause", "key"),
    [
        (SHARED, {"disabledMcpjsonServers": ["a_b"]}, "rejected", "disabledMcpjsonServers"),
        (LOCAL, {"deniedMcpServers": [{"serverName": "a.b"}]}, "denied", "deniedMcpServers"),
        (USER_SETTINGS, {"deniedMcpServers": [{"serverUrl": "*://127.0.0.1:*"}]}, "denied", "deniedMcpServers"),
        ("~/managed/managed-settings.json", {"allowedMcpServers": []}, "not-listed", "allowedMcpServers"),
        ("~/managed/managed-settings.d/a.json", {"strictPluginOnlyCustomization": ["mcp"]}, "plugins-only", "strict"),
        ("~/managed/managed-mcp.json", {"mcpServers": {}}, "managed-only", "managed-mcp.json"),
    ],
)
def test_a_refusal_names_the_file_and_key(clinic, file, content, cause, key):
    clinic.approved(**{"a.b": HTTP})
    clinic.write(file, content)
    problem = clinic.rows()["a.b"]["problems"][0]
    assert (problem["stage"], problem["cause"]) == ("not allowed", cause)
    assert key in problem["message"] and file.removeprefix("~") in problem["message"]
    assert ("administrator" in problem["next_step"]) == ("managed" in file)


def test_only_a_real_worktree_shares_its_checkouts_trust(clinic, project):
    clinic.servers(s=STDIO)
    clinic.write(SHARED, {"enableAllProjectMcpServers": True})
    clinic.state()
    project.track()
    project.git("commit", "-m", "first")
    project.git("worktree", "add", "../real")
    shutil.copytree(project.path("../real"), project.path("../copy"))
    assert (clinic.causes(cwd="../real"), clinic.causes(cwd="../copy")) == ({"s": None}, {"s": "untrusted"})


def test_a_server_switched_off_for_the_project(clinic):
    clinic.state({"off": HTTP, "on": HTTP}, disabledMcpServers=["off"])
    assert clinic.causes() == {"off": "disabled", "on": None}


def launcher(argv, **fields):
    wrapper = Wrapper("python", (sys.executable,)) if os.name == "nt" else SHELL
    (command, *args), env = wrapped(Launch(argv, {}, **fields), "s", wrapper)
    return {"command": command, "args": args, "env": env}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "./tools/plain.py"}, "not-executable"),
        ({"command": "./tools"}, "not-executable"),
        ({"command": "./tools/absent"}, "missing-command"),
        ({"command": "sh", "env": {"PATH": "/absent"}}, "missing-command"),
        ({"command": "env", "args": ["A=1", "absent-tool"]}, "missing-command"),
        (
            {"command": "uv", "env": {"PATH": "tools"}, "args": ["--directory", "absent", "run", "x"]},
            "missing-directory",
        ),
        ({"command": "tools/uv", "args": ["--directory", "tools", "run", "plain.py"]}, None),
        ({"command": "tools/uv", "args": ["run", "plain.py"]}, "missing-script"),
        ({"command": sys.executable, "args": ["-u", "absent.py"]}, "missing-script"),
        ({"command": sys.executable, "args": ["tools/plain.py", "output.py"]}, None),
        ({"command": sys.executable, "args": ["-m", "package", "output.py"]}, None),
        ({"command": "tools/docker", "args": ["run", "-i", "image", "node", "/app/index.js"]}, None),
        ({"command": "tools/docker", "args": ["run", "-i", "--env-file=.env", "image"]}, "missing-env-file"),
        (launcher(["absent-tool"], cwd="tools"), "missing-command"),
        (launcher([sys.executable, "plain.py"], cwd="tools"), None),
        (launcher(["sh"], cwd="absent"), "missing-directory"),
        (launcher(["sh"], env_file=f"{ROOT}/.env", rooted=True), "missing-env-file"),
        (STDIO | {"env": {"KEY": "${UNSET}"}}, "unset-variable"),
        (STDIO | {"args": ["${UNSET:-default}"]}, None),
        (STDIO | {"args": ["-c", "x=1; exec server ${x}"]}, None),
        (HTTP | {"url": ""}, "not-configured"),
        (HTTP | {"url": "${UNSET:-}"}, "invalid-url"),
        (HTTP | {"headers": {"Authorization": "Bearer ${NPM_TOKEN:-x}"}}, "blanked-credential"),
        (HTTP | {"headers": {"authorization": "Bearer ${UNSET:-}"}}, "empty-authorization"),
        (HTTP | {"url": "https://gmail.mcp.claude.com/mcp"}, "hosted-connector"),
    ],
)
def test_what_will_not_start_or_authenticate(clinic, entry, cause):
    clinic.write("tools/plain.py", "")
    for name in ("uv", "docker"):
        clinic.write(f"tools/{name}{'.exe' * (os.name == 'nt')}", "").chmod(0o755)
    if os.name == "nt" and entry.get("command") == "env":
        pytest.skip("needs the POSIX `env`")
    clinic.approved(s=entry)
    assert clinic.causes() == {"s": cause}


def test_from_a_subdirectory_only_a_rooted_script_is_found(clinic, project):
    clinic.write("sub/keep", "")
    clinic.write("server.py", "")
    clinic.approved(
        s=launcher([sys.executable, f"{ROOT}/server.py"], rooted=True),
        plain={"command": sys.executable, "args": ["server.py"]},
    )
    project.track()
    assert clinic.causes(cwd="sub") == {"s": None, "plain": "missing-script"}
    assert clinic.follow(clinic.problems(cwd="sub")["plain"]["missing-script"]).code == 0
    assert clinic.causes(cwd="sub") == {"s": None, "plain": None}


def test_project_settings_feed_only_headers(clinic):
    clinic.approved(
        header=HTTP | {"headers": {"X-Team": "${TEAM}"}},
        arg=STDIO | {"args": ["${TEAM}"]},
        user=STDIO | {"args": ["${MINE}"]},
    )
    clinic.write(SHARED, {"env": {"TEAM": "a"}})
    clinic.write(USER_SETTINGS, {"env": {"MINE": "b"}})
    assert clinic.causes() == {"header": None, "arg": "unset-variable", "user": None}
    assert "feeds only headers" in clinic.rows()["arg"]["problems"][0]["message"]


def test_a_variable_that_only_an_env_file_holds_is_pointed_out(clinic, project):
    clinic.approved(held=STDIO | {"args": ["${TEAM}"]}, absent=STDIO | {"args": ["${TEA}"]})
    clinic.write(".env", "\ufeffexport TEAM=hunter2\r\n# TEA=green\r\n")
    project.path("sub/.env").mkdir(parents=True)  # A virtual environment.
    project.track()
    for cwd in (".", "sub"):
        held, absent = (row["problems"][0]["message"] for row in clinic.rows(cwd=cwd).values())
        assert held.endswith(".env, which Claude Code never reads.") and "hunter2" not in held
        assert absent == "TEA is not set, so `args[0]` keeps the text `${TEA}`."


def test_an_approval_that_a_subdirectory_does_not_read_is_pointed_out(clinic, project):
    clinic.servers(shared=STDIO, nowhere=STDIO)
    clinic.write(SHARED, {"enabledMcpjsonServers": ["shared"]})
    clinic.state()
    project.path("sub").mkdir()
    project.track()
    assert [row["problems"][0]["message"] for row in clinic.rows(cwd="sub").values()] == [
        f"Pending approval: what approves it in {project.root} is not read from a subdirectory.",
        "Pending approval: a project's servers run only once you have approved them.",
    ]


def test_an_authorization_header_beside_oauth_is_a_warning(clinic, monkeypatch):
    monkeypatch.setenv("MINE", "value")
    clinic.approved(s=HTTP | {"headers": {"Authorization": "Bearer ${MINE}"}, "oauth": {"clientId": "a"}})
    assert [(one["cause"], one["severity"]) for one in clinic.rows()["s"]["problems"]] == [("oauth-off", "warning")]


@pytest.mark.parametrize("output", ["text", "json"])
def test_no_secret_or_escape_code_reaches_the_terminal(clinic, project, monkeypatch, output):
    monkeypatch.setenv("INNOCENT", "hunter2-hunter2")
    clinic.approved(**{"a\x1b[2Jb": {"command": "run-${INNOCENT}"}, "s": {"command": "absent --token hunter2-literal"}})
    said = project.run("doctor", "--format", output).said
    assert "run-********" in said
    assert "hunter2" not in said and "\x1b" not in said


def test_the_main_checkouts_env_file_is_not_missing_in_a_worktree(project, tmp_path):
    put(project, run(sys.executable, envFile=".env"))
    project.run("fix", "--write", "--paths", "portable")
    main = tmp_path / "main"
    (main / ".git/worktrees/other").mkdir(parents=True)
    project.write(".git", f"gitdir: {main.as_posix()}/.git/worktrees/other\n")
    assert "The env file" in project.run("doctor").said
    (main / ".env").write_text("A=1")
    assert "The env file" not in project.run("doctor").said


def test_a_file_that_cannot_be_parsed_proves_no_server_gone(clinic):
    clinic.write(".mcp.json", '{"mcpServers": {"s": {"command": "sh"},, "t": {"command": "cat"}}}')
    clinic.write(".vscode/mcp.json", {"servers": {"s": {"command": "sh"}, "t": {"command": "cat"}}})
    clinic.state(mcpServers={"s": {"command": "/bin/claude-mcp-migrate", "args": ["run", "s"]}})
    report = clinic.report()
    assert [[one["cause"] for one in row["problems"]] for row in report["servers"]] == [["skipped"]]
    assert "migrate convert" not in str(report) and "migrate setup" not in str(report)
