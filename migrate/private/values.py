"""Finds the stored values that one server may get."""

import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from migrate.claude.timers import Timers
from migrate.claude.variables import as_stored
from migrate.command.pointer import has_our_helper
from migrate.model.next_step import NextStep
from migrate.model.server import is_remote
from migrate.model.source import RefusedError
from migrate.model.text import listed, shown
from migrate.private.receiver import receiver_of, storable_names
from migrate.private.store import Store, key_in
from migrate.workspace.git import reaches_git
from migrate.workspace.session import Definition, Session

HELPER_SECONDS = 6  # Claude Code gives a headers helper 10 s.
_SERVED_SCOPES = {"user": ("user",), "project": ("project", "local")}  # By the scope of a store.


class StoredValues(NamedTuple):
    store: Store
    granted: dict[str, str]  # By variable, the key of each item that the server may get.
    withheld: list[str]  # These are stored, but `setup` has not shown the entry as it now is.
    is_remote: bool

    def read(self, seconds: float, environment: Mapping[str, str] | None = None) -> dict[str, str]:
        """Runs the commands among the items, by default in our own environment. All of it has `seconds`."""
        deadline = time.monotonic() + seconds
        values = {}
        for name, key in self.granted.items():
            try:
                values[name] = _value(self.store, key, deadline, environment)
            except RefusedError as error:
                raise RefusedError(f"{name} cannot be read. {error}") from error
            if self.is_remote and "\n" in values[name]:
                raise RefusedError(f"{name} has several lines, and a URL or a header takes one.")
        return values

    def refuse_if_withheld(self) -> None:
        if self.withheld:
            cause = f"{listed(self.withheld)} is withheld, as this server is new or has another program or host."
            raise RefusedError(NextStep(f"{cause} To see the entry and agree, run", "migrate setup"))


def stored_values(definition: Definition, session: Session, exported: Mapping[str, str]) -> StoredValues:
    """A variable that is `exported` is left out, as an export beats a stored value."""
    root = None
    if definition.scope != "user":
        root = definition.server_map.root
    store = Store(root, session.workspace.machine)
    entry = definition.entry
    granted = {}
    withheld = []
    for name in storable_names(entry):
        key = key_in(store.items, name, definition.name)
        if key not in store.items or as_stored(name) in exported:
            continue
        if receiver_of(entry, name) in session.setup_record.receivers(store.owner, definition.name, name):
            granted[name] = key
        else:
            withheld.append(name)
    return StoredValues(store, granted, withheld, is_remote(entry))


def users_of(store: Store, session: Session) -> dict[str, list[Definition]]:
    """By variable, the servers that refer to it and would get it from this store."""
    servers: dict[str, list[Definition]] = {}
    for definition in chain.from_iterable(session.definitions.values()):
        if definition.scope in _SERVED_SCOPES[store.scope] and not definition.faults:
            for name in storable_names(definition.entry):
                servers.setdefault(name, []).append(definition)
    return servers


def has_route(definition: Definition, session: Session) -> bool:
    """Whether a pointer or our headers helper is there to hand the server its stored values."""
    return bool(session.pointer_to(definition)) or has_our_helper(definition.entry)


def seconds_to_read(session: Session) -> float:
    """A third of Claude Code's limit, since it starts a program that fails a second time."""
    return (Timers(session.layers()).startup().ms or 0) / 1000 / 3


def as_value(text: str) -> str:
    """One line loses its ending. Several stay as they are, since a key does not load without its last newline."""
    line = text.rstrip("\r\n")
    if "\n" in line:
        return text
    return line


def _value(store: Store, key: str, deadline: float, environment: Mapping[str, str] | None) -> str:
    text = store.read(key, deadline - time.monotonic())
    if text is None:
        raise RefusedError("It is no longer in the keychain. Store it again with `migrate secret set`.")
    if not store.items[key].is_command:
        return text
    # A project's settings can move the state directory into the checkout, where a pull could bring a command.
    if store.place_of(key) and reaches_git(store.path):
        raise RefusedError(
            f"Its command is not run, because git tracks {shown(store.path)}. Have git ignore that file."
        )
    return _printed_by(text, store, deadline - time.monotonic(), environment)


def _printed_by(command: str, store: Store, seconds: float, environment: Mapping[str, str] | None) -> str:
    """The command and all its output may hold the secret, so an error quotes neither."""
    import signal
    import subprocess

    null = subprocess.DEVNULL
    process = subprocess.Popen(
        command,
        shell=True,
        cwd=store.root,
        env=environment,
        stdin=null,  # Our standard input belongs to the server.
        stdout=subprocess.PIPE,
        stderr=null,
        start_new_session=True,
    )
    try:
        output = process.communicate(timeout=seconds)[0]
    except BaseException as error:
        if sys.platform == "win32":
            subprocess.call(["taskkill", "/F", "/T", "/PID", str(process.pid)], stdout=null, stderr=null)
        else:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        if isinstance(error, subprocess.TimeoutExpired):
            raise RefusedError(f"Its command did not finish within {seconds:.0f} s. Does it wait for input?") from None
        raise
    value = as_value(os.fsdecode(output))
    if process.returncode:
        raise RefusedError(f"Its command exits with status {process.returncode}. Run that in a terminal to see why.")
    if not value or "\0" in value:
        raise RefusedError("Its command prints no value.")
    return value
