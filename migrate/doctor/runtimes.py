"""The versions of Node.js, Python and their packages, read from files. Nothing is run."""

import json
import operator
import os
import re
from contextlib import suppress
from pathlib import Path

from migrate.model.node import dict_at
from migrate.model.source import InputError
from migrate.syntax.files import read_source

_COMPARATOR = re.compile(r"(>=|<=|[<>=^~]|)\s{0,9}v?(\d{1,9}(?:\.\d{1,9}){0,2})(?:\.[x*])*\s*")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def _text(path: Path) -> str:
    with suppress(InputError, ValueError):
        return read_source(path).text
    return ""


def node_version(program: str | None) -> str:
    """Most installs have Node's C headers beside the program."""
    if not program:
        return ""
    header = _text(Path(os.path.realpath(program)).parent.parent / "include/node/node_version.h")
    return ".".join(re.findall(r"#define NODE_(?:MAJOR|MINOR|PATCH)_VERSION (\d+)", header))


def python_version(program: str) -> str:
    settings = _text(Path(program).parent.parent / "pyvenv.cfg")
    found = re.search(r"(?m)^version(?:_info)? *= *(\d+\.\d+(?:\.\d+)?)", settings)
    found = found or re.search(r"python(\d\.\d+)$", os.path.realpath(program))
    if not found:
        return ""
    return found[1]


def wanted_node(script: Path) -> tuple[Path, str] | None:
    """The nearest package.json, if it has a range of Node.js versions, and that range."""
    for folder in script.parents:
        path = folder / "package.json"
        if os.path.isfile(path):
            with suppress(ValueError, RecursionError):
                wanted = dict_at(json.loads(_text(path)), "engines").get("node")
                if isinstance(wanted, str):
                    return path, wanted
            break
    return None


def fits(version: str, wanted: str) -> bool:
    """Whether the version is in an npm range. One that we cannot read is taken to fit."""
    numbers = _numbers(version)
    for alternative in wanted.split("||"):
        alternative = re.sub(r"(\S{1,40}) - (\S+)", r">=\1 <=\2", alternative.strip())
        if _COMPARATOR.sub("", alternative):
            return True
        if all(_holds(numbers, sign, _numbers(bound)) for sign, bound in _COMPARATOR.findall(alternative)):
            return True
    return False


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def _holds(version: list[int], sign: str, bound: list[int]) -> bool:
    version = version[: len(bound)]
    if sign in _OPERATORS:
        return bool(_OPERATORS[sign](version, bound))
    fixed = {"^": 1, "~": 2}.get(sign, 3)
    return version >= bound and version[:fixed] == bound[:fixed]
