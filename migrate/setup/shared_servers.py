"""The servers of the project's `.mcp.json`: they are repaired, joined by others, and approved for this user alone."""

from collections.abc import Collection

from migrate.claude.approval import ENABLED, REJECTED, Approvals
from migrate.claude.names import is_reserved
from migrate.claude.places import CONTAINER
from migrate.claude.schema import violations
from migrate.command.comparison import meaning
from migrate.command.pointer import HEADERS_HELPER, has_our_helper, is_pointer, without_our_helper
from migrate.convert.plan import read_target
from migrate.convert.privacy import servers_in_project_file
from migrate.convert.snapshots import fingerprint, what_runs
from migrate.lint.project import inspect
from migrate.lint.run import Run
from migrate.lint.settings import ScopeSettings
from migrate.model import rule_name
from migrate.model.edit import Set
from migrate.model.finding import Variable
from migrate.model.next_step import NextStep
from migrate.model.node import Entry, as_strings
from migrate.model.outcome import Action, Outcome, ServerPlan
from migrate.model.text import listed, shown
from migrate.private.pointers import servers_elsewhere
from migrate.setup.planner import Planner
from migrate.setup.state_entries import StateEntries, fits_helper
from migrate.workspace.git import is_ignored
from migrate.workspace.local_copy import keep_out_of_git, local_settings
from migrate.workspace.session import Session


def _fix(planner: Planner, unsafe_rules: frozenset[str] = frozenset()) -> Outcome:
    """Drafts the safe fixes, and any fix of these rules."""
    options = planner.run.options._replace(ignore=frozenset([rule_name.SDK_TIMEOUT]), unsafe_rules=unsafe_rules)
    run = Run(planner.workspace, options, choices=planner.run.choices)
    run.include(planner.project.shared_file)
    outcome = inspect(run, (), written=True)
    planner.findings += [finding for finding in outcome.findings if finding.applied]
    planner.notes += outcome.notes
    return outcome


def _secret_rules(planner: Planner) -> frozenset[str]:
    """The rules whose fixes move a value out of the file.

    What only looks like a key moves too, unless git may have it already. Where the user has shared such a value,
    `.migrate.toml` ignores the rule for that server.
    """
    paths = [planner.project.shared_file, *(source.path for source, _ in planner.sources("project").readings)]
    if any(map(planner.workspace.tracking.is_tracked, paths)):
        return frozenset([rule_name.LITERAL_SECRET])
    return frozenset([rule_name.LITERAL_SECRET, rule_name.POSSIBLE_SECRET])


def fingerprints(planner: Planner) -> dict[str, str]:
    """Of each server's URL or program."""
    root = str(planner.project.root)
    home = str(planner.workspace.home)
    entries = servers_in_project_file(planner.run)
    return {name: fingerprint(what_runs(meaning(entry, root, home))) for name, entry in entries.items()}


def follow_renames(planner: Planner) -> None:
    """What this user has restricted for themselves stays so when a pull renames the server."""
    own = ScopeSettings(planner.run, "local", planner.project.root)
    settings = planner.files.data(own.path)
    answered = as_strings(settings.get(ENABLED)) + as_strings(settings.get(REJECTED))
    before = planner.record.fingerprints or dict.fromkeys(answered, "")  # With no record, only the names are known.
    now = fingerprints(planner)
    new_names = [name for name in now if name not in before]
    arrived = [name for name in now if now[name] != before.get(name)]
    for old, old_fingerprint in before.items():
        if old_fingerprint == now.get(old):
            continue
        successors = [name for name in arrived if now[name] == old_fingerprint]
        for new in successors:
            own.copy_restrictions({old: new})
        if new_names and not successors and old not in now and own.restricts(old):
            planner.notes.append(
                f"You have restricted {old}, which is gone. If {listed(new_names)} took its place, restrict that too."
            )


def repair(planner: Planner, moves_secrets: bool) -> list[Variable]:
    """Returns the secrets that it moved out, whose values have to be kept."""
    path = planner.project.shared_file
    if not planner.files.exists(path):
        return []
    moved = []
    outcome = _fix(planner)
    rules = _secret_rules(planner)
    if moves_secrets and any(finding.rule in rules for finding in outcome.findings) and not is_ignored(path):
        outcome = _fix(planner, rules)
        moved = [variable for variable in outcome.variables if variable.replaces]
    planner.findings += [finding for finding in outcome.findings if not finding.applied]
    return moved


def convert(planner: Planner) -> Entry:
    """Adds the sources' servers to the file. Returns all that Claude Code will load from it."""
    sources = planner.sources("project")
    present, _ = read_target(planner.run, sources)
    servers = planner.merge(planner.run, "project", present).servers
    planner.files.edit_json(sources.target.path, [Set((CONTAINER, name), entry) for name, entry in servers.items()])
    if servers:
        # A client that has no project leaves paths relative. Anchor them now, or the next run would change the file.
        fixed = {(finding.rule, finding.server) for finding in _fix(planner).findings if finding.applied}
        planner.findings = [each for each in planner.findings if each.applied or (each.rule, each.server) not in fixed]
    present, _ = read_target(planner.run, sources)
    loaded = [name for name in present if not is_reserved(name) and not any(violations(present[name]))]
    return {name: without_our_helper(present[name]) for name in loaded}


def approve(planner: Planner, entries: Entry, shadowed: Collection[str]) -> list[ServerPlan]:
    """Returns a plan for each server, except one that the user has declined, switched off or overridden."""
    session = planner.workspace.session
    conversion = planner.conversions["project"]
    actions: dict[str, Action] = {}
    for item in conversion.items:
        if item.is_arriving:
            actions[conversion.keys[item.name]] = "add" if item.status == "added" else "replace"
    rejected = _refused(session.approvals, entries, "rejected")
    if rejected:
        planner.notes.append(f"Switched off in Claude Code's settings, and left so: {listed(rejected)}.")
    if shadowed:
        planner.notes.append(f"Your own local-scope entry is used in place of the shared {listed(sorted(shadowed))}.")
    names = [name for name in entries if name not in rejected and (name in actions or name not in shadowed)]
    waiting = []
    for name in _refused(_own_approvals(session), names, "pending"):
        if (planner.project.shared_file, name) in planner.decisions.skipped:
            names.remove(name)
        else:
            waiting.append(name)
    if _write_approvals(planner, waiting):
        for name in waiting:
            actions.setdefault(name, "approve")
    return [ServerPlan(name, "project", actions.get(name, "keep"), entries[name]) for name in names]


def _refused(approvals: Approvals, names: Collection[str], cause: str) -> list[str]:
    refusals = {name: approvals.refusal(name) for name in names}
    return [name for name, refusal in refusals.items() if refusal and refusal.cause == cause]


def _own_approvals(session: Session) -> Approvals:
    """An approval that came with the clone is not the user's, and holds only in the root."""
    own = []
    for settings in session.settings:
        is_tracked = settings.is_project and session.workspace.tracking.is_tracked(settings.path)
        if settings.scope != "project" and not is_tracked:
            own.append(settings)
    return Approvals(session.directory, own, session.state, session.workspace.machine)


def _write_approvals(planner: Planner, names: list[str]) -> bool:
    """Returns whether it could."""
    workspace = planner.workspace
    path = local_settings(workspace.root)
    is_written = False
    if names:
        approved = planner.files.data(path).get(ENABLED, [])
        refusal = "so no server is approved there."
        if path in workspace.session.unreadable or not isinstance(approved, list):
            planner.notes.append(NextStep(f"{shown(path)} has a fault, {refusal} See why", "migrate doctor"))
        elif workspace.tracking.is_tracked(path):
            planner.notes.append(f"git tracks {shown(path)}, {refusal} Approve them when Claude Code asks.")
        else:
            planner.files.edit_json(path, [Set((ENABLED,), [*approved, *names])])
            is_written = True
    if planner.files.exists(path):
        keep_out_of_git(workspace, path)
    return is_written


def route_values(planner: Planner, pointers: StateEntries, server: ServerPlan) -> ServerPlan:
    server = pointers.values.assign(server)
    # The helper is added even where this user needs a relay, so that a teammate's run has nothing to commit.
    if fits_helper(server) and not has_our_helper(servers_in_project_file(planner.run)[server.name]):
        edit = Set((CONTAINER, server.name, "headersHelper"), HEADERS_HELPER)
        planner.files.edit_json(planner.project.shared_file, [edit])
        if server.action == "keep":
            server = server._replace(action="update")
    return pointers.route_values(server)


def remove_pointers(planner: Planner, pointers: StateEntries, entries: Entry, in_use: Collection[str]) -> list[str]:
    """Removes the pointers to servers that are gone or off, and returns their names. Their values stay stored."""
    names = pointers.entries.keys() - in_use
    gone = names - entries.keys()
    elsewhere = servers_elsewhere(planner.project.root) if gone else {}
    removed = []
    for name in sorted(names):
        entry = pointers.entries[name]
        if name in gone and name in elsewhere and is_pointer(entry):
            pointers.put(name, pointers.pointer(name, entry))
            why_kept = f"{name} is not in this checkout. Its pointer stays, as {elsewhere[name]} still has the server."
            pointers.note_how_to_remove(name, why_kept)
        else:
            pointers.put(name, None)
            removed.append(name)
    planner.record.keep_templates("project", {})
    return removed
