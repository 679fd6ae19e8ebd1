"""Opens a connection to a server over stdio, HTTP, SSE or WebSocket."""

import json
import os
import re
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from functools import cache
from typing import Any

import anyio
import httpx2
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.typing import Subprotocol

from migrate.claude.network import AUTHORITY_VARIABLES, proxy_for
from migrate.claude.switches import with_shell_prefix
from migrate.doctor.probe.attempt import MAX_MESSAGE_BYTES, Answer, Attempt
from migrate.doctor.probe.processes import GRACE_SECONDS, exit_code, running
from migrate.doctor.programs import found_command
from migrate.doctor.server import ResolvedServer
from migrate.model.server import argv_of

Streams = tuple[Any, Any]

_MAX_ERROR_BYTES = 2**16
_ERROR_BODY_SECONDS = 1


def open_streams(attempt: Attempt, *, keeps_answers: bool = False) -> AbstractAsyncContextManager[Streams]:
    """To keep an HTTP answer is to cut a long one short, so a relay keeps none."""
    if attempt.transport == "stdio":
        return _over_stdio(attempt)
    if attempt.transport == "ws":
        return _over_websocket(attempt)
    return _over_http(attempt, keeps_answers)


def parse_message(data: str | bytes) -> SessionMessage | None:
    try:
        return SessionMessage(jsonrpc_message_adapter.validate_json(data, by_name=False))
    except ValueError:
        return None


@asynccontextmanager
async def _as_streams(
    incoming: AsyncIterator[SessionMessage], send: Callable[[str], Awaitable[None]]
) -> AsyncIterator[Streams]:
    """Turns a channel of text messages into the pair of streams that the `mcp` package's session takes."""
    to_session, from_server = anyio.create_memory_object_stream[SessionMessage](0)
    to_server, from_session = anyio.create_memory_object_stream[SessionMessage](0)
    gone = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError, ConnectionClosed)

    async def receive() -> None:
        with to_session, suppress(*gone):
            async for message in incoming:
                await to_session.send(message)

    async def transmit() -> None:
        async for outgoing in from_session:
            with suppress(*gone):  # The reading side reports the end.
                await send(outgoing.message.model_dump_json(by_alias=True, exclude_unset=True))

    with from_server, to_server, from_session:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(receive)
            tasks.start_soon(transmit)
            yield from_server, to_server
            tasks.cancel_scope.cancel()


@asynccontextmanager
async def _over_stdio(attempt: Attempt) -> AsyncIterator[Streams]:
    """The `mcp` package's own client hides the exit status, and spares the processes that a server leaves."""
    server = attempt.server
    environment = server.environment
    command, *arguments = with_shell_prefix(argv_of(server.entry), server.inherited)
    attempt.program = found_command(command, server.directory, environment) or ""
    argv = [attempt.program or command, *arguments]
    async with running(argv, server.directory, environment, attempt.stderr) as process:
        assert process.stdin
        stdin = process.stdin
        messages = _messages(process, attempt)
        try:
            async with _as_streams(messages, lambda text: stdin.send(f"{text}\n".encode())) as streams:
                yield streams
        except anyio.get_cancelled_exc_class():
            if not attempt.is_connected:
                attempt.answered_at_end = await _answers_at_end(process, server)
            raise


async def _answers_at_end(process: Process, server: ResolvedServer) -> bool:
    """A program that does not flush its output lets go of it when its input ends and it exits."""
    assert process.stdin
    with anyio.move_on_after(GRACE_SECONDS, shield=True), suppress(OSError, anyio.BrokenResourceError):
        await process.stdin.aclose()
        with suppress(anyio.DelimiterNotFound):
            async for _ in _messages(process, Attempt(server)):
                return True
    return False


async def _messages(process: Process, attempt: Attempt) -> AsyncIterator[SessionMessage]:
    """Whatever else the server prints on stdout goes to `attempt.stray`."""
    assert process.stdout
    stdout = BufferedByteReceiveStream(process.stdout)
    while True:
        line = await _next_line(stdout, process)
        if line is None:
            break
        start = max(line.find(b"{"), 0)
        message = parse_message(line[start:])
        stray = line[:start] if message else line
        if stray.strip():
            attempt.stray.add(stray.strip() + b"\n")
            attempt.stray_joined_a_reply |= message is not None
        if message:
            yield message
        await anyio.lowlevel.checkpoint()  # A flood of output must not hold off the deadline.
    attempt.stray.add(stdout.buffer)
    attempt.exit_code = await exit_code(process)
    attempt.has_exited = attempt.exit_code is not None


async def _next_line(stdout: BufferedByteReceiveStream, process: Process) -> bytes | None:
    """None at the end of the output, or once the server has failed: a child of it may hold the pipe open."""
    with suppress(anyio.IncompleteRead):
        while True:
            with anyio.move_on_after(0.2):
                return await stdout.receive_until(b"\n", MAX_MESSAGE_BYTES)
            if process.returncode:
                break
    return None


@cache
def _ssl_context(authorities: tuple[str, ...], verifies: bool) -> ssl.SSLContext:
    # On Windows OpenSSL reads the system's authorities itself, and so judges the added ones as Claude Code does.
    if os.name == "nt" and verifies:
        context = ssl.create_default_context()
    else:
        context = httpx2.create_ssl_context(verifies, trust_env=False)
    for path in authorities:
        with suppress(OSError, ValueError):  # Claude Code, too, goes on without them.
            context.load_verify_locations(path)
    return context


def _tls(server: ResolvedServer) -> ssl.SSLContext:
    variables = server.inherited
    authorities = tuple(variables[name] for name in AUTHORITY_VARIABLES if variables.get(name))
    return _ssl_context(authorities, variables.get("NODE_TLS_REJECT_UNAUTHORIZED") != "0")


def _proxy(url: str, server: ResolvedServer) -> str | None:
    proxy = proxy_for(url, server.inherited)
    return proxy.url if proxy else None


def client_for(url: str, server: ResolvedServer, headers: dict[str, str]) -> httpx2.AsyncClient:
    """Reaches `url` by the way that Claude Code would, whatever our own environment says."""
    encoded = httpx2.Headers(headers, encoding="latin-1")
    proxy = _proxy(url, server)
    return httpx2.AsyncClient(headers=encoded, timeout=None, verify=_tls(server), proxy=proxy, trust_env=False)


def headers_of(attempt: Attempt) -> dict[str, str]:
    given = attempt.server.entry["headers"] | attempt.helper.headers
    headers = {name: value.strip(" \t\r\n") for name, value in given.items()}
    for name, value in headers.items():
        # The libraries would refuse it too, but quote the value.
        if not re.fullmatch(r"[\t\x20-\x7e\x80-\xff]*", value):
            raise ValueError(f"the header `{name}` holds a character that HTTP cannot carry")
    return headers


async def _keep_answer(response: httpx2.Response, attempt: Attempt) -> None:
    attempt.is_web_page = response.headers.get("content-type", "").startswith("text/html")
    attempt.body = ""
    if response.is_error or attempt.is_web_page:
        attempt.body = await _short_body(response)
    request = response.request.method
    with suppress(ValueError, KeyError, httpx2.RequestNotRead):
        request += " " + json.loads(response.request.content)["method"]
    attempt.answers.append(Answer(request, response.status_code, attempt.body))


async def _short_body(response: httpx2.Response) -> str:
    """The start of a body that may be endless. It is put back, as the `mcp` package reads it too."""
    stream = response.stream
    assert isinstance(stream, httpx2.AsyncByteStream)
    data = b""
    with anyio.move_on_after(_ERROR_BODY_SECONDS), suppress(httpx2.HTTPError):
        async for chunk in stream:
            data += chunk
            if len(data) > _MAX_ERROR_BYTES:
                break
    await stream.aclose()
    response.stream = httpx2.ByteStream(data[:_MAX_ERROR_BYTES])
    try:
        return (await response.aread())[:_MAX_ERROR_BYTES].decode(errors="replace")
    except httpx2.HTTPError:
        return ""


@asynccontextmanager
async def _over_http(attempt: Attempt, keeps_answers: bool) -> AsyncIterator[Streams]:
    transport = attempt.transport  # The relay changes it for the next connection while this one is still closing.

    async def note(response: httpx2.Response) -> None:
        # A streamable server may refuse the optional GET stream, and the closing DELETE.
        if response.request.method == "POST" or transport == "sse":
            attempt.status = response.status_code
            attempt.challenge = response.headers.get("www-authenticate", "")
            attempt.redirect = response.headers.get("location", "")
            if keeps_answers:
                await _keep_answer(response, attempt)
            if transport == "sse" and response.is_error:
                scope.cancel()  # The package only logs a refused message, and would wait for its answer.

    def client(*_: object, **__: object) -> httpx2.AsyncClient:
        made = client_for(url, attempt.server, headers_of(attempt))
        made.event_hooks = {"response": [note]}
        return made

    url = attempt.server.url
    if transport != attempt.server.transport:
        url = _with_scheme(url, "http")
    with anyio.CancelScope() as scope:
        if transport == "sse":
            async with sse_client(url, httpx_client_factory=client, max_sse_event_size=MAX_MESSAGE_BYTES) as streams:
                yield streams
        else:
            async with (
                client() as http,
                streamable_http_client(url, http_client=http, max_sse_event_size=MAX_MESSAGE_BYTES) as streams,
            ):
                yield streams
    if scope.cancelled_caught:
        raise ConnectionError("the server refused a request")


def _with_scheme(url: str, plain: str) -> str:
    scheme, _, rest = url.partition(":")
    if scheme.lower() in ("https", "wss"):
        return f"{plain}s:{rest}"
    return f"{plain}:{rest}"


class _DirectConnect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The headers are for this host alone."""
        return exc


@asynccontextmanager
async def _over_websocket(attempt: Attempt) -> AsyncIterator[Streams]:
    """The `mcp` package has no client for WebSocket."""
    server = attempt.server
    url = _with_scheme(server.url, "ws")
    try:
        socket = await _DirectConnect(
            url,
            subprotocols=[Subprotocol("mcp")],
            additional_headers=headers_of(attempt),
            ssl=_tls(server) if url.startswith("wss") else None,
            proxy=_proxy(url, server),
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=None,
            close_timeout=1,
        )
    except InvalidStatus as error:
        attempt.status = error.response.status_code
        attempt.body = error.response.body[:_MAX_ERROR_BYTES].decode(errors="replace")
        attempt.answers.append(Answer("the WebSocket upgrade", attempt.status, attempt.body))
        attempt.challenge = " ".join(error.response.headers.get_all("www-authenticate"))
        raise

    async def messages() -> AsyncIterator[SessionMessage]:
        async for data in socket:
            message = parse_message(data)
            if message:
                yield message

    try:
        async with _as_streams(messages(), socket.send) as streams:
            yield streams
    finally:
        with anyio.move_on_after(1, shield=True):
            await socket.close()
