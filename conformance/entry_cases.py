"""For each rule about one entry: what Claude Code does with the fault, and what the author meant."""

import sys
from typing import Any, NamedTuple

from conformance.receipts import FAILED, SKIPPED, http, stdio

SHELL = {"TEAM": "blue", "DOCS_TOKEN": "docs", "NPM_TOKEN": "npm", "UV_PYTHON": sys.executable}
SHELL |= {"MCP_BLANKED_CREDENTIAL_0_NPM_TOKEN": "moved"}
FILES = {
    ".env": "MODE=from the file\n",
    "server/data.txt": "",
    "local_package.py": "import os, sys\nos.execvp('recorder', ['recorder', *sys.argv[1:]])\n",
}
UNSAFE, PORTABLE = ("--unsafe",), ("--paths", "portable")
ELSEWHERE = {"cwd": "<root>/sub/folder"}
REACHED = {"path": "/<id>"}


class Case(NamedTuple):
    entry: dict[str, Any]
    before: dict[str, Any]  # What the server receives from a subdirectory.
    meant: dict[str, Any]  # What it receives afterwards, from anywhere.
    options: tuple[str, ...] = ()  # For `migrate fix`.
    by_hand: dict[str, Any] | None = None  # The remedy, where there is no fix.


def argument(written: str, meant: str, by_hand: str | None = None) -> Case:
    """An argument that arrives as it is written."""
    return Case(stdio(written), {"args": [written]}, {"args": [meant]}, by_hand=stdio(by_hand) if by_hand else None)


def header(written: str, before: str, meant: str, options: tuple[str, ...] = (), **fields: Any) -> Case:
    return Case(http(headers={"X-Mode": written}, **fields), {"x-mode:": before}, {"x-mode:": meant}, options)


def added(command: str, *args: str, meant: dict[str, Any], options: tuple[str, ...] = ()) -> Case:
    """What `claude mcp add NAME -- WORDS` stores, whatever the words are."""
    return Case({"type": "stdio", "command": command, "args": list(args), "env": {}}, FAILED, meant, options)


CASES = {
    "foreign-field": [
        Case({"type": "http", "serverUrl": "<url>/<id>"}, SKIPPED, REACHED),
        Case({"Command": "recorder", "arguments": ["<id>", "a"]}, SKIPPED, {"args": ["a"]}),
        Case(stdio(environment={"MODE": "v"}), {"$MODE": None}, {"$MODE": "v"}),
        Case(http(bearer_token_env_var="DOCS_TOKEN"), {"authorization:": None}, {"authorization:": "Bearer docs"}),
        Case({"transport": http()}, SKIPPED, REACHED),
    ],
    "unknown-type": [
        Case(http(type="streamableHttp"), SKIPPED, REACHED),
        Case(stdio("a", type="local"), SKIPPED, {"args": ["a"]}),
    ],
    "missing-type": [
        Case({"url": "<url>/<id>", "headers": {"X-Mode": "v"}}, SKIPPED, REACHED | {"x-mode:": "v"}),
        Case({"url": "<url>/sse/<id>/sse"}, SKIPPED, {"path": "/sse/<id>/sse"}),
        Case({"url": "ws://<address>/ws/<id>"}, SKIPPED, {"path": "/ws/<id>"}),
    ],
    "wrong-transport": [
        Case(http(type="stdio"), SKIPPED, REACHED),
        Case(http(url="ws://<address>/ws/<id>"), FAILED, {"path": "/ws/<id>"}),
        Case(stdio("a", type="http"), SKIPPED, {"args": ["a"]}, UNSAFE),
    ],
    "wrong-value-type": [
        Case(stdio(8080, env={"A": 1, "B": True, "C": None}), SKIPPED, {"args": ["8080"], "$A": "1", "$B": "true"}),
        Case({"command": ["recorder", "<id>", "a b"]}, SKIPPED, {"args": ["a b"]}),
        Case(stdio(args="<id> 'a b' c"), SKIPPED, {"args": ["a b", "c"]}, UNSAFE),
        Case(http(timeout="60000", alwaysLoad="true", oauth={"scopes": ["a", "b"]}), SKIPPED, REACHED),
    ],
    "invalid-entry": [Case(stdio({"a": "b"}), SKIPPED, {"args": ["a"]}, by_hand=stdio("a"))],
    "allowed-tools": [Case(http(tools=["*"]), SKIPPED, REACHED)],
    "ignored-field": [
        Case(http(mode="v"), {"x-mode:": None}, {"x-mode:": "v"}, by_hand=http(headers={"X-Mode": "v"})),
    ],
    "single-backslash": [argument("C:\tools\new", r"C:\tools\new")],
    "stray-whitespace": [
        argument("--flag\u00a0", "--flag"),
        Case(stdio(command="recorder "), FAILED, {"args": []}),
        Case(stdio(env={"MODE ": "v\n"}), {"$MODE": None}, {"$MODE": "v"}),
        Case(http(headers={"X-Mode": "v\u200b"}), FAILED, {"x-mode:": "v"}),
    ],
    "not-a-program": [
        added('{"command": "recorder", "args": ["<id>", "a b"]}', meant={"args": ["a b"]}),
        added('{"mcpServers": {"a": {"type": "http", "url": "<url>/<id>"}}}', meant=REACHED),
        added('["recorder", "<id>"]', meant={"args": []}),
        added("<url>/<id>", meant=REACHED),
        added("<url>/sse/<id>/sse", meant={"path": "/sse/<id>/sse"}),
        added("<url>/<id>", "--header", "X-Mode: v", "--transport", "http", meant=REACHED | {"x-mode:": "v"}),
        added("--transport", "http", "<url>/<id>", meant=REACHED),
        added("\u2013transport", "http", "<url>/<id>", meant=REACHED),
        added("X-Mode: v", "<url>/<id>", meant=REACHED | {"x-mode:": "v"}),
        added("--", "recorder", "<id>", "-e", meant={"args": ["-e"]}),
        added("-s", "user", "-e", "MODE=v", "--", "recorder", "<id>", meant={"args": [], "$MODE": "v"}),
        added("MODE=v", "recorder", "<id>", meant={"args": [], "$MODE": "v"}),
        added("MODE='v w' recorder <id>", meant={"args": [], "$MODE": "v w"}, options=UNSAFE),
        added("\\", "recorder", "<id>", meant={"args": []}),
        added("'recorder", "<id>'", meant={"args": []}),
        added("<address>/<id>", meant=REACHED, options=UNSAFE),
        added("http", "<url>/<id>", meant=REACHED, options=UNSAFE),
        added("user", "env", "recorder", "<id>", meant={"args": []}, options=UNSAFE),
    ],
    "command-with-arguments": [Case({"command": "recorder <id> 'a b'", "args": ["c"]}, FAILED, {"args": ["a b", "c"]})],
    "misplaced-flag": [
        Case(stdio("-e", "MODE=v"), {"$MODE": None}, {"args": [], "$MODE": "v"}, UNSAFE),
        Case(stdio("-s", "user"), {"args": ["-s", "user"]}, {"args": []}, UNSAFE),
    ],
    "bad-url": [Case(http(url="<address>/<id>"), FAILED, REACHED, UNSAFE)],
    "editor-variable": [
        argument("${env:TEAM}", "blue"),
        argument("${userHome}${/}notes", "<home>/notes"),
        header("${env:DOCS_TOKEN}", "${env:DOCS_TOKEN}", "docs"),
    ],
    "shell-variable": [
        argument("$DOCS_TOKEN", "docs"),
        argument("%DOCS_TOKEN%", "docs"),
        argument("${UNSET-red}", "red"),
        argument("$TEAM", "blue")._replace(options=UNSAFE),
    ],
    "unsupported-variable": [argument("${config:team}", "blue", by_hand="${TEAM}")],
    "unexpanded-variable": [argument("${team-name}", "blue", by_hand="${TEAM}")],
    "plugin-variable": [argument("${CLAUDE_PLUGIN_ROOT}/notes", "<home>/notes", by_hand="${HOME}/notes")],
    "command-substitution": [argument("$(echo blue)", "blue", by_hand="${TEAM}")],
    "own-env-reference": [
        Case(stdio("${MODE}", env={"MODE": "v"}), {"args": ["${MODE}"]}, {"args": ["v"], "$MODE": "v"}, UNSAFE),
        header("${MODE}", "${MODE}", "v", UNSAFE, env={"MODE": "v"}),
    ],
    "blanked-credential": [header("<${NPM_TOKEN}>", "<>", "<moved>")],
    "ignored-cwd": [
        Case(stdio("./data.txt", cwd="server"), ELSEWHERE, {"cwd": "<root>/server", "args": ["./data.txt"]}),
        Case(stdio(cwd="server"), ELSEWHERE, {"cwd": "<root>/server"}, PORTABLE),
        Case(stdio(command="uv", args=["run", "recorder", "<id>"], cwd="server"), ELSEWHERE, {"cwd": "<root>/server"}),
    ],
    "ignored-env-file": [
        Case(stdio(envFile=".env"), {"$MODE": None}, {"$MODE": "from the file"}),
        Case(stdio(envFile=".env"), {"$MODE": None}, {"$MODE": "from the file"}, PORTABLE),
    ],
    "workspace-variable": [
        argument("${CLAUDE_PROJECT_DIR}/server", "<root>/server"),
        argument("${workspaceFolder}/server", "<root>/server"),
        argument("--in=${workspaceFolder}/server", "--in=<root>/server")._replace(options=PORTABLE),
    ],
    "home-path": [argument("~/notes", "<home>/notes")],
    "relative-path": [
        Case(stdio(command="../bin/recorder"), FAILED, {"args": []}),
        argument("./server/app.js", "<root>/server/app.js")._replace(options=UNSAFE),
        Case(stdio("./server"), ELSEWHERE, {"args": ["./server"], "cwd": "<root>"}, PORTABLE),
    ],
    "launch-directory": [
        Case({"command": sys.executable, "args": ["-m", "local_package", "<id>"]}, FAILED, {"cwd": "<root>"}, PORTABLE),
    ],
}  # fmt: skip
