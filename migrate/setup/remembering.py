"""Writes the team's choices into `.migrate.toml`, around whatever it already says."""

from collections.abc import Iterable

import tomlkit

from migrate.lint.run import Run
from migrate.model.finding import Variable
from migrate.model.source import Source
from migrate.workspace.choices import CHOICES_FILE

_HEAD = "# Choices for `migrate`. Commit this file. It never holds a secret's value.\nversion = 1\n"


def remember(run: Run, excluded: Iterable[str], variables: Iterable[Variable]) -> None:
    files, path = run.files, run.choices.path or run.root / CHOICES_FILE
    old = files.read(path) if files.exists(path) else Source(path, _HEAD)
    document = tomlkit.parse(old.text.replace(old.newline, "\n"))
    before = document.as_string()
    document.setdefault("paths", "portable")
    document.setdefault("launcher", "file")
    for name in excluded:
        if name not in document.setdefault("exclude", []):
            document["exclude"].append(name)
    for variable in variables:
        tables = document.setdefault("variables", tomlkit.table(is_super_table=True))
        if variable.name not in tables:
            tables[variable.name] = {"description": variable.purpose, "secret": variable.is_secret}
    if document.as_string() != before:
        files.write(old.with_text(document.as_string().replace("\n", old.newline)))
