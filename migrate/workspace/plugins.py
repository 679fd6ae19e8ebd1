"""The plugins on this machine: whether Claude Code loads each, its servers, and the values that go into them."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from migrate.changes.draft import Draft
from migrate.claude import credentials, places
from migrate.claude.approval import confirmed_key
from migrate.claude.schema import violations
from migrate.claude.settings import Key, SettingsScope, as_text
from migrate.model.edit import Set, edited
from migrate.model.node import Document, Entry, Json, Node, as_dict, dict_at, leaves
from migrate.model.server import texts_of
from migrate.model.source import InputError, Source
from migrate.syntax.jsonc import strictness_error
from migrate.workspace.server_maps import MARKETPLACE, file_in_plugin

if TYPE_CHECKING:
    from migrate.workspace.session import Session

# `elsewhere` is installed for other projects alone; `unlisted` has been dropped from its marketplace.
PluginStatus = Literal["loaded", "off", "elsewhere", "not installed", "unlisted", "broken"]

ENABLED = "enabledPlugins"
_SCOPES: tuple[SettingsScope, ...] = ("managed", "local", "project", "user")
_OPTION = re.compile(r"\$\{user_config\.([^{}]*)\}")
_PATH_VARIABLE = re.compile(r"\$\{(CLAUDE_PLUGIN_ROOT|CLAUDE_PLUGIN_DATA|CLAUDE_PROJECT_DIR)\}")


def read_strictly(files: Draft, path: Path, unreadable: dict[Path, InputError]) -> Document | None:
    """Notes in `unreadable` why Claude Code ignores the file. A file that we can parse is returned all the same."""
    if not files.exists(path):
        return None
    try:
        document = files.parse(path)
    except InputError as error:
        unreadable[path] = error
        return None
    if fault := strictness_error(document):
        unreadable[path] = fault
    return document


class Plugin:
    """`scope` is where the plugin is switched on or off, or else where it is installed. `key` is that switch."""

    def __init__(
        self,
        session: "Session",
        plugin_id: str,
        root: Path,
        scope: SettingsScope,
        status: PluginStatus,
        key: Key | None,
        listing: Document | None = None,
    ) -> None:
        self._session = session
        self._files = session.workspace.files
        self.id = plugin_id
        self.root = root
        self.scope = scope
        self.status = status
        self.key = key
        self.needs_approval = False
        self.unreadable: dict[Path, InputError] = {}
        data_folder = _plugins_folder(session) / "data" / re.sub(r"[^\w-]", "-", plugin_id, flags=re.ASCII)
        self.paths = {
            "CLAUDE_PLUGIN_ROOT": root.as_posix(),
            "CLAUDE_PLUGIN_DATA": data_folder.as_posix(),
            "CLAUDE_PROJECT_DIR": session.directory.as_posix(),
        }
        # Only where there is no manifest does the plugin's listing in the marketplace stand in for it.
        self.manifest = listing
        if self._files.exists(root / places.PLUGIN_MANIFEST):
            self.manifest = read_strictly(self._files, root / places.PLUGIN_MANIFEST, self.unreadable)
        self._declared = as_dict(self.manifest and self.manifest.root.data)
        if self.manifest and (fault := _manifest_fault(self.manifest)):
            self.unreadable.setdefault(self.manifest.source.path, fault)
        self.fault = next(iter(self.unreadable.values()), None)
        if self.fault and self.is_loaded:
            self.status = "broken"

    @property
    def is_loaded(self) -> bool:
        return self.status == "loaded"

    @property
    def name(self) -> str:
        name = self._declared.get("name")
        if isinstance(name, str):
            return name
        return self.id.rpartition("@")[0]

    @cached_property
    def servers(self) -> dict[str, tuple[Source, Node]]:
        """By the name that Claude Code lists. Of two servers with one name, the later wins."""
        servers = {}
        for source, server_map in self._server_maps():
            for name, node in server_map.members().items():
                if isinstance(node.data, dict):
                    servers[f"plugin:{self.name}:{name}"] = (source, node)
        return servers

    def _server_maps(self) -> Iterator[tuple[Source, Node]]:
        yield from self._map_in(self.root / places.PROJECT_FILE)
        if not self.manifest:
            return
        for part in _server_parts(self.manifest):
            if isinstance(part.data, dict):
                yield self.manifest.source, part
            elif path := file_in_plugin(self.root, part.data):
                yield from self._map_in(path)

    def _map_in(self, path: Path) -> Iterator[tuple[Source, Node]]:
        if document := read_strictly(self._files, path, self.unreadable):
            yield document.source, document.root.find(places.CONTAINER) or document.root

    def option(self, name: str) -> Entry:
        """An option, as the manifest declares it."""
        return dict_at(self._declared, "userConfig", name)

    @cached_property
    def _option_values(self) -> dict[str, str]:
        options = {name: self.option(name) for name in dict_at(self._declared, "userConfig")}
        values = {name: "" for name, option in options.items() if not option.get("required")}
        values |= {name: option["default"] for name, option in options.items() if "default" in option}
        for settings in reversed(self._session.settings):
            if not settings.is_project:  # A repository cannot set a plugin's options.
                values |= dict_at(settings.data, "pluginConfigs", self.id, "options")
        if any(option.get("sensitive") for option in options.values()):
            values |= credentials.plugin_secrets(places.config_dir(self._session.workspace.machine), self.id)
        return {name: as_text(value) for name, value in values.items()}

    @property
    def secrets(self) -> set[str]:
        return {value for name, value in self._option_values.items() if self.option(name).get("sensitive")}

    def unset_options(self, entry: Entry) -> list[str]:
        """Claude Code leaves out a server that refers to an option with no value."""
        names = (name for _, text in texts_of(entry) for name in _OPTION.findall(text))
        return [name for name in dict.fromkeys(names) if name not in self._option_values]

    def filled_entry(self, entry: Entry) -> Entry:
        """Claude Code fills in the plugin's paths and options before any variable of the environment."""
        edits = []
        for field, text in leaves(entry):
            if not isinstance(text, str):
                continue
            text = _PATH_VARIABLE.sub(lambda variable: self.paths[variable[1]], text)
            if field[0] != "headersHelper":  # A shell reads the helper, so no option's value goes into it.
                text = _OPTION.sub(lambda option: self._option_values.get(option[1], option[0]), text)
            edits.append(Set(field, text))
        return dict(edited(entry, edits))


def _server_parts(manifest: Document) -> tuple[Node, ...]:
    """What the manifest's `mcpServers` holds: maps of servers, and paths to files of them."""
    node = manifest.root.find(places.CONTAINER)
    if not node:
        return ()
    if isinstance(node.data, list):
        return node.children
    return (node,)


def _manifest_fault(manifest: Document) -> InputError | None:
    """Where a file of servers loses only the entry, a manifest loses the whole plugin."""
    for part in _server_parts(manifest):
        if isinstance(part.data, str) and not part.data.startswith(("./", "http://", "https://")):
            return InputError(manifest.source, part.start, f"A path in `{places.CONTAINER}` must start with `./`.")
        for name, node in part.members().items():
            for _, reason in violations(node.data):
                return InputError(manifest.source, node.lead, f"In the server `{name}`, {reason}.")
    return None


def find_plugins(session: "Session") -> Iterator[Plugin]:
    """In the order in which Claude Code loads them."""
    files = session.workspace.files
    installed = as_dict(files.data(_plugins_folder(session) / "installed_plugins.json").get("plugins"))
    switched = [name for settings in reversed(session.settings) for name in as_dict(settings.data.get(ENABLED))]
    for plugin_id in dict.fromkeys([*switched, *installed]):
        installs = installed.get(plugin_id, [])
        if not isinstance(installs, list):
            installs = [installs]
        if plugin := _from_marketplace(session, plugin_id, list(map(as_dict, installs))):
            yield plugin
    # In the home directory these two are one folder, which is the user's.
    folders: dict[Path, SettingsScope] = {
        session.directory / ".claude": "project",
        places.config_dir(session.workspace.machine).resolve(): "user",
    }
    for folder, scope in reversed(folders.items()):
        for manifest in sorted(folder.glob(f"skills/*/{places.PLUGIN_MANIFEST.as_posix()}")):
            yield _from_skills(session, manifest.parent.parent, scope)


def _plugins_folder(session: "Session") -> Path:
    machine = session.workspace.machine
    return Path(machine.environment.get("CLAUDE_CODE_PLUGIN_CACHE_DIR") or places.config_dir(machine) / "plugins")


def _switch(session: "Session", plugin_id: str) -> tuple[bool, SettingsScope, Key] | None:
    """Whether the plugin is on, and where that is said. The strongest settings file that names it decides."""
    for settings in session.settings:
        if node := settings.document.root.find(ENABLED, plugin_id):
            return node.data is True, settings.scope, Key(ENABLED, settings.document.source, node.lead)
    return None


def _from_marketplace(session: "Session", plugin_id: str, installs: list[Entry]) -> Plugin | None:
    files = session.workspace.files
    name, _, market_name = plugin_id.rpartition("@")
    markets = files.data(_plugins_folder(session) / "known_marketplaces.json")
    market = as_dict(markets.get(market_name))
    catalogue, listing = _listing(files, market, name)
    in_market = _path(market.get("installLocation"), as_dict(listing and listing.root.data).get("source"))
    is_used_in_place = in_market and dict_at(market, "source").get("source") in ("directory", "file")

    installs_here = [install for install in installs if _applies_in(install, session.directory)]
    roots = [in_market]
    if not is_used_in_place:
        roots = _install_folders(installs_here) + _install_folders(installs) + roots
    root = next(filter(os.path.isdir, filter(None, roots)), None)
    if not root:
        return None

    is_on, scope, key = _switch(session, plugin_id) or (False, _strongest_scope(installs_here), None)
    status: PluginStatus = "loaded"
    if not key and not installs_here:
        status = "elsewhere"
    elif not is_on:
        status = "off"
    elif (catalogue and not listing) or (markets and not market):
        status = "unlisted"
    elif not is_used_in_place and root not in _install_folders(installs_here):
        status = "not installed"
    return Plugin(session, plugin_id, root, scope, status, key, listing)


def _install_folders(installs: list[Entry]) -> list[Path | None]:
    return [_path(install.get("installPath")) for install in installs]


def _strongest_scope(installs: list[Entry]) -> SettingsScope:
    scopes = [install.get("scope") for install in installs]
    return next((scope for scope in _SCOPES if scope in scopes), "user")


def _applies_in(install: Entry, directory: Path) -> bool:
    if install.get("scope") not in ("project", "local"):
        return True
    here = (directory, places.git_top(directory) or directory, Path(confirmed_key(directory)))
    return _path(install.get("projectPath")) in here


def _listing(files: Draft, market: Entry, name: str) -> tuple[Document | None, Document | None]:
    """The marketplace's catalogue, and the plugin's entry in it."""
    folder = _path(market.get("installLocation"))
    if not folder:
        return None, None
    catalogue = files.json(folder / MARKETPLACE)
    if catalogue and (plugins := catalogue.root.find("plugins")):
        for node in plugins.children:
            if as_dict(node.data).get("name") == name:
                return catalogue, Document(catalogue.source, node)
    return catalogue, None


def _from_skills(session: "Session", root: Path, scope: SettingsScope) -> Plugin:
    """A plugin in a `skills` folder needs no installing, and is on until a setting says otherwise."""
    name = session.workspace.files.data(root / places.PLUGIN_MANIFEST).get("name", root.name)
    plugin_id = f"{name}@skills-dir"
    is_on, _, key = _switch(session, plugin_id) or (True, scope, None)
    status: PluginStatus = "off"
    if is_on:
        status = "loaded"
    plugin = Plugin(session, plugin_id, root, scope, status, key)
    plugin.needs_approval = scope == "project"
    return plugin


def _path(base: Json, below: Json = ".") -> Path | None:
    """None unless the values of a plugin's record make an absolute path."""
    if isinstance(base, str) and isinstance(below, str) and os.path.isabs(base) and "\0" not in base + below:
        return Path(os.path.normpath(os.path.join(base, below)))
    return None
