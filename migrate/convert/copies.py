"""One file's copy of a server, in a form that belongs to no client, and how two copies differ."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from migrate.changes.draft import parse_json
from migrate.claude.entries import fields_read, transport_of
from migrate.claude.names import normalised, tool_key, tool_name
from migrate.claude.places import CONTAINER, Scope
from migrate.claude.variables import REFERENCE
from migrate.clients.client import Client, Reading
from migrate.clients.config import ImportedServer
from migrate.clients.fields.restrictions import DENIED, DISABLED
from migrate.clients.fields.row import Lost
from migrate.clients.registry import CLAUDE_CODE
from migrate.clients.tool_lists import ToolNames
from migrate.clients.vocabulary import allow_list, rows_of
from migrate.command.comparison import compare, meaning
from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.launcher.wrappers import find_wrapper, unwrapped
from migrate.command.pointer import without_our_helper
from migrate.convert.privacy import possible_secrets
from migrate.convert.translation import Translation
from migrate.model.node import Entry, as_dict, as_strings, dict_at
from migrate.model.outcome import Difference
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.workspace.restrictions import AllowList
from migrate.workspace.workspace import Workspace

RESTRICTION_FIELDS = (DISABLED, DENIED)
RESTRICTIONS = {(DISABLED,), (DENIED,)}  # The same, as key paths.


class Copy(NamedTuple):
    """`plain` is Claude Code's entry with its restrictions in it, and `cwd`, `envFile` and `ROOT` for a launcher."""

    item: Translation
    entry: Entry  # As the file has it.
    plain: Entry  # Empty if the server cannot be converted.
    meaning: Entry  # What is compared: the same for two spellings of one server.
    implied: Entry  # What a conversion leaves out, such as the variables that Codex forwards.
    allowed: list[str] | None = None  # The only tools that the server may offer.
    is_sandboxed: bool = False

    @property
    def key(self) -> str:
        return self.item.written_name

    @property
    def holds_secret(self) -> bool:
        """Whether the file's entry has a secret that no other file gets, such as Cursor's `auth.CLIENT_SECRET`."""
        if any(variable.replaces for variable in self.item.variables):
            return True
        return bool(possible_secrets([self.entry]) - possible_secrets([self.plain]))

    @property
    def spelled_out(self) -> Entry:
        return with_implied(self.plain, self.implied, self.implied)


def without_empty(entry: Entry) -> Entry:
    return {key: value for key, value in entry.items() if value}


def with_launch(plain: Entry, launch: Launch) -> Entry:
    command, *args = launch.argv
    fields = {"command": command, "args": args, "env": launch.env, "cwd": launch.cwd, "envFile": launch.env_file}
    return without_empty(plain | fields)


def copy_of(item: Translation, entry: Entry, client: Client, root: str) -> Copy:
    """`item` was translated with portable paths, so whatever depends on the root is in a launcher."""
    if not (item.repaired and item.server and item.context):
        return Copy(item, entry, {}, {}, {})
    converted = item.entry
    restrictions = restrictions_of(item)
    plain = without_empty(converted) | restrictions
    plain["type"] = transport_of(converted)
    if DENIED in plain:
        plain[DENIED] = list(dict.fromkeys(tool for _, tool in item.restrictions if tool is not None))
    if plain["type"] == "stdio":
        plain = with_launch(plain, _launch_of(converted, item.server))
    meant = meaning(converted, root, item.context.home) | restrictions
    implied: Entry = {}
    for row in client.fields:
        implied |= without_empty(row.implied(entry))
    whole = item.repaired.server.entry
    is_sandboxed = any(row.restricts and whole[row.key] for row in rows_of(whole, Lost))
    return Copy(item, entry, plain, meant, implied, allow_list(whole), is_sandboxed)


def _launch_of(converted: Entry, original: Server) -> Launch:
    launch = unwrapped(converted)
    cwd = launch.cwd or converted.get("cwd")
    if not cwd and launch.rooted and (find_wrapper(original.argv) or original.entry.get("cwd")):
        cwd = ROOT
    return launch._replace(cwd=cwd, env_file=launch.env_file or converted.get("envFile"))


def restrictions_of(item: Translation) -> Entry:
    """The server's restrictions, as fields of a meaning."""
    tools = {restriction.tool for restriction in item.restrictions}
    blocked = {tool_key(tool) for tool in tools if tool is not None}
    return without_empty({DISABLED: None in tools, DENIED: sorted(blocked)})


def with_implied(entry: Entry, implied: Entry, wanted: Entry) -> Entry:
    """The entry with those `implied` fields, and members of `env`, that the `wanted` entry spells out."""
    result = dict(entry)
    for key, value in implied.items():
        if isinstance(value, dict):
            members = {name: item for name, item in value.items() if name in dict_at(wanted, key)}
            result[key] = members | entry.get(key, {})
        elif key in wanted:
            result.setdefault(key, value)
    return result


def compare_meanings(ours: Entry, theirs: Entry, made_up: Iterable[str]) -> list[Difference]:
    """A literal secret matches any reference in its place, so neither ever replaces the other."""
    pairs = [*compare(ours, theirs).counterparts.items(), *compare(theirs, ours).counterparts.items()]
    for_secrets = [name for name, other in pairs if not REFERENCE.fullmatch(other)]
    return compare(ours, theirs, {*made_up, *for_secrets}).differences


def compare_copies(ours: Copy, theirs: Copy, wanted: Copy, wildcards: Collection[str] = ()) -> list[Difference]:
    """What a client only implies counts where `wanted` spells it out. A variable among the `wildcards` matches any."""
    first = with_implied(ours.meaning, ours.implied, wanted.meaning)
    second = with_implied(theirs.meaning, theirs.implied, wanted.meaning)
    if theirs.allowed is not None:
        # Claude Code keeps an allow list by denying the other tools, which such a client need not do.
        allowed = AllowList(theirs.allowed)
        for meant in (first, second):
            meant[DENIED] = [tool for tool in meant.get(DENIED, ()) if allowed.allows(tool)]
        if ours.allowed is not None:
            # A deny rule that only enforces our narrower allow list is no block that the other client has to take.
            narrower = AllowList(ours.allowed)
            first[DENIED] = [tool for tool in first[DENIED] if narrower.allows(tool) or tool in second[DENIED]]
        first = without_empty(first)
        second = without_empty(second)
    if first == second:
        return []
    return compare_meanings(first, second, [*ours.item.made_up, *theirs.item.made_up, *wildcards])


def settings_in(workspace: Workspace, path: Path) -> Entry:
    """A file with comments counts, though Claude Code ignores it: what it means to block must not pass for allowed."""
    return as_dict(workspace.files.parse(path).root.data)


def claude_reading(source: Source, settings: Entry, scope: Scope) -> Reading:
    """Claude Code's own servers, each with the restrictions that these settings put on it."""
    servers = []
    if table := source.read_by(parse_json).root.find(CONTAINER):
        servers = [ImportedServer(Server(name, node, source), CONTAINER) for name, node in table.members().items()]
    switched_off = set(map(normalised, as_strings(settings.get("disabledMcpjsonServers"))))
    for server in servers:
        # A `disabled` or a `cwd` that Claude Code ignores must not pass for agreement.
        entry = without_our_helper(server.entry)
        server.entry = {key: value for key, value in entry.items() if key in fields_read(entry)}
        if scope != "user" and normalised(server.name) in switched_off:
            server.entry[DISABLED] = True
    ToolNames(servers, lambda name: tool_name(name, "")).add(DENIED, _denied_tools(settings))
    return Reading(CLAUDE_CODE.dialect, None, False, [server.as_server() for server in servers], [])


def _denied_tools(settings: Entry) -> list[str]:
    """The deny rules, as patterns of tools. A rule that names only a server covers all of its tools."""
    patterns = []
    for rule in as_strings(dict_at(settings, "permissions").get("deny")):
        if not rule.startswith("mcp__"):
            continue
        if "__" not in rule.removeprefix("mcp__") and "*" not in rule:
            rule += "__*"
        patterns.append(rule)
    return patterns
