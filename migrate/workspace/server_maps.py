"""Who loads the servers of a JSON file. That has to be known before an entry is judged."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.changes.draft import Draft
from migrate.claude.places import CONTAINER, PLUGIN_MANIFEST, PROJECT_FILE, is_state_file
from migrate.clients.shapes import meant_entries
from migrate.model.node import Document, Json, Node, as_dict, as_strings

MARKETPLACE = PLUGIN_MANIFEST.with_name("marketplace.json")

# `flag` is a file of any name, which only `--mcp-config` loads. `other tool` is a plugin of Codex, Cursor or the like.
Loader = Literal["managed", "local", "project", "user", "plugin", "flag", "other tool"]
_IN_SETTINGS = ("managed", "local", "user")


class ServerMap(NamedTuple):
    """One object of servers in a file. `root` is the project or the plugin that it belongs to."""

    loader: Loader
    path: Path
    root: Path
    keys: tuple[str, ...] = (CONTAINER,)
    overridden: frozenset[str] = frozenset()  # The names that a later map of the same plugin defines again.

    @property
    def is_among_settings(self) -> bool:
        return self.loader in _IN_SETTINGS or is_manifest(self.path)

    def nodes(self, document: Document) -> list[Node]:
        """Every entry that its author meant to load, duplicates included."""
        if self.loader not in _IN_SETTINGS:
            nodes = meant_entries(document.root, among_settings=self.is_among_settings)
            return [node for node in nodes if node.key not in self.overridden]
        servers = document.root.find(*self.keys)
        if servers and isinstance(servers.data, dict):
            return list(servers.children)
        return []


def is_manifest(path: Path) -> bool:
    return path.parts[-2:] == PLUGIN_MANIFEST.parts


def local_map(state: Path, key: str) -> ServerMap:
    return ServerMap("local", state, Path(key), ("projects", key, CONTAINER))


def server_maps_in(document: Document, files: Draft, root: Path, home: Path) -> list[ServerMap]:
    path = document.source.path
    if is_state_file(path):
        projects = as_dict(as_dict(document.root.data).get("projects"))
        keys = [key for key, project in projects.items() if as_dict(project).get(CONTAINER)]
        return [ServerMap("user", path, home)] + [local_map(path, key) for key in keys]
    if is_manifest(path):
        return [ServerMap("plugin", path, path.parent.parent)]
    if path.name == PROJECT_FILE:
        return [_project_file_map(path, files, root)]
    for folder in path.parents:
        if path in files_named_by(folder, files):
            return [_plugin_map(path, folder, files)]
    return [ServerMap("flag", path, root)]


def _project_file_map(path: Path, files: Draft, root: Path) -> ServerMap:
    folder = path.parent
    names = [name for name in files.names_in(folder) if name.startswith(".") and name.endswith("plugin")]
    manifests = [name for name in names if os.path.exists(folder / name / PLUGIN_MANIFEST.name)]
    if PLUGIN_MANIFEST.parent.name in manifests or folder in _listed_plugins(root, files):
        return _plugin_map(path, folder, files)
    if manifests:
        return ServerMap("other tool", path, folder)
    return ServerMap("project", path, folder)


def _plugin_map(path: Path, plugin: Path, files: Draft) -> ServerMap:
    """`.mcp.json` loads first, then what the manifest holds or names. Of two servers with one name, the later wins."""
    overridden: set[str] = set()
    for later in reversed([plugin / PROJECT_FILE, *files_named_by(plugin, files), plugin / PLUGIN_MANIFEST]):
        if later == path:
            break
        if document := files.json(later):
            nodes = meant_entries(document.root, among_settings=is_manifest(later))
            overridden.update(node.key or "" for node in nodes)
    return ServerMap("plugin", path, plugin, overridden=frozenset(overridden))


def _listed_plugins(root: Path, files: Draft) -> list[Path]:
    """A marketplace may list a plugin that has no manifest of its own."""
    if MARKETPLACE.parent.name not in files.names_in(root):
        return []
    market = files.json(root / MARKETPLACE)
    plugins = market and market.root.find("plugins")
    if not plugins:
        return []
    sources = [as_dict(node.data).get("source") for node in plugins.children]
    return [root / source for source in as_strings(sources)]


def files_named_by(plugin: Path, files: Draft) -> list[Path]:
    """The files of servers that a plugin's manifest names."""
    names = files.data(plugin / PLUGIN_MANIFEST).get(CONTAINER)
    if not isinstance(names, list):
        names = [names]
    paths = [file_in_plugin(plugin, name) for name in names]
    return [path for path in paths if path]


def file_in_plugin(plugin: Path, name: Json) -> Path | None:
    """Claude Code loads a file that a manifest names only if it is JSON, and lies inside the plugin."""
    if isinstance(name, str) and name.endswith(".json"):
        path = Path(os.path.normpath(plugin / name))
        if plugin in path.parents:
            return path
    return None
