"""One settings file, and the mistakes for which Claude Code ignores all of it."""

from pathlib import Path
from typing import Literal, NamedTuple

from migrate.claude import places
from migrate.model.node import Document, Entry, as_dict, as_strings
from migrate.model.source import InputError, Source
from migrate.model.text import shown

SettingsScope = Literal["managed"] | places.Scope

# Only the fields measured to spoil the file; a bad `hooks` or `allowedMcpServers` is merely dropped.
_FIELD_TYPES: dict[tuple[str, ...], type] = {
    ("env",): dict,
    ("model",): str,
    ("permissions",): dict,
    ("permissions", "allow"): list,
    ("permissions", "ask"): list,
    ("permissions", "deny"): list,
    ("enableAllProjectMcpServers",): bool,
    ("allowManagedMcpServersOnly",): bool,
}
_TYPE_WORDS = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}


class Settings(NamedTuple):
    scope: SettingsScope
    document: Document

    @property
    def path(self) -> Path:
        return self.document.source.path

    @property
    def data(self) -> Entry:
        return as_dict(self.document.root.data)

    @property
    def is_project(self) -> bool:
        """Whether the file lies in the project, so that a cloned repository can have written it."""
        return self.scope in ("project", "local")

    def key(self, name: str) -> "Key":
        node = self.document.root.find(name)
        return Key(name, self.document.source, node.lead if node else 0)

    def fault(self) -> InputError | None:
        if self.scope == "managed":
            return None
        root = self.document.root
        source = self.document.source
        for keys, kind in _FIELD_TYPES.items():
            node = root.find(*keys)
            if node and not isinstance(node.data, kind):
                return InputError(source, node.start, f"`{'.'.join(keys)}` must be {_TYPE_WORDS[kind]}.")
        names = root.find("disabledMcpjsonServers")
        if names and isinstance(names.data, list) and names.data != as_strings(names.data):
            return InputError(source, names.start, "`disabledMcpjsonServers` must hold only strings.")
        return None


def strongest_with(files: list[Settings], field: str) -> Settings | None:
    """`files` run from the strongest to the weakest."""
    return next((file for file in files if field in file.data), None)


def as_text(value: object) -> str:
    """A setting may hold a number, a boolean or a list where text is wanted. This is how JavaScript spells it."""
    if isinstance(value, list):
        return ",".join(map(as_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


class Key(NamedTuple):
    """The setting that decides something, and where it is written."""

    name: str
    source: Source
    offset: int

    @property
    def label(self) -> str:
        return f"`{self.name}` in {shown(self.source.path)}"
