"""What `migrate timeouts` finds, and that as text and as JSON."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.model.node import Entry
from migrate.model.text import counted, json_text, shown
from migrate.model.timers import Limit, OutputCap, ScriptTime, ServerLimits, duration
from migrate.report.terminal import Terminal, safe
from migrate.secrets.mask import masked, masked_message

_VERDICTS = {True: ("fit", "green"), False: ("too long", "yellow"), None: ("unknown", "")}
_WAITS = {
    "connect_wait": "for servers, before the session starts",
    "first_turn_wait": "for servers, before the first turn",
    "background_after": "before a call moves to the background",
}


class ServerTimers(NamedTuple):
    name: str
    scope: str
    path: Path
    transport: str
    limits: ServerLimits
    connect_retries: int
    reconnect_retries: int
    scripts: tuple[ScriptTime, ...]
    notes: tuple[str, ...]


class HookTimers(NamedTuple):
    event: str
    path: Path
    line: int
    budget: Limit
    script: ScriptTime


class TimerRemark(NamedTuple):
    place: str
    text: str


class TimerReport(NamedTuple):
    servers: Sequence[ServerTimers]
    session: Mapping[str, Limit]
    output: OutputCap
    hooks: Sequence[HookTimers]
    warnings: Sequence[TimerRemark]  # Settings that do nothing, or not what was meant.
    problems: Sequence[TimerRemark]  # Why a server will not work.


class ApiRequest(NamedTuple):
    """A request that a hook sent to the API that never answers."""

    began: float  # Seconds after the hook started.
    seconds: float
    gave_up: bool  # Otherwise it was still waiting when the hook or its budget ended.


class HookRun(NamedTuple):
    """What `--measure` saw of one hook."""

    path: Path
    line: int
    command: str
    budget: Limit
    requests: Sequence[ApiRequest] = ()
    seconds: float = 0
    exit_code: int | None = None  # None if it did not end by itself.
    stderr: Sequence[str] = ()
    fault: str = ""  # Why it was not run.

    @property
    def fits(self) -> bool | None:
        """None where the run proves nothing."""
        if self.exit_code is None and not self.fault:
            return False
        if self.requests:
            return True
        return None


class _Row(NamedTuple):
    lead: str
    text: str
    style: str = ""


def _row(title: str, value: str, text: str, style: str = "") -> _Row:
    return _Row(f"  {title:<12} {value:<9} ", text, style)


def _limit_row(limit: Limit) -> _Row:
    return _row(limit.title, duration(limit.ms), limit.origin)


def _script_row(script: ScriptTime) -> _Row:
    verdict, style = _VERDICTS[script.fits]
    return _row("SDK calls", verdict, f"{shown(script.path)}: {script.reason}", style)


def _server_rows(server: ServerTimers) -> Iterator[_Row]:
    startup, tool_call, first_byte, idle, cutoff = server.limits
    if server.connect_retries:
        startup = startup._replace(origin=f"{startup.origin}; {server.connect_retries} retries")
    yield from map(_limit_row, (startup, tool_call, first_byte, idle))
    yield from map(_script_row, server.scripts)
    call = "any call" if cutoff == tool_call else "a silent call"
    verdict = f"The {cutoff.title.replace(' ', '-')} limit ends {call} at {duration(cutoff.ms)}"
    if cutoff not in (tool_call, first_byte, idle):
        verdict += f" ({cutoff.origin})"
    yield _Row("  ", f"{verdict}.", "cyan")
    yield _Row("  ", f"To raise it, set {cutoff.setting}.")
    yield from (_Row("  ", note, "yellow") for note in server.notes)


def _sections(report: TimerReport) -> Iterator[tuple[str, list[_Row]]]:
    alike: dict[tuple[str, tuple[_Row, ...]], list[str]] = defaultdict(list)
    for server in report.servers:
        kind = f"({server.transport}, {server.scope} scope)"
        alike[kind, tuple(_server_rows(server))].append(server.name)
    for (kind, rows), names in alike.items():
        yield f"{', '.join(names)} {kind}", list(rows)
    if not report.servers:
        yield "No server loads here.", []
    output = report.output
    cap = _row("tool output", f"{output.tokens:,}", f"tokens ({output.origin}); {output.setting} raises it")
    waits = (limit._replace(origin=f"{_WAITS[key]} ({limit.origin})") for key, limit in report.session.items())
    yield "All servers", [cap, *map(_limit_row, waits)]
    for hook in report.hooks:
        yield f"{hook.event} hook ({shown(hook.path)}:{hook.line})", [_limit_row(hook.budget), _script_row(hook.script)]
    yield "Any hook", [_Row("  ", "To time one, run: migrate timeouts --measure EVENT")]
    for heading, remarks, style in (("Warnings", report.warnings, "yellow"), ("Will not work", report.problems, "red")):
        if remarks:
            yield heading, [_Row("  - ", f"{place}: {text}", style) for place, text in remarks]


def print_text(out: Terminal, report: TimerReport) -> None:
    """Wraps in a log too, as the columns would otherwise be lost."""
    for index, (heading, rows) in enumerate(_sections(report)):
        if index:
            out.line()
        for lead, text, style in (_Row("", heading, "bold"), *rows):
            lines = out.wrapped(safe(text), out.width - len(lead))
            out.write(lead + f"\n{' ' * len(lead)}".join(out.paint(line, style) for line in lines) + "\n")


def _limit(limit: Limit) -> Entry:
    return {"ms": limit.ms and round(limit.ms), "origin": limit.origin, "setting": limit.setting or None}


def _script(script: ScriptTime) -> Entry:
    ms = None
    if script.seconds is not None and script.seconds != math.inf:
        ms = round(script.seconds * 1000)
    return {"path": shown(script.path), "worst_case_ms": ms, "fits": script.fits, "reason": script.reason}


def _remark(remark: TimerRemark) -> Entry:
    return {"place": remark.place, "text": masked_message(remark.text)}


def _server(server: ServerTimers) -> Entry:
    limits = server.limits._asdict()
    cutoff = limits.pop("cutoff")
    return {
        "name": masked_message(server.name),
        "scope": server.scope,
        "path": shown(server.path),
        "transport": server.transport,
        "limits": {key: _limit(limit) for key, limit in limits.items()},
        "ends_first": {"limit": next(key for key in limits if limits[key].title == cutoff.title), **_limit(cutoff)},
        "retries": {"connect": server.connect_retries, "reconnect": server.reconnect_retries},
        "scripts": [*map(_script, server.scripts)],
        "notes": list(server.notes),
    }


def as_json(report: TimerReport) -> str:
    data = {
        "servers": [*map(_server, report.servers)],
        "output": report.output._asdict(),
        "session": {key: _limit(limit) for key, limit in report.session.items()},
        "hooks": [
            {"event": event, "path": shown(path), "line": line, "budget": _limit(budget), "script": _script(script)}
            for event, path, line, budget, script in report.hooks
        ],
        "warnings": [*map(_remark, report.warnings)],
        "problems": [*map(_remark, report.problems)],
    }
    return json_text(data, 2) + "\n"


def print_plan(err: Terminal, runs: Sequence[HookRun]) -> None:
    for run in runs:
        err.line(f"{shown(run.path)}:{run.line}  {masked(run.command)}")
    longest = duration(max(run.budget.ms or 0 for run in runs))
    err.paragraph(
        f"These hooks run for real, for up to {longest}, with a sample input, a placeholder key and an API that "
        "never answers. A hook that loads a key or an address of its own still uses it."
    )


def print_progress(err: Terminal, seconds: float, waiting: int) -> None:
    text = ""
    if waiting:
        text = f"{seconds:.0f} s gone, waiting for {counted(waiting, 'hook')}"
    if err.is_interactive:
        err.write(f"\r{text:<39}\r")


def _verdict(run: HookRun) -> tuple[str, str]:
    budget = f"its budget of {(run.budget.ms or 0) / 1000:g} s"
    if run.fault:
        return f"Not run. {run.fault}", ""
    if run.fits is False:
        made = counted(len(run.requests), "request")
        return f"Too long: it made {made}, and outlasted {budget}. Shorten it, or raise {run.budget.setting}.", "red"
    ended = f"it ended after {run.seconds:.1f} s with exit code {run.exit_code}"
    if run.fits:
        return f"Fits: {ended}, inside {budget}.", "green"
    cause = "other input may make it call"
    if run.exit_code:
        cause = "it may have failed before its call"
    return f"No request: {ended}. That is no proof: {cause}.", "yellow"


def print_runs(out: Terminal, runs: Sequence[HookRun]) -> None:
    for run in runs:
        out.heading(f"{shown(run.path)}:{run.line}  {masked(run.command)}")
        for number, request in enumerate(run.requests, 1):
            outcome = "gave up" if request.gave_up else "was still waiting"
            out.line(f"  attempt {number} began at {request.began:.1f} s and {outcome} after {request.seconds:.1f} s")
        verdict, style = _verdict(run)
        out.paragraph(verdict, "  ", style=style)
        for line in run.stderr:
            out.line(f"  | {line}", "dim")


def _run(run: HookRun) -> Entry:
    reason, _ = _verdict(run)
    return {
        "path": shown(run.path),
        "line": run.line,
        "command": masked(run.command),
        "budget": _limit(run.budget),
        "attempts": [{"waited_ms": round(each.seconds * 1000), "gave_up": each.gave_up} for each in run.requests],
        "elapsed_ms": round(run.seconds * 1000),
        "exit_code": run.exit_code,
        "stderr": run.stderr,
        "fits": run.fits,
        "reason": masked_message(reason),
    }


def runs_as_json(event: str, runs: Sequence[HookRun]) -> str:
    return json_text({"event": event, "hooks": [*map(_run, runs)]}, 2) + "\n"
