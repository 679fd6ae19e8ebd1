"""`migrate run`: reads a server's entry, fills it in and becomes the server."""

import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from migrate.claude.expansion import Expansion
from migrate.claude.variables import as_stored
from migrate.command.bridges import is_left_to_bridge
from migrate.command.pointer import OWN_FIELDS, is_pointer, own_fields
from migrate.model.edit import Edit, Remove, Set
from migrate.model.machine import Machine
from migrate.model.node import Entry
from migrate.model.outcome import Outcome
from migrate.model.server import argv_of, is_remote
from migrate.model.source import RefusedError
from migrate.model.text import listed, printable
from migrate.private.values import seconds_to_read, stored_values
from migrate.serve.checks import exported_variables, refusals_begin_with, startable
from migrate.workspace.session import Definition, Session
from migrate.workspace.workspace import Workspace


def run(workspace: Workspace, name: str) -> NoReturn:
    with refusals_begin_with(f"`{name}` does not run."):
        _run(workspace.session, name)


def _run(session: Session, name: str) -> NoReturn:
    definition = startable(session, name)
    if is_pointer(definition.entry):
        raise RefusedError("Its entry only points to another. Put the server's own command there.")
    exported = exported_variables(session)
    stored = stored_values(definition, session, exported)
    stored.refuse_if_withheld()
    values = {as_stored(variable): text for variable, text in stored.read(seconds_to_read(session)).items()}
    expansion = Expansion(definition.entry, exported | values, session.environment() | values)
    if ban := session.ban_on(name, expansion.entry, definition.scope):
        raise RefusedError(ban)
    unset = dict.fromkeys(use.name for use in expansion.unset if not is_left_to_bridge(definition.entry, *use))
    if unset:
        # Claude Code would start it all the same.
        print(f"migrate: No value for {printable(listed(unset))}. Use `migrate secret set`.", file=sys.stderr)
    _refresh_pointer(session, definition)
    if is_remote(definition.entry):
        from migrate.serve.relay import relay

        relay(session, definition, expansion, values)
    try:
        _become(expansion.entry, session.workspace.machine)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "its entry holds a character that no program can be given"
        raise RefusedError(f"`{definition.entry['command']}` cannot be started: {cause}.") from None


def _refresh_pointer(session: Session, definition: Definition) -> None:
    """Claude Code has already read the pointer, so the change holds from its next start."""
    pointer = session.pointer_to(definition)
    wanted = own_fields(definition.entry)
    if not pointer or definition.scope != "project" or own_fields(pointer.entry) == wanted:
        return
    from migrate.changes.commit import carry_out

    def plan() -> Outcome:
        fresh = session.workspace.fresh()
        keys = (*pointer.server_map.keys, pointer.name)
        edits: list[Edit] = [Set((*keys, field), value) for field, value in wanted.items()]
        edits += [Remove((*keys, field)) for field in OWN_FIELDS if field in pointer.entry and field not in wanted]
        if fresh.session.pointer_to(definition):
            fresh.files.edit_json(pointer.server_map.path, edits)
        return Outcome([], fresh.files.changes())

    with suppress(RefusedError):  # The server matters more, and the next start tries again.
        carry_out(plan, session.workspace.machine, command=None)


def _become(entry: Entry, machine: Machine) -> NoReturn:
    argv = argv_of(entry)
    environment = dict(machine.environment)
    for name, value in entry["env"].items():
        environment[as_stored(name)] = value
    sys.stderr.flush()
    if sys.platform == "win32":
        # Windows cannot replace a process. The job ends the server when Claude Code ends us.
        import subprocess

        from migrate.doctor.probe import windows
        from migrate.doctor.programs import found_command

        argv[0] = found_command(argv[0], machine.directory, environment) or argv[0]
        process = subprocess.Popen(windows.as_started(argv), env=environment, creationflags=windows.SUSPENDED)
        with windows.job(process.pid):
            sys.exit(process.wait())
    else:
        # Python ignores these two, and the server would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execvpe(argv[0], argv, environment)
