"""Checks the values of options. A program that calls us has no Typer in front of it to do that."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from migrate.model.source import RefusedError
from migrate.model.text import printable, suggestion

if TYPE_CHECKING:
    from migrate.clients.client import Client

PathName = str | os.PathLike[str]
ConvertFormat = Literal["diff", "json", "add-json"]
OnConflict = Literal["keep", "replace"]
SecretsChoice = Literal["env", "keep"]


class OptionError(RefusedError):
    """A bad value of an option. The command line shows it below the command's usage."""


def require(kind: Any, **values: object) -> None:
    for option, value in values.items():
        if not isinstance(value, kind):
            raise OptionError(f"`{option}` cannot be of type {type(value).__name__}.")


def require_choice(literal: Any, **values: object) -> None:
    """None passes, as it stands for a flag that was not given."""
    choices = get_args(literal)
    for option, value in values.items():
        if value is not None and value not in choices:
            raise OptionError(f"`{option}` has to be one of: {', '.join(choices)}.")


def require_position(pick: int | None) -> None:
    if pick is not None and (type(pick) is not int or pick < 1):
        raise OptionError("`pick` has to be a whole number, counted from 1.")


def _items(option: str, values: Iterable[Any] | None) -> list[Any]:
    if values is None:
        return []
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise OptionError(f"`{option}` has to be a list, even of one item.")
    return list(values)


def names(option: str, values: Iterable[str] | None) -> list[str]:
    items = _items(option, values)
    if not all(isinstance(item, str) for item in items):
        raise OptionError(f"`{option}` has to be a list of strings.")
    return items


def _path_name(option: str, value: PathName) -> str:
    require(str | os.PathLike, **{option: value})
    name = os.fsdecode(value)
    if not name:  # `Path("")` would be the whole current directory.
        raise OptionError(f"`{option}` has an empty path.")
    try:
        is_possible = b"\0" not in os.fsencode(name)
    except UnicodeEncodeError:
        is_possible = False
    if not is_possible:
        raise OptionError(f"`{option}` has a character that no path can have.")
    return name


def path_names(option: str, values: Iterable[PathName] | None) -> list[str]:
    return [_path_name(option, value) for value in _items(option, values)]


def optional_path_name(option: str, value: PathName | None) -> str | None:
    if value is None:
        return None
    return _path_name(option, value)


def optional_path(option: str, value: PathName | None) -> Path | None:
    if value is None:
        return None
    return Path(_path_name(option, value))


def known(word: str, choices: list[str], kind: str, listing: str) -> str:
    """The word in lower case, if it is one of the choices. `listing` tells the user where to find those."""
    if word.lower() not in choices:
        from textwrap import wrap

        problem = printable(f"There is no {kind} `{word}`.{suggestion(word.lower(), choices)}")
        raise OptionError(problem, *wrap(listing, 78, break_on_hyphens=False))
    return word.lower()


def known_rule(word: str) -> str:
    from migrate.rules.registry import rule_names

    return known(word, rule_names(), "rule", "`migrate explain` lists them all.")


def rules(option: str, values: Iterable[str] | None) -> frozenset[str]:
    """An item may name several rules, with commas between them."""
    return frozenset(known_rule(name.strip()) for item in names(option, values) for name in item.split(","))


def client(name: str | None) -> "Client | None":
    require(str | None, from_=name)
    if not name:
        return None
    from migrate.clients.registry import CLIENTS

    return CLIENTS[known(name, list(CLIENTS), "client", f"Choose from: {', '.join(CLIENTS)}.")]
