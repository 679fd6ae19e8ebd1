"""`migrate headers`: the helper that gives Claude Code the headers which hold a stored value."""

import json
import os

from migrate.claude.expansion import Expansion
from migrate.claude.variables import as_stored
from migrate.command.pointer import has_our_helper
from migrate.model.server import is_remote
from migrate.model.source import RefusedError
from migrate.private.names import names_in
from migrate.private.receiver import origin_of
from migrate.private.values import HELPER_SECONDS, stored_values
from migrate.serve.checks import exported_variables, startable
from migrate.workspace.session import Session
from migrate.workspace.workspace import Workspace


def print_headers() -> None:
    name = os.environ.get("CLAUDE_CODE_MCP_SERVER_NAME")
    url = os.environ.get("CLAUDE_CODE_MCP_SERVER_URL")
    if not name or not url:
        raise RefusedError("Claude Code runs this command, as a server's `headersHelper`. See: migrate secret list")
    try:
        print(json.dumps(_headers(Workspace().session, name, url)))
    except RefusedError as error:
        error.args = (f"`{name}` gets no stored header. {error.args[0]}", *error.args[1:])
        raise


def _headers(session: Session, name: str, url: str) -> dict[str, str]:
    definition = startable(session, name, is_helper=True)
    entry = definition.entry
    if not is_remote(entry) or not has_our_helper(entry):
        raise RefusedError("Its entry does not name this helper.")
    exported = exported_variables(session)
    stored = stored_values(definition, session, exported)
    stored.refuse_if_withheld()
    # The caller may hold an older entry, or one of this name from `--mcp-config`.
    if origin_of(url) != origin_of(Expansion(entry, exported, exported).entry["url"]):
        raise RefusedError("Claude Code connects to another host than its entry names. Restart Claude Code.")
    values = {as_stored(variable): text for variable, text in stored.read(HELPER_SECONDS).items()}
    filled = Expansion(entry, exported | values, session.environment() | values).entry["headers"]
    # Claude Code fills in the other headers itself, and sees exports that it hides from us.
    return {
        header: filled[header]
        for header, text in entry.get("headers", {}).items()
        if not stored.granted.keys().isdisjoint(names_in(text))
    }
