"""The entries that `setup` keeps in Claude Code's state file: pointers, and servers that are the user's alone.

A server gets its stored values through a pointer, or through our headers helper. This module chooses which.
"""

import json
import re
from pathlib import Path

from migrate.claude import credentials
from migrate.claude.expansion import filled, values_in
from migrate.claude.places import CONTAINER, Scope, config_dir, project_key, servers_place
from migrate.command.launcher.wrappers import find_wrapper, unwrapped
from migrate.command.pointer import HEADERS_HELPER, OWN_FIELDS, is_pointer, own_fields, pointer_to, without_our_helper
from migrate.convert.plan import read_target
from migrate.convert.sources import Sources
from migrate.lint.run import Run
from migrate.model.edit import Remove, Set
from migrate.model.next_step import Message, NextStep
from migrate.model.node import Entry, as_dict
from migrate.model.outcome import Route, ServerPlan
from migrate.model.server import argv_of, is_remote
from migrate.model.text import shell_word
from migrate.private.pointers import helper_is_on_path, script_path
from migrate.private.receiver import names_in, receiver_of, unusual_interpreter
from migrate.setup.values import Values
from migrate.workspace.setup_record import SetupRecord
from migrate.workspace.workspace import Workspace


class OwnEntries:
    """The entries that stand for the servers of one scope. A template is a server's entry, with its references."""

    def __init__(self, run: Run, scope: Scope, record: SetupRecord, values: Values) -> None:
        self.scope = scope
        self.values = values
        self._workspace = run.workspace
        self._record = record
        self._place = servers_place("user" if scope == "user" else "local", run.root, run.workspace.machine)
        entries, _ = read_target(run, Sources([], run.root, scope, self._place))
        self.entries = {name: as_dict(entry) for name, entry in entries.items()}
        self.templates: dict[str, Entry] = {}
        for name, template in record.templates(scope).items():
            self.adopt(name, template)

    def adopt(self, name: str, template: Entry) -> None:
        """An entry that does not fit its template has been edited, and is the user's."""
        entry = self.entries.get(name, {})
        if is_pointer(entry) and self.scope != "project":
            self.templates[name] = template | own_fields(entry)
        elif _values_in(entry, without_our_helper(template)) is not None:
            self.templates[name] = without_our_helper(template)

    def plain_values(self, name: str) -> dict[str, str]:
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
        self._workspace.files.edit_json(self._place.path, [edit], keep_old=not self.plain_values(name))

    def how_to_remove(self, name: str, why_kept: str) -> NextStep:
        scope = "user" if self.scope == "user" else "local"
        command = f"claude mcp remove {shell_word(name)} --scope {scope}"
        return NextStep(f"{why_kept} If you no longer need it, run", command)

    def deliver(self, server: ServerPlan, notes: list[Message]) -> ServerPlan:
        """Drafts the server's entry in the state file, and records what the user is shown."""
        name = server.name
        server = server._replace(route=self._route(server))
        obstacle = self._pointer_obstacle(server)
        if obstacle and self.plain_values(name):
            # Nothing else would keep the server working, so from now on its entry is the user's own.
            del self.templates[name]
            notes.append(f"Your entry for {name} keeps its values in plain text. {obstacle}")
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
        for name in self.plain_values(server.name):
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
            url = filled(entry, self.plain_values(server.name))["url"]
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
    entry = server.template
    names = set(server.variables)
    if not names or not is_remote(entry) or entry.get("headersHelper") or not names.isdisjoint(names_in(entry["url"])):
        return False
    # Claude Code hides most exports from a helper, so it can fill in a header only if all of that is stored.
    headers = [set(names_in(text)) for text in entry.get("headers", {}).values()]
    return all(used <= names or used.isdisjoint(names) for used in headers)


def follow_renamed_folder(workspace: Workspace, owner: str) -> None:
    """Brings pointers and local servers along when a clone was renamed. Claude Code keeps them by path."""
    files = workspace.files
    root = workspace.root
    record = SetupRecord(files, root, workspace.machine)
    old_folder = record.last_folder(owner)
    if not old_folder:
        return
    old_record = SetupRecord(files, Path(old_folder), workspace.machine)
    templates = old_record.templates("local")
    path, keys = servers_place("local", root, workspace.machine)
    old_keys = ("projects", old_folder, CONTAINER)
    state = files.parse(path).root
    old_entries = state.find(*old_keys)
    moved = {}
    for name, entry in as_dict(old_entries and old_entries.data).items():
        is_ours = name in templates or is_pointer(as_dict(entry))
        if is_ours and not state.find(*keys, name):
            files.edit_json(path, [Remove((*old_keys, name)), Set((*keys, name), _rebased(entry, old_folder, root))])
            if name in templates:
                moved[name] = _rebased(templates.pop(name), old_folder, root)
    old_record.keep_templates("local", templates)
    record.keep_templates("local", record.templates("local") | moved)


def _rebased(entry: Entry, old_folder: str, root: Path) -> Entry:
    old = json.dumps(old_folder)[1:-1]
    new = json.dumps(project_key(root))[1:-1]
    text = re.sub(rf'(?<![\w/.-]){re.escape(old)}(?=[/"])', lambda _: new, json.dumps(entry))
    return as_dict(json.loads(text))
