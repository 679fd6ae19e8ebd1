"""Weighs what really happened to a server against what its files let us expect, for stages 3 to 5."""

import os
from collections.abc import Iterable, Iterator

from migrate.claude import switches
from migrate.claude.entries import host_of
from migrate.claude.names import tool_rejection
from migrate.claude.variables import STARTUP
from migrate.doctor.probe.attempt import Attempt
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

_SLOW_SHARE = 0.5  # A start-up that takes more of its time limit gets a warning.
_FAILED_START = ["cannot-run", "exited"]
# A cause that is found without connecting, and the vaguer causes that it makes needless to report.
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


def with_attempt(diagnosis: Diagnosis, attempt: Attempt) -> Diagnosis:
    """Adds the evidence of our own connection."""
    observed = list(_observed(attempt))
    diagnosis = diagnosis._replace(evidence=(*diagnosis.evidence, *_what_happened(attempt, observed)))
    if attempt.is_connected:
        tools, rejected = _usable_tools(attempt)
        observed += rejected
        diagnosis = diagnosis._replace(
            connection="connected",
            tools=tuple(tools),
            listed_tools=attempt.tool_names,
            startup_ms=attempt.startup_ms,
        )
    elif any(finding.is_error for finding in observed) and not attempt.is_redirected:
        diagnosis = diagnosis._replace(connection="failed")
    is_signed_in = any(finding.rule == "signed-in" for finding in observed)
    return with_evidence(diagnosis, observed, is_working=attempt.is_connected or is_signed_in)


def _what_happened(attempt: Attempt, observed: list[Finding]) -> Iterator[str]:
    server = attempt.server
    if attempt.program:
        yield f"doctor ran `{server.masked(os.path.normpath(attempt.program))}` in {server.masked(server.directory)}."
    quoted = set()
    if any(_http_answer(attempt) in finding.message for finding in observed):
        quoted.add(attempt.body)
    for request, status, body in attempt.answers[-_MOST_ANSWERS:]:
        answer = f"{server.masked(host_of(server.url))} answered {request} with HTTP {status}"
        text = attempt.readable(body)
        if text and body not in quoted:
            quoted.add(body)
            yield f"{answer}: {text}"
        else:
            yield f"{answer}."


def _usable_tools(attempt: Attempt) -> tuple[list[str], list[Finding]]:
    server = attempt.server
    names = []
    findings = []
    for tool in attempt.tools or ():
        name = str(as_dict(tool).get("name", ""))
        reason = tool_rejection(server.name, tool) or _header_fault(attempt, tool)
        if reason:
            message = server.masked(f"Claude Code leaves out the tool `{name}`, as {reason}.")
            findings.append(NO_TOOLS.error("rejected-tool", message, "Correct that tool in the server."))
        else:
            names.append(server.redacted(name))
    return names, [error_if(not names, finding) for finding in findings]


def _header_fault(attempt: Attempt, tool: object) -> str | None:
    """Only the 2026 revision over HTTP sends a tool's arguments as headers, so only there does Claude Code check."""
    from mcp.shared.inbound import find_invalid_x_mcp_header

    if attempt.server.transport != "http" or attempt.server.is_relayed or not attempt.is_modern:
        return None
    fault = find_invalid_x_mcp_header(as_dict(tool).get("inputSchema"))
    return fault and f"its `x-mcp-header` is not valid ({fault})"


def _observed(attempt: Attempt) -> Iterator[Finding]:
    server = attempt.server
    if attempt.helper.fault:
        yield _failed_helper(attempt)
    if attempt.is_redirected:
        host = server.masked(host_of(attempt.redirect)) or "another address"
        message = f"The server redirects to {host}. Claude Code follows; doctor sends no header to a second origin."
        step = "Put the final address in `url`."
        yield WILL_NOT_START.warning("redirect", message, step, server.position("url"))
    elif attempt.is_refused or not attempt.is_connected:
        yield failure(attempt)
    elif not attempt.tools:
        yield _without_tools(attempt)
    yield from restrictions.new_tools(server, attempt.tool_names)
    yield from _warnings(attempt)


def _failed_helper(attempt: Attempt) -> Finding:
    server = attempt.server
    message = f"Its `headersHelper` {attempt.helper.fault}, so Claude Code connects without those headers."
    step = "Make the helper print its headers as one JSON object."
    if server.definition.scope in ("project", "plugin"):
        step += " From a project or a plugin it runs without variables named like a credential."
    finding = AUTHENTICATION.error("helper-failed", message, step, server.position("headersHelper"))
    return error_if(not attempt.is_connected, finding)._replace(output=server.redacted.tail(attempt.helper.stderr.text))


def _warnings(attempt: Attempt) -> Iterator[Finding]:
    server = attempt.server
    if attempt.is_connected and attempt.spoken_transport:
        message = "The endpoint speaks sse, which Claude Code tries only after http has failed."
        step = 'Set "type": "sse".'
        yield WILL_NOT_START.warning(rule_name.WRONG_TRANSPORT, message, step, server.position("type"))
    if attempt.startup_ms and attempt.startup_ms > attempt.limit_ms * _SLOW_SHARE:
        took = duration(round(attempt.startup_ms, -2))
        message = f"Start-up took {took} of the {duration(attempt.limit_ms)} that {STARTUP} allows."
        yield WILL_NOT_START.warning("slow-start", message, _more_time(attempt))
    stray = server.redacted.tail(attempt.stray.text)
    if stray and not (attempt.timed_out and Output(attempt).why_silent()):
        effect = "it is skipped"
        if attempt.stray_joined_a_reply:
            effect = "Claude Code loses the reply that shares its line"
        message = f"The server prints text that is not MCP on stdout; {effect}."
        yield WILL_NOT_START.warning("stray-output", message, "Make it log to stderr.")._replace(output=stray)


def _more_time(attempt: Attempt) -> str:
    return f"Start Claude Code with {STARTUP}={attempt.limit_ms * 2}."


def failure(attempt: Attempt) -> Finding:
    """Why there was no handshake, in our attempt or in one that Claude Code logged."""
    if attempt.is_refused:
        return _refusal(attempt)
    server = attempt.server
    output = Output(attempt)
    finding = None
    if attempt.spoken_transport:
        finding = _wrong_transport(server, attempt.spoken_transport)
    elif attempt.has_exited:
        finding = output.exit_finding()
    elif attempt.timed_out:
        finding = output.why_silent()
    finding = finding or network.failure(attempt) or _no_handshake(attempt)
    if switches.skips_discovery(server.inherited) and _may_lack_initialize(finding, attempt):
        origin = server.variable_origin(switches.NEGOTIATION)
        step = f"{switches.NEGOTIATION}=legacy shuts out a server of only the 2026 revision: unset it in {origin}."
        finding = finding._replace(remedy=f"{step} Otherwise: {finding.remedy}")
    return located(finding, server.position())._replace(output=output.excerpt)


def _may_lack_initialize(finding: Finding, attempt: Attempt) -> bool:
    """Whether this is how a server may treat an `initialize` that it does not know."""
    if finding.rule == "exited":
        return not attempt.stderr.text.strip()
    return finding.rule in ("handshake-failed", "timeout") or attempt.status == 400


def _wrong_transport(server: ResolvedServer, spoken: str) -> Finding:
    message = f"The endpoint speaks {spoken}, not {server.transport}, and Claude Code does not try that."
    step = f'Set "type": "{spoken}"'
    if spoken != "ws" and server.url.lower().startswith("ws"):
        step += ", and an http(s) URL"
    return WILL_NOT_START.error(rule_name.WRONG_TRANSPORT, message, f"{step}.")


def _refusal(attempt: Attempt) -> Finding:
    """A 403 without a challenge may be about the host or the origin as well as a credential, so its body decides."""
    finding = authentication.refusal(attempt)
    is_seen = attempt.answers or attempt.body  # A log holds no challenge, and seldom a body.
    if attempt.status != 403 or attempt.challenge or not is_seen or finding.rule == "signed-in":
        return finding
    # Only the words change: the finding's name and severity tell how Claude Code lists the server.
    answer = _http_error(attempt, 403)
    return finding._replace(message=answer.message, remedy=answer.remedy)


def _http_answer(attempt: Attempt) -> str:
    text = attempt.readable(attempt.body).rstrip(".")
    if text:
        return f"The server answers HTTP {attempt.status}: {text}."
    return f"The server answers HTTP {attempt.status}."


def _http_error(attempt: Attempt, status: int) -> Finding:
    if attempt.redirect and attempt.server.is_relayed:
        step = "migrate's relay takes no stored value to another origin. Put the final address in `url`."
    elif status in (404, 405, 410) or status < 400:
        step = "Check the path in `url`."
    elif status >= 500 or status == 429:
        step = "Try again later, or tell whoever runs it."
    elif attempt.readable(attempt.body):
        step = "Give it what that answer asks for, in `url` or `headers`."
    else:
        step = "The cause is unknown. Compare `url` and `headers` with the server's documentation."
    return WILL_NOT_START.error("http-error", _http_answer(attempt), step)


def _no_handshake(attempt: Attempt) -> Finding:
    server = attempt.server
    reason = attempt.reason
    if attempt.status and attempt.status >= 300:
        return _http_error(attempt, attempt.status)
    if attempt.is_web_page:
        step = "Put the MCP endpoint in `url`. If it is there, a sign-in page or a proxy stands before it."
        return WILL_NOT_START.error("handshake-failed", "The address answers with a web page, not with MCP.", step)
    if attempt.timed_out:
        message = f"No answer to the handshake within {duration(attempt.limit_ms)}, the limit that {STARTUP} sets."
        step = f"The cause is unknown. Check that it speaks MCP over {server.transport}. If it is only slow: "
        step += _more_time(attempt)
        return WILL_NOT_START.error("timeout", message, step)
    if server.transport == "stdio" and isinstance(attempt.error, OSError):
        step = "Check `command`, and a script's `#!` line."
        return WILL_NOT_START.error("cannot-run", f"The command cannot be run: {reason}.", step)
    if attempt.schema_faults:
        step = "Its answer has to follow the MCP schema. Update the server, or tell its author."
        return WILL_NOT_START.error("handshake-failed", f"The handshake fails: {reason}.", step)
    if _is_servers_own_error(attempt):
        message = f"The server answers the handshake with an error: {reason}."
        return WILL_NOT_START.error("handshake-failed", message, "Fix what it reports.")
    if server.transport != "stdio" and attempt.status is None:
        step = "Check that the server is running, then `url` and `headers`."
        return network.unreachable(f"The connection fails: {reason}.", step)
    step = f"Check that it speaks MCP over {server.transport}."
    return WILL_NOT_START.error("handshake-failed", f"The handshake fails: {reason}.", step)


def _is_servers_own_error(attempt: Attempt) -> bool:
    if attempt.error_code is None or attempt.error_code in _NOT_UNDERSTOOD:
        return False
    return not str(attempt.error).startswith("Unexpected content type")  # The `mcp` package makes that one up.


def _without_tools(attempt: Attempt) -> Finding:
    framing = Output(attempt).wrong_framing()
    if framing and attempt.timed_out:
        return framing._replace(stage=NO_TOOLS.value)
    step = "Choose Reconnect in /mcp. If it stays empty, check the server's own settings and log."
    output = attempt.server.redacted.tail(attempt.stderr.text)
    if attempt.tools is None:
        message = f"It connects, but listing its tools fails: {attempt.reason}."
        return NO_TOOLS.error("listing-failed", message, step)._replace(output=output)
    if attempt.offers_tools:
        message = "It connects and announces tools, but lists none."
        return NO_TOOLS.error("no-tools", message, step)._replace(output=output)
    step = "Nothing, if it is meant to offer only prompts or resources."
    return NO_TOOLS.warning("no-tools-offered", "It connects, and announces no tools.", step)
