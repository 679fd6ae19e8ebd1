"""One file of a sync: its servers as they stand, and the edits that are planned for them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import CONTAINER, Scope, servers_place
from migrate.clients.client import Client, Reading
from migrate.clients.fields.names import Nested
from migrate.clients.fields.restrictions import DENIED, DISABLED
from migrate.clients.fields.row import Shortfall
from migrate.clients.vocabulary import field_meant, rows_of
from migrate.command.launcher.launch import ROOT
from migrate.convert.copies import RESTRICTIONS, Copy, compare_copies, copy_of
from migrate.convert.snapshots import Snapshot, snapshots
from migrate.convert.translation import Translation, conversion_context, translate_all
from migrate.lint.run import Run
from migrate.model.compare import patched, same
from migrate.model.edit import Edit, Remove, Rename, Set
from migrate.model.finding import Problem
from migrate.model.node import Document, Entry, Json, KeyPath, as_dict
from migrate.model.outcome import Difference, ServerResult
from migrate.model.source import Source
from migrate.rules.context import Context
from migrate.workspace.sync_record import is_private

_LAUNCH_FIELDS = ("type", "command", "args", "env", "cwd", "envFile", "url", "headers")


class Expression(NamedTuple):
    """A server as one side would write it, with what that side cannot express."""

    entry: Entry
    settings: Entry  # What belongs outside the entry.
    shortfalls: Sequence[Shortfall]
    fixes: Sequence[Problem] = ()  # Of the rules that made the entry; these may bring a launcher file.

    @property
    def obstacles(self) -> list[Shortfall]:
        return [shortfall for shortfall in self.shortfalls if shortfall.weight != "detail"]


class Side(ABC):
    """A server's `name` is the one that it has in Claude Code, and its `key` is the one in this file."""

    document: Document
    keys: tuple[str, ...]  # Those that lead to the servers.
    settings: Entry  # What the side says outside the entries.

    def __init__(self, run: Run, scope: Scope, client: Client, path: Path) -> None:
        self.run = run
        self.scope = scope
        self.client = client
        self.path = path
        self.exists = run.files.exists(path)
        self.is_private = scope == "user" or is_private(path, run.root)
        if scope == "user":
            self.context = conversion_context(run, scope, "absolute")._replace(keep_secrets=True, floating=True)
            self._root = ROOT
        else:
            self.context = conversion_context(run, scope, "portable")
            self._root = str(run.root)
        self._claude_file = servers_place(scope, run.root, run.workspace.machine).path
        self._planned: dict[str, Entry | None] = {}  # By key. None removes the entry.
        self._load()

    @abstractmethod
    def read(self, source: Source) -> Reading:
        """Sets `document`, `keys` and `settings` too."""

    @abstractmethod
    def express(self, key: str, plain: Entry, existing: Copy | None) -> Expression:
        """Writes the server in this side's terms, and in the manner of its `existing` copy there, if any."""

    @abstractmethod
    def read_back(self, key: str, entry: Entry, settings: Entry) -> Copy | None:
        """One entry, as it would be read beside these settings. None if it could not be converted."""

    @abstractmethod
    def plan_settings(self, key: str, old: Entry, new: Entry) -> None:
        """Changes what lies outside the entry, in `settings` too."""

    @abstractmethod
    def has_rules_for(self, name: str) -> bool:
        """Whether the settings restrict a server of this name, which the file does not have."""

    def draft(self, edits: list[Edit]) -> None:
        self.run.files.edit_json(self.path, edits)

    def file_of(self, fields: Sequence[KeyPath]) -> Path:
        """The file in which the user would edit these fields."""
        return self.path

    def keeps_private(self, field: KeyPath) -> bool:
        return self.is_private

    def may_flow(self, to: "Side", field: KeyPath = ()) -> bool:
        """Nothing goes from a file that git ignores to one that it shares."""
        return to.keeps_private(field) or not self.keeps_private(field)

    def place_of(self, name: str) -> ServerResult:
        """Where this server is written or comes from, or else where the file starts."""
        return self._places.get(name) or ServerResult(name, name, self.document.source, 0, "added")

    def _load(self) -> None:
        source = self.run.files.read_or_empty(self.path)
        reading = self.read(source)
        self._settings_read = self.settings
        table = self.document.root.find(*self.keys)
        self.copies = self.copies_in(source, reading, as_dict(table and table.data))
        self._places = {name: copy.item.result for name, copy in self.copies.items()}
        found = snapshots(self.run.workspace, self.scope, source, reading, self.client)
        self.snapshots = {name: found.get(name, Snapshot()) for name in self.copies}

    def translate(self, source: Source, reading: Reading, context: Context, others: Entry) -> list[Translation]:
        reading = reading._replace(root=None, is_user_level=self.scope == "user")
        items = translate_all(self.run, [(source, reading)], context, others, include_disabled=True)
        return [item for item in items if item.status != "duplicate"]

    def copies_in(self, source: Source, reading: Reading, entries: Entry) -> dict[str, Copy]:
        # A variable that Claude Code's entries use is not ours to make up.
        others = self.run.files.parse(self._claude_file).root.find(CONTAINER)
        copies = {}
        for item in self.translate(source, reading, self.context, as_dict(others and others.data)):
            if item.written_name in entries:
                copies[item.name] = copy_of(item, as_dict(entries[item.written_name]), self.client, self._root)
        return copies

    def differences(self, other: Copy, own: Copy) -> list[Difference]:
        """Leaves out those that come only from what this side cannot say. A restriction always counts."""
        if not compare_copies(other, own, other):
            return []
        expression = self.express(own.key, other.plain, own)
        wildcards = [obstacle.variable for obstacle in expression.obstacles]
        direct = compare_copies(other, own, other, wildcards)
        seen = self.read_back(own.key, expression.entry, expression.settings)
        if not seen:
            return direct
        fields = {difference.field for difference in compare_copies(seen, own, other, wildcards)} | RESTRICTIONS
        return [difference for difference in direct if difference.field in fields]

    def add(self, name: str, expression: Expression, origin: ServerResult) -> None:
        self._places[name] = origin
        self.plan_settings(name, {}, expression.settings)
        self._plan(name, name, expression.entry, expression)

    def update(self, name: str, old: Expression, new: Expression) -> None:
        """Patches the entry. If it would then mean something else, its command line or all of it is written anew."""
        own = self.copies[name]
        self.plan_settings(own.key, old.settings, new.settings)
        entry = patched(own.entry, old.entry, new.entry)
        goal = self.read_back(own.key, new.entry, self.settings)
        if goal and not new.obstacles:

            def faults(attempt: Entry) -> float:
                if copy := self.read_back(own.key, attempt, self.settings):
                    return len(compare_copies(goal, copy, goal))
                return float("inf")

            if faults(entry):
                extra = {key: value for key, value in own.entry.items() if key not in old.entry and _is_own(key, value)}
                argv = {key: new.entry[key] for key in ("command", "args") if key in new.entry}
                entry = min(entry, entry | argv, new.entry | extra, key=faults)
        self._plan(name, own.key, entry, new)

    def _plan(self, name: str, key: str, entry: Entry, expression: Expression) -> None:
        if name not in self.copies or not same(entry, self.copies[name].entry):
            self._planned[key] = entry
            self.run.carry(expression.fixes)
        if copy := self.read_back(key, entry, self.settings):
            self.copies[name] = copy

    def remove(self, name: str) -> None:
        self._planned[self.copies.pop(name).key] = None

    def rename(self, old: str, current: str, new: str) -> None:
        """The entry, which stands under `current`, keeps its text. What restricted it under `old` moves with it."""
        copy = self.copies[current]
        old_key = old
        if current == old:
            old_key = copy.key
        before = self.read_back(old_key, copy.entry, self.settings) or copy
        self.plan_settings(old_key, self.express(old_key, before.plain, before).settings, {})
        edits: list[Edit] = []
        if current != new:
            edits.append(Rename((*self.keys, copy.key), new))
        self.draft(edits)
        self._load()
        after = self.copies[new]
        restricted = dict(after.plain)
        if DISABLED in before.plain:
            restricted[DISABLED] = True
        if DENIED in before.plain:
            restricted[DENIED] = list(dict.fromkeys([*after.plain.get(DENIED, ()), *before.plain[DENIED]]))
        self.update(new, self.express(after.key, after.plain, after), self.express(after.key, restricted, after))
        self.save()

    def save(self) -> None:
        """Drafts what is planned, and reads the result."""
        planned = self._planned
        self._planned = {}
        # In one step, a new server would be taken for the old one in its place, and inherit its comments.
        self.draft([Set((*self.keys, key), entry) for key, entry in planned.items() if entry is not None])
        self.draft([Remove((*self.keys, key)) for key, entry in planned.items() if entry is None])
        if planned or self.settings != self._settings_read:
            self._load()


def _is_own(key: str, value: Json) -> bool:
    """Whether a field is the client's own, and says nothing about how the server starts."""
    is_nested = any(row.unpacked({key: value}) for row in rows_of({key: value}, Nested))
    return not is_nested and field_meant(key) not in _LAUNCH_FIELDS
