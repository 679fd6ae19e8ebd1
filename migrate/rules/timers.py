"""Timer settings that do nothing, or are in the wrong unit."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.claude import timers, variables
from migrate.claude.entries import MIN_TIMEOUT_MS
from migrate.claude.hooks import MAX_SESSION_END_SECONDS, Hook, hooks_in
from migrate.claude.timers import Timers
from migrate.claude.variables import SESSION_VARIABLES, TIMER_VARIABLES
from migrate.model.edit import TextEdit
from migrate.model.finding import Problem, Severity, problem_at, rewrite
from migrate.model.node import Document, Entry, Json, Node
from migrate.model.text import json_text
from migrate.model.timers import duration
from migrate.rules.context import ProjectContext
from migrate.workspace.project_settings import ProjectSettings

_WITH_UNIT = r"\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?)\s*"
_MILLISECONDS_IN = {"s": 1000, "m": 60_000, "h": 3_600_000}
_SECONDS_IN_A_DAY = 86_400
_OUTSIDE_THE_PROJECT = "~/.claude/settings.json or the shell"


class Surroundings(NamedTuple):
    """What else bears on one settings file."""

    timers: Timers
    entries: list[Entry]
    is_project: bool = True


class TimerFault(NamedTuple):
    message: str
    remedy: str
    meant: int | str | None = None  # The value that a fix would write.
    severity: Severity = "warning"
    is_wrong_unit: bool = False  # Otherwise Claude Code ignores the setting.


def timer_problems(path: Path, project: ProjectContext, *, of_unit: bool) -> Iterator[Problem]:
    """A settings file's timers that are in the wrong unit, or else those that Claude Code ignores."""
    for node, fault in _faults_of_file(path, project):
        if fault.is_wrong_unit == of_unit:
            yield _problem(node, fault)


def _problem(node: Node, fault: TimerFault) -> Problem:
    fix = None
    if fault.meant is not None:
        fix = rewrite(TextEdit(node.start, node.end, json_text(fault.meant)), safe=False)
    return problem_at(node.lead, fault.message, fault.remedy, fix, fault.severity)


def _faults_of_file(path: Path, project: ProjectContext) -> Iterator[tuple[Node, TimerFault]]:
    workspace = project.workspace
    if settings := workspace.files.json(path):
        own = ProjectSettings(workspace, path.parent.parent)
        entries = [entry for _, _, entry in own.servers]
        yield from faults_in(settings, Surroundings(own.timers, entries, is_project=own.root != workspace.home))


def faults_in(settings: Document, around: Surroundings) -> Iterator[tuple[Node, TimerFault]]:
    for name, node in settings.root.members().items():
        if name in SESSION_VARIABLES:
            message = f"{name} is a variable, and does nothing as a key of the settings."
            yield node, TimerFault(message, "Move it into `env`.")
    if env := settings.root.find("env"):
        for name, node in env.members().items():
            if fault := of_variable(name, node.data, around):
                yield node, fault
    for hook in hooks_in(settings):
        timeout = hook.node.find("timeout")
        if not timeout:
            continue
        if fault := _of_hook(hook, timeout.data, around):
            yield timeout, fault


def of_variable(name: str, written: Json, around: Surroundings) -> TimerFault | None:
    """No message repeats a value that is not a duration."""
    if name not in TIMER_VARIABLES or written == "":
        return None
    if name == variables.FIRST_TURN and around.is_project:
        return TimerFault(f"A project's settings cannot set {name}.", f"Set it in {_OUTSIDE_THE_PROJECT}.")
    if with_unit := re.fullmatch(_WITH_UNIT, str(written).lower()):
        number, unit = with_unit.groups()
        meant = round(float(number) * _MILLISECONDS_IN[unit[0]])
        message = f"{name} takes a number of milliseconds, and Claude Code ignores `{with_unit[0].strip()}`."
        return TimerFault(message, f"Write {meant}.", str(meant), is_wrong_unit=True)
    value = timers.number(written)
    if value is None:
        remedy = "Write the milliseconds."
        if "$" in str(written):
            remedy = "No variable is expanded here; write the milliseconds."
        return TimerFault(f"{name} is not a positive number, so it sets nothing.", remedy)
    if value == 0 and name not in timers.ZERO_TURNS_OFF:
        return TimerFault(f"0 does not turn {name} off; the default applies.", "Write a number, or remove it.")
    if _looks_like_seconds(name, value):
        message = f"{name} is in milliseconds, so {value} asks for {duration(value)}."
        meant = value * 1000
        return TimerFault(message, f"For {value} seconds, write {meant}.", str(meant), is_wrong_unit=True)
    return _overruled(name, value, around)


def _looks_like_seconds(name: str, value: int) -> bool:
    if name.endswith("_MS"):  # These are short waits, so a fraction of a second can be meant.
        return 0 < value < 100
    return 0 < value < MIN_TIMEOUT_MS or value in (1800, 3600, 7200)


def _overruled(name: str, value: int, around: Surroundings) -> TimerFault | None:
    if around.is_project and around.timers.refuses_from_project(name, value):
        kept = around.timers.without_project().startup()
        message = f"A project's settings cannot lower {name} from {duration(kept.ms)} ({kept.origin})."
        return TimerFault(message, f"To shorten it, set it in {_OUTSIDE_THE_PROJECT}.")
    tool_call = around.timers.tool_call()
    if name == variables.IDLE and tool_call.origin != timers.DEFAULT and value > (tool_call.ms or value):
        message = f"{name} is capped at the tool-call limit of {duration(tool_call.ms)} ({tool_call.origin})."
        return TimerFault(message, f"Raise {variables.TOOL_CALL} to {value} as well.")
    if name == variables.BATCH and not around.timers.blocks_startup(around.entries):
        message = f"{name} applies only with {variables.NONBLOCKING}=0 or an `alwaysLoad` server, and neither is set."
        return TimerFault(message, f"To give a server longer to start, set {variables.STARTUP}.")
    return None


def _looks_like_milliseconds(timeout: float) -> bool:
    """Round thousands, unless they are a whole number of hours; and anything longer than a day."""
    return timeout > _SECONDS_IN_A_DAY or (timeout >= 2000 and timeout % 1000 == 0 and timeout % 3600 != 0)


def _of_hook(hook: Hook, timeout: Json, around: Surroundings) -> TimerFault | None:
    if hook.is_skipped:
        message = "Claude Code never runs a hook whose `timeout` is not a positive number."
        remedy = "Write the seconds without quotes, or remove it."
        return TimerFault(message, remedy, timers.number(timeout) or None, "error")
    if hook.is_async:
        return None
    timeout = min(timeout, 2**31)
    if _looks_like_milliseconds(timeout):
        meant = round(timeout / 1000)
        message = f"A hook's `timeout` is in seconds, so {timeout} asks for {duration(round(timeout / 60) * 60_000)}."
        fault = TimerFault(message, f"For {meant} seconds, write {meant}.", is_wrong_unit=True)
        if _looks_like_milliseconds(meant):
            return fault
        return fault._replace(meant=meant)
    shared = around.timers.variable(variables.SESSION_END, "", MAX_SESSION_END_SECONDS * 1000)
    if hook.event == "SessionEnd" and timeout * 1000 > (shared.ms or 0):
        message = f"Claude Code ends SessionEnd hooks after {duration(shared.ms)}, whatever their `timeout`."
        return TimerFault(message, f"For longer, set {variables.SESSION_END} to {round(timeout * 1000)}.")
    return None
