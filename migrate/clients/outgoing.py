"""One server while it is being put in a client's terms. The client's rows change it in place."""

from typing import Literal, NamedTuple

from migrate.model.edit import Set, copied, edited
from migrate.model.node import Entry, Json, KeyPath, as_dict

# Without a detail the server still works, without a need it does not, and without a restriction it does too much.
Weight = Literal["detail", "need", "restriction"]


class Shortfall(NamedTuple):
    """Something that the client cannot express."""

    field: KeyPath
    weight: Weight
    message: str
    variable: str = ""  # The one that it cannot expand there.


class Outgoing:
    def __init__(self, name: str, plain: Entry, title: str, present: Entry, container: str) -> None:
        self.name = name
        self.title = title
        self.present = present  # The entry that the client's file has now.
        self.container = container
        self.transport: str = plain["type"]
        self.rest: Entry = copied(plain)  # What no row has taken yet, under Claude Code's names.
        self.entry: Entry = {}
        self.settings: Entry = {}  # What belongs outside the entry, from the top of the file.
        self.verbatim: set[str] = set()  # Texts whose variables the started program expands, not the client.
        self.tool_names: list[str] = []  # Tools of this server whose true spelling some file gives.
        self.shortfalls: list[Shortfall] = []

    def take(self, *field: str) -> Json:
        return (as_dict(self.rest.get(field[0])) if field[1:] else self.rest).pop(field[-1], None)

    def put(self, key: str, value: Json) -> None:
        """`key` may be dotted. An empty value says nothing, and is not written."""
        if value or value is False:
            self.entry = edited(self.entry, [Set(tuple(key.split(".")), value)])

    def put_setting(self, keys: KeyPath, value: Json) -> None:
        self.settings = edited(self.settings, [Set(keys, value)])

    def lacks(self, field: KeyPath, weight: Weight, what: str, variable: str = "") -> None:
        self.shortfalls.append(Shortfall(field, weight, f"{self.title} {what}.", variable))
