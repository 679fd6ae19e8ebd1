"""Tells JSON, TOML and YAML apart by the first statement, as a file may have any name."""

import re

from migrate.model.node import Document
from migrate.model.source import Source
from migrate.syntax import jsonc

_FIRST_STATEMENT = re.compile(r"^[ \t]*+(?!#)\S.*", re.MULTILINE)
_TOML = re.compile(r"\[\[?[ \t]*[A-Za-z_][^\]]*\]\]?\s*+(?:#.*)?$|[\w.-]++[ \t]*=")
_YAML = re.compile(r"---|%YAML|- |[\w$.-]++[ \t]*:(?:\s|$)")


def parse(source: Source) -> Document:
    if source.path.suffix.lower() == ".md" and source.text.startswith("---"):
        from migrate.syntax import front_matter

        return Document(source, front_matter.parse(source, lambda key: key not in ("name", "description")))
    first = _FIRST_STATEMENT.search(source.text)
    statement = first[0].strip() if first else ""
    suffix = "" if statement.startswith(("{", "/")) else source.path.suffix.lower()
    if suffix == ".toml" or _TOML.match(statement):
        from migrate.syntax import toml

        return toml.parse(source)
    if suffix in (".yaml", ".yml") or _YAML.match(statement):
        from migrate.syntax import yaml_parser as yaml

        return yaml.parse(source)
    return jsonc.parse(source, braces_optional=True)
