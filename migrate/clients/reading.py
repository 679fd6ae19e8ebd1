"""The one reader: a file of any client becomes servers that the shared rules understand."""

from pathlib import Path

from migrate.claude.names import tool_name
from migrate.claude.places import CONTAINER, PROJECT_FILE, has_solution
from migrate.clients import containers, formats, places, suspects
from migrate.clients.client import Client, Reading
from migrate.clients.containers import Found
from migrate.clients.fields.restrictions import Allowed, Blocked
from migrate.clients.incoming import Config, Incoming
from migrate.clients.places import Location
from migrate.clients.registry import CLAUDE_CODE, CLIENTS, DESKTOP_EXTENSION, GENERIC, VISUAL_STUDIO
from migrate.clients.shapes import is_entry
from migrate.clients.vocabulary import rows_of
from migrate.command.pointer import HEADERS_HELPER, is_pointer
from migrate.model.finding import Restriction
from migrate.model.node import Document, as_dict
from migrate.model.server import Server
from migrate.model.source import STDIN, InputError, Source
from migrate.model.text import json_text


def read(source: Source, client: Client | None = None, *, alone: bool = False, here: Path | None = None) -> Reading:
    return read_document(formats.parse(source), client, alone=alone, here=here)


def read_document(
    document: Document,
    client: Client | None = None,
    *,
    alone: bool = False,
    here: Path | None = None,
    folder: Path | None = None,
) -> Reading:
    """With `alone`, what is switched off outside this file does not count. `here` is the user's project.

    `folder` is where a bundle's files are or will be, if its manifest was read from elsewhere.
    """
    source, location = document.source, _location(document)
    if location and (not client or location.client.answers_to(client)):
        client = location.client
    is_settings = places.is_named(
        source.path, client.settings_names if client else ("settings.json", "settings.*.json")
    )
    found = containers.entries(document, is_settings=is_settings)
    if not found:
        _refuse_if_foreign(document, is_clients_own=bool(location or (client and is_settings)))
    if containers.is_manifest(document.root):
        client, is_settings = DESKTOP_EXTENSION, True
    reader = client or _recognised(document, found)
    if reader is VISUAL_STUDIO and source.path.name == PROJECT_FILE:
        found = [item for item in found if item.container != CONTAINER]  # Claude Code's half of a shared file.

    def adapted(project: Path | None, *, for_the_team: bool = False) -> tuple[Config, list[Incoming]]:
        servers = _servers(source, found, reader, is_in_place=bool(location and location.client is reader))
        config = Config(document, reader.dialect, servers, is_alone=alone)
        config.project, config.folder, config.is_for_the_team = project, folder or config.folder, for_the_team
        if location:
            config.root, config.is_user_level = location.root, location.is_user_level
        for adapt in (*reader.adapters, *(row.read for row in reader.fields)):
            adapt(config)
            config.servers = [server for server in config.servers if not server.is_left_out]
        return config, servers

    config, servers = adapted(location.root if location else None)
    project_limits: list[Restriction] = []
    if config.is_user_level and here and not alone:
        in_project, as_limited = adapted(here)
        config.findings += in_project.findings
        for server, limited in zip(servers, as_limited, strict=True):
            project_limits += _project_limits(server, limited, config.title)
    own_blocks: frozenset[tuple[str, str]] = frozenset()
    if config.root and config.read_own_files and (blocks := _blocks(servers)):
        own_blocks = blocks - _blocks(adapted(config.project, for_the_team=True)[1])
    if reader is not CLAUDE_CODE:
        _mention_unknown_settings(config, is_settings)
    _leave_out_our_own(servers)
    _leave_out_the_empty(servers)
    return Reading(
        config.dialect._replace(prompts=config.prompts, folders=config.folders),
        config.root,
        config.is_user_level,
        [server.spelled_out() for server in servers if not server.is_left_out],
        config.findings + [finding for server in servers for finding in server.findings],
        reader.reads_project_file,
        own_blocks,
        tuple(project_limits),
    )


def _project_limits(server: Incoming, limited: Incoming, title: str) -> list[Restriction]:
    """A user's server goes to every project, so what holds in this one alone needs a setting of this project's."""
    for row in rows_of(limited.entry, Allowed):
        if row.restricts(limited.entry):
            server.entry[row.key] = limited.entry[row.key]
    limits = [Restriction(*block) for block in sorted(_blocks([limited]) - _blocks([server]))]
    if limits:
        rules = json_text([tool_name(server.name, str(limit.tool)) for limit in limits])
        message = f"{title} blocks some of this server's tools in this project only."
        server.say((), message, f"Add {rules} to `permissions.deny` in the project's local settings.", "note")
    if limited.is_off and not server.is_off:
        message = f"{title} has this server switched off in this project only."
        server.say((), message, "Switch it off here in Claude Code too.", "note")
        limits.append(Restriction(server.name))
    return limits


def _blocks(servers: list[Incoming]) -> frozenset[tuple[str, str]]:
    lists = ((server, row) for server in servers for row in rows_of(server.entry, Blocked))
    return frozenset((server.name, tool) for server, row in lists for tool in row.tools(server.entry))


def _mention_unknown_settings(config: Config, is_settings: bool) -> None:
    if not config.servers or any(server.original.node is config.top for server in config.servers):
        return
    known = config.understood | {f"{server.container}.{server.name}".lstrip(".") for server in config.servers}
    known |= {server.container for server in config.servers if server.container != "mcp"}
    names = {server.name for server in config.servers}
    for key, node, what in suspects.outside_entries(config.top, known, names, is_settings=is_settings):
        remedy = f"Check what {config.title} does with it."
        config.warn(config.source, node.lead, f"`{key}` is not carried over. {what}", remedy)


def _location(document: Document) -> Location | None:
    path = document.source.path
    location = None if path == STDIN else places.locate(path)
    if path.name != PROJECT_FILE:
        return location
    # Visual Studio and Claude Code share this name, and each reads its own key.
    keys = as_dict(document.root.data).keys()
    if "servers" not in keys or (CONTAINER in keys and not (location or has_solution(path.parent))):
        return Location(CLAUDE_CODE, None if location else path.parent, is_user_level=bool(location))
    return location or Location(VISUAL_STUDIO, path.parent)


def _refuse_if_foreign(document: Document, *, is_clients_own: bool) -> None:
    top = document.root
    is_empty = top.data in (None, {}, [])
    if not (is_empty or (isinstance(top.data, dict) and (is_clients_own or containers.has_container(top)))):
        message = "This is no MCP config: it has no `mcpServers` or `servers`, and no entry with a command or a URL."
        raise InputError(document.source, top.start, message)


def _recognised(document: Document, found: list[Found]) -> Client:
    """By a container that few clients have, or else by fields that only one has."""
    used = {item.container for item in found if item.container and not item.is_parked}
    if CONTAINER not in used:
        for client in CLIENTS.values():
            if used.intersection(client.containers):
                return client
    fields = {field for item in found for field in as_dict(item.node.data)}
    fields |= {f"/{key}" for key in as_dict(document.root.data)}
    marked = (client for client in CLIENTS.values() if any(fields.issuperset(mark.split()) for mark in client.marks))
    return next(marked, GENERIC)


def _servers(source: Source, found: list[Found], client: Client, *, is_in_place: bool) -> list[Incoming]:
    """A snippet's wrapper says nothing about what ran, but in a client's own file the wrong one means it did not."""
    is_snippet = client is GENERIC or not (is_in_place or any(item.container in client.containers for item in found))
    unread: list[Incoming] = []
    loaded: list[Incoming] = []
    for item in found:
        server = Incoming(Server(item.name, item.node, source), item.container)
        was_read = not item.is_parked and (is_snippet or item.container in client.containers)
        (loaded if was_read else unread).append(server)
        if item.is_parked:
            server.switch_off(f"This server is set aside under `{item.container}`.")
        elif not was_read:
            where = f"under `{item.container}`" if item.container else "at the top of the file"
            message = f"{client.title} reads no server {where}, so this one did not run there."
            server.say((), message, "It is converted with the rest; check that you want it.")
    return unread + loaded


def _leave_out_our_own(servers: list[Incoming]) -> None:
    """What `setup` wrote to pass private values is no part of a server."""
    for server in servers:
        for field in ("headersHelper", "http_headers_helper"):
            if server.entry.get(field) == HEADERS_HELPER:
                del server.entry[field]
        if is_pointer(server.entry):
            message = "This entry only starts a server that a project's .mcp.json defines."
            server.leave_out(message, "Convert that file instead.", is_a_loss=False)


def _leave_out_the_empty(servers: list[Incoming]) -> None:
    last = {server.name: server for server in servers}
    for server in servers:
        if not server.is_left_out and isinstance(server.original.node.data, dict) and not is_entry(server.entry):
            server.leave_out("The entry has neither a `command` nor a `url`.", "Give it one, or remove it.")
        if last[server.name] is not server:
            # An error would keep out the later entry of this name too.
            server.findings = [
                finding._replace(severity="warning") if finding.severity == "error" else finding
                for finding in server.findings
            ]
