"""Lists outside the entries, which name a tool together with its server."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase

from migrate.clients.config import ImportedServer
from migrate.clients.fields.restrictions import ALLOWED, APPROVED, DENIED


class ToolNames:
    """Splits qualified names and globs, such as `github_delete*`, given how each server's names begin."""

    def __init__(
        self, servers: Iterable[ImportedServer], prefix: Callable[[str], str], *, longest_only: bool = False
    ) -> None:
        """With `longest_only`, `db_admin_drop` is meant for `db_admin` alone, though it would fit `db` too."""
        self._longest_only = longest_only
        self._servers: dict[str, list[ImportedServer]] = defaultdict(list)
        for server in servers:
            self._servers[prefix(server.name)].append(server)
        self._prefixes = sorted(self._servers)
        self._lengths = sorted({len(prefix) for prefix in self._prefixes})

    def split(self, pattern: str) -> Iterator[tuple[ImportedServer, str]]:
        """Each server that the pattern reaches, with a glob for the tools that it reaches there."""
        literal = re.split(r"[*?]", pattern, maxsplit=1)[0]
        for prefix in self._prefixes_of(literal) + self._prefixes_starting_with(literal):
            for tool in _remainders(pattern, prefix):
                for server in self._servers[prefix]:
                    yield server, tool

    def _prefixes_of(self, text: str) -> list[str]:
        beginnings = [text[:length] for length in self._lengths if length < len(text)]
        prefixes = [beginning for beginning in beginnings if beginning in self._servers]
        if not self._longest_only:
            return prefixes
        if text in self._servers:
            return []
        return prefixes[-1:]

    def _prefixes_starting_with(self, text: str) -> list[str]:
        first = bisect_left(self._prefixes, text)
        end = bisect_left(self._prefixes, text + "\U0010ffff")
        return self._prefixes[first:end]

    def by_server(self, patterns: Iterable[str]) -> dict[ImportedServer, list[str]]:
        tools: dict[ImportedServer, list[str]] = defaultdict(list)
        for pattern in patterns:
            for server, tool in self.split(pattern):
                tools[server].append(tool)
        return tools

    def add(self, field: str, patterns: Iterable[str]) -> None:
        for server, tools in self.by_server(patterns).items():
            server.add_tools(field, tools)


def _remainders(pattern: str, prefix: str) -> list[str]:
    """What may be left of a glob once it has matched `prefix`. Claude Code has no `?`, so that widens to `*`."""
    pattern = re.sub(r"\*+", "*", pattern)
    positions = {0}
    for character in prefix:
        stars = {at for at in positions if pattern[at : at + 1] == "*"}
        positions |= {at + 1 for at in stars}
        positions = stars | {at + 1 for at in positions if pattern[at : at + 1] in (character, "?")}
    rests = [pattern[at:].replace("?", "*") for at in sorted(positions) if at < len(pattern)]
    if "*" in rests:
        return ["*"]
    return rests


def apply_rules(names: ToolNames, rules: Iterable[tuple[str, str]], *, grants: bool = True) -> None:
    """Each rule is a glob with `deny`, `allow` or another verdict, and of two that match the later wins.

    Without `grants`, an `allow` only lifts an earlier `deny`.
    """
    verdicts: dict[ImportedServer, dict[str, str]] = defaultdict(dict)
    for pattern, verdict in rules:
        for server, tool in names.split(pattern):
            if tool == "*":
                verdicts[server].clear()
            if verdict == "deny" or pattern != "*":
                verdicts[server].pop(tool, None)
                verdicts[server][tool] = verdict
    for server, by_tool in verdicts.items():
        _deny(server, by_tool)
        if grants:
            server.add_tools(APPROVED, [tool for tool, verdict in by_tool.items() if verdict == "allow"])


def _deny(server: ImportedServer, rules: dict[str, str]) -> None:
    denied: list[str] = []
    globs: list[str] = []
    exceptions: list[str] = []
    for tool, verdict in rules.items():
        if verdict == "deny":
            denied.append(tool)
            if "*" in tool:
                globs.append(tool)
        elif any(fnmatchcase(tool, glob) for glob in globs):
            exceptions.append(tool)
    if exceptions and "*" in denied:
        denied.remove("*")
        server.add_tools(ALLOWED, exceptions)
    elif exceptions:
        message = f"A rule exempts {', '.join(exceptions)} from a wider block, but in Claude Code a deny rule wins."
        server.say((), message, "To get these back, replace that rule with the names of the other tools.")
    server.add_tools(DENIED, denied)
