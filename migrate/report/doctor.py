"""`doctor`'s table, its JSON and its progress line."""

import re
from collections import Counter
from collections.abc import Sequence
from unicodedata import east_asian_width

from migrate.model.diagnosis import FAILING, STAGES, WAITING, Checkup, Diagnosis, Obstacle, Position
from migrate.model.node import Json
from migrate.model.text import counted, json_text, listed, shown
from migrate.model.timers import duration
from migrate.report.terminal import Terminal, safe
from migrate.secrets.mask import masked_message

_OTHER_COLUMNS = len("  project  TRANSPORT  ")
_MARGIN = " " * 9

# Servers, each with its obstacle. All have one cause and one next step.
Group = list[tuple[str, Obstacle]]


def _result(server: Diagnosis, limit_ms: int) -> tuple[str, str]:
    if fault := server.fault:
        return fault.stage, "red"
    if server.startup_ms is None:
        return server.state, "yellow" if server.state == WAITING else ""
    tools = counted(len(server.tools or ()), "tool")
    return f"connected, {tools}, {server.startup_ms / 1000:.1f} s of {duration(limit_ms)}", "green"


def _columns(text: str) -> int:
    return sum(2 if east_asian_width(char) in "WF" else 1 for char in text)


def _print_rows(out: Terminal, checkup: Checkup) -> None:
    results = [_result(server, checkup.startup_limit_ms) for server in checkup.servers]
    room = out.width - _OTHER_COLUMNS - max(len(result) for result, _ in results) - 1
    width = max([6, *(size for server in checkup.servers if (size := _columns(safe(server.name))) <= room)])
    out.line(f"{'SERVER':<{width}}  SCOPE    TRANSPORT  RESULT", "bold")
    for server, (result, style) in zip(checkup.servers, results, strict=True):
        name = safe(server.name)
        cells = f"{server.scope or '-':<7}  {server.transport or '-':<9}  {out.paint(result, style)}"
        gap = " " * (width - _columns(name)) if _columns(name) <= width else "\n" + " " * width
        out.write(f"{out.paint(name, 'bold')}{gap}  {cells}\n")


def _groups(servers: list[Diagnosis]) -> list[Group]:
    """Faults by stage, then notes, then the wait for approval; one cause stays together."""
    groups: dict[tuple[int, int, str], dict[str, Group]] = {}
    for server in servers:
        for one in server.obstacles:
            kind = (2, 0, "") if one.verdict == WAITING else (not one.fatal, STAGES.index(one.stage), one.cause)
            groups.setdefault(kind, {}).setdefault(one.next_step, []).append((server.name, one))
    return [group for kind in sorted(groups, key=lambda kind: kind[:2]) for group in groups[kind].values()]


def _print_labelled(out: Terminal, label: str, text: str, style: str = "") -> None:
    # A command stays on one line, to be copied. `safe` has left no NUL in the text.
    text = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), safe(text))
    for line in out.wrapped(text, out.width - len(_MARGIN)) if out.is_interactive else [text]:
        out.write(f"  {label}".ljust(len(_MARGIN)) + out.paint(line.replace("\0", " "), style) + "\n")
        label = ""


def _print_group(out: Terminal, group: Group) -> None:
    names, first = dict.fromkeys(name for name, _ in group), group[0][1]
    is_waiting = first.verdict == WAITING
    heading = WAITING if is_waiting else first.stage if first.fatal else first.verdict or "note"
    out.paragraph(f"{listed(names, 40)}: {heading}", style="bold")
    said: dict[tuple[str, tuple[str, ...]], dict[str, None]] = {}
    for name, one in group:
        said.setdefault((one.message, one.output), {})[name] = None
    for index, ((message, output), whose) in enumerate(said.items()):
        message = message if len(whose) == len(names) else f"{listed(whose)}: {message}"
        _print_labelled(out, "" if index else "Why" if first.fatal or is_waiting else "Note", message)
        for line in output:
            out.line(f"{_MARGIN}| {line.expandtabs(4)}", "dim")  # Not wrapped: a traceback has to keep its lines.
    lines: dict[str, dict[str, None]] = {}
    for source, offset in (one.position for _, one in group if one.position and not is_waiting):
        lines.setdefault(shown(source.path), {})[str(source.position(offset)[0])] = None
    for index, (path, numbers) in enumerate(lines.items()):
        _print_labelled(out, "" if index else "Where", f"{path}:{listed(numbers)}", "dim")
    _print_labelled(out, "Next", first.next_step, "cyan")


def print_table(out: Terminal, checkup: Checkup) -> None:
    """The whole table, then the details."""
    if checkup.servers:
        _print_rows(out, checkup)
    files = [[(shown(one.position.source.path) if one.position else "", one)] for one in checkup.files]
    ignored, remarks = ([group for group in files if group[0][1].fatal == fatal] for fatal in (True, False))
    groups = [*ignored, *_groups(checkup.servers)]
    at = len(groups) - bool(groups and groups[-1][0][1].verdict == WAITING)
    for index, group in enumerate([*groups[:at], *remarks, *groups[at:]]):
        if index or checkup.servers:
            out.line()
        _print_group(out, group)
    if out.is_interactive and (checkup.servers or checkup.files):
        out.line()  # The tally follows.


def tally(checkup: Checkup, *, connected: bool) -> str:
    if not checkup.servers:
        hint = "" if checkup.files else " To bring some over from a file, run: migrate convert FILE"
        return f"Claude Code finds no server from here.{hint}"
    counts = Counter(server.state for server in checkup.servers)
    parts = ", ".join(f"{counts[state]} {state}" for state in sorted(counts, key=lambda state: state != FAILING))
    advice = " To try them, run: migrate doctor --connect" if counts["not contacted"] and not connected else ""
    return f"{counted(len(checkup.servers), 'server')}: {parts}.{advice}"


def _position_data(position: Position | None) -> Json:
    line = position and position.source.position(position.offset)[0]
    return {"path": position and shown(position.source.path), "line": line}


def _obstacle_data(obstacle: Obstacle) -> Json:
    return {
        "stage": obstacle.stage,
        "cause": obstacle.cause,
        "severity": "error" if obstacle.fatal else "warning",
        "message": masked_message(obstacle.message),
        "next_step": masked_message(obstacle.next_step),
        **_position_data(obstacle.position),
        "output": obstacle.output,
    }


def as_json(checkup: Checkup) -> str:
    servers = [
        {
            "name": masked_message(server.name),
            "scope": server.scope,
            "plugin": server.plugin,
            "transport": server.transport,
            **_position_data(server.position),
            "stage": server.blocker and server.blocker.stage,
            "connection": server.connection,
            "startup_ms": server.startup_ms,
            "tools": server.tools,
            "problems": list(map(_obstacle_data, server.obstacles)),
        }
        for server in checkup.servers
    ]
    files = list(map(_obstacle_data, checkup.files))
    return json_text({"servers": servers, "files": files, "startup_limit_ms": checkup.startup_limit_ms}, 2) + "\n"


class ProgressLine:
    """Redraws one line on a terminal. A log gets a single line, at the start."""

    def __init__(self, err: Terminal) -> None:
        self.err = err

    def __call__(self, waiting: Sequence[str], total: int) -> None:
        if self.err.is_interactive:
            text = safe(f"Connecting, {total - len(waiting)} of {total} done. Waiting for {listed(waiting)}")
            room = self.err.width - 1
            text = text[: room - (_columns(text[:room]) - len(text[:room]))] if waiting else ""
            self.err.write(f"\r{text}{' ' * (room - _columns(text))}\r")
        elif len(waiting) == total:
            self.err.line(f"Connecting to {counted(total, 'server')}...")
