"""`cwd` and `envFile` through our wrapper, under each `sh` that this machine can offer."""

import json
import shutil

import pytest

from conformance.receipts import DIRECTORIES, assert_received, entries, stdio
from tests.support.project import FIXTURES

# Each line of the env file, and what the server gets for it.
LINES = {
    "PLAIN=one": {"$PLAIN": "one"},
    "SPACED = two  words ": {"$SPACED": "two  words"},
    "export EXPORTED=yes": {"$EXPORTED": "yes"},
    'DOUBLE="it\'s # kept"': {"$DOUBLE": "it's # kept"},
    "SINGLE='say \"hi\" \\n'": {"$SINGLE": 'say "hi" \\n'},
    'ESCAPED="two\\nlines"': {"$ESCAPED": "two\nlines"},
    'SEVERAL="one\r\nNOT=a name # kept\r\n"': {"$SEVERAL": "one\nNOT=a name # kept\n", "$NOT": None},
    "APOSTROPHE='it\\'s # kept'": {"$APOSTROPHE": "it\\'s # kept"},
    "COMMENTED=value # gone": {"$COMMENTED": "value"},
    "# HIDDEN=1": {"$HIDDEN": None},
    "RUN=$(touch ran) `touch ran`; touch ran": {"$RUN": "$(touch ran) `touch ran`; touch ran"},
    "REFERENCE=$HOME ${HOME} * ~": {"$REFERENCE": "$HOME ${HOME} * ~"},
    "EQUALS=a=b==": {"$EQUALS": "a=b=="},
    "EMPTY=": {"$EMPTY": ""},
    "ACCENTED=é😀": {"$ACCENTED": "é😀"},
    "dotted.name=1": {"$dotted.name": "1"},
    "INHERITED=from the file": {"$INHERITED": "from the file"},
    "OWN=from the file": {"$OWN": "1"},
}
FOLDER = "my server's $files"
RELAY = 'require("child_process").spawn("recorder", process.argv.slice(2), {stdio: "inherit"})'
ARGUMENTS = ["a b", "", "$(touch ran)", "*", "it's", "-n", "./data"]


@pytest.fixture(params=["dash", "bash"])
def project(request, world):
    if not (shell := shutil.which(request.param)):
        pytest.skip(f"{request.param} is not installed")
    (world.bin / "sh").symlink_to(shell)
    world.git_init()
    world.approve()
    return world


@pytest.mark.parametrize(("command", "paths"), [("convert", "absolute"), ("convert", "portable"), ("fix", "portable")])
def test_directory_and_variables_arrive_as_text(project, command, paths):
    project.write(f"{FOLDER}/.env", "\ufeff" + "\r\n".join(LINES))
    entry = stdio(*ARGUMENTS, cwd=FOLDER, envFile=f"${{workspaceFolder}}/{FOLDER}/.env", env={"OWN": "1"})
    path, container = (".vscode/mcp.json", "servers") if command == "convert" else (".mcp.json", "mcpServers")
    project.write(path, {container: entries(project, {"s": entry})})
    project.migrate(command, "--write", "--paths", paths)
    config = (project.root / ".mcp.json").read_text()
    assert "from the file" not in config
    project.migrate("fix", "--write", "--paths", paths)
    assert (project.root / ".mcp.json").read_text() == config

    meant = {"cwd": f"<root>/{FOLDER}", "args": ARGUMENTS}
    meant |= {name: value for variables in LINES.values() for name, value in variables.items()}
    for directory in DIRECTORIES:
        assert_received(project, project.mcp_list(directory, {"INHERITED": "from the shell"}), "s", meant)
    assert list(project.base.rglob("ran")) == []


def test_the_file_is_read_at_each_launch_and_must_exist(project):
    project.servers(entries(project, {"s": stdio(envFile=".env")}))
    project.migrate("fix", "--write")
    assert project.mcp_list().statuses == {"s": "failed"}
    for value in ("first", "second"):
        project.write(".env", f"MODE={value}")
        assert project.mcp_list().launch().env["MODE"] == value


def test_a_portable_file_below_the_git_root_finds_its_own_folder(project):
    project.write("app/.mcp.json", {"mcpServers": entries(project, {"s": stdio("${workspaceFolder}/data")})})
    project.write("app/deep/.mcp.json", {"mcpServers": {}})
    project.migrate("fix", "app/.mcp.json", "--write", "--paths", "portable")
    assert_received(project, project.mcp_list("app/deep/er"), "s", {"args": ["<root>/app/data"], "cwd": "<root>/app"})


def test_the_launcher_file_serves_each_runtime_in_a_worktree(project):
    project.write("package.json", {"type": "module"})
    project.write(".gitignore", ".env\n")
    project.write(f"{FOLDER}/relay.cjs", RELAY)
    project.write(f"{FOLDER}/.env", "\ufeff" + "\r\n".join(LINES))
    programs = {"git": ["recorder"], "node": ["node", "relay.cjs"], "python": ["python3", str(project.recorder)]}
    fields = {"cwd": FOLDER, "envFile": f"{FOLDER}/.env", "env": {"OWN": "1"}}
    project.servers(
        {
            name: {"command": words[0], "args": [*words[1:], name, *ARGUMENTS], **fields}
            for name, words in programs.items()
        }
    )
    project.migrate("fix", "--write", "--unsafe", "--paths", "portable")
    assert "[inline-wrapper]" in project.migrate("fix", "--launcher", "file").text
    project.migrate("fix", "--write", "--launcher", "file")
    assert [entry["command"] for entry in project.read(".mcp.json")["mcpServers"].values()] == [
        "git",
        "node",
        "python3",
    ]
    project.git_commit()
    worktree = project.base / "a worktree"
    project.run("git", "worktree", "add", "--detach", str(worktree)).process.check_returncode()
    project.approve(worktree)
    assert not (worktree / FOLDER / ".env").exists()

    meant = {"cwd": f"<root>/{FOLDER}", "args": ARGUMENTS}
    meant |= {name: value for variables in LINES.values() for name, value in variables.items()}
    listing = project.mcp_list(worktree / "sub", {"INHERITED": "from the shell"})
    for name in programs:
        assert_received(project, listing, name, meant, worktree)

    for suffix in (".sh", ".cjs", ".py"):
        (project.root / f".mcp-launcher{suffix}").unlink()
    assert set(project.mcp_list().statuses.values()) == {"failed"}
    assert [each["server"] for each in project.findings() if each["rule"] == "launcher-file"] == list(programs)


@pytest.mark.parametrize("options", [("--scope", "user"), ("--scope", "local"), ("--launcher", "inline")])
def test_an_entry_with_no_file_in_the_project_gets_its_variables(project, options):
    project.write("my.env", "\n".join(LINES))
    entry = stdio(*ARGUMENTS, envFile="${workspaceFolder}/my.env", env={"OWN": "1"})
    project.write(".vscode/mcp.json", {"servers": entries(project, {"s": entry})})
    project.migrate("convert", ".vscode/mcp.json", "--write", *options)
    assert list(project.root.glob(".mcp-launcher*")) == []

    meant = {name: value for variables in LINES.values() for name, value in variables.items()}
    listing = project.mcp_list("sub")
    assert_received(project, listing, "s", meant | {"args": ARGUMENTS})
    assert "Missing environment variables" not in listing.text


def test_what_earlier_releases_wrote_starts_before_and_after_its_upgrade(project):
    stored = (FIXTURES / "launcher" / "earlier-entries.json").read_text().replace("/PROJECT", str(project.root))
    servers = {name: entry for name, entry in json.loads(stored).items() if ".exe" not in str(entry["args"][-4:])}
    for name, entry in servers.items():
        entry["args"].insert(-2, name)
    project.servers(servers)
    project.write(".mcp-launcher", (FIXTURES / "launcher" / "mcp-launcher-1.txt").read_text())
    project.write("tools/.env", 'SEVERAL="one\ntwo"')
    project.write("tools/demo", '#!/bin/sh\nexec recorder "$@"').chmod(0o755)
    project.write("tools/server.cjs", RELAY)
    project.write("tools/server.py", "import os, sys\nos.execvp('recorder', ['recorder', *sys.argv[1:]])")

    def assert_started(several):
        listing = project.mcp_list("sub")
        for name in servers:
            meant = {"cwd": "<root>/tools", "args": ["a b", "<root>/data"]}
            if name != "portable-root":
                meant |= {"$SEVERAL": several, "$OWN": "own"}
            assert_received(project, listing, name, meant)

    assert_started('"one')
    assert "[unused-launcher]" in project.migrate("fix", "--write").text
    assert not (project.root / ".mcp-launcher").exists()
    assert_started("one\ntwo")
