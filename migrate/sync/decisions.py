"""Decides, from the record, which files are to have a server and which side's value holds for each field.

Every change passes through Claude Code's side.

Each variable and header is a field of its own, while `args` is one field, as is the list of blocked tools. Fields are
compared by meaning, so path style, launchers, `npx -y` and a secret in the place of a reference make no difference.
What `sync` could not express in a client never counts as the user's edit.
"""

from collections.abc import Sequence

from migrate.clients.fields.restrictions import DISABLED
from migrate.convert.copies import RESTRICTION_FIELDS, RESTRICTIONS, compare_copies
from migrate.model.finding import label
from migrate.model.node import KeyPath
from migrate.model.text import shown
from migrate.sync.client_side import ClientSide
from migrate.sync.server import SyncedServer, choose_between, field_list
from migrate.sync.side import Side
from migrate.sync.slips import lost_server
from migrate.workspace.sync_record import Fingerprints

ChangedBy = dict[KeyPath, list[Side]]  # For each field in which a client differs, which of the two have changed it.
Doubts = dict[KeyPath, str]  # The fields that the record does not settle, each with the cause.


def settle_server(server: SyncedServer) -> None:
    claude = server.claude
    sides = server.sides_with_copy(server.clients)
    if not sides:
        _warn_of_old_rules(server)
    unreadable = [side for side in sides if not server.copy(side).plain]
    for side in unreadable:
        server.report_unconvertible(side)
    if claude in unreadable or not _belongs_in_claude(server):
        return
    _settle_fields(server)
    for side in server.clients_without:
        origins = [each for each in server.sides_with_copy(server.clients_with) if each.may_flow(side)]
        if origins and side not in server.unsettled:
            server.add(side, origins[0])


def _warn_of_old_rules(server: SyncedServer) -> None:
    """One branch may have restricted the server while another renamed it, and git merges that without a word."""
    for side in server.sync.sides:
        if side.has_rules_for(server.name):
            message = f"{shown(side.file_of([(DISABLED,)]))} still restricts this server, which is gone."
            server.warn(side, message, "If it was renamed, give the rule the new name.")
            return


def _belongs_in_claude(server: SyncedServer) -> bool:
    """Adds the server to Claude Code or follows a removal. Returns whether Claude Code has it, and is to keep it."""
    claude = server.claude
    changed: list[Side] = [side for side in server.clients_with if side.may_flow(claude) and _was_edited(server, side)]
    if server.name not in claude.copies:
        was_removed = any(side.agreement(server.name).both_had_it for side in server.clients_with)
        if was_removed and not _survives_removal(server, claude, server.clients_with, changed):
            return False
        return _add_to_claude(server, even_if_off=was_removed)
    for side in server.clients_without:
        agreement = side.agreement(server.name)
        if not agreement.both_had_it:
            continue
        if side.may_flow(claude):
            changers = changed
            if _differs_from(server, claude, agreement.claude):
                changers = [claude, *changed]
            if not _survives_removal(server, side, [claude, *server.clients_with], changers):
                return False
        elif server.preferred is not claude:
            server.unsettled.add(side)
            server.warn_of_private(side, "its removal of this server")
    return True


def _was_edited(server: SyncedServer, client: ClientSide) -> bool:
    return _differs_from(server, client, client.agreement(server.name).client)


def _differs_from(server: SyncedServer, side: Side, recorded: Fingerprints) -> bool:
    """Whether the side has changed the server. To switch it off does not count, as that agrees with a removal."""
    changed = side.snapshots[server.name].changed_since(recorded)
    if DISABLED in server.copy(side).plain:
        changed.discard(DISABLED)
    return bool(changed)


def _survives_removal(server: SyncedServer, remover: Side, keepers: Sequence[Side], changers: Sequence[Side]) -> bool:
    """Follows one side's removal, unless it is in doubt. Returns whether the `remover` is to get the server back.

    The `keepers` still have the server, and the `changers` among them have changed it since the record.
    """
    file = shown(remover.path)
    keeper = keepers[0]
    fault = lost_server(remover, server.name)
    doubt = ""
    if changers:
        keeper = changers[0]
        doubt = f"{file} has removed this server, and {shown(keeper.path)} has changed it."
        if any(client.agreement(server.name).is_unknown for client in server.clients):
            doubt = f"Since a git conflict, {file} lacks this server and {shown(keeper.path)} has it."
    elif _has_lost_all(server, remover):
        doubt = f"{file} has none of the servers that it had."
    if (fault or doubt) and server.preferred in keepers:
        return True
    if fault:
        remedy = f"Repair the file, or fill it again with `--prefer {keeper.client.name}`."
        server.conflict(remover, f"missing in {file}", f"{fault} Nothing is removed.", remedy)
    elif doubt and server.preferred not in (remover, *server.clients_without):
        server.conflict(keeper, f"removed from {file}", f"{doubt} Nothing is removed.", choose_between(remover, keeper))
    else:
        _remove_everywhere(server, remover)
        return False
    server.unsettled.update(server.clients)
    return False


def _has_lost_all(server: SyncedServer, side: Side) -> bool:
    """A file that was pasted over, or that its client has reset, has none of its servers left."""
    for client in server.clients:
        had = [name for name, agreement in client.agreements.items() if agreement.both_had_it]
        if side in (server.claude, client) and len(had) > 1 and side.snapshots.keys().isdisjoint(had):
            return True
    return False


def _remove_everywhere(server: SyncedServer, remover: Side) -> None:
    if server.name in server.claude.copies:
        server.remove(server.claude, remover)
    for side in server.clients_with:
        is_protected = not side.may_flow(server.claude) and server.preferred is not server.claude
        if not remover.may_flow(side):
            server.unsettled.add(side)
        elif is_protected and (server.copy(side).holds_secret or _was_edited(server, side)):
            server.unsettled.add(side)
            message = f"{shown(remover.path)} has removed this server. It stays here, as it holds values of your own."
            server.warn(side, message, "To remove it, use `--prefer claude-code`.")
        else:
            server.remove(side, remover)


def _add_to_claude(server: SyncedServer, *, even_if_off: bool) -> bool:
    """As `convert` does, this leaves a server that is switched off where it is."""
    rivals = [side for side in server.clients_with if side.may_flow(server.claude)]
    origins = [side for side in rivals if even_if_off or DISABLED not in server.copy(side).plain]
    if rivals and not origins:
        server.report(rivals[0], "disabled", f"so not added to {shown(server.claude.path)}")
    if server.preferred in origins:
        return server.add(server.claude, server.preferred)
    disputes = []
    for origin in origins:
        differences = {rival: rival.differences(server.copy(origin), server.copy(rival)) for rival in rivals}
        if not any(differences.values()):
            return server.add(server.claude, origin)
        disputes += [(origin, rival, found) for rival, found in differences.items() if found]
    if disputes:
        server.dispute(*disputes[0], "Claude Code has neither yet.")
        server.unsettled.update(server.clients)
    return False


def _settle_fields(server: SyncedServer) -> None:
    for side in server.clients_with:
        side.spell_out_agreed(server.name)
    changed_by = {side: _who_changed(server, side) for side in server.clients_with}
    doubts = {side: _doubts(server, side, changed_by) for side in server.clients_with}
    winners: dict[KeyPath, Side] = {}
    for side in sorted(server.clients_with, key=lambda side: side is not server.preferred):
        won = [field for field, sides in changed_by[side].items() if sides == [side] and field not in doubts[side]]
        if side is server.preferred:
            won += doubts[side]
        _take_into_claude(server, side, won, winners)
    for side in server.clients_with:
        server.warn_of_forwarded_variables(side)
        _bring_up_to_date(server, side, doubts[side], winners)


def _take_into_claude(server: SyncedServer, side: Side, won: list[KeyPath], winners: dict[KeyPath, Side]) -> None:
    claude = server.claude
    if shared := [field for field in won if side.may_flow(claude, field) and field not in winners]:
        server.change(claude, side, shared)
        winners.update(dict.fromkeys(shared, side))
    private = [field for field in won if not side.may_flow(claude, field)]
    if private and server.preferred is not claude:
        server.private_fields[side] = private
        server.warn_of_private(side, f"its {field_list(private)}")


def _bring_up_to_date(server: SyncedServer, side: Side, doubts: Doubts, winners: dict[KeyPath, Side]) -> None:
    claude = server.claude
    can_choose = server.preferred in (claude, *server.clients_with)
    differences = server.differences(side)
    disputed = []
    behind = []
    for difference in differences:
        field = difference.field
        winner = winners.get(field, claude)
        if field in doubts and not can_choose:
            disputed.append(difference)
        elif winner is not side and winner.may_flow(side, field) and field not in server.private_fields.get(side, ()):
            behind.append(field)
    if disputed:
        server.dispute(claude, side, disputed, doubts[disputed[0].field])
    if behind:
        # Only the record takes a server out of a file, never a preference alone.
        server.change(side, claude, behind, may_remove=not disputed and RESTRICTIONS.isdisjoint(doubts))
    elif not differences:
        server.warn_of_shortfalls(side)


def _who_changed(server: SyncedServer, client: ClientSide) -> ChangedBy:
    changed_by: ChangedBy = {difference.field: [] for difference in server.differences(client)}
    agreement = client.agreement(server.name)
    if not agreement.both_had_it or server.name not in server.claude.snapshots:
        return changed_by
    is_other_kind = ("url" in server.copy(server.claude).meaning) != ("url" in server.copy(client).meaning)
    for side, recorded in zip((server.claude, client), agreement, strict=True):
        changed = side.snapshots[server.name].changed_since(recorded)
        # The fields of a program and of a URL do not mix, so they count as one.
        changed_all = is_other_kind and changed.difference(RESTRICTION_FIELDS)
        for field, sides in changed_by.items():
            if label(field) in changed or (changed_all and field not in RESTRICTIONS):
                sides.append(side)
    return changed_by


def _doubts(server: SyncedServer, side: ClientSide, changed_by: dict[ClientSide, ChangedBy]) -> Doubts:
    doubts = {}
    for field, sides in changed_by[side].items():
        if not sides:
            doubts[field] = "No record shows which one changed."
        elif len(sides) > 1:
            doubts[field] = "Both have changed since they last agreed."
    for other in changed_by:
        if other is side or not (changed_by[side] and changed_by[other]):
            continue
        for field, *_ in compare_copies(server.copy(side), server.copy(other), server.copy(server.claude)):
            both_changed = all(each in changed_by[each].get(field, ()) for each in (side, other))
            if both_changed and other.may_flow(server.claude, field):
                doubts.setdefault(field, f"{shown(other.path)} has made another change.")
    return doubts
