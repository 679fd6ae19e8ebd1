"""Before and after: entries that fail in Claude Code for Windows, and what they receive once converted."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from conformance.receipts import received
from tests.support.project import FIXTURES

ARGUMENTS = ["a b", "x&y", "${workspaceFolder}/data", "${userHome}/notes"]
PROGRAMS = {
    "node": ["node", "s.js"],
    "python": ["python", ".\\s.py"],
    "venv": ["${workspaceFolder}\\.venv\\Scripts\\python.exe", "s.py"],
    "shim": ["recorder"],
    "uv": ["uv", "run", "--no-project", "s.py"],
}


def entry(name, program):
    fields = {"cwd": "${workspaceFolder}/srv", "envFile": "${workspaceFolder}\\srv\\.env", "env": {"OWN": "1"}}
    return {"command": program[0], "args": [*program[1:], name, *ARGUMENTS], **fields}


def assert_started(world, listing, names, root):
    assert listing.statuses == dict.fromkeys(names, "connected"), listing.text
    for name in names:
        receipt = received(listing, name)
        text, paths = receipt["args"][:2], receipt["args"][2:]
        assert (name, text, receipt["cwd"]) == (name, ARGUMENTS[:2], str(root / "srv"))
        assert list(map(os.path.normpath, paths)) == [str(root / "data"), str(world.home / "notes")]
        assert not any("/" in path and "\\" in path for path in paths), paths
        assert (receipt["$FROM_FILE"], receipt["$OWN"]) == ("a b", "1")


def make_venv(root):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)


def test_before_conversion_they_fail_or_get_the_wrong_things(project):
    project.servers({name: entry(name, PROGRAMS[name]) for name in ("node", "shim")})
    project.approve()
    listing = project.mcp_list()
    assert listing.statuses == {"node": "failed", "shim": "connected"}
    receipt = received(listing, "shim")
    assert (receipt["cwd"], receipt["args"], "$FROM_FILE" in receipt) == (str(project.root), ARGUMENTS, False)


@pytest.mark.parametrize(
    ("options", "directory"),
    [
        (["--paths", "absolute"], "sub"),
        (["--paths", "relative"], "."),
        (["--paths", "portable", "--launcher", "inline"], "sub"),
        (["--scope", "local"], "sub"),
    ],
)
def test_wrappers_carry_the_directory_and_the_env_file(project, options, directory):
    make_venv(project.root)
    project.write(".vscode/mcp.json", {"servers": {name: entry(name, words) for name, words in PROGRAMS.items()}})
    result = project.migrate("convert", ".vscode/mcp.json", "--write", *options)
    assert result.process.returncode == 0, result.text
    assert not re.search(r"(?m)^\s*workspaceFolder|Set .*workspaceFolder", result.text)
    if "--scope" in options:
        (project.root / ".git").mkdir(exist_ok=True)  # A local entry holds in the subfolders of a repository.
    else:
        project.approve(directory)
    assert_started(project, project.mcp_list(directory), PROGRAMS, project.root)


def test_the_launcher_file_starts_them_in_a_clone(project):
    project.write(".vscode/mcp.json", {"servers": {name: entry(name, words) for name, words in PROGRAMS.items()}})
    assert project.migrate("convert", "--write", "--paths", "portable", "--launcher", "file").process.returncode == 0
    assert "\\\\" not in (project.root / ".mcp.json").read_text()
    clone = shutil.copytree(project.root, project.base / "a clone & é")
    make_venv(clone)
    project.approve(clone / "sub")
    assert_started(project, project.mcp_list(clone / "sub"), PROGRAMS, clone)


def test_a_directory_alone_needs_only_cmd(project):
    folder = project.write("my (new) folder/s.js", (project.root / "srv/s.js").read_text()).parent
    programs = {"node": ["node", "s.js"], "shim": ["recorder"]}
    servers = {name: {"command": words[0], "args": [*words[1:], name, "a b"]} for name, words in programs.items()}
    project.servers({name: server | {"cwd": folder.name} for name, server in servers.items()})
    project.migrate("fix", "--write")
    assert {entry["command"] for entry in project.read(".mcp.json")["mcpServers"].values()} == {"cmd"}
    project.approve("sub")
    listing = project.mcp_list("sub")
    assert sorted((launch.args, launch.cwd) for launch in listing.launches) == [
        ([name, "a b"], str(folder)) for name in programs
    ]


def test_entries_that_an_earlier_release_wrote_on_linux_start_here_once_upgraded(project):
    shutil.copy(FIXTURES / "launcher" / "format-1.json", project.root / ".mcp.json")
    shutil.copy(FIXTURES / "launcher" / "mcp-launcher-1.txt", project.root / ".mcp-launcher")
    assert "[launcher-file]" in project.migrate("fix", "--write").text
    make_venv(project.root)
    project.approve("sub")
    assert_started(project, project.mcp_list("sub", {"MCP_PYTHON": "python"}), ["node", "venv", "uv"], project.root)


def test_home_is_literal_until_it_is_fixed(project):
    project.servers({"s": {"command": "recorder", "args": ["s", "${HOME}/notes"]}})
    assert [finding["rule"] for finding in project.findings()] == ["unportable-home"]
    project.migrate("fix", "--write")
    project.approve()
    assert received(project.mcp_list(), "s")["args"] == [str(project.home / "notes")]
