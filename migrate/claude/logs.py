"""Reads the logs in which Claude Code records each start of a server.

The format is not documented. Whatever does not look as it did when we measured it is passed over.
"""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from migrate.model.machine import Machine

_LONGEST_FOLDER_NAME = 200
# Each run of Claude Code has a file. One that ended before the server had answered says nothing.
_NEWEST_FILES = 5
# A session adds every tool call to its file, so only the two ends of a long one are read.
_END_BYTES = 2**19

_STARTED = re.compile(r"Starting connection with timeout of (\d{1,10})ms")
_CONNECTED = "Successfully connected"
_STDERR = "Server stderr: "
_FAILED = re.compile(r"Connection failed(?: \((?P<code>[\w-]+)\))?: (?P<error>.*)", re.DOTALL)
_REFUSED = re.compile(r"Authentication required for \w+ server|Server rejected the .{0,100}?\(HTTP (?P<code>40[13])\)")


class LoggedStart(NamedTuple):
    """One attempt to connect. Its texts are not masked."""

    time: datetime
    directory: Path
    limit_ms: int | None
    error: str = ""  # Empty if it connected.
    code: str = ""  # An HTTP status, a JSON-RPC code, or a name such as ENOENT.
    stderr: str = ""


class _Record(NamedTuple):
    time: datetime
    directory: Path
    text: str


def logs_folder(directory: Path, machine: Machine) -> Path:
    """Where the logs go when Claude Code is started in `directory`."""
    variables = machine.environment
    if sys.platform == "win32":
        cache = Path(variables.get("LOCALAPPDATA") or machine.home / "AppData/Local", "claude-cli-nodejs/Cache")
    elif sys.platform == "darwin":
        cache = machine.home / "Library/Caches/claude-cli-nodejs"
    else:
        cache = Path(variables.get("XDG_CACHE_HOME") or machine.home / ".cache", "claude-cli-nodejs")
    return cache / _folder_name(str(directory))


def _folder_name(text: str) -> str:
    """Claude Code cuts a long name and adds a hash, which we leave off."""
    # It counts UTF-16 units, so a character past U+FFFF becomes two dashes.
    text = re.sub("[\U00010000-\U0010ffff]", "--", text)
    return re.sub("[^A-Za-z0-9]", "-", text)[:_LONGEST_FOLDER_NAME]


class Logs:
    """The logs of every Claude Code that was started in `root` or below it."""

    def __init__(self, root: Path, machine: Machine) -> None:
        self._root = root
        own = logs_folder(root, machine)
        self._folders = [folder for folder in _listed(own.parent) if folder.name.lower().startswith(own.name.lower())]

    def last_starts(self, server: str) -> list[LoggedStart]:
        """The last one in each directory, the newest first."""
        starts: list[LoggedStart] = []
        for folder in self._folders:
            for path in _newest_files(folder / f"mcp-logs-{_folder_name(server)}"):
                starts += _starts(path)
        starts.sort(key=lambda start: start.time)
        # `/a/b` and `/a-b` share a folder, so only a record says where it was made.
        last = {start.directory: start for start in starts if start.directory.is_relative_to(self._root)}
        return sorted(last.values(), key=lambda start: start.time, reverse=True)


def _listed(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except (OSError, ValueError):
        return []


def _newest_files(folder: Path) -> list[Path]:
    """A session that began long ago may have connected again since, so the time in a file's name does not decide."""
    times = {}
    for path in _listed(folder):
        with suppress(OSError):
            if path.suffix == ".jsonl" and path.is_file():
                times[path] = path.stat().st_mtime
    return sorted(times, key=lambda path: (times[path], path))[-_NEWEST_FILES:]


def _starts(path: Path) -> list[LoggedStart]:
    try:
        with path.open("rb") as file:
            if os.path.getsize(path) <= 2 * _END_BYTES:
                return list(_outcomes(file.read(2 * _END_BYTES)))
            head = file.read(_END_BYTES)
            file.seek(-_END_BYTES, os.SEEK_END)
            tail = file.read(_END_BYTES)
    except OSError:
        return []
    # The part that was not read may hold the success that followed an early failure.
    return [*(start for start in _outcomes(head) if not start.error), *_outcomes(tail)]


def _outcomes(data: bytes) -> Iterator[LoggedStart]:
    limit_ms = None
    stderr: list[str] = []
    for time, directory, text in _records(data):
        started = _STARTED.match(text)
        failed = _FAILED.match(text)
        refused = _REFUSED.match(text)
        if started:
            limit_ms = int(started[1])
            stderr = []
        elif text.startswith(_STDERR):
            stderr.append(text.removeprefix(_STDERR))
        elif text.startswith(_CONNECTED):
            yield LoggedStart(time, directory, limit_ms)
        elif failed:
            error = failed["error"].strip() or "no reason is given"
            yield LoggedStart(time, directory, limit_ms, error, failed["code"] or "", "".join(stderr))
        elif refused:
            yield LoggedStart(time, directory, limit_ms, refused[0], refused["code"] or "401")


def _records(data: bytes) -> Iterator[_Record]:
    for line in data.splitlines():
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError, OSError):
            fields = json.loads(line.decode("utf-8-sig", errors="replace"))
            text = fields.get("error") or fields["debug"]
            if isinstance(text, str):
                yield _Record(datetime.fromisoformat(fields["timestamp"]).astimezone(), Path(fields["cwd"]), text)
