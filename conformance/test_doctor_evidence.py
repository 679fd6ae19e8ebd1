"""`doctor` names each failure from Claude Code's own logs, and follows the variables that change every start."""

import json
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest

from conformance import programs
from conformance.agreement import DOCTOR, agreed
from conformance.loopback import Server
from tests.doctor.endpoint import TOOLS, Endpoint
from tests.support.clinic import REVISIONS, odd
from tests.support.guarded import OFFERS, Guarded
from tests.support.plugins import Marketplace


@pytest.fixture
def at():
    with Server(Endpoint) as server:
        yield lambda path, **fields: {"type": "http", "url": server.url(path), **fields}


def rows_of(world, *args, **place):
    report = json.loads(world.migrate("doctor", "--format", "json", *args, **place).process.stdout)
    return {row["name"]: row for row in report["servers"]}


@pytest.mark.parametrize(("how", "cwd"), [("mcp_list", "."), ("mcp_list", "sub"), ("session", "."), ("session", "sub")])
def test_each_logged_failure_is_named_with_its_time(world, at, how, cwd):
    world.git_init()  # Trust then reaches the subdirectory, and the helper runs there too.
    script = world.write("throws.js", "throw new Error('X is required')")
    with Guarded() as guarded, Guarded(**OFFERS["closed"][0]) as closed:
        helper = """echo '{"Authorization": "Bearer wrong"}'"""
        faults = {
            "absent": ({"command": "absent"}, "missing-command", "Executable not found"),
            "no-mode": ({"command": str(script)}, "not-executable", "permission denied"),
            "throws": ({"command": shutil.which("node"), "args": [str(script)]}, "exited", "Error: X is required"),
            "no-module": ({"command": sys.executable, "args": ["-m", "absent"]}, "exited", "the module `absent`"),
            "silent": (odd(exit=0), "exited", "the cause is unknown"),
            "refuses": (odd(refuse=True), "handshake-failed", "Method not found"),
            "closed": ({"type": "http", "url": "http://127.0.0.1:1/mcp"}, "unreachable", "ECONNREFUSED"),
            "bad": (at("/400"), "http-error", "HTTP 400"),
            "broken": (at("/500"), "http-error", "tenant is required"),
            "page": (at("/page"), "handshake-failed", "web page"),
            "sse": (at("/404", type="sse"), "http-error", "HTTP 405"),
            "ws": (at("/404", type="ws"), "http-error", "HTTP 405"),
            "token": (guarded.entry(headers={"Authorization": "Bearer wrong"}), "unauthorized", "in its entry"),
            "helper": (guarded.entry(headersHelper=helper), "unauthorized", "from its `headersHelper`"),
            "sign-in": (guarded.entry(), "needs-sign-in", "claude mcp login"),
            "no-client": (closed.entry(), "no-client-registration", "oauth.clientId"),
        }
        if how == "mcp_list":  # A session of one turn ends before the time is up.
            faults["hangs"] = (odd(delay=60), "timeout", "within 5 s")
            faults["listens"] = (odd(delay=60, stderr="listening on port 3011\n"), "wrong-transport", "speaks HTTP")
        world.servers({name: entry for name, (entry, _, _) in faults.items()} | {"fine": world.stdio()})
        world.approve()
        before = datetime.now(UTC) - timedelta(seconds=1)
        # A hook keeps the session open until every server has had its turn.
        world.merge(world.user_settings, {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "sleep 5"}]}]}})
        getattr(world, how)(cwd=cwd, env={"MCP_TIMEOUT": "5000"})
    rows = rows_of(world, cwd=cwd, env={"MCP_TIMEOUT": "5000"})
    fine = rows.pop("fine")
    assert (fine["problems"], fine["last_start"]["connected"]) == ([], True)
    for name, (_, cause, words) in faults.items():
        row = rows[name]
        assert [(one["cause"], one["severity"]) for one in row["problems"]] == [(cause, "error")], row
        assert words in json.dumps(row), row
        assert before <= datetime.fromisoformat(row["last_start"]["time"]) <= datetime.now(UTC)
    assert rows_of(world)["throws"]["last_start"]["directory"] == str(world.root / cwd)


def test_a_later_success_in_a_long_folder_under_an_odd_name(world):
    name, cwd = "a_b.c é😀", "x_y." * 55
    world.write(world.state_file, {"mcpServers": {name: {"command": "sh", "args": [str(world.write("s", "exit"))]}}})
    world.approve()
    place = {"cwd": cwd, "env": {"XDG_CACHE_HOME": str(world.base / "cache")}}
    world.mcp_list(**place)
    assert [one["cause"] for one in rows_of(world, **place)[name]["problems"]] == ["exited"]
    world.write("s", "exec recorder")
    world.mcp_list(**place)
    assert rows_of(world, **place)[name]["problems"] == []


def test_the_log_shows_what_has_been_mended_since(world, at):
    with Guarded() as guarded:
        keyed = guarded.entry(headers={"Authorization": "Bearer wrong", "X-Api-Key": "wrong", "X-Team": "blue"})
        world.servers({"header": guarded.entry(), "url": at("/500"), "command": {"command": "sh a"}, "same": keyed})
        world.approve()
        world.mcp_list()
        world.servers({"header": keyed, "url": at("/new"), "command": {"command": "sh"}, "same": keyed})
    causes = {name: [one["cause"] for one in row["problems"]] for name, row in rows_of(world).items()}
    assert causes == {name: ["failed-before"] for name in ("header", "url", "command")} | {"same": ["unauthorized"]}


def test_a_removed_local_entry_leaves_a_trace_and_other_writes_do_not(world):
    world.servers({"s": world.stdio(), "broken": odd(exit=1)})
    world.approve()
    world.add_json("s", odd(exit=1))
    world.session()
    assert [row["stage"] for row in rows_of(world).values()] == ["will not start"] * 2
    world.claude("mcp", "remove", "s", "--scope", "local")
    assert [one["cause"] for one in rows_of(world)["s"]["problems"]] == ["failed-before"]


def test_what_a_pointer_said_is_evidence_and_it_is_no_rival(world):
    script = world.write(world.bin / "claude-mcp-migrate", f'#!/bin/sh\nexec {sys.executable} -m migrate "$@"\n')
    script.chmod(0o755)
    entries = {"s": odd(stderr="Error: no database", exit=1), "h": world.http()}
    world.servers(entries)
    world.approve()
    for name in entries:
        world.add_json(name, {"command": str(script), "args": ["run", name]})
    world.write(script, "#!/bin/sh\necho 'migrate: It does not run. The keychain is locked.' >&2; exit 2\n")
    world.mcp_list()
    for row in rows_of(world).values():
        assert "shadowed" not in json.dumps(row) and "The keychain is locked" in row["problems"][0]["message"]


@pytest.mark.parametrize(
    ("variable", "value", "connected"),
    [
        ("CLAUDE_CODE_SAFE_MODE", "Yes", ""),
        ("CLAUDE_CODE_SAFE_MODE", "0", "inherits named new web"),
        ("CLAUDE_CODE_MCP_ALLOWLIST_ENV", "1", "named new web"),
        ("CLAUDE_CODE_SHELL_PREFIX", "by-shell", "inherits named new web"),
        ("CLAUDE_CODE_SHELL_PREFIX", "sh -c", "web"),
        ("CLAUDE_CODE_SHELL_PREFIX", "env", "web"),
        ("MCP_PROTOCOL_NEGOTIATION", "legacy", "inherits named"),
    ],
)
def test_variables_that_change_every_start(world, at, variable, value, connected):
    world.write(world.bin / "by-shell", '#!/bin/sh\nexec sh -c "$1"\n').chmod(0o755)
    inherits = {"command": "sh", "args": ["-c", 'test "$TEAM" && exec recorder "a b"']}
    named = inherits | {"env": {"TEAM": "${TEAM}"}}
    world.servers({"inherits": inherits, "named": named, "new": odd(**REVISIONS["newest"]), "web": at("/new")})
    world.approve()
    statuses = agreed(world, env={variable: value, "TEAM": "blue"})
    assert sorted(name for name, status in statuses.items() if status == "connected") == connected.split()


def test_roots_and_header_annotations(world, at):
    modern = odd(tools=TOOLS, **REVISIONS["newest"])
    world.servers({"roots": odd(needs_roots="roots"), "new": at("/new"), "old": at("/old"), "stdio": modern})
    world.approve()
    rows = json.loads(world.run(*DOCTOR).process.stdout)["servers"]
    our_roots = world.read("roots")
    kept = {f"mcp__{row['name']}__{tool}" for row in rows for tool in row["tools"]}
    assert kept == world.session(env={"ENABLE_TOOL_SEARCH": "false"}).tools
    assert {"mcp__roots__echo", "mcp__old__spaced"} <= kept and "mcp__new__spaced" not in kept
    assert our_roots == world.read("roots")


def test_a_plugins_uv_run_finds_its_project_only_after_the_fix(world):
    (world.bin / "uv").symlink_to(programs.executable("uv"))
    files = {
        "pyproject.toml": '[project]\nname = "kit"\nversion = "1"\n',
        "kit.py": "import os\nos.execlp('recorder', 'recorder')\n",
    }
    entry = {"command": "uv", "args": ["run", "python", "-m", "kit"]}
    root = Marketplace(world.home / ".claude", world.remote.url("/shop.git")).install("kit", {"s": entry}, files=files)
    world.trust()
    env = {"UV_PYTHON": sys.executable, "UV_OFFLINE": "1"}
    assert agreed(world, env=env) == {"plugin:kit:s": "failed"}
    assert [one["cause"] for one in rows_of(world)["plugin:kit:s"]["problems"]] == ["launch-directory"]
    world.migrate("fix", str(root / ".mcp.json"), "--unsafe", "--write")
    assert agreed(world, env=env) == {"plugin:kit:s": "connected"}
