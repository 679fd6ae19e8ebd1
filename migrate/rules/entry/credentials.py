"""Secrets that are written out, and placeholders where one should be."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.claude.entries import host_of
from migrate.command.launcher.wrappers import command_index
from migrate.command.parser import command_of
from migrate.model.edit import Remove, Set, TextEdit, spliced
from migrate.model.finding import Fix, Problem, Variable, fix, label
from migrate.model.node import KeyPath, as_dict
from migrate.model.patterns import lazy
from migrate.model.server import Server, argv_field
from migrate.model.text import shown
from migrate.rules.context import Context
from migrate.rules.origins import value_offset, written_field
from migrate.secrets.detect import awaited_secrets, field_names, is_secret_key, server_secrets
from migrate.secrets.names import words
from migrate.secrets.values import Secret, Verdict, holds_placeholder

_CLIENT_SECRET = ("oauth", "clientSecret")
_HELPER: KeyPath = ("headersHelper",)
_PASTED_INTO = lazy(r"\A\$\{(?:\w+:)?(?P<token>[^{}]+)\}\Z")  # A token in the place of a variable's name.


class _Field(NamedTuple):
    """A field that holds secrets."""

    path: KeyPath
    text: str
    secrets: list[Secret]
    expands: bool  # Whether a variable is expanded there.


class _Move(NamedTuple):
    """Puts a variable in place of one secret."""

    edit: TextEdit
    variable: Variable


def _fields_with(server: Server, context: Context, *verdicts: Verdict) -> Iterator[_Field]:
    held = server_secrets(server)
    if not held:
        return
    expanded = {path for path, _ in server.texts}
    if server.is_remote:
        expanded.add(_HELPER)
    for path, found in held.items():
        secrets = found.judged(*verdicts)
        stays = path in expanded or not context.policy.drops_unread
        if secrets and stays and path != _CLIENT_SECRET:
            yield _Field(path, found.text, secrets, path in expanded)


def _move(server: Server, context: Context, field: _Field, secret: Secret) -> _Move:
    start, end, key, verdict = secret
    value = field.text[start:end]
    if default := re.search(r"\$\{(\w+):-$", field.text[max(0, start - 200) : start]):
        name = default[1]
        edit = TextEdit(start - 2, end, "")
    elif field.path == _HELPER:
        from migrate.claude.expansion import is_credential

        # Claude Code keeps a variable from the helper if its name is like a credential's.
        plain_words = [word for word in words(server.name) if not is_credential(word, "")]
        name = context.variable_names.for_purpose(value, *plain_words, "helper")
        reference, value = _in_helper(field.text, start, end, name, on_windows=context.on_windows)
        edit = TextEdit(start, end, reference)
    else:
        name = context.variable_names.for_secret(value, server.name, key or "token")
        edit = TextEdit(start, end, f"${{{name}}}")
        value = _PASTED_INTO.sub(r"\g<token>", value)
    purpose = _purpose(server, context, field.path, verdict, value_offset(server, field.path, field.text[start:end]))
    return _Move(edit, Variable(name, purpose, replaces=value, verdict=verdict))


def _in_helper(line: str, start: int, end: int, name: str, *, on_windows: bool) -> tuple[str, str]:
    """What to write in place of this part of a `headersHelper`, and the value that the variable must then have.

    The shell expands it, not Claude Code, so the quotes around it matter.
    """
    written = line[start:end]
    if on_windows:
        return f"%{name}%", written
    quote = _open_quote(line[:start])
    if quote == "'":
        return f"""'"${{{name}}}"'""", written
    if quote == '"':
        return f"${{{name}}}", re.sub(r"""\\([\\"$`])""", r"\1", written)
    return f'"${{{name}}}"', re.sub(r"\\(.)", r"\1", written)


def _open_quote(before: str) -> str:
    """The quote that is open after this text, if any. `$(` starts afresh."""
    opened = [""]
    escaped = -1
    for found in re.finditer(r"""\$\(|[\\'"()]""", before):
        mark = found[0]
        current = opened[-1]
        if found.start() == escaped or (current == "'" and mark != "'"):
            continue
        if mark == "\\":
            escaped = found.end()
        elif mark == current or (mark == ")" and current == "$("):
            opened.pop()
        elif mark == "$(" or (mark in "'\"" and current != '"'):
            opened.append(mark)
    return opened[-1]


def _purpose(server: Server, context: Context, path: KeyPath, verdict: Verdict, offset: int) -> str:
    """Tells the user which value a variable needs, and where to find it."""
    what = "the secret" if verdict == "sure" else "a possible secret"
    purpose = f"{what} in {written_field(server, path)}"
    if host := host_of(str(server.entry.get("url", ""))):
        purpose += f", for {host}"
    if not context.policy.keeps_source:
        return f"{purpose}; it is in the backup"
    line, _ = server.source.position(offset)
    return f"{purpose}; it is on line {line} of {shown(server.source.path)}"


def _moved(field: _Field, moves: list[_Move], *, safe: bool) -> Fix:
    text = spliced(field.text, (move.edit for move in moves))
    return Fix((Set(field.path, text),), safe, tuple(move.variable for move in moves))


def _rotation(server: Server, context: Context) -> str:
    if not context.is_tracked(server.source.path):
        return ""
    return f" Git tracks {shown(server.source.path)}, so the secret must be rotated, unless it was never committed."


def literal_secret(server: Server, context: Context) -> Iterator[Problem]:
    for field in _fields_with(server, context, "sure"):
        rotation = _rotation(server, context)
        message = f"`{label(field.path)}` holds a secret, and this file is made to be shared.{rotation}"
        if context.keep_secrets:
            if rotation:
                yield Problem(field.path, f"`{label(field.path)}` holds a secret.{rotation}", "", severity="warning")
        elif not field.expands:
            yield Problem(field.path, message, "Take it out of the file.", severity="warning")
        else:
            moves = [_move(server, context, field, secret) for secret in field.secrets]
            moved = _moved(field, moves, safe=context.policy.keeps_source)
            if rotation:  # A fix that is made is soon off the screen, but the old secret still works.
                moved = moved._replace(notes=(f"Get new secrets for {server.name}.{rotation}",))
            yield Problem(field.path, message, f"Use `${{{moves[0].variable.name}}}`.", moved, "warning")
    if context.keep_secrets:
        return
    yield from _secret_keys(server, context)
    if context.policy.keeps_source:
        yield from _private_values(server, context)


def _secret_keys(server: Server, context: Context) -> Iterator[Problem]:
    """No variable expands in a name, so a conversion leaves such a server out."""
    parent = "headers" if server.is_remote else "env"
    if any(map(is_secret_key, as_dict(server.entry.get(parent)))):
        message = f"A name under `{parent}` holds a secret, and this file is made to be shared."
        problem = Problem((parent,), message + _rotation(server, context), "Move it into the value.", fatal=True)
        yield problem if context.policy.keeps_source else problem._replace(severity="warning")


def _runner_words(server: Server) -> set[str]:
    """The words up to and including the package, image or script that is run."""
    target = command_of(server).target
    if not target:
        return set()
    return {target.text, *server.argv[: target.position]}


def _private_values(server: Server, context: Context) -> Iterator[Problem]:
    """In a conversion, an unsure value that is not shared yet counts as a secret."""
    our_wrapper = {argv_field(index) for index in range(command_index(server.argv))}
    runner_words = _runner_words(server)
    for field in _fields_with(server, context, "likely", "unsure"):
        if not field.expands or field.path in our_wrapper:
            continue
        moves = []
        for secret in field.secrets:
            value = field.text[secret.start : secret.end]
            if secret.verdict == "unsure" and (value in runner_words or os.path.lexists(f"{context.root}/{value}")):
                continue
            move = _move(server, context, field, secret)
            if context.is_private(server.source.path, value, move.variable.name):
                moves.append(move)
        if moves:
            message = f"`{label(field.path)}` may hold a secret, and this file is made to be shared."
            remedy = f"Use `${{{moves[0].variable.name}}}`."
            yield Problem(field.path, message, remedy, _moved(field, moves, safe=True), "warning")


def possible_secret(server: Server, context: Context) -> Iterator[Problem]:
    if context.keep_secrets:
        return
    for field in _fields_with(server, context, "likely"):
        if not field.expands:
            continue
        moves = [_move(server, context, field, secret) for secret in field.secrets]
        message = f"`{label(field.path)}` may hold a secret, or only an id, and this file is made to be shared."
        remedy = f"If it is one, use `${{{moves[0].variable.name}}}`"
        if context.is_tracked(server.source.path):
            remedy += ", and rotate it, as git tracks the file"
        yield Problem(field.path, message, f"{remedy}.", _moved(field, moves, safe=False), "warning")


def client_secret(server: Server, context: Context) -> Iterator[Problem]:
    if not as_dict(server.entry.get("oauth")).get("clientSecret"):
        return
    message = "Claude Code never reads an OAuth client secret from a config file."
    if _CLIENT_SECRET in server_secrets(server):
        message += _rotation(server, context)
    remedy = "Add this server with `claude mcp add-json --client-secret`, which asks for the secret and stores it."
    removal = None
    if not context.policy.keeps_source:
        removal = fix(Remove(_CLIENT_SECRET), safe=False)
    yield Problem(_CLIENT_SECRET, message, remedy, removal, "warning")


def placeholder(server: Server, context: Context) -> Iterator[Problem]:
    unfilled = [(field, text) for field, text in server.texts if holds_placeholder(text, is_endpoint=field == ("url",))]
    if unfilled:
        keys = field_names(server.entry)
        for field, text in unfilled:
            message = f"`{label(field)}` looks like a placeholder that was never filled in."
            remedy = "Write the real value, or a ${VARIABLE} for a secret."
            yield Problem(field, message, remedy, _with_variables(server, context, field, text, keys[field]), "warning")
    yield from _bare_variable_names(server, context)


def _with_variables(server: Server, context: Context, field: KeyPath, text: str, key: str) -> Fix | None:
    """Puts a variable in place of each placeholder that stands for a secret."""
    edits = []
    variables = []
    for start, end in awaited_secrets(text, key):
        stem = key
        if not key or text.removeprefix("Bearer ") != text[start:end]:
            stem = re.sub(r"(?i)your|here|paste|insert|enter|put", "", text[start:end])
        name = context.variable_names.for_purpose((server.name, field, start), server.name, stem)
        edits.append(TextEdit(start, end, f"${{{name}}}"))
        variables.append(Variable(name, f"the secret for {written_field(server, field)}"))
    if not edits:
        return None
    return Fix((Set(field, spliced(text, edits)),), False, tuple(variables), asks=True)


def _bare_variable_names(server: Server, context: Context) -> Iterator[Problem]:
    for field, text, names, expands in _fields_with(server, context, "variable"):
        start, end = names[0].start, names[0].end
        # A server that is given the variable too looks it up by this name.
        is_looked_up = field[0] != "env" and text[start:end] in server.env
        if expands and field != _HELPER and not is_looked_up:
            reference = f"${{{text[start:end]}}}"
            message = f"`{label(field)}` holds the name of a variable, and the server gets that name, not its value."
            guess = fix(Set(field, text[:start] + reference + text[end:]), safe=False)
            yield Problem(field, message, f"Unless it looks the name up itself, write `{reference}`.", guess, "warning")
