"""Names that Claude Code refuses, or that make one server's tools hide another's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.claude.names import is_reserved, is_valid, normalised
from migrate.command.suggested_name import name_from_content
from migrate.model.edit import Rekey
from migrate.model.finding import Problem, Severity, problem_at, rewrite
from migrate.model.node import Document, Node, as_dict
from migrate.model.run_cache import run_cache
from migrate.rules.context import Layout


class _Renaming(NamedTuple):
    node: Node
    old: str
    new: str
    stem: str  # The name that the server would get if no other server had it.

    def problem(self, message: str, severity: Severity = "error") -> Problem:
        remedy = f"Rename it to `{self.new}`."
        if normalised(self.old) != self.new:
            remedy += f" Rules outside this project need the new prefix, mcp__{self.new}__."
        return problem_at(self.node.lead, message, remedy, rewrite(Rekey(self.node, self.new)), severity, self.old)


def _stem(name: str, node: Node) -> str:
    if re.search(r"[A-Za-z0-9]", name):
        stem = normalised(name)
    else:
        stem = normalised(name_from_content(as_dict(node.data))).strip("_") or "server"
    if is_reserved(stem):
        return f"{stem}-mcp"
    return stem


@run_cache()  # Each of the three rules asks.
def _may_stay(name: str) -> bool:
    return is_valid(name) and not is_reserved(name)


def _renamings(document: Document) -> Iterator[_Renaming]:
    """A name that is already valid never moves, and the same name always gets the same answer."""
    first_of_name = {node.key or "": node for node in reversed(document.root.children)}
    valid = set(filter(_may_stay, first_of_name))
    taken = set(valid)
    numbers: dict[str, int] = {}
    for name, node in reversed(first_of_name.items()):
        if name in valid:
            continue
        new = stem = _stem(name, node)
        while new in taken:
            numbers[stem] = numbers.get(stem, 1) + 1
            new = f"{stem}-{numbers[stem]}"
        taken.add(new)
        yield _Renaming(node, name, new, stem)


def reserved_name(document: Document, layout: Layout) -> Iterator[Problem]:
    for renaming in _renamings(document):
        if is_reserved(renaming.old):
            yield renaming.problem("Claude Code reserves this name, and skips the entry.")


def name_clash(document: Document, layout: Layout) -> Iterator[Problem]:
    for renaming in _renamings(document):
        if renaming.new != renaming.stem and not is_reserved(renaming.old):
            message = f"Its tools get the same names as those of `{renaming.stem}`, and one set hides the other."
            yield renaming.problem(message)


def invalid_name(document: Document, layout: Layout) -> Iterator[Problem]:
    for renaming in _renamings(document):
        if renaming.new == renaming.stem and not is_reserved(renaming.old):
            yield renaming.problem("`claude mcp` takes only letters, digits, `-` and `_` in a name.", "warning")
