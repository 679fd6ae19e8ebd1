"""Weighs what really happened to a server against what its files let us expect, for stages 3 to 5."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from migrate.claude import switches
from migrate.claude.entries import host_of
from migrate.claude.names import tool_rejection
from migrate.claude.timers import STARTUP
from migrate.doctor.probe.contact import Contact
from migrate.doctor.server import ResolvedServer
from migrate.doctor.stages import authentication, network, restrictions
from migrate.doctor.stages.output import Output
from migrate.model import rule_name
from migrate.model.diagnosis import (
    AUTHENTICATION,
    FAILED_BEFORE,
    NO_TOOLS,
    WILL_NOT_START,
    Diagnosis,
    as_warning,
    error_if,
    located,
    rank,
)
from migrate.model.finding import Finding
from migrate.model.node import as_dict
from migrate.model.timers import duration
from migrate.secrets.mask import MASK

_SLOW_SHARE = 0.5
_FAILED_START = ["cannot-run", "exited"]
# A cause that is found without connecting, and the vaguer ones that say the same.
_EXPLAINS = {
    "missing-command": _FAILED_START,
    "not-executable": _FAILED_START,
    "missing-interpreter": _FAILED_START,
    "crlf-script": _FAILED_START,
    "shell-prefix": _FAILED_START,
    "stale-pointer": _FAILED_START,
    "missing-script": ["exited"],
    "missing-directory": ["exited"],
    "missing-env-file": ["exited"],
    "withheld-value": ["exited"],
    "unreadable-value": ["exited"],
    "launch-directory": ["exited"],
    "invalid-url": ["unreachable"],
    rule_name.COMMAND_WITH_ARGUMENTS: ["missing-command", "cannot-run"],
    rule_name.NOT_A_PROGRAM: ["missing-command", "cannot-run"],
    "helper-not-run": ["no-oauth"],
}
_USUAL_PATH = re.compile(r"(?:/(?:mcp|sse|ws|api|v\d+))*/?")
_MARKUP = re.compile(r"<(style|script)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)
_MOST_ANSWERS = 6
# JSON-RPC's "parse error" and "method not found": one side does not understand the other.
_NOT_UNDERSTOOD = (-32700, -32601)


def ordered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each finding once, the errors first. One that a more exact one explains leaves only its output to that."""
    unique = sorted(dict.fromkeys(findings), key=rank)
    kept = dict(enumerate(unique))
    for index, exact in enumerate(unique):
        for other, vague in list(kept.items()):
            if vague.rule in _EXPLAINS.get(exact.rule, ()) and (exact.is_error or vague.rule != "exited"):
                del kept[other]
                if index in kept and vague.output:
                    kept[index] = exact._replace(output=vague.output)
    return tuple(kept.values())


def with_evidence(diagnosis: Diagnosis, observed: list[Finding], *, is_working: bool) -> Diagnosis:
    """Adds what was observed, from any source, and drops the earlier findings that it repeats or disproves."""
    # What only a log shows does not replace an error that the files show now.
    errors = {finding.rule for finding in diagnosis.findings if finding.is_error}
    observed = [finding for finding in observed if finding.status != FAILED_BEFORE or finding.rule not in errors]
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
    diagnosis = diagnosis._replace(evidence=(*diagnosis.evidence, *_what_happened(server, contact, observed)))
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


def _what_happened(server: ResolvedServer, contact: Contact, observed: list[Finding]) -> Iterator[str]:
    masked = server.masked
    if contact.program:
        yield f"doctor ran `{masked(os.path.normpath(contact.program))}` in {masked(server.directory)}."
    quoted = set()
    if any(_http_answer(server, contact) in finding.message for finding in observed):
        quoted.add(contact.body)
    for request, status, body in contact.answers[-_MOST_ANSWERS:]:
        answer = f"{masked(host_of(server.url))} answered {request} with HTTP {status}"
        text = _readable(server, body)
        if text and body not in quoted:
            quoted.add(body)
            yield f"{answer}: {text}"
        else:
            yield f"{answer}."


def _readable(server: ResolvedServer, text: str) -> str:
    """An error or an answer as one masked line, without markup or a URL's path, which can be the credential."""
    text = server.redacted(text)
    if text.lstrip().startswith("<"):
        text = server.redacted(_MARKUP.sub(" ", text))
    text = re.sub(r"""\b(\w++://)(?:\S*@)?([^/\s?"'\[]*)[^\s"']*""", r"\1\2", text)
    with suppress(ValueError):
        path = urlsplit(server.url).path if server.transport != "stdio" else ""
        if not _USUAL_PATH.fullmatch(path):
            text = text.replace(path, f"/{MASK}")
    return server.masked(text)


def _is_redirected(server: ResolvedServer, contact: Contact) -> bool:
    """Claude Code follows such a redirect. We do not take the headers elsewhere, so we cannot tell how it ends."""
    if contact.is_connected or server.transport == "ws" or server.is_relayed:  # Our relay follows none either.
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
        reason = tool_rejection(server.name, tool) or _header_fault(server, contact, tool)
        if reason:
            message = server.masked(f"Claude Code leaves out the tool `{name}`, as {reason}.")
            findings.append(NO_TOOLS.error("rejected-tool", message, "Correct that tool in the server."))
        else:
            names.append(server.redacted(name))
    return names, [error_if(not names, finding) for finding in findings]


def _header_fault(server: ResolvedServer, contact: Contact, tool: object) -> str | None:
    """Only the 2026 revision over HTTP sends a tool's arguments as headers, so only there does Claude Code check."""
    from mcp.shared.inbound import find_invalid_x_mcp_header

    if server.transport != "http" or server.is_relayed or not contact.is_modern:
        return None
    fault = find_invalid_x_mcp_header(as_dict(tool).get("inputSchema"))
    return fault and f"its `x-mcp-header` is not valid ({fault})"


def _observed(server: ResolvedServer, contact: Contact, limit_ms: int) -> Iterator[Finding]:
    if contact.helper.fault:
        yield _failed_helper(server, contact)
    if contact.is_refused:
        yield _refusal(server, contact)
    elif _is_redirected(server, contact):
        host = server.masked(host_of(contact.redirect)) or "another address"
        message = f"The server redirects to {host}. Claude Code follows; doctor sends no header to a second origin."
        step = "Put the final address in `url`."
        yield WILL_NOT_START.warning("redirect", message, step, server.position("url"))
    elif not contact.is_connected:
        yield failure(server, contact, limit_ms)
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
    if stray and not (contact.timed_out and Output(server, contact).why_silent()):
        effect = "it is skipped"
        if contact.stray_joined_a_reply:
            effect = "Claude Code loses the reply that shares its line"
        message = f"The server prints text that is not MCP on stdout; {effect}."
        yield WILL_NOT_START.warning("stray-output", message, "Make it log to stderr.")._replace(output=stray)


def _more_time(limit_ms: int) -> str:
    return f"Start Claude Code with {STARTUP}={limit_ms * 2}."


def failure(server: ResolvedServer, contact: Contact, limit_ms: int) -> Finding:
    """Why there was no handshake, in our attempt or in one that Claude Code logged."""
    if contact.is_refused:
        return _refusal(server, contact)
    output = Output(server, contact)
    finding = None
    if contact.spoken_transport:
        finding = _wrong_transport(server, contact.spoken_transport)
    elif contact.has_exited:
        finding = output.exit_finding(contact.exit_code)
    elif contact.timed_out:
        finding = output.why_silent()
    reason = _reason(server, contact, limit_ms)
    finding = finding or network.failure(server, contact, reason) or _no_handshake(server, contact, reason, limit_ms)
    if switches.skips_discovery(server.inherited) and _may_be_modern(finding, contact):
        origin = server.variable_origin(switches.NEGOTIATION)
        step = f"{switches.NEGOTIATION}=legacy shuts out a server of only the 2026 revision: unset it in {origin}."
        finding = finding._replace(remedy=f"{step} Otherwise: {finding.remedy}")
    return located(finding, server.position())._replace(output=output.excerpt)


def _may_be_modern(finding: Finding, contact: Contact) -> bool:
    """Whether this is how a server may treat an `initialize` that it does not know."""
    if finding.rule == "exited":
        return not contact.stderr.text.strip()
    return finding.rule in ("handshake-failed", "timeout") or contact.status == 400


def _wrong_transport(server: ResolvedServer, spoken: str) -> Finding:
    message = f"The endpoint speaks {spoken}, not {server.transport}, and Claude Code does not try that."
    step = f'Set "type": "{spoken}"'
    if spoken != "ws" and server.url.lower().startswith("ws"):
        step += ", and an http(s) URL"
    return WILL_NOT_START.error(rule_name.WRONG_TRANSPORT, message, f"{step}.")


def _refusal(server: ResolvedServer, contact: Contact) -> Finding:
    """A 403 without a challenge may be about the host or the origin as well as a credential, so its body decides."""
    finding = authentication.refusal(server, contact)
    is_seen = contact.answers or contact.body  # A log holds no challenge, and seldom a body.
    if contact.status != 403 or contact.challenge or not is_seen or finding.rule == "signed-in":
        return finding
    # Only the words change: the finding's name and severity tell how Claude Code lists the server.
    answer = _http_error(server, contact, 403)
    return finding._replace(message=answer.message, remedy=answer.remedy)


def _http_answer(server: ResolvedServer, contact: Contact) -> str:
    text = _readable(server, contact.body).rstrip(".")
    if text:
        return f"The server answers HTTP {contact.status}: {text}."
    return f"The server answers HTTP {contact.status}."


def _http_error(server: ResolvedServer, contact: Contact, status: int) -> Finding:
    if contact.redirect and server.is_relayed:
        step = "migrate's relay takes no stored value to another origin. Put the final address in `url`."
    elif status in (404, 405, 410) or status < 400:
        step = "Check the path in `url`."
    elif status >= 500 or status == 429:
        step = "Try again later, or tell whoever runs it."
    elif _readable(server, contact.body):
        step = "Give it what that answer asks for, in `url` or `headers`."
    else:
        step = "The cause is unknown. Compare `url` and `headers` with the server's documentation."
    return WILL_NOT_START.error("http-error", _http_answer(server, contact), step)


def _no_handshake(server: ResolvedServer, contact: Contact, reason: str, limit_ms: int) -> Finding:
    if contact.status and contact.status >= 300:
        return _http_error(server, contact, contact.status)
    if contact.is_web_page:
        step = "Put the MCP endpoint in `url`. If it is there, a sign-in page or a proxy stands before it."
        return WILL_NOT_START.error("handshake-failed", "The address answers with a web page, not with MCP.", step)
    if contact.timed_out:
        message = f"No answer to the handshake within {duration(limit_ms)}, the limit that {STARTUP} sets."
        step = f"The cause is unknown. Check that it speaks MCP over {server.transport}. If it is only slow: "
        step += _more_time(limit_ms)
        return WILL_NOT_START.error("timeout", message, step)
    if server.transport == "stdio" and isinstance(contact.error, OSError):
        step = "Check `command`, and a script's `#!` line."
        return WILL_NOT_START.error("cannot-run", f"The command cannot be run: {reason}.", step)
    if _bad_fields(contact):
        step = "Its answer has to follow the MCP schema. Update the server, or tell its author."
        return WILL_NOT_START.error("handshake-failed", f"The handshake fails: {reason}.", step)
    if _is_servers_own_error(contact):
        message = f"The server answers the handshake with an error: {reason}."
        return WILL_NOT_START.error("handshake-failed", message, "Fix what it reports.")
    if server.transport != "stdio" and contact.status is None:
        step = "Check that the server is running, then `url` and `headers`."
        return network.unreachable(f"The connection fails: {reason}.", step)
    step = f"Check that it speaks MCP over {server.transport}."
    return WILL_NOT_START.error("handshake-failed", f"The handshake fails: {reason}.", step)


def _is_servers_own_error(contact: Contact) -> bool:
    if contact.error_code is None or contact.error_code in _NOT_UNDERSTOOD:
        return False
    return not str(contact.error).startswith("Unexpected content type")  # The `mcp` package makes that one up.


def _bad_fields(contact: Contact) -> list[str]:
    """What the `mcp` package's validation refused in a result. The values are left out, as they may be secret."""
    faults = []
    for fault in getattr(contact.error, "errors", list)():
        field = ".".join(map(str, fault["loc"]))
        if fault["type"] == "missing":
            faults.append(f"its answer lacks the required field `{field}`")
        else:
            faults.append(f"its answer has an invalid `{field}`")
    return faults


def _without_tools(server: ResolvedServer, contact: Contact, limit_ms: int) -> Finding:
    framing = Output(server, contact).wrong_framing()
    if framing and contact.timed_out:
        return framing._replace(stage=NO_TOOLS.value)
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
    return error_text(server, contact)


def error_text(server: ResolvedServer, contact: Contact) -> str:
    text = ", and ".join(_bad_fields(contact)) or str(contact.error)
    for cause in contact.errors:  # The libraries wrap "connection refused" in vaguer words.
        if isinstance(cause, OSError) and cause.strerror:
            text = cause.strerror
            if isinstance(cause, ConnectionRefusedError):  # Windows gives it the number of "invalid argument".
                text = "Connection refused"
            elif isinstance(cause, ConnectionError) and cause.errno:
                text = os.strerror(cause.errno)
    # The later lines of a logged validation error quote its input, shortened past recognition.
    return _readable(server, text.partition("\n")[0]).rstrip(".:") or type(contact.error).__name__
