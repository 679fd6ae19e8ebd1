"""Settles where the value of each variable comes from, or that it has to be asked for."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.claude.expansion import Expansion
from migrate.claude.variables import AMBIENT
from migrate.command.bridges import resolved_by_bridge
from migrate.command.parser import parse
from migrate.command.pointer import without_our_helper
from migrate.convert.translation import OUR_PREFIX, Translation
from migrate.model.finding import Variable
from migrate.model.outcome import ServerPlan
from migrate.model.server import argv_of, texts_of
from migrate.model.text import shown
from migrate.private.receiver import names_in, storable_names
from migrate.private.store import Store, StoredItem
from migrate.secrets.mask import masked_message
from migrate.secrets.names import is_secret_name
from migrate.workspace.choices import Choices
from migrate.workspace.workspace import Workspace

_SECONDS_TO_UNLOCK = 30
_NEVER_STORED = "Claude Code, a shell or a loader acts on that name, so it is never stored. See: migrate doctor"


class Literal(NamedTuple):
    text: str
    path: Path


class Values:
    """Of one store. Nothing is written here: `new` gathers what has to be.

    The strongest is what the user typed, then a literal in a source, then whatever else is stored.
    """

    def __init__(self, store: Store, workspace: Workspace, choices: Choices) -> None:
        self.store = store
        self.new: dict[str, StoredItem] = {}
        self.committed: dict[str, Literal] = {}  # Possibly someone else's, so taken only if the user says so.
        self._workspace = workspace
        self._choices = choices
        self._origins: dict[str, str] = {}
        self._literals: dict[str, Literal] = {}
        self._described: dict[str, Variable] = {}

    def add_sources(self, items: Iterable[Translation]) -> None:
        for item in items:
            for variable in item.variables if item.result.status != "conflict" else ():
                if variable.replaces:
                    self.add_literal(variable.name, Literal(variable.replaces, item.result.source.path))
                else:
                    self._described.setdefault(variable.name, variable)

    def changed_in_conflicts(self, items: Iterable[Translation]) -> Iterator[str]:
        """An entry in conflict may be another server, so its literals are not taken. The user has to know."""
        for item in items:
            # Its variables have been renamed away from those in use, so go by the names that they had first.
            for variable in item.repaired.variables if item.repaired and item.result.status == "conflict" else ():
                name, stored = variable.name, self._item(variable.name)
                if variable.replaces and stored and not stored.is_typed and self.text(name) != variable.replaces:
                    source = shown(item.result.source.path)
                    yield f"{source} has another {name}. To use it, run: migrate secret set {name}"

    def add_literal(self, name: str, literal: Literal) -> None:
        is_committed = self._workspace.tracking.is_tracked(literal.path.resolve())
        (self.committed if is_committed else self._literals).setdefault(name, literal)

    def add_typed(self, name: str, text: str) -> None:
        self._put(name, StoredItem(text, is_typed=True), "as typed")

    def add_from_entry(self, name: str, server: str, text: str) -> None:
        """A value that stood in Claude Code's state file. Two servers may have had different ones under one name."""
        item = self._item(name)
        if not text or (item and item.is_typed):
            return
        key = f"{name}@{server}" if item and self.text(name) != text else name
        self._put(key, StoredItem(text), "from your old entry")

    def has(self, name: str, server: str) -> bool:
        return self._item(self.key_for(name, server)) is not None

    def can_fill(self, server: ServerPlan) -> bool:
        return any(self.has(name, server.name) for name in self._unset(server))

    def key_for(self, name: str, server: str) -> str:
        return f"{name}@{server}" if self._item(f"{name}@{server}") else name

    def text(self, key: str) -> str | None:
        if key in self.new:
            return self.new[key].text
        return self.store.read(key, _SECONDS_TO_UNLOCK) if key in self.store.items else None

    def _item(self, key: str) -> StoredItem | None:
        return self.new.get(key) or self.store.items.get(key)

    def _put(self, key: str, item: StoredItem, origin: str) -> None:
        if item.is_typed or self.text(key) != item.text:
            self.new[key] = item
            self._origins[key] = origin

    def settled(self, server: ServerPlan) -> ServerPlan:
        entry = server.template
        storable = storable_names(entry)
        origins = {}
        for name in storable:
            key = self.key_for(name, server.name)
            item, literal = self._item(key), self._literals.get(name)
            if literal and not (item and item.is_typed):
                self._put(key, StoredItem(literal.text), f"from {shown(literal.path)}")
            if self._item(key):
                origins[name] = self._origins.get(key, "as stored")
        unset = [name for name in self._unset(server) if name not in origins]
        missing = [self._question(name) for name in unset if name in storable]
        needs_export = {name: _NEVER_STORED for name in unset if name not in storable and not AMBIENT.fullmatch(name)}
        for name in names_in(entry.get("headersHelper", "")):
            if name.startswith(OUR_PREFIX) and name not in self._workspace.session.environment():
                needs_export[name] = "Its own `headersHelper` takes that from the shell."
        return server._replace(values=origins, missing=missing, needs_export=needs_export)

    def _unset(self, server: ServerPlan) -> list[str]:
        entry, session = without_our_helper(server.template), self._workspace.session
        scripts = parse(argv_of(entry)).code_fields
        names = {}
        for field, name in Expansion(entry, session.environment(with_project=False), session.environment()).unset:
            is_left_to_helper = field[0] == "headers" and bool(entry.get("headersHelper"))
            is_left_to_bridge = field[0] != "env" and name in resolved_by_bridge(entry)
            is_left_to_script = field in scripts and _assigns(dict(texts_of(entry))[field], name)
            if not (is_left_to_helper or is_left_to_bridge or is_left_to_script):
                names[name] = True
        return list(names)

    def _question(self, name: str) -> Variable:
        known = self._described.get(name, Variable(name, ""))
        is_secret = (known.is_secret and name not in self._choices.not_secret) or is_secret_name(name)
        return Variable(name, self._choices.descriptions.get(name, known.purpose), is_secret=is_secret)


def _assigns(script: str, name: str) -> bool:
    """Claude Code leaves an unset `${name}` as it is, and the script's shell then fills in its own."""
    return bool(re.search(rf"(?:^|[\s;(])(?:{name}=(?![\"']?\$\{{{name}\}})|for {name} in )", script))


def for_the_team(servers: Iterable[ServerPlan], items: Iterable[Translation]) -> list[Variable]:
    """What the shared sources say about the shared servers' variables. Where a literal stood is of no use to others."""
    used = {name for server in servers for name in names_in(str(server.template))}
    variables = (each for item in items for each in item.variables if each.name in used and not each.replaces)
    return [each._replace(purpose=masked_message(each.purpose)) for each in variables]
