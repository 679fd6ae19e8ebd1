"""Clients that merge the entries of one name field by field, across their files. Claude Code takes one entry whole."""

from pathlib import Path

from migrate.clients.incoming import Config, Incoming
from migrate.clients.outside.files import SettingsFile
from migrate.clients.shapes import is_entry
from migrate.model.finding import label
from migrate.model.node import Entry, Json, KeyPath, as_dict, dict_at
from migrate.model.text import listed, shown


def _values(entry: Entry) -> dict[KeyPath, Json]:
    """A table merges with another, and a list replaces another."""
    flat: dict[KeyPath, Json] = {(key,): value for key, value in entry.items() if not isinstance(value, dict)}
    return flat | {(key, inner): item for key, value in entry.items() for inner, item in as_dict(value).items()}


def merge_entries(config: Config, layers: list[SettingsFile], container: str, controls: tuple[str, ...]) -> None:
    """The `controls` are taken over. Any other field may be private to its file, so it is only named."""
    for server in config.servers:
        if server.container != container or not server.entry:
            continue
        entries = {layer.path: dict_at(layer.data, container, server.name) for layer in layers}
        if is_entry(server.entry):
            _merge(config, server, entries, controls)
        else:
            _leave_out_partial(config, server, entries)


def _merge(config: Config, server: Incoming, entries: dict[Path, Entry], controls: tuple[str, ...]) -> None:
    winners = {field: (path, value) for path, entry in entries.items() for field, value in _values(entry).items()}
    own = _values(server.original.entry)
    elsewhere: dict[str, list[str]] = {}
    for field, (path, value) in winners.items():
        if path == config.source.path or own.get(field) == value:
            continue
        if field == ("enabled",) and value is False:
            server.switch_off(f"{shown(path)} switches this server off.")
        elif len(field) == 1 and field[0] in controls:
            server.entry[str(field[0])] = value
        else:
            elsewhere.setdefault(shown(path), []).append(f"`{label(field)}`")
    for file, fields in elsewhere.items():
        message = f"{config.title} also gives this server {listed(fields)} from {file}."
        server.say((), message, "Claude Code takes one entry whole, so add what the server needs to this one.")


def _leave_out_partial(config: Config, server: Incoming, entries: dict[Path, Entry]) -> None:
    defining = [path for path, entry in entries.items() if is_entry(entry)]
    where = shown(defining[-1]) if defining else f"another {config.title} file"
    message = f"This entry only adjusts a server that {where} defines."
    remedy = "Convert that file, and repeat the change there."
    server.leave_out(message, remedy, is_a_loss=bool(server.entry.keys() - {"enabled", "type"}))
