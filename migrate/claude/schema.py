"""Validates entries against schemas/mcp.schema.json, and says what is wrong in plain words."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from migrate.claude import validator
from migrate.claude.entries import REMOTE_TYPES
from migrate.model.finding import label
from migrate.model.node import Json, KeyPath, as_dict
from migrate.syntax.files import published_schema

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_FITS: dict[str, Callable[[Json], bool]] = {
    "stdio": validator.fits_stdio,
    "remote": validator.fits_remote,
    "ws": validator.fits_ws,
}
_KINDS = {dict: "an object", list: "a list", str: "a string", bool: "true or false", int: "a number", float: "a number"}
_TYPE_WORDS = {"object": "an object", "array": "a list", "string": "a string", "boolean": "true or false"}


@cache
def _validator(definition: str) -> "Validator":
    from jsonschema import Draft202012Validator

    return Draft202012Validator(published_schema("mcp")["$defs"][definition])


def violations(entry: Json) -> Iterator[tuple[KeyPath, str]]:
    """Each field that makes Claude Code skip the entry, with the reason."""
    # The schema's own if/else makes this choice too, at three times the cost.
    kind = as_dict(entry).get("type")
    definition = "stdio"
    if kind == "ws":
        definition = "ws"
    elif kind in REMOTE_TYPES:
        definition = "remote"
    # jsonschema takes longer to import than a whole clean run, so it only explains a failure.
    if not _FITS[definition](entry):
        yield from map(_explained, _validator(definition).iter_errors(entry))


def _explained(error: "ValidationError") -> tuple[KeyPath, str]:
    field = tuple(error.absolute_path)
    subject = f"`{label(field)}`" if field else "the entry"
    wanted: Json = error.validator_value
    if error.validator == "required":
        missing = next(name for name in wanted if name not in as_dict(error.instance))
        return (*field, missing), f"{subject} has no `{missing}`"
    if error.validator == "type":
        found = _KINDS.get(type(error.instance), "null")
        return field, f"{subject} must be {_TYPE_WORDS.get(wanted, 'a whole number')}, but is {found}"
    if field == ("type",):
        return field, "`type` must be stdio, http, sse or ws"
    demands = {
        "minLength": "must not be empty",
        "minimum": f"must be at least {wanted}",
        "maximum": f"must be at most {wanted}",
        "pattern": "must be an https:// URL",
    }
    return field, f"{subject} {demands.get(str(error.validator), 'has a value that is not allowed')}"
