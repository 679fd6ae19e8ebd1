"""READMEs, install links, commands and URLs as sources."""

import base64
import json
from urllib.parse import quote

import pytest

from tests.support.entry_tables import cases, http, run

NPX = run("npx", "-y", "notes-mcp")
URL = "https://notes.example/mcp"
SECRET = "hq7" + "Zk29vTb41xLm83Qw"


def encoded(data):
    return base64.b64encode(json.dumps(data).encode()).decode()


def fence(data, language="json"):
    return f"```{language}\n{data if isinstance(data, str) else json.dumps(data, indent=2)}\n```\n"


CURSOR = f"cursor://anysphere.cursor-deeplink/mcp/install?name=notes&config={encoded(NPX)}"
VSCODE = "vscode:mcp/install?" + quote(json.dumps({"name": "notes"} | NPX))
CONFIG = fence({"mcpServers": {"notes": NPX}})
TEXTS = {
    "a README": (f"# Notes\n\n{fence('npm i notes-mcp', 'sh')}\n{CONFIG}\n{fence({'url': 'https://a.example'})}", NPX),
    "a chat answer": (f"Sure: add this.\n{CONFIG}Then restart.", NPX),
    "CRLF and a BOM": ("\ufeff" + f"Add this:\n\n{CONFIG}".replace("\n", "\r\n"), NPX),
    "lone carriage returns": (f"Add this:\n\n{CONFIG}".replace("\n", "\r"), NPX),
    "a fence in a quoted list": ("".join(f">    {line}\n" for line in CONFIG.splitlines()), NPX),
    "a fence that is not closed": (CONFIG.removesuffix("```\n"), NPX),
    "a TOML fence": (fence('[mcp_servers.notes]\ncommand = "npx"\nargs = ["-y", "notes-mcp"]', "toml"), NPX),
    "one server for three clients": (f"{CONFIG}[Add]({CURSOR})\n{fence({'servers': {'n': NPX}})}", NPX),
    "a sketch beside the config": (fence('{"mcpServers": {"x": {"command": ...}}}') + CONFIG, NPX),
    "a program beside it": (fence('query({\n  mcpServers: {x: {command: "x"}},\n});', "js") + CONFIG, NPX),
    "other JSON beside it": (fence('{"name": "x", "hooks": [{"command": "x"}]}') + CONFIG, NPX),
    "a Cursor link": (CURSOR, NPX),
    "its web form": (f'<a href="https://cursor.com/en/install-mcp?name=notes&amp;config={quote(encoded(NPX))}">', NPX),
    "its link page": (f"https://cursor.com/link/mcp/install?name=notes&config={quote(encoded(NPX))}", NPX),
    "that page, encoded": (f"[Add](https://cursor.com/link/mcp%2Finstall?name=notes&config={encoded(NPX)})", NPX),
    "a VS Code link": (VSCODE, NPX),
    "its redirect": (f"[x](https://insiders.vscode.dev/redirect?url={quote(VSCODE, safe='')})", NPX),
    "its web page": (f"https://vscode.dev/redirect/mcp/install?name=notes&config={quote(json.dumps(NPX))}", NPX),
    "claude mcp add": ("claude mcp add notes -- npx -y notes-mcp", NPX),
    "without the dashes": ("Run `claude mcp add notes npx -y notes-mcp` once.", NPX),
    "with variables": (
        "$ claude mcp add --env A=1 B=\"$B\" -t stdio notes \\\n  -e 'C=x y' -- demo -e 2 && echo done",
        run("demo", "-e", "2", env={"A": "1", "B": "${B}", "C": "x y"}),
    ),
    "with a header": (
        f'claude mcp add --transport sse notes {URL} --header "Authorization: Bearer $T"',
        http(URL, type="sse", headers={"Authorization": "Bearer ${T}"}),
    ),
    "add-json": (f"claude mcp add-json notes '{json.dumps(NPX, indent=1)}'", NPX),
    "codex mcp add": ("codex mcp add notes --env A=1 -- npx -y notes-mcp", NPX | {"env": {"A": "1"}}),
    "a remote for Codex": (
        f"codex mcp add notes --url {URL} --bearer-token-env-var T",
        http(URL, headers={"Authorization": "Bearer ${T}"}),
    ),
    "code --add-mcp": (f"code --add-mcp '{json.dumps({'name': 'notes'} | NPX)}'", NPX),
    "in double quotes": (f"code --add-mcp {json.dumps(json.dumps({'name': 'notes'} | NPX))}", NPX),
    "a URL": (f"{URL}\n", http(URL)),
}


@cases(TEXTS)
def test_as_an_argument_a_file_and_standard_input(project, case):
    text, entry = case
    project.write("README.md", text)
    for source in ("README.md", "-", text.removeprefix("\ufeff")):
        result = project.run("convert", "--format", "json", "--", source, stdin=text)
        assert (result.code, result.json["mcpServers"]) == (0, {"notes": entry}), source


BAD = {
    "prose": ("Install it and enjoy.", "Expected a config, a Markdown fence"),
    "a broken fence": ("Text.\n" + fence('{"mcpServers": {\n"a": {"command": "x" ;"args": []}}}'), "README.md:4:22"),
    "a cut link": (CURSOR[:-9], "cut short or damaged"),
    "a command with no target": ("claude mcp add notes", "a name, then a command or a URL"),
    "a usage line": ("claude mcp add <name> <command>", "a name, then a command or a URL"),
    "an unknown option": ("claude mcp add --what x notes demo", "`--what`"),
    "an unknown client's link": (f"https://app.example/mcp/install?config={encoded(NPX)}", "an install link of"),
    "a page": ("https://github.com/example/notes", "nothing is fetched"),
}


@cases(BAD)
def test_bad_input_says_what_was_expected(project, case):
    project.write("README.md", case[0])
    result = project.run("convert", "README.md", "--write")
    assert (result.code, case[1] in result.said, list(project.snapshot())) == (2, True, ["README.md"])


def test_several_candidates_are_listed_and_one_is_picked(project):
    project.write("README.md", f"{CONFIG}\nOr: `claude mcp add -t http notes {URL}?key={SECRET}`\n")
    result = project.run("convert", "README.md")
    assert result.code == 2
    assert (
        "--pick N`: 1. line 2, config: notes (npx) 2. line 15, `claude mcp add`: notes (notes.example)" in result.said
    )
    assert project.run("convert", "README.md", "--pick", "3").code == 2
    result = project.run("convert", "README.md", "--pick", "2", "--write")
    assert project.servers() == {"notes": http(URL + "?key=${MCP_NOTES_KEY}")}
    assert SECRET not in result.said


def test_a_pasted_secret_is_not_repeated_in_any_spelling(project):
    config = encoded(NPX | {"env": {"API_KEY": SECRET}})
    result = project.run("convert", f"cursor://anysphere.cursor-deeplink/mcp/install?name=notes&config={config}")
    assert (result.code, SECRET in result.said, config[40:] in result.said) == (0, False, False)


def test_a_command_for_user_scope_goes_there(project):
    assert project.run("convert", "claude mcp add -s user notes -- demo", "--write").code == 0
    assert (project.servers("~/.claude.json"), project.snapshot()) == ({"notes": run("demo")}, {})


@pytest.mark.parametrize("other", [CONFIG, "`claude mcp add notes -- npx -y notes-mcp`"])
@pytest.mark.parametrize(
    "broken",
    [
        '// mcp.json\n{"mcpServers": {"b": {"command": "b", "env": {"KEY": YOUR_KEY}}}}',
        '"b": {"command": "b"; "args": [...]}',
        "[mcp_servers.b]\ncommand = b",
        'mcpServers:\n  b:\n    command: "b',
    ],
)
def test_a_fence_that_does_not_parse_is_listed_among_the_ways(project, broken, other):
    text = f"Add these.\n{fence(broken)}\n{other}"
    result = project.run("convert", "-", "--write", stdin=text)
    assert (result.code, "config: cannot be converted 2." in result.said, project.snapshot()) == (2, True, {})
    assert "error: <stdin>:" in project.run("convert", "-", "--pick", "1", stdin=text).said
    assert project.run("convert", "-", "--pick", "2", "--write", stdin=text).code == 0
    assert project.servers() == {"notes": NPX}
