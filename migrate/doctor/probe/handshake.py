"""The conversation with each server: the handshake, then the list of tools."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp import ClientSession, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from migrate import __version__
from migrate.claude.switches import skips_discovery
from migrate.doctor.probe.contact import Contact, HelperRun
from migrate.doctor.probe.credentials import discover_oauth, run_helper
from migrate.doctor.probe.processes import run_tasks
from migrate.doctor.probe.transports import opened
from migrate.doctor.server import ResolvedServer
from migrate.doctor.stages.authentication import wants_sign_in
from migrate.model.diagnosis import Progress

# More programs at once would slow each other's start-up, which is being measured.
_PROGRAMS_AT_ONCE = 8
_ENDPOINTS_AT_ONCE = 32
_PROBE_SECONDS = 3
_DISCOVERY_SECONDS = 3
_FAREWELL_SECONDS = 2
_REMOTE_TRANSPORTS = ("http", "sse", "ws")
# On these answers to its first request, Claude Code tries an `http` entry again over SSE. It has no other fallback.
FALLBACK_STATUSES = (400, 404, 405, 406, 415)
# With 200 the endpoint has opened a stream of the other kind.
_WRONG_TRANSPORT_STATUSES = (200, 426, *FALLBACK_STATUSES)


def contact_all(
    servers: Sequence[ResolvedServer], limit: float, progress: Progress, *, are_approved: bool
) -> dict[str, Contact]:
    """Contacts servers side by side, and winds them all down on a signal. Approved ones may run their helper."""
    contacts: dict[str, Contact] = {}
    waiting = [server.name for server in servers]

    async def contact_one(server: ResolvedServer, slots: anyio.Semaphore) -> None:
        async with slots:
            if server.transport == "stdio":
                contacts[server.name] = await _contact_program(server, limit)
            else:
                contacts[server.name] = await _contact_endpoint(server, limit, is_approved=are_approved)
        waiting.remove(server.name)
        progress(list(waiting), len(servers))

    async def contact_each(tasks: TaskGroup) -> None:
        programs = anyio.Semaphore(_PROGRAMS_AT_ONCE)
        endpoints = anyio.Semaphore(_ENDPOINTS_AT_ONCE)
        for server in servers:
            tasks.start_soon(contact_one, server, programs if server.transport == "stdio" else endpoints)

    progress(list(waiting), len(servers))
    logging.disable()  # The libraries log URLs and raw messages.
    try:
        run_tasks(contact_each)
    finally:
        logging.disable(logging.NOTSET)
        progress([], len(servers))
    return contacts


async def _contact_program(server: ResolvedServer, limit: float) -> Contact:
    contact = Contact(HelperRun())
    await _converse(server, "stdio", contact, limit)
    if not contact.is_connected and contact.has_exited and not skips_discovery(server.inherited):
        # An older server may die of a request that it does not know. Claude Code, too, starts it again.
        contact = Contact(contact.helper)
        await _converse(server, "stdio", contact, limit, discovers=False)
    return contact


async def _contact_endpoint(server: ResolvedServer, limit: float, *, is_approved: bool) -> Contact:
    contact = Contact(HelperRun())
    if server.entry.get("headersHelper") and (is_approved or server.may_run_helper):
        await run_helper(server, contact.helper)
    await _converse(server, server.transport, contact, limit)
    if not contact.is_connected and _may_speak_another(server, contact):
        contact = await _try_other_transports(server, contact, limit)
    if contact.status == 401 and not server.is_relayed and wants_sign_in(server, contact):
        contact.oauth = await discover_oauth(server, contact)
    return contact


async def _try_other_transports(server: ResolvedServer, failed: Contact, limit: float) -> Contact:
    """Claude Code's own fallback replaces the failed contact. Any other transport that answers only explains it."""
    for transport in _REMOTE_TRANSPORTS:
        if transport == server.transport:
            continue
        is_fallback = server.transport == "http" and transport == "sse" and failed.status in FALLBACK_STATUSES
        seconds = limit if is_fallback else min(limit, _PROBE_SECONDS)
        probe = Contact(failed.helper)
        await _converse(server, transport, probe, seconds)
        if is_fallback:
            failed.answers += probe.answers
            probe.answers = failed.answers
        if is_fallback and probe.status in (401, 403):
            return probe
        if probe.is_connected:
            contact = probe if is_fallback else failed
            contact.spoken_transport = transport
            return contact
    return failed


def _may_speak_another(server: ResolvedServer, contact: Contact) -> bool:
    has_websocket_url = server.url.lower().startswith("ws")
    return contact.status in _WRONG_TRANSPORT_STATUSES or (has_websocket_url and server.transport != "ws")


async def _converse(
    server: ResolvedServer, transport: str, contact: Contact, limit: float, discovers: bool = True
) -> None:
    """The handshake has `limit` seconds, and so has the listing."""
    listed: list[object] = []

    async def as_tolerant(message: Any, call_next: Any) -> Any:
        """The package is stricter than Claude Code: it would refuse a whole list of tools for one that is bad."""
        result = await call_next(message)
        if message.method == "initialize" and result.get("protocolVersion") == "2024-10-07":
            return result | {"protocolVersion": "2024-11-05"}  # Claude Code still takes the first revision.
        if message.method != "tools/list" or not isinstance(result.get("tools"), list):
            return result
        listed.extend(result["tools"])
        return result | {"tools": []}

    async def list_roots(context: Any) -> types.ListRootsResult:
        return types.ListRootsResult.model_validate({"roots": [{"uri": server.directory.as_uri()}]})

    async def decline(context: Any, params: Any) -> types.ElicitResult:
        return types.ElicitResult(action="cancel")

    discovers = discovers and transport in ("stdio", "http") and not skips_discovery(server.inherited)
    identity = types.Implementation(name="migrate doctor", version=__version__)
    started = time.monotonic()
    with anyio.move_on_after(limit) as deadline:
        try:
            async with (
                opened(server, transport, contact, keeps_answers=True) as streams,
                # The callbacks announce Claude Code's two capabilities, which some servers insist on.
                ClientSession(
                    *streams,
                    client_info=identity,
                    middleware=[as_tolerant],
                    list_roots_callback=list_roots,
                    elicitation_callback=decline,
                ) as session,
            ):
                await _greet(session, discovers=discovers)
                contact.is_modern = (session.protocol_version or "") >= "2026"
                contact.startup_ms = round((time.monotonic() - started) * 1000)
                deadline.deadline = anyio.current_time() + limit
                contact.offers_tools = bool(session.server_capabilities and session.server_capabilities.tools)
                if contact.offers_tools:
                    await _list_tools(session)
                contact.tools = listed
                deadline.deadline = anyio.current_time() + _FAREWELL_SECONDS
        except Exception as error:  # Whatever a server provokes is a result, and must not end the others' runs.
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            contact.error = error
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
                contact.error_code = error.code
    contact.timed_out = deadline.cancelled_caught and contact.error is None


async def _greet(session: ClientSession, *, discovers: bool) -> None:
    """As Claude Code does: `server/discover` of the 2026 revision, which has no `initialize`, and then `initialize`."""
    mismatch = None
    with anyio.move_on_after(_DISCOVERY_SECONDS) as patience:
        try:
            if discovers:
                await session.discover()
                return
        except RuntimeError as error:  # It speaks only revisions that we do not.
            mismatch = error
        except ConnectionClosedError:
            raise
        except (MCPError, ValueError):
            pass
    try:
        await session.initialize()
    except MCPError as error:
        if not patience.cancelled_caught:
            raise mismatch or error from None
        with suppress(MCPError):  # It may only have been slow to start.
            await session.discover()
            return
        raise


async def _list_tools(session: ClientSession) -> None:
    page = await session.list_tools()
    seen = set()
    while page.next_cursor and page.next_cursor not in seen:
        seen.add(page.next_cursor)
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=page.next_cursor))
