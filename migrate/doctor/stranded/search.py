"""Reads the places where servers strand, and gives each find the command that brings it here."""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from migrate.claude import managed, places
from migrate.claude.entries import endpoint
from migrate.claude.names import normalised
from migrate.clients.reader import read
from migrate.clients.shapes import is_entry
from migrate.convert.inputs.received import state_reading
from migrate.doctor.stages import restrictions
from migrate.doctor.stranded import files, projects
from migrate.doctor.stranded.spot import Intent, Spot
from migrate.model.diagnosis import Obstacle, Position
from migrate.model.server import Server
from migrate.model.source import InputError
from migrate.model.text import listed, shell_word, shown, typed
from migrate.rules.entry.restrictions import disabling_fields
from migrate.rules.registry import rule_names
from migrate.workspace.choices import choices_for
from migrate.workspace.git import is_ignored
from migrate.workspace.session import Session

_MAX_BYTES = 2**20
_MENTIONS_SERVERS = re.compile(
    r'mcp[-_ .]?servers?|context_servers|"(?:mcp|servers)"\s*:\s*\{|"args"\s*:', re.IGNORECASE
)


class Stranded(NamedTuple):
    """`rows` has each server's obstacles. `notes` has one for each file, where that is enough."""

    rows: dict[str, list[Obstacle]]
    notes: list[Obstacle]
    names: list[str]


def search(session: Session, named: Collection[str], covered: Collection[os.PathLike[str]]) -> Stranded:
    """With `named` servers, every place is searched, for those alone. `covered` files have been reported already."""
    has_none = not session.definitions
    least = Intent.UNLIKELY if named else Intent.POSSIBLE if has_none else Intent.LIKELY
    failing = Intent.UNLIKELY if named else Intent.LIKELY if has_none else Intent.CERTAIN
    loaded = [one for definitions in session.definitions.values() for one in definitions]
    choices = choices_for(session.directory, rule_names)
    excluded = choices.exclude
    known = {normalised(name) for name in (*session.definitions, *excluded)} | {endpoint(one.entry) for one in loaded}

    found = Stranded({}, [], [])
    for spot in _spots(session, least, covered):
        try:
            servers = _servers(spot, session)
        except InputError as error:
            if spot.intent >= Intent.LIKELY and error.source.path not in session.unreadable:
                found.notes.append(_unreadable(spot, error))
            continue
        count = len(servers)
        # A hook or a status line has a `command` too.
        servers = {
            name: one for name, one in servers.items() if is_entry(one.entry) and one.entry.get("type") != "command"
        }
        found.names.extend(servers)
        for name, server in servers.items():
            if spot.client and name not in excluded and not choices.ignores("allowed-tools", name):
                found.notes.extend(restrictions.unkept_list(session, server))
        if named:
            asked = (server for name, server in servers.items() if name in named or normalised(name) in named)
            lost = [one for one in asked if one.name not in session.definitions or endpoint(one.entry) not in known]
        else:
            on = (server for server in servers.values() if not disabling_fields(server.entry))
            lost = [one for one in on if normalised(one.name) not in known and endpoint(one.entry) not in known]
            known |= {normalised(server.name) for server in lost}
        if not lost:
            continue
        obstacle = _obstacle(spot, lost, count)
        if spot.intent < failing:
            message = f"Not loaded: {listed([server.name for server in lost], 20)}. {obstacle.message}"
            step = f"If you want {'them' if lost[1:] else 'it'} here, r{obstacle.next_step[1:]}"
            found.notes.append(obstacle._replace(message=message, next_step=step, fatal=False))
            continue
        for server in lost:
            name = normalised(server.name) if named and server.name not in named else server.name
            position = Position(server.source, server.node.lead)
            earlier = found.rows.setdefault(name, [])
            earlier.append(obstacle._replace(position=position, fatal=not earlier))
    return found


def _spots(session: Session, least: Intent, covered: Collection[os.PathLike[str]]) -> Iterator[Spot]:
    """Each once, and none that Claude Code reads."""
    read_here = (*session.project_files(), places.state_file(), managed.servers_file(), *covered)
    seen: set[tuple[str, str | None]] = {(os.path.realpath(path), None) for path in read_here}
    spots = [*projects.spots(session), *files.spots(session, least)]
    for spot in sorted(spots, key=lambda spot: -spot.intent):
        identity = os.path.realpath(spot.path), spot.project
        is_shared = spot.client and spot.path.name == places.PROJECT_FILE
        if is_shared and identity in seen:
            identity = identity[0], ""
        if spot.intent >= least and identity not in seen and (spot.client or os.path.isfile(spot.path)):
            seen.add(identity)
            yield spot


def _servers(spot: Spot, session: Session) -> dict[str, Server]:
    files, servers = session.workspace.files, []
    if places.is_state_file(spot.path):
        servers = state_reading(files.parse(spot.path), spot.project).servers
    elif spot.client:
        servers = read(files.read(spot.path), spot.client, here=session.workspace.root).servers
    elif os.path.getsize(spot.path) <= _MAX_BYTES:
        try:
            source = files.read(spot.path)
            if "mcp" in spot.path.name.lower() or _MENTIONS_SERVERS.search(source.text):
                servers = read(source).servers
        except InputError as error:
            if f'"{places.CONTAINER}"' in error.source.text:  # Otherwise it may be no config at all.
                raise
    return {server.name: server for server in servers}


def _obstacle(spot: Spot, lost: list[Server], count: int) -> Obstacle:
    options = list(spot.options)
    if not options and is_ignored(spot.path):
        options += ["--scope", "local"]  # What was kept out of git stays out.
    for server in lost if len(lost) < count else ():
        options += [f"--server={server.name}"] if server.name.startswith("-") else ["--server", server.name]
    why = spot.why
    if any(disabling_fields(server.entry) for server in lost):
        options.append("--include-disabled")
        why += " It is switched off there, and stays off until you enable it."
    step = f"Run `migrate convert {typed(spot.path)} {' '.join(map(shell_word, [*options, '--write']))}`."
    return Obstacle("not read", spot.cause, why, step, Position(lost[0].source, lost[0].node.lead))


def _unreadable(spot: Spot, error: InputError) -> Obstacle:
    message = f"{spot.why} Nor can doctor read it: {error}"
    step = f"If its servers are meant for Claude Code, correct {shown(spot.path)} and try again."
    return Obstacle("not read", spot.cause, message, step, Position(error.source, error.offset), fatal=False)
