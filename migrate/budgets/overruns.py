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
NewTexts = Mapping[Setting, str]  # What a fix writes for each setting, such as `13.0` or `timeout=13.0`.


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


def _lowered(overruns: Sequence[Overrun], timeout: int, retries: int) -> NewTexts:
    """What makes the calls fit. Empty unless all of it can be written."""
    texts = {}
    for call, _, _, is_imported in overruns:
        if is_imported and call.timeout.written:  # It may have been chosen for another program.
            return {}
        timeout_form, retries_form = call.language.write
        if (call.timeout.value or 0) > timeout:
            texts[call.timeout] = _new_text(call.timeout, timeout_form, call.language.write_seconds(timeout))
        if (call.retries.value or 0) > retries:
            texts[call.retries] = _new_text(call.retries, retries_form, str(retries))
    if all(texts.values()):
        return texts
    return {}


def _new_text(setting: Setting, form: str, value: str) -> str:
    """The value, with the option's name if that is not written yet. Empty if a fix cannot write it."""
    _, place, written, is_shorthand = setting
    if not re.search(place.language.fix_needs, place.code.text):
        return ""
    if written and not re.match(place.language.replaceable, written.data):
        return ""
    if written and not is_shorthand:
        return value
    if written or _takes_more_options(place):
        return form.format(value)
    return ""


def _takes_more_options(place: SdkOptions) -> bool:
    has_room = place.brackets and not any("<<" in last.data for last in place.brackets.children[-1:])  # A heredoc.
    return not place.unread and bool(has_room or _first_options(place, ""))


def _remedy(overruns: Sequence[Overrun]) -> tuple[str, NewTexts]:
    """The values are for the tightest budget that any values fit."""
    language = overruns[0].call.language
    sentences = []
    fitting = [values for values in map(_fitting_values, overruns) if values]
    texts: NewTexts = {}
    if fitting:
        timeout, retries = min(fitting, key=lambda values: values[0] * (1 + values[1]))
        line = language.write_by_hand or _side_by_side(language.write)
        sentences.append(f"Use `{line.format(language.write_seconds(timeout), retries)}`.")
        texts = _lowered(overruns, timeout, retries)
    for budget in dict.fromkeys(overrun.budget for overrun in overruns if not _fitting_values(overrun)):
        sentences.append(f"For {budget.owner}, raise the budget to {LEAST_BUDGET} s or more by {budget.limit.setting}.")
    return " ".join(sentences), texts


def _side_by_side(options: Iterable[str]) -> str:
    """The calls of a builder, such as `.timeout(...)`, take no comma."""
    return ", ".join(options).replace(", .", ".")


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
    fix = _fix({setting: text for _, texts in remedies.values() for setting, text in texts.items()})
    for place, overruns in places.items():
        remedy, texts = remedies[place]
        server = overruns[0].budget.server
        problem = problem_at(place.start, _message(overruns), remedy, fix if texts else None, "warning", server)
        events = [overrun.budget.event for overrun in overruns if overrun.budget.event]
        if events:
            command = f"migrate timeouts --measure {events[0]}"
            problem = problem._replace(remedy=f"{remedy} To see what the hook does, run: {command}", command=command)
        yield problem


class _OptionEditor(BracketEditor):
    def scalar(self, value: Json) -> str:
        return str(value)  # An option is code already.


def _fix(texts: NewTexts) -> Fix:
    edits: dict[Source, list[TextEdit]] = defaultdict(list)
    added: dict[SdkOptions, list[str]] = defaultdict(list)
    for (_, place, written, _), text in texts.items():
        if written:
            edits[place.code.source].append(TextEdit(written.start, written.end, text))
        elif text not in added[place]:
            added[place].append(text)
    for place, options in added.items():
        edits[place.code.source] += _additions(place, options)
    files = [FileEdit(source.path, Revision(source, each)) for source, each in edits.items()]
    return Fix(safe=False, files=tuple(files))


def _additions(place: SdkOptions, options: list[str]) -> Iterable[TextEdit]:
    if edit := _first_options(place, _side_by_side(options)):
        return [edit]
    brackets = place.brackets
    assert brackets
    if place.language.title == "Python":
        from migrate.syntax.python_code import last_argument

        with suppress(InputError, RecursionError):
            brackets = brackets._replace(children=last_argument(place.code.source, brackets))
    if place.language.only_requests_take_timeout and place.code.text[brackets.start] == "(":
        options = [f"request_options: {{{', '.join(options)}}}"]
    inserted = {len(brackets.children): [(None, option) for option in options]}
    return _OptionEditor(place.code.source).text_edits(Splice(brackets, frozenset(), inserted))


def _first_options(place: SdkOptions, options: str) -> TextEdit | None:
    """Adds options to a client that has no brackets for them yet, as in `new Anthropic()`."""
    for pattern, replacement in place.language.write_first.items():
        if found := re.compile(pattern).match(place.code.text, place.end):
            return TextEdit(found.start(), found.end(), found.expand(replacement).replace("OPTIONS", options))
    return None
