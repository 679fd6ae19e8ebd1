"""What `migrate timeouts` found."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.model.timing import Limit, OutputCap, ServerLimits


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
        return True if self.attempts else None
