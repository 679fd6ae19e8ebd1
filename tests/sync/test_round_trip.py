"""Seeded: a client that `sync` wrote converts back to the same servers, and a second `sync` changes nothing."""

import random
import re

import pytest

from migrate.clients import registry
from migrate.clients.fields.names import Transports
from migrate.command.comparison import compare, meaning

CLIENTS = tuple(name for name, client in registry.CLIENTS.items() if client.writing)
WORDS = [
    "a b",
    "it's",
    '"q"',
    "back\\slash",
    "é😀",
    "#x",
    "[y]",
    "a=b",
    "$5",
    "--flag",
    "1",
    "${A}",
    "x-${B}",
    "${C:-d}",
]
PATHS = ["./s.js", "${workspaceFolder}/data", "${HOME}/notes", "/opt/x"]
STARTS = [["demo"], ["npx", "-y", "pkg@1"], ["node", "./s.js"], ["uv", "run", "s.py"], ["docker", "run", "-i", "img"]]
EXTRAS = {"timeout": [2500, 120000], "disabled": [True], "disabledTools": [["drop"], ["a", "b*"]]}


def some(chance, choices, likelihood):
    return {key: chance.choice(values) for key, values in choices.items() if chance.random() < likelihood}


def server(chance, scope):
    extras = some(chance, EXTRAS if scope == "project" else {"timeout": EXTRAS["timeout"]}, 0.15)
    if chance.random() < 0.35:
        kind = chance.choice(["http", "http", "sse"])
        headers = some(chance, {"Authorization": ["Bearer ${T}", "${T}"], "X-Org": ["${ORG}", "a b"]}, 0.4)
        oauth = some(chance, {"oauth": [{"clientId": "id"}, {"clientId": "id", "scopes": "a b"}]}, 0.2)
        url = f"https://a.test/{chance.choice(['v1', 'v1', '${V}'])}/{'sse' if kind == 'sse' else 'mcp'}"
        return {"type": kind, "url": url, "headers": headers, **oauth, **extras}
    words = WORDS + PATHS * (scope == "project")
    command, *args = chance.choice(STARTS if scope == "project" else STARTS[:2])
    env = some(chance, {"A": ["${A}", *words], "LEVEL": words}, 0.3 * (command != "docker"))
    places = {"cwd": ["${workspaceFolder}/srv", "${workspaceFolder}", "/opt"], "envFile": ["${workspaceFolder}/.env"]}
    places = some(chance, places if scope == "project" else {"cwd": ["/opt"]}, 0.25)
    return {
        "command": command,
        "args": args + chance.sample(words, chance.randint(0, 2)),
        "env": env,
        **places,
        **extras,
    }


def state(project, target):
    """Each server's meaning and restrictions. A variable that is only passed on is inherited anyway."""
    settings = project.read(".claude/settings.json") if project.path(".claude/settings.json").exists() else {}
    found = {}
    for name, entry in project.servers(target).items():
        found[name] = meaning(entry, str(project.root), str(project.home))
        found[name]["env"] = {key: text for key, text in found[name].get("env", {}).items() if text != f"${{{key}}}"}
        found[name]["off"] = name in settings.get("disabledMcpjsonServers", ())
        found[name]["deny"] = sorted(
            rule for rule in settings.get("permissions", {}).get("deny", ()) if f"_{name}_" in rule
        )
    return found


def round_trip(project, client, seed):
    chance, scope = random.Random(seed), "user" if client == "desktop" else "project"
    target = "~/.claude.json" if scope == "user" else ".mcp.json"
    style = chance.choice(
        [["--paths", "absolute"], ["--paths", "portable"], ["--paths", "portable", "--launcher", "file"]]
    )
    converting = ["--scope", scope, "--include-disabled", "--write", *(style if scope == "project" else ())]
    source = project.write("source.json", {"mcpServers": {f"s{n}": server(chance, scope) for n in range(25)}})
    project.run("convert", source, *converting)
    before = state(project, target)

    first = project.run("sync", "--to", client, "--scope", scope, "--write")
    second = project.run("sync", "--to", client, "--scope", scope)
    assert (first.code, second.code, second.out) == (0, 0, ""), first.err + second.out + second.err

    for name in (target, ".claude/settings.json"):
        project.path(name).unlink(missing_ok=True)
    project.run("convert", "--from", client, *converting)
    after = state(project, target)
    assert len(after) >= 8
    for name in before:
        told = " ".join(re.findall(rf"\[cannot-express\] {name}: (.*)", first.err))
        if name not in after:
            assert "left out" in told
            continue
        for field, ours, theirs, _ in compare(before[name], after[name]).differences:
            assert field[0] not in ("off", "deny")
            is_named = re.search(rf"`(environment|{field[0]}|command)\b|sign-in", told)
            # VS Code tries both transports under either name, as Claude Code does under `http`.
            is_wider = (client, ours, theirs) == ("vscode", "sse", "http")
            assert is_named or is_wider, (name, field, ours, theirs, told)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("client", CLIENTS)
def test_round_trip(project, client, seed):
    round_trip(project, client, seed)


@pytest.mark.parametrize("name", CLIENTS)
def test_a_client_that_is_written_lists_its_transports(name):
    assert any(isinstance(row, Transports) for row in registry.CLIENTS[name].fields)
