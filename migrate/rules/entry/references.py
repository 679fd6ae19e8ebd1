"""References in Claude Code's own form, to a variable that cannot serve."""

import re
from collections.abc import Iterable, Iterator

from migrate.claude.entries import host_of
from migrate.claude.variables import PLUGIN_VARIABLE, REFERENCE, is_ambient, is_blanked, steers_claude_code
from migrate.command.bridges import resolved_by_bridge
from migrate.model.edit import Edit, Remove
from migrate.model.finding import Fix, Problem, Variable, fix
from migrate.model.node import KeyPath
from migrate.model.patterns import lazy
from migrate.model.server import Server, texts_of
from migrate.rules.context import Context
from migrate.rules.entry.texts import outside_code, substitution, variable_texts

_PLUGIN_DEFAULT = lazy(r"\$\{(CLAUDE_PLUGIN_(?:ROOT|DATA)):-[^{}]*\}")


def plugin_variable(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in variable_texts(server):
        if context.scope != "plugin":
            if variable := PLUGIN_VARIABLE.search(text):
                message = f"`{variable[0]}` expands only in a plugin, and stays as text here."
                remedy = "Write the path or value itself, or install this as a plugin."
                yield Problem(field, message, remedy, fatal=True)
                return
        elif change := substitution(field, text, _PLUGIN_DEFAULT, lambda match: f"${{{match[1]}}}"):
            old, new, edit = change
            message = f"Claude Code fills in only the exact form `{new}`, so in `{old}` the default always wins."
            # The file may also serve as a project's, for those who work on the plugin.
            guess = fix(edit, safe=False)
            yield Problem(field, message, f"Use `{new}`.", guess, "error" if "ROOT" in new else "warning")


def _names_in(texts: Iterable[tuple[KeyPath, str]]) -> set[str]:
    return {found["name"] for _, text in texts for found in REFERENCE.finditer(text)}


def own_env_reference(server: Server, context: Context) -> Iterator[Problem]:
    if not server.env:
        return
    texts = [(field, text) for field, text in outside_code(server) if field[0] != "env"]
    values = {}
    for name in _names_in(texts) - resolved_by_bridge(server.entry):
        value = server.env.get(name)
        if isinstance(value, str) and not is_ambient(name) and f"${{{name}" not in value:
            values[name] = value
    changes = []
    for field, text in texts:
        if change := substitution(field, text, REFERENCE, lambda found: values.get(found["name"], found[0])):
            changes.append(change)
    if not changes:
        return
    edits: list[Edit] = [change.edit for change in changes]
    if server.is_remote:
        edits += [Remove(("env", name)) for name in values]
    message = f"An entry's own `env` does not feed `{changes[0].old}`; Claude Code looks only in its own environment."
    written_out = fix(*edits, safe=context.dialect.env_feeds_fields)
    yield Problem(changes[0].edit.path, message, "Write the value there.", written_out, "warning")


def _renamed(server: Server, context: Context, purposes: dict[str, str]) -> Iterator[tuple[KeyPath, str, str, Fix]]:
    """Gives these variables names of our own. Yields each field, its first such reference, the new one, and the fix."""
    needed: dict[str, Variable] = {}

    def translate(reference: re.Match[str]) -> str:
        old = reference["name"]
        if old not in purposes:
            return reference[0]
        new = context.variable_names.for_purpose(old, server.name, old)
        needed[new] = Variable(new, purposes[old], optional=reference["default"] is not None)
        return reference[0].replace(old, new, 1)

    for field, text in variable_texts(server):
        needed.clear()
        if change := substitution(field, text, REFERENCE, translate):
            yield field, change.old, change.new, Fix((change.edit,), variables=tuple(needed.values()))


def blanked_credential(server: Server, context: Context) -> Iterator[Problem]:
    names = [name for name in _names_in(variable_texts(server)) if is_blanked(name, remote=server.is_remote)]
    if not names:
        return
    receiver = "the server"
    if server.is_remote:
        receiver = host_of(str(server.entry.get("url"))) or receiver
    purposes = {name: f"the value of {name}, if you trust {receiver} with it" for name in names}
    for field, old, new, renamed in _renamed(server, context, purposes):
        yield Problem(field, blanked_message(old, "here", receiver), f"Use `{new}`.", renamed)


def blanked_message(reference: str, where: str, receiver: str) -> str:
    return f"Claude Code blanks `{reference}` {where}, to keep that credential from reaching {receiver}."


def reserved_variable(server: Server, context: Context) -> Iterator[Problem]:
    names = set(filter(steers_claude_code, _names_in(variable_texts(server))))
    if not names:
        return
    names -= resolved_by_bridge(server.entry)
    if not context.policy.worked_elsewhere:
        # A reference that Claude Code expands today works for whoever has set it, and a new name would stop that.
        names -= _names_in(texts_of(server.written))
    purposes = {name: f"what the server should get as {name}" for name in names}
    for field, old, new, renamed in _renamed(server, context, purposes):
        message = f"Claude Code itself acts on `{old}`, so setting it for this server would change your sessions too."
        yield Problem(field, message, f"Use `{new}`.", renamed, "warning")
