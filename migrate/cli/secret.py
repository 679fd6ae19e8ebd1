"""`migrate secret`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from migrate.model.source import RefusedError
from migrate.report import terminal

if TYPE_CHECKING:
    from migrate.private.secret_command import Secrets

secret = typer.Typer(
    no_args_is_help=True,
    help="""List, set and remove the private values of your servers.

    \b
    Examples:
      migrate secret list
      migrate secret set API_TOKEN                       type it, unseen
      migrate secret set API_TOKEN < token.txt
      migrate secret set API_TOKEN --command 'pass show work/api'
      migrate secret remove API_TOKEN
    """,
)
Name = Annotated[str, typer.Argument(metavar="NAME", help="The variable, as in ${NAME}.")]
User = Annotated[
    bool, typer.Option("--user", help="Of your user-scope servers, even if the project has this name too.")
]


@secret.command("list")
def list_secrets() -> None:
    """Show each name, its servers and where it is kept."""

    out = terminal.out()
    rows = list(_secrets().rows())
    if rows:
        out.table(["Name", "Scope", "Servers", "Kept"], [(row, "") for row in rows])
    else:
        out.paragraph("No value is stored, and no server here needs one.")


# Typer would print a value that was given as an argument back in its error.
@secret.command("set", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def set_secret(
    context: typer.Context,
    name: Name,
    command: Annotated[
        str | None, typer.Option("--command", metavar="COMMAND", help="Store a command that prints the value.")
    ] = None,
    user: User = False,
) -> None:
    """Store a value, from a hidden prompt or standard input."""
    from migrate.private.pointers import require_install
    from migrate.private.secret_command import check_name
    from migrate.private.store import StoredItem

    if context.args:
        raise RefusedError(
            "A value is never an argument, which your shell would keep. Give only NAME, and then type it."
        )
    check_name(name)
    require_install()  # Before the user types a value in vain.
    secrets = _secrets()
    text = command
    if text is None:
        text = _read_value(name)
    if not text.strip() or "\0" in text:
        raise RefusedError("The value is empty or is not text, so nothing was stored.")
    for line in secrets.set(name, StoredItem(text, is_command=command is not None, is_typed=True), user=user):
        terminal.out().paragraph(line)


@secret.command("remove")
def remove_secret(name: Name, user: User = False) -> None:
    """Delete a stored value."""

    terminal.out().paragraph(_secrets().remove(name, user=user))


def _secrets() -> "Secrets":
    from migrate.private.secret_command import Secrets
    from migrate.workspace.workspace import open_workspace

    return Secrets(open_workspace())


def _read_value(name: str) -> str:
    if sys.stdin.isatty():
        from migrate.setup.prompts import Prompts

        return Prompts().value(name, is_secret=True)
    from migrate.model.source import STDIN
    from migrate.private.values import as_value
    from migrate.syntax.files import read_source

    return as_value(read_source(STDIN).text)
