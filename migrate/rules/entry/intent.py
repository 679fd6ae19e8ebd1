"""What the place of a value says about how it is meant."""

import re
from collections.abc import Callable
from functools import lru_cache

from migrate.command.parser import command_of
from migrate.command.path_candidates import is_free_text
from migrate.model.edit import Set
from migrate.model.finding import Fix, fix
from migrate.model.node import KeyPath
from migrate.model.server import Server


def named(server: Server, field: KeyPath, text: str) -> tuple[str, str]:
    """The variable, header or flag that a text goes under, and the part of the text that is its value."""
    if not isinstance(key := field[-1], int):
        return key if len(field) > 1 else "", text
    name, equals, value = text.partition("=")
    if equals and name.lstrip("-").replace("-", "_").isidentifier():
        return name, value
    return command_of(server).flag_before(key + 1) if server.argv and field[0] == "args" else "", text


def is_handed_on(server: Server, field: KeyPath) -> bool:
    """Whether something that we cannot see into gets this argument, and may expand it in its own way."""
    if field[0] != "args" or not isinstance(index := field[-1], int):
        return False
    command = command_of(server)
    return not command.knows(index + 1) or (command.boundary is not None and index + 1 >= command.rest)


# The rules ask about one server after another, and a server never changes.
@lru_cache(maxsize=1)
def marked(server: Server) -> list[tuple[KeyPath, str]]:
    """The texts that may hold a variable in some client's or shell's form."""
    return [(field, text) for field, text in server.texts if "$" in text or "{" in text or "%" in text or "`" in text]


@lru_cache(maxsize=1)
def code_fields(server: Server) -> set[KeyPath]:
    return command_of(server).code_fields


@lru_cache(maxsize=1)
def free_text_fields(server: Server) -> set[KeyPath]:
    """Templates, patterns, and what may be a line of code for something that we cannot see into."""
    return {
        field
        for field, text in marked(server)
        if is_free_text(named(server, field, text)[0]) or (" " in text and is_handed_on(server, field))
    }


def outside_code(server: Server) -> list[tuple[KeyPath, str]]:
    return [(field, text) for field, text in marked(server) if field not in code_fields(server)]


def rewriting(
    field: KeyPath, text: str, pattern: re.Pattern[str], translate: Callable[[re.Match[str]], str]
) -> tuple[str, str, Fix] | None:
    """The first form that changes, what it becomes, and the fix for all of them."""
    changes = [(match[0], new) for match in pattern.finditer(text) if (new := translate(match)) != match[0]]
    return (*changes[0], fix(Set(field, pattern.sub(translate, text)))) if changes else None
