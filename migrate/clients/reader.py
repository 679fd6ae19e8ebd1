"""The one reader: a file of any client becomes servers that the shared rules understand."""

from pathlib import Path

from migrate.claude.names import tool_name
from migrate.claude.places import CONTAINER, PROJECT_FILE, has_solution
from migrate.clients import documents
from migrate.clients.client import Client, Reading
from migrate.clients.config import Config, ImportedServer
from migrate.clients.documents import FoundEntry
from migrate.clients.fields.restrictions import Allowed, Blocked
from migrate.clients.registry import CLAUDE_CODE, CLIENTS, VISUAL_STUDIO, ClientLocation, is_named, locate
from migrate.clients.shapes import hidden_members, is_entry, is_sketch, stray_fields
from migrate.clients.unknown_keys import unknown_settings
from migrate.clients.vocabulary import rows_of
from migrate.command.pointer import HEADERS_HELPER, is_pointer
from migrate.model.finding import Finding, Restriction
from migrate.model.machine import Machine
from migrate.model.node import Document, Node, as_dict
from migrate.model.rule_name import DUPLICATE_KEY, WRAPPER
from migrate.model.server import Server
from migrate.model.source import STDIN, InputError, Source
from migrate.model.text import json_text

_GENERIC = CLIENTS["generic"]
_SETTINGS_NAMES = ("settings.json", "settings.*.json")  # For a file whose client is not known.


def read(
    source: Source,
    client: Client | None = None,
    *,
    machine: Machine,
    alone: bool = False,
    here: Path | None = None,
) -> Reading:
    return read_document(documents.parse(source), client, machine=machine, alone=alone, here=here)


def read_document(
    document: Document,
    client: Client | None = None,
    *,
    machine: Machine,
    alone: bool = False,
    here: Path | None = None,
    folder: Path | None = None,
) -> Reading:
    """With `alone`, what is switched off outside this file does not count. `here` is the user's project.

    `folder` is where a bundle's files are or will be, if its manifest was read from elsewhere.
    """
    file = _ClientFile(document, client, machine, folder, alone=alone)
    config = file.run_adapters(file.location.root)
    servers = config.all_servers
    project_limits: list[Restriction] = []
    if config.is_user_level and here and not alone:
        project_limits = _project_limits(config, file.run_adapters(here))
    personal_blocks = _personal_blocks(file, config)
    if file.client is not CLAUDE_CODE:
        _warn_of_unknown_settings(config, file.is_settings)
    if not file.is_settings:
        for field in stray_fields(document):
            message = f"`{field.key}` is not carried over, as it stands outside every server's entry."
            config.warn(document.source, field.lead, message, "Move it into its server's entry.")
    _leave_out_what_starts_nothing(servers)
    _report_duplicates(servers)
    return Reading(
        dialect=config.dialect._replace(prompts=config.prompts, folders=config.workspace_folders),
        root=config.root,
        is_user_level=config.is_user_level,
        servers=[server.as_server() for server in servers if not server.is_left_out],
        findings=config.findings + [finding for server in servers for finding in server.findings],
        reads_project_file=file.client.reads_project_file,
        own_blocks=personal_blocks,
        project_limits=tuple(project_limits),
        disabled_notes=tuple(note for server in servers for note in server.disabled_notes),
    )


class _ClientFile:
    """A parsed file, the client that it belongs to, and the entries in it."""

    def __init__(
        self, document: Document, client: Client | None, machine: Machine, folder: Path | None, *, alone: bool
    ) -> None:
        path = document.source.path
        self.document = document
        self.machine = machine
        self.alone = alone
        self.folder = folder or path.parent
        location = _location(document, machine)
        self.location = location or ClientLocation(_GENERIC)
        if location and (not client or location.client.answers_to(client)):
            client = location.client

        if client:
            self.is_settings = is_named(path, client.settings_names)
        else:
            self.is_settings = is_named(path, _SETTINGS_NAMES)
        self.entries = documents.entries(document, is_settings=self.is_settings)
        if not self.entries:
            _refuse_if_no_config(document, belongs_to_client=bool(location or (client and self.is_settings)))
        if documents.is_manifest(document.root):
            client = CLIENTS["desktop-extension"]
            self.is_settings = True

        self.client = client or _guess_client(document, self.entries)
        if self.client is VISUAL_STUDIO and path.name == PROJECT_FILE:
            # `mcpServers` is Claude Code's half of the file that the two share.
            self.entries = [entry for entry in self.entries if entry.container != CONTAINER]

    def run_adapters(self, project: Path | None, *, shared_files_only: bool = False) -> Config:
        """The file as the client would read it in `project`."""
        config = Config(self.document, self.client.dialect, self._servers(), self.machine)
        config.folder = self.folder
        config.is_user_level = self.location.is_user_level
        config.root = self.location.root
        config.project = project
        config.is_alone = self.alone
        config.shared_files_only = shared_files_only
        row_readers = [row.read for row in self.client.fields]
        for adapter in (*self.client.adapters, *row_readers):
            adapter(config)
            config.servers = [server for server in config.servers if not server.is_left_out]
        return config

    def _is_snippet(self) -> bool:
        if self.client is _GENERIC:
            return True
        if self.client is self.location.client:
            return False
        return not any(entry.container in self.client.containers for entry in self.entries)

    def _servers(self) -> list[ImportedServer]:
        """In a client's own file, a server under the wrong key did not run. In a snippet, the key does not matter."""
        is_snippet = self._is_snippet()
        names = {entry.name for entry in self.entries if entry.inside is None}
        ignored = []
        loaded = []
        for entry in self.entries:
            server = ImportedServer(Server(entry.name, entry.node, self.document.source), entry.container)
            if entry.is_set_aside:
                server.switch_off(f"This server is set aside under `{entry.container}`.")
                ignored.append(server)
            elif entry.inside is not None:
                message = f"This server stands inside the entry of `{entry.inside}`, so it did not run."
                server.say((), message, "It is converted as a server of its own; move it out there too.", rule=WRAPPER)
                if entry.name in names:  # The one that ran wins.
                    ignored.append(server)
                else:
                    loaded.append(server)
            elif is_snippet or entry.container in self.client.containers:
                loaded.append(server)
            else:
                where = f"under `{entry.container}`" if entry.container else "at the top of the file"
                message = f"{self.client.title} reads no server {where}, so this one did not run there."
                server.say((), message, "It is converted with the rest; check that you want it.")
                ignored.append(server)
        return ignored + loaded


def _project_limits(everywhere: Config, in_project: Config) -> list[Restriction]:
    """A user's server goes to every project, so what holds in this one alone needs a setting of this project's."""
    everywhere.findings += in_project.findings
    limits = []
    for server, limited in zip(everywhere.all_servers, in_project.all_servers, strict=True):
        limits += _server_limits(server, limited, everywhere.title)
    return limits


def _server_limits(server: ImportedServer, limited: ImportedServer, title: str) -> list[Restriction]:
    for row in rows_of(limited.entry, Allowed):
        if row.restricts(limited.entry):
            server.entry[row.key] = limited.entry[row.key]
    server.findings += [each for each in limited.findings if each.severity == "error" and each not in server.findings]
    blocked = sorted(_blocked_tools([limited]) - _blocked_tools([server]))
    limits = [Restriction(name, tool) for name, tool in blocked]
    if blocked:
        rules = json_text([tool_name(server.name, tool) for _, tool in blocked])
        message = f"{title} blocks some of this server's tools in this project only."
        server.say((), message, f"Add {rules} to `permissions.deny` in the project's local settings.", "note")
    if limited.is_off and not server.is_off:
        message = f"{title} has this server switched off in this project only."
        server.say((), message, "Switch it off here in Claude Code too.", "note")
        limits.append(Restriction(server.name))
    return limits


def _personal_blocks(file: _ClientFile, config: Config) -> frozenset[tuple[str, str]]:
    """The tools of a project's servers that only this user's own files block."""
    blocked = _blocked_tools(config.all_servers)
    if not (blocked and config.root and config.used_personal_files):
        return frozenset()
    for_the_team = file.run_adapters(config.project, shared_files_only=True)
    return blocked - _blocked_tools(for_the_team.all_servers)


def _blocked_tools(servers: list[ImportedServer]) -> frozenset[tuple[str, str]]:
    blocked = []
    for server in servers:
        for row in rows_of(server.entry, Blocked):
            blocked += [(server.name, tool) for tool in row.tools(server.entry)]
    return frozenset(blocked)


def _warn_of_unknown_settings(config: Config, is_settings: bool) -> None:
    if not config.servers or any(server.original.node is config.top for server in config.servers):
        return
    known = set(config.known_settings)
    for server in config.servers:
        known.add(f"{server.container}.{server.name}".lstrip("."))
        if server.container != "mcp":  # Other settings stand beside the servers there.
            known.add(server.container)
    names = {server.name for server in config.servers}
    for key, node, what in unknown_settings(config.top, known, names, is_settings=is_settings):
        remedy = f"Check what {config.title} does with it."
        config.warn(config.source, node.lead, f"`{key}` is not carried over. {what}", remedy)


def _location(document: Document, machine: Machine) -> ClientLocation | None:
    path = document.source.path
    if path == STDIN:
        return None
    location = locate(path, machine)
    if path.name != PROJECT_FILE:
        return location
    # Visual Studio and Claude Code share this name, and each reads its own key.
    keys = as_dict(document.root.data)
    if "servers" in keys and (CONTAINER not in keys or location or has_solution(path.parent)):
        return location or ClientLocation(VISUAL_STUDIO, path.parent)
    if location:
        return ClientLocation(CLAUDE_CODE, is_user_level=True)
    return ClientLocation(CLAUDE_CODE, path.parent)


def _refuse_if_no_config(document: Document, *, belongs_to_client: bool) -> None:
    top = document.root
    if top.data in (None, {}, []):
        return
    if isinstance(top.data, dict) and (belongs_to_client or documents.has_container(top)):
        return
    message = "This is no MCP config: it has no `mcpServers` or `servers`, and no entry with a command or a URL."
    raise InputError(document.source, top.start, message)


def _guess_client(document: Document, entries: list[FoundEntry]) -> Client:
    """Tells the client by a container that few have, or else by fields that only one has."""
    used = {entry.container for entry in entries if entry.container and not entry.is_set_aside}
    if CONTAINER not in used:
        for client in CLIENTS.values():
            if used.intersection(client.containers):
                return client
    fields = {field for entry in entries for field in as_dict(entry.node.data)}
    fields |= {f"/{key}" for key in as_dict(document.root.data)}
    for client in CLIENTS.values():
        if any(fields.issuperset(unique.split()) for unique in client.unique_fields):
            return client
    return _GENERIC


def _leave_out_what_starts_nothing(servers: list[ImportedServer]) -> None:
    """Drops empty entries, and what `setup` wrote to pass private values, which is no part of a server."""
    has_only_sketches = all(is_sketch(server.name, server.entry) for server in servers)
    for server in servers:
        for field in ("headersHelper", "http_headers_helper"):
            if server.entry.get(field) == HEADERS_HELPER:
                del server.entry[field]
        if is_pointer(server.entry):
            message = "This entry only starts a server that a project's .mcp.json defines."
            server.leave_out(message, "Convert that file instead.", is_a_loss=False)
        elif is_sketch(server.name, server.entry):
            message = "This entry is only a sketch, so it is left out."
            server.leave_out(message, "If you want it, write it in full.", is_a_loss=has_only_sketches)
        elif server.is_object and not server.is_left_out and not is_entry(server.entry):
            server.leave_out("The entry has neither a `command` nor a `url`.", "Give it one, or remove it.")


def _report_duplicates(servers: list[ImportedServer]) -> None:
    """A hidden duplicate gets only warnings, as an error would keep out the last entry, which the client ran."""
    last = {server.name: server for server in servers}
    for server in servers:
        winner = last[server.name]
        if winner is server:
            for parent, index, kept in hidden_members(server.original.node):
                _warn_if_lost(server, parent.children[index], kept)
            continue
        if winner.container == server.container:
            _warn_if_lost(server, server.original.node, winner.original.node)
        for index, finding in enumerate(server.findings):
            if finding.severity == "error":
                server.findings[index] = finding._replace(severity="warning")


def _warn_if_lost(server: ImportedServer, hidden: Node, kept: Node) -> None:
    if hidden.data != kept.data:
        source = server.original.source
        line, _ = source.position(kept.lead)
        message = f"`{hidden.key or server.name}` has another value on line {line}, and only that one is converted."
        remedy = "To keep both, give each server an entry and a name of its own, with each field once."
        server.findings.append(Finding(DUPLICATE_KEY, "warning", source, hidden.lead, message, remedy, server.name))
