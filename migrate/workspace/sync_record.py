"""The record of what Claude Code's servers and each client's file last agreed on. It is a stored format.

A project's shared files have theirs in `.migrate.lock`. Ignored and user-level files have one in the state directory.
So does a file that git does not track yet, as a teammate may have another of that name. The lock looks like this:

    version = 1
    # "db" in ".cursor/mcp.json"
    {"server": "db", "file": ".cursor/mcp.json", "claude": ["70c584e9 args", ...], "client": ["70c584e9 args", ...]}
    # end of "db" in ".cursor/mcp.json"

Each side has a fingerprint of each field's meaning. The field `runs` is the URL or the program, by which a rename is
known. Secrets and unshared unsure values are taken out first, so the file holds no secret and no hash of one.

The record knows states, and not their order: an edit that is taken back before a sync is no edit. A file with conflict
markers, a damaged line or a later version is refused.
"""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.changes.state import state_directory
from migrate.claude.places import PROJECT_FILE, Scope, state_file
from migrate.model.edit import WriteOrder
from migrate.model.machine import Machine
from migrate.model.source import InputError, Source
from migrate.model.text import shown
from migrate.workspace.git import is_ignored
from migrate.workspace.workspace import Workspace

LOCK_FILE = ".migrate.lock"
VERSION = 1
UNKNOWN = "?"  # In the place of a fingerprint. It equals none, so the field counts as changed.

_HEADING = "# What Claude Code's MCP servers and each client's last agreed on. `migrate sync` writes this file."
_CONFLICT_MARKERS = ("<<<<<<<", "|||||||", "=======", ">>>>>>>")
_MERGE_RULE = f"{LOCK_FILE} merge=union"

Fingerprints = dict[str, str]  # By the name of a field, such as `args` or `env.MODE`.


class Agreement(NamedTuple):
    """One server, as Claude Code and one client had it. A side that lacked the server has no fingerprints."""

    claude: Fingerprints = {}  # noqa: RUF012
    client: Fingerprints = {}  # noqa: RUF012

    @property
    def both_had_it(self) -> bool:
        return bool(self.claude and self.client)

    @property
    def is_unknown(self) -> bool:
        """Whether it says only that both had the server, so that any difference is a conflict."""
        return {*self.claude.values(), *self.client.values()} == {UNKNOWN}

    def updated(self, new: "Agreement", fields: Collection[str]) -> "Agreement":
        """The same agreement, with these fields as `new` has them."""
        sides = []
        for before, after in zip(self, new, strict=True):
            kept = {field: value for field, value in before.items() if field not in fields}
            sides.append(kept | {field: value for field, value in after.items() if field in fields})
        return Agreement(*sides)


def by_side(agreements: dict[str, Agreement]) -> tuple[dict[str, Fingerprints], dict[str, Fingerprints]]:
    """Claude Code's recorded servers, and the client's."""
    claude = {name: agreement.claude for name, agreement in agreements.items()}
    client = {name: agreement.client for name, agreement in agreements.items()}
    return claude, client


def is_private(path: Path, root: Path) -> bool:
    """Whether git ignores the file, or a link leads from it to one that the project does not share."""
    real = Path(os.path.realpath(path))
    if is_ignored(path) or not real.is_relative_to(os.path.realpath(root)):
        return True
    return real != path and is_ignored(real)


class RecordFile:
    """One file of agreements, by the client's file and then by server."""

    def __init__(self, workspace: Workspace, path: Path) -> None:
        self.path = path
        self._files = workspace.files
        self.exists = self._files.exists(path)
        self._source = self._files.read_or_empty(path)
        self._stored: dict[tuple[str, str], Agreement] = {}
        for key, agreement in _parse(self._source):
            self._stored[key] = _merged(self._stored.get(key, agreement), agreement)
        self.by_file: dict[str, dict[str, Agreement]] = {}
        for (server, file), agreement in self._stored.items():
            self.by_file.setdefault(file, {})[server] = Agreement(*map(dict, agreement))

    def stored_for(self, server: str) -> list[Agreement]:
        """The server's agreements with every client, as the file has them."""
        return [agreement for (name, _), agreement in self._stored.items() if name == server]

    def _current(self) -> dict[tuple[str, str], Agreement]:
        """A line never moves and never goes, or git would take that for a change of its neighbours."""
        keys = list(self._stored)
        for file, agreements in self.by_file.items():
            for server, agreement in agreements.items():
                if any(agreement) and (server, file) not in self._stored:
                    later = (index for index, key in enumerate(keys) if key > (server, file))
                    keys.insert(next(later, len(keys)), (server, file))
        return {(server, file): self.by_file[file].get(server, Agreement()) for server, file in keys}

    @property
    def is_behind(self) -> bool:
        """Whether the file says something that no longer holds. A server that it lacks misleads no later run."""
        for (server, file), then in self._stored.items():
            now = self.by_file[file].get(server)
            if not (now and then.both_had_it):
                continue
            for before, after in zip(then, now, strict=True):
                if any(before.get(field) not in (after.get(field), UNKNOWN) for field in before | after):
                    return True
        return False

    def save(self) -> bool:
        """Drafts the file, to be written after the files that it describes. Returns whether it changes."""
        current = self._current()
        if current == self._stored:
            return False
        lines = [_HEADING, f"version = {VERSION}"]
        for (server, file), agreement in current.items():
            lines += _lines(server, file, agreement)
        newline = self._source.newline
        self._files.write(self._source.with_text(newline.join(lines) + newline), WriteOrder.REMOVAL)
        return True


class Records:
    """The shared record and this user's own, for the project's servers or for the user's."""

    def __init__(self, workspace: Workspace, scope: Scope) -> None:
        self._workspace = workspace
        self._root = workspace.root
        self._is_user = scope == "user"
        self.claude_file = self._root / PROJECT_FILE
        if self._is_user:
            self.claude_file = state_file(workspace.machine)
        self.own = self.shared = RecordFile(workspace, _own_record_file(self.claude_file, workspace.machine))
        if not self._is_user:
            self.shared = RecordFile(workspace, self._root / LOCK_FILE)

    @property
    def exist(self) -> bool:
        return self.shared.exists or self.own.exists

    @cached_property
    def _is_all_private(self) -> bool:
        return is_private(self.claude_file, self._root)

    def of(self, path: Path) -> dict[str, Agreement]:
        """The agreements with one client's file, by server. `save` keeps what the caller changes in them."""
        if self._is_user:
            return self.own.by_file.setdefault(path.as_posix(), {})
        name = Path(os.path.relpath(path, self._root)).as_posix()
        if self._is_all_private or is_private(path, self._root):
            return self.own.by_file.setdefault(name, {})
        tracking = self._workspace.tracking
        agreements = self.shared.by_file.setdefault(name, {})
        if tracking.top(self._root) and not tracking.is_tracked(path):
            # Until the file is committed too, a committed lock may describe a teammate's file of this name.
            if tracking.is_tracked(self.shared.path) and self._workspace.files.exists(path):
                agreements = self.shared.by_file[name] = self.own.by_file.get(name, {})
            self.own.by_file[name] = agreements
        else:
            self.own.by_file.get(name, {}).clear()
        return agreements

    def files(self) -> Iterator[tuple[Path, dict[str, Agreement]]]:
        """Each client's file that shared a server with Claude Code, with its agreements."""
        for record in (self.shared, self.own):
            for name, agreements in record.by_file.items():
                if any(agreement.both_had_it for agreement in agreements.values()):
                    yield self._root / name, agreements

    def save(self, *, own: bool = True) -> None:
        if own:
            self.own.save()
        if not self._is_user and self.shared.save() and self._workspace.tracking.top(self._root):
            self._add_merge_rule()

    def _add_merge_rule(self) -> None:
        """Where two branches add lines at one place, or both create the file, git then keeps the lines of both."""
        files = self._workspace.files
        attributes = self._root / ".gitattributes"
        if LOCK_FILE not in files.read_or_empty(attributes).text:
            files.append_line(attributes, _MERGE_RULE, WriteOrder.REMOVAL)


def _own_record_file(claude_file: Path, machine: Machine) -> Path:
    from hashlib import sha256

    name = sha256(os.fsencode(os.path.realpath(claude_file.parent))).hexdigest()[:16]
    return state_directory(machine) / "records" / f"{name}{claude_file.stem}.lock"


def _lines(server: str, file: str, agreement: Agreement) -> list[str]:
    """Git merges two changes only if an unchanged line parts them, so each agreement stands between two of its own."""
    data: dict[str, str | list[str]] = {"server": server, "file": file}
    for side, fingerprints in agreement._asdict().items():
        data[side] = [f"{fingerprints[field]} {field}" for field in sorted(fingerprints)]
    title = f"{json.dumps(server)} in {json.dumps(file)}"
    return [f"# {title}", json.dumps(data), f"# end of {title}"]


def _parse(source: Source) -> Iterator[tuple[tuple[str, str], Agreement]]:
    start_anew = f"Restore {shown(source.path)}, or delete it: with no record, nothing is removed."
    has_version = False
    for number, line in enumerate(source.text.split("\n"), 1):
        line = line.strip()
        offset = source.offset(number)
        if line.startswith(_CONFLICT_MARKERS):
            remedy = "Delete the marker lines and keep the lines of both sides."
            raise InputError(source, offset, f"This file has git's conflict markers in it. {remedy}")
        if not line or line.startswith("#"):
            continue
        key, _, value = (part.strip() for part in line.partition("="))
        if key == "version" and value.isdecimal() and value != str(VERSION):
            raise InputError(source, offset, f"A newer version of migrate wrote this, as version {value}. Upgrade.")
        parsed = _parse_line(line)
        if key == "version" and value == str(VERSION):
            has_version = True
        elif has_version and parsed:
            yield parsed
        else:
            raise InputError(source, offset, f"This line is not as migrate writes it. {start_anew}")


def _parse_line(line: str) -> tuple[tuple[str, str], Agreement] | None:
    with suppress(ValueError, TypeError, RecursionError):
        match json.loads(line):
            case {"server": str(server), "file": str(file), "claude": list(claude), "client": list(client)}:
                return (server, file), Agreement(_fingerprints(claude), _fingerprints(client))
    return None


def _fingerprints(items: list[str]) -> Fingerprints:
    pairs = [str.split(item, " ", 1) for item in items]
    return {field: fingerprint for fingerprint, field in pairs}


def _merged(first: Agreement, second: Agreement) -> Agreement:
    """After a merge of two branches that both changed a server, only what both of its lines say is known."""
    sides = []
    for ours, theirs in zip(first, second, strict=True):
        common: Fingerprints = {}
        if ours and theirs:
            common = dict.fromkeys(ours | theirs, UNKNOWN) | dict(ours.items() & theirs.items())
        sides.append(common)
    return Agreement(*sides)
