"""The programs that hooks and servers start, and the time that Claude Code gives them."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.model.timers import Limit


class Budget(NamedTuple):
    owner: str  # "the UserPromptSubmit hook at settings.json:7"
    limit: Limit
    server: str | None = None
    event: str = ""  # Of a hook.

    @property
    def seconds(self) -> float:
        return self.limit.ms / 1000 if self.limit.ms else math.inf


class Script(NamedTuple):
    """A program that a command line leads to. With a `doubt`, the file in which it could be followed no further."""

    path: Path
    top: Path  # Nothing outside this folder is read.
    directory: str  # Where it starts.
    variables: Mapping[str, str] = {}  # Those that are set on the way to it.
    via: tuple[Path, ...] = ()  # The config, then each shell script and manifest on the way.
    seconds: float = math.inf  # What `timeout` in a command line leaves it.
    words: str = ""  # The runners in front of it, with their options.
    doubt: str = ""

    def then(self, path: Path) -> "Script":
        return self._replace(path=path, via=(*self.via, self.path))
