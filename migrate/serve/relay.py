"""Carries messages between Claude Code, on our standard streams, and a remote server."""

import asyncio
import logging
import os
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO, NoReturn

import anyio
import httpx2
from mcp.shared import inbound
from mcp.shared.exceptions import SessionNotFoundError
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp.types import (
    CONNECTION_CLOSED,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    PROTOCOL_VERSION_META_KEY,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
    RequestId,
)

from migrate.claude.expansion import Expansion
from migrate.doctor.probe.attempt import Attempt
from migrate.doctor.probe.credentials import run_helper
from migrate.doctor.probe.handshake import FALLBACK_STATUSES
from migrate.doctor.probe.transports import open_streams, parse_message
from migrate.doctor.server import PrivateValues, ResolvedServer, ServerResolver
from migrate.model.node import as_dict
from migrate.model.source import RefusedError
from migrate.model.text import printable
from migrate.workspace.session import Definition, Session

_LAST_ANSWERS_SECONDS = 5
_OUR_INITIALIZE = "migrate-relay"  # The id of an `initialize` that Claude Code does not wait for.
_NO_OAUTH = "The value may be wrong. A relay cannot sign in by OAuth. To see more, run: migrate doctor --connect"


def relay(session: Session, definition: Definition, expansion: Expansion, values: dict[str, str]) -> NoReturn:
    server = ResolvedServer(ServerResolver(session), definition, expansion, PrivateValues(values))
    logging.disable()  # The libraries log URLs and raw messages.
    try:
        anyio.run(_Relay(server).serve)
    except Exception as error:
        raise RefusedError(_failure(error)) from None
    sys.exit(0)


def _failure(error: BaseException) -> str:
    """A library's own text may quote a piece of a value, cut or encoded so that no mask finds it."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.InvalidURL):
        return "Its URL is not valid once filled in. In a password, write `#` as %23, `/` as %2F and `?` as %3F."
    return f"The connection failed ({type(error).__name__}). To see why, run: migrate doctor --connect"


class _Relay:
    """A connection is opened again to fall back to SSE, and when the server has forgotten its session."""

    def __init__(self, server: ResolvedServer) -> None:
        self.server = server
        self.attempt = Attempt(server)
        self.from_claude: asyncio.Queue[JSONRPCMessage | None] = asyncio.Queue()
        self.to_repeat: list[JSONRPCMessage | None] = []
        self.waiting: dict[RequestId, JSONRPCRequest] = {}
        self.initialize: JSONRPCRequest | None = None
        self.version = ""
        self.last_repeated: RequestId | None = None
        self.tool_schemas: dict[str, Any] = {}
        self.is_done = False

    async def serve(self) -> None:
        # The thread reads a copy. On Windows, a waiting read of standard input holds up all else that touches it.
        lines = open(os.dup(0), "rb")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._read_input, args=(lines, asyncio.get_running_loop()), daemon=True).start()
        while not self.is_done:
            if self.server.entry.get("headersHelper") and self.server.may_run_helper:
                await run_helper(self.attempt)
            try:
                await self._connect()
            except Exception:
                self._warn_if_refused()
                raise

    def _read_input(self, lines: BinaryIO, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The loop is closed once the connection has failed.
            for line in lines:
                if received := parse_message(line):
                    loop.call_soon_threadsafe(self.from_claude.put_nowait, received.message)
            loop.call_soon_threadsafe(self.from_claude.put_nowait, None)

    async def _connect(self) -> None:
        async with (
            open_streams(self.attempt) as (from_server, to_server),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(self._send_all, to_server, tasks.cancel_scope)
            async for received in from_server:
                if isinstance(received, Exception):
                    continue  # Only a message that the `mcp` package could not read.
                if self._needs_new_connection(received):
                    tasks.cancel_scope.cancel()
                    return
                self._pass_on(received)
            raise ConnectionError("the server closed it")

    async def _next_to_send(self) -> JSONRPCMessage | None:
        """None once Claude Code has closed our input."""
        if not self.to_repeat:
            message = await self.from_claude.get()
            self.to_repeat.append(message)
        # A task that was about to wake runs on after its connection is given up, and must leave this to the next one.
        await anyio.lowlevel.checkpoint_if_cancelled()
        return self.to_repeat.pop(0)

    async def _send_all(self, to_server: Any, connection: anyio.CancelScope) -> None:
        while message := await self._next_to_send():
            if isinstance(message, JSONRPCRequest):
                if message.method == "server/discover" and self.attempt.transport != "http":
                    _answer_with_error(message.id, METHOD_NOT_FOUND, "Method not found")
                    continue
                self.waiting[message.id] = message
            await to_server.send(SessionMessage(message, ClientMessageMetadata(headers=self._headers(message))))
            if isinstance(message, JSONRPCRequest) and message.method == "initialize":
                await self._all_answered()  # What follows needs the session and the version that were agreed.
        self.is_done = True
        with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
            await self._all_answered()
        connection.cancel()

    async def _all_answered(self) -> None:
        while any(request.method != "server/discover" for request in self.waiting.values()):
            await anyio.sleep(0.005)

    def _headers(self, message: JSONRPCMessage) -> dict[str, str]:
        """What a client on HTTP says in headers, and one on standard input does not."""
        params = as_dict(getattr(message, "params", None))
        version = as_dict(params.get("_meta")).get(PROTOCOL_VERSION_META_KEY)
        if not isinstance(version, str) or not isinstance(message, JSONRPCRequest | JSONRPCNotification):
            if not self.version:
                return {}
            return {inbound.MCP_PROTOCOL_VERSION_HEADER: self.version}
        # From the 2026 revision on, each request names its version, and is routed by its headers.
        headers = {inbound.MCP_PROTOCOL_VERSION_HEADER: version, inbound.MCP_METHOD_HEADER: message.method}
        name = params.get(inbound.NAME_BEARING_METHODS.get(message.method, ""))
        if isinstance(name, str):
            headers[inbound.MCP_NAME_HEADER] = inbound.encode_header_value(name)
        if message.method == "tools/call" and name in self.tool_schemas:
            mirrored = inbound.x_mcp_header_map(self.tool_schemas[name])
            headers |= inbound.mcp_param_headers(mirrored, as_dict(params.get("arguments")))
        return headers

    def _needs_new_connection(self, received: SessionMessage) -> bool:
        """Also notes what has to be sent on the new connection."""
        message = received.message
        if not isinstance(message, JSONRPCError) or message.id is None or message.id not in self.waiting:
            return False
        request = self.waiting[message.id]
        is_forgotten = getattr(received.metadata, "error_type", None) is SessionNotFoundError
        if is_forgotten and self.initialize and request.id != self.last_repeated:
            self.last_repeated = request.id
            initialize = self.initialize.model_copy(update={"id": _OUR_INITIALIZE})
            initialized = JSONRPCNotification(jsonrpc="2.0", method="notifications/initialized")
            self.to_repeat = [initialize, initialized, request]
        elif (
            request.method == "initialize"
            and self.attempt.transport == "http"
            and self.attempt.status in FALLBACK_STATUSES
        ):
            self.attempt.transport = "sse"
            self.to_repeat = [request]
        else:
            return False
        # The server may have carried out the others, so they are not sent again.
        for other in self.waiting.keys() - {request.id}:
            _answer_with_error(other, CONNECTION_CLOSED, "The server ended the session")
        self.waiting = {}
        self.version = ""
        return True

    def _pass_on(self, received: SessionMessage) -> None:
        message = received.message
        request = None
        if isinstance(message, JSONRPCResponse | JSONRPCError) and message.id is not None:
            request = self.waiting.pop(message.id, None)
        if isinstance(message, JSONRPCError):
            message.error.message = self._error_text(message.error, getattr(received.metadata, "cause", None))
            self._warn_if_refused()
        elif isinstance(message, JSONRPCResponse) and request:
            self._learn(request, message.result)
        if not request or request.id != _OUR_INITIALIZE:
            _write(message)

    def _error_text(self, error: ErrorData, cause: Exception | None) -> str:
        """The errors that the `mcp` package makes up quote the URL, or a piece of an answer that may repeat it."""
        if self.attempt.status in range(300, 400):
            return f"The server answers HTTP {self.attempt.status}, and that redirect is not followed."
        if error.code == PARSE_ERROR:
            return "A message to or from the server is not valid JSON-RPC."
        if cause:
            return _failure(cause)
        return self.server.redacted(error.message)

    def _learn(self, request: JSONRPCRequest, result: dict[str, Any]) -> None:
        if request.method == "initialize":
            self.initialize = request
            self.version = str(result.get("protocolVersion", ""))
        elif request.method == "tools/list" and isinstance(result.get("tools"), list):
            for tool in map(as_dict, result["tools"]):
                self.tool_schemas[str(tool.get("name"))] = tool.get("inputSchema")

    def _warn_if_refused(self) -> None:
        if self.attempt.status in (401, 403):
            name = printable(self.server.name)
            print(f"migrate: `{name}` answers HTTP {self.attempt.status}. {_NO_OAUTH}", file=sys.stderr, flush=True)


def _answer_with_error(request: RequestId, code: int, text: str) -> None:
    _write(JSONRPCError(jsonrpc="2.0", id=request, error=ErrorData(code=code, message=text)))


def _write(message: JSONRPCMessage) -> None:
    sys.stdout.buffer.write(message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
    sys.stdout.buffer.flush()
