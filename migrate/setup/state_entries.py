"""The entries that `setup` keeps in Claude Code's state file: pointers, and servers that are the user's alone.

A server gets its stored values through a pointer, or through our headers helper. This module chooses which.
"""

from collections.abc import Collection

from migrate.claude import credentials
from migrate.claude.expansion import filled, values_in
from migrate.claude.names import normalised
from migrate.claude.places import Scope, config_dir, servers_place
from migrate.claude.schema import violations
from migrate.command.launcher.wrappers import find_wrapper, unwrapped
from migrate.command.pointer import HEADERS_HELPER, OWN_FIELDS, is_pointer, own_fields, pointer_to, without_our_helper
from migrate.convert.plan import conversion_run, read_target
from migrate.convert.sources import Sources
from migrate.lint.run import Options
from migrate.model.edit import Remove, Set
from migrate.model.next_step import NextStep
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import Route, ServerPlan
from migrate.model.server import argv_of, is_remote
from migrate.model.text import shell_word
from migrate.private.pointers import helper_is_on_path, script_path
from migrate.private.receiver import names_in, receiver_of, unusual_interpreter
from migrate.setup.planner import Planner

_FROM_SOURCE = ("type", "command", "args", "env", "url", "headers")


class StateEntries:
    """The entries that stand for the servers of one scope. For project scope, those are pointers in local scope.

    A server's template is its entry with `${NAME}` wherever a private value goes.
    """

    def __init__(self, planner: Planner, scope: Scope) -> None:
        self.scope = scope
        self.values = planner.values_of(scope)
        self._planner = planner
        self._workspace = planner.workspace
        self._record = planner.record
        self._entry_scope: Scope = "user" if scope == "user" else "local"
        root = planner.project.root
        self._place = servers_place(self._entry_scope, root, self._workspace.machine)
        entries, _ = read_target(planner.run, Sources([], root, scope, self._place))
        self.entries = {name: as_dict(entry) for name, entry in entries.items()}
        self.templates: dict[str, Entry] = {}
        for name, template in self._record.templates(scope).items():
            self.adopt(name, template)

    def adopt(self, name: str, template: Entry) -> None:
        """Takes the entry as ours. One that does not fit its template has been edited, and stays the user's."""
        entry = self.entries.get(name, {})
        if is_pointer(entry) and self.scope != "project":
            self.templates[name] = template | own_fields(entry)
        elif _values_in(entry, without_our_helper(template)) is not None:
            self.templates[name] = without_our_helper(template)

    def filled_in_values(self, name: str) -> dict[str, str]:
        """What stands in the entry in place of its template's references. Format 1 of the record kept values so."""
        if name not in self.templates:
            return {}
        return _values_in(self.entries[name], self.templates[name]) or {}

    def pointer(self, name: str, template: Entry) -> Entry:
        return pointer_to(name, template, script_path(self._workspace.machine))

    def put(self, name: str, entry: Entry | None) -> None:
        old = self.entries.get(name)
        if old and entry and is_pointer(old) and is_pointer(entry):
            # What the user added stays. The server inherits a pointer's `env`.
            entry = entry | {field: value for field, value in old.items() if field not in (*entry, *OWN_FIELDS)}
        if entry == old:
            return
        keys = (*self._place.keys, name)
        edit = Remove(keys) if entry is None else Set(keys, entry)
        # Kept for `undo`, the old text would put the value into the journal.
        self._workspace.files.edit_json(self._place.path, [edit], keep_old=not self.filled_in_values(name))

    def note_how_to_remove(self, name: str, why_kept: str) -> None:
        command = f"claude mcp remove {shell_word(name)} --scope {self._entry_scope}"
        self._planner.notes.append(NextStep(f"{why_kept} If you no longer need it, run", command))

    def route_values(self, server: ServerPlan) -> ServerPlan:
        """Drafts the entry through which the server gets its values, and records who receives each of them."""
        name = server.name
        server = server._replace(route=self._route(server))
        obstacle = self._pointer_obstacle(server)
        if obstacle and self.filled_in_values(name):
            # Nothing else would keep the server working, so from now on its entry is the user's own.
            del self.templates[name]
            self._planner.notes.append(f"Your entry for {name} keeps its values in plain text. {obstacle}")
            return server._replace(route=None)
        if obstacle:
            exported = self._workspace.session.environment()
            needs_export = {variable: obstacle for variable in server.variables if variable not in exported}
            server = server._replace(route=None, values={}, missing=(), needs_export=needs_export)
        server = server._replace(is_redirected=self._is_redirected(server))
        revision = self._workspace.files.revision
        self.put(name, self._entry(server))
        self.templates[name] = server.template
        for variable in server.variables:
            self._record.add_receiver(self.values.store.owner, name, variable, receiver_of(server.template, variable))
        has_new_value = any(self.values.key_for(variable, name) in self.values.new for variable in server.values)
        if server.action == "keep" and (has_new_value or self._workspace.files.revision != revision):
            return server._replace(action="update")
        return server

    def _is_redirected(self, server: ServerPlan) -> bool:
        """Whether one of the server's values last went to another program or host."""
        earlier = {name: self._record.receivers(self.values.store.owner, server.name, name) for name in server.values}
        for name in self.filled_in_values(server.name):
            earlier[name] = [receiver_of(self.templates[server.name], name)]
        return any(known and receiver_of(server.template, name) not in known for name, known in earlier.items())

    def _route(self, server: ServerPlan) -> Route | None:
        if fits_helper(server) and helper_is_on_path():
            return "helper"
        if server.variables and is_remote(server.template):
            return "relay"
        if server.variables or self._serves_another_branch(server):
            return "pointer"
        return None

    def _serves_another_branch(self, server: ServerPlan) -> bool:
        """On another branch the entry may still take a value that it does not take here."""
        if server.scope != "project" or is_remote(server.template) or not is_pointer(self.entries.get(server.name, {})):
            return False
        variables = self._record.shown_variables(self.values.store.owner, server.name)
        return any(self.values.has(variable, server.name) for variable in variables)

    def _pointer_obstacle(self, server: ServerPlan) -> str:
        """Why the server can have no pointer."""
        if server.route in (None, "helper"):
            return ""
        entry = server.template
        if server.route == "relay":
            url = filled(entry, self.filled_in_values(server.name))["url"]
            if "oauth" in entry or credentials.is_signed_in(config_dir(self._workspace.machine), server.name, url):
                return "It signs in by OAuth, which a relay cannot do."
        if ban := self._workspace.session.ban_on(server.name, self.pointer(server.name, entry), "local"):
            return f"A pointer would not start. {ban}"
        return ""

    def _entry(self, server: ServerPlan) -> Entry | None:
        if server.route in ("pointer", "relay"):
            return self.pointer(server.name, server.template)
        if self.scope == "project":
            return None
        if server.route == "helper":
            return server.template | {"headersHelper": HEADERS_HELPER}
        return server.template


class OwnServers(StateEntries):
    """The servers of local or user scope. They come from git-ignored and user-level sources."""

    def convert(self, shared: Entry) -> dict[str, ServerPlan]:
        """A source's server that is the same as a `shared` one is not returned. It only lends that one its secrets."""
        run = conversion_run(self._workspace, Options(fixing=True, asks_for_values=True), self.scope)
        present = {name: without_our_helper(entry) for name, entry in (self.entries | self.templates).items()}
        # What an earlier run wrote, and nobody has edited, follows its source.
        conversion = self._planner.merge(run, self.scope, shared | present, replacing={*shared, *self.templates})
        servers = {}
        for item in conversion.items:
            name = conversion.keys[item.name]
            old = present.get(name, {})
            if item.is_arriving:
                users_fields = {key: value for key, value in old.items() if key not in _FROM_SOURCE}
                servers[name] = ServerPlan(name, self.scope, "replace" if old else "add", users_fields | item.entry)
            elif item.status == "already there" and old and not is_pointer(old) and not any(violations(old)):
                if name not in self.templates:
                    self.adopt(name, old | item.entry)
                servers[name] = ServerPlan(name, self.scope, "keep", self.templates.get(name, old))
        return servers

    def draft(self, converted: dict[str, ServerPlan]) -> list[ServerPlan]:
        """Drafts every server's entry. One that was not `converted` is returned only if it changes or lacks a value."""
        self._note_left_behind(converted)
        servers = dict(converted)
        for name, template in self.templates.items():
            servers.setdefault(name, ServerPlan(name, self.scope, "keep", template))
        for name, entry in self.entries.items():
            # An entry that the user wrote is taken over only if it cannot work without a value that they have stored.
            server = ServerPlan(name, self.scope, "keep", without_our_helper(entry))
            if name not in servers and not any(violations(entry)) and self.values.can_fill(server):
                servers[name] = server
        drafted = [self.route_values(self.values.assign(server)) for server in servers.values()]
        self._record.keep_templates(self.scope, self.templates)
        return [server for server in drafted if server.name in converted or server.missing or server.action != "keep"]

    def _note_left_behind(self, converted: Collection[str]) -> None:
        """A server that was renamed or deleted in its client stays, as the user may have meant to move it here."""
        project = self._planner.project
        if project.named or project.unread:
            return  # Its source may be among those that were not read.
        in_sources = set()
        for found in project.found:
            if project.store_of(found.scope) is self.values.store:
                in_sources |= {normalised(server.name) for server in found.reading.servers}
        for name in self.templates:
            if name not in converted and normalised(name) not in in_sources:
                why_kept = f"No other client's config here has your server {name}. Claude Code keeps it as it was."
                self.note_how_to_remove(name, why_kept)


def _values_in(entry: Entry, template: Entry) -> dict[str, str] | None:
    """Which wrapper of ours an entry has is no edit of the user's: any release's `fix` may have exchanged it."""
    return values_in(_without_wrapper(without_our_helper(entry)), _without_wrapper(template))


def _without_wrapper(entry: Entry) -> Entry:
    """For comparing only. All that the wrapper is told becomes plain words."""
    if not find_wrapper(argv_of(entry)):
        return entry
    launch = unwrapped(entry)
    words = [*unusual_interpreter(entry), launch.cwd or "", launch.env_file or "", *launch.argv]
    return entry | {"command": "wrapper", "args": words, "env": launch.env}


def fits_helper(server: ServerPlan) -> bool:
    """Whether our headers helper can give the server all its stored values."""
    entry = server.template
    names = set(server.variables)
    if not names or not is_remote(entry) or entry.get("headersHelper") or not names.isdisjoint(names_in(entry["url"])):
        return False
    # Claude Code hides most exports from a helper, so it can fill in a header only if all of that is stored.
    headers = [set(names_in(text)) for text in entry.get("headers", {}).values()]
    return all(used <= names or used.isdisjoint(names) for used in headers)
