"""Who loads a file decides how it is judged, and what cannot be read is named."""

import os

import pytest

WITH_CWD = {"mcpServers": {"a": {"command": "demo", "cwd": "."}}}
UNTYPED = {"a": {"url": "https://a.example/mcp"}}
SOUND = {"a": {"command": "demo"}}
links = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")


@pytest.mark.parametrize("manifest", [".codex-plugin", ".cursor-plugin", ".plugin"])
def test_another_tools_plugin_is_left_alone(project, manifest):
    project.write("p/.mcp.json", WITH_CWD)
    project.write(f"p/{manifest}/plugin.json", {"name": "p"})
    before = project.snapshot()
    assert project.findings() == []
    assert "another tool's plugin" in project.run("check").said
    result = project.run("fix", "--write", "--unsafe")
    assert (result.code, project.snapshot()) == (0, before)
    assert "another tool's plugin" in result.said
    project.write("p/.claude-plugin/plugin.json", {"name": "p"})
    assert "ignored-cwd" in project.rules()


@pytest.mark.parametrize("named", [SOUND, "./more.json", ["./more.json"]], ids=["inline", "path", "list"])
def test_only_the_entry_that_a_plugin_loads_is_judged(project, named):
    project.write(".claude-plugin/plugin.json", {"name": "p", "mcpServers": named})
    project.write("more.json", SOUND)
    project.write(".mcp.json", UNTYPED | {"b": UNTYPED["a"]})
    assert [(each["rule"], each["server"]) for each in project.findings()] == [("missing-type", "b")]


def test_servers_under_a_meaningless_key_are_moved_or_stay_an_error(project):
    project.write(".mcp.json", {"": SOUND})
    assert project.run("fix", "--write").code == 1
    assert project.run("fix", "--write", "--unsafe").code == 0
    assert project.read(".mcp.json") == {"mcpServers": SOUND}
    project.write(".mcp.json", {"team": {"tools": SOUND}})
    assert project.run("fix", "--write", "--unsafe").code == 1
    assert project.read(".mcp.json") == {"team": {"tools": SOUND}}


@links
@pytest.mark.parametrize(("name", "args"), [("loop", ["loop"]), (".mcp.json", []), (".claude", [])])
def test_a_link_loop_is_named(project, name, args):
    project.path(name).symlink_to(name)
    result = project.run("check", *args)
    assert result.code == 1
    assert f"{name}:1:1: error [unreadable-file]" in result.out
    assert "symbolic links" in result.out


@links
def test_doctor_names_a_link_loop(project):
    project.path(".mcp.json").symlink_to(".mcp.json")
    result = project.run("doctor")
    assert (result.code, "symbolic links" in result.said) == (1, True)


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize(("name", "severity"), [(".claude", "error"), ("data", "warning")])
def test_a_closed_folder_is_named(project, name, severity, in_git):
    if in_git:
        project.track()
    project.write(f"{name}/x", "").parent.chmod(0)
    result = project.spawn_unprivileged("check")
    project.path(name).chmod(0o700)
    assert f"{name}:1:1: {severity} [unreadable-file] It cannot be read: Permission denied." in result.out
    assert result.code == (severity == "error")
