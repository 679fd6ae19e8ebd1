"""Everything that one `setup` would write, given the user's decisions. It asks nothing and writes nothing."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import Scope, state_file
from migrate.command.pointer import is_pointer
from migrate.convert.agreements import record_conversion
from migrate.convert.plan import Conversion
from migrate.model.finding import Variable
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import PRIVATE, Outcome, ServerPlan
from migrate.model.text import shown
from migrate.setup import hooks, private, restrictions, shared
from migrate.setup.conduct import described
from migrate.setup.drafting import Decisions, Drafting
from migrate.setup.origins import Project
from migrate.setup.own_entries import OwnEntries
from migrate.setup.remembering import remember
from migrate.setup.values import Literal, Values, for_the_team
from migrate.workspace.git import could_add
from migrate.workspace.links import refuse_escapes
from migrate.workspace.setup_record import record_file

_OLD_BACKUPS = "Claude Code's own backups of .claude.json, in its `backups` folder, may still hold your tokens."


class Plan(NamedTuple):
    outcome: Outcome
    servers: list[ServerPlan]
    conversions: Mapping[Scope, Conversion]
    values: list[Values]  # One for each store that a server uses.
    committed: dict[str, Literal]  # Values in tracked files, for variables that have no other.
    removed: list[str]  # Local entries of ours that are no longer needed.
    exposures: list[str]  # What to do about the sources that hold a secret.
    limited: list[restrictions.Limited]  # The servers that have an allow list.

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


def plan(project: Project, decisions: Decisions, moves_secrets: bool = True) -> Plan:
    drafting = Drafting(project, decisions)
    files = drafting.files
    clone_values, user_values = drafting.values_of("project"), drafting.values_of("user")
    restrictions.prepare(drafting.run)
    written = shared.present(drafting)
    moved = shared.repair(drafting, moves_secrets)
    entries = shared.convert(drafting)

    stand_ins, local = _local_entries(drafting, written, entries)
    user = drafting.own_entries("user")
    unshadowed = {name: entry for name, entry in entries.items() if name not in local.entries}
    local_servers, local_items = private.convert(drafting, local, unshadowed)
    user_servers, user_items = private.convert(drafting, user, {})

    items = drafting.conversions["project"].items
    for variable in moved:
        clone_values.add_literal(variable.name, Literal(variable.replaces, project.shared_file))
    clone_values.add_sources([*items, *local_items])
    drafting.notes += clone_values.changed_in_conflicts(items)
    user_values.add_sources(user_items)
    for own in (stand_ins, local, user):
        for server in own.templates:
            for name, text in own.plain_values(server).items():
                drafting.values_of(own.scope).add_from_entry(name, server, text)
                drafting.notes.append(_OLD_BACKUPS)

    shadowed = entries.keys() & {*local.entries, *(server.name for server in local_servers)}
    arranged = shared.arrange(drafting, entries, shadowed)
    used = shared.deliver_values(drafting, stand_ins, [server for server in arranged if server.name not in shadowed])
    removed = shared.remove_stand_ins(drafting, stand_ins, entries, used, shadowed)
    servers = [
        *used,
        *(described(server) for server in arranged if server.name in shadowed),
        *private.arrange(drafting, local, local_servers),
        *private.arrange(drafting, user, user_servers),
    ]
    missing = {variable.name for server in servers for variable in server.missing}
    committed = {name: one for name, one in (user_values.committed | clone_values.committed).items() if name in missing}
    if not all(_may_leave_the_file(variable, used, clone_values) for variable in moved):
        return plan(project, decisions, moves_secrets=False)._replace(committed=committed)

    # A teammate's run, which shares nothing new, leaves the repository as it is.
    if decisions.excluded or any(change.path == project.shared_file for change in files.changes()):
        remember(drafting.run, decisions.excluded, for_the_team(arranged, items))
    for scope, conversion in drafting.conversions.items():
        record_conversion(drafting.run, drafting.sources(scope), conversion.items, create=True)
    drafting.record.keep_declined(decisions.declined)
    if decisions.adds_hooks and (config := hooks.with_hooks(files, project.root)):
        files.write(config)
    in_use = [drafting.values_of(server.scope) for server in servers if server.variables]
    values = [each for each in (clone_values, user_values) if each.new or each in in_use]
    if clone_values in values:
        drafting.record.keep_folder(project.clone_store.owner)
    exposures = list(_exposures(drafting))
    limited = restrictions.limited_servers(drafting.run, drafting.conversions, servers)
    return Plan(_outcome(drafting), servers, drafting.conversions, values, committed, removed, exposures, limited)


def _local_entries(drafting: Drafting, written: Entry, repaired: Entry) -> tuple[OwnEntries, OwnEntries]:
    """Local scope holds what stands in for shared servers, and the user's own."""
    stand_ins = drafting.own_entries("project")
    own = drafting.own_entries("local")
    for name, entry in (*written.items(), *repaired.items()):
        if name in stand_ins.templates:
            stand_ins.adopt(name, as_dict(entry))  # So that an old copy's value outlives the renaming of its variable.
    for name, entry in list(own.entries.items()):
        if name in stand_ins.templates or (is_pointer(entry) and name not in own.templates):
            del own.entries[name]
        else:
            del stand_ins.entries[name]
    return stand_ins, own


def _may_leave_the_file(secret: Variable, servers: list[ServerPlan], values: Values) -> bool:
    """Its server has to go on working, and the shared file may hold the only copy."""
    keys = [values.key_for(secret.name, server.name) for server in servers if secret.name in server.values]
    return any(secret.name in values.committed or values.text(key) == secret.replaces for key in keys)


def _outcome(drafting: Drafting) -> Outcome:
    own = (state_file(), record_file())
    changes = [each._replace(mode=PRIVATE) if each.path in own else each for each in drafting.files.changes()]
    refuse_escapes(changes, drafting.project.root, [record_file()])
    conversions = drafting.conversions.values()
    return Outcome(
        drafting.findings,
        changes,
        notes=list(dict.fromkeys(drafting.notes)),
        server_results=[item.result for conversion in conversions for item in conversion.items],
        conflicts=[conflict for conversion in conversions for conflict in conversion.conflicts],
    )


def _exposures(drafting: Drafting) -> Iterator[str]:
    items = (item for conversion in drafting.conversions.values() for item in conversion.items)
    for path in {item.result.source.path: None for item in items if any(each.replaces for each in item.variables)}:
        # For a tracked file, the conversion says that the secret has to be rotated.
        if could_add(path) and not drafting.workspace.tracking.is_tracked(path):
            yield f"{shown(path)} still holds a secret. Do not commit it."
