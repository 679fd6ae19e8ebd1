"""Decides which translated servers go into the target, and under which variable names."""

from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.claude.names import normalised
from migrate.claude.places import PROJECT_FILE
from migrate.claude.variables import REFERENCE
from migrate.command.comparison import Comparison, compare, meaning, other_roots
from migrate.command.pointer import HEADERS_HELPER, has_our_helper, is_pointer
from migrate.convert.agreements import Agreements
from migrate.convert.copies import restrictions_of
from migrate.convert.snapshots import RESTRICTION_FIELDS
from migrate.convert.translating import OUR_PREFIX, Translation, translated
from migrate.lint.run import Run
from migrate.model.finding import Finding, label
from migrate.model.node import Entry, Json, as_dict
from migrate.model.outcome import Conflict, Difference, Status
from migrate.model.text import listed, shown
from migrate.rules.context import Context

OnConflict = Literal["keep", "replace"]


class MergeRules(NamedTuple):
    on_conflict: OnConflict | None = None
    replacing: Collection[str] = ()  # Servers that are replaced whatever `on_conflict` says.
    any_clone: bool = False  # An entry that was converted in another checkout counts as equal.


def _names_in(entry: Json) -> set[str]:
    return {reference["name"] for reference in REFERENCE.finditer(str(entry))}


class Merger:
    def __init__(self, run: Run, path: Path, present: Entry, rules: MergeRules) -> None:
        self.run = run
        self.path = path
        self.present = present
        self.rules = rules
        self.conflicts: list[Conflict] = []
        self._keys = {normalised(name): name for name in present} | {name: name for name in present}
        self._first: dict[str, Translation] = {}
        self._agreements: Agreements | None = None
        self._made_up: set[str] = set()
        self._better_names: dict[str, str] = {}  # What the target, or the user, already calls a made-up variable.

    def key_of(self, name: str) -> str:
        """The name that a server has, or will have, in the target."""
        return self._keys.get(name, name)

    def merged(self, items: Iterable[Translation]) -> list[Translation]:
        placed = [self._placed(item) for item in items]
        taken = _names_in(self.present)
        names = {}
        for name in sorted(self._made_up):
            better = self._better_names.get(name, name)
            if name in taken and name not in self._better_names:
                # The target uses this name for something else, which must not reach another server.
                free = (f"{name}_{number}" for number in count(2))
                better = next(each for each in free if each not in taken and each not in self._made_up)
                taken.add(better)
            names[name] = better
        # A repeated server has the variables of the first, so the first is named before it.
        firsts: dict[str, Translation] = {}
        for at, item in enumerate(placed):
            own = item.counterparts
            if item.fate.status == "duplicate" and (first := firsts.get(item.fate.name)):
                own = {name: first.names.get(other, other) for name, other in own.items()}
            placed[at] = item.renamed({each: own.get(each) or names.get(each, each) for each in item.made_up})
            if item.result:
                firsts.setdefault(item.fate.name, placed[at])
        return placed

    def _compare(self, ours: Json, theirs: Json, root: str) -> Comparison:
        made_up = self._made_up
        if not any(name.startswith(OUR_PREFIX) for name in _names_in(ours) - made_up):
            # An earlier run made these up, from another editor's file.
            made_up = {name for name in _names_in([ours, theirs]) if name.startswith(OUR_PREFIX)}
        home = str(Path.home())
        return compare(meaning(ours, root, home), meaning(theirs, root, home), made_up)

    def _compare_with_target(self, item: Translation, present: Json, context: Context) -> Comparison:
        entry = item.entry
        if context.dialect.falls_back_to_sse and (entry.get("type"), as_dict(present).get("type")) == ("http", "sse"):
            entry = entry | {"type": "sse"}  # The client tried both, so either is true to it.
        here = self._compare(entry, present, context.root)
        if here.lacking and self.rules.any_clone and item.server:
            ours, theirs = (meaning(entry, context.root, context.home) for entry in (item.entry, present))
            for other in other_roots(ours, theirs, Path(context.root)):
                there = translated(self.run, item.fate, [], item.server, context._replace(root=other))
                if not (comparison := self._compare(there.entry, present, other)).lacking:
                    return comparison
        return here

    def _placed(self, item: Translation) -> Translation:
        name = item.fate.name
        if not (item.result and item.context):
            if self.rules.any_clone and item.fate.status == "left out" and self.key_of(name) in self.present:
                return _with(item._replace(findings=[]), "already there", "not compared")
            return item
        context = item.context
        self._made_up.update(item.made_up)
        if held := self._held_back(item, context):
            return held
        if (first := self._first.get(name)) is not None:
            return self._repeated(item, first, item.context.root)
        present = as_dict(self.present.get(self.key_of(name)))
        if is_pointer(present):
            item = _with(item, "already there", f"defined in {PROJECT_FILE}")
        elif self.key_of(name) in self.present:
            comparison = self._compare_with_target(item, self.present[self.key_of(name)], context)
            if comparison.lacking and self.rules.on_conflict != "replace" and name not in self.rules.replacing:
                remedy = "Choose with `--on-conflict keep` or `--on-conflict replace`."
                item = self._conflict(item, self.path, comparison.lacking, remedy)
            else:
                item = _with(item, "replaced" if comparison.lacking else "already there")
                item = item._replace(counterparts=_references(comparison, item.made_up))
                self._better_names |= item.counterparts
                if has_our_helper(present):
                    item = _with_our_helper(item)
        self._first[name] = item
        return item

    def _held_back(self, item: Translation, context: Context) -> Translation | None:
        """Where the record shows that the source would bring back a removed server, or an older version."""
        fate = item.fate
        self._agreements = self._agreements or Agreements(self.run, context.host)
        claude_file = self._agreements.records.claude_file
        if context.host == "project" and self.path != claude_file:
            return None
        file = shown(claude_file)
        command = "migrate sync --scope user" if context.host == "user" else "migrate sync"
        if context.host != "local" and (old_name := self._agreements.old_name(item)):
            message = f"This is {old_name} of {file} under a new name. As a new server it would lose its restrictions."
            remedy = f"Run `{command}`, or rename it by hand in {file} and in Claude Code's settings."
            finding = Finding("conflict", "error", fate.source, fate.offset, message, remedy, fate.written_name)
            return _with(item._replace(findings=[finding]), "conflict", f"renamed from {old_name}")
        changes = self._agreements.changes(item)
        if not changes:
            return None
        if changes.was_removed:
            cause = f"removed from {file}"
        elif changes.in_claude and self._would_undo(item, context, changes.in_claude):
            cause = f"{file} has a newer version"
        else:
            return None
        # Its secrets still belong to the variables that the newer version has for them.
        newer = self.present.get(self.key_of(fate.name))
        names = {name: name for name in item.made_up if name in _names_in(newer)}
        names |= _references(self._compare(item.entry, newer, context.root), item.made_up)
        item = item._replace(counterparts=names)
        if not changes.in_source or self.rules.on_conflict == "keep":
            return _with(item._replace(findings=[]), "outdated", cause)
        fields = listed([f"`{field}`" for field in sorted(changes.in_source)])
        what = "removed this server" if changes.was_removed else "changed this server too"
        message = f"This file has changed {fields}, and {file} has {what}. {file} stays as it is."
        remedy = f"Make the two agree by hand, or see how they merge with `{command}`."
        finding = Finding("conflict", "error", fate.source, fate.offset, message, remedy, fate.written_name)
        return _with(item._replace(findings=[finding]), "outdated", cause)

    def _would_undo(self, item: Translation, context: Context, changed: set[str]) -> bool:
        """Whether to convert the server would undo a change of these fields."""
        if not changed.isdisjoint(restrictions_of(item)):
            return True
        if context.host == "local":
            return not changed.issubset(RESTRICTION_FIELDS)
        comparison = self._compare_with_target(item, self.present.get(self.key_of(item.fate.name)), context)
        return bool(comparison.lacking) and any(label(each.field) in changed for each in comparison.differences)

    def _repeated(self, item: Translation, first: Translation, root: str) -> Translation:
        comparison = self._compare(item.entry, first.entry, root)
        if comparison.lacking:
            remedy = "Make the two agree, rename one, or accept the first with `--on-conflict keep`."
            return self._conflict(item, first.fate.source.path, comparison.lacking, remedy)
        for theirs, other in _references(self._compare(first.entry, item.entry, root), first.made_up).items():
            if other not in self._made_up:
                self._better_names.setdefault(theirs, other)
        names = _references(comparison, item.made_up)
        for ours, theirs in names.items():
            if ours != theirs:
                self._better_names.setdefault(ours, self._better_names.get(theirs, theirs))
        secrets = {each.name: each.replaces for each in first.variables if each.replaces}
        differs = any(
            each.replaces not in ("", secrets.get(names.get(each.name, ""), each.replaces)) for each in item.variables
        )
        reason = f"same as in {shown(first.fate.source.path)}{', with another secret' * differs}"
        return _with(item._replace(counterparts=names), "duplicate", reason)

    def _conflict(self, item: Translation, kept_in: Path, lacking: list[Difference], remedy: str) -> Translation:
        fate = item.fate
        if self.rules.on_conflict == "keep" or not self.run.wants("conflict", fate.written_name):
            return _with(item._replace(findings=[]), "conflict", f"kept the one in {shown(kept_in)}")
        self.conflicts.append(Conflict(fate.name, fate.source.path, kept_in, lacking))
        fields = listed([f"`{label(each.field)}`" for each in lacking])
        message = f"{shown(kept_in)} has a server of this name that differs in {fields}. That one stays."
        finding = Finding("conflict", "error", fate.source, fate.offset, message, remedy, fate.written_name)
        return _with(item._replace(findings=[finding]), "conflict", f"kept the one in {shown(kept_in)}")


def _references(comparison: Comparison, names: Collection[str]) -> dict[str, str]:
    """For each of these variables, the one that the other side has in its place."""
    found = ((name, REFERENCE.fullmatch(comparison.counterparts.get(name, ""))) for name in names)
    return {name: reference["name"] for name, reference in found if reference}


def _with_our_helper(item: Translation) -> Translation:
    """An entry that is replaced goes on getting its private headers."""
    if not item.result or not item.result.server.is_remote:
        return item
    server = item.result.server
    entry = server.entry | {"headersHelper": server.entry.get("headersHelper", HEADERS_HELPER)}
    return item._replace(result=item.result._replace(server=server.holding(entry)))


def _with(item: Translation, status: Status, reason: str = "") -> Translation:
    return item._replace(fate=item.fate._replace(status=status, reason=reason))
