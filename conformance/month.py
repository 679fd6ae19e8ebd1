"""A month in the life of a project whose servers have private values. It runs on Linux and on Windows."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from conformance.receipts import assert_received, entries, http, received, stdio

SECRETS = {name: f"ghp_{name}{'Zq7' * 11}" for name in ("env", "arg", "url", "header")}
SUBDIRECTORY = "sub/folder"


def holding(values):
    """One server for each place that a secret can stand in, and one that has none."""
    servers = {
        "env": stdio(env={"API_KEY": values.get("env")}),
        "arg": stdio("--token", values.get("arg")),
        "url": http(f"/<id>?api_key={values.get('url')}"),
        "header": http(headers={"Authorization": f"Bearer {values.get('header')}"}),
    }
    return {name: servers[name] for name in values} | {"other": stdio()}


def assert_each_has(world, run, values):
    for name, value in values.items():
        expected = {
            "env": {"$API_KEY": value},
            "arg": {"args": ["--token", value]},
            "url": {"path": f"/url?api_key={value}"},
            "header": {"authorization:": f"Bearer {value}"},
        }
        assert_received(world, run, name, expected[name])


def assert_each_has_its_own(world, run, values):
    assert_each_has(world, run, values)
    other = received(run, "other")
    assert other["status"] == "connected" and not any(value in str(other) for value in values.values())


def install(world):
    """Puts our program on PATH."""
    scripts = Path(sysconfig.get_path("scripts"))
    if os.name == "nt":
        world.env["PATH"] += f";{scripts}"
    else:
        (world.bin / "claude-mcp-migrate").symlink_to(scripts / "claude-mcp-migrate")


def set_up(world, secrets=SECRETS):
    source = world.write(".cursor/mcp.json", {"mcpServers": entries(world, holding(secrets))})
    assert world.migrate("setup", "--yes").process.returncode == 0
    source.unlink()
    world.trust()


def variable_of(world, server):
    return re.search(r"\$\{(MCP_\w+)", str(world.read(".mcp.json")["mcpServers"][server]))[1]


def raise_version(world, path=".mcp.json"):
    config = world.read(path)
    config["mcpServers"]["env"]["args"].append("--v2")
    world.write(path, config)


def live_through(world, directory, secrets=SECRETS):
    def start():
        listing = world.mcp_list(cwd=directory)
        assert "ghp_" not in listing.text + world.state_file.read_text()
        return listing

    set_up(world, secrets)
    assert_each_has_its_own(world, start(), secrets)

    # A pull raises a version, and every token is rotated.
    raise_version(world)
    values = {name: value.replace("Zq7", "Xw4") for name, value in secrets.items()}
    for name, value in values.items():
        command = [sys.executable, "-m", "migrate", "secret", "set", variable_of(world, name)]
        subprocess.run(command, input=value.encode(), cwd=world.root, env=world.env, check=True)
    listing = start()
    assert_each_has_its_own(world, listing, values)
    assert_received(world, listing, "env", {"args": ["--v2"]})

    # A pull removes one server, switches one off and sends two elsewhere.
    shared = world.read(".mcp.json")["mcpServers"]
    moved = {
        name: shared[name] | {"url": shared[name]["url"].replace("127.0.0.1", "localhost")}
        for name in secrets.keys() & {"url", "header"}
    }
    world.servers({"arg": shared["arg"], **moved})
    settings = world.write(".claude/settings.json", {"disabledMcpjsonServers": ["arg"]})
    listing = start()
    assert (listing.launches, "ghp_" in str(listing.requests)) == ([], False)

    # It is reverted, and no command is needed.
    world.servers(shared)
    settings.unlink()
    assert_each_has_its_own(world, start(), values)

    # A server is renamed, and then the folder.
    world.servers({"renamed" if name == "env" else name: entry for name, entry in shared.items()})
    world.root = world.root.rename(world.base / "renamed")
    assert world.migrate("setup", "--yes").process.returncode == 0
    world.trust()
    listing = start()
    assert (listing.statuses["renamed"], listing.launch("env").env["API_KEY"]) == ("connected", values["env"])
    assert_each_has(world, listing, {name: value for name, value in values.items() if name != "env"})
