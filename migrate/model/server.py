"""One server entry on its way through the rules."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from migrate.model.compare import grafted
from migrate.model.node import Entry, Json, KeyPath, Node, as_dict, keyed_items
from migrate.model.source import Source

# `$NAME`, `${NAME}` and `${NAME:-default}`. An editor's `${workspaceFolder}` is never set, so it stays as it is.
SHELL_FORMS = r"\$\w+|\$\{(?![a-z]+[A-Z])\w+(?::-.*)?\}"


class Prompt(NamedTuple):
    """A value that the source client asked the user for."""

    description: str = ""
    default: str | None = None
    password: bool = False
    computed: bool = False  # Supplied by the client itself, so nobody could type it in.
    setting: str = ""  # What to call it in a sentence, where the source has a setting and no `${input:...}`.


class Dialect(NamedTuple):
    """How the client that an entry was written for reads it."""

    title: str = "Claude Code"
    untyped_url: str | None = None  # The one transport that a URL without a type means.
    falls_back_to_sse: bool = False
    expands_braces: bool = True  # ${NAME}
    expands_dollar: bool = False  # $name
    expands_home: bool = False  # A leading `~` in the command and in each argument.
    # For a client that was run: a pattern of the forms that it expands. It passes any other on as text.
    expands_only: str | None = None
    env_feeds_fields: bool = False  # The entry's own `env` supplies variables to its other fields.
    starts_in_project: bool = True
    # What no entry can make up for, said once: when a program is converted, and when a variable is.
    on_starting: str = ""
    on_variables: str = ""
    prompts: Mapping[str, Prompt] = {}
    folders: Mapping[str, str] = {}  # The named folders of a multi-root workspace.


class Server:
    def __init__(self, name: str, node: Node, source: Source, earlier: "Server | None" = None) -> None:
        self.name = name
        self.node = node
        self.source = source
        self.entry: Entry = as_dict(node.data)
        self.earlier = earlier  # Before the last change.
        self.written: Entry = earlier.written if earlier else self.entry
        self.is_remote = is_remote(self.entry)
        self.argv = argv_of(self.entry)
        self.env = as_dict(self.entry.get("env"))
        self.texts = list(texts_of(self.entry))
        self._members: dict[KeyPath, dict[str, Node]] = {}

    @property
    def first(self) -> "Server":
        """Before any change. As an attribute it would be a cycle, which keeps each server until garbage is sought."""
        server = self
        while server.earlier:
            server = server.earlier
        return server

    def with_entry(self, entry: Json) -> "Server":
        """The same server with a changed entry, whose values still point at the text that the user wrote."""
        return Server(self.name, grafted(self.node, entry), self.source, self)

    def node_at(self, field: KeyPath) -> Node:
        """The node of a field, or of its nearest parent that exists."""
        node = self.node
        for depth, key in enumerate(field):
            if isinstance(key, int):
                if key < len(node.children):
                    node = node.children[key]
                continue
            parent = field[:depth]
            if parent not in self._members:
                self._members[parent] = node.members()
            node = self._members[parent].get(key, node)
        return node


def is_remote(entry: Entry) -> bool:
    kind = entry.get("type")
    if isinstance(kind, str):
        return kind != "stdio"
    return "url" in entry and "command" not in entry


def argv_of(entry: Entry) -> list[str]:
    """The command and its arguments; empty for a remote entry and for one that is not all strings."""
    args = entry.get("args", [])
    if is_remote(entry) or not isinstance(args, list):
        return []
    argv: list[Json] = [entry.get("command"), *args]
    for word in argv:
        if not isinstance(word, str):
            return []
    return argv


def argv_field(index: int) -> KeyPath:
    if index == 0:
        return ("command",)
    return ("args", index - 1)


def texts_of(entry: Entry) -> Iterator[tuple[KeyPath, str]]:
    """Every string that reaches the server, or decides how it starts."""
    names = ["command", "args", "env", "cwd", "envFile"]
    if is_remote(entry):
        names = ["url", "headers"]
    for name in names:
        value = entry.get(name)
        if isinstance(value, str):
            yield (name,), value
        elif isinstance(value, (dict, list)):
            for key, item in keyed_items(value):
                if isinstance(item, str):
                    yield (name, key), item
