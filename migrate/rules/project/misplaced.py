"""Servers in files that Claude Code never loads them from."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from migrate.claude.names import normalised
from migrate.clients.vocabulary import allow_list
from migrate.model.finding import Fix, Problem, problem_at
from migrate.model.node import Json
from migrate.model.server import Server
from migrate.model.text import json_text, shown, typed
from migrate.rules.entry.restrictions import disabling_fields
from migrate.secrets.mask import masked


class Strays(NamedTuple):
    """The servers of one such file, and the place where they belong."""

    servers: list[Server]
    target: Path
    loaded: Mapping[str, Json] | None  # The target's, by normalised name. None if nothing can be added to it.
    has_arrived: Callable[[Server, Json], bool]
    is_users: bool  # The file is in Claude Code's own folder, not in a project.
    is_private: bool
    can_stay_off: bool
    is_certain: bool  # Otherwise the file may be meant for `--mcp-config` or another program.


def misplaced_config(strays: Strays) -> Iterator[Problem]:
    last = {server.name: server for server in strays.servers}
    for server in strays.servers:
        problem = _verdict(strays, server, last[server.name])
        yield (
            problem if strays.is_certain else problem._replace(severity="warning", fix=problem.fix and Fix(safe=False))
        )


def _verdict(strays: Strays, server: Server, last: Server) -> Problem:
    path, target = server.source.path, shown(strays.target)
    problem = problem_at(
        server.node.lead, f"Claude Code never loads servers from {shown(path)}.", "", server=server.name
    )
    convert = f"`migrate convert {typed(path)} --scope "
    present = (strays.loaded or {}).get(normalised(server.name))
    written = json_text(server.node.data, indent=1)
    if strays.is_users:
        return problem._replace(remedy=f"Add it at user scope with {convert}user --write`, then remove it here.")
    if present is not None and strays.has_arrived(server, present):
        return problem._replace(severity="warning", remedy=f"Remove it; {target} has the same server.", fix=Fix())
    if allow_list(server.entry):
        remedy = f"It has an allow list: bring it in with `migrate setup --connect {typed(path)}`, then remove it here."
        return problem._replace(remedy=remedy)
    if strays.is_private or masked(written) != written:
        why = "The file is private" if strays.is_private else "It holds a secret"
        return problem._replace(
            remedy=f"{why}: add it at local scope with {convert}local --write`, then remove it here."
        )
    if present is not None or last.node.data != server.node.data:
        where = target if present is not None else "This file"
        return problem._replace(remedy=f"{where} has a different server of this name; keep one of them.")
    if strays.loaded is None or (disabling_fields(server.entry) and not strays.can_stay_off):
        return problem._replace(remedy=f"Repair the other files first, then move it to {target}.")
    state = "stays off" if disabling_fields(server.entry) else "becomes live"
    return problem._replace(remedy=f"Move it to {target}, where it {state}.", fix=Fix())
