"""Gets the user's decisions, one kind after another. Nothing is written until the last is made."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate.changes.draft import Draft
from migrate.claude.places import Scope, git_top
from migrate.convert.translation import unsure_values
from migrate.model.finding import Variable
from migrate.model.outcome import Conflict, ServerPlan
from migrate.model.text import shown, typed
from migrate.private.store import Store
from migrate.report import setup as report
from migrate.report.summary import print_conflict
from migrate.report.terminal import Terminal
from migrate.setup import hooks
from migrate.setup.answers import Defaults
from migrate.setup.drafting import Decisions
from migrate.setup.origins import Pick, Project
from migrate.setup.plan import Plan, plan
from migrate.workspace.setup_record import SetupRecord


class _Offer(NamedTuple):
    server: ServerPlan
    picks: list[Pick]  # The first is where it is taken from, and the others hold the same server.


class Dialogue:
    def __init__(self, project: Project, answers: Defaults, terminal: Terminal) -> None:
        self.project, self.answers, self.terminal = project, answers, terminal
        declined = frozenset(
            pick for pick in SetupRecord(Draft(), project.root).declined if pick[0] not in project.named
        )
        self.decisions = Decisions(declined, declined)
        self.plan: Plan = plan(project, self.decisions)
        self._leave_out_what_was_removed()

    def _leave_out_what_was_removed(self) -> None:
        """A server of the user's own that an earlier run wrote, and that is gone, counts as unticked."""
        record = SetupRecord(Draft(), self.project.root)
        removed: set[Pick] = set()
        for server, picks in self._offers():
            was_ours = server.scope != "project" and server.name in record.templates(server.scope)
            if was_ours and picks[0][0] not in self.project.named:
                removed.update(picks)
                command = f"migrate setup {typed(picks[0][0])}"
                self.terminal.paragraph(f"You removed {server.name}, so it stays out. To add it again, run: {command}")
        old = self.decisions
        self._decide(old._replace(skipped=old.skipped | removed, declined=old.declined | removed))

    def _decide(self, decisions: Decisions) -> None:
        if decisions != self.decisions:
            self.decisions, self.plan = decisions, plan(self.project, decisions)

    def _offers(self) -> Iterator[_Offer]:
        for server in self.plan.servers:
            if server.action == "approve":
                yield _Offer(server, [(self.project.shared_file, server.name)])
            elif server.action == "add":
                yield _Offer(server, self._picks(server.scope, server.name))

    def _picks(self, scope: Scope, name: str) -> list[Pick]:
        conversion = self.plan.conversions[scope]
        server_results = (item.result for item in conversion.items if conversion.keys[item.result.name] == name)
        return [(fate.source.path, fate.written_name) for fate in server_results if fate.status != "conflict"]

    def pick_servers(self) -> None:
        unwanted = {origin.source.path for origin in self.project.origins if not origin.is_wanted}
        offers = list(self._offers())
        rows = report.choices([(offer.server, offer.picks[0][0]) for offer in offers])
        defaults = [offer.picks[0][0] not in unwanted for offer in offers]
        picked = self.answers.pick("Which servers?", list(zip(rows, defaults, strict=True))) if offers else []
        left = [offer for offer, is_picked in zip(offers, picked, strict=True) if not is_picked]
        declined = {pick for offer in left for pick in offer.picks}
        # What cannot be converted in a file that nobody asked for is no failure.
        working = {pick for server in self.plan.servers for pick in self._picks(server.scope, server.name)}
        server_results = (fate for fate in self.plan.outcome.server_results if fate.source.path in unwanted)
        skipped = declined | ({(fate.source.path, fate.written_name) for fate in server_results} - working)
        excluded = []
        for server, picks in left:
            if server.scope == "project":
                # Another editor's different server of this name does not move up in its place.
                rivals = (
                    item.result for item in self.plan.conversions["project"].items if item.result.name == server.name
                )
                skipped |= {(fate.source.path, fate.written_name) for fate in rivals if server.action == "add"}
                excluded += [picks[0][1]] if server.action == "add" and picks[0][0] not in unwanted else []
        # The team's file remembers what is excluded, so that taking a name out of it is enough.
        own = {pick for pick in declined if pick[1] not in excluded} if self.answers.is_asking else set()
        old = self.decisions
        self._decide(old._replace(skipped=old.skipped | skipped, declined=old.declined | own, excluded=tuple(excluded)))

    def settle_conflicts(self) -> None:
        while self.answers.is_asking and (found := next(self._conflicts(), None)):
            scope, conflict = found
            print_conflict(self.terminal, conflict)
            question = f"Take the one in {shown(conflict.ours_in)}, in place of that in {shown(conflict.theirs_in)}?"
            takes_ours = self.answers.confirm(question, False)
            loser = conflict.theirs_in if takes_ours else conflict.ours_in
            server_results = (
                item.result for item in self.plan.conversions[scope].items if item.result.name == conflict.name
            )
            picks = {(loser, fate.written_name) for fate in server_results if fate.source.path == loser}
            old = self.decisions
            replacing = old.replacing if picks else old.replacing | {(scope, conflict.name)}
            decisions = old._replace(skipped=old.skipped | picks, declined=old.declined | picks, replacing=replacing)
            if decisions == old:
                return
            self._decide(decisions)

    def _conflicts(self) -> Iterator[tuple[Scope, Conflict]]:
        return ((scope, each) for scope, conversion in self.plan.conversions.items() for each in conversion.conflicts)

    def ask_what_is_shared(self) -> None:
        if not self.answers.is_asking:
            return
        arriving = unsure_values(item for item in self.plan.conversions["project"].items if item.is_arriving)
        answers: dict[str, bool] = {}
        for each in arriving:
            if each.variable.name not in answers:
                answers[each.variable.name] = self.answers.confirm(_question(each.server, each.variable), False)
        shared = frozenset(each for each in arriving if answers[each.variable.name])
        self._decide(self.decisions._replace(shared=shared))

    def offer_committed_values(self) -> None:
        given = dict(self.decisions.typed)
        for name, literal in self.plan.committed.items() if self.answers.is_asking else ():
            self.terminal.paragraph(f"{shown(literal.path)} holds a value for {name}, and git tracks that file.")
            if self.answers.confirm("Store that as your own?", False):
                store = next((each.store for each in self.plan.values if name in each.committed), None)
                given[store or self.project.clone_store, name] = literal.text
        self._decide(self.decisions._replace(typed=given))

    def ask_for_values(self) -> None:
        users: dict[tuple[Store, Variable], list[ServerPlan]] = {}
        for server in self.plan.servers if self.answers.is_asking else ():
            for variable in server.missing:
                users.setdefault((self.project.store_of(server.scope), variable), []).append(server)
        given = dict(self.decisions.typed)
        for (store, variable), servers in users.items():
            report.print_question(self.terminal, variable, servers)
            if value := self.answers.value(variable.name, variable.is_secret):
                given[store, variable.name] = value
        self._decide(self.decisions._replace(typed=given))

    def offer_hooks(self) -> None:
        root = self.project.root
        shares = any(change.path == self.project.shared_file for change in self.plan.outcome.changes)
        if shares and self.answers.is_asking and git_top(root) and hooks.with_hooks(Draft(), root):
            question = f"Add the pre-commit hooks to {hooks.HOOKS_FILE}? All who commit then need `migrate`."
            self._decide(self.decisions._replace(adds_hooks=self.answers.confirm(question, False)))


def _question(server: str, variable: Variable) -> str:
    hint = f" It starts with {variable.replaces[:4]}." if len(variable.replaces) >= 16 else ""
    return f"{server} has {variable.purpose}.{hint} May everyone who can read the project see it?"
