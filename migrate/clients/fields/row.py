"""What every row can do."""

from typing import TYPE_CHECKING

from migrate.clients.outgoing import Outgoing
from migrate.model.node import Entry

if TYPE_CHECKING:
    from migrate.clients.incoming import Config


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

    def write(self, server: Outgoing) -> None:
        """Takes from `server.rest` what this field can say."""


class Unconfirmed(Field):
    """A field that real files have but the client does not document. It is written only where it is in use."""

    def __init__(self, row: Field) -> None:
        super().__init__(row.key)
        self.row = row

    def write(self, server: Outgoing) -> None:
        if self.key in server.present:
            self.row.write(server)


class Within(Field):
    """How a client's other format says things. These rows write only into that format's container."""

    def __init__(self, container: str, *rows: Field) -> None:
        super().__init__(container)
        self.rows = rows

    def write(self, server: Outgoing) -> None:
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
