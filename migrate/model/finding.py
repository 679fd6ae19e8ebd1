"""What a rule says, and what a user is told."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from migrate.model.edit import Edit, FileEdit, Rewrite
from migrate.model.node import KeyPath
from migrate.model.source import Source

# A note is about something that works. `check` never shows one.
Severity = Literal["error", "warning", "note"]
Safety = Literal["safe", "unsafe"]


class Variable(NamedTuple):
    """An environment variable that the user has to set."""

    name: str
    purpose: str
    optional: bool = False
    replaces: str = ""  # The literal that it stands for; never shown.
    is_secret: bool = True
    verdict: str = "sure"  # On the literal. Unless it is surely a secret, the user may choose to share it.


class Restriction(NamedTuple):
    """Something that only a settings file can say: `tool` is denied or, with no tool, the server is off."""

    server: str
    tool: str | None = None


class NewNames(NamedTuple):
    """Servers whose new names have to reach the rules and lists that name them."""

    new_names: Mapping[str, str]
    old_names: Collection[str] = ()  # Of every server beside them, as they were.
    grants: bool = True  # Whether what was allowed moves too.


class Fix(NamedTuple):
    """Changes, and all that must come with them. They are made together or not at all."""

    edits: tuple[Edit, ...] = ()  # To an entry, by key path.
    safe: bool = True
    variables: tuple[Variable, ...] = ()
    restrictions: tuple[Restriction, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()  # To the text of the file.
    files: tuple[FileEdit, ...] = ()
    renamed: NewNames | None = None
    notes: tuple[str, ...] = ()  # Said once the change is made.
    asks: bool = False  # It is safe after all where the user is asked for its variables.


class Problem(NamedTuple):
    """A rule's verdict on a field of an entry, or on a place in a file. With a fix, `remedy` says what the fix does."""

    field: KeyPath
    message: str
    remedy: str
    fix: Fix | None = None
    severity: Severity = "error"
    fatal: bool = False  # Unless it is fixed, `convert` leaves the server out.
    offset: int = 0
    server: str | None = None

    def without_fix(self, reason: object) -> "Problem":
        return self._replace(remedy=f"{self.remedy} There is no fix, as {reason}.", fix=None) if self.fix else self


class Finding(NamedTuple):
    rule: str
    severity: Severity
    source: Source
    offset: int
    message: str
    remedy: str = ""
    server: str | None = None
    fix: Safety | None = None
    applied: bool = False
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


def fix(*edits: Edit, safe: bool = True) -> Fix:
    return Fix(edits, safe)


def rewrite(*rewrites: Rewrite, safe: bool = True) -> Fix:
    return Fix(safe=safe, rewrites=rewrites)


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
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in field).removeprefix(".")
