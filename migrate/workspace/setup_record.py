"""What earlier runs of `setup` did on this machine. It is a stored format, and holds no variable's value.

By state file and then by project, it has the user's own servers as `setup` took them over, and what the user declined.
Under `runs`, a project has a fingerprint of each shared server's URL or program. Under `shown`, the record has the
receivers that the user has seen for each variable of each server, and under `folders` where each clone was.

Format 1 lacked those three. Its templates of project scope stand for filled-in copies, until `setup` upgrades them.
"""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from migrate.changes.draft import Draft
from migrate.changes.state import state_directory
from migrate.claude.expansion import values_in
from migrate.claude.places import project_key, state_file
from migrate.model.edit import Remove, Set
from migrate.model.machine import Machine
from migrate.model.node import Entry, Json, Node, as_dict, as_strings
from migrate.model.source import InputError

FORMAT = 2
_EVERY_PROJECT = "*"


def record_file(machine: Machine) -> Path:
    return state_directory(machine) / "setup.json"


class SetupRecord:
    def __init__(self, files: Draft, root: Path, machine: Machine) -> None:
        self._state_file = str(state_file(machine))
        self._files = files
        self._project = project_key(root)
        self.source, self._root, *_ = files.parse(record_file(machine))
        if as_dict(self._root.data).get("version", FORMAT) not in (1, FORMAT):
            raise InputError(self.source, 0, "A newer version of migrate wrote this. Upgrade migrate.")

    def _keys(self, part: str) -> tuple[str, ...]:
        """A part is a scope's templates, `runs` or `declined`."""
        if part == "user":
            return self._state_file, _EVERY_PROJECT, part
        return self._state_file, self._project, part

    def _get(self, keys: tuple[str, ...]) -> Json:
        node = self._root.find(*keys)
        return node and node.data

    def _set(self, keys: tuple[str, ...], value: Json) -> None:
        if value and value != self._get(keys):
            self._files.edit_json(self.source.path, [Set(("version",), FORMAT), Set(keys, value)])
        elif not value and self._get(keys):
            self._files.edit_json(self.source.path, [Remove(keys)])

    def template_nodes(self, scope: str) -> dict[str, Node]:
        node = self._root.find(*self._keys(scope))
        if not node:
            return {}
        return node.members()

    def templates(self, scope: str) -> dict[str, Entry]:
        return {name: as_dict(node.data) for name, node in self.template_nodes(scope).items()}

    def is_filled_in(self, scope: str, name: str, entry: Entry) -> bool:
        """Whether an entry of local or user scope is its template with values in it, as format 1 kept them."""
        templates = self.templates(scope)
        if scope == "local":
            templates = self.templates("project") | templates
        return name in templates and bool(values_in(entry, templates[name]))

    def keep_templates(self, scope: str, templates: Mapping[str, Entry]) -> None:
        self._set(self._keys(scope), dict(templates))

    def last_folder(self, owner: str) -> str | None:
        """The project under which a clone was last set up, if that folder is gone. `owner` is the id of its store."""
        folder = self._get(("folders", owner))
        if isinstance(folder, str) and not os.path.exists(folder):
            return folder
        return None

    def keep_folder(self, owner: str) -> None:
        self._set(("folders", owner), self._project)

    def shown_variables(self, owner: str, server: str) -> list[str]:
        return list(as_dict(self._get(("shown", owner, server))))

    def receivers(self, owner: str, server: str, variable: str) -> list[Json]:
        receivers = self._get(("shown", owner, server, variable))
        if not isinstance(receivers, list):
            return []
        return receivers

    def add_receiver(self, owner: str, server: str, variable: str, receiver: list[str]) -> None:
        """The earlier receivers stay, as other branches and worktrees still have them."""
        known = self.receivers(owner, server, variable)
        if receiver not in known:
            self._set(("shown", owner, server, variable), [*known, receiver])

    @property
    def fingerprints(self) -> Entry:
        return as_dict(self._get(self._keys("runs")))

    def keep_fingerprints(self, fingerprints: Mapping[str, str]) -> None:
        self._set(self._keys("runs"), dict(fingerprints))

    @property
    def declined(self) -> set[tuple[Path, str]]:
        files = as_dict(self._get(self._keys("declined")))
        return {(Path(path), name) for path, names in files.items() for name in as_strings(names)}

    def keep_declined(self, servers: Collection[tuple[Path, str]]) -> None:
        files: dict[str, list[str]] = {}
        for path, name in sorted(servers):
            files.setdefault(str(path), []).append(name)
        self._set(self._keys("declined"), files)
