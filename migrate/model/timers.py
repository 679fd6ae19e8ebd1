"""Time limits, and what `migrate timeouts` finds out about them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Limit(NamedTuple):
    title: str
    ms: float | None  # None where there is no limit.
    origin: str
    setting: str = ""  # What to change for more time.


class ServerLimits(NamedTuple):
    startup: Limit
    tool_call: Limit
    first_byte: Limit
    idle: Limit
    cutoff: Limit  # The one of these that ends a call that sends nothing.


class OutputCap(NamedTuple):
    tokens: int
    origin: str
    setting: str
    warning_tokens: int


class ScriptTime(NamedTuple):
    """The longest that a script's Anthropic SDK calls can wait."""

    path: Path
    seconds: float | None  # None where it cannot be known, and infinite where nothing limits it.
    reason: str  # The arithmetic, or why there is none.
    fits: bool | None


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


class Attempt(NamedTuple):
    began: float  # Seconds after the hook started.
    seconds: float
    gave_up: bool  # Otherwise it was still waiting when the hook or its budget ended.


class HookRun(NamedTuple):
    """What `--measure` saw of one hook."""

    path: Path
    line: int
    command: str
    budget: Limit
    attempts: Sequence[Attempt] = ()
    seconds: float = 0
    exit_code: int | None = None  # None if it did not end by itself.
    stderr: Sequence[str] = ()
    fault: str = ""  # Why it was not run.

    @property
    def fits(self) -> bool | None:
        """None where the run proves nothing."""
        if self.exit_code is None and not self.fault:
            return False
        if self.attempts:
            return True
        return None


def seconds(count: float) -> str:
    return f"{count:.3f}".rstrip("0").rstrip(".") + " s"


def duration(ms: float | None) -> str:
    if ms is None:
        return "none"
    if ms >= 7_200_000:
        return f"{ms / 3_600_000:.1f}".removesuffix(".0") + " h"
    if ms > 60_000 and ms % 60_000 == 0:
        return f"{ms / 60_000:.0f} min"
    return seconds(ms / 1000)
