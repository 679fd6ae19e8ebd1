"""Time limits, and how they are written."""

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
