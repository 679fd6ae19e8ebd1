"""Stage 4: the credentials that a server gets, what it says to them, and whether an OAuth sign-in could succeed."""

import re
from collections.abc import Iterator

from migrate.claude import credentials, places
from migrate.claude.entries import authorization
from migrate.doctor.probe.attempt import Attempt
from migrate.doctor.server import ResolvedServer, problems_of
from migrate.model import rule_name
from migrate.model.diagnosis import AUTHENTICATION, error_if, located
from migrate.model.finding import Finding, label
from migrate.model.node import as_dict
from migrate.model.text import shell_word
from migrate.rules.entry.references import blanked_message
from migrate.rules.entry.transport import hosted_connector

_DOUBLED_SCHEME = re.compile(r"\s*(bearer|basic|token)\s+\1\s", re.IGNORECASE)


def hidden_connector(server: ResolvedServer) -> Iterator[Finding]:
    for problem in problems_of(hosted_connector, server.definition, server.entry, server.session):
        removal = f"claude mcp remove {shell_word(server.name)} --scope {server.definition.scope}"
        step = f"Run `{removal}`, then connect it under Settings > Connectors on claude.ai."
        yield AUTHENTICATION.error(rule_name.HOSTED_CONNECTOR, problem.message, step, server.position(*problem.field))


def credential_faults(server: ResolvedServer) -> Iterator[Finding]:
    for field, name in dict.fromkeys(server.expansion.blanked):
        message = blanked_message(f"${{{name}}}", f"in `{label(field)}`", "the server")
        step = "If you trust this server with it, copy it to a variable of your own and refer to that."
        yield AUTHENTICATION.error(rule_name.BLANKED_CREDENTIAL, message, step, server.position(*field))
    if server.transport != "stdio":
        yield from _authorization_faults(server)


def _authorization_faults(server: ResolvedServer) -> Iterator[Finding]:
    header = authorization(server.entry["headers"])
    if not header:
        return
    value = server.entry["headers"][header]
    position = server.position("headers", header)
    doubled = _DOUBLED_SCHEME.match(value)
    if value.strip().lower() in ("", "bearer", "basic") and not server.expansion.blanked:
        message = "The Authorization header holds no credential, yet it turns OAuth off."
        step = "Give it a token, or remove it and sign in with /mcp."
        yield AUTHENTICATION.error("empty-authorization", message, step, position)._replace(tentative=True)
    elif doubled:
        yield located(_doubled_scheme(server, doubled[1]), position)
    elif "oauth" in server.entry:
        message = "The Authorization header turns OAuth off, so `oauth` is not used."
        yield AUTHENTICATION.warning("oauth-off", message, "Remove one of the two.", position)


def _doubled_scheme(server: ResolvedServer, scheme: str) -> Finding:
    message = f"The Authorization header says `{scheme}` twice"
    step = "Remove one."
    for name, value in server.expansion.values.items():
        if value.lower().split()[:1] == [scheme.lower()]:
            message += f", as {name} already starts with it"
            step = f"Leave only the token in {name}, or drop that word from the header."
            break
    return AUTHENTICATION.error("doubled-scheme", f"{message}.", step)._replace(tentative=True)


def refusal(attempt: Attempt) -> Finding:
    """What an HTTP 401 or 403 means, which depends on where the credential came from."""
    server = attempt.server
    if attempt.wants_sign_in:
        if server.is_relayed:
            return _relay_refused(attempt)
        return _sign_in(attempt)
    header = authorization(server.entry["headers"])
    if authorization(attempt.helper.headers):
        origin = "the credential from its `headersHelper`"
        position = server.position("headersHelper")
        step = "Make the helper print a valid token."
    elif header:
        origin = "the Authorization header in its entry, which turns OAuth off"
        position = server.position("headers", header)
        step = _header_step(attempt, header)
    else:
        message = f"HTTP {attempt.status}: the server wants a credential, and a WebSocket server has no OAuth sign-in."
        step = "Give it a valid one in `headers` or through a `headersHelper`."
        return AUTHENTICATION.error("no-credential", message, step, server.position())
    if attempt.status == 401:
        return AUTHENTICATION.error("unauthorized", f"HTTP 401: the server rejects {origin}.", step, position)
    missing = "permission"
    scope = re.search(r'\bscope="([^"]*)"', attempt.challenge)
    if scope and "insufficient_scope" in attempt.challenge:
        missing = f"the scope `{server.masked(scope[1])}`"
    message = f"HTTP 403: {missing} is missing. The server was sent {origin}."
    return AUTHENTICATION.error("forbidden", message, "Use a token or an account with that access.", position)


def _header_step(attempt: Attempt, header: str) -> str:
    server = attempt.server
    if "bearer" in attempt.challenge.lower() and len(server.entry["headers"][header].split()) == 1:
        return "Write `Bearer ` before the token, as the server asks."
    if server.private.texts:
        return f"Store a valid one with `migrate secret set {next(iter(server.private.texts))}`."
    return "Put a valid token there, or remove the header and sign in with /mcp."


def _relay_refused(attempt: Attempt) -> Finding:
    if attempt.server.private.texts:
        reason = "the server rejects its stored value, or wants a sign-in, which a relay lacks."
        step = (
            "Change the value with `migrate secret set`. To sign in by OAuth, export it instead, "
            "and run `migrate secret remove` and `migrate setup`."
        )
    else:
        reason = "the server wants a sign-in, which a relay lacks."
        step = "Run `migrate setup`."
    return AUTHENTICATION.error("unauthorized", f"HTTP {attempt.status}: {reason}", step, attempt.server.position())


def _sign_in(attempt: Attempt) -> Finding:
    server = attempt.server
    position = server.position()
    is_signed_in = credentials.is_signed_in(places.config_dir(server.workspace.machine), server.name, server.url)
    if is_signed_in:
        message = "It wants a sign-in, and Claude Code holds one. doctor does not use the token, so it lists no tools."
        step = "Nothing, unless /mcp in Claude Code asks you to sign in again."
        return AUTHENTICATION.warning("signed-in", message, step, position)._replace(status="signed in")
    fault = _oauth_fault(attempt)
    if fault:
        return located(fault, position)
    name = shell_word(server.name)
    if server.name.startswith("-"):
        name = f"-- {name}"
    may_be_in_keychain = is_signed_in is None
    if may_be_in_keychain:
        message = f"HTTP {attempt.status}: the server wants a sign-in. doctor does not look for one in the Keychain."
        step = f"Unless /mcp in Claude Code shows it as connected, run `claude mcp login {name}`."
    else:
        message = f"HTTP {attempt.status}: the server wants a sign-in, and Claude Code holds none that is current."
        step = f"Run `claude mcp login {name}`."
    if server.entry["headers"]:
        step += " If it takes a key instead, check the one in `headers`."
    return error_if(not may_be_in_keychain, AUTHENTICATION.error("needs-sign-in", message, step, position))


def _oauth_fault(attempt: Attempt) -> Finding | None:
    """Why a sign-in cannot succeed."""
    oauth = as_dict(attempt.server.entry.get("oauth"))
    if attempt.oauth == "known-clients" and not oauth.get("clientId"):
        message = "HTTP 401: the server has OAuth, but lets no new client register, so signing in cannot work yet."
        step = (
            "Register an app with its provider, and set `oauth.clientId` in the entry, with `oauth.callbackPort` to "
            "match the app's redirect address. Or send a token in an Authorization header."
        )
        return AUTHENTICATION.error("no-client-registration", message, step)
    if attempt.oauth == "other-resource":
        message = "HTTP 401: the server's OAuth metadata describes another address, so Claude Code refuses to sign in."
        step = "Make `url` the `resource` that it publishes, or tell whoever runs it."
        return AUTHENTICATION.error("wrong-resource", message, step)
    if attempt.oauth != "none":
        return None
    if oauth.get("authServerMetadataUrl"):
        message = "HTTP 401, and `oauth.authServerMetadataUrl` leads to no OAuth metadata."
        return AUTHENTICATION.error("no-oauth", message, "Correct that URL.")
    message = "HTTP 401: the server wants a credential, and offers no OAuth sign-in."
    step = "Put the key or token that its documentation asks for in `headers`, as a ${VARIABLE}."
    if attempt.server.entry["headers"]:
        step = "Check the key in `headers`, and that header's name."
    return AUTHENTICATION.error("no-oauth", message, step)
