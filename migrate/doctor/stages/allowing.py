"""Stage 2: whether the organisation and the user let a server run."""

import os
from collections.abc import Iterator
from functools import cache

from migrate.claude import managed
from migrate.claude.managed import Policy
from migrate.claude.settings import Key
from migrate.claude.variables import REFERENCE
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import WAITING, Obstacle, Position
from migrate.model.server import texts_of
from migrate.model.text import shown
from migrate.workspace.session import Definition, Session
from migrate.workspace.workspace import Workspace

_WORDING = {
    "denied": ("{key} blocks it.", "Remove it from that list."),
    "not-listed": ("{key} does not list it.", "Add its {kind} to that list."),
    "plugins-only": ("{key} admits only servers from plugins.", "Remove `mcp` from that setting."),
    "rejected": ("{key} rejects it, whatever else approves it.", "Remove its name from that list."),
    "disabled": ("{key} switches it off for this project.", "Run `claude` here and enable it in /mcp."),
}


class Allowing:
    def __init__(self, session: Session) -> None:
        self.approvals = session.approvals
        self._approvals_in = cache(lambda folder: Workspace(folder).session.approvals)
        self._policy = Policy(session.settings, session.environment(with_project=False))
        self._is_exclusive = os.path.lexists(managed.servers_file())

    def by_policy(self, subject: Subject) -> Iterator[Obstacle]:
        scope = subject.definition.scope
        is_managed = scope == "managed"
        is_exempt = is_managed and _is_fixed(subject.definition)
        if self._is_exclusive and not is_managed:
            message = f"While {shown(managed.servers_file())} exists, only managed servers load."
            yield Obstacle("not allowed", "managed-only", message, "Ask your administrator to add it there.")
        elif (block := self._policy.ban(subject.name, subject.entry, scope, is_exempt=is_exempt)) and block.key:
            yield _decided(block.cause, block.key, "`serverCommand`" if subject.transport == "stdio" else "`serverUrl`")

    def by_user(self, subject: Subject) -> Iterator[Obstacle]:
        if subject.definition.needs_approval and (refusal := self.approvals.refusal(subject.name)):
            if not refusal.key:
                yield self._pending(subject)
            elif refusal.cause == "untrusted":
                message = f"The approval by {_named(refusal.key)} counts only once you trust this folder."
                yield self._waiting("untrusted", message, Position(refusal.key.source, refusal.key.offset))
            else:
                yield _decided(refusal.cause, refusal.key)
        if key := self.approvals.switched_off(subject.name):
            yield _decided("disabled", key)

    def _pending(self, subject: Subject) -> Obstacle:
        message = "Pending approval: a project's servers run only once you have approved them."
        folder = subject.definition.holder.root
        if (
            not subject.definition.plugin
            and folder != subject.directory
            and not self._approvals_in(folder).refusal(subject.name)
        ):
            message = f"Pending approval: what approves it in {folder} is not read from a subdirectory."
        return self._waiting("pending", message, subject.position())

    def _waiting(self, cause: str, message: str, position: Position | None = None) -> Obstacle:
        """One step ends every wait, so that it is said once."""
        step = "Run `claude` here, and approve the servers when it asks."
        if not self.approvals.trusts_project:
            step = "Run `claude` here, trust the folder, and approve any servers that it asks about."
        return Obstacle("not allowed", cause, message, step, position, verdict=WAITING)

    def awaiting_trust(self, subject: Subject) -> Iterator[Obstacle]:
        """A command such as `npx` takes code from the directory it starts in, so it is not run in a strange one."""
        if subject.definition.is_global and subject.transport == "stdio" and not self.approvals.trusts_folder:
            message = "Claude Code starts your own programs here only once you trust this folder."
            yield self._waiting("untrusted-folder", message)._replace(fatal=False)

    def idle_helper(self, subject: Subject) -> Iterator[Obstacle]:
        if subject.transport != "stdio" and subject.entry.get("headersHelper") and not self.runs_helper(subject):
            message = "Claude Code runs a `headersHelper` only once you trust this folder, and connects without it."
            waiting = self._waiting("helper-not-run", message, subject.position("headersHelper"))
            yield waiting._replace(stage="authentication", tentative=True)

    def runs_helper(self, subject: Subject) -> bool:
        return subject.definition.is_global or self.approvals.trusts_project


def _is_fixed(definition: Definition) -> bool:
    """A managed entry that the user's variables cannot redirect."""
    texts = (text for field, text in texts_of(definition.entry) if field[0] != "env")
    return definition.source.path != managed.servers_file() or not any(map(REFERENCE.search, texts))


def _named(key: Key) -> str:
    return f"`{key.name}` in {shown(key.source.path)}"


def _decided(cause: str, key: Key, kind: str = "") -> Obstacle:
    message, step = _WORDING[cause]
    step = step.format(kind=kind)
    if key.source.path.is_relative_to(managed.FOLDER):
        step = f"Ask your administrator to {step[0].lower()}{step[1:]}"
    message = message.format(key=_named(key))
    return Obstacle("not allowed", cause, message, step, Position(key.source, key.offset))
