"""One conversation with one server: the handshake, then the list of tools."""

import time
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

import anyio
from mcp import ClientSession, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError

from migrate import __version__
from migrate.doctor.probe.contact import Contact, HelperRun
from migrate.doctor.probe.headers_helper import run_helper
from migrate.doctor.probe.oauth import discovered
from migrate.doctor.probe.remote import over_http, over_websocket
from migrate.doctor.probe.stdio import over_stdio
from migrate.doctor.probe.streams import Streams
from migrate.doctor.stages.authentication import wants_sign_in
from migrate.doctor.subject import Subject

_PROBE_SECONDS = 3
_DISCOVERY_SECONDS = 3
_FAREWELL_SECONDS = 2
_REMOTE_TRANSPORTS = ("http", "sse", "ws")
# On these answers to its first request, Claude Code tries an `http` entry again over SSE. It has no other fallback.
FALLBACK_STATUSES = (400, 404, 405, 406, 415)
# With 200 the endpoint has opened a stream of the other kind.
_WRONG_TRANSPORT_STATUSES = (200, 426, *FALLBACK_STATUSES)


async def contacted(subject: Subject, limit: float, *, with_helper: bool) -> Contact:
    contact = Contact(HelperRun())
    if subject.transport == "stdio":
        await _converse(subject, "stdio", contact, limit)
        if contact.startup_ms is None and contact.exit_code is not None:
            # An older server may die of a request that it does not know. Claude Code, too, starts it again.
            contact = Contact(contact.helper)
            await _converse(subject, "stdio", contact, limit, discovers=False)
        return contact
    if with_helper and subject.entry.get("headersHelper"):
        await run_helper(subject, contact.helper)
    contact = await _over_any_transport(subject, contact, limit)
    if contact.status == 401 and not subject.is_relayed and wants_sign_in(subject, contact):
        contact.oauth = await discovered(subject, contact)
    return contact


async def _over_any_transport(subject: Subject, contact: Contact, limit: float) -> Contact:
    await _converse(subject, subject.transport, contact, limit)
    if contact.startup_ms is None and _may_speak_another(subject, contact):
        for transport in (other for other in _REMOTE_TRANSPORTS if other != subject.transport):
            is_fallback = (subject.transport, transport) == ("http", "sse") and contact.status in FALLBACK_STATUSES
            probe = Contact(contact.helper)
            await _converse(subject, transport, probe, limit if is_fallback else min(limit, _PROBE_SECONDS))
            if is_fallback and probe.status in (401, 403):
                return probe
            if probe.startup_ms is not None:
                contact = probe if is_fallback else contact
                contact.spoken_transport = transport
                break
    return contact


def _may_speak_another(subject: Subject, contact: Contact) -> bool:
    has_websocket_url = subject.entry["url"].lower().startswith("ws")
    return contact.status in _WRONG_TRANSPORT_STATUSES or (has_websocket_url and subject.transport != "ws")


def opened(subject: Subject, transport: str, contact: Contact) -> AbstractAsyncContextManager[Streams]:
    if transport == "stdio":
        return over_stdio(subject, contact)
    return over_websocket(subject, contact) if transport == "ws" else over_http(subject, transport, contact)


async def _converse(subject: Subject, transport: str, contact: Contact, limit: float, discovers: bool = True) -> None:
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

    identity = types.Implementation(name="migrate doctor", version=__version__)
    started = time.monotonic()
    with anyio.move_on_after(limit) as deadline:
        try:
            async with (
                opened(subject, transport, contact) as streams,
                ClientSession(*streams, client_info=identity, middleware=[as_tolerant]) as session,
            ):
                await _greet(session, discovers=discovers and transport in ("stdio", "http"))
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
