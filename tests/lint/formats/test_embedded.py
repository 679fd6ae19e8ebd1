"""`check` and `fix` on Agent SDK programs, subagents and workflows."""

import json
import re
import textwrap

import pytest
from ruamel.yaml import YAML

from tests.support.project import FIXTURES, REPOSITORY, Project

EXAMPLES = FIXTURES / "formats"
PROGRAM, AGENT, WORKFLOW = "agent.py", ".claude/agents/a.md", ".github/workflows/a.yml"
RESERVED = {"workspace": {"command": "docs"}}
SECRET = "hunter2Zq81xPw"


def program(arguments, before="", after=""):
    return f"from claude_agent_sdk import *\n{before}\noptions = ClaudeAgentOptions({arguments})\n{after}"


def agent(lines):
    return f"---\nname: a\ndescription: Helps.\n{lines}\n---\nBody.\n"


def workflow(lines, ref="v1"):
    step = f"steps:\n  - uses: anthropics/claude-code-action@{ref}\n    with:\n      prompt: Go.\n"
    return f"{step}      claude_args: |\n{textwrap.indent(lines, ' ' * 8)}\n"


def flag(servers):
    return f"--mcp-config '{json.dumps({'mcpServers': servers})}'"


HOLDING = {
    PROGRAM: lambda entry: program(f"mcp_servers={ {'a': entry} }"),
    AGENT: lambda entry: agent(f"mcpServers:\n  - a: {json.dumps(entry)}"),
    WORKFLOW: lambda entry: workflow(f"--allowedTools mcp__a\n{flag({'a': entry})}"),
}
SAVED = {
    "plain": lambda data: data,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "bom": lambda data: b"\xef\xbb\xbf" + data,
    "no final newline": lambda data: data.rstrip(b"\n"),
}


def folder(name, saved=SAVED["plain"]):
    return {path: saved(data) for path, data in Project(EXAMPLES / name, None).snapshot().items()}


def fixed(project, files, *options):
    """The files' texts after a fix, which a second one must leave alone."""
    for name, text in files.items():
        project.write(name, text)
    project.run("fix", "--write", *options)
    written = project.snapshot()
    project.run("fix", "--write", *options)
    assert project.snapshot() == written
    return {name: project.text(name) for name in files}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_every_format_is_repaired_in_place(project, saved):
    fixed(project, folder("before", saved))
    assert project.snapshot() == folder("after", saved)
    assert project.run("check", "--strict").code == 0


@pytest.mark.parametrize("name", [PROGRAM, ".github/workflows/review.yml"])
def test_a_lone_carriage_return_ends_a_line(project, name):
    before, after = (folder(each, lambda data: data.replace(b"\n", b"\r"))[name] for each in ("before", "after"))
    fixed(project, {name: before})
    assert project.path(name).read_bytes() == after


def test_only_a_project_file_is_shared_with_visual_studio(project):
    project.write(WORKFLOW, HOLDING[WORKFLOW]({"command": "docs"}).replace("mcpServers", "servers"))
    project.write(".mcp.json", {"servers": {"b": {"command": "docs"}}})
    told = {each["path"]: "Visual Studio" in each["message"] for each in project.findings("--select", "wrapper")}
    assert told == {WORKFLOW: False, ".mcp.json": True}


def test_nothing_is_written_unless_asked(project):
    project.copy(EXAMPLES / "before")
    assert [project.run(command).code for command in ("check", "fix")] == [1, 1]
    assert project.snapshot() == folder("before")


def test_findings_point_at_what_the_user_wrote(project):
    project.copy(EXAMPLES / "before")
    found = project.findings("--select", "reserved-name")
    texts = [project.text(each["path"]).splitlines()[each["line"] - 1][each["column"] - 1 :] for each in found]
    assert [text.lstrip('"')[:9] for text in texts] == ["workspace"] * 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (PROGRAM, program("mcp_servers=load()")),
        (PROGRAM, program("mcp_servers='servers.json'")),
        (PROGRAM, program("mcp_servers={'a': {'type': 'sdk', 'name': 'a', 'instance': server}}")),
        (PROGRAM, program("mcp_servers={'a': {'url': 'https://a.example', **common}}")),
        (PROGRAM, program("mcp_servers=S", "S = {'a': {'url': 'https://a.example'}}\nS['a']['type'] = 'http'")),
        (PROGRAM, "import anthropic\nfrom other import Options\nOptions(mcp_servers={'a': {'url': 'x'}})\n"),
        (PROGRAM, "this is not Python, and names no SDK ("),
        (AGENT, agent("mcpServers: [notes, wiki]")),
        (AGENT, agent("tools: Read") + "mcpServers:\n  a: {url: x}\n"),
        ("docs/a.md", agent("mcpServers:\n  a: {url: x}")),
        (WORKFLOW, workflow("--mcp-config '${{ vars.CONFIG }}'")),
        (WORKFLOW, workflow("""--mcp-config '{"mcpServers": ${{ toJSON(matrix.servers) }}}'""")),
        (WORKFLOW, workflow(f"# {flag(RESERVED)}")),
        (WORKFLOW, workflow(flag(RESERVED)).replace("anthropics/", "someone/")),
    ],
)
def test_what_is_computed_or_not_ours_is_left_alone(project, name, text):
    assert fixed(project, {name: text}, "--unsafe") == {name: text}
    assert project.rules() == []


def test_an_expression_keeps_its_spelling_when_it_moves(project):
    path = "${{  format('{0}/a b', github.workspace) }}/s.js"
    before = HOLDING[WORKFLOW]({"command": f"node {path}"})
    assert fixed(project, {WORKFLOW: before}) == {WORKFLOW: HOLDING[WORKFLOW]({"command": "node", "args": [path]})}


def test_a_config_attached_to_its_flag_is_repaired(project):
    def text(name):
        config = flag({name: {"command": "docs"}}).replace(" ", "=", 1)
        return workflow(f'{config} --allowedTools="Read,mcp__{name}__search"')

    assert fixed(project, {WORKFLOW: text("workspace")}) == {WORKFLOW: text("workspace-mcp")}


@pytest.mark.parametrize("key", ["mcp_servers", "mcp-servers", "mcpservers", "MCPServers"])
def test_a_misspelled_key_is_found(project, key):
    assert fixed(project, {AGENT: agent(f"{key}: [notes]")}) == {AGENT: agent("mcpServers: [notes]")}


@pytest.mark.parametrize("name", HOLDING)
@pytest.mark.parametrize("options", [(), ("--unsafe",)])
def test_secrets_are_masked(project, name, options):
    entry = {"command": "npx notes", "args": ["--token", SECRET], "env": {"API_KEY": SECRET}}
    project.write(name, HOLDING[name](entry))
    result = project.run("fix", *options)
    assert "********" in result.out
    assert SECRET not in result.said + project.run("check").said


def test_a_subagents_secret_moves_only_out_of_a_header(project):
    local = HOLDING[AGENT]({"command": "notes", "env": {"API_KEY": SECRET}})
    assert fixed(project, {AGENT: local}, "--unsafe") == {AGENT: local}
    assert "Define the server in .mcp.json" in project.run("check").said
    remote = HOLDING[AGENT]({"type": "http", "url": "https://a.example", "headers": {"X-Api-Key": SECRET}})
    assert fixed(project, {AGENT: remote}, "--unsafe") == {AGENT: remote.replace(SECRET, "${MCP_A_X_API_KEY}")}


def test_a_workflow_is_told_where_to_set_a_variable(project):
    project.write(WORKFLOW, HOLDING[WORKFLOW]({"command": "notes", "env": {"API_KEY": SECRET}}))
    assert "the step's `env`" in project.run("check").said


@pytest.mark.parametrize("name", HOLDING)
def test_the_hook_writes_no_path_of_this_machine(project, name):
    entry = {"command": "node", "args": ["${workspaceFolder}/s.js", "./data"], "cwd": "server", "envFile": ".env"}
    assert str(project.root) not in fixed(project, {name: HOLDING[name](entry)}, "--paths", "relative")[name]


@pytest.mark.parametrize(
    ("name", "text", "rule", "line"),
    [
        (PROGRAM, program("mcp_servers={'a': "), "syntax-error", 3),
        (PROGRAM, program("mcp_servers=" + "[" * 500 + "]" * 500), "syntax-error", 1),
        (PROGRAM, program("mcp_servers=[{'name': 'a'}]"), "wrapper", 3),
        (PROGRAM, program("mcp_servers={}", "# é").encode("latin-1"), "encoding", 2),
        (AGENT, agent("mcpServers:\n  - a: {command: x]"), "syntax-error", 5),
        (AGENT, agent("mcpServers:\n  - a:\n    command: x"), "subagent-servers", 5),
        (AGENT, agent("mcpServers:\n  - a: 7"), "invalid-entry", 5),
        (WORKFLOW, workflow("""--mcp-config '{"mcpServers":\n {"a": }}'"""), "syntax-error", 7),
        (WORKFLOW, workflow(flag(RESERVED).rstrip("'")), "action-quoting", 6),
        (WORKFLOW, workflow(flag(RESERVED).replace("'", "")), "action-quoting", 6),
        (WORKFLOW, workflow(flag(RESERVED)) + "a: b: c\n", "syntax-error", 7),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_input_is_one_finding_and_other_files_go_on(project, name, text, rule, line):
    before = project.write(name, text).read_bytes()
    fixed(project, {".mcp.json": {"mcpServers": {"b": {"url": "https://b.example/mcp"}}}})
    assert [(each["path"], each["rule"], each["line"]) for each in project.findings()] == [(name, rule, line)]
    assert project.path(name).read_bytes() == before
    assert project.servers()["b"]["type"] == "http"


def test_a_rename_in_the_project_file_reaches_every_list(project):
    def files(name, denied):
        return {
            ".mcp.json": json.dumps({"mcpServers": {name: {"command": "docs"}}}),
            AGENT: agent(f"mcpServers: [{name}]\ntools: Read, mcp__{name}\ndisallowedTools: [{', '.join(denied)}]"),
            ".claude/skills/s/SKILL.md": f"---\nallowed-tools: Read mcp__{name}__a\n---\nUse mcp__workspace__a.\n",
            ".claude/commands/x/c.md": f"---\nhint: [a] [b]\nallowed-tools: Bash(git add:*), mcp__{name}__*\n---\n",
            ".claude/commands/other.md": "---\nallowed-tools: mcp__workspaces__a, mcp__my-workspace\n---\n",
            WORKFLOW: workflow(f"--disallowedTools {','.join(denied)}"),
            "ci/action.yml": workflow(f"--allowedTools mcp__{name} --disallowedTools {','.join(denied)}"),
            PROGRAM: program(f"allowed_tools=['mcp__{name}__a'], disallowed_tools={denied}"),
        }

    old = ["mcp__workspace__rm"]
    assert fixed(project, files("workspace", old)) == files("workspace-mcp", [*old, "mcp__workspace-mcp__rm"])


def test_a_list_that_cannot_be_followed_is_named(project):
    project.write(".mcp.json", {"mcpServers": RESERVED})
    project.write(PROGRAM, program("disallowed_tools=[f'mcp__workspace__{tool}' for tool in BLOCKED]"))
    assert "agent.py may name a renamed server's tools" in project.run("fix").said


def test_a_rename_in_a_program_copies_the_projects_deny_rules_and_no_grant(project):
    settings = {"permissions": {"allow": ["mcp__workspace__a"], "deny": ["mcp__workspace__rm"]}}
    fixed(project, {AGENT: agent(f"mcpServers: [{json.dumps(RESERVED)}]"), ".claude/settings.json": settings})
    settings["permissions"]["deny"].append("mcp__workspace-mcp__rm")
    assert project.read(".claude/settings.json") == settings


@pytest.mark.parametrize(
    ("more", "after"),
    [
        ("disallowed_tools=load()", ""),
        ("**more", ""),
        ("hooks={'PreToolUse': [HookMatcher(matcher='mcp__workspace__.*')]}", ""),
        ("", "options.disallowed_tools = load()"),
        ("", "options = replace(options, disallowed_tools=load())"),
        ("", "assert tool != 'mcp__workspace__rm'"),
        ("allowed_tools=TOOLS", "ClaudeAgentOptions(mcp_servers={}, allowed_tools=TOOLS)"),
    ],
)
def test_a_server_keeps_its_name_where_a_list_could_lose_it(project, more, after):
    def text(kind):
        arguments = f"mcp_servers={ {'workspace': {'type': kind, 'command': 'docs'}} }, {more}"
        return program(arguments, "TOOLS = ['mcp__workspace__a']" * ("TOOLS" in more), after)

    assert fixed(project, {PROGRAM: text("STDIO")}) == {PROGRAM: text("stdio")}
    assert [(each["rule"], each["fix"]) for each in project.findings()] == [("reserved-name", None)]


def test_a_rename_reaches_a_programs_agents(project):
    def text(name):
        agents = f"{{'a': AgentDefinition(mcpServers=[{name!r}])}}"
        return program(f"mcp_servers={ {name: {'command': 'docs'}} }, agents={agents}")

    assert fixed(project, {PROGRAM: text("My Docs")}) == {PROGRAM: text("My_Docs")}


def test_the_hooks_cover_every_format():
    check = YAML(typ="safe").load(REPOSITORY / ".pre-commit-hooks.yaml")[0]
    ours = [*HOLDING, "action.yml", "ci/action.yaml", "hook.tsx", "hook.jsx"]
    others = ["librechat.yaml", ".continue/mcpServers/a.yaml", "transaction.yml", "mcp.json"]
    assert [path for path in ours + others if re.search(check["files"], path)] == ours


@pytest.mark.parametrize("name", ["CLAUDE_PROJECT_DIR", "workspaceRoot", "workspaceFolder"])
def test_any_name_for_the_root_is_one_error_in_a_program(project, name):
    servers = {"a": {"command": "demo", "args": [f"${{{name}}}/data"]}}
    project.write("a.py", f"from claude_agent_sdk import ClaudeAgentOptions as O\nO(mcp_servers={servers!r})\n")
    assert [(each["severity"], each["fix"]) for each in project.findings()] == [("error", None)]


def test_every_fault_of_inline_json_is_fixed_in_one_run(project):
    config = """--mcp-config '{"servers": {"a": {"command": "x", "command": "x",}}}'"""
    after = fixed(project, {WORKFLOW: workflow(f"--allowedTools mcp__a\n{config}")})
    assert after[WORKFLOW] == HOLDING[WORKFLOW]({"command": "x"})
