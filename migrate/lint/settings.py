"""Carries restrictions and renames into Claude Code's settings."""

import os
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from migrate.claude.names import normalised, tool_name
from migrate.claude.places import LOCAL_SETTINGS, SHARED_SETTINGS, Scope, project_key, settings_file, state_file
from migrate.lint.renames import Renames, with_added
from migrate.lint.run import Run
from migrate.model.edit import Set, WriteOrder, edited
from migrate.model.finding import Restriction
from migrate.model.next_step import NextStep
from migrate.model.node import Json, as_dict, as_strings
from migrate.model.text import listed, shown
from migrate.workspace.local_copy import (
    COPIED,
    LocalCopy,
    SettingsRestriction,
    keep_out_of_git,
    local_settings,
    restrictions_in,
)
from migrate.workspace.restrictions import (
    DENY,
    OFF,
    RECORD,
    AllowList,
    allow_lists,
    is_denied,
    list_at,
    record_allow_list,
    recorded,
    write_record,
)
from migrate.workspace.server_maps import ServerMap


class ScopeSettings:
    """The settings that govern the servers of one scope."""

    def __init__(self, run: Run, scope: Scope, root: Path, state: Path | None = None, key: str | None = None) -> None:
        self.run = run
        self.scope = scope
        self.root = root
        self.path = settings_file(scope, root, run.workspace.machine)
        self.off_path = self.path
        self.off_keys: tuple[str, ...] = OFF
        if scope == "local":
            self.path = local_settings(root)
            self.off_path = state or state_file(run.workspace.machine)
            self.off_keys = ("projects", key or project_key(root), "disabledMcpServers")

    def _list_at(self, path: Path, keys: tuple[str, ...]) -> list[Json] | None:
        return list_at(self.run.files, path, keys)

    def _can_add(self, path: Path, keys: tuple[str, ...]) -> bool:
        if self._list_at(path, keys) is None:
            return False
        return self.scope != "project" or not self._copy.is_broken

    @cached_property
    def _copy(self) -> LocalCopy:
        return LocalCopy(self.run.workspace, self.root)

    @property
    def can_deny(self) -> bool:
        return self._can_add(self.path, DENY) and (self.scope != "local" or self.root.is_dir())

    @property
    def can_disable(self) -> bool:
        return self.scope != "user" and self._can_add(self.off_path, self.off_keys)

    @property
    def fault(self) -> str:
        """A sentence that names the file which keeps a deny rule from being added. Empty if none does."""
        if self._can_add(self.path, DENY):
            return ""
        broken = self.path
        if self._list_at(self.path, DENY) is not None:
            broken = self._copy.path
        return f"{shown(broken)} has a fault, which `migrate doctor` shows."

    @property
    def disabled(self) -> frozenset[str]:
        if self.scope == "user":
            return frozenset()
        names = self._list_at(self.off_path, self.off_keys)
        return frozenset(map(normalised, as_strings(names)))

    @property
    def allow_lists(self) -> dict[str, AllowList]:
        return allow_lists(self.run.files, self.path)

    def keeps(self, server: str, tools: list[str]) -> bool:
        """Whether the settings already keep the server from offering any tool but these."""
        kept = self.allow_lists.get(normalised(server))
        return kept is not None and all(map(AllowList(tools).allows, kept.tools))

    def note_wider_list(self, source: str, server: str, tools: list[str]) -> None:
        """Only the user widens a recorded list, so this says how."""
        kept = self.allow_lists.get(normalised(server), AllowList(tools))
        if extra := [tool for tool in tools if not kept.allows(tool)]:
            self.run.note(
                f"{source} allows {listed(extra)} of {server}, but the list under `{RECORD}` in {shown(self.path)} "
                "does not. To have such a tool, add it there and remove its deny rule."
            )

    def hold_back(self, server: str, allowed: AllowList) -> None:
        """Denies all of a server's tools until `allow_only` knows their names."""
        old = self.allow_lists.get(normalised(server))
        # A rule against all of them that is not ours has to outlast the listing.
        is_ours = not is_denied(self.run.files, [self.path], tool_name(server, "*"))
        is_pending = is_ours or bool(old and old.is_pending)
        self._record(server, allowed, is_pending)
        self.restrict([Restriction(server, "*")])

    def allow_only(self, server: str, allowed: AllowList, offered: Collection[str]) -> None:
        """Denies each of the `offered` tools that is not on the list."""
        old = self.allow_lists.get(normalised(server))
        if old and old.is_pending:
            self._remove(self.path, DENY, [tool_name(server, "*")])
        allowed = self._record(server, allowed, is_pending=False)
        self.restrict([Restriction(server, tool) for tool in allowed.others(offered)], copying=False)
        self.copy_to_local()

    def _record(self, server: str, allowed: AllowList, is_pending: bool) -> AllowList:
        """A source can narrow the list, but not widen it: someone may have narrowed it here on purpose."""
        if old := self.allow_lists.get(normalised(server)):
            allowed = old.within(allowed.tools)
        record_allow_list(self.run.files, self.path, server, allowed._replace(is_pending=is_pending))
        return allowed

    def restrict(self, restrictions: Collection[Restriction], *, copying: bool = True) -> None:
        """Without `copying`, only the scope's own file changes."""
        denied = [tool_name(server, tool) for server, tool in restrictions if tool is not None]
        off = [server for server, tool in restrictions if tool is None]
        self._add(self.path, DENY, denied)
        self._add(self.off_path, self.off_keys, off)
        if self.scope == "local" and denied:
            self._copy.disown([SettingsRestriction(DENY, rule) for rule in denied])
            keep_out_of_git(self.run.workspace, self.path)
            if not self.run.workspace.tracking.top(self.root):
                self._say_it_holds_only_in_root()
        if restrictions and copying:
            self.copy_to_local()

    def lift(self, restrictions: Collection[Restriction]) -> None:
        """A rule that reaches other servers too stays, and so does one that keeps an allow list."""
        rules = set()
        for server, tool in restrictions:
            if tool is None:
                continue
            allowed = self.allow_lists.get(normalised(server))
            if allowed is None or allowed.allows(tool):
                rules.add(tool_name(server, tool))
        rules |= {rule.removesuffix("__*") for rule in rules}
        names = {normalised(server) for server, tool in restrictions if tool is None}
        off = as_strings(self._list_at(self.off_path, self.off_keys))
        self._remove(self.path, DENY, rules)
        self._remove(self.off_path, self.off_keys, {name for name in off if normalised(name) in names})
        if restrictions:
            self.copy_to_local()

    def _add(self, path: Path, keys: tuple[str, ...], more: list[str]) -> None:
        items = self._list_at(path, keys) or []
        longer = with_added(items, more)
        if longer != items:
            self.run.files.edit_json(path, [Set(keys, longer)], WriteOrder.RESTRICTION)

    def _remove(self, path: Path, keys: tuple[str, ...], gone: Collection[str]) -> None:
        items = self._list_at(path, keys) or []
        kept = [item for item in items if str(item) not in gone]
        if kept != items:
            self.run.files.edit_json(path, [Set(keys, kept)], WriteOrder.RESTRICTION)

    def copy_to_local(self) -> None:
        """Makes a project's restrictions hold in its subdirectories too, or says why they cannot."""
        # In the home folder, the project's settings are the user's own, and hold everywhere.
        if self.scope != "project" or self.path == settings_file("user", self.root, self.run.workspace.machine):
            return
        copy = self._copy
        if copy.is_broken and copy.missing():
            message = f"{shown(copy.path)} has a fault, so the restrictions are not copied. See"
            self.run.note(NextStep(message, "migrate doctor"))
        if copy.refresh():
            self.run.note(
                f"In a subdirectory only {shown(copy.path)} holds, so it has a copy of the restrictions. "
                "`migrate setup` makes that copy for a teammate, and refreshes it."
            )
        for checkout, items in copy.kept_for_others().items():
            labels = listed([item.label for item in items])
            self.run.note(f"{shown(copy.path)} keeps {labels}, which the checkout in {checkout} still has.")
        if copy.only_in_root():
            self._say_it_holds_only_in_root()

    def _say_it_holds_only_in_root(self) -> None:
        advice = "Run `git init` and `migrate setup`, or copy it to ~/.claude/settings.json for every project."
        if self.run.workspace.tracking.top(self.root):
            advice = f"To have it hold in the whole repository, copy it to {shown(self._copy.path)}."
        self.run.note(
            f"What {shown(self.path)} blocks or switches off holds only when Claude Code starts in the project root, "
            f"not in a subdirectory. {advice}"
        )

    def rename_servers(self, new_names: Mapping[str, str], old_names: Collection[str], grants: bool = True) -> None:
        """Carries new names into all that names the servers. `old_names` are those that all the servers had before."""
        if not new_names:
            return
        from migrate.lint.references import rename_in_files

        # A local server is one person's, so what the project's shared files grant does not move with it.
        in_files = Renames(new_names, old_names, grants and self.scope != "local")
        folder = settings_file(self.scope, self.root, self.run.workspace.machine).parent
        rename_in_files(self.run, folder, self.scope != "user", in_files)
        renames = Renames(new_names, old_names, grants)
        paths = [self.path]
        if self.scope != "user":
            paths = [self.root / SHARED_SETTINGS, self.root / LOCAL_SETTINGS, self.path]
        for path in dict.fromkeys(paths):
            self._rename_in(path, renames)
        for own in self._own_settings():
            own.copy_restrictions(new_names)
        for old, new in new_names.items():
            allowed = self.allow_lists.get(normalised(old))
            if allowed and normalised(new) not in self.allow_lists:
                record_allow_list(self.run.files, self.path, new, allowed)
        if self.scope == "project" and recorded(self.run.files, self._copy.path, COPIED):
            self.copy_to_local()

    def _own_settings(self) -> list["ScopeSettings"]:
        """The user's own settings in each project that this scope's servers reach."""
        if self.scope == "local":
            return [self]
        if self.scope == "project":
            return [ScopeSettings(self.run, "local", self.root)]
        projects = as_dict(self.run.files.data(state_file(self.run.workspace.machine)).get("projects"))
        return [ScopeSettings(self.run, "local", Path(key), key=key) for key in projects if os.path.isdir(key)]

    def copy_restrictions(self, new_names: Mapping[str, str]) -> None:
        """In local scope: what is blocked or switched off for this user under an old name is under the new one too."""
        renames = Renames(new_names, (), grants=False)
        self._rename_in(self.path, renames)
        if off := self._list_at(self.off_path, self.off_keys):
            self.run.files.edit_json(self.off_path, [Set(self.off_keys, renames.off_list(off))])
        # These two files reach further than one user in one project, so their rules are copied to the local one.
        for path in (settings_file("user", self.root, self.run.workspace.machine), self.root / SHARED_SETTINGS):
            rules = as_strings(self._list_at(path, DENY))
            lacking = [copy for rule in rules for copy in renames.copies(rule) if copy not in rules]
            if lacking and self.can_deny:
                self._add(self.path, DENY, lacking)
                keep_out_of_git(self.run.workspace, self.path)

    def restricts(self, server: str) -> bool:
        items = restrictions_in(self.run.files.data(self.path))
        return normalised(server) in self.disabled or any(item.restricts(server) for item in items)

    def _rename_in(self, path: Path, renames: Renames) -> None:
        files = self.run.files
        document = files.json(path)
        if not document:
            if files.exists(path):
                self.run.note(f"{shown(path)} cannot be read, so any rule in it still has a server's old name.")
            return
        settings = as_dict(document.root.data)
        files.edit_json(path, list(renames.in_settings(settings)), WriteOrder.RESTRICTION)
        if copied := recorded(files, path, COPIED):
            # What a copied rule becomes under the new name is a copy too.
            write_record(files, path, COPIED, edited(copied, renames.in_settings(copied)))
        for rule in as_strings(as_dict(settings.get("permissions")).get("allow")):
            if renames.moved(rule) is None:
                self.run.note(f"The allow rule `{rule}` in {shown(path)} fitted two servers, so it was left as it is.")


def settings_for(run: Run, server_map: ServerMap) -> ScopeSettings:
    if server_map.loader == "local":
        return ScopeSettings(run, "local", server_map.root, server_map.path, server_map.keys[1])
    if server_map.loader == "user":
        return ScopeSettings(run, "user", server_map.root)
    return ScopeSettings(run, "project", server_map.root)
