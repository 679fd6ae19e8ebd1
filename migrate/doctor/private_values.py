"""The stored values that a server would get, by way of its pointer or our headers helper."""

from collections.abc import Mapping
from typing import NamedTuple

from migrate.claude.expansion import is_credential
from migrate.claude.variables import as_stored
from migrate.command.pointer import has_our_helper
from migrate.model.server import is_remote
from migrate.model.source import RefusedError
from migrate.private.names import names_in, storable_names
from migrate.private.pointers import helper_is_on_path
from migrate.private.values import StoredValues, seconds_to_read, stored_values
from migrate.workspace.session import Definition, Session


class PrivateValues(NamedTuple):
    texts: Mapping[str, str] = {}
    unread: tuple[str, ...] = ()  # Their text is only a stand-in.
    awaiting_setup: tuple[str, ...] = ()  # Stored, but withheld, or with no pointer or helper to carry them.
    fault: str = ""  # Why the store cannot be read.


def private_values(
    definition: Definition, session: Session, exported: Mapping[str, str], *, runs_commands: bool
) -> PrivateValues:
    entry = definition.entry
    if definition.scope not in ("project", "local", "user") or not storable_names(entry):
        return PrivateValues()
    carried = _carried(definition, session)
    if not session.pointer_to(definition) and definition.scope == "project":
        # Claude Code hides these from a helper, which then gives the stored value.
        hidden = {as_stored(name) for name in carried if is_credential(name, "")}
        exported = {name: value for name, value in exported.items() if name not in hidden}
    stored = stored_values(definition, session, exported)
    awaiting_setup = (*stored.withheld, *(name for name in stored.granted if name not in carried))
    granted = {name: key for name, key in stored.granted.items() if name in carried}
    readable = {name: key for name, key in granted.items() if runs_commands or not stored.store.items[key].is_command}
    texts, fault = {}, ""
    try:
        texts = StoredValues(stored.store, readable, []).read(seconds_to_read(session))
    except RefusedError as error:
        fault = str(error)
    unread = tuple(name for name in granted if name not in texts)
    texts |= {name: f"${{{name}}}" for name in unread}
    return PrivateValues({as_stored(name): text for name, text in texts.items()}, unread, awaiting_setup, fault)


def _carried(definition: Definition, session: Session) -> list[str]:
    entry = definition.entry
    if session.pointer_to(definition):
        return storable_names(entry)
    if is_remote(entry) and has_our_helper(entry) and helper_is_on_path():
        return [name for name in storable_names(entry) if name not in names_in(entry["url"])]
    return []
