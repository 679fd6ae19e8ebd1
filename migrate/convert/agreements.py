"""What `convert` and `setup` learn from the record, and what they add to it."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import CONTAINER, Scope, servers_place, settings_file
from migrate.clients.fields.restrictions import DENIED
from migrate.clients.reader import read
from migrate.clients.registry import CLAUDE_CODE, locate
from migrate.convert.copies import claude_reading, settings_in
from migrate.convert.snapshots import RESTRICTION_FIELDS, RUNS, Snapshot, possible_renames, snapshots
from migrate.convert.sources import Sources
from migrate.convert.translating import Translation
from migrate.lint.run import Run
from migrate.model.source import Source
from migrate.rules.context import EntryScope
from migrate.workspace.sync_record import Agreement, Records, by_side

_IN_TARGET = ("added", "replaced", "already there", "duplicate")


class Changes(NamedTuple):
    """What has become of a server since Claude Code's file and a source agreed on it."""

    in_source: set[str]  # The names of fields.
    in_claude: set[str]  # Less those that the source has changed in the same way.
    was_removed: bool  # From Claude Code's file.


def _blocked(snapshot: Snapshot) -> set[str]:
    return set(json.loads(snapshot.texts.get(DENIED, "[]")))


class Agreements:
    def __init__(self, run: Run, scope: EntryScope) -> None:
        self._workspace = run.workspace
        self._scope: Scope = "user" if scope == "user" else "project"
        self.records = Records(run.workspace, self._scope)
        self._sources: dict[Path, tuple[dict[str, Agreement], dict[str, Snapshot]]] = {}

    @cached_property
    def _claude(self) -> dict[str, Snapshot]:
        workspace, scope = self._workspace, self._scope
        source = workspace.files.parse(self.records.claude_file).source
        settings = settings_in(workspace, settings_file(scope, workspace.root))
        return snapshots(workspace, scope, source, claude_reading(source, settings, scope), CLAUDE_CODE)

    def _of(self, source: Source) -> tuple[dict[str, Agreement], dict[str, Snapshot]]:
        """Only a client's own file has a record, and only at the level of Claude Code's."""
        if source.path not in self._sources:
            self._sources[source.path] = {}, {}
            location = locate(source.path)
            if self._scope == "user":
                belongs = bool(location and location.is_user_level)
            else:
                belongs = bool(location and location.root and location.root.is_relative_to(self._workspace.root))
            if location and belongs:
                reading = read(source, location.client, alone=self._scope == "project")
                now = snapshots(self._workspace, self._scope, source, reading, location.client)
                self._sources[source.path] = self.records.of(source.path), now
        return self._sources[source.path]

    def changes(self, item: Translation) -> Changes | None:
        """None where the record cannot tell."""
        if not self.records.exist:
            return None
        table = self._workspace.files.parse(self.records.claude_file).root.find(CONTAINER)
        agreements, now = self._of(item.fate.source)
        name = item.fate.name
        if not table or name not in now:
            return None
        is_gone = name not in self._claude and item.fate.written_name not in table.members()
        agreement = agreements.get(name, Agreement())
        if not agreements:
            # A file that never took part, such as a teammate's ignored one, may still hold what the team once had.
            known = self.records.shared.stored_for(name)
            if is_gone and any(each.claude or not each.client for each in known):
                return Changes(set(), set(), was_removed=True)
            agreement = next((each for each in known if not now[name].changed_since(each.client)), agreement)
        if not agreement.both_had_it:
            return None
        ours = self._claude.get(name, Snapshot())
        in_claude = ours.changed_since(agreement.claude) & now[name].changed_since(ours.fingerprints)
        if _blocked(ours) >= _blocked(now[name]) or "*" in _blocked(ours):
            in_claude.discard(DENIED)  # It has only added rules, as `setup` does for an allow list, and those stay.
        return Changes(now[name].changed_since(agreement.client), in_claude, is_gone)

    def old_name(self, item: Translation) -> str | None:
        """The name under which Claude Code's file still has a server that the source has renamed."""
        if not self.records.exist or item.fate.name in self._claude:
            return None
        agreements, now = self._of(item.fate.source)
        renames = sorted(possible_renames(now, by_side(agreements)[1]))
        return next((old for _, old, new in renames if new == item.fate.name and old in self._claude), None)

    def add_outdated(self, item: Translation) -> None:
        """So that a file which joins the record now stays known as stale."""
        agreements, now = self._of(item.fate.source)
        name = item.fate.name
        if name in now and not agreements.get(name, Agreement()).both_had_it:
            agreements[name] = Agreement(now[name].fingerprints, now[name].fingerprints)

    def add(self, item: Translation, *, is_in_claude_file: bool) -> None:
        """What Claude Code's file alone has changed stays unrecorded, so that `sync` can still carry it over."""
        agreements, now = self._of(item.fate.source)
        name = item.fate.name
        if name not in now or name not in self._claude:
            return
        snapshot = now[name]
        ours, theirs = self._claude[name].fingerprints, snapshot.fingerprints
        if not is_in_claude_file and ours[RUNS] != theirs[RUNS]:
            return
        old = agreements.get(name, Agreement())
        if not old.both_had_it:
            # While a rename stays unrecorded, `sync` can still move the restrictions of the old name.
            for _, old_name, new_name in possible_renames(self._claude, by_side(agreements)[0]):
                if new_name == name and agreements[old_name].claude.keys() & RESTRICTION_FIELDS:
                    return
            if is_in_claude_file or ours.get("args") == theirs.get("args"):
                agreements[name] = Agreement(ours, theirs)
            return
        fields = set()
        for field in snapshot.changed_since(old.client) | {RUNS}:
            # A conversion lifts no restriction, and takes no field from Claude Code's entry.
            was_carried = is_in_claude_file and field in theirs and field not in (*RESTRICTION_FIELDS, RUNS)
            if was_carried or ours.get(field) == theirs.get(field):
                fields.add(field)
        agreements[name] = old.updated(Agreement(ours, theirs), fields)


def record_conversion(run: Run, sources: Sources, items: Iterable[Translation], *, create: bool = False) -> None:
    """Drafts the record, once the draft holds the converted servers. Without `create`, only where there is one."""
    if sources.target != servers_place(sources.scope, sources.root):
        return
    agreements = Agreements(run, sources.scope)
    if not (create or agreements.records.exist):
        return
    for item in items:
        if item.result and item.fate.status in _IN_TARGET:
            agreements.add(item, is_in_claude_file=sources.scope != "local")
        elif item.fate.status == "outdated":
            agreements.add_outdated(item)
    agreements.records.save()
