"""Tells a renamed server from one that is removed and another that is added, and renames it on every side."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from migrate.convert.snapshots import RESTRICTION_FIELDS, RUNS
from migrate.model.spelling import shown
from migrate.sync.server import Sync, SyncedServer, choice
from migrate.sync.side import Side
from migrate.workspace.record import UNKNOWN, Agreement, Fingerprints


class Rename(NamedTuple):
    changed: int  # How many fields the side has changed with the name.
    old: str
    new: str
    side: Side


def follow_renames(sync: Sync, excluded: set[str]) -> set[str]:
    """Returns the names that a conflict leaves as they are."""
    disputed: set[str] = set()
    while found := sorted(_renames(sync, excluded | disputed), key=lambda rename: rename[:3]):
        # Of one server, each side's likeliest.
        by_side = {rename.side: rename for rename in reversed(found) if rename.old == found[0].old}
        chosen = by_side.get(sync.preferred or found[0].side, found[0])
        rivals = [rename for rename in by_side.values() if rename.new != chosen.new]
        if rivals and chosen.side is not sync.preferred:
            _, old, new, side = chosen
            message = f"{shown(side.path)} calls {old} {new} now, and {shown(rivals[0].side.path)} {rivals[0].new}."
            SyncedServer(new, sync).conflict(side, "its name", message, choice(side, rivals[0].side))
            disputed |= {old, *(rename.new for rename in by_side.values())}
        else:
            _follow(sync, chosen, {side: rename.new for side, rename in by_side.items()})
    return disputed


def _renames(sync: Sync, ignored: Collection[str]) -> Iterator[Rename]:
    for client in sync.clients:
        agreements = client.agreements.items()
        found = list(_renames_in(sync.claude, {name: each.claude for name, each in agreements}))
        if client.may_flow(sync.claude):
            found += _renames_in(client, {name: each.client for name, each in agreements})
        for rename in found:
            is_taken = any(rename.old in side.copies and rename.new in side.copies for side in sync.sides)
            if not is_taken and rename.old not in ignored and rename.new not in ignored:
                yield rename


def _renames_in(side: Side, recorded: dict[str, Fingerprints]) -> Iterator[Rename]:
    """Each name that is gone, with each new one that runs the same program or URL."""
    gone = [name for name in recorded if recorded[name] and name not in side.copies]
    for old in gone:
        for new, snapshot in side.snapshots.items():
            if not recorded.get(new) and snapshot.fingerprints.get(RUNS, "") == recorded[old].get(RUNS):
                yield Rename(len(snapshot.changed_since(recorded[old]).difference(RESTRICTION_FIELDS)), old, new, side)


def _follow(sync: Sync, rename: Rename, names: dict[Side, str]) -> None:
    """`names` has what each side that renamed the server calls it."""
    changed, old, new, origin = rename
    if old in sync.claude.copies or sync.claude in names:
        # What the user allowed goes only to a server that is surely the same.
        sync.claude.controls.follow({old: new}, [old, *sync.claude.copies], grants=not changed)
    for side in sync.sides:
        current = names.get(side, old)
        if current in side.copies and side.copies[current].plain and origin.may_flow(side):
            if current != new:
                SyncedServer(new, sync).result(origin, "renamed", f"from {current} in {shown(side.path)}")
            side.rename(old, current, new)
    for client in sync.clients:
        agreement = client.agreements.pop(old, Agreement())
        if agreement.both_had_it:
            # The name counts as a change, so a side that has removed the server meets a conflict.
            agreement = Agreement(agreement.claude | {"name": UNKNOWN}, agreement.client | {"name": UNKNOWN})
        if not any(client.agreement(new)):
            client.agreements[new] = agreement
