"""Regular expressions that cost nothing until they are used, and the one that finds a variable reference."""

import re
from typing import Any, cast


class LazyPattern:
    """Stands for a compiled pattern. Compiling all of the scanner's would take a tenth of a short run."""

    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        self.flags = flags

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(self.pattern, self.flags), name)
        setattr(self, name, method)
        return method


def lazy(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but the pattern is compiled on first use."""
    return cast("re.Pattern[str]", LazyPattern(pattern, flags))


REFERENCE = lazy(r"\$\{\{[^{}]*+\}\}|\$\{(?:(?P<name>\w++):-(?P<default>[^{}]++)|[^{}]*+)\}")
BLANK = "\ue000"  # Stands in for each character of a `${...}`, whose colons and slashes are not the text's own.


def blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: BLANK * len(match[0]), text)
