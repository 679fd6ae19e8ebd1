"""The `migrate-sync` hook. It is a mode of `convert --check`, so that a hook's `args` mean what they do there."""

import os
from collections.abc import Sequence
from typing import Any

from migrate.api import operations
from migrate.api.options import client, rules
from migrate.claude.places import PROJECT_FILE
from migrate.clients import discovery
from migrate.model.next_step import Message, NextStep
from migrate.model.outcome import Outcome
from migrate.report import summary, terminal
from migrate.sync.plan import plan_sync, request_for
from migrate.workspace.git import is_ignored
from migrate.workspace.sync_record import LOCK_FILE
from migrate.workspace.workspace import open_workspace


def run_hook(files: Sequence[str], options: dict[str, Any]) -> int:
    """Compares as `sync` does if .migrate.toml asks for that, and otherwise as `convert` does."""
    chosen_client = client(options.get("from_"))
    rules("ignore", options.get("ignore", ()))  # A mistake in the hook's `args` shows in either mode.
    workspace = open_workspace()
    request = request_for(workspace, [], "project")
    if request.choices.sync:
        outcome = plan_sync(workspace, request._replace(shared_only=True, is_preview=True))
        return _conclude(outcome, _sync_steps(outcome))

    if not files:
        found = [path for path, _ in discovery.project_files(workspace.root, chosen_client, workspace.machine).found]
        shared = [os.path.relpath(path) for path in found if not is_ignored(path)]
        if (found and not shared) or is_ignored(workspace.root / PROJECT_FILE):
            return 0
        if len(shared) < len(found):
            files = shared  # They are named, so that our advice too leaves out what git ignores.
    result = operations.convert(files or None, **options)
    if result.target is None:
        terminal.err().line(summary.NO_OTHER_CLIENT)
    steps = [note for note in result.outcome.notes if isinstance(note, NextStep)]
    return _conclude(result.outcome, steps[:2])


def _sync_steps(outcome: Outcome) -> list[Message]:
    steps: list[Message] = []
    if any(change.path.name == LOCK_FILE for change in outcome.changes):
        steps.append(f"{LOCK_FILE} has to be updated, and committed with the other files.")
    command = "migrate sync --write"
    if outcome.count("error"):
        command = "migrate sync --prefer CLIENT --write"
    return [*steps, NextStep("To see it in full, run", "migrate sync"), NextStep("To apply it, run", command)]


def _conclude(outcome: Outcome, steps: Sequence[Message]) -> int:
    if not (outcome.changes or outcome.count("error")):
        return 0
    summary.print_brief(terminal.err(), outcome, "The clients' MCP servers are out of step.", steps)
    return 1
