"""Entries as a misused `claude mcp add` stores them."""

import json

import pytest

from tests.support.entry_tables import (
    URL,
    assert_fixed,
    assert_left_alone,
    assert_only_reported,
    cases,
    converted,
    http,
    put,
    run,
)

RULE = "not-a-program"
NPX = run("npx", "-y", "pkg")
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def added(command, *args, **fields):
    return {"type": "stdio", "command": command, "args": list(args), "env": {}} | fields


SAFE = {
    "an entry": (added(json.dumps(NPX)), added("npx", "-y", "pkg")),
    "an entry on several lines": (added(json.dumps(NPX, indent=2) + "\n"), added("npx", "-y", "pkg")),
    "an entry with env": (
        added(json.dumps(NPX | {"env": {"A": "1"}}), env={"B": "2"}),
        added("npx", "-y", "pkg", env={"B": "2", "A": "1"}),
    ),
    "a remote entry": (added(json.dumps({"url": URL})), http()),
    "a whole config": (added(json.dumps({"mcpServers": {"other": http()}})), http()),
    "a member": (added(f'"other": {json.dumps(http())}'), http()),
    "a list": (added('["npx", "-y", "pkg"]'), added("npx", "-y", "pkg")),
    "JSON in the quotes that cmd keeps": (added('\'{"url":', f'"{URL}"}}\''), http()),
    "a URL": (added(URL), http()),
    "an SSE URL": (added("https://example.com/sse"), http("https://example.com/sse", type="sse")),
    "a URL with a query": (added(f"{URL}?a=1&b=2"), http(f"{URL}?a=1&b=2")),
    "flags after a URL": (added(URL, "-H", "X-A: b", "--transport=sse"), http(type="sse", headers={"X-A": "b"})),
    "a quoted line with a URL": (added(f"--transport http {URL}"), http()),
    "a dash for two hyphens": (added("\u2013transport", "http", URL), http()),
    "a header first": (added("X-A: b c", URL), http(headers={"X-A": "b c"})),
    "two separators": (added("--", "npx", "-y", "pkg"), added("npx", "-y", "pkg")),
    "a dash for the separator": (added("\u2014", "npx", "pkg"), added("npx", "pkg")),
    "flags first": (added("-s", "user", "-e", "A=1", "--", "demo", "-t"), added("demo", "-t", env={"A": "1"})),
    "variables first": (added("A=1", "B=x=y", "demo", "C=3"), added("demo", "C=3", env={"A": "1", "B": "x=y"})),
    "a quoted line with a variable": (added("A=1 npx -y pkg"), added("npx", "-y", "pkg", env={"A": "1"})),
    "a line break of another shell": (added("\\", "npx", "pkg"), added("npx", "pkg")),
    "a space after a backslash": (added(" ", "npx", "pkg"), added("npx", "pkg")),
    "a line in the quotes that cmd keeps": (added("'npx", "-y", "pkg'"), added("npx", "-y", "pkg")),
}
UNSAFE = {
    "a URL with variables": (added(URL, env={"A": "1"}), http(env={"A": "1"})),
    "no scheme": (added("localhost:3000/mcp"), http("http://localhost:3000/mcp")),
    "a host": (added("mcp.example.com/mcp"), http("https://mcp.example.com/mcp")),
    "another value": (added("A=1", "demo", env={"A": "2"}), added("demo", env={"A": "1"})),
    "a transport": (added("sse", URL), http(type="sse")),
    "HTTPie or a transport": (added("http", URL), http()),
    "a scope": (added("user", "npx", "pkg"), added("npx", "pkg")),
    "a flag without hyphens": (added("transport", "http", URL), http()),
    "npx's flag": (added("-y", "pkg"), added("npx", "-y", "pkg")),
    "a package": (added("@scope/pkg@latest"), added("npx", "@scope/pkg@latest")),
    "the command itself": (added("claude mcp add -s user a -- npx -y pkg"), added("npx", "-y", "pkg")),
}
BY_HAND = {
    "broken JSON": added('{"command": "npx", "args": ["${env:A}", "./a b"'),
    "JSON without its quotes": added("{command:npx, args:[-y, pkg]}"),
    "JSON that bash expanded": added("command:npx", "args:[-y", "pkg]"),
    "two servers": added(json.dumps({"mcpServers": {"a": NPX, "b": NPX}})),
    "a key twice": added('{"command": "a", "command": "b"}'),
    "cd": added("cd", "/opt", "&&", "npx", "pkg"),
    "export": added("export A=1", "&&", "demo"),
    "source": added("source", "/opt/env/bin/activate && demo"),
    "an unknown flag": added("--verbose", "./server.js", cwd="sub"),
    "words after a URL": added(URL, "extra"),
    "a program under a remote transport": added("--transport", "http", "npx", "pkg"),
    "a flag without its value": added("-e", "demo"),
    "nothing after the separator": added("--"),
    "only a space": added(" "),
    "another scheme": added("file:///srv/server"),
    "a variable that a shell works out": added("A=$(cat f) demo"),
}


@cases(SAFE)
def test_safe(project, case):
    assert_fixed(project, RULE, *case)


@cases(UNSAFE)
def test_unsafe(project, case):
    put(project, case[0])
    before = project.snapshot()
    project.run("fix", "--write")
    assert project.snapshot() == before
    assert_fixed(project, RULE, *case, "--unsafe")


@cases(BY_HAND)
def test_no_fix_touches_what_cannot_be_repaired(project, case):
    assert_only_reported(project, RULE, "error", case, "starts no server")
    assert converted(project, case)[0] is None


@pytest.mark.parametrize(
    "argv",
    [
        *([name] for name in ("http", "https", "local", "user", "project", "stdio", "sse", "url", "[", "g++", "7z")),
        ["http", "--serve"],
        ["project", "mcp"],
        ["source", "serve"],
        ["run", "server"],
        ["claude", "mcp", "serve"],
        ["env", "A=1", "demo"],
        ["python@3.12"],
        ["server.io"],
        ["/opt/a=b/server"],
        ["/opt/My Tools/a - b"],
        ["${TOOL:-npx}", "pkg"],
    ],
)
def test_a_program_is_left_alone(project, argv):
    assert_left_alone(project, run(*argv))


def test_httpie_draws_no_error(project):
    put(project, run("http", URL))
    assert project.run("check").code == 0


def test_a_file_in_the_project_may_have_any_name(project):
    project.write("@scope/pkg", "")
    put(project, run("@scope/pkg"))
    assert RULE not in project.rules()


def test_a_runner_that_was_taken_for_the_name_is_put_back(project):
    project.write(".mcp.json", {"mcpServers": {"npx": run("-y", "pkg"), "docker": run("run", "-i", "image")}})
    project.run("fix", "--write")
    assert project.servers() == {"npx": NPX, "docker": run("run", "-i", "image")}
    project.run("fix", "--write", "--unsafe")
    assert project.servers()["docker"] == run("docker", "run", "-i", "image")


@pytest.mark.parametrize("secret", [TOKEN, "hunter2-Zebra"])
def test_a_secret_in_the_command_is_never_shown(project, secret):
    for entry in (added(json.dumps(NPX | {"env": {"DB_PASSWORD": secret}})), added(f"DB_PASSWORD={secret}", "demo")):
        put(project, entry)
        for command in (["check"], ["fix"], ["fix", "--unsafe"]):
            assert secret not in project.run(*command).said


@pytest.mark.parametrize(("url", "words"), [("npx", "is a program"), (json.dumps(http()), "is JSON")])
def test_the_same_slip_under_a_remote_transport(project, url, words):
    assert_only_reported(project, "bad-url", "error", http(url), words)


def test_a_scope_after_the_separator(project):
    assert_fixed(project, "misplaced-flag", run("demo", "a", "-s", "user"), run("demo", "a"), "--unsafe")
