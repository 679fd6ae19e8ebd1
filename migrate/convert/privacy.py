"""Decides whether an unsure value, one that may or may not be a secret, stays in an entry or moves to a variable.

The shared file is the record of the user's answers. A value that stands there was shared, and a variable that stands
there was kept private. So no answer is stored apart from its value, and a cloned file cannot release one that it lacks.
"""

import json
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import CONTAINER, PROJECT_FILE
from migrate.claude.variables import REFERENCE
from migrate.lint.run import Run
from migrate.model import rule_name
from migrate.model.finding import Variable
from migrate.model.node import Entry, Json, as_dict, dict_at
from migrate.secrets.detect import entry_secrets
from migrate.workspace.git import git_output, is_ignored


class UnsureValue(NamedTuple):
    """A value that moved to a variable only because it is not plainly harmless."""

    server: str
    variable: Variable


class Privacy:
    def __init__(self, run: Run, target_servers: Entry) -> None:
        self._run = run
        self._target_servers = target_servers
        self._texts_in_git: dict[Path, str] = {}

    @cached_property
    def _shared_entries(self) -> list[Json]:
        entries = list(self._target_servers.values())
        project_servers = servers_in_project_file(self._run)
        if project_servers and not is_ignored(self._run.root / PROJECT_FILE):
            entries += project_servers.values()
        return entries

    @cached_property
    def _shared_values(self) -> set[str]:
        return possible_secrets(self._shared_entries)

    @cached_property
    def _private_variables(self) -> set[str]:
        return variables_in(self._shared_entries)

    def is_private(self, source: Path, value: str, variable: str) -> bool:
        if value in self._run.shared_values or value in self._shared_values:
            self._run.needless_variables.add(variable)
            return False
        if self._is_in_git(source, value):
            return variable in self._private_variables
        return True

    def _is_in_git(self, source: Path, value: str) -> bool:
        """That git tracks the file is not enough: people keep their own values in one, and never add them."""
        if source not in self._texts_in_git:
            content = b""
            if self._run.workspace.tracking.is_tracked(source):
                content = git_output(source.parent, "cat-file", "blob", f":./{source.name}") or b""
            self._texts_in_git[source] = content.decode(errors="replace")
        text = self._texts_in_git[source]
        return value in text or json.dumps(value)[1:-1] in text


def servers_in_project_file(run: Run) -> Entry:
    """The servers of `.mcp.json`, as the run has left it so far."""
    return dict_at(run.files.data(run.root / PROJECT_FILE), CONTAINER)


def possible_secrets(entries: Iterable[Json]) -> set[str]:
    """The text of each secret and each unsure value in these entries."""
    values: set[str] = set()
    for entry in entries:
        for text, secrets in entry_secrets(as_dict(entry)).values():
            values.update(text[secret.start : secret.end] for secret in secrets)
    return values


def variables_in(data: Json) -> set[str]:
    """The name in each `${NAME}`, wherever it stands."""
    return {reference["name"] for reference in REFERENCE.finditer(str(data))}


def share(run: Run, values: Collection[UnsureValue], *, remember: bool = True) -> None:
    """From now on the run leaves these values in their entries. With `remember`, `check` does not warn of them."""
    run.shared_values.update(value.variable.replaces for value in values)
    servers = [value.server for value in values if value.variable.verdict == "likely"]
    if remember and servers:
        from migrate.workspace.choices_file import ignore_for_servers

        run.choices = ignore_for_servers(run.files, run.choices, run.root, rule_name.POSSIBLE_SECRET, servers)
