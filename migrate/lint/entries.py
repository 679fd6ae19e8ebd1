"""An entry as a subject of the loop. Its fixes are made in memory, so `check` sees what `fix` would."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from migrate.claude.schema import violations
from migrate.lint.loop import Offer, fixes_of, settle
from migrate.lint.pointing import pointed, without_echoes
from migrate.lint.run import Run
from migrate.model.compare import same
from migrate.model.edit import edited
from migrate.model.finding import Fix, Problem, Restriction, Variable
from migrate.model.node import Json, KeyPath
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.registry import RULES, rules_on
from migrate.rules.rule import Check, HostName, Rule
from migrate.rules.signs import signs_of
from migrate.secrets.mask import masked_quotations

Adapter = Callable[[Rule, list[Problem], Server], list[Problem]]


def placed(rule: str, problem: Problem, server: Server, written_name: str, first: Server | None = None) -> Offer:
    """`first` is the server before any fix."""
    message, remedy = (masked_quotations(text, server, problem.field) for text in (problem.message, problem.remedy))
    masked = problem._replace(message=message, remedy=remedy, server=written_name)
    return Offer(rule, pointed(masked, server, first or server), server.source)


@cache
def _checks(host: HostName, signs: int) -> list[Check]:
    return [rule.check for rule in rules_on("entry", host) if rule.needs & signs]


class EntrySubject:
    most_passes = 12

    def __init__(
        self, server: Server, context: Context, written_name: str, host: HostName, adapt: Adapter | None
    ) -> None:
        self.server = self.first = server
        self.context = context
        self.written_name = written_name
        self.host = host
        self.adapt = adapt
        self.signs = signs_of(server, context)

    @property
    def steps(self) -> Sequence[Rule]:
        """None for an entry that no rule objects to, as most are."""
        for check in _checks(self.host, self.signs):
            for _ in check(self.server, self.context):
                return rules_on("entry", self.host)
        return ()

    def offers(self, step: Rule) -> list[Offer]:
        if not (step.needs & self.signs and (problems := list(step.check(self.server, self.context)))):
            return []
        problems = self.adapt(step, problems, self.server) if self.adapt else problems
        return [placed(step.name, problem, self.server, self.written_name, self.first) for problem in problems]

    def apart(self, offers: list[Offer]) -> list[Offer]:
        """No field is touched twice."""
        touched: set[KeyPath] = set()
        holders: set[KeyPath] = set()
        chosen = []
        for offer, fix in zip(offers, fixes_of(offers), strict=True):
            paths = [edit.path for edit in fix.edits]
            above = {path[:length] for path in paths for length in range(1, len(path) + 1)}
            if touched.isdisjoint(above) and holders.isdisjoint(paths):
                touched.update(paths)
                holders |= above
                chosen.append(offer)
        return chosen

    def fixed(self, fixes: list[Fix]) -> "EntrySubject":
        entry = edited(self.server.entry, (edit for fix in fixes for edit in fix.edits))
        if same(entry, self.server.entry):
            return self
        after = EntrySubject(self.server.holding(entry), self.context, self.written_name, self.host, self.adapt)
        after.first = self.first
        return after


class Repaired(NamedTuple):
    server: Server
    made: list[Offer]
    left: list[Offer]
    obstacle: str | None  # The rule that keeps it from working at all.

    @property
    def variables(self) -> list[Variable]:
        return [variable for fix in fixes_of(self.made) for variable in fix.variables]

    @property
    def restrictions(self) -> list[Restriction]:
        return [restriction for fix in fixes_of(self.made) for restriction in fix.restrictions]


def repair(
    run: Run,
    server: Server,
    context: Context,
    written_name: str,
    host: HostName = "file",
    adapt: Adapter | None = None,
    as_written: Callable[[Json], Json] | None = None,
) -> Repaired:
    """`as_written` gives the entry as it will reach Claude Code, where that is not as the rules leave it."""
    subject, made, left, _ = settle(EntrySubject(server, context, written_name, host, adapt), run.accepts)
    server, data = subject.server, subject.server.node.data
    if faults := list(violations(as_written(data) if as_written and isinstance(data, dict) else data)):
        errors = [(RULES[offer.rule], offer.problem) for offer in left if offer.problem.severity == "error"]
        for rule in rules_on("outcome"):
            left += [
                placed(rule.name, problem, server, written_name, subject.first)
                for problem in rule.check(faults, errors)
            ]
    fatal = (offer.rule for offer in left if offer.problem.fatal and run.wants(offer.rule, written_name))
    if made and not run.options.fixing:
        left = without_echoes(left, made)
    return Repaired(server, made, left, next(fatal, "invalid-entry" if faults else None))


def renames(servers: Iterable[Server]) -> dict[str, tuple[str, Offer]]:
    """For each name that has to change, the new one and why. Of two servers with one name, the last counts."""
    from migrate.rules.project.naming import renamings

    listed = list(servers)
    last = {server.name: server for server in listed}
    return {
        renaming.old: (renaming.new, placed(rule.name, problem, last[renaming.old], renaming.old))
        for renaming in renamings(listed)
        for rule in rules_on("name")
        for problem in rule.check(renaming)
    }
