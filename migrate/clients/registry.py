"""Every client under `known`, by its `--from` name."""

import os
from importlib import import_module

from migrate.clients import known
from migrate.clients.client import Client

# Where two could have written a file, the earlier one is taken. A client that is not listed comes at the star.
_ORDER = (
    *("vscode", "cursor", "desktop", "gemini", "windsurf", "cline", "roo", "kilocode", "kiro", "codex", "zed"),
    *("opencode", "continue", "goose", "librechat", "amazonq", "copilot", "junie", "visualstudio"),
    *("*", "claude-code", "generic"),
)


def _known_clients() -> list[Client]:
    clients = []
    for file_name in sorted(os.listdir(known.__path__[0])):
        name, suffix = os.path.splitext(file_name)
        if suffix == ".py" and name.isidentifier() and not name.startswith("_"):
            module = import_module(f"{known.__name__}.{name}")
            clients += [value for value in vars(module).values() if isinstance(value, Client)]
    return sorted(clients, key=lambda client: _ORDER.index(client.name if client.name in _ORDER else "*"))


CLIENTS: dict[str, Client] = {client.name: client for client in _known_clients()}
VISUAL_STUDIO = CLIENTS["visualstudio"]
CLAUDE_CODE = CLIENTS["claude-code"]
GENERIC = CLIENTS["generic"]
DESKTOP_EXTENSION = CLIENTS["desktop-extension"]
