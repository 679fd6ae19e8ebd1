"""The secrets of a server's entry, field by field."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from migrate.model.node import Entry, KeyPath, leaves
from migrate.model.server import Server
from migrate.secrets.arguments import argument_names
from migrate.secrets.detect import apart, findings_in

if TYPE_CHECKING:
    from migrate.secrets.values import Secret, Verdict

_VALUE_FIELDS = ("args", "env", "url", "headers", "headersHelper")


class Holding(NamedTuple):
    text: str
    secrets: "list[Secret]"

    def judged(self, *verdicts: "Verdict") -> "list[Secret]":
        return [secret for secret in self.secrets if secret.verdict in verdicts]


@lru_cache(maxsize=2)
def holdings(server: Server) -> dict[KeyPath, Holding]:
    return holdings_in(server.entry)


def field_names(entry: Entry) -> dict[KeyPath, str]:
    """The key or flag that each value of the entry stands under."""
    args = entry.get("args")
    flags = argument_names([str(entry.get("command")), *map(str, args)]) if isinstance(args, list) else []

    def name_of(field: KeyPath) -> str:
        if isinstance(key := field[-1], str):
            return "directory" if field == ("env", "PWD") else key
        return flags[key + 1] if field[:-1] == ("args",) else str(field[-2])

    return {field: name_of(field) for field, text in leaves(entry) if isinstance(text, str)}


def holdings_in(entry: Entry) -> dict[KeyPath, Holding]:
    """A secret that its name gives away in one field is found in the others too."""
    texts = [(field, text) for field, text in leaves(entry) if isinstance(text, str)]
    names = field_names(entry)

    def findings_at(field: KeyPath, text: str) -> "list[Secret]":
        # A program's name, a transport and a description are no place for a secret that nothing gives away.
        takes_values = field[0] in _VALUE_FIELDS or (field == ("command",) and " " in text)
        return [each for each in findings_in(text, names[field]) if takes_values or each.verdict != "unsure"]

    found = [findings_at(field, text) for field, text in texts]
    if not any(found):
        return {}
    from migrate.secrets.known import Known

    known = Known(
        (text[secret.start : secret.end], secret.name)
        for (_, text), secrets in zip(texts, found, strict=True)
        for secret in secrets
        if secret.verdict == "sure"
    )
    return {
        field: Holding(text, spans)
        for (field, text), secrets in zip(texts, found, strict=True)
        if (spans := apart([*secrets, *known.found_in(text)]))
    }
