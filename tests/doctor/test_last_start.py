"""What Claude Code logged of a server's last start."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from migrate.claude.logs import logs_folder
from migrate.model.machine import current_machine
from tests.support.clinic import HTTP, STDIO, odd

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
        (HTTP, failed("500", "Error POSTing to endpoint: no database"), "http-error", "500: no database"),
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


def test_only_a_later_success_ends_a_failure(clinic, log):
    clinic.approved(s=STDIO)
    log([CONNECTED])
    log(failed(), minute=1)
    log([STARTED, {"debug": "Connection abandoned after 5ms"}], minute=2)
    assert clinic.causes() == {"s": "exited"}
    log([*failed(), STARTED, CONNECTED], minute=3)
    row = clinic.rows()["s"]
    assert (row["problems"], row["evidence"], row["last_start"]["connected"]) == ([], [], True)


def test_a_failure_before_the_last_edit_says_so(clinic, log):
    clinic.approved(s=STDIO)
    log(failed(), minute=-3000)
    row = clinic.rows()["s"]
    assert (row["stage"], row["evidence"][1]) == (None, "That is older than the last edit of .mcp.json.")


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
        (good + filler, None),  # The part that is not read may hold a success.
    ]:
        path.write_bytes(content)
        assert clinic.causes() == {"s": cause}
