"""Runs one project in its source client, converts it, runs it in Claude Code, and sets the receipts side by side."""

import re
from dataclasses import dataclass
from typing import Any

import tomlkit

from conformance.outcome import Session
from conformance.receipts import entries, received
from conformance.source_cases import ANSWERS, FILES, SHELL, Servers
from conformance.source_clients import Turn, tools_of, turn
from conformance.world import World

# What a program adds of its own accord is read off a server that asks for nothing.
CONTROL = "plain"
# Not compared: the protocol's own headers, and what a shell exports when it wraps a server.
BOOKKEEPING = re.compile(r"(?!x-|authorization).*:|\$(?:PWD|OLDPWD|SHLVL|_)")
WAIT_FOR_SERVERS = {"MCP_CONNECTION_NONBLOCKING": "0", "MCP_CONNECT_TIMEOUT_MS": "100000", "MCP_TIMEOUT": "100000"}


@dataclass(frozen=True)
class Comparison:
    before: dict[str, dict[str, Any]]  # Each server's receipt from the source client.
    after: dict[str, dict[str, Any]]
    said: list[str]  # By `convert`, for the project's files and for the user's.

    def differences(self, name: str) -> dict[str, tuple[Any, Any]]:
        before, after = self.before[name], self.after[name]
        if before["started"] != after["started"]:
            return {"started": (before["started"], after["started"])}
        pairs = {key: (before.get(key), after.get(key)) for key in before | after if not BOOKKEEPING.fullmatch(key)}
        usual = {key: (self.before[CONTROL].get(key), self.after[CONTROL].get(key)) for key in pairs if key[0] == "$"}
        return {key: pair for key, pair in pairs.items() if pair[0] != pair[1] and pair != usual.get(key)}


def lay_out(world: World, client: str) -> list[str]:
    """Writes the client's files, and gives the names of the servers in them."""
    names: dict[str, Any] = {}

    def filled(data: Any) -> Any:
        if isinstance(data, Servers):
            names.update(data)
            return entries(world, data)
        return {key: filled(value) for key, value in data.items()} if isinstance(data, dict) else data

    world.git_init()
    world.write("tools/serve", '#!/bin/sh\nexec recorder "$@"\n').chmod(0o755)
    world.write("settings.env", "FROM_FILE=yes\n")
    for path, data in filled(FILES[client]).items():
        world.write(path.replace("~", str(world.home)), tomlkit.dumps(data) if path.endswith(".toml") else data)
    # An unsure value in a tracked file is shared already, so it stays in place and can be compared.
    world.run("git", "add", "-A")
    return list(names)


def receipt(run: Turn | Session, name: str) -> dict[str, Any]:
    got = received(run, name)
    del got["status"]
    return got | {"started": bool(got), "tools": tools_of(name, run.offered if isinstance(run, Turn) else run.tools)}


def compare(world: World, client: str) -> Comparison:
    names = lay_out(world, client)
    source = turn(world, client, env=SHELL)
    convert = ("convert", "--from", client.split()[0], "--write", "--scope")
    said = [world.migrate(*convert, scope, env=SHELL).text for scope in ("project", "user")]
    world.approve()
    asked_for = {name: value for name, value in ANSWERS.items() if name in "".join(said)}
    session = world.session(env=SHELL | WAIT_FOR_SERVERS | asked_for)
    return Comparison(*({name: receipt(run, name) for name in names} for run in (source, session)), said)
