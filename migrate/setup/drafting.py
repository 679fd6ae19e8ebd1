"""What the shared and the private half of a plan both work on."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from migrate.claude.places import Scope, servers_place
from migrate.convert.merger import MergeRules
from migrate.convert.plan import Conversion, Request, conversion_run, merge, read_target
from migrate.convert.privacy import UnsureValue, share
from migrate.convert.sources import Sources
from migrate.lint.run import Options, Run
from migrate.model.finding import Finding
from migrate.model.node import Entry
from migrate.model.outcome import Action
from migrate.private.store import Store
from migrate.setup.origins import Pick, Project
from migrate.setup.own_entries import OwnEntries
from migrate.setup.renamed_folder import follow_rename
from migrate.setup.values import Values
from migrate.workspace.setup_record import SetupRecord
from migrate.workspace.workspace import Workspace

ACTIONS: dict[str, Action] = {"added": "add", "replaced": "replace"}


class Decisions(NamedTuple):
    skipped: frozenset[Pick] = frozenset()
    declined: frozenset[Pick] = frozenset()  # Skipped now, and not to be offered again.
    excluded: tuple[str, ...] = ()  # Declined for the whole team.
    replacing: frozenset[tuple[Scope, str]] = frozenset()
    typed: Mapping[tuple[Store, str], str] = {}
    shared: frozenset[UnsureValue] = frozenset()  # Values that may be secrets, and that the user says are not.
    adds_hooks: bool = False


class Drafting:
    def __init__(self, project: Project, decisions: Decisions) -> None:
        self.project, self.decisions = project, decisions
        self.workspace = Workspace(project.root, project.root)
        self.files = self.workspace.files
        follow_rename(self.files, project.root, project.clone_store.owner)
        self.record = SetupRecord(self.files, project.root)
        options = Options(fixing=True, default_paths="portable", asks_for_values=True)
        self.run = conversion_run(self.workspace, options, "project")
        self.run.options = self.run.options._replace(launcher=self.run.choices.launcher or "file")
        share(self.run, decisions.shared)
        self.conversions: dict[Scope, Conversion] = {}
        self.findings: list[Finding] = []
        self.notes = list(project.unread)
        stores = (project.clone_store, project.user_store)
        self._values = {store: Values(store, self.workspace, self.run.choices) for store in stores}
        for (store, name), text in decisions.typed.items():
            self._values[store].add_typed(name, text)

    def sources(self, scope: Scope) -> Sources:
        return self.project.sources(scope, self.decisions.skipped)

    def merge(self, run: Run, sources: Sources, present: Entry, replacing: Collection[str] = ()) -> Conversion:
        chosen = {name for scope, name in self.decisions.replacing if scope == sources.scope}
        rules = MergeRules(replacing={*replacing, *chosen}, any_clone=sources.scope == "project")
        request = Request(run.options, rules=rules, keeps_allow_lists=True)
        conversion = self.conversions[sources.scope] = merge(run, sources, request, present)
        in_conflict = {conflict.name for conflict in conversion.conflicts}
        for finding in conversion.findings:
            if finding.rule == "conflict" and finding.server in in_conflict:
                finding = finding._replace(remedy="To choose one, run `migrate setup` in a terminal.")
            self.findings.append(finding)
        self.notes += run.notes
        return conversion

    def own_entries(self, scope: Scope) -> OwnEntries:
        root = self.project.root
        place = servers_place("user" if scope == "user" else "local", root)
        entries, _ = read_target(self.run, Sources([], root, scope, place))
        return OwnEntries(scope, place, entries, self.record.templates(scope))

    def values_of(self, scope: Scope) -> Values:
        return self._values[self.project.store_of(scope)]
