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


def refuse_escapes(changes: Iterable[Change], root: Path, named: Collection[Path], machine: Machine) -> None:
    """`named` are the paths that the user gave, which may lead anywhere."""
    trusted = {*named, state_file(machine), settings_file("user", root, machine), *home_files(machine)}
    seen: dict[Path, Path] = {}
    for change in changes:
        path = change.path
        real = Path(os.path.realpath(path))
        first = seen.setdefault(real, path)
        if first != path:
            raise RefusedError(f"{shown(path)} and {shown(first)} are one file. Name the one to change.")
        if real == machine.directory / path or path in trusted:
            continue
        project = Path(os.path.realpath(_project_of(path, root)))
        if project not in real.parents or ".git" in real.relative_to(project).parts:
            raise RefusedError(
                f"{shown(path)} leads through a link to {real}, outside the project's files. "
                "To write there, name that path on the command line."
            )
        if os.path.islink(path) and real.name != path.name:
            from migrate.clients.discovery import client_at

            if client := client_at(real, machine):
                raise RefusedError(
                    f"{shown(path)} is a link to {client.title}'s own config. Replace the link with a copy."
                )


def _project_of(path: Path, root: Path) -> Path:
    if root in path.parents:
        return root
    if path.parent.name == ".claude":
        return path.parent.parent
    return path.parent
