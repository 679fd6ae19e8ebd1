"""Which script a hook or a server runs, and how long it gives that script."""

import re
import subprocess
import sys

import pytest

from tests.support.scripts import SETTINGS, hooks, overruns, waits

SCRIPT = "from anthropic import Anthropic\nAnthropic().messages.create()\n"
JS_SCRIPT = 'import A from "@anthropic-ai/sdk";\nnew A().messages.create({});\n'
HTTP_SERVER = """\
from anthropic import Anthropic
from mcp.server.fastmcp import FastMCP

app = FastMCP("Summarizer", port=8123)
client = Anthropic(timeout=100)

@app.tool()
def summarize(text):
    return client.messages.create()

@app.tool()
def translate(text):
    return client.messages.create()

app.run(transport="streamable-http")
"""


def servers(project, **entries):
    project.write(".mcp.json", {"mcpServers": entries})


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("python3 -u -X utf8 .claude/hooks/ask.py --fast", ".claude/hooks/ask.py"),
        ('uv run --with anthropic "$CLAUDE_PROJECT_DIR"/my\\ hooks/ask.py', "my hooks/ask.py"),
        ("uv --directory=tools run python ask.py 2>/dev/null || true", "tools/ask.py"),
        ('cd "${CLAUDE_PROJECT_DIR:-.}/tools" && DEBUG=1 .venv/bin/python -m pkg.ask', "tools/src/pkg/ask.py"),
        ("jq .prompt | $(git rev-parse --show-toplevel)/ask.py", "ask.py"),
        ("bash -lc 'timeout 99 poetry run python ask.py'", "ask.py"),
        ("$CLAUDE_PROJECT_DIR/bin/ask", "bin/ask"),
        ("npx -y tsx ask.ts", "ask.ts"),
        ("node --env-file .env ask.mjs", "ask.mjs"),
    ],
)
def test_a_command_is_followed_to_its_script(project, command, script):
    project.write(SETTINGS, hooks(command))
    project.write(script, JS_SCRIPT if script.endswith(("ts", "js")) else f"#!/usr/bin/env -S uv run\n{SCRIPT}")
    assert [finding["path"] for finding in overruns(project)] == [script]


def test_a_hook_with_args_is_not_read_by_a_shell(project):
    project.write(SETTINGS, hooks("python3", args=["${CLAUDE_PROJECT_DIR}/a b.py"]))
    project.write("a b.py", SCRIPT)
    assert [finding["path"] for finding in overruns(project)] == ["a b.py"]


@pytest.mark.parametrize(
    "settings",
    [
        hooks("ruff check ask.py"),
        hooks("python3 other.py ask.py"),
        hooks("python3 ask.py &"),
        hooks("python3 'ask.py"),
        hooks("python3 ask\x00.py"),
        hooks("python3 ../outside.py"),
        hooks(**{"async": True}),
        hooks(type="prompt"),
        hooks(timeout=1802),
        hooks() | {"disableAllHooks": True},
    ],
    ids=str,
)
def test_a_script_that_nothing_cuts_off(project, settings):
    project.write(SETTINGS, settings)
    project.write("ask.py", SCRIPT)
    project.write("../outside.py", SCRIPT)
    assert overruns(project) == overruns(project, "ask.py") == []


@pytest.mark.parametrize(
    ("event", "fields", "budget", "options"),
    [
        ("PreToolUse", {}, "600 s (the default for PreToolUse)", "timeout=269.0, max_retries=1"),
        ("UserPromptSubmit", {}, "30 s", "timeout=13.0, max_retries=1"),
        ("MessageDisplay", {}, "10 s", "timeout=8.0, max_retries=0"),
        ("Stop", {"timeout": 7}, "7 s (the hook's `timeout`)", "timeout=5.0, max_retries=0"),
        ("Stop", {"timeout": 6}, "raise the budget to 7 s or more", ""),
        ("Stop", {"timeout": 30, "async": True, "asyncRewake": True}, "30 s", "timeout=13.0, max_retries=1"),
        ("SessionEnd", {}, "1.5 s", ""),
        ("SessionEnd", {"timeout": 300}, "60 s (the most that SessionEnd allows)", "timeout=26.0, max_retries=1"),
    ],
)
def test_a_hooks_budget(project, event, fields, budget, options):
    project.write(SETTINGS, hooks(event=event, **fields))
    project.write("ask.py", SCRIPT)
    [finding] = overruns(project)
    assert "600 s \u00d7 3 attempts + 1.5 s backoff = 1801.5 s" in finding["message"]
    assert budget in finding["message"]
    project.run("fix", "--write", "--unsafe", "--select", "sdk-timeout")
    assert project.text("ask.py") == SCRIPT.replace("Anthropic()", f"Anthropic({options})")


@pytest.mark.parametrize(
    "named",
    [[], ["ask.py"], [SETTINGS], [".claude/settings.local.json"], [".mcp.json"], ["ask.py", SETTINGS, ".mcp.json"]],
    ids=str,
)
def test_one_finding_names_all_that_may_call_whatever_file_is_named(project, named):
    project.write(SETTINGS, hooks())
    project.write(".claude/settings.local.json", hooks(event="Stop", timeout=20))
    servers(project, s={"command": "python", "args": ["ask.py"]})
    project.write("ask.py", SCRIPT)
    [finding] = overruns(project, *named)
    owners = re.findall(r"\) to (.*?): if", finding["message"])
    assert owners == [
        "the Stop hook at settings.local.json:6",
        "the UserPromptSubmit hook at settings.json:6",
        "the server `s`",
    ]
    assert finding["message"].count("if it calls") == 3
    assert "timeout=8.0, max_retries=1" in finding["message"]


def test_a_hook_that_is_too_short_for_any_call_does_not_hide_the_fix_for_the_others(project):
    ending = hooks("python3 ask.py --cleanup", "SessionEnd")["hooks"]
    project.write(SETTINGS, {"hooks": hooks("python3 ask.py --judge")["hooks"] | ending})
    project.write("ask.py", SCRIPT)
    [finding] = overruns(project)
    assert "Use `timeout=13.0, max_retries=1`. For the SessionEnd hook" in finding["message"]
    assert [wait["reason"].endswith("if it calls") for wait in waits(project)] == [True, True]


def test_a_named_script_is_found_from_its_own_folder_and_in_a_package(project):
    project.write(f"pkg/{SETTINGS}", hooks("python3 hooks/ask.py"))
    project.write("pkg/hooks/ask.py", SCRIPT)
    assert len(overruns(project)) == len(overruns(project, "pkg/hooks/ask.py")) == 1
    assert "sdk-timeout" in project.run("check", "ask.py", cwd="pkg/hooks").out


def test_a_stdio_server_has_its_effective_limit_from_the_project_alone(project, monkeypatch):
    monkeypatch.setenv("MCP_TOOL_TIMEOUT", "9000")
    project.write("~/.claude/settings.json", {"env": {"MCP_TOOL_TIMEOUT": "9000"}} | hooks("python project/ask.py"))
    project.write("ask.py", SCRIPT)
    servers(project, s={"command": "uv", "args": ["run", "ask.py"]})
    [finding] = overruns(project)
    assert (finding["server"], "1800 s (idle limit, default)" in finding["message"]) == ("s", True)
    project.write(SETTINGS, {"env": {"MCP_TOOL_TIMEOUT": "120000"}})
    assert "120 s (tool call limit, MCP_TOOL_TIMEOUT in" in overruns(project, SETTINGS)[0]["message"]


def test_a_server_is_still_followed_behind_the_portable_launcher(project):
    project.write("tools/ask.py", SCRIPT)
    servers(project, s={"command": "python", "args": ["ask.py"], "cwd": "./tools"})
    project.track()
    project.run("fix", "--write", "--paths", "portable")
    assert project.servers()["s"]["command"] != "python"
    assert [finding["path"] for finding in overruns(project)] == ["tools/ask.py"]


@pytest.mark.parametrize("named", [[], ["app/main.py"], [".mcp.json"]], ids=str)
@pytest.mark.parametrize(
    ("name", "url"), [("summarizer", "https://mcp.example.com/mcp"), ("local", "http://localhost:8123/mcp")]
)
def test_an_http_server_has_the_first_byte_timer(project, named, name, url):
    project.write("app/main.py", HTTP_SERVER)
    servers(project, **{name: {"type": "http", "url": url}})
    found = overruns(project, *named)
    assert [(finding["line"], finding["server"]) for finding in found] == [(5, name)]
    assert "60 s (first byte limit, default)" in found[0]["message"]
    servers(project, **{name: {"type": "http", "url": url, "timeout": 600_000}})
    assert overruns(project, *named) == []


def test_an_http_server_with_no_entry_has_the_default(project):
    project.write("main.py", HTTP_SERVER)
    servers(project, other={"type": "http", "url": "http://localhost:9000/mcp", "timeout": 600_000})
    project.run("fix", "--write", "--unsafe")
    assert project.text("main.py") == HTTP_SERVER.replace("timeout=100", "timeout=26.0, max_retries=1")


def loaded_by_check(project, *paths):
    code = (
        "import sys; from migrate.api import check; check(sys.argv[1:] or None);"
        "print(*(name for name in sys.modules if name in ('libcst', 'ast_grep_py') or 'migrate.budgets.' in name))"
    )
    command = [sys.executable, "-c", code, *paths]
    return subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize(("hooked", "parsers"), [("plain.py", []), ("ask.py", ["ast_grep_py", "libcst"])])
def test_a_parser_is_loaded_only_for_a_script_that_runs_and_imports_the_sdk(project, hooked, parsers):
    project.write(SETTINGS, hooks(f"python3 {hooked}"))
    project.write("plain.py", "URL = 'https://api.anthropic.com'\n")
    project.write("ask.py", SCRIPT)
    project.write("ask.js", JS_SCRIPT)
    assert sorted(name for name in loaded_by_check(project) if "." not in name) == parsers


def test_a_project_with_no_scripts_loads_only_the_test_for_them(project):
    project.write("package.json", {})
    project.write(SETTINGS, {"env": {"MCP_TIMEOUT": "60000"}})
    servers(project, a={"command": "npx", "args": ["-y", "demo"]}, b={"type": "http", "url": "https://a.example/mcp"})
    assert loaded_by_check(project) == loaded_by_check(project, ".mcp.json") == ["migrate.budgets.leads"]
