"""What one directory's own files give Claude Code, whatever the machine."""

from functools import cached_property
from pathlib import Path

from migrate.claude import places
from migrate.claude.timers import Layer, Timers
from migrate.model.node import Entry, as_dict
from migrate.workspace.server_maps import ServerMap
from migrate.workspace.workspace import Workspace


class ProjectSettings:
    def __init__(self, workspace: Workspace, root: Path) -> None:
        self.workspace, self.root = workspace, root
        found = (workspace.files.json(root / name) for name in (places.SHARED_SETTINGS, places.LOCAL_SETTINGS))
        self.documents = [document for document in found if document]  # From the weakest to the strongest.

    @cached_property
    def timers(self) -> Timers:
        names = (document.source.path.relative_to(self.root).as_posix() for document in self.documents)
        envs = (as_dict(as_dict(document.root.data).get("env")) for document in self.documents)
        return Timers([Layer(*layer, self.root != self.workspace.home) for layer in zip(names, envs, strict=True)])

    @cached_property
    def servers(self) -> list[tuple[ServerMap, str, Entry]]:
        """Those of its .mcp.json and, in a plugin, of its manifest."""
        paths = (self.root / places.PROJECT_FILE, self.root / places.PLUGIN_MANIFEST)
        return [
            (server_map, node.key or "", node.data)
            for document in filter(None, map(self.workspace.files.json, paths))
            for server_map in self.workspace.server_maps(document)
            for node in server_map.nodes(document)
            if isinstance(node.data, dict) and server_map.loader != "other tool"
        ]
