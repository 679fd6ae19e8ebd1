"""Starts the command as a process."""

import gc
import sys


def run() -> None:
    # Nearly all that a run allocates lives to its end, so looking for garbage early and at exit only costs time.
    gc.set_threshold(200_000)
    try:
        from migrate.cli.main import main

        main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
