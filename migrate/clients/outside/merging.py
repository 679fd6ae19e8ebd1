"""Clients that merge the entries of one name field by field, across their files. Claude Code takes one entry whole."""

from migrate.clients.incoming import Config, Incoming
from migrate.clients.outside.files import SettingsFile
from migrate.clients.shapes import is_entry
from migrate.model.finding import label
from migrate.model.node import Entry, Json, KeyPath, as_dict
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
        entries = [(layer, as_dict(as_dict(layer.data.get(container)).get(server.name))) for layer in layers]
        if not is_entry(server.entry):
            _leave_out_partial(config, server, [layer for layer, entry in entries if is_entry(entry)])
            continue
        winners = {field: (layer, value) for layer, entry in entries for field, value in _values(entry).items()}
        own = _values(server.original.entry)
        elsewhere: dict[str, list[str]] = {}
        for field, (layer, value) in winners.items():
            if layer.path == config.source.path or own.get(field) == value:
                continue
            if field == ("enabled",) and value is False:
                server.switch_off(f"{shown(layer.path)} switches this server off.")
            elif len(field) == 1 and field[0] in controls:
                server.entry[str(field[0])] = value
            else:
                elsewhere.setdefault(shown(layer.path), []).append(f"`{label(field)}`")
        for path, fields in elsewhere.items():
            message = f"{config.title} also gives this server {listed(fields)} from {path}."
            server.say((), message, "Claude Code takes one entry whole, so add what the server needs to this one.")


def _leave_out_partial(config: Config, server: Incoming, defining: list[SettingsFile]) -> None:
    where = shown(defining[-1].path) if defining else f"another {config.title} file"
    message = f"This entry only adjusts a server that {where} defines."
    remedy = "Convert that file, and repeat the change there."
    server.leave_out(message, remedy, is_a_loss=bool(server.entry.keys() - {"enabled", "type"}))
