"""Decides for each field of a server which side's value holds. Every change passes through Claude Code's side."""

from migrate.convert.copies import RESTRICTIONS, compare_copies
from migrate.model.finding import label
from migrate.model.node import KeyPath
from migrate.model.text import shown
from migrate.sync.client_side import ClientSide
from migrate.sync.server import SyncedServer, named
from migrate.sync.side import Side
from migrate.workspace.sync_record import UNKNOWN

_REPAIR = "Repair that, or say with `--prefer` which side is right."

Changers = dict[KeyPath, list[Side]]  # For each field in which a client differs, which of the two have changed it.


def has_slip(server: SyncedServer) -> bool:
    """Reports a field that a file seems to have lost by accident. With a preference, that settles it instead."""
    for client in (client for client in server.clients if client.may_flow(server.claude)):
        for side, recorded in zip((server.claude, client), client.agreement(server.name), strict=True):
            now = side.snapshots.get(server.name)
            lost = recorded.keys() - now.texts.keys() if now and now.texts else set()
            if not lost or not (cause := side.slip(server.name, lost)):
                continue
            if not (server.preferred and server.name in server.preferred.copies):
                server.conflict(side, "a field is lost", f"{cause} Nothing is changed.", _REPAIR)
                return True
            for fingerprints in filter(None, client.agreement(server.name)):
                fingerprints.update(dict.fromkeys(lost, UNKNOWN))
    return False


def settle_fields(server: SyncedServer) -> None:
    claude = server.claude
    changers = {side: _changers(server, side) for side in server.holders}
    doubts = {side: _doubts(server, side, changers) for side in server.holders}
    can_choose = server.preferred in (claude, *server.holders)
    winners: dict[KeyPath, Side] = {}
    for side in sorted(server.holders, key=lambda side: side is not server.preferred):
        won = [field for field, who in changers[side].items() if who == [side] and field not in doubts[side]]
        if side is server.preferred:
            won += doubts[side]
        if shared := [field for field in won if side.may_flow(claude, field) and field not in winners]:
            server.change(claude, side, shared)
            winners |= dict.fromkeys(shared, side)
        own = [field for field in won if not side.may_flow(claude, field)]
        if own and server.preferred is not claude:
            server.own_fields[side] = own
            server.warn_of_private(side, f"its {named(own)}")
    for side in server.holders:
        differences = server.differences(side)
        disputed = [each for each in differences if each.field in doubts[side] and not can_choose]
        if disputed:
            server.dispute(claude, side, disputed, doubts[side][disputed[0].field])
        behind = []
        for field in (each.field for each in differences if each not in disputed):
            winner = winners.get(field, claude)
            if winner is not side and winner.may_flow(side, field) and field not in server.own_fields.get(side, ()):
                behind.append(field)
        if behind:
            # Only the record takes a server out of a file, never a preference.
            server.change(side, claude, behind, may_remove=not disputed and RESTRICTIONS.isdisjoint(doubts[side]))
        elif not differences:
            server.name_shortfalls(side)


def _changers(server: SyncedServer, side: ClientSide) -> Changers:
    found: Changers = {each.field: [] for each in server.differences(side)}
    agreement = side.agreement(server.name)
    if not agreement.both_had_it or server.name not in server.claude.snapshots:
        return found
    is_other_kind = ("url" in server.copy(server.claude).meaning) != ("url" in server.copy(side).meaning)
    for each, recorded in zip((server.claude, side), agreement, strict=True):
        changed = each.snapshots[server.name].changed_since(recorded)
        if is_other_kind and changed.difference(map(label, RESTRICTIONS)):
            # The fields of a program and of a URL do not mix, so they count as one.
            changed |= {label(field) for field in found if field not in RESTRICTIONS}
        for field in found:
            if label(field) in changed:
                found[field].append(each)
    return found


def _doubts(server: SyncedServer, side: ClientSide, changers: dict[ClientSide, Changers]) -> dict[KeyPath, str]:
    """The fields that the record does not settle for this client, each with the cause."""
    doubts = {}
    for field, who in changers[side].items():
        if not who:
            doubts[field] = "No record shows which one changed."
        elif len(who) > 1:
            doubts[field] = "Both have changed since they last agreed."
    for other in changers:
        if other is side or not (changers[side] and changers[other]):
            continue
        for field, *_ in compare_copies(server.copy(side), server.copy(other), server.copy(server.claude)):
            both_changed = side in changers[side].get(field, ()) and other in changers[other].get(field, ())
            if both_changed and other.may_flow(server.claude, field):
                doubts.setdefault(field, f"{shown(other.path)} has made another change.")
    return doubts
