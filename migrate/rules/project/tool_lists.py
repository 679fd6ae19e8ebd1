"""What a rename means for the tool lists in code, front matter and command lines."""

import re
from collections.abc import Collection, Mapping

from migrate.claude.names import normalised
from migrate.model.node import Json, as_strings
from migrate.rules.project.references import Renames, with_added
from migrate.syntax.embedded import Reference, computed_parts


class Following:
    """A list of tools is a list of strings, or one string with commas or spaces between the names."""

    def __init__(self, renames: Mapping[str, str], names: Collection[str], grants: bool = True) -> None:
        """`names` are those that the servers had before. Without `grants`, nothing is allowed that was not."""
        self.renames = renames
        self.names = names
        self.grants = grants
        self.ambiguous: dict[str, None] = {}
        self._rules = Renames(renames, [name for name in names if name not in renames])
        unusual = sorted((old for old in renames if re.search(r"[\s,]", old)), key=len, reverse=True)
        self._tool = re.compile(rf"(?<![\w-])mcp__(?:{'|'.join(map(re.escape, unusual))})?[^\s,]*")

    def without(self, hidden: Collection[str]) -> "Following":
        """For a place where the servers with these normalised names are other ones."""
        renames = {old: new for old, new in self.renames.items() if normalised(old) not in hidden}
        return Following(renames, self.names, self.grants)

    def could_concern(self, text: str) -> bool:
        has_wildcard = re.search(r"(?<![\w-])mcp__[\w-]*+\*", text)
        return bool(has_wildcard) or any(old in text or normalised(old) in text for old in self.renames)

    def followed(self, reference: Reference) -> Json:
        data, role = reference.node.data, reference.role
        if role == "restriction" and isinstance(data, list):
            tools = (tool for item in as_strings(data) for tool in self._tool.findall(item))
            return with_added(data, [copy for tool in tools for copy in self._rules.copies(tool)])
        if role == "mention" or (role in ("grant", "server") and not self.grants):
            return data
        change = {"grant": self._moved, "restriction": self._copied, "matcher": self._rules.matcher}.get(
            role, self._named
        )
        if isinstance(data, list):
            return [change(item) if isinstance(item, str) else item for item in data]
        return change(data) if isinstance(data, str) else data

    def would_miss(self, reference: Reference) -> bool:
        """Whether a value that cannot be rewritten may name a tool whose name changes."""
        changed = [normalised(old) for old, new in self.renames.items() if normalised(old) != new]
        if not changed:
            return False
        text = str(reference.node.data) if reference.role == "mention" else ""
        named = "mcp__" in text and any(re.search(rf"\b(?:mcp__)?{old}(?:__|\b)", text) for old in changed)
        return named or bool(computed_parts(reference.node.data))

    def _named(self, server: str) -> str:
        return self.renames.get(server, server)

    def _moved(self, text: str) -> str:
        def moved(tool: re.Match[str]) -> str:
            if (new := self._rules.moved(tool[0])) is None:
                self.ambiguous[tool[0]] = None
            return new or tool[0]

        return self._tool.sub(moved, text)

    def _copied(self, text: str) -> str:
        present = set(self._tool.findall(text))
        is_spaced = "," not in text and " " in self._tool.sub("", text).strip("\n")
        separator = " " if is_spaced else ", " if ", " in text else ","

        def with_copies(tool: re.Match[str]) -> str:
            return separator.join([tool[0], *(copy for copy in self._rules.copies(tool[0]) if copy not in present)])

        return self._tool.sub(with_copies, text)
