"""One attempt to connect to a server, and what was seen during it."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from migrate.claude.entries import authorization
from migrate.doctor.server import ResolvedServer
from migrate.model.node import as_dict
from migrate.model.timers import duration
from migrate.secrets.mask import MASK

# Whom a server's OAuth lets sign in; "other-resource" is metadata that describes another address.
OAuthSupport = Literal["any-client", "known-clients", "other-resource", "none"]

_KEPT_BYTES = 2**16
MAX_MESSAGE_BYTES = 16 * 2**20  # Claude Code's own limit.
_USUAL_PATH = re.compile(r"(?:/(?:mcp|sse|ws|api|v\d+))*/?")
_MARKUP = re.compile(r"<(style|script)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)


class Tail:
    """The end of an output that may be endless."""

    def __init__(self, text: str = "") -> None:
        self._data = b""
        self._is_cut = False
        self.add(text.encode(errors="replace"))

    def add(self, data: bytes) -> None:
        self._is_cut = self._is_cut or len(self._data) + len(data) > _KEPT_BYTES
        self._data = (self._data + data)[-_KEPT_BYTES:]

    @property
    def text(self) -> str:
        data = self._data
        if self._is_cut:
            data = data.partition(b"\n")[2]  # A line that was cut may begin in the middle of a secret.
            if not data.strip():
                return "(a line that is too long to show)"
        return data.decode(errors="replace")


class HelperRun:
    """What came of running a `headersHelper`."""

    def __init__(self) -> None:
        self.headers: dict[str, str] = {}
        self.fault = ""
        self.stderr = Tail()


class Answer(NamedTuple):
    """What an endpoint said to one request."""

    request: str  # "POST initialize"
    status: int
    body: str = ""  # Only that of an error or a web page.


class Attempt:
    """Our own attempt, or one that Claude Code logged. The handshake has `limit_ms`, and so has the tool list."""

    def __init__(self, server: ResolvedServer, limit_ms: int = 0) -> None:
        self.server = server
        self.limit_ms = limit_ms
        self.transport = server.transport  # Another one, where that is tried in place of the entry's.
        self.helper = HelperRun()
        self.startup_ms: int | None = None
        self.is_modern = False  # It speaks the 2026 revision.
        self.offers_tools = False
        self.tools: list[object] | None = None
        self.error: Exception | None = None
        self.error_code: int | None = None  # If `error` is a JSON-RPC error.
        self.timed_out = False

        self.program = ""  # The file that was started, if it was found.
        self.has_exited = False  # By itself.
        self.exit_code: int | None = None
        self.stderr = Tail()
        self.stray = Tail()  # What it printed on stdout that is not MCP.
        self.stray_joined_a_reply = False
        self.answered_at_end = False  # Only once its input was closed.

        self.status: int | None = None  # Of the last HTTP response.
        self.body = ""
        self.is_web_page = False
        self.answers: list[Answer] = []
        self.challenge = ""  # The WWW-Authenticate header.
        self.oauth: OAuthSupport | None = None
        self.redirect = ""
        self.spoken_transport: str | None = None  # One that answers, although the entry names another.

    @property
    def is_connected(self) -> bool:
        return self.startup_ms is not None

    @property
    def is_refused(self) -> bool:
        return self.tools is None and self.status in (401, 403)

    @property
    def wants_sign_in(self) -> bool:
        """Any Authorization header turns OAuth off, and a WebSocket server has none."""
        has_credential = authorization(self.server.entry["headers"] | self.helper.headers)
        return self.is_refused and self.server.transport != "ws" and not has_credential

    @property
    def is_redirected(self) -> bool:
        """Claude Code follows such a redirect. We do not take the headers elsewhere, so we cannot tell how it ends."""
        if self.is_connected or self.server.transport == "ws" or self.server.is_relayed:  # Our relay follows none.
            return False
        if self.server.transport == "sse":
            return self.status in (301, 302, 303, 307, 308)
        return self.status in (307, 308)  # The others would turn its POST into a GET.

    @property
    def tool_names(self) -> tuple[str, ...]:
        """Every name that the server gave, unmasked."""
        names = (as_dict(tool).get("name") for tool in self.tools or ())
        return tuple(name for name in names if isinstance(name, str))

    @property
    def errors(self) -> Iterator[BaseException]:
        """`error`, then what led to it."""
        error: BaseException | None = self.error
        for _ in range(10):
            if not error:
                return
            yield error
            if isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
                continue
            error = error.__cause__ or error.__context__

    @property
    def schema_faults(self) -> list[str]:
        """What the `mcp` package's validation refused in a result. The values are left out, as they may be secret."""
        faults = []
        for fault in getattr(self.error, "errors", list)():
            field = ".".join(map(str, fault["loc"]))
            if fault["type"] == "missing":
                faults.append(f"its answer lacks the required field `{field}`")
            else:
                faults.append(f"its answer has an invalid `{field}`")
        return faults

    @property
    def error_text(self) -> str:
        text = ", and ".join(self.schema_faults) or str(self.error)
        for cause in self.errors:  # The libraries wrap "connection refused" in vaguer words.
            if isinstance(cause, OSError) and cause.strerror:
                text = cause.strerror
                if isinstance(cause, ConnectionRefusedError):  # Windows gives it the number of "invalid argument".
                    text = "Connection refused"
                elif isinstance(cause, ConnectionError) and cause.errno:
                    text = os.strerror(cause.errno)
        # The later lines of a logged validation error quote its input, shortened past recognition.
        return self.readable(text.partition("\n")[0]).rstrip(".:") or type(self.error).__name__

    @property
    def reason(self) -> str:
        """Why the attempt failed, in a few masked words."""
        if self.timed_out:
            return f"no answer within {duration(self.limit_ms)}"
        if self.status and self.status >= 300:
            return f"HTTP {self.status}"
        return self.error_text

    def readable(self, text: str) -> str:
        """An error or an answer as one masked line, without markup or a URL's path, which can be the credential."""
        server = self.server
        text = server.redacted(text)
        if text.lstrip().startswith("<"):
            text = server.redacted(_MARKUP.sub(" ", text))
        text = re.sub(r"""\b(\w++://)(?:\S*@)?([^/\s?"'\[]*)[^\s"']*""", r"\1\2", text)
        with suppress(ValueError):
            path = urlsplit(server.url).path if server.transport != "stdio" else ""
            if not _USUAL_PATH.fullmatch(path):
                text = text.replace(path, f"/{MASK}")
        return server.masked(text)
