"""Each client's timeouts. Claude Code's `timeout` limits only tool calls; one variable limits every start-up."""

import math
from typing import Literal, NamedTuple

from migrate.claude.entries import MIN_TIMEOUT_MS
from migrate.claude.timers import FIRST_BYTE_MS, MAX_MS, Timers, is_positive
from migrate.claude.variables import STARTUP
from migrate.clients.config import Config, ImportedServer
from migrate.clients.fields.row import ExportedServer, Field
from migrate.model.finding import Severity
from migrate.model.node import Entry, Json
from migrate.model.rule_name import CLIENT_TIMEOUT
from migrate.model.timers import duration

SECONDS = 1000
_CLAUDE_STARTUP_MS = Timers([]).startup().ms or 0


class Timer(NamedTuple):
    field: str
    limits: Literal["calls", "start-up", "both"]
    unit_ms: int = 1
    default: int | None = None  # In the field's unit. Clients write their default out, so it draws no remark.
    shared_setting: tuple[str, ...] = ()  # Applies to each entry that lacks the field. Such a timer is only read.
    most: float = math.inf  # The client takes no more seconds than this, so a larger number is milliseconds.


class Timeouts(Field):
    """Of two timers that limit the same thing, the first decides. The last that limits calls is the one written."""

    def __init__(self, *timers: Timer) -> None:
        super().__init__(timers[0].field)
        self.timers = timers
        self._written: Timer | None = None
        for timer in timers:
            if timer.limits != "start-up" and not timer.shared_setting:
                self._written = timer

    def read(self, config: Config) -> None:
        for server in config.servers:
            deciding = {}
            for timer in reversed(self.timers):
                value = _take_number(timer, server, config)
                if value is not None:
                    deciding[timer.limits] = (timer, value)
            for timer, value in deciding.values():
                _convert(timer, value, server, config.title)

    def implied(self, entry: Entry) -> Entry:
        timer = self._written
        if not timer or timer.limits != "both":
            return {}
        if value := _number(entry.get(timer.field)):
            return {"timeout": round(value * timer.unit_ms)}
        return {}

    def write(self, server: ExportedServer) -> None:
        timer = self._written
        if not timer:
            return
        if timer.limits == "both":
            _drop_if_too_short_to_start(server)
        ms = server.take("timeout")
        if not ms:
            return
        if ms % timer.unit_ms:
            server.put(timer.field, ms / timer.unit_ms)
        else:
            server.put(timer.field, ms // timer.unit_ms)


class CallAndStartTimeout(Field):
    """Claude Code's own `timeout`, in a client that limits the start with it too."""

    def write(self, server: ExportedServer) -> None:
        _drop_if_too_short_to_start(server)
        server.put(self.key, server.take("timeout"))


def _drop_if_too_short_to_start(server: ExportedServer) -> None:
    """Drops a `timeout` that is below both Claude Code's limit for a start and the client's present `timeout`."""
    enough = min(_CLAUDE_STARTUP_MS, _number(server.old_entry.get("timeout")) or math.inf)
    if server.unwritten.get("timeout", enough) < enough:
        limit = duration(server.take("timeout"))
        server.lacks(("timeout",), "detail", f"would limit the start to {limit} too, so it gets no `timeout`")


def _take_number(timer: Timer, server: ImportedServer, config: Config) -> float | None:
    """Removes the field and gives its number. What is no number stays, for the rules to report."""
    if timer.field in server.entry:
        value = _number(server.entry[timer.field])
        if value is not None:
            del server.entry[timer.field]
        return value
    if timer.shared_setting:
        value = _number(config.setting(*timer.shared_setting))
        if value != timer.default:
            return value
    return None


def _number(value: Json) -> float | None:
    if isinstance(value, str) and value.strip().isdecimal():
        value = float(value)
    if is_positive(value):
        return min(value, MAX_MS)
    return None


def _convert(timer: Timer, value: float, server: ImportedServer, title: str) -> None:
    unit_ms = timer.unit_ms
    if value > timer.most:
        unit_ms = 1
    ms = min(round(value * unit_ms), MAX_MS)
    field = timer.field
    if timer.shared_setting and field not in server.original.entry:
        field = ".".join(timer.shared_setting)

    def say(message: str, remedy: str, severity: Severity = "note") -> None:
        if value != timer.default:
            server.say((timer.field,), message, remedy, severity, CLIENT_TIMEOUT)

    # A number chosen with start-up in mind is carried only where it gives a call more time, never less.
    if timer.limits == "calls" or (timer.limits == "both" and ms > FIRST_BYTE_MS):
        server.entry["timeout"] = max(ms, MIN_TIMEOUT_MS)
        if unit_ms != timer.unit_ms:
            say(f"`{field}` is more seconds than {title} allows.", "It is read as milliseconds.", "warning")
        elif unit_ms != 1 or field != "timeout":
            message = f"{title}'s `{field}` gives a tool call {duration(ms)}."
            say(message, f'In Claude Code that is "timeout": {server.entry["timeout"]}.')
    if timer.limits != "calls":
        message = f"{title}'s `{field}` gives the server {duration(ms)} to start."
        allowed = f"Claude Code gives every server {duration(_CLAUDE_STARTUP_MS)}"
        if ms > _CLAUDE_STARTUP_MS:
            say(message, f"{allowed}; if this one needs longer, set {STARTUP}={ms}.", "warning")
        else:
            say(message, f"{allowed}, so it is left out.")
