"""What `undo` brings back, and what it leaves, once the config has been edited."""

from tests.support.project import posix_only


def test_a_comment_comes_back_beside_a_trailing_comma(project):
    lines = ["{", "// keep", '"mcpServers": {', '"a": {"command": "a",},', "", '"b": {"command": "b"}', "}}"]
    project.write(".mcp.json", "\n".join(lines))
    project.run("fix", "--write")
    project.write(".mcp.json", project.text(".mcp.json").replace('"command": "b"', '"command": "c"'))
    assert project.run("undo", "--write").code == 0
    assert "// keep" in project.text(".mcp.json") and '"command": "c"' in project.text(".mcp.json")


@posix_only
def test_a_launcher_file_stays_for_an_entry_that_was_added_since(project):
    project.write("old.json", {"mcpServers": {"a": {"command": "a", "envFile": "${workspaceFolder}/.env"}}})
    project.run("convert", "old.json", "--paths", "portable", "--write")
    entry = project.servers()["a"]
    project.write(".mcp.json", {"mcpServers": {"a": entry, "copy": entry}})
    assert "still runs it" in project.run("undo", "--write").said
    assert (list(project.servers()), project.path(".mcp-launcher.sh").exists()) == (["copy"], True)
