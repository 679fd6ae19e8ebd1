"""The command line. Each command loads what it needs only when it runs."""

import sys
from importlib import import_module
from typing import Annotated

import typer

from migrate import __version__
from migrate.changes.backups import unfinished_file
from migrate.cli.process import run_command

COMMANDS = (
    "setup",
    "secret",
    "convert",
    "check",
    "fix",
    "sync",
    "undo",
    "doctor",
    "timeouts",
    "explain",
    "run",
    "headers",
)  # Each is a function, or a group of commands, in the module of its name.


def _print_version(wanted: bool) -> None:
    if wanted:
        from migrate.claude import MEASURED_VERSION

        typer.echo(f"migrate {__version__} (measured against Claude Code {MEASURED_VERSION})")
        raise typer.Exit


def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Move MCP servers into Claude Code, and repair configs that silently fail.

    \b
    Examples:
      migrate setup            from your editors' configs to connected servers
      migrate convert          show what your editors' configs would add
      migrate convert --write  add it to .mcp.json
      migrate fix --write      repair the project's Claude Code configs
      migrate doctor           find out why a server does not connect

    Exit 0 means done or clean, 1 that you have to act, and 2 that the run was refused and changed nothing.
    """


def _app(words: list[str]) -> typer.Typer:
    """Typer inspects every command that it is given, so a run that names one gets only that."""
    app = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # They would print local variables, secrets among them.
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(overview)
    for name in words[:1] if words and words[0] in COMMANDS else COMMANDS:
        command = getattr(import_module(f"migrate.cli.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command()(command)
    return app


def main() -> None:
    if unfinished_file().exists():
        from migrate.changes.commit import clear_up_after_kill

        clear_up_after_kill()
    run_command(lambda: _app(sys.argv[1:])(prog_name="migrate"))
