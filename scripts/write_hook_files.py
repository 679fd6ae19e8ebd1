"""Writes the `files` pattern of the `migrate-sync` hook, the last in .pre-commit-hooks.yaml, from the clients."""

import re
from pathlib import Path

from migrate.clients.registry import CLIENTS

TARGET = Path(__file__).parent.parent / ".pre-commit-hooks.yaml"
OPENING = "    (?x)^(\n"
# These hold no client's servers, but a change to one can make the configs drift apart too.
OTHER_FILES = (".mcp.json", ".migrate.toml", ".migrate.lock", ".claude/settings.json", ".github/copilot/settings.json")


def hooks_text() -> str:
    places = list(OTHER_FILES)
    for client in CLIENTS.values():
        places += client.project_places
    patterns = [re.escape(place).replace(r"\*", "[^/]+") for place in places]
    before = TARGET.read_text("utf-8").rpartition(OPENING)[0]
    return before + OPENING + "      " + "\n      | ".join(patterns) + "\n    )$\n"


if __name__ == "__main__":
    TARGET.write_text(hooks_text(), "utf-8")
