"""Programs that only relay a remote server over stdio, which Claude Code can reach by itself."""

import re
from typing import NamedTuple

from migrate.claude.entries import transport_for
from migrate.claude.variables import REFERENCE
from migrate.command.parser import parse, program_name, without_version
from migrate.model.node import Entry, KeyPath, as_dict
from migrate.model.patterns import lazy
from migrate.model.server import argv_of

_URL = lazy(r"https?://|\$\{")
_HARMLESS_VARIABLES = {"PATH", "HOME", "APPDATA", "DEBUG", "NODE_NO_WARNINGS", "MCP_REMOTE_CONFIG_DIR"}


class NativeEntry(NamedTuple):
    """The remote entry that does what a bridge does."""

    type: str
    url: str
    headers: dict[str, str]
    guessed: bool = False  # The bridge tries both transports, so `type` is a guess.


class _NotNativeError(Exception):
    """The bridge does something that a native entry would not."""


def _options(args: list[str], arity: dict[str, int]) -> tuple[list[list[str]], list[str]]:
    """Each known flag with its values, and the positional words."""
    flags = []
    positional = []
    words = iter(args)
    for word in words:
        if not word.startswith("-"):
            positional.append(word)
        elif word not in arity:
            raise _NotNativeError(f"`{word.partition('=')[0]}`")
        else:
            flags.append([word, *(next(words, "") for _ in range(arity[word]))])
    return flags, positional


def _only_url(words: list[str]) -> str:
    if len(words) != 1 or not _URL.match(words[0]):
        raise _NotNativeError("an argument besides its URL")
    return words[0]


def _header_lines(flags: list[list[str]]) -> dict[str, str]:
    headers = {}
    for flag, *values in flags:
        if flag == "--header":
            header = re.fullmatch(r"([\w-]+):\s*(.*)", values[0], re.DOTALL)
            if not header:
                raise _NotNativeError("a malformed header")
            headers[header[1]] = header[2]
    return headers


def _mcp_remote(args: list[str], env: dict[str, str]) -> NativeEntry:
    flags, words = _options(args, {"--header": 1, "--transport": 1, "--allow-http": 0, "--debug": 0, "--silent": 0})
    url = _only_url(words)
    lines = _header_lines(flags)
    headers = {}
    for name, value in lines.items():
        headers[name] = REFERENCE.sub(lambda found: env.get(found["name"], found[0]), value)
    for reference in REFERENCE.finditer(" ".join(lines.values())):
        env.pop(reference["name"], None)
    mode = next((flag[1] for flag in flags if flag[0] == "--transport"), "http-first")
    if mode in ("http-only", "sse-only"):
        return NativeEntry(mode.removesuffix("-only"), url, headers)
    if mode == "sse-first":
        return NativeEntry("sse", url, headers, guessed=True)
    return NativeEntry(transport_for(url), url, headers, guessed=True)


def _supergateway(args: list[str], env: dict[str, str]) -> NativeEntry:
    known = ("--sse", "--streamableHttp", "--header", "--oauth2Bearer", "--logLevel", "--outputTransport")
    flags, words = _options(args, dict.fromkeys(known, 1))
    given = {flag[0]: flag[1] for flag in flags}
    if given.get("--outputTransport", "stdio") != "stdio":
        raise _NotNativeError("`--outputTransport`")
    url = _only_url(words + [value for flag, value in flags if flag in ("--sse", "--streamableHttp")])
    headers = _with_token(_header_lines(flags), given.get("--oauth2Bearer"))
    return NativeEntry("sse" if "--sse" in given else "http", url, headers)


def _mcp_proxy(args: list[str], env: dict[str, str]) -> NativeEntry:
    flags, words = _options(args, {"-H": 2, "--headers": 2, "--transport": 1, "--debug": 0, "--log-level": 1})
    headers = {flag[1]: flag[2] for flag in flags if len(flag) == 3}
    kind = "http" if ["--transport", "streamablehttp"] in flags else "sse"
    return NativeEntry(kind, _only_url(words), _with_token(headers, env.pop("API_ACCESS_TOKEN", None)))


def _with_token(headers: dict[str, str], token: str | None) -> dict[str, str]:
    if not token:
        return headers
    others = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    return others | {"Authorization": f"Bearer {token}"}


# Each takes the variables that it has used out of `env`.
_BRIDGES = {
    "mcp-remote": _mcp_remote,
    "supergateway": _supergateway,
    "mcp-proxy": _mcp_proxy,
}


class _Bridge(NamedTuple):
    name: str
    args: list[str]


def _bridge_in(argv: list[str]) -> _Bridge | None:
    command = parse(argv)
    if command.target and command.kind == "package":
        name = without_version(command.target.text)
    elif command.target and command.kind == "program":
        name = program_name(command.target.text)
    else:
        return None
    # The npm package called mcp-proxy is another program.
    if name not in _BRIDGES or (name == "mcp-proxy" and command.step("npx", "npm", "pnpm", "yarn", "bunx")):
        return None
    args = []
    for word in argv[command.rest :]:
        if word.startswith("--") and name != "mcp-remote":  # The others take --flag=value too.
            args += word.split("=", 1)
        else:
            args.append(word)
    return _Bridge(name, args)


def resolved_by_bridge(entry: Entry) -> set[str]:
    """The variables that mcp-remote fills into a header from its own environment."""
    bridge = _bridge_in(argv_of(entry))
    if bridge and bridge.name == "mcp-remote":
        return set(as_dict(entry.get("env")))
    return set()


def is_left_to_bridge(entry: Entry, field: KeyPath, name: str) -> bool:
    """Whether mcp-remote fills in this reference itself, from the entry's `env`."""
    if field[0] == "env" or name not in as_dict(entry.get("env")):
        return False  # This is asked for every reference, so the command line is read only where it matters.
    return name in resolved_by_bridge(entry)


def native_form(entry: Entry) -> NativeEntry | str | None:
    """The remote entry that a bridge equals, or else what stands in the way. None if this is no bridge."""
    argv = argv_of(entry)
    bridge = _bridge_in(argv)
    if not bridge:
        return None
    env = {key: str(value) for key, value in as_dict(entry.get("env")).items()}
    try:
        native = _BRIDGES[bridge.name](bridge.args, env)
    except _NotNativeError as obstacle:
        return str(obstacle)
    command = parse(argv)
    is_fed = any(step.runner.feeds for step in command.steps) or any(command.options("env_file"))
    if is_fed or entry.get("envFile") or command.start or command.environment:
        return "variables from elsewhere"
    if command.step("cmd") and re.search(r"%[A-Za-z_]\w{2,}%|[&|^]", " ".join(argv)):
        return "text that cmd interprets"
    for name in env:
        if name not in _HARMLESS_VARIABLES:
            return f"`env.{name}`"
    return native
