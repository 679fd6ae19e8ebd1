"""`doctor`'s table, its JSON and its progress line."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from unicodedata import east_asian_width

from migrate.model.diagnosis import FAILED_BEFORE, FAILING, NOWHERE, WAITING, Diagnosis, DoctorReport, Located, rank
from migrate.model.finding import Finding
from migrate.model.next_step import Message, NextStep
from migrate.model.node import Json
from migrate.model.text import counted, json_text, listed, shown
from migrate.model.timers import duration
from migrate.report.terminal import Terminal, safe
from migrate.secrets.mask import masked_message

_OTHER_COLUMNS = len("  project  TRANSPORT  ")
_MARGIN = " " * 9

# Findings that are printed as one paragraph, each with the name of its server or file. They share a next step.
_Group = list[tuple[str, Finding]]


def print_table(out: Terminal, report: DoctorReport) -> None:
    """The whole table, then the details."""
    if report.servers:
        _print_rows(out, report)
    unshown_evidence = {server.name: server.evidence for server in report.servers}
    for index, group in enumerate(_groups(report)):
        if index or report.servers:
            out.line()
        _print_group(out, group, unshown_evidence)
    if out.is_interactive and (report.servers or report.files):
        out.line()  # The tally follows.


def _print_rows(out: Terminal, report: DoctorReport) -> None:
    results = [_result(server, report.startup_limit_ms) for server in report.servers]
    room = out.width - _OTHER_COLUMNS - max(len(result) for result, _ in results) - 1
    name_widths = [_columns(safe(server.name)) for server in report.servers]
    width = max([len("SERVER"), *(size for size in name_widths if size <= room)])
    out.line(f"{'SERVER':<{width}}  SCOPE    TRANSPORT  RESULT", "bold")
    for server, name_width, (result, style) in zip(report.servers, name_widths, results, strict=True):
        padding = " " * (width - name_width)
        if name_width > width:  # A long name gets a line of its own.
            padding = "\n" + " " * width
        cells = f"{server.scope or '-':<7}  {server.transport or '-':<9}  {out.paint(result, style)}"
        out.write(f"{out.paint(safe(server.name), 'bold')}{padding}  {cells}\n")


def _result(server: Diagnosis, limit_ms: int) -> tuple[str, str]:
    """The text of the RESULT column, and its style."""
    if server.state == FAILED_BEFORE:
        return FAILED_BEFORE, "red" if server.fault else "yellow"
    if server.fault:
        return server.fault.stage, "red"
    if server.startup_ms is not None:
        tools = counted(len(server.tools or ()), "tool")
        return f"connected, {tools}, {server.startup_ms / 1000:.1f} s of {duration(limit_ms)}", "green"
    if server.state == WAITING:
        return WAITING, "yellow"
    if server.state == "not contacted" and server.last_start and server.last_start.connected:
        return f"last connected {server.last_start.time:%Y-%m-%d %H:%M}", ""
    return server.state, ""


def _columns(text: str) -> int:
    return len(text) + sum(east_asian_width(char) in "WF" for char in text)


def _groups(report: DoctorReport) -> list[_Group]:
    """Errors in files, the servers' findings, warnings about files, and last the wait for approval."""
    by_cause: dict[tuple[tuple[bool, bool, int], str], dict[str, _Group]] = {}
    waiting: dict[str, _Group] = {}
    for server in report.servers:
        for finding in server.findings:
            by_step = waiting
            if finding.status != WAITING:
                by_step = by_cause.setdefault((rank(finding), finding.rule), {})
            by_step.setdefault(finding.remedy, []).append((server.name, finding))
    groups = [[(shown(finding.source.path), finding)] for finding in report.files if finding.is_error]
    # One cause stays together.
    for key in sorted(by_cause, key=lambda key: key[0]):
        groups += by_cause[key].values()
    groups += [[(shown(finding.source.path), finding)] for finding in report.files if not finding.is_error]
    return [*groups, *waiting.values()]


def _print_group(out: Terminal, group: _Group, unshown_evidence: dict[str, tuple[str, ...]]) -> None:
    names = dict.fromkeys(name for name, _ in group)
    first = group[0][1]
    is_waiting = first.status == WAITING
    label = "Why"
    if is_waiting:
        heading = WAITING
    elif first.is_error:
        heading = first.stage
    else:
        heading = first.status or "note"
        label = "Note"
    out.paragraph(f"{listed(names, 40)}: {heading}", style="bold")
    if not is_waiting:
        _print_labelled(out, "Seen", _take_evidence(names, unshown_evidence))

    names_by_message: dict[tuple[str, tuple[str, ...]], dict[str, None]] = {}
    for name, finding in group:
        names_by_message.setdefault((finding.message, finding.output), {})[name] = None
    for (message, output), whose in names_by_message.items():
        if len(whose) < len(names):
            message = f"{listed(whose)}: {message}"
        _print_labelled(out, label, [message])
        label = ""
        if len(output) == 1 and output[0].strip().rstrip(".") in message:
            continue
        for line in output:
            out.line(f"{_MARGIN}| {line.expandtabs(4)}", "dim")  # Not wrapped: a traceback has to keep its lines.
    if not is_waiting:
        _print_labelled(out, "Where", _places(group), "dim")
    _print_labelled(out, "Next", [first.remedy], "cyan")


def _take_evidence(names: Collection[str], unshown: dict[str, tuple[str, ...]]) -> Iterator[str]:
    """A server's evidence comes once, ahead of the first thing that is said of it."""
    for name in names:
        for sentence in unshown.pop(name, ()):
            if len(names) > 1:
                sentence = f"{name}: {sentence}"
            yield sentence


def _places(group: _Group) -> list[str]:
    """Each file that the findings point into, with its lines."""
    lines_by_path: dict[str, dict[str, None]] = {}
    for _, finding in group:
        where = _position_data(finding)
        if where["path"] is not None:
            lines_by_path.setdefault(where["path"], {})[str(where["line"])] = None
    return [f"{path}:{listed(lines)}" for path, lines in lines_by_path.items()]


def _print_labelled(out: Terminal, label: str, texts: Iterable[str], style: str = "") -> None:
    """Only the first line has the label in its margin."""
    for text in texts:
        # A command stays on one line, to be copied. `safe` has left no NUL in the text.
        text = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), safe(text))
        lines = [text]
        if out.is_interactive:
            lines = out.wrapped(text, out.width - len(_MARGIN))
        for line in lines:
            out.write(f"  {label}".ljust(len(_MARGIN)) + out.paint(line.replace("\0", " "), style) + "\n")
            label = ""


def tally(report: DoctorReport, *, connected: bool) -> Message:
    if not report.servers:
        text = "Claude Code finds no server from here."
        if report.files:
            return text
        return NextStep(f"{text} To bring some over from a file, run", "migrate convert FILE")
    counts = Counter(server.state for server in report.servers)
    parts = ", ".join(f"{counts[state]} {state}" for state in sorted(counts, key=lambda state: state != FAILING))
    text = f"{counted(len(report.servers), 'server')}: {parts}."
    if (counts["not contacted"] or counts[FAILED_BEFORE]) and not connected:
        return NextStep(f"{text} To try them, run", "migrate doctor --connect")
    return text


def _position_data(position: Located) -> Json:
    if position.source is NOWHERE.source:
        return {"path": None, "line": None}
    return {"path": shown(position.source.path), "line": position.source.position(position.offset)[0]}


def _finding_data(finding: Finding) -> Json:
    return {
        "stage": finding.stage,
        "cause": finding.rule,
        "severity": "error" if finding.is_error else "warning",
        "message": masked_message(finding.message),
        "next_step": masked_message(finding.remedy),
        **_position_data(finding),
        "output": finding.output,
    }


def _last_start_data(server: Diagnosis) -> Json:
    start = server.last_start
    if not start:
        return None
    return {
        "time": start.time.isoformat(timespec="seconds"),
        "directory": start.directory,
        "connected": start.connected,
    }


def as_json(report: DoctorReport) -> str:
    servers = [
        {
            "name": masked_message(server.name),
            "scope": server.scope,
            "plugin": server.plugin,
            "transport": server.transport,
            **_position_data(server.position),
            "stage": server.first_error and server.first_error.stage,
            "connection": server.connection,
            "startup_ms": server.startup_ms,
            "tools": server.tools,
            "last_start": _last_start_data(server),
            "evidence": list(map(masked_message, server.evidence)),
            "problems": list(map(_finding_data, server.findings)),
        }
        for server in report.servers
    ]
    files = list(map(_finding_data, report.files))
    return json_text({"servers": servers, "files": files, "startup_limit_ms": report.startup_limit_ms}, 2) + "\n"


class ProgressLine:
    """Redraws one line on a terminal. A log gets a single line, at the start."""

    def __init__(self, err: Terminal) -> None:
        self.err = err

    def __call__(self, waiting: Sequence[str], total: int) -> None:
        if self.err.is_interactive:
            room = self.err.width - 1
            text = ""
            if waiting:
                text = safe(f"Connecting, {total - len(waiting)} of {total} done. Waiting for {listed(waiting)}")[:room]
                wide_characters = _columns(text) - len(text)
                text = text[: room - wide_characters]
            self.err.write(f"\r{text}{' ' * (room - _columns(text))}\r")
        elif len(waiting) == total:
            self.err.line(f"Connecting to {counted(total, 'server')}...")
