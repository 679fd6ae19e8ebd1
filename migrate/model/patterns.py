"""Regular expressions that cost nothing until they are used."""

import re
from typing import Any, cast


class LazyPattern:
    """Stands for a compiled pattern. Compiling every pattern on import would take a quarter of a short run."""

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
