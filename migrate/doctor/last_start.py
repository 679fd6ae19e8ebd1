"""Adds what Claude Code logged of a server's last start, and how that start differs from ours.

A logged failure is an error, as it is the last that is known of the server. It is a warning if it was in another
directory, or if there is evidence of a change since. Today's settings then explain nothing of it, so it gets no advice.

A log shows neither a failed tool list nor the body of an HTTP 400. The logs were measured on Linux, and their places on
macOS and Windows come from public reports.
"""

import os
import re
from collections.abc import Iterator
from copy import copy
from pathlib import Path

from migrate.claude import places, switches
from migrate.claude.entries import authorization
from migrate.claude.logs import LoggedStart, Logs, share_logs
from migrate.claude.network import AUTHORITY_VARIABLES
from migrate.claude.variables import STARTUP
from migrate.doctor.changes_since import ChangesSince
from migrate.doctor.evidence import failure, with_evidence
from migrate.doctor.probe.attempt import Attempt, OAuthSupport, Tail
from migrate.doctor.server import ResolvedServer
from migrate.doctor.stages.output import Output
from migrate.model.diagnosis import FAILED_BEFORE, WILL_NOT_START, Diagnosis, LastStart, error_if
from migrate.model.finding import Finding
from migrate.model.text import listed
from migrate.model.timers import duration

_RESTART = (
    "Restart Claude Code from this shell. One that an editor or a desktop starts may have another PATH and other "
    "variables: for that, write the program's full path, and set variables under `env` in your user settings."
)
_TRY_AGAIN = "It may be mended: `migrate doctor --connect` or a restart of Claude Code will tell."
_BEFORE_BODY = "Error POSTing to endpoint: "
_CANNOT_RUN = ("ENOENT", "EACCES", "ENOEXEC", "EPERM", "EINVAL", "ENOTDIR")
_OAUTH_FAULTS: dict[str, OAuthSupport] = {
    "does not support dynamic client registration": "known-clients",
    "Dynamic Client Registration rejected (HTTP 404)": "none",
    "Protected resource ": "other-resource",
}


def _sharing_a_failed_log(server: ResolvedServer, start: LoggedStart, starts: list[LoggedStart]) -> list[str]:
    """The servers that the failure in this log may belong to, if there are several."""
    names = [name for name in server.session.winners() if share_logs(name, server.name)]
    has_failure = any(other.error and other.file == start.file for other in starts)
    if len(names) > 1 and has_failure:
        return names
    return []


def with_last_start(
    diagnosis: Diagnosis, server: ResolvedServer, logs: Logs, ours: Attempt | None, limit_ms: int
) -> Diagnosis:
    """`ours` is our own attempt, if we made one. It is newer than any log, so it decides."""
    starts = [start for start in logs.starts(server.name) if _reads_same_files(start.directory, server)]
    if not starts:
        return diagnosis
    start = _deciding_start(starts, server)
    if names := _sharing_a_failed_log(server, start, starts):
        return _with_shared_log(diagnosis, server, names, ours)

    directory = server.masked(start.directory)
    diagnosis = diagnosis._replace(last_start=LastStart(start.time, directory, connected=not start.error))
    if not start.error and (not ours or ours.is_connected):
        return diagnosis

    logged = _as_attempt(start, server, limit_ms)
    since = ChangesSince(start, logged, server)
    differences = list(_other_directory(start, starts[0], server))
    changes = list(since.evident())
    if ours or logged.timed_out:
        changes += _other_limit(start, limit_ms, only_if_raised=not ours)
    differences += changes
    if ours and not ours.is_connected:
        line = since.output.error_line
        if line and line != server.redacted.strictly(Output(ours).error_line):
            differences.append(f"There it printed another error: {line.strip()}")
    elif ours:
        step = "Restart Claude Code, or choose Reconnect in /mcp."
        finding = _past_failure(since, "It connects now, but not at Claude Code's last start.", step)
        diagnosis = with_evidence(diagnosis, [finding], is_working=True)
    elif not changes:
        diagnosis = _with_logged_failure(diagnosis, logged, is_certain=not differences)
        differences += since.possible()
    elif not diagnosis.fault:
        finding = _past_failure(since, "That failure may no longer hold.", _TRY_AGAIN)
        diagnosis = with_evidence(diagnosis, [finding._replace(status=FAILED_BEFORE)], is_working=False)
    sentence = f"Claude Code's last start, on {start.time:%Y-%m-%d at %H:%M:%S %z}, {_outcome(since, diagnosis)}."
    return diagnosis._replace(evidence=(*diagnosis.evidence, sentence, *differences))


def _deciding_start(starts: list[LoggedStart], server: ResolvedServer) -> LoggedStart:
    """The newest, except that a success in another directory does not disprove a failure in this one."""
    here = [start for start in starts if start.directory == server.directory]
    if here and here[0].error:
        return here[0]
    return starts[0]


def _other_limit(start: LoggedStart, limit_ms: int, *, only_if_raised: bool) -> Iterator[str]:
    if not start.limit_ms or start.limit_ms == limit_ms or (only_if_raised and start.limit_ms > limit_ms):
        return
    yield f"Its {STARTUP} was {duration(start.limit_ms)}, and here it is {duration(limit_ms)}."


def _with_shared_log(diagnosis: Diagnosis, server: ResolvedServer, names: list[str], ours: Attempt | None) -> Diagnosis:
    if ours:
        return diagnosis
    message = f"Claude Code keeps one log for {listed(names)}. It shows a failed start, but not whose."
    step = "Run `migrate doctor --connect`, which tries each."
    finding = WILL_NOT_START.warning("shared-log", message, step, server.position())
    return with_evidence(diagnosis, [finding], is_working=False)


def _past_failure(since: ChangesSince, opening: str, step: str) -> Finding:
    """Only what the log says, with no cause drawn from it."""
    words = since.output.error_line.strip().rstrip(".") or since.logged.error_text
    if any(since.in_shell()):
        step = _RESTART
    finding = WILL_NOT_START.warning("failed-before", f"{opening} Then: {words}.", step, since.server.position())
    return finding._replace(output=since.output.excerpt)


def _with_logged_failure(diagnosis: Diagnosis, logged: Attempt, *, is_certain: bool) -> Diagnosis:
    finding = failure(logged)
    if finding.rule == "signed-in":
        return with_evidence(diagnosis, [finding], is_working=True)
    if finding.rule == "timeout" and logged.transport == "stdio":
        step = f"The log lacks its stdout, which `migrate doctor --connect` reads. {finding.remedy}"
        finding = finding._replace(remedy=step)
    finding = error_if(finding.is_error and is_certain, finding)._replace(status=FAILED_BEFORE)
    return with_evidence(diagnosis, [finding], is_working=False)


def _as_logged(start: LoggedStart, server: ResolvedServer) -> ResolvedServer:
    """The server without those of today's variables that would be blamed for a start which may not have had them."""
    unlogged = [switches.SHELL_PREFIX, switches.NEGOTIATION]
    unlogged += [name for name in server.inherited if name.lower().endswith("_proxy")]
    # One that names no file is at fault today as well.
    unlogged += [name for name in AUTHORITY_VARIABLES if os.path.isfile(server.inherited.get(name, ""))]
    then = copy(server)
    then.inherited = {name: value for name, value in server.inherited.items() if name not in unlogged}
    then.inherited |= start.proxies or {}
    return then


def _outcome(since: ChangesSince, diagnosis: Diagnosis) -> str:
    """Claude Code's own words are left out where a finding quotes them."""
    if not since.start.error:
        return "connected"
    words = since.logged.error_text
    if any(words in finding.message for finding in diagnosis.findings):
        return "failed"
    return f"failed: {words}"


def _reads_same_files(directory: Path, server: ResolvedServer) -> bool:
    """A project inside this one may have another server of the same name."""
    for folder in (directory, *directory.parents):
        if server.directory.is_relative_to(folder):
            return True
        if os.path.exists(folder / places.PROJECT_FILE) or os.path.exists(folder / ".git"):
            return False
    return False


def _as_attempt(start: LoggedStart, server: ResolvedServer, limit_ms: int) -> Attempt:
    """A logged failure in the form of our own, so that the same advice follows from both."""
    attempt = Attempt(_as_logged(start, server), start.limit_ms or limit_ms)
    # The server may have printed a secret that it no longer gets, and that we therefore do not know.
    attempt.stderr = Tail(server.redacted.strictly(Tail(start.stderr).text))
    error = server.redacted.strictly(start.error.rpartition(_BEFORE_BODY)[2]) or start.code
    attempt.error = OSError(error) if start.code in _CANNOT_RUN else RuntimeError(error)
    if re.fullmatch(r"-\d{1,9}", start.code):
        attempt.error_code = int(start.code)
    attempt.timed_out = start.code == "CONNECT_TIMEOUT" or "connection timed out after" in start.error
    attempt.has_exited = server.is_program and start.error.endswith("Connection closed")
    if server.is_program:
        return attempt
    status = re.fullmatch(r"([3-5]\d\d)", start.code) or re.search(r"Expected 101 status code: (\d{3})", start.error)
    if status:
        attempt.status = int(status[1])
        if start.error.partition(_BEFORE_BODY)[2]:
            attempt.body = error
    attempt.is_web_page = "Unexpected content type: text" in start.error
    for words, support in _OAUTH_FAULTS.items():
        if words in start.error:
            attempt.status = 401
            attempt.oauth = support
    if "headersHelper" in start.error and not authorization(server.entry["headers"]):
        attempt.helper.headers = {"Authorization": ""}
    return attempt


def _other_directory(start: LoggedStart, newest: LoggedStart, server: ResolvedServer) -> Iterator[str]:
    if start.directory != server.directory:
        yield f"That was in {server.masked(start.directory)}, not in this directory."
    if start.error and not newest.error:
        yield f"It has connected since, in {server.masked(newest.directory)}."
