"""A small team's project, as the tests of `setup` start from it."""

import json
import os
import sys

from tests.support.project import Project

TOKEN, ROTATED = "ghp_" + "Zq7" * 12, "ghp_" + "Xw4" * 12
DESKTOP = "~/.config/Claude/claude_desktop_config.json"
TRACKER = {"type": "http", "url": "https://tracker.test/mcp", "headers": {"Authorization": "Bearer ${input:token}"}}
CODE = "import os,sys;print(os.environ.get('API_KEY'),*sys.argv[1:])"
INPUTS = [{"id": "token", "type": "promptString", "description": "From the tracker's API page", "password": True}]


def servers(**entries):
    return {"mcpServers": entries}


def program(*args, **env):
    return {"command": sys.executable, "args": ["-c", CODE, *args], **({"env": env} if env else {})}


def editors(project):
    """A literal secret in Cursor, and an input in VS Code."""
    project.git("init", "-q")
    project.write(".cursor/mcp.json", servers(gh=program(API_KEY=TOKEN), plain=program()))
    project.write(".vscode/mcp.json", {"inputs": INPUTS, "servers": {"tracker": TRACKER}})


def clone(project):
    """What a teammate gets once the lead has run `setup`, and has committed all but the file with the secret."""
    editors(project)
    project.run("setup", "--yes")
    project.path(".cursor/mcp.json").unlink()
    project.git("add", "-A")
    project.git("commit", "-qm", "Share the servers")
    project.git("clone", "-q", ".", str(project.root.with_name("clone")))
    return Project(project.root.with_name("clone"), project.home)


def private(project):
    state = project.read("~/.claude.json") if project.path("~/.claude.json").exists() else {}
    return state.get("projects", {}).get(project.root.as_posix(), {}).get("mcpServers", {})


def started(project, name="gh", cwd="."):
    """What a `program` prints when its pointer is started: its API_KEY, then its arguments."""
    result = project.spawn("run", name, cwd=cwd)
    assert result.code == 0, result.err
    return result.out.strip()


def ask_helper(project, name="tracker", url="https://tracker.test/mcp"):
    return project.spawn(
        "headers", env=os.environ | {"CLAUDE_CODE_MCP_SERVER_NAME": name, "CLAUDE_CODE_MCP_SERVER_URL": url}
    )


def helped(project, name="tracker", url="https://tracker.test/mcp"):
    return json.loads(ask_helper(project, name, url).out)


def holders(project, value):
    """The folders of all files that hold the value."""
    return {path.parent.name for path, content in everything(project).items() if value.encode() in content}


def set_up(project, value=TOKEN, **entries):
    """Shares the entries, and stores their ${KEY}."""
    project.write(".mcp.json", servers(**entries))
    assert project.run("secret", "set", "KEY", stdin=value).code == 0
    return project.run("setup", "--yes")


def approved(project):
    path = ".claude/settings.local.json"
    return sorted(project.read(path)["enabledMcpjsonServers"]) if project.path(path).exists() else []


def everything(project):
    return {path: path.read_bytes() for path in project.root.parent.rglob("*") if path.is_file()}
