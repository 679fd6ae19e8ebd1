"""Brings pointers and local servers along when a clone was renamed. Claude Code keeps them by path."""

import json
import re
from pathlib import Path

from migrate.changes.draft import Draft
from migrate.claude.places import CONTAINER, project_key, servers_place
from migrate.command.pointer import is_pointer
from migrate.model.edit import Remove, Set
from migrate.model.node import Entry, as_dict
from migrate.workspace.setup_record import SetupRecord


def follow_rename(files: Draft, root: Path, owner: str) -> None:
    record = SetupRecord(files, root)
    old_folder = record.last_folder(owner)
    if not old_folder:
        return
    old_record = SetupRecord(files, Path(old_folder))
    templates = old_record.templates("local")
    path, keys = servers_place("local", root)
    old_keys = ("projects", old_folder, CONTAINER)
    state = files.parse(path).root
    old_entries = state.find(*old_keys)
    moved = {}
    for name, entry in as_dict(old_entries and old_entries.data).items():
        if not (name in templates or is_pointer(as_dict(entry))) or state.find(*keys, name):
            continue
        files.edit_json(path, [Remove((*old_keys, name)), Set((*keys, name), _rebased(entry, old_folder, root))])
        if name in templates:
            moved[name] = _rebased(templates.pop(name), old_folder, root)
    old_record.keep_templates("local", templates)
    record.keep_templates("local", record.templates("local") | moved)


def _rebased(entry: Entry, old_folder: str, root: Path) -> Entry:
    old, new = (json.dumps(folder)[1:-1] for folder in (old_folder, project_key(root)))
    text = re.sub(rf'(?<![\w/.-]){re.escape(old)}(?=[/"])', lambda _: new, json.dumps(entry))
    return as_dict(json.loads(text))
