"""`sdk-timeout` and the proxy advice, against the real Python and TypeScript SDKs."""

import json
import re
import sys

import pytest

from conformance import sdks
from conformance.loopback import Handler, Server

SCRIPTS = {
    "py": """\
import os, httpx2 as httpx
from anthropic import Anthropic

client = Anthropic(api_key="placeholder"<options>)
client.messages.create(model="any", max_tokens=<tokens>, messages=[{"role": "user", "content": "hi"}])
""",
    "mjs": """\
import Anthropic from "@anthropic-ai/sdk";
import * as undici from "undici";

const client = new Anthropic({ apiKey: "placeholder"<options> });
await client.messages.create({ model: "any", max_tokens: <tokens>, messages: [{ role: "user", content: "hi" }] });
""",
}
PROGRAMS = {"py": sys.executable, "mjs": "node"}


class Refusing(Handler):
    """An API that is always overloaded, and a proxy that leads nowhere."""

    def do_POST(self):
        self.record()
        self.respond(529, "{}")

    do_CONNECT = do_POST


def hooked(world, language, options="", tokens=16, budget=8):
    name = f"hook.{language}"
    hook = {"type": "command", "command": f"{PROGRAMS[language]} {name}", "timeout": budget}
    world.write(".claude/settings.json", {"hooks": {"Stop": [{"hooks": [hook]}]}})
    if not (world.root / "node_modules").exists():
        sdks.link_into(world.root)
    return world.write(name, SCRIPTS[language].replace("<options>", options).replace("<tokens>", str(tokens)))


def measured(world):
    outcome = world.migrate("timeouts", "--measure", "Stop", "--yes", "--format", "json")
    return outcome.process.returncode, json.loads(outcome.process.stdout)["hooks"]


def read(world):
    return [
        hook["script"] for hook in json.loads(world.migrate("timeouts", "--format", "json").process.stdout)["hooks"]
    ]


@pytest.mark.parametrize("language", SCRIPTS)
def test_the_fixed_hook_gives_up_by_itself_and_the_original_outlasts_its_budget(world, language):
    script = hooked(world, language)
    world.write(f"original.{language}", script.read_text())
    world.migrate("fix", "--write", "--unsafe")
    assert re.search(r"timeout=6\.0, max_retries=0|timeout: 6000, maxRetries: 0", script.read_text())

    # The fixed hook gets more time here, so that a slow start-up counts for nothing.
    limits = {script.name: 60, f"original.{language}": 20}
    hooks = [{"type": "command", "command": f"{PROGRAMS[language]} {name}", "timeout": limits[name]} for name in limits]
    world.write(".claude/settings.json", {"hooks": {"Stop": [{"hooks": hooks}]}})
    code, (fixed, original) = measured(world)
    assert (code, fixed["fits"], original["fits"]) == (1, True, False)
    assert [attempt["waited_ms"] for attempt in fixed["attempts"]] == [pytest.approx(6000, abs=1500)]
    assert [attempt["gave_up"] for attempt in original["attempts"]] == [False]


@pytest.mark.parametrize(
    ("language", "options", "request_options", "attempts"),
    [
        ("py", ", timeout=2", "", 3),
        ("py", ", timeout=httpx.Timeout(60, read=2), max_retries=1", "", 2),
        ("py", ", timeout=60).with_options(timeout=2, max_retries=0", "", 1),
        ("py", ", timeout=60, max_retries=0", ", timeout=2", 1),
        ("mjs", ", timeout: 2000", "", 3),
        ("mjs", ", timeout: 60000 }).withOptions({ timeout: 2000, maxRetries: 0", "", 1),
        ("mjs", ", timeout: 60000", ", { timeout: 2000, maxRetries: 1 }", 2),
    ],
)
def test_the_table_reads_what_measuring_sees(world, language, options, request_options, attempts):
    script = hooked(world, language, options, budget=60)
    before, _, after = script.read_text().rpartition(")")
    script.write_text(f"{before}{request_options}){after}")
    _, [run] = measured(world)
    assert [attempt["waited_ms"] for attempt in run["attempts"]] == [pytest.approx(2000, abs=900)] * attempts
    assert [wait["worst_case_ms"] for wait in read(world)] == [{1: 2000, 2: 4500, 3: 7500}[attempts]]


@pytest.mark.parametrize("language", SCRIPTS)
def test_the_default_is_ten_minutes_and_two_retries_and_more_tokens_are_refused(world, language):
    with Server(Refusing) as api:
        env = {"ANTHROPIC_BASE_URL": api.url()}
        world.run(PROGRAMS[language], str(hooked(world, language, tokens=21_333)), env=env)
        assert [request.headers["x-stainless-timeout"] for request in api.requests] == ["600"] * 3
        refused = world.run(PROGRAMS[language], str(hooked(world, language, tokens=21_334)), env=env)
        assert ("Streaming is required" in refused.text, len(api.requests)) == (True, 3)


@pytest.mark.parametrize(
    ("language", "options", "is_used"),
    [
        ("mjs", ", maxRetries: 0<line>", False),
        ("py", ", max_retries=0, http_client=httpx.Client()", True),
        ("py", ", max_retries=0, http_client=httpx.Client(transport=httpx.HTTPTransport()<line>)", False),
    ],
)
def test_doctor_knows_whether_the_proxy_is_used_and_its_line_works(world, language, options, is_used):
    with Server(Refusing) as proxy:
        env = {"HTTPS_PROXY": proxy.url(), "ANTHROPIC_BASE_URL": "https://api.example.test"}

        def trial(line):
            world.run(PROGRAMS[language], str(hooked(world, language, options.replace("<line>", line))), env=env)
            notes = json.loads(world.migrate("doctor", "--format", "json", env=env).process.stdout)["files"]
            return bool(proxy.requests), [note["next_step"] for note in notes if note["cause"] == "sdk-proxy"]

        used, steps = trial("")
        assert (used, len(steps)) == (is_used, not is_used)
        for step in steps:
            assert trial(", " + max(re.findall("`([^`]+)`", step), key=len)) == (True, [])
