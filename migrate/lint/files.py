"""A file as a subject of the loop. Its host says which steps look at it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from migrate.changes.draft import parse_json
from migrate.lint.loop import Offer, fixes_of
from migrate.model.edit import NodeEdit, Recode, Revision, Splice, TextEdit
from migrate.model.finding import Fix, Severity, problem_at
from migrate.model.source import InputError, Source
from migrate.rules.file.structure import Layout
from migrate.rules.registry import rules_on
from migrate.rules.rule import HostName, Rule, Target
from migrate.syntax.brackets import BracketEditor
from migrate.syntax.files import MAX_DEPTH

Offering = Callable[[Source], Iterable[Offer]]


class FileStep(NamedTuple):
    on: Target
    offers: Offering


def rule_steps(
    target: Target, views: Callable[[Source], Iterable[tuple[Any, ...]]], host: HostName | None = None
) -> list[FileStep]:
    """A step for each rule on `target`. `views` gives the arguments of each call of a rule's function."""

    def step(rule: Rule) -> FileStep:
        def offers(source: Source) -> Iterator[Offer]:
            return (Offer(rule.name, problem, source) for view in views(source) for problem in rule.check(*view))

        return FileStep(target, offers)

    return [step(rule) for rule in rules_on(target, host)]


def adapted(steps: Iterable[FileStep], change: Callable[[Source, list[Offer]], Iterable[Offer]]) -> list[FileStep]:
    def step(on: Target, offers: Offering) -> FileStep:
        return FileStep(on, lambda source: change(source, found) if (found := list(offers(source))) else ())

    return [step(*each) for each in steps]


def json_steps(layout: Layout, host: HostName = "file") -> list[FileStep]:
    return rule_steps("file", lambda source: [(source.read_by(parse_json), layout)], host)


class FileSubject:
    most_passes = MAX_DEPTH + 1  # Each pass takes away at least one level of nesting.

    def __init__(self, source: Source, steps: Sequence[FileStep]) -> None:
        self.source = source
        self.steps = steps
        self._offers: dict[FileStep, list[Offer]] = {}

    def offers(self, step: FileStep) -> list[Offer]:
        if step not in self._offers:
            self._offers[step] = list(step.offers(self.source))
        return self._offers[step]

    def apart(self, offers: list[Offer]) -> list[Offer]:
        """A fix inside another's node waits for the next pass."""
        chosen, to_nodes = [], []
        for offer, fix in zip(offers, fixes_of(offers), strict=True):
            if fix.rewrites and isinstance(first := fix.rewrites[0], NodeEdit):
                to_nodes.append((first.node, offer))
            else:
                chosen.append(offer)
        outer = None
        for node, offer in sorted(to_nodes, key=lambda each: each[0].start):
            if not (outer and outer.start < node.start < outer.end):
                outer = node
                chosen.append(offer)
        return chosen

    def fixed(self, fixes: list[Fix]) -> "FileSubject":
        source, rewrites = self.source, [rewrite for fix in fixes for rewrite in fix.rewrites]
        editor = BracketEditor(source)
        edits = [each for each in rewrites if isinstance(each, TextEdit)]
        for edit in _joined(each for each in rewrites if isinstance(each, NodeEdit)):
            edits += editor.text_edits(edit)
        after = Revision(source, edits, next((each.encoding for each in rewrites if isinstance(each, Recode)), None))
        return (
            self if (after.text, after.encoding) == (source.text, source.encoding) else FileSubject(after, self.steps)
        )


def _joined(edits: Iterable[NodeEdit]) -> list[NodeEdit]:
    """One edit for each node."""
    by_node: dict[int, NodeEdit] = {}
    for edit in edits:
        if not isinstance(edit, Splice):
            by_node[edit.node.start] = edit
            continue
        joined = by_node.setdefault(edit.node.start, Splice(edit.node, set(), {}))
        if isinstance(joined, Splice) and isinstance(joined.drop, set) and isinstance(joined.insert, dict):
            joined.drop.update(edit.drop)
            for index, items in edit.insert.items():
                joined.insert.setdefault(index, []).extend(items)
    return list(by_node.values())


def unread(error: InputError, severity: Severity = "error", remedy: str = "") -> Offer:
    return Offer(error.rule, problem_at(error.offset, str(error), remedy, severity=severity), error.source)


def reporting(offer: Offer) -> FileSubject:
    """A file of which only this can be said."""
    return FileSubject(offer.source, [FileStep("input", lambda _: [offer])])
