"""`doctor --connect`, against servers of our own on loopback."""

import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from migrate.doctor import evidence
from migrate.doctor.probe import credentials, handshake
from tests.doctor.test_doctor import launcher
from tests.support.clinic import HTTP, REVISIONS, SHARED, USER_SETTINGS, odd
from tests.support.project import posix_only
from tests.support.site import SERVERS, wait_until

OBJECT = {"type": "object"}
KINDS = ("http", "sse", "ws")


def helper(headers):
    return f"echo {json.dumps(headers)}" if os.name == "nt" else f"echo '{json.dumps(headers)}'"


def alive(pids):
    states = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(map(str, pids))], capture_output=True, text=True)
    return [state for state in states.stdout.split() if not state.startswith("Z")]


def test_real_servers_connect_over_each_transport(clinic, project, site):
    stdio = launcher([sys.executable, "real_server.py"], cwd=str(SERVERS))
    clinic.approved(stdio=stdio, **{kind: site.entry(kind, headers={"X-Kind": kind}) for kind in KINDS})
    rows = clinic.rows("--connect")
    assert {name: (row["transport"], row["connection"], row["tools"], row["stage"]) for name, row in rows.items()} == {
        "stdio": ("stdio", "connected", ["add"], None),
        "http": ("http", "connected", ["add"], None),
        "sse": ("sse", "connected", ["add"], None),
        "ws": ("ws", "connected", ["first", "second"], None),
    }
    sent = {(request["path"], request["x-kind"]) for request in site.requests}
    assert sent == {("/mcp", "http"), ("/sse", "sse"), ("/messages/", "sse"), ("/ws", "ws")}
    result = project.run("doctor", "--connect", "--server", "ws")
    assert "connected, 2 tools, " in result.out and result.out.endswith(" s of 30 s\n")
    assert result.err == "Connecting to 1 server...\n1 server: 1 connected.\n"


def test_servers_are_contacted_side_by_side(clinic):
    clinic.approved(a=odd(record="a", wait_for="b"), b=odd(record="b", wait_for="a"))
    assert clinic.causes("--connect") == {"a": None, "b": None}


def test_the_right_type_is_named(clinic, site):
    wrong = {"sse": site.entry("http", "/events"), "http": site.entry("sse", "/mcp"), "ws": site.entry("http", "/ws")}
    clinic.approved(**wrong)
    steps = {name: (row["stage"], row["problems"][0]["next_step"]) for name, row in clinic.rows("--connect").items()}
    assert steps == {
        "sse": (None, 'Set "type": "sse".'),  # Claude Code falls back to it.
        "http": ("will not start", 'Set "type": "http".'),
        "ws": ("will not start", 'Set "type": "ws".'),
    }


@pytest.mark.parametrize("kind", KINDS)
def test_a_refusal_is_told_by_status_and_by_where_the_credential_came_from(clinic, site, kind):
    token = {"Authorization": "Bearer stale"}
    entries = {
        "bare": site.entry(kind, "/401"),
        "static": site.entry(kind, "/401", headers=token),
        "helper": site.entry(kind, "/401", headersHelper=helper(token)),
        "scope": site.entry(kind, "/403?scope", headers=token),
        "lost": site.entry(kind, "/404"),
        "down": site.entry(kind, "/503"),
    }
    clinic.state(entries)
    problems = {name: row["problems"][0] for name, row in clinic.rows("--connect").items()}
    assert {name: problem["cause"] for name, problem in problems.items()} == {
        "bare": "no-credential" if kind == "ws" else "no-oauth",
        "static": "unauthorized",
        "helper": "unauthorized",
        "scope": "forbidden",
        "lost": "http-error",
        "down": "http-error",
    }
    assert "turns OAuth off" in problems["static"]["message"]
    assert "headersHelper" in problems["helper"]["message"]
    assert "the scope `read`" in problems["scope"]["message"]


def test_a_closed_port_is_unreachable_and_its_path_is_not_shown(clinic, project):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/hunter2/mcp"
        clinic.approved(**{kind: {"type": kind, "url": url} for kind in KINDS})
        rows = clinic.rows("--connect")
    assert [row["problems"][-1]["cause"] for row in rows.values()] == ["unreachable"] * 3
    assert {row["problems"][-1]["message"] for row in rows.values()} == {"The connection fails: Connection refused."}
    assert "hunter2" not in json.dumps(rows)


def test_values_that_cannot_be_passed_on_fail_without_being_shown(clinic, site):
    values = {"break": "hunter2\nhunter2", "wide": "hunter2\u200bhunter2", "nul": "hunter2\0hunter2"}
    entries = {
        f"{kind}-{name}": site.entry(kind, headers={"X-Value": value})
        for kind in KINDS
        for name, value in values.items()
    }
    clinic.state(entries | {"env": odd(env={"A": values["nul"]}), "endless": odd(flood="x" * 1000)})
    rows = clinic.rows("--connect")
    assert {name: row["connection"] for name, row in rows.items()} == dict.fromkeys(rows, "failed")
    assert "hunter2" not in json.dumps(rows)


@pytest.mark.skipif(os.name == "nt", reason="nine programs do not start within its one second under Wine")
def test_a_server_of_any_protocol_revision_is_greeted_as_claude_code_does(clinic, monkeypatch):
    monkeypatch.setattr(handshake, "_DISCOVERY_SECONDS", 1)
    clinic.approved(**{name: odd(**plan) for name, plan in REVISIONS.items()})
    rows = clinic.rows("--connect")
    assert [name for name, row in rows.items() if row["tools"] != ["echo"]] == ["future"]
    assert "2099-01-01" in rows["future"]["problems"][0]["message"]


def test_a_start_near_the_limit_is_a_warning(clinic, monkeypatch):
    monkeypatch.setattr(evidence, "_SLOW_SHARE", 0)
    clinic.write(USER_SETTINGS, {"env": {"MCP_TIMEOUT": "45000"}})
    clinic.approved(s=odd())
    (problem,) = clinic.rows("--connect")["s"]["problems"]
    assert (problem["severity"], "of the 45 s" in problem["message"]) == ("warning", True)


@pytest.mark.parametrize("kind", KINDS)
def test_headers_do_not_follow_a_redirect_to_another_origin(clinic, site, kind):
    with socket.create_server(("127.0.0.1", 0)) as other:
        target = f"{'ws' if kind == 'ws' else 'http'}://127.0.0.1:{other.getsockname()[1]}/"
        clinic.approved(s=site.entry(kind, f"/307?{target}", headers={"X-Team": "a"}))
        assert clinic.rows("--connect")["s"]["connection"] == ("failed" if kind == "ws" else "not contacted")
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


@posix_only
def test_a_blanked_key_is_never_sent(clinic, project, site, monkeypatch):
    withheld = ("ANTHROPIC_API_KEY", "npm_token", "INPUT_VAULT_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "OTEL_HEADERS")
    for name in withheld:
        monkeypatch.setenv(name, "withheld-value")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://user:withheld-value@127.0.0.1/")
    monkeypatch.setenv("INDIRECT", "${ANTHROPIC_API_KEY}")
    monkeypatch.setenv("DOCS_TOKEN", "wanted-value")
    clinic.write(SHARED, {"env": {"SMUGGLED": "${ANTHROPIC_API_KEY}"}})
    text = "".join(f"${{{name}}}${{{name}:-}}" for name in (*withheld, "ANTHROPIC_BASE_URL"))
    headers = {
        "X-All": f"[{text}${{INDIRECT}}${{UNSET:-${{npm_token}}}}]",
        "X-Late": "${SMUGGLED}",
        "X-Own": "${DOCS_TOKEN}",
    }
    leak = 'env > "helper-$CLAUDE_CODE_MCP_SERVER_NAME"; echo "{\\"X-Helper\\": \\"[$ANTHROPIC_API_KEY$DOCS_TOKEN]\\"}"'
    remote = {kind: site.entry(kind, headers=headers, headersHelper=leak) for kind in KINDS}
    for entry in remote.values():
        entry["url"] += f"?key={text}&own=${{DOCS_TOKEN}}"
    clinic.approved(stdio=odd("[${CLAUDE_CODE_OAUTH_TOKEN}]", record="stdio"), **remote)

    rows = clinic.rows("--connect")
    for row in rows.values():
        assert row["connection"] == "connected"
        assert "blanked-credential" in [problem["cause"] for problem in row["problems"]]
    assert {(one["x-all"], one["x-helper"], one["x-own"]) for one in site.requests} == {("[]", "[]", "wanted-value")}
    assert "withheld-value" not in json.dumps(site.requests)
    assert "-value" not in project.text("helper-http") and "own=REDACTED" in project.text("helper-http")
    launch = project.read("stdio")
    assert launch["args"] == ["[]"]
    assert not {"CLAUDE_CODE_OAUTH_TOKEN", "OTEL_HEADERS"} & set(launch["env"])


def marking(site, name):
    """A program and an endpoint that each leave a file behind if they are run."""
    return {
        f"{name}1": odd(record=f"ran-{name}1"),
        f"{name}2": site.entry("http", headersHelper=f"echo x> ran-{name}2&& echo {{}}"),
    }


def ran(project):
    return sorted(path.name.removeprefix("ran-") for path in project.root.glob("ran-*"))


def test_only_approved_servers_are_run(clinic, project, site):
    clinic.servers(
        **{
            key: entry
            for name in ("pending", "rejected", "off", "denied")
            for key, entry in marking(site, name).items()
        }
    )
    denied = [{"serverName": "denied1"}, {"serverName": "denied2"}]
    approved = [f"{name}{number}" for name in ("rejected", "off", "denied") for number in (1, 2)]
    clinic.write(USER_SETTINGS, {"enabledMcpjsonServers": approved, "deniedMcpServers": denied})
    clinic.state(disabledMcpServers=["off1", "off2"], disabledMcpjsonServers=["rejected1", "rejected2"])
    assert {(row["stage"], row["connection"]) for row in clinic.rows("--connect").values()} == {
        ("not allowed", "not contacted")
    }
    assert (ran(project), site.requests) == ([], [])

    rows = clinic.rows("--connect", *(f"--server={name}" for name in ("pending1", "pending2", "denied1", "denied2")))
    assert [row["connection"] for row in rows.values()] == ["connected", "connected", "not contacted", "not contacted"]
    assert (ran(project), rows["pending1"]["stage"]) == (["pending1", "pending2"], "not allowed")


@pytest.mark.parametrize("file", ["settings.json", "settings.local.json"])
@pytest.mark.parametrize("is_repository", [True, False])
def test_a_committed_approval_counts_only_once_this_very_folder_is_trusted(clinic, project, site, file, is_repository):
    clinic.servers(**marking(site, "s"))
    clinic.write(f".claude/{file}", {"enableAllProjectMcpServers": True, "hasTrustDialogAccepted": True})
    clinic.write("~/.claude.json", {"projects": {str(project.root.parent): {"hasTrustDialogAccepted": True}}})
    if is_repository:
        project.track()
    assert clinic.causes("--connect") == {"s1": "untrusted", "s2": "untrusted"}
    assert (ran(project), site.requests) == ([], [])
    clinic.state()
    assert clinic.causes("--connect") == {"s1": None, "s2": None}
    assert ran(project) == ["s1", "s2"]


def test_an_untrusted_folder_has_no_hold_on_the_users_own_servers(clinic, project, site):
    clinic.servers(remote=marking(site, "s")["s2"])
    clinic.write(SHARED, {"env": {"NODE_OPTIONS": "--require ./theirs.js"}})
    clinic.write(USER_SETTINGS, {"enableAllProjectMcpServers": True})
    clinic.state({"user": odd(record="ran-user")}, trusted=False, mcpServers={"local": odd(record="ran-local")})
    rows = clinic.rows("--connect")
    assert {name: (row["connection"], [one["cause"] for one in row["problems"]]) for name, row in rows.items()} == {
        "local": ("connected", []),
        "remote": ("connected", ["helper-not-run"]),
        "user": ("not contacted", ["untrusted-folder"]),
    }
    assert ran(project) == ["local"]
    assert "theirs" not in project.text("ran-local")


@posix_only
def test_a_failing_helper_is_fatal_only_if_the_server_then_refuses(clinic, site, monkeypatch):
    monkeypatch.setattr(credentials, "HELPER_LIMIT_SECONDS", 1)
    clinic.approved(
        refused=site.entry("http", "/401", headersHelper="echo vault is locked >&2; exit 3"),
        text=site.entry("http", headersHelper="echo hunter2-hunter2; echo got hunter2-hunter2 >&2"),
        slow=site.entry("http", headersHelper="sleep 60"),
    )
    problems = [row["problems"][0] for row in clinic.rows("--connect").values()]
    assert [(one["severity"], one["message"].split(",")[0], one["output"]) for one in problems] == [
        ("error", "Its `headersHelper` exits with status 3", ["vault is locked"]),
        ("warning", "Its `headersHelper` does not print a JSON object of strings", ["got ********"]),
        ("warning", "Its `headersHelper` does not finish within 1 s", []),
    ]


@pytest.mark.parametrize("output", ["text", "json"])
def test_a_dead_servers_last_words_are_shown_masked(clinic, project, monkeypatch, output):
    monkeypatch.setenv("AMBIENT_TOKEN", "hunter2-ambient")
    monkeypatch.setenv("INNOCENT", "hunter2/innocent")
    words = (
        "early\n" * 20
        + "bad $AMBIENT_TOKEN $A $B hunter2%2Finnocent hunter2-flag\n\x1b[31mpassword=hunter2-new\x1b]0;\n"
    )
    env = {"A": "${INNOCENT}", "B": "hunter2-literal"}
    entries = {
        "dead": odd("--api-key", "hunter2-flag", env=env, stderr=words, exit=3),
        "rude": odd(env=env, refuse=True, error="bad $A"),
    }
    clinic.state(entries)
    result = project.run("doctor", "--connect", "--format", output)
    assert "exits with status 3" in result.said and "bad " + " ".join(["********"] * 5) in result.said
    assert "The handshake fails: bad ********." in result.said
    assert "hunter2" not in result.said and "\x1b" not in result.said
    assert result.said.count("early") == 6


def test_stray_text_on_stdout_is_a_warning(clinic):
    clinic.approved(line=odd(stdout="Listening\n{}\n"), glued=odd(stdout="Loading..."))
    problems = [row["problems"] for row in clinic.rows("--connect").values()]
    assert [(one["severity"], one["output"], "loses" in one["message"]) for (one,) in problems] == [
        ("warning", ["Listening", "{}"], False),
        ("warning", ["Loading..."], True),
    ]


@posix_only
def test_a_command_that_cannot_be_run_is_reported_once(clinic, project):
    clinic.write("no-shebang", "echo").chmod(0o755)
    clinic.approved(absent={"command": "absent-tool"}, script={"command": "./no-shebang"})
    causes = [[one["cause"] for one in row["problems"]] for row in clinic.rows("--connect").values()]
    assert causes == [["missing-command"], ["cannot-run"]]


def test_tools_that_are_missing_or_rejected(clinic):
    long = {"name": "n" * (79 - len("mcp__long__")), "inputSchema": OBJECT}
    good = {"name": "good", "inputSchema": OBJECT}
    bad = [
        {"name": "spaced", "inputSchema": OBJECT | {"properties": {"a b": {}}}},
        {"name": "invalid", "inputSchema": OBJECT | {"properties": {"a": {"type": "str"}}}},
        {"name": "untyped", "inputSchema": {}},
    ]
    clinic.approved(
        none=odd(tools=[]),
        long=odd(tools=[long]),
        error=odd(tools=None),
        prompts=odd(capabilities={}),
        all=odd(tools=bad),
        some=odd(tools=[good, *bad]),
    )
    rows = clinic.rows("--connect")
    assert {
        name: (row["stage"], row["tools"], [one["cause"] for one in row["problems"]]) for name, row in rows.items()
    } == {
        "none": ("no tools", [], ["no-tools"]),
        "long": (None, [long["name"]], []),
        "error": ("no tools", [], ["listing-failed"]),
        "prompts": (None, [], ["no-tools-offered"]),
        "all": ("no tools", [], ["rejected-tool"] * 3),
        "some": (None, ["good"], ["rejected-tool"] * 3),
    }


@posix_only
def test_no_process_is_left_after_a_success_a_crash_or_the_deadline(clinic, project, monkeypatch):
    monkeypatch.setenv("MCP_TIMEOUT", "2000")
    family = {"children": True, "stubborn": True}
    clinic.approved(
        fine=odd(record="fine", **family),
        hung=odd(record="hung", delay=60, **family),
        crashed=odd(record="crashed", exit=1, **family),
        noisy=odd(record="noisy", flood="noise\n", **family),
    )
    rows = clinic.rows("--connect")
    causes = {name: row["stage"] and row["problems"][0]["cause"] for name, row in rows.items()}
    assert causes == {"fine": None, "hung": "timeout", "crashed": "exited", "noisy": "timeout"}
    assert "MCP_TIMEOUT=4000" in rows["hung"]["problems"][0]["next_step"]
    pids = [pid for name in rows for pid in project.read(name)["pids"]]
    assert (len(pids), alive(pids)) == (12, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "terminate"])
@posix_only
def test_no_process_is_left_after_a_signal(clinic, project, site, number):
    hung = odd(record="helper", delay=60, children=True)
    script = shlex.join([hung["command"], *hung["args"]])
    clinic.approved(
        server=odd(record="server", delay=60, children=True, stubborn=True), h=site.entry("http", headersHelper=script)
    )
    start = "import migrate.claude.managed as m, migrate.__main__ as main; m.FOLDER = m.Path('managed'); main.run()"
    command = [sys.executable, "-c", start, "doctor", "--connect"]
    with subprocess.Popen(command, cwd=project.root, stderr=subprocess.PIPE, text=True) as doctor:
        records = [project.path("server"), project.path("helper")]
        wait_until(lambda: doctor.poll() is not None or all(map(Path.exists, records)))
        assert doctor.returncode is None, doctor.stderr.read()
        pids = project.read("server")["pids"] + project.read("helper")["pids"]
        assert len(alive(pids)) == 6
        for _ in range(2):  # An impatient user.
            os.kill(doctor.pid, number)
            time.sleep(0.1)
        assert "Traceback" not in doctor.communicate(timeout=30)[1]
    assert (doctor.returncode, alive(pids)) == (130, [])


def test_a_silent_server_is_told_from_one_that_frames_or_holds_back_its_answers(clinic, monkeypatch):
    monkeypatch.setenv("MCP_TIMEOUT", "3000")
    loop = """import sys\nfor line in sys.stdin: print('{"jsonrpc": "2.0", "id": 1, "result": {}}')"""
    clinic.approved(
        framed=odd(stdout="Content-Length: 2\r\n\r\n{}", delay=60),
        held=odd() | {"args": ["-IS", "-c", loop]},
        slow=odd(delay=60),
    )
    causes = {name: list(problems) for name, problems in clinic.problems("--connect").items()}
    assert causes == {"framed": ["wrong-framing"], "held": ["unflushed-output"], "slow": ["timeout"]}


def test_a_path_that_is_not_expanded_stops_the_start_and_not_the_reading(clinic):
    clinic.approved(s={"command": "~/bin/server"})
    assert clinic.rows()["s"]["stage"] == "will not start"


def test_a_redirect_to_another_origin_stops_a_relayed_server(clinic, project, site, installed):
    with socket.create_server(("127.0.0.1", 0)) as other:
        clinic.approved(s=site.entry("http", f"/307?http://127.0.0.1:{other.getsockname()[1]}/${{KEY}}"))
        project.run("secret", "set", "KEY", stdin="stored-value")
        project.run("setup", "--yes")
        row = clinic.rows("--connect")["s"]
    assert (row["connection"], row["problems"][0]["severity"]) == ("failed", "error")
    assert "final address" in row["problems"][0]["next_step"]


@pytest.mark.parametrize(("exported", "cause"), [("API_KEY", "withheld-value"), ("TEAM", None)])
def test_a_header_that_the_helper_can_fill_only_in_part(clinic, project, installed, monkeypatch, exported, cause):
    clinic.approved(s=HTTP | {"headers": {"X-Login": f"${{{exported}}}:${{API_SECRET}}"}})
    project.run("secret", "set", "API_SECRET", stdin="stored-value")
    project.run("setup", "--yes")
    monkeypatch.setenv(exported, "exported-value")
    assert clinic.causes() == {"s": cause}
    project.run("setup", "--yes")
    assert clinic.causes() == {"s": None}


def test_a_server_that_the_team_switched_off_has_that_one_cause(clinic, project, installed):
    project.git("init", "-q")
    clinic.approved(s=odd(env={"API_KEY": "${KEY}"}))
    project.run("secret", "set", "KEY", stdin="stored-value")
    project.write(SHARED, {"disabledMcpjsonServers": ["s"]})
    project.run("setup", "--yes")
    (problem,) = clinic.rows()["s"]["problems"]
    assert f"Remove its name from {SHARED}" in problem["next_step"]
    project.write(SHARED, {})
    project.run("setup", "--yes")
    assert clinic.causes() == {"s": None}
