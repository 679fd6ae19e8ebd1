"""Writes the team's choices into `.migrate.toml`."""

from collections.abc import Iterable

import tomlkit

from migrate.lint.run import Run
from migrate.model.finding import Variable
from migrate.workspace.choices_file import editing_choices


def remember(run: Run, excluded: Iterable[str], variables: Iterable[Variable]) -> None:
    with editing_choices(run.files, run.choices, run.root) as document:
        document.setdefault("paths", "portable")
        document.setdefault("launcher", "file")
        for name in excluded:
            if name not in document.setdefault("exclude", []):
                document["exclude"].append(name)
        for variable in variables:
            tables = document.setdefault("variables", tomlkit.table(is_super_table=True))
            if variable.name not in tables:
                tables[variable.name] = {"description": variable.purpose, "secret": variable.is_secret}
