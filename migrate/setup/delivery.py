"""Chooses how a server gets its stored values: through a pointer, or through our headers helper."""

from migrate.claude import credentials, places
from migrate.claude.expansion import filled
from migrate.command.pointer import HEADERS_HELPER, is_pointer, pointer_to
from migrate.model.node import Entry
from migrate.model.outcome import Route, ServerPlan
from migrate.model.server import is_remote
from migrate.private.pointers import helper_is_on_path, script_path
from migrate.private.receiver import names_in, receiver_of
from migrate.setup.drafting import Drafting
from migrate.setup.own_entries import OwnEntries


def fits_helper(server: ServerPlan) -> bool:
    entry, names = server.template, set(server.variables)
    if not names or not is_remote(entry) or entry.get("headersHelper") or not names.isdisjoint(names_in(entry["url"])):
        return False
    # Claude Code hides most exports from a helper, so it can fill in a header only if all of that is stored.
    headers = [set(names_in(text)) for text in entry.get("headers", {}).values()]
    return all(used <= names or used.isdisjoint(names) for used in headers)


def deliver(drafting: Drafting, own: OwnEntries, server: ServerPlan) -> ServerPlan:
    """Drafts the server's entry in the state file, and records what the user is shown."""
    server = server._replace(route=_route(drafting, own, server))
    obstacle = _obstacle(drafting, own, server)
    if obstacle and own.plain_values(server.name):
        # Nothing else would keep it working, so from now on it is the user's own entry.
        del own.templates[server.name]
        drafting.notes.append(f"Your entry for {server.name} keeps its values in plain text. {obstacle}")
        return server._replace(route=None)
    if obstacle:
        exported = drafting.workspace.session.environment()
        needs_export = {name: obstacle for name in server.variables if name not in exported}
        server = server._replace(route=None, values={}, missing=(), needs_export=needs_export)

    receiver = receiver_of(server.template)
    had_another_receiver = bool(own.plain_values(server.name)) and receiver_of(own.templates[server.name]) != receiver
    before = drafting.files.revision
    own.put(drafting.files, server.name, _entry(own, server))
    own.templates[server.name] = server.template

    values = drafting.values_of(server.scope)
    owner = values.store.owner
    seen = [drafting.record.receivers(owner, server.name, name) for name in server.values]
    if had_another_receiver or any(known and receiver not in known for known in seen):
        server = server._replace(is_redirected=True)
    for name in server.variables:
        drafting.record.add_receiver(owner, server.name, name, receiver)
    has_new_value = any(values.key_for(name, server.name) in values.new for name in server.values)
    if server.action == "keep" and (has_new_value or drafting.files.revision != before):
        return server._replace(action="update")
    return server


def _route(drafting: Drafting, own: OwnEntries, server: ServerPlan) -> Route | None:
    if fits_helper(server) and helper_is_on_path():
        return "helper"
    if server.variables and is_remote(server.template):
        return "relay"
    if server.variables or _serves_another_branch(drafting, own, server):
        return "pointer"
    return None


def _serves_another_branch(drafting: Drafting, own: OwnEntries, server: ServerPlan) -> bool:
    """There the entry may still take a value that it does not take here."""
    if server.scope != "project" or is_remote(server.template) or not is_pointer(own.entries.get(server.name, {})):
        return False
    values = drafting.values_of(server.scope)
    return any(
        values.has(name, server.name) for name in drafting.record.shown_variables(values.store.owner, server.name)
    )


def _obstacle(drafting: Drafting, own: OwnEntries, server: ServerPlan) -> str:
    """Why the server can have no pointer."""
    if server.route in (None, "helper"):
        return ""
    entry = server.template
    if server.route == "relay":
        url = filled(entry, own.plain_values(server.name))["url"]
        if "oauth" in entry or credentials.is_signed_in(places.config_dir(), server.name, url):
            return "It signs in by OAuth, which a relay cannot do."
    pointer = pointer_to(server.name, entry, script_path())
    if ban := drafting.workspace.session.ban_on(server.name, pointer, "local"):
        return f"A pointer would not start. {ban}"
    return ""


def _entry(own: OwnEntries, server: ServerPlan) -> Entry | None:
    if server.route in ("pointer", "relay"):
        return pointer_to(server.name, server.template, script_path())
    if own.scope == "project":
        return None
    if server.route == "helper":
        return server.template | {"headersHelper": HEADERS_HELPER}
    return server.template
