"""The npm copy of Claude Code that the suite measures. Run this module to install it."""

import os
from pathlib import Path

from conformance.programs import CACHE, NPM_ARCHITECTURE, npm_install
from migrate.claude import MEASURED_VERSION


def version() -> str:
    return os.environ.get("CLAUDE_CODE_VERSION") or MEASURED_VERSION


def prefix() -> Path:
    return CACHE / "claude-code" / version()


def binary() -> Path:
    if os.name == "nt":
        return Path("C:/claude/claude.exe")  # Where conformance/windows shows it.
    package = f"claude-code-linux-{NPM_ARCHITECTURE}"
    return prefix() / "node_modules" / "@anthropic-ai" / package / "claude"


if __name__ == "__main__":
    if not binary().exists():
        npm_install("@anthropic-ai/claude-code", version(), prefix())
    if not binary().exists():
        raise SystemExit(f"conformance/run: release {version()} has no native program at {binary()}")
