"""What each server of a file means, in a form that is the same on every machine. The record holds its fingerprints."""

import json
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from migrate.claude.places import Scope
from migrate.clients.client import Client, Reading
from migrate.command.comparison import fields_of
from migrate.command.launcher.launch import ROOT
from migrate.command.parser import parse
from migrate.convert.copies import RESTRICTION_FIELDS, Copy, copy_of, with_implied
from migrate.convert.translation import translate_all
from migrate.lint.run import Options, Run
from migrate.model.finding import label
from migrate.model.node import Entry
from migrate.model.server import argv_of
from migrate.model.source import Source
from migrate.rules.context import AS_A_COPY, Context, VariableNames
from migrate.workspace.choices import Choices
from migrate.workspace.sync_record import Fingerprints
from migrate.workspace.workspace import Workspace

RUNS = "runs"  # Beside the fields: `what_runs`. A renamed server is known by it.

# No such folders exist, so that nothing about this machine gets into a fingerprint.
_NO_ROOT = "/migrate-project"
_NO_HOME = "/migrate-home"
_SECRET = "<secret>"
_VERSION = re.compile(r"(?<=.)(?:@|==|:)[^/ ]*$")


def fingerprint(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:8]


class Snapshot(NamedTuple):
    texts: Mapping[str, str] = {}  # Each field, as JSON.
    secrets: Mapping[str, str] = {}  # Each reference in the texts that stands for a secret, with that secret.

    def fingerprints(self, revealed: str = "") -> Fingerprints:
        """No secret is hashed, except the one whose reference is `revealed`."""
        found = {}
        for field, text in self.texts.items():
            for reference, secret in self.secrets.items():
                if reference == revealed:
                    text = text.replace(reference, json.dumps(secret)[1:-1])
                else:
                    text = text.replace(reference, _SECRET)
            found[field] = fingerprint(text)
        return found

    def changed_since(self, recorded: Fingerprints) -> set[str]:
        """The names of the fields. A value that was shared then, and counts as a secret now, has not changed."""
        changed = (self.texts.keys() | recorded.keys()) - {RUNS}
        for revealed in ("", *self.secrets):
            now = self.fingerprints(revealed)
            changed = {field for field in changed if recorded.get(field) != now.get(field)}
        return changed


class PossibleRename(NamedTuple):
    changed: int  # How many fields have changed with the name. The likeliest rename sorts first.
    old: str
    new: str


def possible_renames(now: dict[str, Snapshot], recorded: dict[str, Fingerprints]) -> Iterator[PossibleRename]:
    """Each name that is gone from a file, with each new one that runs the same."""
    for old, fingerprints in recorded.items():
        if not fingerprints or old in now:
            continue
        for new, snapshot in now.items():
            if not recorded.get(new) and snapshot.fingerprints().get(RUNS, "") == fingerprints.get(RUNS):
                changed = snapshot.changed_since(fingerprints).difference(RESTRICTION_FIELDS)
                yield PossibleRename(len(changed), old, new)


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
    for item in translate_all(run, [(source, reading)], context, {}, include_disabled=True):
        if item.repaired:
            found[item.name] = _snapshot(copy_of(item, entries[item.written_name], client, _NO_ROOT))
    return found


def _snapshot(copy: Copy) -> Snapshot:
    meant = with_implied(copy.meaning, copy.implied, copy.implied)
    if meant.get("cwd") == ROOT:
        del meant["cwd"]
    values = fields_of(meant) | {(RUNS,): what_runs(meant)}
    texts = {label(field): json.dumps(value, sort_keys=True, default=str) for field, value in values.items()}
    secrets = {f"${{{variable.name}}}": variable.replaces for variable in copy.item.variables if variable.replaces}
    return Snapshot(texts, secrets)


def what_runs(meant: Entry) -> str:
    """The URL, or the program without its version."""
    argv = argv_of(meant)
    if not argv:
        return str(meant.get("url"))
    if target := parse(argv).target:
        return _VERSION.sub("", target.text)
    return " ".join(argv)
