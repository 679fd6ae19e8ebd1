"""What `run` and `headers` make sure of before a value leaves the store."""

from migrate.claude.approval import REJECTED
from migrate.claude.names import normalised
from migrate.claude.places import SHARED_SETTINGS
from migrate.claude.settings import as_text
from migrate.claude.variables import as_stored
from migrate.model.node import as_dict, as_strings
from migrate.model.source import RefusedError
from migrate.model.text import shown, shown_line
from migrate.private.names import may_store
from migrate.workspace.session import Definition, Session


def startable(session: Session, name: str, *, is_helper: bool = False) -> Definition:
    """The entry that Claude Code would have started under this name."""
    definition = session.winners().get(name)
    if not definition:
        raise RefusedError(_why_absent(session, name))
    if key := session.approvals.switched_off(name):
        raise RefusedError(f"It is switched off by `{key.name}` in {shown(key.source.path)}.")
    if definition.needs_approval:
        _check_approval(session, definition, is_helper)
    return definition


def _why_absent(session: Session, name: str) -> str:
    for definition in session.definitions.get(name, ()):
        where = shown_line(definition.source, definition.node.lead)
        return (
            f"Claude Code skips its entry at {where}: {'; '.join(definition.faults)}. To see more, run: migrate check"
        )
    for error in session.unreadable.values():
        return f"Claude Code ignores {shown_line(error.source, error.offset)}. {error}"
    return "This checkout has no server of that name. If it is gone for good, run: migrate setup"


def _check_approval(session: Session, definition: Definition, is_helper: bool) -> None:
    refusal = session.approvals.refusal(definition.name)
    if refusal and refusal.key and refusal.cause == "rejected":
        raise RefusedError(f"It is switched off by `{REJECTED}` in {shown(refusal.key.source.path)}.")
    # Claude Code asks for trust itself, before it starts a pointer or a helper.
    is_trust_asked = is_helper or session.pointer_to(definition)
    if refusal and not (refusal.cause == "untrusted" and is_trust_asked):
        raise RefusedError("You have not approved it. To see its entry and approve it, run: migrate setup")
    # From a subdirectory, Claude Code misses this file. What the team has switched off still gets no value.
    path = definition.holder.root / SHARED_SETTINGS
    document = session.workspace.files.json(path)
    rejected = as_strings(as_dict(document.root.data).get(REJECTED)) if document else []
    if normalised(definition.name) in map(normalised, rejected):
        raise RefusedError(f"It is switched off by `{REJECTED}` in {shown(path)}.")


def exported_variables(session: Session) -> dict[str, str]:
    """Claude Code hands us the `env` of the project's settings too. That comes with a pull, and is no export."""
    variables = session.environment(with_project=False)
    for layer in session.layers():
        for name, value in layer.env.items() if layer.is_project else ():
            if may_store(name) and variables.get(as_stored(name)) == as_text(value):
                del variables[as_stored(name)]
    return variables
