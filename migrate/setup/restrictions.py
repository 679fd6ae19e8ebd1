"""Keeps off what was off: the local copy of the restrictions, and the servers that have an allow list.

Claude Code has no allow list, so such a server arrives with all its tools denied. Once the user has let us connect, and
the server has named its tools, only those outside the list stay denied.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.changes.commit import carry_out
from migrate.claude.names import normalised
from migrate.claude.places import CONTAINER, PROJECT_FILE, Scope
from migrate.claude.schema import violations
from migrate.clients.vocabulary import allow_list
from migrate.convert.plan import Conversion, conversion_run
from migrate.convert.restrictions import ALLOWED_TOOLS, allow_lists_of
from migrate.lint.run import Options, Run
from migrate.lint.settings import ScopeSettings
from migrate.model.diagnosis import Diagnosis
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import Outcome, ServerPlan
from migrate.model.text import counted, shown
from migrate.workspace.links import refuse_escapes
from migrate.workspace.restrictions import AllowList
from migrate.workspace.workspace import Workspace


class Limited(NamedTuple):
    """A server with an allow list, and the scope whose settings keep that list."""

    server: ServerPlan
    scope: Scope
    allowed: AllowList


def _shared_entries(run: Run) -> dict[str, Entry]:
    document = run.files.json(run.root / PROJECT_FILE)
    servers = as_dict(as_dict(document.root.data).get(CONTAINER)) if document else {}
    return {name: as_dict(entry) for name, entry in servers.items()}


def _lists_in_shared_file(run: Run) -> dict[str, AllowList]:
    lists = {}
    for name, entry in _shared_entries(run).items():
        if (tools := allow_list(entry)) and run.wants(ALLOWED_TOOLS, name):
            lists[name] = AllowList(tools)
    return lists


def prepare(run: Run) -> None:
    """Comes before the shared file is repaired, and before anything asks which servers are switched off."""
    settings = ScopeSettings(run, "project", run.root)
    entries = _shared_entries(run)
    for name, allowed in _lists_in_shared_file(run).items():
        is_skipped = any(violations(entries[name]))  # So the repair is what would bring its tools in.
        if is_skipped and settings.can_deny and not settings.keeps(name, allowed.tools):
            settings.hold_back(name, allowed)
    settings.copy_to_local()


def _allow_lists(run: Run, scope: Scope, conversion: Conversion) -> dict[str, AllowList]:
    """For each server, what the record and every source allow."""
    found = [*ScopeSettings(run, scope, run.root).allow_lists.items(), *allow_lists_of(run, conversion.items).items()]
    if scope == "project":
        found += _lists_in_shared_file(run).items()
    lists: dict[str, AllowList] = {}
    for name, allowed in found:
        key = normalised(name)
        lists[key] = lists.get(key, allowed).within(allowed.tools)
    return lists


def limited_servers(run: Run, conversions: Mapping[Scope, Conversion], servers: Sequence[ServerPlan]) -> list[Limited]:
    limited = []
    for scope, conversion in conversions.items():
        lists = _allow_lists(run, scope, conversion)
        for server in servers:
            # The user's own file may limit a shared server.
            is_governed = server.scope == scope or (server.scope, scope) == ("project", "local")
            if is_governed and (allowed := lists.get(normalised(server.name))):
                limited.append(Limited(server, scope, allowed))
    return limited


def _offered(server: ServerPlan, found: Mapping[str, Diagnosis]) -> tuple[str, ...]:
    """Nothing, if it was another scope's server of this name that answered."""
    diagnosis = found.get(server.name)
    scopes = [server.scope]
    if server.scope == "project" and server.route in ("pointer", "relay"):
        scopes.append("local")
    return diagnosis.listed_tools if diagnosis and diagnosis.scope in scopes else ()


def _denials(root: Path, limited: list[Limited], found: Mapping[str, Diagnosis]) -> Outcome:
    run = conversion_run(Workspace(root, root), Options(fixing=True), "project")
    notes = []
    for server, scope, allowed in limited:
        settings = ScopeSettings(run, scope, root)
        offered = _offered(server, found)
        if not offered or not settings.can_deny:
            continue
        revision = run.files.revision
        settings.allow_only(server.name, allowed, offered)
        if run.files.revision != revision:
            others = counted(len(allowed.others(offered)), "tool")
            notes.append(f"{shown(settings.path)} denies {others} of {server.name} that its allow list does not have.")
    changes = run.files.changes()
    refuse_escapes(changes, root, [])
    return Outcome([], changes, notes=[*notes, *run.notes])


def deny_the_rest(root: Path, limited: list[Limited], found: Mapping[str, Diagnosis], first: Outcome) -> Outcome:
    """Denies what each server listed beyond its allow list. Returns the outcome of both of `setup`'s writes."""
    if not limited:
        return first
    second, _ = carry_out(lambda: _denials(root, limited, found), joins_last=bool(first.changes))
    changes = {change.path: change for change in [*first.changes, *second.changes]}
    # `unfinished` says what still holds of these findings.
    names = {each.server.name for each in limited}
    findings = [each for each in first.findings if each.rule != ALLOWED_TOOLS or each.server not in names]
    notes = dict.fromkeys([*second.notes, *first.notes])
    return first._replace(findings=findings, changes=list(changes.values()), notes=list(notes))


def unfinished(root: Path, limited: list[Limited]) -> list[str]:
    """A next step for each server whose tools still have to be listed."""
    steps = []
    for server, scope, allowed in limited:
        settings = ScopeSettings(conversion_run(Workspace(root, root), Options(), scope), scope, root)
        if not settings.keeps(server.name, allowed.tools):
            state = "its other tools are on offer too"
        elif settings.allow_lists[normalised(server.name)].is_pending:
            state = "all its tools are denied"
        else:
            continue
        steps.append(f"{server.name} has an allow list, and {state} until it connects. Run: migrate setup --connect")
    return steps
