"""Fields that Claude Code knows under another name, or not at all."""

import re
from collections.abc import Iterator

from migrate.claude.entries import OAUTH_FIELDS, fields_read, folded
from migrate.claude.schema import violations
from migrate.clients.fields.names import Alias
from migrate.clients.fields.row import Field, Lost, Remark
from migrate.clients.unknown_keys import looks_like
from migrate.clients.vocabulary import field_meant, has_foreign_fields, rows_of
from migrate.model.edit import Edit, Remove, Set, edited
from migrate.model.finding import Fix, Problem, fix
from migrate.model.node import Entry, Json, KeyPath, as_dict
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.entry.restrictions import is_restriction
from migrate.rules.entry.transport import type_meant, unknown_type, wrong_transport
from migrate.rules.entry.values import key_change, wrong_value_type

_BESIDE_THE_POINT = {
    "env": "A remote server has no process to give variables to.",
    "headers": "A program that Claude Code starts gets no HTTP headers.",
    "url": "It starts the command.",
    "command": "It connects to the URL.",
}


def _oauth_member(key: str) -> str:
    return field_meant(f"oauth.{key}").removeprefix("oauth.")


def foreign_field(server: Server, context: Context) -> Iterator[Problem]:
    for problem in _foreign_fields(server, context) if has_foreign_fields(server.entry) else ():
        if problem.fix and _would_be_skipped(server, problem.fix, context):
            yield problem._replace(remedy="Its value does not fit Claude Code's field; correct it by hand.", fix=None)
        else:
            yield problem


def _would_be_skipped(server: Server, moved: Fix, context: Context) -> bool:
    """Whether an entry that loads would stop loading, even after the repairs that follow this one."""
    if any(violations(server.entry)):
        return False
    server = server.holding(edited(server.entry, moved.edits))
    for rule in (unknown_type, wrong_transport, wrong_value_type):
        fixes = [problem.fix for problem in rule(server, context) if problem.fix and problem.fix.safe]
        server = server.holding(edited(server.entry, (edit for each in fixes for edit in each.edits)))
    return any(violations(server.entry))


def _foreign_fields(server: Server, context: Context) -> Iterator[Problem]:
    entry = server.entry
    unpackings = {row.key: fields for row in rows_of(entry, Field) if (fields := row.unpacked(entry))}
    for key, value in entry.items():
        if unpacked := unpackings.get(key):
            yield _unpacking(entry, key, unpacked)
        elif (name := field_meant(key)) != key and (name != "type" or isinstance(value, str)):
            if name == "type" and "command" in entry and value == "stdio" and not context.policy.drops_unread:
                continue  # It says what Claude Code assumes anyway.
            yield from _renaming(entry, (key,), name)
    oauth = as_dict(entry.get("oauth"))
    for key, value in oauth.items():
        if (name := _oauth_member(key)) != key:
            yield from _renaming(oauth, ("oauth", key), name)
        elif folded(key) == "redirecturi" and (
            local := re.fullmatch(r"http://localhost:(\d{1,5})/callback", str(value))
        ):
            edits = Remove(("oauth", key)), Set(("oauth", "callbackPort"), int(local[1]))
            yield Problem(("oauth", key), f"Claude Code ignores `oauth.{key}`.", "Use `callbackPort`.", fix(*edits))


def _unpacking(entry: Entry, key: str, fields: Entry) -> Problem:
    edits: list[Edit] = [] if key in fields else [Remove((key,))]
    safe = True
    for name, value in fields.items():
        present = entry.get(name, value) if name != key else value
        if isinstance(value, dict) and isinstance(present, dict):
            safe &= all(present.get(inner, item) == item for inner, item in value.items())
            edits.append(Set((name,), present | value))
        else:
            safe &= present == value
            edits.append(Set((name,), value))
    remedy = f"Move what `{key}` holds to {', '.join(f'`{name}`' for name in fields)}."
    return Problem((key,), f"Claude Code does not read `{key}` in this form.", remedy, fix(*edits, safe=safe))


def _renaming(holder: Entry, field: KeyPath, name: str) -> Iterator[Problem]:
    """Where both fields say something, Claude Code's own decides, and `ignored-field` reports the other."""
    key, target = str(field[-1]), (*field[:-1], name)
    value, present = holder[key], holder.get(name)
    message = f"Claude Code does not read `{key}`."
    if name not in holder:
        edits: list[Edit] = [*key_change(field, name, value)]
        if "type" not in holder:
            edits += [Set(("type",), row.transport) for row in rows_of({key: value}, Alias) if row.transport]
        yield Problem(field, message, f"Rename `{key}` to `{name}`.", fix(*edits))
    elif value and present in (None, "", [], {}):
        yield Problem(field, message, f"Move what it holds to `{name}`.", fix(Remove(field), Set(target, value)))
    elif isinstance(present, dict) and as_dict(value).keys() - present.keys():
        merged = present | {inner: item for inner, item in value.items() if inner not in present}
        rest = {inner: item for inner, item in value.items() if merged[inner] != item}
        moved = fix(Set(field, rest) if rest else Remove(field), Set(target, merged))
        yield Problem(field, message, f"Move what it holds to `{name}`.", moved)


def _repeats(value: Json, name: str, entry: Entry) -> bool:
    """Whether another spelling of the field `name` says nothing that the field does not."""
    if name == "type":
        return type_meant(value) == type_meant(entry[name])
    if isinstance(value, dict):
        return all(as_dict(entry[name]).get(inner) == item for inner, item in value.items())
    return bool(value == entry[name])


def ignored_field(server: Server, context: Context) -> Iterator[Problem]:
    entry = server.entry
    if not ("command" in entry or "url" in entry):
        return
    read = fields_read(entry)
    for key, value in entry.items():
        if key in read or rows_of({key: value}, Remark):
            continue
        suspicion = None if rows_of({key: value}, Field) or key.startswith("//") else looks_like(key, value)
        if not suspicion and (key.startswith(("$", "_", "//", "x-")) or value in (None, False, "", [], {})):
            continue
        if key in ("cwd", "envFile") and isinstance(value, str) and not server.is_remote:
            continue
        if is_restriction(key, value) or (key == "tools" and not context.policy.drops_unread):
            continue  # On a remote entry, Claude Code has a `tools` of its own.
        name = field_meant(key)
        if name != key and (name not in entry or _repeats(value, name, entry)):
            continue
        remedy = "It is left out." if context.policy.drops_unread else "Remove it, or get its effect another way."
        lost = next((row.consequence for row in rows_of({key: value}, Lost)), _BESIDE_THE_POINT.get(key, ""))
        message = f"Claude Code ignores `{key}` here. {lost or suspicion or ''}".strip()
        yield Problem((key,), message, remedy, severity="warning")
    for key, value in as_dict(entry.get("oauth")).items():
        if key not in (*OAUTH_FIELDS, "clientSecret", "enabled", "xaa") and value and server.is_remote:
            remedy = "It finds the endpoints by itself, and redirects to http://localhost:<callbackPort>/callback."
            yield Problem(("oauth", key), f"Claude Code ignores `oauth.{key}`.", remedy, severity="warning")


def only_what_is_read(entry: Entry) -> Entry:
    """A `cwd` or `envFile` that could not be carried over stays, so that `check` keeps reporting it."""
    kept = (*fields_read(entry), *(("cwd", "envFile") if "command" in entry else ()))
    result = {key: entry[key] for key in sorted(entry, key=lambda key: key != "type") if key in kept}
    if isinstance(result.get("oauth"), dict):
        result["oauth"] = {key: value for key, value in result["oauth"].items() if key in OAUTH_FIELDS}
    return {key: value for key, value in result.items() if value or key not in ("oauth", "cwd", "envFile")}
