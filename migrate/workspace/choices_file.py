"""Reads `.migrate.toml` by its schema, and adds to it. jsonschema would double the start-up time of every hook."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from migrate.changes.draft import Draft
from migrate.claude.names import normalised
from migrate.model.node import Json, Node
from migrate.model.source import InputError, Source
from migrate.model.text import suggestion
from migrate.syntax import toml
from migrate.syntax.files import published_schema, read_source
from migrate.workspace.choices import CHOICES_FILE, Choices

Vocabulary = Mapping[str, Callable[[], Collection[str]]]

_HEAD = "# Choices for `migrate`. Commit this file. It never holds a secret's value.\nversion = 1\n"
_TYPES = {
    "object": (dict, "a table"),
    "array": (list, 'a list, such as ["a", "b"]'),
    "string": (str, "a string"),
    "boolean": (bool, "true or false"),
}


def _client_names() -> Collection[str]:
    from migrate.clients.registry import CLIENTS

    return CLIENTS


def _faults(node: Node, schema: Json, keys: tuple[str, ...], words: Vocabulary) -> Iterator[tuple[int, str]]:
    subject, value = f"`{'.'.join(keys)}`", node.data
    if (allowed := schema.get("enum")) and (value not in allowed or type(value) is not type(allowed[0])):
        hint = suggestion(str(value).lower(), allowed) if isinstance(allowed[0], str) else " Upgrade migrate?"
        yield node.lead, f"{subject} must be {' or '.join(map(json.dumps, allowed))}.{hint}"
    elif (kind := _TYPES.get(schema.get("type"))) and not isinstance(value, kind[0]):
        yield node.lead, f"{'Each item of ' * (node.key is None)}{subject} must be {kind[1]}."
    elif (noun := schema.get("title")) in words and value.lower() not in (names := words[noun]()):
        yield node.lead, f"There is no {noun} `{value}`.{suggestion(value.lower(), names)}"
    else:
        known = schema.get("properties", {})
        for child in node.children:
            if child.key is None:
                yield from _faults(child, schema["items"], keys, words)
            elif inner := known.get(child.key, schema["additionalProperties"]):
                yield from _faults(child, inner, (*keys, child.key), words)
            else:
                hint = suggestion(child.key.lower(), known) or f" It can hold: {', '.join(known)}."
                yield child.lead, f"{subject if keys else 'This file'} has no key `{child.key}`.{hint}"


def _lowered(names: list[str]) -> frozenset[str]:
    return frozenset(map(str.lower, names))


def _spellings(server: str) -> tuple[str, str]:
    """A choice still holds after `My Server` has become `My_Server`."""
    return server, normalised(server)


def read_choices(path: Path, rule_names: Callable[[], Collection[str]]) -> Choices:
    source, root, *_ = toml.parse(read_source(path))
    words = {"rule": rule_names, "client": _client_names}
    for offset, message in _faults(root, published_schema("migrate"), (), words):
        raise InputError(source, offset, message)
    data = root.data
    servers, variables = data.get("servers", {}), data.get("variables", {})
    return Choices(
        path,
        data.get("paths"),
        data.get("launcher"),
        tuple(dict.fromkeys(map(str.lower, data.get("sync", ())))),
        frozenset(each for name in data.get("exclude", ()) for each in _spellings(name)),
        _lowered(data.get("ignore", [])),
        {each: _lowered(table.get("ignore", [])) for name, table in servers.items() for each in _spellings(name)},
        {name: table["description"] for name, table in variables.items() if table.get("description")},
        frozenset(name for name, table in variables.items() if table.get("secret") is False),
    )


@contextmanager
def editing_choices(files: Draft, choices: Choices, root: Path) -> Iterator[Any]:
    """Gives the file as a document. What is changed in it is drafted, around whatever the file already says."""
    import tomlkit

    path = choices.path or root / CHOICES_FILE
    old = files.read(path) if files.exists(path) else Source(path, _HEAD)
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
