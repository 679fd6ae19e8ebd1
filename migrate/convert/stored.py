"""`convert` neither reads nor changes a stored value, and writes no pointer. This says where that matters."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from migrate.claude.places import Scope
from migrate.convert.translation import Translation
from migrate.model.next_step import NextStep
from migrate.model.source import RefusedError
from migrate.private.values import stored_values
from migrate.secrets.detect import entry_secrets
from migrate.workspace.session import Session


def steps_for_stored(session: Session, scope: Scope, items: Mapping[str, Translation]) -> Iterator[NextStep]:
    """`items` are the servers that the target has after the conversion, under their keys there."""
    for key, item in items.items():
        loses_pointer = item.is_arriving and (scope, key) in session.pointers
        if loses_pointer and _stored_names(session, scope, key):
            yield NextStep(
                f"The new entry for {key} gets no stored value. To give it those again, run", "migrate setup"
            )
        elif item.server and entry_secrets(item.server.written):
            for name in _stored_names(session, scope, key):
                yield NextStep(
                    f"{key} keeps its stored {name}. `migrate setup` takes a newer one from a file. "
                    "To type one in, for every server that uses it, run",
                    f"migrate secret set {name}",
                )


def _stored_names(session: Session, scope: Scope, key: str) -> list[str]:
    with suppress(RefusedError):  # A damaged store must not stop a run that does not need it.
        if definition := session.definition_in(scope, key):
            return list(stored_values(definition, session, {}).granted)
    return []
