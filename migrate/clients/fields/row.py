"""What every row can do, and the server that rows write to."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from migrate.model.edit import Set, copied, edited
from migrate.model.node import Entry, Json, KeyPath, dict_at

if TYPE_CHECKING:
    from migrate.clients.config import Config

# What a missing field costs. Without a "detail" the server still works, without a "need" it does not, and without a
# "restriction" it offers too much.
Weight = Literal["detail", "need", "restriction"]


class Shortfall(NamedTuple):
    """Something that the client cannot express."""

    field: KeyPath
    weight: Weight
    message: str
    variable: str = ""  # The variable that the client cannot expand in that field.


class ExportedServer:
    """One server while it is being put in a client's terms. The client's rows change it in place.

    `plain` is the server as Claude Code would have it, with its restrictions, `cwd` and `envFile` as fields.
    """

    def __init__(self, name: str, plain: Entry, title: str, old_entry: Entry, container: str) -> None:
        self.name = name
        self.title = title
        self.old_entry = old_entry  # The entry that the client's file has now.
        self.container = container
        self.transport: str = plain["type"]
        self.unwritten: Entry = copied(plain)  # What no row has taken yet, under Claude Code's names.
        self.entry: Entry = {}
        self.settings: Entry = {}  # What belongs outside the entry, from the top of the file.
        self.verbatim: set[str] = set()  # Texts whose variables the started program expands, not the client.
        self.tool_names: list[str] = []  # Tools of this server whose true spelling some file gives.
        self.shortfalls: list[Shortfall] = []

    def take(self, *field: str) -> Json:
        """Removes a field from `unwritten`, and gives its value."""
        return dict_at(self.unwritten, *field[:-1]).pop(field[-1], None)

    def put(self, key: str, value: Json) -> None:
        """`key` may be dotted. An empty value says nothing, and is not written."""
        if value or value is False:
            self.entry = edited(self.entry, [Set(tuple(key.split(".")), value)])

    def put_setting(self, keys: KeyPath, value: Json) -> None:
        self.settings = edited(self.settings, [Set(keys, value)])

    def lacks(self, field: KeyPath, weight: Weight, what: str, variable: str = "") -> None:
        """Records a shortfall. `what` goes on from the client's name, as in "has no `cwd`"."""
        self.shortfalls.append(Shortfall(field, weight, f"{self.title} {what}.", variable))


class Field:
    """One field of a client's entries.

    Most rows need no `read`: the rules know every client's rows by their kind, so they make the same sense of a field
    in the client's own file and in a `.mcp.json` that it was pasted into.
    """

    def __init__(self, key: str) -> None:
        self.key = key

    def read(self, config: "Config") -> None:
        """Spells out what the field means in this client alone, such as its unit."""

    def unpacked(self, entry: Entry) -> Entry | None:
        """The fields of Claude Code's that hold the same; None if the value has another shape."""
        return None

    def implied(self, entry: Entry) -> Entry:
        """What the field says that a conversion leaves out, because Claude Code does as well without."""
        return {}

    def write(self, server: ExportedServer) -> None:
        """Takes from `server.unwritten` what this field can say."""


class Unconfirmed(Field):
    """A field that real files have but the client does not document. It is written only where it is in use."""

    def __init__(self, row: Field) -> None:
        super().__init__(row.key)
        self.row = row

    def write(self, server: ExportedServer) -> None:
        if self.key in server.old_entry:
            self.row.write(server)


class Within(Field):
    """How a client's other format says things. These rows write only into that format's container."""

    def __init__(self, container: str, *rows: Field) -> None:
        super().__init__(container)
        self.rows = rows

    def write(self, server: ExportedServer) -> None:
        if server.container == self.key:
            for row in self.rows:
                row.write(server)


class Remark(Field):
    """Describes the server, and changes nothing about it."""


class Lost(Field):
    """A feature that Claude Code does not have."""

    def __init__(self, key: str, consequence: str, *, restricts: bool = False) -> None:
        super().__init__(key)
        self.consequence = consequence
        self.restricts = restricts
