"""The loop for an entry. Its fixes are made in memory, so `check` sees what `fix` would."""

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import NamedTuple

from migrate.lint.run import Run
from migrate.model.compare import same
from migrate.model.edit import Rekey, edited
from migrate.model.finding import Problem, Restriction, Variable, fixes_of
from migrate.model.node import Document, Entry, KeyPath, Node, container
from migrate.model.server import Server
from migrate.rules.context import Context, Layout
from migrate.rules.origins import in_own_words
from migrate.rules.registry import ENTRY_RULE_NAMED, LAST_ENTRY_RULE, document_rules, entry_rules
from migrate.rules.rule import EntryRule, FormatName

UNSETTLED = "repeating it never settles. That is a bug in migrate; please report it"
_MOST_FIXES_BY_ONE_RULE = 20

# Given a rule, what it has yielded, and the server as it then stands.
Adjustment = Callable[[EntryRule, list[Problem], Server], list[Problem]]


class Repaired(NamedTuple):
    server: Server
    made: list[Problem]  # Their fixes are in `server`.
    left: list[Problem]
    obstacle: str | None = None  # The rule that keeps the server from working at all.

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
    file_format: FormatName = "config",
    adapt: Adjustment | None = None,
    as_written: Callable[[Entry], Entry] | None = None,
) -> Repaired:
    """Runs the entry rules, and makes the fixes that the run accepts.

    `adapt` may change or drop what a rule yields. `as_written` gives the entry as it will reach Claude Code, where
    that is not as the rules leave it.
    """

    def place(rule: EntryRule, problems: list[Problem], current: Server) -> list[Problem]:
        if adapt:
            problems = adapt(rule, problems, current)
        return [placed(rule.name, problem, current, written_name) for problem in problems]

    fixed, made, left, _ = _fix_entry(server, context, entry_rules(file_format), place, run.accepts)
    arriving = fixed
    if as_written and isinstance(fixed.node.data, dict):
        arriving = fixed.with_entry(as_written(fixed.entry))
    refusals = list(LAST_ENTRY_RULE.check(arriving, context))
    if not refusals and not left:
        return Repaired(fixed, made, [])
    for problem in _unexplained(refusals, left):
        left.append(placed(LAST_ENTRY_RULE.name, problem, fixed, written_name))
    obstacles = [problem.rule for problem in left if problem.fatal and run.wants(problem.rule, written_name)]
    if refusals:
        obstacles.append(LAST_ENTRY_RULE.name)
    if made and not run.options.fixing:
        left = _without_echoes(left, made)
    return Repaired(fixed, made, left, next(iter(obstacles), None))


def _fix_entry(
    original: Server,
    context: Context,
    rules: Sequence[EntryRule],
    place: Adjustment,
    accepts: Callable[[Problem], bool],
    unsettled: Collection[str] = (),
) -> Repaired:
    """A rule runs until it changes nothing, and then the next one. After a change, every rule runs again.

    A rule that never comes to rest makes no fix at all: the loop starts afresh with its name in `unsettled`.
    """
    server = original
    made: list[Problem] = []
    left: dict[int, list[Problem]] = {}
    fixed_elsewhere: set[Hashable] = set()  # These fixes change only other files, so the entry still has the problem.
    changed_by: list[str] = []
    halted: Collection[int] = ()
    queue = deque(range(len(rules)))
    while queue:
        index = queue.popleft()
        if index in halted:
            continue
        rule = rules[index]
        problems = [*rule.check(server, context)]
        if rule.halts:
            halted = _halted_by(index, problems, rules)
        if not problems:
            continue
        problems = [problem for problem in place(rule, problems, server) if problem.identity not in fixed_elsewhere]
        if rule.name in unsettled:
            problems = [problem.without_fix(UNSETTLED) for problem in problems]
        chosen = _on_separate_fields(filter(accepts, problems))
        fixes = fixes_of(chosen)
        entry = edited(server.entry, [edit for fix in fixes for edit in fix.edits])
        if not same(entry, server.entry):
            server = server.with_entry(entry)
        elif any(fix.files for fix in fixes):
            fixed_elsewhere.update(problem.identity for problem in chosen)
        else:
            left[index] = _without_fixes_of(chosen, problems)
            continue
        changed_by.append(rule.name)
        if changed_by.count(rule.name) > _MOST_FIXES_BY_ONE_RULE:
            return _fix_entry(original, context, rules, place, accepts, [*unsettled, rule.name])
        made += chosen
        queue = deque(range(len(rules)))
        queue.rotate(-index)
        left.clear()
    return Repaired(server, made, [problem for index in sorted(left) for problem in left[index]])


def _halted_by(index: int, problems: list[Problem], rules: Sequence[EntryRule]) -> Collection[int]:
    """The rules that have to wait until the problems of the one at `index` are fixed."""
    if not any(problem.fatal for problem in problems):
        return ()
    return {later for later in range(index + 1, len(rules)) if rules[later].effect != "still works"}


def _on_separate_fields(problems: Iterable[Problem]) -> list[Problem]:
    """Those whose fixes can be made together, as none touches a field inside or around another's."""
    touched: set[KeyPath] = set()
    touched_and_parents: set[KeyPath] = set()
    chosen = []
    for problem in problems:
        assert problem.fix
        fields = [edit.path for edit in problem.fix.edits]
        with_parents = {field[: depth + 1] for field in fields for depth in range(len(field))}
        if touched.isdisjoint(with_parents) and touched_and_parents.isdisjoint(fields):
            touched.update(fields)
            touched_and_parents.update(with_parents)
            chosen.append(problem)
    return chosen


def _without_fixes_of(idle: list[Problem], problems: list[Problem]) -> list[Problem]:
    """A fix that changes nothing is not offered."""
    idle_ids = set(map(id, idle))
    return [problem._replace(fix=None) if id(problem) in idle_ids else problem for problem in problems]


def _unexplained(refusals: list[Problem], left: list[Problem]) -> list[Problem]:
    """What the schema refuses, less what is only the consequence of an error that is reported anyway."""
    errors = [problem for problem in left if problem.severity == "error"]
    if any(ENTRY_RULE_NAMED[error.rule].shapes for error in errors):
        return []
    explained = {error.field for error in errors}
    return [refusal for refusal in refusals if explained.isdisjoint([refusal.field, refusal.field[:1]])]


def _without_echoes(left: list[Problem], made: list[Problem]) -> list[Problem]:
    """Drops what only a fix that is not yet written would leave to say about the same word."""
    said = {(problem.rule, problem.offset) for problem in made}
    kept = []
    for problem in left:
        causes = [problem.rule, ENTRY_RULE_NAMED[problem.rule].follows]
        if not any((rule, problem.offset) in said for rule in causes):
            kept.append(problem)
    return kept


def placed(rule: str, problem: Problem, server: Server, written_name: str) -> Problem:
    """Masks a problem, and points it at what the user wrote."""
    return in_own_words(problem, server)._replace(server=written_name, rule=rule, source=server.source)


def renames(servers: Collection[Server]) -> dict[str, tuple[str, Problem]]:
    """For each name that has to change, the new one and why. Of two servers with one name, the last counts."""
    last = {server.name: server for server in servers}
    if not last:
        return {}
    nodes = tuple(Node(server.node.data, 0, 0, key=server.name) for server in servers)
    document = Document(next(iter(servers)).source, container(nodes, 0, 0, keyed=True))
    found = {}
    for rule in document_rules("names"):
        for problem in rule.check(document, Layout()):
            assert problem.fix
            [rekey] = problem.fix.rewrites
            assert isinstance(rekey, Rekey)
            old = problem.server or ""
            found[old] = rekey.key, placed(rule.name, problem, last[old], old)
    return {name: found[name] for name in last if name in found}
