"""The versions of Node.js and Python, and the modules that a Python has, read from files. Nothing is run."""

import glob
import json
import operator
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from migrate.doctor.programs import found_command
from migrate.model.node import dict_at
from migrate.model.source import InputError
from migrate.syntax.files import read_source

_COMPARATOR = re.compile(r"(>=|<=|[<>=^~]|)\s{0,9}v?(\d{1,9}(?:\.\d{1,9}){0,2})(?:\.[x*])*\s*")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}

_IMPORT = re.compile(r"^(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_SITES = ("lib*/python*/*-packages", "local/lib/python*/*-packages", "Lib/site-packages")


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


def imported_by(script: Path) -> list[str]:
    """The modules that a script imports unconditionally, the standard library aside."""
    names = dict.fromkeys(_IMPORT.findall(_text(script)))
    return [name for name in names if name not in sys.stdlib_module_names]


def _sites(prefix: Path) -> list[Path]:
    return [site for pattern in _SITES for site in prefix.glob(pattern)]


def _has(folders: Iterable[Path], module: str) -> bool:
    """An editable install leaves only its `dist-info` folder."""
    patterns = (module, f"{module}.*", f"{module}-*.dist-info")
    return module.isidentifier() and any(any(folder.glob(pattern)) for folder in folders for pattern in patterns)


def seems_to_have(python: str, module: str, own: Path, home: Path, environment: Mapping[str, str]) -> bool:
    """Judges by the folders that this Python would look in. `own` is the one that it puts first on its path."""
    prefixes = {*Path(python).parents[:2], Path(os.path.realpath(python)).parent.parent, home / ".local"}
    folders = [own]
    folders += [own / folder for folder in environment.get("PYTHONPATH", "").split(os.pathsep)]
    for prefix in prefixes:
        folders += _sites(prefix)
    return _has(folders, module)


def installed_version(python: str, package: str) -> str:
    for site in _sites(Path(python).parent.parent):
        for record in site.glob(f"{glob.escape(package)}-*.dist-info"):
            return record.stem.partition("-")[2]
    return ""


def python_with(module: str, folders: Sequence[Path]) -> str | None:
    """The Python of a virtual environment in one of these folders, if it has the module."""
    for folder, name in product(folders, (".venv", "venv", "env")):
        venv = folder / name
        if _has(_sites(venv), module):
            python = found_command("bin/python", venv, {}) or found_command("Scripts/python.exe", venv, {})
            return os.path.normpath(python) if python else None
    return None
