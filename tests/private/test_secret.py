"""`migrate secret`, with the values in a file."""

import os
import sys

import pytest

from tests.setup.team import DESKTOP, ROTATED, TOKEN, everything, holders, program, servers, set_up, started
from tests.support.project import posix_only

GH = program(API_KEY="${KEY}")


def python(code):
    return f'"{sys.executable}" -c "{code}"'


def store_file(project):
    (path,) = project.path("~/.local/state/migrate/secrets").iterdir()
    return path


@pytest.mark.parametrize("saved", [b"%s", b"%s\n", b"%s\r\n", b"\xef\xbb\xbf%s\r\n"])
def test_set_works_before_setup_and_rotates_after_it(project, saved):
    project.write(".mcp.json", servers(gh=GH))
    assert "migrate setup" in project.run("secret", "set", "KEY", stdin=saved % TOKEN.encode()).said
    assert (project.run("setup", "--yes").code, project.spawn("run", "gh").out) == (0, f"{TOKEN}\n")
    assert "gh will get it" in project.run("secret", "set", "KEY", stdin=ROTATED).said
    assert (started(project), holders(project, TOKEN)) == (ROTATED, set())


def test_a_value_arrives_as_it_is(project):
    value = "a 'b' \"c\" $(d) %E% ${HOME} & f"
    set_up(project, value, gh=GH)
    assert started(project) == value


def test_list_names_servers_and_places_and_no_value(project):
    set_up(project, gh=GH, other=program("${KEY}", "${LATER}"))
    project.run("secret", "set", "SPARE", "--command", f"echo {ROTATED}")
    rows = [" ".join(line.split()) for line in project.run("secret", "list").out.splitlines()]
    place = f"~/.local/state/migrate/secrets/{store_file(project).name}"
    assert rows[1:] == [
        f"KEY project gh, other in {place}",
        "LATER project other not set",
        f"SPARE project - a command, in {place}",
    ]


def test_remove_leaves_no_trace(project):
    set_up(project, gh=GH)
    assert (project.run("secret", "remove", "KEY").code, holders(project, TOKEN)) == (0, set())
    assert project.run("secret", "remove", "KEY").code == 2


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        (["KEY", "hunter2"], "x"),
        (["KEY=hunter2"], "x"),
        (["KEY", "--value=hunter2"], "x"),
        (["KEY"], "\n"),
        (["PATH"], "x"),
    ],
)
def test_what_set_refuses(project, args, stdin):
    result = project.run("secret", "set", *args, stdin=stdin)
    assert (result.code, "hunter2" in result.said, everything(project)) == (2, False, {})


def test_a_user_scope_value_is_found_from_any_project(project):
    project.write(DESKTOP, servers(gh=program(API_KEY=TOKEN)))
    project.run("setup", "--yes")
    project.write("elsewhere/.mcp.json", servers(other=program(API_KEY="${MCP_GH_API_KEY}")))
    project.run("secret", "set", "MCP_GH_API_KEY", stdin="the project's", cwd="elsewhere")
    assert started(project, cwd="elsewhere") == TOKEN
    project.run("secret", "set", "MCP_GH_API_KEY", "--user", stdin=ROTATED, cwd="elsewhere")
    assert started(project) == ROTATED
    project.run("secret", "set", "MCP_GH_API_KEY", stdin=TOKEN)
    assert started(project) == TOKEN


def test_a_command_runs_at_each_start_and_only_then(project):
    project.write(".mcp.json", servers(gh=GH))
    project.run("secret", "set", "KEY", "--command", python("open('ran', 'w'); print(open('vault').read())"))
    for command in (("setup", "--yes"), ("doctor",), ("secret", "list")):
        assert project.run(*command).code == (command == ("doctor",))  # The folder is not trusted yet.
    assert not project.path("ran").exists()
    for value in (TOKEN, ROTATED):
        project.write("vault", value)
        assert started(project) == value


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (f"import sys; print('{TOKEN}'); sys.exit('{TOKEN}')", "exits with status 1"),
        ("input()", "exits with status 1"),
        ("pass", "prints no value"),
        ("import time; time.sleep(100)", "did not finish within"),
    ],
    ids=["fails", "reads input", "is silent", "hangs"],
)
def test_a_command_that_gives_no_value_is_a_clear_error(project, monkeypatch, code, cause):
    set_up(project, gh=GH)
    project.run("secret", "set", "KEY", "--command", python(code))
    if "sleep" in code:
        monkeypatch.setenv("MCP_TIMEOUT", "2000")
    result = project.spawn("run", "gh", input="for the server\n")
    assert (result.code, result.out, TOKEN in result.err) == (2, "", False)
    assert "KEY cannot be read" in result.said and cause in result.said


@posix_only
def test_only_the_user_can_read_the_file_and_setup_names_it(project):
    said = set_up(project, gh=GH, other=program("${LATER}")).said
    assert (os.stat(store_file(project)).st_mode & 0o777, "migrate/secrets" in said) == (0o600, True)


def test_no_value_goes_into_a_file_that_git_could_add(project, monkeypatch):
    project.git("init", "-q")
    monkeypatch.setenv("XDG_STATE_HOME", str(project.path("state")))
    result = project.run("secret", "set", "KEY", stdin=TOKEN)
    assert (result.code, "git could add" in result.said, holders(project, TOKEN)) == (2, True, set())


@pytest.mark.parametrize(("text", "cause"), [('{"version": 2}', "newer version"), ('{"version": 1, "it', "damaged")])
def test_a_store_that_cannot_be_read_is_not_overwritten(project, text, cause):
    set_up(project, gh=GH)
    store_file(project).write_text(text)
    result = project.run("secret", "set", "KEY", stdin=ROTATED)
    assert (result.code, cause in result.said, store_file(project).read_text()) == (2, True, text)


def test_an_entry_that_the_user_wrote_gets_the_value_that_they_stored(project):
    untouched = program("${OTHER}")
    project.write("~/.claude.json", servers(gh=GH, other=untouched))
    assert "migrate setup" in project.run("secret", "set", "KEY", stdin=TOKEN).said
    assert project.run("setup", "--yes").code == 0
    assert (started(project), project.servers("~/.claude.json")["other"]) == (TOKEN, untouched)


@pytest.mark.parametrize("value", ["one\ntwo\n", "one\r\ntwo\r\n", "one\ntwo"])
def test_a_value_of_several_lines_keeps_its_ending(project, value):
    code = "import os;print(os.environ['K'].encode().hex())"
    set_up(project, value.encode(), gh={"command": sys.executable, "args": ["-c", code], "env": {"K": "${KEY}"}})
    assert started(project) == value.encode().hex()
    project.run("secret", "set", "KEY", "--command", python(f"import os;os.write(1, {value.encode()!r})"))
    assert started(project) == value.encode().hex()


@pytest.mark.parametrize("name", ["SSH_PRIVATE_KEY", "IDENTITY"])
def test_setup_keeps_the_last_newline_of_a_key(project, name):
    key = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{TOKEN}\n-----END OPENSSH PRIVATE KEY-----\n"
    code = f"import os;print(os.environ['{name}'].encode().hex())"
    entry = {"command": sys.executable, "args": ["-c", code], "env": {name: key}}
    project.write(".cursor/mcp.json", servers(gh=entry))
    project.run("setup", "--yes")
    assert started(project) == key.encode().hex()
