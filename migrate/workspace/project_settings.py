"""What one directory's own files give Claude Code, whatever the machine."""

from functools import cached_property
from pathlib import Path

from migrate.claude import places
from migrate.claude.timers import Layer, Timers
from migrate.model.node import Document, Entry, as_dict
from migrate.workspace.server_maps import ServerMap
from migrate.workspace.workspace import Workspace


class ProjectSettings:
    def __init__(self, workspace: Workspace, root: Path) -> None:
        self.workspace = workspace
        self.root = root
        # From the weakest to the strongest.
        self.documents = self._documents(places.SHARED_SETTINGS, places.LOCAL_SETTINGS)

    def _documents(self, *names: Path | str) -> list[Document]:
        found = [self.workspace.files.json(self.root / name) for name in names]
        return [document for document in found if document]

    @cached_property
    def timers(self) -> Timers:
        is_project = self.root != self.workspace.home
        layers = []
        for document in self.documents:
            name = document.source.path.relative_to(self.root).as_posix()
            layers.append(Layer(name, as_dict(as_dict(document.root.data).get("env")), is_project))
        return Timers(layers)

    @cached_property
    def servers(self) -> list[tuple[ServerMap, str, Entry]]:
        """The servers of the directory's .mcp.json and, in a plugin, of its manifest."""
        servers = []
        for document in self._documents(places.PROJECT_FILE, places.PLUGIN_MANIFEST):
            for server_map in self.workspace.server_maps(document):
                for node in server_map.nodes(document):
                    if isinstance(node.data, dict) and server_map.loader != "other tool":
                        servers.append((server_map, node.key or "", node.data))
        return servers
