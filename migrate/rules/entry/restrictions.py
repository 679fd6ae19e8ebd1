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
from migrate.rules.context import Context


def is_restriction(key: str, value: Json) -> bool:
    """Whether this is a field for one of the rules below, in a shape that it understands."""
    return any(row.understands(value) for row in rows_of({key: value}, Control))


def disabling_fields(entry: Entry) -> list[str]:
    return [row.key for row in rows_of(entry, Switch) if row.is_off(entry)]


def _rules(server: Server, tools: list[str]) -> str:
    return json_text([tool_name(server.name, tool) for tool in tools])


def _as_written(server: Server, key: str, context: Context, setting: str) -> str:
    """A client's reader gathers settings from outside the entry under a field that the user never wrote."""
    is_written = key in server.written or any(key in as_dict(value) for value in server.written.values())
    return f"`{key}`" if is_written else f"{context.dialect.title}'s {setting}"


def ignored_disabled(server: Server, context: Context) -> Iterator[Problem]:
    keys = disabling_fields(server.entry)
    if not keys or normalised(server.name) in context.already_disabled:
        return
    message = f"Claude Code ignores {_as_written(server, keys[0], context, 'off switch')} and starts the server."
    if context.can_disable:
        moved = Fix(tuple(Remove((key,)) for key in keys), restrictions=(Restriction(server.name),))
        key = "disabledMcpServers" if context.host == "local" else "disabledMcpjsonServers"
        yield Problem((keys[0],), message, f"List it in `{key}`.", moved, fatal=True)
    else:
        remedy = "No setting that this run can write would keep it off. Leave the entry out, or switch it off in /mcp."
        yield Problem((keys[0],), message, remedy, fatal=True)


def blocked_tools(server: Server, context: Context) -> Iterator[Problem]:
    for row in rows_of(server.entry, Blocked):
        key, tools = row.key, row.tools(server.entry)
        if not tools:
            continue
        moved = Fix((Remove((key,)),), restrictions=tuple(Restriction(server.name, tool) for tool in tools))
        remedy = f"Add {_rules(server, tools)} to `permissions.deny`."
        if not context.can_deny:
            remedy += " This run cannot: that takes a diff or --write, and settings files that Claude Code can read."
        written = _as_written(server, key, context, "tool settings")
        message = f"Claude Code ignores {written}, so the blocked tools would come back."
        yield Problem((key,), message, remedy, moved if context.can_deny else None, fatal=True)


def allowed_tools(server: Server, context: Context) -> Iterator[Problem]:
    for row in rows_of(server.entry, Allowed):
        key, tools = row.key, row.tools(server.entry)
        skips = key == "tools" and any(field[:1] == (key,) for field, _ in violations(server.entry))
        skips = skips and not context.policy.drops_unread
        if "*" in tools:
            if skips:
                message = "Claude Code skips a remote entry whose `tools` is a list of names."
                yield Problem((key,), message, "Remove it; every tool is available anyway.", fix(Remove((key,))))
        elif row.restricts(server.entry):
            yield from _allow_list(server, key, tools, skips, context)


def _allow_list(server: Server, key: str, tools: list[str], skips: bool, context: Context) -> Iterator[Problem]:
    effect = "skips the entry" if skips else "offers the server's other tools too"
    written = _as_written(server, key, context, "tool settings")
    message = f"Claude Code has no allow list: with {written}, it {effect}."
    if not tools:
        denial = Fix((Remove((key,)),), restrictions=(Restriction(server.name, "*"),))
        remedy = f"The list is empty, so add {_rules(server, ['*'])} to `permissions.deny`."
        yield Problem((key,), message, remedy, denial if context.can_deny else None, fatal=True)
    elif not context.keeps_allow_list(server.name, tools):
        remedy = f"Each tool but {listed(tools)} has to be denied by name."
        if context.can_deny:
            remedy += " `migrate setup --connect` asks the server for its tools, and does that."
        yield Problem((key,), message, remedy, fatal=True)
    elif skips:
        yield Problem((key,), message, "Remove it; the settings deny the other tools.", fix(Remove((key,))))


def auto_approval(server: Server, context: Context) -> Iterator[Problem]:
    for row in rows_of(server.entry, Approved):
        key, tools = row.key, row.tools(server.entry)
        if tools:
            written = _as_written(server, key, context, "approval settings")
            message = f"Claude Code ignores {written}, and asks before each tool runs."
            remedy = f"To skip that, add {_rules(server, tools)} to `permissions.allow` yourself."
            yield Problem((key,), message, remedy, severity="warning")
