"""`migrate setup`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from migrate.model.source import RefusedError


def setup(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[SOURCE]...",
            help="Files or folders. Default: the project's, its packages' and your own.",
            readable=False,
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Take the defaults without asking.")] = False,
    connect: Annotated[bool, typer.Option("--connect", help="Start or contact each server afterwards.")] = False,
) -> None:
    """Pick servers, store their secrets, approve them and connect.

    \b
    Examples:
      migrate setup                   as the first in a team, or in a fresh clone
      migrate setup --yes             with no questions
      migrate setup .cursor/mcp.json  share this file, even if git ignores it
    """
    from migrate.report import setup as report
    from migrate.report import terminal
    from migrate.report.doctor import ProgressLine
    from migrate.setup import finishing, restrictions
    from migrate.setup.answers import Defaults
    from migrate.setup.dialogue import Dialogue
    from migrate.setup.origins import look
    from migrate.workspace.workspace import Workspace

    out, answers = terminal.out(), Defaults()
    if not yes and sys.stdin and sys.stdin.isatty() and out.is_interactive:
        from migrate.setup.prompts import Prompts

        answers = Prompts()
    project = look(Workspace().root, files or ())
    dialogue = Dialogue(project, answers, out)
    if not (project.origins or project.shared_file.exists() or dialogue.plan.servers or dialogue.plan.has_changes):
        found_nothing = "Found no .mcp.json, and no other client's config. To name one, run: migrate setup FILE"
        raise RefusedError(found_nothing, *project.unread)

    dialogue.pick_servers()
    dialogue.settle_conflicts()
    dialogue.ask_what_is_shared()
    dialogue.offer_committed_values()
    seen = dialogue.plan
    report.print_plan(out, seen.servers, seen.removed, seen.outcome, seen.places())
    if not yes and not answers.is_asking:
        out.paragraph("Nothing was changed. Run this in a terminal, or add --yes to take these defaults.")
        raise typer.Exit(1 if seen.outcome.count("error") else 0)
    if seen.has_changes and not answers.confirm("Go on?", True):
        out.line("Nothing was changed.")
        raise typer.Exit(1)
    dialogue.ask_for_values()
    dialogue.offer_hooks()
    done = dialogue.plan
    if not connect and done.limited:
        connect = answers.confirm("Then start or contact each server? An allow list needs its tools' names.", False)
    elif not connect and any(server.action != "keep" for server in done.servers):
        connect = answers.confirm("Then start or contact each server, to see that it connects?", False)

    done = done._replace(outcome=finishing.write(project, dialogue.decisions, seen))
    try:
        found = finishing.diagnoses(project.root, done, connect, ProgressLine(out))
    except KeyboardInterrupt:
        out.paragraph("Stopped. The files had been written; `migrate undo --write` takes that back.")
        raise
    done = done._replace(outcome=restrictions.deny_the_rest(project.root, done.limited, found, done.outcome))
    unfinished = restrictions.unfinished(project.root, done.limited)
    steps = [*unfinished, *finishing.next_steps(project, done, list(found.values()), connect)]
    report.print_result(out, done.servers, found, done.outcome, steps)
    lacks_value = any(server.missing or server.needs_export for server in done.servers)
    has_fault = done.outcome.count("error") or any(one.fault for one in found.values())
    raise typer.Exit(1 if lacks_value or unfinished or has_fault else 0)
