"""Keeps a server with an allow list from offering its other tools.

Claude Code has no allow list, so such a server arrives with all its tools denied. Once the user has let us connect, and
the server has named its tools, only those outside the list stay denied.

With several sources, the list is what all of them allow. A source can narrow the recorded list, and never widens it.
A project's list for a user-level server goes to the user's settings, and so applies in every project.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from migrate.changes.commit import carry_out
from migrate.claude.names import normalised
from migrate.claude.places import Scope
from migrate.claude.schema import violations
from migrate.clients.vocabulary import allow_list
from migrate.convert.plan import Conversion, conversion_run
from migrate.convert.privacy import servers_in_project_file
from migrate.convert.restrictions import allow_lists_of
from migrate.lint.run import Options, Run
from migrate.lint.settings import ScopeSettings
from migrate.model import rule_name
from migrate.model.diagnosis import Diagnosis
from migrate.model.next_step import NextStep
from migrate.model.node import as_dict
from migrate.model.outcome import Outcome, ServerPlan
from migrate.model.text import counted, shown
from migrate.setup.project import SetupProject
from migrate.workspace.links import refuse_escapes
from migrate.workspace.restrictions import AllowList


class LimitedServer(NamedTuple):
    """A server with an allow list, and the scope whose settings keep that list."""

    server: ServerPlan
    scope: Scope
    allowed: AllowList


def _lists_in_shared_file(run: Run) -> Iterator[tuple[str, AllowList]]:
    for name, entry in servers_in_project_file(run).items():
        tools = allow_list(as_dict(entry))
        if tools and run.wants(rule_name.ALLOWED_TOOLS, name):
            yield name, AllowList(tools)


def deny_before_repair(run: Run) -> None:
    """Denies the tools of each shared server that only a repair lets start, and copies the project's restrictions.

    This has to come before anything asks which servers are switched off.
    """
    settings = ScopeSettings(run, "project", run.root)
    entries = servers_in_project_file(run)
    for name, allowed in _lists_in_shared_file(run):
        is_skipped = any(violations(entries[name]))
        if is_skipped and settings.can_deny and not settings.keeps(name, allowed.tools):
            settings.hold_back(name, allowed)
    settings.copy_to_local()


def _allow_lists(run: Run, scope: Scope, conversion: Conversion) -> dict[str, AllowList]:
    """For each server, what the record and every source allow."""
    found = list(ScopeSettings(run, scope, run.root).allow_lists.items())
    found += allow_lists_of(run, conversion.items).items()
    if scope == "project":
        found += _lists_in_shared_file(run)
    lists: dict[str, AllowList] = {}
    for name, allowed in found:
        key = normalised(name)
        lists[key] = lists.get(key, allowed).within(allowed.tools)
    return lists


def limited_servers(
    run: Run, conversions: Mapping[Scope, Conversion], servers: Sequence[ServerPlan]
) -> list[LimitedServer]:
    limited = []
    for scope, conversion in conversions.items():
        lists = _allow_lists(run, scope, conversion)
        for server in servers:
            allowed = lists.get(normalised(server.name))
            # The user's own file may limit a shared server.
            if allowed and (server.scope == scope or (server.scope, scope) == ("project", "local")):
                limited.append(LimitedServer(server, scope, allowed))
    return limited


def _offered_tools(server: ServerPlan, diagnosis: Diagnosis | None) -> tuple[str, ...]:
    """The tools that the server listed. There are none if another scope's server of this name answered."""
    scopes = [server.scope]
    if server.scope == "project" and server.route in ("pointer", "relay"):
        scopes.append("local")
    if diagnosis and diagnosis.scope in scopes:
        return diagnosis.listed_tools
    return ()


def _plan_denials(project: SetupProject, limited: list[LimitedServer], diagnoses: Mapping[str, Diagnosis]) -> Outcome:
    run = conversion_run(project.fresh_workspace(), Options(fixing=True), "project")
    notes = []
    for server, scope, allowed in limited:
        settings = ScopeSettings(run, scope, run.root)
        offered = _offered_tools(server, diagnoses.get(server.name))
        if not offered or not settings.can_deny:
            continue
        revision = run.files.revision
        settings.allow_only(server.name, allowed, offered)
        if run.files.revision != revision:
            others = counted(len(allowed.others(offered)), "tool")
            notes.append(f"{shown(settings.path)} denies {others} of {server.name} that its allow list does not have.")
    changes = run.files.changes()
    refuse_escapes(changes, run.root, [], run.workspace.machine)
    return Outcome([], changes, notes=[*notes, *run.notes])


def deny_the_rest(
    project: SetupProject, limited: list[LimitedServer], diagnoses: Mapping[str, Diagnosis], first: Outcome
) -> Outcome:
    """Denies what each server listed beyond its allow list. Returns the outcome of both of `setup`'s writes."""
    if not limited:
        return first
    machine = project.workspace.machine
    second, _ = carry_out(
        lambda: _plan_denials(project, limited, diagnoses), machine, "setup", joins_last=bool(first.changes)
    )
    changes = {change.path: change for change in [*first.changes, *second.changes]}
    # The findings about allow lists are out of date. `unfinished` says which of them still hold.
    names = {each.server.name for each in limited}
    findings = [
        finding for finding in first.findings if finding.rule != rule_name.ALLOWED_TOOLS or finding.server not in names
    ]
    notes = dict.fromkeys([*second.notes, *first.notes])
    return first._replace(findings=findings, changes=list(changes.values()), notes=list(notes))


def unfinished(project: SetupProject, limited: list[LimitedServer]) -> Iterator[NextStep]:
    """A next step for each server whose tools still have to be listed."""
    for server, scope, allowed in limited:
        settings = ScopeSettings(conversion_run(project.fresh_workspace(), Options(), scope), scope, project.root)
        if not settings.keeps(server.name, allowed.tools):
            state = "its other tools are on offer too"
        elif settings.allow_lists[normalised(server.name)].is_pending:
            state = "all its tools are denied"
        else:
            continue
        text = f"{server.name} has an allow list, and {state} until it connects. Run"
        yield NextStep(text, "migrate setup --connect")
