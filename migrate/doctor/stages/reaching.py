"""Stage 3 for a remote server: its address, and the proxy and certificates on the way to it."""

import os
import re
from urllib.parse import urlsplit

from migrate.claude.entries import host_of
from migrate.claude.network import AUTHORITY_VARIABLES, Proxy, exceptions_variable, proxy_for
from migrate.doctor.probe.contact import Contact
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Obstacle
from migrate.model.loopback import is_loopback

# By OpenSSL's verification code.
_CERTIFICATE_STEPS = {
    **dict.fromkeys((9, 10), "Have the certificate renewed, and check this machine's clock."),
    **dict.fromkeys((62, 64), "Use the host name that the certificate was made for in `url`."),
}
_PLAIN_ANSWER = re.compile(r"WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE|PACKET_LENGTH_TOO_LONG")


def bad_address(subject: Subject) -> Obstacle | None:
    """Why there is nothing to contact."""
    if subject.transport == "stdio" or _is_address(subject.entry["url"]):
        return None
    position = subject.position("url")
    if not subject.definition.entry["url"]:
        message = "Its `url` is empty: a placeholder that Claude Code lists as not configured."
        return Obstacle("will not start", "not-configured", message, "Fill in `url`, or remove the entry.", position)
    step = "Correct `url`, or the variables in it."
    return Obstacle("will not start", "invalid-url", "Its `url` does not come to a valid URL.", step, position)


def _is_address(url: str) -> bool:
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


def _proxy(subject: Subject) -> Proxy | None:
    is_reached = subject.transport != "stdio" and _is_address(subject.entry["url"])
    return proxy_for(subject.entry["url"], subject.inherited) if is_reached else None


def _exception_step(subject: Subject) -> str:
    host = subject.redacted.line(host_of(subject.entry["url"]))
    return f"add {host} to {exceptions_variable(subject.inherited)} in the shell that starts Claude Code."


def proxied_loopback(subject: Subject) -> Obstacle | None:
    if not (proxy := _proxy(subject)) or not is_loopback(host_of(subject.entry["url"])):
        return None
    message = f"The server is on this machine, yet Claude Code sends its requests to the proxy in {proxy.variable}."
    step, is_elsewhere = f"To go direct, {_exception_step(subject)}", not is_loopback(host_of(proxy.url))
    return Obstacle("will not start", "proxied-loopback", message, step, subject.position("url"), is_elsewhere, True)


def failure(subject: Subject, contact: Contact, reason: str) -> tuple[str, str, str] | None:
    """The cause, message and next step, if the way there explains a failed connection."""
    import ssl

    rejected = next((one for one in contact.errors if isinstance(one, ssl.SSLCertVerificationError)), None)
    if rejected:
        message = f"The server's certificate is not trusted: {subject.redacted.line(rejected.verify_message)}"
        step = _CERTIFICATE_STEPS.get(rejected.verify_code) or _authority_step(subject)
        return "unreachable", f"{message.rstrip('.')}.", step
    if _PLAIN_ANSWER.search(reason):
        return "unreachable", "The server answers without TLS.", "Drop the `s` from the scheme, or check the port."
    proxy = _proxy(subject)
    if proxy and (contact.status == 407 or reason.startswith("407")):
        step = f"Write it as http://USER:PASSWORD@HOST:PORT, or {_exception_step(subject)}"
        return "unreachable", f"HTTP 407: the proxy in {proxy.variable} wants a user name and password.", step
    if loopback := proxied_loopback(subject):
        return loopback.cause, f"{loopback.message} That fails: {reason}.", loopback.next_step
    if proxy and contact.status in (None, 502, 503, 504):
        message = f"The connection through the proxy in {proxy.variable} fails: {reason}."
        return "unreachable", message, f"Check that proxy, or {_exception_step(subject)}"
    return None


def _authority_step(subject: Subject) -> str:
    name = AUTHORITY_VARIABLES[0]
    if not (path := subject.inherited.get(name)):
        signer = "a private authority or your proxy" if _proxy(subject) else "a private authority"
        return f"If {signer} signed it, name that authority's PEM file in {name}."
    state = "does not hold its authority in PEM form" if os.path.isfile(path) else "is no file"
    return f"Correct {name}: `{subject.redacted.line(path)}` {state}."
