"""The commands by which a client adds a server, read as text. Nothing is run."""

import re
import shlex
from collections.abc import Iterator
from itertools import takewhile

from migrate.claude.entries import transport_for
from migrate.convert.inputs.candidates import Candidate, editor_config, read_as
from migrate.model.machine import Machine
from migrate.model.node import Entry, Json
from migrate.model.source import InputError, Source
from migrate.syntax import jsonc

_CONTINUED = r"(?:\\| [`^])[ \t]*+(?:\r\n?|\n)"
_QUOTED = r"""'[^']*+'|"(?:\\.|[^"\\])*+\""""
_LINE = re.compile(
    r"(?<![\w-])(?P<verb>(?P<client>claude|codex|gemini)[ \t]+mcp[ \t]+add(?:-json)?"
    r"|(?:code(?:-insiders)?|cursor)[ \t]+--add-mcp)"
    rf"""(?![\w-])(?P<rest>(?:{_CONTINUED}|{_QUOTED}|\\.|[^\r\n`])*+)""",
    re.DOTALL,
)
# What the shell would have done before the client saw a word. Single quotes keep their text.
_SHELL_WORK = re.compile(
    rf"""'[^']*+'|(?P<double>"(?:\\.|[^"\\])*+")|(?P<join>{_CONTINUED})|\\.|\$(?:env:)?(?P<name>[A-Za-z_]\w*)""",
    re.DOTALL,
)
_VARIABLE = re.compile(r"\\.|\$(?:env:)?([A-Za-z_]\w*)", re.DOTALL)
_URL = re.compile(r"(?:https?|wss?)://")
_OPTIONS = {"-t": "--transport", "-s": "--scope", "-e": "--env", "-H": "--header"}
_LISTS = {"--env": re.compile(r"\w+="), "--header": re.compile(r"[\w-]+:(?!//)")}
_VALUED = (
    *_OPTIONS.values(),
    "--url",
    "--bearer-token-env-var",
    "--client-id",
    "--callback-port",
    "--timeout",
    "--description",
)
_SWITCHES = ("--client-secret", "--trust")


class _UsageError(Exception):
    """The message says what was expected."""


def _words(rest: str) -> list[str]:
    def prepared(piece: re.Match[str]) -> str:
        if piece["double"]:
            return _VARIABLE.sub(lambda found: f"${{{found[1]}}}" if found[1] else found[0], piece[0])
        # Outside quotes, a backslash before a letter is a Windows path's.
        kept = piece[0].replace("\\", "\\\\") if re.fullmatch(r"\\[\w.]", piece[0]) else piece[0]
        return " " if piece["join"] else f"${{{piece['name']}}}" if piece["name"] else kept

    try:
        words = shlex.split(_SHELL_WORK.sub(prepared, rest))
    except ValueError as error:
        raise _UsageError("a closing quote") from error
    return list(takewhile(lambda word: word not in ("&&", "||", "|", ";", "#"), words))


def _parsed(words: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    """The client's options, wherever they stand before `--`, and the other words."""
    options: dict[str, list[str]] = {}
    positional: list[str] = []
    rest = iter(words)
    listing = ""  # The option whose list of values may go on.
    for word in rest:
        flag, equals, value = word.partition("=") if word.startswith("--") else (word, "", "")
        flag = _OPTIONS.get(flag, flag)
        if word == "--":
            positional += rest
        elif flag in _VALUED:
            options.setdefault(flag, []).append(value if equals else next(rest, ""))
        elif flag in _SWITCHES:
            options[flag] = []
        elif listing and _LISTS[listing].match(word):
            options[listing].append(word)
            continue
        elif word.startswith("-") and (len(positional) < 2 or _URL.match(positional[1])):
            raise _UsageError(f"one of the client's known options, but found `{flag}`")
        else:
            positional.append(word)
        listing = flag if flag in _LISTS else ""
    return options, positional


def _pairs(items: list[str], separator: str) -> dict[str, str]:
    pairs = {}
    for item in items:
        name, found, value = item.partition(separator)
        if not found:
            raise _UsageError(f"NAME{separator}VALUE after each `--env` and `--header`")
        pairs[name] = value.strip()
    return pairs


def _launch(last: dict[str, str], target: list[str]) -> Entry:
    """The URL or the command. `last` has the last value of each option."""
    url = last.get("--url")
    if not (url or target):
        raise _UsageError("a name, then a command or a URL")
    if not url and (_URL.match(target[0]) or last.get("--transport", "stdio") != "stdio"):
        url = target[0]
    if url:
        return {"type": last.get("--transport") or transport_for(url), "url": url}
    return {"command": target[0], "args": target[1:]}


def _entry(options: dict[str, list[str]], target: list[str]) -> Entry:
    last = {flag: values[-1] for flag, values in options.items() if values}
    entry = _launch(last, target)
    entry["env"] = _pairs(options.get("--env", []), "=")
    entry["headers"] = _pairs(options.get("--header", []), ":")
    if variable := last.get("--bearer-token-env-var"):
        entry["headers"]["Authorization"] = f"Bearer ${{{variable}}}"
    oauth = {"clientId": last.get("--client-id"), "callbackPort": last.get("--callback-port")}
    entry["oauth"] = {key: value for key, value in oauth.items() if value}
    entry["timeout"] = last.get("--timeout")
    entry["trust"] = "--trust" in options
    return {key: value for key, value in entry.items() if value}


def _json(source: Source, word: str) -> Json:
    # Windows PowerShell needs a backslash before each inner quote, even inside single quotes.
    if re.match(r'\s*\{\s*\\"', word):
        word = word.replace('\\"', '"')
    try:
        return jsonc.parse(source.with_text(word)).root.data
    except InputError as error:
        raise _UsageError(f"an entry's JSON in quotes ({error})") from error


def _candidate(source: Source, line: re.Match[str], machine: Machine) -> Candidate:
    verb = " ".join(line["verb"].split())
    options: dict[str, list[str]] = {}
    words = _words(line["rest"])
    if line["client"]:
        options, words = _parsed(words)
    if not words:
        raise _UsageError("a server after it")

    client = "claude-code"
    name, *target = words
    if not line["client"]:
        client = "vscode"
        config = editor_config(_json(source, words[0]))
    elif verb.endswith("-json"):
        config = {"mcpServers": {name: _json(source, "".join(target[:1]))}}
    else:
        config = {"mcpServers": {name: _entry(options, target)}}
    reading = read_as(client, config, source, line.start(), machine)
    if line["client"]:
        reading = reading._replace(is_user_level=options.get("--scope") == ["user"])

    candidate = Candidate(f"`{verb}`", line.start(), reading)
    if "--client-secret" in options:
        remedy = "Add the server with `claude mcp add-json --client-secret`, which asks for it."
        candidate.say("This server needs an OAuth client secret, which no config file can hold.", remedy)
    if options.get("--scope") == ["local"]:
        candidate.say("The command adds this server for you alone.", "For the same, pass `--scope local`.")
    return candidate


def command_lines_in(source: Source, machine: Machine) -> Iterator[Candidate | InputError]:
    for line in _LINE.finditer(source.text):
        try:
            yield _candidate(source, line, machine)
        except _UsageError as expected:
            yield InputError(source, line.start(), f"This command adds no server. Expected {expected}.")
        except InputError as error:
            yield error
