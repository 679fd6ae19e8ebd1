"""Weighs what really happened to a server against what its files let us expect, for stages 3 to 5."""

import os
import re
from collections.abc import Iterable, Iterator

from migrate.claude.entries import host_of
from migrate.claude.names import tool_rejection
from migrate.claude.timers import STARTUP
from migrate.doctor.probe.contact import Contact
from migrate.doctor.server import ResolvedServer
from migrate.doctor.stages import authentication, network, restrictions
from migrate.doctor.stages.startup import StdioCommand
from migrate.model import rule_name
from migrate.model.diagnosis import (
    AUTHENTICATION,
    NO_TOOLS,
    STAGES,
    WILL_NOT_START,
    Diagnosis,
    as_warning,
    error_if,
    located,
)
from migrate.model.finding import Finding
from migrate.model.node import as_dict
from migrate.model.timers import duration

_SLOW_SHARE = 0.5
# A cause that is found without connecting, and the vaguer ones that say the same.
_EXPLAINS = {
    "missing-command": ["cannot-run"],
    "not-executable": ["cannot-run"],
    "missing-interpreter": ["cannot-run"],
    "crlf-script": ["cannot-run"],
    rule_name.COMMAND_WITH_ARGUMENTS: ["missing-command", "cannot-run"],
    "helper-not-run": ["no-oauth"],
}


def ordered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each finding once, the errors first, and none that a more exact one explains."""
    unique = sorted(dict.fromkeys(findings), key=lambda finding: (not finding.is_error, STAGES.index(finding.stage)))
    explained = {cause for finding in unique for cause in _EXPLAINS.get(finding.rule, ())}
    return tuple(finding for finding in unique if finding.rule not in explained)


def with_evidence(diagnosis: Diagnosis, observed: list[Finding], *, is_working: bool) -> Diagnosis:
    """Adds what was observed, from any source, and drops the earlier findings that it repeats or disproves."""
    causes = {finding.rule for finding in observed}
    steps = {finding.remedy for finding in observed}
    kept = []
    for finding in diagnosis.findings:
        if finding.rule in causes:
            continue
        if not is_working:
            if finding.is_error or finding.remedy not in steps:  # A warning that has come true is said once.
                kept.append(finding)
        elif not finding.tentative:
            kept.append(finding)
        elif finding.is_error:
            kept.append(as_warning(finding))
    return diagnosis._replace(findings=ordered([*kept, *observed]))


def with_contact(diagnosis: Diagnosis, server: ResolvedServer, contact: Contact, limit_ms: int) -> Diagnosis:
    """Adds the evidence of our own connection."""
    observed = list(_observed(server, contact, limit_ms))
    if contact.is_connected:
        tools, rejected = _usable_tools(server, contact)
        observed += rejected
        diagnosis = diagnosis._replace(
            connection="connected",
            tools=tuple(tools),
            listed_tools=_listed_tools(contact),
            startup_ms=contact.startup_ms,
        )
    elif any(finding.is_error for finding in observed) and not _is_redirected(server, contact):
        diagnosis = diagnosis._replace(connection="failed")
    is_signed_in = any(finding.rule == "signed-in" for finding in observed)
    return with_evidence(diagnosis, observed, is_working=contact.is_connected or is_signed_in)


def _is_redirected(server: ResolvedServer, contact: Contact) -> bool:
    """Claude Code follows such a redirect. We do not take the headers elsewhere, so we cannot tell how it ends."""
    if contact.is_connected or server.transport == "ws":
        return False
    if server.transport == "sse":
        return contact.status in (301, 302, 303, 307, 308)
    return contact.status in (307, 308)  # The others would turn its POST into a GET.


def _listed_tools(contact: Contact) -> tuple[str, ...]:
    """Every name that the server gave, unmasked."""
    names = (as_dict(tool).get("name") for tool in contact.tools or ())
    return tuple(name for name in names if isinstance(name, str))


def _usable_tools(server: ResolvedServer, contact: Contact) -> tuple[list[str], list[Finding]]:
    names = []
    findings = []
    for tool in contact.tools or ():
        name = str(as_dict(tool).get("name", ""))
        reason = tool_rejection(server.name, tool)
        if reason:
            message = server.redacted.line(f"Claude Code leaves out the tool `{name}`, as {reason}.")
            findings.append(NO_TOOLS.error("rejected-tool", message, "Correct that tool in the server."))
        else:
            names.append(server.redacted(name))
    return names, [error_if(not names, finding) for finding in findings]


def _observed(server: ResolvedServer, contact: Contact, limit_ms: int) -> Iterator[Finding]:
    if contact.helper.fault:
        yield _failed_helper(server, contact)
    if contact.is_refused:
        yield authentication.refusal(server, contact)
    elif _is_redirected(server, contact):
        host = server.redacted.line(host_of(contact.redirect)) or "another address"
        message = f"The server redirects to {host}. Claude Code follows; doctor sends no header to a second origin."
        step = "Put the final address in `url`."
        yield WILL_NOT_START.warning("redirect", message, step, server.position("url"))
    elif not contact.is_connected:
        output = server.redacted.tail(contact.stderr.text)
        yield located(_failure(server, contact, limit_ms), server.position())._replace(output=output)
    elif not contact.tools:
        yield _without_tools(server, contact, limit_ms)
    yield from restrictions.new_tools(server, _listed_tools(contact))
    yield from _warnings(server, contact, limit_ms)


def _failed_helper(server: ResolvedServer, contact: Contact) -> Finding:
    message = f"Its `headersHelper` {contact.helper.fault}, so Claude Code connects without those headers."
    step = "Make the helper print its headers as one JSON object."
    if server.definition.scope in ("project", "plugin"):
        step += " From a project or a plugin it runs without variables named like a credential."
    finding = AUTHENTICATION.error("helper-failed", message, step, server.position("headersHelper"))
    return error_if(not contact.is_connected, finding)._replace(output=server.redacted.tail(contact.helper.stderr.text))


def _warnings(server: ResolvedServer, contact: Contact, limit_ms: int) -> Iterator[Finding]:
    if contact.is_connected and contact.spoken_transport:
        message = "The endpoint speaks sse, which Claude Code tries only after http has failed."
        step = 'Set "type": "sse".'
        yield WILL_NOT_START.warning(rule_name.WRONG_TRANSPORT, message, step, server.position("type"))
    if contact.startup_ms and contact.startup_ms > limit_ms * _SLOW_SHARE:
        took = duration(round(contact.startup_ms, -2))
        message = f"Start-up took {took} of the {duration(limit_ms)} that {STARTUP} allows."
        yield WILL_NOT_START.warning("slow-start", message, _more_time(limit_ms))
    stray = server.redacted.tail(contact.stray.text)
    if stray:
        effect = "it is skipped"
        if contact.stray_joined_a_reply:
            effect = "Claude Code loses the reply that shares its line"
        message = f"The server prints text that is not MCP on stdout; {effect}."
        yield WILL_NOT_START.warning("stray-output", message, "Make it log to stderr.")._replace(output=stray)


def _more_time(limit_ms: int) -> str:
    return f"Start Claude Code with {STARTUP}={limit_ms * 2}."


def _failure(server: ResolvedServer, contact: Contact, limit_ms: int) -> Finding:
    if contact.spoken_transport:
        return _wrong_transport(server, contact.spoken_transport)
    if contact.exit_code is not None:
        return _exited(server, contact.exit_code, contact.stderr.text)
    reason = _reason(server, contact, limit_ms)
    return network.failure(server, contact, reason) or _no_handshake(server, contact, reason, limit_ms)


def _wrong_transport(server: ResolvedServer, spoken: str) -> Finding:
    message = f"The endpoint speaks {spoken}, not {server.transport}, and Claude Code does not try that."
    step = f'Set "type": "{spoken}"'
    if spoken != "ws" and server.entry["url"].lower().startswith("ws"):
        step += ", and an http(s) URL"
    return WILL_NOT_START.error(rule_name.WRONG_TRANSPORT, message, f"{step}.")


def _exited(server: ResolvedServer, code: int, stderr: str) -> Finding:
    ending = f"exits with status {code}"
    if code < 0:
        ending = f"is killed by signal {-code}"
    missing = StdioCommand(server).missing_dependency(stderr)
    if missing:
        message = f"The server {ending}, as it lacks {missing.label}."
        return WILL_NOT_START.error("exited", message, missing.step)
    step = "Check that this command runs an MCP server on stdio."
    if stderr.strip():
        step = "Fix what it reports."
    return WILL_NOT_START.error("exited", f"The server {ending} before the handshake.", step)


def _no_handshake(server: ResolvedServer, contact: Contact, reason: str, limit_ms: int) -> Finding:
    if contact.status and contact.status >= 300:
        step = "Check the path in `url`."
        if contact.status >= 500:
            step = "Try again later, or tell whoever runs it."
        return WILL_NOT_START.error("http-error", f"The server answers HTTP {contact.status}.", step)
    if contact.timed_out:
        message = f"No answer to the handshake within {duration(limit_ms)}, the limit that {STARTUP} sets."
        step = f"{_more_time(limit_ms)} If that does not help, check that it speaks MCP over {server.transport}."
        return WILL_NOT_START.error("timeout", message, step)
    if server.transport == "stdio" and isinstance(contact.error, OSError):
        step = "Check `command`, and a script's `#!` line."
        return WILL_NOT_START.error("cannot-run", f"The command cannot be run: {reason}.", step)
    if server.transport != "stdio" and contact.status is None:
        step = "Check that the server is running, then `url` and `headers`."
        return network.unreachable(f"The connection fails: {reason}.", step)
    step = f"Check that it speaks MCP over {server.transport}."
    return WILL_NOT_START.error("handshake-failed", f"The handshake fails: {reason}.", step)


def _without_tools(server: ResolvedServer, contact: Contact, limit_ms: int) -> Finding:
    step = "Choose Reconnect in /mcp. If it stays empty, check the server's own settings and log."
    output = server.redacted.tail(contact.stderr.text)
    if contact.tools is None:
        message = f"It connects, but listing its tools fails: {_reason(server, contact, limit_ms)}."
        return NO_TOOLS.error("listing-failed", message, step)._replace(output=output)
    if contact.offers_tools:
        return NO_TOOLS.error("no-tools", "It connects and announces tools, but lists none.", step)._replace(
            output=output
        )
    step = "Nothing, if it is meant to offer only prompts or resources."
    return NO_TOOLS.warning("no-tools-offered", "It connects, and announces no tools.", step)


def _reason(server: ResolvedServer, contact: Contact, limit_ms: int) -> str:
    if contact.timed_out:
        return f"no answer within {duration(limit_ms)}"
    if contact.status and contact.status >= 300:
        return f"HTTP {contact.status}"
    text = str(contact.error)
    for cause in contact.errors:  # The libraries wrap "connection refused" in vaguer words.
        if isinstance(cause, OSError) and cause.strerror:
            text = cause.strerror
            if isinstance(cause, ConnectionRefusedError):  # Windows gives it the number of "invalid argument".
                text = "Connection refused"
            elif isinstance(cause, ConnectionError) and cause.errno:
                text = os.strerror(cause.errno)
    # A URL's path can be the credential. A validation error quotes its input, shortened past recognition.
    text = re.sub(r"\b(\w++://)(?:\S*@)?([^/\s?]*)\S*", r"\1\2", text.partition("\n")[0])
    return server.redacted.line(text).rstrip(".") or type(contact.error).__name__
