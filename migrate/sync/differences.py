"""The fields in which two copies of a server differ."""

from collections.abc import Collection, Iterable

from migrate.claude.variables import REFERENCE
from migrate.clients.fields.restrictions import DENIED
from migrate.command.comparison import compare
from migrate.convert.copies import Copy, with_implied
from migrate.model.node import Entry
from migrate.model.outcome import Difference
from migrate.workspace.restrictions import AllowList


def differing(ours: Entry, theirs: Entry, made_up: Iterable[str]) -> list[Difference]:
    """Of two meanings. A literal secret matches any reference in its place, so neither ever replaces the other."""
    pairs = [*compare(ours, theirs).counterparts.items(), *compare(theirs, ours).counterparts.items()]
    for_secrets = [name for name, other in pairs if not REFERENCE.fullmatch(other)]
    return compare(ours, theirs, {*made_up, *for_secrets}).differences


def between(ours: Copy, theirs: Copy, wanted: Copy, wild: Collection[str] = ()) -> list[Difference]:
    """What a client only implies counts where `wanted` spells it out. A `wild` variable matches any other."""
    first = with_implied(ours.meaning, ours.implied, wanted.meaning)
    second = with_implied(theirs.meaning, theirs.implied, wanted.meaning)
    if theirs.allowed is not None:
        # Claude Code keeps an allow list by denying the other tools, which such a client need not do.
        for meant in (first, second):
            meant[DENIED] = list(filter(AllowList(theirs.allowed).allows, meant.get(DENIED, ()))) or None
    if first == second:
        return []
    return differing(first, second, [*ours.item.made_up, *theirs.item.made_up, *wild])
