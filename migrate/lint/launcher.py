"""The launcher files as a run sees them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.claude.places import PROJECT_FILE, is_state_file, servers_place
from migrate.command.launcher.file import PROJECT_STEM, SUFFIXES, LauncherFile, LauncherState, home_stem, launcher_state
from migrate.lint.files import FileStep, rule_steps
from migrate.lint.run import Run
from migrate.model.node import as_dict
from migrate.model.source import InputError, Source


def launcher_beside(run: Run, config: Path) -> LauncherFile | None:
    """An entry finds a project's launcher through the .mcp.json that holds it, so other files cannot use that."""

    def read(path: Path) -> LauncherState:
        try:
            return launcher_state(run.files.read(path).text, path.suffix) if run.files.exists(path) else "missing"
        except InputError:
            return "foreign"

    if config.name == PROJECT_FILE:
        mode = run.options.launcher or run.choices.launcher
        return LauncherFile(config.with_name(PROJECT_STEM), mode == "file", mode == "inline", read)
    if is_state_file(config):
        return LauncherFile(home_stem(), False, run.options.launcher == "inline", read)
    return None


def launcher_steps(run: Run, config: Path) -> list[FileStep]:
    """For the launcher files beside a project's .mcp.json. Most projects have none."""
    launcher = launcher_beside(run, config)
    if not launcher or launcher.place != "project":
        return []
    if not any(os.path.exists(f"{launcher.path}{suffix}") for suffix in {"", *SUFFIXES.values()}):
        return []

    def is_used(name: str, source: Source) -> bool:
        """By its name, so that a wrapper which the user has edited counts too."""
        mention = re.compile(rf"(?<!\w){re.escape(name)}(?![\w.])")
        return bool(mention.search(source.text) or mention.search(_local_entries(run, config.parent)))

    def views(source: Source) -> Iterator[tuple[object, ...]]:
        yield launcher, lambda name: is_used(name, source), bool(run.choices.descriptions)

    return rule_steps("launcher", views)


def _local_entries(run: Run, root: Path) -> str:
    """A private copy of a project's entry runs the project's launcher too."""
    place = servers_place("local", root)
    document = run.files.json(place.path)
    data = document.root.data if document else None
    for key in place.keys:
        data = as_dict(data).get(key)
    return str(data)
