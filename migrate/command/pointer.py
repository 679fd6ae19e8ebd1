"""What `setup` writes so that a server gets its private values. None of it is part of a server's meaning.

A pointer is a local entry that only has `migrate run` start the project's server of the same name.
"""

import re

from migrate.model.node import Entry
from migrate.model.patterns import lazy
from migrate.model.server import argv_of
from migrate.model.text import shell_word

SCRIPT = "claude-mcp-migrate"
HEADERS_HELPER = f"{SCRIPT} headers"
# Claude Code reads these itself, so they have to stand on the pointer.
OWN_FIELDS = ("timeout", "alwaysLoad")

_SCRIPT_PATH = lazy(rf"(?:.*[/\\])?{SCRIPT}(?:\.exe)?", re.IGNORECASE | re.DOTALL)


def pointer_to(name: str, entry: Entry, script: str) -> Entry:
    args = ["run", name]
    if name.startswith("-"):
        args = ["run", "--", name]
    return {"command": script, "args": args, **own_fields(entry)}


def own_fields(entry: Entry) -> Entry:
    return {field: entry[field] for field in OWN_FIELDS if field in entry}


def is_pointer(entry: Entry) -> bool:
    """Whether the entry only has `migrate run` start a server that is defined elsewhere."""
    argv = argv_of(entry)
    return len(argv) > 2 and argv[1] == "run" and bool(_SCRIPT_PATH.fullmatch(argv[0]))


def how_to_rename(name: str) -> str:
    """For a server of user scope that has a pointer. `sync` does not rename those."""
    remove = f"claude mcp remove {shell_word(name)} --scope user"
    return f"Give its rules in Claude Code's settings the new name, run `{remove}`, and then `migrate setup`."


def has_our_helper(entry: Entry) -> bool:
    return entry.get("headersHelper") == HEADERS_HELPER


def without_our_helper(entry: Entry) -> Entry:
    if not has_our_helper(entry):
        return entry
    return {field: value for field, value in entry.items() if field != "headersHelper"}
