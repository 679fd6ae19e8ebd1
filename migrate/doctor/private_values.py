"""The stored values that a server would get, by way of its pointer or our headers helper."""

from collections.abc import Mapping
from typing import NamedTuple

from migrate.claude.expansion import inherited, is_credential
from migrate.claude.variables import as_stored
from migrate.command.pointer import has_our_helper
from migrate.model.server import is_remote
from migrate.model.source import RefusedError
from migrate.private.names import names_in, storable_names
from migrate.private.pointers import helper_is_on_path
from migrate.private.values import HELPER_SECONDS, seconds_to_read, stored_values
from migrate.workspace.session import Definition, Session


class PrivateValues(NamedTuple):
    texts: Mapping[str, str] = {}
    unread: tuple[str, ...] = ()  # Their text is only a stand-in.
    withheld: tuple[str, ...] = ()
    stranded: tuple[str, ...] = ()  # Stored, but with no pointer or helper to carry them.
    fault: str = ""  # Why the store cannot be read.

    @property
    def awaiting_setup(self) -> tuple[str, ...]:
        return (*self.withheld, *self.stranded)


def private_values(
    definition: Definition, session: Session, exported: Mapping[str, str], *, runs_commands: bool
) -> PrivateValues:
    entry = definition.entry
    if definition.scope not in ("project", "local", "user") or not storable_names(entry):
        return PrivateValues()
    seconds, environment = (
        seconds_to_read(session),
        inherited(session.environment(with_project=session.approvals.trusts_folder)),
    )
    is_helped = not session.pointer_to(definition)
    carried = _carried(definition, session)
    if is_helped:
        seconds = HELPER_SECONDS
    if is_helped and definition.scope == "project":
        # Claude Code hides credentials from a project's helper, which then gives the stored value.
        environment = {name: value for name, value in environment.items() if not is_credential(name, value)}
        hidden = set(map(as_stored, carried)) - environment.keys()
        exported = {name: value for name, value in exported.items() if name not in hidden}
    stored = stored_values(definition, session, exported)
    stranded = tuple(name for name in stored.granted if name not in carried)
    granted = {name: key for name, key in stored.granted.items() if name in carried}
    readable = {name: key for name, key in granted.items() if runs_commands or not stored.store.items[key].is_command}
    texts, fault = {}, ""
    try:
        texts = stored._replace(granted=readable).read(seconds, environment)
    except RefusedError as error:
        fault = str(error)
        if is_helped and any(stored.store.items[key].is_command for key in readable.values()):
            fault += f" A header's command has {HELPER_SECONDS} s, and no variable that is named like a credential."
    unread = tuple(name for name in granted if name not in texts)
    texts |= {name: f"${{{name}}}" for name in unread}
    texts = {as_stored(name): text for name, text in texts.items()}
    return PrivateValues(texts, unread, tuple(stored.withheld), stranded, fault)


def _carried(definition: Definition, session: Session) -> list[str]:
    entry = definition.entry
    if session.pointer_to(definition):
        return storable_names(entry)
    if is_remote(entry) and has_our_helper(entry) and helper_is_on_path():
        return [name for name in storable_names(entry) if name not in names_in(entry["url"])]
    return []
