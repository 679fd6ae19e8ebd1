"""Stage 3 on the network: a remote server's address, and the proxy and certificates on the way out."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

from migrate.claude.entries import host_of
from migrate.claude.network import AUTHORITY_VARIABLES, Proxy, exceptions_variable, proxy_for
from migrate.claude.timers import Timers
from migrate.doctor.probe.attempt import Attempt
from migrate.doctor.server import ResolvedServer
from migrate.model.diagnosis import WILL_NOT_START, Position, error_if
from migrate.model.finding import Finding
from migrate.model.loopback import is_loopback
from migrate.model.source import InputError
from migrate.workspace.session import Session

# The next step for a certificate's fault, by the words that OpenSSL or Claude Code has for it.
_CERTIFICATE_STEPS = {
    "expired|not yet valid": "Have the certificate renewed, and check this machine's clock.",
    "mismatch|altname": "Use the host name that the certificate was made for in `url`.",
}
_ABOUT_A_CERTIFICATE = re.compile(r"certificate|_CERT\b|_CERT_|UNABLE_TO_VERIFY")
_PLAIN_ANSWER = re.compile(r"WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE|PACKET_LENGTH_TOO_LONG")


def bad_address(server: ResolvedServer) -> Iterator[Finding]:
    """Why there is nothing to contact."""
    if server.transport == "stdio" or is_address(server.url):
        return
    position = server.position("url")
    if server.definition.entry["url"]:
        step = "Correct `url`, or the variables in it."
        yield WILL_NOT_START.error("invalid-url", "Its `url` does not come to a valid URL.", step, position)
    else:
        message = "Its `url` is empty: a placeholder that Claude Code lists as not configured."
        yield WILL_NOT_START.error("not-configured", message, "Fill in `url`, or remove the entry.", position)


def is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme in ("http", "https", "ws", "wss")
            and bool(host_of(url))
            and not re.search(r"\$\{|[<>]", parts.netloc)
            and parts.port != 0
        )
    except ValueError:
        return False


def proxy_of(server: ResolvedServer) -> Proxy | None:
    if server.transport == "stdio" or not is_address(server.url):
        return None
    return proxy_for(server.url, server.inherited)


def _exception_step(server: ResolvedServer) -> str:
    host = server.masked(host_of(server.url))
    return f"add {host} to {exceptions_variable(server.inherited)} in the shell that starts Claude Code."


def proxied_loopback(server: ResolvedServer) -> Iterator[Finding]:
    proxy = proxy_of(server)
    if not proxy or not is_loopback(host_of(server.url)):
        return
    message = f"The server is on this machine, yet Claude Code sends its requests to the proxy in {proxy.variable}."
    step = f"To go direct, {_exception_step(server)}"
    is_remote_proxy = not is_loopback(host_of(proxy.url))
    finding = WILL_NOT_START.error("proxied-loopback", message, step, server.position("url"))
    yield error_if(is_remote_proxy, finding)._replace(tentative=True)


def failure(attempt: Attempt) -> Finding | None:
    """Why the connection failed, if TLS or a proxy explains it."""
    import ssl

    server = attempt.server
    reason = attempt.reason
    complaints = [error.verify_message for error in attempt.errors if isinstance(error, ssl.SSLCertVerificationError)]
    if attempt.status is None and _ABOUT_A_CERTIFICATE.search(reason):
        complaints.append(reason)
    if complaints:
        message = f"The server's certificate is not trusted: {server.masked(complaints[0]).rstrip('.')}."
        steps = (step for words, step in _CERTIFICATE_STEPS.items() if re.search(words, complaints[0].lower()))
        return unreachable(message, next(steps, None) or _authority_step(server))
    if _PLAIN_ANSWER.search(reason):
        return unreachable("The server answers without TLS.", "Drop the `s` from the scheme, or check the port.")
    proxy = proxy_of(server)
    if not proxy:
        return None
    if attempt.status == 407 or reason.startswith("407"):
        step = f"Write it as http://USER:PASSWORD@HOST:PORT, or {_exception_step(server)}"
        return unreachable(f"HTTP 407: the proxy in {proxy.variable} wants a user name and password.", step)
    proxied = next(proxied_loopback(server), None)
    if proxied:
        return proxied._replace(message=f"{proxied.message} That fails: {reason}.", severity="error", tentative=False)
    if attempt.status in (None, 502, 503, 504):
        message = f"The connection through the proxy in {proxy.variable} fails: {reason}."
        return unreachable(message, f"Check that proxy, or {_exception_step(server)}")
    return None


def lacks_authority(error: str) -> bool:
    """Whether a logged error is about who signed the certificate."""
    has_other_fault = any(re.search(words, error.lower()) for words in _CERTIFICATE_STEPS)
    return bool(_ABOUT_A_CERTIFICATE.search(error)) and not has_other_fault


def unreachable(message: str, step: str) -> Finding:
    return WILL_NOT_START.error("unreachable", message, step)


def _authority_step(server: ResolvedServer) -> str:
    name = AUTHORITY_VARIABLES[0]
    path = server.inherited.get(name)
    if not path:
        signer = "a private authority or your proxy" if proxy_of(server) else "a private authority"
        return f"If {signer} signed it, name that authority's PEM file in {name}."
    state = "does not hold its authority in PEM form" if os.path.isfile(path) else "is no file"
    return f"Correct {name}: `{server.masked(path)}` {state}."


def unproxied_scripts(session: Session, named: Collection[str]) -> Iterator[Finding]:
    """The scripts of hooks and servers whose Anthropic SDK goes round the proxy. With `named` servers, only theirs."""
    environment = session.environment()
    winners = session.winners()
    servers = [winners[name] for name in named or winners if name in winners]
    variables = [list(environment), *(server.entry.get("env") for server in servers)]
    if "_proxy" not in str(variables).lower():
        return
    from migrate.budgets.calls import Program, bypasses
    from migrate.budgets.session_scripts import SessionScripts

    scripts = SessionScripts(session, Timers([]))
    owners = [scripts.server(server) for server in servers]
    if not named:
        owners += scripts.hooks()
    seen = set()
    for owner in owners:
        for script in owner.scripts:
            if script.doubt:
                continue
            with suppress(InputError):
                readings = Program(scripts.files, script).readings()
                for client, message, remedy in bypasses(script, readings, environment):
                    if client not in seen:
                        seen.add(client)
                        message += f" It is run by {owner.budget.owner}."
                        position = Position(client.code.source, client.start)
                        yield WILL_NOT_START.warning("sdk-proxy", message, remedy, position)
