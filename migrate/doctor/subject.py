"""A server as Claude Code would start it from here."""

from pathlib import Path
from typing import NamedTuple

from migrate.claude.entries import transport_of
from migrate.claude.expansion import Expansion, inherited
from migrate.claude.variables import as_stored
from migrate.command.pointer import without_our_helper
from migrate.doctor.private_values import PrivateValues, private_values
from migrate.doctor.redaction import Redactor, secret_values
from migrate.model.diagnosis import Position
from migrate.model.node import Entry
from migrate.model.server import Server
from migrate.workspace.session import Definition, Session


class Subject(NamedTuple):
    definition: Definition
    expansion: Expansion
    session: Session
    inherited: dict[str, str]
    redacted: Redactor
    private: PrivateValues

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def directory(self) -> Path:
        return self.session.directory

    @property
    def root(self) -> Path:
        """Of the project or the plugin that its relative paths were written for."""
        is_own = self.definition.scope in ("project", "plugin")
        return self.definition.holder.root if is_own else self.session.workspace.root

    @property
    def entry(self) -> Entry:
        """With its variables filled in, so nothing from it is shown unless `redacted`."""
        return self.expansion.entry

    @property
    def transport(self) -> str:
        return transport_of(self.entry)

    @property
    def environment(self) -> dict[str, str]:
        """What a stdio server is started with."""
        plugin = self.definition.plugin
        added = {"CLAUDECODE": "1", "CLAUDE_PROJECT_DIR": str(self.directory)}
        own = {as_stored(name): value for name, value in self.entry["env"].items()}
        return {**self.inherited, **added, **(plugin.paths if plugin else {}), **own}

    @property
    def is_relayed(self) -> bool:
        return self.transport != "stdio" and self.session.pointer_to(self.definition) is not None

    @property
    def may_run_helper(self) -> bool:
        return self.definition.is_global or self.session.approvals.trusts_project

    def position(self, *field: str | int) -> Position:
        server = Server(self.name, self.definition.node, self.definition.source)
        return Position(server.source, server.node_at(field).lead)


class Subjects:
    def __init__(self, session: Session, *, runs_commands: bool = False) -> None:
        self._runs_commands = runs_commands
        self._session, self._own = session, session.environment(with_project=False)
        # An untrusted repository must not set PATH or NODE_OPTIONS for the user's own servers.
        self._shared = session.environment(with_project=session.approvals.trusts_folder)
        self._inherited = inherited(self._shared)
        self._secrets = secret_values([*self._own.items(), *self._shared.items()])

    def of(self, definition: Definition) -> Subject:
        """Its entry has to be valid."""
        private = private_values(definition, self._session, self._own, runs_commands=self._runs_commands)
        expansion = Expansion(definition.entry, {**self._own, **private.texts}, {**self._shared, **private.texts})
        return self.filled(definition, expansion, private)

    def filled(self, definition: Definition, expansion: Expansion, private: PrivateValues) -> Subject:
        # The stored values are in its headers already.
        expansion.entry = without_our_helper(expansion.entry)
        secrets = self._secrets | {text for name, text in private.texts.items() if text != f"${{{name}}}"}
        if definition.plugin:
            secrets |= definition.plugin.secrets
        return Subject(definition, expansion, self._session, self._inherited, Redactor(expansion, secrets), private)
