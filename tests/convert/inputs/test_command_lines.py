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
    "a client as the server": ("claude mcp add a -- claude mcp serve", {"a": run("claude", "mcp", "serve")}),
    "an autolink": (f"claude mcp add -t http a <{URL}>", {"a": http(URL)}),
    "a Markdown link": (f"claude mcp add -t http a [{URL}]({URL})", {"a": http(URL)}),
    "a link as a value": (f"{ADD} --api=<{URL}>", only(f"--api={URL}")),
    "PowerShell's call": (f"& {ADD}\nPS C:\\x> & {OTHER}", BOTH),
    "a remark's signs in quotes": (f"{ADD} '//' '(x)' \"a \u2190 b\" # (it) // is", only("//", "(x)", "a \u2190 b")),
    "an unknown switch": ("claude mcp add a -- docker run -i --x i", {"a": run("docker", "run", "-i", "--x", "i")}),
    "the same server as JSON": (f'{ADD}\n{{"mcpServers": {{"a": {{"command": "demo"}}}}}}', ONE),
    "JSON on its own line": ('claude mcp add-json a \'\n{"command": "demo"}\'', ONE),
    "an indented block": (f"Run:\n\n    {ADD}\n    npm install\n", ONE),
    "a list's item": (f"1. {ADD}\n   npm install\n", ONE),
    "a runner before the dashes": ("claude mcp add a npx -- -y p", {"a": run("npx", "-y", "p")}),
    "a program before the dashes": ("claude mcp add a demo -- --all", only("--all")),
    "what only looks unfinished": (f"{ADD} [::1] '[a-z]' x%CD%B0", only("[::1]", "[a-z]", "x%CD%B0")),
    "PowerShell's variables": (f'$V = "x y"\n$w="$v\\z"; $n = 3\n{ADD} $v "$W" $n', only("x y", "x y\\z", "3")),
    "its environment": (f"$env:V = 'x'\n{ADD} $env:V", only("x")),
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
    "a runner with no image": ("claude mcp add a -- docker run -i --rm", "`docker run` is given nothing"),
    "a runner with no package": ("claude mcp add a -- npx -y\na-mcp", "`npx` is given nothing"),
    "an indented word": (f"{ADD}\n  stdio", "The next line"),
    "an indented variable": (f"{ADD} -e\n  A=1", "The next line"),
    "a wrapped package": (f"{ADD}\n@scope/a-mcp", "The next line"),
    "a wrapped path": (f"{ADD}\n/home/me/docs", "The next line"),
    "a wrapped Windows path": (f"{ADD}\nC:\\Users\\me", "The next line"),
    "a wrapped URL": (f"{ADD}\n{URL}", "The next line"),
    "a wrapped number": (f"{ADD} --port\n8080", "The next line"),
    "a backslash too many": (f"{ADD} \\\nclaude mcp add c -- demo", "second command"),
    "two on a line": (f"{ADD} codex mcp add c -- demo", "second command"),
    "another verb behind": (f"{ADD} \\\nclaude mcp list", "second command"),
    "a mistyped mcp": ("claude mpc add c demo", "Expected `mcp add`"),
    "one with a capital": ("Claude mpc add c -- demo", "Expected `mcp add`"),
    "a mistyped add": ("codex mcp ad c demo", "Expected `mcp add`"),
    "another verb": ("claude mcp install c -- demo", "Expected `mcp add`"),
    "a link with a title": (f"claude mcp add -t http a [the server]({URL})", "Markdown link"),
    "slashes": (f"{ADD} // adds server a", "begin at `//`"),
    "an arrow": (f"{ADD}   \u2190 run this first", "remark"),
    "a typed arrow": (f"{ADD} <- run this first", "begin at `<-`"),
    "a dash": (f"{ADD} \u2014 adds it", "remark"),
    "brackets": (f"{ADD} (requires Node 18)", "begin at `(`"),
    "a placeholder for the name": ("claude mcp add <name> -- demo", "name is a placeholder"),
    "a greedy option": ("gemini mcp add --exclude-tools rm,del a npx a-mcp", "`--exclude-tools` takes every"),
    "one before an option": ("gemini mcp add --include-tools ls a npx -y a-mcp", "`--include-tools` takes every"),
    "one before the dashes": ("gemini mcp add --exclude-tools rm a -- npx a-mcp", "`--exclude-tools` takes every"),
    "a key twice": ("""claude mcp add-json a '{"command": "x", "command": "y"}'""", "`command` two values"),
    "a word before the dashes": ("claude mcp add my server -- npx -y p", "between the name and `--`"),
    "optional arguments": (f"{ADD} [directory ...]", "left out"),
    "an optional flag": (f"{ADD} [--port 80]", "left out"),
    "cmd's directory": (f'{ADD} --dir "%CD%\\data"', COMPUTED),
    "PowerShell's directory": (f"{ADD} ${{pwd}}", COMPUTED),
    "what PowerShell computes": (f"$d = Get-Location; {ADD} $d", COMPUTED),
    "what it appends": (f"$d = 'a'; $d += 'b'; {ADD} $d", COMPUTED),
    "no entry": ("claude mcp add-json a '[]'", "cannot be converted"),
}


@cases(REFUSED)
def test_no_server_is_written_if_one_cannot_be_read(project, case):
    text, reason = case
    result = project.run("convert", f"{OTHER}\r\n{text}", "--write")
    assert (result.code, project.snapshot()) == (2, {})
    assert reason in result.said
    assert f":{2 + text.startswith(('T=', 'if '))}:" in result.said


@pytest.mark.parametrize(
    "line",
    [
        *("npm install", "claude mcp list", "  claude mcp get a", "/mcp", "./install.sh", "export A=/x/y", "Done."),
        *("then restart it", "  Then restart Claude Code.", "See https://a.example/docs", "[Docs](https://a.example)"),
        "Claude MCP and Cursor both work.",
        *("</details>", "- one/two", "  # a/b", "# claude mpc add b demo", "claude plugin marketplace add a/b"),
        *("""curl -d '{"url": "x"}' localhost""", "claude mcp add-from-claude-desktop -s user", "me@box:~/x$ ls"),
    ],
)
def test_an_ordinary_line_may_follow(project, line):
    assert project.run("convert", "-", "--write", stdin=f"{ADD}\n{line}\n").code == 0
    assert project.servers() == ONE


@pytest.mark.parametrize(
    "config",
    [
        '{"mcpServers":{"b":{"command":"npx","args":["b"]}}}',
        '\n"b": {\n  "command": "other"\n}',
        'Or: {"mcpServers": {"b": {"command": ; }}}',
        '[mcp_servers.b]\ncommand = "other"',
        "mcpServers:\n  b:\n    command: other",
    ],
)
@pytest.mark.parametrize("form", ["{}\n{}", "```\n{}\n{}\n```", "```\n{}\n```\n{}"])
def test_a_config_beside_a_command_is_one_more_way(project, form, config):
    result = project.run("convert", "-", "--write", stdin=form.format(ADD, config))
    assert (result.code, "2 ways" in result.said, project.snapshot()) == (2, True, {})


@pytest.mark.parametrize(
    "text",
    [
        'claude mcp add a -e DB_PASSWORD="Tr0ub4dor$Xk29vLq" -- demo',
        'claude mcp add a -e DB_PASSWORD="$Xk29vLq!Tr0ub4dor" -- demo',
        'P="Tr0ub4dor$XK29"; claude mcp add a -e DB_PASSWORD=$P -- demo',
        f"{ADD} --password Tr0ub4dor$Xk29vLq",
        f"{ADD} postgres://me:Tr0ub4dor$Xk29vLq@db/x",
        f'claude mcp add -t http a {URL} -H "Authorization: Bearer Tr0ub4dor$Xk29vLq"',
        "gemini mcp add a demo -e 'DB_PASSWORD=Tr0ub4dor$XK29'",
    ],
)
def test_a_dollar_inside_a_secret_is_refused_and_not_shown(project, text):
    result = project.run("convert", "-", "--write", stdin=text)
    assert (result.code, "inside a secret" in result.said, project.snapshot()) == (2, True, {})
    assert not any(half in (result.said + result.out).lower() for half in ("tr0ub", "xk29"))


@pytest.mark.parametrize(
    "word",
    [
        *(
            "DB_PASSWORD='Tr0ub4dor$Xk29vLq'",
            "API_KEY=sk-${REST}",
            "API_KEY=$key",
            "AUTH=$USER:$PASS",
            "DIR=data_$user",
        ),
        *("CREDENTIALS=$HOME/.config/x", "DB=postgres://$user:$pass@db/x", '"AUTHORIZATION=Bearer $token"'),
    ],
)
def test_a_whole_secret_or_a_plain_variable_is_read(project, word):
    result = project.run("convert", "-", "--write", stdin=f"claude mcp add a -e {word} -- demo")
    assert (result.code, "Xk29" in result.said + result.out + str(project.snapshot())) == (0, False)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("export TOKEN=hq7Zk29vTb41\nclaude mcp add a -e TOKEN=$TOKEN -- demo", 1),
        ("claude mcp add a \\\n -e TOKEN=hq7Zk29vTb41 -- demo", 2),
    ],
)
def test_a_secret_is_said_to_be_where_it_is_spelled_out(project, text, line):
    assert f"it is on line {line} " in project.run("convert", "-", stdin=text).said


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
        ("claude mcp add my server -- demo", "although `--` follows"),
        (f"$env:REGION = 'eu'; {ADD}", "sets REGION"),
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


@pytest.mark.parametrize(
    ("words", "code"),
    [("~/My Old Notes/a.db", 2), ("--db=~/x --in=$HOME/My Old Notes", 2), ('"$HOME/My Old Notes"', 0), ("~/My Own", 0)],
)
def test_a_path_that_a_space_splits_is_refused(project, words, code):
    project.write("~/My Old Notes/a.db", "")
    result = project.run("convert", "-", stdin=f"{ADD} {words}")
    assert (result.code, "Put that path in quotes" in result.said) == (code, bool(code))
