"""The ways to run a server that one text offers, and the choice between them."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.claude.entries import host_of
from migrate.clients.client import Reading
from migrate.clients.reading import read_document
from migrate.clients.registry import CLIENTS
from migrate.command.comparison import meaning
from migrate.command.parser import program_name
from migrate.lint.entries import repair
from migrate.lint.run import Options, Run
from migrate.model.compare import grafted
from migrate.model.finding import Finding, Severity
from migrate.model.node import Document, Entry, Json, Node
from migrate.model.source import RefusedError, Source
from migrate.model.text import listed, shown
from migrate.rules.context import AS_A_COPY, Context, VariableNames
from migrate.workspace.workspace import Workspace

_HEADING = re.compile(r"(?m)(?:^#{1,6} |<summary>(?:<b>)?)([^<\r\n]{1,40})")


class Candidate(NamedTuple):
    kind: str  # "install link"
    offset: int
    reading: Reading


def spelled_out(kind: str, source: Source, offset: int, config: Json, client: str = "generic") -> Candidate:
    """A config that the text stands for, read as that client's. All of it points at `offset`."""
    root = grafted(Node(None, offset, offset, key_start=offset), config)
    return Candidate(kind, offset, read_document(Document(source, root), CLIENTS[client]))


def remarked(candidate: Candidate, message: str, remedy: str, severity: Severity = "warning") -> Candidate:
    """An error keeps the server out."""
    reading, rule = candidate.reading, "nothing-to-launch" if severity == "error" else "client-setting"
    remarks = [
        Finding(rule, severity, server.source, candidate.offset, message, remedy, server.name)
        for server in reading.servers
    ]
    return candidate._replace(reading=reading._replace(findings=[*reading.findings, *remarks]))


def _entries(candidate: Candidate) -> dict[str, Entry]:
    """As the rules would leave them, since each client spells the same server in its own way."""
    run = Run(Workspace(), Options())
    context = Context(str(run.root), str(run.workspace.home), VariableNames(), policy=AS_A_COPY, keep_secrets=True)
    context = context._replace(dialect=candidate.reading.dialect)
    return {each.name: repair(run, each, context, each.name).server.entry for each in candidate.reading.servers}


def _described(name: str, entry: Entry) -> str:
    """Never an argument or a whole URL, which may hold a secret."""
    way = host_of(str(entry.get("url"))) or program_name(str(entry.get("command", "")).partition(" ")[0])
    return f"{name} ({way})" if way else name


def _rows(source: Source, choices: list[tuple[Candidate, dict[str, Entry]]]) -> Iterator[str]:
    headings = list(_HEADING.finditer(source.text))
    for number, (candidate, entries) in enumerate(choices, 1):
        above = bisect_left(headings, candidate.offset, key=lambda heading: heading.start())
        heading = f", under {headings[above - 1][1].strip()}" if above else ""
        servers = listed([_described(*each) for each in entries.items()])
        yield f"{number}. line {source.position(candidate.offset)[0]}, {candidate.kind}: {servers}{heading}"


def chosen(source: Source, candidates: Sequence[Candidate], pick: int | None) -> Reading:
    if len(candidates) == 1 and pick in (None, 1):
        return candidates[0].reading
    distinct: dict[str, tuple[Candidate, dict[str, Entry]]] = {}
    for each in sorted(candidates, key=lambda each: (each.kind == "install link", each.offset)):
        entries = _entries(each)
        runs = json.dumps([meaning(entry, "", "") for entry in entries.values()], sort_keys=True, default=str)
        distinct.setdefault(runs, (each, entries))
    choices = sorted(distinct.values(), key=lambda each: each[0].offset)
    if (len(choices) == 1 and pick is None) or 1 <= (pick or 0) <= len(choices):
        return choices[(pick or 1) - 1][0].reading
    count = f"{len(choices)} ways" if pick is None else f"no way number {pick}"
    message = f"{shown(source.path)} has {count} to run a server. Choose with `migrate convert --pick N`:"
    raise RefusedError(message, *_rows(source, choices))
