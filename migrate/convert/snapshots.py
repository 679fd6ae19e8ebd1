"""What each server of a file means, in a form that is the same on every machine. The record holds its fingerprints."""

import json
import re
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from migrate.claude.places import Scope
from migrate.clients.client import Client, Reading
from migrate.clients.fields.restrictions import DENIED, DISABLED
from migrate.command.comparison import fields_of
from migrate.command.launcher.launch import ROOT
from migrate.command.parser import parse
from migrate.convert.copies import Copy, copy_of, with_implied
from migrate.convert.translating import translations
from migrate.lint.run import Options, Run
from migrate.model.finding import label
from migrate.model.node import Entry
from migrate.model.server import argv_of
from migrate.model.source import Source
from migrate.rules.context import AS_A_COPY, Context, VariableNames
from migrate.workspace.choices import Choices
from migrate.workspace.sync_record import Fingerprints
from migrate.workspace.workspace import Workspace

RUNS = "runs"  # Beside the fields: the URL, or the program without its version. A renamed server is known by it.
RESTRICTION_FIELDS = (DISABLED, DENIED)

# No such folders exist, so that nothing about this machine gets into a fingerprint.
_NO_ROOT, _NO_HOME = "/migrate-project", "/migrate-home"
_SECRET = "<secret>"
_VERSION = re.compile(r"(?<=.)(?:@|==|:)[^/ ]*$")


class Snapshot(NamedTuple):
    texts: dict[str, str] = {}  # noqa: RUF012  # Each field, as JSON.
    secrets: dict[str, str] = {}  # noqa: RUF012  # Each reference in them that stands for a secret, with that secret.

    @property
    def fingerprints(self) -> Fingerprints:
        return self._fingerprints(shown="")

    def _fingerprints(self, shown: str) -> Fingerprints:
        found = {}
        for field, text in self.texts.items():
            for reference, secret in self.secrets.items():
                text = text.replace(reference, json.dumps(secret)[1:-1] if reference == shown else _SECRET)
            found[field] = sha256(text.encode()).hexdigest()[:8]
        return found

    def changed_since(self, recorded: Fingerprints) -> set[str]:
        """The names of the fields. A value that was shared then, and counts as a secret now, has not changed."""
        readings = [self._fingerprints(shown) for shown in ("", *self.secrets)]
        fields = (self.texts.keys() | recorded.keys()) - {RUNS}
        return {field for field in fields if all(recorded.get(field) != each.get(field) for each in readings)}


def snapshots(
    workspace: Workspace, scope: Scope, source: Source, reading: Reading, client: Client
) -> dict[str, Snapshot]:
    """Of each server that can be converted, by the name that it has in Claude Code."""
    run = Run(workspace, Options(fixing=True), choices=Choices())
    context = Context(
        _NO_ROOT,
        _NO_HOME,
        VariableNames(),
        paths="portable",
        policy=AS_A_COPY,
        keeps_allow_list=lambda server, tools: True,
    )
    reading = reading._replace(root=None, is_user_level=scope == "user")
    entries = {server.name: server.written for server in reading.servers}
    found = {}
    for item in translations(run, [(source, reading)], context, {}, include_disabled=True):
        if item.result:
            found[item.fate.name] = _snapshot(copy_of(item, entries[item.fate.written_name], client, _NO_ROOT))
    return found


def possible_renames(now: dict[str, Snapshot], recorded: dict[str, Fingerprints]) -> Iterator[tuple[int, str, str]]:
    """Each name that is gone from a file, with each new one that runs the same, after the count of changed fields."""
    for old, fingerprints in recorded.items():
        if not fingerprints or old in now:
            continue
        for new, snapshot in now.items():
            if not recorded.get(new) and snapshot.fingerprints.get(RUNS, "") == fingerprints.get(RUNS):
                yield len(snapshot.changed_since(fingerprints).difference(RESTRICTION_FIELDS)), old, new


def _snapshot(copy: Copy) -> Snapshot:
    meant = with_implied(copy.meaning, copy.implied, copy.implied)
    if meant.get("cwd") == ROOT:
        del meant["cwd"]
    values = fields_of(meant) | {(RUNS,): _what_runs(meant)}
    texts = {label(field): json.dumps(value, sort_keys=True, default=str) for field, value in values.items()}
    secrets = {f"${{{each.name}}}": each.replaces for each in copy.item.variables if each.replaces}
    return Snapshot(texts, secrets)


def _what_runs(meant: Entry) -> str:
    argv = argv_of(meant)
    if not argv:
        return str(meant.get("url"))
    target = parse(argv).target
    return _VERSION.sub("", target.text) if target else " ".join(argv)
