"""Values of the wrong type or in the wrong unit, and timers in the wrong place."""

import math
import re
from collections.abc import Iterable, Iterator

from migrate.claude.entries import MIN_TIMEOUT_MS, fields_read
from migrate.claude.variables import IDLE, REFERENCE, SESSION_VARIABLES, TOOL_CALL
from migrate.command.parser import program_name
from migrate.model.edit import Edit, Remove, Rename, Set
from migrate.model.finding import Problem, fix, label
from migrate.model.node import Json, KeyPath, as_dict
from migrate.model.server import Server
from migrate.rules.context import Context


def wrong_value_type(server: Server, context: Context) -> Iterator[Problem]:
    for name in fields_read(server.entry):
        if name not in server.entry or name in ("type", "url"):
            continue
        value = server.entry[name]
        if name == "command":
            yield from _command(value, server.entry.get("args", []))
        elif _is_unusable(name, value):
            yield _skipped((name,), "has no usable value", f"Remove `{name}`.", Remove((name,)))
        elif name == "args" and isinstance(value, list):
            yield from _items(server, name, enumerate(value), context)
        elif name in ("env", "headers") and isinstance(value, dict):
            yield from _items(server, name, value.items(), context)
        elif name == "oauth":
            yield from _oauth_values(as_dict(value))
        else:
            yield from _other_value(name, value)


def _skipped(field: KeyPath, because: str, remedy: str, *edits: Edit, safe: bool = True) -> Problem:
    message = f"Claude Code skips an entry whose `{label(field)}` {because}."
    return Problem(field, message, remedy, fix(*edits, safe=safe))


def _command(command: Json, args: Json) -> Iterator[Problem]:
    if command and isinstance(command, list) and isinstance(args, list):
        edits = Set(("command",), command[0]), Set(("args",), command[1:] + args)
        yield _skipped(("command",), "is a list", "Split it into `command` and `args`.", *edits)


def _is_unusable(name: str, value: Json) -> bool:
    """Whether the value is another client's way to say "none"."""
    if name == "oauth" and isinstance(value, bool):
        return True
    if name == "timeout" and isinstance(value, int | float):
        return value <= 0
    return value is None or (value == [] and name in ("env", "headers"))


def _items(server: Server, name: str, items: Iterable[tuple[str | int, Json]], context: Context) -> Iterator[Problem]:
    for key, value in items:
        field = (name, key)
        if isinstance(value, (int, float)):
            edit = Set(field, _as_text(server, field, value, context))
            yield _skipped(field, "is not a string", f"Write `{label(field)}` as a string.", edit)
        elif value is None and name == "env":
            remedy = f"Remove `{label(field)}`; Claude Code cannot unset a variable that it inherits."
            yield _skipped(field, "is null", remedy, Remove(field))
        elif value is None and name == "headers":
            yield _skipped(field, "is null", "Remove it.", Remove(field))


def _as_text(server: Server, field: KeyPath, value: float, context: Context) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not context.policy.worked_elsewhere:
        node = server.node_at(field)
        spelled = server.source.text[node.start : node.end]
        if re.fullmatch(r"-?\d[\d.eE+-]*", spelled):
            return spelled
    elif isinstance(value, float) and value.is_integer():  # The source client passed on the number, not its spelling.
        return str(int(value))
    return str(value)


def _other_value(name: str, value: Json) -> Iterator[Problem]:
    field = (name,)
    if name == "args" and isinstance(value, str):
        words = split_words(value)
        is_one_word = words in ([value], []) and words == value.split()
        yield _skipped(field, "is a string", "Make it a list.", Set(field, words), safe=is_one_word)
    elif name == "env" and _are_assignments(value):
        variables = dict(item.split("=", 1) for item in value)
        yield _skipped(field, "is a list", "Make it an object.", Set(field, variables))
    elif name == "timeout":
        number = _whole_number(value)
        if number is not None:
            yield _skipped(field, "is not a whole number", f"Write {number}.", Set(field, number))
    elif name == "alwaysLoad" and isinstance(value, str) and value.lower() in ("true", "false"):
        yield _skipped(field, "is a string", "Remove the quotes.", Set(field, value.lower() == "true"))


def _whole_number(value: Json) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,15}\s*", value):
        return int(value)
    if isinstance(value, float) and math.isfinite(value) and not value.is_integer():
        return math.ceil(value)
    return None


def _are_assignments(value: Json) -> bool:
    """Whether it is a list of `NAME=value`, as Compose files have it."""
    return isinstance(value, list) and all(isinstance(item, str) and re.match(r"\w+=", item) for item in value)


def _oauth_values(oauth: dict[str, Json]) -> Iterator[Problem]:
    for key, value in oauth.items():
        field = ("oauth", key)
        if key in ("scopes", "callbackPort") and value in (None, [], ""):
            yield _skipped(field, "is empty", "Remove it.", Remove(field))
        elif key == "scopes" and isinstance(value, list):
            yield _skipped(field, "is a list", "Join the scopes with spaces.", Set(field, " ".join(map(str, value))))
        elif key == "callbackPort" and isinstance(value, str) and _whole_number(value):
            yield _skipped(field, "is a string", "Remove the quotes.", Set(field, int(value)))
        elif key == "clientId" and isinstance(value, int):
            yield _skipped(field, "is not a string", "Write it as a string.", Set(field, str(value)))


def split_words(line: str) -> list[str]:
    """Splits at spaces outside quotes. A line with an open quote has no words."""
    import shlex

    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    lexer.escape = ""  # A backslash is more often a Windows path than an escape.
    try:
        return list(lexer)
    except ValueError:
        return []


def key_change(field: KeyPath, key: str, value: Json) -> tuple[Edit, Edit]:
    """A rename that also claims the new key, so that no other fix of the same pass overwrites it."""
    return Rename(field, key), Set((*field[:-1], key), value)


def short_timeout(server: Server, context: Context) -> Iterator[Problem]:
    timeout = server.entry.get("timeout")
    if isinstance(timeout, int | float) and not isinstance(timeout, bool) and 0 < timeout < MIN_TIMEOUT_MS:
        seconds = int(timeout)
        message = f"`timeout` is in milliseconds, and Claude Code ignores a value under {MIN_TIMEOUT_MS}."
        remedy = f"For {seconds} seconds, write {seconds * 1000}."
        yield Problem(("timeout",), message, remedy, fix(Set(("timeout",), seconds * 1000), safe=False), "warning")


def misplaced_timer(server: Server, context: Context) -> Iterator[Problem]:
    names = [name for name in server.env if name in SESSION_VARIABLES]
    if not names or server.is_remote:
        return
    if any(re.match(r"claude(?:$|-code)", program_name(word)) for word in server.argv):
        return  # A server that is itself Claude Code reads them.
    for name in names:
        if REFERENCE.search(str(server.entry["env"][name])) or any(name in word for word in server.argv):
            continue  # The server is handed the variable on purpose.
        message = f"Claude Code never reads {name} from an entry's `env`, which goes only to the server."
        place = "`env` in a settings file, or the shell"
        if name in (TOOL_CALL, IDLE):
            place = "the entry's `timeout`"
        yield Problem(("env", name), message, f"Unless the server reads it, use {place}.", severity="warning")
