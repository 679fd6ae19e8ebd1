"""What the sources switch off stays off: it goes into Claude Code's settings, or else the server is left out."""

from functools import cached_property
from typing import TYPE_CHECKING

from migrate.claude.names import normalised
from migrate.claude.places import PROJECT_FILE, Scope
from migrate.clients.vocabulary import allow_list
from migrate.convert.sources import Sources
from migrate.convert.translation import Translation
from migrate.lint.run import Run
from migrate.model import rule_name
from migrate.model.finding import Restriction
from migrate.model.text import shown
from migrate.rules.context import NEEDS_SETTINGS, Switches

if TYPE_CHECKING:  # Most sources restrict nothing, and then these are not loaded.
    from migrate.lint.settings import ScopeSettings
    from migrate.workspace.restrictions import AllowList


def without_unrestricted_duplicates(items: list[Translation]) -> list[Translation]:
    """A server that is left out for its allow list must not come in from another source that has none."""
    refused = {item.name: item.path for item in items if item.result.reason == rule_name.ALLOWED_TOOLS}
    kept = []
    for item in items:
        if item.repaired and item.name in refused:
            message = f"{shown(refused[item.name])} has an allow list for this server."
            item = item.left_out(item.finding(rule_name.ALLOWED_TOOLS, message))
        kept.append(item)
    return kept


def allow_lists_of(run: Run, items: list[Translation]) -> dict[str, "AllowList"]:
    """For each server in the target, the tools that every source allows."""
    in_target = {item.name for item in items if item.is_in_target}
    lists: dict[str, AllowList] = {}
    for item in items:
        if not item.server or item.name not in in_target:
            continue
        tools = allow_list(item.server.entry)
        if tools and run.wants(rule_name.ALLOWED_TOOLS, item.written_name):
            from migrate.workspace import restrictions

            lists[item.name] = lists.get(item.name, restrictions.AllowList(["*"])).within(tools)
    return lists


class TargetSettings:
    """The settings of the target's scope, and this user's local ones. Each is read only when a server needs it."""

    def __init__(self, run: Run, sources: Sources) -> None:
        self._run = run
        self._sources = sources

    def _open(self, scope: Scope) -> "ScopeSettings":
        from migrate.lint.settings import ScopeSettings

        return ScopeSettings(self._run, scope, self._sources.root)

    @cached_property
    def of_scope(self) -> "ScopeSettings":
        return self._open(self._sources.scope)

    @cached_property
    def local(self) -> "ScopeSettings":
        return self._open("local")

    @cached_property
    def switches(self) -> Switches:
        is_loaded = self._sources.scope != "project" or self._sources.target.path.name == PROJECT_FILE
        return Switches(self.of_scope.can_deny, is_loaded and self.of_scope.can_disable, self.of_scope.fault)

    def _project_limits(self, item: Translation) -> list[Restriction]:
        """What this project alone switches off of a user-level server."""
        limits = self._sources.reading_of(item.result.source).project_limits
        return [limit._replace(server=item.name) for limit in limits if limit.server == item.written_name]

    def within_project_limits(self, item: Translation, entries_only: bool) -> Translation:
        """Leaves out a user's server that this project restricts, if the run cannot write that restriction."""
        if not item.repaired:
            return item
        for limit in self._project_limits(item):
            if limit.tool is None:
                rule = rule_name.IGNORED_DISABLED
                can_write = self.local.can_disable
            else:
                rule = rule_name.BLOCKED_TOOLS
                can_write = self.local.can_deny
            if (entries_only or not can_write) and self._run.wants(rule, item.written_name):
                message = "This project restricts the server, and this run cannot say so in Claude Code's settings."
                remedy = self.local.fault or NEEDS_SETTINGS
                return item.left_out(item.finding(rule, message, remedy))
        return item

    def restrict(self, items: list[Translation], is_check: bool) -> None:
        """What only this user blocked goes to the local settings, which a check of the shared files leaves alone."""
        in_target = {item.name for item in items if item.is_in_target or item.is_settled_conflict}
        shared = []
        own = []
        for item in items:
            if not item.repaired or item.name not in in_target:
                continue
            own += _applicable(item, self._project_limits(item))
            own_blocks = self._sources.reading_of(item.result.source).own_blocks
            for restriction in _applicable(item, item.restrictions):
                is_own = (item.written_name, restriction.tool) in own_blocks
                if is_own and self._sources.scope == "project" and self.local.can_deny:
                    own.append(restriction)
                else:
                    shared.append(restriction)
        if shared:
            self.of_scope.restrict(shared, copying=not is_check)
        if not is_check:
            if own:
                self.local.restrict(own)
            self._keep_allow_lists(items)

    def _keep_allow_lists(self, items: list[Translation]) -> None:
        """Denies all tools of a new server whose allow list the settings lack, until `setup` has listed its tools."""
        arriving = {item.name for item in items if item.is_arriving}
        for name, allowed in allow_lists_of(self._run, items).items():
            if name in arriving and not self.of_scope.keeps(name, allowed.tools):
                self.of_scope.hold_back(name, allowed)
            self.of_scope.note_wider_list("The source", name, allowed.tools)

    def rename(self, items: list[Translation]) -> None:
        """What the settings deny under a server's name in its source is denied under its new name too."""
        renames = {}
        for item in items:
            if item.status == "added" and normalised(item.written_name) != item.name:
                renames[item.written_name] = item.name
        if renames:
            self.of_scope.rename_servers(renames, (), grants=False)


def _applicable(item: Translation, restrictions: list[Restriction]) -> list[Restriction]:
    """Where another entry of the name won, a tool that this source blocked stays blocked, but its `disabled` goes."""
    if item.status in ("duplicate", "conflict") and not item.is_newly_off:
        return [restriction for restriction in restrictions if restriction.tool is not None]
    return restrictions
