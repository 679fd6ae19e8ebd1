"""`migrate timeouts --measure`, on small hooks that need no SDK."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support.plugins import Marketplace
from tests.support.project import posix_only
from tests.support.scripts import SETTINGS, hooks, timeouts_json

KEY = "sk-ant-api03-" + "Zq8v" * 20
# Each argument is how long one attempt waits.
CLIENT = """\
import os, socket, sys
for seconds in sys.argv[1:]:
    with socket.create_connection(("127.0.0.1", int(os.environ["ANTHROPIC_BASE_URL"].split(":")[2]))) as api:
        api.sendall(b"POST /v1/messages HTTP/1.1\\r\\n\\r\\n")
        api.settimeout(float(seconds))
        try:
            sys.exit(f"The API answered {api.recv(1)}")
        except TimeoutError:
            pass
"""
RECORDER = """\
import json, os, sys
data = json.load(sys.stdin)
data["transcript"] = open(data["transcript_path"]).read()
json.dump({"input": data, "env": dict(os.environ), "args": sys.argv[1:]}, open("seen.json", "w"))
"""
STUBBORN = """\
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork() == 0:
    os.setsid()
with open("pids", "a") as pids:
    print(os.getpid(), file=pids)
time.sleep(100)
"""


def hook(project, code, *args, event="Stop", **fields):
    project.write("hook.py", code)
    settings = hooks(sys.executable, event, args=["${CLAUDE_PROJECT_DIR}/hook.py", *args], **fields)
    project.write(SETTINGS, settings)
    return settings


def measured(project, event="Stop"):
    result = project.run("timeouts", "--measure", event, "--yes", "--format", "json")
    return result.code, timeouts_json(result)["hooks"]


def assert_all_ended(project):
    pids = project.text("pids").split()
    assert len(pids) == 2
    assert [pid for pid in pids if os.path.exists(f"/proc/{pid}")] == []


def test_a_hook_that_gives_up_in_time_fits(project):
    hook(project, CLIENT, "0.2", "0.2")
    code, [run] = measured(project)
    assert (code, run["fits"], run["exit_code"], run["budget"]["ms"]) == (0, True, 0, 600_000)
    assert [(each["gave_up"], each["waited_ms"] > 0) for each in run["attempts"]][:1] == [(True, True)]
    assert len(run["attempts"]) == 2


def test_a_call_in_a_subprocess_is_seen(project):
    project.write("client.py", CLIENT)
    hook(project, "import subprocess, sys\nsubprocess.run([sys.executable, 'client.py', '0.2'])")
    result = project.run("timeouts", "--measure", "Stop", "--yes")
    assert (result.code, "attempt 1 began at" in result.out, "Fits:" in result.out) == (0, True, True)


def test_a_hook_that_outlasts_its_budget(project):
    hook(project, CLIENT, "90", timeout=1)
    code, [run] = measured(project)
    assert (code, run["fits"], run["exit_code"]) == (1, False, None)
    assert not any(attempt["gave_up"] for attempt in run["attempts"])
    assert "outlasted its budget of 1 s" in run["reason"]


def test_no_request_is_no_proof_and_shows_the_error_without_secrets(project, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "plum-tiger-4471")
    hook(project, "import os, sys\nprint('x' * 999_999)\nsys.exit('no login with ' + os.environ['DB_PASSWORD'])")
    code, [run] = measured(project)
    assert (code, run["fits"], run["exit_code"], run["stderr"]) == (0, None, 1, ["no login with ********"])
    assert "no proof" in run["reason"]


def test_no_real_key_reaches_the_hook_or_the_report(project, monkeypatch):
    for name, value in {"ANTHROPIC_AUTH_TOKEN": "gateway-4471", "COPY": "gateway-4471", "OTHER": f"x {KEY}"}.items():
        monkeypatch.setenv(name, value)
    env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_CUSTOM_HEADERS": "X-Key: gateway-4471", "KEPT": "yes"}
    env["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:9/own"
    project.write(SETTINGS, hook(project, RECORDER, KEY) | {"env": env})
    said = project.run("timeouts", "--measure", "Stop", "--yes").said + project.text("seen.json")
    assert not any(text in said for text in (KEY, "gateway-4471", ":9/own"))
    seen = project.read("seen.json")["env"]
    assert (seen["KEPT"], seen["ANTHROPIC_API_KEY"]) == ("yes", "sk-ant-placeholder")
    assert seen["NO_PROXY"].startswith("127.0.0.1")


@posix_only
def test_a_key_or_an_address_that_the_command_sets_is_replaced(project, monkeypatch):
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "gateway-4471")
    project.write("hook.py", RECORDER)
    line = 'export ANTHROPIC_API_KEY=gateway-4472; ANTHROPIC_AUTH_TOKEN="$(echo gateway-4473)"'
    project.write(SETTINGS, hooks(f"{line} ANTHROPIC_BASE_URL=http://127.0.0.1:9/own {sys.executable} hook.py", "Stop"))
    measured(project)
    assert not any(text in project.text("seen.json") for text in ("gateway-447", ":9/own"))


@pytest.mark.parametrize(("matcher", "tool", "field"), [("", "Bash", "command"), ("Edit|Write", "Edit", "file_path")])
def test_the_sample_input_suits_the_matcher(project, matcher, tool, field):
    settings = hook(project, RECORDER, event="PreToolUse")
    settings["hooks"]["PreToolUse"][0]["matcher"] = matcher
    project.write(SETTINGS, settings)
    measured(project, "PreToolUse")
    seen = project.read("seen.json")["input"]
    assert (seen["hook_event_name"], seen["tool_name"], field in seen["tool_input"]) == ("PreToolUse", tool, True)
    assert "assistant" in seen["transcript"]


def test_a_plugins_hook_gets_its_root(project):
    files = {"hooks/hooks.json": hooks(sys.executable, "Stop", args=["${CLAUDE_PLUGIN_ROOT}/a.py"]), "a.py": RECORDER}
    Marketplace(project.home / ".claude").install("p", files=files)
    measured(project)
    assert "CLAUDE_PLUGIN_DATA" in project.read("seen.json")["env"]


def test_nothing_runs_without_consent_or_for_another_event(project):
    hook(project, RECORDER)
    unasked = project.run("timeouts", "--measure", "Stop", stdin="y\n")
    assert (unasked.code, "hook.py" in unasked.err, "--yes" in unasked.err) == (2, True, True)
    misspelt = project.run("timeouts", "--measure", "stop", "--yes")
    assert (misspelt.code, "Events that have one: Stop." in misspelt.said) == (2, True)
    assert project.run("timeouts", "--yes").code == 0
    assert not project.path("seen.json").exists()


@posix_only
@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("", 2), ("\x04", 2)])
def test_a_terminal_is_asked(project, answer, code):
    import pexpect

    hook(project, RECORDER)
    terminal = pexpect.spawn(sys.executable, ["-m", "migrate", "timeouts", "--measure", "Stop"], cwd=project.root)
    terminal.expect(r"hook\.py[\s\S]*Run them\?")
    terminal.sendline(answer)
    shows_progress = b"waiting for 1 hook" in terminal.read()
    assert (terminal.wait(), project.path("seen.json").exists(), shows_progress) == (code, code == 0, code == 0)


@pytest.mark.parametrize(
    ("fields", "reason"), [({"async": True}, "async"), ({"command": "no-such-program"}, "cannot be started")]
)
def test_a_hook_that_is_not_run(project, fields, reason):
    settings = hook(project, RECORDER)
    settings["hooks"]["Stop"][0]["hooks"][0].update(fields)
    project.write(SETTINGS, settings)
    code, [run] = measured(project)
    assert (code, run["fits"], reason in run["reason"], project.path("seen.json").exists()) == (0, None, True, False)


@posix_only
def test_a_shell_line_ends_without_its_background_job(project):
    project.write(SETTINGS, hooks("sleep 100 & exit 3", "Stop", timeout=20))
    assert [run["exit_code"] for run in measured(project)[1]] == [3]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us find a process that left its group")
@pytest.mark.parametrize(("timeout", "ending"), [(2, None), (100, signal.SIGINT)])
def test_no_process_is_left_behind(project, timeout, ending):
    hook(project, STUBBORN, timeout=timeout)
    project.write("pids", "")
    command = [sys.executable, "-m", "migrate", "timeouts", "--measure", "Stop", "--yes"]
    with subprocess.Popen(command, cwd=project.root) as process:
        while ending and process.poll() is None and project.text("pids").count("\n") < 2:
            time.sleep(0.05)
        if ending:
            process.send_signal(ending)
        assert process.wait(60) == (130 if ending else 1)
    assert_all_ended(project)
