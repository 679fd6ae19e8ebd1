"""Server names, the tool names made from them, and the tools that Claude Code leaves out."""

import re

from migrate.model.node import Json, as_dict

_INVALID = re.compile(r"[^A-Za-z0-9_-]")
_RESERVED = {"workspace", "claude-in-chrome", "computer-use", "Claude_Preview", "Claude_Browser"}

_PROPERTY = r"[A-Za-z0-9_.-]{1,64}"
_CHECKED_DIALECT = "json-schema.org/draft/2020-12/schema"
_MAX_NAME_LENGTH = 128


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


def tool_rejection(server: str, tool: Json) -> str | None:
    """Why Claude Code leaves out a tool that a server lists, if it does."""
    from jsonschema import Draft202012Validator

    name = as_dict(tool).get("name")
    schema = as_dict(as_dict(tool).get("inputSchema"))
    if not isinstance(name, str):
        return "it has no name"
    if len(tool_name(server, name)) > _MAX_NAME_LENGTH:
        return f"with the server's prefix its name is longer than {_MAX_NAME_LENGTH} characters"
    if schema.get("type") != "object":
        return 'its input schema lacks "type": "object"'
    for key in as_dict(schema.get("properties")):
        if not re.fullmatch(_PROPERTY, key):
            return f"the property name `{key}` is not 1 to 64 letters, digits, `_`, `.` or `-`"
    if _CHECKED_DIALECT in str(schema.get("$schema", _CHECKED_DIALECT)):
        for error in Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema):
            return f"its input schema is not valid JSON Schema 2020-12 at `{'.'.join(map(str, error.absolute_path))}`"
    return None
