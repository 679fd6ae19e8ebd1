"""One plugin: its manifest, its servers, and the values that Claude Code fills into them."""

import os
import re
from functools import cached_property
from pathlib import Path
from typing import Literal

from migrate.changes.draft import Draft
from migrate.claude import credentials, places
from migrate.claude.schema import violations
from migrate.claude.settings import Key, SettingsScope, as_text
from migrate.model.node import Document, Entry, Json, Node, as_dict
from migrate.model.server import texts_of
from migrate.model.source import InputError, Source
from migrate.syntax.jsonc import strictness_error

# `elsewhere` is installed for other projects alone; `unlisted` has been dropped from its marketplace.
PluginStatus = Literal["loaded", "off", "elsewhere", "not installed", "unlisted", "broken"]

_OPTION = re.compile(r"\$\{user_config\.([^{}]*)\}")
_PATH_VARIABLE = re.compile(r"\$\{(CLAUDE_PLUGIN_ROOT|CLAUDE_PLUGIN_DATA|CLAUDE_PROJECT_DIR)\}")


class Plugin:
    """`scope` is where it is switched on or off, or else where it is installed; `key` is that switch."""

    def __init__(
        self,
        plugin_id: str,
        root: Path,
        scope: SettingsScope,
        standing: PluginStatus,
        key: Key | None,
        listing: Document | None,
        paths: dict[str, str],
        options: Entry,
        files: Draft,
    ) -> None:
        self.id, self.root, self.scope, self.key, self.paths = plugin_id, root, scope, key, paths
        self.needs_approval = False
        self.unreadable: dict[Path, InputError] = {}
        self._options, self._files = options, files
        path = root / places.PLUGIN_MANIFEST
        # Only where there is no manifest does the entry in the marketplace stand in for it.
        self.manifest = self._read(path) if files.exists(path) else listing
        if self.manifest and (fault := _manifest_fault(self.manifest)):
            self.unreadable.setdefault(self.manifest.source.path, fault)
        self.fault = next(iter(self.unreadable.values()), None)
        self.standing: PluginStatus = "broken" if self.fault and standing == "loaded" else standing

    @property
    def is_loaded(self) -> bool:
        return self.standing == "loaded"

    @property
    def name(self) -> str:
        name = self._declared.get("name")
        return name if isinstance(name, str) else self.id.rpartition("@")[0]

    @property
    def _declared(self) -> Entry:
        return as_dict(self.manifest and self.manifest.root.data)

    @cached_property
    def servers(self) -> dict[str, tuple[Source, Node]]:
        """By the name that Claude Code lists. The manifest's replace those of .mcp.json, and later ones earlier."""
        maps = [self._servers_in(self.root / places.PROJECT_FILE)]
        for part in _parts(self.manifest):
            if self.manifest and isinstance(part.data, dict):
                maps.append(Document(self.manifest.source, part))
            elif isinstance(part.data, str) and part.data.endswith(".json"):
                path = Path(os.path.normpath(self.root / part.data))
                maps.append(self._servers_in(path) if self.root in path.parents else None)
        return {
            f"plugin:{self.name}:{name}": (block.source, node)
            for block in filter(None, maps)
            for name, node in block.root.members().items()
            if isinstance(node.data, dict)
        }

    def _servers_in(self, path: Path) -> Document | None:
        document = self._read(path) if self._files.exists(path) else None
        return document and Document(document.source, document.root.find(places.CONTAINER) or document.root)

    def _read(self, path: Path) -> Document | None:
        try:
            document = self._files.parse(path)
        except InputError as error:
            self.unreadable[path] = error
            return None
        if fault := strictness_error(document):
            self.unreadable[path] = fault
        return document

    def option(self, name: str) -> Entry:
        """As the manifest declares it."""
        return as_dict(as_dict(self._declared.get("userConfig")).get(name))

    @cached_property
    def _values(self) -> dict[str, str]:
        declared = {name: self.option(name) for name in as_dict(self._declared.get("userConfig"))}
        values = {name: "" for name, option in declared.items() if not option.get("required")}
        values |= {name: option["default"] for name, option in declared.items() if "default" in option}
        values |= self._options
        if any(option.get("sensitive") for option in declared.values()):
            values |= credentials.plugin_secrets(places.config_dir(), self.id)
        return {name: as_text(value) for name, value in values.items()}

    @property
    def secrets(self) -> set[str]:
        return {value for name, value in self._values.items() if self.option(name).get("sensitive")}

    def unset_options(self, entry: Entry) -> list[str]:
        """Claude Code leaves out a server that refers to one."""
        names = (name for _, text in texts_of(entry) for name in _OPTION.findall(text))
        return [name for name in dict.fromkeys(names) if name not in self._values]

    def filled(self, text: str, *, with_options: bool = True) -> str:
        """These come before any variable of the environment."""
        text = _PATH_VARIABLE.sub(lambda variable: self.paths[variable[1]], text)
        return _OPTION.sub(lambda option: self._values.get(option[1], option[0]), text) if with_options else text

    def filled_entry(self, entry: Entry) -> Entry:
        def fill(field: str, data: Json) -> Json:
            if isinstance(data, dict):
                return {key: fill(field, value) for key, value in data.items()}
            if isinstance(data, list):
                return [fill(field, item) for item in data]
            # A shell reads the helper, so no option's value goes into it.
            return self.filled(data, with_options=field != "headersHelper") if isinstance(data, str) else data

        return {field: fill(field, data) for field, data in entry.items()}


def _parts(manifest: Document | None) -> tuple[Node, ...]:
    """What its `mcpServers` holds: maps of servers, and paths to files of them."""
    if not manifest or not (node := manifest.root.find(places.CONTAINER)):
        return ()
    return node.children if isinstance(node.data, list) else (node,)


def _manifest_fault(manifest: Document) -> InputError | None:
    """Where a file of servers loses only the entry, a manifest loses the whole plugin."""
    for part in _parts(manifest):
        if isinstance(part.data, str) and not part.data.startswith(("./", "http://", "https://")):
            return InputError(manifest.source, part.start, f"A path in `{places.CONTAINER}` must start with `./`.")
        for name, node in part.members().items():
            for _, reason in violations(node.data):
                return InputError(manifest.source, node.lead, f"In the server `{name}`, {reason}.")
    return None
