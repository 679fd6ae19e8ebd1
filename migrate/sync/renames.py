"""Tells a renamed server from one that is removed and another that is added, and renames it on every side.

A name that is gone and a new one in the same file are one server if they have the same URL, or run the same package,
image or script in any version. Deny rules and the switched-off list move to the new name. Allow rules and approvals
move only if nothing but the name changed. If the same edit gives the old name to another server, that is no rename,
and it is a conflict if the first server loses a restriction by it.
"""

from collections.abc import Iterator

from migrate.command.pointer import how_to_rename, is_pointer
from migrate.convert.copies import RESTRICTION_FIELDS
from migrate.convert.snapshots import RUNS, PossibleRename, possible_renames
from migrate.model.text import shown
from migrate.sync.server import Sync, SyncedServer, choose_between
from migrate.sync.side import Side
from migrate.workspace.sync_record import UNKNOWN, Agreement, Fingerprints, by_side


def follow_renames(sync: Sync, excluded: set[str]) -> set[str]:
    """Returns the names that a conflict leaves as they are."""
    disputed: set[str] = set()
    while found := _find_renames(sync, excluded | disputed):
        first, origin = found[0]
        # For each side that has renamed this server, its likeliest new name.
        renames = {side: rename for rename, side in reversed(found) if rename.old == first.old}
        if sync.preferred in renames:
            origin = sync.preferred
        _, old, new = renames[origin]
        rivals = [side for side in renames if renames[side].new != new]
        if rivals and origin is not sync.preferred:
            rival = rivals[0]
            message = f"{shown(origin.path)} calls {old} {new} now, and {shown(rival.path)} {renames[rival].new}."
            SyncedServer(new, sync).conflict(origin, "its name", message, choose_between(origin, rival))
            disputed.update([old], (rename.new for rename in renames.values()))
        else:
            _rename_everywhere(sync, origin, renames)
    return disputed


def renamed_pointers(sync: Sync) -> set[str]:
    """Reports each renamed server that has a pointer. Returns both of its names, to be left as they are."""
    pointers = {name for name, copy in sync.claude.copies.items() if is_pointer(copy.entry)}
    disputed: set[str] = set()
    if not pointers:
        return disputed
    for (_, old, new), side in _find_renames(sync, set()):
        if old in pointers and old not in disputed:
            message = f"This is {old} under a new name. As a new server it would lose its restrictions."
            SyncedServer(new, sync).conflict(side, f"was {old}", message, how_to_rename(old))
            disputed.update([old, new])
    return disputed


def reused_names(sync: Sync, ignored: set[str]) -> set[str]:
    """Reports each server whose restrictions have stayed with its old name. Returns the names to leave as they are."""
    disputed: set[str] = set()
    if sync.preferred:
        return disputed
    for side, recorded in _recorded_sides(sync):
        for old, new in _unrestricted_by_reuse(side, recorded):
            if new in disputed or not ignored.isdisjoint([old, new]):
                continue
            message = f"This runs what {old} ran, and the restrictions of {old} now apply to another server."
            remedy = f"Give them to {new}, or accept that it has none with `--prefer {side.client.name}`."
            SyncedServer(new, sync).conflict(side, f"was {old}", message, remedy)
            disputed.update([old, new])
    return disputed


def _recorded_sides(sync: Sync) -> Iterator[tuple[Side, dict[str, Fingerprints]]]:
    """Both sides of each client's record, with the servers that they had. A side that git ignores renames nothing."""
    for client in sync.clients:
        for side, recorded in zip((sync.claude, client), by_side(client.agreements), strict=True):
            if side.may_flow(sync.claude):
                yield side, recorded


def _unrestricted_by_reuse(side: Side, recorded: dict[str, Fingerprints]) -> Iterator[tuple[str, str]]:
    """The old and the new name of each server that was restricted, and is not now that another has its name."""
    now = {name: snapshot.fingerprints() for name, snapshot in side.snapshots.items()}
    changed = [name for name in now if now[name].get(RUNS) != recorded.get(name, {}).get(RUNS)]
    for old in changed:
        before = recorded.get(old, {})
        restrictions = before.keys() & RESTRICTION_FIELDS & now[old].keys()
        if not restrictions:
            continue
        for new in changed:
            if now[new].get(RUNS) == before.get(RUNS) and not restrictions <= now[new].keys():
                yield old, new


def _find_renames(sync: Sync, ignored: set[str]) -> list[tuple[PossibleRename, Side]]:
    """The likeliest comes first."""
    found = []
    for side, recorded in _recorded_sides(sync):
        for rename in possible_renames(side.snapshots, recorded):
            names = {rename.old, rename.new}
            is_taken = any(names.issubset(each.copies) for each in sync.sides)
            if not is_taken and names.isdisjoint(ignored):
                found.append((rename, side))
    return sorted(found, key=lambda pair: pair[0])


def _rename_everywhere(sync: Sync, origin: Side, renames: dict[Side, PossibleRename]) -> None:
    changed, old, new = renames[origin]
    if old in sync.claude.copies or sync.claude in renames:
        # What the user allowed goes only to a server that is surely the same.
        sync.claude.settings_file.rename_servers({old: new}, [old, *sync.claude.copies], grants=not changed)
    for side in sync.sides:
        current = renames[side].new if side in renames else old
        if current in side.copies and side.copies[current].plain and origin.may_flow(side):
            if current != new:
                SyncedServer(new, sync).report(origin, "renamed", f"from {current} in {shown(side.path)}")
            side.rename(old, current, new)
    for client in sync.clients:
        agreement = client.agreements.pop(old, Agreement())
        if agreement.both_had_it:
            # The name counts as a change, so a side that has removed the server meets a conflict.
            agreement = Agreement(agreement.claude | {"name": UNKNOWN}, agreement.client | {"name": UNKNOWN})
        if not any(client.agreement(new)):
            client.agreements[new] = agreement
