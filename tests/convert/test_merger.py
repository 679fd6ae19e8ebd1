"""One server in two editors is one server, and a real conflict names its fields."""

import pytest

TOKEN, OTHER = "ghp_" + "Zq7" * 12, "ghp_" + "Xw4" * 12
INPUTS = [{"id": "token", "type": "promptString", "description": "From the API page", "password": True}]


def github(token, *args):
    return {"command": "npx", "args": [*args, "github-server"], "env": {"GITHUB_TOKEN": token}}


def cursor(project, **entries):
    project.write(".cursor/mcp.json", {"mcpServers": entries})


def vscode(project, **entries):
    project.write(".vscode/mcp.json", {"inputs": INPUTS, "servers": entries})


def tokens(project):
    return {name: entry["env"]["GITHUB_TOKEN"] for name, entry in project.servers().items()}


@pytest.mark.parametrize("order", [(".cursor", ".vscode"), (".vscode", ".cursor")])
@pytest.mark.parametrize("value", [TOKEN, "${env:MINE}"])
def test_an_input_matches_a_secret_or_a_reference(project, order, value):
    cursor(project, gh=github(value, "-y"))
    vscode(project, gh=github("${input:token}"))
    result = project.run("convert", *order, "--write")
    assert result.code == 0
    assert "From the API page" in result.said
    assert (tokens(project)["gh"] == "${MINE}") == (value != TOKEN)
    assert [project.run("convert", *sources, "--check").code for sources in (order, order[:1], order[1:])] == [0, 0, 0]


def test_a_renamed_variable_still_matches_and_serves_a_new_server(project):
    cursor(project, gh=github(TOKEN))
    project.write(".mcp.json", {"mcpServers": {"gh": github("${OUR_TOKEN}")}})
    assert project.run("convert", "--check").code == 0
    vscode(project, gh=github("${input:token}"), more=github("${input:token}", "--more"))
    result = project.run("convert", "--write")
    assert tokens(project) == {"gh": "${OUR_TOKEN}", "more": "${OUR_TOKEN}"}
    assert "MCP_TOKEN" not in result.said


def test_a_replaced_server_keeps_its_variable(project):
    cursor(project, gh=github(TOKEN, "--new"))
    project.write(".mcp.json", {"mcpServers": {"gh": github("${OUR_TOKEN}")}})
    project.run("convert", "--write", "--on-conflict", "replace")
    assert project.servers() == {"gh": github("${OUR_TOKEN}", "--new")}


def test_a_new_server_never_gets_the_variable_of_another_secret(project):
    project.write(".mcp.json", {"mcpServers": {"gh": github("${MCP_TOKEN}")}})
    cursor(project, gh=github(TOKEN))
    vscode(project, other=github("${input:token}", "--other"))
    project.run("convert", "--write")
    assert tokens(project) == {"gh": "${MCP_TOKEN}", "other": "${MCP_TOKEN_2}"}
    assert project.run("convert", "--check").code == 0


def test_two_secrets_for_one_server_are_pointed_out(project):
    cursor(project, gh=github(TOKEN))
    vscode(project, gh=github(OTHER))
    result = project.run("convert")
    assert (result.code, "with another secret" in result.said) == (0, True)


@pytest.mark.parametrize(
    ("ours", "theirs", "field"),
    [
        (github("${env:MCP_DEV}"), github("${MCP_PROD}"), "env.GITHUB_TOKEN"),
        (github(TOKEN), github("${T}/x"), "env.GITHUB_TOKEN"),
        (github(TOKEN), github("${T}", "--read-only"), "args"),
        ({"command": "uvx", "args": ["-y", "a"]}, {"command": "uvx", "args": ["a"]}, "args"),
        ({"command": "npx", "args": ["a", "-y"]}, {"command": "npx", "args": ["a"]}, "args"),
        ({"url": f"https://a.test/?key={TOKEN}"}, {"type": "http", "url": "https://b.test/?key=${K}"}, "url"),
    ],
)
def test_a_real_conflict_names_the_field(project, ours, theirs, field):
    cursor(project, a=ours)
    project.write(".mcp.json", {"mcpServers": {"a": theirs}})
    result = project.run("convert")
    assert (result.code, f"differs in `{field}`." in result.said, TOKEN in result.said) == (1, True, False)


def test_a_masked_field_is_named(project):
    project.write("~/.claude.json", {"mcpServers": {"gh": github(OTHER)}})
    cursor(project, gh=github(TOKEN))
    said = project.run("convert", "--scope", "user", ".cursor").said
    assert "env.GITHUB_TOKEN holds another secret" in said
    assert TOKEN not in said and OTHER not in said


def test_a_conflict_prints_no_wrapper(project):
    cursor(project, a={"command": "a", "envFile": "one.env"})
    project.run("convert", "--write", "--paths", "portable")
    cursor(project, a={"command": "a", "envFile": "two.env"})
    said = project.run("convert", "--paths", "portable").said
    assert "differs in `envFile`." in said
    assert "exec" not in said


@pytest.mark.parametrize("scope", ["project", "local", "user"])
def test_secrets_env_holds_at_every_scope(project, scope):
    cursor(project, gh=github(TOKEN))
    result = project.run("convert", ".cursor", "--scope", scope, "--secrets", "env", "--format", "json")
    assert result.json["mcpServers"]["gh"] == github("${MCP_GH_GITHUB_TOKEN}")


def test_one_secret_used_twice_gets_one_name(project):
    cursor(project, a=github(TOKEN), b=github(TOKEN, "--b"), c=github(OTHER, "--c"))
    project.run("convert", "--write")
    a, b, c = tokens(project).values()
    assert a == b != c
