"""`check` and `fix`: finds the files of a project, and runs the loop that fixes them."""

import os
from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import git_top
from migrate.lint.documents import unread
from migrate.lint.entries import UNSETTLED
from migrate.lint.files import Inspection, inspected_as
from migrate.lint.run import Options, Run
from migrate.model.edit import traced
from migrate.model.finding import Finding, Problem
from migrate.model.next_step import NextStep
from migrate.model.outcome import Outcome
from migrate.model.source import STDIN, RefusedError
from migrate.model.text import shown, typed
from migrate.rules.registry import rule_names
from migrate.syntax.files import MAX_DEPTH, named_path, why_closed
from migrate.workspace.choices import choices_for, folder_with_choices
from migrate.workspace.discovery import files_below
from migrate.workspace.kinds import kind_of
from migrate.workspace.workspace import Workspace

# Nested wrappers and duplicates go one level at a time. Ten more inspections are enough for everything else.
_MOST_CHANGES_OF_ONE_FILE = MAX_DEPTH + 10


class _Results(NamedTuple):
    made: list[Problem]
    left: list[Problem]
    first_left: list[Problem]  # As each file's first inspection saw them, before later fixes moved any text.


class _UnsettledError(RefusedError):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__(f"No fix was made, as {UNSETTLED}.", *dict.fromkeys(problem.rule for problem in problems))
        self.problems = problems


def check(workspace: Workspace, paths: Sequence[Path], options: Options, written: bool = False) -> Outcome:
    """With no paths, the whole project. Unless the changes will be `written`, positions are those on disk."""
    root = workspace.root
    named = [named_path(path, workspace.machine) for path in paths]
    if written and STDIN in named:
        raise RefusedError("Standard input cannot be written to. Leave out --write to see the diff.")
    outcome = Outcome([])
    try:
        for own_paths in _by_project(named or [root], root):
            choices = choices_for(_search_start(own_paths[0], root), rule_names)
            outcome = _followed_by(outcome, inspect(Run(workspace, options, bool(named), choices), own_paths, written))
    except _UnsettledError as error:
        return Outcome([_on_disk(problem.without_fix(UNSETTLED)).finding() for problem in error.problems], [])
    if not outcome.changes:
        return outcome
    from migrate.workspace.links import refuse_escapes

    refuse_escapes(outcome.changes, root, named, workspace.machine)
    return _with_held_back_values(outcome, workspace)


def _search_start(path: Path, root: Path) -> Path:
    """Where the search for a path's choices starts. A path in another project goes by that project's."""
    if path == STDIN or git_top(path) == root:
        return root
    return path


def _by_project(paths: Sequence[Path], root: Path) -> list[list[Path]]:
    """The paths that go by the same choices are inspected together."""
    groups: dict[Path | None, list[Path]] = {}
    for path in paths:
        groups.setdefault(folder_with_choices(_search_start(path, root)), []).append(path)
    return list(groups.values())


def _followed_by(first: Outcome, second: Outcome) -> Outcome:
    """Both runs draft into one workspace, so the second's changes include the first's."""
    return Outcome(
        [*first.findings, *second.findings],
        second.changes,
        [*first.variables, *second.variables],
        list(dict.fromkeys([*first.notes, *second.notes])),
        first.file_count + second.file_count,
    )


def _with_held_back_values(outcome: Outcome, workspace: Workspace) -> Outcome:
    from migrate.changes.state import secrets_directory

    if not os.path.isdir(secrets_directory(workspace.machine)):
        return outcome
    from migrate.private.changed_servers import stored_after

    return outcome._replace(notes=[*stored_after(workspace, outcome.changes).notes, *outcome.notes])


def inspect(run: Run, paths: Sequence[Path], written: bool = False) -> Outcome:
    """`paths` are on disk. A file that is only drafted can be included in the run beforehand."""
    unreadable: dict[Path, Problem] = {}
    found = [file for path in paths for file in _files_at(path, run.workspace, unreadable)]
    run.paths = list(dict.fromkeys(run.paths + found))
    findings = _findings(run, _fix_project(run), written)
    findings += [problem.finding() for problem in unreadable.values() if run.wants(problem.rule)]
    order = {path: index for index, path in enumerate(run.paths)}
    findings.sort(key=lambda finding: (order.get(finding.source.path, len(order)), finding.source.path, finding.offset))
    count = sum(inspected_as(path, run.root) is not None for path in run.paths)
    return Outcome(findings, run.files.changes(), list(run.variables.values()), list(run.notes), count)


def _files_at(path: Path, workspace: Workspace, unreadable: dict[Path, Problem]) -> Iterator[Path]:
    """The files to inspect for a path that the user gave. What cannot be read is added to `unreadable`."""
    if path != STDIN and not os.path.lexists(path):
        raise RefusedError(f"{shown(path)} does not exist.")
    kind = kind_of(path, workspace.root)
    if kind and kind.name == "program" and path.is_dir():
        kind = None  # A folder may well be called `next.js`.
    if kind and kind.found:
        yield path
    elif kind:
        _refuse_other_client(path, workspace)
        yield path
    elif error := why_closed(path):
        unreadable[path] = unread(error)
    elif path.is_dir():
        closed = [path / ".claude"]
        yield from files_below(path, workspace.root, workspace.machine, closed)
        for error in filter(None, map(why_closed, closed)):
            problem = unread(error, remedy="Nothing in it was checked.")
            if error.source.path.name != ".claude":  # It may well be a container's volume, with no config in it.
                problem = problem._replace(severity="warning")
            unreadable[error.source.path] = problem
    else:
        _refuse_other_client(path, workspace)
        yield path  # Even with no marker in it, a script may import one that calls the SDK.


def _refuse_other_client(path: Path, workspace: Workspace) -> None:
    from migrate.clients.discovery import client_at

    if client := client_at(path, workspace.machine):
        message = f"{shown(path)} is {client.title}'s own config, and is left as it is. To bring its servers over, run"
        raise RefusedError(NextStep(message, f"migrate convert {typed(path)}"))


def _fix_project(run: Run) -> _Results:
    """A file is inspected until that changes nothing, and then the next one. After a change, every file is again.

    The rules for the project as a whole come last; None stands for them.
    """
    queue = deque(run.paths)
    done: list[Path] = []
    made: list[Problem] = []
    left: dict[Path | None, list[Problem]] = {}
    first_left: dict[Path | None, list[Problem]] = {}
    changes_of: Counter[Path | None] = Counter()
    while None not in left:
        path = queue.popleft() if queue else None
        revision = run.files.revision
        known_paths = len(run.paths)
        inspection = Inspection(run)
        if path:
            inspection.file(path)
        else:
            inspection.whole_project()
        first_left.setdefault(path, inspection.left)
        new_paths = run.paths[known_paths:]
        if run.files.revision != revision:
            changes_of[path] += 1
            if changes_of[path] > _MOST_CHANGES_OF_ONE_FILE:
                raise _UnsettledError(inspection.made)
            made += inspection.made
            queue.extend(new_paths + done)
            done.clear()
            if path:
                queue.appendleft(path)
        elif not path:
            left[None] = inspection.left + _without_fixes(inspection.made)
        elif new_paths:  # The file may be waiting for those that it leads to.
            queue.extendleft([path, *reversed(new_paths)])
        else:
            left[path] = inspection.left + _without_fixes(inspection.made)
            done.append(path)
    return _Results(made, _joined(left), _joined(first_left))


def _without_fixes(problems: list[Problem]) -> list[Problem]:
    """A fix that changes nothing is not offered."""
    return [problem._replace(fix=None) for problem in problems]


def _joined(by_path: dict[Path | None, list[Problem]]) -> list[Problem]:
    return [problem for problems in by_path.values() for problem in problems]


def _findings(run: Run, results: _Results, written: bool) -> list[Finding]:
    left = results.left
    if run.has_withheld:
        # A fix that was not selected may hide a problem that is, which only a run that assumes every fix shows.
        left = []
        for problem in _fix_project(run.without_fixing()).left:
            if run.accepts(problem):
                problem = problem.without_fix("it needs the fix of a rule that is not selected")
            left.append(problem)
    left = [problem for problem in left if problem.severity != "note" and run.wants(problem.rule, problem.server)]
    if results.made and not written:
        left = _as_first_seen(left, results.first_left)
    applied = [_on_disk(problem).finding(applied=True) for problem in results.made]
    return applied + [problem.finding() for problem in left]


def _as_first_seen(problems: list[Problem], first_seen: list[Problem]) -> list[Problem]:
    """The problems at their places on disk, although fixes that are not written have moved the text since."""
    originals: dict[Hashable, deque[Problem]] = {}
    for problem in first_seen:
        originals.setdefault(problem.identity, deque()).append(problem)
    located = []
    for problem in problems:
        if originals.get(problem.identity):
            problem = originals[problem.identity].popleft()
        located.append(_on_disk(problem))
    return located


def _on_disk(problem: Problem) -> Problem:
    source, offset = traced(problem.source, problem.offset)
    return problem._replace(source=source, offset=offset)
