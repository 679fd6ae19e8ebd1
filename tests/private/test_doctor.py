"""What `doctor` and the other commands make of pointers, our helper and stored values."""

import json
import sys

import pytest

from tests.setup.team import DESKTOP, TOKEN, private, program, servers, set_up
from tests.support.clinic import STATE, advised, odd

pytestmark = pytest.mark.usefixtures("installed")

GH = program(API_KEY="${KEY}")


@pytest.fixture(autouse=True)
def trusted(clinic):
    clinic.state()


def test_servers_with_stored_values_are_clean_and_connect(project, clinic, site):
    headed = site.entry("http", headers={"Authorization": "Bearer ${KEY}"})
    set_up(project, a=odd(env={"API_KEY": "${KEY}"}), b=headed, c=site.entry("http", "/mcp?key=${KEY}"))
    assert clinic.problems() == {"a": {}, "b": {}, "c": {}}
    site.requests.clear()
    assert [row["scope"] for row in clinic.rows("--connect").values() if row["tools"] is not None] == ["project"] * 3
    assert {(one["query"], one.get("authorization")) for one in site.requests} == {
        ("", f"Bearer {TOKEN}"),
        (f"key={TOKEN}", None),
    }
    assert project.findings() == project.findings(project.path(STATE)) == []


def test_a_stored_value_is_masked_in_what_a_server_prints(project, clinic):
    loud = {"command": sys.executable, "args": ["-c", "import sys;sys.exit('bad '+sys.argv[1])", "${KEY}"]}
    set_up(project, "pin42", a=loud)
    said = project.run("doctor", "--connect").said
    assert ("bad " in said, "pin42" in said) == (True, False)


def test_a_pointer_whose_server_is_gone(project, clinic):
    set_up(project, gh=GH)
    project.path(".mcp.json").unlink()
    project.run(*advised(clinic.problems()["gh"]["stale-pointer"])[1:], "--yes")
    assert (clinic.causes(), private(project)) == ({}, {})


def test_a_pointer_whose_program_is_gone(project, clinic):
    set_up(project, gh=GH)
    state = project.read(STATE)
    pointer = state["projects"][project.root.as_posix()]["mcpServers"]["gh"]
    pointer["command"] = str(project.home / "old" / "claude-mcp-migrate")
    project.write(STATE, state)
    project.run(*advised(clinic.problems()["gh"]["stale-pointer"])[1:], "--yes")
    assert clinic.causes() == {"gh": None}


def test_a_helper_whose_program_is_gone(project, clinic, off_path):
    set_up(project, a={"type": "http", "url": "https://a.test/mcp", "headers": {"X-Key": "${KEY}"}})
    off_path()
    assert list(clinic.problems()["a"]) == ["missing-helper"]
    project.run(*advised(clinic.problems()["a"]["missing-helper"])[1:], "--yes")
    assert clinic.causes() == {"a": None}


def test_a_switched_off_server_is_not_called_healthy_for_its_pointer(project, clinic):
    set_up(project, gh=GH)
    clinic.write(".claude/settings.json", {"disabledMcpjsonServers": ["gh"]})
    assert clinic.causes() == {"gh": "rejected"}


def test_a_header_that_the_entrys_own_helper_supplies_needs_no_variable(project, clinic, site):
    script = project.write("helper.py", f"print({json.dumps({'Authorization': 'Bearer x'})!r})")
    helper = f'"{sys.executable}" "{script}"'
    clinic.approved(a=site.entry("http", headers={"Authorization": "Bearer ${UNSET}"}, headersHelper=helper))
    assert (clinic.causes(), clinic.problems("--connect")) == ({"a": None}, {"a": {}})
    assert project.run("setup", "--yes").code == 0


def test_a_user_scope_server_is_judged_by_its_own_entry(project, clinic):
    project.write(DESKTOP, servers(gh=program(API_KEY=TOKEN) | {"command": "no-such-program"}))
    project.run("setup", "--yes")
    assert clinic.causes() == {"gh": "missing-command"}


def test_a_pointer_is_never_converted_or_reported_as_stranded(project, clinic):
    set_up(project, gh=GH)
    old = project.root.as_posix()
    project.root = project.root.rename(project.root.with_name("moved"))
    assert "--from-project" not in project.run("doctor", "--server", "gh").said
    project.path(".mcp.json").unlink()
    project.run("convert", project.path(STATE), "--from-project", old, "--write")
    assert not any(b"claude-mcp-migrate" in content for content in project.snapshot().values())


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import os; print(os.environ['VAULT_TOKEN'])", "named like a credential"),
        ("print(1); print(2)", "several lines"),
    ],
)
def test_a_headers_command_runs_as_it_would_for_claude_code(project, clinic, site, monkeypatch, code, cause):
    monkeypatch.setenv("VAULT_TOKEN", TOKEN)
    set_up(project, a=site.entry("http", headers={"X-Key": "${KEY}"}))
    project.run("secret", "set", "KEY", "--command", f'"{sys.executable}" -c "{code}"')
    assert cause in clinic.problems("--connect")["a"]["unreadable-value"]["message"]


def test_a_relay_that_is_no_longer_needed(project, clinic):
    set_up(project, a={"type": "http", "url": "https://a.test/${KEY}"})
    clinic.servers(a={"type": "http", "url": "https://a.test/mcp"})
    project.run(*advised(clinic.problems()["a"]["stale-pointer"])[1:], "--yes")
    assert private(project) == {}
