"""What `run` and `headers` make sure of before a value leaves the store."""

from collections.abc import Iterator
from contextlib import contextmanager

from migrate.claude.approval import REJECTED
from migrate.claude.names import normalised
from migrate.claude.places import SHARED_SETTINGS
from migrate.claude.settings import as_text
from migrate.claude.variables import as_stored
from migrate.model.next_step import Message, NextStep
from migrate.model.node import as_strings
from migrate.model.source import RefusedError
from migrate.model.text import shown, shown_line
from migrate.private.receiver import may_store
from migrate.workspace.session import Definition, Session


@contextmanager
def refusals_begin_with(sentence: str) -> Iterator[None]:
    """Claude Code logs only our standard error, so a refusal has to say which server it is about."""
    try:
        yield
    except RefusedError as error:
        message, *details = error.args
        if isinstance(message, NextStep):
            message = message._replace(text=f"{sentence} {message.text}")
        else:
            message = f"{sentence} {message}"
        error.args = (message, *details)
        raise


def startable(session: Session, name: str, *, is_helper: bool = False) -> Definition:
    """The entry that Claude Code would have started under this name."""
    definition = session.winners().get(name)
    if not definition:
        raise RefusedError(_why_absent(session, name))
    if key := session.approvals.switched_off(name):
        raise RefusedError(f"It is switched off by {key.label}.")
    if definition.needs_approval:
        _check_approval(session, definition, is_helper)
    return definition


def _why_absent(session: Session, name: str) -> Message:
    for definition in session.definitions.get(name, ()):
        where = shown_line(definition.source, definition.node.lead)
        faults = "; ".join(definition.faults)
        return NextStep(f"Claude Code skips its entry at {where}: {faults}. To see more, run", "migrate check")
    for error in session.unreadable.values():
        return f"Claude Code ignores {shown_line(error.source, error.offset)}. {error}"
    return NextStep("This checkout has no server of that name. If it is gone for good, run", "migrate setup")


def _check_approval(session: Session, definition: Definition, is_helper: bool) -> None:
    refusal = session.approvals.refusal(definition.name)
    if refusal and refusal.key and refusal.cause == "rejected":
        raise RefusedError(f"It is switched off by {refusal.key.label}.")
    # Claude Code asks for trust itself, before it starts a pointer or a helper.
    is_trust_asked = is_helper or session.pointer_to(definition)
    if refusal and not (refusal.cause == "untrusted" and is_trust_asked):
        raise RefusedError(NextStep("You have not approved it. To see its entry and approve it, run", "migrate setup"))
    # From a subdirectory, Claude Code misses this file. What the team has switched off still gets no value.
    path = definition.server_map.root / SHARED_SETTINGS
    rejected = as_strings(session.workspace.files.data(path).get(REJECTED))
    if normalised(definition.name) in map(normalised, rejected):
        raise RefusedError(f"It is switched off by `{REJECTED}` in {shown(path)}.")


def exported_variables(session: Session) -> dict[str, str]:
    """Claude Code hands us the `env` of the project's settings too. That comes with a pull, and is no export."""
    variables = session.environment(with_project=False)
    for layer in session.layers():
        if not layer.is_project:
            continue
        for name, value in layer.env.items():
            if may_store(name) and variables.get(as_stored(name)) == as_text(value):
                del variables[as_stored(name)]
    return variables
