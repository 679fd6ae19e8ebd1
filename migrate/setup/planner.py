"""The state of one plan while it is made."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from migrate.claude.places import CONTAINER, Scope, project_key, servers_place
from migrate.command.pointer import is_pointer
from migrate.convert.merger import MergeRules
from migrate.convert.plan import Conversion, Request, conversion_run, merge
from migrate.convert.privacy import share
from migrate.convert.sources import Sources
from migrate.lint.run import Options, Run
from migrate.model import rule_name
from migrate.model.edit import Remove, Set
from migrate.model.finding import Finding
from migrate.model.next_step import Message
from migrate.model.node import Entry, as_dict, dict_at
from migrate.setup.project import Decisions, SetupProject
from migrate.setup.values import Values
from migrate.workspace.setup_record import SetupRecord


class Planner:
    def __init__(self, project: SetupProject, decisions: Decisions) -> None:
        self.project = project
        self.decisions = decisions
        self.workspace = project.fresh_workspace()
        self.files = self.workspace.files
        self._follow_renamed_folder()
        self.record = SetupRecord(self.files, project.root, self.workspace.machine)
        options = Options(fixing=True, default_paths="portable", asks_for_values=True)
        self.run = conversion_run(self.workspace, options, "project")
        self.run.options = options._replace(launcher=self.run.choices.launcher or "file")
        share(self.run, decisions.shared_values)
        self.conversions: dict[Scope, Conversion] = {}
        self.findings: list[Finding] = []
        self.notes: list[Message] = list(project.unread)
        self._values = {store: Values(store, self.run) for store in (project.clone_store, project.user_store)}
        for (store, name), text in decisions.typed_values.items():
            self._values[store].add_typed(name, text)

    def values_of(self, scope: Scope) -> Values:
        return self._values[self.project.store_of(scope)]

    def sources(self, scope: Scope) -> Sources:
        """The sources of a scope, without the servers that the user has skipped."""
        skipped = self.decisions.skipped
        readings = []
        for source, reading, source_scope, is_default in self.project.found:
            servers = [server for server in reading.servers if (source.path, server.name) not in skipped]
            findings = [finding for finding in reading.findings if (source.path, finding.server) not in skipped]
            if source_scope == scope and (servers or is_default):
                readings.append((source, reading._replace(servers=servers, findings=findings)))
        root = self.project.root
        return Sources(readings, root, scope, servers_place(scope, root, self.workspace.machine))

    def _is_repeated(self, finding: Finding) -> bool:
        """A remark on a client's other file comes from each scope that has servers of that client."""
        if finding.server is not None:
            return False
        remark = (finding.source.path, finding.offset, finding.message)
        return any((each.source.path, each.offset, each.message) == remark for each in self.findings)

    def merge(self, run: Run, scope: Scope, present: Entry, replacing: Collection[str] = ()) -> Conversion:
        """Converts the scope's sources against the `present` servers, and keeps the findings and notes."""
        chosen = [name for chosen_scope, name in self.decisions.replacing if chosen_scope == scope]
        rules = MergeRules(replacing={*replacing, *chosen}, any_clone=scope == "project")
        request = Request(run.options, rules=rules, keeps_allow_lists=True)
        conversion = merge(run, self.sources(scope), request, present)
        self.conversions[scope] = conversion
        in_conflict = {conflict.name for conflict in conversion.conflicts}
        for finding in conversion.findings:
            if finding.rule == rule_name.CONFLICT and finding.server in in_conflict:
                finding = finding._replace(remedy="To choose one, run `migrate setup` in a terminal.")
            if not self._is_repeated(finding):
                self.findings.append(finding)
        self.notes += run.notes
        return conversion

    def _follow_renamed_folder(self) -> None:
        """Brings pointers and local servers along when a clone was renamed. Claude Code keeps them by path."""
        root = self.project.root
        machine = self.workspace.machine
        record = SetupRecord(self.files, root, machine)
        old_folder = record.last_folder(self.project.clone_store.owner)
        if not old_folder:
            return
        old_record = SetupRecord(self.files, Path(old_folder), machine)
        templates = old_record.templates("local")
        path, keys = servers_place("local", root, machine)
        old_keys = ("projects", old_folder, CONTAINER)
        state = self.files.parse(path).root
        moved = {}
        for name, entry in dict_at(state.data, *old_keys).items():
            is_ours = name in templates or is_pointer(as_dict(entry))
            if is_ours and not state.find(*keys, name):
                rebased = _rebased(entry, old_folder, root)
                self.files.edit_json(path, [Remove((*old_keys, name)), Set((*keys, name), rebased)])
                if name in templates:
                    moved[name] = _rebased(templates.pop(name), old_folder, root)
        old_record.keep_templates("local", templates)
        record.keep_templates("local", record.templates("local") | moved)


def _rebased(entry: Entry, old_folder: str, root: Path) -> Entry:
    """The entry with `root` in place of the old folder in each path."""
    old = json.dumps(old_folder)[1:-1]
    new = json.dumps(project_key(root))[1:-1]
    text = re.sub(rf'(?<![\w/.-]){re.escape(old)}(?=[/"])', lambda _: new, json.dumps(entry))
    return as_dict(json.loads(text))
