"""Tells a renamed server from one that is removed and another that is added, and renames it on every side."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from migrate.convert.snapshots import possible_renames
from migrate.model.text import shown
from migrate.sync.server import Sync, SyncedServer, choice
from migrate.sync.side import Side
from migrate.workspace.sync_record import UNKNOWN, Agreement, by_side


class NewName(NamedTuple):
    changed: int  # How many fields the side has changed with the name.
    old: str
    new: str
    side: Side


def follow_renames(sync: Sync, excluded: set[str]) -> set[str]:
    """Returns the names that a conflict leaves as they are."""
    disputed: set[str] = set()
    while found := sorted(_renames(sync, excluded | disputed), key=lambda rename: rename[:3]):
        likeliest = {rename.side: rename for rename in reversed(found) if rename.old == found[0].old}
        chosen = likeliest.get(sync.preferred or found[0].side, found[0])
        rivals = [rename for rename in likeliest.values() if rename.new != chosen.new]
        if rivals and chosen.side is not sync.preferred:
            _, old, new, side = chosen
            message = f"{shown(side.path)} calls {old} {new} now, and {shown(rivals[0].side.path)} {rivals[0].new}."
            SyncedServer(new, sync).conflict(side, "its name", message, choice(side, rivals[0].side))
            disputed |= {old, *(rename.new for rename in likeliest.values())}
        else:
            _follow(sync, chosen, {side: rename.new for side, rename in likeliest.items()})
    return disputed


def _renames(sync: Sync, ignored: Collection[str]) -> Iterator[NewName]:
    for client in sync.clients:
        for side, recorded in zip((sync.claude, client), by_side(client.agreements), strict=True):
            for changed, old, new in possible_renames(side.snapshots, recorded) if side.may_flow(sync.claude) else ():
                is_taken = any(old in each.copies and new in each.copies for each in sync.sides)
                if not is_taken and old not in ignored and new not in ignored:
                    yield NewName(changed, old, new, side)


def _follow(sync: Sync, rename: NewName, names: dict[Side, str]) -> None:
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
