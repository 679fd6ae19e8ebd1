"""What Claude Code reads when it starts in a directory: every server definition, and every settings file."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from migrate.claude import managed, places
from migrate.claude.approval import Approvals, confirmed_key
from migrate.claude.entries import endpoint
from migrate.claude.expansion import Expansion
from migrate.claude.managed import Policy
from migrate.claude.names import is_reserved
from migrate.claude.schema import violations
from migrate.claude.settings import Settings, SettingsScope, as_text
from migrate.claude.timers import Layer
from migrate.claude.variables import as_stored
from migrate.command.pointer import is_pointer
from migrate.model.node import Document, Entry, Node, as_dict
from migrate.model.source import InputError, Source
from migrate.syntax.jsonc import strictness_error
from migrate.workspace.plugin import Plugin
from migrate.workspace.plugins import Installations
from migrate.workspace.server_maps import Loader, ServerMap, local_map
from migrate.workspace.setup_record import SetupRecord

if TYPE_CHECKING:
    from migrate.workspace.workspace import Workspace

SHELL = "the shell"
OUTSIDE_WRAPPER = f"it is not directly under `{places.CONTAINER}`"
_IGNORED = "its whole file is ignored"


class Definition(NamedTuple):
    """One entry in one file. `faults` says why Claude Code skips it, if it does."""

    name: str
    server_map: ServerMap
    source: Source
    node: Node
    faults: tuple[str, ...]
    plugin: Plugin | None = None

    @property
    def holder(self) -> ServerMap:
        return self.server_map

    @property
    def scope(self) -> Loader:
        return self.server_map.loader

    @property
    def entry(self) -> Entry:
        """A plugin's own variables are filled in."""
        return self.plugin.filled_entry(as_dict(self.node.data)) if self.plugin else as_dict(self.node.data)

    @property
    def needs_approval(self) -> bool:
        """Whether a cloned repository can have brought it."""
        return self.plugin.needs_approval if self.plugin else self.scope == "project"

    @property
    def is_global(self) -> bool:
        """Whether it applies in every project."""
        return self.scope in ("user", "managed", "plugin") and not self.needs_approval


class Session:
    """`settings`, and each list in `definitions`, run from the strongest to the weakest.

    A file that Claude Code ignores is in `unreadable`. If it can be parsed at all, its entries are kept, with a fault.
    The servers of a plugin that does not load are in `left_out`, as are the `duplicates` of another server.

    Our `pointers` define nothing, so `definitions` holds what Claude Code would start without them.
    """

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace = workspace
        self.directory = workspace.directory.resolve()
        self.unreadable: dict[Path, InputError] = {}
        state = self._read(places.state_file())
        self.state = None if places.state_file() in self.unreadable else state
        self.settings = list(self._settings())
        self.approvals = Approvals(self.directory, self.settings, self.state, workspace.machine)
        self.definitions: dict[str, list[Definition]] = {}
        self.pointers: dict[tuple[Loader, str], Definition] = {}
        for server_map in self.server_maps():
            for definition in self._definitions(server_map):
                self._add(definition)
        self.plugins = list(Installations(workspace, self.settings).plugins())
        self.left_out: dict[str, Definition] = {}
        self.duplicates: dict[str, str] = {}
        self._add_plugins()

    @cached_property
    def setup_record(self) -> SetupRecord:
        return SetupRecord(self.workspace.files, self.directory)

    def _add(self, definition: Definition) -> None:
        name, scope, entry = definition.name, definition.scope, definition.entry
        if scope in ("local", "user") and not definition.faults and is_pointer(entry) and entry["args"][-1] == name:
            self.pointers[scope, name] = definition
            # A server of the user's own is defined in the record. A shared one follows, from its own file.
            node = self.setup_record.template_nodes(scope).get(name)
            if not node:
                return
            definition = Definition(name, definition.server_map, self.setup_record.source, node, _faults(name, node))
        self.definitions.setdefault(name, []).append(definition)

    def pointer_to(self, definition: Definition) -> Definition | None:
        """The pointer through which Claude Code starts a winning entry."""
        if definition.scope == "managed":
            return None
        local = self.pointers.get(("local", definition.name))
        return local or self.pointers.get((definition.scope, definition.name))

    def _add_plugins(self) -> None:
        variables = self.environment(with_project=False)
        in_use: dict[tuple[str, ...], str] = {}

        def twin_of(definition: Definition) -> str:
            """The first server in use with this command or URL."""
            if definition.faults or self.lacks_approval(definition) or self.approvals.switched_off(definition.name):
                return definition.name
            return in_use.setdefault(endpoint(Expansion(definition.entry, variables, variables).entry), definition.name)

        for definition in self.winners().values() if self.plugins else ():
            twin_of(definition)
        for plugin in self.plugins:
            for definition in _of_plugin(plugin):
                if plugin.is_loaded and (twin := twin_of(definition)) != definition.name:
                    self.duplicates[definition.name] = twin
                if plugin.is_loaded and definition.name not in self.duplicates:
                    self.definitions.setdefault(definition.name, []).append(definition)
                else:
                    self.left_out.setdefault(definition.name, definition)
            if plugin.is_loaded:
                self.unreadable |= plugin.unreadable
            elif plugin.standing == "broken" and plugin.fault and not plugin.servers:
                # A manifest that cannot be parsed may be all that names its servers.
                is_relevant = places.CONTAINER in plugin.fault.source.text
                self.unreadable |= plugin.unreadable if is_relevant else {}

    def winners(self) -> dict[str, Definition]:
        """For each name the entry that Claude Code uses, whole. A project entry wins only once it is approved."""
        valid = ([one for one in definitions if not one.faults] for definitions in self.definitions.values())
        best = (min(definitions, key=self.lacks_approval) for definitions in valid if definitions)
        return {definition.name: definition for definition in best}

    def lacks_approval(self, definition: Definition) -> bool:
        return definition.needs_approval and self.approvals.refusal(definition.name) is not None

    def ban_on(self, name: str, entry: Entry, scope: Loader) -> str | None:
        """Why a policy keeps Claude Code from starting this entry, whose variables are filled in."""
        if scope == "managed":
            return None
        ban = Policy(self.settings, self.environment(with_project=False)).ban(name, entry, scope)
        return ban.reason if ban else None

    def layers(self) -> list[Layer]:
        """The sources of environment variables, from the weakest to the strongest."""
        files = [*self.settings, *([Settings("user", self.state)] if self.state else [])]
        layers = (Layer(str(one.path), as_dict(one.data.get("env")), one.is_project) for one in reversed(files))
        return [Layer(SHELL, self.workspace.environment), *layers]

    def environment(self, *, with_project: bool = True) -> dict[str, str]:
        layers = (layer for layer in self.layers() if with_project or not layer.is_project)
        return {as_stored(name): as_text(value) for layer in layers for name, value in layer.env.items()}

    def project_files(self) -> list[Path]:
        """Nearest first, past the git root too."""
        return [folder / places.PROJECT_FILE for folder in (self.directory, *self.directory.parents)]

    def settings_files(self) -> dict[Path, SettingsScope]:
        files: dict[Path, SettingsScope] = dict.fromkeys(managed.settings_files(), "managed")
        for folder in (Path(confirmed_key(self.directory)), self.directory):
            files[places.settings_file("local", folder)] = "local"
        files[places.settings_file("project", self.directory)] = "project"
        files[places.settings_file("user", self.directory)] = "user"
        return files

    def _settings(self) -> Iterator[Settings]:
        for path, scope in self.settings_files().items():
            if (document := self._read(path)) and path not in self.unreadable:
                settings = Settings(scope, document)
                if fault := settings.fault():
                    self.unreadable[path] = fault
                else:
                    yield settings

    def server_maps(self) -> Iterator[ServerMap]:
        """From the strongest to the weakest."""
        state, home = places.state_file(), self.workspace.home
        yield ServerMap("managed", managed.servers_file(), home)
        yield from (
            ServerMap("managed", one.path, home, (managed.PROVIDED,)) for one in self.settings if one.scope == "managed"
        )
        yield local_map(state, confirmed_key(self.directory))
        yield from (ServerMap("project", path, path.parent) for path in self.project_files())
        yield ServerMap("user", state, home)

    def _definitions(self, server_map: ServerMap) -> Iterator[Definition]:
        document = self._read(server_map.path)
        if document and server_map.loader == "project" and not places.has_solution(server_map.root):
            block = document.root.find(*server_map.keys)
            for node in server_map.nodes(document):
                if node.key is not None and not (block and node.key in as_dict(block.data)):
                    yield Definition(node.key, server_map, document.source, node, (OUTSIDE_WRAPPER,))
        if document and (servers := document.root.find(*server_map.keys)):
            for name, node in servers.members().items():
                faults = (_IGNORED,) if server_map.path in self.unreadable else _faults(name, node)
                definition = Definition(name, server_map, document.source, node, faults)
                yield _as_provided(definition) if server_map.keys == (managed.PROVIDED,) else definition

    def _read(self, path: Path) -> Document | None:
        files = self.workspace.files
        try:
            document = files.parse(path) if files.exists(path) else None
        except InputError as error:
            self.unreadable[path] = error
            return None
        if fault := document and strictness_error(document):
            self.unreadable[path] = fault
        return document


def _of_plugin(plugin: Plugin) -> Iterator[Definition]:
    for name, (source, node) in plugin.servers.items():
        faults = _faults(name, node) + tuple(
            f"the option `{one}` has no value" for one in plugin.unset_options(node.data)
        )
        server_map = ServerMap("plugin", source.path, plugin.root)
        yield Definition(
            name, server_map, source, node, (_IGNORED,) if source.path in plugin.unreadable else faults, plugin
        )


def _faults(name: str, node: Node) -> tuple[str, ...]:
    if is_reserved(name):
        return ("the name is reserved",)
    return tuple(reason for _, reason in violations(node.data))


def _as_provided(definition: Definition) -> Definition:
    if managed.can_provide(definition.entry):
        return definition
    return definition._replace(faults=(f"`{managed.PROVIDED}` takes only http and sse servers with an https:// URL",))
