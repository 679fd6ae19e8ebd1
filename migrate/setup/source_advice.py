"""What the other clients' files still ask of the user: a secret to take out, or a variable to export."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from migrate.claude.variables import as_stored, is_ambient
from migrate.clients.client import Client
from migrate.clients.fields.row import ExportedServer
from migrate.clients.writer import write
from migrate.convert.merger import client_of, forwarded_variables
from migrate.convert.translation import Translation
from migrate.model.finding import Variable, label
from migrate.model.machine import Machine
from migrate.model.node import KeyPath, dict_at, leaves
from migrate.model.outcome import ServerPlan
from migrate.model.text import listed, shown
from migrate.private.receiver import may_store, names_in
from migrate.secrets.mask import masked_message
from migrate.secrets.names import is_secret_name
from migrate.setup.planner import Planner
from migrate.workspace.git import could_add


def for_secrets(planner: Planner) -> Iterator[str]:
    """A team that syncs has to commit a source that holds secrets, so this says what takes the place of each."""
    changes_by_file: dict[Path, list[str]] = {}
    for conversion in planner.conversions.values():
        for item in conversion.items:
            if any(variable.replaces for variable in item.variables):
                changes_by_file.setdefault(item.path, []).extend(_changes(item, planner.workspace.machine))
    for path, changes in changes_by_file.items():
        if not (could_add(path) or planner.workspace.tracking.is_tracked(path)):
            continue
        start = f"{shown(path)} still holds a secret."
        if changes and all(changes):
            steps = masked_message("; ".join(dict.fromkeys(changes)))
            yield f"{start} Before you commit it: {steps}. That client then needs each variable exported."
        else:
            yield f"{start} Do not commit it: migrate knows no way to name a variable there."


def _changes(item: Translation, machine: Machine) -> Iterator[str]:
    """What to write in place of each of the server's secrets. A text is empty where the client has no variables."""
    client = client_of(item)
    if not client or not item.server:
        yield ""
        return
    for variable in item.variables:
        for field, text in leaves(item.server.entry):
            if variable.replaces and isinstance(text, str) and variable.replaces in text:
                change = _change(client, field, text, variable, machine)
                yield change and f"in {item.written_name}, {change}"


def _change(client: Client, field: KeyPath, text: str, variable: Variable, machine: Machine) -> str:
    reference = f"${{{variable.name}}}"
    in_place = f"in place of the secret in `{label(field)}`"
    if client.writing and client.writing.variable:
        return f"put `{client.writing.variable.replace('NAME', variable.name)}` {in_place}"
    if re.fullmatch(client.dialect.expands_only or "", reference):
        return f"put `{reference}` {in_place}"
    if not client.writing or len(field) != 2 or field[0] not in ("env", "http_headers"):
        return ""
    # Codex has no references, but fields that name a variable. It forwards one only under its own name.
    key = str(field[1])
    if field[0] == "env":
        plain = {"type": "stdio", "env": {key: f"${{{key}}}"}}
    else:
        plain = {"type": "http", "headers": {key: text.replace(variable.replaces, reference)}}
    exported = write(ExportedServer("", plain, client.title, {}, client.containers[0]), client, machine)
    if exported.shortfalls or not exported.entry:
        return ""
    name, value = next(iter(exported.entry.items()))
    spelled = json.dumps(value)
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        spelled = table.as_string()
    return f"remove `{key}` and add `{name} = {spelled}`"


def with_forwarded_variables(planner: Planner, server: ServerPlan) -> ServerPlan:
    """Codex's `env_vars` leaves no reference in the entry, so the server gets such a variable only by an export.

    Codex starts a server without one, too. So only a missing credential keeps the server from counting as set up.
    """
    conversion = planner.conversions[server.scope]
    known = {*names_in(str(server.template)), *dict_at(server.template, "env")}
    exported = planner.workspace.session.environment()
    reasons = {}
    for item in conversion.items:
        if not item.is_in_target or conversion.keys[item.name] != server.name:
            continue
        names = forwarded_variables(item)
        unset = [name for name in names if not (name in known or as_stored(name) in exported or is_ambient(name))]
        for name in filter(is_secret_name, unset):
            reasons[name] = f"{shown(item.path)} forwards it from the shell, and so does Claude Code."
            if server.scope == "project" and may_store(name):
                reasons[name] += f' To be asked for it, add `"{name}": "${{{name}}}"` to its `env` in .mcp.json.'
        if others := [name for name in unset if not is_secret_name(name)]:
            planner.notes.append(f"{server.name} takes {listed(others)} from the shell. Export what it needs.")
    return server._replace(needs_export={**server.needs_export, **reasons})
