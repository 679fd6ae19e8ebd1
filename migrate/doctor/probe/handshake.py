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
from migrate.doctor.probe.attempt import Attempt
from migrate.doctor.probe.credentials import discover_oauth, run_helper
from migrate.doctor.probe.processes import run_tasks
from migrate.doctor.probe.transports import open_streams
from migrate.doctor.server import ResolvedServer
from migrate.model.diagnosis import Progress

# More programs at once would slow each other's start-up, which is being measured.
_PROGRAMS_AT_ONCE = 8
_ENDPOINTS_AT_ONCE = 32
_OTHER_TRANSPORT_MS = 3000
_DISCOVERY_SECONDS = 3
_CLOSING_SECONDS = 2
_REMOTE_TRANSPORTS = ("http", "sse", "ws")
# On these answers to its first request, Claude Code tries an `http` entry again over SSE. It has no other fallback.
FALLBACK_STATUSES = (400, 404, 405, 406, 415)
# With 200 the endpoint has opened a stream of the other kind.
_WRONG_TRANSPORT_STATUSES = (200, 426, *FALLBACK_STATUSES)


def contact_all(
    servers: Sequence[ResolvedServer], limit_ms: int, progress: Progress, *, are_approved: bool
) -> dict[str, Attempt]:
    """Contacts servers side by side, and winds them all down on a signal. Approved ones may run their helper."""
    attempts: dict[str, Attempt] = {}
    waiting = [server.name for server in servers]

    async def contact_one(server: ResolvedServer, slots: anyio.Semaphore) -> None:
        async with slots:
            if server.transport == "stdio":
                attempts[server.name] = await _contact_program(server, limit_ms)
            else:
                attempts[server.name] = await _contact_endpoint(server, limit_ms, is_approved=are_approved)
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
    return attempts


async def _contact_program(server: ResolvedServer, limit_ms: int) -> Attempt:
    attempt = Attempt(server, limit_ms)
    await _connect(attempt)
    if not attempt.is_connected and attempt.has_exited and not skips_discovery(server.inherited):
        # An older server may die of a request that it does not know. Claude Code, too, starts it again.
        attempt = Attempt(server, limit_ms)
        await _connect(attempt, discovers=False)
    return attempt


async def _contact_endpoint(server: ResolvedServer, limit_ms: int, *, is_approved: bool) -> Attempt:
    attempt = Attempt(server, limit_ms)
    if server.entry.get("headersHelper") and (is_approved or server.may_run_helper):
        await run_helper(attempt)
    await _connect(attempt)
    has_websocket_url = server.url.lower().startswith("ws")
    may_speak_another = attempt.status in _WRONG_TRANSPORT_STATUSES or (has_websocket_url and server.transport != "ws")
    if not attempt.is_connected and may_speak_another:
        attempt = await _try_other_transports(attempt)
    if attempt.status == 401 and not server.is_relayed and attempt.wants_sign_in:
        attempt.oauth = await discover_oauth(attempt)
    return attempt


async def _try_other_transports(failed: Attempt) -> Attempt:
    """Claude Code's own fallback replaces the failed attempt. Any other transport that answers only explains it."""
    for transport in _REMOTE_TRANSPORTS:
        if transport == failed.transport:
            continue
        is_fallback = failed.transport == "http" and transport == "sse" and failed.status in FALLBACK_STATUSES
        other = Attempt(failed.server, failed.limit_ms)
        other.transport = transport
        other.helper = failed.helper
        if is_fallback:
            other.answers = failed.answers  # Either attempt then reports the answers to both.
        else:
            other.limit_ms = min(failed.limit_ms, _OTHER_TRANSPORT_MS)
        await _connect(other)
        if is_fallback and other.status in (401, 403):
            return other
        if other.is_connected:
            attempt = other if is_fallback else failed
            attempt.spoken_transport = transport
            return attempt
    return failed


async def _connect(attempt: Attempt, *, discovers: bool = True) -> None:
    """Does the handshake and lists the tools, and notes in `attempt` how far that got."""
    server = attempt.server
    limit = attempt.limit_ms / 1000
    listed: list[object] = []

    async def as_claude_code_would(message: Any, call_next: Any) -> Any:
        """The `mcp` package is stricter than Claude Code: it would refuse a whole list of tools for one that is bad."""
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

    discovers = discovers and attempt.transport in ("stdio", "http") and not skips_discovery(server.inherited)
    identity = types.Implementation(name="migrate doctor", version=__version__)
    started = time.monotonic()
    with anyio.move_on_after(limit) as deadline:
        try:
            async with (
                open_streams(attempt, keeps_answers=True) as streams,
                # The callbacks announce Claude Code's two capabilities, which some servers insist on.
                ClientSession(
                    *streams,
                    client_info=identity,
                    middleware=[as_claude_code_would],
                    list_roots_callback=list_roots,
                    elicitation_callback=decline,
                ) as session,
            ):
                await _handshake(session, discovers=discovers)
                attempt.is_modern = (session.protocol_version or "") >= "2026"
                attempt.startup_ms = round((time.monotonic() - started) * 1000)
                deadline.deadline = anyio.current_time() + limit
                attempt.offers_tools = bool(session.server_capabilities and session.server_capabilities.tools)
                if attempt.offers_tools:
                    await _list_tools(session)
                attempt.tools = listed
                deadline.deadline = anyio.current_time() + _CLOSING_SECONDS
        except Exception as error:  # Whatever a server provokes is a result, and must not end the others' runs.
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            attempt.error = error
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
                attempt.error_code = error.code
    attempt.timed_out = deadline.cancelled_caught and attempt.error is None


async def _handshake(session: ClientSession, *, discovers: bool) -> None:
    """As Claude Code does: `server/discover` of the 2026 revision, which has no `initialize`, and then `initialize`."""
    mismatch = None
    with anyio.move_on_after(_DISCOVERY_SECONDS) as discovery_deadline:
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
        if not discovery_deadline.cancelled_caught:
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
