"""Another client's side: one file, read and written by that client's rows."""

from pathlib import Path

from migrate.claude.places import Scope
from migrate.clients import documents
from migrate.clients.client import Client, Reading
from migrate.clients.documents import table_keys
from migrate.clients.fields.row import ExportedServer
from migrate.clients.reader import read_document
from migrate.clients.writer import write
from migrate.convert.copies import Copy, with_launch
from migrate.lint.run import Run
from migrate.model.compare import patched, same
from migrate.model.edit import Edit, Remove, Set, edited
from migrate.model.node import Entry, as_dict, as_strings
from migrate.model.source import InputError, Source
from migrate.model.text import json_text
from migrate.sync.directories import placed
from migrate.sync.side import Expression, Side
from migrate.sync.values import launch_in
from migrate.workspace.sync_record import Agreement, Records


class ClientSide(Side):
    def __init__(self, run: Run, scope: Scope, client: Client, path: Path, records: Records) -> None:
        super().__init__(run, scope, client, path)
        self.agreements = records.of(path)
        self.tool_names: dict[str, list[str]] = {}  # For each server, its tools as any client's file spells them.
        self._read_back: dict[str, Copy | None] = {}

    def agreement(self, name: str) -> Agreement:
        return self.agreements.get(name, Agreement())

    def read(self, source: Source) -> Reading:
        self.document = documents.parse(source)
        top, own = self.document.root, self.client.containers[0]
        reading = self._reading(source)
        keys = table_keys(top, self.client.containers)
        if not keys and (reading.servers or top.find(own) or not isinstance(top.data or {}, dict)):
            stray = reading.servers[0].node.lead if reading.servers else top.start
            raise InputError(source, stray, f"{self.client.title} reads servers only from an object under `{own}`.")
        self.keys = keys or tuple(own.split("."))
        self.settings = self._settings_drafted = edited(as_dict(top.data), [Set(self.keys, {})])
        return reading

    def _reading(self, source: Source) -> Reading:
        # One user's own switches are no part of what a team shares.
        return read_document(source.read_by(documents.parse), self.client, alone=self.scope == "project")

    def read_back(self, key: str, entry: Entry, settings: Entry) -> Copy | None:
        text = json_text(edited(settings, [Set(self.keys, {key: entry})]))
        if text not in self._read_back:
            source = Source(self.path, text)
            copies = self.copies_in(source, self._reading(source), {key: entry})
            self._read_back[text] = next((copy for copy in copies.values() if copy.plain), None)
        return self._read_back[text]

    def express(self, key: str, plain: Entry, like: Copy | None) -> Expression:
        def written(server: Entry) -> ExportedServer:
            outgoing = ExportedServer(key, server, self.client.title, like.entry if like else {}, ".".join(self.keys))
            outgoing.tool_names = self.tool_names.get(like.item.result.name if like else key, [])
            return write(outgoing, self.client)

        outgoing = written(plain)
        if plain["type"] != "stdio":
            return Expression(outgoing.entry, outgoing.settings, outgoing.shortfalls)
        lacking = {each.field for each in outgoing.shortfalls if not each.variable}
        launch, shortfalls = placed(key, launch_in(plain), self.client, lacking, self.context)
        outgoing = written(with_launch(plain, launch))
        return Expression(outgoing.entry, outgoing.settings, [*outgoing.shortfalls, *shortfalls])

    def plan_settings(self, key: str, old: Entry, new: Entry) -> None:
        self.settings = as_dict(patched(self.settings, old, new, as_sets=True))

    def rename(self, old: str, current: str, new: str) -> None:
        allowed = as_strings(as_dict(self.settings.get("mcp")).get("allowed"))
        if old in allowed:  # Gemini CLI starts no server that this list lacks.
            self.plan_settings(new, {}, {"mcp": {"allowed": [new]}})
        super().rename(old, current, new)

    def draft(self, edits: list[Edit]) -> None:
        before, after = self._settings_drafted, self.settings
        self._settings_drafted = after
        for key in before | after:
            if key not in after:
                edits.append(Remove((key,)))
            elif not same(before.get(key), after[key]):
                edits.append(Set((key,), after[key]))
        files = self.run.files
        if edits and self.path.suffix == ".toml":
            from migrate.syntax.toml_editor import edited_toml

            files.write(edited_toml(files.read(self.path) if files.exists(self.path) else self.document.source, edits))
        else:
            super().draft(edits)
