"""Decides whether an unsure value stays in an entry or moves to a variable.

The shared file is the record of the user's answers. A value that stands there was shared, and a variable that stands
there was kept private. So no answer is stored apart from its value, and a cloned file cannot release one that it lacks.
"""

import json
from functools import cached_property
from pathlib import Path

from migrate.claude.places import CONTAINER, PROJECT_FILE
from migrate.claude.variables import REFERENCE
from migrate.lint.run import Run
from migrate.model.node import Entry, as_dict
from migrate.secrets.detect import entry_secrets
from migrate.workspace.git import git_output, is_ignored


class Privacy:
    def __init__(self, run: Run, target: Entry) -> None:
        """`target` holds the servers of the file that is being written."""
        self._run = run
        self._target = target
        self._in_git: dict[Path, str] = {}

    @cached_property
    def _shared_entries(self) -> list[Entry]:
        servers = [*self._target.values()]
        path = self._run.root / PROJECT_FILE
        if (document := self._run.files.json(path)) and not is_ignored(path):
            servers += as_dict(as_dict(document.root.data).get(CONTAINER)).values()
        return [as_dict(entry) for entry in servers]

    @cached_property
    def _shared_values(self) -> set[str]:
        holdings = (holding for entry in self._shared_entries for holding in entry_secrets(entry).values())
        return {holding.text[part.start : part.end] for holding in holdings for part in holding.secrets}

    @cached_property
    def _private_variables(self) -> set[str]:
        return {reference["name"] for reference in REFERENCE.finditer(str(self._shared_entries))}

    def is_private(self, source: Path, value: str, variable: str) -> bool:
        if value in self._run.shared_values or value in self._shared_values:
            self._run.needless_variables.add(variable)
            return False
        if self._is_in_git(source, value):
            return variable in self._private_variables
        return True

    def _is_in_git(self, source: Path, value: str) -> bool:
        """That git tracks the file is not enough: people keep their own values in one, and never add them."""
        if source not in self._in_git:
            is_tracked = self._run.workspace.tracking.is_tracked(source)
            content = git_output(source.parent, "cat-file", "blob", f":./{source.name}") if is_tracked else None
            self._in_git[source] = (content or b"").decode(errors="replace")
        return any(spelling in self._in_git[source] for spelling in (value, json.dumps(value)[1:-1]))
