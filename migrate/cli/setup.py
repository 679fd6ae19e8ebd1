"""`migrate setup`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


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
    from migrate.report import terminal
    from migrate.setup.guided_run import run_setup
    from migrate.setup.project import SetupProject
    from migrate.workspace.workspace import open_workspace

    out = terminal.out()
    prompts = None
    if not yes and sys.stdin and sys.stdin.isatty() and out.is_interactive:
        from migrate.setup.prompts import Prompts

        prompts = Prompts()
    if not run_setup(SetupProject(open_workspace(), files or ()), out, prompts, yes, connect):
        raise typer.Exit(1)
