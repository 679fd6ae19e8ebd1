"""Pasted commands that add servers."""

import pytest

from tests.support.entry_tables import cases, http, run

URL = "https://notes.example/mcp"
ADD = "claude mcp add a -- demo"
OTHER = "claude mcp add b -- other"
ONE = {"a": run("demo")}
BOTH = ONE | {"b": run("other")}


def only(*args, **fields):
    return {"a": run("demo", *args, **fields)}


READ = {
    "&&": (f"{ADD} && {OTHER}", BOTH),
    "a semicolon": (f"{ADD};{OTHER}", BOTH),
    "lines with CRLF": (f"\ufeff# Don't skip\r\n{ADD}\r\nclaude mcp add b \\\r\n  -- other\r\n", BOTH),
    "two clients": (f"{ADD}\ncodex mcp add b -- other", BOTH),
    "a script": (f"#!/bin/sh\nset -e\nclaude mcp remove a || true\n{ADD}\n{OTHER} &\nclaude mcp list", BOTH),
    "a transcript": (f"me@box:~/x$ {ADD}\nAdded stdio MCP server a (it's local)\n$ {OTHER}\n\u2713 Done", BOTH),
    "prose around": (f"Here's how:\n\n1. {ADD}\n2. Then: {OTHER}\n\nThat's all.", BOTH),
    "a fence": (f"# It's easy\n\nUse claude mcp add for it:\n\n```sh\n$ {ADD}\n$ {OTHER}\n```\nIt's done.", BOTH),
    "a quoted fence": ("> ```sh\n> claude mcp add a \\\n>   -- demo\n> ```\n", ONE),
    "a usage line beside": (f"```\nclaude mcp add [options] <name> <command>\n```\n```\n{ADD}\n```", ONE),
    "one in the same block": (f"claude mcp add <name> <command> [args...]\n{ADD}\n\n---\n", ONE),
    "a space after the backslash": ("claude mcp add a \\ \n  -- demo", ONE),
    "one server for several clients": (f"{ADD}\ngemini mcp add a demo\namp mcp add a -- demo", ONE),
    "HTML": ("<p>Run <code>claude mcp add a -- demo &amp;&amp; echo ok</code>.</p>", ONE),
    "a second prompt": ("$ claude mcp add a \\\n> -- demo", ONE),
    "PowerShell": ("PS C:\\x> claude.exe mcp add a `\n  -e A=$env:B -- demo", only(env={"A": "${B}"})),
    "redirections": (f"{ADD} 2>/dev/null x >>log 2>&1 | tee out # it's done", only("x")),
    "placeholders": (f"{ADD} --user <name> --readonly <a dir>", only("--user", "<name>", "--readonly", "<a dir>")),
    "a variable that is set": (f"export V=1\nW='x y'; {ADD} $V $W \"$W\"", only("1", "x", "y", "x y")),
    "a variable for the client alone": (f"V=1 {ADD} $V", only("${V}")),
    "a default": (f"{ADD} ${{V:-x y}} a:$V/b", only("${V:-x y}", "a:${V}/b")),
    "the home": (f"{ADD} ~/x", only("${HOME}/x")),
    "a pattern in a value": (f"{ADD} --only=* '*'", only("--only=*", "*")),
    "dashes": ("claude mcp add a \u2013e A=1 \u2013 demo \u2014all", only("--all", env={"A": "1"})),
    "curly quotes": ("claude\u00a0mcp\u00a0add a -- demo \u201cx y\u201d \u2018z\u2019", only("x y", "z")),
    "typography in quotes": (f"{ADD} '\u2013 \u201cx\u201d'", only("\u2013 \u201cx\u201d")),
    "a runner before": ("sudo npx -y @anthropic-ai/claude-code mcp add a -eA=1 -tstdio demo", only(env={"A": "1"})),
    "cd before a package": ("cd x && claude mcp add a -- npx -y p", {"a": run("npx", "-y", "p")}),
    "cd in a subshell": (f"(cd x && make); {ADD}", ONE),
    "Codex after the program": ("codex mcp add a demo --env A=1", only("--env", "A=1")),
    "Codex's client": (f"codex mcp add a --url {URL} --oauth-client-id i", {"a": http(URL, oauth={"clientId": "i"})}),
    "Gemini's type": (f"gemini mcp add --type sse a {URL}", {"a": http(URL, type="sse")}),
    "Gemini's variables": ("gemini mcp add a demo -e 'A=$B' --port 3", only("--port", "3", env={"A": "${B}"})),
    "Copilot": ("copilot mcp add a --tools '*' --env A=1 --json -- demo", only(env={"A": "1"})),
    "OpenCode": (f"opencode mcp add a --url {URL} --header X-A=b:c", {"a": http(URL, headers={"X-A": "b:c"})}),
    "an editor": (
        """code --add-mcp '{"name":"a","command":"demo"}' --add-mcp '{"name":"b","command":"other"}'""",
        BOTH,
    ),
}


@cases(READ)
def test_commands_are_read_as_a_shell_would(project, case):
    text, servers = case
    result = project.run("convert", "-", "--format", "json", stdin=text)
    assert result.code == 0, result.said
    assert result.json["mcpServers"] == servers


COMPUTED = "Only a running shell"
REFUSED = {
    "a substitution": ("claude mcp add a -e T=$(cat f) -- demo", COMPUTED),
    "one in quotes": (f'{ADD} "$(cat "a b")"', COMPUTED),
    "backticks": (f"{ADD} `pwd`/x", COMPUTED),
    "through a variable": (f"T=$(cat f)\n{ADD} $T", COMPUTED),
    "a variable that may be set": (f"if x; then T=1; fi\n{ADD} $T", COMPUTED),
    "the directory": (f"{ADD} $PWD", COMPUTED),
    "a pattern": (f"{ADD} *.db", COMPUTED),
    "braces": (f"{ADD} {{a,b}}", COMPUTED),
    "a script's argument": (f'{ADD} "$1"', COMPUTED),
    "a process": (f"{ADD} <(echo x)", COMPUTED),
    "a computed cd": (f"cd $(mktemp -d) && {ADD}", "which directory"),
    "a loop": ("for n in a c; do claude mcp add $n -- demo; done", "a loop"),
    "an open quote": (f"{ADD} 'x", "not closed"),
    "a bare ampersand": (f"claude mcp add a {URL}?a=1&b=2", "in quotes"),
    "a version range": (f"{ADD} pkg>=1.0", "in quotes"),
    "a lost backslash": (f"{ADD}\n  --readonly", "The next line"),
    "a remark after the backslash": (f"{ADD} \\ # why\n  x", "its very end"),
    "inside another command": (f"ssh box '{ADD}'", "another command"),
    "inside a sentence": (f"Now run {ADD} and restart.", "other text"),
    "an unknown client": ("what mcp add a -- demo", "not known"),
    "a header with no quotes": (f"claude mcp add -t http a {URL} -H Authorization: Bearer x", "one URL"),
    "whose option": ("claude mcp add a docker run -e A=1 image", "the container's"),
    "a transport": ("claude mcp add -t pipe a demo", "one of stdio"),
    "no target": ("claude mcp add a", "a command or a URL"),
    "no entry": ("claude mcp add-json a '[]'", "cannot be converted"),
}


@cases(REFUSED)
def test_no_server_is_written_if_one_cannot_be_read(project, case):
    text, reason = case
    result = project.run("convert", f"{OTHER}\r\n{text}", "--write")
    assert (result.code, project.snapshot()) == (2, {})
    assert reason in result.said
    assert f":{2 + text.startswith(('T=', 'if '))}:" in result.said


def test_a_refused_block_is_listed_among_the_ways(project):
    project.write("README.md", f"```\n{ADD} $(pwd)\n```\n\n```\n{OTHER}\n```\n")
    assert "1. line 2, command: cannot be converted 2. line 6" in project.run("convert", "README.md").said
    assert COMPUTED in project.run("convert", "README.md", "--pick", "1").said
    assert project.run("convert", "README.md", "--pick", "2", "--write").code == 0
    assert project.servers() == {"b": run("other")}


def test_commands_for_one_name_are_alternatives(project):
    text = f"{ADD}\n# or\nclaude mcp add -t http a {URL}\n{OTHER}"
    assert "2 ways" in project.run("convert", text).said
    assert project.run("convert", text, "--pick", "2", "--write").code == 0
    assert project.servers() == BOTH | {"a": http(URL)}


def test_cd_says_where_a_relative_path_starts(project):
    project.write("tools/server.js", "")
    assert project.run("convert", "cd tools && claude mcp add a -- node server.js", "--write").code == 0
    assert "tools" in str(project.servers())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{ADD} --token <token> --readonly", "placeholder"),
        (f"export REGION=eu; {ADD}", "sets REGION"),
        (f"REGION=eu {ADD}", "sets REGION"),
        (f"{ADD} \u2013all", "typographic"),
        (f"{ADD}; claude mcp add -s user b other", "all your projects"),
        (f"codex mcp add a --url {URL} --oauth-client-secret hq7Zk29vTb41", "client secret"),
        ("gemini mcp add a demo --include-tools read,list", "read"),
        ("copilot mcp add a --tools read -- demo", "read"),
    ],
)
def test_what_is_guessed_or_not_kept_is_said(project, text, words):
    result = project.run("convert", text)
    assert words in result.said
    assert "hq7Zk29vTb41" not in result.said + result.out


def test_excluded_tools_become_deny_rules(project):
    assert project.run("convert", "gemini mcp add a demo x --exclude-tools drop,wipe purge", "--write").code == 0
    assert project.servers() == only("x")
    settings = str(project.snapshot())
    assert all(f"mcp__a__{tool}" in settings for tool in ("drop", "wipe", "purge"))


@pytest.mark.parametrize(("path", "code"), [("C:/t/x.cmd", 0), ("c:\\t/x.cmd", 0), ("C:/t/y.cmd", 1)])
def test_a_windows_path_is_the_same_with_either_separator(project, path, code):
    project.write(".mcp.json", {"mcpServers": {"a": run("C:\\t\\x.cmd", "--in=D:\\data")}})
    before = project.snapshot()
    result = project.run("convert", f"claude mcp add a -- {path} --in=D:/data", "--write")
    assert (result.code, project.snapshot()) == (code, before)
