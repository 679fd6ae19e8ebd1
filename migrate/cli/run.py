"""`migrate run`."""

from typing import Annotated

import typer


def run(server: Annotated[str, typer.Argument(metavar="SERVER", help="Its name in the config.")]) -> None:
    """Start a server with its private values. Claude Code runs this.

    \b
    Examples:
      migrate run tracker  what the pointer that `setup` wrote for `tracker` does
    """
    from migrate.serve.run import run

    run(server)
