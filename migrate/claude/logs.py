"""Reads the logs in which Claude Code records each start of a server.

The format is not documented. Whatever does not look as it did when we measured it is passed over.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from migrate.model.machine import Machine

_LONGEST_FOLDER_NAME = 200
# Each run of Claude Code has a file. One that ended before the server had answered says nothing.
_NEWEST_FILES = 5
# A session adds every tool call to its file. Only the lines with one of these words are worth parsing.
_OF_A_START = re.compile(rb"[Cc]onnect|Server (?:stderr|rejected)|Authentication|transport options|Environment: ")

_STARTED = re.compile(r"Starting connection with timeout of (\d{1,10})ms")
_CONNECTED = "Successfully connected"
_STDERR = "Server stderr: "
# A failure is logged twice, which helps if the last line is cut.
_FAILED = re.compile(r"Connection failed(?: after [^:(]*?)?(?: \((?P<code>[\w-]+)\))?: (?P<error>.*)", re.DOTALL)
# Claude Code's own masking can break the JSON of these two.
_REQUEST = re.compile(r'\w+ transport options: \{"url":"(?P<url>[^"?]*+).*?"headers":\{(?P<headers>.*)')
_PROXY = re.compile(r'"(\w+_PROXY)":"(?!not set")([^"]*)"')
_REFUSED = re.compile(r"Authentication required for \w+ server|Server rejected the .{0,100}?\(HTTP (?P<code>40[13])\)")


class LoggedStart(NamedTuple):
    """One attempt to connect. Its texts are not masked."""

    time: datetime
    directory: Path
    limit_ms: int | None
    error: str = ""  # Empty if it connected.
    code: str = ""  # An HTTP status, a JSON-RPC code, or a name such as ENOENT.
    stderr: str = ""
    file: Path = Path()  # One run of Claude Code.
    # Only an http or ws server's log has these.
    url: str = ""
    headers: frozenset[str] | None = None  # Their names, in lower case.
    proxies: dict[str, str] | None = None  # HTTP_PROXY, HTTPS_PROXY and NO_PROXY, if set. It has no other spelling.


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


def share_logs(server: str, other: str) -> bool:
    """`a_b` and `a-b` write to one file, and no line says whose it is."""
    if sys.platform in ("win32", "darwin"):
        return _folder_name(server).lower() == _folder_name(other).lower()
    return _folder_name(server) == _folder_name(other)


class Logs:
    """The logs of every Claude Code that was started in `root` or below it."""

    def __init__(self, root: Path, machine: Machine) -> None:
        self._root = root
        own = logs_folder(root, machine)
        self._folders = [folder for folder in _listed(own.parent) if folder.name.lower().startswith(own.name.lower())]

    def starts(self, server: str) -> list[LoggedStart]:
        """The recent ones, the newest first."""
        starts: list[LoggedStart] = []
        for folder in self._folders:
            for path in _newest_files(folder / f"mcp-logs-{_folder_name(server)}"):
                starts += _starts(path)
        starts.sort(key=lambda start: start.time)
        # `/a/b` and `/a-b` share a folder, so only a record says where it was made.
        return [start for start in reversed(starts) if start.directory.is_relative_to(self._root)]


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
            return _outcomes(file, path)
    except OSError:
        return []


def _outcomes(lines: Iterable[bytes], path: Path) -> list[LoggedStart]:
    starts: list[LoggedStart] = []
    known: dict[str, Any] = {"limit_ms": None, "file": path}
    stderr: list[str] = []
    for time, directory, text in _records(lines):
        if started := _STARTED.match(text):
            known["limit_ms"] = int(started[1])
            stderr = []
        elif text.startswith("Environment: "):
            known["proxies"] = dict(_PROXY.findall(text))
        elif request := _REQUEST.match(text):
            known["url"] = request["url"]
            known["headers"] = frozenset(re.findall(r'"([^"]{1,200})":', request["headers"].lower()))
        elif text.startswith(_STDERR):
            stderr.append(text.removeprefix(_STDERR))
        elif text.startswith(_CONNECTED):
            starts.append(LoggedStart(time, directory, **known))
        elif failed := _FAILED.match(text):
            error = failed["error"].strip() or "no reason is given"
            code = failed["code"] or ""
            starts.append(LoggedStart(time, directory, error=error, code=code, stderr="".join(stderr), **known))
        elif refused := _REFUSED.match(text):
            starts.append(LoggedStart(time, directory, error=refused[0], code=refused["code"] or "401", **known))
    return starts


def _records(lines: Iterable[bytes]) -> Iterator[_Record]:
    for line in filter(_OF_A_START.search, lines):
        with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError, OSError):
            fields = json.loads(line.decode("utf-8-sig", errors="replace"))
            text = fields.get("error") or fields["debug"]
            if isinstance(text, str):
                yield _Record(datetime.fromisoformat(fields["timestamp"]).astimezone(), Path(fields["cwd"]), text)
