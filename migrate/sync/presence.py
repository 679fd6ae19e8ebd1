"""Decides for one server which files are to have it: it is added where it never was, and a removal is followed."""

from collections.abc import Sequence

from migrate.clients.fields.restrictions import DISABLED
from migrate.clients.slips import lost_server
from migrate.model.text import shown
from migrate.sync.server import SyncedServer, choice
from migrate.sync.side import Side
from migrate.workspace.sync_record import Fingerprints


def settle_in_claude(server: SyncedServer) -> bool:
    """Returns whether Claude Code has the server in the end, and is to keep it."""
    claude, holders = server.claude, server.holders
    editors: list[Side] = [
        side for side in holders if side.may_flow(claude) and _edited(server, side, side.agreement(server.name).client)
    ]
    if server.name not in claude.copies:
        was_removed = any(side.agreement(server.name).both_had_it for side in holders)
        if was_removed and not _survives(server, claude, holders, editors):
            return False
        return _add_to_claude(server, even_if_off=was_removed)
    for side in server.lacking:
        agreement = side.agreement(server.name)
        if agreement.both_had_it and side.may_flow(claude):
            changers = [claude, *editors] if _edited(server, claude, agreement.claude) else editors
            if not _survives(server, side, [claude, *holders], changers):
                return False
        elif agreement.both_had_it and server.preferred is not claude:
            server.unsettled.add(side)
            server.warn_of_private(side, "its removal of this server")
    return True


def add_to_clients(server: SyncedServer) -> None:
    for side in server.lacking:
        origins = [each for each in (server.claude, *server.holders) if server.name in each.copies]
        origins = [each for each in origins if each.may_flow(side)]
        if origins and side not in server.unsettled:
            server.add(side, origins[0])


def _edited(server: SyncedServer, side: Side, recorded: Fingerprints) -> bool:
    """Whether the side has done more since than to switch the server off, which goes well with removing it."""
    changed = side.snapshots[server.name].changed_since(recorded)
    if DISABLED in server.copy(side).plain:
        changed.discard(DISABLED)
    return bool(changed)


def _survives(server: SyncedServer, remover: Side, keepers: Sequence[Side], changers: Sequence[Side]) -> bool:
    """Follows one side's removal, unless it is in doubt. Returns whether the server is to come back there."""
    file, keeper = shown(remover.path), (changers or keepers)[0]
    fault, doubt = lost_server(remover.document, remover.keys, server.name, remover.client), ""
    if changers:
        doubt = f"{file} has removed this server, and {shown(keeper.path)} has changed it."
    elif _has_lost_all(server, remover):
        doubt = f"{file} has none of the servers that it had."
    if (fault or doubt) and server.preferred in keepers:
        return True
    if fault:
        remedy = f"Repair the file, or fill it again with `--prefer {keeper.client.name}`."
        server.conflict(remover, f"missing in {file}", f"{fault} Nothing is removed.", remedy)
    elif doubt and server.preferred not in (remover, *server.lacking):
        server.conflict(keeper, f"removed from {file}", f"{doubt} Nothing is removed.", choice(remover, keeper))
    else:
        _remove(server, remover)
        return False
    server.unsettled.update(server.clients)
    return False


def _remove(server: SyncedServer, remover: Side) -> None:
    if server.name in server.claude.copies:
        server.remove(server.claude, remover)
    for side in server.holders:
        if not remover.may_flow(side):
            server.unsettled.add(side)
        elif side.may_flow(server.claude) or server.preferred is server.claude:
            server.remove(side, remover)
        elif server.copy(side).holds_secret or _edited(server, side, side.agreement(server.name).client):
            server.unsettled.add(side)
            message = f"{shown(remover.path)} has removed this server. It stays here, as it holds values of your own."
            server.say(side, "conflict", "warning", message, "To remove it, use `--prefer claude-code`.")
        else:
            server.remove(side, remover)


def _has_lost_all(server: SyncedServer, side: Side) -> bool:
    """As a file has that was pasted over, or that its client has reset."""
    for client in server.clients:
        had = [name for name, agreement in client.agreements.items() if agreement.both_had_it]
        if side in (server.claude, client) and len(had) > 1 and side.snapshots.keys().isdisjoint(had):
            return True
    return False


def _add_to_claude(server: SyncedServer, *, even_if_off: bool) -> bool:
    """As `convert` does, it leaves a server that is switched off where it is."""
    rivals = [side for side in server.holders if side.may_flow(server.claude)]
    offers = [side for side in rivals if even_if_off or DISABLED not in server.copy(side).plain]
    if rivals and not offers:
        server.result(rivals[0], "disabled", f"so not added to {shown(server.claude.path)}")
    disputes = []
    for offer in sorted(offers, key=lambda side: side is not server.preferred):
        found = [(offer, rival, rival.differences(server.copy(offer), server.copy(rival))) for rival in rivals]
        found = [dispute for dispute in found if dispute[2]]
        if offer is server.preferred or not found:
            return server.add(server.claude, offer)
        disputes += found
    if disputes:
        server.dispute(*disputes[0], "Claude Code has neither yet.")
        server.unsettled.update(server.clients)
    return False
