"""Secrets that are written out, and placeholders where one should be."""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from migrate.claude.entries import host_of
from migrate.command.launcher.wrappers import command_index
from migrate.command.parser import parse
from migrate.model.edit import Remove, Set, TextEdit, spliced
from migrate.model.finding import Fix, Problem, Variable, fix, label
from migrate.model.node import KeyPath, as_dict
from migrate.model.server import Server, argv_field
from migrate.model.text import shown
from migrate.rules.context import Context
from migrate.secrets.detect import awaited_secrets, field_names, server_secrets
from migrate.secrets.names import words
from migrate.secrets.values import holds_placeholder

if TYPE_CHECKING:
    from migrate.secrets.values import Secret, Verdict

_CLIENT_SECRET = ("oauth", "clientSecret")
_HELPER: KeyPath = ("headersHelper",)


def _found(server: Server, context: Context, *verdicts: "Verdict") -> "Iterator[tuple[KeyPath, list[Secret], bool]]":
    """Each field, its secrets, and whether a variable is expanded there."""
    if held := server_secrets(server):
        expanded = {field for field, _ in server.texts}
        if server.is_remote:
            expanded.add(_HELPER)
        for field, holding in held.items():
            stays = field in expanded or not context.policy.drops_unread
            if stays and field != _CLIENT_SECRET and (secrets := holding.judged(*verdicts)):
                yield field, secrets, field in expanded


class _Move(NamedTuple):
    edit: TextEdit
    variable: Variable


def _move(server: Server, context: Context, field: KeyPath, secret: "Secret") -> _Move:
    text = server_secrets(server)[field].text
    start, end, key, verdict = secret
    value = text[start:end]
    if default := re.search(r"\$\{(\w+):-$", text[max(0, start - 200) : start]):
        name = default[1]
        edit = TextEdit(start - 2, end, "")
    elif field == _HELPER:
        from migrate.claude.expansion import is_credential
        from migrate.command.helper_line import as_variable

        # Claude Code keeps a variable from the helper if its name is like a credential's.
        plain_words = [word for word in words(server.name) if not is_credential(word, "")]
        name = context.variable_names.for_purpose(value, *plain_words, "helper")
        reference, value = as_variable(text, start, end, name, on_windows=context.on_windows)
        edit = TextEdit(start, end, reference)
    else:
        name = context.variable_names.for_secret(value, server.name, key or "token")
        edit = TextEdit(start, end, f"${{{name}}}")

    line = server.source.position(server.node_at(field).lead)[0]
    where = f"on line {line} of {shown(server.source.path)}" if context.policy.keeps_source else "in the backup"
    receiver = f", for {host}" if (host := host_of(str(server.entry.get("url", "")))) else ""
    what = "the secret" if verdict == "sure" else "a possible secret"
    purpose = f"{what} in `{label(field)}`{receiver}; it is {where}"
    return _Move(edit, Variable(name, purpose, replaces=value, verdict=verdict))


def _moved(server: Server, field: KeyPath, moves: list[_Move], *, safe: bool) -> Fix:
    text = spliced(server_secrets(server)[field].text, (move.edit for move in moves))
    return Fix((Set(field, text),), safe, tuple(move.variable for move in moves))


def _rotation(server: Server, context: Context) -> str:
    if not context.is_tracked(server.source.path):
        return ""
    return f" Git tracks {shown(server.source.path)}, so the secret must be rotated, unless it was never committed."


def literal_secret(server: Server, context: Context) -> Iterator[Problem]:
    for field, secrets, expands in _found(server, context, "sure"):
        rotation = _rotation(server, context)
        if context.keep_secrets:
            if rotation:
                yield Problem(field, f"`{label(field)}` holds a secret.{rotation}", "", severity="warning")
            continue
        message = f"`{label(field)}` holds a secret, and this file is made to be shared.{rotation}"
        if not expands:
            yield Problem(field, message, "Take it out of the file.", severity="warning")
            continue
        moves = [_move(server, context, field, secret) for secret in secrets]
        moved = _moved(server, field, moves, safe=context.policy.keeps_source)
        # A fix that is made is soon off the screen, but the old secret still works.
        notes = (f"Get new secrets for {server.name}.{rotation}",) * bool(rotation)
        yield Problem(field, message, f"Use `${{{moved.variables[0].name}}}`.", moved._replace(notes=notes), "warning")
    if context.policy.keeps_source and not context.keep_secrets:
        yield from _private_values(server, context)


def _runner_words(argv: list[str]) -> set[str]:
    """Those up to and including the package, image or script that is run."""
    target = parse(argv).target if argv else None
    return {target.text, *argv[: target.position]} if target else set()


def _private_values(server: Server, context: Context) -> Iterator[Problem]:
    """In a conversion, an unsure value that is not shared yet counts as a secret."""
    our_wrapper = {argv_field(index) for index in range(command_index(server.argv))}
    runner_words = _runner_words(server.argv)
    for field, parts, expands in _found(server, context, "likely", "unsure"):
        if not expands or field in our_wrapper:
            continue
        moves = []
        for part in parts:
            value = server_secrets(server)[field].text[part.start : part.end]
            if part.verdict == "unsure" and (value in runner_words or os.path.lexists(f"{context.root}/{value}")):
                continue
            move = _move(server, context, field, part)
            if context.is_private(server.source.path, value, move.variable.name):
                moves.append(move)
        if moves:
            message = f"`{label(field)}` may hold a secret, and this file is made to be shared."
            remedy = f"Use `${{{moves[0].variable.name}}}`."
            yield Problem(field, message, remedy, _moved(server, field, moves, safe=True), "warning")


def possible_secret(server: Server, context: Context) -> Iterator[Problem]:
    for field, secrets, expands in () if context.keep_secrets else _found(server, context, "likely"):
        if expands:
            moved = _moved(server, field, [_move(server, context, field, secret) for secret in secrets], safe=False)
            message = f"`{label(field)}` may hold a secret, or only an id, and this file is made to be shared."
            rotation = ", and rotate it, as git tracks the file" * context.is_tracked(server.source.path)
            yield Problem(
                field, message, f"If it is one, use `${{{moved.variables[0].name}}}`{rotation}.", moved, "warning"
            )


def client_secret(server: Server, context: Context) -> Iterator[Problem]:
    if as_dict(server.entry.get("oauth")).get("clientSecret"):
        rotation = _rotation(server, context) if _CLIENT_SECRET in server_secrets(server) else ""
        message = f"Claude Code never reads an OAuth client secret from a config file.{rotation}"
        remedy = "Add this server with `claude mcp add-json --client-secret`, which asks for the secret and stores it."
        removal = None if context.policy.keeps_source else fix(Remove(_CLIENT_SECRET), safe=False)
        yield Problem(_CLIENT_SECRET, message, remedy, removal, "warning")


def _awaiting(server: Server, context: Context, field: KeyPath, text: str, key: str) -> Fix | None:
    """Puts a variable in place of each placeholder that stands for a secret."""
    edits, variables = [], []
    for start, end in awaited_secrets(text, key):
        is_whole = text.removeprefix("Bearer ") == text[start:end]
        stem = key if is_whole and key else re.sub(r"(?i)your|here|paste|insert|enter|put", "", text[start:end])
        name = context.variable_names.for_purpose((server.name, field, start), server.name, stem)
        edits.append(TextEdit(start, end, f"${{{name}}}"))
        variables.append(Variable(name, f"the secret for `{label(field)}`"))
    if not edits:
        return None
    return Fix((Set(field, spliced(text, edits)),), False, tuple(variables), asks=True)


def placeholder(server: Server, context: Context) -> Iterator[Problem]:
    unfilled = [(field, text) for field, text in server.texts if holds_placeholder(text, is_endpoint=field == ("url",))]
    keys = field_names(server.entry) if unfilled else {}
    for field, text in unfilled:
        message = f"`{label(field)}` looks like a placeholder that was never filled in."
        remedy = "Write the real value, or a ${VARIABLE} for a secret."
        yield Problem(field, message, remedy, _awaiting(server, context, field, text, keys[field]), "warning")
    for field, names, expands in _found(server, context, "variable"):
        text, (start, end, *_) = server_secrets(server)[field].text, names[0]
        # A server that is given the variable too looks it up by this name.
        is_looked_up = field[0] != "env" and text[start:end] in as_dict(server.entry.get("env"))
        if expands and field != _HELPER and not is_looked_up:
            reference = f"${{{text[start:end]}}}"
            message = f"`{label(field)}` holds the name of a variable, and the server gets that name, not its value."
            guess = fix(Set(field, text[:start] + reference + text[end:]), safe=False)
            yield Problem(field, message, f"Unless it looks the name up itself, write `{reference}`.", guess, "warning")
