"""`mcpServers` in TypeScript and JavaScript programs that use the Agent SDK."""

import pytest

from tests.support.scripts import versions

IMPORT = 'import { query, type Options } from "@anthropic-ai/claude-agent-sdk";\n'
URL = 'url: "https://a.example/mcp"'


def program(options, before=""):
    return f'{IMPORT}{before}for await (const m of query({{ prompt: "é🙂", options: {options} }})) {{}}\n'


FIXED = {
    "inline.ts": program(f'{{ mcpServers: {{ a: {{ {URL}[[|, type: "http"]] }} }} }}'),
    "layout.ts": program(
        "{\n  mcpServers: {\n    // Why it is here.\n    a: {\n"
        "      type: [['streamableHttp'|'http']] as const, /* sic */\n      url: 'https://a.example/mcp',\n"
        "      headers: { Authorization: `Bearer ${token}` },\n    },\n    own: createSdkMcpServer({ name }),\n"
        "    ...more,\n  },\n}"
    ),
    "constant.ts": program("{ mcpServers }", f'const mcpServers = {{ a: {{ {URL}[[|, type: "http" as const]] }} }};\n'),
    "constant.mjs": program("{ mcpServers: { a } }", f'const a = {{ {URL}[[|, type: "http"]] }};\n'),
    "typed.ts": f"{IMPORT}export const build = (): Options => "
    f'({{ mcpServers: {{ a: {{ {URL}[[|, type: "http"]] }} }} }});\n',
    "spread.ts": program(
        "{ ...base }", f'const base = {{ mcpServers: {{ a: {{ {URL}[[|, type: "http" as const]] }} }} }};\n'
    ),
    "require.cjs": "const sdk = require('@anthropic-ai/claude-agent-sdk');\n"
    "const options = { mcpServers: { a: { command: 'demo', args: ['--port', [[80|'80']] ] } } };\n"
    "sdk.query({ prompt, options });\n",
    "variable.ts": program('{ mcpServers: { a: { command: "demo", env: { K: [[`\\${env:K}`|"${K}"]] } } } }'),
    "renamed.ts": program(
        '{\n  mcpServers: { [[workspace|"workspace-mcp": workspace]] },\n'
        '  allowedTools: ["Read", "[[mcp__workspace__x|mcp__workspace-mcp__x]]" ],\n}',
        'const workspace = { command: "demo" };\n',
    ),
}
SILENT = {
    "computed.ts": program(
        "{ mcpServers: { a: { command: process.execPath, args: [script] }, [name]: {}, b: load() } }"
    ),
    "changed_later.ts": program(
        "{ mcpServers }", f'const mcpServers = {{ a: {{ {URL} }} }};\nmcpServers.a.type = "http";\n'
    ),
    "reassigned.ts": program("{ mcpServers }", f"let mcpServers = {{ a: {{ {URL} }} }};\n"),
    "shadowed.ts": f"{IMPORT}const a = {{ {URL} }};\n"
    f"const run = (a) => query({{ options: {{ mcpServers: {{ a }} }} }});\n",
    "other_config.ts": f"{IMPORT}write({{ options: {{ mcpServers: {{ a: {{ {URL} }} }} }} }});\n",
    "other_query.ts": f'import {{ tool }} from "@anthropic-ai/claude-agent-sdk";\n'
    f"query({{ options: {{ mcpServers: {{ a: {{ {URL} }} }} }} }});\n",
    "agents.ts": program('{ agents: { a: { description: "d", prompt: "p", mcpServers: ["a"] } } }'),
}
NO_FIX = {
    "shared.ts": (
        program(
            '{ mcpServers: { a: { type: T, url: "https://a.example" } } }', 'const T = "streamableHttp";\nlog(T);\n'
        ),
        "also used elsewhere",
    ),
    "guarded.ts": (
        program('{ mcpServers: { workspace: { command: "demo" } } }', "const guard = /mcp__workspace__.*/;\n"),
        "cannot be changed",
    ),
    "blocked_outside.ts": (
        program(
            '{ ...base, disallowedTools: ["mcp__workspace__rm"] }', "const base = { mcpServers: { workspace: W } };\n"
        )
        + 'const W = { command: "demo" };\n',
        "cannot be changed",
    ),
    "list.ts": (program('{ mcpServers: [{ command: "demo" }] }'), "takes `mcpServers` as an object"),
    "broken.ts": (program("{ mcpServers: { a: } "), "Its servers were not checked"),
}


@pytest.mark.parametrize("name", FIXED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_a_server_is_fixed_and_all_else_stays(project, name, newline):
    before, after = versions(FIXED[name].replace("\n", newline))
    project.write(name, before)
    project.run("fix", "--write")
    assert project.text(name) == after
    assert project.findings() == []


@pytest.mark.parametrize("name", SILENT)
def test_what_cannot_be_known_is_left_alone(project, name):
    project.write(name, SILENT[name])
    assert project.findings() == []


@pytest.mark.parametrize("name", NO_FIX)
def test_no_fix_is_guessed(project, name):
    text, reason = NO_FIX[name]
    project.write(name, text)
    [finding] = project.findings()
    assert (reason in finding["message"], finding["fix"]) == (True, None), finding


def test_a_rename_in_the_project_reaches_a_program(project):
    project.write(".mcp.json", {"mcpServers": {"workspace": {"command": "demo"}}})
    before, after = versions(program('{ disallowedTools: ["mcp__workspace__rm"[[|, "mcp__workspace-mcp__rm"]] ] }'))
    project.write("src/agent.ts", before)
    project.run("fix", "--write")
    assert project.text("src/agent.ts") == after


def test_a_secret_is_found_and_never_shown(project):
    secret = "Zq8vL2mX9rT4" + "kW7pB3nH6dF1"
    project.write("a.ts", program(f"{{ mcpServers: {{ a: {{ command: 'demo', env: {{ API_KEY: '{secret}' }} }} }} }}"))
    project.track()
    assert project.rules() == ["literal-secret"]
    assert secret not in project.run("check").said + project.run("fix", "--unsafe").said


def test_convert_takes_the_written_out_servers(project):
    project.write("a.ts", program('{ mcpServers: { a: { command: "demo" }, b: make() } }'))
    result = project.run("convert", "a.ts", "--write")
    assert (list(project.servers()), "computed-entry" in result.said) == (["a"], True)
