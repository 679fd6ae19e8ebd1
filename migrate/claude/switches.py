"""The variables that change how Claude Code starts every server."""

import os
import shlex
from collections.abc import Mapping

SAFE_MODE = "CLAUDE_CODE_SAFE_MODE"
ALLOWLIST_ENV = "CLAUDE_CODE_MCP_ALLOWLIST_ENV"
SHELL_PREFIX = "CLAUDE_CODE_SHELL_PREFIX"
NEGOTIATION = "MCP_PROTOCOL_NEGOTIATION"

_ALLOWED_ON_POSIX = "HOME LOGNAME PATH SHELL TERM USER"
# The MCP SDK's own list. Unlike the one above, it is not measured.
_ALLOWED_ON_WINDOWS = """
    APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PROCESSOR_ARCHITECTURE PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP
    USERNAME USERPROFILE
"""


def is_on(name: str, variables: Mapping[str, str]) -> bool:
    return variables.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def passed_to_programs(variables: Mapping[str, str]) -> dict[str, str]:
    """The variables that a stdio server inherits. A reference in its entry still sees them all."""
    if not is_on(ALLOWLIST_ENV, variables):
        return dict(variables)
    allowed = _ALLOWED_ON_WINDOWS if os.name == "nt" else _ALLOWED_ON_POSIX
    return {name: variables[name] for name in allowed.split() if name in variables}


def shell_prefix(variables: Mapping[str, str]) -> str:
    return variables.get(SHELL_PREFIX, "").strip()


def with_shell_prefix(argv: list[str], variables: Mapping[str, str]) -> list[str]:
    """The prefix is one program, spaces and all, and gets the whole command line as one argument."""
    prefix = shell_prefix(variables)
    if prefix:
        return [prefix, shlex.join(argv)]
    return argv


def skips_discovery(variables: Mapping[str, str]) -> bool:
    """Whether Claude Code opens with `initialize`, which a server of only the 2026 revision refuses."""
    return variables.get(NEGOTIATION) == "legacy"
