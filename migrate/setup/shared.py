"""The servers of the project's `.mcp.json`: those that are there, and those that join them."""

from collections.abc import Collection, Mapping

from migrate.claude.names import is_reserved
from migrate.claude.places import CONTAINER
from migrate.claude.schema import violations
from migrate.command.pointer import HEADERS_HELPER, has_our_helper, is_pointer, pointer_to, without_our_helper
from migrate.convert.plan import read_target
from migrate.lint.project import inspect
from migrate.lint.run import Run
from migrate.model.edit import Set
from migrate.model.finding import Variable
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import Outcome, ServerPlan
from migrate.model.text import listed
from migrate.private.pointers import script_path, servers_elsewhere
from migrate.setup import approving
from migrate.setup.conduct import described
from migrate.setup.delivery import deliver, fits_helper
from migrate.setup.drafting import ACTIONS, Drafting
from migrate.setup.own_entries import OwnEntries
from migrate.workspace.git import is_ignored


def _fixed(drafting: Drafting, unsafe_rules: frozenset[str] = frozenset()) -> Outcome:
    """With the safe fixes, and with any fix of these rules."""
    run = drafting.run
    options = run.options._replace(ignore=frozenset(["sdk-timeout"]), unsafe_rules=unsafe_rules)
    fixing = Run(drafting.workspace, options, choices=run.choices)
    fixing.include(drafting.project.shared_file)
    outcome = inspect(fixing, (), written=True)
    drafting.findings += [finding for finding in outcome.findings if finding.applied]
    drafting.notes += map(str, outcome.notes)
    return outcome


def present(drafting: Drafting) -> Entry:
    """The file's servers, as the draft has them now."""
    document = drafting.files.json(drafting.project.shared_file)
    return as_dict(as_dict(document.root.data).get(CONTAINER)) if document else {}


def _secret_rules(drafting: Drafting) -> frozenset[str]:
    """What only looks like a key moves too, unless git may have it already. A shared one's warning is ignored."""
    paths = [drafting.project.shared_file, *(source.path for source, _ in drafting.sources("project").readings)]
    if any(drafting.workspace.tracking.is_tracked(path) for path in paths):
        return frozenset(["literal-secret"])
    return frozenset(["literal-secret", "possible-secret"])


def repair(drafting: Drafting, moves_secrets: bool) -> list[Variable]:
    """Returns the secrets that it moved out, whose values have to be kept."""
    path, moved = drafting.project.shared_file, []
    if drafting.files.exists(path):
        outcome = _fixed(drafting)
        rules = _secret_rules(drafting)
        if moves_secrets and any(each.rule in rules for each in outcome.findings) and not is_ignored(path):
            outcome = _fixed(drafting, rules)
            moved = [variable for variable in outcome.variables if variable.replaces]
        drafting.findings += [finding for finding in outcome.findings if not finding.applied]
    return moved


def convert(drafting: Drafting) -> dict[str, Entry]:
    """Returns the servers that Claude Code will load from the file."""
    sources = drafting.sources("project")
    path, keys = sources.target
    present, _ = read_target(drafting.run, sources)
    servers = drafting.merge(drafting.run, sources, present).servers
    drafting.files.edit_json(path, [Set((*keys, name), entry) for name, entry in servers.items()])
    if servers:
        # What a client with no project left unanchored is now a project's, and the next run would anchor it.
        made = {(finding.rule, finding.server) for finding in _fixed(drafting).findings if finding.applied}
        drafting.findings = [each for each in drafting.findings if each.applied or (each.rule, each.server) not in made]
    entries = read_target(drafting.run, sources)[0].items()
    return {
        name: without_our_helper(entry)
        for name, entry in entries
        if not is_reserved(name) and not any(violations(entry))
    }


def arrange(drafting: Drafting, entries: Mapping[str, Entry], shadowed: Collection[str]) -> list[ServerPlan]:
    """Approves them too. A server that the user has declined, switched off or overridden is not among them."""
    session, conversion = drafting.workspace.session, drafting.conversions["project"]
    server_results = (item.result for item in conversion.items)
    actions = {conversion.keys[fate.name]: ACTIONS[fate.status] for fate in server_results if fate.status in ACTIONS}
    if off := [name for name in entries if approving.is_rejected(session, name)]:
        drafting.notes.append(f"Switched off in Claude Code's settings, and left so: {listed(off)}.")
    if shadowed:
        drafting.notes.append(f"Your own local-scope entry is used in place of the shared {listed(sorted(shadowed))}.")
    names = [name for name in entries if name not in off and (name in actions or name not in shadowed)]
    waiting = approving.unapproved(session, names)
    declined = {name for name in waiting if (drafting.project.shared_file, name) in drafting.decisions.skipped}
    waiting = [name for name in waiting if name not in declined]
    if waiting and (obstacle := approving.obstacle(session)):
        drafting.notes.append(obstacle)
        waiting = []
    approving.approve(drafting.run, waiting)
    return [
        ServerPlan(name, "project", actions.get(name, "approve" if name in waiting else "keep"), entry)
        for name, entry in entries.items()
        if name in names and name not in declined
    ]


def deliver_values(drafting: Drafting, stand_ins: OwnEntries, servers: list[ServerPlan]) -> list[ServerPlan]:
    values, path = drafting.values_of("project"), drafting.project.shared_file
    delivered = []
    for server in servers:
        server = values.settled(described(server))
        entry = present(drafting)[server.name]
        # It is added even where this user needs a relay, so that a teammate's run has nothing to commit.
        if fits_helper(server) and not has_our_helper(entry):
            drafting.files.edit_json(path, [Set((CONTAINER, server.name, "headersHelper"), HEADERS_HELPER)])
            server = server._replace(action="update") if server.action == "keep" else server
        delivered.append(deliver(drafting, stand_ins, server))
    return delivered


def remove_stand_ins(
    drafting: Drafting, stand_ins: OwnEntries, entries: Entry, used: list[ServerPlan], shadowed: Collection[str]
) -> list[str]:
    """Those of servers that are gone or off. Their values stay in the store."""
    names = stand_ins.entries.keys() - {server.name for server in used} - set(shadowed)
    gone = names - entries.keys()
    on_other_branches = servers_elsewhere(drafting.project.root) & gone if gone else set()
    removed = []
    for name in sorted(names):
        entry = stand_ins.entries[name]
        if name in on_other_branches and is_pointer(entry):
            stand_ins.put(drafting.files, name, pointer_to(name, entry, script_path()))
        else:
            stand_ins.put(drafting.files, name, None)
            removed.append(name)
    drafting.record.keep_templates("project", {})
    return removed
