"""Finds the hooks that are written outside settings files: in skills, commands, subagents and plugins."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from migrate.changes.draft import Draft
from migrate.claude import places
from migrate.model.node import Document, container
from migrate.model.source import InputError

_SKILLS = ("skills/*/SKILL.md", "commands/**/*.md")
PLUGIN_HOOKS = "hooks/hooks.json"


def _front_matter(files: Draft, folder: Path, patterns: Iterable[str]) -> Iterator[Document]:
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        with suppress(InputError):
            if re.search(rb"(?m)^[\"']?hooks[\"']?[ \t]*:", files.content(path)):
                from migrate.syntax import front_matter

                yield Document(source := files.read(path), front_matter.parse(source, "hooks".__eq__))


def of_config_folder(files: Draft, folder: Path) -> Iterator[Document]:
    """A project's or the user's `.claude`."""
    return _front_matter(files, folder, (*_SKILLS, "agents/**/*.md"))


def is_plugin(files: Draft, root: Path) -> bool:
    """A manifest is optional, but other tools have a file of hooks by the same name."""
    hooks = files.json(root / PLUGIN_HOOKS)
    return files.exists(root / places.PLUGIN_MANIFEST) or bool(hooks and "CLAUDE_PLUGIN_ROOT" in hooks.source.text)


def of_plugin(files: Draft, root: Path, manifest: Document | None) -> Iterator[Document]:
    """Claude Code ignores the hooks of a plugin's subagents."""
    named = manifest and manifest.root.find("hooks")
    listed = (named.children if isinstance(named.data, list) else (named,)) if named else ()
    names = (PLUGIN_HOOKS, *(part.data for part in listed if isinstance(part.data, str) and "\0" not in part.data))
    paths = dict.fromkeys(Path(os.path.normpath(root / name)) for name in names)
    yield from filter(None, (files.json(path) for path in paths if path.is_relative_to(root)))
    for part in listed:
        if manifest and isinstance(part.data, dict):
            yield Document(manifest.source, container([part._replace(key="hooks")], part.start, part.end, keyed=True))
    yield from _front_matter(files, root, _SKILLS)
