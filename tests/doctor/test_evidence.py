"""What really happened under `--connect`, and the advice that follows from it."""

import json
import os
import sys

import pytest

from conformance.loopback import Server
from tests.doctor.endpoint import TOOLS, Endpoint
from tests.support.clinic import HTTP, REVISIONS, SHARED, STDIO, USER_SETTINGS, odd
from tests.support.guarded import Guarded
from tests.support.plugins import Marketplace
from tests.support.project import posix_only


@pytest.fixture
def at():
    with Server(Endpoint) as server:
        yield lambda path, **fields: {"type": "http", "url": server.url(path), **fields}


def only_problems(clinic, *args):
    rows = clinic.rows(*args)
    assert all(len(row["problems"]) == 1 for row in rows.values()), rows
    return {name: row["problems"][0] for name, row in rows.items()}


def test_the_line_that_names_the_error_is_shown(clinic):
    outputs = {
        "Error: X is required": "throw new Error('X')\n^\n{}\n" + "    at f (s.js:1:1)\n" * 10 + "Node.js v22.1.0",
        "ValueError: last": "OSError: first\nDuring handling of the above exception\n{}",
        "npm error 404 Not Found": "npm warn cannot do\nnpm error code E404\n{}\n" + "npm error more\n" * 10,
        "panic: no config": "{}\n" + "main.main()\n" * 10,
    }
    clinic.approved(
        **{f"s{n}": odd(stderr=text.format(line), exit=1) for n, (line, text) in enumerate(outputs.items())}
    )
    for line, problem in zip(outputs, only_problems(clinic, "--connect").values(), strict=True):
        assert problem["message"].removesuffix(" It ran on Node.js 22.1.0.").endswith(f": {line}.")
        assert line in problem["output"]
        assert " at f " not in str(problem["output"])


def test_the_program_is_named_and_silence_is_an_unknown_cause(clinic, project):
    clinic.approved(s=odd(exit=1))
    row = clinic.rows("--connect")["s"]
    assert row["evidence"] == [f"doctor ran `{sys.executable}` in {project.root}."]
    assert "the cause is unknown" in row["problems"][0]["message"]


def test_a_missing_script_is_said_once(clinic):
    clinic.approved(s={"command": sys.executable, "args": ["absent.py"]})
    problem = only_problems(clinic, "--connect")["s"]
    assert problem["cause"] == "missing-script" and "can't open file" in problem["output"][0]


@pytest.mark.parametrize("home", ["/home/a b/.npm", r"C:\Users\a\npm-cache"])
def test_a_broken_install_in_the_cache_of_npx(clinic, home):
    folder = f"{home}/_npx/9833c18b2d85bc59"
    clinic.approved(
        required=odd(stderr=f"Error: Cannot find module './a'\nRequire stack:\n- {folder}/node_modules/b.js", exit=1),
        imported=odd(stderr=f"Error: Cannot find package 'zod' imported from {folder}/node_modules/b.js", exit=1),
        sound=odd(stderr=f"Error: no database\n    at {folder}/node_modules/b.js", exit=1),
    )
    advice = [
        f"Delete the folder `{folder}`" in one["next_step"] for one in only_problems(clinic, "--connect").values()
    ]
    assert advice == [True, True, False]


@posix_only
def test_a_program_that_listens_on_a_port(clinic, monkeypatch):
    monkeypatch.setenv("MCP_TIMEOUT", "3000")
    clinic.approved(
        port=odd(stdout="Server listening on port 3011\n", delay=60),
        url=odd(stderr="INFO: Uvicorn running on http://127.0.0.1:8000 (Press CTRL+C to quit)\n", delay=60),
        callback=odd(stderr="OAuth callback server running at http://127.0.0.1:3334\n", delay=60),
        bridge=odd(stderr="Please authorize this client by visiting:\n", delay=60),
    )
    problems = only_problems(clinic, "--connect")
    assert [one["cause"] for one in problems.values()] == [*["wrong-transport"] * 2, "timeout", "needs-sign-in"]
    assert "localhost:3011" in problems["port"]["next_step"] and "MCP_TIMEOUT" not in problems["port"]["next_step"]


@posix_only
def test_under_wsl_the_program_that_would_work_is_named(clinic, project, monkeypatch):
    docker = clinic.program("~/path/docker", "#!/bin/sh\necho Cannot connect to the Docker daemon >&2; exit 1\n")
    npx = clinic.program("~/path/npx")
    for name in ("docker.exe", "cmd.exe", "only.exe", "mnt/c/npx"):
        clinic.program(f"~/windows/{name}", "#!/bin/sh\nexit 1\n")
    windows = project.path("~/windows")
    monkeypatch.setenv("PATH", f"{windows}/mnt/c:{docker.parent}:{windows}")
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    clinic.approved(
        docker={"command": "docker", "args": ["run", "-i", "--rm", "demo"]},
        cmd={"command": "cmd", "args": ["/c", "npx", "-y", "demo"]},
        only={"command": "only"},
        shim={"command": "npx", "args": ["-y", "demo"]},
    )
    rows = clinic.rows("--connect")
    steps = {name: row["problems"][0]["next_step"] for name, row in rows.items()}
    assert f"`{docker}`" in rows["docker"]["evidence"][0] and "write `docker.exe`" in steps["docker"]
    assert f"`{npx}` would work" in steps["cmd"] and f"`{npx}` would work" in steps["shim"]
    assert "write `only.exe`" in steps["only"]
    monkeypatch.delenv("WSL_DISTRO_NAME")
    assert ".exe" not in json.dumps(clinic.rows("--connect"))


def test_what_an_endpoint_answered(clinic, at):
    team = {"X-Team": "hunter2-team"}
    clinic.state({"bad": at("/400/hunter2", headers=team), "page": at("/page"), "endless": at("/endless")})
    rows = clinic.rows("--connect")
    bad, page, endless = (row["problems"][0] for row in rows.values())
    assert 'HTTP 400: {"error": "tenant is required' in bad["message"] and "path" not in bad["next_step"]
    steps = [sentence.split(" answered ")[1] for sentence in rows["bad"]["evidence"]]
    assert steps == ["POST server/discover with HTTP 400.", "POST initialize with HTTP 400.", "GET with HTTP 405."]
    assert "web page" in page["message"] and rows["page"]["evidence"][0].endswith("HTTP 200: Sign in")
    assert "no no" in endless["message"] and "hunter2" not in json.dumps(rows)


def test_a_bad_header_annotation_counts_only_over_modern_http(clinic, at):
    clinic.approved(new=at("/new"), old=at("/old"), stdio=odd(tools=TOOLS, **REVISIONS["newest"]))
    every = [tool["name"] for tool in TOOLS]
    assert [row["tools"] for row in clinic.rows("--connect").values()] == [["good", "nested"], every, every]


def test_a_server_that_needs_roots(clinic, project):
    clinic.approved(s=odd(needs_roots="roots"))
    assert clinic.causes("--connect") == {"s": None}
    assert project.read("roots") == [{"uri": project.root.as_uri()}]


def test_safe_mode_starts_nothing_and_a_project_cannot_set_it(clinic, project):
    clinic.approved(s=odd(record="ran"))
    clinic.write(SHARED, {"env": {"CLAUDE_CODE_SAFE_MODE": "1"}})
    assert clinic.causes() == {"s": None}
    clinic.write(USER_SETTINGS, {"env": {"CLAUDE_CODE_SAFE_MODE": "true"}})
    assert clinic.causes("--connect") == {"s": "safe-mode"}
    assert not project.path("ran").exists()


def test_the_allowlist_keeps_a_variable_from_a_server(clinic, project, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_MCP_ALLOWLIST_ENV", "1")
    monkeypatch.setenv("TEAM_NAME", "blue")
    clinic.approved(s=odd(record="ran", env={"OWN": "${TEAM_NAME}"}, stderr="TEAM_NAME is not set", exit=1))
    assert "CLAUDE_CODE_MCP_ALLOWLIST_ENV keeps" in only_problems(clinic, "--connect")["s"]["next_step"]
    environment = project.read("ran")["env"]
    assert (environment["OWN"], "TEAM_NAME" in environment) == ("blue", False)


@posix_only
def test_a_shell_prefix_is_run(clinic, monkeypatch):
    clinic.approved(s=odd("a b"))
    for script, cause in [('exec sh -c "$1"', None), ('exec "$@"', "exited")]:
        monkeypatch.setenv("CLAUDE_CODE_SHELL_PREFIX", str(clinic.program("prefix", f"#!/bin/sh\n{script}\n")))
        assert clinic.causes("--connect") == {"s": cause}
    assert "CLAUDE_CODE_SHELL_PREFIX" in only_problems(clinic, "--connect")["s"]["next_step"]
    monkeypatch.setenv("CLAUDE_CODE_SHELL_PREFIX", "sh -c")
    assert only_problems(clinic)["s"]["cause"] == only_problems(clinic, "--connect")["s"]["cause"] == "shell-prefix"


def test_legacy_negotiation_shuts_out_a_modern_server(clinic, monkeypatch):
    monkeypatch.setenv("MCP_PROTOCOL_NEGOTIATION", "legacy")
    clinic.approved(new=odd(**REVISIONS["newest"]), old=odd())
    problems = clinic.problems("--connect")
    assert "MCP_PROTOCOL_NEGOTIATION" in problems["new"]["handshake-failed"]["next_step"] and not problems["old"]


def test_rival_definitions_are_compared_with_both_ways_out(clinic, project):
    shared = STDIO | {"args": ["v2"], "env": {"API_KEY": "${API_KEY}", "SAME": "a"}}
    local = STDIO | {"args": ["v1", "--token", "hunter2"], "env": {"API_KEY": "hunter2", "SAME": "a", "B": "hunter2-b"}}
    clinic.servers(s=shared, h=HTTP)
    remote = HTTP | {"url": "http://a:hunter2@127.0.0.1:9/mcp?key=hunter2", "headers": {"X-Team": "hunter2-c"}}
    clinic.state({"s": local}, mcpServers={"s": local, "h": remote}, enableAllProjectMcpServers=True)
    row = clinic.rows()["s"]
    assert [sentence.split()[1] for sentence in row["evidence"]] == ["local", "project", "user"]
    (problem,) = row["problems"]
    assert [line.split()[0] for line in problem["output"]] == ["`args`", "`env.API_KEY`", "`env.B`"]
    assert '"v1"' in problem["output"][0] and '"${API_KEY}" in the project entry' in problem["output"][1]
    assert all(f"`claude mcp remove s --scope {scope}`" in problem["next_step"] for scope in ("local", "project"))
    assert "hunter2" not in project.run("doctor").said + json.dumps(clinic.report())


PYPROJECT = '[project]\nname = "kit"\ndependencies = ["mcp"]\n[project.scripts]\nkit = "kit:main"\n'


@pytest.mark.parametrize(
    ("line", "severity"),
    [
        ("uv run kit", "error"),
        ("uv run python -m kit.server", "error"),
        ("npm run serve", "error"),
        ("uv run ${CLAUDE_PLUGIN_ROOT}/src/kit/server.py", "warning"),
        ("uv run ${CLAUDE_PLUGIN_ROOT}/alone.py", None),
        ("uv run --project ${CLAUDE_PLUGIN_ROOT} kit", None),
        ("uv run --with kit kit", None),
        ("uv run pytest", None),
        ("npm run other", None),
    ],
)
def test_a_plugin_that_runs_its_own_project(clinic, project, line, severity):
    command, *args = line.split()
    files = {"pyproject.toml": PYPROJECT, "src/kit/server.py": "", "alone.py": "# /// script\n# ///\n"}
    files["package.json"] = {"scripts": {"serve": "node ."}}
    clinic.state()
    root = Marketplace(project.path("~/.claude")).install("kit", {"s": {"command": command, "args": args}}, files=files)
    config = os.fspath(root / ".mcp.json")
    checked = project.run("check", config, "--format", "json").json["findings"]
    assert [one["severity"] for one in checked if one["rule"] == "launch-directory"] == [severity] * bool(severity)
    problem = clinic.problems()["plugin:kit:s"].get("launch-directory")
    assert (problem and problem["severity"]) == severity
    if severity and command == "uv":
        assert "`--directory ${CLAUDE_PLUGIN_ROOT}`" in problem["next_step"]
        project.run("fix", config, "--write")
        assert project.read(config)["s"]["args"] == args
        project.run("fix", config, "--unsafe", "--write")
        assert project.read(config)["s"]["args"] == ["--directory", "${CLAUDE_PLUGIN_ROOT}", *args]


@pytest.mark.parametrize(
    ("headers", "cause"), [({}, "needs-sign-in"), ({"Authorization": "Bearer stale"}, "forbidden")]
)
def test_a_403_without_a_challenge_is_explained_by_its_body(clinic, at, headers, cause):
    with Guarded(status=403) as guarded:
        clinic.approved(
            s=at("/403", headers=headers), like=at("/421", headers=headers), asks=guarded.entry(headers=headers)
        )
        rows = clinic.rows("--connect")
    problem, like, asks = (rows[name]["problems"][0] for name in ("s", "like", "asks"))
    assert "HTTP 403: " in problem["message"] and "tenant is required" in problem["message"]
    assert json.dumps(rows["s"]).count("tenant is required") == 1
    assert problem["next_step"] == like["next_step"] != asks["next_step"]
    for name in ("s", "asks"):
        row = rows[name]
        assert (row["stage"], row["connection"], row["problems"][0]["cause"]) == ("authentication", "failed", cause)


GREETING = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "a", "version": "1"}}
SCRIPTED = """
import json, sys
replies, indented = json.loads(sys.argv[1]), sys.argv[2:]
for line in sys.stdin:
    request = json.loads(line)
    reply = replies.get(request["method"], {"error": {"code": -32601, "message": "Method not found"}})
    indent = 2 if request["method"] in indented else None
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}, indent=indent), flush=True)
"""


def scripted(clinic, greeting, *indented):
    replies = {"initialize": greeting, "tools/list": {"result": {"tools": []}}}
    script = clinic.write("scripted.py", SCRIPTED)
    return {"command": sys.executable, "args": ["-IS", str(script), json.dumps(replies), *indented]}


def test_an_indented_answer_is_told_from_a_logged_request(clinic, monkeypatch):
    monkeypatch.setenv("MCP_TIMEOUT", "3000")
    clinic.approved(
        greeting=scripted(clinic, {"result": GREETING}, "initialize"),
        listing=scripted(clinic, {"result": GREETING}, "tools/list"),
        logs=odd(stdout=json.dumps({"jsonrpc": "2.0", "method": "initialize"}, indent=2) + "\n", delay=60),
    )
    problems = clinic.problems("--connect")
    assert list(problems.pop("logs")) == ["timeout", "stray-output"]
    for causes in problems.values():
        assert list(causes) == ["wrong-framing"] and "on one line" in causes["wrong-framing"]["next_step"]


def test_an_error_or_a_bad_field_in_the_handshake_is_named(clinic):
    greetings = {
        "an error: Invalid API key": {"error": {"code": -32603, "message": "Invalid API key"}},
        "lacks the required field `serverInfo.version`": {"result": GREETING | {"serverInfo": {"name": "a"}}},
        "an invalid `capabilities`": {"result": GREETING | {"capabilities": "hunter2"}},
    }
    entries = {f"s{n}": scripted(clinic, greeting) for n, greeting in enumerate(greetings.values())}
    clinic.approved(**entries, foreign=odd(refuse=True))
    problems = only_problems(clinic, "--connect")
    assert "speaks MCP" in problems.pop("foreign")["next_step"]
    for words, problem in zip(greetings, problems.values(), strict=True):
        assert problem["message"].endswith(f"{words}.") and "speaks MCP" not in problem["next_step"]
