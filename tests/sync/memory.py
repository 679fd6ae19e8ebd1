"""Makes a long run of the model cheap. Its histories share a few hundred entries, so each is converted only once.

What is remembered is how an entry is read, written and compared. Every decision, and the record, are made anew.
"""

import copy
from collections.abc import Iterator

from migrate.clients import discovery, documents, reader
from migrate.convert import copies, snapshots, translation
from migrate.sync import claude_side, client_side, plan, side
from migrate.workspace import sync_record


def _remember(owner, name, key):
    function, results = getattr(owner, name), {}

    def remembered(*args):
        wanted = repr(key(*args))
        if wanted not in results:
            result = function(*args)
            results[wanted] = list(result) if isinstance(result, Iterator) else result
        result = results[wanted]
        return copy.copy(result) if isinstance(result, dict | list) else result

    setattr(owner, name, remembered)


def _servers(reading):
    return [(server.name, server.entry) for server in reading.servers]


def _entry(run, server, context, name):
    launcher = context.launcher and context.launcher[:3]
    return server.source.path.name, context.dialect.title, name, server.entry, context.root, context.paths, launcher


def _expression(self, key, plain, like):
    return self.client.name, key, plain, like and (like.entry, like.plain), getattr(self, "tool_names", {}).get(key)


def remember_conversions():
    for module in (discovery, reader):
        _remember(module, "locate", lambda path, machine: str(path))
    _remember(plan, "_client_files", lambda claude, names: names)
    for module in (sync_record, side, claude_side):
        _remember(module, "is_private", lambda path, root: str(path))
    _remember(documents, "parse", lambda source: (str(source.path), source.text))
    _remember(translation, "_repair", _entry)
    _remember(copies, "meaning", lambda *args: args)
    _remember(snapshots, "_snapshot", lambda each: (each.meaning, each.implied))
    _remember(side, "snapshots", lambda _, scope, source, reading, client: (client.name, _servers(reading)))
    _remember(side, "compare_copies", lambda *args: [(each.meaning, each.implied) for each in args[:3]] + [args[3:]])
    _remember(side.Side, "copies_in", lambda self, _, reading, entries: (self.client.name, _servers(reading), entries))
    _remember(client_side.ClientSide, "_reading", lambda self, source: (self.client.name, source.text))
    for kind in (client_side.ClientSide, claude_side.ClaudeSide):
        _remember(kind, "express", _expression)
        _remember(kind, "read_back", lambda self, *args: (self.client.name, args))
