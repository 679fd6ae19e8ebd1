"""Which entries get which wrapper, and what `check` and `fix` make of the launcher file."""

import json
import os
import shutil

import pytest

from migrate.command.launcher.file import launcher_text
from migrate.command.launcher.wrappers import unwrapped
from tests.support.entry_tables import cases, converted, put, run
from tests.support.project import FIXTURES, posix_only

ENTRY = run("node", "s.js", cwd="tools", envFile="tools/.env", env={"A": "1"})
FILE = ("--launcher", "file")
NODE_LAUNCHER = launcher_text(".cjs")
# Users commit these words, so every later release must recognise them.
COMMITTED = json.loads((FIXTURES / "launcher" / "format-2.json").read_text())["mcpServers"]


@pytest.fixture
def source(project):
    project.write("tools/s.js", "")
    put(project, ENTRY, ".vscode/mcp.json")
    return project


def launchers(project):
    return sorted(path.name for path in project.root.glob(".mcp-launcher*"))


def test_by_default_a_long_script_goes_into_a_file(source):
    assert "Commit .mcp-launcher." in source.run("convert", "--write").said
    assert launchers(source) == [".mcp-launcher.cjs" if os.name == "nt" else ".mcp-launcher.sh"]
    assert max(map(len, source.servers()["demo"]["args"])) <= 300
    assert source.findings(".mcp.json") == []


def test_a_plain_directory_needs_no_file(project):
    project.write("tools/s.js", "")
    put(project, run("node", "s.js", cwd="tools"), ".vscode/mcp.json")
    project.run("convert", "--write")
    assert (launchers(project), project.findings(".mcp.json")) == ([], [])


def test_a_team_may_choose_inline(source):
    source.write(".migrate.toml", 'launcher = "inline"')
    source.run("convert", "--write")
    assert (launchers(source), source.findings(".mcp.json")) == ([], [])


def test_a_project_keeps_only_the_files_that_it_needs(project):
    servers = {"a": run("node", "s.js", envFile=".env"), "b": run("python3", "s.py", envFile=".env")}
    project.write(".mcp.json", {"mcpServers": servers})
    project.run("fix", "--write", *FILE)
    assert launchers(project) == [".mcp-launcher.cjs", ".mcp-launcher.py"]
    project.write(".mcp.json", {"mcpServers": {"b": project.servers()["b"]}})
    assert project.rules() == ["unused-launcher"]
    project.run("fix", "--write")
    assert launchers(project) == [".mcp-launcher.py"]


@posix_only
def test_a_private_scope_has_its_launcher_in_claude_codes_folder_which_may_be_a_link(source, tmp_path):
    (tmp_path / "dotfiles").mkdir()
    source.path("~/.claude").symlink_to(tmp_path / "dotfiles")
    assert source.run("convert", "--scope", "local", "--write").code == 0
    assert (launchers(source), source.text("~/.claude/mcp-launcher.sh")) == ([], launcher_text(".sh"))
    source.path("~/.claude/mcp-launcher.sh").unlink()
    assert source.rules(str(source.path("~/.claude.json"))) == ["launcher-file"]
    source.run("fix", str(source.path("~/.claude.json")), "--write")
    assert source.text("~/.claude/mcp-launcher.sh") == launcher_text(".sh")


@cases({"default": (), "file": FILE})
def test_a_source_from_another_folder_keeps_its_paths_and_gets_a_file(source, case):
    other = source.write("~/other/.vscode/mcp.json", {"servers": {"other": run("node", "-v", envFile=".env")}})
    assert source.run("convert", ".vscode/mcp.json", str(other), "-o", ".mcp.json", "--write", *case).code == 0
    entry = source.servers()["other"]
    assert max(map(len, entry["args"])) <= 300
    assert unwrapped(entry).env_file.replace("\\", "/") == source.path("~/other/.env").as_posix()


def test_the_user_scope_gets_a_file_when_converted_from_the_home_folder(project):
    project.write("~/.cursor/mcp.json", {"mcpServers": {"demo": run("node", "-v", envFile="${userHome}/.env")}})
    assert project.run("convert", "--scope", "user", "--write", cwd=project.home).code == 0
    assert len(list(project.path("~/.claude").glob("mcp-launcher.*"))) == 1


def test_the_file_is_previewed_written_and_undone_with_its_entries(source):
    before = source.snapshot()
    assert "".join(f"+{line}" for line in NODE_LAUNCHER.splitlines(True)) in source.run("convert", *FILE).out
    assert source.snapshot() == before
    source.run("convert", *FILE, "--write")
    assert source.text(".mcp-launcher.cjs") == NODE_LAUNCHER
    source.run("undo", "--write")
    assert source.snapshot() == before


@pytest.mark.parametrize("paths", ["absolute", "portable", "relative"])
def test_an_inline_wrapper_is_upgraded_to_what_convert_writes(source, paths):
    source.run("convert", "--write", "--paths", paths, *FILE)
    direct = source.servers(), source.text(".mcp-launcher.cjs")
    source.run("undo", "--write")
    source.run("convert", "--write", "--paths", paths, "--launcher", "inline")
    assert "Nothing to change" in source.run("convert", "--paths", paths, *FILE).said
    result = source.run("fix", ".mcp.json", "--write", "--select", "inline-wrapper", *FILE)
    assert (result.code, (source.servers(), source.text(".mcp-launcher.cjs"))) == (0, direct)
    assert "Nothing to change" in source.run("convert").said


@cases(
    {
        "json": ("--format", "json"),
        "add-json": ("--format", "add-json"),
        "another name": ("-o", "servers.json", "--write"),
    }
)
def test_other_outputs_stand_alone(source, case):
    result = source.run("convert", ".vscode/mcp.json", *FILE, *case)
    assert result.code == 0
    written = [path.read_text() for path in source.root.glob("servers.json")]
    assert "s.js" in (text := "".join([result.out, *written]))
    assert ".mcp-launcher.cjs" not in text
    assert launchers(source) == []


def test_a_copy_of_an_entry_stands_alone(project):
    entry, _ = converted(project, COMMITTED["node"])
    assert ".mcp-launcher" not in str(entry)
    assert entry["args"][-2:] == ["node", "s.js"]


@cases(
    {
        "nothing to carry over": (run("npx", "-y", "demo"), run("npx", "-y", "demo")),
        "uv": (run("uv", "run", "demo", cwd="/srv/demo"), run("uv", "--directory", "/srv/demo", "run", "demo")),
    }
)
def test_no_launcher_where_none_is_needed(project, case):
    put(project, case[0], ".vscode/mcp.json")
    project.run("convert", "--write", "--paths", "portable", *FILE)
    assert project.servers()["demo"] == case[1]
    assert launchers(project) == []


@cases(
    {
        "npx": (run("npx", "demo"), ["node", "-e"]),
        "behind cmd": (run("cmd", "/c", "npx", "demo"), ["node", "-e"]),
        "a package's program": (run("node_modules/.bin/demo"), ["node", "-e"]),
        "python by its own name": (run("python3.12", "s.py"), ["python3.12", "-I"]),
        "uvx": (run("uvx", "demo"), ["uv", "run", "--no-project", "python", "-I"]),
        "docker": (run("docker", "run", "-i", "demo"), ["git", "-c"]),
    }
)
def test_the_launcher_runs_on_what_the_server_needs_anyway(project, case):
    if case[1][0] == "git" and not shutil.which("git"):
        pytest.skip("needs git")
    put(project, case[0] | {"envFile": ".env"}, ".vscode/mcp.json")
    project.run("convert", "--write", "--paths", "portable", *FILE)
    entry = project.servers()["demo"]
    assert [entry["command"], *entry["args"]][: len(case[1])] == case[1]


@cases(COMMITTED)
def test_committed_entries_stay_recognised(project, case):
    put(project, case)
    assert "launcher-file" in project.rules()
    project.run("fix", "--write")
    assert project.servers() == {"demo": case}
    assert "launcher-file" not in project.rules()


@cases(
    {
        "missing": (None, "error", "safe"),
        "edited": (NODE_LAUNCHER + "# mine\n", "warning", "unsafe"),
        "something else": ("notes\n", "error", "unsafe"),
        "newer": ("// MCP launcher, format 99.\n", "warning", None),
    }
)
def test_a_launcher_file_that_is_not_current(project, case):
    text, severity, fix = case
    put(project, COMMITTED["node"])
    if text:
        project.write(".mcp-launcher.cjs", text)
    assert [(each["rule"], each["severity"], each["fix"]) for each in project.findings()] == [
        ("launcher-file", severity, fix)
    ]
    project.run("fix", "--write")
    assert project.text(".mcp-launcher.cjs") == (NODE_LAUNCHER if fix == "safe" else text)
    project.run("fix", "--write", *FILE)
    assert project.text(".mcp-launcher.cjs") == (NODE_LAUNCHER if fix else text)


def test_other_line_ends_are_no_change(project):
    put(project, COMMITTED["node"])
    project.write(".mcp-launcher.cjs", NODE_LAUNCHER.replace("\n", "\r\n"))
    assert project.findings() == []


def test_another_file_of_that_name_is_never_overwritten_by_convert(source):
    source.write(".mcp-launcher.cjs", "mine")
    before = source.snapshot()
    result = source.run("convert", "--write", *FILE)
    assert (result.code, source.snapshot()) == (2, before)
    assert "in the way" in result.said


def test_by_default_another_file_of_that_name_leaves_the_script_inline(source):
    for suffix in (".sh", ".cjs"):
        source.write(f".mcp-launcher{suffix}", "mine")
    assert source.run("convert", "--write").code == 0
    assert source.findings(".mcp.json") == []
    assert source.text(".mcp-launcher.sh") == source.text(".mcp-launcher.cjs") == "mine"


def test_a_variable_added_later_is_kept_from_the_env_file(source):
    source.run("convert", "--write", *FILE)
    put(source, source.servers()["demo"] | {"env": {"A": "1", "B": "2"}})
    source.run("fix", ".mcp.json", "--write")
    assert "--keep=B" in source.servers()["demo"]["args"]


@pytest.mark.skipif(os.name == "nt", reason="on Windows the inline wrapper fills in the home folder too")
def test_a_shared_file_is_told_that_home_is_not_set_on_windows(project):
    put(project, run("node", "~/s.js"), ".vscode/mcp.json")
    assert "[unportable-home]" in project.run("convert", "--paths", "portable").said
    assert "[unportable-home]" not in project.run("convert").said


@pytest.mark.parametrize("paths", ["absolute", "portable"])
@cases({"node": run("node", ".\\s.js"), "python": run("python.exe", "./s.py")})
def test_no_rule_takes_an_inline_windows_wrapper_for_the_users_own(project, case, paths):
    project.write("srv/s.js", "")
    put(project, case | {"cwd": "${workspaceFolder}/srv", "envFile": ".env"})
    assert project.run("fix", "--write", "--paths", paths).code == 0
    entry = project.servers()["demo"]
    assert (set(entry), str(entry).count("srv")) == ({"command", "args"}, 1)
    assert "${" not in str(entry)
    assert "*****" not in project.run("fix", *FILE).out
    assert project.findings() == []


@cases(
    {
        "plain words": (
            run("demo.exe", "-v", cwd="C:\\my tools"),
            ["cd", "/d", "C:\\my tools", "&&", "demo.exe", "-v"],
        ),
        "words that cmd would read": (run("node", "s.js", "x&y", cwd="C:\\tools"), ["--", "node", "s.js", "x&y"]),
    }
)
def test_a_windows_directory_alone_takes_the_short_wrapper_where_that_is_safe(project, case):
    entry, _ = converted(project, case[0])
    assert ("cwd" in entry, entry["args"][-len(case[1]) :]) == (False, case[1])


@pytest.mark.skipif(os.name == "nt", reason="on Windows an installed Node or Python is borrowed")
def test_a_windows_program_with_no_runtime_is_pointed_to_the_launcher_file(project):
    put(project, run("demo.exe", envFile=".env"))
    [finding] = project.findings()
    assert (finding["rule"], finding["fix"]) == ("ignored-env-file", None)
    assert "`--launcher file`" in finding["message"]
