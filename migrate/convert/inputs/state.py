"""The servers that Claude Code's state file keeps for the user, or for one project."""

import os
from pathlib import Path

from migrate.claude.approval import SWITCHED_OFF
from migrate.claude.places import CONTAINER
from migrate.clients.client import Reading
from migrate.command.pointer import is_pointer
from migrate.model.node import Document, as_dict, as_strings
from migrate.model.server import Dialect, Server
from migrate.model.source import RefusedError
from migrate.model.text import shown, suggestion


def state_reading(document: Document, project: str | None) -> Reading:
    """A project's relative paths start in its folder, as long as that exists."""
    holder = document.root if project is None else document.root.find("projects", project)
    if not holder:
        keys = as_dict(as_dict(document.root.data).get("projects"))
        raise RefusedError(f"{shown(document.source.path)} has no project `{project}`.{suggestion(str(project), keys)}")
    block, off = holder.find(CONTAINER), as_strings(as_dict(holder.data).get(SWITCHED_OFF))
    servers = [Server(name, node, document.source) for name, node in (block.members() if block else {}).items()]
    # A pointer means nothing in another place.
    servers = [server for server in servers if not is_pointer(server.entry)]
    servers = [one.holding(one.entry | {"disabled": True}) if one.name in off else one for one in servers]
    root = Path(os.path.realpath(project)) if project and os.path.isabs(project) and os.path.isdir(project) else None
    return Reading(Dialect(), root, project is None, servers, [])
