"""The restrictions in one of Claude Code's settings files, and our record beside them.

The record is a stored format. It stands under a key that Claude Code ignores and keeps, so it goes wherever the rules
go, and one write changes both:

    "claude-mcp-migrate": {
      "version": 1,
      "allowLists": {"db": {"tools": ["query"]}, "git": {"tools": ["log"], "pending": true}},
      "copied": {"permissions": {"deny": ["mcp__db__drop"]}, "disabledMcpjsonServers": ["old"], "from": ["web"]}
    }
"""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from migrate.changes.draft import Draft
from migrate.claude.approval import REJECTED
from migrate.claude.names import normalised, tool_name
from migrate.claude.places import is_state_file
from migrate.claude.settings import Settings
from migrate.model.edit import Edit, Remove, Set, WriteOrder
from migrate.model.node import Entry, Json, as_dict, as_strings
from migrate.model.source import InputError
from migrate.syntax.jsonc import strictness_error

DENY = ("permissions", "deny")
OFF = (REJECTED,)
RECORD = "claude-mcp-migrate"
ALLOW_LISTS = "allowLists"
_VERSION = 1


def list_at(files: Draft, path: Path, keys: tuple[str, ...]) -> list[Json] | None:
    """The list at these keys. None where an addition would not take effect, as Claude Code ignores the file."""
    if not files.exists(path):
        return []
    document = files.json(path)
    if not document or strictness_error(document):
        return None
    if document.root.start == document.root.end:  # The file is empty.
        return []
    if not is_state_file(path) and Settings("project", document).fault():
        return None
    value = document.root.data
    for key in keys:
        if not isinstance(value, dict):
            return None
        if key not in value:
            return []
        value = value[key]
    if not isinstance(value, list):
        return None
    return value


def _record(files: Draft, path: Path) -> Entry:
    document = files.json(path)
    node = document and document.root.find(RECORD)
    if not document or not node:
        return {}
    record = as_dict(node.data)
    if record.get("version", _VERSION) != _VERSION:
        raise InputError(document.source, node.lead, f"A newer version of migrate wrote `{RECORD}`. Upgrade migrate.")
    return record


def recorded(files: Draft, path: Path, part: str) -> Entry:
    return as_dict(_record(files, path).get(part))


def write_record(files: Draft, path: Path, part: str, value: Entry) -> None:
    """An empty part is removed, and so is an empty record."""
    if value == recorded(files, path, part):
        return
    parts = {"version": _VERSION} | _record(files, path) | {part: value}
    parts = {key: each for key, each in parts.items() if each}
    edit: Edit = Set((RECORD,), parts)
    if list(parts) == ["version"]:
        edit = Remove((RECORD,))
    files.edit_json(path, [edit], WriteOrder.RESTRICTION)


class AllowList(NamedTuple):
    """The only tools that a server may offer, as names or patterns. Claude Code can only deny the others one by one."""

    tools: list[str]
    is_pending: bool = False  # The server's tools have not been listed yet, so all of them are denied.

    def allows(self, tool: str) -> bool:
        return any(fnmatchcase(tool_name("", tool), tool_name("", pattern)) for pattern in self.tools)

    def others(self, offered: Iterable[str]) -> list[str]:
        """The tools to deny, as Claude Code spells them."""
        names = (normalised(tool) for tool in offered)
        return [name for name in dict.fromkeys(names) if not self.allows(name)]

    def within(self, tools: Iterable[str]) -> "AllowList":
        """What both this list and `tools` allow."""
        other = AllowList(list(tools))
        common = [tool for tool in self.tools if other.allows(tool)]
        common += [tool for tool in other.tools if self.allows(tool)]
        return AllowList(list(dict.fromkeys(common)))


def allow_lists(files: Draft, path: Path) -> dict[str, AllowList]:
    """By the server's name, as Claude Code spells it in a rule."""
    found = {}
    for server, value in recorded(files, path, ALLOW_LISTS).items():
        fields = as_dict(value)
        found[normalised(server)] = AllowList(as_strings(fields.get("tools")), fields.get("pending") is True)
    return found


def record_allow_list(files: Draft, path: Path, server: str, allowed: AllowList) -> None:
    fields: Entry = {"tools": allowed.tools}
    if allowed.is_pending:
        fields["pending"] = True
    write_record(files, path, ALLOW_LISTS, recorded(files, path, ALLOW_LISTS) | {normalised(server): fields})


def forget_allow_list(files: Draft, path: Path, server: str) -> None:
    lists = recorded(files, path, ALLOW_LISTS)
    others = {name: value for name, value in lists.items() if normalised(name) != normalised(server)}
    write_record(files, path, ALLOW_LISTS, others)


def is_denied(files: Draft, paths: Iterable[Path], tool: str) -> bool:
    """Whether a rule in one of these files denies `tool`, by its full name or by its server's."""
    for path in paths:
        for rule in as_strings(list_at(files, path, DENY)):
            if fnmatchcase(tool, rule) or (rule.count("__") == 1 and fnmatchcase(tool, f"{rule}__*")):
                return True
    return False
