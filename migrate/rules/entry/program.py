"""A `command` that is no program, as `claude mcp add` stores it when its words come in the wrong order.

That command takes the word after the server's name for the program, whatever it is. A repair reads the words again, as
they were meant.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.claude.entries import transport_for
from migrate.claude.places import CONTAINER
from migrate.clients.shapes import is_entry
from migrate.command.parser import is_runner, program_name
from migrate.model.edit import Edit, Remove, Set
from migrate.model.finding import Fix, Problem, Severity, fix
from migrate.model.node import Entry, Json, as_dict
from migrate.model.patterns import lazy
from migrate.model.server import Server
from migrate.model.source import InputError
from migrate.rules.context import Context
from migrate.rules.entry.command_line import SCOPES, SHELL_SYNTAX
from migrate.rules.entry.values import split_words
from migrate.rules.entry.whitespace import as_seen
from migrate.syntax import jsonc

# A shell may have eaten the quotes, or added some. `{env:NAME}` is a variable, and `[` is a program.
JSON_TEXT = lazy(
    r"""'?(?:\{\s*(?:["'\\\u201c}]|$|(?:command|args|type|url|mcpServers)\s*:)|\[\s*["'\u201c]|"[^"]*"\s*:\s*\{)"""
    r"|(?:command|type):(?![/\\])"
)
_URL = lazy(r"(?i)(?:https?|wss?)://\S+")
_ADDRESS = lazy(
    r"(?:localhost|[\w-]+(?:\.[\w-]+)+):\d+(?:/\S*)?|(?:[\w-]+\.)+(?:com|org|net|io|dev|ai|app)/(?:\S*/)?(?:mcp|sse)/?"
)
_VARIABLE = lazy(r"[A-Za-z_]\w*=")
_HEADER = lazy(r"[A-Za-z][\w-]+: ")
_PACKAGE = lazy(r"@[\w.-]+/[\w.-]+(?:@[\w.^~-]+)?|[\w.-]+@latest")
_LONG_DASH = "^(?:-?[\u2013\u2014\u2212])+"  # What a word processor makes of `--`.
# What is left of a line break in a command for another shell, and a prompt that was copied along.
_LEFTOVERS = ("", "\\", "^", "`", "$")
_TRANSPORTS = ("stdio", "http", "sse")
_OPTIONS = {
    **dict.fromkeys(("-t", "--transport", "transport"), "transport"),
    **dict.fromkeys(("-s", "--scope", "scope"), "scope"),
    **dict.fromkeys(("-e", "--env"), "env"),
    **dict.fromkeys(("-H", "--header"), "header"),
}
_SLIPPED_WORDS = (*SCOPES, *_TRANSPORTS, "transport", "scope", "url")
_BUILTINS = ("cd", "pushd", "export", "source", ".", "set", "unset")
_ADD = "`claude mcp add`"


class _Meant(NamedTuple):
    """The fields that the words were meant to give."""

    fields: Entry
    is_sure: bool = True


def not_a_program(server: Server, context: Context) -> Iterator[Problem]:
    words = _words(server.argv)
    if not words or not server.argv[0]:
        return
    what = _what_it_is(words, server.name)
    if not what or (words[0] not in _LEFTOVERS and _is_file(server.argv[0], context)):
        return
    severity: Severity = "error"
    message = f"`command` is {what}, so Claude Code starts no server."
    if words[0] == "http":
        severity = "warning"
        message = f"`command` looks like a transport of {_ADD}, but Claude Code runs it as a program, such as HTTPie."
    meant = _read(words, server)
    repair = None
    remedy = "Put the program alone in `command`, and its arguments in `args`."
    if words[0] in _BUILTINS:
        remedy = 'No shell runs the entry: use "command": "sh" with "args": ["-c", "..."], or `cmd /c` on Windows.'
    elif meant:
        repair = _repair(server.entry, meant)
        remedy = _remedy(meant.fields, words)
    yield Problem(("command",), message, remedy, repair, severity, fatal=severity == "error")


def _is_file(command: str, context: Context) -> bool:
    """A path in the project may have any name."""
    return "/" in command and context.in_project(command)


def _words(argv: list[str]) -> list[str]:
    """The command and its arguments. A whole line in `command` is split, unless it is JSON or only a shell can."""
    if not argv:
        return []
    command = as_seen(argv[0]).strip()
    words = [command]
    if " " in command and not JSON_TEXT.match(command) and not _HEADER.match(command):
        split = split_words(command)
        is_one_value = _VARIABLE.match(command) and argv[1:] and not any(map(is_runner, split[1:]))
        if split and not is_one_value and not re.search(SHELL_SYNTAX, command):
            words = split
    return [*words, *argv[1:]]


def _what_it_is(words: list[str], server_name: str) -> str | None:
    """None if the first word may be a program."""
    if form := _form_of(words[0]):
        return f"{form}, not a program"
    return _shown_by_later_words(words, server_name)


def _form_of(word: str) -> str | None:
    """What a word is, if no program has a name of that form."""
    if word.isalnum():
        return None
    if JSON_TEXT.match(word):
        return "JSON"
    if re.match(r"[A-Za-z][\w+.-]+://", word) or _ADDRESS.fullmatch(word):
        return "a URL"
    if word in _LEFTOVERS:
        return "a leftover of a pasted command line"
    if word.startswith("-") or re.match(_LONG_DASH, word):
        return "a flag"
    if _VARIABLE.match(word):
        return "a variable"
    if _HEADER.match(word):
        return "a header"
    if _PACKAGE.fullmatch(word):
        return "an npm package"
    return None


def _shown_by_later_words(words: list[str], server_name: str) -> str | None:
    """A program may have any of these names, so the words after it have to show that it is none."""
    first, *rest = words
    if first.startswith("'") and rest and words[-1].endswith("'") and first.count("'") == 1:
        return "the start of a quoted command line, not a program"
    if first in _BUILTINS and any("&&" in word or word.endswith(";") for word in rest):
        return "a shell's own command, not a program"
    if first in _SLIPPED_WORDS and _starts_server(rest):
        return f"a word meant for {_ADD}, not a program"
    if first == "run" and rest and server_name in ("docker", "podman", "uv"):
        return f"an argument of `{server_name}`, which {_ADD} took for the server's name"
    if program_name(first) == "claude" and rest[:2] == ["mcp", "add"]:
        return f"{_ADD} itself, which only adds an entry"
    return None


def _starts_server(words: list[str]) -> bool:
    """Whether a URL or a known runner comes first, but for other words of `claude mcp add`."""
    for word in words:
        if word not in (*_SLIPPED_WORDS, *_OPTIONS, "--"):
            return bool(_URL.fullmatch(word)) or is_runner(word)
    return False


def _read(words: list[str], server: Server) -> _Meant | None:
    first = words[0]
    if JSON_TEXT.match(first):
        return _from_json(" ".join(words).strip("'"), server)
    if " " in first and not _HEADER.match(first) and re.search(SHELL_SYNTAX, first):
        return None
    if first.startswith("'"):
        return _from_words(split_words(" ".join(words)[1:-1]))
    if first == "run":
        return _Meant({"command": server.name, "args": words}, is_sure=False)
    if first in ("-y", "--yes") or _PACKAGE.fullmatch(first):
        # With the name left out, `claude mcp add` takes `npx` for it.
        return _Meant({"command": "npx", "args": words}, is_sure=server.name == "npx")
    if program_name(first) == "claude":
        return _guess(_from_words(words[3:], has_name=True))
    if first in _SLIPPED_WORDS or (" " in first and _VARIABLE.match(first)):
        return _guess(_from_words(words))
    return _from_words(words)


def _guess(meant: _Meant | None) -> _Meant | None:
    return meant and meant._replace(is_sure=False)


def _from_json(text: str, server: Server) -> _Meant | None:
    """An entry, a list of words, or a config with one server."""
    try:
        root = jsonc.parse(server.source.with_text(text), braces_optional=True).root
    except InputError:
        return None
    if any(isinstance(node.data, dict) and len(node.data) < len(node.children) for node in root.walk()):
        return None  # Of two equal keys one would be lost.
    data: Json = root.data
    if isinstance(data, list) and all(isinstance(word, str) for word in data):
        return _from_words(data)
    for _ in (CONTAINER, "the server's name"):
        if not is_entry(data) and len(as_dict(data)) == 1:
            [data] = data.values()
    if not is_entry(data):
        return None
    return _Meant(data)


def _from_words(words: list[str], has_name: bool = False) -> _Meant | None:
    """Options stand before a program, as all after it is its own, and on either side of a URL."""
    given: dict[str, list[str]] = {"transport": [], "scope": [], "env": [], "header": [], "url": []}
    rest = words[::-1]
    while rest:
        word = re.sub(_LONG_DASH, "--", rest[-1].strip())
        flag, equals, value = word.partition("=")
        if flag in _OPTIONS and equals and flag.startswith("-"):
            given[_OPTIONS[flag]].append(value)
        elif word in _OPTIONS and len(rest) > 1:
            rest.pop()
            given[_OPTIONS[word]].append(rest[-1])
        elif kind := _kind_of(word):
            given[kind].append(word)
        elif word not in (*_LEFTOVERS, "--", "--url", "url"):
            if not has_name or word.startswith("-"):
                break
            has_name = False
        rest.pop()
    return _entry(given, rest[::-1])


def _kind_of(word: str) -> str | None:
    """The option whose value this is, although no flag says so."""
    if _URL.fullmatch(word) or _ADDRESS.fullmatch(word):
        return "url"
    if _VARIABLE.match(word):
        return "env"
    if _HEADER.match(word):
        return "header"
    if word in _TRANSPORTS:
        return "transport"
    if word in SCOPES:
        return "scope"
    return None


def _entry(given: dict[str, list[str]], argv: list[str]) -> _Meant | None:
    """None if the options contradict each other, or one has a value that it cannot take."""
    transports = set(given["transport"])
    if not all(map(_VARIABLE.match, given["env"])) or not all(":" in header for header in given["header"]):
        return None
    if not set(given["scope"]).issubset(SCOPES) or len(transports) > 1:
        return None
    fields: Entry = {}
    if len(given["url"]) == 1 and not argv and transports <= {"http", "sse"}:
        [url] = given["url"]
        fields = {"type": next(iter(transports), transport_for(url)), "url": url}
    elif argv and not (given["url"] or given["header"]) and transports <= {"stdio"} and not _what_it_is(argv, ""):
        fields = {"command": argv[0], "args": argv[1:]}
    else:
        return None
    for variable in given["env"]:
        name, _, value = variable.partition("=")
        fields.setdefault("env", {})[name] = value
    for header in given["header"]:
        name, _, value = header.partition(":")
        fields.setdefault("headers", {})[name.strip()] = value.strip()
    return _Meant(fields, is_sure=not any(map(_ADDRESS.fullmatch, given["url"])))


def _repair(entry: Entry, meant: _Meant) -> Fix:
    """It is unsafe if it overwrites a value, or leaves variables with a server that can get none."""
    fields = meant.fields
    is_safe = meant.is_sure
    dropped = ["command", "args"]
    if "command" not in fields:
        dropped.append("type")
        if entry.get("env"):
            is_safe = False
        else:
            dropped.append("env")
    edits: list[Edit] = [Remove((key,)) for key in dropped if key in entry and key not in fields]
    for key, value in fields.items():
        present = entry.get(key)
        if isinstance(present, dict) and isinstance(value, dict):
            is_safe &= (present | value) == (value | present)
            value = present | value
        elif key not in dropped:
            is_safe &= present in (None, {}, value)
        edits.append(Set((key,), value))
    return fix(*edits, safe=is_safe)


def _remedy(fields: Entry, words: list[str]) -> str:
    if JSON_TEXT.match(words[0]):
        return "Make it the entry itself, as `claude mcp add-json` would."
    if "url" in fields:
        remedy = f'Use "type": "{fields["type"]}" with it as `url`.'
        if "headers" not in fields:
            remedy += f" If you gave {_ADD} a `--header`, it was dropped: add it under `headers`."
        return remedy
    if "env" in fields:
        return "Put the variables in `env`, and the program in `command`."
    if fields["command"] not in words:
        return f'Use "command": "{fields["command"]}", with the rest in `args`.'
    return "Remove what stands before the program."
