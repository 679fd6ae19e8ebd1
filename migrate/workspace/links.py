"""Keeps a repository's symbolic links from steering a write."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from migrate.claude.places import settings_file, state_file
from migrate.command.launcher.file import home_files
from migrate.model.machine import Machine
from migrate.model.outcome import Change
from migrate.model.source import RefusedError
from migrate.model.text import shown


def refuse_escapes(
    changes: Iterable[Change], root: Path, named: Collection[Path], machine: Machine | None = None
) -> None:
    trusted = {*named, state_file(), settings_file("user", root), *home_files()}
    seen: dict[Path, Path] = {}
    for path in (change.path for change in changes):
        real = Path(os.path.realpath(path))
        if seen.setdefault(real, path) != path:
            raise RefusedError(f"{shown(path)} and {shown(seen[real])} are one file. Name the one to change.")
        if real == path.absolute() or path in trusted:
            continue
        holder = path.parent.parent if path.parent.name == ".claude" else path.parent
        project = Path(os.path.realpath(root if root in path.parents else holder))
        if project not in real.parents or ".git" in real.relative_to(project).parts:
            raise RefusedError(
                f"{shown(path)} leads through a link to {real}, outside the project's files. "
                "To write there, name that path on the command line."
            )
        from migrate.clients.discovery import client_at

        if os.path.islink(path) and real.name != path.name and (client := client_at(real)):
            raise RefusedError(f"{shown(path)} is a link to {client.title}'s own config. Replace the link with a copy.")
