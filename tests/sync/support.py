"""Small steps that the tests of `sync` share."""

import tomllib

HUB, SETTINGS, LOCK = ".mcp.json", ".claude/settings.json", ".migrate.lock"
CURSOR, CODEX, GEMINI = ".cursor/mcp.json", ".codex/config.toml", ".gemini/settings.json"
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"


def npx(package, version=1, **fields):
    return {"command": "npx", "args": [f"{package}@{version}"], **fields}


def edit(project, name, old, new):
    assert old in project.text(name)
    project.write(name, project.text(name).replace(old, new))


def put(project, name, **servers):
    """Sets these servers in a JSON file. None removes one."""
    data = project.read(name) if project.path(name).exists() else {}
    merged = data.get("mcpServers", {}) | servers
    project.write(name, data | {"mcpServers": {key: entry for key, entry in merged.items() if entry}})


def in_codex(project):
    return tomllib.loads(project.text(CODEX)).get("mcp_servers", {})


def settled(project, *args):
    """Writes, and holds that a second run changes nothing."""
    result = project.run("sync", "--write", *args)
    before = project.snapshot()
    again = project.run("sync", "--write", *(args if "--scope" in args else ()))
    assert (result.code, again.code, project.snapshot()) == (0, 0, before), result.said + again.said
    return result


def conflict(project, *args):
    before = project.snapshot()
    result = project.run("sync", "--write", *args)
    assert (result.code, project.snapshot()) == (1, before), result.said
    return result.said
