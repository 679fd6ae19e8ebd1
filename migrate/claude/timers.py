"""The timers that Claude Code runs on a server, and how variables set them.

From the weakest to the strongest, a variable comes from the shell, and from `env` in `~/.claude.json`, the user's
settings, the project's settings, its local settings and managed settings.

An entry's `timeout` raises all three limits on a call, while `MCP_TOOL_TIMEOUT` leaves the idle limit where it was.
Under 1000, the variables are rounded up to a second, but an entry's `timeout` is ignored. A server that misses one of
the session's waits goes on connecting. conformance/README.md says which of these facts were measured.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from migrate.claude.entries import MIN_TIMEOUT_MS
from migrate.claude.variables import (
    BACKGROUND,
    BATCH,
    FIRST_TURN,
    IDLE,
    NONBLOCKING,
    OUTPUT,
    STARTUP,
    TOOL_CALL,
)
from migrate.model.node import Entry, Json
from migrate.model.patterns import lazy
from migrate.model.server import is_remote
from migrate.model.timers import Limit, OutputCap, ServerLimits, duration

ZERO_TURNS_OFF = (IDLE, FIRST_TURN, BACKGROUND)

_DEFAULT_STARTUP_MS = 30_000
MAX_MS = 2**31 - 1
FIRST_BYTE_MS = 60_000
_IDLE_CHECK_MS = 30_000
DEFAULT = "default"
_OWN = "the entry's `timeout`"
_NUMBER = lazy(r"\s*(\d{1,3}(?:[_, ]\d{3})+|\d+(?:\.\d+)?(?:e\+?\d+)?)\s*+(?:ms)?\s*", re.ASCII | re.IGNORECASE)


class Layer(NamedTuple):
    """The shell's variables, or one settings file's `env`."""

    origin: str
    env: Mapping[str, Json]
    is_project: bool = False


def number(value: Json) -> int | None:
    """A variable's value. `6e4`, `60_000` and `60000ms` are numbers; `60s` is not."""
    match = _NUMBER.fullmatch(str(value))
    if not match:
        return None
    digits = re.sub("[_, ]", "", match[1])
    return int(min(float(digits), MAX_MS))


def is_positive(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and value > 0


def connection_retries(entry: Entry) -> tuple[int, int]:
    """How often Claude Code retries at start-up, and after a lost connection. No timer changes either number."""
    if _is_http(entry):
        return 3, 5
    if is_remote(entry):
        return 0, 5
    return 0, 0


def _is_http(entry: Entry) -> bool:
    return is_remote(entry) and entry.get("type") != "ws"


def _own_timeout(entry: Entry) -> float:
    """0 if the entry has no `timeout` that Claude Code uses."""
    timeout: float = entry.get("timeout", 0)
    if is_positive(timeout) and timeout >= MIN_TIMEOUT_MS:
        return min(timeout, MAX_MS)
    return 0


def _first_byte(entry: Entry, tool_call: Limit, startup: Limit) -> Limit:
    """Either of the other two limits raises this one, once it is set."""
    if not _is_http(entry):
        return Limit("first byte", None, "only for HTTP and SSE")
    limits = [Limit("", FIRST_BYTE_MS, DEFAULT)]
    limits += [limit for limit in (tool_call, startup) if limit.origin != DEFAULT]
    highest = max(limits, key=lambda limit: limit.ms or 0)
    return highest._replace(title="first byte", setting=tool_call.setting)


def _as_noticed(idle: Limit) -> Limit:
    """Claude Code looks for silence only now and then."""
    if not idle.ms or idle.ms % _IDLE_CHECK_MS == 0:
        return idle
    ms = math.ceil(idle.ms / _IDLE_CHECK_MS) * _IDLE_CHECK_MS
    return idle._replace(ms=ms, origin=f"{idle.origin}, checked every {duration(_IDLE_CHECK_MS)}")


class Timers:
    """The limits that follow from layers of variables, given from the weakest to the strongest."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers

    def variable(self, name: str, title: str, default: float | None, least: int = 0) -> Limit:
        unset = Limit(title, default, DEFAULT, name)
        limit = unset
        for layer in self.layers:
            if name not in layer.env:
                continue
            if layer.is_project and self.refuses_from_project(name, layer.env[name]):
                continue
            value = number(layer.env[name])
            origin = f"{name} in {layer.origin}"
            if value is None or (value == 0 and name not in ZERO_TURNS_OFF):
                limit = unset
            elif 0 < value < least:
                limit = Limit(title, least, f"{origin}, rounded up", name)
            else:
                limit = Limit(title, value or None, origin, name)
        return limit

    def refuses_from_project(self, name: str, value: Json) -> bool:
        """A project can give servers more time to connect, never less, and has no say in the first turn's wait."""
        if name == STARTUP:
            return (number(value) or _DEFAULT_STARTUP_MS) < (self.without_project().startup().ms or 0)
        return name == FIRST_TURN

    def without_project(self) -> "Timers":
        return Timers([layer for layer in self.layers if not layer.is_project])

    def startup(self) -> Limit:
        return self.variable(STARTUP, "start-up", _DEFAULT_STARTUP_MS)

    def tool_call(self) -> Limit:
        return self.variable(TOOL_CALL, "tool call", 100_000_000, MIN_TIMEOUT_MS)

    def of_server(self, entry: Entry) -> ServerLimits:
        startup = self.startup()
        tool_call = self.tool_call()._replace(setting=f"{_OWN} or {TOOL_CALL}")
        own_ms = _own_timeout(entry)
        if own_ms:
            tool_call = Limit(tool_call.title, own_ms, _OWN, _OWN)
        first_byte = _first_byte(entry, tool_call, startup)
        idle = self._idle(entry, tool_call)
        # The tool-call limit wins a tie, as the others then follow it.
        cutoff = min(tool_call, first_byte, _as_noticed(idle), key=lambda limit: limit.ms or math.inf)
        return ServerLimits(startup, tool_call, first_byte, idle, cutoff)

    def _idle(self, entry: Entry, tool_call: Limit) -> Limit:
        default = 300_000 if is_remote(entry) else 1_800_000
        idle = self.variable(IDLE, "idle", default, MIN_TIMEOUT_MS)
        if idle.ms and idle.ms < _own_timeout(entry):
            return tool_call._replace(title=idle.title, origin=f"raised to {_OWN}")
        if idle.ms and tool_call.ms and idle.ms > tool_call.ms:
            return tool_call._replace(title=idle.title, origin="capped at the tool-call limit")
        return idle._replace(setting=f"{_OWN} or {IDLE}")

    def blocks_startup(self, entries: Iterable[Entry]) -> bool:
        switch = [layer.env[NONBLOCKING] for layer in self.layers if NONBLOCKING in layer.env]
        is_blocking = bool(switch) and str(switch[-1]).strip().lower() in ("0", "false", "no", "off")
        return is_blocking or any(entry.get("alwaysLoad") is True for entry in entries)

    def of_session(self, entries: Iterable[Entry]) -> dict[str, Limit]:
        """The session's own waits, none of which ends a call."""
        batch = self.variable(BATCH, "launch wait", 5000)
        if not self.blocks_startup(entries):
            batch = batch._replace(ms=None, origin=f"no server has `alwaysLoad`, and {NONBLOCKING} is not 0")
        first_turn = self.variable(FIRST_TURN, "-p wait", 2000)
        if first_turn.origin == DEFAULT:
            first_turn = first_turn._replace(origin=f"{DEFAULT}; the start-up limit with --mcp-config")
        background = self.variable(BACKGROUND, "background", 120_000)
        return {"connect_wait": batch, "first_turn_wait": first_turn, "background_after": background}

    def output_cap(self) -> OutputCap:
        cap = self.variable(OUTPUT, "", 25_000)
        return OutputCap(int(cap.ms or 0), cap.origin, OUTPUT, 10_000)
