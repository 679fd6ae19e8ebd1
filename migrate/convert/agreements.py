"""What `convert` and `setup` learn from the sync record, and what they add to it."""

import json
from collections.abc import Container, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import CONTAINER, Scope, settings_file
from migrate.clients.client import Client
from migrate.clients.fields.restrictions import DENIED
from migrate.clients.reader import read
from migrate.clients.registry import CLAUDE_CODE, locate
from migrate.command.pointer import is_pointer
from migrate.convert.copies import RESTRICTION_FIELDS, claude_reading, settings_in
from migrate.convert.snapshots import RUNS, Snapshot, possible_renames, snapshots
from migrate.convert.sources import Sources
from migrate.convert.translation import Translation
from migrate.lint.run import Run
from migrate.model.node import dict_at
from migrate.model.source import Source
from migrate.workspace.git import is_being_merged
from migrate.workspace.sync_record import UNKNOWN, Agreement, Records, by_side
from migrate.workspace.workspace import Workspace


class Drift(NamedTuple):
    """What has become of a server since Claude Code's file and a source agreed on it."""

    in_source: set[str]  # The names of the fields that have changed.
    in_claude: set[str]  # Less those that the source has changed in the same way.
    was_removed: bool  # From Claude Code's file.


def doubt_merged_files(
    agreements: dict[str, Agreement],
    claude: dict[str, Snapshot],
    client: dict[str, Snapshot],
    is_merged: tuple[bool, bool],
    in_clean_files: Container[str],
) -> bool:
    """Keeps one side of a git conflict from passing for an edit. Returns whether any server is in doubt.

    `is_merged` says whether Claude Code's file and the client's had a conflict. Where such a file departs from the
    record, the record no longer knows the server's fields, so that any difference is a conflict. A server that the file
    lacks is forgotten, and so added again. Claude Code's gets one only from `in_clean_files`, which had no conflict.
    """
    in_doubt = False
    for name, agreement in agreements.items():
        sides = zip((claude, client), (client, claude), agreement, is_merged, strict=True)
        for now, other, recorded, had_conflict in sides:
            if not had_conflict or agreement.is_unknown or not now.get(name, Snapshot()).changed_since(recorded):
                continue
            if name in now and name not in other and agreement.claude:
                continue  # The other file has removed it, and that is a conflict already.
            in_doubt = True
            if name not in now and (now is client or name in in_clean_files):
                agreements[name] = Agreement()
            else:
                fields = [field for side in (claude, client) for field in side.get(name, Snapshot()).texts]
                agreements[name] = Agreement(dict.fromkeys(fields, UNKNOWN), dict.fromkeys(fields, UNKNOWN))
    return in_doubt


class Agreements:
    def __init__(self, workspace: Workspace, scope: Scope, records: Records) -> None:
        self.records = records
        self._workspace = workspace
        self._scope: Scope = "user" if scope == "user" else "project"
        self._settings_file = settings_file(self._scope, workspace.root, workspace.machine)
        self._sources: dict[Path, tuple[dict[str, Agreement], dict[str, Snapshot]]] = {}

    @cached_property
    def _claude(self) -> dict[str, Snapshot]:
        source = self._workspace.files.parse(self.records.claude_file).source
        reading = claude_reading(source, settings_in(self._workspace, self._settings_file), self._scope)
        return snapshots(self._workspace, self._scope, source, reading, CLAUDE_CODE)

    @cached_property
    def _is_claude_merged(self) -> bool:
        return is_being_merged(self.records.claude_file) or is_being_merged(self._settings_file)

    def _recorded_client(self, path: Path) -> Client | None:
        """Only a client's own file has a record, and only at the level of Claude Code's file."""
        location = locate(path, self._workspace.machine)
        if not location:
            return None
        if self._scope == "user" and location.is_user_level:
            return location.client
        if self._scope == "project" and location.root and location.root.is_relative_to(self._workspace.root):
            return location.client
        return None

    def _of_source(self, item: Translation) -> tuple[dict[str, Agreement], dict[str, Snapshot]]:
        """What the record says of the servers in this one's file, and what that file has now."""
        if item.path not in self._sources:
            self._sources[item.path] = self._read_source(item.result.source)
        return self._sources[item.path]

    def _read_source(self, source: Source) -> tuple[dict[str, Agreement], dict[str, Snapshot]]:
        client = self._recorded_client(source.path)
        if not client:
            return {}, {}
        reading = read(source, client, alone=self._scope == "project", machine=self._workspace.machine)
        now = snapshots(self._workspace, self._scope, source, reading, client)
        agreements = self.records.of(source.path)
        if agreements:
            is_merged = (self._is_claude_merged, is_being_merged(source.path))
            if any(is_merged):
                agreements = dict(agreements)  # Only `sync` settles a merge, so the record stays as it is.
                doubt_merged_files(agreements, self._claude, now, is_merged, () if is_merged[1] else now)
        return agreements, now

    def drift(self, item: Translation) -> Drift | None:
        """None where the record cannot tell."""
        table = self._workspace.files.parse(self.records.claude_file).root.find(CONTAINER)
        agreements, now = self._of_source(item)
        if not table or item.name not in now or is_pointer(dict_at(table.data, item.name)):
            return None
        theirs = now[item.name]
        is_gone = item.name not in self._claude and item.written_name not in table.members()
        agreement = agreements.get(item.name, Agreement())
        if not agreements:
            # A file that never took part, such as a teammate's ignored one, may still hold what the team once had.
            known = self.records.shared.stored_for(item.name)
            if is_gone and any(each.claude or not each.client for each in known):
                return Drift(set(), set(), was_removed=True)
            agreement = next((each for each in known if not theirs.changed_since(each.client)), agreement)
        if not agreement.both_had_it:
            return None
        ours = self._claude.get(item.name, Snapshot())
        in_claude = ours.changed_since(agreement.claude) & theirs.changed_since(ours.fingerprints())
        if _blocked(ours) >= _blocked(theirs) or "*" in _blocked(ours):
            # Claude Code has only gained rules, as `setup` adds for an allow list, and those stay.
            in_claude.discard(DENIED)
        return Drift(theirs.changed_since(agreement.client), in_claude, is_gone)

    def old_name(self, item: Translation) -> str | None:
        """The name under which Claude Code's file still has a server that the source has renamed."""
        if item.name in self._claude:
            return None
        agreements, now = self._of_source(item)
        _, recorded = by_side(agreements)
        for rename in sorted(possible_renames(now, recorded)):
            if rename.new == item.name and rename.old in self._claude:
                return rename.old
        return None

    def add_outdated(self, item: Translation) -> None:
        """Records the server, so that a file which joins the record now stays known as stale."""
        agreements, now = self._of_source(item)
        if item.name in now and not agreements.get(item.name, Agreement()).both_had_it:
            agreements[item.name] = Agreement(now[item.name].fingerprints(), now[item.name].fingerprints())

    def add(self, item: Translation, *, is_in_claude_file: bool) -> None:
        """Records a server. What Claude Code's file alone has changed stays unrecorded, for `sync` to carry over."""
        agreements, now = self._of_source(item)
        name = item.name
        if name not in now or name not in self._claude:
            return
        ours = self._claude[name].fingerprints()
        theirs = now[name].fingerprints()
        if not is_in_claude_file and ours[RUNS] != theirs[RUNS]:
            return
        old = agreements.get(name, Agreement())
        if not old.both_had_it:
            is_same = is_in_claude_file or ours.get("args") == theirs.get("args")
            if is_same and not self._had_restrictions_under_old_name(name, agreements):
                # A restriction that the source lacks was never agreed on.
                unshared = set(RESTRICTION_FIELDS).difference(theirs)
                agreements[name] = Agreement(ours, theirs).updated(Agreement(), unshared)
            return
        agreed = set()
        for field in now[name].changed_since(old.client) | {RUNS}:
            # A conversion lifts no restriction, and takes no field from Claude Code's entry.
            was_carried = is_in_claude_file and field in theirs and field not in (*RESTRICTION_FIELDS, RUNS)
            if was_carried or ours.get(field) == theirs.get(field):
                agreed.add(field)
        agreements[name] = old.updated(Agreement(ours, theirs), agreed)

    def _had_restrictions_under_old_name(self, name: str, agreements: dict[str, Agreement]) -> bool:
        """While such a rename stays unrecorded, `sync` can still move the restrictions to the new name."""
        recorded, _ = by_side(agreements)
        renames = possible_renames(self._claude, recorded)
        return any(rename.new == name and recorded[rename.old].keys() & RESTRICTION_FIELDS for rename in renames)


def _blocked(snapshot: Snapshot) -> set[str]:
    return set(json.loads(snapshot.texts.get(DENIED, "[]")))


def record_conversion(run: Run, sources: Sources, items: Iterable[Translation]) -> None:
    """Drafts the record, once the draft holds the converted servers."""
    records = Records(run.workspace, sources.scope)
    agreements = Agreements(run.workspace, sources.scope, records)
    for item in items:
        if item.repaired and (item.is_in_target or item.status == "duplicate"):
            agreements.add(item, is_in_claude_file=sources.scope != "local")
        elif item.status == "outdated":
            agreements.add_outdated(item)
    records.save()
