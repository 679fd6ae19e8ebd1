"""Sends a command line on its way. Importing Typer is a third of a short run, so plain forms go round it.

Typer, in app.py, stays the one definition of the command line. Whatever is not plain, or has a mistake, goes there.
"""

import io
import os
import sys
from contextlib import suppress
from typing import Any, NoReturn

from migrate.model.source import RefusedError

PLAIN_SWITCHES = {
    "check": ("--strict",),
    "fix": ("--write", "--unsafe"),
    "convert": ("--write", "--check", "--hook", "--unsafe"),
}
PLAIN_CHOICES = {"check": (), "fix": ("--paths", "--default-paths"), "convert": ("--paths", "--scope")}
_EXPANDED_ON_WINDOWS = frozenset("*?[~$%")  # Typer does there what a POSIX shell would have done.


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A diff has to keep its bytes, whatever the locale and platform.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    try:
        sys.exit(_run(sys.argv[1:]))
    except RefusedError as error:
        from migrate.report import findings, terminal

        findings.print_refusal(terminal.err(), error)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # Python flushes both streams at exit, which would fail again.
        sys.stdout = sys.stderr = io.StringIO()
        sys.exit(1)


def _run(words: list[str]) -> int:
    match words:  # Claude Code waits for these when it starts a server or a session, and after an edit.
        case ["run", server] if not server.startswith("-"):
            from migrate.serve.run import run
            from migrate.workspace.workspace import open_workspace

            run(open_workspace(), server)
            return 0
        case ["headers"]:
            from migrate.serve.headers import print_headers
            from migrate.workspace.workspace import open_workspace

            print_headers(open_workspace())
            return 0
        case ["plugin-hook", "session-start" | "post-tool-use" as event]:
            from migrate.cli.plugin_hook import run_plugin_hook

            run_plugin_hook(event)
            return 0
    _clear_up_after_kill()
    arguments = plain_arguments(words)
    if arguments is not None:
        from migrate.api.options import OptionError
        from migrate.cli import commands

        with suppress(OptionError):  # Nothing has been done yet, and Typer will say what is wrong.
            return commands.call(words[0], arguments)
    from migrate.cli.app import run_typer

    return run_typer(words)


def plain_arguments(words: list[str]) -> dict[str, Any] | None:
    """What Typer would make of a `check`, `fix` or `convert`, or None if the command line is not plain."""
    if not words or words[0] not in PLAIN_SWITCHES:
        return None
    if os.name == "nt" and _EXPANDED_ON_WINDOWS.intersection("".join(words)):
        return None
    command = words[0]
    arguments: dict[str, Any] = {}
    rest = iter(words[1:])
    for word in rest:
        option = word.removeprefix("--").replace("-", "_")
        if word in PLAIN_SWITCHES[command]:
            arguments[option] = True
        elif word in PLAIN_CHOICES[command]:
            arguments[option] = next(rest, "")
        elif word.startswith("-"):
            return None
        else:
            arguments.setdefault("files", []).append(word)
    return arguments


def _clear_up_after_kill() -> None:
    from migrate.changes.state import unfinished_file
    from migrate.model.machine import current_machine

    with suppress(FileNotFoundError):  # `--help` and `--version` work even in a directory that was deleted.
        machine = current_machine()
        if unfinished_file(machine).exists():
            from migrate.changes.commit import clear_up_after_kill

            clear_up_after_kill(machine)
