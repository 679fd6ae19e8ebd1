"""Decides which translated servers go into the target, and under which variable names.

Entries are compared by meaning: defaults, empty values, path style, the wrapper and the `-y` of npx make no difference.
A variable that we made up matches any reference or secret in its place. So an input in VS Code and a literal token in
Cursor are one server, and a variable that the user has renamed still matches. Of two sources that differ, the first
wins.
"""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from migrate.claude.names import normalised
from migrate.claude.variables import REFERENCE
from migrate.clients.client import Client
from migrate.clients.registry import CLIENTS
from migrate.command.pointer import HEADERS_HELPER, has_our_helper, how_to_rename, is_pointer
from migrate.convert.privacy import variables_in
from migrate.convert.sources import Sources
from migrate.convert.translation import OUR_PREFIX, Translation, translate
from migrate.lint.run import Run
from migrate.model import rule_name
from migrate.model.finding import label
from migrate.model.node import Entry, Json, as_dict
from migrate.model.outcome import Conflict, Difference
from migrate.model.text import listed, shown
from migrate.rules.context import Context
from migrate.workspace.sync_record import Records

if TYPE_CHECKING:  # A first conversion has nothing to compare, and does not load these.
    from migrate.command.comparison import Comparison
    from migrate.convert.agreements import Agreements

OnConflict = Literal["keep", "replace"]


class MergeRules(NamedTuple):
    on_conflict: OnConflict | None = None
    replacing: Collection[str] = ()  # Servers that are replaced whatever `on_conflict` says.
    any_clone: bool = False  # An entry that was converted in another checkout counts as equal.


class Merger:
    def __init__(self, run: Run, sources: Sources, present: Entry, rules: MergeRules) -> None:
        """`present` holds the servers that the target already has."""
        self.run = run
        self.path = sources.target.path
        self.scope = sources.scope
        self.present = present
        self.rules = rules
        self.conflicts: list[Conflict] = []
        self._keys = {normalised(name): name for name in present} | {name: name for name in present}
        self._first_of_name: dict[str, Translation] = {}
        self._made_up: set[str] = set()
        self._existing_names: dict[str, str] = {}  # What the target, or the user, already calls a made-up variable.

    @cached_property
    def agreements(self) -> "Agreements | None":
        """None where there is no sync record."""
        records = Records(self.run.workspace, self.scope)
        if not records.exist:
            return None
        from migrate.convert.agreements import Agreements

        return Agreements(self.run.workspace, self.scope, records)

    def key_of(self, name: str) -> str:
        """The name that a server has, or will have, in the target."""
        return self._keys.get(name, name)

    def entry_in_target(self, item: Translation) -> Json:
        """A pointer gives way to the entry that it starts, if that is found."""
        key = self.key_of(item.name)
        if self._has_pointer(key) and (started := self.run.workspace.session.definition_in(self.scope, key)):
            return started.entry
        return self.present.get(key)

    def _has_pointer(self, key: str) -> bool:
        return is_pointer(as_dict(self.present.get(key)))

    def merge(self, items: list[Translation]) -> list[Translation]:
        """Gives each server its status, and each made-up variable its final name."""
        items = [self._with_status(item) for item in items]
        names = self._variable_names()
        merged = []
        first_of_name: dict[str, Translation] = {}
        for item in items:
            counterparts = item.counterparts
            first = first_of_name.get(item.name)
            if first and item.status == "duplicate":
                # A repeated server has the variables of the first, under their final names.
                counterparts = {name: first.final_names.get(other, other) for name, other in counterparts.items()}
            renamed = item.with_variables_renamed({name: counterparts.get(name, names[name]) for name in item.made_up})
            merged.append(renamed)
            if item.repaired:
                first_of_name.setdefault(item.name, renamed)
        return merged

    def _variable_names(self) -> dict[str, str]:
        taken = variables_in(self.present)
        names = {}
        for name in sorted(self._made_up):
            names[name] = self._existing_names.get(name, name)
            if name in taken and name not in self._existing_names:
                # The target uses this name for something else, which must not reach another server.
                number = 2
                while f"{name}_{number}" in taken or f"{name}_{number}" in self._made_up:
                    number += 1
                names[name] = f"{name}_{number}"
                taken.add(names[name])
        return names

    def _with_status(self, item: Translation) -> Translation:
        is_present = self.key_of(item.name) in self.present
        if not item.context:
            # An entry in the target does not make up for an allow list that nothing keeps.
            is_excused = self.rules.any_clone and is_present and item.result.reason != rule_name.ALLOWED_TOOLS
            if item.status == "left out" and is_excused:
                return item.without_entry("already there", "not compared")
            return item
        context = item.context
        self._made_up.update(item.made_up)
        if stale := self._against_record(item, context):
            return stale
        if first := self._first_of_name.get(item.name):
            return self._against_first_source(item, first, context)
        if is_present:
            item = self._against_target(item, context)
        self._first_of_name[item.name] = item
        return item

    def _against_target(self, item: Translation, context: Context) -> Translation:
        present = as_dict(self.entry_in_target(item))
        if is_pointer(present):
            return item.with_status("already there", "not compared")
        comparison = self._compare_with_target(item, context)
        if not comparison.lacking and self._has_pointer(self.key_of(item.name)):
            item = item.with_status("already there", "as `setup` took it over")
        elif not comparison.lacking:
            item = item.with_status("already there")
        elif self.rules.on_conflict == "replace" or item.name in self.rules.replacing:
            item = item.with_status("replaced")
        else:
            remedy = "Choose with `--on-conflict keep` or `--on-conflict replace`."
            return self._conflict(item, self.path, comparison.lacking, remedy)
        item = item._replace(counterparts=_counterparts(comparison, item.made_up))
        self._existing_names |= item.counterparts
        if has_our_helper(present):
            return _with_our_helper(item)
        return item

    def _compare(self, ours: Json, theirs: Json, root: str) -> "Comparison":
        from migrate.command.comparison import compare, meaning

        made_up = self._made_up
        if not any(name.startswith(OUR_PREFIX) for name in variables_in(ours) - made_up):
            # An earlier run made these up, from another editor's file.
            made_up = {name for name in variables_in([ours, theirs]) if name.startswith(OUR_PREFIX)}
        home = str(self.run.workspace.home)
        return compare(meaning(ours, root, home), meaning(theirs, root, home), made_up)

    def _compare_with_target(self, item: Translation, context: Context) -> "Comparison":
        from migrate.command.comparison import meaning, other_roots

        present = self.entry_in_target(item)
        entry = _with_forwarded(item, as_dict(present))
        if context.dialect.falls_back_to_sse and entry.get("type") == "http" and as_dict(present).get("type") == "sse":
            entry = entry | {"type": "sse"}  # The client tried both, so either is true to it.
        here = self._compare(entry, present, context.root)
        if here.lacking and self.rules.any_clone and item.server:
            ours = meaning(item.entry, context.root, context.home)
            theirs = meaning(present, context.root, context.home)
            for root in other_roots(ours, theirs, Path(context.root)):
                in_clone = translate(self.run, Translation(item.result, []), item.server, context._replace(root=root))
                there = self._compare(in_clone.entry, present, root)
                if not there.lacking:
                    return there
        return here

    def _against_record(self, item: Translation, context: Context) -> Translation | None:
        """Holds the server back if the record shows that it would undo a rename, a removal or a change."""
        if not self.agreements:
            return None
        claude_file = self.agreements.records.claude_file
        if self.scope == "project" and self.path != claude_file:
            return None
        file = shown(claude_file)
        command = "migrate sync --scope user" if self.scope == "user" else "migrate sync"
        old_name = self.agreements.old_name(item)
        if old_name and self.scope != "local":
            message = f"This is {old_name} of {file} under a new name. As a new server it would lose its restrictions."
            remedy = f"Run `{command}`, or rename it by hand in {file} and in Claude Code's settings."
            if self._has_pointer(old_name):
                remedy = how_to_rename(old_name)
            item = item._replace(findings=[item.finding(rule_name.CONFLICT, message, remedy)])
            return item.with_status("conflict", f"renamed from {old_name}")
        drift = self.agreements.drift(item)
        if drift and drift.was_removed:
            item = item.with_status("outdated", f"removed from {file}")
            what = "removed this server"
        elif drift and self._would_undo(item, context, drift.in_claude):
            item = item.with_status("outdated", f"{file} has a newer version")
            what = "changed this server too"
        else:
            return None
        findings = []
        if drift.in_source and self.rules.on_conflict != "keep":
            fields = listed([f"`{field}`" for field in sorted(drift.in_source)])
            message = f"This file has changed {fields}, and {file} has {what}. {file} stays as it is."
            remedy = f"Make the two agree by hand, or see how they merge with `{command}`."
            findings.append(item.finding(rule_name.CONFLICT, message, remedy))
        # The server's secrets still belong to the variables that the newer version has for them.
        newer = self.entry_in_target(item)
        counterparts = {name: name for name in item.made_up if name in variables_in(newer)}
        counterparts |= _counterparts(self._compare(item.entry, newer, context.root), item.made_up)
        return item._replace(findings=findings, counterparts=counterparts)

    def _would_undo(self, item: Translation, context: Context, changed: set[str]) -> bool:
        """Whether to convert the server would undo a change of these fields."""
        from migrate.convert.copies import RESTRICTION_FIELDS, restrictions_of

        if not changed:
            return False
        if not changed.isdisjoint(restrictions_of(item)):
            return True
        if self.scope == "local":
            return not changed.issubset(RESTRICTION_FIELDS)
        comparison = self._compare_with_target(item, context)
        return bool(comparison.lacking) and any(label(each.field) in changed for each in comparison.differences)

    def _against_first_source(self, item: Translation, first: Translation, context: Context) -> Translation:
        """A second source has a server of this name."""
        root = context.root
        comparison = self._compare(_with_forwarded(item, first.entry), _with_forwarded(first, item.entry), root)
        if comparison.lacking and first.status == "already there":
            # The first source may have no words for a field, such as a timeout, that the target has from this one.
            with_target = self._compare_with_target(item, context)
            if not with_target.lacking:
                item = item._replace(counterparts=_counterparts(with_target, item.made_up))
                return item.with_status("duplicate", f"same as in {shown(self.path)}")
        if comparison.lacking:
            remedy = "Make the two agree, rename one, or accept the first with `--on-conflict keep`."
            return self._conflict(item, first.path, comparison.lacking, remedy)
        for theirs, ours in _counterparts(self._compare(first.entry, item.entry, root), first.made_up).items():
            if ours not in self._made_up:
                self._existing_names.setdefault(theirs, ours)
        counterparts = _counterparts(comparison, item.made_up)
        for ours, theirs in counterparts.items():
            if ours != theirs:
                self._existing_names.setdefault(ours, self._existing_names.get(theirs, theirs))
        reason = f"same as in {shown(first.path)}"
        first_secrets = {variable.name: variable.replaces for variable in first.variables if variable.replaces}
        for variable in item.variables:
            first_secret = first_secrets.get(counterparts.get(variable.name, ""))
            if variable.replaces and first_secret and variable.replaces != first_secret:
                reason += ", with another secret"
                break
        return item._replace(counterparts=counterparts).with_status("duplicate", reason)

    def _conflict(self, item: Translation, kept_in: Path, lacking: list[Difference], remedy: str) -> Translation:
        findings = []
        if self.rules.on_conflict != "keep" and self.run.wants(rule_name.CONFLICT, item.written_name):
            self.conflicts.append(Conflict(item.name, item.path, kept_in, lacking))
            fields = listed([f"`{label(difference.field)}`" for difference in lacking])
            message = f"{shown(kept_in)} has a server of this name that differs in {fields}. That one stays."
            findings.append(item.finding(rule_name.CONFLICT, message, remedy))
        return item._replace(findings=findings).with_status("conflict", f"kept the one in {shown(kept_in)}")


def client_of(item: Translation) -> Client | None:
    for client in CLIENTS.values():
        if item.context and client.title == item.context.dialect.title:
            return client
    return None


def forwarded_variables(item: Translation) -> Entry:
    """The variables that the client passes on by name, each with its reference. A conversion leaves them out."""
    client = client_of(item)
    forwarded: Entry = {}
    if client and item.server:
        for row in client.fields:
            forwarded |= as_dict(row.implied(item.server.written).get("env"))
    return forwarded


def _with_forwarded(item: Translation, other: Entry) -> Entry:
    """The server's entry, with each variable that its source only forwards and the other entry spells out."""
    from migrate.convert.copies import with_implied

    return with_implied(item.entry, {"env": forwarded_variables(item)}, other)


def _counterparts(comparison: "Comparison", names: Collection[str]) -> dict[str, str]:
    """For each of these variables, the one that the other side has in its place."""
    found = {}
    for name in names:
        if reference := REFERENCE.fullmatch(comparison.counterparts.get(name, "")):
            found[name] = reference["name"]
    return found


def _with_our_helper(item: Translation) -> Translation:
    """An entry that is replaced goes on getting its private headers."""
    if not item.repaired or not item.repaired.server.is_remote:
        return item
    server = item.repaired.server
    entry = dict(server.entry)
    entry.setdefault("headersHelper", HEADERS_HELPER)
    return item._replace(repaired=item.repaired._replace(server=server.with_entry(entry)))
