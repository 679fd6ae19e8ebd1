"""What each server of a file means, in a form that is the same on every machine. The record holds its fingerprints."""

import json
import re
from hashlib import sha256
from typing import NamedTuple

from migrate.claude.places import Scope
from migrate.clients.client import Client, Reading
from migrate.clients.fields.restrictions import DENIED, DISABLED
from migrate.command.comparison import fields_of
from migrate.command.launcher.launch import ROOT
from migrate.command.parser import parse
from migrate.convert.copies import Copy, copy_of, with_implied
from migrate.convert.translating import Translation, translations
from migrate.lint.run import Options, Run
from migrate.model.finding import label
from migrate.model.node import Entry
from migrate.model.server import argv_of
from migrate.model.source import Source
from migrate.rules.context import AS_A_COPY, Context, VariableNames
from migrate.workspace.choices import Choices
from migrate.workspace.record import Fingerprints
from migrate.workspace.workspace import Workspace

RUNS = "runs"  # Beside the fields: the URL, or the program without its version. A renamed server is known by it.
RESTRICTION_FIELDS = (DISABLED, DENIED)

# No such folders exist, so that nothing about this machine gets into a fingerprint.
_NO_ROOT, _NO_HOME = "/migrate-project", "/migrate-home"
_SECRET = "<secret>"
_VERSION = re.compile(r"(?<=.)(?:@|==|:)[^/ ]*$")


class Snapshot(NamedTuple):
    texts: dict[str, str] = {}  # noqa: RUF012  # Each field as JSON, with a mark in the place of a sure secret.
    private: tuple[str, ...] = ()  # Values that may be secrets, and that this user does not share.

    def hiding(self, item: Translation) -> "Snapshot":
        return self._replace(private=tuple(each.replaces for each in item.variables if each.replaces))

    @property
    def fingerprints(self) -> Fingerprints:
        found = {}
        for field, text in self.texts.items():
            for value in self.private:
                text = text.replace(json.dumps(value)[1:-1], _SECRET)
            found[field] = sha256(text.encode()).hexdigest()[:8]
        return found

    def changed_since(self, recorded: Fingerprints) -> set[str]:
        """The names of the fields. A value that has only become private since has not changed."""
        now, unhidden = self.fingerprints, Snapshot(self.texts).fingerprints
        fields = (now.keys() | recorded.keys()) - {RUNS}
        return {field for field in fields if recorded.get(field) not in (now.get(field), unhidden.get(field))}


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
        is_tracked=lambda path: True,
    )
    reading = reading._replace(root=None, is_user_level=scope == "user")
    entries = {server.name: server.written for server in reading.servers}
    found = {}
    for item in translations(run, [(source, reading)], context, {}, include_disabled=True):
        if item.result:
            found[item.fate.name] = _snapshot(copy_of(item, entries[item.fate.written_name], client, _NO_ROOT))
    return found


def _snapshot(copy: Copy) -> Snapshot:
    meant = with_implied(copy.meaning, copy.implied, copy.implied)
    if meant.get("cwd") == ROOT:
        del meant["cwd"]
    values = fields_of(meant) | {(RUNS,): _what_runs(meant)}
    texts = {}
    for field, value in values.items():
        text = json.dumps(value, sort_keys=True, default=str)
        for variable in copy.item.variables:
            if variable.replaces:
                text = text.replace(f"${{{variable.name}}}", _SECRET)
        texts[label(field)] = text
    return Snapshot(texts)


def _what_runs(meant: Entry) -> str:
    argv = argv_of(meant)
    if not argv:
        return str(meant.get("url"))
    target = parse(argv).target
    return _VERSION.sub("", target.text) if target else " ".join(argv)
