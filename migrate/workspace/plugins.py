"""The plugins on this machine, and whether Claude Code loads each when it starts in a directory."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.claude import places
from migrate.claude.approval import confirmed_key
from migrate.claude.settings import Key, Settings, SettingsScope
from migrate.model.node import Document, Entry, Json, as_dict
from migrate.workspace.plugin import Plugin, PluginStatus

if TYPE_CHECKING:
    from migrate.workspace.workspace import Workspace

ENABLED = "enabledPlugins"
_IN_SKILLS = "skills-dir"
_SCOPES: tuple[SettingsScope, ...] = ("managed", "local", "project", "user")


class Installations:
    def __init__(self, workspace: "Workspace", settings: list[Settings]) -> None:
        self._files, self._settings = workspace.files, settings
        self._directory = workspace.directory.resolve()
        self._folder = Path(
            workspace.environment.get("CLAUDE_CODE_PLUGIN_CACHE_DIR") or places.config_dir() / "plugins"
        )
        self._records = as_dict(self._data("installed_plugins.json").get("plugins"))
        self._markets = self._data("known_marketplaces.json")

    def plugins(self) -> Iterator[Plugin]:
        """In the order in which Claude Code loads them."""
        switched = (name for one in reversed(self._settings) for name in as_dict(one.data.get(ENABLED)))
        for plugin_id in dict.fromkeys([*switched, *self._records]):
            if plugin := self._from_marketplace(plugin_id):
                yield plugin
        folders: dict[Path, SettingsScope] = {
            self._directory / ".claude": "project",
            places.config_dir().resolve(): "user",
        }
        for folder, scope in reversed(folders.items()):
            for manifest in sorted(folder.glob(f"skills/*/{places.PLUGIN_MANIFEST.as_posix()}")):
                yield self._from_skills(manifest.parent.parent, scope)

    def _data(self, name: str) -> Entry:
        document = self._files.json(self._folder / name)
        return as_dict(document and document.root.data)

    def _switch(self, plugin_id: str) -> tuple[bool, SettingsScope, Key] | None:
        """The strongest settings file that names it decides."""
        for one in self._settings:
            if node := one.document.root.find(ENABLED, plugin_id):
                return node.data is True, one.scope, Key(ENABLED, one.document.source, node.lead)
        return None

    def _from_marketplace(self, plugin_id: str) -> Plugin | None:
        name, _, market_name = plugin_id.rpartition("@")
        market = as_dict(self._markets.get(market_name))
        catalogue, listing = self._listing(market, name)
        source = as_dict(listing and listing.root.data).get("source")
        in_market = _path(market.get("installLocation"), source)
        is_used_in_place = in_market and as_dict(market.get("source")).get("source") in ("directory", "file")

        given = self._records.get(plugin_id, [])
        records = list(map(as_dict, given if isinstance(given, list) else [given]))
        own = [record for record in records if self._holds_here(record)]
        copies = (_path(record.get("installPath")) for record in (*own, *records))
        roots = [in_market] if is_used_in_place else [*copies, in_market]
        if not (root := next((root for root in roots if root and os.path.isdir(root)), None)):
            return None

        installed_at: SettingsScope = next(
            (scope for scope in _SCOPES if any(one.get("scope") == scope for one in own)), "user"
        )
        is_on, scope, key = self._switch(plugin_id) or (False, installed_at, None)
        standing: PluginStatus = "loaded"
        if not is_on:
            standing = "off" if own or key else "elsewhere"
        elif (catalogue and not listing) or (self._markets and not market):
            standing = "unlisted"
        elif not is_used_in_place and not any(root == _path(record.get("installPath")) for record in own):
            standing = "not installed"
        return self._plugin(plugin_id, root, scope, standing, key, listing)

    def _holds_here(self, record: Entry) -> bool:
        here = (self._directory, places.git_top(self._directory), Path(confirmed_key(self._directory)))
        return record.get("scope") not in ("project", "local") or _path(record.get("projectPath")) in [
            one for one in here if one
        ]

    def _listing(self, market: Entry, name: str) -> tuple[Document | None, Document | None]:
        """The marketplace's catalogue, and the plugin's entry in it."""
        path = _path(market.get("installLocation"), places.PLUGIN_MANIFEST.with_name("marketplace.json").as_posix())
        catalogue = self._files.json(path) if path else None
        if catalogue and (listed := catalogue.root.find("plugins")):
            for node in listed.children:
                if as_dict(node.data).get("name") == name:
                    return catalogue, Document(catalogue.source, node)
        return catalogue, None

    def _from_skills(self, root: Path, own_scope: SettingsScope) -> Plugin:
        """Such a plugin needs no installing, and is on until a setting says otherwise."""
        manifest = self._files.json(root / places.PLUGIN_MANIFEST)
        plugin_id = f"{as_dict(manifest and manifest.root.data).get('name', root.name)}@{_IN_SKILLS}"
        is_on, _, key = self._switch(plugin_id) or (True, own_scope, None)
        plugin = self._plugin(plugin_id, root, own_scope, "loaded" if is_on else "off", key, None)
        plugin.needs_approval = own_scope == "project"
        return plugin

    def _plugin(
        self,
        plugin_id: str,
        root: Path,
        scope: SettingsScope,
        standing: PluginStatus,
        key: Key | None,
        listing: Document | None,
    ) -> Plugin:
        data = self._folder / "data" / re.sub(r"[^\w-]", "-", plugin_id, flags=re.ASCII)
        variables = {"CLAUDE_PLUGIN_ROOT": root, "CLAUDE_PLUGIN_DATA": data, "CLAUDE_PROJECT_DIR": self._directory}
        options: Entry = {}
        for one in reversed(self._settings):
            # A repository cannot set a plugin's options.
            if not one.is_project and (node := one.document.root.find("pluginConfigs", plugin_id, "options")):
                options |= as_dict(node.data)
        paths = {name: path.as_posix() for name, path in variables.items()}
        return Plugin(plugin_id, root, scope, standing, key, listing, paths, options, self._files)


def _path(base: Json, below: Json = ".") -> Path | None:
    is_path = isinstance(base, str) and isinstance(below, str) and os.path.isabs(base) and "\0" not in base + below
    return Path(os.path.normpath(os.path.join(base, below))) if is_path else None
