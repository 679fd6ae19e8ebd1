"""`migrate sync`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from migrate.api.options import known
from migrate.cli.options import Write
from migrate.clients.registry import CLIENTS

if TYPE_CHECKING:
    from migrate.model.outcome import Outcome

_WRITABLE = [name for name, client in CLIENTS.items() if client.writing]
_CLIENTS = ", ".join(_WRITABLE)


def _complete(incomplete: str) -> list[str]:
    return [name for name in _WRITABLE if name.startswith(incomplete)]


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
    from migrate.report import summary, terminal
    from migrate.report.diff import preview
    from migrate.sync.plan import plan_sync, request_for
    from migrate.workspace.sync_record import LOCK_FILE
    from migrate.workspace.workspace import open_workspace

    workspace = open_workspace()
    request = request_for(workspace, [_client(word) for words in to or () for word in words.split(",")], scope)
    if prefer:
        request = request._replace(preferred=_client("claude-code" if prefer.lower() == "claude" else prefer))
    lock = request.root / LOCK_FILE
    backups = None
    steps = []
    if write:
        from migrate.changes.commit import carry_out

        outcome, backups = carry_out(partial(plan_sync, workspace, request), workspace.machine, "sync")
    else:
        outcome = plan_sync(workspace, request._replace(is_preview=True))
        # The lock's fingerprints would bury the changes that a person has to read.
        preview(outcome._replace(changes=[change for change in outcome.changes if change.path != lock]), request.root)
    is_pending = outcome.changes and not write
    if is_pending:
        steps.append(summary.NOT_WRITTEN)
    if any(change.path == lock for change in outcome.changes):
        verb = "is" if write else "will be"
        steps.append(f"{LOCK_FILE} {verb} updated. Commit it with the other files that change, new ones included.")
    if scope == "project" and any(result.status == "renamed" for result in outcome.server_results):
        steps.append("If a renamed server gets a private value, run `migrate setup` again.")
    summary.print_summary(terminal.err(), outcome, steps, backups, _last_line(outcome, write))
    if is_pending or outcome.count("error"):
        raise typer.Exit(1)


def _client(word: str) -> str:
    return known(word.strip(), list(CLIENTS), "client", f"Choose from: {_CLIENTS}.")


def _last_line(outcome: "Outcome", is_written: bool) -> str:
    """A removal is said again in the last line, where nobody can miss it."""
    from migrate.model.text import listed, shown

    removed: dict[str, list[str]] = {}
    for result in outcome.server_results:
        if result.status == "removed" and result.target:
            removed.setdefault(result.name, []).append(shown(result.target))
    if removed:
        lead = "REMOVED" if is_written else "THIS WOULD REMOVE"
        removals = [f"{name} from {', '.join(files)}" for name, files in removed.items()]
        return f"{lead}: {'; '.join(removals)}."
    if outcome.changes or outcome.count("error"):
        return ""
    if outcome.file_count < 2:
        return "No other client's file is here to keep in step. To create one, add `--to CLIENT`."
    if not outcome.clients:
        return "No servers."
    return f"Nothing to change in {listed(list(map(shown, outcome.clients)))}."
