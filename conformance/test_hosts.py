"""Servers in a subagent's front matter, and in `--mcp-config` as the Agent SDK and the action pass it."""

import ast
import json
import shlex
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import pytest
from ruamel.yaml import YAML

from conformance import programs
from conformance.entry_cases import CASES, FILES, SHELL
from conformance.receipts import assert_received, entries, http, stdio
from conformance.world import opened
from migrate.rules.registry import RULES, entry_rules

AGENT = ".claude/agents/probe.md"


def front_matter(**fields):
    lines = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
    return f"---\nname: probe\ndescription: A probe.\n{lines}---\nAnswer.\n"


def subagent(servers):
    return front_matter(mcpServers=[{name: entry} for name, entry in servers.items()])


def program(servers):
    return f"from claude_agent_sdk import ClaudeAgentOptions\nClaudeAgentOptions(mcp_servers={servers!r})\n"


def program_flags(text):
    servers = ast.literal_eval(ast.parse(text).body[1].value.keywords[0].value)
    return ["--mcp-config", json.dumps({"mcpServers": servers})]


def workflow(servers):
    config = shlex.quote(json.dumps({"mcpServers": servers}))
    return f"uses: anthropics/claude-code-action@v1\nwith:\n  claude_args: |\n    --mcp-config {config}\n"


def workflow_flags(text):
    return shlex.split(YAML(typ="safe").load(text)["with"]["claude_args"])


class Host(NamedTuple):
    name: str
    path: str
    text: Callable[[dict[str, Any]], str]
    flags: Callable[[str], list[str]]
    unfixable: tuple[str, ...] = ()  # Cases whose fix in a file would not work here.


NEED_A_VARIABLE = ("editor-variable-0", "editor-variable-1", "shell-variable", "home-path")
NEED_THE_ROOT = ("ignored-cwd", "ignored-env-file", "workspace-variable")
HOSTS = {
    "subagent": Host("subagent", AGENT, subagent, lambda text: ["--agent", "probe"], NEED_A_VARIABLE),
    "sdk": Host("program", "agent.py", program, program_flags, NEED_THE_ROOT),
    "workflow": Host("workflow", ".github/workflows/probe.yml", workflow, workflow_flags),
}
NAMED = {f"{rule}-{index}": case for rule, cases in CASES.items() for index, case in enumerate(cases)}
PAIRS = [
    (host, name) for host in HOSTS for name in NAMED if RULES[name.rpartition("-")[0]] in entry_rules(HOSTS[host].name)
]


def trial(world, host, options):
    """All of a host's cases that share `options`, in one file."""

    def session(directory):
        return world.session(*host.flags((world.root / host.path).read_text()), cwd=directory, env=SHELL)

    (world.bin / "uv").symlink_to(programs.executable("uv"))
    for path, text in FILES.items():
        world.write(path, text)
    world.git_init()
    world.trust()
    cases = {name: case.entry for name, case in NAMED.items() if case.options == options}
    world.write(host.path, host.text(entries(world, cases)))
    before = session("sub/folder")
    reported = {(finding["server"], finding["rule"]) for finding in world.findings()}
    world.migrate("fix", "--write", *options)
    left = {finding["server"] for finding in world.findings() if finding["rule"] != "action-tools"}
    return SimpleNamespace(world=world, before=before, reported=reported, left=left, after=session("."))


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    @cache
    def run(host, options):
        with opened(tmp_path_factory.mktemp(host)) as world:
            return trial(world, HOSTS[host], options)

    return run


@pytest.mark.parametrize(("host", "name"), PAIRS)
def test_a_fault_is_the_same_as_in_a_file(trials, host, name):
    result = trials(host, NAMED[name].options)
    assert_received(result.world, result.before, name, NAMED[name].before)
    rule = "editor-variable" if (host, name) == ("sdk", "workspace-variable-0") else name.rpartition("-")[0]
    assert (name, rule) in result.reported


@pytest.mark.parametrize(("host", "name"), [pair for pair in PAIRS if not NAMED[pair[1]].by_hand])
def test_a_fault_is_repaired_or_still_reported(trials, host, name):
    result = trials(host, NAMED[name].options)
    assert (name in result.left) == name.startswith(HOSTS[host].unfixable)
    if name not in result.left:
        meant = NAMED[name].meant
        if host == "workflow" and "args" in meant:  # Its paths stay relative to the checkout.
            meant = meant | {"args": [text.replace("<root>", ".") for text in meant["args"]]}
        assert_received(result.world, result.after, name, meant)


def as_subagent(world, text):
    world.trust()
    world.write(AGENT, text)
    return world.session("--agent", "probe", env=SHELL)


def test_a_subagent_expands_variables_only_in_headers(world):
    servers = {
        "local": stdio("${TEAM}", env={"TEAM": "${TEAM}"}),
        "remote": http("/<id>/${TEAM}", headers={"X-Team": "${TEAM}"}),
    }
    before = as_subagent(world, subagent(entries(world, servers)))
    assert_received(world, before, "local", {"args": ["${TEAM}"], "$TEAM": "${TEAM}"})
    assert_received(world, before, "remote", {"path": "/remote/$%7BTEAM%7D", "x-team:": "blue"})
    assert [finding["rule"] for finding in world.findings()] == ["subagent-variable"] * 3
    assert "[subagent-variable]" in world.migrate("fix", "--write").text
    assert_received(world, world.session("--agent", "probe", env=SHELL), "local", {"$TEAM": "blue"})


def test_the_flag_expands_variables_in_every_field(world):
    servers = {
        "local": stdio("${TEAM}", env={"A": "${TEAM}"}),
        "remote": http("/<id>/${TEAM}", headers={"X-Team": "${TEAM}"}),
    }
    session = world.session(f"--mcp-config={json.dumps({'mcpServers': entries(world, servers)})}", env=SHELL)
    assert_received(world, session, "local", {"args": ["blue"], "$A": "blue"})
    assert_received(world, session, "remote", {"path": "/remote/blue", "x-team:": "blue"})


@pytest.mark.parametrize("key", ["mcpServers", "mcp_servers", "MCPServers"])
def test_a_subagents_servers_must_be_a_list_under_the_exact_key(world, key):
    servers = {"notes": world.stdio()}
    assert as_subagent(world, front_matter(**{key: servers if key == "mcpServers" else [servers]})).statuses == {}
    assert "[subagent-servers]" in world.migrate("fix", "--write").text
    assert world.session("--agent", "probe").statuses == {"notes": "connected"}


def test_a_subagent_skips_an_item_with_two_keys(world):
    items = [{"a": world.stdio(), "b": world.stdio()}, {"c": world.stdio()}]
    assert as_subagent(world, front_matter(mcpServers=items)).statuses == {"c": "connected"}
    assert [finding["rule"] for finding in world.findings()] == ["subagent-servers"]


@pytest.mark.parametrize("host", HOSTS.values(), ids=HOSTS)
def test_a_reserved_name_loads_once_it_is_renamed(world, host):
    world.trust()
    file = world.write(host.path, host.text({"workspace": world.stdio()}))
    assert world.session(*host.flags(file.read_text())).launches == []
    world.migrate("fix", "--write")
    assert world.session(*host.flags(file.read_text())).statuses == {"workspace-mcp": "connected"}


def test_a_subagents_blocked_tools_stay_blocked_after_a_rename(world):
    servers = [{"workspace": world.stdio()}, {"notes": world.stdio()}]
    world.trust()
    world.write(AGENT, front_matter(mcpServers=servers, disallowedTools="mcp__workspace"))
    world.migrate("fix", "--write")
    session = world.session("--agent", "probe")
    assert session.statuses == {"workspace-mcp": "connected", "notes": "connected"}
    assert {tool.split("__")[1] for tool in session.tools} == {"notes"}
