"""Stages 3 to 5, from what a connection showed."""

import os
import re
from collections.abc import Iterator

from migrate.claude.entries import host_of
from migrate.claude.names import tool_rejection
from migrate.claude.timers import STARTUP
from migrate.doctor.probe.contact import Contact
from migrate.doctor.stages import authentication, last_words, reaching, restrictions
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Obstacle
from migrate.model.node import as_dict
from migrate.model.timers import duration

_SLOW_SHARE = 0.5


def is_redirected(subject: Subject, contact: Contact) -> bool:
    """Claude Code follows such a redirect. We do not take the headers elsewhere, so we cannot tell how it ends."""
    kept_method = (301, 302, 303, 307, 308) if subject.transport == "sse" else (307, 308)
    return contact.startup_ms is None and subject.transport != "ws" and contact.status in kept_method


def listed_tools(contact: Contact) -> tuple[str, ...]:
    """Every name that the server gave, unmasked."""
    names = (as_dict(tool).get("name") for tool in contact.tools or ())
    return tuple(name for name in names if isinstance(name, str))


def usable_tools(subject: Subject, contact: Contact) -> tuple[list[str], list[Obstacle]]:
    names, obstacles = [], []
    for tool in contact.tools or ():
        name = str(as_dict(tool).get("name", ""))
        if reason := tool_rejection(subject.name, tool):
            message = subject.redacted.line(f"Claude Code leaves out the tool `{name}`, as {reason}.")
            obstacles.append(Obstacle("no tools", "rejected-tool", message, "Correct that tool in the server."))
        else:
            names.append(subject.redacted(name))
    return names, [obstacle._replace(fatal=not names) for obstacle in obstacles]


def observed(subject: Subject, contact: Contact, limit_ms: int) -> Iterator[Obstacle]:
    is_connected = contact.startup_ms is not None
    if contact.helper.fault:
        message = f"Its `headersHelper` {contact.helper.fault}, so Claude Code connects without those headers."
        step = "Make the helper print its headers as one JSON object."
        if subject.definition.scope in ("project", "plugin"):
            step += " From a project or a plugin it runs without variables named like a credential."
        output, position = subject.redacted.tail(contact.helper.stderr.text), subject.position("headersHelper")
        yield Obstacle("authentication", "helper-failed", message, step, position, not is_connected, output=output)
    if contact.tools is None and contact.status in (401, 403):
        yield authentication.refusal(subject, contact)
    elif is_redirected(subject, contact):
        host = subject.redacted.line(host_of(contact.redirect)) or "another address"
        message = f"The server redirects to {host}. Claude Code follows; doctor sends no header to a second origin."
        yield Obstacle(
            "will not start", "redirect", message, "Put the final address in `url`.", subject.position("url"), False
        )
    elif not is_connected:
        cause, message, step = _failure(subject, contact, limit_ms)
        output = subject.redacted.tail(contact.stderr.text)
        yield Obstacle("will not start", cause, message, step, subject.position(), output=output)
    elif not contact.tools:
        yield _without_tools(subject, contact, limit_ms)
    yield from restrictions.new_tools(subject, listed_tools(contact))
    if is_connected and contact.spoken_transport:
        message = "The endpoint speaks sse, which Claude Code tries only after http has failed."
        step, position = 'Set "type": "sse".', subject.position("type")
        yield Obstacle("will not start", "wrong-transport", message, step, position, fatal=False)
    if contact.startup_ms and contact.startup_ms > limit_ms * _SLOW_SHARE:
        took = duration(round(contact.startup_ms, -2))
        message = f"Start-up took {took} of the {duration(limit_ms)} that {STARTUP} allows."
        yield Obstacle("will not start", "slow-start", message, _more_time(limit_ms), fatal=False)
    if stray := subject.redacted.tail(contact.stray.text):
        effect = "Claude Code loses the reply that shares its line" if contact.stray_joined_a_reply else "it is skipped"
        message = f"The server prints text that is not MCP on stdout; {effect}."
        yield Obstacle("will not start", "stray-output", message, "Make it log to stderr.", fatal=False, output=stray)


def _more_time(limit_ms: int) -> str:
    return f"Start Claude Code with {STARTUP}={limit_ms * 2}."


def _failure(subject: Subject, contact: Contact, limit_ms: int) -> tuple[str, str, str]:
    if spoken := contact.spoken_transport:
        message = f"The endpoint speaks {spoken}, not {subject.transport}, and Claude Code does not try that."
        has_wrong_scheme = spoken != "ws" and subject.entry["url"].lower().startswith("ws")
        return (
            "wrong-transport",
            message,
            f'Set "type": "{spoken}"{", and an http(s) URL" if has_wrong_scheme else ""}.',
        )
    if (code := contact.exit_code) is not None:
        ending = f"is killed by signal {-code}" if code < 0 else f"exits with status {code}"
        if lack := last_words.explained(subject, contact.stderr.text):
            return "exited", f"The server {ending}, as it lacks {lack[0]}.", lack[1]
        hint = (
            "Fix what it reports."
            if contact.stderr.text.strip()
            else "Check that this command runs an MCP server on stdio."
        )
        return "exited", f"The server {ending} before the handshake.", hint
    reason = _reason(subject, contact, limit_ms)
    if explained := reaching.failure(subject, contact, reason):
        return explained
    if contact.status and contact.status >= 300:
        step = "Try again later, or tell whoever runs it." if contact.status >= 500 else "Check the path in `url`."
        return "http-error", f"The server answers HTTP {contact.status}.", step
    if contact.timed_out:
        message = f"No answer to the handshake within {duration(limit_ms)}, the limit that {STARTUP} sets."
        return (
            "timeout",
            message,
            f"{_more_time(limit_ms)} If that does not help, check that it speaks MCP over {subject.transport}.",
        )
    if subject.transport == "stdio" and isinstance(contact.error, OSError):
        return "cannot-run", f"The command cannot be run: {reason}.", "Check `command`, and a script's `#!` line."
    if subject.transport != "stdio" and contact.status is None:
        return (
            "unreachable",
            f"The connection fails: {reason}.",
            "Check that the server is running, then `url` and `headers`.",
        )
    return "handshake-failed", f"The handshake fails: {reason}.", f"Check that it speaks MCP over {subject.transport}."


def _without_tools(subject: Subject, contact: Contact, limit_ms: int) -> Obstacle:
    step = "Choose Reconnect in /mcp. If it stays empty, check the server's own settings and log."
    output = subject.redacted.tail(contact.stderr.text)
    if contact.tools is None:
        reason = _reason(subject, contact, limit_ms)
        return Obstacle(
            "no tools", "listing-failed", f"It connects, but listing its tools fails: {reason}.", step, output=output
        )
    if contact.offers_tools:
        return Obstacle("no tools", "no-tools", "It connects and announces tools, but lists none.", step, output=output)
    step = "Nothing, if it is meant to offer only prompts or resources."
    return Obstacle("no tools", "no-tools-offered", "It connects, and announces no tools.", step, fatal=False)


def _reason(subject: Subject, contact: Contact, limit_ms: int) -> str:
    if contact.timed_out:
        return f"no answer within {duration(limit_ms)}"
    if contact.status and contact.status >= 300:
        return f"HTTP {contact.status}"
    error = contact.error
    text = str(error)
    for cause in contact.errors:  # The libraries wrap "connection refused" in vaguer words.
        if isinstance(cause, OSError) and cause.strerror:
            text = os.strerror(cause.errno) if isinstance(cause, ConnectionError) and cause.errno else cause.strerror
            if isinstance(cause, ConnectionRefusedError):  # Windows gives it the number of "invalid argument".
                text = "Connection refused"
    # A URL's path can be the credential. A validation error quotes its input, shortened past recognition.
    text = re.sub(r"\b(\w++://)(?:\S*@)?([^/\s?]*)\S*", r"\1\2", text.partition("\n")[0])
    return subject.redacted.line(text).rstrip(".") or type(error).__name__
