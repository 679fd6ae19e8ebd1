"""What `setup` does about one server."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from migrate.model.finding import Variable
from migrate.model.node import Entry

Action = Literal["add", "replace", "approve", "update", "keep"]
Route = Literal["pointer", "relay", "helper"]


class Arrangement(NamedTuple):
    name: str
    scope: Literal["project", "local", "user"]
    action: Action
    template: Entry  # With a reference wherever a private value goes.
    values: Mapping[str, str] = {}  # For each variable, where its value is from, such as "from .cursor/mcp.json".
    missing: Sequence[Variable] = ()  # To be asked for.
    route: Route | None = None  # How those two reach the server.
    needs_export: Mapping[str, str] = {}  # Variables with no value, and why the store cannot give one.
    is_redirected: bool = False  # A stored value last went to another program or host.
    conduct: Sequence[str] = ()  # What it runs or contacts, with secrets masked.
    receiver: str = ""  # Who gets its values.

    @property
    def variables(self) -> list[str]:
        """Those that the store gives it, or will."""
        return [*self.values, *(variable.name for variable in self.missing)]
