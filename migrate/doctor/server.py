"""A server as Claude Code would start it from here."""

from collections.abc import Callable, Iterable, Mapping, Set
from pathlib import Path
from typing import NamedTuple

from migrate.claude import switches
from migrate.claude.entries import transport_of
from migrate.claude.expansion import Expansion, inherited, without_credentials
from migrate.claude.variables import as_stored
from migrate.command.pointer import has_our_helper, without_our_helper
from migrate.doctor.redaction import Redactor, secret_values
from migrate.model.diagnosis import Position
from migrate.model.finding import Problem
from migrate.model.node import Entry, as_dict
from migrate.model.server import Server, is_remote
from migrate.model.source import RefusedError
from migrate.model.text import shown
from migrate.private.pointers import helper_is_on_path
from migrate.private.receiver import names_in, storable_names
from migrate.private.values import HELPER_SECONDS, StoredValues, seconds_to_read, stored_values
from migrate.rules.context import Context, VariableNames
from migrate.workspace.session import SHELL, Definition, Session


class PrivateValues(NamedTuple):
    """The stored values that a server would get, by way of its pointer or our headers helper."""

    texts: Mapping[str, str] = {}
    unread: tuple[str, ...] = ()  # Their text is only `${NAME}`.
    withheld: tuple[str, ...] = ()  # Stored, but `setup` has not shown the entry as it now is.
    undelivered: tuple[str, ...] = ()  # Stored, but with no pointer or helper to carry them.
    fault: str = ""  # Why the store cannot be read.

    @property
    def awaiting_setup(self) -> tuple[str, ...]:
        return (*self.withheld, *self.undelivered)


def _delivered_names(definition: Definition, session: Session) -> list[str]:
    """The variables that the pointer or our headers helper brings to the server."""
    entry = definition.entry
    if session.pointer_to(definition):
        return storable_names(entry)
    if is_remote(entry) and has_our_helper(entry) and helper_is_on_path():
        return [name for name in storable_names(entry) if name not in names_in(entry["url"])]
    return []


def _has_mixed_header(entry: Entry, stored: Set[str], hidden_exports: Set[str]) -> bool:
    """Whether one header takes both a stored value and an export that the helper does not see."""
    for text in as_dict(entry.get("headers")).values():
        names = set(names_in(str(text)))
        if names & stored and any(as_stored(name) in hidden_exports for name in names - stored):
            return True
    return False


def position_of(server: Definition | Server) -> Position:
    return Position(server.source, server.node.lead)


class ResolvedServer:
    """A definition with its variables and stored values filled in. Nothing of `entry` may be shown unless masked."""

    def __init__(
        self, resolver: "ServerResolver", definition: Definition, expansion: Expansion, private: PrivateValues
    ) -> None:
        session = resolver.session
        self.definition = definition
        self.expansion = expansion
        self.private = private
        self.name = definition.name
        self.session = session
        self.workspace = session.workspace
        self.directory = session.directory
        self.inherited = resolver.inherited
        # The stored values are in the headers already, so our helper has nothing to add.
        self.entry = without_our_helper(expansion.entry)
        self.transport = transport_of(self.entry)
        self.url: str = self.entry.get("url", "")
        self.pointer = session.pointer_to(definition)
        self.is_relayed = self.transport != "stdio" and self.pointer is not None
        self.is_program = self.transport == "stdio" or self.is_relayed  # Claude Code starts its command, or our relay.
        self.may_run_helper = definition.is_global or session.approvals.trusts_project
        self.root = self.workspace.root  # The folder that the entry's relative paths were written for.
        if definition.scope in ("project", "plugin"):
            self.root = definition.server_map.root
        secrets = resolver.secrets | {text for name, text in private.texts.items() if text != f"${{{name}}}"}
        if definition.plugin:
            secrets |= definition.plugin.secrets
        self.redacted = Redactor(expansion, secrets)

    @property
    def environment(self) -> dict[str, str]:
        """What a stdio server is started with."""
        environment = switches.passed_to_programs(self.inherited)
        environment |= {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": str(self.directory)}
        if self.definition.plugin:
            environment |= self.definition.plugin.paths
        return environment | {as_stored(name): value for name, value in self.entry["env"].items()}

    def masked(self, text: str | Path) -> str:
        """The text as one line that may be shown."""
        return self.redacted.line(str(text))

    def variable_origin(self, name: str) -> str:
        """Where a variable of Claude Code's gets its value: the shell or a settings file."""
        layers = [layer for layer in self.session.layers() if name in layer.env]
        return shown(Path(layers[-1].origin)) if layers else SHELL

    def position(self, *field: str | int) -> Position:
        server = Server(self.name, self.definition.node, self.definition.source)
        return Position(server.source, server.node_at(field).lead)


class ServerResolver:
    """Resolves the definitions of one session. Only with `runs_commands` does it run a stored value's command.

    Without `reads_values`, each stored value stays as `${NAME}`, and no keychain is asked.
    """

    def __init__(self, session: Session, *, runs_commands: bool = False, reads_values: bool = True) -> None:
        self._reads_values = reads_values
        self._runs_commands = runs_commands
        self.session = session
        self._own = session.environment(with_project=False)
        # An untrusted repository must not set PATH or NODE_OPTIONS for the user's own servers.
        self._shared = session.environment(with_project=session.approvals.trusts_folder)
        self.inherited = inherited(self._shared)
        self.secrets = secret_values([*self._own.items(), *self._shared.items()])

    def resolve(self, definition: Definition) -> ResolvedServer:
        """The definition's entry has to be valid."""
        private = PrivateValues()
        if definition.scope in ("project", "local", "user") and storable_names(definition.entry):
            private = self._private_values(definition)
        expansion = Expansion(definition.entry, {**self._own, **private.texts}, {**self._shared, **private.texts})
        return ResolvedServer(self, definition, expansion, private)

    def _private_values(self, definition: Definition) -> PrivateValues:
        delivered = _delivered_names(definition, self.session)
        environment = self.inherited
        exported = self._own
        uses_helper = not self.session.pointer_to(definition)
        hidden: set[str] = set()
        if uses_helper and definition.scope == "project":
            # Claude Code hides credentials from a project's helper, which then gives the stored value.
            environment = without_credentials(environment)
            hidden = set(map(as_stored, delivered)) - environment.keys()
            exported = {name: value for name, value in exported.items() if name not in hidden}
        stored = stored_values(definition, self.session, exported)
        if _has_mixed_header(definition.entry, stored.granted.keys(), hidden & self._own.keys()):
            delivered = []  # The helper refuses a header that it can fill in only in part.
        granted = {name: key for name, key in stored.granted.items() if name in delivered}
        texts, fault = self._read(stored._replace(granted=granted), environment, uses_helper)
        unread = {name: f"${{{name}}}" for name in granted if name not in texts}
        return PrivateValues(
            texts={as_stored(name): text for name, text in (texts | unread).items()},
            unread=tuple(unread),
            withheld=tuple(stored.withheld),
            undelivered=tuple(name for name in stored.granted if name not in delivered),
            fault=fault,
        )

    def _read(self, stored: StoredValues, environment: dict[str, str], uses_helper: bool) -> tuple[dict[str, str], str]:
        """The values, or why they cannot be read."""
        if not self._reads_values:
            return {}, ""
        plain = {name: key for name, key in stored.granted.items() if not stored.store.items[key].is_command}
        if not self._runs_commands:
            stored = stored._replace(granted=plain)
        seconds = HELPER_SECONDS if uses_helper else seconds_to_read(self.session)
        try:
            return stored.read(seconds, environment), ""
        except RefusedError as error:
            fault = str(error)
            if uses_helper and stored.granted != plain:
                fault += f" A header's command has {HELPER_SECONDS} s, and no variable that is named like a credential."
            return {}, fault


def problems_of(
    rule: Callable[[Server, Context], Iterable[Problem]], definition: Definition, entry: Entry, session: Session
) -> list[Problem]:
    """What one of `check`'s rules says of the definition, if `entry` stands in its place."""
    context = Context(session.directory.as_posix(), session.workspace.home.as_posix(), VariableNames())
    return list(rule(Server(definition.name, definition.node, definition.source).with_entry(entry), context))
