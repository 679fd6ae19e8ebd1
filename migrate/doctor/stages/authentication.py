"""Stage 4: the credentials that a server gets, and what it says to them."""

import re
from collections.abc import Iterator

from migrate.claude.entries import authorization, is_hosted_connector
from migrate.doctor.probe.contact import Contact
from migrate.doctor.stages import signing_in
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Obstacle
from migrate.model.finding import label
from migrate.model.text import shell_word

_DOUBLED_SCHEME = re.compile(r"\s*(bearer|basic|token)\s+\1\s", re.IGNORECASE)


def hidden_connector(subject: Subject) -> Obstacle | None:
    if subject.transport == "stdio" or not is_hosted_connector(subject.entry["url"]):
        return None
    message = "Signing in to this host works only on claude.ai, and this entry hides the connector made there."
    removal = f"claude mcp remove {shell_word(subject.name)} --scope {subject.definition.scope}"
    step = f"Run `{removal}`, then connect it under Settings > Connectors on claude.ai."
    return Obstacle("authentication", "hosted-connector", message, step, subject.position("url"))


def credential_faults(subject: Subject) -> Iterator[Obstacle]:
    for field, name in dict.fromkeys(subject.expansion.blanked):
        message = (
            f"Claude Code blanks `${{{name}}}` in `{label(field)}`, so that a config cannot pass that credential on."
        )
        step = "If you trust this server with it, copy it to a variable of your own and refer to that."
        yield Obstacle("authentication", "blanked-credential", message, step, subject.position(*field))
    if subject.transport == "stdio":
        return
    if header := authorization(subject.entry["headers"]):
        position = subject.position("headers", header)
        if (
            subject.entry["headers"][header].strip().lower() in ("", "bearer", "basic")
            and not subject.expansion.blanked
        ):
            message = "The Authorization header holds no credential, yet it turns OAuth off."
            step = "Give it a token, or remove it and sign in with /mcp."
            yield Obstacle("authentication", "empty-authorization", message, step, position, tentative=True)
        elif doubled := _DOUBLED_SCHEME.match(subject.entry["headers"][header]):
            yield _doubled(subject, doubled[1])._replace(position=position)
        elif "oauth" in subject.entry:
            message = "The Authorization header turns OAuth off, so `oauth` is not used."
            yield Obstacle("authentication", "oauth-off", message, "Remove one of the two.", position, fatal=False)


def _doubled(subject: Subject, scheme: str) -> Obstacle:
    message, step = f"The Authorization header says `{scheme}` twice", "Remove one."
    for name, value in subject.expansion.values.items():
        if value.lower().split()[:1] == [scheme.lower()]:
            message += f", as {name} already starts with it"
            step = f"Leave only the token in {name}, or drop that word from the header."
            break
    return Obstacle("authentication", "doubled-scheme", f"{message}.", step, tentative=True)


def wants_sign_in(subject: Subject, contact: Contact) -> bool:
    """Any Authorization header turns OAuth off, and a WebSocket server has none."""
    has_credential = authorization(subject.entry["headers"] | contact.helper.headers)
    return contact.tools is None and contact.status in (401, 403) and subject.transport != "ws" and not has_credential


def refusal(subject: Subject, contact: Contact) -> Obstacle:
    """What an HTTP 401 or 403 means, which depends on where the credential came from."""
    if wants_sign_in(subject, contact) and subject.is_relayed:
        message = (
            f"HTTP {contact.status}: the server rejects its stored value, or wants a sign-in, which a relay lacks."
        )
        step = (
            "Change the value with `migrate secret set`. To sign in by OAuth, export it instead, "
            "and run `migrate secret remove` and `migrate setup`."
        )
        if not subject.private.texts:
            message, step = (
                f"HTTP {contact.status}: the server wants a sign-in, which a relay lacks.",
                "Run `migrate setup`.",
            )
        return Obstacle("authentication", "unauthorized", message, step, subject.position())
    if wants_sign_in(subject, contact):
        return signing_in.obstacle(subject, contact)
    status, challenge, header = contact.status, contact.challenge, authorization(subject.entry["headers"])
    scope = re.search(r'\bscope="([^"]*)"', challenge) if "insufficient_scope" in challenge else None
    needs = f"the scope `{subject.redacted.line(scope[1])}`" if scope else "permission"
    if authorization(contact.helper.headers):
        origin, position = "the credential from its `headersHelper`", subject.position("headersHelper")
        renewal = "Make the helper print a valid token."
    elif header:
        origin, position = (
            "the Authorization header in its entry, which turns OAuth off",
            subject.position("headers", header),
        )
        renewal = "Put a valid token there, or remove the header and sign in with /mcp."
        if subject.private.texts:
            renewal = f"Store a valid one with `migrate secret set {next(iter(subject.private.texts))}`."
        if "bearer" in challenge.lower() and len(subject.entry["headers"][header].split()) == 1:
            renewal = "Write `Bearer ` before the token, as the server asks."
    else:
        message = f"HTTP {status}: the server wants a credential, and a WebSocket server has no OAuth sign-in."
        step = "Give it a valid one in `headers` or through a `headersHelper`."
        return Obstacle("authentication", "no-credential", message, step, subject.position())
    if status == 401:
        return Obstacle("authentication", "unauthorized", f"HTTP 401: the server rejects {origin}.", renewal, position)
    message = f"HTTP 403: {needs} is missing. The server was sent {origin}."
    return Obstacle("authentication", "forbidden", message, "Use a token or an account with that access.", position)
