"""One file's copy of a server, in a form that belongs to no client."""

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
from migrate.convert.translating import Translation
from migrate.model.node import Entry, as_dict, as_strings
from migrate.model.outcome import Difference
from migrate.model.server import Server
from migrate.model.source import Source
from migrate.secrets.detect import entry_secrets
from migrate.workspace.restrictions import AllowList
from migrate.workspace.workspace import Workspace

RESTRICTIONS = {(DISABLED,), (DENIED,)}


class Copy(NamedTuple):
    """`plain` is Claude Code's entry with its restrictions in it, and `cwd`, `envFile` and `ROOT` for a launcher."""

    item: Translation
    entry: Entry  # As the file has it.
    plain: Entry  # Empty if the server cannot be converted.
    meaning: Entry
    implied: Entry  # What a conversion leaves out, such as the variables that Codex forwards.
    allowed: list[str] | None = None  # The only tools that it may offer.
    is_sandboxed: bool = False

    @property
    def key(self) -> str:
        return self.item.fate.written_name

    @property
    def holds_secret(self) -> bool:
        """Whether the file's entry has a secret that no other file gets, such as Cursor's `auth.CLIENT_SECRET`."""
        if any(variable.replaces for variable in self.item.variables):
            return True
        passed_on = str(self.plain)
        for text, secrets in entry_secrets(self.entry).values():
            if any(text[secret.start : secret.end] not in passed_on for secret in secrets):
                return True
        return False

    @property
    def spelled_out(self) -> Entry:
        return with_implied(self.plain, self.implied, self.implied)


def launch_in(plain: Entry) -> Launch:
    argv = [plain["command"], *plain.get("args", ())]
    return Launch(argv, plain.get("env", {}), plain.get("cwd"), plain.get("envFile"))


def with_launch(plain: Entry, launch: Launch) -> Entry:
    command, *args = launch.argv
    fields = {"command": command, "args": args, "env": launch.env, "cwd": launch.cwd, "envFile": launch.env_file}
    return {key: value for key, value in (plain | fields).items() if value}


def copy_of(item: Translation, entry: Entry, client: Client, root: str) -> Copy:
    """`item` was translated with portable paths, so whatever depends on the root is in a launcher."""
    if not (item.result and item.server and item.context):
        return Copy(item, entry, {}, {}, {})
    converted, restrictions = item.entry, restrictions_of(item)
    plain = {key: value for key, value in converted.items() if value} | restrictions
    plain["type"] = transport_of(converted)
    if DENIED in plain:
        plain[DENIED] = list(dict.fromkeys(tool for _, tool in item.result.restrictions if tool is not None))
    if plain["type"] == "stdio":
        launch = unwrapped(converted)
        cwd = launch.cwd or converted.get("cwd")
        if not cwd and launch.rooted and (find_wrapper(item.server.argv) or item.server.entry.get("cwd")):
            cwd = ROOT
        plain = with_launch(plain, launch._replace(cwd=cwd, env_file=launch.env_file or converted.get("envFile")))
    meant = meaning(converted, root, item.context.home) | restrictions
    whole = item.result.server.entry
    is_sandboxed = any(row.restricts and whole[row.key] for row in rows_of(whole, Lost))
    implied = {key: value for row in client.fields for key, value in row.implied(entry).items() if value}
    return Copy(item, entry, plain, meant, implied, allow_list(whole), is_sandboxed)


def restrictions_of(item: Translation) -> Entry:
    """As fields of a meaning."""
    tools = {tool for _, tool in item.result.restrictions} if item.result else set()
    fields: Entry = {}
    if None in tools:
        fields[DISABLED] = True
    if blocked := {tool_key(tool) for tool in tools if tool is not None}:
        fields[DENIED] = sorted(blocked)
    return fields


def with_implied(entry: Entry, implied: Entry, wanted: Entry) -> Entry:
    """With what is implied for the fields that `wanted` has."""
    result = dict(entry)
    for key, value in implied.items():
        if isinstance(value, dict):
            members = {name: item for name, item in value.items() if name in as_dict(wanted.get(key))}
            result[key] = members | entry.get(key, {})
        elif key in wanted:
            result.setdefault(key, value)
    return result


def differing(ours: Entry, theirs: Entry, made_up: Iterable[str]) -> list[Difference]:
    """Of two meanings. A literal secret matches any reference in its place, so neither ever replaces the other."""
    pairs = [*compare(ours, theirs).counterparts.items(), *compare(theirs, ours).counterparts.items()]
    for_secrets = [name for name, other in pairs if not REFERENCE.fullmatch(other)]
    return compare(ours, theirs, {*made_up, *for_secrets}).differences


def between(ours: Copy, theirs: Copy, wanted: Copy, wild: Collection[str] = ()) -> list[Difference]:
    """What a client only implies counts where `wanted` spells it out. A `wild` variable matches any other."""
    first = with_implied(ours.meaning, ours.implied, wanted.meaning)
    second = with_implied(theirs.meaning, theirs.implied, wanted.meaning)
    if theirs.allowed is not None:
        # Claude Code keeps an allow list by denying the other tools, which such a client need not do.
        for meant in (first, second):
            meant[DENIED] = list(filter(AllowList(theirs.allowed).allows, meant.get(DENIED, ()))) or None
    if first == second:
        return []
    return differing(first, second, [*ours.item.made_up, *theirs.item.made_up, *wild])


def settings_in(workspace: Workspace, path: Path) -> Entry:
    """A file with comments counts, though Claude Code ignores it: what it means to block must not pass for allowed."""
    return as_dict(workspace.files.parse(path).root.data)


def claude_reading(source: Source, settings: Entry, scope: Scope) -> Reading:
    """Claude Code's own servers, each with the restrictions that these settings put on it."""
    block = source.read_by(parse_json).root.find(CONTAINER)
    members = block.members() if block else {}
    servers = [ImportedServer(Server(name, node, source), CONTAINER) for name, node in members.items()]
    off = set(map(normalised, as_strings(settings.get("disabledMcpjsonServers"))))
    for server in servers:
        # A `disabled` or a `cwd` that Claude Code ignores must not pass for agreement.
        entry = without_our_helper(server.entry)
        server.entry = {key: value for key, value in entry.items() if key in fields_read(entry)}
        if scope != "user" and normalised(server.name) in off:
            server.entry[DISABLED] = True
    rules = as_strings(as_dict(settings.get("permissions")).get("deny"))
    ToolNames(servers, lambda name: tool_name(name, "")).add(DENIED, _tool_patterns(rules))
    return Reading(CLAUDE_CODE.dialect, None, False, [server.spelled_out() for server in servers], [])


def _tool_patterns(rules: Iterable[str]) -> list[str]:
    """A rule that names only a server covers all of its tools."""
    patterns = []
    for rule in rules:
        if rule.startswith("mcp__"):
            names_tools = "__" in rule.removeprefix("mcp__") or "*" in rule
            patterns.append(rule if names_tools else f"{rule}__*")
    return patterns
