"""What an organisation controls: its files, the allow and deny lists, and the settings that shut out whole scopes."""

import os
import re
import sys
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from migrate.claude.expansion import plainly_expanded
from migrate.claude.names import is_valid
from migrate.claude.settings import Key, Settings, strongest_with
from migrate.model.node import Entry, Json, as_strings
from migrate.model.server import argv_of, is_remote
from migrate.model.text import shown

_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
FOLDER = Path(_FOLDERS.get(sys.platform, "/etc/claude-code"))
PROVIDED = "managedMcpServers"

ALLOWED = "allowedMcpServers"
DENIED = "deniedMcpServers"
MANAGED_ONLY = "allowManagedMcpServersOnly"
PLUGINS_ONLY = "strictPluginOnlyCustomization"

_PATTERN = re.compile(r"(?P<scheme>[^:/]+)://(?P<host>\[[^\]]*\]|[^:/]*)(?::(?P<port>[^/]*))?(?P<path>/.*)?", re.DOTALL)
_DEFAULT_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


def servers_file() -> Path:
    """While this file exists, no server of the local, project or user scope loads."""
    return FOLDER / "managed-mcp.json"


def settings_files() -> list[Path]:
    """The managed settings files, the strongest first."""
    drop_ins = (path for path in FOLDER.glob("managed-settings.d/*.json") if not path.name.startswith("."))
    return [*sorted(drop_ins, reverse=True), FOLDER / "managed-settings.json"]


def can_provide(entry: Entry) -> bool:
    return entry.get("type") in ("http", "streamable-http", "sse") and str(entry.get("url")).startswith("https://")


class Ban(NamedTuple):
    """Why a policy keeps Claude Code from starting a server. Only `managed-only` comes from no setting."""

    cause: Literal["managed-only", "denied", "not-listed", "plugins-only"]
    key: Key | None = None

    @property
    def reason(self) -> str:
        if self.key:
            return f"{self.key.label} blocks it."
        return f"While {shown(servers_file())} exists, only managed servers load."


class _List:
    """One file's list. Items that are not of one known kind are dropped."""

    def __init__(self, settings: Settings, field: str, variables: Mapping[str, str]) -> None:
        self.key = settings.key(field)
        items = settings.data[field]
        self.names = {name for name in as_strings(_values(items, "serverName")) if field == DENIED or is_valid(name)}
        self.urls = [plainly_expanded(url, variables) for url in as_strings(_values(items, "serverUrl"))]
        self.commands = set()
        for argv in _values(items, "serverCommand"):
            if argv and argv == as_strings(argv):
                self.commands.add(tuple(plainly_expanded(word, variables) for word in argv))

    def has_endpoint(self, entry: Entry, *, loosely: bool = False) -> bool:
        if is_remote(entry):
            return any(_matches(pattern, entry["url"], loosely) for pattern in self.urls)
        return tuple(argv_of(entry)) in self.commands


class Policy:
    """Which servers the settings admit. `variables` fill in the references in their lists."""

    def __init__(self, settings: list[Settings], variables: Mapping[str, str]) -> None:
        managed_files = [file for file in settings if file.scope == "managed"]
        self._denied = _lists(settings, DENIED, variables)
        managed_only = strongest_with(managed_files, MANAGED_ONLY)
        if managed_only and managed_only.data[MANAGED_ONLY] is True:
            self._allowed = _lists(managed_files, ALLOWED, variables)
        else:
            self._allowed = _lists(settings, ALLOWED, variables)
        self._plugins_only = _plugins_only(managed_files)

    def ban(self, name: str, entry: Entry, scope: str, *, is_exempt: bool = False) -> Ban | None:
        """`entry` has its variables filled in. An exempt server need not be on the allowlist."""
        if scope != "managed" and os.path.lexists(servers_file()):
            return Ban("managed-only")
        for denied in self._denied:
            if name in denied.names or denied.has_endpoint(entry, loosely=True):
                return Ban("denied", denied.key)
        if self._plugins_only and scope not in ("managed", "plugin"):
            return Ban("plugins-only", self._plugins_only)
        if self._allowed and not is_exempt and not self._is_allowed(name, entry):
            return Ban("not-listed", self._allowed[0].key)
        return None

    def _is_allowed(self, name: str, entry: Entry) -> bool:
        # Once a list names any endpoint of this kind, a server's name no longer admits it.
        if any(allowed.urls if is_remote(entry) else allowed.commands for allowed in self._allowed):
            return any(allowed.has_endpoint(entry) for allowed in self._allowed)
        return any(name in allowed.names for allowed in self._allowed)


def _values(items: Json, kind: str) -> list[Json]:
    if not isinstance(items, list):
        return []
    return [item[kind] for item in items if isinstance(item, dict) and list(item) == [kind]]


def _lists(files: list[Settings], field: str, variables: Mapping[str, str]) -> list[_List]:
    """A managed list of the wrong type is enforced as an empty one."""
    present = [file for file in files if field in file.data]
    kept = [file for file in present if file.scope == "managed" or isinstance(file.data[field], list)]
    return [_List(file, field, variables) for file in kept]


def _plugins_only(managed_files: list[Settings]) -> Key | None:
    file = strongest_with(managed_files, PLUGINS_ONLY)
    if file and (file.data[PLUGINS_ONLY] is True or "mcp" in as_strings(file.data[PLUGINS_ONLY])):
        return file.key(PLUGINS_ONLY)
    return None


def _matches(pattern: str, url: str, loosely: bool) -> bool:
    """A deny pattern, matched `loosely`, also covers the URL with any query."""
    parts = _PATTERN.fullmatch(pattern)
    if not parts:
        return pattern == "*"
    try:
        address = urlsplit(url.strip())
        default_port = _DEFAULT_PORTS.get(address.scheme)
        port = address.port or default_port
    except ValueError:
        return False
    implied_port = "*" if parts["host"].endswith("*") else str(default_port)
    path = address.path or "/"
    path_and_query = f"{path}?{address.query}" if address.query else path
    wanted_path = parts["path"] or "*"
    return (
        _fits(address.scheme, parts["scheme"].lower())
        and _fits((address.hostname or "").rstrip("."), parts["host"].lower().strip("[]").rstrip("."))
        and _fits(str(port), parts["port"] or implied_port)
        and (_fits(path_and_query, wanted_path) or (loosely and _fits(path, wanted_path)))
    )


def _fits(text: str, pattern: str) -> bool:
    """Only `*` is a wildcard."""
    return fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", pattern))
