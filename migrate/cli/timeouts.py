"""`migrate timeouts`."""

import sys
from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from migrate.cli.options import TextOrJson
from migrate.model.source import RefusedError


def timeouts(
    measure: Annotated[
        str | None, typer.Option(metavar="EVENT", help="Run this event's hooks against an API that never answers.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --measure, run the hooks without asking.")] = False,
    output_format: TextOrJson = "text",
) -> None:
    """Show which timer ends a long call, and how to raise it.

    \b
    Examples:
      migrate timeouts
      MCP_TOOL_TIMEOUT=600000 migrate timeouts
      migrate timeouts --measure UserPromptSubmit
    """
    if measure is not None:
        raise typer.Exit(_measure(measure, yes, output_format))
    from migrate.doctor.timeouts import timer_report
    from migrate.report import terminal
    from migrate.report.timeouts import as_json, print_text
    from migrate.workspace.workspace import Workspace

    report = timer_report(Workspace())
    if output_format == "json":
        terminal.out().write(as_json(report))
    else:
        print_text(terminal.out(), report)
    raise typer.Exit(1 if report.problems else 0)


def _measure(event: str, yes: bool, output_format: str) -> int:
    from migrate.doctor.measure import hooks_of, measure
    from migrate.report import terminal, timeouts
    from migrate.workspace.workspace import Workspace

    session, err = Workspace().session, terminal.err()
    hooks = hooks_of(session, event)
    timeouts.print_plan(err, [run for run, _ in hooks])
    with suppress(typer.Abort):
        if not yes and sys.stdin and sys.stdin.isatty() and err.is_interactive:
            yes = typer.confirm("Run them?", err=True)
    if not yes:
        raise RefusedError("Nothing was run. To run these hooks, agree on a terminal or add --yes.")
    runs = measure(session, hooks, partial(timeouts.print_progress, err))
    if output_format == "json":
        terminal.out().write(timeouts.runs_as_json(event, runs))
    else:
        timeouts.print_runs(terminal.out(), runs)
    return int(any(run.fits is False for run in runs))
