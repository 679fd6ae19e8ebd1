"""Our headers helper, and the relay."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.setup.team import ROTATED, TOKEN, ask_helper, helped, private, servers, set_up
from tests.support.project import posix_only

pytestmark = pytest.mark.usefixtures("installed")

HELPER = "claude-mcp-migrate headers"
HEADERS = {"authorization": "Bearer ${KEY}", "X-Team": "core"}
TRACKER = {"type": "http", "url": "https://tracker.test/mcp", "headers": HEADERS}
GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
ADD = {"name": "add", "arguments": {"a": 1, "b": 2}}

relays = pytest.mark.skipif(os.name == "nt", reason="loads slowly under Wine, where conformance/wine runs it")


def test_a_header_comes_from_the_helper_and_the_entry_stays_ordinary(project):
    set_up(project, tracker=TRACKER)
    assert (project.servers(), private(project)) == ({"tracker": TRACKER | {"headersHelper": HELPER}}, {})
    assert helped(project) == {"authorization": f"Bearer {TOKEN}"}
    project.run("secret", "remove", "KEY")
    assert helped(project) == {}


def test_the_helper_gives_nothing_to_another_host_or_server_or_to_a_terminal(project):
    set_up(project, tracker=TRACKER)
    entry = project.servers()["tracker"]
    results = [ask_helper(project, url="https://other.test/mcp"), project.spawn("headers")]
    project.write(".claude/settings.local.json", {"enableAllProjectMcpServers": True})
    project.write(".mcp.json", servers(tracker=entry | {"url": "https://other.test/mcp"}, new=entry))
    project.write("~/.claude.json", {"projects": {project.root.as_posix(): {"hasTrustDialogAccepted": True}}})
    results += [ask_helper(project, url="https://other.test/mcp"), ask_helper(project, "new")]
    assert [(result.code, result.out, TOKEN in result.err) for result in results] == [(2, "", False)] * 4
    assert "withheld" in results[2].said and "withheld" in results[3].said


def test_a_server_that_signs_in_by_oauth_gets_no_relay(project):
    result = set_up(project, a={"type": "http", "url": "https://a.test/${KEY}", "oauth": {"clientId": "x"}})
    assert (result.code, private(project), "a needs KEY exported" in result.said) == (1, {}, True)


@contextmanager
def relayed(project, name="a"):
    """Yields a function that sends a request, and returns the answer."""
    command = [sys.executable, "-m", "migrate", "run", name]
    with subprocess.Popen(command, cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as relay:
        count = iter(range(1, 100))

        def ask(method, params=None):
            message = {"jsonrpc": "2.0", "method": method, "params": params or {}}
            is_request = not method.startswith("notifications/")
            print(json.dumps(message | {"id": next(count)} if is_request else message), file=relay.stdin, flush=True)
            return json.loads(relay.stdout.readline()) if is_request else None

        watchdog = threading.Timer(120, relay.kill)  # A relay that never answers fails the test, and holds up no other.
        watchdog.start()
        try:
            yield ask
        finally:
            watchdog.cancel()
    assert relay.returncode == 0


def greet(ask):
    assert "result" in ask("initialize", GREETING)
    ask("notifications/initialized")


@pytest.mark.parametrize(("kind", "path"), [("http", "/mcp"), ("sse", "/sse"), ("http", "/events"), ("ws", "/ws")])
@relays
def test_a_value_in_the_url_is_relayed(project, site, kind, path):
    said = set_up(project, a=site.entry(kind, f"{path}?key=${{KEY}}")).said
    assert "OAuth" in said and private(project)["a"]["args"] == ["run", "a"]
    site.requests.clear()
    with relayed(project) as ask:
        greet(ask)
        assert ask("tools/list")["result"]["tools"]
        assert kind == "ws" or ask("tools/call", ADD)["result"]["content"][0]["text"] == "3"
    assert site.requests[0]["query"] == f"key={TOKEN}"
    assert path != "/mcp" or site.requests[-1]["mcp-protocol-version"] == GREETING["protocolVersion"]


@relays
def test_the_relay_carries_the_revision_that_has_no_greeting(project, site):
    set_up(project, a=site.entry("http", "/mcp?key=${KEY}"))
    prefix = "io.modelcontextprotocol"
    meta = {"_meta": {f"{prefix}/protocolVersion": "2026-07-28", f"{prefix}/clientCapabilities": {}}}
    with relayed(project) as ask:
        assert "2026-07-28" in ask("server/discover", meta)["result"]["supportedVersions"]
        assert ask("tools/call", ADD | meta)["result"]["content"][0]["text"] == "3"


@relays
def test_the_relay_renews_a_session_that_the_server_forgot(project, site):
    import httpx2

    set_up(project, a=site.entry("http", "/mcp?key=${KEY}"))
    with relayed(project) as ask:
        greet(ask)
        ask("tools/list")
        session = {"mcp-session-id": site.requests[-1]["mcp-session-id"]}
        httpx2.delete(site.url("/mcp"), headers=session, trust_env=False).raise_for_status()
        assert ask("tools/call", ADD)["result"]["content"][0]["text"] == "3"


@relays
def test_a_header_is_relayed_where_the_helper_is_not_on_path(project, site, off_path):
    off_path()
    set_up(project, a=site.entry("http", headers=HEADERS))
    with relayed(project) as ask:
        greet(ask)
    assert (site.requests[-1]["authorization"], site.requests[-1]["x-team"]) == (f"Bearer {TOKEN}", "core")


@relays
def test_an_entrys_own_helper_is_left_alone_and_still_runs(project, site):
    script = project.write("helper.py", f"print({json.dumps({'X-Own': ROTATED})!r})")
    entry = site.entry("http", headers=HEADERS, headersHelper=f'"{sys.executable}" "{script}"')
    project.write("~/.claude.json", {"projects": {project.root.as_posix(): {"hasTrustDialogAccepted": True}}})
    set_up(project, a=entry)
    with relayed(project) as ask:
        greet(ask)
    assert project.servers()["a"] == entry
    assert (site.requests[-1]["authorization"], site.requests[-1]["x-own"]) == (f"Bearer {TOKEN}", ROTATED)


@pytest.mark.parametrize(("kind", "path"), [("http", "/401"), ("sse", "/401"), ("ws", "/401"), ("http", "/307")])
@relays
def test_a_refusal_does_not_quote_the_value(project, site, kind, path):
    set_up(project, "hunter2", a=site.entry(kind, f"{path}?http://127.0.0.1:9/${{KEY}}"))
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": GREETING})
    said = project.spawn("run", "a", input=f"{request}\n").said
    assert ("hunter2" in said, "Traceback" in said) == (False, False)
    assert ("HTTP 401" if path == "/401" else "not followed") in said


@posix_only
def test_a_token_from_an_entrys_own_helper_has_to_be_exported(project):
    entry = {"type": "http", "url": "https://a.test/mcp", "headersHelper": f"get-headers --token {TOKEN}"}
    project.write("old.json", servers(a=entry))
    result = project.run("setup", "--yes", "old.json")
    assert (result.code, "a needs MCP_A_HELPER exported" in result.said) == (1, True)


@pytest.mark.parametrize("kind", ["http", "sse", "ws"])
@pytest.mark.parametrize("value", ["Tr0ub4dor#", "Tr0ub4dor/Yc1H"])
@relays
def test_a_value_that_breaks_the_url_is_not_quoted_in_part(project, site, kind, value):
    entry = site.entry(kind)
    set_up(project, value, a=entry | {"url": entry["url"].replace("://", "://127.0.0.1:${KEY}@")})
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": GREETING})
    said = project.spawn("run", "a", input=f"{request}\n").said
    assert ("Tr0ub" in said, "Traceback" in said) == (False, False)
    assert kind == "ws" or "%23" in said


def test_the_helper_sends_no_half_filled_header(project, monkeypatch):
    set_up(project, tracker=TRACKER | {"headers": {"X-Key": "${USER_ID}:${KEY}", "X-Other": "${OTHER}"}})
    result = ask_helper(project)
    assert (result.code, result.out) == (2, "")
    assert "needs USER_ID" in result.said and "migrate setup" in result.said
    monkeypatch.setenv("USER_ID", "me")
    assert helped(project) == {"X-Key": f"me:{TOKEN}"}


@relays
@pytest.mark.parametrize("is_repeated", [True, False])
def test_a_connection_that_was_given_up_leaves_a_request_to_the_next(is_repeated):
    """Its sender may wake once more, at a moment that no run of the command can be made to hit."""
    import anyio
    from mcp.types import JSONRPCRequest

    from migrate.serve.relay import _Relay

    request = JSONRPCRequest(jsonrpc="2.0", id=1, method="tools/list")
    relay = _Relay(SimpleNamespace(transport="http"))
    (relay.to_repeat.append if is_repeated else relay.from_claude.put_nowait)(request)

    async def send():
        to_server, from_relay = anyio.create_memory_object_stream(1)
        with to_server, from_relay, anyio.CancelScope() as connection:
            connection.cancel()
            await relay._send_all(to_server, connection)

    anyio.run(send)
    assert (relay.to_repeat, relay.waiting) == ([request], {})
