"""The `migrate-sync` hook. It is a mode of `convert --check`, so that a hook's `args` mean what they do there."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import typer

from migrate.claude.places import PROJECT_FILE
from migrate.clients import discovery
from migrate.clients.client import Client
from migrate.model.outcome import Outcome
from migrate.report import terminal
from migrate.report.brief import print_brief
from migrate.workspace.discovery import project_root
from migrate.workspace.git import is_ignored
from migrate.workspace.record import LOCK_FILE


def _conclude(outcome: Outcome, steps: Sequence[str]) -> NoReturn:
    if not (outcome.changes or outcome.count("error")):
        raise typer.Exit
    print_brief(terminal.err(), outcome, "The clients' MCP servers are out of step.", steps)
    raise typer.Exit(1)


def sync_if_chosen() -> None:
    """Returns only if .migrate.toml has no `sync`."""
    from migrate.cli.sync import request_for
    from migrate.sync.plan import plan_sync

    request = request_for([], "project")
    if request.choices.sync:
        outcome = plan_sync(request._replace(shared_only=True, is_preview=True))
        command = f"migrate sync{' --prefer CLIENT' * bool(outcome.count('error'))} --write"
        steps = ["To see it in full, run: migrate sync", f"To apply it, run: {command}"]
        if any(change.path.name == LOCK_FILE for change in outcome.changes):
            steps.insert(0, f"{LOCK_FILE} has to be updated, and committed with the other files.")
        _conclude(outcome, steps)


def sources_to_name(client: Client | None) -> list[str]:
    """Nothing, unless git ignores one of the project's files: then the others, so that our advice leaves it out too."""
    root = project_root(Path.cwd())
    found = [path for path, _ in discovery.project_files(root, client).found]
    shared = [os.path.relpath(path) for path in found if not is_ignored(path)]
    if (found and not shared) or is_ignored(root / PROJECT_FILE):
        raise typer.Exit
    return shared if len(shared) < len(found) else []


def conclude_check(outcome: Outcome) -> NoReturn:
    _conclude(outcome, [str(note) for note in outcome.notes if ": migrate " in str(note)][:2])
