"""What was seen while connecting to one server."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

# Whom a server's OAuth lets sign in; "other-resource" is metadata that describes another address.
OAuthSupport = Literal["any-client", "known-clients", "other-resource", "none"]

_KEPT_BYTES = 2**16
MAX_MESSAGE_BYTES = 16 * 2**20  # Claude Code's own limit.


class Tail:
    """The end of an output that may be endless."""

    def __init__(self) -> None:
        self._data = b""
        self._is_cut = False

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
    def __init__(self) -> None:
        self.headers: dict[str, str] = {}
        self.fault = ""
        self.stderr = Tail()


class Answer(NamedTuple):
    """What an endpoint said to one request."""

    request: str  # "POST initialize"
    status: int
    body: str = ""  # Only that of an error or a web page.


class Contact:
    def __init__(self, helper: HelperRun) -> None:
        self.helper = helper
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
        self.stray = Tail()
        self.stray_joined_a_reply = False
        self.answered_at_end = False  # Only once its input was closed.

        self.status: int | None = None  # Of the last HTTP response.
        self.body = ""
        self.is_web_page = False
        self.answers: list[Answer] = []
        self.challenge = ""
        self.oauth: OAuthSupport | None = None
        self.redirect = ""
        self.spoken_transport: str | None = None

    @property
    def is_connected(self) -> bool:
        return self.startup_ms is not None

    @property
    def is_refused(self) -> bool:
        return self.tools is None and self.status in (401, 403)

    @property
    def errors(self) -> Iterator[BaseException]:
        """`error`, then what led to it."""
        error: BaseException | None = self.error
        for _ in range(10):
            if not error:
                return
            yield error
            error = _cause(error)


def _cause(error: BaseException) -> BaseException | None:
    if isinstance(error, ExceptionGroup):
        first: BaseException = error.exceptions[0]
        return first
    return error.__cause__ or error.__context__
