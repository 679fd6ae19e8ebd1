"""`check` and `fix`: inspects files, and repeats while a fix changes any."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path

from migrate.lint.files import FileSubject, unread
from migrate.lint.loop import UNSETTLED, Offer, settle
from migrate.lint.run import Options, Run
from migrate.model.edit import traced
from migrate.model.finding import Finding, Severity
from migrate.model.outcome import Outcome
from migrate.model.source import STDIN, InputError, RefusedError
from migrate.model.text import shown, typed
from migrate.rules.registry import rule_names
from migrate.syntax.files import named_path, why_closed
from migrate.workspace.choices import choices_for
from migrate.workspace.discovery import files_below, has_marker
from migrate.workspace.kinds import Kind, kind_of
from migrate.workspace.links import refuse_escapes
from migrate.workspace.workspace import Workspace

_MOST_ROUNDS = 10


def _expanded(paths: Sequence[Path], root: Path, unreadable: dict[Path, Offer]) -> Iterator[Path]:
    for path in paths:
        if path != STDIN and not os.path.lexists(path):
            raise RefusedError(f"{shown(path)} does not exist.")
        kind = kind_of(path, root)
        if not kind and (error := why_closed(path)):
            unreadable[path] = unread(error)
            continue
        if not kind and path.is_dir():
            closed = [path / ".claude"]
            yield from files_below(path, root, closed)
            for error in filter(None, map(why_closed, closed)):
                # Any other folder may well be a container's volume, with no config in it.
                severity: Severity = "error" if error.source.path.name == ".claude" else "warning"
                unreadable[error.source.path] = unread(error, severity, "Nothing in it was checked.")
            continue
        if not (kind and kind.found):
            from migrate.clients.discovery import client_at

            if client := client_at(path):
                message = f"{shown(path)} is {client.title}'s own config, and is left as it is."
                raise RefusedError(f"{message} To bring its servers over, run: migrate convert {typed(path)}")
        yield path  # Even with no marker in it, a script may import one that calls the SDK.


def _inspected_as(path: Path, root: Path) -> Kind | None:
    kind = kind_of(path, root)
    return kind if kind and has_marker(path, kind.markers) else None


def subjects_of(run: Run, path: Path) -> Iterator[FileSubject]:
    kind = _inspected_as(path, run.root)
    for name in kind.hosts if kind else ():
        module, function = name.split(".")
        yield from getattr(import_module(f"migrate.lint.hosts.{module}"), function)(run, path)


class _Round:
    """Settles each file once. What a fix changes in another file is for the next round."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.made: list[Offer] = []
        self.left: list[Offer] = []
        self.first_left: list[Offer] = []
        revision = run.files.revision
        for path in run.paths:  # It grows as files lead to others.
            self._settle(subjects_of(run, path))
        if run.wants("sdk-timeout"):
            from migrate.lint.hosts.budgets import scripts

            self._settle(scripts(run, run.paths))
        self.has_changed = run.files.revision != revision
        if not self.has_changed:
            self.left += [offer.changed(fix=None) for offer in self.made]
            self.made = []

    def _settle(self, subjects: Iterable[FileSubject]) -> None:
        try:
            for subject in subjects:
                settled = settle(subject, self.run.makes)
                if settled.subject is not subject:
                    self.run.files.write(settled.subject.source)
                self.run.carry(settled.made)
                self.made += settled.made
                self.left += settled.left
                self.first_left += settled.first_left
        except InputError as error:
            self.left.append(unread(error))


def _as_on_disk(offer: Offer) -> Offer:
    source, offset = traced(offer.source, offer.problem.offset)
    return offer if source is offer.source else offer._replace(source=source).changed(offset=offset)


def _findings(run: Run, rounds: list[_Round], written: bool) -> list[Finding]:
    findings = [_as_on_disk(offer).finding(applied=True) for each in rounds for offer in each.made]
    # A fix that was not selected may hide a problem that is, which only the whole analysis shows.
    left = (_Round(run.analysing()) if run.has_withheld else rounds[-1]).left
    left = [each for each in left if each.problem.severity != "note" and run.wants(each.rule, each.problem.server)]
    if run.has_withheld:
        reason = "it needs the fix of a rule that is not selected"
        left = [offer.without_fix(reason) if run.accepts(offer) else offer for offer in left]
    if written or len(rounds) == 1:
        return findings + [offer.finding() for offer in left]
    first: dict[Hashable, list[Offer]] = {}
    for offer in reversed(rounds[0].first_left):
        first.setdefault(offer.identity, []).append(offer)
    return findings + [_as_on_disk((first.get(offer.identity) or [offer]).pop()).finding() for offer in left]


def check(paths: Sequence[Path] = (), options: Options = Options(), written: bool = False) -> Outcome:  # noqa: B008
    """With no paths, the whole project. Unless the changes will be `written`, positions are those on disk."""
    named = list(map(named_path, paths))
    if written and STDIN in named:
        raise RefusedError("Standard input cannot be written to. Leave out --write to see the diff.")
    workspace = Workspace()
    # Files of another project go by that project's choices.
    is_elsewhere = named and not any(path == STDIN or path.is_relative_to(workspace.root) for path in named)
    choices = choices_for(named[0] if is_elsewhere else workspace.root, rule_names)
    outcome = inspect(Run(workspace, options, bool(named), choices), named or [workspace.root], written)
    refuse_escapes(outcome.changes, workspace.root, named)
    return outcome


def inspect(run: Run, paths: Sequence[Path], written: bool = False) -> Outcome:
    """`paths` are on disk. A file that is only drafted can be included in the run beforehand."""
    unreadable: dict[Path, Offer] = {}
    run.paths = list(dict.fromkeys([*run.paths, *_expanded(paths, run.root, unreadable)]))
    rounds = [_Round(run)]
    while rounds[-1].has_changed:
        if len(rounds) == _MOST_ROUNDS:
            raise RefusedError(f"No fix was made, as {UNSETTLED}.", *{offer.rule: None for offer in rounds[-1].made})
        rounds.append(_Round(run))
    findings = _findings(run, rounds, written)
    findings += [offer.finding() for offer in unreadable.values() if run.wants(offer.rule)]
    order = {path: index for index, path in enumerate(run.paths)}
    findings.sort(key=lambda finding: (order.get(finding.source.path, len(order)), finding.source.path, finding.offset))
    count = sum(_inspected_as(path, run.root) is not None for path in run.paths)
    return Outcome(findings, run.files.changes(), list(run.variables.values()), list(run.notes), count)
