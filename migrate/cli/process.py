"""What every command's process has in common."""

import io
import sys
from collections.abc import Callable

from migrate.model.source import RefusedError


def run_command(command: Callable[[], object]) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A diff has to keep its bytes, whatever the locale and platform.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        command()
    except RefusedError as error:
        from migrate.report import summary, terminal

        summary.print_refusal(terminal.err(), error)
        sys.exit(2)
