"""What the place of a text in an entry says about how it is meant, and how the variables in it are rewritten."""

import re
from collections.abc import Callable
from typing import NamedTuple

from migrate.command.parser import command_of
from migrate.model.edit import Set
from migrate.model.node import KeyPath
from migrate.model.run_cache import run_cache
from migrate.model.server import Server

_VARIABLE_MARK = re.compile("[${%`]")


def name_and_value(server: Server, field: KeyPath, text: str) -> tuple[str, str]:
    """The variable, header or flag that a text goes under, and the part of the text that is its value."""
    key = field[-1]
    if len(field) == 1:
        return "", text
    if isinstance(key, str):
        return key, text
    name, equals, value = text.partition("=")
    if equals and name.lstrip("-").replace("-", "_").isidentifier():
        return name, value
    if server.argv and field[0] == "args":
        return command_of(server).flag_before(key + 1), text
    return "", text


def is_handed_on(server: Server, field: KeyPath) -> bool:
    """Whether something that we cannot see into gets this argument, and may expand it in its own way."""
    index = field[-1]
    if field[0] != "args" or not isinstance(index, int):
        return False
    command = command_of(server)
    return not command.knows(index + 1) or (command.boundary is not None and index + 1 >= command.rest)


# The rules ask about one server after another, and a server never changes.
@run_cache(1)
def variable_texts(server: Server) -> list[tuple[KeyPath, str]]:
    """The texts that may hold a variable in some client's or shell's form."""
    return [(field, text) for field, text in server.texts if _VARIABLE_MARK.search(text)]


@run_cache(1)
def code_fields(server: Server) -> set[KeyPath]:
    return command_of(server).code_fields


@run_cache(1)
def outside_code(server: Server) -> list[tuple[KeyPath, str]]:
    """The `variable_texts` that no shell or interpreter reads."""
    return [(field, text) for field, text in variable_texts(server) if field not in code_fields(server)]


class Substitution(NamedTuple):
    """The first form in a text that changes, what it becomes, and the edit that changes all of them."""

    old: str
    new: str
    edit: Set


def substitution(
    field: KeyPath, text: str, pattern: re.Pattern[str], translate: Callable[[re.Match[str]], str]
) -> Substitution | None:
    for match in pattern.finditer(text):
        new = translate(match)
        if new != match[0]:
            return Substitution(match[0], new, Set(field, pattern.sub(translate, text)))
    return None
