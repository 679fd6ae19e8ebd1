"""`check` and `fix` on an entry's fields, values, command line and variables."""

from tests.support.entry_tables import (
    URL,
    assert_fixed,
    assert_left_alone,
    assert_only_reported,
    bearer,
    cases,
    env,
    http,
    run,
)

SSE = "https://example.com/sse"
TOKEN = "ghp_" + "a1B2" * 9

LEFT_ALONE = {
    "bare command": run("demo"),
    "empty url": http(""),
    "streamable-http": http(type="streamable-http"),
    "sse": http(SSE, type="sse"),
    "websocket": http("wss://example.com/sse", type="ws"),
    "http on an sse path": http(SSE),
    "sse inside a word": http("https://example.com/classe"),
    "url from a variable": http("${BASE:-https://example.com}/mcp"),
    "escapes in a url": http(URL + "?a=x%2CDOCS%2Cy&b=%E2%80%AFA"),
    "odata query": http(URL + "?$filter=a&$TOP=3"),
    "oauth": http(oauth={"clientId": "abc", "callbackPort": 8080, "scopes": "read write"}),
    "headers helper is shell code": http(headersHelper="$HOME/bin/headers $(id -u)"),
    "metadata": run("demo", description="x", gallery=True, version="1", disabled=False, autoApprove=[], _note="x"),
    "transport that repeats type": http(transport="streamable-http"),
    "transport stdio": run("demo", transport="stdio"),
    "second spelling that agrees": http(serverUrl=URL),
    "one second": run("demo", timeout=1000),
    "program files": run("C:\\Program Files\\nodejs\\node.exe"),
    "application bundle": run("/Applications/My App.app/Contents/MacOS/My App"),
    "folder named after a launcher": run("/opt/node tools/bin/server"),
    "space in a default": run("${SERVER:-/opt/my server}"),
    "cmd wrapper": run("cmd", "/c", "npx", "demo"),
    "drive as an argument": run("demo", "C:/", "D:/"),
    "empty argument": run("demo", "--prefix", ""),
    "lines inside a value": env(PROMPT="one\ntwo\xa0three"),
    "docker -e": run("docker", "run", "-i", "-e", "URL=x", "demo"),
    "podman -e after the image": run("podman", "run", "-i", "demo", "-e", "URL=x"),
    "docker -t of the server": run("docker", "run", "-i", "demo", "-t", "stdio"),
    "docker --interactive": run("docker", "run", "--interactive=true", "--rm", "demo"),
    "docker attached values": run("docker", "run", "-p8080:80", "-i", "-eTZ", "-uroot", "demo"),
    "docker switch ahead of a value": run("docker", "run", "-ie", "TZ", "demo"),
    "docker unknown switch": run("docker", "run", "--some-new-switch", "-i", "demo"),
    "docker gateway": run("docker", "mcp", "gateway", "run"),
    "-e of a launcher": run("npx", "dotenv-cli", "-e", "A=b", "--", "demo"),
    "variables": env(A="${A}", B="${B:-x}", C="${C:-}"),
    "shell script": run("sh", "-c", 'T=$(print-token) exec demo "$HOME" ${X%/}'),
    "login shell": run("/bin/bash", "-l", "-c", "exec demo $T"),
    "script in a container": run("docker", "run", "-i", "demo", "sh", "-c", "demo $T"),
    "inline code": run("node", "-e", "run(`${process.pid}`, $X)"),
    "cmd expands percent": run("cmd", "/c", "demo", "%APPDATA%\\x"),
    "price, pattern and date": run("demo", "$5", "^a$", "%Y%m%d", "$.items"),
    "dollar inside a word": env(SALT="ab$CD", SEED="x9!$KQ2"),
    "credential for a program": env(KEY="${ANTHROPIC_API_KEY}"),
    "credential that is not blanked": bearer("${GITHUB_TOKEN}"),
    "facts about secrets": env(TOKEN_URL=URL, MAX_TOKENS="4096", API_KEY="", KEY_FILE="/etc/key.pem"),
    "bridge with a guessed transport and a port": run("npx", "mcp-remote", URL, "3334"),
    "bridge behind a proxy": run("npx", "mcp-remote", URL, "--transport", "http-only", env={"HTTPS_PROXY": URL}),
    "bridge that publishes": run("npx", "supergateway", "--stdio", "demo"),
    "npm's mcp-proxy": run("npx", "mcp-proxy", URL),
}

REMOTE = ("npx", "-y", "mcp-remote@latest", URL)
FIXED = {
    "untyped url": ("missing-type", {"url": URL}, http()),
    "untyped sse": ("missing-type", {"url": SSE + "/?a=1"}, http(SSE + "/?a=1", type="sse")),
    "untyped websocket": ("missing-type", {"url": "ws://localhost:1"}, http("ws://localhost:1", type="ws")),
    **{
        f"type {kind}": ("unknown-type", http(type=kind), http())
        for kind in ("streamableHttp", "streamable_http", "HTTP", "Streamable HTTP", "remote", None)
    },
    "type local": ("unknown-type", run("demo", type="local"), run("demo", type="stdio")),
    "type STDIO": ("unknown-type", run("demo", type="STDIO"), run("demo", type="stdio")),
    "stdio with a url": ("wrong-transport", http(type="stdio"), http()),
    "http with a ws url": ("wrong-transport", http("wss://example.com"), http("wss://example.com", type="ws")),
    "transport key": ("foreign-field", {"url": URL, "transport": "sse"}, http(type="sse")),
    "transport object": ("foreign-field", {"transport": http(type="streamableHttp")}, http()),
    "serverUrl": ("foreign-field", {"serverUrl": URL}, http()),
    "httpUrl on an sse path": ("foreign-field", {"httpUrl": SSE}, http(SSE)),
    "letter case": ("foreign-field", {"Command": "demo", "Args": ["a"]}, run("demo", "a")),
    "command object": ("foreign-field", {"command": {"path": "demo", "args": ["a"]}}, run("demo", "a")),
    "two spellings of env": ("foreign-field", env(A="1") | {"environment": {"B": "2"}}, env(A="1", B="2")),
    "two foreign spellings": ("foreign-field", run("demo", envs={"A": "1"}, environment={"B": "2"}), env(A="1", B="2")),
    "empty args beside arguments": ("foreign-field", run("demo", args=[], arguments=["a"]), run("demo", "a")),
    "headers three ways": (
        "foreign-field",
        http(http_headers={"A": "1"}, env_http_headers={"B": "B"}, bearer_token_env_var="T"),
        http(headers={"A": "1", "B": "${B}", "Authorization": "Bearer ${T}"}),
    ),
    "cursor auth": (
        "foreign-field",
        http(auth={"CLIENT_ID": "abc", "scopes": ["a", "b"]}),
        http(oauth={"clientId": "abc", "scopes": "a b", "callbackPort": 8787}),
    ),
    "numbers in args": ("wrong-value-type", run("demo", 80, True, 1.5), run("demo", "80", "true", "1.5")),
    "values in env": ("wrong-value-type", env(A=1, B=False, C=None), env(A="1", B="false")),
    "number in headers": ("wrong-value-type", http(headers={"V": 2}), http(headers={"V": "2"})),
    "null fields": ("wrong-value-type", run("demo", args=None, env=None, timeout=None), run("demo")),
    "command list": ("wrong-value-type", {"command": ["demo", "a"], "args": ["b"]}, run("demo", "a", "b")),
    "args one word": ("wrong-value-type", run("demo", args="a"), run("demo", "a")),
    "env as a list": ("wrong-value-type", run("demo", env=["A=1", "B=x=y"]), env(A="1", B="x=y")),
    "timeout string": ("wrong-value-type", run("demo", timeout="5000"), run("demo", timeout=5000)),
    "timeout zero": ("wrong-value-type", run("demo", timeout=0), run("demo")),
    "alwaysLoad string": ("wrong-value-type", run("demo", alwaysLoad="true"), run("demo", alwaysLoad=True)),
    "oauth false": ("wrong-value-type", http(oauth=False), http()),
    "port string": ("wrong-value-type", http(oauth={"callbackPort": "80"}), http(oauth={"callbackPort": 80})),
    "every tool": ("allowed-tools", http(tools=["*"]), http()),
    "single backslashes": ("single-backslash", run("demo", "d:\tools\repo"), run("demo", "d:\\tools\\repo")),
    "mixed backslashes": ("single-backslash", env(D="C:\\a\new"), env(D="C:\\a\\new")),
    "spaces": ("stray-whitespace", run(" demo ", "a\n", env={"K ": "\xa0v"}), run("demo", "a", env={"K": "v"})),
    "invisible": ("stray-whitespace", http(URL + " ", headers={"\ufeffA": "b\u200b"}), http(headers={"A": "b"})),
    "arguments in command": ("command-with-arguments", run("npx -y demo", "a"), run("npx", "-y", "demo", "a")),
    "quoted argument": ("command-with-arguments", run('demo --name "a b"'), run("demo", "--name", "a b")),
    "full path and script": ("command-with-arguments", run("/bin/node /srv/a.js"), run("/bin/node", "/srv/a.js")),
    "quoted program": ("command-with-arguments", run('"C:\\My Tools\\a.exe" b'), run("C:\\My Tools\\a.exe", "b")),
    "spaced program and flag": (
        "command-with-arguments",
        run("C:\\My Tools\\a.exe -b"),
        run("C:\\My Tools\\a.exe", "-b"),
    ),
    "no-break spaces": ("command-with-arguments", run("npx\xa0-y\xa0demo"), run("npx", "-y", "demo")),
    "pasted header": ("stray-whitespace", http(headers={"A": "b\xa0c\u200bd"}), http(headers={"A": "b cd"})),
    "git bash": ("mangled-switch", run("cmd", "C:/", "npx", "demo"), run("cmd", "/c", "npx", "demo")),
    "docker -it": ("docker-flags", run("docker", "run", "-it", "demo"), run("docker", "run", "-i", "demo")),
    "docker --tty": ("docker-flags", run("docker", "exec", "--tty", "demo"), run("docker", "exec", "-i", "demo")),
    "docker no -i": ("docker-flags", run("podman", "run", "demo", "-i"), run("podman", "run", "-i", "demo", "-i")),
    "docker context": (
        "docker-flags",
        run("docker", "--context", "x", "run", "-ti", "demo"),
        run("docker", "--context", "x", "run", "-i", "demo"),
    ),
    "env form": ("editor-variable", env(T="${env:T}"), env(T="${T}")),
    "env forms in a url": ("editor-variable", http("https://${env:A}/${env:B}"), http("https://${A}/${B}")),
    "other clients' forms": ("editor-variable", env(A="{env:A}", B="${{ secrets.B }}"), env(A="${A}", B="${B}")),
    "input": ("editor-variable", bearer("${input:wiki-token}"), bearer("${MCP_WIKI_TOKEN}")),
    "input named as a timer": ("editor-variable", env(T="${input:timeout}"), env(T="${MCP_TIMEOUT_2}")),
    "home and separator": ("editor-variable", run("demo", "${userHome}${/}a"), run("demo", "${HOME}/a")),
    "plain dollar": ("shell-variable", bearer("$T"), bearer("${T}")),
    "dollars in a path list": ("shell-variable", env(PATH="$HOME/bin:$PATH"), env(PATH="${HOME}/bin:${PATH}")),
    "dollars in a database url": ("shell-variable", env(D="pg://$U:$P@$H:5432/a"), env(D="pg://${U}:${P}@${H}:5432/a")),
    "percent": ("shell-variable", run("demo", "%APPDATA%\\a"), run("demo", "${APPDATA}\\a")),
    "default without a colon": ("shell-variable", env(A="${A-x}"), env(A="${A:-x}")),
    "blanked header": ("blanked-credential", bearer("${NPM_TOKEN}"), bearer("${MCP_DEMO_NPM_TOKEN}")),
    "blanked with a default": ("blanked-credential", bearer("${env:npm_token:-}"), bearer("${MCP_DEMO_NPM_TOKEN:-}")),
    "blanked for programs too": (
        "blanked-credential",
        env(T="${CLAUDE_CODE_OAUTH_TOKEN}"),
        env(T="${MCP_DEMO_CLAUDE_CODE_OAUTH_TOKEN}"),
    ),
    "mcp-remote": (
        "bridge",
        run(*REMOTE, "--transport", "http-only", "--header", "Authorization:Bearer ${K}", env={"K": "${T}"}),
        bearer("${T}"),
    ),
    "mcp-remote under cmd": ("bridge", run("cmd", "/c", *REMOTE, "--transport", "sse-only"), http(type="sse")),
    "supergateway": (
        "bridge",
        run("npx", "supergateway", "--streamableHttp", URL, "--oauth2Bearer", "${T}"),
        bearer("${T}"),
    ),
    "mcp-proxy": ("bridge", run("uvx", "mcp-proxy", "-H", "A", "b", URL), http(type="sse", headers={"A": "b"})),
}

GUESSED = {
    "unheard-of type": ("unknown-type", http(type="rest"), http()),
    "placeholder for a secret": ("placeholder", env(API_KEY="<your key>"), env(API_KEY="${MCP_DEMO_API_KEY}")),
    "http with a command": ("wrong-transport", run("demo", type="http"), run("demo", type="stdio")),
    "no scheme": ("bad-url", http("example.com/mcp"), http()),
    "no scheme on loopback": ("bad-url", http("localhost:1/mcp"), http("http://localhost:1/mcp")),
    "args as a line": ("wrong-value-type", run("demo", args="a b"), run("demo", "a", "b")),
    "seconds": ("short-timeout", run("demo", timeout=60), run("demo", timeout=60000)),
    "just under the limit": ("short-timeout", run("demo", timeout=999), run("demo", timeout=999000)),
    "flag of claude mcp add": (
        "misplaced-flag",
        run("bunx", "demo", "-e", "URL=x"),
        run("bunx", "demo", env={"URL": "x"}),
    ),
    "own env": ("own-env-reference", run("demo", "${P}", env={"P": "1"}), run("demo", "1", env={"P": "1"})),
    "secret in a header": ("literal-secret", bearer(TOKEN), bearer("${MCP_DEMO_AUTHORIZATION}")),
    "secret after a flag": (
        "literal-secret",
        run("demo", "--api-key", "k9f2"),
        run("demo", "--api-key", "${MCP_DEMO_API_KEY}"),
    ),
    "secret in a url": ("literal-secret", env(D="pg://u:k9f2@h/a"), env(D="pg://u:${MCP_DEMO_PASSWORD}@h/a")),
    "secret as a default": ("literal-secret", env(A=f"${{API_KEY:-{TOKEN}}}"), env(A="${API_KEY}")),
    "client secret": (
        "client-secret",
        http(oauth={"clientId": "a", "clientSecret": "b"}),
        http(oauth={"clientId": "a"}),
    ),
}

REPORTED = {
    "sdk": ("unknown-type", "error", {"type": "sdk", "name": "x"}, "not exactly"),
    "empty entry": ("invalid-entry", "error", {}, "no `command`"),
    "entry is text": ("invalid-entry", "error", "demo", "must be an object"),
    "empty command": ("invalid-entry", "error", run(""), "must not be empty"),
    "env is a list of names": ("invalid-entry", "error", run("demo", env=["A", "B"]), "must be an object"),
    "headers is a list": ("invalid-entry", "error", http(headers=["a", "b"]), "must be an object"),
    "socket": ("bad-url", "error", http("unix:///run/a.sock"), "only to http"),
    "hosted connector": ("hosted-connector", "error", http("https://gmail.mcp.claude.com/mcp"), "claude.ai"),
    "shell line": ("command-with-arguments", "error", run("cd a && demo"), "needs a shell"),
    "detached": ("docker-flags", "error", run("docker", "run", "-d", "demo"), "detaches"),
    "only whitespace": ("stray-whitespace", "warning", run("demo", " "), "It stays"),
    "nul": ("stray-whitespace", "error", run("demo", "a\0b"), "control character"),
    "line break in a header": ("stray-whitespace", "error", http(headers={"A": "b\nc"}), "control character"),
    "editor command": ("unsupported-variable", "error", env(A="${command:pick}"), "`${command:pick}`"),
    "variable in a name": ("unsupported-variable", "error", run("demo", env={"${A}": "1"}), "stays as text"),
    "nested default": ("unexpanded-variable", "error", env(A="${A:-${B}}"), "`${A:-${B}}`"),
    "dash in a name": ("unexpanded-variable", "error", env(A="${a-b}"), "`${a-b}`"),
    "plugin root": ("plugin-variable", "error", run("node", "${CLAUDE_PLUGIN_ROOT}/s.js"), "only in a plugin"),
    "substitution": ("command-substitution", "error", env(T="$(print-token)"), "No shell runs"),
    "substitution in a header": ("command-substitution", "error", bearer("$(print-token)"), "`headersHelper`"),
    "placeholder": ("placeholder", "warning", env(SITE="<your site>"), "`env.SITE`"),
    "placeholder path": ("placeholder", "warning", run("node", "/path/to/a.js"), "`args[0]`"),
    "approvals": ("auto-approval", "warning", run("demo", alwaysAllow=["read"]), "mcp__demo__read"),
    "allow list of a program": ("allowed-tools", "error", run("demo", includeTools=["read"]), "`includeTools`"),
    "allow list of a remote": ("allowed-tools", "error", http(tools=["read"]), "`migrate setup --connect`"),
    "env of a remote": ("ignored-field", "warning", http(env={"A": "1"}), "no process"),
    "url beside command": ("ignored-field", "warning", run("demo", url=URL), "starts the command"),
    "second url": ("ignored-field", "warning", http(serverUrl=URL + "/v2"), "`serverUrl`"),
    "second value": ("ignored-field", "warning", env(A="1") | {"environment": {"A": "2"}}, "`environment`"),
    "deny list as a map": ("ignored-field", "warning", run("demo", disabledTools={"rm": True}), "`disabledTools`"),
    "cwd as a list": ("ignored-field", "warning", run("demo", cwd=["a"]), "`cwd`"),
    "disabled in words": ("ignored-field", "warning", run("demo", disabled="yes"), "`disabled`"),
}


@cases(LEFT_ALONE)
def test_left_alone(project, case):
    assert_left_alone(project, case)


@cases(FIXED)
def test_fixed(project, case):
    assert_fixed(project, *case)


@cases(GUESSED)
def test_fixed_only_on_request(project, case):
    assert_fixed(project, *case, "--unsafe")


@cases(REPORTED)
def test_only_reported(project, case):
    assert_only_reported(project, *case)


@cases({"disabled": {"disabled": True}, "not enabled": {"enabled": False}, "quoted": {"disabled": "true"}})
def test_a_disabled_server_stays_off(project, case):
    assert_fixed(project, "ignored-disabled", run("demo", **case), run("demo"))
    settings = [project.read(name) for name in project.snapshot() if name.startswith(".claude/")]
    assert {"disabledMcpjsonServers": ["demo"]} in settings


def test_blocked_tools_stay_blocked(project):
    assert_fixed(project, "blocked-tools", run("demo", disabledTools=["rm", "a.b"]), run("demo"))
    assert project.read(".claude/settings.json") == {"permissions": {"deny": ["mcp__demo__rm", "mcp__demo__a_b"]}}


def test_two_names_that_strip_alike_lose_no_value(project):
    project.write(".mcp.json", {"mcpServers": {"demo": run("demo", env={" A": "1", "A ": "2"})}})
    assert project.run("fix", "--write").code == 1
    assert project.servers()["demo"]["env"] == {"A": "1", "A ": "2"}


@cases({"client id": http(oauthClientId=[{}]), "url": http("", serverUrl=True), "type": run("demo", transport="pipe")})
def test_no_fix_makes_an_entry_that_loads_be_skipped(project, case):
    project.write(".mcp.json", {"mcpServers": {"demo": case}})
    assert project.run("fix", "--write").code == 1
    assert project.servers() == {"demo": case}


def test_a_plugin_may_use_its_variables(project):
    project.write(".claude-plugin/plugin.json", {"name": "demo"})
    assert_left_alone(project, run("node", "${CLAUDE_PLUGIN_ROOT}/s.js", "${CLAUDE_PROJECT_DIR}", "${user_config.a}"))
