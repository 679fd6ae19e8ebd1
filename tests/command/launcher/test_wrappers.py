"""Runs the wrappers that `convert` writes, under each shell that `sh` may be."""

import json
import os
import shutil
import string
import subprocess
import sys

import pytest

from tests.support.entry_tables import cases, put, run

REPORT = "import json, os, sys; print(json.dumps([os.getcwd(), sys.argv[1:], dict(os.environ)]))"
SERVER = (sys.executable, "-S", "-c", REPORT)
AWKWARD = ["a b", "", "*", "it's", '"q"', "a\\nb", "-n", "é\n日本", "x; touch ran", "@ROOT@", "@HOME@/x"]

ENV_FILES = {
    "spaces": ("A = one two  \n", {"A": "one two"}),
    "quotes": ('A="x y"\nB=\'it "is"\'\nC=`z`\nD=it\'s', {"A": "x y", "B": 'it "is"', "C": "z", "D": "it's"}),
    "shell syntax": (
        'A=$(touch ran)\nB="`touch ran`"\nC=$HOME; touch ran\nD=*',
        {"A": "$(touch ran)", "B": "`touch ran`", "C": "$HOME; touch ran", "D": "*"},
    ),
    "crlf and byte order mark": ('\ufeffA=1\r\n\r\nB="2"\r\n', {"A": "1", "B": "2"}),
    "comments": ('# A=0\nB=1 # one\nC="a # b" # c', {"A": None, "B": "1", "C": "a # b"}),
    "export and colon": ("export A=1\nB: 2", {"A": "1", "B": "2"}),
    "escapes": ("A=\"1\\n2\"\nB='1\\n2'\nC=C:\\new", {"A": "1\n2", "B": "1\\n2", "C": "C:\\new"}),
    "empty, repeated and equals": ("A=\nB=1\nB=2\nC=a=b==", {"A": "", "B": "2", "C": "a=b=="}),
    "names that a shell refuses": ("a.b=1\n9-c=2\nUID=7", {"a.b": "1", "9-c": "2", "UID": "7"}),
    "names that the wrapper uses": (
        "IFS=x\nA=axb\nmcp_for_env=false\nB=2",
        {"A": "axb", "B": "2", "mcp_for_env": "false"},
    ),
    "other scripts": ("A=é日本", {"A": "é日本"}),
    "several lines": (
        'A="one\n\n  X=two # kept\nthree\n" # gone\nB=\'{\r\n"k": 1\r\n}\'\nC=`x\ny`\nD=after',
        {"A": "one\n\n  X=two # kept\nthree\n", "B": '{\n"k": 1\n}', "C": "x\ny", "D": "after"},
    ),
    "escaped quotes": (
        "A='it\\'s # here' # gone\nB=\"say \\\"#1\\\"\"\nC='a\\'\nb'",
        {"A": "it\\'s # here", "B": 'say \\"#1\\"', "C": "a\\'\nb"},
    ),
    "a quote that is never closed takes no other line": (
        "A='C:\\dir\\'\nB='two'\nC=\"open\nD=\"four\"",
        {"A": "C:\\dir\\", "B": "two", "C": '"open', "D": "four"},
    ),
    "carriage returns and no-break spaces": ("A=1\rB\u00a0=\u00a02\u00a0", {"A": "1", "B": "2"}),
    "no lines": ("", {"A": None}),
}


@pytest.fixture(params=["dash", "bash"])
def start(request, tmp_path):
    """Starts the entry `demo` of the root's .mcp.json from a directory, as Claude Code would."""
    if not (shell := shutil.which(request.param)):
        pytest.skip(f"needs {request.param}")
    (tmp_path / "sh").symlink_to(shell)

    def start(root, directory="."):
        entry = json.loads((root / ".mcp.json").read_text())["mcpServers"]["demo"]
        assert entry["command"] == "sh"
        (root / directory).mkdir(parents=True, exist_ok=True)
        path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"  # So that the launcher file runs on this shell too.
        environment = {"PATH": path, "INHERITED": "yes"} | entry.get("env", {})
        argv = [tmp_path / "sh", *entry["args"]]
        done = subprocess.run(argv, cwd=root / directory, env=environment, capture_output=True, text=True, timeout=60)
        assert not list(tmp_path.rglob("ran"))
        return json.loads(done.stdout) if done.returncode == 0 else done.stderr

    return start


def convert(project, entry, *options):
    put(project, entry, ".vscode/mcp.json")
    assert project.run("convert", "--write", *options).code == 0
    written = project.snapshot()
    project.run("fix", "--write", *options)
    assert project.run("convert", "--write", *options).code == 0
    assert project.snapshot() == written


def test_cwd(project, start):
    directory = project.write("it's a (dir) *; x/keep", "").parent
    convert(project, run(*SERVER, *AWKWARD, "./a", cwd=directory.name))
    assert start(project.root, "sub")[:2] == [str(directory), [*AWKWARD, "./a"]]


@cases({"cwd": {"cwd": "missing"}, "env file": {"envFile": "missing"}})
def test_a_missing_place_stops_the_launch(project, start, case):
    convert(project, run(*SERVER, **case))
    assert "missing" in start(project.root)


@cases(ENV_FILES)
def test_env_file_is_read_as_data(project, start, case):
    text, expected = case
    convert(project, run(*SERVER, envFile="${workspaceFolder}/my vars.env"))
    project.write("my vars.env", text)
    variables = start(project.root, "sub")[2]
    assert {name: variables.get(name) for name in expected} == expected


def test_env_beats_the_file_and_the_file_beats_what_is_inherited(project, start):
    project.write(".env", "A=from-file\na.b=from-file\nINHERITED=from-file")
    convert(project, run(*SERVER, envFile=".env", env={"A": "own", "a.b": "own"}))
    variables = start(project.root)[2]
    assert [variables[name] for name in ("A", "a.b", "INHERITED")] == ["own", "own", "from-file"]
    assert "from-file" not in project.text(".mcp.json")


def test_a_name_that_bash_would_evaluate_arrives_as_text(project, start):
    project.write(".env", "RANDOM=a[$(touch ran)]")
    convert(project, run(*SERVER, envFile=".env"))
    assert start(project.root)[2]["RANDOM"] == "a[$(touch ran)]"


def test_full_paths_leave_the_directory_to_claude_code(project, start):
    project.write(".env", "A=1")
    put(project, run(*SERVER, envFile=".env"))
    project.run("fix", "--write", "--paths", "absolute")
    cwd, _, variables = start(project.root, "sub")
    assert (cwd, variables["A"]) == (str(project.path("sub")), "1")


def test_an_inline_script_survives_a_client_that_expands_variables_in_it(project, start):
    """Gemini CLI and Copilot CLI do, and `sync` writes for them."""
    project.write(".env", "A=1")
    convert(project, run(*SERVER, envFile=".env"), "--paths", "portable", "--launcher", "inline")
    entry = project.servers()["demo"]
    inherited = {"PWD": "/elsewhere", "HOME": "/home/a b", "PATH": "/a b (c):/usr/bin"}
    entry["args"][1] = string.Template(entry["args"][1].replace("$$", "$$$$")).safe_substitute(inherited)
    put(project, entry)
    assert start(project.root, "sub")[2]["A"] == "1"


def test_a_variable_added_later_still_beats_the_file(project, start):
    project.write(".env", "A=from-file")
    convert(project, run(*SERVER, envFile=".env"))
    put(project, project.servers()["demo"] | {"env": {"A": "own"}})
    project.run("fix", "--write")
    assert start(project.root)[2]["A"] == "own"


@pytest.mark.parametrize("launcher", [(), ("--launcher", "inline")])
def test_portable_works_in_a_clone_from_any_directory(project, start, tmp_path, launcher):
    project.write("tools/.env", "A=1")
    project.write("nested/.mcp.json", {"mcpServers": {}})
    arguments = ["--in=${workspaceFolder}/a:${workspaceFolder}/b", *AWKWARD]
    entry = run(*SERVER, *arguments, cwd="tools", envFile="tools/.env", env={"DATA": "${workspaceFolder}/data"})
    convert(project, entry, "--paths", "portable", *launcher)
    assert str(project.root) not in project.text(".mcp.json")
    clone = shutil.copytree(project.root, tmp_path.resolve() / "a clone & \\1 $x")
    for directory in (".", "deep/er", "nested"):
        cwd, argv, variables = start(clone, directory)
        assert (cwd, argv) == (f"{clone}/tools", [f"--in={clone}/a:{clone}/b", *AWKWARD])
        assert (variables["A"], variables["DATA"]) == ("1", f"{clone}/data")


@pytest.mark.parametrize("launcher", [(), ("--launcher", "inline")])
def test_portable_starts_a_relative_command_in_the_root(project, start, launcher):
    project.write("bin/demo", f"#!{sys.executable}\n{REPORT}").chmod(0o755)
    convert(project, run("./bin/demo", "./a"), "--paths", "portable", *launcher)
    assert start(project.root, "sub")[:2] == [str(project.root), ["./a"]]


def test_an_absolute_wrapper_becomes_portable_without_a_second_one(project, start):
    project.write("tools/.env", "A=1")
    convert(project, run(*SERVER, cwd="tools", envFile="tools/.env"))
    project.run("fix", "--write", "--paths", "portable")
    text = project.text(".mcp.json")
    assert (text.count("migrate:demo"), str(project.root) in text) == (1, False)
    cwd, _, variables = start(project.root, "sub")
    assert (cwd, variables["A"]) == (f"{project.root}/tools", "1")
