"""`convert`: the plan that brings the sources' servers into the target."""

import os
from collections.abc import Collection
from typing import NamedTuple

from migrate.claude.places import CONTAINER, PROJECT_FILE, Scope, has_solution, is_state_file
from migrate.clients.fields.restrictions import DISABLED
from migrate.clients.shapes import meant_entries
from migrate.command.launcher.wrappers import command_index, run_one_launcher_file
from migrate.convert import restrictions, sharing
from migrate.convert.advice import Invocation, next_steps, variables_to_set
from migrate.convert.agreements import Agreements, record_conversion
from migrate.convert.merging import Merger, MergeRules
from migrate.convert.sources import Sources
from migrate.convert.translating import Translation, translations
from migrate.lint.files import json_steps
from migrate.lint.run import Options, Run, launcher_beside
from migrate.lint.settings import ScopeSettings
from migrate.model.edit import Set
from migrate.model.finding import Finding, fixes_of
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import Conflict, Outcome
from migrate.model.server import argv_of
from migrate.model.source import InputError, RefusedError
from migrate.model.text import counted, shown, suggestion, typed
from migrate.rules.context import AS_A_COPY, Context, Layout, VariableNames
from migrate.rules.registry import rule_names
from migrate.workspace.choices import Choices, choices_for
from migrate.workspace.links import refuse_escapes
from migrate.workspace.workspace import Workspace


class Request(NamedTuple):
    options: Options
    servers: Collection[str] = ()
    rules: MergeRules = MergeRules()
    keep_secrets: bool = False
    share: Collection[str] = ()  # Variables whose unsure values are written out instead.
    include_disabled: bool = False
    entries_only: bool = False  # The output has no place for a setting.
    reads_target: bool = True
    named_target: bool = False
    keeps_allow_lists: bool = False  # The caller will deny the tools that are not on a server's allow list.
    is_check: bool = False  # Only the shared files are asked about.


class Conversion(NamedTuple):
    items: list[Translation]
    servers: dict[str, Entry]  # What is added or replaced, under its key in the target.
    keys: dict[str, str]  # The key that each server has, or would have, in the target.
    findings: list[Finding]
    conflicts: list[Conflict]


def present_servers(run: Run, sources: Sources) -> tuple[Entry, list[Finding]]:
    """The target's servers, and what keeps Claude Code from loading the file."""
    path, keys = sources.target
    document = run.files.parse(path)
    repair = f"Run `migrate fix {typed(path)} --write` first."
    is_source = any(os.path.realpath(source.path) == os.path.realpath(path) for source, _ in sources.readings)
    shares_file = (
        "servers" in as_dict(document.root.data) and not path.is_symlink() and (is_source or has_solution(path.parent))
    )
    if is_source and not shares_file and not (sources.is_from_project and is_state_file(path)):
        how = "Replace the link with a copy." if path.is_symlink() else "To repair it in place, use `migrate fix`."
        raise RefusedError(f"{shown(path)} is both source and target, and a source is never changed. {how}")
    node = document.root if document.root.start < document.root.end else None
    for key in (*keys, None):
        if node and not isinstance(node.data, dict):
            raise InputError(
                document.source, node.start, f"This has to be an object before servers can go in. {repair}"
            )
        node = node.find(key) if node and key else node
    if is_state_file(path):
        return node.data if node else {}, []
    if not node and not shares_file and (strays := meant_entries(document.root)):
        raise InputError(document.source, strays[0].lead, f"The target has servers, but no `{CONTAINER}`. {repair}")
    faults = [
        offer.finding() for step in json_steps(Layout(servers_optional=True)) for offer in step.offers(document.source)
    ]
    failing = {fault.rule: fault for fault in reversed(faults) if fault.rule != "duplicate-key"}
    remedy = f"Run `migrate fix {typed(path)} --write`."
    return node.data if node else {}, [fault._replace(remedy=remedy) for fault in failing.values()]


def _chosen(items: list[Translation], wanted: Collection[str]) -> list[Translation]:
    known = [name for item in items for name in (item.fate.name, item.fate.written_name)]
    if missing := [name for name in wanted if name not in known]:
        raise RefusedError(f"No source has a server named `{missing[0]}`.{suggestion(missing[0], known)}")
    return [item for item in items if not wanted or item.fate.name in wanted or item.fate.written_name in wanted]


def _carry_launcher(run: Run, items: list[Translation], present: Entry, merger: Merger) -> None:
    """The file, and the notes, that come with a wrapper. An entry that is already there may have lost its file."""
    for item in items:
        is_arriving = item.fate.status in ("added", "replaced")
        there = as_dict(present.get(merger.key_of(item.fate.name)))
        is_there = item.fate.status == "already there" and run_one_launcher_file(argv_of(there), argv_of(item.entry))
        if item.result and item.context and (is_arriving or is_there):
            run.carry(offer for offer in item.result.made if is_arriving or fixes_of([offer])[0].files)
            if run.options.launcher == "file" and not item.context.launcher and command_index(argv_of(item.entry)):
                run.note(f"A launcher file is found through a {PROJECT_FILE}, so the wrappers are inline here.")


def _unpack(run: Run, sources: Sources, items: list[Translation], request: Request) -> None:
    used = {item.fate.source for item in items if item.fate.status in ("added", "replaced", "already there")}
    for source, files in ((source, reading.files) for source, reading in sources.readings if reading.files):
        if source in used:
            folder = os.path.commonpath([edit.path.parent for edit in files])
            when = ", which only --write does" * request.entries_only
            run.note(f"The server runs from {folder}, where the bundle's {counted(len(files), 'file')} go{when}.")
            for edit in () if request.entries_only else files:
                run.files.change(edit)


def _translations(
    run: Run, sources: Sources, context: Context, present: Entry, include_disabled: bool
) -> list[Translation]:
    """A server that its source has switched off since they last agreed is switched off in Claude Code too."""
    settings, local = ScopeSettings(run, sources.scope, sources.root), ScopeSettings(run, "local", sources.root)
    items = list(translations(run, sources.readings, context, present, include_disabled))
    awake = [at for at, item in enumerate(items) if restrictions.is_on_in_target(item, present, settings, local)]
    if not awake:
        return items
    agreements = Agreements(run, sources.scope)
    with_disabled = list(translations(run, sources.readings, context, present, include_disabled=True))
    for at in awake:
        changes = agreements.changes(items[at])
        if changes and DISABLED in changes.in_source and with_disabled[at].result:
            items[at] = with_disabled[at]
        else:
            items[at] = restrictions.still_on(items[at])
    return items


def merge(run: Run, sources: Sources, request: Request, present: Entry) -> Conversion:
    """Drafts the settings that the servers need. Writing the servers themselves is left to the caller."""
    path = sources.target.path
    settings = ScopeSettings(run, sources.scope, sources.root)
    local = ScopeSettings(run, "local", sources.root)
    is_loaded = sources.scope != "project" or path.name == PROJECT_FILE

    def keeps_allow_list(server: str, tools: list[str]) -> bool:
        return (request.keeps_allow_lists and settings.can_deny) or settings.keeps(server, tools)

    shared = Context(
        str(sources.root),
        str(run.workspace.home),
        VariableNames(),
        sources.scope,
        run.path_mode(sources.scope == "project") or "absolute",
        policy=AS_A_COPY,
        keep_secrets=request.keep_secrets,
        is_tracked=run.workspace.tracking.is_tracked,
        can_deny=not request.entries_only and settings.can_deny,
        can_disable=not request.entries_only and is_loaded and settings.can_disable,
        keeps_allow_list=keeps_allow_list,
        launcher=None if request.entries_only else launcher_beside(run, path),
        under_wsl="WSL_DISTRO_NAME" in run.workspace.environment,
    )
    merger = Merger(run, path, present, request.rules)
    items = [
        Translation(item.fate._replace(status="excluded"), [])
        if not request.servers and not run.choices.exclude.isdisjoint((item.fate.name, item.fate.written_name))
        else item
        for item in _translations(run, sources, shared, present, request.include_disabled)
    ]
    items = [restrictions.within_project_limits(item, sources, local, request.entries_only) for item in items]
    items = restrictions.without_unlisted_twins(items)
    # An entry in the target does not make up for an allow list that nothing keeps, so such a server is not merged.
    merged = iter(merger.merged(item for item in items if item.fate.reason != restrictions.ALLOWED_TOOLS))
    items = [item if item.fate.reason == restrictions.ALLOWED_TOOLS else next(merged) for item in items]
    items = _chosen(items, request.servers)
    if not request.entries_only:
        restrictions.restrict(settings, local, sources, items, request.is_check)
        _carry_launcher(run, items, present, merger)
    _unpack(run, sources, items, request)
    general = (each for _, reading in sources.readings for each in reading.findings if each.server is None)
    findings = list({(each.source.path, each.offset, each.message): each for each in general}.values())
    for item in items:
        is_news = item.fate.status not in ("already there", "duplicate")
        stands = not (is_news or request.rules.any_clone or item.fate.status == "duplicate")
        findings += [
            each for each in item.findings if is_news or (stands and each.severity == "error" and not each.applied)
        ]
    keys = {item.fate.name: merger.key_of(item.fate.name) for item in items}
    return Conversion(
        items,
        {keys[item.fate.name]: item.entry for item in items if item.fate.status in ("added", "replaced")},
        keys,
        [finding for finding in findings if run.wants(finding.rule, finding.server) or finding.rule == "invalid-entry"],
        [conflict for conflict in merger.conflicts if conflict.name in keys],
    )


def conversion_run(workspace: Workspace, options: Options, scope: Scope) -> Run:
    """A project has no say in user scope, and a cloned file must not be able to put a secret into a shared one."""
    choices = Choices() if scope == "user" else choices_for(workspace.root, rule_names)
    return Run(workspace, options, choices=choices.enforcing("literal-secret"))


def _with_shared_values(run: Run, sources: Sources, request: Request, present: Entry) -> Request:
    """A trial shows what the variables stand for. An entry that an earlier run wrote with them is written anew."""
    trial_run = conversion_run(Workspace(root=sources.root), request.options, sources.scope)
    trial = merge(trial_run, sources, request, present)
    chosen = sharing.named_values(trial_run, trial.items, request.share)
    sharing.share(run, chosen, remember=sources.scope == "project" and not request.entries_only)
    unedited = {item.fate.name for item in trial.items if item.entry == present.get(trial.keys[item.fate.name])}
    return request._replace(rules=request.rules._replace(replacing=unedited & {each.server for each in chosen}))


def convert(sources: Sources, request: Request, invocation: Invocation) -> Outcome:
    run = conversion_run(Workspace(root=sources.root), request.options, sources.scope)
    path, keys = sources.target
    present, faults = present_servers(run, sources) if request.reads_target else ({}, [])
    if request.share:
        request = _with_shared_values(run, sources, request, present)
    conversion = merge(run, sources, request._replace(is_check=invocation.is_check), present)
    if request.reads_target:
        run.files.edit_json(path, [Set((*keys, name), entry) for name, entry in conversion.servers.items()])
    if not (invocation.is_preview or request.entries_only):
        record_conversion(run, sources, conversion.items)
    changes = run.files.changes()
    refuse_escapes(changes, sources.root, [path] if request.named_target else [])
    outcome = Outcome(
        [*(fault for fault in faults if run.wants(fault.rule)), *conversion.findings],
        changes,
        variables_to_set(conversion.items),
        clients={source.path: reading.dialect.title for source, reading in sources.readings},
        server_results=[item.fate for item in conversion.items],
        conflicts=conversion.conflicts,
        servers=conversion.servers,
        replaced=conversion.servers.keys() & present.keys(),
    )
    return outcome._replace(
        notes=[*next_steps(run, sources, conversion.items, present, outcome, invocation), *run.notes]
    )
