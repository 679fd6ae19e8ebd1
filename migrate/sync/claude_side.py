"""Claude Code's side: `.mcp.json` or the user's own servers, with the restrictions that its settings hold."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import get_args

from migrate.changes.draft import parse_json
from migrate.claude.names import tool_name
from migrate.claude.places import CONTAINER, Scope, servers_place
from migrate.clients.client import Reading
from migrate.clients.fields.restrictions import DENIED, DISABLED
from migrate.clients.fields.row import Shortfall
from migrate.clients.registry import CLAUDE_CODE
from migrate.convert.copies import RESTRICTION_FIELDS, RESTRICTIONS, Copy, claude_reading, settings_in
from migrate.convert.translation import Translation
from migrate.lint.run import Run, launcher_beside
from migrate.lint.settings import ScopeSettings
from migrate.model.finding import Restriction
from migrate.model.node import Entry, KeyPath, as_dict
from migrate.model.server import Server, argv_of
from migrate.model.source import Source
from migrate.model.text import PathMode, json_text, shown
from migrate.rules.context import Context
from migrate.sync.side import Expression, Side
from migrate.workspace.restrictions import forget_allow_list
from migrate.workspace.sync_record import is_private

# Whether a launcher file is wanted, and whether one is refused.
_LAUNCHER_CHOICES = [(False, False), (True, False), (False, True)]


class ClaudeSide(Side):
    keys = (CONTAINER,)

    def __init__(self, run: Run, scope: Scope) -> None:
        self.settings_file = ScopeSettings(run, scope, run.root)
        self._has_private_settings = scope == "user" or is_private(self.settings_file.path, run.root)
        super().__init__(run, scope, CLAUDE_CODE, servers_place(scope, run.root, run.workspace.machine).path)

    def file_of(self, fields: Sequence[KeyPath]) -> Path:
        if RESTRICTIONS.issuperset(fields):
            return self.settings_file.path
        return self.path

    def keeps_private(self, field: KeyPath) -> bool:
        if field in RESTRICTIONS:
            return self._has_private_settings
        return self.is_private

    def has_rules_for(self, name: str) -> bool:
        rules = as_dict(self.settings.get("permissions")).get("deny")
        return name in self.settings_file.disabled or tool_name(name, "") in str(rules)

    def read(self, source: Source) -> Reading:
        self.document = source.read_by(parse_json)
        self.settings = settings_in(self.run.workspace, self.settings_file.path)
        return claude_reading(source, self.settings, self.scope)

    def copies_in(self, source: Source, reading: Reading, entries: Entry) -> dict[str, Copy]:
        copies = super().copies_in(source, reading, entries)
        for name, allowed in self.settings_file.allow_lists.items():
            if name in copies:
                copies[name] = copies[name]._replace(allowed=allowed.tools)
        return copies

    def read_back(self, key: str, entry: Entry, settings: Entry) -> Copy | None:
        source = Source(self.path, json_text({CONTAINER: {key: entry}}))
        copies = self.copies_in(source, claude_reading(source, settings, self.scope), {key: entry})
        return next((copy for copy in copies.values() if copy.plain), None)

    def secrets_in(self, plain: Entry) -> set[str]:
        """The values that would be kept out of a shared file."""
        style = self.context._replace(keep_secrets=False, is_tracked=lambda path: False)
        return {each.replaces for each in self._in_style("server", plain, style).variables if each.replaces}

    def _styles(self) -> Iterator[Context]:
        """The team's own way to write paths first, then every other."""
        if self.scope == "user":
            yield self.context
            return
        launcher = launcher_beside(self.run, self.path)
        yield self.context._replace(paths=self.run.path_mode(True) or "portable", launcher=launcher)
        for paths, (is_wanted, is_refused) in product(get_args(PathMode), _LAUNCHER_CHOICES):
            other = launcher and launcher._replace(is_wanted=is_wanted, is_refused=is_refused)
            yield self.context._replace(paths=paths, launcher=other)

    def _in_style(self, key: str, plain: Entry, style: Context) -> Translation:
        entry = {field: value for field, value in plain.items() if field not in RESTRICTION_FIELDS}
        source = Source(self.path, json_text({CONTAINER: {key: entry}}))
        server = Server(key, source.read_by(parse_json).root.children[0].children[0], source)
        return self.translate(source, Reading(CLAUDE_CODE.dialect, None, False, [server], []), style, {})[0]

    def _style_of(self, existing: Copy | None) -> Context:
        """The style in which this copy's command is written."""
        if existing:
            for style in self._styles():
                if argv_of(self._in_style(existing.key, existing.plain, style).entry) == argv_of(existing.entry):
                    return style
        return next(self._styles())

    def express(self, key: str, plain: Entry, existing: Copy | None) -> Expression:
        item = self._in_style(key, plain, self._style_of(existing))
        fixes = []
        shortfalls = []
        if item.repaired:
            fixes = item.repaired.made
        else:
            shortfalls = [Shortfall((), "need", finding.text) for finding in item.findings]
        not_strict = f"{shown(self.settings_file.path)} is not strict JSON, so Claude Code would not"
        if DISABLED in plain and not self.settings_file.can_disable:
            cause = "Claude Code has no setting to" if self.scope == "user" else not_strict
            shortfalls.append(Shortfall((DISABLED,), "restriction", f"{cause} keep this server off."))
        if DENIED in plain and not self.settings_file.can_deny:
            shortfalls.append(Shortfall((DENIED,), "restriction", f"{not_strict} block its tools."))
        entry = {field: value for field, value in item.entry.items() if (field, value) != ("type", "stdio")}
        restrictions = {field: plain[field] for field in RESTRICTION_FIELDS if field in plain}
        return Expression(entry, restrictions, shortfalls, fixes)

    def rename(self, old: str, current: str, new: str) -> None:
        # The new name has the allow list by now, and the old name's list would keep the deny rules from moving.
        forget_allow_list(self.run.files, self.settings_file.path, old)
        super().rename(old, current, new)

    def plan_settings(self, key: str, old: Entry, new: Entry) -> None:
        before = _restrictions(old, key)
        after = _restrictions(new, key)
        self.settings_file.lift([restriction for restriction in before if restriction not in after])
        self.settings_file.restrict([restriction for restriction in after if restriction not in before])
        self.settings = settings_in(self.run.workspace, self.settings_file.path)


def _restrictions(plain: Entry, name: str) -> list[Restriction]:
    restrictions = [Restriction(name, tool) for tool in plain.get(DENIED, ())]
    if DISABLED in plain:
        restrictions.insert(0, Restriction(name))
    return restrictions
