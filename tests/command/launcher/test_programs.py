"""Starts the entries that `--launcher file` writes, through each of the three launchers."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from migrate.claude.expansion import plainly_expanded
from migrate.command.launcher.file import FORMAT, launcher_text
from migrate.command.launcher.wrappers import find_wrapper
from tests.command.launcher.test_wrappers import AWKWARD, ENV_FILES
from tests.support.entry_tables import cases, put, run
from tests.support.project import posix_only

PYTHON = os.environ.get("LAUNCHER_PYTHON") or getattr(sys, "_base_executable", sys.executable)
SERVER_PY = """import json, os, signal, sys, time
if "stubborn" in sys.argv:
    signal.signal(signal.SIGINT, signal.SIG_IGN), signal.signal(signal.SIGTERM, signal.SIG_IGN)
print(json.dumps([os.getcwd(), sys.argv[1:], dict(os.environ)]), flush=True)
if {"waiting", "stubborn"} & set(sys.argv):
    time.sleep(60), sys.exit()
sys.exit(int(os.environ.get("STATUS", 0)))
"""
SERVER_JS = """const words = process.argv.slice(2);
if (words.includes("stubborn")) for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => {});
console.log(JSON.stringify([process.cwd(), words, process.env]));
if (words.includes("stubborn") || words.includes("waiting")) setTimeout(() => {}, 60000);
process.exitCode = Number(process.env.STATUS || 0);
"""


@pytest.fixture(params=["node", "python", "git"])
def server(request, project):
    """The words that start a server in tools/, for which the launcher is run by the parameter."""
    if request.param != "python" and not shutil.which(request.param):
        pytest.skip(f"needs {request.param}")
    project.write("package.json", {"type": "module"})
    project.write("tools/server.cjs", SERVER_JS)
    project.write("tools/server.py", SERVER_PY)
    project.write("tools/demo", f"#!{PYTHON} -S\n{SERVER_PY}").chmod(0o755)
    return {"node": ["node", "server.cjs"], "python": [PYTHON, "-S", "server.py"], "git": ["./demo"]}[request.param]


def convert(project, entry, *options):
    put(project, entry, ".vscode/mcp.json")
    options = ("--write", "--launcher", "file", *(options or ("--paths", "portable")))
    assert project.run("convert", *options).code == 0
    written = project.snapshot()
    assert project.run("convert", *options).code == project.run("fix", *options).code == 0
    assert project.run("fix", "--write").code == 0
    assert project.snapshot() == written


def started(root, directory=".", entry=None):
    """The entry `demo` of the root's .mcp.json, as Claude Code would start it."""
    entry = entry or json.loads((root / ".mcp.json").read_text("utf-8"))["mcpServers"]["demo"]
    (root / directory).mkdir(parents=True, exist_ok=True)
    environment = dict(os.environ, INHERITED="yes") | entry.get("env", {})
    argv = [plainly_expanded(word, os.environ) for word in (entry["command"], *entry["args"])]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(argv, cwd=root / directory, env=environment, encoding="utf-8", **pipes)


def report(root, directory=".", entry=None):
    out, err = started(root, directory, entry).communicate(timeout=60)
    assert err == ""
    cwd, arguments, variables = json.loads(out)
    return Path(cwd), arguments, variables


def test_one_entry_starts_in_any_clone_from_any_directory(project, server, tmp_path):
    project.write("tools/.env", "A=from-file\nOWN=from-file\nINHERITED=from-file")
    arguments = ["${workspaceFolder}/a", "~/b", "--", "x&y", "50%", *AWKWARD]
    own = {"DATA": "${workspaceFolder}/data", "OWN": "own"}
    convert(
        project, run(*server, *arguments, cwd="tools", envFile="tools/.env", env=own), "--paths=portable", "--unsafe"
    )
    words = project.servers()["demo"]["args"]
    assert max(map(len, words)) <= 300
    [launcher] = project.root.glob(".mcp-launcher*")
    assert words[words.index("--") + 1 :][: len(server)] == server
    # A nested project has a launcher of its own, and git may have given ours other line ends.
    project.write("nested/.mcp.json", {"mcpServers": {}})
    project.write(f"nested/{launcher.name}", "exit(9)")
    project.write(launcher.name, launcher_text(launcher.suffix).replace("\n", "\r\n"))
    clone = shutil.copytree(project.root, tmp_path.resolve() / "a clone & é $x")
    for directory in (".", "nested/deep"):
        cwd, argv, variables = report(clone, directory)
        assert cwd == clone / "tools"
        assert argv[:2] == [f"{clone.as_posix()}/a", f"{project.home.as_posix()}/b"]
        assert argv[2:] == arguments[2:]
        wanted = {"A": "from-file", "INHERITED": "from-file", "OWN": "own", "DATA": f"{clone.as_posix()}/data"}
        assert {name: variables[name] for name in wanted} == wanted


def test_every_launcher_reads_an_env_file_alike(project, server):
    convert(project, run(*server, cwd="tools", envFile="my vars.env"))
    # One launch reads them all: each case's A, B, C and D get a prefix of its own.
    lines, expected = [], {}
    for number, (text, variables) in enumerate(ENV_FILES.values()):
        lines.append(re.sub(r"(?<![^\r\n])(\W*|export )([A-D]\b)", rf"\g<1>N{number}\2", text.removeprefix("\ufeff")))
        expected |= {f"N{number}{name}" if len(name) == 1 else name: value for name, value in variables.items()}
    project.write("my vars.env", "\ufeff" + "\n".join(lines))
    found = {name.upper(): value for name, value in report(project.root)[2].items()}
    assert {name: found.get(name.upper()) for name in expected} == expected
    assert not list(project.root.rglob("ran"))


def test_what_is_missing_is_named(project, server):
    project.write("tools/.env", "")
    convert(project, run(*server, cwd="tools", envFile="tools/.env"))
    entry = project.servers()["demo"]
    words = entry["args"]
    damage = {
        "the command absent": (words.index("--") + 1, "absent"),
        "the directory ./absent": (words.index("--cwd=./tools"), "--cwd=./absent"),
        "the env file ./absent": (words.index("--envfile=./tools/.env"), "--envfile=./absent"),
    }
    for what, (at, word) in damage.items():
        put(project, entry | {"args": [*words[:at], word, *words[at + 1 :]]})
        process = started(project.root, "sub")
        assert process.communicate(timeout=60)[1].startswith(f"migrate:demo: {what} is missing in {project.root}")
        assert process.returncode == 1
    next(project.root.glob(".mcp-launcher.*")).unlink()
    assert ".mcp-launcher" in started(project.root, "sub").communicate(timeout=60)[1]


def test_the_exit_code_is_passed_on(project, server):
    convert(project, run(*server, cwd="tools", env={"STATUS": "42"}))
    process = started(project.root)
    process.communicate(timeout=60)
    assert process.returncode == 42


def assert_ends(process):
    """The server holds the other end of the pipe for as long as it lives."""
    try:
        process.communicate(timeout=30)
    except subprocess.TimeoutExpired:
        pytest.fail("the server is still running")


@posix_only
def test_a_signal_reaches_the_server(project, server):
    convert(project, run(*server, "waiting", cwd="tools"))
    process = started(project.root)
    process.stdout.readline()
    process.terminate()
    assert_ends(process)
    assert process.returncode == -signal.SIGTERM


def test_no_server_outlives_a_killed_launcher(project, server):
    convert(project, run(*server, "stubborn", cwd="tools"))
    process = started(project.root)
    process.stdout.readline()
    process.kill()
    process.wait()
    assert_ends(process)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_worktree_is_its_own_root_and_git_leaves_no_trace(project, server, tmp_path):
    convert(project, run(*server, cwd="tools"))
    project.track()
    project.git("commit", "-qm", "all")
    project.git("worktree", "add", "-q", worktree := project.root / ".claude" / "worktrees" / "other")
    cwd, _, variables = report(worktree, "sub")
    assert cwd == worktree / "tools"
    assert [name for name in variables if name.startswith("GIT_")] == []
    assert variables["PATH"] == os.environ["PATH"]


@pytest.mark.parametrize("link", ["full", "relative"])
def test_a_worktree_that_lacks_the_env_file_reads_the_main_checkouts(project, server, tmp_path, link):
    convert(project, run(*server, cwd="tools", envFile="private/.env"))
    worktree = shutil.copytree(project.root, tmp_path.resolve() / "a worktree", ignore=shutil.ignore_patterns(".git"))
    if server == ["./demo"]:  # Git itself starts this one, and wants the link to lead somewhere.
        project.track()
        project.git("commit", "-qm", "all")
        project.git("worktree", "add", "-q", "--detach", tmp_path / "other")
    main = project.root if link == "full" else Path(os.path.relpath(project.root, worktree))
    (worktree / ".git").write_text(f"gitdir: {main.as_posix()}/.git/worktrees/other\n")
    assert "the env file ./private/.env is missing" in started(worktree).communicate(timeout=60)[1]

    project.write("private/.env", "A=main")
    cwd, _, variables = report(worktree, "sub")
    assert (cwd, variables["A"]) == (worktree / "tools", "main")

    (worktree / "private").mkdir()
    (worktree / "private/.env").write_text("A=own")
    assert report(worktree)[2]["A"] == "own"


@pytest.mark.parametrize("place", ["home", "inline"])
def test_an_entry_with_no_project_file_starts_too(project, server, place):
    project.write("tools/.env", 'A="two\nlines"')
    # A program's Windows name makes the wrapper its own runtime, on any system.
    command = {"node": "node.exe", PYTHON: f"{PYTHON}.exe".replace(".exe.exe", ".exe")}.get(server[0], server[0])
    put(project, run(command, *server[1:], cwd="tools", envFile="tools/.env"), ".vscode/mcp.json")
    options = ["--launcher", "inline"] if place == "inline" else []
    project.run("convert", ".vscode/mcp.json", "--scope", "user", "--write", *options)
    entry = json.loads(project.text("~/.claude.json"))["mcpServers"]["demo"]
    if entry["command"] == "sh" and not shutil.which("sh"):
        pytest.skip("needs sh")
    assert find_wrapper([entry["command"], *entry["args"]]).wrapper.place == place
    assert "exec(" not in str(entry)
    assert not list(project.root.glob(".mcp-launcher*"))

    cwd, _, variables = report(project.root, "sub", as_on_this_system(entry))
    assert (cwd, variables["A"]) == (project.path("tools"), "two\nlines")


def as_on_this_system(entry):
    """Only Windows has node.exe and python.exe."""
    names = {"node.exe": "node", "python": PYTHON, "python.exe": PYTHON, "python3": PYTHON, f"{PYTHON}.exe": PYTHON}
    command, *args = (names.get(word, word) for word in (entry["command"], *entry["args"]))
    return entry | {"command": command, "args": args}


@cases({"posix": ".venv/bin/python", "windows": ".venv\\Scripts\\python.exe"})
def test_a_virtual_environment_is_found_under_either_name(project, case, monkeypatch):
    monkeypatch.setenv("MCP_PYTHON", PYTHON)
    subprocess.run([PYTHON, "-m", "venv", "--without-pip", project.path(".venv")], check=True)
    convert(project, run(case, "-c", "import sys; print(sys.prefix)"))
    assert Path(started(project.root, "sub").communicate(timeout=60)[0].strip()) == project.path(".venv")
    assert "will not start" not in project.run("doctor").said


def test_a_source_below_the_root_starts_in_its_own_folder(project, server):
    shutil.move(project.path("tools"), project.path("web"))
    put(project, run(*server, "${workspaceFolder}/data"), "web/.cursor/mcp.json")
    for launcher in ("file", "inline"):
        project.path(".mcp.json").unlink(missing_ok=True)
        command = ("convert", "web", "-o", ".mcp.json", "--paths", "portable", "--launcher", launcher, "--write")
        assert project.run(*command).code == 0
        assert "Nothing to change" in project.run(*command).said
        assert project.root.name not in project.text(".mcp.json")
        assert report(project.root, "sub")[:2] == (project.path("web"), [project.path("web/data").as_posix()])


@cases({"node": (".cjs", "node", "--check"), "python": (".py", PYTHON, "-m", "py_compile"), "sh": (".sh", "sh", "-n")})
def test_each_file_passes_its_own_syntax_check(project, case):
    suffix, *check = case
    if not shutil.which(check[0]):
        pytest.skip(f"needs {check[0]}")
    subprocess.run([*check, project.write(f"launcher{suffix}", launcher_text(suffix))], check=True)
    assert "${" not in launcher_text(suffix), "Claude Code would expand this where the script is inline"


def test_a_changed_launcher_has_a_new_format():
    texts = "".join(map(launcher_text, (".cjs", ".py", ".sh")))
    assert (FORMAT, hashlib.sha256(texts.encode()).hexdigest()[:16]) == (2, "1b7222182bb59ba0")
