"""`migrate sync`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from migrate.api.options import known
from migrate.cli.options import Write

if TYPE_CHECKING:
    from migrate.model.outcome import Outcome
    from migrate.sync.plan import SyncRequest

_CLIENTS = "cursor, vscode, desktop, codex, gemini or opencode"


def _complete(incomplete: str) -> list[str]:
    from migrate.clients.registry import CLIENTS

    return [name for name, client in CLIENTS.items() if client.writing and name.startswith(incomplete)]


def sync(
    to: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLIENT",
            help=f"{_CLIENTS}. May be repeated. Default: `sync` in .migrate.toml, else all that have a file.",
            autocompletion=_complete,
        ),
    ] = None,
    scope: Annotated[
        Literal["project", "user"], typer.Option(help="The project's files, or your own for all projects.")
    ] = "project",
    prefer: Annotated[
        str | None,
        typer.Option(metavar="CLIENT", help="Who wins a conflict: claude-code, or a client.", autocompletion=_complete),
    ] = None,
    write: Write = False,
) -> None:
    """Keep Claude Code's servers and other clients' in step.

    \b
    Examples:
      migrate sync                          show what would change, either way
      migrate sync --to codex --write       give Codex the project's servers
      migrate sync --prefer cursor --write  settle conflicts in Cursor's favour
    """
    from migrate.clients.registry import CLIENTS
    from migrate.report import summary, terminal
    from migrate.report.diff import preview
    from migrate.sync.plan import plan_sync
    from migrate.workspace.sync_record import LOCK_FILE

    def client(word: str) -> str:
        return known(word.strip(), list(CLIENTS), "client", f"Choose from: {_CLIENTS}.")

    request = request_for([client(word) for words in to or () for word in words.split(",")], scope)
    request = request._replace(preferred=prefer and client("claude-code" if prefer.lower() == "claude" else prefer))
    backups = None
    if write:
        from migrate.changes.commit import carry_out

        outcome, backups = carry_out(partial(plan_sync, request))
    else:
        outcome = plan_sync(request._replace(is_preview=True))
        # The lock's fingerprints would bury the changes that a person has to read.
        readable = [change for change in outcome.changes if change.path != request.root / LOCK_FILE]
        preview(outcome._replace(changes=readable), request.root)
    steps = [summary.NOT_WRITTEN] * bool(outcome.changes and not write)
    if any(change.path == request.root / LOCK_FILE for change in outcome.changes):
        verb = "is" if write else "will be"
        steps.append(f"{LOCK_FILE} {verb} updated. Commit it with the other files that change, new ones included.")
    if scope == "project" and any(fate.status == "renamed" for fate in outcome.server_results):
        steps.append("If a renamed server gets a private value, run `migrate setup` again.")
    summary.print_summary(terminal.err(), outcome, steps, backups, _verdict(outcome, write))
    raise typer.Exit(1 if outcome.count("error") or (outcome.changes and not write) else 0)


def request_for(clients: list[str], scope: Literal["project", "user"]) -> "SyncRequest":
    from migrate.model.source import RefusedError
    from migrate.rules.registry import rule_names
    from migrate.sync.plan import SyncRequest
    from migrate.workspace.choices import Choices, choices_for
    from migrate.workspace.discovery import project_root

    if scope == "user":
        # A project's choices come with its clone, so they have no say in the user's own files.
        return SyncRequest(Path.home(), Choices(), clients, scope)
    choices = choices_for(Path.cwd(), rule_names)
    root = choices.path.parent if choices.path else project_root(Path.cwd())
    if root == Path.home():
        raise RefusedError("Your home directory is no project. For your own servers, run: migrate sync --scope user")
    return SyncRequest(root, choices, clients)


def _verdict(outcome: "Outcome", is_written: bool) -> str:
    """The last line. A removal is said again there, where nobody can miss it."""
    from migrate.model.text import listed, shown

    removed: dict[str, list[str]] = {}
    for fate in outcome.server_results:
        if fate.status == "removed":
            removed.setdefault(fate.name, []).append(fate.reason.removeprefix("from "))
    if removed:
        removals = [f"{name} from {', '.join(files)}" for name, files in removed.items()]
        return f"{'REMOVED' if is_written else 'THIS WOULD REMOVE'}: {'; '.join(removals)}."
    if outcome.changes or outcome.count("error"):
        return ""
    if outcome.file_count < 2:
        return "No other client's file is here to keep in step. To create one, add `--to CLIENT`."
    return f"Nothing to change in {listed(list(map(shown, outcome.clients)))}." if outcome.clients else "No servers."
