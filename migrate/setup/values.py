"""Decides where the value of each variable comes from, or that it has to be asked for."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.claude.expansion import Expansion
from migrate.claude.names import normalised
from migrate.claude.variables import as_stored, is_ambient
from migrate.command.bridges import is_left_to_bridge
from migrate.command.parser import is_set_by_script
from migrate.command.pointer import without_our_helper
from migrate.convert.translation import OUR_PREFIX, Translation
from migrate.lint.run import Run
from migrate.model.finding import Variable
from migrate.model.next_step import Message, NextStep
from migrate.model.outcome import ServerPlan
from migrate.model.text import shown
from migrate.private.receiver import names_in, storable_names
from migrate.private.store import Store, StoredItem, key_in
from migrate.private.values import users_of
from migrate.secrets.names import is_secret_name

_SECONDS_TO_UNLOCK = 30
_FROM_ENTRY = "from your old entry"
_EVERY_SERVER = ""
_NEVER_STORED = NextStep(
    "Claude Code, a shell or a loader acts on that name, so it is never stored. See", "migrate doctor"
)


class FoundValue(NamedTuple):
    text: str
    path: Path


def _other_value_in(path: Path, name: str) -> NextStep:
    return NextStep(f"{shown(path)} has another {name}. To use it, run", f"migrate secret set {name}")


class Values:
    """The values of one store. Nothing is written here: `new` gathers what has to be.

    The strongest is what the user typed, then what an old entry held, then a literal in a source, then whatever else
    is stored. A literal that differs from the user's export is not taken, as the export may be its successor.
    """

    def __init__(self, store: Store, run: Run) -> None:
        self.store = store
        self.new: dict[str, StoredItem] = {}
        self.committed: dict[str, FoundValue] = {}  # Possibly someone else's, so taken only if the user says so.
        self.notes: list[Message] = []  # Where two values differ, and which is used.
        self._items = ChainMap(self.new, store.items)
        self._workspace = run.workspace
        self._choices = run.choices
        self._origins: dict[str, str] = {}  # Where each new value is from, as the plan says it.
        self._in_sources: dict[str, dict[str, FoundValue]] = {}  # By variable, then by server.
        self._described: dict[str, Variable] = {}  # What the sources say about a variable that has no value.

    def add_sources(self, items: Iterable[Translation]) -> None:
        for item in items:
            if item.status == "conflict":
                continue
            for variable in item.variables:
                if variable.replaces:
                    self.add_literal(variable, item.path, item.name)
                else:
                    self._described.setdefault(variable.name, variable)

    def changed_in_conflicts(self, items: Iterable[Translation]) -> Iterator[NextStep]:
        """An entry in conflict may be another server, so its literals are not taken. The user has to know."""
        for item in items:
            if not item.repaired or item.status != "conflict":
                continue
            # Its variables have been renamed away from those in use, so go by the names that they had first.
            for variable in item.repaired.variables:
                name = variable.name
                stored = self._items.get(name)
                if variable.replaces and stored and not stored.is_typed and self.text(name) != variable.replaces:
                    yield _other_value_in(item.path, name)

    def add_literal(self, variable: Variable, path: Path, server: str = _EVERY_SERVER) -> None:
        """Where two sources differ for one server, the first is taken."""
        value = FoundValue(variable.replaces, path)
        if self._workspace.tracking.is_tracked(path.resolve()):
            self.committed.setdefault(variable.name, value)
            return
        first = self._in_sources.setdefault(variable.name, {}).setdefault(normalised(server), value)
        if first.text != value.text:
            self.notes.append(_other_value_in(path, variable.name))

    def _literal_for(self, name: str, server: str) -> FoundValue | None:
        """Another server's literal is lent only to one that has no value yet."""
        literals = self._in_sources.get(name, {})
        own = literals.get(_EVERY_SERVER) or literals.get(normalised(server))
        if own or self.has(name, server):
            return own
        return next(iter(literals.values()), None)

    def add_typed(self, name: str, text: str) -> None:
        self._put(name, StoredItem(text, is_typed=True), "as typed")

    def add_from_entry(self, name: str, server: str, text: str) -> None:
        """A value that stood in Claude Code's state file. Two servers may have had different ones under one name."""
        item = self._items.get(name)
        if not text or (item and item.is_typed and self._origins.get(name) != _FROM_ENTRY):
            return
        key = name
        if item and self.text(name) != text:
            key = f"{name}@{server}"
        # The server has been getting this value, and no other file has it. So it has to outlast a source's other one.
        literal = self._literal_for(name, server)
        outlasts_source = False
        if literal and literal.text != text:
            outlasts_source = True
            self.notes.append(_other_value_in(literal.path, name))
        if self._exports_another(name, text):
            self.notes.append(
                f"Your old entry for {server} held another {name} than you export. An export may beat it."
            )
        self._put(key, StoredItem(text, is_typed=outlasts_source), _FROM_ENTRY)

    def _exports_another(self, name: str, text: str) -> bool:
        exported = self._workspace.session.environment(with_project=False).get(as_stored(name))
        return bool(exported) and exported != text

    def has(self, name: str, server: str) -> bool:
        return self.key_for(name, server) in self._items

    def can_fill(self, server: ServerPlan) -> bool:
        return any(self.has(name, server.name) for name in self._unset(server))

    def key_for(self, name: str, server: str) -> str:
        return key_in(self._items, name, server)

    def text(self, key: str) -> str | None:
        if key in self.new:
            return self.new[key].text
        if key in self.store.items:
            return self.store.read(key, _SECONDS_TO_UNLOCK)
        return None

    def _put(self, key: str, item: StoredItem, origin: str) -> None:
        if item.is_typed or self.text(key) != item.text:
            self.new[key] = item
            self._origins[key] = origin

    def assign(self, server: ServerPlan) -> ServerPlan:
        """Sorts the server's variables into those with a value, those to ask for and those to export."""
        storable = storable_names(server.template)
        origins = {}
        for name in storable:
            if origin := self._take_value(name, server.name):
                origins[name] = origin
        missing = []
        needs_export: dict[str, Message] = {}
        for name in self._unset(server):
            if name in storable and name not in origins:
                missing.append(self._to_ask_for(name))
            elif name not in storable and not is_ambient(name):
                needs_export[name] = _NEVER_STORED
        for name in names_in(server.template.get("headersHelper", "")):
            if name.startswith(OUR_PREFIX) and name not in self._workspace.session.environment():
                needs_export[name] = "Its own `headersHelper` takes that from the shell."
        return server._replace(values=origins, missing=missing, needs_export=needs_export)

    def _take_value(self, name: str, server: str) -> str | None:
        """Takes a source's literal unless the user typed a value. Returns where the value is from, if there is one."""
        key = self.key_for(name, server)
        item = self._items.get(key)
        literal = self._literal_for(name, server)
        if literal and not (item and item.is_typed):
            where = shown(literal.path)
            if self._exports_another(name, literal.text):
                text = f"You export another {name} than {where} holds, so that file's is not taken. To store one, run"
                self.notes.append(NextStep(text, f"migrate secret set {name}"))
            else:
                if key == name and self._has_parted(name, literal):
                    key = f"{name}@{server}"
                    self.notes.append(
                        f"{server} now has a stored {name} of its own. Before you export that name, or refer to it "
                        f"in another client, give {server} another variable."
                    )
                self._put(key, StoredItem(literal.text), f"from {where}")
        if key in self._items:
            return self._origins.get(key, "as stored")
        return None

    def _has_parted(self, name: str, literal: FoundValue) -> bool:
        """Servers that began with one token share its variable. A new token for one must not reach the others."""
        if self.text(name) in (None, literal.text):
            return False
        users = [each.name for each in users_of(self.store, self._workspace.session).get(name, ())]
        for server in (*users, *self._in_sources[name]):
            theirs = self._literal_for(name, server)
            if self.key_for(name, server) == name and not (theirs and theirs.text == literal.text):
                return True
        return False

    def _unset(self, server: ServerPlan) -> list[str]:
        """The variables that Claude Code would leave unfilled, and that nothing else fills in."""
        entry = without_our_helper(server.template)
        session = self._workspace.session
        names = []
        for field, name in Expansion(entry, session.environment(with_project=False), session.environment()).unset:
            is_left_to_helper = field[0] == "headers" and entry.get("headersHelper")
            is_left_to_program = is_left_to_bridge(entry, field, name) or is_set_by_script(entry, field, name)
            if not (is_left_to_helper or is_left_to_program or name in names):
                names.append(name)
        return names

    def _to_ask_for(self, name: str) -> Variable:
        known = self._described.get(name, Variable(name, ""))
        is_secret = (known.is_secret and name not in self._choices.not_secret) or is_secret_name(name)
        return Variable(name, self._choices.descriptions.get(name, known.purpose), is_secret=is_secret)
