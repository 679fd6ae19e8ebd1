"""What the rules do only, or otherwise, when the entry comes from another client."""

from tests.support.entry_tables import URL, bearer, cases, converted, env, http, run

SSE = "https://example.com/sse"
GITHUB = "https://api.githubcopilot.com/mcp/"
BRIDGE = run("npx", "mcp-remote", URL, "--header", "X-Key:${K}", env={"K": "${T}"})

# The entry, what it becomes, and words of the summary.
CONVERTED = {
    "fallback to sse": (http(SSE), http(SSE), "added"),
    "secret": (env(API_KEY="k9f2"), env(API_KEY="${MCP_DEMO_API_KEY}"), "line 6 of .cursor/mcp.json"),
    "secret in json": (run("demo", '{"token":"k9f2"}'), run("demo", '{"token":"${MCP_DEMO_TOKEN}"}'), "MCP_DEMO_TOKEN"),
    "blanked": (bearer("${env:NPM_TOKEN}"), bearer("${MCP_DEMO_NPM_TOKEN}"), "trust example.com"),
    "newly expanded": (env(A="${A}"), env(A="${A}"), "[newly-expanded]"),
    "editor's sign-in": (http(GITHUB), http(GITHUB), "personal access token"),
    "client secret": (
        http(auth={"CLIENT_ID": "a", "CLIENT_SECRET": "k9f2"}),
        http(oauth={"clientId": "a", "callbackPort": 8787}),
        "--client-secret",
    ),
    "watcher": (run("demo", dev={"watch": "*.js"}), run("demo"), "not restarted"),
    "described tools": (http(tools=[{"name": "a"}]), http(), "`tools`"),
    "folder name": (env(A="${workspaceFolderBasename}"), env(A="project"), "[editor-variable]"),
    "bridge that guesses": (BRIDGE, BRIDGE, "--unsafe"),
}

LEFT_OUT = {
    "editor command": (env(A="${command:pick}"), 1, "`${command:pick}`"),
    "plugin root": (run("${CLAUDE_PLUGIN_ROOT}/a"), 1, "[plugin-variable]"),
    "invalid": (run("demo", args=[{}]), 1, "`args[0]` must be a string"),
    "disabled": (run("demo", disabled=True), 0, "--include-disabled"),
    "blocked tools in json": (run("demo", disabledTools=["rm"]), 1, "mcp__demo__rm"),
}

INPUTS = {
    "required": ({}, "${MCP_TEAM_ID}"),
    "default": ({"default": "docs"}, "${MCP_TEAM_ID:-docs}"),
    "password's default": ({"default": "k9f2", "password": True}, "${MCP_TEAM_ID}"),
    "optional": ({"description": "Team (optional)"}, "${MCP_TEAM_ID:-}"),
    "default with a brace": ({"default": "{a}"}, "${MCP_TEAM_ID}"),
}

# Settings that a reader restates as fields or inputs, whose names the user has never seen.
RESTATED = {
    "opencode.json": {
        "mcp": {"demo": {"command": ["demo"], "environment": {"A": "{file:key}"}}},
        "tools": {"demo_rm": False},
    },
    ".gemini/settings.json": {
        "mcpServers": {"demo": run("demo")},
        "mcp": {"excluded": ["demo"]},
        "tools": {"exclude": ["demo__rm"], "allowed": ["demo__ls"]},
    },
}


@cases(CONVERTED)
def test_converted(project, case):
    before, after, words = case
    entry, result = converted(project, before)
    assert (entry, result.code) == (after, 0)
    assert words in result.said
    assert "k9f2" not in result.said


@cases(LEFT_OUT)
def test_left_out(project, case):
    before, code, words = case
    entry, result = converted(project, before)
    assert (entry, result.code) == (None, code)
    assert words in result.said


@cases(INPUTS)
def test_inputs(project, case):
    declared, reference = case
    inputs = [{"id": "team-id", "type": "promptString"} | declared]
    project.write(".vscode/mcp.json", {"servers": {"demo": env(A="${input:team-id}")}, "inputs": inputs})
    result = project.run("convert", "--format", "json")
    assert result.json == {"mcpServers": {"demo": env(A=reference)}}
    assert "`${input:team-id}`" in result.said


def test_check_accepts_the_fallback_that_convert_writes(project):
    project.write(".vscode/mcp.json", {"servers": {"demo": http(SSE)}})
    assert project.run("convert", "--write").code == 0
    assert project.servers() == {"demo": http(SSE)}
    assert project.run("check", "--strict").code == 0


def test_nobody_is_told_to_set_what_the_script_sets(project):
    said = converted(project, run("sh", "-c", "D=/tmp; run ${D} ${E}"))[1].said
    assert "Set E" in said
    assert "Set D" not in said
    assert "- D:" not in said
    assert "Write `$D`, which only the shell expands." in said


def test_unsafe_unwraps_a_bridge_that_guesses(project):
    assert converted(project, BRIDGE, "--unsafe")[0] == http(headers={"X-Key": "${T}"})


def test_secrets_may_be_kept(project):
    assert converted(project, env(API_KEY="k9f2"), "--secrets", "keep")[0] == env(API_KEY="k9f2")


@cases({name: name for name in RESTATED})
def test_messages_name_nothing_that_a_reader_made_up(project, case):
    project.write(case, RESTATED[case])
    said = project.run("convert", "--include-disabled").said
    assert "mcp__demo__rm" in said
    assert [name for name in ("disabledTools", "autoApprove", "`disabled`", "${input:") if name in said] == []
