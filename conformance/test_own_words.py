"""A server's own words keep their meaning in Claude Code, from the root and from a subdirectory."""

import pytest

from conformance import programs

# Like the reference memory server, it reads a relative MEMORY_FILE_PATH from its own folder.
MEMORY_SERVER = '#!/bin/sh\nNOTES=$(cd "$(dirname "$0")" && cat "$MEMORY_FILE_PATH") exec recorder memory\n'

# Each entry's words, for the recorder.
WORDS = {
    "ignored": {"args": ["--ignore-dir", "node_modules"]},
    "in_a_repository": {"args": [], "env": {"GITHUB_FILE_PATH": "docs/notes.md"}},
    "remote": {"args": ["--remote-dir", "./docs"]},
    "unbuilt": {"args": ["--dir=./pkg"]},
    "dot": {"args": ["."]},
    "password": {"args": [], "env": {"DB_PASSWORD": "open sesame "}},
}


def entries(table):
    return {
        name: {"command": "recorder", "args": [name, *words["args"]], "env": words.get("env", {})}
        for name, words in table.items()
    }


def assert_words_arrive(listing):
    for name, words in WORDS.items():
        launch = listing.launch(name)
        assert launch.args[1:] == words["args"]
        assert words.get("env", {}).items() <= launch.env.items()


@pytest.fixture
def project(world):
    world.write("docs/notes.md", "")
    world.write("node_modules/a", "")
    world.approve()
    world.approve("sub")
    return world


def test_fix_leaves_the_words(project):
    project.servers(entries(WORDS | {"serve": {"args": ["./docs"]}}))
    project.migrate("fix", "--write")
    assert_words_arrive(project.mcp_list())
    assert project.mcp_list("sub").launch("serve").args[1:] == [str(project.root / "docs")]


@pytest.mark.parametrize("paths", ["absolute", "portable"])
def test_convert_keeps_their_directory(project, paths):
    project.write(".cursor/mcp.json", {"mcpServers": entries(WORDS)})
    project.migrate("convert", "--write", "--secrets", "keep", "--paths", paths)
    listing = project.mcp_list("sub")
    assert_words_arrive(listing)
    assert {listing.launch(name).cwd for name in WORDS if name != "password"} == {str(project.root)}


@pytest.mark.parametrize(("command", "path"), [("fix", ".mcp.json"), ("convert", ".cursor/mcp.json")])
def test_the_memory_server_keeps_its_data(project, command, path):
    project.write(project.bin / "memory-server", MEMORY_SERVER).chmod(0o755)
    project.write(project.bin / "memory.json", "its data")
    project.write("memory.json", "another file")
    entry = {"command": "memory-server", "env": {"MEMORY_FILE_PATH": "memory.json"}}
    project.write(path, {"mcpServers": {"memory": entry}})
    project.migrate(command, "--write")
    assert project.mcp_list("sub").launch("memory").env["NOTES"] == "its data"


def test_uv_keeps_the_directory(project):
    (project.bin / "uv").symlink_to(programs.executable("uv"))
    args = ["run", "--no-project", "--offline", "recorder", "notes", "--db", "notes.db"]
    project.write(".cursor/mcp.json", {"mcpServers": {"notes": {"command": "uv", "args": args}}})
    project.migrate("convert", "--write")
    assert project.read(".mcp.json")["mcpServers"]["notes"]["command"] == "uv"
    launch = project.mcp_list("sub").launch("notes")
    assert (launch.args[1:], launch.cwd) == (["--db", "notes.db"], str(project.root))
