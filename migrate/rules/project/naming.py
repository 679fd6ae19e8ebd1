"""Names that Claude Code refuses, or that make one server's tools hide another's."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate.claude.names import is_reserved, is_valid, normalised
from migrate.command.suggested_name import name_from_content
from migrate.model.finding import Fix, Problem
from migrate.model.server import Server


class Renaming(NamedTuple):
    old: str
    new: str
    stem: str  # The name that it would get if no other server had it.

    @property
    def remedy(self) -> str:
        outside = f" Rules outside this project need the new prefix, mcp__{self.new}__."
        return f"Rename it to `{self.new}`." + outside * (normalised(self.old) != self.new)


def _from_content(server: Server) -> str:
    return normalised(name_from_content(server.entry)).strip("_") or "server"


def renamings(servers: Iterable[Server]) -> Iterator[Renaming]:
    """A name that is already valid never moves, and the same name always gets the same answer."""
    by_name = {server.name: server for server in reversed(list(servers))}
    taken = {name for name in by_name if is_valid(name) and not is_reserved(name)}
    numbers: dict[str, int] = {}
    for name in [name for name in reversed(by_name) if name not in taken]:
        stem = normalised(name) if re.search(r"[A-Za-z0-9]", name) else _from_content(by_name[name])
        new = stem = f"{stem}-mcp" if is_reserved(stem) else stem
        while new in taken:
            numbers[stem] = numbers.get(stem, 1) + 1
            new = f"{stem}-{numbers[stem]}"
        taken.add(new)
        yield Renaming(name, new, stem)


def reserved_name(renaming: Renaming) -> Iterator[Problem]:
    if is_reserved(renaming.old):
        yield Problem((), "Claude Code reserves this name, and skips the entry.", renaming.remedy, Fix())


def name_clash(renaming: Renaming) -> Iterator[Problem]:
    if renaming.new != renaming.stem and not is_reserved(renaming.old):
        message = f"Its tools get the same names as those of `{renaming.stem}`, and one set hides the other."
        yield Problem((), message, renaming.remedy, Fix())


def invalid_name(renaming: Renaming) -> Iterator[Problem]:
    if renaming.new == renaming.stem and not is_reserved(renaming.old):
        message = "`claude mcp` takes only letters, digits, `-` and `_` in a name."
        yield Problem((), message, renaming.remedy, Fix(), "warning")
