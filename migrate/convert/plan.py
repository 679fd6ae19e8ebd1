"""`convert`: the plan that brings the sources' servers into the target."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from migrate.changes.state import secrets_directory
from migrate.claude.names import normalised
from migrate.claude.places import CONTAINER, PROJECT_FILE, Scope, has_solution, is_state_file, servers_place
from migrate.clients.fields.restrictions import DISABLED
from migrate.clients.shapes import meant_entries
from migrate.command.launcher.wrappers import command_index, run_one_launcher_file
from migrate.convert.advice import Advice, Invocation, variables_to_set
from migrate.convert.merger import Merger, MergeRules
from migrate.convert.privacy import share
from migrate.convert.restrictions import TargetSettings, without_unrestricted_duplicates
from migrate.convert.sources import Sources
from migrate.convert.translation import Translation, conversion_context, open_errors, translate_all, unsure_values
from migrate.lint.documents import json_findings, unread
from migrate.lint.run import Options, Run, launcher_beside
from migrate.model import rule_name
from migrate.model.edit import Set
from migrate.model.finding import Finding
from migrate.model.next_step import Message
from migrate.model.node import Document, Entry, Node, as_dict
from migrate.model.outcome import Conflict, Outcome
from migrate.model.server import argv_of
from migrate.model.source import InputError, RefusedError
from migrate.model.text import counted, shown, suggestion, typed
from migrate.rules.context import Context, Layout, no_switches
from migrate.rules.registry import rule_names
from migrate.syntax.jsonc import strictness_error
from migrate.workspace.choices import Choices, choices_for
from migrate.workspace.links import refuse_escapes
from migrate.workspace.sync_record import Records
from migrate.workspace.workspace import Workspace


class Request(NamedTuple):
    options: Options
    servers: Collection[str] = ()  # Only these are converted, if any are named.
    rules: MergeRules = MergeRules()
    keep_secrets: bool = False
    share: Collection[str] = ()  # Variables whose unsure values are written out instead.
    include_disabled: bool = False
    entries_only: bool = False  # The output has no place for a setting.
    reads_target: bool = True
    named_target: bool = False  # The user gave its path.
    keeps_allow_lists: bool = False  # The caller will deny the tools that are not on a server's allow list.


class Conversion(NamedTuple):
    items: list[Translation]
    servers: dict[str, Entry]  # What is added or replaced, under its key in the target.
    keys: dict[str, str]  # The key that each server has, or would have, in the target.
    findings: list[Finding]
    conflicts: list[Conflict]


def convert(workspace: Workspace, sources: Sources, request: Request, invocation: Invocation) -> Outcome:
    run = conversion_run(workspace.fresh(root=sources.root), request.options, sources.scope)
    path, keys = sources.target
    present: Entry = {}
    faults: list[Finding] = []
    if request.reads_target:
        present, faults = read_target(run, sources)
    if request.share:
        request = _with_shared_values(run, sources, request, present)
    conversion = merge(run, sources, request, present, invocation.is_check)
    if request.reads_target:
        run.files.edit_json(path, [Set((*keys, name), entry) for name, entry in conversion.servers.items()])
    if not (invocation.is_preview or request.entries_only) and _has_sync_record(run, sources):
        from migrate.convert.agreements import record_conversion

        record_conversion(run, sources, conversion.items)
    changes = run.files.changes()
    refuse_escapes(changes, sources.root, [path] if request.named_target else [], workspace.machine)
    outcome = Outcome(
        [fault for fault in faults if run.wants(fault.rule)] + conversion.findings,
        changes,
        variables_to_set(conversion.items),
        clients={source.path: reading.dialect.title for source, reading in sources.readings},
        server_results=[item.result for item in conversion.items],
        conflicts=conversion.conflicts,
        servers=conversion.servers,
        replaced=conversion.servers.keys() & present.keys(),
    )
    held_back: Sequence[Message] = ()
    if not request.entries_only and os.path.isdir(secrets_directory(workspace.machine)):
        from migrate.convert.stored import steps_for_stored
        from migrate.private.changed_servers import stored_after

        stored, held_back = stored_after(run.workspace, changes)
        in_target = {conversion.keys[item.name]: item for item in conversion.items if item.is_in_target}
        held_back = [*steps_for_stored(run.workspace.session, sources.scope, in_target), *held_back]
        outcome = outcome._replace(variables=[each for each in outcome.variables if each.name not in stored])
    advice = Advice(run.workspace, sources, conversion.items, present, outcome, invocation)
    return outcome._replace(notes=[*advice.next_steps(held_back), *run.notes])


def _has_sync_record(run: Run, sources: Sources) -> bool:
    """The record describes only the file in which Claude Code looks for this scope's servers."""
    is_usual_target = sources.target == servers_place(sources.scope, sources.root, run.workspace.machine)
    return is_usual_target and Records(run.workspace, sources.scope).exist


def conversion_run(workspace: Workspace, options: Options, scope: Scope) -> Run:
    """A project has no say in user scope, and a cloned file must not be able to put a secret into a shared one."""
    choices = Choices()
    if scope != "user":
        choices = choices_for(workspace.root, rule_names)
    return Run(workspace, options, choices=choices.enforcing(rule_name.LITERAL_SECRET))


def read_target(run: Run, sources: Sources) -> tuple[Entry, list[Finding]]:
    """The target's servers, and what keeps Claude Code from loading the file."""
    path, keys = sources.target
    document = run.files.parse(path)
    is_source = any(os.path.realpath(source.path) == os.path.realpath(path) for source, _ in sources.readings)
    # Visual Studio keeps its own servers in the same file, under `servers`.
    is_shared_with_client = False
    if "servers" in as_dict(document.root.data) and not path.is_symlink():
        is_shared_with_client = is_source or has_solution(path.parent)
    if is_source and not is_shared_with_client and not (sources.is_from_project and is_state_file(path)):
        how = "Replace the link with a copy." if path.is_symlink() else "To repair it in place, use `migrate fix`."
        raise RefusedError(f"{shown(path)} is both source and target, and a source is never changed. {how}")
    run_fix = f"Run `migrate fix {typed(path)} --write`"
    table = _servers_table(document, keys, run_fix)
    servers = as_dict(table and table.data)
    if is_state_file(path):
        if fault := strictness_error(document):
            return servers, [unread(fault).finding()]
        return servers, []
    if not table and not is_shared_with_client:
        for stray in meant_entries(document.root):
            message = f"The target has servers, but no `{CONTAINER}`. {run_fix} first."
            raise InputError(document.source, stray.lead, message)
    return servers, _loading_faults(document, f"{run_fix}.")


def _servers_table(document: Document, keys: tuple[str, ...], run_fix: str) -> Node | None:
    """None if the file lacks the table so far."""
    if document.root.start >= document.root.end:
        return None
    for depth in range(len(keys) + 1):
        node = document.root.find(*keys[:depth])
        if node and not isinstance(node.data, dict):
            message = f"This has to be an object before servers can go in. {run_fix} first."
            raise InputError(document.source, node.start, message)
    return node


def _loading_faults(document: Document, remedy: str) -> list[Finding]:
    """The first finding of each rule that keeps Claude Code from loading the file."""
    findings = json_findings(document, Layout(servers_optional=True))
    first_of_rule = {finding.rule: finding for finding in reversed(findings) if finding.rule != rule_name.DUPLICATE_KEY}
    return [finding._replace(remedy=remedy) for finding in first_of_rule.values()]


def _with_shared_values(run: Run, sources: Sources, request: Request, present: Entry) -> Request:
    """Handles `--share`. A trial conversion shows which value each of the named variables stands for.

    An entry that an earlier run wrote with such a variable is replaced, unless it has been edited since.
    """
    trial_run = conversion_run(run.workspace.fresh(), request.options, sources.scope)
    trial = merge(trial_run, sources, request, present)
    unsure = unsure_values(trial.items)
    # A value that is shared already is no mistake, so that a command can be repeated.
    known = [*(value.variable.name for value in unsure), *trial_run.needless_variables]
    secrets = {variable.name for item in trial.items for variable in item.variables if variable.replaces}
    for name in request.share:
        if name in known:
            continue
        if name in secrets:
            raise RefusedError(f"{name} stands for a secret, which --share does not take. See --secrets keep.")
        raise RefusedError(f"No unsure value would move to a variable `{name}`.{suggestion(name, known)}")
    chosen = [value for value in unsure if value.variable.name in request.share]
    share(run, chosen, remember=sources.scope == "project" and not request.entries_only)
    unedited = {item.name for item in trial.items if item.entry == present.get(trial.keys[item.name])}
    return request._replace(rules=request.rules._replace(replacing=unedited & {value.server for value in chosen}))


def merge(run: Run, sources: Sources, request: Request, present: Entry, is_check: bool = False) -> Conversion:
    """Drafts the settings that the servers need. Writing the servers themselves is left to the caller."""
    settings = TargetSettings(run, sources)
    merger = Merger(run, sources, present, request.rules)
    context = _context(run, sources, request, settings)
    items = list(translate_all(run, sources.readings, context, present, request.include_disabled))
    items = _with_newly_disabled(items, sources, context, merger, settings)
    if not request.servers:
        items = [_unless_excluded(item, run.choices) for item in items]
    items = [settings.within_project_limits(item, request.entries_only) for item in items]
    items = without_unrestricted_duplicates(items)
    items = merger.merge(items)
    if request.servers:
        items = _only_named(items, request.servers)
    if not request.entries_only:
        settings.restrict(items, is_check)
        settings.rename(items)
        _carry_launcher(run, items, merger)
    _unpack_bundles(run, sources, items, request.entries_only)
    keys = {item.name: merger.key_of(item.name) for item in items}
    return Conversion(
        items,
        {keys[item.name]: item.entry for item in items if item.is_arriving},
        keys,
        _findings(run, sources, items, request.rules),
        [conflict for conflict in merger.conflicts if conflict.name in keys],
    )


def _context(run: Run, sources: Sources, request: Request, settings: TargetSettings) -> Context:
    def keeps_allow_list(server: str, tools: list[str]) -> bool:
        return (request.keeps_allow_lists and settings.of_scope.can_deny) or settings.of_scope.keeps(server, tools)

    context = conversion_context(run, sources.scope, run.path_mode(sources.scope == "project") or "absolute")
    context = context._replace(keep_secrets=request.keep_secrets, keeps_allow_list=keeps_allow_list)
    if request.entries_only:
        return context._replace(switches=no_switches)
    return context._replace(switches=lambda: settings.switches, launcher=launcher_beside(run, sources.target.path))


def _with_newly_disabled(
    items: list[Translation], sources: Sources, context: Context, merger: Merger, settings: TargetSettings
) -> list[Translation]:
    """A server that its source has switched off since they last agreed is switched off in Claude Code too."""
    running = {normalised(item.name) for item in items if item.status == "disabled"}
    running &= set(map(normalised, merger.present))
    running = {name for name in running if name not in settings.of_scope.disabled | settings.local.disabled}
    if not running:
        return items
    with_disabled = translate_all(merger.run, sources.readings, context, merger.present, include_disabled=True)
    followed = []
    for item, switched_off in zip(items, with_disabled, strict=True):
        if item.status == "disabled" and normalised(item.name) in running:
            drift = merger.agreements and merger.agreements.drift(item)
            if drift and DISABLED in drift.in_source and switched_off.repaired:
                item = switched_off._replace(is_newly_off=True)
            else:
                # No record shows that the source's switch is the newer decision, so the user has to choose.
                message = "This server is switched off here, but Claude Code has it, and starts it."
                remedy = "To switch it off there too, convert with `--include-disabled`, or use /mcp."
                warning = item.finding(rule_name.IGNORED_DISABLED, message, remedy, "warning")
                item = item.without_entry("disabled", "here, but on in Claude Code", [warning])
        followed.append(item)
    return followed


def _unless_excluded(item: Translation, choices: Choices) -> Translation:
    if item.name in choices.exclude or item.written_name in choices.exclude:
        return item.without_entry("excluded", item.result.reason)
    return item


def _only_named(items: list[Translation], names: Collection[str]) -> list[Translation]:
    known = [name for item in items for name in (item.name, item.written_name)]
    for name in names:
        if name not in known:
            raise RefusedError(f"No source has a server named `{name}`.{suggestion(name, known)}")
    return [item for item in items if item.name in names or item.written_name in names]


def _carry_launcher(run: Run, items: list[Translation], merger: Merger) -> None:
    """Drafts the file and the notes that come with a wrapper. An entry that is already there may have lost its file."""
    for item in items:
        if not (item.repaired and item.context and item.is_in_target):
            continue
        argv = argv_of(item.entry)
        if item.is_arriving:
            run.carry(item.repaired.made)
        elif run_one_launcher_file(argv_of(as_dict(merger.entry_in_target(item))), argv):
            run.carry(problem for problem in item.repaired.made if problem.fix and problem.fix.files)
        else:
            continue
        if run.options.launcher == "file" and not item.context.launcher and command_index(argv):
            run.note(f"A launcher file is found through a {PROJECT_FILE}, so the wrappers are inline here.")


def _unpack_bundles(run: Run, sources: Sources, items: list[Translation], entries_only: bool) -> None:
    used = {item.result.source for item in items if item.is_in_target}
    for source, reading in sources.readings:
        if not reading.files or source not in used:
            continue
        folder = os.path.commonpath([edit.path.parent for edit in reading.files])
        note = f"The server runs from {folder}, where the bundle's {counted(len(reading.files), 'file')} go"
        if entries_only:
            note += ", which only --write does"
        else:
            for edit in reading.files:
                run.files.change(edit)
        run.note(f"{note}.")


def _findings(run: Run, sources: Sources, items: list[Translation], rules: MergeRules) -> list[Finding]:
    """Of a server that the target already has, only the errors are repeated."""
    about_files = {}
    for _, reading in sources.readings:
        for finding in reading.findings:
            if finding.server is None:
                about_files[finding.source.path, finding.offset, finding.message] = finding
    findings = list(about_files.values())
    for item in items:
        if item.status not in ("already there", "duplicate"):
            findings += item.findings
        elif item.status == "already there" and not rules.any_clone:
            findings += open_errors(item.findings)
    return [each for each in findings if run.wants(each.rule, each.server) or each.rule == rule_name.INVALID_ENTRY]
