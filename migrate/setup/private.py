"""The servers of local and user scope, which come from git-ignored and user-level sources."""

from migrate.claude.schema import violations
from migrate.command.pointer import is_pointer, without_our_helper
from migrate.convert.plan import conversion_run
from migrate.convert.translation import Translation
from migrate.lint.run import Options
from migrate.model.node import Entry
from migrate.model.outcome import ServerPlan
from migrate.setup.conduct import described
from migrate.setup.delivery import deliver
from migrate.setup.drafting import ACTIONS, Drafting
from migrate.setup.own_entries import OwnEntries

_FROM_SOURCE = ("type", "command", "args", "env", "url", "headers")


def convert(drafting: Drafting, own: OwnEntries, shared: Entry) -> tuple[list[ServerPlan], list[Translation]]:
    """A source's server that is the same as a `shared` one is not among them. It only lends that server its secrets."""
    run = conversion_run(drafting.workspace, Options(fixing=True, asks_for_values=True), own.scope)
    present = {name: without_our_helper(entry) for name, entry in own.as_templates().items()}
    # What an earlier run wrote, and nobody has edited, follows its source.
    replacing = {*shared, *own.templates}
    conversion = drafting.merge(run, drafting.sources(own.scope), shared | present, replacing)
    servers: dict[str, ServerPlan] = {}
    for item in conversion.items:
        name = conversion.keys[item.result.name]
        old = present.get(name, {})
        if item.result.status in ACTIONS:
            added = {key: value for key, value in old.items() if key not in _FROM_SOURCE}
            servers[name] = ServerPlan(name, own.scope, "replace" if old else "add", added | item.entry)
        elif item.result.status == "already there" and old and not is_pointer(old) and not any(violations(old)):
            if name not in own.templates:
                own.adopt(name, old | item.entry)
            servers[name] = ServerPlan(name, own.scope, "keep", own.templates.get(name, old))
    return list(servers.values()), conversion.items


def arrange(drafting: Drafting, own: OwnEntries, converted: list[ServerPlan]) -> list[ServerPlan]:
    """A server whose source is not read in this run is shown only if it changes, or lacks a value."""
    names = {server.name for server in converted}
    others = [ServerPlan(name, own.scope, "keep", entry) for name, entry in own.templates.items() if name not in names]
    values = drafting.values_of(own.scope)
    for name, entry in own.entries.items():
        # An entry that the user wrote is taken over only if it cannot work without a value that they have stored.
        server = ServerPlan(name, own.scope, "keep", without_our_helper(entry))
        if name not in names and name not in own.templates and not any(violations(entry)) and values.can_fill(server):
            others.append(server)
    servers = [deliver(drafting, own, values.settled(described(server))) for server in (*converted, *others)]
    drafting.record.keep_templates(own.scope, own.templates)
    return [server for server in servers if server.name in names or server.missing or server.action != "keep"]
