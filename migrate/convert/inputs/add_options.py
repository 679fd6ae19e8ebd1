"""The options of each client's `mcp add`, and the entry that they describe."""

import re
from typing import NamedTuple

from migrate.claude.entries import transport_for
from migrate.command.parser import is_runner, program_name
from migrate.model.node import Entry

Options = dict[str, list[str]]  # The values of each option that was given, by its first spelling.

_URL = re.compile(r"(?:https?|wss?)://")
_OMISSION = re.compile(
    r"(?i)(?:\[[\w<>=-]++ ?|<[\w-]++>)?(?:\.\.\.|\u2026)\]*|\[(?:options|flags|args)\W*\]|\[--[\w-]++\]?"
)
_CHOICES = {
    "--transport": ("stdio", "http", "sse", "ws", "streamable-http"),
    "--scope": ("local", "project", "user"),
}
# What a further value of an option looks like, where it takes several.
_FURTHER_VALUES = {
    "--env": r"\w+=",
    "--header": r"[\w-]+(?:=|:(?!//))",
    "--include-tools": "[^-]",
    "--exclude-tools": "[^-]",
}


class UsageError(Exception):
    """The command cannot be read, for the reason in the message."""


class IncompleteError(UsageError):
    """The command only shows how one is written, and names no server."""


class AddSyntax(NamedTuple):
    """Options are separated by spaces, and the spellings of one by commas."""

    valued: str
    switches: str = ""
    ends_at_command: bool = False  # All that follows the server's program is the server's, even without `--`.
    expands_dollar: bool = False  # The client itself fills in a `$NAME` that was kept from the shell.
    header_separator: str = ":"


SYNTAXES = {
    "claude": AddSyntax(
        "--transport,-t --scope,-s --env,-e --header,-H --client-id --callback-port", "--client-secret --web"
    ),
    "codex": AddSyntax(
        "--url --env --bearer-token-env-var --oauth-client-id --oauth-client-secret --oauth-client-registration "
        "--oauth-resource --config,-c --enable --disable",
        ends_at_command=True,
    ),
    "gemini": AddSyntax(
        "--transport,-t,--type --scope,-s --env,-e --header,-H --timeout --description "
        "--include-tools,--includeTools --exclude-tools,--excludeTools",
        "--trust --debug,-d",
        expands_dollar=True,
    ),
    "copilot": AddSyntax("--transport --env --header --tools --timeout", "--json --show-secrets", expands_dollar=True),
    "opencode": AddSyntax("--url --env --header --log-level", "--global --print-logs --pure", header_separator="="),
}


def _spellings(options: str) -> dict[str, str]:
    return {flag: option.partition(",")[0] for option in options.split() for flag in option.split(",")}


def parse_options(syntax: AddSyntax, words: list[str]) -> tuple[Options, list[str]]:
    """The client's options, wherever they stand before `--`, and the other words."""
    valued = _spellings(syntax.valued)
    switches = _spellings(syntax.switches)
    options: Options = {}
    positional: list[str] = []
    rest = list(words)
    greedy = ""  # An option that took several words, perhaps the name and the command among them.
    while rest:
        word = rest.pop(0)
        has_program = _has_program(positional)
        if has_program and syntax.ends_at_command:
            return options, [*positional, word, *rest]
        if word == "--":
            if has_program and rest and _may_be_stray(positional[1], rest[0]):
                options["--"] = []
            break
        flag, equals, value = word.partition("=")
        if word[:2] in valued and not has_program:
            flag, equals, value = word[:2], word[2:], word[2:].removeprefix("=")
        if flag in valued:
            if has_program:
                _refuse_container_flag(flag, positional[1])
            if equals:
                rest.insert(0, value)
            values = _take_values(valued[flag], rest)
            options.setdefault(valued[flag], []).extend(values)
            if len(values) > 1 and valued[flag].endswith("-tools"):
                greedy = flag
        elif flag in switches:
            if value != "false":
                options[switches[flag]] = []
        elif word.startswith("-") and not has_program:
            _refuse_greedy(greedy, len(positional) < 2)
            raise UsageError(f"Expected one of the client's known options, but found `{flag}`.")
        else:
            positional.append(word)
    lacks_command = len(positional + rest) < 2
    _refuse_greedy(greedy, not positional or lacks_command)
    return options, positional + rest


def _has_program(positional: list[str]) -> bool:
    """The first word is the server's name. The second is its program or its URL."""
    return len(positional) > 1 and not _URL.match(positional[1])


def _refuse_container_flag(flag: str, program: str) -> None:
    if flag in ("-e", "--env", "-t") and program_name(program) in ("docker", "podman"):
        raise UsageError(f"`{flag}` may be the client's or the container's. Put `--` before the program.")


def _may_be_stray(program: str, after_dashes: str) -> bool:
    """The client runs the word after the name even if `--` follows, as it rightly does in `NAME npx -- -y pkg`."""
    if is_runner(program) or not re.fullmatch(r"[\w-]+", program) or after_dashes.startswith("-"):
        return False
    if is_runner(after_dashes):
        raise UsageError("A word between the name and `--` would be run as the program. Remove it, or join the two.")
    return True


def _refuse_greedy(flag: str, lacks_words: bool) -> None:
    if flag and lacks_words:
        raise UsageError(f"`{flag}` takes every word up to the next option. Put it after the name and the command.")


def _take_values(option: str, rest: list[str]) -> list[str]:
    if not rest or rest[0] == "--":
        raise IncompleteError(f"Expected a value after `{option}`.")
    values = [rest.pop(0)]
    if option in _CHOICES and values[0] not in _CHOICES[option]:
        raise UsageError(f"Expected one of {', '.join(_CHOICES[option])} after `{option}`.")
    while rest and option in _FURTHER_VALUES and re.match(_FURTHER_VALUES[option], rest[0]):
        values.append(rest.pop(0))
    return values


def refuse_omissions(words: list[str]) -> None:
    """Refuses a command with a word such as `...` or `[options]`."""
    if any(map(_OMISSION.fullmatch, words)):
        raise IncompleteError("Part of it is left out. Write it in full.")


def entry_of(syntax: AddSyntax, options: Options, target: list[str]) -> Entry:
    """`target` is the words after the server's name."""
    last = {flag: values[-1] for flag, values in options.items() if values}
    entry = _launch(last, target)
    entry["env"] = _pairs(options, "--env", "=")
    headers = _pairs(options, "--header", syntax.header_separator)
    entry["headers"] = {name: value.strip() for name, value in headers.items()}
    if variable := last.get("--bearer-token-env-var"):
        if not variable.isidentifier():
            raise UsageError("Expected the name of a variable after `--bearer-token-env-var`.")
        entry["headers"]["Authorization"] = f"Bearer ${{{variable}}}"
    oauth = {
        "clientId": last.get("--client-id") or last.get("--oauth-client-id"),
        "callbackPort": _number(last, "--callback-port"),
    }
    entry["oauth"] = {key: value for key, value in oauth.items() if value}
    entry["timeout"] = _number(last, "--timeout")
    entry["trust"] = "--trust" in options
    entry["excludeTools"] = _tools(options.get("--exclude-tools", []))
    entry = {key: value for key, value in entry.items() if value}
    allowed = options.get("--include-tools") or options.get("--tools")
    if allowed and allowed != ["*"]:
        entry["includeTools"] = _tools(allowed)
    return entry


def _launch(last: dict[str, str], target: list[str]) -> Entry:
    """The URL or the command. `last` has the last value of each option."""
    if "--url" in last:
        target = [last["--url"], *target]
    if not target or re.fullmatch(r"(?i)<(?:command|url)[^<>]*>", target[0]):
        raise IncompleteError("Expected a name, then a command or a URL.")
    first, *others = target
    if not ("--url" in last or _URL.match(first) or last.get("--transport", "stdio") != "stdio"):
        return {"command": first, "args": others}
    if others:
        raise UsageError("Expected one URL and nothing after it. Put quotes around a value that has a space.")
    return {"type": last.get("--transport") or transport_for(first), "url": first}


def _pairs(options: Options, option: str, separator: str) -> dict[str, str]:
    pairs = {}
    for item in options.get(option, []):
        name, found, value = item.partition(separator)
        if not (found and name):
            raise UsageError(f"Expected NAME{separator}VALUE after `{option}`.")
        pairs[name.strip()] = value
    return pairs


def _number(last: dict[str, str], option: str) -> int | None:
    if option not in last:
        return None
    if not re.fullmatch("[0-9]{1,10}", last[option]):
        raise UsageError(f"Expected a number after `{option}`.")
    return int(last[option])


def _tools(values: list[str]) -> list[str]:
    return " ".join(values).replace(",", " ").split()
