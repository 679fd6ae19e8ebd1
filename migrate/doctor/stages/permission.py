"""Stage 2: whether the organisation and the user let a server run."""

from collections.abc import Iterator
from functools import cache

from migrate.claude import managed, switches
from migrate.claude.approval import REJECTED
from migrate.claude.managed import Policy
from migrate.claude.places import SHARED_SETTINGS
from migrate.claude.settings import Key
from migrate.claude.variables import REFERENCE
from migrate.doctor.server import ResolvedServer
from migrate.model.diagnosis import AUTHENTICATION, NOT_ALLOWED, NOWHERE, WAITING, Located, as_warning
from migrate.model.finding import Finding
from migrate.model.node import as_strings
from migrate.model.server import texts_of
from migrate.model.text import shown
from migrate.workspace.local_copy import COPIED, local_settings
from migrate.workspace.restrictions import recorded
from migrate.workspace.session import Definition, Session

# By cause, the message and the next step for a setting that refuses a server.
_WORDING = {
    "denied": ("{key} blocks it.", "Remove it from that list."),
    "not-listed": ("{key} does not list it.", "Add its {kind} to that list."),
    "plugins-only": ("{key} admits only servers from plugins.", "Remove `mcp` from that setting."),
    "rejected": ("{key} rejects it, whatever else approves it.", "Remove its name from that list."),
    "disabled": ("{key} switches it off for this project.", "Run `claude` here and enable it in /mcp."),
}


class Permissions:
    def __init__(self, session: Session) -> None:
        variables = session.environment(with_project=False)
        self._policy = Policy(session.settings, variables)
        self._is_safe_mode = switches.is_on(switches.SAFE_MODE, variables)
        self._approvals = session.approvals
        self._approvals_in = cache(lambda folder: session.workspace.fresh(folder).session.approvals)

    def by_policy(self, server: ResolvedServer) -> Iterator[Finding]:
        if self._is_safe_mode:
            message = f"{switches.SAFE_MODE} is on, so Claude Code loads no server."
            step = f"Unset it in {server.variable_origin(switches.SAFE_MODE)}."
            yield NOT_ALLOWED.error("safe-mode", message, step)
        definition = server.definition
        ban = self._policy.ban(server.name, server.entry, definition.scope, is_exempt=_is_exempt(definition))
        if not ban:
            return
        if ban.key:
            kind = "`serverCommand`" if server.transport == "stdio" else "`serverUrl`"
            yield _refused_by(ban.key, ban.cause, kind)
        else:
            yield NOT_ALLOWED.error(ban.cause, ban.reason, "Ask your administrator to add it there.")

    def by_user(self, server: ResolvedServer) -> Iterator[Finding]:
        if server.definition.needs_approval:
            yield from self._unapproved(server)
        key = self._approvals.switched_off(server.name)
        if key:
            yield _refused_by(key, "disabled")
        # A command such as `npx` takes code from the directory it starts in, so it is not run in a strange one.
        if server.definition.is_global and server.transport == "stdio" and not self._approvals.trusts_folder:
            message = "Claude Code starts your own programs here only once you trust this folder."
            yield as_warning(_waiting(server, "untrusted-folder", message))

    def _unapproved(self, server: ResolvedServer) -> Iterator[Finding]:
        refusal = self._approvals.refusal(server.name)
        if not refusal:
            return
        if not refusal.key:
            yield self._pending(server)
        elif refusal.cause == "untrusted":
            message = f"The approval by {refusal.key.label} counts only once you trust this folder."
            yield _waiting(server, "untrusted", message, refusal.key)
        else:
            yield _with_origin_of_copy(_refused_by(refusal.key, refusal.cause), server)

    def _pending(self, server: ResolvedServer) -> Finding:
        message = "Pending approval: a project's servers run only once you have approved them."
        folder = server.definition.server_map.root
        is_in_subdirectory = not server.definition.plugin and folder != server.directory
        if is_in_subdirectory and not self._approvals_in(folder).refusal(server.name):
            message = f"Pending approval: what approves it in {folder} is not read from a subdirectory."
        return _waiting(server, "pending", message, server.position())


def _with_origin_of_copy(rejected: Finding, server: ResolvedServer) -> Finding:
    """An off switch that `setup` has copied is lifted in the shared file."""
    workspace = server.workspace
    path = local_settings(workspace.root)
    copied = as_strings(recorded(workspace.files, path, COPIED).get(REJECTED))
    if rejected.source.path != path or server.name not in copied:
        return rejected
    step = f"That is a copy. Remove its name from {shown(server.root / SHARED_SETTINGS)}, and run `migrate setup`."
    return rejected._replace(remedy=step)


def helper_not_run(server: ResolvedServer) -> Iterator[Finding]:
    if server.transport != "stdio" and server.entry.get("headersHelper") and not server.may_run_helper:
        message = "Claude Code runs a `headersHelper` only once you trust this folder, and connects without it."
        waiting = _waiting(server, "helper-not-run", message, server.position("headersHelper"))
        yield waiting._replace(stage=AUTHENTICATION.value, tentative=True)


def _waiting(server: ResolvedServer, cause: str, message: str, position: Located = NOWHERE) -> Finding:
    """Every wait for approval has the same next step, so that the report says it once."""
    step = "Run `claude` here, and approve the servers when it asks."
    if not server.session.approvals.trusts_project:
        step = "Run `claude` here, trust the folder, and approve any servers that it asks about."
    return NOT_ALLOWED.error(cause, message, step, position)._replace(status=WAITING)


def _is_exempt(definition: Definition) -> bool:
    """A managed server need not be on the allowlist, unless the user's variables can redirect it."""
    if definition.scope != "managed":
        return False
    if definition.source.path != managed.servers_file():
        return True
    return not any(REFERENCE.search(text) for field, text in texts_of(definition.entry) if field[0] != "env")


def _refused_by(key: Key, cause: str, kind: str = "") -> Finding:
    message, step = _WORDING[cause]
    step = step.format(kind=kind)
    if key.source.path.is_relative_to(managed.FOLDER):
        step = f"Ask your administrator to {step[0].lower()}{step[1:]}"
    return NOT_ALLOWED.error(cause, message.format(key=key.label), step, key)
