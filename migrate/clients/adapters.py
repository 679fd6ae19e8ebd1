"""The adapters that several clients share. An adapter is a function that does an irregular part of reading."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from migrate.clients.config import OFF_VALUES, Config, ImportedServer
from migrate.clients.shapes import is_entry
from migrate.model.finding import label
from migrate.model.node import Entry, Json, KeyPath, dict_at
from migrate.model.text import listed, shown


def without(*fields: str) -> Callable[[Config], None]:
    """An adapter that drops the client's own bookkeeping, which the server never saw."""

    def adapt(config: Config) -> None:
        for server in config.servers:
            server.entry = {key: value for key, value in server.entry.items() if key not in fields}

    return adapt


def file_contents(config: Config) -> None:
    """OpenCode's `{file:path}` and Windsurf's `${file:path}`. The file is not read: it usually holds a secret."""

    def variable(server: ImportedServer, match: re.Match[str], field: KeyPath) -> str:
        remedy = "Claude Code cannot, so a variable stands for them."
        server.say(field, f"{config.title} inserts the contents of {match[1]} here.", remedy)
        file_name = re.split(r"[/\\]", match[1])[-1]
        return config.ask_secret(server, file_name, f"the contents of {match[1]}")

    for server in config.servers:
        server.rewrite(r"\$?\{file:([^{}]+)\}", partial(variable, server))


def ignoring(*fields: str) -> Callable[[Config], None]:
    """An adapter for other clients' fields that this one is known to ignore. Such a field is still converted."""

    def adapt(config: Config) -> None:
        for server in config.servers:
            for key in fields:
                if key not in server.original.entry:
                    continue
                message = f"{config.title} ignores `{key}`, so it had no effect there."
                if key not in OFF_VALUES:
                    server.say((key,), message, "It is carried over; check that you want it.")
                elif server.entry[key] is OFF_VALUES[key]:
                    server.say_disabled((key,), message)

    return adapt


def _values(entry: Entry) -> dict[KeyPath, Json]:
    """The values that a merge takes whole: a table merges with another, and a list replaces another."""
    plain: dict[KeyPath, Json] = {}
    in_tables: dict[KeyPath, Json] = {}
    for key, value in entry.items():
        if isinstance(value, dict):
            in_tables |= {(key, member): item for member, item in value.items()}
        else:
            plain[(key,)] = value
    return plain | in_tables


def merge_entries(config: Config, files: dict[Path, Entry], container: str, carried: tuple[str, ...]) -> None:
    """For a client that merges the entries of one name field by field, where Claude Code takes one entry whole.

    The `carried` fields are taken over. Any other field may be private to its file, so it only gets a warning.
    """
    for server in config.servers:
        if server.container != container or not server.entry:
            continue
        entries = {path: dict_at(data, container, server.name) for path, data in files.items()}
        if is_entry(server.entry):
            _merge(config, server, entries, carried)
        else:
            _leave_out_partial(config, server, entries)


def _merge(config: Config, server: ImportedServer, entries: dict[Path, Entry], carried: tuple[str, ...]) -> None:
    winners = {}
    for path, entry in entries.items():
        for field, value in _values(entry).items():
            winners[field] = (path, value)
    own = _values(server.original.entry)
    elsewhere: dict[str, list[str]] = {}
    for field, (path, value) in winners.items():
        if path == config.path or own.get(field) == value:
            continue
        if field == ("enabled",) and value is False:
            server.switch_off(f"{shown(path)} switches this server off.")
        elif len(field) == 1 and field[0] in carried:
            server.entry[str(field[0])] = value
        else:
            elsewhere.setdefault(shown(path), []).append(f"`{label(field)}`")
    for file, fields in elsewhere.items():
        message = f"{config.title} also gives this server {listed(fields)} from {file}."
        server.say((), message, "Claude Code takes one entry whole, so add what the server needs to this one.")


def _leave_out_partial(config: Config, server: ImportedServer, entries: dict[Path, Entry]) -> None:
    defining = [path for path, entry in entries.items() if is_entry(entry)]
    where = shown(defining[-1]) if defining else f"another {config.title} file"
    message = f"This entry only adjusts a server that {where} defines."
    remedy = "Convert that file, and repeat the change there."
    server.leave_out(message, remedy, is_a_loss=bool(server.entry.keys() - {"enabled", "type"}))
