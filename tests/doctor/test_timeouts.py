"""`migrate timeouts`."""

import pytest

from migrate.claude import managed
from tests.support.scripts import timeouts_json

SETTINGS = ".claude/settings.json"
IDLE = "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"
STDIO = {"command": "node", "args": ["server.js"]}
HTTP = {"type": "http", "url": "https://mcp.example.com/mcp"}
SSE = {"type": "sse", "url": "https://mcp.example.com/sse"}
WS = {"type": "ws", "url": "wss://mcp.example.com/ws"}
S, MIN, ENDLESS = 1000, 60_000, 100_000_000
SDK_SCRIPT = "from anthropic import Anthropic\nAnthropic({}).messages.create()\n"


@pytest.fixture(autouse=True)
def no_managed_settings(tmp_path, monkeypatch):
    monkeypatch.setattr(managed, "FOLDER", tmp_path / "managed")


def report(project, **servers):
    project.write(".mcp.json", {"mcpServers": servers})
    return timeouts_json(project.run("timeouts", "--format", "json"))


def summary(server):
    return *(limit["ms"] for limit in server["limits"].values()), server["ends_first"]["limit"]


def own(entry, timeout):
    return entry | {"timeout": timeout}


# The entry and the shell's variables; then start-up, tool call, first byte, idle, and which ends a silent call.
CASES = {
    "stdio defaults": (STDIO, {}, 30 * S, ENDLESS, None, 30 * MIN, "idle"),
    "http defaults": (HTTP, {}, 30 * S, ENDLESS, MIN, 5 * MIN, "first_byte"),
    "sse defaults": (SSE, {}, 30 * S, ENDLESS, MIN, 5 * MIN, "first_byte"),
    "ws has no first-byte timer": (WS, {}, 30 * S, ENDLESS, None, 5 * MIN, "idle"),
    "shorter start-up": (HTTP, {"MCP_TIMEOUT": "10000"}, 10 * S, ENDLESS, MIN, 5 * MIN, "first_byte"),
    "start-up at the floor": (HTTP, {"MCP_TIMEOUT": "60000"}, MIN, ENDLESS, MIN, 5 * MIN, "first_byte"),
    "start-up raises first byte": (HTTP, {"MCP_TIMEOUT": "120000"}, 2 * MIN, ENDLESS, 2 * MIN, 5 * MIN, "first_byte"),
    "first byte has a floor": (HTTP, {"MCP_TOOL_TIMEOUT": "20000"}, 30 * S, 20 * S, MIN, 20 * S, "tool_call"),
    "own timeout, http": (own(HTTP, 600_000), {}, 30 * S, 10 * MIN, 10 * MIN, 10 * MIN, "tool_call"),
    "own timeout raises idle": (own(STDIO, 60 * MIN), {}, 30 * S, 60 * MIN, None, 60 * MIN, "tool_call"),
    "own timeout wins": (own(STDIO, 1000), {"MCP_TOOL_TIMEOUT": "90000"}, 30 * S, S, None, S, "tool_call"),
    "variable is rounded up": (STDIO, {"MCP_TOOL_TIMEOUT": "500"}, 30 * S, S, None, S, "tool_call"),
    "short own timeout": (own(STDIO, 999), {}, 30 * S, ENDLESS, None, 30 * MIN, "idle"),
    "it falls to the variable": (own(STDIO, 999), {"MCP_TOOL_TIMEOUT": "60000"}, 30 * S, MIN, None, MIN, "tool_call"),
    "idle off": (own(STDIO, MIN), {IDLE: "0"}, 30 * S, MIN, None, None, "tool_call"),
    "idle is rounded up": (STDIO, {IDLE: "500"}, 30 * S, ENDLESS, None, S, "idle"),
    "idle is capped": (WS, {IDLE: "900000", "MCP_TOOL_TIMEOUT": "60000"}, 30 * S, MIN, None, MIN, "tool_call"),
    "idle is noticed late": (WS, {IDLE: "5000", "MCP_TOOL_TIMEOUT": "20000"}, 30 * S, 20 * S, None, 5 * S, "tool_call"),
    "not a number": (STDIO, {"MCP_TIMEOUT": "60s", "MCP_TOOL_TIMEOUT": "0"}, 30 * S, ENDLESS, None, 30 * MIN, "idle"),
    "past 32 bits": (own(STDIO, 10**12), {}, 30 * S, 2**31 - 1, None, 2**31 - 1, "tool_call"),
}


@pytest.mark.parametrize("case", CASES)
def test_limits(project, monkeypatch, case):
    entry, variables, *expected = CASES[case]
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    [server] = report(project, s=entry)["servers"]
    assert summary(server) == tuple(expected)


def test_an_entrys_timeout_holds_for_it_alone(project, monkeypatch):
    monkeypatch.setenv("MCP_TOOL_TIMEOUT", "90000")
    servers = report(project, **{"slow-build-server": own(STDIO, 600_000), "other": STDIO})["servers"]
    assert [(server["limits"]["tool_call"]["ms"], server["limits"]["tool_call"]["origin"]) for server in servers] == [
        (10 * MIN, "the entry's `timeout`"),
        (90 * S, "MCP_TOOL_TIMEOUT in the shell"),
    ]


def test_team_settings_raise_the_first_byte_timer_and_idle_then_ends_the_call(project):
    project.write(SETTINGS, {"env": {"MCP_TIMEOUT": "60000", "MCP_TOOL_TIMEOUT": "1800000"}})
    [server] = report(project, s=HTTP)["servers"]
    assert summary(server) == (MIN, 30 * MIN, 30 * MIN, 5 * MIN, "idle")
    assert server["limits"]["first_byte"]["origin"] == "MCP_TOOL_TIMEOUT in .claude/settings.json"
    assert IDLE in server["ends_first"]["setting"]


def test_each_layer_overrides_the_one_before(project, monkeypatch):
    monkeypatch.setenv("MCP_TOOL_TIMEOUT", "11000")
    files = ["~/.claude/settings.json", SETTINGS, ".claude/settings.local.json", "../managed/managed-settings.json"]
    for ms, name in zip((15_000, 14_000, 13_000, 12_000), files, strict=True):
        project.write(name, {"env": {"MCP_TOOL_TIMEOUT": str(ms)}})
        limit = report(project, s=STDIO)["servers"][0]["limits"]["tool_call"]
        assert limit["ms"] == ms
        assert limit["origin"].endswith(name.partition("/")[2])


def test_a_project_cannot_shorten_the_start_up(project, monkeypatch):
    monkeypatch.setenv("MCP_TIMEOUT", "90000")
    project.write(SETTINGS, {"env": {"MCP_TIMEOUT": "60000"}})
    found = report(project, s=STDIO)
    assert found["servers"][0]["limits"]["startup"]["ms"] == 90 * S
    assert [(warning["place"], "from 90 s" in warning["text"]) for warning in found["warnings"]] == [
        (".claude/settings.json:3", True)
    ]


def test_the_winning_scope_is_used_whole(project):
    local = {"projects": {project.root.as_posix(): {"mcpServers": {"s": HTTP}}}}
    project.write("~/.claude.json", local | {"mcpServers": {"mine": WS}})
    servers = report(project, s=own(STDIO, 600_000))["servers"]
    assert [(server["name"], server["scope"], server["ends_first"]["ms"]) for server in servers] == [
        ("s", "local", MIN),
        ("mine", "user", 5 * MIN),
    ]


def test_retries_follow_the_transport(project):
    servers = report(project, a=STDIO, b=HTTP, c=SSE, d=WS)["servers"]
    assert [tuple(server["retries"].values()) for server in servers] == [(0, 0), (3, 5), (3, 5), (0, 5)]


@pytest.mark.parametrize(
    ("variables", "fields", "expected"),
    [
        ({"MCP_CONNECT_TIMEOUT_MS": "9000"}, {}, [None, 2 * S, 2 * MIN]),
        ({"MCP_CONNECTION_NONBLOCKING": "0"}, {}, [5 * S, 2 * S, 2 * MIN]),
        ({"MCP_CONNECT_TIMEOUT_MS": "9000"}, {"alwaysLoad": True}, [9 * S, 2 * S, 2 * MIN]),
        ({"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "0", "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0"}, {}, [None, None, None]),
        ({"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "700", "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "900"}, {}, [None, 700, 900]),
    ],
)
def test_waits_that_end_no_call(project, variables, fields, expected):
    project.write("~/.claude/settings.json", {"env": variables})
    assert [limit["ms"] for limit in report(project, s=STDIO | fields)["session"].values()] == expected


def test_the_cap_on_output(project, monkeypatch):
    assert report(project)["output"]["tokens"] == 25_000
    monkeypatch.setenv("MAX_MCP_OUTPUT_TOKENS", "50000")
    assert report(project)["output"]["tokens"] == 50_000


@pytest.mark.parametrize(
    ("options", "fields", "budget", "worst", "fits"),
    [
        ("timeout=8.0, max_retries=1", {"timeout": 30}, 30 * S, 16_500, True),
        ("", {}, 30 * S, 1_801_500, False),
        ("", {"async": True}, None, 1_801_500, True),
        ("timeout=None", {}, 30 * S, None, False),
        ("timeout=computed()", {}, 30 * S, None, None),
    ],
)
def test_hooks_that_call_the_sdk(project, options, fields, budget, worst, fits):
    commands = ("echo other", "python3 bad\x00.py", 'python3 "$HOME/hooks/ask.py"')
    hooks = [{"type": "command", "command": command, **fields} for command in commands]
    project.write("~/.claude/settings.json", {"hooks": {"UserPromptSubmit": [{"hooks": hooks}]}})
    project.write("~/hooks/ask.py", SDK_SCRIPT.format(options))
    [hook] = report(project)["hooks"]
    assert (hook["budget"]["ms"], hook["script"]["worst_case_ms"], hook["script"]["fits"]) == (budget, worst, fits)


def test_text(project):
    hook = {"type": "command", "command": "python3 ask.py"}
    project.write(SETTINGS, {"env": {IDLE: "40000"}, "hooks": {"UserPromptSubmit": [{"hooks": [hook]}]}})
    project.write("ask.py", SDK_SCRIPT.format(""))
    project.write(".mcp.json", {"mcpServers": {"a": own(HTTP, 600_000), "b": own(HTTP, 600_000), "c": own(STDIO, 60)}})
    result = project.run("timeouts")
    assert result.code == 0
    assert max(map(len, result.out.splitlines())) <= 80
    for words in (
        "a, b (http, project scope) start-up 30 s default",
        "The tool-call limit ends any call at 10 min. To raise it, set the entry's `timeout`.",
        f"The idle limit ends a silent call at 60 s ({IDLE} in .claude/settings.json, checked every 30 s).",
        "For 60 seconds, write 60000.",
        "tool output 25,000 tokens",
        "budget 30 s the default for UserPromptSubmit SDK calls too long ask.py: 600 s",
    ):
        assert words in result.said


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (".mcp.json", {"mcpServers": {"s": own(STDIO, "600000")}}, ".mcp.json:3: Claude Code skips `s`: `timeout`"),
        (".mcp.json", '{"mcpServers": {\n"s" 1}}', ".mcp.json:2:"),
        (SETTINGS, '// why\n{"env": {}}', "ignores the whole file"),
        ("~/.claude/settings.json", {"env": {"MCP_TIMEOUT": "60"}}, "0.06 s is too short"),
    ],
)
def test_a_server_that_will_not_work_exits_1(project, name, content, words):
    project.write(".mcp.json", {"mcpServers": {"s": STDIO}})
    project.write(name, content)
    result = project.run("timeouts")
    assert result.code == project.run("timeouts", "--format", "json").code == 1
    assert words in result.said


def test_no_server_is_no_failure(project):
    result = project.run("timeouts")
    assert (result.code, "No server loads here." in result.out) == (0, True)


@pytest.mark.parametrize("form", ["text", "json"])
def test_no_secret_or_control_character_is_shown_and_nothing_changes(project, monkeypatch, form):
    secret = "hunter2-" + "Zq8" * 8
    monkeypatch.setenv("MCP_TIMEOUT", secret)
    hook = {"type": "command", "command": f"KEY={secret} python3 ask.py --token {secret}"}
    project.write(SETTINGS, {"env": {"MCP_TOOL_TIMEOUT": secret}, "hooks": {"Stop": [{"hooks": [hook]}]}})
    project.write("ask.py", SDK_SCRIPT.format(f"api_key='{secret}'"))
    entry = {"type": "http", "url": f"https://example.com/{secret}", "headers": {"Authorization": secret}}
    project.write(".mcp.json", {"mcpServers": {"s\x1b[2J\x9b": entry}})
    before = project.snapshot()
    said = project.run("timeouts", "--format", form).said
    assert "ask.py" in said
    assert not any(text in said for text in (secret, "\x1b", "\x9b"))
    assert project.snapshot() == before
