"""Gets the user's decisions, one kind after another. Nothing is written until the last is made."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from migrate.claude.places import Scope, git_top
from migrate.convert.privacy import UnsureValue
from migrate.convert.translation import Translation, unsure_values
from migrate.model.finding import Variable
from migrate.model.next_step import NextStep
from migrate.model.outcome import Conflict, ServerPlan
from migrate.model.text import shown, typed
from migrate.private.store import Store
from migrate.report import setup as report
from migrate.report.summary import print_conflict
from migrate.report.terminal import Terminal
from migrate.setup.plan import make_plan
from migrate.setup.project import Decisions, SetupProject, SourceServer
from migrate.setup.team_files import HOOKS_FILE, with_hooks
from migrate.workspace.setup_record import SetupRecord

if TYPE_CHECKING:
    from migrate.setup.prompts import Prompts

_SHORTEST_HINTED = 16  # Of a shorter value, even the start gives too much away.
_HINT_LENGTH = 4


class Dialogue:
    """`plan` is always that of the decisions so far."""

    def __init__(self, project: SetupProject, terminal: Terminal) -> None:
        self.project = project
        self.terminal = terminal
        workspace = project.fresh_workspace()
        record = SetupRecord(workspace.files, project.root, workspace.machine)
        declined = [(path, name) for path, name in record.declined if path not in project.named]
        self.decisions = Decisions().declining(declined)
        self.plan = make_plan(project, self.decisions)
        self._leave_out_what_was_removed(record)

    def _leave_out_what_was_removed(self, record: SetupRecord) -> None:
        """A server of the user's own that an earlier run wrote, and that is gone, counts as unticked."""
        removed = []
        for server, copies in self._new_servers():
            path, _ = copies[0]
            was_ours = server.scope != "project" and server.name in record.templates(server.scope)
            if was_ours and path not in self.project.named:
                removed += copies
                text = f"You removed {server.name}, so it stays out. To add it again, run"
                self.terminal.paragraph(NextStep(text, f"migrate setup {typed(path)}"))
        self._decide(self.decisions.declining(removed))

    def _decide(self, decisions: Decisions) -> None:
        if decisions != self.decisions:
            self.decisions = decisions
            self.plan = make_plan(self.project, decisions)

    def _new_servers(self) -> Iterator[tuple[ServerPlan, list[SourceServer]]]:
        """Each with its copies in the sources. The server is taken from the first, and the others hold the same."""
        for server in self.plan.servers:
            if server.action == "approve":
                yield server, [(self.project.shared_file, server.name)]
            elif server.action == "add":
                yield server, self._copies_of(server)

    def _copies_of(self, server: ServerPlan) -> list[SourceServer]:
        conversion = self.plan.conversions[server.scope]
        items = [item for item in conversion.items if conversion.keys[item.name] == server.name]
        return [(item.path, item.written_name) for item in items if item.status != "conflict"]

    def _items_named(self, scope: Scope, name: str) -> list[Translation]:
        return [item for item in self.plan.conversions[scope].items if item.name == name]

    def pick_servers(self, prompts: "Prompts | None") -> None:
        """With no prompts the defaults are taken, and what they leave out is offered again the next time."""
        unwanted = {found.source.path for found in self.project.found if not found.is_default}
        choices = list(self._new_servers())
        origins = [(server, copies[0][0]) for server, copies in choices]
        picked = [path not in unwanted for _, path in origins]
        if prompts and choices:
            picked = prompts.pick("Which servers?", report.choices(origins), picked)
        # What cannot be converted in a file that nobody asked for is no failure.
        results = self.plan.outcome.server_results
        skipped = {(result.source.path, result.written_name) for result in results if result.source.path in unwanted}
        skipped.difference_update(*map(self._copies_of, self.plan.servers))
        declined = []
        excluded = []
        for (server, copies), is_picked in zip(choices, picked, strict=True):
            if is_picked:
                continue
            declined += copies
            if server.scope == "project" and server.action == "add":
                # Another editor's different server of this name does not move up in its place.
                skipped.update((item.path, item.written_name) for item in self._items_named("project", server.name))
                path, name = copies[0]
                if path not in unwanted:
                    excluded.append(name)
        decisions = self.decisions._replace(
            skipped=self.decisions.skipped.union(skipped, declined), excluded=tuple(excluded)
        )
        if prompts:
            # The team's file remembers what is excluded, so that taking a name out of it is enough.
            decisions = decisions.declining([(path, name) for path, name in declined if name not in excluded])
        self._decide(decisions)

    def settle_conflicts(self, prompts: "Prompts") -> None:
        while found := self._first_conflict():
            scope, conflict = found
            print_conflict(self.terminal, conflict)
            question = f"Take the one in {shown(conflict.ours_in)}, in place of that in {shown(conflict.theirs_in)}?"
            loser = conflict.ours_in
            if prompts.confirm(question):
                loser = conflict.theirs_in
            items = self._items_named(scope, conflict.name)
            if copies := [(loser, item.written_name) for item in items if item.path == loser]:
                decisions = self.decisions.declining(copies)
            else:
                decisions = self.decisions._replace(replacing=self.decisions.replacing | {(scope, conflict.name)})
            if decisions == self.decisions:
                return
            self._decide(decisions)

    def _first_conflict(self) -> tuple[Scope, Conflict] | None:
        for scope, conversion in self.plan.conversions.items():
            if conversion.conflicts:
                return scope, conversion.conflicts[0]
        return None

    def ask_what_is_shared(self, prompts: "Prompts") -> None:
        unsure = unsure_values(item for item in self.plan.conversions["project"].items if item.is_arriving)
        answers: dict[str, bool] = {}
        for value in unsure:
            if value.variable.name not in answers:
                answers[value.variable.name] = prompts.confirm(_sharing_question(value))
        shared = frozenset(value for value in unsure if answers[value.variable.name])
        self._decide(self.decisions._replace(shared_values=shared))

    def offer_committed_values(self, prompts: "Prompts") -> None:
        given = dict(self.decisions.typed_values)
        for name, value in self.plan.committed.items():
            self.terminal.paragraph(f"{shown(value.path)} holds a value for {name}, and git tracks that file.")
            if prompts.confirm("Store that as your own?"):
                stores = (values.store for values in self.plan.values if name in values.committed)
                store = next(stores, self.project.clone_store)
                given[store, name] = value.text
        self._decide(self.decisions._replace(typed_values=given))

    def ask_for_values(self, prompts: "Prompts") -> None:
        users: dict[tuple[Store, Variable], list[ServerPlan]] = {}
        for server in self.plan.servers:
            for variable in server.missing:
                users.setdefault((self.project.store_of(server.scope), variable), []).append(server)
        given = dict(self.decisions.typed_values)
        for (store, variable), servers in users.items():
            report.print_question(self.terminal, variable, servers)
            if value := prompts.value(variable.name, variable.is_secret):
                given[store, variable.name] = value
        self._decide(self.decisions._replace(typed_values=given))

    def offer_hooks(self, prompts: "Prompts") -> None:
        project = self.project
        shares = any(change.path == project.shared_file for change in self.plan.outcome.changes)
        if shares and git_top(project.root) and with_hooks(project.workspace.files, project.root):
            question = f"Add the pre-commit hooks to {HOOKS_FILE}? All who commit then need `migrate`."
            self._decide(self.decisions._replace(adds_hooks=prompts.confirm(question)))

    def offer_to_connect(self, prompts: "Prompts") -> bool:
        if self.plan.limited:
            return prompts.confirm("Then start or contact each server? An allow list needs its tools' names.")
        if any(server.action != "keep" for server in self.plan.servers):
            return prompts.confirm("Then start or contact each server, to see that it connects?")
        return False


def _sharing_question(value: UnsureValue) -> str:
    text = value.variable.replaces
    question = f"{value.server} has {value.variable.purpose}."
    if len(text) >= _SHORTEST_HINTED:
        question += f" It starts with {text[:_HINT_LENGTH]}."
    return f"{question} May everyone who can read the project see it?"
