"""Rows that switch a server or its tools off, or approve them."""

from itertools import product

from migrate.claude.names import tool_key
from migrate.clients.fields.row import ExportedServer, Field
from migrate.model.node import Entry, Json, as_strings

# The fields of an entry in which an adapter notes what a client says outside the entry.
DISABLED = "disabled"
DENIED = "disabledTools"
ALLOWED = "includeTools"
APPROVED = "autoApprove"

_MOST_UNDERSCORES = 5  # Each doubles the names that a deny rule may stand for.


class Control(Field):
    """A switch or a list of tools. Claude Code keeps these in its settings, never in an entry."""

    def understands(self, value: Json) -> bool:
        return isinstance(value, str) or bool(as_strings(value))


class Switch(Control):
    def __init__(self, key: str, *, off: bool) -> None:
        super().__init__(key)
        self.off = off

    def understands(self, value: Json) -> bool:
        return str(value).lower() in ("true", "false")

    def is_off(self, entry: Entry) -> bool:
        return str(entry.get(self.key)).lower() == str(self.off).lower()

    def write(self, server: ExportedServer) -> None:
        if server.take(DISABLED):
            server.put(self.key, self.off)
        elif self.key in server.old_entry:
            server.put(self.key, not self.off)


class ToolList(Control):
    def tools(self, entry: Entry) -> list[str]:
        value = entry.get(self.key)
        if isinstance(value, str):
            return [value]
        return as_strings(value)


class Blocked(ToolList):
    """Tools by their exact names."""

    def write(self, server: ExportedServer) -> None:
        names: list[str] = []
        for tool in as_strings(server.take(DENIED)):
            known = [name for name in server.tool_names if tool_key(name) == tool_key(tool)]
            if "*" in tool:
                server.lacks((DENIED, tool), "restriction", f"cannot block tools by a pattern such as `{tool}`")
            elif known or tool != tool_key(tool):
                names += known or [tool]
            elif tool.count("_") <= _MOST_UNDERSCORES:
                names += _spellings(tool)
            else:
                what = f"blocks a tool by its exact name, and the rule for `{tool}` could stand for too many"
                server.lacks((DENIED, tool), "restriction", what)
        server.put(self.key, list(dict.fromkeys(names)))


def _spellings(tool: str) -> list[str]:
    """A deny rule has `_` for a dot, which is the one other mark that MCP allows in a tool's name."""
    choices = ["_." if character == "_" else character for character in tool]
    return ["".join(characters) for characters in product(*choices)]


class Allowed(ToolList):
    """The only tools on offer. An empty list means all of them, unless `empty_is_none`."""

    def __init__(self, key: str, *, empty_is_none: bool = False) -> None:
        super().__init__(key)
        self.empty_is_none = empty_is_none

    def tools(self, entry: Entry) -> list[str]:
        """Gemini CLI also takes `name(arguments)`, and reads only the name."""
        return [tool.partition("(")[0] for tool in super().tools(entry)]

    def restricts(self, entry: Entry) -> bool:
        if tools := self.tools(entry):
            return "*" not in tools
        return self.empty_is_none and entry.get(self.key) == []


class Approved(ToolList):
    """Tools that run without asking; `true` stands for all."""

    def understands(self, value: Json) -> bool:
        return value is True or bool(as_strings(value))

    def tools(self, entry: Entry) -> list[str]:
        if entry.get(self.key) is True:
            return ["*"]
        return as_strings(entry.get(self.key))
