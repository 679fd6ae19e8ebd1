"""`migrate fix`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from migrate.cli.options import PATH_MODES, Ignore, Launcher, Paths, Select, Unsafe, Write, rules
from migrate.model.text import PathMode, typed


def fix_command(
    paths: list[Path] | None,
    select: list[str] | None,
    ignore: list[str] | None,
    path_mode: str | None = None,
    launcher: str | None = None,
) -> str:
    """The `fix` that works on the same files and rules as this run."""
    chosen = {
        "--select": sorted(rules(select)),
        "--ignore": sorted(rules(ignore)),
        "--paths": [path_mode or ""],
        "--launcher": [launcher or ""],
    }
    flags = [f"{flag} {','.join(values)}" for flag, values in chosen.items() if any(values)]
    return " ".join(["migrate fix", *(typed(path) if str(path) != "-" else "-" for path in paths or ()), *flags])


def fix(
    paths: Paths = None,
    write: Write = False,
    unsafe: Unsafe = False,
    path_mode: Annotated[
        PathMode | None,
        typer.Option("--paths", help=f"{PATH_MODES} Default: relative if git tracks the file, else absolute."),
    ] = None,
    launcher: Launcher = None,
    default_paths: Annotated[
        PathMode | None, typer.Option(help="The mode when neither --paths nor .migrate.toml gives one.")
    ] = None,
    select: Select = None,
    ignore: Ignore = None,
) -> None:
    """Repair Claude Code's configs in place.

    \b
    Examples:
      migrate fix                           show the diff
      migrate fix --write                   apply it
      migrate fix --paths portable --write  make .mcp.json work in any clone
    """
    from migrate.cli.plans import preview
    from migrate.lint import checking
    from migrate.lint.run import Options
    from migrate.report import summary, terminal
    from migrate.workspace.discovery import project_root

    options = Options(rules(select), rules(ignore), True, unsafe, path_mode, launcher, default_paths)
    plan = partial(checking.check, paths or (), options, write)
    if write:
        from migrate.changes.commit import carry_out

        outcome, backups = carry_out(plan)
    else:
        outcome, backups = plan(), None
        preview(outcome, project_root(Path.cwd()))
    steps = [summary.NOT_WRITTEN] if outcome.changes and not write else []
    tally = summary.tally(outcome, fix_command(paths, select, ignore, path_mode, launcher))
    verdict = "" if outcome.changes else f"Nothing to fix. {tally}"
    summary.print_summary(terminal.err(), outcome, steps, backups, verdict)
    raise typer.Exit(1 if outcome.count("error") or (outcome.changes and not write) else 0)
