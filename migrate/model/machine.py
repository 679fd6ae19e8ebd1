"""What a run knows of the process that it runs in."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class Machine(NamedTuple):
    """Read once when a run starts, and handed to all code that needs one of these facts."""

    directory: Path  # Where the command was typed.
    home: Path
    environment: Mapping[str, str]

    def absolute(self, path: Path | str) -> Path:
        """A path that the user typed, without `..`. Links stay, because a file's place says whose file it is."""
        return Path(os.path.abspath(self.directory / path))


def current_machine() -> Machine:
    return Machine(Path.cwd(), Path.home(), os.environ)
