"""The several definitions of one name: which is used, how they differ, and how to choose between them."""

from collections.abc import Iterator

from migrate.claude.entries import transport_of
from migrate.claude.expansion import Expansion
from migrate.claude.variables import REFERENCE
from migrate.doctor.redaction import Redactor
from migrate.doctor.server import position_of
from migrate.model.diagnosis import NOT_READ
from migrate.model.finding import Finding, label
from migrate.model.node import Json, KeyPath
from migrate.model.text import json_text, shell_word, shown, shown_line
from migrate.secrets.detect import entry_secrets
from migrate.secrets.mask import masked_field
from migrate.workspace.session import Definition, Session

_MOST_DIFFERENCES = 12


def all_definitions(definitions: list[Definition], used: Definition) -> tuple[str, ...]:
    """A sentence for each definition, if there are several."""
    if len(definitions) < 2:
        return ()
    sentences = []
    for definition in definitions:
        if definition.faults:
            state = "is skipped"
        elif definition is used:
            state = "is used"
        elif definition.entry == used.entry:
            state = "is the same, and hidden"
        else:
            state = "is hidden"
        sentences.append(f"The {definition.scope} entry at {shown_line(*position_of(definition))} {state}.")
    return tuple(sentences)


def shadowed(other: Definition, used: Definition, session: Session) -> Finding:
    if session.lacks_approval(other) and not session.lacks_approval(used):
        message = f"The project entry of this name is not approved, so the {used.scope} entry is used."
        step = "To use the project's, run `claude` here and approve it."
    else:
        message = f"The {used.scope} entry is used whole, and hides the {other.scope} entry of this name."
        step = f"To keep the one in use, leave both, or {_removal(other, session)}."
        if used.scope != "managed":
            step = f"To use the hidden one, {_removal(used, session)}. {step}"
    differences = tuple(_differences(used, other))[:_MOST_DIFFERENCES]
    return NOT_READ.warning("shadowed", message, step, position_of(other))._replace(output=differences)


def _removal(definition: Definition, session: Session) -> str:
    path = definition.source.path
    removal = f"remove it from {shown(path)}"
    if definition.scope in ("local", "user") or path == session.project_files()[0]:
        removal = f"run `claude mcp remove {shell_word(definition.name)} --scope {definition.scope}`"
    if definition.scope == "project":
        removal += ", which takes it from everyone who shares that file"
    elif definition.scope == "user":
        removal += ", which takes it from your other projects too"
    if definition.scope in ("local", "user") and entry_secrets(definition.entry):
        removal += ". First keep the secret that it holds, which may be nowhere else"
    return removal


def _differences(used: Definition, other: Definition) -> Iterator[str]:
    ours = _fields(used)
    theirs = _fields(other)
    redactors = [Redactor(Expansion(definition.entry, {}, {}), set()) for definition in (used, other)]

    def masked(field: KeyPath, fields: dict[KeyPath, Json]) -> str:
        if field not in fields:
            return "nothing"
        value = fields[field]
        if isinstance(value, str) and not REFERENCE.sub(r"\g<default>", value).removeprefix("Bearer").strip():
            return json_text(value)  # It only names variables.
        text = masked_field(field, value)
        for redactor in redactors:
            text = redactor.line(text)
        return text

    for field in ours | theirs:
        if ours.get(field) != theirs.get(field):
            texts = masked(field, ours), masked(field, theirs)
            yield f"`{label(field)}` is {texts[0]} in the one in use, and {texts[1]} in the {other.scope} entry"


def _fields(definition: Definition) -> dict[KeyPath, Json]:
    """Each variable and header is a field of its own. An empty list or map is as good as none."""
    fields: dict[KeyPath, Json] = {("type",): transport_of(definition.entry)}
    for key, value in definition.entry.items():
        if isinstance(value, dict):
            fields |= {(key, name): inner for name, inner in value.items()}
        elif key != "type" and value != []:
            fields[key,] = value
    return fields
