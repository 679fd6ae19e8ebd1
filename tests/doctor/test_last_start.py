"""What Claude Code logged of a server's last start."""

import json
import os
import subprocess
import sys
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest

from migrate.claude.logs import logs_folder
from migrate.model.machine import current_machine
from tests.support.clinic import HTTP, STATE, STDIO, odd
from tests.support.project import posix_only

SOON = datetime.now(UTC).replace(microsecond=0) + timedelta(days=1)
STARTED = {"debug": "Starting connection with timeout of 30000ms"}
CONNECTED = {"debug": "Successfully connected (transport: stdio) in 5ms"}


def failed(code="CONNECTION_CLOSED", error="Connection closed", stderr=""):
    return [STARTED, {"error": f"Server stderr: {stderr}"}, {"error": f"Connection failed ({code}): {error}"}]


@pytest.fixture
def log(project):
    def write(records, *, name="s", minute=0, cwd="."):
        directory = (project.root / cwd).resolve()
        time = SOON + timedelta(minutes=minute)
        path = logs_folder(directory, current_machine()) / f"mcp-logs-{name}" / f"{minute}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        common = {"timestamp": time.isoformat().replace("+00:00", "Z"), "cwd": str(directory)}
        path.write_text("".join(json.dumps(record | common) + "\n" for record in records))
        os.utime(path, (time.timestamp(), time.timestamp()))
        return path

    return write


def test_the_last_failure_is_given_with_its_time_and_nothing_is_run(clinic, project, log):
    clinic.write(".env", "NOTES_TOKEN=a\n")
    clinic.approved(s=odd(record="ran"))
    log(failed(stderr="Error: NOTES_TOKEN is required\n" + "    at a (b.js:1:1)\n" * 10))
    row = clinic.rows()["s"]
    (problem,) = row["problems"]
    assert (problem["cause"], problem["severity"], row["connection"]) == ("exited", "error", "not contacted")
    assert problem["output"] == ["Error: NOTES_TOKEN is required"]
    assert "It is in .env" in problem["next_step"]
    assert datetime.fromisoformat(row["last_start"]["time"]) == SOON
    result = project.run("doctor")
    assert f"Seen   Claude Code's last start, on {SOON.astimezone():%Y-%m-%d at %H:%M:%S}" in result.out
    assert "stdio      failed last time" in result.out and "migrate doctor --connect" in result.err
    assert not project.path("ran").exists()


@pytest.mark.parametrize(
    ("entry", "records", "cause", "words"),
    [
        (STDIO, failed("ENOENT", "Executable not found in $PATH"), "cannot-run", "Executable not found"),
        (STDIO, failed("CONNECT_TIMEOUT", "timed out"), "timeout", "cause is unknown"),
        (STDIO, failed("CONNECT_TIMEOUT", "timed out", "listening on port 3011"), "wrong-transport", "3011"),
        (STDIO, failed(stderr="migrate: `s` does not run. Its entry is gone."), "exited", "Its entry is gone"),
        (STDIO, failed("-32603", "Invalid API key"), "handshake-failed", "an error: Invalid API key"),
        (HTTP, failed("500", "Error POSTing to endpoint: no database"), "http-error", "500: no database"),
        (HTTP, failed("403", "Error POSTing to endpoint: Invalid Host"), "needs-sign-in", "403: Invalid Host"),
        (HTTP, failed("CERT_HAS_EXPIRED", "certificate has expired"), "unreachable", "renewed"),
        (HTTP, [{"debug": "Authentication required for HTTP server"}], "needs-sign-in", "claude mcp login"),
    ],
)
def test_advice_follows_from_the_log(clinic, log, entry, records, cause, words):
    clinic.approved(s=entry)
    log(records)
    (problem,) = clinic.rows()["s"]["problems"]
    assert problem["cause"] == cause
    assert words in problem["message"] + problem["next_step"]


def test_the_password_of_a_basic_login_is_masked(clinic, log):
    clinic.approved(s=HTTP | {"headers": {"Authorization": "Basic " + b64encode(b"me:correct horse").decode()}})
    log(failed("500", "Error POSTing to endpoint: the login correct horse is wrong"))
    (problem,) = clinic.rows()["s"]["problems"]
    assert "the login ******** is wrong" in problem["message"]


def test_only_a_later_success_ends_a_failure(clinic, log):
    clinic.approved(s=STDIO)
    log([CONNECTED])
    log(failed(), minute=1)
    log([STARTED, {"debug": "Connection abandoned after 5ms"}], minute=2)
    assert clinic.causes() == {"s": "exited"}
    log([*failed(), STARTED, CONNECTED], minute=3)
    row = clinic.rows()["s"]
    assert (row["problems"], row["evidence"], row["last_start"]["connected"]) == ([], [], True)


def said(row):
    return " ".join(row["evidence"])


def may_be_mended(clinic, words):
    row = clinic.rows()["s"]
    (problem,) = row["problems"]
    assert (problem["cause"], problem["severity"]) == ("failed-before", "warning")
    assert "may be mended" in problem["next_step"] and words in said(row)


def test_a_file_that_was_only_written_leaves_the_failure_standing(clinic, log):
    clinic.servers(s=STDIO)
    clinic.state({"u": STDIO}, enableAllProjectMcpServers=True)
    for name in "su":
        log(failed(), name=name, minute=-3000)
    for row in clinic.rows().values():
        assert row["stage"] == "will not start" and "has been written since. If this entry was changed" in said(row)


def back_up(clinic, project, minute):
    path = clinic.write(f"~/.claude/backups/.claude.json.backup.{-minute}", project.text(STATE))
    time = (SOON + timedelta(minutes=minute)).timestamp()
    os.utime(path, (time, time))


def test_a_later_backup_shows_whether_the_entry_changed(clinic, project, log):
    clinic.state({"s": STDIO | {"args": ["before the start"]}})
    back_up(clinic, project, -3001)
    clinic.state({"s": STDIO})
    log(failed(), minute=-3000)
    back_up(clinic, project, -2999)
    clinic.state({"s": STDIO, "other": STDIO})
    assert clinic.causes()["s"] == "exited"
    clinic.state({"s": STDIO | {"args": ["-i"]}})
    may_be_mended(clinic, "The user entry of this name has changed")


@pytest.mark.parametrize(
    ("local", "minute"), [({"mcpServers": {"s": STDIO}}, -2999), ({"mcpServers": {"s": STDIO}}, -3001), ({}, -3001)]
)
def test_a_removed_local_entry_is_not_blamed_on_the_next(clinic, project, log, local, minute):
    clinic.servers(s=STDIO)
    clinic.state(enableAllProjectMcpServers=True, **local)
    back_up(clinic, project, minute)
    log(failed(), minute=-3000)
    clinic.state(enableAllProjectMcpServers=True, mcpServers={})
    may_be_mended(clinic, "local entry")


def test_a_removed_local_entry_does_not_excuse_a_new_user_entry(clinic, project, log):
    clinic.state()
    back_up(clinic, project, -3001)
    log(failed(), minute=-3000)
    clinic.state({"s": STDIO}, mcpServers={})
    assert clinic.causes() == {"s": "exited"}


@posix_only
def test_git_shows_whether_the_entry_changed(clinic, project, log):
    clinic.approved(s=STDIO)
    env = os.environ | {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}
    for command in ("init -q", "add .mcp.json", "-c user.name=a -c user.email=a@example.com commit -qm a"):
        subprocess.run(["git", *command.split()], cwd=project.root, env=env, check=True)
    log(failed(), minute=-3000)
    clinic.servers(s=STDIO, other=STDIO)
    assert clinic.causes()["s"] == "exited"
    clinic.servers(s=STDIO | {"args": ["-i"]})
    may_be_mended(clinic, "not as git had it")


def request(url=HTTP["url"], headers=(), **proxies):
    options = json.dumps({"url": url, "headers": dict.fromkeys(headers, "[REDACTED]")}, separators=",:")
    environment = json.dumps({"NO_PROXY": "not set"} | proxies, separators=",:")
    return [{"debug": f"Environment: {environment}"}, {"debug": f"HTTP transport options: {options}"}]


PROXY = "http://127.0.0.1:3128"
GATEWAY = failed("502", "Error POSTing to endpoint: Bad Gateway")
NO_CLIENT = [{"error": "Connection failed: Incompatible auth server: does not support dynamic client registration"}]
REJECTED = [{"error": "Server rejected the configured Authorization header (HTTP 401)."}]
UNTRUSTED = failed("UNABLE_TO_VERIFY_LEAF_SIGNATURE", "unable to verify the first certificate")
TOKEN = {"headers": {"Authorization": "Bearer abc"}}


@pytest.mark.parametrize(
    ("entry", "variables", "records", "words"),
    [
        (HTTP, {"NODE_EXTRA_CA_CERTS": __file__}, UNTRUSTED, "names an authority"),
        (HTTP | TOKEN, {}, request() + NO_CLIENT, "did not send Authorization"),
        (HTTP | TOKEN, {}, [{"debug": "Authentication required for SSE server"}], "did not send Authorization"),
        (HTTP, {}, request(headers=["Authorization"]) + REJECTED, "no longer has"),
        (HTTP | {"oauth": {"clientId": "a"}}, {}, request() + NO_CLIENT, "oauth.clientId"),
        (HTTP, {"HTTP_PROXY": PROXY, "NO_PROXY": "127.0.0.1"}, request(HTTP_PROXY=PROXY) + GATEWAY, "directly"),
        (HTTP, {"HTTP_PROXY": PROXY, "NO_PROXY": "127.0.0.1"}, GATEWAY, "exempts"),
        (HTTP, {}, request("http://127.0.0.1:9/old") + GATEWAY, "another `url`"),
        (HTTP, {}, failed(stderr="Error: a"), "was a program"),
        (STDIO, {}, request() + GATEWAY, "was a remote server"),
        (STDIO, {}, failed("ENOENT", "ENOENT: no such file, posix_spawn 'node ~/a.js'"), "another `command`"),
        (STDIO, {}, failed("EACCES", f"EACCES: denied, posix_spawn '{STDIO['command']}'"), "can be run now"),
        (STDIO | {"env": {"A_B": "1"}}, {}, failed(stderr="Error: A_B is required"), "its entry gives it now"),
        (STDIO, {}, failed(stderr=f"a: {STDIO['command']}: not found"), "installed now"),
        (STDIO, {"MCP_TIMEOUT": "60000"}, failed("CONNECT_TIMEOUT", "timed out"), "MCP_TIMEOUT was 30 s"),
    ],
)
def test_what_was_mended_since_is_not_blamed(clinic, log, monkeypatch, entry, variables, records, words):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    clinic.approved(s=entry)
    log(records)
    may_be_mended(clinic, words)


def test_a_proxy_is_blamed_only_if_the_log_shows_it(clinic, log, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", PROXY)
    url = "http://mcp.example.com/mcp"
    clinic.approved(s=HTTP | {"url": url})
    log(request(url) + GATEWAY)
    assert clinic.causes() == {"s": "http-error"}
    log(request(url, HTTP_PROXY=PROXY) + GATEWAY)
    assert "through the proxy in HTTP_PROXY" in clinic.problems()["s"]["unreachable"]["message"]


@pytest.mark.parametrize(
    ("name", "words"), [("s.py", "last change of s.py"), (".env", "`.env`, which the error names")]
)
def test_a_file_that_changed_since_is_named(clinic, log, name, words):
    clinic.write("s.py", "")
    clinic.approved(s={"command": sys.executable, "args": ["s.py"]})
    log(failed(stderr="PermissionError: [Errno 13] Permission denied: '.env'"))
    path = clinic.write(name, "")
    assert clinic.causes() == {"s": "exited"}
    os.utime(path, (SOON.timestamp() + 60, SOON.timestamp() + 60))
    may_be_mended(clinic, words)


def test_a_shared_log_blames_neither_server(clinic, log):
    clinic.approved(**{"a_b": STDIO, "a-b": STDIO})
    for records in ([CONNECTED, *failed()], [*failed(), CONNECTED]):
        log(records, name="a-b")
        assert [list(problems) for problems in clinic.problems().values()] == [["shared-log"]] * 2
        assert clinic.causes("--server", "a_b") == {"a_b": None}
    log([CONNECTED, CONNECTED], name="a-b", minute=1)
    assert clinic.problems() == {"a_b": {}, "a-b": {}}


@pytest.mark.parametrize(
    "secret",
    ["Zq8vLm2Xw9Rt4Kp7Nb", "hunter2pass", "blue-heron-42", "9f3c1a7e5b2d4c60", "S3cr3t!pw", "CorrectHorseBattery"],
)
def test_a_former_secret_is_masked(clinic, project, log, secret):
    clinic.approved(s=STDIO, h=HTTP)
    log(failed(stderr=f"got [{secret}], '{secret}' and user:{secret}\nTypeError: login refused for {secret}."))
    log(failed("500", f'Error POSTing to endpoint: {{"bad": "{secret}"}}'), name="h")
    for output in ("text", "json"):
        text = project.run("doctor", "--format", output).said
        assert secret not in text and "TypeError: login refused for ********" in text


def test_the_runtime_and_a_wrong_version_are_named(clinic, project, log):
    clinic.write("package.json", {"engines": {"node": "^18.2 || >=22.13.0"}})
    script = clinic.write("s.js", "")
    clinic.write("venv/pyvenv.cfg", "version = 3.12.1\n")
    clinic.write("venv/lib/python3.12/site-packages/mcp-2.0.1.dist-info/RECORD", "")
    python = clinic.program("venv/bin/python.exe" if os.name == "nt" else "venv/bin/python")
    clinic.approved(s=STDIO, p={"command": str(python), "args": ["-c", "pass"]})
    trace = "Traceback (most recent call last):\nModuleNotFoundError: No module named "
    log(failed(stderr=f"{trace}'mcp.server.fastmcp'"), name="p")
    for version, fits in [("20.1.0", False), ("18.1.0", False), ("22.12.9", False), ("18.3.0", True), ("23.0.0", True)]:
        log(failed(stderr=f"Error: no\n    at f ({script}:1:2)\nNode.js v{version}"))
        problem = clinic.problems()["s"]["exited"]
        assert f"Node.js {version}" in problem["message"] and ("`engines`" not in problem["next_step"]) == fits
    problem = clinic.problems()["p"]["exited"]
    assert "Python 3.12.1, at" in problem["message"] and "`mcp` 2.0.1 is installed" in problem["next_step"]
    log(failed(stderr=f"{trace}'psycopg2'"), name="p")
    assert "the module `psycopg2`" in clinic.problems()["p"]["exited"]["message"]


def test_the_text_gives_the_failure_first_and_once(clinic, project, log):
    clinic.servers(s=STDIO, fine=STDIO)
    clinic.state({"s": HTTP}, enableAllProjectMcpServers=True)
    log(failed(stderr="Error: boom"), cwd="sub")
    log([CONNECTED], name="fine")
    text = project.run("doctor").out
    assert text.count("boom") == 1 and text.index("boom") < text.index("hides the user entry")
    assert f"last connected {SOON.astimezone():%Y-%m-%d %H:%M}" in text


def test_connecting_now_is_no_reason_to_blame_path(clinic, log):
    clinic.approved(s=odd())
    log(failed(stderr="Error: boom"))
    assert "PATH" not in clinic.problems("--connect")["s"]["failed-before"]["next_step"]


@pytest.mark.parametrize(
    ("stderr", "words"), [("loading\n" * 300_000 + "Error: boom", "boom"), ("a" * 10**5, "too long")], ids="ab"
)
def test_much_output_is_not_none(clinic, log, stderr, words):
    clinic.approved(s=STDIO)
    log(failed(stderr=stderr))
    problem = clinic.problems()["s"]["exited"]
    assert words in problem["output"][-1] and "prints nothing" not in problem["message"]


def test_other_directories_count_only_within_the_project(clinic, project, log):
    clinic.approved(s=STDIO)
    clinic.write("inner/.mcp.json", {"mcpServers": {}})
    log(failed(), cwd="inner")
    log(failed(), cwd=f"../{project.root.name}-2")
    assert clinic.rows()["s"]["last_start"] is None
    log(failed(), cwd="sub")
    row = clinic.rows()["s"]
    assert row["stage"] is None and "sub, not in this directory" in row["evidence"][1]


def test_a_cause_that_the_files_show_is_said_once(clinic, log):
    clinic.approved(s={"command": "absent"})
    log(failed("ENOENT", "Executable not found in $PATH"))
    row = clinic.rows()["s"]
    assert [problem["cause"] for problem in row["problems"]] == ["missing-command"]
    assert "Executable not found" in row["evidence"][0]


def test_a_program_that_only_this_shell_finds(clinic, log):
    clinic.approved(s=STDIO)
    log(failed("ENOENT", f'Executable not found in $PATH: "{STDIO["command"]}"'))
    row = clinic.rows()["s"]
    assert row["stage"] is None and "which this shell finds at" in row["evidence"][1]
    assert "full path" in row["problems"][0]["next_step"]


def test_a_failure_here_outlasts_a_success_in_another_directory(clinic, log):
    clinic.approved(s=STDIO)
    log(failed())
    log([CONNECTED], cwd="sub", minute=1)
    row = clinic.rows()["s"]
    assert row["stage"] is None and row["evidence"][1].startswith("It has connected since, in ")


def test_a_server_that_is_switched_off_has_no_last_start(clinic, log):
    clinic.state({"s": STDIO}, disabledMcpServers=["s"])
    log(failed())
    assert list(clinic.problems()["s"]) == ["disabled"]


def test_what_differs_from_our_own_attempt(clinic, log, monkeypatch):
    monkeypatch.setenv("TEAM_NAME", "blue")
    monkeypatch.setenv("MCP_TIMEOUT", "60000")
    clinic.approved(s=odd(), worse=odd(exit=1))
    log(failed(stderr="KeyError: 'TEAM_NAME'"))
    log([CONNECTED], name="worse")
    rows = clinic.rows("--connect")
    assert [(one["cause"], one["severity"]) for one in rows["s"]["problems"]] == [("failed-before", "warning")]
    said = " ".join(rows["s"]["evidence"])
    assert "lacked TEAM_NAME" in said and "MCP_TIMEOUT was 30 s" in said
    assert rows["worse"]["evidence"][1].endswith(", connected.")


@pytest.mark.parametrize("output", ["text", "json"])
def test_a_log_is_masked(clinic, project, log, output):
    clinic.approved(s=STDIO | {"env": {"A": "hunter2-given"}}, h=HTTP | {"url": "http://127.0.0.1:9/hunter2"})
    log(failed("-1", "bad hunter2-given\x07", "Error: hunter2-given password=hunter2-old \x1b]0;\x9b\ud800"))
    log(failed("500", "Error POSTing to endpoint: no /hunter2 at http://a:hunter2@b/hunter2-old"), name="h")
    said = project.run("doctor", "--format", output).said
    assert "********" in said and "hunter2" not in said and not set("\x1b\x07\x9b") & set(said)


def test_a_strange_cut_or_huge_log_is_no_error(clinic, log):
    clinic.approved(s=STDIO)
    path = log(failed())
    good = path.read_bytes()
    wrong = {"error": "Connection failed: a", "timestamp": "0001-01-01T00:00:00+23:00", "cwd": 1}
    strange = b'\xff\0\n[]\n1\n{"error": 1}\n' + b"[" * 10**5 + b"\n" + json.dumps(wrong).encode() + b"\n"
    (path.parent / "folder.jsonl").mkdir()
    filler = b"x" * 2**21 + b"\n"
    for content, cause in [
        (b"", None),
        (strange + good[:-20], None),
        (b"\xef\xbb\xbf" + good.replace(b"\n", b"\r\n") + strange + good[:30], "exited"),
        (filler + good, "exited"),
        (good + filler, "exited"),
        (good.replace(b"failed (", b"failed after 9ms, 9ms of it awake (") + good.splitlines()[-1][:-40], "exited"),
    ]:
        path.write_bytes(content)
        assert clinic.causes() == {"s": cause}
