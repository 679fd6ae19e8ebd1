"""`setup` from start to end: asks, shows the plan, writes it, and finds out how each server then stands."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from migrate.changes.commit import carry_out
from migrate.claude.places import LOCAL_SETTINGS, git_top
from migrate.convert.advice import sign_ins
from migrate.doctor.examination import examine
from migrate.model.diagnosis import Diagnosis
from migrate.model.next_step import CommitNote, Message, NextStep, prefixed
from migrate.model.outcome import Outcome, ServerPlan
from migrate.model.source import RefusedError
from migrate.model.text import listed, shown
from migrate.report import setup as report
from migrate.report.doctor import ProgressLine
from migrate.report.terminal import Terminal
from migrate.setup import allow_lists
from migrate.setup.dialogue import Dialogue
from migrate.setup.plan import Plan, make_plan
from migrate.setup.project import Decisions, SetupProject
from migrate.setup.team_files import HOOKS_FILE
from migrate.workspace.git import could_add

if TYPE_CHECKING:
    from migrate.setup.prompts import Prompts


def run_setup(project: SetupProject, terminal: Terminal, prompts: "Prompts | None", yes: bool, connect: bool) -> bool:
    """Returns whether all went well. With neither `prompts` nor `yes`, it only shows the plan."""
    dialogue = Dialogue(project, terminal)
    if not (project.found or project.shared_file.exists() or dialogue.plan.servers or dialogue.plan.has_changes):
        text = "Found no .mcp.json, and no other client's config. To name one, run"
        raise RefusedError(NextStep(text, "migrate setup FILE"), *dialogue.plan.outcome.notes)
    dialogue.pick_servers(prompts)
    if prompts:
        dialogue.settle_conflicts(prompts)
        dialogue.ask_what_is_shared(prompts)
        dialogue.offer_committed_values(prompts)
    seen = dialogue.plan
    report.print_plan(terminal, seen.servers, seen.removed, seen.outcome, seen.places())
    if prompts:
        if seen.has_changes and not prompts.confirm("Go on?", default=True):
            terminal.line("Nothing was changed.")
            return False
        dialogue.ask_for_values(prompts)
        dialogue.offer_hooks(prompts)
        connect = connect or dialogue.offer_to_connect(prompts)
    elif not yes:
        terminal.paragraph("Nothing was changed. Run this in a terminal, or add --yes to take these defaults.")
        return not seen.outcome.count("error")
    outcome, _ = carry_out(
        lambda: _plan_to_write(project, dialogue.decisions, seen), project.workspace.machine, "setup"
    )
    return _conclude(project, dialogue.plan._replace(outcome=outcome), terminal, connect)


def _plan_to_write(project: SetupProject, decisions: Decisions, seen: Plan) -> Outcome:
    """Plans afresh, as Claude Code may have rewritten its state while the user typed."""
    fresh = make_plan(project, decisions)
    approved = [(server.name, server.template) for server in seen.servers]
    if [(server.name, server.template) for server in fresh.servers] != approved:
        raise RefusedError("The servers changed while this ran, so nothing was written. Run the command again.")
    # The values go first, so that a kill takes none out of a file before it is stored.
    for values in fresh.values:
        values.store.save(values.new)
    return fresh.outcome


def _conclude(project: SetupProject, plan: Plan, terminal: Terminal, connect: bool) -> bool:
    """After the write: examines the servers, finishes the allow lists, and prints the result and the next steps."""
    # A server that lacks a value is not started.
    ready = [server.name for server in plan.servers if not server.missing and not server.needs_export]
    approvals = project.fresh_workspace().session.approvals
    switched_off = list(filter(approvals.switched_off, ready))
    try:
        diagnoses = _diagnose(project, [name for name in ready if name not in switched_off], terminal, connect)
    except KeyboardInterrupt:
        terminal.paragraph("Stopped. The files had been written; `migrate undo --write` takes that back.")
        raise
    plan = plan._replace(outcome=allow_lists.deny_the_rest(project, plan.limited, diagnoses, plan.outcome))
    has_fault = any(diagnosis.fault for diagnosis in diagnoses.values())
    unfinished = list(allow_lists.unfinished(project, plan.limited))
    steps = [*unfinished, *_steps_for_values(plan)]
    if switched_off:
        steps.append(f"Switched off in /mcp, and left so: {listed(switched_off)}.")
    if has_fault:
        command = "migrate doctor --connect" if connect else "migrate doctor"
        steps.append(NextStep("To see why a server will not work, run", command))
    changed = [server for server in plan.servers if server.action != "keep"]
    steps += _steps_in_claude_code(project, changed)
    steps += _steps_for_files(project, plan, changed)
    steps += sign_ins({server.name: server.template for server in changed if server.route != "relay"})
    report.print_result(terminal, plan.servers, diagnoses, plan.outcome, steps)
    return len(ready) == len(plan.servers) and not (unfinished or has_fault or plan.outcome.count("error"))


def _diagnose(project: SetupProject, names: list[str], terminal: Terminal, connect: bool) -> dict[str, Diagnosis]:
    if not names:
        return {}
    names = list(dict.fromkeys(names))
    checkup = examine(project.fresh_workspace(), names, connect=connect, progress=ProgressLine(terminal))
    return {server.name: server for server in checkup.servers}


def _steps_for_values(plan: Plan) -> Iterator[Message]:
    if missing := dict.fromkeys(variable.name for server in plan.servers for variable in server.missing):
        yield NextStep(f"Still without a value: {listed(missing, len(missing))}. To be asked, run", "migrate setup")
    for name, value in plan.committed.items():
        where = shown(value.path)
        yield f"The value for {name} in {where} may not be yours, as git tracks that file. It was not stored."
    for server in plan.servers:
        for name, reason in server.needs_export.items():
            yield prefixed(f"{server.name} needs {name} exported. ", reason)


def _steps_in_claude_code(project: SetupProject, changed: list[ServerPlan]) -> Iterator[str]:
    if not changed:
        return
    if all(server.scope == "user" for server in changed) or project.fresh_workspace().session.approvals.trusts_project:
        yield "Restart Claude Code."
    else:
        yield "Start Claude Code here, and trust the folder when it asks."
    if any(server.scope == "project" and server.route in ("pointer", "relay") for server in changed):
        yield "`claude mcp list` will note a name in two scopes. Keep both: the local one points to the shared."
    if relayed := [server.name for server in changed if server.route == "relay"]:
        yield f"migrate relays {listed(relayed)}, and cannot sign in by OAuth. For that, export the value instead."


def _to_commit(project: SetupProject, outcome: Outcome) -> Iterator[str]:
    for change in outcome.changes:
        path = change.path
        if path.name == LOCAL_SETTINGS.name or project.root not in path.parents or not could_add(path):
            continue
        if change.content is not None:
            yield shown(path)
        elif project.workspace.tracking.is_tracked(path):
            yield f"the removal of {shown(path)}"


def _steps_for_files(project: SetupProject, plan: Plan, changed: list[ServerPlan]) -> Iterator[Message]:
    root = project.root
    yield from plan.secret_advice
    to_commit = list(_to_commit(project, plan.outcome))
    if to_commit:
        yield f"For your team, commit {', '.join(to_commit)}. Each of them then runs `migrate setup`."
    if any(change.path.name == HOOKS_FILE for change in plan.outcome.changes):
        yield "Switch the hooks on with `pre-commit install`."
    if not git_top(root) and any(server.scope != "user" for server in changed):
        yield f"Outside a git repository, approvals and values hold only when Claude Code starts in {root}."
    for note in plan.outcome.notes:
        if not (to_commit and isinstance(note, CommitNote)):
            yield note
