"""Every command that a run advises does what the advice says, and the last screen tells the result."""

import re
import shlex

import pytest

SCRIPT = {"command": "node", "args": ["./s.js"]}


def servers(**entries):
    return {"mcpServers": entries}


def advised(result, lead):
    """The first command after `lead`, as arguments."""
    return shlex.split(re.search(rf"(?s){re.escape(lead)}.*?migrate ([^`\n]+)", result.err)[1])


def names_root(project, name=".mcp.json"):
    return project.root.name in project.text(name)


@pytest.mark.parametrize("flags", [(), ("--write",)])
def test_the_portable_command_keeps_sources_target_and_servers(project, flags):
    project.write("my config.json", servers(a=SCRIPT, b=SCRIPT))
    result = project.run("convert", "my config.json", "--server", "a", "-o", "sub/.mcp.json", *flags)
    for command in shlex.join(advised(result, "For a file to commit")).split(" '&&' migrate "):
        assert project.run(*shlex.split(command)).code == 0
    assert (list(project.servers("sub/.mcp.json")), names_root(project, "sub/.mcp.json")) == (["a"], False)


@pytest.mark.parametrize("flags", [(), ("--check",), ("--paths=absolute",)])
@pytest.mark.parametrize(
    ("present", "lead"),
    [({}, "To apply this with paths that work in any clone"), ({"a": {"command": "old"}}, "To overwrite a")],
)
def test_advice_for_a_tracked_file_writes_no_machine_path(project, flags, present, lead):
    project.write(".cursor/mcp.json", servers(a=SCRIPT))
    project.write(".mcp.json", servers(**present))
    project.track()
    assert project.run(*advised(project.run("convert", *flags), lead)).code == 0
    assert not names_root(project)
    assert project.run("convert", "--check").code == 0


def test_check_advises_a_fix_of_the_same_files_and_rules(project):
    path = project.write("~/.claude.json", servers(a={"url": "https://a.test/mcp"}, b={"command": " b"}))
    project.run(*advised(project.run("check", path, "--select", "missing-type"), "in 1 file."))
    assert project.rules(path) == ["stray-whitespace"]


@pytest.mark.parametrize("at_root", [True, False])
def test_a_packages_source_is_mentioned(project, at_root):
    if at_root:
        project.write(".cursor/mcp.json", servers(top={"command": "top"}))
    project.write("packages/web/.cursor/mcp.json", servers(web={"command": "web"}))
    project.write("node_modules/x/.cursor/mcp.json", servers(x={"command": "x"}))
    result = project.run("convert")
    assert "node_modules" not in result.said
    project.run(*advised(result, "A package has" if at_root else "There are others"), "--write")
    assert list(project.servers("packages/web/.mcp.json")) == ["web"]
    assert "A package has" not in project.run("convert").said


def test_with_no_project_source_the_users_own_are_mentioned(project):
    project.write("~/.cursor/mcp.json", servers(mine={"command": "mine"}))
    result = project.run("convert")
    assert result.code == 2
    project.run(*advised(result, "There are others"), "--write")
    assert list(project.servers("~/.claude.json")) == ["mine"]


@pytest.mark.parametrize("count", [3, 12, 28])
@pytest.mark.parametrize("flags", [(), ("--write",)])
def test_the_last_screen_has_each_server_the_failure_and_the_next_step(project, count, flags):
    entries = {"broken": {"command": "a", "args": ["${command:pick}"]}}
    for number in range(count):
        entries[f"s{number}x"] = {"command": "npm", "args": ["run", "mcp"], "env": {"API_KEY": f"k3y-{number}-value"}}
    project.write(".cursor/mcp.json", servers(**entries))
    lines = project.run("convert", *flags).err.splitlines()
    screen = "\n".join([line[at : at + 80] for line in lines for at in range(0, len(line) or 1, 80)][-23:])
    for text in (*entries, "left out", "`${command:pick}`", "Set MCP_" if flags else "add --write"):
        assert text in screen or text in screen.replace("\n", "")


def test_setup_stores_the_variable_and_settles_the_package(project):
    project.write(".cursor/mcp.json", servers(a={"command": "a", "env": {"API_KEY": "k3y-0f-this-one"}}))
    project.write("web/.cursor/mcp.json", servers(web={"command": "web"}))
    project.run(*advised(project.run("convert", "--write"), "Set MCP_A_API_KEY"), "--yes")
    assert "MCP_A_API_KEY project a in ~/.local" in project.run("secret", "list").said
    assert "A package has" not in project.run("convert").said
