"""What a rename means for the permission rules, hooks and lists of tools that name a server.

What grants a tool moves to the new name. What blocks one is copied, so that both names stay blocked. An allow rule that
fitted two servers is only reported, and a project's rename changes neither the user's nor managed settings.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from migrate.claude.names import normalised
from migrate.model.edit import Set
from migrate.model.node import Entry, Json, KeyPath, as_dict, as_strings
from migrate.model.text import shown
from migrate.syntax.embedded import Reference, computed_parts

_PREFIX = "mcp__"


class Renames:
    """A list of tools is a list of strings, or one string with commas or spaces between the names."""

    def __init__(self, new_names: Mapping[str, str], old_names: Collection[str], grants: bool = True) -> None:
        """`old_names` are those of all the servers. Without `grants`, nothing is allowed that was not."""
        self.new_names = new_names
        self.old_names = old_names
        self.grants = grants
        self._ambiguous: dict[str, None] = {}
        self._unchanged = {normalised(name) for name in old_names if name not in new_names}
        self._successors: dict[str, list[str]] = {}
        for old, new in new_names.items():
            for spelling in dict.fromkeys((old, normalised(old))):
                self._successors.setdefault(spelling, []).append(new)
        with_separators = sorted((old for old in new_names if re.search(r"[\s,]", old)), key=len, reverse=True)
        self._tool = re.compile(rf"(?<![\w-])mcp__(?:{'|'.join(map(re.escape, with_separators))})?[^\s,]*")

    def without(self, hidden: Collection[str]) -> "Renames":
        """For a place where the servers with these normalised names are other ones."""
        new_names = {old: new for old, new in self.new_names.items() if normalised(old) not in hidden}
        return Renames(new_names, self.old_names, self.grants)

    def could_concern(self, text: str) -> bool:
        has_wildcard = re.search(r"(?<![\w-])mcp__[\w-]*+\*", text)
        return bool(has_wildcard) or any(old in text or normalised(old) in text for old in self.new_names)

    def in_settings(self, settings: Entry) -> Iterator[Set]:
        for path, items in _lists(settings):
            key = path[-1]
            if key in ("deny", "ask"):
                yield Set(path, with_added(items, [copy for item in items for copy in self.copies(str(item))]))
            elif key == "disabledMcpjsonServers":
                yield Set(path, self.off_list(items))
            elif key == "allow" and self.grants:
                yield Set(path, list(map(self._allow_rule, items)))
            elif key == "enabledMcpjsonServers" and self.grants:
                yield Set(path, [self.new_names.get(str(item), item) for item in items])
            elif path[0] == "hooks":
                for index, group in enumerate(items):
                    pattern = as_dict(group).get("matcher")
                    if isinstance(pattern, str):
                        yield Set((*path, index, "matcher"), self._matcher(pattern))

    def off_list(self, names: list[Json]) -> list[Json]:
        return with_added(names, [new for name in names for new in self._successors.get(normalised(str(name)), [])])

    def in_reference(self, reference: Reference) -> Json:
        """The new value of a list in code, front matter or a command line."""
        data = reference.node.data
        role = reference.role
        if role == "mention" or (role in ("grant", "server") and not self.grants):
            return data
        if not isinstance(data, list):
            return self._in_text(data, role)
        if role != "restriction":
            return [self._in_text(item, role) for item in data]
        tools = [tool for item in as_strings(data) for tool in self._tool.findall(item)]
        return with_added(data, [copy for tool in tools for copy in self.copies(tool)])

    def would_miss(self, reference: Reference) -> bool:
        """Whether a value that cannot be rewritten may name a tool whose name changes."""
        changed = [normalised(old) for old, new in self.new_names.items() if normalised(old) != new]
        if not changed:
            return False
        if computed_parts(reference.node.data):
            return True
        text = str(reference.node.data)
        if reference.role != "mention" or _PREFIX not in text:
            return False
        return any(re.search(rf"\b(?:mcp__)?{old}(?:__|\b)", text) for old in changed)

    def ambiguity_notes(self, path: Path) -> list[str]:
        """On the grants that `in_reference` has met and could not move."""
        return [f"`{tool}` in {shown(path)} fitted two servers, so it was left as it is." for tool in self._ambiguous]

    def moved(self, tool: str) -> str | None:
        """A grant under its server's new name. None if it could have meant another server too."""
        splits = _splits(tool)
        meant = [f"mcp__{new}{rest}" for server, rest in splits for new in self._successors.get(server, [])]
        if not meant:
            return tool
        if len(meant) > 1 or any(server in self._unchanged for server, _ in splits):
            return None
        return meant[0]

    def _allow_rule(self, rule: Json) -> Json:
        if not isinstance(rule, str):
            return rule
        return self.moved(rule) or rule

    def copies(self, tool: str) -> list[str]:
        """What a restriction needs beside it, to go on matching every server that it matched."""
        found = []
        for server, rest in _splits(tool):
            names = self._successors.get(server, [])
            if "*" in server:
                names = [new for old, new in self.new_names.items() if fnmatchcase(normalised(old), server)]
                names = [new for new in names if not fnmatchcase(new, server)]
            found += [f"mcp__{name}{rest}" for name in names]
        return [copy for copy in found if copy != tool]

    def _matcher(self, pattern: str) -> str:
        """A hook may be a guard, so it goes on matching the old name too."""
        options = [pattern]
        if "(" not in pattern:
            options = pattern.split("|")
        for old, names in self._successors.items():
            old_name = rf"(?:(?<=mcp__)|(?<=[(|:])){re.escape(old)}(?=__|$|[|)$]|\.[*+])"
            about_tools = [option for option in options if _PREFIX in option]
            options += [re.sub(old_name, new, option) for new in names for option in about_tools]
        return "|".join(dict.fromkeys(options))

    def _in_text(self, text: Json, role: str) -> Json:
        if not isinstance(text, str):
            return text
        if role == "grant":
            return self._tool.sub(self._moved_grant, text)
        if role == "restriction":
            return self._with_copies(text)
        if role == "matcher":
            return self._matcher(text)
        return self.new_names.get(text, text)

    def _moved_grant(self, tool: re.Match[str]) -> str:
        new = self.moved(tool[0])
        if new is None:
            self._ambiguous[tool[0]] = None
        return new or tool[0]

    def _with_copies(self, text: str) -> str:
        present = set(self._tool.findall(text))
        separator = ","
        if ", " in text:
            separator = ", "
        elif "," not in text and " " in self._tool.sub("", text):
            separator = " "

        def with_copies(tool: re.Match[str]) -> str:
            copies = [copy for copy in self.copies(tool[0]) if copy not in present]
            return separator.join([tool[0], *copies])

        return self._tool.sub(with_copies, text)


def _splits(tool: str) -> list[tuple[str, str]]:
    """Each way to read a tool's name as a server and the rest; a server's name may hold `__` itself."""
    if not tool.startswith(_PREFIX):
        return []
    name = tool.removeprefix(_PREFIX)
    return [(name[: cut.start()], name[cut.start() :]) for cut in re.finditer(r"(?<=.)(?=__|$)", name)]


def with_added(items: list[Json], more: list[str]) -> list[Json]:
    present = set(map(str, items))
    return items + [item for item in dict.fromkeys(more) if item not in present]


def _lists(settings: Entry) -> Iterator[tuple[KeyPath, list[Json]]]:
    parents: dict[KeyPath, Json] = {
        (): settings,
        ("permissions",): settings.get("permissions"),
        ("hooks",): settings.get("hooks"),
    }
    for path, parent in parents.items():
        for key, value in as_dict(parent).items():
            if isinstance(value, list):
                yield (*path, key), value
