"""Another client's side: one file, read and written by that client's rows."""

from pathlib import Path

from migrate.claude.places import Scope
from migrate.clients import documents
from migrate.clients.client import Client, Reading
from migrate.clients.fields.row import ExportedServer, Shortfall
from migrate.clients.reader import read_document
from migrate.clients.writer import write
from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.launcher.shell import SHELL
from migrate.command.launcher.wrappers import unwrapped, wrapped
from migrate.command.paths import join_path, relative_paths, replace_paths
from migrate.convert.copies import Copy, compare_copies, with_implied, with_launch
from migrate.lint.run import Run
from migrate.model.compare import patched, same
from migrate.model.edit import Edit, Remove, Set, edited
from migrate.model.finding import Finding, label
from migrate.model.node import Entry, KeyPath, Node, as_dict, as_strings
from migrate.model.rule_name import WRAPPER
from migrate.model.server import Server
from migrate.model.source import InputError, Source
from migrate.model.text import json_text
from migrate.rules.launch.relaunch import relaunch, wrapper_for
from migrate.sync.side import Expression, Side
from migrate.workspace.sync_record import Agreement, Records

_CWD = ("cwd",)
_ENV_FILE = ("envFile",)


class ClientSide(Side):
    nested_servers: tuple[Finding, ...] = ()  # Of servers inside another's entry, which `copies` lacks.

    def __init__(self, run: Run, scope: Scope, client: Client, path: Path, records: Records) -> None:
        super().__init__(run, scope, client, path)
        self.agreements = records.of(path)
        self.tool_names: dict[str, list[str]] = {}  # For each server, its tools as any client's file spells them.
        self._read_back: dict[str, Copy | None] = {}

    def agreement(self, name: str) -> Agreement:
        return self.agreements.get(name, Agreement())

    def spell_out_agreed(self, name: str) -> None:
        """Compares a forwarded variable that Claude Code's entry named too, so that its removal carries over."""
        copy = self.copies[name]
        recorded = self.agreement(name).claude
        agreed = {key: value for key, value in copy.implied.get("env", {}).items() if label(("env", key)) in recorded}
        if agreed:
            self.copies[name] = copy._replace(meaning=with_implied(copy.meaning, {"env": agreed}, {"env": agreed}))

    def has_rules_for(self, name: str) -> bool:
        # OpenCode's rule `db_test_drop` is for the server `db_test` if there is one, and says nothing of `db`.
        if name not in str(self.settings) or any(other.startswith(f"{name}_") for other in self.copies):
            return False
        entry = self.express(name, {"type": "stdio", "command": "server"}, None).entry
        named = self.read_back(name, entry, self.settings)
        unnamed = self.read_back("any-other-server", entry, self.settings)  # Some settings restrict every server.
        if not (named and unnamed):
            return False
        return any(difference.theirs for difference in compare_copies(unnamed, named, unnamed))

    def read(self, source: Source) -> Reading:
        self.document = source.read_by(documents.parse)
        top = self.document.root
        own = self.client.containers[0]
        reading = self._reading(source)
        self.nested_servers = tuple(
            finding._replace(severity="error", remedy="Move it out; until then it is not synced.")
            for finding in reading.findings
            if finding.rule == WRAPPER
        )
        keys = _table_keys(top, self.client.containers)
        if not keys and (reading.servers or top.find(own) or not isinstance(top.data or {}, dict)):
            stray = reading.servers[0].node.lead if reading.servers else top.start
            raise InputError(source, stray, f"{self.client.title} reads servers only from an object under `{own}`.")
        self.keys = keys or tuple(own.split("."))
        self.settings = self._settings_drafted = edited(as_dict(top.data), [Set(self.keys, {})])
        return reading

    def _reading(self, source: Source) -> Reading:
        # One user's own switches are no part of what a team shares.
        document = source.read_by(documents.parse)
        return read_document(document, self.client, alone=self.scope == "project", machine=self.run.workspace.machine)

    def read_back(self, key: str, entry: Entry, settings: Entry) -> Copy | None:
        text = json_text(edited(settings, [Set(self.keys, {key: entry})]))
        if text not in self._read_back:
            source = Source(self.path, text)
            copies = self.copies_in(source, self._reading(source), {key: entry})
            self._read_back[text] = next((copy for copy in copies.values() if copy.plain), None)
        return self._read_back[text]

    def express(self, key: str, plain: Entry, existing: Copy | None) -> Expression:
        exported = self._write(key, plain, existing)
        shortfalls: list[Shortfall] = []
        if plain["type"] == "stdio":
            lacking = {shortfall.field for shortfall in exported.shortfalls if not shortfall.variable}
            launch, shortfalls = self._with_directories(key, _launch_in(plain), lacking)
            exported = self._write(key, with_launch(plain, launch), existing)
        return Expression(exported.entry, exported.settings, exported.shortfalls + shortfalls)

    def _write(self, key: str, plain: Entry, existing: Copy | None) -> ExportedServer:
        name = key
        old_entry = {}
        if existing:
            name = existing.item.name
            old_entry = existing.entry
        exported = ExportedServer(key, plain, self.client.title, old_entry, ".".join(self.keys))
        exported.tool_names = self.tool_names.get(name, [])
        return write(exported, self.client, self.run.workspace.machine)

    def _with_directories(self, key: str, launch: Launch, lacking: set[KeyPath]) -> tuple[Launch, list[Shortfall]]:
        """Says where the server starts, and where the project is. A wrapper carries the fields that are `lacking`."""
        title = self.client.title
        server = Server(key, Node(with_launch({}, launch), 0, 0), Source(Path(), ""))
        has_root = bool(self.client.writing and self.client.writing.root)
        if launch.cwd == ROOT and (_CWD in lacking or not has_root):
            launch = launch._replace(cwd=None)
        uses_root = _uses_root(launch)
        if uses_root and not self.client.dialect.starts_in_project:
            return launch, [Shortfall((), "need", f"{title} has no open project for this server's paths.")]
        values = {_CWD: launch.cwd, _ENV_FILE: launch.env_file}
        carried = next((field for field in values if values[field] and field in lacking), None)
        wrapper = wrapper_for(server, self.context)
        if carried and not wrapper:
            return launch, []

        if has_root:
            launch = _from_root(launch)
            if not (carried and wrapper):
                return launch, []
            argv, env = wrapped(launch._replace(env_file=None), key, wrapper)
            launch = Launch(argv, env, None, launch.env_file)
        else:
            style = self.context._replace(paths="portable" if carried else "relative")
            entry = edited(server.entry, relaunch(server, launch, style).edits)
            launch = unwrapped(entry)
            if not (launch.rooted or carried):
                if uses_root:
                    message = f"{title} has no word for the project root, so start it there."
                    return launch, [Shortfall(_CWD, "detail", message)]
                return launch, []
            launch = _launch_in(entry)._replace(cwd=None, env_file=None)
        return launch, [_wrapper_note(title, carried or _CWD, lacking, needs_shell=wrapper == SHELL)]

    def plan_settings(self, key: str, old: Entry, new: Entry) -> None:
        self.settings = as_dict(patched(self.settings, old, new, as_sets=True))

    def rename(self, old: str, current: str, new: str) -> None:
        allowed = as_strings(as_dict(self.settings.get("mcp")).get("allowed"))
        if old in allowed:  # Gemini CLI starts no server that this list lacks.
            self.plan_settings(new, {}, {"mcp": {"allowed": [new]}})
        super().rename(old, current, new)

    def draft(self, edits: list[Edit]) -> None:
        before = self._settings_drafted
        after = self.settings
        self._settings_drafted = after
        for key in before | after:
            if key not in after:
                edits.append(Remove((key,)))
            elif not same(before.get(key), after[key]):
                edits.append(Set((key,), after[key]))
        if edits and self.path.suffix == ".toml":
            from migrate.syntax.toml_editor import edited_toml

            self.run.files.write(edited_toml(self.run.files.read_or_empty(self.path), edits))
        else:
            super().draft(edits)


def _table_keys(top: Node, containers: tuple[str, ...]) -> tuple[str, ...] | None:
    """The keys of the innermost table that the file has, as OpenCode's `mcp.servers` lies in its older `mcp`."""
    found = []
    for name in containers:
        for keys in (tuple(name.split(".")), (name,)):
            table = top.find(*keys)
            if table and isinstance(table.data, dict):
                found.append(keys)
    return max(found, key=len, default=None)


def _launch_in(plain: Entry) -> Launch:
    argv = [plain["command"], *plain.get("args", ())]
    return Launch(argv, plain.get("env", {}), plain.get("cwd"), plain.get("envFile"))


def _uses_root(launch: Launch) -> bool:
    if any(ROOT in text for text in launch.texts):
        return True
    return not launch.cwd and any(slot.is_proven or slot.is_dotted for slot in relative_paths(launch))


def _from_root(launch: Launch) -> Launch:
    """Puts the project root before each relative path, unless the server has a directory of its own."""
    if launch.cwd:
        return launch
    paths = [slot for slot in relative_paths(launch) if slot.is_proven]
    return replace_paths(launch, paths, lambda path: join_path(ROOT, path))


def _wrapper_note(title: str, field: KeyPath, lacking: set[KeyPath], needs_shell: bool) -> Shortfall:
    what = f"`{field[0]}`" if field in lacking else "word for the project root"
    message = f"{title} has no {what}, so a wrapper starts this server"
    if needs_shell:
        message += ", which needs `sh`"
    return Shortfall(field, "detail", f"{message}.")
