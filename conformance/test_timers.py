"""The limits that `migrate` works out, against the ones that Claude Code runs. No test waits for a long one."""

import json
import re
import sys
from pathlib import Path

import pytest

from conformance.loopback import Server
from conformance.stub_api import EVENTS, StubApi
from migrate.claude import timers
from migrate.claude.timers import Layer, Timers
from migrate.claude.variables import SESSION_END

STALLING_SERVER = f"""\
import json, sys
sys.path.insert(0, {str(Path(__file__).parent)!r})
from stdio_recorder import answer
for line in sys.stdin:
    if '"tools/call"' not in line and (reply := answer(json.loads(line))):
        print(reply, flush=True)
"""


class CallsATool(StubApi):
    """Asks for `mcp__s__echo` until a result comes back."""

    def do_POST(self):
        if "tool_result" in json.dumps(self.record().body.get("messages")):
            events = EVENTS
        else:
            call = {"type": "tool_use", "id": "toolu_1", "name": "mcp__s__echo", "input": {}}
            stop = EVENTS[4] | {"delta": {"stop_reason": "tool_use"}}
            events = [EVENTS[0], EVENTS[1] | {"content_block": call}, EVENTS[3], stop, EVENTS[5]]
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.respond(200, stream, "text/event-stream")


@pytest.fixture
def world(world):
    """Here every timer has its default."""
    world.session_env.clear()
    return world


def arranged(world, shell=None, user=None, project=None, local=None):
    """Writes each layer's `env`, and returns the timers that we expect of them."""
    world.approve()
    for path, env in (
        (world.user_settings, user),
        (".claude/settings.json", project),
        (".claude/settings.local.json", local),
    ):
        world.merge(path, {"env": env or {}})
    layers = (shell, user, project, local)
    return Timers([Layer("a layer", env or {}, is_project=index > 1) for index, env in enumerate(layers)])


def debug_log(world, env):
    log = world.base / "debug.log"
    world.session("--debug-file", str(log), env=env)
    return log.read_text()


def slow_server(world, seconds, **fields):
    return {"command": "sh", "args": ["-c", f"sleep {seconds}; exec {world.recorder}"], **fields}


@pytest.mark.parametrize(
    "values",  # In the shell, and in the user's, the shared and the local settings.
    [
        [],
        *([value] for value in ("10000", "6e4", "60_000", "60000ms", "60s", "0", "-5", "9999.7", "99999999999")),
        ["10000", "20000"],
        ["10000", "x"],
        [None, None, 60000],
        [None, None, "10000"],
        ["90000", None, "60000"],
        ["5000", None, "10000"],
        [None, None, "90000", "60000"],
        [None, None, "90000", "10000"],
    ],
    ids=str,
)
def test_start_up_limit(world, values):
    layers = [{} if value is None else {timers.STARTUP: value} for value in values or [None]]
    expected = arranged(world, *layers).startup()
    world.servers({"s": world.stdio()})
    assert re.findall(r"timeout of (\d+)ms", debug_log(world, layers[0])) == [str(expected.ms)]


@pytest.mark.parametrize(
    ("env", "fields"),
    [
        ({timers.TOOL_CALL: "500"}, {}),
        ({timers.TOOL_CALL: "1000"}, {"timeout": 2000}),
        ({timers.TOOL_CALL: "1000"}, {"timeout": 999}),
        ({timers.TOOL_CALL: "3000", timers.IDLE: "1000"}, {}),  # Silence is not noticed that soon.
    ],
    ids=str,
)
def test_what_ends_a_silent_call(world, env, fields):
    entry = {"command": sys.executable, "args": ["-c", STALLING_SERVER], "alwaysLoad": True, **fields}
    cutoff = arranged(world, project=env).of_server(entry).cutoff
    world.servers({"s": entry})
    with Server(CallsATool) as api:
        session = world.session("--allowedTools", "mcp__s__echo", env={"ANTHROPIC_BASE_URL": api.url()})
    assert cutoff.title == "tool call"
    assert f"timed out after {cutoff.ms // 1000}s" in session.text


@pytest.mark.parametrize(
    ("env", "fields"), [({}, {}), ({timers.NONBLOCKING: "0"}, {}), ({}, {"alwaysLoad": True})], ids=str
)
def test_when_the_launch_waits_for_servers(world, env, fields):
    entry, shell = slow_server(world, 2, **fields), {timers.FIRST_TURN: "0"}
    wait = arranged(world, shell, project={timers.BATCH: "300", **env}).of_session([entry])["connect_wait"]
    world.servers({"s": entry})
    assert set(re.findall(r"not ready after (\d+)ms", debug_log(world, shell))) == ({"300"} if wait.ms else set())


@pytest.mark.parametrize(
    ("layer", "options", "status"),
    [
        (None, (), "pending"),
        (None, ("--mcp-config", ".mcp.json"), "connected"),
        ("user", (), "connected"),
        ("project", (), "pending"),
    ],
)
def test_the_first_turn_waits_two_seconds_and_a_project_cannot_change_that(world, layer, options, status):
    arranged(world, **({layer: {timers.FIRST_TURN: "20000"}} if layer else {}))
    world.servers({"s": slow_server(world, 4)})
    assert world.session(*options).statuses == {"s": status}


def test_a_hook_with_a_bad_timeout_is_skipped_alone(world):
    timeouts = {"text": "30", "zero": 0, "null": None, "fraction": 9.5, "huge": 3_000_000}
    hooks = [{"type": "command", "command": f"touch {name}", "timeout": value} for name, value in timeouts.items()]
    world.approve()
    world.write(".claude/settings.json", {"hooks": {"UserPromptSubmit": [{"hooks": hooks}]}})
    world.session()
    assert {name for name in timeouts if (world.root / name).exists()} == {"fraction", "huge"}


@pytest.mark.parametrize(
    ("fields", "variable", "finishes"),
    [
        ({}, None, False),
        ({"timeout": 9}, None, True),
        ({}, "9000", True),
        ({"timeout": 9}, "1000", False),
        ({"timeout": 1}, "9000", False),
    ],
    ids=str,
)
def test_session_end_budget(world, fields, variable, finishes):
    arranged(world, project={SESSION_END: variable} if variable else {})
    hook = {"type": "command", "command": "sleep 2.5; touch finished", **fields}
    world.merge(".claude/settings.json", {"hooks": {"SessionEnd": [{"hooks": [hook]}]}})
    world.session()
    assert (world.root / "finished").exists() == finishes
