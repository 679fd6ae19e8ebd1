"""Adds what Claude Code logged of a server's last start, and how that start differs from ours.

A logged failure is an error if it was in this directory and the entry's file has not been written since. Otherwise it
is a warning. Claude Code itself rewrites `~/.claude.json`, so the failure of a local or user server is often only that.

A log shows neither a failed tool list nor the body of an HTTP 400. The logs were measured on Linux, and their places on
macOS and Windows come from public reports.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from migrate.claude import places
from migrate.claude.entries import authorization
from migrate.claude.logs import LoggedStart, Logs
from migrate.claude.switches import shell_prefix
from migrate.claude.timers import STARTUP
from migrate.doctor.evidence import error_text, failure, with_evidence
from migrate.doctor.probe.contact import Contact, HelperRun, OAuthSupport
from migrate.doctor.programs import found_command
from migrate.doctor.server import ResolvedServer
from migrate.doctor.stages import authentication
from migrate.doctor.stages.output import Output
from migrate.model.diagnosis import FAILED_BEFORE, WILL_NOT_START, Diagnosis, LastStart, error_if
from migrate.model.finding import Finding
from migrate.model.text import listed, shown
from migrate.model.timers import duration

_RESTART = (
    "Restart Claude Code from this shell. One that an editor or a desktop starts may have another PATH and other "
    "variables: for that, write the program's full path, and set variables under `env` in your user settings."
)
_BEFORE_BODY = "Error POSTing to endpoint: "
_CANNOT_RUN = ("ENOENT", "EACCES", "ENOEXEC", "EPERM", "EINVAL", "ENOTDIR")
_OAUTH_FAULTS: dict[str, OAuthSupport] = {
    "does not support dynamic client registration": "known-clients",
    "Dynamic Client Registration rejected (HTTP 404)": "none",
    "Protected resource ": "other-resource",
}


def with_last_start(
    diagnosis: Diagnosis, server: ResolvedServer, logs: Logs, ours: Contact | None, limit_ms: int
) -> Diagnosis:
    """`ours` is our own attempt, if we made one. It is newer than any log, so it decides."""
    starts = [start for start in logs.last_starts(server.name) if _reads_same_files(start.directory, server)]
    if not starts:
        return diagnosis
    # A success in another directory does not disprove a failure in this one.
    start = next((start for start in starts if start.error and start.directory == server.directory), starts[0])
    theirs = _as_contact(start, server)
    directory = server.redacted.line(str(start.directory))
    diagnosis = diagnosis._replace(last_start=LastStart(start.time, directory, connected=not start.error))
    if not start.error and (not ours or ours.is_connected):
        return diagnosis

    doubts = [*_other_circumstances(start, starts[0], server), *_other_shell(start, theirs, server)]
    if not ours:
        diagnosis = _with_logged_failure(diagnosis, start, theirs, server, limit_ms, is_certain=not doubts)
    else:
        doubts += _differences(start, theirs, ours, server, limit_ms)
        if start.error and ours.is_connected:
            cause = _cause(start, theirs, server, limit_ms)
            message = f"It connects now, but not at Claude Code's last start. Then: {cause.message}"
            finding = WILL_NOT_START.warning("failed-before", message, _RESTART)._replace(output=cause.output)
            diagnosis = with_evidence(diagnosis, [finding], is_working=True)
    outcome = _outcome(start, theirs, server, diagnosis)
    sentence = f"Claude Code's last start, on {start.time:%Y-%m-%d at %H:%M:%S %z}, {outcome}."
    return diagnosis._replace(evidence=(*diagnosis.evidence, sentence, *doubts))


def _with_logged_failure(
    diagnosis: Diagnosis,
    start: LoggedStart,
    theirs: Contact,
    server: ResolvedServer,
    limit_ms: int,
    *,
    is_certain: bool,
) -> Diagnosis:
    finding = _cause(start, theirs, server, limit_ms)
    if finding.rule == "signed-in":
        return with_evidence(diagnosis, [finding], is_working=True)
    if any(_other_shell(start, theirs, server)):
        finding = finding._replace(remedy=_RESTART)
    finding = error_if(finding.is_error and is_certain, finding)._replace(status=FAILED_BEFORE)
    return with_evidence(diagnosis, [finding], is_working=False)


def _outcome(start: LoggedStart, theirs: Contact, server: ResolvedServer, diagnosis: Diagnosis) -> str:
    """Claude Code's own words are left out where a finding quotes them."""
    if not start.error:
        return "connected"
    words = error_text(server, theirs)
    if any(words.removeprefix(_BEFORE_BODY) in finding.message for finding in diagnosis.findings):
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


def _as_contact(start: LoggedStart, server: ResolvedServer) -> Contact:
    """A logged failure in the form of our own, so that the same advice follows from both."""
    contact = Contact(HelperRun())
    contact.stderr.add(start.stderr.encode(errors="replace"))
    contact.error = OSError(start.error) if start.code in _CANNOT_RUN else RuntimeError(start.error)
    contact.timed_out = start.code == "CONNECT_TIMEOUT" or "connection timed out after" in start.error
    is_program = server.transport == "stdio" or server.is_relayed
    contact.has_exited = is_program and start.error.endswith("Connection closed")
    if is_program:
        return contact
    status = re.fullmatch(r"([3-5]\d\d)", start.code) or re.search(r"Expected 101 status code: (\d{3})", start.error)
    if status:
        contact.status = int(status[1])
        contact.body = start.error.partition(_BEFORE_BODY)[2]
    contact.is_web_page = "Unexpected content type: text" in start.error
    for words, support in _OAUTH_FAULTS.items():
        if words in start.error:
            contact.status = 401
            contact.oauth = support
    if "headersHelper" in start.error and not authorization(server.entry["headers"]):
        contact.helper.headers = {"Authorization": ""}
    return contact


def _cause(start: LoggedStart, contact: Contact, server: ResolvedServer, limit_ms: int) -> Finding:
    if contact.is_refused:
        return authentication.refusal(server, contact)
    return failure(server, contact, start.limit_ms or limit_ms)


def _other_circumstances(start: LoggedStart, newest: LoggedStart, server: ResolvedServer) -> Iterator[str]:
    """Why a start from here and now may go otherwise."""
    if start.directory != server.directory:
        yield f"That was in {server.redacted.line(str(start.directory))}, not in this directory."
    if start.error and not newest.error:
        yield f"It has connected since, in {server.redacted.line(str(newest.directory))}."
    pointer = server.session.pointer_to(server.definition)
    paths = [definition.source.path for definition in (server.definition, pointer) if definition]
    for path in paths:
        with suppress(OSError):
            if os.path.getmtime(path) <= start.time.timestamp():
                continue
            if places.is_state_file(path):
                yield f"{shown(path)} has been written since, by an edit or by Claude Code itself."
            else:
                yield f"That is older than the last edit of {shown(path)}."
            return


def _other_shell(start: LoggedStart, theirs: Contact, server: ResolvedServer) -> Iterator[str]:
    """What that start lacked, and this shell has."""
    if server.transport != "stdio":
        return
    if start.error.startswith("Executable not found") and not shell_prefix(server.inherited):
        command = server.entry["command"]
        found = found_command(command, server.directory, server.environment)
        if found and f'"{command}"' in start.error:
            yield f"Its PATH lacked the program, which this shell finds at `{server.redacted.line(found)}`."
    names = Output(server, theirs).lacking_variables
    given = [name for name in names if server.environment.get(name) and name not in server.entry["env"]]
    if given:
        yield f"There the server lacked {listed(given)}, which it gets from this shell."


def _differences(
    start: LoggedStart, theirs: Contact, ours: Contact, server: ResolvedServer, limit_ms: int
) -> Iterator[str]:
    """What else the log shows to have been otherwise than in our attempt."""
    if start.limit_ms and start.limit_ms != limit_ms:
        yield f"Its {STARTUP} was {duration(start.limit_ms)}, and here it is {duration(limit_ms)}."
    output = Output(server, theirs)
    if not ours.is_connected and output.error_line not in ("", Output(server, ours).error_line):
        yield f"There it printed another error: {output.error_line.strip()}"
