"""A team's choices, as `.migrate.toml` holds them."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.model.text import PathMode

CHOICES_FILE = ".migrate.toml"


class Choices(NamedTuple):
    """The file comes with a cloned repository, so nothing here approves a server, runs anything or names a place."""

    path: Path | None = None
    paths: PathMode | None = None
    launcher: Literal["inline", "file"] | None = None
    sync: tuple[str, ...] = ()
    exclude: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    ignore_by_server: Mapping[str, frozenset[str]] = {}
    descriptions: Mapping[str, str] = {}
    not_secret: frozenset[str] = frozenset()

    def ignores(self, rule: str, server: str | None = None) -> bool:
        return rule in self.ignore or rule in self.ignore_by_server.get(server or "", ())

    def enforcing(self, rule: str) -> "Choices":
        """The same choices, except that this rule is never ignored."""
        by_server = {server: rules - {rule} for server, rules in self.ignore_by_server.items()}
        return self._replace(ignore=self.ignore - {rule}, ignore_by_server=by_server)


def folder_with_choices(directory: Path) -> Path | None:
    """The nearest folder in or above `directory` that has the file, within its repository."""
    for folder in (directory, *directory.parents):
        if os.path.lexists(folder / CHOICES_FILE):
            return folder
        if os.path.exists(folder / ".git"):
            break
    return None


def choices_for(directory: Path, rule_names: Callable[[], Collection[str]]) -> Choices:
    folder = folder_with_choices(directory)
    if not folder:
        return Choices()
    from migrate.workspace.choices_file import read_choices

    return read_choices(folder / CHOICES_FILE, rule_names)
