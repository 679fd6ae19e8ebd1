"""A client's file and its servers while they are being read. Adapters change both in place."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from migrate.clients import documents
from migrate.clients.folders import user_paths
from migrate.model.edit import Set, copied, edited
from migrate.model.finding import Finding, Severity
from migrate.model.machine import Machine
from migrate.model.node import Document, Entry, Json, KeyPath, as_dict, as_strings, dict_at, leaves
from migrate.model.rule_name import CLIENT_SETTING, NOTHING_TO_LAUNCH
from migrate.model.server import Dialect, Prompt, Server
from migrate.model.source import InputError, Source
from migrate.syntax.files import read_source

OFF_VALUES = {"enabled": False, "disabled": True}

_SWITCHES_LOST = "Whatever this file switches off is not carried over."


class ImportedServer:
    """One server of the file. Adapters change `entry`, and `original` stays as the user wrote it."""

    def __init__(self, original: Server, container: str) -> None:
        self.original = original
        self.name = original.name
        self.container = container
        self.entry: Entry = copied(original.entry)
        self.findings: list[Finding] = []
        self.disabled_notes: list[Finding] = []
        self.is_left_out = False

    def say(
        self, field: KeyPath, message: str, remedy: str, severity: Severity = "warning", rule: str = CLIENT_SETTING
    ) -> None:
        """A note tells of a change that has been made; anything graver is for the user to act on."""
        source = self.original.source
        offset = self.original.node_at(field).lead
        finding = Finding(rule, severity, source, offset, message, remedy, self.name, applied=severity == "note")
        self.findings.append(finding)

    def leave_out(self, message: str, remedy: str, *, is_a_loss: bool = True) -> None:
        self.is_left_out = True
        self.findings.clear()
        severity: Severity = "warning"
        if is_a_loss and not self.is_off:
            severity = "error"
        self.say((), message, remedy, severity, NOTHING_TO_LAUNCH)

    @property
    def is_object(self) -> bool:
        return isinstance(self.original.node.data, dict)

    @property
    def is_off(self) -> bool:
        return any(self.entry.get(key) is off for key, off in OFF_VALUES.items())

    def switch_off(self, because: str) -> None:
        self.entry["disabled"] = True
        self.say_disabled((), because)

    def say_disabled(self, field: KeyPath, because: str) -> None:
        self.say(field, because, "It counts as disabled.", "note")
        self.disabled_notes.append(self.findings[-1])

    def add_tools(self, field: str, tools: list[str]) -> None:
        if tools and self.entry.get(field) is not True:
            self.entry[field] = list(dict.fromkeys([*as_strings(self.entry.get(field)), *tools]))

    def add_to(self, field: str, key: str, value: str) -> None:
        """Sets one header or variable. A `field` of the wrong type stays as it is, for the rules to report."""
        if not self.entry.get(field):
            self.entry[field] = {}
        as_dict(self.entry[field])[key] = value

    def rewrite(self, pattern: str, translate: Callable[[re.Match[str], KeyPath], str]) -> None:
        """Replaces `pattern` in every string of the entry."""
        edits = []
        for field, text in leaves(self.entry):
            if isinstance(text, str):
                edits.append(Set(field, re.sub(pattern, lambda match: translate(match, field), text)))  # noqa: B023
        self.entry = edited(self.entry, edits)

    def as_server(self) -> Server:
        if self.is_object:
            return self.original.with_entry(self.entry)
        return self.original


class Config:
    """The whole file, and the way to the client's other files."""

    def __init__(self, document: Document, dialect: Dialect, servers: list[ImportedServer], machine: Machine) -> None:
        self.source = document.source
        self.path = document.source.path
        self.top = document.root
        self.dialect = dialect
        self.title = dialect.title
        self.all_servers = servers
        self.servers = servers  # Without those that an adapter has left out.
        self.machine = machine

        # The reader sets these before any adapter runs.
        self.folder = self.path.parent
        self.is_user_level = False
        self.root: Path | None = None  # The project that the file's place names.
        self.project: Path | None = None  # The project whose settings count.
        self.is_alone = False  # No other file may be consulted.
        self.shared_files_only = False  # No file may be consulted that is one user's own.

        # Adapters gather these.
        self.prompts: dict[str, Prompt] = {}
        self.workspace_folders: dict[str, str] = {}
        self.findings: list[Finding] = []
        self.known_settings: set[str] = set()  # Those that an adapter asked for, with their keys joined by dots.
        self.used_personal_files = False

    @property
    def is_in_place(self) -> bool:
        """Whether the file lies where the client reads it. A pasted or stray file does not."""
        return self.is_user_level or self.root is not None

    def setting(self, *keys: str, within: Entry | None = None) -> Json:
        """A value outside the entries, whether its keys are nested or joined by dots. `within` is another file."""
        dotted = ".".join(keys)
        self.known_settings.add(dotted)
        if within is None:
            within = as_dict(self.top.data)
        value = dict_at(within, *keys[:-1]).get(keys[-1])
        if value is None:
            return within.get(dotted)
        return value

    def ask(self, server: ImportedServer, name: str, prompt: Prompt) -> str:
        """A reference to a value that the user has to supply for this server."""
        identifier = re.sub(r"\W+", "-", f"{server.name}-{name}")
        if self.prompts.get(identifier, prompt) != prompt:
            identifier += f"-{len(self.prompts)}"
        self.prompts[identifier] = prompt
        return f"${{input:{identifier}}}"

    def ask_secret(self, server: ImportedServer, name: str, description: str) -> str:
        return self.ask(server, name, Prompt(description, password=True))

    def warn(self, source: Source, offset: int, message: str, remedy: str) -> None:
        """Reports a setting that concerns no one server."""
        self.findings.append(Finding(CLIENT_SETTING, "warning", source, offset, message, remedy))

    def warn_about(self, path: Path, message: str, remedy: str = _SWITCHES_LOST) -> None:
        """Reports another file as a whole."""
        self.warn(Source(path, ""), 0, message, remedy)

    def user_folder(self, place: str) -> Path:
        """Where this user's client keeps its files. Under WSL there are two, and the one above this file wins."""
        folders = user_paths(place, self.machine)
        return next((folder for folder in folders if folder in self.path.parents), folders[0])

    def other_source(self, path: Path) -> Source | None:
        """Another file's text. None if it may not be consulted, is missing, or is reported as unreadable."""
        if self.is_alone or not self.servers or not path.is_absolute():
            return None
        is_personal = self.root not in path.parents or ".local." in path.name
        if is_personal and self.shared_files_only:
            return None
        try:
            source = read_source(path)
        except InputError as error:
            if not isinstance(error.__cause__, FileNotFoundError | NotADirectoryError):
                self.warn(error.source, error.offset, str(error), _SWITCHES_LOST)
            return None
        if is_personal:
            self.used_personal_files = True
        return source

    def other_file(self, path: Path) -> Json:
        """The data of `other_source`."""
        source = self.other_source(path)
        if not source:
            return None
        try:
            return documents.parse(source).root.data
        except InputError as error:
            self.warn(error.source, error.offset, str(error), _SWITCHES_LOST)
            return None

    def settings_files(self, user: Iterable[Path], project: Iterable[str]) -> dict[Path, Entry]:
        """This file among the user's and the project's, the weakest first. A pasted or stray file has no others."""
        paths: list[Path] = []
        if self.project or self.is_user_level:
            paths += user
        if self.project:
            paths += [self.project / place for place in project]
        files = {}
        for path in dict.fromkeys([*paths, self.path]):
            if path == self.path:
                files[path] = as_dict(self.top.data)
            elif data := self.other_file(path):
                files[path] = as_dict(data)
        return files
