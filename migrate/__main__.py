"""Starts the command as a process."""

import gc
import sys

from migrate.cli.process import run_command


def run() -> None:
    # Nearly all that a run allocates lives to its end, so looking for garbage early and at exit only costs time.
    gc.set_threshold(200_000)
    try:
        _dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


def _dispatch(words: list[str]) -> None:
    """Claude Code waits for `run` and `headers` at each start, so their plain forms go round Typer."""
    match words:
        case ["run", server] if not server.startswith("-"):
            from migrate.serve.run import run

            run_command(lambda: run(server))
        case ["headers"]:
            from migrate.serve.headers import print_headers

            run_command(print_headers)
        case _:
            from migrate.cli.app import main

            main()


if __name__ == "__main__":
    run()
