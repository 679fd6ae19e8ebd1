"""`sync`: the plan that makes Claude Code's servers and other clients' agree."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import PROJECT_FILE, Scope, servers_place
from migrate.claude.variables import as_stored
from migrate.clients import discovery
from migrate.clients.client import Client
from migrate.clients.fields.restrictions import DENIED, Blocked
from migrate.clients.registry import CLIENTS
from migrate.command.pointer import has_our_helper, is_pointer
from migrate.convert.advice import variables_to_set
from migrate.convert.plan import read_target
from migrate.convert.privacy import possible_secrets
from migrate.convert.sources import Sources
from migrate.lint.run import Options, Run
from migrate.model.finding import Variable
from migrate.model.next_step import NextStep
from migrate.model.outcome import PRIVATE, Change, Outcome
from migrate.model.source import RefusedError
from migrate.model.text import listed, shown, typed
from migrate.private.changed_servers import stored_after
from migrate.rules.registry import rule_names
from migrate.sync.claude_side import ClaudeSide
from migrate.sync.client_side import ClientSide
from migrate.sync.decisions import settle_server
from migrate.sync.merges import doubt_merges
from migrate.sync.renames import follow_renames, renamed_pointers, reused_names
from migrate.sync.server import Sync, SyncedServer
from migrate.sync.slips import has_slip
from migrate.workspace.choices import Choices, choices_for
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
    is_preview: bool = False  # Without --write, a record that only lacks some servers is no pending change.


def request_for(workspace: Workspace, clients: Sequence[str], scope: Scope) -> SyncRequest:
    if scope == "user":
        # A project's choices come with its clone, so they have no say in the user's own files.
        return SyncRequest(workspace.home, Choices(), clients, scope)
    choices = choices_for(workspace.directory, rule_names)
    root = choices.path.parent if choices.path else workspace.root
    if root == workspace.home:
        advice = NextStep("Your home directory is no project. For your own servers, run", "migrate sync --scope user")
        raise RefusedError(advice)
    return SyncRequest(root, choices, clients)


def plan_sync(workspace: Workspace, request: SyncRequest) -> Outcome:
    root = request.root
    scope = request.scope
    run = Run(workspace.fresh(root=root), Options(fixing=True), choices=request.choices)
    _, faults = read_target(run, Sources([], root, scope, servers_place(scope, root, workspace.machine)))
    records = Records(run.workspace, scope)
    sync = _open_sides(run, request, records)
    faults += [finding for side in sync.clients for finding in side.nested_servers]
    if sync.clients:
        _settle(sync)
    if not request.is_preview or run.files.changes() or records.shared.is_behind:
        records.save(own=not request.is_preview)
    elif sync.clients and not records.shared.exists:
        run.note("No record says yet what these files agree on. To start one, add --write.")

    changes = run.files.changes()
    variables = _advise_on_variables(sync, changes)
    own_files = [records.own.path]
    if scope == "user":
        own_files += [side.path for side in sync.clients]
        # These files may hold secrets as they are.
        changes = [change._replace(mode=PRIVATE) if change.original is None else change for change in changes]
    elif any(change.path == sync.claude.path for change in changes):
        run.note("Restart Claude Code, and approve any new server when it asks.")
    refuse_escapes(changes, root, own_files, workspace.machine)
    return Outcome(
        [finding for finding in faults + sync.findings if run.wants(finding.rule, finding.server)],
        changes,
        variables,
        list(run.notes),
        clients={side.path: side.client.title for side in sync.sides if side.exists},
        file_count=len(sync.sides),
        server_results=sync.results,
        conflicts=sync.conflicts,
    )


def _open_sides(run: Run, request: SyncRequest, records: Records) -> Sync:
    claude = ClaudeSide(run, request.scope)
    clients = []
    for client, path in _client_files(claude, request.clients or run.choices.sync):
        if not (request.shared_only and (claude.is_private or is_private(path, run.root))):
            clients.append(ClientSide(run, request.scope, client, path, records))
    _forget_lost_files(run, records, [side.path for side in clients])
    sync = Sync(claude, clients, request.preferred)
    if request.preferred and not sync.preferred:
        taking_part = ", ".join(side.client.name for side in sync.sides)
        raise RefusedError(f"--prefer {request.preferred} takes no part in this sync. Choose from: {taking_part}.")
    return sync


def _client_files(claude: ClaudeSide, names: Sequence[str]) -> Iterator[tuple[Client, Path]]:
    """The clients that take part, each with its file. With no names, those are all that have a file."""
    run = claude.run
    machine = run.workspace.machine
    if claude.scope == "project":
        root = run.root
        others = dict(discovery.project_files(root, None, machine).found)
    else:
        root = None
        others = dict(discovery.user_files(None, machine).found)
    for name in dict.fromkeys(names or [client.name for client in others.values() if client.writing]):
        client = CLIENTS[name]
        path = discovery.file_to_write(client, root, machine)
        needs_no_file = root and client.reads_project_file
        if not path:
            if not needs_no_file:
                raise RefusedError(_why_no_file(client))
            run.note(f"{client.title} reads {PROJECT_FILE} itself, so it needs no second file.")
            continue
        was_found = others.pop(path, None)
        if os.path.realpath(path) == os.path.realpath(claude.path):
            both = f"{shown(path)} and {shown(claude.path)}"
            run.note(f"{both} are one file, so {client.title} gets nothing in its own form.")
        elif names or was_found:
            if needs_no_file:
                only = f"{shown(path)} is needed only for inputs, SSE, `cwd` or `envFile`"
                run.note(f"{client.title} reads {PROJECT_FILE} itself, so {only}.")
            yield client, path
    if passed := [shown(path) for path, client in others.items() if not names or client.name in names]:
        run.note(f"`sync` does not cover {listed(passed)}. `migrate convert` brings servers from there.")


def _why_no_file(client: Client) -> NextStep:
    if client.writing:
        command = f"migrate sync --scope user --to {client.name}"
        return NextStep(f"{client.title} has no project file. For your own, run", command)
    writable = ", ".join(name for name, other in CLIENTS.items() if other.writing)
    command = f"migrate convert --from {client.name}"
    return NextStep(f"`sync` writes only {writable}. To read {client.title}, run", command)


def _forget_lost_files(run: Run, records: Records, taking_part: list[Path]) -> None:
    """A file that is made anew later must not seem to have removed what the old one had."""
    for path, agreements in records.files():
        if missing := [each for each in (path, records.claude_file) if not run.files.exists(each)]:
            state = f"{shown(missing[0])} is missing"
        elif path not in taking_part and not discovery.is_source(path, run.workspace.machine):
            state = f"{shown(path)} has no servers"
        else:
            continue
        run.note(f"{state}, which removes none from another file.")
        agreements.clear()


def _settle(sync: Sync) -> None:
    excluded = _excluded_names(sync)
    renamed = renamed_pointers(sync)
    passed_over = excluded | renamed | doubt_merges(sync, excluded)
    if sync.claude.scope == "project":
        # A possible secret that the conversion has left in one file's entry may go to every other file too.
        sync.run.shared_values |= possible_secrets(copy.plain for side in sync.sides for copy in side.copies.values())
    passed_over |= follow_renames(sync, passed_over)
    passed_over |= reused_names(sync, passed_over)
    _share_tool_names(sync.clients)
    names = [name for side in sync.sides for name in side.copies]
    for client in sync.clients:
        names += client.agreements
        client.agreements.update(dict.fromkeys(excluded - renamed, Agreement()))
    servers = [SyncedServer(name, sync) for name in dict.fromkeys(names) if name not in passed_over]
    # Every slip is reported before any change: a rule written for one server would hide that the settings were lost.
    slips = [has_slip(server) for server in servers]
    if any(slips):
        return
    for server in servers:
        settle_server(server)
    for side in sync.sides:
        side.save()
    for server in servers:
        for client in sync.clients:
            if client not in server.unsettled:
                server.record(client)


def _excluded_names(sync: Sync) -> set[str]:
    """The servers that the team has excluded, and those whose entry `setup` wrote to pass private values."""
    excluded = set(sync.run.choices.exclude)
    for side in sync.sides:
        for name, copy in side.copies.items():
            if is_pointer(copy.entry):
                text = f"{name} is passed over, as it gets private values. After a change, run"
                sync.run.note(NextStep(text, "migrate setup"))
            elif sync.claude.scope == "user" and has_our_helper(copy.entry):
                sync.run.note(NextStep(f"{name} keeps its stored values. After you change one, run", "migrate setup"))
            if is_pointer(copy.entry) or copy.key in excluded:
                excluded.add(name)
    return excluded


def _share_tool_names(clients: list[ClientSide]) -> None:
    """A deny rule has lost a tool's punctuation, which a client that blocks by exact names still has."""
    names: dict[str, list[str]] = {}
    for side in clients:
        side.tool_names = names
        if any(isinstance(row, Blocked) for row in side.client.fields):
            for name, copy in side.copies.items():
                names.setdefault(name, []).extend(copy.plain.get(DENIED, ()))


def _advise_on_variables(sync: Sync, changes: Sequence[Change]) -> list[Variable]:
    """Says how each client gets the values that the changes need. Returns the variables that Claude Code lacks."""
    run = sync.run
    stored = stored_after(run.workspace, changes)
    run.notes = {**dict.fromkeys(stored.notes), **run.notes}  # The most pressing come first.
    used = variables_to_set(sync.written)
    new = {side: _new_variables(used, side.path, changes) for side in sync.sides}
    lacking = [variable for variable in new[sync.claude] if variable.name not in stored.names]
    if lacking:
        exported = run.workspace.session.environment(with_project=False)
        lacking = [variable for variable in lacking if as_stored(variable.name) not in exported]
    for side in sync.clients:
        if names := [variable.name for variable in new[side] if not variable.optional]:
            run.note(f"For {side.client.title}, set {listed(names)} in the environment that it starts in.")
    if sync.claude.scope == "project":
        _advise_on_values(sync, {each.name for side in new for each in new[side]}, {each.name for each in lacking})
    return lacking


def _new_variables(variables: list[Variable], path: Path, changes: Sequence[Change]) -> list[Variable]:
    """Those that this file refers to for the first time."""
    words: set[str] = set()
    for change in changes:
        if change.path == path and change.after:
            words.update(re.findall(r"\w+", change.after.text))
            if change.before:
                words.difference_update(re.findall(r"\w+", change.before.text))
    return [variable for variable in variables if variable.name in words]


def _advise_on_values(sync: Sync, new_variables: set[str], lacking_in_claude: set[str]) -> None:
    """Says how a value that stays in one file can reach the server, now that the others have a variable for it."""
    for item in sync.written:
        for variable in item.variables:
            if not variable.replaces or variable.name not in new_variables:
                continue
            if variable.name in lacking_in_claude:
                sync.run.note(f"Set {variable.name}, or have `migrate setup` store it.")
            if variable.verdict != "sure":
                text = f"{variable.name} may be no secret. To write it out, for all to read, then run"
                sync.run.note(NextStep(text, f"migrate convert {typed(item.path)} --share={variable.name} --write"))
