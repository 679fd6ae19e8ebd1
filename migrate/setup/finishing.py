"""Writes what the user agreed to, and finds out how each server then stands."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.changes.commit import carry_out
from migrate.claude.places import LOCAL_SETTINGS, git_top
from migrate.convert.advice import sign_ins
from migrate.doctor.examination import examine
from migrate.model.diagnosis import Diagnosis, Progress
from migrate.model.outcome import Outcome
from migrate.model.source import RefusedError
from migrate.model.text import listed, shown
from migrate.setup.drafting import Decisions
from migrate.setup.hooks import HOOKS_FILE
from migrate.setup.origins import Project
from migrate.setup.plan import Plan, plan
from migrate.workspace.git import could_add
from migrate.workspace.workspace import Workspace


def write(project: Project, decisions: Decisions, seen: Plan) -> Outcome:
    """Plans afresh, as Claude Code may have rewritten its state while the user typed."""

    def as_seen() -> Outcome:
        fresh = plan(project, decisions)
        if [(each.name, each.template) for each in fresh.servers] != [
            (each.name, each.template) for each in seen.servers
        ]:
            raise RefusedError("The servers changed while this ran, so nothing was written. Run the command again.")
        # The values go first, so that a kill takes none out of a file before it is stored.
        for values in fresh.values:
            values.store.save(values.new)
        return fresh.outcome

    return carry_out(as_seen)[0]


def diagnoses(root: Path, done: Plan, connect: bool, progress: Progress) -> dict[str, Diagnosis]:
    """A server that lacks a value is not started."""
    names = list(
        dict.fromkeys(server.name for server in done.servers if not server.missing and not server.needs_export)
    )
    checkup = examine(Workspace(root, root), names, connect=connect, progress=progress) if names else None
    return {server.name: server for server in checkup.servers} if checkup else {}


def next_steps(project: Project, done: Plan, found: Sequence[Diagnosis], has_connected: bool) -> Iterator[str]:
    root = project.root
    if missing := {variable.name: None for server in done.servers for variable in server.missing}:
        yield f"Still without a value: {listed(missing, len(missing))}. To be asked, run: migrate setup"
    for name, literal in done.committed.items():
        where = shown(literal.path)
        yield f"The value for {name} in {where} may not be yours, as git tracks that file. It was not stored."
    for server in done.servers:
        for name, reason in server.needs_export.items():
            yield f"{server.name} needs {name} exported. {reason}"
    if any(server.fault for server in found):
        yield f"To see why a server will not work, run: migrate doctor{' --connect' * has_connected}"
    changed = [server for server in done.servers if server.action != "keep"]
    if changed:
        is_trusted = Workspace(root, root).session.approvals.trusts_project or all(s.scope == "user" for s in changed)
        yield "Restart Claude Code." if is_trusted else "Start Claude Code here, and trust the folder when it asks."
    if any(server.scope == "project" and server.route in ("pointer", "relay") for server in changed):
        yield "`claude mcp list` will note a name in two scopes. Keep both: the local one points to the shared."
    if relayed := [server.name for server in changed if server.route == "relay"]:
        yield f"migrate relays {listed(relayed)}, and cannot sign in by OAuth. For that, export the value instead."
    yield from done.exposures
    written = (each.path for each in done.outcome.changes if each.path.name != LOCAL_SETTINGS.name)
    if shared := [shown(path) for path in written if root in path.parents and could_add(path)]:
        yield f"For your team, commit {', '.join(shared)}. Each of them then runs `migrate setup`."
    if any(change.path.name == HOOKS_FILE for change in done.outcome.changes):
        yield "Switch the hooks on with `pre-commit install`."
    if not git_top(root) and any(server.scope != "user" for server in changed):
        yield f"Outside a git repository, approvals and values hold only when Claude Code starts in {root}."
    yield from (note for note in map(str, done.outcome.notes) if not (shared and note.startswith("Commit ")))
    yield from sign_ins({server.name: server.template for server in changed if server.route != "relay"})
