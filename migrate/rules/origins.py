"""Puts a problem in the user's own words, and at the user's own line.

A rule sees an entry as a client's reader and earlier fixes have left it: with fields renamed, the command split or
wrapped, and variables translated. Each `Server` keeps the one before it, so a field can be followed back step by step.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice

from migrate.claude.entries import folded
from migrate.claude.variables import REFERENCE
from migrate.model.compare import mismatches
from migrate.model.finding import Problem, label
from migrate.model.node import Json, KeyPath, keyed_items
from migrate.model.patterns import lazy
from migrate.model.run_cache import run_cache
from migrate.model.server import Server, argv_field
from migrate.secrets.detect import server_secrets
from migrate.secrets.mask import masked_quotations

_TOKEN = r"\$?\{\{?[^{}]*\}\}?|\$\w+|%\w+%|\w+|(?s:.)"
_ADD_COMMAND = lazy(r"[^\n#]*?\bmcp[\s\\]+add(?!-json)")
_FLAG = lazy(r"(?<!\S)--[\w-]{3,}")
_NOTHING = object()
_MOST_SEARCHED = 50

_secrets = run_cache(64)(server_secrets)  # An entry may have thousands of problems.
_Trail = list[tuple[Server, KeyPath]]  # One field at each step, the latest first.


def in_own_words(problem: Problem, server: Server) -> Problem:
    """Also masks what the problem quotes. One that has an offset already is about the entry as it was written."""
    if problem.offset:
        server = server.first
    field = problem.field
    with_parents = {label(field[:length]): field[:length] for length in range(1, len(field) + 1)}

    def in_message(quotation: re.Match[str]) -> str:
        if quotation[1] in with_parents:
            return written_field(server, with_parents[quotation[1]])
        return f"`{_written_text(quotation[1], server, field)}`"

    message = problem.message
    remedy = problem.remedy
    if server.earlier and _value(server.entry, field) is not _NOTHING:
        message = re.sub(r"`([^`]+)`", in_message, message)
        if problem.message.startswith("`"):
            message = message[0].upper() + message[1:]
        # Of a whole field, a remedy says what it should become, and that is Claude Code's name for it.
        if len(field) > 1:
            remedy = remedy.replace(f"`{label(field)}`", written_field(server, field))
    for step, place in _trail(server, field):
        message = masked_quotations(message, _secrets(step), place)
        remedy = masked_quotations(remedy, _secrets(step), place)
    return problem._replace(message=message, remedy=remedy, offset=problem.offset or written_offset(server, field))


def written_field(server: Server, field: KeyPath) -> str:
    """What to call a field in a sentence, with its backticks."""
    server, field = _source_of(server, field)
    if not field:
        return "this entry"
    is_command = _is_built(server) and _ADD_COMMAND.match(server.source.text, server.node.start)
    if is_command or _is_described(server):
        return _name_in_command(server, field)
    return f"`{label(field)}`"


def _is_built(server: Server) -> bool:
    """Whether we built the entry from a command, a link or a description, so that its fields have no places."""
    return server.node.start == server.node.end


def _is_described(server: Server) -> bool:
    """Whether we built the entry from a package or a remote of a `server.json`."""
    return _is_built(server) and server.source.text.startswith("{", server.node.start)


def value_offset(server: Server, field: KeyPath, value: str) -> int:
    """Where a field's value is spelled out. A command may have it on a later line, or from a variable set above."""
    offset = written_offset(server, field)
    if not _is_built(server.first):
        return offset
    places = [found.start() for found in re.finditer(rf"(?<!\w){re.escape(value)}(?!\w)", server.source.text)]
    return next((place for place in places if place >= offset), max(places, default=offset))


def written_offset(server: Server, field: KeyPath) -> int:
    server, field = _source_of(server, field)
    return server.node_at(field).lead


def _source_of(server: Server, field: KeyPath) -> tuple[Server, KeyPath]:
    """The field as it was written. One that we made gives way to its parent, and a word of ours to `command`."""
    server, field = _trail(server, field)[-1]
    if not server.earlier:
        return server, field
    if field[0] == "args":
        return _source_of(server.earlier, ("command",))
    if len(field) > 1:
        return _source_of(server, field[:-1])
    if field[0] in ("env", "headers"):
        return server.first, ()
    return server, field  # Its node is that of the setting which it replaced, if any.


def _trail(server: Server, field: KeyPath) -> _Trail:
    """It ends before the first server if the field is one that we made."""
    trail = [(server, field)]
    while server.earlier:
        has_shifted = field[:1] in (("command",), ("args",)) and server.argv != server.earlier.argv
        if field and (has_shifted or _value(server.earlier.entry, field) != _value(server.entry, field)):
            origin = _origins(server).get(field)
            if origin is None:
                break
            field = origin
        server = server.earlier
        trail.append((server, field))
    return trail


def _value(data: Json, field: KeyPath) -> Json:
    for key in field:
        if isinstance(data, dict):
            data = data.get(key, _NOTHING)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return _NOTHING
    return data


def _fields(data: Json, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Json]]:
    """Parents come before what they hold."""
    yield path, data
    if isinstance(data, dict | list):
        for key, value in keyed_items(data):
            yield from _fields(value, (*path, key))


def _by_sign(values: dict[KeyPath, Json]) -> defaultdict[object, list[KeyPath]]:
    """Each list is in reverse, so that `pop` gives the first field."""
    fields: defaultdict[object, list[KeyPath]] = defaultdict(list)
    for field, value in reversed(values.items()):
        fields[_sign(field, value)].append(field)
    return fields


@run_cache(64)
def _origins(server: Server) -> dict[KeyPath, KeyPath]:
    """For each field, the one that it came from in the step before."""
    assert server.earlier
    old = dict(_fields(server.earlier.entry))
    new = dict(_fields(server.entry))
    origins = _word_origins(server.earlier.argv, server.argv)
    words = set()
    if origins:
        words = set(map(argv_field, range(len(server.argv))))
    kept = set(origins.values())
    changed = {field: value for field, value in old.items() if new.get(field, _NOTHING) != value}
    gone = {field: value for field, value in changed.items() if field not in kept}
    nested = {field[-1]: field for field in reversed(gone) if len(field) > 1}  # As a bundle has `mcp_config.env`.
    by_value = _by_sign(gone)
    for field, value in new.items():
        if field in origins:
            continue
        in_parent = (*origins.get(field[:-1], field[:-1]), *field[-1:])
        if field not in words and in_parent in old and old[in_parent] == value:
            origins[field] = in_parent
        elif moved := by_value[_sign(field, value)]:
            origins[field] = moved.pop()
        elif field not in words and in_parent in old:
            origins[field] = in_parent
        elif len(field) == 1 and field[0] in nested:
            origins[field] = nested[field[0]]
        elif overlapping := _overlapping(value, changed):
            origins[field] = overlapping
    return origins


def _sign(field: KeyPath, value: Json) -> str:
    """What tells a value that has moved. One as common as `true` has to keep its key."""
    if isinstance(value, bool) or not value:
        return repr((field[-1:], value))
    return repr(value)


def _overlapping(value: Json, changed: dict[KeyPath, Json]) -> KeyPath | None:
    """The text that this one was cut from or built around, as `Bearer ${KEY}` is around a variable's name."""
    if isinstance(value, str):
        for field, text in islice(changed.items(), _MOST_SEARCHED):
            if isinstance(text, str) and min(len(text), len(value)) > 2 and (text in value or value in text):
                return field
    return None


def _word_origins(old: list[str], new: list[str]) -> dict[KeyPath, KeyPath]:
    """Fixes add words ahead of those that they change, so words that differ are paired from the end."""
    if not (old and new):
        return {}
    pairs: list[tuple[int, int]] = []
    old_at = new_at = 0
    for removed, added in [*mismatches(old, new), (range(len(old), len(old)), range(len(new), len(new)))]:
        pairs += zip(range(new_at, added.start), range(old_at, removed.start), strict=True)
        pairs += zip(reversed(added), reversed(removed), strict=False)
        old_at = removed.stop
        new_at = added.stop
    return {argv_field(now): argv_field(before) for now, before in pairs}


def _name_in_command(server: Server, field: KeyPath) -> str:
    """For an entry that was built from a command or a `server.json`: the flag or the name that gave the field."""
    key = field[-1]
    if isinstance(key, int):
        before = "".join(server.argv[key : key + 1])
        if re.fullmatch(r"--?[a-z][a-z-]*", before):
            return f"the value of `{before}`"
        return "an argument"
    if key == "cwd":
        return "`cd`"
    for flag in _FLAG.findall(server.source.text, server.node.start):
        if len(field) == 1 and folded(key).endswith(folded(flag)):
            return f"`{flag}`"
    return f"`{key}`"


def _written_text(quoted: str, server: Server, field: KeyPath) -> str:
    """A variable or a path that we put into the entry gives way to what stood in its place."""
    if not re.search(r"[$/\\]", quoted):
        return quoted
    for place, text in chain([(field, _value(server.entry, field))], server.texts):
        if isinstance(text, str) and quoted in text:
            trail = _trail(server, place)
            break
    else:
        return quoted
    first, origin = trail[-1]
    written = _value(first.entry, origin)
    if first.earlier or not isinstance(written, str):
        # A reader builds references from a list of names.
        variable = REFERENCE.fullmatch(quoted)
        if variable and quoted not in server.source.text and variable["name"] in server.source.text:
            return variable["name"]
        return quoted
    if quoted in written or (_is_described(first) and "${input:" in written):
        return quoted
    quoted = _counterpart(quoted, text, written) or quoted
    for step, place in trail:
        quoted = masked_quotations(f"`{quoted}`", _secrets(step), place)[1:-1]
    return quoted


def _counterpart(part: str, text: str, written: str) -> str:
    """The part of `written` that became this part of `text`."""
    old = re.findall(_TOKEN, written)
    new = re.findall(_TOKEN, text)
    before = text[: text.index(part)]
    start = len(re.findall(_TOKEN, before))
    end = len(re.findall(_TOKEN, before + part))
    old_start, old_end = start, end
    for removed, added in mismatches(old, new):
        if added.start <= start < added.stop or added.start == start == added.stop:
            old_start = removed.start
        elif added.stop <= start:
            old_start = start + removed.stop - added.stop
        if added.start < end:
            old_end = max(end, added.stop) + removed.stop - added.stop
    return "".join(old[old_start:old_end])
