"""Who loads the servers of a JSON file. That has to be known before an entry is judged."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from migrate.changes.draft import Draft
from migrate.claude.places import CONTAINER, PLUGIN_MANIFEST, PROJECT_FILE, is_state_file
from migrate.clients.shapes import meant_entries
from migrate.model.node import Document, Node, as_dict, as_strings

# `flag` is a file of any name, which only `--mcp-config` loads. `other tool` is a plugin of Codex, Cursor or the like.
Loader = Literal["managed", "local", "project", "user", "plugin", "flag", "other tool"]


class ServerMap(NamedTuple):
    """A map of servers. `root` is the project or the plugin that it belongs to."""

    loader: Loader
    path: Path
    root: Path
    keys: tuple[str, ...] = (CONTAINER,)
    overridden: frozenset[str] = frozenset()  # The names that a later map of the same plugin defines again.

    @property
    def is_among_settings(self) -> bool:
        return self.loader in ("managed", "local", "user") or is_manifest(self.path)

    def nodes(self, document: Document) -> list[Node]:
        """Every entry that its author meant to load, duplicates included."""
        if self.loader in ("managed", "local", "user"):
            block = document.root.find(*self.keys)
            return list(block.children) if block and isinstance(block.data, dict) else []
        nodes = meant_entries(document.root, among_settings=self.is_among_settings)
        return [node for node in nodes if node.key not in self.overridden]


def is_manifest(path: Path) -> bool:
    return path.parts[-2:] == PLUGIN_MANIFEST.parts


def local_map(state: Path, key: str) -> ServerMap:
    return ServerMap("local", state, Path(key), ("projects", key, CONTAINER))


def server_maps_in(document: Document, files: Draft, root: Path, home: Path) -> list[ServerMap]:
    path = document.source.path
    if is_state_file(path):
        projects = as_dict(as_dict(document.root.data).get("projects"))
        local = (local_map(path, key) for key, project in projects.items() if as_dict(project).get(CONTAINER))
        return [ServerMap("user", path, home), *local]
    if is_manifest(path):
        return [ServerMap("plugin", path, path.parent.parent)]
    if path.name != PROJECT_FILE:
        plugin = next((folder for folder in path.parents if path in files_named_by(folder, files)), None)
        return [_in_plugin(path, plugin, files) if plugin else ServerMap("flag", path, root)]
    loader = _loader_in(path.parent, files, root)
    return [_in_plugin(path, path.parent, files) if loader == "plugin" else ServerMap(loader, path, path.parent)]


def _in_plugin(path: Path, plugin: Path, files: Draft) -> ServerMap:
    """`.mcp.json` loads first, then what the manifest holds or names. Of two servers with one name, the later wins."""
    order = [plugin / PROJECT_FILE, *files_named_by(plugin, files), plugin / PLUGIN_MANIFEST]
    later = filter(None, map(files.json, order[len(order) - order[::-1].index(path) :]))
    nodes = (node for each in later for node in meant_entries(each.root, among_settings=is_manifest(each.source.path)))
    return ServerMap("plugin", path, plugin, overridden=frozenset(node.key or "" for node in nodes))


def _loader_in(folder: Path, files: Draft, root: Path) -> Loader:
    names = [name for name in files.names_in(folder) if name[0] == "." and name.endswith("plugin")]
    manifests = [name for name in names if os.path.exists(folder / name / PLUGIN_MANIFEST.name)]
    if PLUGIN_MANIFEST.parent.name in manifests or folder in _in_marketplace(root, files):
        return "plugin"
    return "other tool" if manifests else "project"


def _in_marketplace(root: Path, files: Draft) -> list[Path]:
    """A marketplace may list a plugin that has no manifest of its own."""
    if PLUGIN_MANIFEST.parent.name not in files.names_in(root):
        return []
    market = files.json(root / PLUGIN_MANIFEST.with_name("marketplace.json"))
    plugins = market and market.root.find("plugins")
    sources = as_strings([as_dict(node.data).get("source") for node in plugins.children]) if plugins else []
    return [root / source for source in sources]


def files_named_by(plugin: Path, files: Draft) -> list[Path]:
    """The files of servers that a plugin's manifest names."""
    manifest = files.json(plugin / PLUGIN_MANIFEST)
    named = as_dict(manifest and manifest.root.data).get(CONTAINER)
    names = as_strings(named if isinstance(named, list) else [named])
    paths = (Path(os.path.normpath(plugin / name)) for name in names if name.endswith(".json"))
    return [path for path in paths if plugin in path.parents]
