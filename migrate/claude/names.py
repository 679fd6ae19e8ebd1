"""Server names, and the tool names made from them."""

import re

_INVALID = re.compile(r"[^A-Za-z0-9_-]")
_RESERVED = {"workspace", "claude-in-chrome", "computer-use", "Claude_Preview", "Claude_Browser"}


def normalised(name: str) -> str:
    # Claude Code counts UTF-16 units, so a character past U+FFFF becomes two underscores.
    return _INVALID.sub(lambda match: "__" if ord(match[0]) > 0xFFFF else "_", name)


def is_valid(name: str) -> bool:
    return bool(name) and not _INVALID.search(name)


def is_reserved(name: str) -> bool:
    return normalised(name) in _RESERVED or name == "__proto__"


def tool_key(tool: str) -> str:
    """A tool's name as a rule spells it, with no punctuation. A `*` stays a wildcard."""
    return "*".join(map(normalised, tool.split("*")))


def tool_name(server: str, tool: str) -> str:
    """The name that permission rules use."""
    return f"mcp__{normalised(server)}__{tool_key(tool)}"
