"""A client's file and its servers while they are being read. Adapters change both in place."""

import re
from collections.abc import Callable
from pathlib import Path

from migrate.model.edit import copied
from migrate.model.finding import Finding, Severity
from migrate.model.node import Document, Entry, Json, KeyPath, as_dict, as_strings, dict_at, leaves
from migrate.model.server import Dialect, Prompt, Server
from migrate.model.source import InputError, Source

SETTING = "client-setting"
COUNTS_AS_DISABLED = "It counts as disabled."
OFF_VALUES = {"enabled": False, "disabled": True}


class Incoming:
    """One server of the file."""

    def __init__(self, original: Server, container: str) -> None:
        self.original = original
        self.name = original.name
        self.container = container
        self.entry: Entry = copied(original.entry)
        self.findings: list[Finding] = []
        self.is_left_out = False

    def say(
        self, field: KeyPath, message: str, remedy: str, severity: Severity = "warning", rule: str = SETTING
    ) -> None:
        """A note tells of a change that has been made; anything graver is for the user to act on."""
        source = self.original.source
        offset = self.original.node_at(field).lead
        finding = Finding(rule, severity, source, offset, message, remedy, self.name, applied=severity == "note")
        self.findings.append(finding)

    def leave_out(self, message: str, remedy: str, *, is_a_loss: bool = True) -> None:
        self.is_left_out = True
        self.findings.clear()
        severity: Severity = "error" if is_a_loss and not self.is_off else "warning"
        self.say((), message, remedy, severity, "nothing-to-launch")

    @property
    def is_object(self) -> bool:
        return isinstance(self.original.node.data, dict)

    @property
    def is_off(self) -> bool:
        return any(self.entry.get(key) is off for key, off in OFF_VALUES.items())

    def switch_off(self, because: str) -> None:
        self.entry["disabled"] = True
        self.say((), because, COUNTS_AS_DISABLED, "note")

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
        for field, text in list(leaves(self.entry)):
            if isinstance(text, str):
                parent: Json = self.entry
                for key in field[:-1]:
                    parent = parent[key]
                parent[field[-1]] = re.sub(pattern, lambda match: translate(match, field), text)  # noqa: B023

    def spelled_out(self) -> Server:
        if self.is_object:
            return self.original.holding(self.entry)
        return self.original


class Config:
    """The whole file."""

    def __init__(
        self, document: Document, dialect: Dialect, servers: list[Incoming], folder: Path, *, is_alone: bool
    ) -> None:
        self.source = document.source
        self.top = document.root
        self.folder = folder
        self.dialect = dialect
        self.title = dialect.title
        self.all_servers = servers
        self.servers = servers  # Without those that an adapter has left out.
        self.is_alone = is_alone  # No other file may be consulted.
        self.shared_files_only = False  # No file may be consulted that is one user's own.
        self.used_personal_files = False
        self.is_user_level = False
        self.root: Path | None = None  # The project that the file's place names.
        self.project: Path | None = None  # The project whose settings count.
        self.prompts: dict[str, Prompt] = {}
        self.folders: dict[str, str] = {}
        self.findings: list[Finding] = []
        self.known_settings: set[str] = set()  # Those that an adapter asked for, with their keys joined by dots.

    def setting(self, *keys: str, within: Entry | None = None) -> Json:
        """A value outside the entries, whether its keys are nested or joined by dots. `within` is another file."""
        dotted = ".".join(keys)
        self.known_settings.add(dotted)
        top = self.top.data if within is None else within
        value = dict_at(top, *keys[:-1]).get(keys[-1])
        if value is None:
            return as_dict(top).get(dotted)
        return value

    def ask(self, server: Incoming, name: str, prompt: Prompt) -> str:
        """A reference to a value that the user has to supply for this server."""
        identifier = re.sub(r"\W+", "-", f"{server.name}-{name}")
        if self.prompts.get(identifier, prompt) != prompt:
            identifier += f"-{len(self.prompts)}"
        self.prompts[identifier] = prompt
        return f"${{input:{identifier}}}"

    def ask_secret(self, server: Incoming, name: str, description: str) -> str:
        return self.ask(server, name, Prompt(description, password=True))

    def cannot_read(self, error: InputError) -> None:
        remedy = "Whatever this file switches off is not carried over."
        self.warn(error.source, error.offset, str(error), remedy)

    def warn(self, source: Source, offset: int, message: str, remedy: str) -> None:
        """Reports a setting that concerns no one server."""
        self.findings.append(Finding(SETTING, "warning", source, offset, message, remedy))
