"""`migrate headers`: the helper that gives Claude Code the headers which hold a stored value."""

import json

from migrate.claude.expansion import Expansion
from migrate.claude.variables import as_stored
from migrate.command.pointer import has_our_helper
from migrate.model.next_step import NextStep
from migrate.model.server import is_remote
from migrate.model.source import RefusedError
from migrate.private.receiver import names_in, origin_of
from migrate.private.values import HELPER_SECONDS, stored_values
from migrate.serve.checks import exported_variables, refusals_begin_with, startable
from migrate.workspace.session import Session
from migrate.workspace.workspace import Workspace


def print_headers(workspace: Workspace) -> None:
    name = workspace.environment.get("CLAUDE_CODE_MCP_SERVER_NAME")
    url = workspace.environment.get("CLAUDE_CODE_MCP_SERVER_URL")
    if not name or not url:
        text = "Claude Code runs this command, as a server's `headersHelper`. See"
        raise RefusedError(NextStep(text, "migrate secret list"))
    with refusals_begin_with(f"`{name}` gets no stored header."):
        print(json.dumps(_headers(workspace.session, name, url)))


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
    expansion = Expansion(entry, exported | values, session.environment() | values)
    # Claude Code fills in the other headers itself, and sees exports that it hides from us.
    headers = {}
    for header, text in entry.get("headers", {}).items():
        if any(variable in stored.granted for variable in names_in(text)):
            headers[header] = expansion.entry["headers"][header]
    for field, variable in expansion.unset:
        if field[0] == "headers" and field[1] in headers:
            cause = f"`{field[1]}` also needs {variable}, which is not stored, and no export of it reaches this helper."
            raise RefusedError(NextStep(f"{cause} To mend that, run", "migrate setup"))
    return headers
