"""Timer settings that do nothing, or are in the wrong unit."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.claude import timers
from migrate.claude.entries import MIN_TIMEOUT_MS
from migrate.claude.hooks import MAX_SESSION_END_SECONDS, Hook, hooks_in
from migrate.claude.timers import SESSION_VARIABLES, TIMER_VARIABLES, Timers
from migrate.claude.variables import REFERENCE
from migrate.command.parser import program_name
from migrate.model.edit import TextEdit
from migrate.model.finding import Problem, Severity, problem_at, rewrite
from migrate.model.node import Document, Entry, Json, Node, as_dict
from migrate.model.server import Server
from migrate.model.text import json_text
from migrate.model.timers import duration
from migrate.rules.context import Context

UNIT, IGNORED = "timer-unit", "ignored-timer"
_WITH_UNIT = re.compile(
    r"\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*(?:(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:ours?)?)\s*"
)
_CLAUDE_CODE = re.compile(r"claude(?:$|-code)")
_SECONDS_IN_A_DAY = 86_400
_OUTSIDE_THE_PROJECT = "~/.claude/settings.json or the shell"


class Surroundings(NamedTuple):
    """What else bears on one settings file."""

    timers: Timers
    entries: list[Entry]
    is_project: bool = True


class Fault(NamedTuple):
    rule: str
    message: str
    remedy: str
    meant: int | str | None = None
    severity: Severity = "warning"


def timer_unit(settings: Document, around: Surroundings) -> Iterator[Problem]:
    return _problems(UNIT, settings, around)


def ignored_timer(settings: Document, around: Surroundings) -> Iterator[Problem]:
    return _problems(IGNORED, settings, around)


def _problems(rule: str, settings: Document, around: Surroundings) -> Iterator[Problem]:
    for node, fault in faults_in(settings, around):
        if fault.rule == rule:
            meant = rewrite(TextEdit(node.start, node.end, json_text(fault.meant)), safe=False)
            yield problem_at(
                node.lead, fault.message, fault.remedy, None if fault.meant is None else meant, fault.severity
            )


def faults_in(settings: Document, around: Surroundings) -> list[tuple[Node, Fault]]:
    env = settings.root.find("env")
    faults = [
        *((node, _outside_env(name)) for name, node in settings.root.members().items()),
        *((node, of_variable(name, node.data, around)) for name, node in (env.members() if env else {}).items()),
        *((node, _of_hook(hook, around)) for hook in hooks_in(settings) if (node := hook.node.find("timeout"))),
    ]
    return [(node, fault) for node, fault in faults if fault]


def _outside_env(name: str) -> Fault | None:
    message = f"{name} is a variable, and does nothing as a key of the settings."
    return Fault(IGNORED, message, "Move it into `env`.") if name in SESSION_VARIABLES else None


def of_variable(name: str, written: Json, around: Surroundings) -> Fault | None:
    """No message repeats a value that is not a duration."""
    if name not in TIMER_VARIABLES or written == "":
        return None
    if name == timers.FIRST_TURN and around.is_project:
        return Fault(IGNORED, f"A project's settings cannot set {name}.", f"Set it in {_OUTSIDE_THE_PROJECT}.")
    if unit := _WITH_UNIT.fullmatch(str(written).lower()):
        meant = round(float(unit[1]) * (1000 if unit[2] else 60_000 if unit[3] else 3_600_000))
        message = f"{name} takes a number of milliseconds, and Claude Code ignores `{unit[0].strip()}`."
        return Fault(UNIT, message, f"Write {meant}.", str(meant))
    value = timers.number(written)
    if value is None:
        hint = "No variable is expanded here; write" if "$" in str(written) else "Write"
        return Fault(IGNORED, f"{name} is not a positive number, so it sets nothing.", f"{hint} the milliseconds.")
    if value == 0 and name not in timers.ZERO_TURNS_OFF:
        return Fault(IGNORED, f"0 does not turn {name} off; the default applies.", "Write a number, or remove it.")
    if _looks_like_seconds(name, value):
        message = f"{name} is in milliseconds, so {value} asks for {duration(value)}."
        return Fault(UNIT, message, f"For {value} seconds, write {value * 1000}.", str(value * 1000))
    return _overruled(name, value, around)


def _looks_like_seconds(name: str, value: int) -> bool:
    if name.endswith("_MS"):  # These are short waits, so a fraction of a second can be meant.
        return 0 < value < 100
    return 0 < value < MIN_TIMEOUT_MS or value in (1800, 3600, 7200)


def _overruled(name: str, value: int, around: Surroundings) -> Fault | None:
    if around.is_project and around.timers.refuses_from_project(name, value):
        kept = around.timers.without_project().startup()
        message = f"A project's settings cannot lower {name} from {duration(kept.ms)} ({kept.origin})."
        return Fault(IGNORED, message, f"To shorten it, set it in {_OUTSIDE_THE_PROJECT}.")
    tool_call = around.timers.tool_call()
    if name == timers.IDLE and tool_call.origin != timers.DEFAULT and value > (tool_call.ms or value):
        message = f"{name} is capped at the tool-call limit of {duration(tool_call.ms)} ({tool_call.origin})."
        return Fault(IGNORED, message, f"Raise {timers.TOOL_CALL} to {value} as well.")
    if name == timers.BATCH and not around.timers.blocks_startup(around.entries):
        message = f"{name} applies only with {timers.NONBLOCKING}=0 or an `alwaysLoad` server, and neither is set."
        return Fault(IGNORED, message, f"To give a server longer to start, set {timers.STARTUP}.")
    return None


def _looks_like_milliseconds(timeout: float) -> bool:
    """Round thousands, unless they are a whole number of hours; and anything longer than a day."""
    return timeout > _SECONDS_IN_A_DAY or (timeout >= 2000 and timeout % 1000 == 0 and timeout % 3600 != 0)


def _of_hook(hook: Hook, around: Surroundings) -> Fault | None:
    timeout = hook.node.data["timeout"]
    if hook.is_skipped:
        message = "Claude Code never runs a hook whose `timeout` is not a positive number."
        remedy = "Write the seconds without quotes, or remove it."
        return Fault(IGNORED, message, remedy, timers.number(timeout) or None, "error")
    if hook.is_async:
        return None
    timeout = min(timeout, 2**31)
    if _looks_like_milliseconds(timeout):
        meant = round(timeout / 1000)
        message = f"A hook's `timeout` is in seconds, so {timeout} asks for {duration(round(timeout / 60) * 60_000)}."
        return Fault(
            UNIT, message, f"For {meant} seconds, write {meant}.", None if _looks_like_milliseconds(meant) else meant
        )
    shared = around.timers.variable(timers.SESSION_END, "", MAX_SESSION_END_SECONDS * 1000)
    if hook.event == "SessionEnd" and timeout * 1000 > (shared.ms or 0):
        message = f"Claude Code ends SessionEnd hooks after {duration(shared.ms)}, whatever their `timeout`."
        return Fault(IGNORED, message, f"For longer, set {timers.SESSION_END} to {round(timeout * 1000)}.")
    return None


def misplaced_timer(server: Server, context: Context) -> Iterator[Problem]:
    names = [name for name in as_dict(server.entry.get("env")) if name in SESSION_VARIABLES]
    # A server that is itself Claude Code reads them. So may one that is handed a variable on purpose.
    if not names or server.is_remote or any(_CLAUDE_CODE.match(program_name(word)) for word in server.argv):
        return
    for name in names:
        if REFERENCE.search(str(server.entry["env"][name])) or any(name in word for word in server.argv):
            continue
        message = f"Claude Code never reads {name} from an entry's `env`, which goes only to the server."
        is_per_server = name in (timers.TOOL_CALL, timers.IDLE)
        place = "the entry's `timeout`" if is_per_server else "`env` in a settings file, or the shell"
        yield Problem(("env", name), message, f"Unless the server reads it, use {place}.", severity="warning")
