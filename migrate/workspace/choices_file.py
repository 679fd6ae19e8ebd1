"""Reads `.migrate.toml`, and adds to it. Only a project that has the file loads this module."""

import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from migrate.changes.draft import Draft
from migrate.claude.names import normalised
from migrate.model.node import Document, Json, Node
from migrate.model.source import InputError, Source
from migrate.model.text import suggestion
from migrate.syntax import toml
from migrate.syntax.files import published_schema, read_source
from migrate.workspace.choices import CHOICES_FILE, Choices
from migrate.workspace.validator import fits_choices

if TYPE_CHECKING:
    from jsonschema import ValidationError

_HEAD = "# Choices for `migrate`. Commit this file. It never holds a secret's value.\nversion = 1\n"
_TYPE_WORDS = {
    "object": "a table",
    "array": 'a list, such as ["a", "b"]',
    "string": "a string",
    "boolean": "true or false",
}


def read_choices(path: Path, rule_names: Callable[[], Collection[str]]) -> Choices:
    document = toml.parse(read_source(path))
    data = document.root.data
    if not fits_choices(data):
        raise _first_violation(document)
    servers = data.get("servers", {})
    variables = data.get("variables", {})
    _check_names(document, ("sync",), "client", _client_names)
    _check_names(document, ("ignore",), "rule", rule_names)
    ignore_by_server = {}
    for server, table in servers.items():
        _check_names(document, ("servers", server, "ignore"), "rule", rule_names)
        ignore_by_server.update(dict.fromkeys(_spellings(server), _lowered(table.get("ignore", []))))
    return Choices(
        path=path,
        paths=data.get("paths"),
        launcher=data.get("launcher"),
        sync=tuple(dict.fromkeys(map(str.lower, data.get("sync", ())))),
        exclude=frozenset(name for server in data.get("exclude", ()) for name in _spellings(server)),
        ignore=_lowered(data.get("ignore", [])),
        ignore_by_server=ignore_by_server,
        descriptions={name: table["description"] for name, table in variables.items() if table.get("description")},
        not_secret=frozenset(name for name, table in variables.items() if table.get("secret") is False),
    )


def _first_violation(document: Document) -> InputError:
    """jsonschema takes longer to import than a whole clean run, so it only explains a failure."""
    from jsonschema import Draft202012Validator

    errors = Draft202012Validator(published_schema("migrate")).iter_errors(document.root.data)
    explained = [_explain(error, document.root) for error in errors]
    node, message = min(explained, key=lambda explanation: explanation[0].lead)
    return InputError(document.source, node.lead, message)


def _explain(error: "ValidationError", node: Node) -> tuple[Node, str]:
    for step in error.absolute_path:
        node = _child(node, step)
    keys = [step for step in error.absolute_path if isinstance(step, str)]
    subject = "This file"
    if keys:
        subject = f"`{'.'.join(keys)}`"
    schema: Json = error.schema
    if allowed := schema.get("enum"):
        hint = " Upgrade migrate?"
        if isinstance(allowed[0], str):
            hint = suggestion(str(node.data).lower(), allowed)
        return node, f"{subject} must be {' or '.join(map(json.dumps, allowed))}.{hint}"
    if error.validator == "type":
        if node.key is None:
            subject = f"Each item of {subject}"
        return node, f"{subject} must be {_TYPE_WORDS[schema['type']]}."
    known = schema["properties"]
    key = next(key for key in node.members() if key not in known)
    hint = suggestion(key.lower(), known) or f" It can hold: {', '.join(known)}."
    return node.members()[key], f"{subject} has no key `{key}`.{hint}"


def _child(node: Node, step: str | int) -> Node:
    if isinstance(step, int):
        return node.children[step]
    return node.members()[step]


def _check_names(document: Document, keys: tuple[str, ...], noun: str, known: Callable[[], Collection[str]]) -> None:
    """The schema cannot list our rules and clients. They are loaded only if the file names one."""
    names = document.root.find(*keys)
    if not names:
        return
    for node in names.children:
        name = node.data.lower()
        if name not in known():
            raise InputError(
                document.source, node.lead, f"There is no {noun} `{node.data}`.{suggestion(name, known())}"
            )


def _client_names() -> Collection[str]:
    from migrate.clients.registry import CLIENTS

    return CLIENTS


def _lowered(names: list[str]) -> frozenset[str]:
    return frozenset(map(str.lower, names))


def _spellings(server: str) -> tuple[str, str]:
    """A choice still holds after `My Server` has become `My_Server`."""
    return server, normalised(server)


@contextmanager
def editing_choices(files: Draft, choices: Choices, root: Path) -> Iterator[Any]:
    """Gives the file as a document. What is changed in it is drafted, around whatever the file already says."""
    import tomlkit

    path = choices.path or root / CHOICES_FILE
    old = Source(path, _HEAD)
    if files.exists(path):
        old = files.read(path)
    document = tomlkit.parse(old.text.replace(old.newline, "\n"))
    before = document.as_string()
    yield document
    if document.as_string() != before:
        files.write(old.with_text(document.as_string().replace("\n", old.newline)))


def ignore_for_servers(files: Draft, choices: Choices, root: Path, rule: str, servers: list[str]) -> Choices:
    """Returns the choices as they then stand."""
    by_server = dict(choices.ignore_by_server)
    with editing_choices(files, choices, root) as document:
        for server in dict.fromkeys(servers):
            if not choices.ignores(rule, server):
                by_server[server] = by_server.get(server, frozenset()) | {rule}
                if "servers" not in document:
                    document["servers"] = {server: {}}
                document["servers"].setdefault(server, {}).setdefault("ignore", []).append(rule)
    return choices._replace(ignore_by_server=by_server)
