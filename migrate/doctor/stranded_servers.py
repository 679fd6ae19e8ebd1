"""Finds the servers that Claude Code does not load from where they are, and the command that brings each here.

A server counts as found already if one of its name, command or URL loads. One that is switched off, or under `exclude`
in `.migrate.toml`, is passed over. The search lists up to 2,000 names in a folder, reads files of up to 1 MB, and goes
through up to 1,000 of the project's folders.
"""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from migrate.claude import managed, places
from migrate.claude.entries import endpoint
from migrate.claude.names import normalised
from migrate.clients.reader import read
from migrate.clients.shapes import is_entry
from migrate.convert.inputs.received import state_reading
from migrate.doctor.locations import Likelihood, Location, locations
from migrate.doctor.server import position_of
from migrate.doctor.stages import restrictions
from migrate.model import rule_name
from migrate.model.diagnosis import NOT_READ, error_if, located
from migrate.model.finding import Finding
from migrate.model.server import Server
from migrate.model.source import InputError
from migrate.model.text import listed, shell_word, shown, typed
from migrate.rules.entry.restrictions import disabling_fields
from migrate.rules.registry import rule_names
from migrate.secrets.detect import entry_secrets
from migrate.workspace.choices import choices_for
from migrate.workspace.git import is_ignored
from migrate.workspace.session import Session

_MAX_BYTES = 2**20
_MENTIONS_SERVERS = re.compile(
    r'mcp[-_ .]?servers?|context_servers|"(?:mcp|servers)"\s*:\s*\{|"args"\s*:', re.IGNORECASE
)


class Stranded(NamedTuple):
    by_server: dict[str, list[Finding]]
    notes: list[Finding]  # One for a whole file, where that is enough.
    names: list[str]  # Every server that was seen.


def search(session: Session, named: Collection[str], reported_files: Collection[Path]) -> Stranded:
    """With `named` servers, every place is searched, for those alone."""
    parsed = {definition.source.path for same_name in session.definitions.values() for definition in same_name}
    if not named and any(_hides_servers(path, session) for path in session.project_files() if path not in parsed):
        return Stranded({}, [], [])
    if named:
        mentioned_from = Likelihood.UNLIKELY
        error_from = Likelihood.UNLIKELY
    elif session.definitions:
        mentioned_from = Likelihood.LIKELY
        error_from = Likelihood.CERTAIN
    else:
        mentioned_from = Likelihood.POSSIBLE
        error_from = Likelihood.LIKELY
    finder = _Finder(session, named)
    for location in _unread_locations(session, mentioned_from, reported_files):
        finder.visit(location, is_error=location.likelihood >= error_from)
    return finder.found


def _hides_servers(path: Path, session: Session) -> bool:
    """A file that cannot be parsed may hold the very servers that seem to be stranded."""
    error = session.unreadable.get(path)
    return error is not None and bool(re.search(r'"(?:command|url)"', error.source.text))


class _Finder:
    def __init__(self, session: Session, named: Collection[str]) -> None:
        self._session = session
        self._named = named
        self._choices = choices_for(session.directory, rule_names)
        self._known_names = {normalised(name) for name in (*session.definitions, *self._choices.exclude)}
        self._known_endpoints = {endpoint(one.entry) for same_name in session.definitions.values() for one in same_name}
        self.found = Stranded({}, [], [])

    def visit(self, location: Location, *, is_error: bool) -> None:
        try:
            entries = _entries(location, self._session)
        except InputError as error:
            if location.likelihood >= Likelihood.LIKELY and error.source.path not in self._session.unreadable:
                self.found.notes.append(_unreadable(location, error))
            return
        # A hook or a status line has a `command` too.
        servers = [one for one in entries.values() if is_entry(one.entry) and one.entry.get("type") != "command"]
        self.found.names.extend(server.name for server in servers)
        if location.client:
            self._note_allow_lists(servers)
        stranded = [server for server in servers if self._is_stranded(server)]
        if not stranded:
            return
        self._known_names |= {normalised(server.name) for server in stranded}
        finding = _not_loaded(location, stranded, is_whole_file=len(stranded) == len(entries), is_error=is_error)
        if is_error:
            self._add_errors(finding, stranded)
        else:
            self.found.notes.append(finding)

    def _note_allow_lists(self, servers: list[Server]) -> None:
        for server in servers:
            is_ignored_rule = self._choices.ignores(rule_name.ALLOWED_TOOLS, server.name)
            if server.name not in self._choices.exclude and not is_ignored_rule:
                self.found.notes.extend(restrictions.unenforced_allow_list(self._session, server))

    def _is_stranded(self, server: Server) -> bool:
        is_loaded = endpoint(server.entry) in self._known_endpoints
        if self._named:
            is_asked_for = server.name in self._named or normalised(server.name) in self._named
            return is_asked_for and not (is_loaded and server.name in self._session.definitions)
        if is_loaded or disabling_fields(server.entry):
            return False
        return normalised(server.name) not in self._known_names

    def _add_errors(self, finding: Finding, stranded: list[Server]) -> None:
        """Only the first place that has a server is an error."""
        for server in stranded:
            name = server.name
            if self._named and name not in self._named:
                name = normalised(name)
            earlier = self.found.by_server.setdefault(name, [])
            earlier.append(error_if(not earlier, located(finding, position_of(server))))


def _unread_locations(session: Session, least: Likelihood, reported_files: Collection[Path]) -> Iterator[Location]:
    """Each location once, and none that Claude Code reads."""
    read_here = (
        *session.project_files(),
        places.state_file(session.workspace.machine),
        managed.servers_file(),
        *reported_files,
    )
    seen: set[tuple[str, str | None]] = {(os.path.realpath(path), None) for path in read_here}
    for location in locations(session, least):
        real_path = os.path.realpath(location.path)
        identity = (real_path, location.project)
        if location.client and location.path.name == places.PROJECT_FILE and identity in seen:
            identity = (real_path, "")  # Another client keeps its servers in the same file, under a key of its own.
        if identity not in seen and (location.client or os.path.isfile(location.path)):
            seen.add(identity)
            yield location


def _entries(location: Location, session: Session) -> dict[str, Server]:
    files = session.workspace.files
    machine = session.workspace.machine
    path = location.path
    servers = []
    if places.is_state_file(path):
        servers = state_reading(files.parse(path), location.project).servers
    elif location.client:
        servers = read(files.read(path), location.client, here=session.workspace.root, machine=machine).servers
    elif os.path.getsize(path) <= _MAX_BYTES:
        try:
            source = files.read(path)
            if "mcp" in path.name.lower() or _MENTIONS_SERVERS.search(source.text):
                servers = read(source, machine=machine).servers
        except InputError as error:
            if f'"{places.CONTAINER}"' in error.source.text:  # Otherwise it may be no config at all.
                raise
    return {server.name: server for server in servers}


def _not_loaded(location: Location, stranded: list[Server], *, is_whole_file: bool, is_error: bool) -> Finding:
    options = list(location.options)
    if not options and is_ignored(location.path):
        options += ["--scope", "local"]  # What was kept out of git stays out.
    if not is_whole_file:
        for server in stranded:
            if server.name.startswith("-"):
                options.append(f"--server={server.name}")
            else:
                options += ["--server", server.name]
    why = location.why
    if any(disabling_fields(server.entry) for server in stranded):
        options.append("--include-disabled")
        why += " It is switched off there, and stays off until you enable it."
    arguments = " ".join(map(shell_word, [*options, "--write"]))
    command = f"`migrate convert {typed(location.path)} {arguments}`"
    if options == ["--scope", "local"] and any(entry_secrets(server.entry) for server in stranded):
        command = f"`migrate setup {typed(location.path)}`"  # `convert` would put the secrets into .claude.json.
    position = position_of(stranded[0])
    if is_error:
        return NOT_READ.error(location.cause, why, f"Run {command}.", position)
    message = f"Not loaded: {listed([server.name for server in stranded], 20)}. {why}"
    pronoun = "it" if len(stranded) == 1 else "them"
    return NOT_READ.warning(location.cause, message, f"If you want {pronoun} here, run {command}.", position)


def _unreadable(location: Location, error: InputError) -> Finding:
    message = f"{location.why} Nor can doctor read it: {error}"
    step = f"If its servers are meant for Claude Code, correct {shown(location.path)} and try again."
    return NOT_READ.warning(location.cause, message, step, error)
