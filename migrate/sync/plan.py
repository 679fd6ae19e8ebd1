"""`sync`: the plan that makes Claude Code's servers and other clients' agree."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import Scope, servers_place
from migrate.clients.discovery import is_source
from migrate.clients.fields.restrictions import DENIED, Blocked
from migrate.command.pointer import is_pointer
from migrate.convert.advice import variables_to_set
from migrate.convert.plan import read_target
from migrate.convert.sources import Sources
from migrate.lint.run import Options, Run
from migrate.model.finding import Variable
from migrate.model.outcome import PRIVATE, Change, Outcome
from migrate.model.source import RefusedError
from migrate.model.text import shown, typed
from migrate.secrets.detect import entry_secrets
from migrate.sync.claude_side import ClaudeSide
from migrate.sync.client_files import client_files
from migrate.sync.client_side import ClientSide
from migrate.sync.fields import has_slip, settle_fields
from migrate.sync.presence import add_to_clients, settle_in_claude
from migrate.sync.renames import follow_renames
from migrate.sync.server import Sync, SyncedServer
from migrate.workspace.choices import Choices
from migrate.workspace.links import refuse_escapes
from migrate.workspace.sync_record import Agreement, Records, is_private
from migrate.workspace.workspace import Workspace


class SyncRequest(NamedTuple):
    root: Path
    choices: Choices
    clients: Sequence[str] = ()
    scope: Scope = "project"
    preferred: str | None = None
    shared_only: bool = False  # For the hook: a git-ignored file is no part of a commit.
    is_preview: bool = False  # A record that has only gaps to fill is then no pending change.


def plan_sync(request: SyncRequest) -> Outcome:
    root, scope = request.root, request.scope
    run = Run(Workspace(root=root), Options(fixing=True), choices=request.choices)
    _, faults = read_target(run, Sources([], root, scope, servers_place(scope, root)))
    records = Records(run.workspace, scope)
    claude = ClaudeSide(run, scope)
    clients = []
    for client, path in client_files(run, scope, request.clients or run.choices.sync, claude.path):
        if not (request.shared_only and (claude.is_private or is_private(path, root))):
            clients.append(ClientSide(run, scope, client, path, records))
    _forget_lost_files(run, records, [side.path for side in clients])
    sync = Sync(claude, clients, request.preferred)
    if request.preferred and not sync.preferred:
        taking_part = ", ".join(side.client.name for side in sync.sides)
        raise RefusedError(f"--prefer {request.preferred} takes no part in this sync. Choose from: {taking_part}.")
    if clients:
        _settle(sync, set(run.choices.exclude))

    if not request.is_preview or run.files.changes() or records.shared.is_behind:
        records.save(own=not request.is_preview)
    elif clients and not records.shared.exists:
        run.note("No record says yet what these files agree on. To start one, add --write.")
    changes = run.files.changes()
    if scope == "user":  # These files may hold secrets as they are.
        changes = [change._replace(mode=PRIVATE) if change.original is None else change for change in changes]
    elif any(change.path == claude.path for change in changes):
        run.note("Restart Claude Code, and approve any new server when it asks.")
    refuse_escapes(changes, root, [records.own.path, *(side.path for side in clients if scope == "user")])
    variables = _new_variables(sync, changes)
    if scope == "project":
        _advise_on_values(sync, {variable.name for variable in variables})
    return Outcome(
        [each for each in (*faults, *sync.findings) if run.wants(each.rule, each.server)],
        changes,
        variables,
        list(run.notes),
        clients={side.path: side.client.title for side in sync.sides if side.exists},
        file_count=len(sync.sides),
        server_results=sync.server_results,
        conflicts=sync.conflicts,
    )


def _forget_lost_files(run: Run, records: Records, taking_part: list[Path]) -> None:
    """A file that is made anew later must not seem to have removed what the old one had."""
    for path, agreements in records.files():
        missing = [each for each in (path, records.claude_file) if not run.files.exists(each)]
        if missing or not (path in taking_part or is_source(path)):
            state = f"{shown(missing[0])} is missing" if missing else f"{shown(path)} has no servers"
            run.note(f"{state}, which removes none from another file.")
            agreements.clear()


def _settle(sync: Sync, excluded: set[str]) -> None:
    for side in sync.sides:
        excluded |= {name for name, copy in side.copies.items() if copy.key in excluded or is_pointer(copy.entry)}
        for name in (name for name, copy in side.copies.items() if is_pointer(copy.entry)):
            side.run.note(f"{name} is passed over, as it gets private values. After a change, run: migrate setup")
        if side.scope == "project":
            # What has stayed in a copy as it is may be shared, whichever file it goes to.
            held = [each for copy in side.copies.values() for each in entry_secrets(copy.plain).values()]
            side.run.shared_values.update(each.text[part.start : part.end] for each in held for part in each.secrets)
    disputed = follow_renames(sync, excluded)
    _share_tool_names(sync.clients)
    names = [name for side in sync.sides for name in side.copies]
    for client in sync.clients:
        names += client.agreements
        client.agreements.update(dict.fromkeys(excluded, Agreement()))
    servers = [SyncedServer(name, sync) for name in dict.fromkeys(names) if name not in excluded | disputed]
    # Before any change: a rule written for one server would hide that the settings had been lost.
    if [server for server in servers if has_slip(server)]:
        return
    for server in servers:
        unreadable = [side for side in sync.sides if server.name in side.copies and not server.copy(side).plain]
        for side in unreadable:
            server.pass_over(side)
        if not any(server.name in side.copies for side in sync.sides) and sync.claude.has_rules_for(server.name):
            message = f"{shown(sync.claude.controls.path)} still restricts this server, which is gone."
            server.say(sync.claude, "conflict", "warning", message, "If it was renamed, give the rule the new name.")
        if sync.claude not in unreadable and settle_in_claude(server):
            settle_fields(server)
            add_to_clients(server)
    for side in sync.sides:
        side.save()
    for server, client in product(servers, sync.clients):
        if client not in server.unsettled:
            server.record(client)


def _share_tool_names(clients: list[ClientSide]) -> None:
    """A deny rule has lost a tool's punctuation, which a client that blocks by exact names still has."""
    names: dict[str, list[str]] = {}
    for side in clients:
        side.tool_names = names
        if any(isinstance(row, Blocked) for row in side.client.fields):
            for name, copy in side.copies.items():
                names.setdefault(name, []).extend(copy.plain.get(DENIED, ()))


def _new_variables(sync: Sync, changes: Sequence[Change]) -> list[Variable]:
    """Those that are made up, or that Claude Code meets for the first time, and that a file now refers to."""
    texts = [(each.before.text if each.before else "", each.after.text) for each in changes if each.after]
    found = variables_to_set(sync.origins)
    return [each for each in found if any(each.name in after and each.name not in before for before, after in texts)]


def _advise_on_values(sync: Sync, new_variables: set[str]) -> None:
    """Says how a value that stays in one file can reach the server, now that the others have a variable for it."""
    run = sync.claude.run
    for item in sync.origins:
        for variable in item.variables:
            if not variable.replaces or variable.name not in new_variables:
                continue
            run.note(f"Set {variable.name}, or have `migrate setup` store it.")
            if variable.verdict != "sure":
                command = f"migrate convert {typed(item.result.source.path)} --share={variable.name} --write"
                run.note(f"{variable.name} may be no secret. To write it out, for all to read, then run: {command}")
