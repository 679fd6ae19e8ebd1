"""`migrate.api`: the same results as the command line, with no output, no exit and one kind of error."""

import gc
import inspect
import io
import os
import pickle
import re
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from migrate.api import check, convert, fix
from migrate.api.result import MigrateError
from migrate.command.parser import command_of
from migrate.model.source import Source
from migrate.secrets.detect import findings_in, server_secrets
from migrate.secrets.names import takes_a_password
from tests.cli.test_docs import blocks
from tests.support.project import REPOSITORY, posix_only

DOCS = {"url": "https://docs.example.com/mcp"}
UNTYPED = {"mcpServers": {"docs": DOCS}}
TOKEN = "ghp_" + "Zq7" * 12
PAGE = REPOSITORY / "docs" / "automate.md"


@pytest.fixture(autouse=True)
def silently_in_the_project(project, monkeypatch, capfd):
    monkeypatch.chdir(project.root)
    yield
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("block", blocks(PAGE, "python"))
def test_the_examples_run(project, block):
    project.copy(REPOSITORY / "examples" / "team")
    project.track()
    exec(block, {"print": str})


@pytest.mark.parametrize("function", [check, fix, convert])
def test_the_page_lists_every_keyword(function):
    row = re.search(rf"(?m)^\| `{function.__name__}\(\)` \| (.*) \|$", PAGE.read_text("utf-8"))
    assert re.findall(r"`(\w+)`", row[1]) == list(inspect.signature(function).parameters)[1:]


@pytest.mark.parametrize("name", [str, Path])
def test_check_finds_what_the_command_finds(project, name):
    path = project.write(".mcp.json", UNTYPED)
    result = check([name(".mcp.json")])
    (expected,) = project.findings()
    assert [finding._asdict() for finding in result.findings] == [expected | {"path": path, "applied": False}]
    assert (result.ok, result.diff, result.written, result.changed_files) == (False, "", False, [])
    assert check(project.root.glob("*.json"), ignore=["missing-type"]).ok


def test_strict_fails_on_a_warning(project):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "a", "env": {"API_KEY": TOKEN}}}})
    assert (check().ok, check(strict=True).ok) == (True, False)


@pytest.mark.parametrize(("function", "file"), [(fix, ".mcp.json"), (convert, "cursor.json")])
def test_it_writes_only_when_asked(project, function, file):
    project.write(file, UNTYPED)
    before = project.snapshot()
    preview = function([file])
    assert (project.snapshot(), list(project.home.iterdir()), preview.written) == (before, [], False)
    assert preview.diff == project.run(function.__name__, file).out
    assert preview.changed_files == [project.path(".mcp.json")]
    assert all(finding.applied for finding in preview.findings)

    written = function([file], write=True)
    assert (written.ok, written.written, preview.diff in written.diff) == (True, True, True)
    assert project.servers() == {"docs": DOCS | {"type": "http"}}
    assert not function([file], write=True).written

    assert f"Undid `migrate {function.__name__}`" in project.run("undo", "--write").said
    assert project.snapshot() == before


def test_convert_says_what_became_of_each_server(project):
    project.write("c.json", {"mcpServers": {"a": {"command": "a", "env": {"API_KEY": TOKEN}}, "docs": DOCS}})
    project.write(".mcp.json", {"mcpServers": {"docs": {"command": "other"}}})
    result = convert([Path("c.json")], from_="cursor", root=project.root)
    assert (result.servers, result.ok) == ([("a", "added"), ("docs", "conflict")], False)
    assert result.variables == ["MCP_A_API_KEY"]
    assert any(step.endswith("--on-conflict replace --write") and "--from cursor" in step for step in result.next_steps)


@pytest.mark.parametrize("format", ["json", "add-json"])
def test_entries_are_what_the_command_prints(project, format):
    project.write("c.json", UNTYPED)
    assert convert(["c.json"], format=format).entries == project.run("convert", "c.json", "--format", format).out != ""


@pytest.mark.parametrize("empty", [list, tuple, lambda: iter([])])
@pytest.mark.parametrize(
    ("function", "argument"),
    [(check, "files"), (check, "select"), (fix, "files"), (fix, "select"), (convert, "sources"), (convert, "server")],
)
def test_an_empty_list_means_none_and_no_list_means_all(project, function, argument, empty):
    project.write(".mcp.json", UNTYPED)
    project.write(".cursor/mcp.json", {"mcpServers": {"other": {"command": "other"}}})
    options = {} if function is check else {"write": True}
    before = project.snapshot()
    result = function(**{argument: empty()}, **options)
    assert (result.ok, result.findings, result.changed_files, result.written) == (True, [], [], False)
    assert project.snapshot() == before
    whole = function(**options)
    assert whole.findings or whole.written


def test_a_check_with_no_source_passes():
    assert convert(check=True).ok


def test_secrets_are_masked(project):
    config = {
        "mcpServers": {
            "a": {"command": "a", "env": {"API_KEY": TOKEN}},
            "b": {"url": f"https://b.example/?key={TOKEN}"},
        }
    }
    project.write(".mcp.json", config)
    project.write("c.json", config)
    for result in (check(), fix(unsafe=True), convert(["c.json"], scope="local")):
        assert TOKEN not in repr([result, vars(result), pickle.dumps(result)])
    assert "********" in result.diff
    with pytest.raises(MigrateError) as refused:
        check([f"key={TOKEN}"])
    assert TOKEN not in "".join(traceback.format_exception(refused.value))
    assert (refused.value.__context__, vars(refused.value)) == (None, {})


def test_a_secret_in_place_of_a_name_is_masked(project):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "a", "env": {TOKEN: 1}}}})
    assert "`env.********`" in check(select=["wrong-value-type"]).findings[0].message
    assert TOKEN not in project.run("check").said


def test_control_characters_are_escaped(project):
    project.write(".mcp.json", {"mcpServers": {"a\x1b[2J\nb": DOCS}})
    assert {(each.server + each.message).isprintable() for each in check().findings} == {True}


def test_calls_and_results_cross_processes(project):
    project.write(".mcp.json", UNTYPED)
    with ProcessPoolExecutor(1) as pool:
        for function in (check, fix):
            assert vars(pool.submit(function, [".mcp.json"]).result()) == vars(function([".mcp.json"]))
        assert isinstance(pool.submit(convert).exception(), MigrateError)


def test_standard_input_may_be_text_or_missing(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO('{"mcpServers": {"a": {"command": "a"}}}'))
    assert convert(["-"]).servers == [("a", "added")]
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(MigrateError, match="no standard input"):
        convert(["-"])


@pytest.mark.parametrize(
    ("function", "arguments", "said"),
    [
        (check, {"files": ["missing.json"]}, "missing.json does not exist."),
        (check, {"files": ".mcp.json"}, "`files` has to be a list"),
        (check, {"files": Path(".mcp.json")}, "`files` has to be a list"),
        (check, {"files": ""}, "`files` has to be a list"),
        (fix, {"files": [], "launcher": "shell"}, "inline, file"),
        (check, {"files": [3]}, "`files` cannot be of type int"),
        (check, {"files": ["a\0b"]}, "no path can have"),
        (check, {"files": ["x" * 300]}, "does not exist"),
        (check, {"select": "missing-type"}, "`select` has to be a list"),
        (check, {"ignore": [None]}, "list of strings"),
        (check, {"ignore": ["missing-typ"]}, "Did you mean `missing-type`?"),
        (fix, {"write": "no"}, "`write` cannot be of type str"),
        (fix, {"paths": [".mcp.json"]}, "absolute, portable, relative"),
        (fix, {"launcher": "shell"}, "inline, file"),
        (fix, {"files": ["-"], "write": True}, "Standard input"),
        (convert, {}, "Found no client's config"),
        (convert, {"sources": "c.json"}, "`sources` has to be a list"),
        (convert, {"sources": ["missing.json"]}, "missing.json"),
        (convert, {"sources": ["x" * 300]}, "cannot be"),
        (convert, {"sources": ["broken.json"]}, "broken.json:1:"),
        (convert, {"sources": ["c.json"], "server": ["doc"]}, "Did you mean `docs`?"),
        (convert, {"sources": ["c.json"], "root": "missing"}, "is not a directory"),
        (convert, {"server": "docs"}, "`server` has to be a list"),
        (convert, {"from_": "vs-code"}, "Did you mean `vscode`?"),
        (convert, {"scope": "global"}, "project, local, user"),
        (convert, {"format": None}, "`format`"),
        (convert, {"pick": "1"}, "`pick`"),
        (convert, {"pick": 0}, "`pick`"),
        (convert, {"pick": True}, "`pick`"),
        (fix, {"files": [""], "write": True}, "empty path"),
        (convert, {"output": 1}, "`output`"),
        (convert, {"write": True, "check": True}, "cannot be combined"),
    ],
)
def test_bad_input_raises_one_kind_of_error(project, function, arguments, said):
    project.write(".mcp.json", UNTYPED)
    project.write("c.json", UNTYPED)
    project.write("broken.json", '{"mcpServers": {')
    before = project.snapshot()
    with pytest.raises(MigrateError) as refused:
        function(**arguments)
    assert said in str(refused.value)
    assert "\\n" not in str(refused.value)
    assert str(pickle.loads(pickle.dumps(refused.value))) == str(refused.value)
    assert project.snapshot() == before


@posix_only
def test_a_deleted_directory_is_refused(project):
    project.root.rmdir()
    with pytest.raises(MigrateError):
        check()


def test_each_call_sees_the_disk_anew(project, monkeypatch):
    def rules():
        return [finding.rule for finding in check().findings]

    path = project.write(".mcp.json", UNTYPED)
    assert rules() == ["missing-type"]
    project.write(".migrate.toml", 'ignore = ["missing-type"]\n')
    assert rules() == []
    project.path(".migrate.toml").unlink()
    preview = fix()

    other = project.write("~/other/.mcp.json", {"mcpServers": {"docs": DOCS | {"type": "http"}}})
    monkeypatch.chdir(other.parent)
    assert rules() == []
    assert preview.diff.startswith("--- a/.mcp.json\n")
    os.replace(path, other)
    assert [finding.path for finding in check().findings] == [other]


def test_each_call_sees_git_and_the_home_anew(project, monkeypatch, tmp_path):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "node", "args": ["${workspaceFolder}/s.js"]}}})
    assert '"./s.js"' not in fix().diff
    project.track()
    assert '"./s.js"' in fix().diff

    project.write("c.json", UNTYPED)
    for home in (project.home, tmp_path.resolve()):
        monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(home))
        assert home / ".claude.json" in convert(["c.json"], scope="user").changed_files


def test_a_call_leaves_no_secret_in_a_cache(project):
    project.write(".mcp.json", {"mcpServers": {"a": {"command": "a", "args": ["--token", TOKEN]}}})
    assert check().findings
    caches = [findings_in, server_secrets, command_of, takes_a_password]
    assert [cache.cache_info().currsize for cache in caches] == [0, 0, 0, 0]


@pytest.mark.parametrize("function", [check, fix, convert])
def test_a_call_keeps_no_file_in_memory(project, function):
    marker = f"only-in-{function.__name__}"
    project.write("c.json", {"mcpServers": {"a": {"command": "a", "args": ["${env:A}", marker]}}})
    assert function(["c.json"]).findings
    gc.collect()
    assert [each for each in gc.get_objects() if type(each) is Source and marker in each.text] == []
