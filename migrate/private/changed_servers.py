"""What a run's changes to Claude Code's entries mean for the stored values."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple, get_args

from migrate.changes.draft import parse_json
from migrate.claude.places import PROJECT_FILE, Scope, is_state_file
from migrate.claude.schema import violations
from migrate.model.next_step import NextStep
from migrate.model.node import as_dict, dict_at
from migrate.model.outcome import Change
from migrate.model.source import RefusedError
from migrate.model.text import listed
from migrate.private.receiver import storable_names
from migrate.private.values import has_route, stored_values
from migrate.workspace.session import Definition
from migrate.workspace.workspace import Workspace


class StoredAfterChanges(NamedTuple):
    names: set[str]  # The variables that the store has for every changed server that uses them.
    notes: list[NextStep]  # One for each server that gets its values only after `setup`.


def stored_after(workspace: Workspace, changes: Sequence[Change]) -> StoredAfterChanges:
    stored: set[str] = set()
    unstored: set[str] = set()
    notes = []
    # A session reads every server, so the servers of one project share theirs.
    session_in = cache(lambda root: workspace.fresh(root).session)
    with suppress(RefusedError):  # A damaged store must not stop a run that does not need it.
        for definition in _changed_definitions(workspace, changes):
            session = session_in(definition.server_map.root)
            values = stored_values(definition, session, session.environment(with_project=False))
            stored.update(values.granted, values.withheld)
            unstored.update(set(storable_names(definition.entry)).difference(values.granted, values.withheld))
            held_back = list(values.withheld)
            if not has_route(definition, session):
                held_back += values.granted
            if held_back:
                cause = f"The stored {listed(held_back)} is held back from {definition.name} in its new form."
                notes.append(NextStep(f"{cause} To see the entry and agree, run", "migrate setup"))
    return StoredAfterChanges(stored - unstored, notes)


def _changed_definitions(workspace: Workspace, changes: Sequence[Change]) -> Iterator[Definition]:
    """The new and the changed entries that could get a stored value."""
    for change in changes:
        if not change.after or not (change.path.name == PROJECT_FILE or is_state_file(change.path)):
            continue
        document = change.after.read_by(parse_json)
        on_disk = workspace.fresh().files.parse(change.path).root
        for server_map in workspace.server_maps(document):
            table = document.root.find(*server_map.keys)
            if not table or server_map.loader not in get_args(Scope):
                continue
            old_entries = dict_at(on_disk.data, *server_map.keys)
            for name, node in table.members().items():
                is_changed = old_entries.get(name) != node.data
                if is_changed and not any(violations(node.data)) and storable_names(as_dict(node.data)):
                    yield Definition(name, server_map, document.source, node, ())
