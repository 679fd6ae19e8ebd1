"""Stages 1 and 3 for what `setup` wrote: pointers, our headers helper and stored values."""

from collections.abc import Iterator

from migrate.claude.places import git_top
from migrate.command.pointer import SCRIPT, has_our_helper
from migrate.doctor.machine.programs import can_start, found_command
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Obstacle, Position
from migrate.model.text import listed, shell_word
from migrate.private.names import storable_names
from migrate.private.pointers import helper_is_on_path, servers_elsewhere
from migrate.private.store import Store
from migrate.workspace.session import Definition, Session

_RUN_SETUP = "Run `migrate setup`."


def without_server(pointer: Definition, session: Session) -> Obstacle:
    position = Position(pointer.source, pointer.node.lead)
    if pointer.scope == "local" and pointer.name in servers_elsewhere(session.workspace.root):
        message = "Only another branch or worktree has this server, so here Claude Code lists its pointer as failed."
        step = f"If it is gone for good, run `claude mcp remove {shell_word(pointer.name)} --scope local`."
        return Obstacle("not read", "stale-pointer", message, step, position, fatal=False, verdict="on another branch")
    message = "The server is gone, so Claude Code lists its pointer as failed."
    return Obstacle("not read", "stale-pointer", message, _RUN_SETUP, position)


def old_copy(used: Definition, session: Session) -> Obstacle | None:
    if used.scope != "local" or used.name not in session.setup_record.templates("project"):
        return None
    message = "This is a private copy that an older `setup` made. It does not follow the shared entry."
    return Obstacle("not read", "shadowed", message, _RUN_SETUP, Position(used.source, used.node.lead), fatal=False)


def faults(subject: Subject) -> Iterator[Obstacle]:
    pointer, private = subject.session.pointer_to(subject.definition), subject.private
    if pointer:
        program = found_command(pointer.entry["command"], subject.directory, subject.inherited)
        if not program or not can_start(program, subject.inherited):
            message = f"Its pointer runs {pointer.entry['command']}, which is gone or cannot start."
            position = Position(pointer.source, pointer.node.lead)
            yield Obstacle("will not start", "stale-pointer", message, _RUN_SETUP, position)
    elif has_our_helper(subject.definition.entry) and not helper_is_on_path() and subject.expansion.unset:
        message = f"Its `headersHelper` runs {SCRIPT}, which is not on PATH."
        yield Obstacle("will not start", "missing-helper", message, _RUN_SETUP, subject.position("headersHelper"))
        return
    if private.fault:
        step = "Mend that, or store the value again with `migrate secret set`."
        yield Obstacle("will not start", "unreadable-value", private.fault, step, subject.position())
    if private.withheld:
        message = f"{listed(private.withheld)} is withheld, as this server is new or has another program or host."
        yield Obstacle("will not start", "withheld-value", message, _RUN_SETUP, subject.position())
    elif private.stranded:
        message = f"{listed(private.stranded)} is stored, but from this folder no pointer or helper brings it."
        step = _RUN_SETUP
        if not git_top(subject.directory) and subject.directory != subject.root:
            step = f"Outside a git repository, start Claude Code in {subject.root}."
        yield Obstacle("will not start", "withheld-value", message, step, subject.position())


def needless_relay(subject: Subject) -> Iterator[Obstacle]:
    if subject.is_relayed and not storable_names(subject.definition.entry):
        message = "It takes no stored value any more, yet it is still relayed, and so cannot sign in by OAuth."
        yield Obstacle("not read", "stale-pointer", message, _RUN_SETUP, subject.position(), fatal=False)


def renamed_folder(session: Session) -> Iterator[Obstacle]:
    if folder := session.setup_record.last_folder(Store(session.workspace.root).owner):
        message = f"This project was set up in {folder}. Claude Code keeps its pointers and local servers by that path."
        position = Position(session.setup_record.source, 0)
        yield Obstacle("not read", "stale-pointer", message, _RUN_SETUP, position, fatal=False)
