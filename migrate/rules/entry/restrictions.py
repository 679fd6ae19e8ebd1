"""Fields that switch a server or its tools off, or approve them. Claude Code keeps all of that in settings."""

from collections.abc import Iterator

from migrate.claude.names import normalised, tool_name
from migrate.claude.schema import violations
from migrate.clients.fields.restrictions import Allowed, Approved, Blocked, Control, Switch
from migrate.clients.vocabulary import rows_of
from migrate.model.edit import Remove
from migrate.model.finding import Fix, Problem, Restriction, fix
from migrate.model.node import Entry, Json, as_dict
from migrate.model.server import Server
from migrate.model.text import json_text, listed
from migrate.rules.context import NEEDS_SETTINGS, Context


def is_restriction(key: str, value: Json) -> bool:
    """Whether this is a field for one of the rules below, in a shape that it understands."""
    return any(row.understands(value) for row in rows_of({key: value}, Control))


def disabling_fields(entry: Entry) -> list[str]:
    return [row.key for row in rows_of(entry, Switch) if row.is_off(entry)]


def _permission_rules(server: Server, tools: list[str]) -> str:
    return json_text([tool_name(server.name, tool) for tool in tools])


def _as_written(server: Server, key: str, context: Context, setting: str) -> str:
    """What to call a field. A client's reader may have gathered it from settings outside the entry."""
    if key in server.written or any(key in as_dict(value) for value in server.written.values()):
        return f"`{key}`"
    return f"{context.dialect.title}'s {setting}"


def ignored_disabled(server: Server, context: Context) -> Iterator[Problem]:
    keys = disabling_fields(server.entry)
    if not keys or normalised(server.name) in context.already_disabled:
        return
    message = f"Claude Code ignores {_as_written(server, keys[0], context, 'off switch')} and starts the server."
    if context.can_disable:
        moved = Fix(tuple(Remove((key,)) for key in keys), restrictions=(Restriction(server.name),))
        key = "disabledMcpServers" if context.scope == "local" else "disabledMcpjsonServers"
        yield Problem((keys[0],), message, f"List it in `{key}`.", moved, fatal=True)
    else:
        remedy = "No setting that this run can write would keep it off. Leave the entry out, or switch it off in /mcp."
        yield Problem((keys[0],), message, remedy, fatal=True)


def _denial(server: Server, key: str, tools: list[str], context: Context) -> Fix | None:
    """Moves a field into the settings' deny rules, if this run can write them."""
    if not context.can_deny:
        return None
    return Fix((Remove((key,)),), restrictions=tuple(Restriction(server.name, tool) for tool in tools))


def blocked_tools(server: Server, context: Context) -> Iterator[Problem]:
    for row in rows_of(server.entry, Blocked):
        tools = row.tools(server.entry)
        if not tools:
            continue
        written = _as_written(server, row.key, context, "tool settings")
        message = f"Claude Code ignores {written}, so the blocked tools would come back."
        remedy = f"Add {_permission_rules(server, tools)} to `permissions.deny`."
        if not context.can_deny:
            remedy += f" This run cannot. {context.switches().fault or NEEDS_SETTINGS}"
        yield Problem((row.key,), message, remedy, _denial(server, row.key, tools, context), fatal=True)


def allowed_tools(server: Server, context: Context) -> Iterator[Problem]:
    for row in rows_of(server.entry, Allowed):
        tools = row.tools(server.entry)
        skips = False
        if row.key == "tools" and not context.policy.drops_unread:
            skips = any(field[:1] == ("tools",) for field, _ in violations(server.entry))
        if "*" not in tools and row.restricts(server.entry):
            yield from _allow_list(server, row.key, tools, skips, context)
        elif "*" in tools and skips:
            message = "Claude Code skips a remote entry whose `tools` is a list of names."
            yield Problem(("tools",), message, "Remove it; every tool is available anyway.", fix(Remove(("tools",))))


def _allow_list(server: Server, key: str, tools: list[str], skips: bool, context: Context) -> Iterator[Problem]:
    effect = "skips the entry" if skips else "offers the server's other tools too"
    written = _as_written(server, key, context, "tool settings")
    message = f"Claude Code has no allow list: with {written}, it {effect}."
    if not tools:
        remedy = f"The list is empty, so add {_permission_rules(server, ['*'])} to `permissions.deny`."
        yield Problem((key,), message, remedy, _denial(server, key, ["*"], context), fatal=True)
    elif not context.keeps_allow_list(server.name, tools):
        remedy = f"Each tool but {listed(tools)} has to be denied by name."
        if context.can_deny:
            remedy += " `migrate setup --connect` asks the server for its tools, and does that."
        yield Problem((key,), message, remedy, fatal=True)
    elif skips:
        yield Problem((key,), message, "Remove it; the settings deny the other tools.", fix(Remove((key,))))


def auto_approval(server: Server, context: Context) -> Iterator[Problem]:
    for row in rows_of(server.entry, Approved):
        if tools := row.tools(server.entry):
            written = _as_written(server, row.key, context, "approval settings")
            message = f"Claude Code ignores {written}, and asks before each tool runs."
            remedy = f"To skip that, add {_permission_rules(server, tools)} to `permissions.allow` yourself."
            yield Problem((row.key,), message, remedy, severity="warning")
