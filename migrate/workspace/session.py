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
from migrate.workspace.plugins import Plugin, find_plugins, read_strictly
from migrate.workspace.server_maps import Loader, ServerMap, local_map
from migrate.workspace.setup_record import SetupRecord

if TYPE_CHECKING:
    from migrate.workspace.workspace import Workspace

SHELL = "the shell"
OUTSIDE_WRAPPER = f"it is not directly under `{places.CONTAINER}`"
_IGNORED = "its whole file is ignored"
_NOT_PROVIDABLE = f"`{managed.PROVIDED}` takes only http and sse servers with an https:// URL"


class Definition(NamedTuple):
    """One entry in one file. `faults` says why Claude Code skips it, if it does."""

    name: str
    server_map: ServerMap
    source: Source
    node: Node
    faults: tuple[str, ...]
    plugin: Plugin | None = None

    @property
    def scope(self) -> Loader:
        return self.server_map.loader

    @property
    def entry(self) -> Entry:
        """The entry, with a plugin's own variables filled in."""
        entry = as_dict(self.node.data)
        if self.plugin:
            return self.plugin.filled_entry(entry)
        return entry

    @property
    def needs_approval(self) -> bool:
        """Whether a cloned repository can have brought the entry."""
        if self.plugin:
            return self.plugin.needs_approval
        return self.scope == "project"

    @property
    def is_global(self) -> bool:
        """Whether the entry applies in every project."""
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
        self._state_file = places.state_file(workspace.machine)
        self.state = self._read(self._state_file)
        if self._state_file in self.unreadable:
            self.state = None
        self.settings = list(self._settings())
        self.approvals = Approvals(self.directory, self.settings, self.state, workspace.machine)
        self.definitions: dict[str, list[Definition]] = {}
        self.pointers: dict[tuple[Loader, str], Definition] = {}
        for server_map in self._server_maps():
            for definition in self._definitions(server_map):
                self._add(definition)
        self.plugins = list(find_plugins(self))
        self.left_out: dict[str, Definition] = {}
        self.duplicates: dict[str, str] = {}
        self._add_plugins()

    @cached_property
    def setup_record(self) -> SetupRecord:
        return SetupRecord(self.workspace.files, self.directory, self.workspace.machine)

    def winners(self) -> dict[str, Definition]:
        """For each name the entry that Claude Code uses, whole. A project entry wins only once it is approved."""
        winners = {}
        for name, definitions in self.definitions.items():
            valid = [definition for definition in definitions if not definition.faults]
            if valid:
                winners[name] = min(valid, key=self.lacks_approval)
        return winners

    def lacks_approval(self, definition: Definition) -> bool:
        return definition.needs_approval and self.approvals.refusal(definition.name) is not None

    def is_rejected(self, definition: Definition) -> bool:
        refusal = self.approvals.refusal(definition.name)
        return definition.needs_approval and refusal is not None and refusal.cause == "rejected"

    def definition_in(self, scope: str, name: str) -> Definition | None:
        """What a name stands for in one scope. A pointer in local scope may start a shared server."""
        scopes = [scope]
        if scope == "local" and (scope, name) in self.pointers:
            scopes.append("project")
        return next((each for each in self.definitions.get(name, ()) if each.scope in scopes), None)

    def pointer_to(self, definition: Definition) -> Definition | None:
        """The pointer through which Claude Code starts a winning entry."""
        if definition.scope == "managed":
            return None
        local = self.pointers.get(("local", definition.name))
        return local or self.pointers.get((definition.scope, definition.name))

    def ban_on(self, name: str, entry: Entry, scope: Loader) -> str | None:
        """Why a policy keeps Claude Code from starting this entry, whose variables are filled in."""
        ban = Policy(self.settings, self.environment(with_project=False)).ban(name, entry, scope)
        if ban and scope != "managed":
            return ban.reason
        return None

    def layers(self) -> list[Layer]:
        """The sources of environment variables, from the weakest to the strongest."""
        files = list(self.settings)
        if self.state:
            files.append(Settings("user", self.state))
        layers = [Layer(SHELL, self.workspace.environment)]
        for file in reversed(files):
            layers.append(Layer(str(file.path), as_dict(file.data.get("env")), file.is_project))
        return layers

    def environment(self, *, with_project: bool = True) -> dict[str, str]:
        variables = {}
        for layer in self.layers():
            if with_project or not layer.is_project:
                variables.update({as_stored(name): as_text(value) for name, value in layer.env.items()})
        return variables

    def project_files(self) -> list[Path]:
        """Each `.mcp.json` that Claude Code looks for: the nearest first, and past the git root too."""
        return [folder / places.PROJECT_FILE for folder in (self.directory, *self.directory.parents)]

    def settings_files(self) -> dict[Path, SettingsScope]:
        files: dict[Path, SettingsScope] = dict.fromkeys(managed.settings_files(), "managed")
        files[Path(confirmed_key(self.directory)) / places.LOCAL_SETTINGS] = "local"
        files[self.directory / places.LOCAL_SETTINGS] = "local"
        files[self.directory / places.SHARED_SETTINGS] = "project"
        files[places.settings_file("user", self.directory, self.workspace.machine)] = "user"
        return files

    def _read(self, path: Path) -> Document | None:
        return read_strictly(self.workspace.files, path, self.unreadable)

    def _settings(self) -> Iterator[Settings]:
        for path, scope in self.settings_files().items():
            document = self._read(path)
            if not document or path in self.unreadable:
                continue
            settings = Settings(scope, document)
            if fault := settings.fault():
                self.unreadable[path] = fault
            else:
                yield settings

    def _server_maps(self) -> Iterator[ServerMap]:
        """From the strongest to the weakest."""
        home = self.workspace.home
        yield ServerMap("managed", managed.servers_file(), home)
        for settings in self.settings:
            if settings.scope == "managed":
                yield ServerMap("managed", settings.path, home, (managed.PROVIDED,))
        yield local_map(self._state_file, confirmed_key(self.directory))
        for path in self.project_files():
            yield ServerMap("project", path, path.parent)
        yield ServerMap("user", self._state_file, home)

    def _definitions(self, server_map: ServerMap) -> Iterator[Definition]:
        document = self._read(server_map.path)
        if not document:
            return
        servers = {}
        if wrapper := document.root.find(*server_map.keys):
            servers = wrapper.members()
        if server_map.loader == "project" and not places.has_solution(server_map.root):
            for node in server_map.nodes(document):
                if node.key is not None and node.key not in servers:
                    yield Definition(node.key, server_map, document.source, node, (OUTSIDE_WRAPPER,))
        for name, node in servers.items():
            if server_map.keys == (managed.PROVIDED,) and not managed.can_provide(as_dict(node.data)):
                faults: tuple[str, ...] = (_NOT_PROVIDABLE,)
            elif server_map.path == self._state_file and server_map.path in self.unreadable:
                faults = ("its file cannot be parsed",)
            elif server_map.path in self.unreadable:
                faults = (_IGNORED,)
            else:
                faults = _faults(name, node)
            yield Definition(name, server_map, document.source, node, faults)

    def _add(self, definition: Definition) -> None:
        name = definition.name
        if _is_own_pointer(definition):
            self.pointers[definition.scope, name] = definition
            # The record of `setup` defines a server of the user's own. A shared one is added later, from .mcp.json.
            node = self.setup_record.template_nodes(definition.scope).get(name)
            if not node:
                return
            definition = Definition(name, definition.server_map, self.setup_record.source, node, _faults(name, node))
        self.definitions.setdefault(name, []).append(definition)

    def _add_plugins(self) -> None:
        """Claude Code drops a plugin's server whose command or URL another server in use has."""
        if not self.plugins:
            return
        variables = self.environment(with_project=False)
        in_use: dict[tuple[str, ...], str] = {}

        def first_with_endpoint(definition: Definition) -> str:
            """The name of the first server in use that has this command or URL."""
            if definition.faults or self.lacks_approval(definition) or self.approvals.switched_off(definition.name):
                return definition.name
            entry = Expansion(definition.entry, variables, variables).entry
            return in_use.setdefault(endpoint(entry), definition.name)

        for definition in self.winners().values():
            first_with_endpoint(definition)
        for plugin in self.plugins:
            for definition in _plugin_definitions(plugin):
                name = definition.name
                if plugin.is_loaded:
                    first = first_with_endpoint(definition)
                    if first != name:
                        self.duplicates[name] = first
                if plugin.is_loaded and name not in self.duplicates:
                    self.definitions.setdefault(name, []).append(definition)
                else:
                    self.left_out.setdefault(name, definition)
            if plugin.is_loaded or _hides_servers(plugin):
                self.unreadable |= plugin.unreadable


def _is_own_pointer(definition: Definition) -> bool:
    """Whether this is a pointer as `setup` writes it: in the user's own file, and under its server's name."""
    if definition.scope not in ("local", "user") or definition.faults:
        return False
    return is_pointer(definition.entry) and definition.entry["args"][-1] == definition.name


def _hides_servers(plugin: Plugin) -> bool:
    """A manifest that cannot be parsed may be all that names a plugin's servers."""
    if plugin.status != "broken" or not plugin.fault or plugin.servers:
        return False
    return places.CONTAINER in plugin.fault.source.text


def _plugin_definitions(plugin: Plugin) -> Iterator[Definition]:
    for name, (source, node) in plugin.servers.items():
        faults = _faults(name, node)
        faults += tuple(f"the option `{option}` has no value" for option in plugin.unset_options(node.data))
        if source.path in plugin.unreadable:
            faults = (_IGNORED,)
        yield Definition(name, ServerMap("plugin", source.path, plugin.root), source, node, faults, plugin)


def _faults(name: str, node: Node) -> tuple[str, ...]:
    if is_reserved(name):
        return ("the name is reserved",)
    return tuple(reason for _, reason in violations(node.data))
