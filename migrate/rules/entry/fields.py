"""Fields that Claude Code knows under another name, or not at all."""

import re
from collections.abc import Iterator

from migrate.claude.entries import OAUTH_FIELDS, fields_read, folded
from migrate.claude.places import CONTAINER, is_state_file
from migrate.claude.schema import violations
from migrate.clients.fields.names import Alias
from migrate.clients.fields.row import Field, Lost, Remark
from migrate.clients.shapes import is_entry, is_surely_a_server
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
from migrate.workspace.server_maps import is_manifest

_BESIDE_THE_POINT = {
    "env": "A remote server has no process to give variables to.",
    "headers": "A program that Claude Code starts gets no HTTP headers.",
    "url": "It starts the command.",
    "command": "It connects to the URL.",
}


def foreign_field(server: Server, context: Context) -> Iterator[Problem]:
    if not has_foreign_fields(server.entry):
        return
    for problem in (*_foreign_fields(server.entry, context), *_foreign_oauth(server.entry)):
        if problem.fix and _would_be_skipped(server, problem.fix, context):
            yield problem._replace(remedy="Its value does not fit Claude Code's field; correct it by hand.", fix=None)
        else:
            yield problem


def _would_be_skipped(server: Server, move: Fix, context: Context) -> bool:
    """Whether a move gives an entry that loads a type or a value that is wrong, and has no safe correction."""
    if any(violations(server.entry)):
        return False
    moved = server.with_entry(edited(server.entry, move.edits))
    corrections: list[Edit] = []
    for problem in (*unknown_type(moved, context), *wrong_transport(moved, context), *wrong_value_type(moved, context)):
        if problem.fix and problem.fix.safe:
            corrections += problem.fix.edits
    return any(violations(edited(moved.entry, corrections)))


def _foreign_fields(entry: Entry, context: Context) -> Iterator[Problem]:
    unpacked = {}
    for row in rows_of(entry, Field):
        if fields := row.unpacked(entry):
            unpacked[row.key] = fields
    for key, value in entry.items():
        name = field_meant(key)
        if key in unpacked:
            yield _unpack(entry, key, unpacked[key])
        elif name == "type" and not isinstance(value, str):
            continue
        elif name == "type" and value == "stdio" and "command" in entry and not context.policy.drops_unread:
            continue  # It says what Claude Code assumes anyway.
        elif name != key:
            yield from _rename(entry, (key,), name)


def _foreign_oauth(entry: Entry) -> Iterator[Problem]:
    oauth = as_dict(entry.get("oauth"))
    for key, value in oauth.items():
        field = ("oauth", key)
        name = field_meant(f"oauth.{key}").removeprefix("oauth.")
        callback = re.fullmatch(r"http://localhost:(\d{1,5})/callback", str(value))
        if name != key:
            yield from _rename(oauth, field, name)
        elif callback and folded(key) == "redirecturi":
            moved = fix(Remove(field), Set(("oauth", "callbackPort"), int(callback[1])))
            yield Problem(field, f"Claude Code ignores `oauth.{key}`.", "Use `callbackPort`.", moved)


def _unpack(entry: Entry, key: str, fields: Entry) -> Problem:
    """Spreads one field over several of Claude Code's. That is unsafe if it overwrites another value."""
    edits: list[Edit] = []
    if key not in fields:
        edits.append(Remove((key,)))
    overwrites = False
    for name, value in fields.items():
        if name != key and name in entry:
            present = entry[name]
            if isinstance(value, dict) and isinstance(present, dict):
                overwrites |= (present | value) != (value | present)
                value = present | value
            else:
                overwrites |= present != value
        edits.append(Set((name,), value))
    remedy = f"Move what `{key}` holds to {', '.join(f'`{name}`' for name in fields)}."
    return Problem((key,), f"Claude Code does not read `{key}` in this form.", remedy, fix(*edits, safe=not overwrites))


def _rename(parent: Entry, field: KeyPath, name: str) -> Iterator[Problem]:
    """Where both fields say something, Claude Code's own decides, and `ignored-field` reports the other."""
    key = str(field[-1])
    value = parent[key]
    message = f"Claude Code does not read `{key}`."
    if name not in parent:
        edits: list[Edit] = [*key_change(field, name, value)]
        if "type" not in parent:
            edits += [Set(("type",), row.transport) for row in rows_of({key: value}, Alias) if row.transport]
        yield Problem(field, message, f"Rename `{key}` to `{name}`.", fix(*edits))
        return
    present = parent[name]
    target = (*field[:-1], name)
    remedy = f"Move what it holds to `{name}`."
    if value and present in (None, "", [], {}):
        yield Problem(field, message, remedy, fix(Remove(field), Set(target, value)))
    elif isinstance(present, dict) and as_dict(value).keys() - present.keys():
        merged = present | value | present  # Its own values win, and keep their order.
        rest = {inner: item for inner, item in value.items() if merged[inner] != item}
        yield Problem(field, message, remedy, fix(Set(field, rest) if rest else Remove(field), Set(target, merged)))


def _repeats(value: Json, name: str, entry: Entry) -> bool:
    """Whether another spelling of the field `name` says nothing that the field does not."""
    if name == "type":
        return type_meant(value) == type_meant(entry[name])
    if isinstance(value, dict):
        return all(as_dict(entry[name]).get(inner) == item for inner, item in value.items())
    return bool(value == entry[name])


def ignored_field(server: Server, context: Context) -> Iterator[Problem]:
    entry = server.entry
    if "command" not in entry and "url" not in entry:
        return
    read = fields_read(entry)
    for key, value in entry.items():
        if key in read:
            continue
        if _holds_server(key, value):
            yield from _nested_server(server, key, context)
        elif not _is_left_to_other_rules(server, key, value, context):
            yield from _unread_field(key, value, context)
    if not server.is_remote:
        return
    for key, value in as_dict(entry.get("oauth")).items():
        if value and key not in (*OAUTH_FIELDS, "clientSecret", "enabled", "xaa"):
            remedy = "It finds the endpoints by itself, and redirects to http://localhost:<callbackPort>/callback."
            yield Problem(("oauth", key), f"Claude Code ignores `oauth.{key}`.", remedy, severity="warning")


def _holds_server(key: str, value: Json) -> bool:
    if key == CONTAINER:
        return any(is_surely_a_server(name, entry) for name, entry in as_dict(value).items())
    return is_surely_a_server(key, value)


def _nested_server(server: Server, key: str, context: Context) -> Iterator[Problem]:
    """`wrapper` reports and moves it, except in a copy and in the files whose layout that rule leaves alone."""
    path = server.source.path
    if context.policy.drops_unread or is_state_file(path) or is_manifest(path) or path.suffix == ".md":
        message = f"Claude Code never loads `{key}`, which stands inside this server's entry."
        yield Problem((key,), message, "Move it out, to be a server of its own.")


def _is_left_to_other_rules(server: Server, key: str, value: Json, context: Context) -> bool:
    if key in ("cwd", "envFile") and isinstance(value, str) and not server.is_remote:
        return True
    if key == "tools" and not context.policy.drops_unread:  # On a remote entry, Claude Code has a `tools` of its own.
        return True
    if is_restriction(key, value):
        return True
    name = field_meant(key)
    return name != key and (name not in server.entry or _repeats(value, name, server.entry))


def _unread_field(key: str, value: Json, context: Context) -> Iterator[Problem]:
    field = {key: value}
    if rows_of(field, Remark) or key.startswith("//"):
        return
    suspicion = None
    if not rows_of(field, Field):
        suspicion = looks_like(key, value)
    if not suspicion and (key.startswith(("$", "_", "x-")) or value in (None, False, "", [], {})):
        return
    lost = next((row.consequence for row in rows_of(field, Lost)), _BESIDE_THE_POINT.get(key))
    message = f"Claude Code ignores `{key}` here. {lost or suspicion or ''}".strip()
    remedy = "It is left out." if context.policy.drops_unread else "Remove it, or get its effect another way."
    if is_entry(value) and not rows_of(field, Field):
        remedy += " If it is a server, move it out of this entry."
    yield Problem((key,), message, remedy, severity="warning")


def only_what_is_read(entry: Entry) -> Entry:
    """The entry without the fields that Claude Code ignores, and with its `type` first."""
    kept = fields_read(entry)
    if "command" in entry:
        kept += ("cwd", "envFile")  # One that could not be carried over stays, so that `check` keeps reporting it.
    result = {key: entry[key] for key in ("type", *entry) if key in entry and key in kept}
    if isinstance(result.get("oauth"), dict):
        result["oauth"] = {key: value for key, value in result["oauth"].items() if key in OAUTH_FIELDS}
    return {key: value for key, value in result.items() if value or key not in ("oauth", "cwd", "envFile")}
