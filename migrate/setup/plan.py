"""Everything that one `setup` would write, given the user's decisions. It asks nothing and writes nothing."""

import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.claude.entries import host_of
from migrate.claude.places import Scope, state_file
from migrate.command.launcher.launch import ROOT
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.pointer import is_pointer
from migrate.convert.agreements import record_conversion
from migrate.convert.plan import Conversion
from migrate.convert.privacy import servers_in_project_file
from migrate.model.finding import Variable
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import PRIVATE, Outcome, ServerPlan
from migrate.model.server import is_remote
from migrate.private.receiver import ACTED_ON, unusual_interpreter
from migrate.secrets.mask import MASK, masked, masked_field
from migrate.setup import allow_lists, shared_servers, source_advice, team_files
from migrate.setup.planner import Planner
from migrate.setup.project import Decisions, SetupProject
from migrate.setup.state_entries import OwnServers, StateEntries
from migrate.setup.values import FoundValue, Values
from migrate.workspace.links import refuse_escapes
from migrate.workspace.setup_record import record_file

_OLD_BACKUPS = "Claude Code's own backups of .claude.json, in its `backups` folder, may still hold your tokens."


class Plan(NamedTuple):
    outcome: Outcome
    servers: list[ServerPlan]
    conversions: Mapping[Scope, Conversion]
    values: list[Values]  # One for each store that a server uses.
    committed: dict[str, FoundValue]  # Values in tracked files, for variables that have no other.
    removed: list[str]  # Local entries of ours that are no longer needed.
    secret_advice: list[str]  # What to do about the sources that hold a secret.
    limited: list[allow_lists.LimitedServer]

    @property
    def has_changes(self) -> bool:
        return bool(self.outcome.changes) or any(values.new for values in self.values)

    def places(self) -> Iterator[Path | None]:
        """Where values are or will be kept. None stands for the keychain."""
        lacks_value = any(server.missing for server in self.servers)
        for values in self.values:
            if values.new or lacks_value:
                yield values.store.place_for_new_values()
            else:
                yield from map(values.store.place_of, values.store.items)


def make_plan(project: SetupProject, decisions: Decisions, moves_secrets: bool = True) -> Plan:
    planner = Planner(project, decisions)
    allow_lists.deny_before_repair(planner.run)
    shared_servers.follow_renames(planner)
    written = servers_in_project_file(planner.run)
    moved = shared_servers.repair(planner, moves_secrets)
    entries = shared_servers.convert(planner)

    pointers, local = _local_entries(planner, written, entries)
    user = OwnServers(planner, "user")
    unshadowed = {name: entry for name, entry in entries.items() if name not in local.entries}
    local_servers = local.convert(unshadowed)
    user_servers = user.convert({})
    _collect_values(planner, moved, [pointers, local, user])

    shadowed = entries.keys() & {*local.entries, *local_servers}
    shared = shared_servers.approve(planner, entries, shadowed)
    used = [shared_servers.route_values(planner, pointers, server) for server in shared if server.name not in shadowed]
    removed = shared_servers.remove_pointers(planner, pointers, entries, shadowed | {server.name for server in used})
    servers = used + [server for server in shared if server.name in shadowed]
    servers += local.draft(local_servers)
    servers += user.draft(user_servers)
    servers = [_described(source_advice.with_forwarded_variables(planner, server)) for server in servers]
    planner.notes += local.values.notes + user.values.notes

    missing = {variable.name for server in servers for variable in server.missing}
    in_git = user.values.committed | local.values.committed
    committed = {name: value for name, value in in_git.items() if name in missing}
    if not all(_may_leave_the_file(secret, used, local.values) for secret in moved):
        return make_plan(project, decisions, moves_secrets=False)._replace(committed=committed)

    _write_records(planner, shared)
    values = _values_in_use(planner, servers)
    advice = list(source_advice.for_secrets(planner))
    limited = allow_lists.limited_servers(planner.run, planner.conversions, servers)
    return Plan(_outcome(planner), servers, planner.conversions, values, committed, removed, advice, limited)


def _local_entries(planner: Planner, written: Entry, repaired: Entry) -> tuple[StateEntries, OwnServers]:
    """Local scope holds the pointers to shared servers, and the user's own servers."""
    pointers = StateEntries(planner, "project")
    own = OwnServers(planner, "local")
    for name, entry in (*written.items(), *repaired.items()):
        if name in pointers.templates:
            pointers.adopt(name, as_dict(entry))  # So that an old copy's value outlives the renaming of its variable.
    for name, entry in list(own.entries.items()):
        if name in pointers.templates or (is_pointer(entry) and name not in own.templates):
            del own.entries[name]
        else:
            del pointers.entries[name]
    return pointers, own


def _collect_values(planner: Planner, moved: list[Variable], all_entries: list[StateEntries]) -> None:
    """Finds the values in `.mcp.json`, in the sources, and in the entries that an earlier release filled in."""
    clone_values = planner.values_of("project")
    for secret in moved:
        clone_values.add_literal(secret, planner.project.shared_file)
    for scope, conversion in planner.conversions.items():
        planner.values_of(scope).add_sources(conversion.items)
    planner.notes += clone_values.changed_in_conflicts(planner.conversions["project"].items)
    for own in all_entries:
        for server in own.templates:
            for name, text in own.filled_in_values(server).items():
                own.values.add_from_entry(name, server, text)
                planner.notes.append(_OLD_BACKUPS)


def _may_leave_the_file(secret: Variable, servers: list[ServerPlan], values: Values) -> bool:
    """Whether a secret can move out of `.mcp.json`. Its server has to go on working, and it may be the only copy."""
    keys = [values.key_for(secret.name, server.name) for server in servers if secret.name in server.values]
    return any(secret.name in values.committed or values.text(key) == secret.replaces for key in keys)


def _write_records(planner: Planner, shared: list[ServerPlan]) -> None:
    project = planner.project
    decisions = planner.decisions
    # A teammate's run, which shares nothing new, leaves the repository as it is.
    if decisions.excluded or any(change.path == project.shared_file for change in planner.files.changes()):
        team_files.write_choices(planner, shared)
    for scope, conversion in planner.conversions.items():
        record_conversion(planner.run, planner.sources(scope), conversion.items)
    planner.record.keep_fingerprints(shared_servers.fingerprints(planner))
    planner.record.keep_declined(decisions.declined)
    if decisions.adds_hooks:
        config = team_files.with_hooks(planner.files, project.root)
        if config:
            planner.files.write(config)


def _values_in_use(planner: Planner, servers: list[ServerPlan]) -> list[Values]:
    """Where the clone has values, its folder is recorded too, so that they survive a rename."""
    clone_values = planner.values_of("project")
    needed = [planner.values_of(server.scope) for server in servers if server.variables]
    in_use = [values for values in (clone_values, planner.values_of("user")) if values.new or values in needed]
    if clone_values in in_use:
        planner.record.keep_folder(clone_values.store.owner)
    return in_use


def _outcome(planner: Planner) -> Outcome:
    machine = planner.workspace.machine
    changes = []
    for change in planner.files.changes():
        if change.path in (state_file(machine), record_file(machine)):
            change = change._replace(mode=PRIVATE)
        changes.append(change)
    refuse_escapes(changes, planner.project.root, [record_file(machine)], machine)
    conversions = planner.conversions.values()
    return Outcome(
        planner.findings,
        changes,
        notes=list(dict.fromkeys(planner.notes)),
        server_results=[item.result for conversion in conversions for item in conversion.items],
        conflicts=[conflict for conversion in conversions for conflict in conversion.conflicts],
    )


def _described(server: ServerPlan) -> ServerPlan:
    """Adds what the entry makes Claude Code do, in the words that the user approves."""
    entry = server.template
    if is_remote(entry):
        lines = _remote_lines(entry)
        receiver = host_of(entry["url"]) or masked(entry["url"])
    else:
        lines = (line.replace(ROOT, ".") for line in _program_lines(entry))
        receiver = "a program on this machine"
    return server._replace(conduct=list(map(masked, lines)), receiver=receiver)


def _remote_lines(entry: Entry) -> Iterator[str]:
    yield f"contacts {entry['url']}"
    for name, value in as_dict(entry.get("headers")).items():
        yield f"with {name}: {_shown_value('headers', name, value)}"
    if helper := entry.get("headersHelper"):
        yield f"runs {helper}"


def _program_lines(entry: Entry) -> Iterator[str]:
    launch = unwrapped(entry)
    yield f"runs {_joined(launch.argv)}"
    if interpreter := unusual_interpreter(entry):
        yield f"through {_joined(interpreter)}"
    if launch.cwd not in (None, ROOT):
        yield f"in {launch.cwd}"
    if launch.env:
        yield "with " + _joined([f"{name}={_shown_value('env', name, value)}" for name, value in launch.env.items()])
    if launch.env_file:
        yield f"with the variables in {launch.env_file}"


def _joined(words: list[str]) -> str:
    """A word is quoted only where the reader could not tell one word from two."""
    shown_words = []
    for word in words:
        if not word or any(mark in word for mark in " '\""):
            word = shlex.quote(word)
        shown_words.append(word)
    return " ".join(shown_words)


def _shown_value(field: str, name: str, value: str) -> str:
    """Hides what may be a secret, unless it decides what runs: the user has to see that to agree."""
    hidden = masked_field((field, name), value)
    if ACTED_ON.fullmatch(name) or MASK not in hidden:
        return value
    return hidden.strip('"')
