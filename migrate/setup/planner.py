"""The state of one plan while it is made, and the servers of local and user scope.

Those come from git-ignored and user-level sources. The servers of `.mcp.json` are in `shared_servers`.
"""

from collections.abc import Collection

from migrate.claude.names import normalised
from migrate.claude.places import Scope
from migrate.claude.schema import violations
from migrate.command.pointer import is_pointer, without_our_helper
from migrate.convert.merger import MergeRules
from migrate.convert.plan import Conversion, Request, conversion_run, merge
from migrate.convert.privacy import share
from migrate.lint.run import Options, Run
from migrate.model import rule_name
from migrate.model.finding import Finding
from migrate.model.next_step import Message
from migrate.model.node import Entry
from migrate.model.outcome import ServerPlan
from migrate.setup.own_entries import OwnEntries, follow_renamed_folder
from migrate.setup.project import Decisions, SetupProject
from migrate.setup.values import Values
from migrate.workspace.setup_record import SetupRecord

_FROM_SOURCE = ("type", "command", "args", "env", "url", "headers")


class Planner:
    def __init__(self, project: SetupProject, decisions: Decisions) -> None:
        self.project = project
        self.decisions = decisions
        self.workspace = project.fresh_workspace()
        self.files = self.workspace.files
        follow_renamed_folder(self.workspace, project.clone_store.owner)
        self.record = SetupRecord(self.files, project.root, self.workspace.machine)
        options = Options(fixing=True, default_paths="portable", asks_for_values=True)
        self.run = conversion_run(self.workspace, options, "project")
        self.run.options = options._replace(launcher=self.run.choices.launcher or "file")
        share(self.run, decisions.shared)
        self.conversions: dict[Scope, Conversion] = {}
        self.findings: list[Finding] = []
        self.notes: list[Message] = list(project.unread)
        self._values = {store: Values(store, self.run) for store in (project.clone_store, project.user_store)}
        for (store, name), text in decisions.typed.items():
            self._values[store].add_typed(name, text)

    def values_of(self, scope: Scope) -> Values:
        return self._values[self.project.store_of(scope)]

    def own_entries(self, scope: Scope) -> OwnEntries:
        return OwnEntries(self.run, scope, self.record, self.values_of(scope))

    def _has_said(self, finding: Finding) -> bool:
        """A remark on a client's other file comes from each scope that has servers of that client."""
        if finding.server is not None:
            return False
        remark = (finding.source.path, finding.offset, finding.message)
        return any((each.source.path, each.offset, each.message) == remark for each in self.findings)

    def merge(self, run: Run, scope: Scope, present: Entry, replacing: Collection[str] = ()) -> Conversion:
        chosen = [name for chosen_scope, name in self.decisions.replacing if chosen_scope == scope]
        rules = MergeRules(replacing={*replacing, *chosen}, any_clone=scope == "project")
        request = Request(run.options, rules=rules, keeps_allow_lists=True)
        conversion = merge(run, self.project.sources(scope, self.decisions.skipped), request, present)
        self.conversions[scope] = conversion
        in_conflict = {conflict.name for conflict in conversion.conflicts}
        for finding in conversion.findings:
            if finding.rule == rule_name.CONFLICT and finding.server in in_conflict:
                finding = finding._replace(remedy="To choose one, run `migrate setup` in a terminal.")
            if not self._has_said(finding):
                self.findings.append(finding)
        self.notes += run.notes
        return conversion

    def convert_private(self, own: OwnEntries, shared: Entry) -> dict[str, ServerPlan]:
        """A source's server that is the same as a `shared` one is not returned. It only lends that one its secrets."""
        run = conversion_run(self.workspace, Options(fixing=True, asks_for_values=True), own.scope)
        present = {name: without_our_helper(entry) for name, entry in (own.entries | own.templates).items()}
        # What an earlier run wrote, and nobody has edited, follows its source.
        conversion = self.merge(run, own.scope, shared | present, replacing={*shared, *own.templates})
        servers = {}
        for item in conversion.items:
            name = conversion.keys[item.name]
            old = present.get(name, {})
            if item.is_arriving:
                users_fields = {key: value for key, value in old.items() if key not in _FROM_SOURCE}
                servers[name] = ServerPlan(name, own.scope, "replace" if old else "add", users_fields | item.entry)
            elif item.status == "already there" and old and not is_pointer(old) and not any(violations(old)):
                if name not in own.templates:
                    own.adopt(name, old | item.entry)
                servers[name] = ServerPlan(name, own.scope, "keep", own.templates.get(name, old))
        return servers

    def _note_left_behind(self, own: OwnEntries, converted: Collection[str]) -> None:
        """A server that was renamed or deleted in its client stays, as the user may have meant to move it here."""
        if self.project.named or self.project.unread:
            return  # Its source may be among those that were not read.
        in_sources = set()
        for found in self.project.found:
            if self.project.store_of(found.scope) is own.values.store:
                in_sources |= {normalised(server.name) for server in found.reading.servers}
        for name in own.templates:
            if name not in converted and normalised(name) not in in_sources:
                why_kept = f"No other client's config here has your server {name}. Claude Code keeps it as it was."
                self.notes.append(own.how_to_remove(name, why_kept))

    def deliver_private(self, own: OwnEntries, converted: dict[str, ServerPlan]) -> list[ServerPlan]:
        """A server whose source is not read in this run is returned only if it changes, or lacks a value."""
        self._note_left_behind(own, converted)
        servers = dict(converted)
        for name, template in own.templates.items():
            servers.setdefault(name, ServerPlan(name, own.scope, "keep", template))
        for name, entry in own.entries.items():
            # An entry that the user wrote is taken over only if it cannot work without a value that they have stored.
            server = ServerPlan(name, own.scope, "keep", without_our_helper(entry))
            if name not in servers and not any(violations(entry)) and own.values.can_fill(server):
                servers[name] = server
        delivered = [own.deliver(own.values.settle(server), self.notes) for server in servers.values()]
        self.record.keep_templates(own.scope, own.templates)
        return [server for server in delivered if server.name in converted or server.missing or server.action != "keep"]
