"""Keeps the side that was taken in a git conflict from passing for an edit."""

from migrate.convert.agreements import doubt_merged_files
from migrate.convert.snapshots import Snapshot
from migrate.model.text import listed, shown
from migrate.sync.client_side import ClientSide
from migrate.sync.server import Sync, SyncedServer
from migrate.sync.side import Side
from migrate.workspace.git import is_being_merged
from migrate.workspace.sync_record import UNKNOWN, Fingerprints


def doubt_merges(sync: Sync, excluded: set[str]) -> set[str]:
    """Returns the names that a conflict leaves as they are."""
    claude = sync.claude
    paths = [claude.settings_file.path, *(side.path for side in sync.sides)]
    merged = [path for path in paths if is_being_merged(path)]
    if not merged:
        return set()
    files = listed(list(map(shown, merged)))
    is_claude_merged = claude.path in merged or claude.settings_file.path in merged
    disputed = []
    if is_claude_merged and not sync.preferred:
        in_conflict = [client for client in sync.clients if client.path in merged]
        disputed = _dropped_servers(sync, in_conflict, excluded)
    for name in disputed:
        message = f"Git had a conflict in {files}, and none of them has the other branch's change to this server."
        remedy = (
            "Bring one conflict back with `git checkout --merge FILE`, and keep both branches' changes in it. "
            "To drop the change, use `--prefer claude-code`."
        )
        SyncedServer(name, sync).conflict(claude, "lost in the merge", message, remedy)
    in_clean_files = {name for client in sync.clients if client.path not in merged for name in client.copies}
    for client in sync.clients:
        kept = {name: client.agreements[name] for name in disputed if name in client.agreements}
        is_merged = (is_claude_merged, client.path in merged)
        in_doubt = doubt_merged_files(client.agreements, claude.snapshots, client.snapshots, is_merged, in_clean_files)
        if in_doubt and not disputed:
            sync.run.note(f"Git had a conflict in {files}, so what is missing or differs there counts as no edit.")
        client.agreements.update(kept)
    return set(disputed)


def _dropped_servers(sync: Sync, in_conflict: list[ClientSide], excluded: set[str]) -> list[str]:
    names = dict.fromkeys(name for client in in_conflict for name in client.agreements)
    return [name for name in names if name not in excluded and _is_dropped(name, sync, in_conflict)]


def _is_dropped(name: str, sync: Sync, in_conflict: list[ClientSide]) -> bool:
    """Whether the record has merged a change to this server that no file has kept, so none can pass it on."""
    is_dropped = False
    for client in sync.clients:
        agreement = client.agreements.get(name)
        if agreement is None or bool(agreement.claude) != bool(agreement.client):
            continue  # These two never had the server together.
        if client not in in_conflict:
            return False
        if not (_has_changed(sync.claude, name, agreement.claude) and _has_changed(client, name, agreement.client)):
            return False
        is_dropped = True
    return is_dropped


def _has_changed(side: Side, name: str, recorded: Fingerprints) -> bool:
    """Where both branches changed a field, the record does not know it, and the user's choice stands."""
    changed = side.snapshots.get(name, Snapshot()).changed_since(recorded)
    return any(recorded.get(field) != UNKNOWN for field in changed)
