"""Stage 4 for a server that refuses a request with no credential: whether a sign-in exists, or could succeed."""

from migrate.claude import credentials, places
from migrate.doctor.probe.contact import Contact
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Obstacle
from migrate.model.node import as_dict
from migrate.model.text import shell_word


def is_signed_in(subject: Subject, contact: Contact) -> bool | None:
    """None if the Keychain, which we do not open, may hold a token that this server could have issued."""
    stored = credentials.is_signed_in(places.config_dir(), subject.name, subject.entry["url"])
    return False if stored is None and _hindrance(subject, contact) else stored


def obstacle(subject: Subject, contact: Contact) -> Obstacle:
    position, stored = subject.position(), is_signed_in(subject, contact)
    login = f"`claude mcp login {'-- ' * subject.name.startswith('-')}{shell_word(subject.name)}`"
    if stored:
        message = "It wants a sign-in, and Claude Code holds one. doctor does not use the token, so it lists no tools."
        step = "Nothing, unless /mcp in Claude Code asks you to sign in again."
        return Obstacle("authentication", "signed-in", message, step, position, fatal=False, verdict="signed in")
    if hindrance := _hindrance(subject, contact):
        return Obstacle("authentication", *hindrance, position)
    message = f"HTTP {contact.status}: the server wants a sign-in, and Claude Code holds none that is current."
    step = f"Run {login}."
    if stored is None:
        message = f"HTTP {contact.status}: the server wants a sign-in. doctor does not look for one in the Keychain."
        step = f"Unless /mcp in Claude Code shows it as connected, run {login}."
    if subject.entry["headers"]:
        step += " If it takes a key instead, check the one in `headers`."
    return Obstacle("authentication", "needs-sign-in", message, step, position, fatal=stored is not None)


def _hindrance(subject: Subject, contact: Contact) -> tuple[str, str, str] | None:
    oauth = as_dict(subject.entry.get("oauth"))
    if contact.oauth == "known-clients" and not oauth.get("clientId"):
        message = "HTTP 401: the server has OAuth, but lets no new client register, so signing in cannot work yet."
        step = (
            "Register an app with its provider, and set `oauth.clientId` in the entry, with `oauth.callbackPort` to "
            "match the app's redirect address. Or send a token in an Authorization header."
        )
        return "no-client-registration", message, step
    if contact.oauth == "other-resource":
        message = "HTTP 401: the server's OAuth metadata describes another address, so Claude Code refuses to sign in."
        return "wrong-resource", message, "Make `url` the `resource` that it publishes, or tell whoever runs it."
    if contact.oauth != "none":
        return None
    if oauth.get("authServerMetadataUrl"):
        return (
            "no-oauth",
            "HTTP 401, and `oauth.authServerMetadataUrl` leads to no OAuth metadata.",
            "Correct that URL.",
        )
    step = "Put the key or token that its documentation asks for in `headers`, as a ${VARIABLE}."
    if subject.entry["headers"]:
        step = "Check the key in `headers`, and that header's name."
    return "no-oauth", "HTTP 401: the server wants a credential, and offers no OAuth sign-in.", step
