"""The headers helper and the pointers that `setup` writes are no part of a server."""

from migrate.command.pointer import HEADERS_HELPER
from tests.sync.support import CODEX, CURSOR, HUB, edit, in_codex, npx, put, settled

REMOTE = {"type": "http", "url": "https://a.test/v1", "headers": {"Authorization": "Bearer ${T}"}}
HELPED = REMOTE | {"headersHelper": HEADERS_HELPER}
POINTER = {"command": "/opt/bin/claude-mcp-migrate", "args": ["run", "b"]}


def test_the_helper_stays_where_it_is(project):
    put(project, HUB, a=HELPED)
    settled(project, "--to", "cursor,codex")
    edit(project, CURSOR, "v1", "v2")
    settled(project)
    assert project.servers() == {"a": HELPED | {"url": "https://a.test/v2"}}
    assert in_codex(project) == {"a": {"url": "https://a.test/v2", "bearer_token_env_var": "T"}}
    assert "migrate" not in project.text(CURSOR)


def test_adding_the_helper_is_no_change(project):
    put(project, HUB, a=REMOTE)
    settled(project, "--to", "codex")
    put(project, HUB, a=HELPED)
    assert project.run("sync").code == project.run("convert", "--check").code == 0


def test_a_replaced_entry_keeps_the_helper(project):
    put(project, HUB, a=HELPED)
    project.write(CODEX, '[mcp_servers.a]\nurl = "https://a.test/v2"\nbearer_token_env_var = "T"\n')
    project.run("convert", "--write", "--on-conflict", "replace")
    assert project.servers() == {"a": HELPED | {"url": "https://a.test/v2"}}


def test_a_pointer_is_neither_copied_nor_a_conflict(project):
    put(project, "~/.claude.json", b=POINTER, d=npx("d"))
    put(project, f"~/{CURSOR}", b=npx("b"))
    settled(project, "--scope", "user", "--to", "cursor,gemini")
    assert project.run("convert", "--scope", "user", "--write", "--on-conflict", "replace").code == 0
    assert project.servers("~/.claude.json") == {"b": POINTER, "d": npx("d")}
    assert project.servers(f"~/{CURSOR}")["b"] == npx("b")
    assert list(project.servers("~/.gemini/settings.json")) == ["d"]
