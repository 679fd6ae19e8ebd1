"""Compares how long a script's Anthropic SDK calls can take with its budget, and writes limits that fit."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.budgets.calls import Call, Program, backoff, calls_in
from migrate.budgets.hooks_and_servers import Budget
from migrate.budgets.reader import SdkOptions, Setting
from migrate.model.edit import FileEdit, Revision, Splice, TextEdit
from migrate.model.finding import Fix, Problem, problem_at
from migrate.model.node import Json
from migrate.model.source import InputError, Source
from migrate.model.timers import seconds
from migrate.syntax.brackets import BracketEditor

LEAST_ATTEMPT_SECONDS = 5
LEAST_BUDGET = LEAST_ATTEMPT_SECONDS + 2
# For each setting, its new value and the form of the whole option, such as `13.0` and `timeout={}`.
Changes = Mapping[Setting, tuple[str, str]]


class Overrun(NamedTuple):
    call: Call
    budget: Budget
    requests: int  # How many may have to share the budget.
    is_imported: bool


Places = dict[SdkOptions, list[Overrun]]  # By the client or request whose timeout is too long.


def overruns_by_file(runs: Iterable[tuple[Program, Budget]], errors: dict[Path, InputError]) -> dict[Source, Places]:
    """The files that cannot be read are added to `errors`."""
    requests: Counter[Budget] = Counter()
    late = []
    for program, budget in sorted(runs, key=lambda run: run[1].seconds):
        try:
            sdk_files = program.readings()
        except InputError as error:
            errors[error.source.path] = error
            continue
        if budget.event:  # Each of a server's requests is taken to answer a tool call of its own.
            requests[budget] += sum(len(file.requests) for file in sdk_files)
        late += [(call, budget, program) for call in calls_in(sdk_files) if call.outlasts(budget.seconds)]
    found: dict[Source, Places] = {}
    for call, budget, program in late:
        source = call.timeout.place.code.source
        overrun = Overrun(call, budget, requests[budget] or 1, is_imported=source is not program.sources[0])
        found.setdefault(source, {}).setdefault(call.timeout.place, []).append(overrun)
    return found


def _fitting_values(overrun: Overrun) -> tuple[int, int] | None:
    """Seconds an attempt, and retries. A tenth of the budget, and at least 2 s, is left for the script's own work."""
    budget = overrun.budget.seconds
    for requests in (overrun.requests, 1):
        share = (budget - max(2, budget / 10)) / requests
        for retries in (1, 0):
            timeout = int((share - backoff(retries)) / (1 + retries))
            if timeout >= LEAST_ATTEMPT_SECONDS and not (retries and overrun.call.retries.value == 0):
                return timeout, retries
    return None


def _lowered(overruns: Sequence[Overrun], timeout: int, retries: int) -> Changes:
    """The changes that make the calls fit. Empty unless all of them can be written."""
    changes = {}
    for call, _, _, is_imported in overruns:
        if is_imported and call.timeout.written:  # It may have been chosen for another program.
            return {}
        if (call.timeout.value or 0) > timeout:
            changes[call.timeout] = call.language.write_seconds(timeout), call.language.write[0]
        if (call.retries.value or 0) > retries:
            changes[call.retries] = str(retries), call.language.write[1]
    if all(_can_write(setting, form) for setting, (_, form) in changes.items()):
        return changes
    return {}


def _remedy(overruns: Sequence[Overrun]) -> tuple[str, Changes]:
    """The values are for the tightest budget that any values fit."""
    language = overruns[0].call.language
    sentences = []
    fitting = [values for values in map(_fitting_values, overruns) if values]
    changes: Changes = {}
    if fitting:
        timeout, retries = min(fitting, key=lambda values: values[0] * (1 + values[1]))
        line = language.write_by_hand or ", ".join(language.write).replace(", .", ".")
        sentences.append(f"Use `{line.format(language.write_seconds(timeout), retries)}`.")
        changes = _lowered(overruns, timeout, retries)
    for budget in dict.fromkeys(overrun.budget for overrun in overruns if not _fitting_values(overrun)):
        sentences.append(f"For {budget.owner}, raise the budget to {LEAST_BUDGET} s or more by {budget.limit.setting}.")
    return " ".join(sentences), changes


def _message(overruns: Sequence[Overrun]) -> str:
    call = max((overrun.call for overrun in overruns), key=lambda call: call.wait or math.inf)
    sentences = [f"A call to the Anthropic SDK can wait {call.arithmetic()}."]
    if call.language.note and not call.timeout.written:
        sentences.append(call.language.note)
    for budget in dict.fromkeys(overrun.budget for overrun in overruns):
        origin = budget.limit.origin
        loss = "it can be ended and its output dropped"
        if not budget.event:
            origin = f"{budget.limit.title} limit, {origin}"
            loss = "the tool call can fail"
        given = f"{seconds(budget.seconds)} ({origin})"
        sentences.append(f"Claude Code gives {given} to {budget.owner}: if it calls, {loss}.")
    return " ".join(sentences)


def sdk_timeout(places: Places) -> Iterator[Problem]:
    """The places are one file's, each with its tightest budget first. They share one fix."""
    remedies = {place: _remedy(overruns) for place, overruns in places.items()}
    edits = _edits_for({setting: new for _, changes in remedies.values() for setting, new in changes.items()})
    fix = Fix(safe=False, files=tuple(FileEdit(source.path, Revision(source, each)) for source, each in edits.items()))
    for place, overruns in places.items():
        remedy, changes = remedies[place]
        server = overruns[0].budget.server
        problem = problem_at(place.start, _message(overruns), remedy, fix if changes else None, "warning", server)
        if event := next((overrun.budget.event for overrun in overruns if overrun.budget.event), ""):
            command = f"migrate timeouts --measure {event}"
            problem = problem._replace(remedy=f"{remedy} To see what the hook does, run: {command}", command=command)
        yield problem


class _OptionEditor(BracketEditor):
    def scalar(self, value: Json) -> str:
        return str(value)  # An option is code already.


def _can_write(setting: Setting, form: str) -> bool:
    place = setting.place
    if not re.search(place.code.language.fix_needs, place.code.text):
        return False
    if setting.written:
        return bool(re.match(place.code.language.replaceable, setting.written.data))
    has_room = place.brackets and not any("<<" in last.data for last in place.brackets.children[-1:])  # A heredoc.
    return bool(form and not place.unread and (has_room or _first_options(place, "")))


def _edits_for(changes: Changes) -> dict[Source, list[TextEdit]]:
    """Each of the settings has passed `_can_write`."""
    edits: dict[Source, list[TextEdit]] = defaultdict(list)
    added: dict[SdkOptions, dict[str, str]] = defaultdict(dict)
    for (_, place, written, is_shorthand), (value, form) in changes.items():
        if not written:
            added[place][form] = form.format(value)
        elif is_shorthand:
            edits[place.code.source].append(TextEdit(written.start, written.end, form.format(value)))
        else:
            edits[place.code.source].append(TextEdit(written.start, written.end, value))
    for place, options in added.items():
        edits[place.code.source] += _additions(place, list(options.values()))
    return edits


def _additions(place: SdkOptions, options: list[str]) -> Iterable[TextEdit]:
    if edit := _first_options(place, ", ".join(options).replace(", .", ".")):
        return [edit]
    brackets = place.brackets
    assert brackets
    if place.code.language.title == "Python":
        from migrate.syntax.python_code import last_argument

        with suppress(InputError, RecursionError):
            brackets = brackets._replace(children=last_argument(place.code.source, brackets))
    if place.code.language.only_requests_take_timeout and place.code.text[brackets.start] == "(":
        options = [f"request_options: {{{', '.join(options)}}}"]
    inserted = {len(brackets.children): [(None, option) for option in options]}
    return _OptionEditor(place.code.source).text_edits(Splice(brackets, frozenset(), inserted))


def _first_options(place: SdkOptions, options: str) -> TextEdit | None:
    for pattern, replacement in place.code.language.write_first.items():
        if found := re.compile(pattern).match(place.code.text, place.end):
            return TextEdit(found.start(), found.end(), found.expand(replacement).replace("OPTIONS", options))
    return None
