"""The one writer: a server in Claude Code's words becomes an entry of a client, by that client's rows."""

import re
from functools import partial
from pathlib import Path

from migrate.claude.variables import REFERENCE
from migrate.clients.client import Client, Writing
from migrate.clients.fields.names import Same
from migrate.clients.fields.restrictions import DENIED, DISABLED
from migrate.clients.fields.row import ExportedServer, Unconfirmed, Weight
from migrate.model.edit import Set, edited
from migrate.model.finding import label
from migrate.model.machine import Machine
from migrate.model.node import KeyPath, leaves

_COMMON_ROWS = (
    Same("command"),
    Same("args"),
    Same("env"),
    Same("url"),
    Same("headers"),
    Unconfirmed(Same("timeout")),
    Unconfirmed(Same("alwaysLoad")),
)
_FIRST_KEYS = ("type", "command", "url", "httpUrl", "args")
_IF_UNWRITTEN: dict[str, tuple[Weight, str]] = {
    DISABLED: ("restriction", "has no switch in its file that keeps a server off"),
    DENIED: ("restriction", "cannot block tools in its file"),
    "headersHelper": ("need", "cannot run a `headersHelper`"),
    "cwd": ("need", "has no `cwd`"),
    "envFile": ("need", "has no `envFile`"),
}


def write(server: ExportedServer, client: Client, machine: Machine) -> ExportedServer:
    """Whatever no row takes becomes a shortfall."""
    assert client.writing
    home = machine.home
    for row in (*client.fields, *_COMMON_ROWS):
        row.write(server)
    _report_unwritten_fields(server)
    if client.dialect.expands_dollar:
        _report_dollar_signs(server)
    edits = []
    for field, text in leaves(server.entry):
        if isinstance(text, str) and "${" in text and text not in server.verbatim:
            translate = partial(_translate_reference, server, client.writing, home, field)
            edits.append(Set(field, REFERENCE.sub(translate, text)))
    entry = edited(server.entry, edits)
    server.entry = {key: entry[key] for key in (*_FIRST_KEYS, *entry) if key in entry}
    return server


def _report_unwritten_fields(server: ExportedServer) -> None:
    fields: list[tuple[str, ...]] = []
    for key, value in server.unwritten.items():
        if isinstance(value, dict):
            fields += [(key, member) for member in value]
        elif value:
            fields.append((key,))
    for field in fields:
        weight, what = _IF_UNWRITTEN.get(field[0], ("detail", f"has no `{label(field)}`"))
        server.lacks(field, weight, what)


def _report_dollar_signs(server: ExportedServer) -> None:
    for field, text in leaves(server.entry):
        what = f"takes a dollar sign before a word in `{label(field)}` for a variable"
        if field[0] == "args":
            # Gemini CLI leaves an argument's unset variable as it is, which spares a script's own.
            if re.search(r"\$[A-Z_]{2}", str(text)):
                server.lacks(field, "detail", what)
        elif re.search(r"\$[A-Za-z_]", str(text)):
            server.lacks(field, "need", what)


def _translate_reference(
    server: ExportedServer, forms: Writing, home: Path, field: KeyPath, reference: re.Match[str]
) -> str:
    """A `${NAME}` in the client's syntax. No variable's value is ever looked up, but for the home directory."""
    name, default = reference.group("name", "default")
    field = tuple(key for key in field if isinstance(key, str))
    if name == "workspaceFolder" and forms.root:
        return forms.root
    if name == "HOME" and forms.home:
        return forms.home
    if default is not None and forms.with_default:
        return name.join(part.replace("DEFAULT", default) for part in forms.with_default.split("NAME"))
    if forms.variable and not default:
        return forms.variable.replace("NAME", name)
    if default is not None:
        what = f"has no defaults for variables, so `{label(field)}` always gets that of `{name}`"
        server.lacks(field, "detail", what)
        return str(default)
    if name == "HOME":
        server.lacks(field, "detail", f"has no word for the home directory, so `{label(field)}` names yours")
        return home.as_posix()
    if not any(each.field == field and each.variable == name for each in server.shortfalls):
        server.lacks(field, "need", f"cannot expand `${{{name}}}` in `{label(field)}`", name)
    return reference[0]
