"""The ways to run a server that one text offers, and the choice between them."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.claude.entries import host_of
from migrate.clients.client import Client, Reading
from migrate.clients.reader import read_document
from migrate.clients.registry import CLIENTS
from migrate.clients.shapes import is_entry
from migrate.command.comparison import meaning
from migrate.command.parser import program_name
from migrate.command.suggested_name import name_of
from migrate.lint.entries import repair
from migrate.lint.run import Options, Run
from migrate.model.compare import grafted
from migrate.model.finding import Finding, Severity
from migrate.model.machine import Machine
from migrate.model.node import Document, Entry, Json, Node, as_dict
from migrate.model.rule_name import CLIENT_SETTING
from migrate.model.server import Dialect
from migrate.model.source import InputError, RefusedError, Source
from migrate.model.text import listed, shown
from migrate.rules.context import AS_A_COPY, Context, VariableNames
from migrate.workspace.workspace import Workspace

_HEADING = re.compile(r"(?m)(?:^#{1,6} |<summary>(?:<b>)?)([^<\r\n]{1,40})")
INSTALL_LINK = "install link"


class Candidate(NamedTuple):
    kind: str  # What the list of choices calls it, such as "npm package".
    offset: int
    reading: Reading
    refusal: InputError | None = None  # Why it cannot be read. It is listed all the same, so that none is overlooked.

    def accepted(self) -> Reading:
        if self.refusal:
            raise self.refusal
        return self.reading

    def say(self, message: str, remedy: str, severity: Severity = "warning", rule: str = CLIENT_SETTING) -> None:
        """Reports on each of its servers. An error keeps them out."""
        for server in self.reading.servers:
            finding = Finding(rule, severity, server.source, self.offset, message, remedy, server.name)
            self.reading.findings.append(finding)


def refused(kind: str, reason: InputError) -> Candidate:
    return Candidate(kind, reason.offset, Reading(Dialect(), None, False, [], []), reason)


class InputPage(NamedTuple):
    """A text that may offer several ways to run a server: a README, a paste or a `server.json`."""

    source: Source
    client: Client | None  # The client that the user has named for the page's configs.
    machine: Machine

    def candidate(self, kind: str, offset: int, client_name: str, config: Json) -> Candidate:
        """Reads the config that a link or a command stands for, as that client's. All of it points at `offset`."""
        document = Document(self.source, grafted(Node(None, offset, offset, key_start=offset), config))
        return Candidate(kind, offset, read_document(document, CLIENTS[client_name], machine=self.machine))


def editor_config(described: Json, name: str = "", inputs: Json = None) -> Json:
    """An editor's link or command takes one entry, with its name and inputs inside it or beside it."""
    entry = dict(as_dict(described))
    if not is_entry(entry):
        return described
    name = name or name_of(entry)
    entry.pop("name", None)
    inputs = entry.pop("inputs", None) or inputs or []
    return {"servers": {name: entry}, "inputs": inputs}


class _Choice(NamedTuple):
    candidate: Candidate
    entries: dict[str, Entry]


def choose(source: Source, candidates: Sequence[Candidate], pick: int | None, workspace: Workspace) -> Reading:
    """The only way that the text offers, or the one that `--pick` numbers. Otherwise the ways are listed."""
    if len(candidates) == 1 and pick in (None, 1):
        return candidates[0].accepted()
    choices = _distinct(candidates, workspace)
    if pick is None:
        if len(choices) == 1:
            return choices[0].candidate.accepted()
        count = f"{len(choices)} ways"
    elif 1 <= pick <= len(choices):
        return choices[pick - 1].candidate.accepted()
    else:
        count = f"no way number {pick}"
    message = f"{shown(source.path)} has {count} to run a server. Choose with `migrate convert --pick N`:"
    raise RefusedError(message, *_rows(source, choices))


def _distinct(candidates: Sequence[Candidate], workspace: Workspace) -> list[_Choice]:
    """Of the candidates that run the same servers, the first is kept. Install links count as last."""
    choices: dict[str, _Choice] = {}
    for candidate in sorted(candidates, key=lambda candidate: (candidate.kind == INSTALL_LINK, candidate.offset)):
        entries = _repaired_entries(candidate.reading, workspace)
        meanings = [meaning(entry, "", "") for entry in entries.values()]
        key = json.dumps([meanings, candidate.refusal], sort_keys=True, default=str)
        choices.setdefault(key, _Choice(candidate, entries))
    return sorted(choices.values(), key=lambda choice: choice.candidate.offset)


def _repaired_entries(reading: Reading, workspace: Workspace) -> dict[str, Entry]:
    """The entries as the rules would leave them, since each client spells the same server in its own way."""
    run = Run(workspace.fresh(), Options())
    context = Context(str(run.root), str(workspace.home), VariableNames(), policy=AS_A_COPY, keep_secrets=True)
    context = context._replace(dialect=reading.dialect)
    return {server.name: repair(run, server, context, server.name).server.entry for server in reading.servers}


def _rows(source: Source, choices: list[_Choice]) -> Iterator[str]:
    headings = list(_HEADING.finditer(source.text))
    for number, (candidate, entries) in enumerate(choices, 1):
        line, _ = source.position(candidate.offset)
        servers = "cannot be converted"
        if entries:
            servers = listed([_describe(name, entry) for name, entry in entries.items()])
        row = f"{number}. line {line}, {candidate.kind}: {servers}"
        if above := bisect_left(headings, candidate.offset, key=re.Match.start):
            row += f", under {headings[above - 1][1].strip()}"
        yield row


def _describe(name: str, entry: Entry) -> str:
    """Names the host or the program. An argument or a whole URL may hold a secret."""
    command = str(entry.get("command", "")).partition(" ")[0]
    if way := host_of(str(entry.get("url"))) or program_name(command):
        return f"{name} ({way})"
    return name
