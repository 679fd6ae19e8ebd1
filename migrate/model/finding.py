"""What a rule yields, a `Problem` with its `Fix`, and what a report shows, a `Finding`."""

from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.model.edit import Edit, FileEdit, Rewrite
from migrate.model.node import KeyPath
from migrate.model.source import Source

# A note is about something that works. `check` never shows one.
Severity = Literal["error", "warning", "note"]
Safety = Literal["safe", "unsafe"]

NO_SOURCE = Source(Path(), "")


class Variable(NamedTuple):
    """An environment variable that the user has to set."""

    name: str
    purpose: str
    optional: bool = False
    replaces: str = ""  # The literal that the variable stands for; never shown.
    is_secret: bool = True
    verdict: str = "sure"  # Whether the literal is a secret: "sure", or "likely" or "unsure", which may be shared.


class Restriction(NamedTuple):
    """Something that only a settings file can say: `tool` is denied or, with no tool, the server is off."""

    server: str
    tool: str | None = None


class Fix(NamedTuple):
    """Changes, and all that must come with them. They are made together or not at all."""

    edits: tuple[Edit, ...] = ()  # To an entry, by key path.
    safe: bool = True
    variables: tuple[Variable, ...] = ()
    restrictions: tuple[Restriction, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()  # To the text of the file.
    files: tuple[FileEdit, ...] = ()
    notes: tuple[str, ...] = ()  # Said once the change is made.
    asks: bool = False  # `setup` makes this fix although it is unsafe, as it asks the user for the variables.


class Finding(NamedTuple):
    """A problem as the user is told of it. It holds nothing of the fix, which may contain a secret."""

    rule: str
    severity: Severity
    source: Source
    offset: int
    message: str
    remedy: str = ""
    server: str | None = None
    fix: Safety | None = None
    applied: bool = False
    command: str = ""  # The command of ours that `remedy` ends with, if it does.
    # Only `doctor` sets the rest. For it, `rule` is the cause and `remedy` the next step.
    stage: str = ""
    status: str = ""  # What the table says of a server that this keeps from connecting, in place of the stage.
    tentative: bool = False  # Judged without running anything, so a working connection outweighs it.
    output: tuple[str, ...] = ()  # What the server or its helper printed, masked.

    @property
    def is_error(self) -> bool:
        return self.severity == "error"

    @property
    def text(self) -> str:
        return f"{self.message} {self.remedy}".strip()


class Problem(NamedTuple):
    """A rule's verdict on a field of an entry, or on a place in a file. With a fix, `remedy` says what the fix does."""

    field: KeyPath
    message: str
    remedy: str
    fix: Fix | None = None
    severity: Severity = "error"
    fatal: bool = False  # Unless the problem is fixed, `convert` leaves the server out.
    command: str = ""  # The command of ours that `remedy` ends with, if it does.
    # Whoever runs the rule fills in those of these that the rule leaves open.
    offset: int = 0
    server: str | None = None
    rule: str = ""
    source: Source = NO_SOURCE

    @property
    def identity(self) -> Hashable:
        """What stays the same while fixes move the text around."""
        return self.source.path, self.rule, self.server, self.message

    def without_fix(self, reason: object) -> "Problem":
        if not self.fix:
            return self
        return self._replace(remedy=f"{self.remedy} There is no fix, as {reason}.", fix=None, command="")

    def as_unsafe(self) -> "Problem":
        if not self.fix:
            return self
        return self._replace(fix=self.fix._replace(safe=False))

    def finding(self, *, applied: bool = False) -> Finding:
        safety: Safety | None = None
        if self.fix:
            safety = "safe" if self.fix.safe else "unsafe"
        return Finding(
            self.rule,
            self.severity,
            self.source,
            self.offset,
            self.message,
            self.remedy,
            self.server,
            safety,
            applied,
            self.command,
        )


def fix(*edits: Edit, safe: bool = True) -> Fix:
    return Fix(edits, safe)


def rewrite(*rewrites: Rewrite, safe: bool = True) -> Fix:
    return Fix(safe=safe, rewrites=rewrites)


def fixes_of(problems: Iterable[Problem]) -> list[Fix]:
    return [problem.fix for problem in problems if problem.fix]


def problem_at(
    offset: int,
    message: str,
    remedy: str,
    fix: Fix | None = None,
    severity: Severity = "error",
    server: str | None = None,
) -> Problem:
    return Problem((), message, remedy, fix, severity, offset=offset, server=server)


def label(field: KeyPath) -> str:
    """`args[2]`, `env.TOKEN`."""
    text = ""
    for key in field:
        if isinstance(key, int):
            text += f"[{key}]"
        else:
            text += f".{key}"
    return text.removeprefix(".")
