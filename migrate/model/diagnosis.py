"""What `doctor` finds between a server's entry and its tools."""

from collections.abc import Callable, Sequence
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from migrate.model.finding import Finding
from migrate.model.source import Source

Connection = Literal["not contacted", "connected", "failed"]
Progress = Callable[[Sequence[str], int], None]  # It gets the names still awaited, and how many there were.
FAILING = "will not work"
WAITING = "waiting for approval"  # This status asks for a next step, and is no fault.
FAILED_BEFORE = "failed last time"  # The status of a failure that is known only from Claude Code's log.


class Located(Protocol):
    """Whatever points into a file: a `Position`, a finding, a setting's key or an input error."""

    @property
    def source(self) -> Source: ...

    @property
    def offset(self) -> int: ...


class Position(NamedTuple):
    source: Source
    offset: int


# For a finding that no line of a file is to blame for, such as a slow start.
NOWHERE = Position(Source(Path(), ""), 0)


class Stage(StrEnum):
    """Where Claude Code gives up on a server, in the order that it meets the stages."""

    NOT_READ = "not read"
    NOT_ALLOWED = "not allowed"
    WILL_NOT_START = "will not start"
    AUTHENTICATION = "authentication"
    NO_TOOLS = "no tools"

    def error(self, cause: str, message: str, step: str, position: Located = NOWHERE) -> Finding:
        return Finding(cause, "error", position.source, position.offset, message, step, stage=self.value)

    def warning(self, cause: str, message: str, step: str, position: Located = NOWHERE) -> Finding:
        return Finding(cause, "warning", position.source, position.offset, message, step, stage=self.value)


STAGES: list[str] = list(Stage)
NOT_READ, NOT_ALLOWED, WILL_NOT_START, AUTHENTICATION, NO_TOOLS = Stage


def located(finding: Finding, position: Located) -> Finding:
    return finding._replace(source=position.source, offset=position.offset)


def rank(finding: Finding) -> tuple[bool, bool, int]:
    """Errors come first, then a logged failure, then the notes. Each kind is in the order of the stages."""
    is_note = not finding.is_error and finding.status != FAILED_BEFORE
    return not finding.is_error, is_note, STAGES.index(finding.stage)


def as_warning(finding: Finding) -> Finding:
    return finding._replace(severity="warning")


def error_if(condition: bool, finding: Finding) -> Finding:
    """The finding as an error if the condition holds, and otherwise as a warning."""
    return finding._replace(severity="error" if condition else "warning")


class LastStart(NamedTuple):
    """Claude Code's own last attempt to connect, as it logged it."""

    time: datetime
    directory: str
    connected: bool


class Diagnosis(NamedTuple):
    name: str
    scope: str | None  # None for an entry in a file that belongs to no scope.
    transport: str | None
    position: Located
    findings: tuple[Finding, ...]  # In the order of `rank`.
    connection: Connection = "not contacted"
    tools: tuple[str, ...] | None = None
    startup_ms: int | None = None
    plugin: str | None = None
    # All that the server listed, unmasked. They are for deny rules, and never shown.
    listed_tools: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()  # What ran and what was answered, in masked sentences.
    last_start: LastStart | None = None

    @property
    def first_error(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.is_error), None)

    @property
    def fault(self) -> Finding | None:
        """What would still stop the server once it is approved."""
        return next((finding for finding in self.findings if finding.is_error and finding.status != WAITING), None)

    @property
    def state(self) -> str:
        if self.fault:
            return FAILED_BEFORE if self.fault.status == FAILED_BEFORE else FAILING
        if self.startup_ms is not None and not self.first_error:
            return "connected"
        return next((finding.status for finding in self.findings if finding.status), "not contacted")


class DoctorReport(NamedTuple):
    servers: list[Diagnosis]
    files: list[Finding]
    startup_limit_ms: int

    @property
    def failed(self) -> bool:
        return any(server.first_error for server in self.servers) or any(finding.is_error for finding in self.files)
