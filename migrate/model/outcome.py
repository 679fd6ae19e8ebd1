"""What a run found, and what it would write."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.model.edit import WriteOrder
from migrate.model.finding import Finding, Variable
from migrate.model.next_step import Message
from migrate.model.node import Entry, Json, KeyPath
from migrate.model.source import Source

PRIVATE = 0o600
EXECUTABLE = 0o755


class Change(NamedTuple):
    """One file. With no `original` it is new, and with no `content` it is deleted. `before` and `after` are shown."""

    path: Path
    before: Source | None
    after: Source | None
    original: bytes | None
    stage: WriteOrder
    binary: bytes | None = None  # The content, where there is no `after` to show.
    mode: int | None = None  # By default a file keeps its own.
    link: str = ""  # Makes the path a symbolic link to this.
    unrecorded: Sequence[KeyPath] = ()  # Values whose old text the journal must not keep.

    @property
    def content(self) -> bytes | None:
        if self.after:
            return self.after.text.encode(self.after.encoding)
        return self.binary


Status = Literal[
    "added",
    "replaced",
    "changed",
    "renamed",
    "removed",
    "outdated",
    "already there",
    "duplicate",
    "conflict",
    "disabled",
    "excluded",
    "left out",
]


class ServerResult(NamedTuple):
    """What became of one server of a source."""

    name: str
    written_name: str
    source: Source
    offset: int
    status: Status
    reason: str = ""
    target: Path | None = None  # The file that `sync` changed.


class Difference(NamedTuple):
    """One field in which two servers differ by meaning. None stands for a missing field."""

    field: KeyPath
    ours: Json
    theirs: Json
    in_secrets: bool = False  # Nothing but a literal secret differs.


class Conflict(NamedTuple):
    name: str
    ours_in: Path
    theirs_in: Path
    differences: Sequence[Difference]


class Outcome(NamedTuple):
    findings: Sequence[Finding]
    changes: Sequence[Change] = ()
    variables: Sequence[Variable] = ()
    notes: Sequence[Message] = ()
    file_count: int = 0
    clients: Mapping[Path, str] = {}  # What each source was read as.
    server_results: Sequence[ServerResult] = ()
    conflicts: Sequence[Conflict] = ()
    servers: Mapping[str, Entry] = {}  # What a conversion adds or replaces.
    replaced: Collection[str] = ()

    def count(self, severity: str) -> int:
        return sum(finding.severity == severity and not finding.applied for finding in self.findings)


Action = Literal["add", "replace", "approve", "update", "keep"]
Route = Literal["pointer", "relay", "helper"]


class ServerPlan(NamedTuple):
    """What `setup` does about one server."""

    name: str
    scope: Literal["project", "local", "user"]
    action: Action
    template: Entry  # With a reference wherever a private value goes.
    values: Mapping[str, str] = {}  # For each variable, where its value is from, such as "from .cursor/mcp.json".
    missing: Sequence[Variable] = ()  # To be asked for.
    route: Route | None = None  # How `values` and `missing` reach the server.
    needs_export: Mapping[str, Message] = {}  # Variables with no value, and why the store cannot give one.
    is_redirected: bool = False  # A stored value last went to another program or host.
    conduct: Sequence[str] = ()  # What it runs or contacts, with secrets masked.
    receiver: str = ""  # Who gets its values.

    @property
    def variables(self) -> list[str]:
        """The variables that the store gives the server, or will give it."""
        return [*self.values, *(variable.name for variable in self.missing)]
