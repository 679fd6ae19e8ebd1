"""The copy of a repository's shared restrictions in its local settings file.

Claude Code reads `.claude/settings.json` only when it starts in that very folder. It reads the main checkout's
`.claude/settings.local.json` from every folder of the repository and of its worktrees. We record what we copy there, so
that a restriction that the team lifts is taken out again, and one that the user wrote never is.

Worktrees share the copy, so a restriction stays in it while any of them still has it. Outside a git repository no file
of the project holds in a subdirectory, so there is no copy. There is none either if the local file is a symbolic link.
"""

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from migrate.claude.approval import REJECTED, confirmed_key
from migrate.claude.names import normalised, tool_name
from migrate.claude.places import CONTAINER, LOCAL_SETTINGS, PROJECT_FILE, SHARED_SETTINGS
from migrate.model.edit import Set, WriteOrder, edited
from migrate.model.node import Entry, as_strings, dict_at
from migrate.workspace.git import could_add, exclude_file, git_output, split_names
from migrate.workspace.restrictions import DENY, OFF, list_at, recorded, write_record
from migrate.workspace.workspace import Workspace

COPIED = "copied"


class SettingsRestriction(NamedTuple):
    """A deny rule, or the name of a server that is switched off."""

    keys: tuple[str, ...]
    text: str

    def restricts(self, server: str) -> bool:
        if self.keys == OFF:
            return normalised(self.text) == normalised(server)
        return f"{self.text}__".startswith(tool_name(server, ""))

    @property
    def label(self) -> str:
        if self.keys == OFF:
            return f"the off switch of `{self.text}`"
        return f"`{self.text}`"


def restrictions_in(settings: Entry) -> list[SettingsRestriction]:
    rules = as_strings(dict_at(settings, "permissions").get("deny"))
    denied = [SettingsRestriction(DENY, rule) for rule in rules if rule.startswith("mcp__")]
    off = [SettingsRestriction(OFF, name) for name in as_strings(settings.get(REJECTED))]
    return list(dict.fromkeys(denied + off))


def _texts(items: Iterable[SettingsRestriction], keys: tuple[str, ...]) -> list[str]:
    return [item.text for item in items if item.keys == keys]


def local_settings(root: Path) -> Path:
    """The file that holds in the whole repository. A worktree uses its main checkout's."""
    if os.path.isdir(os.path.join(root, ".git")):  # The usual case, asked once for each file that is checked.
        return root / LOCAL_SETTINGS
    return Path(confirmed_key(root)) / LOCAL_SETTINGS


def keep_out_of_git(workspace: Workspace, path: Path) -> None:
    """Has this clone ignore the local settings file at `path`, unless the team has chosen to commit it."""
    if workspace.tracking.is_tracked(path) or not could_add(path):
        return
    listing = exclude_file(path.parent.parent)
    line = f"/{LOCAL_SETTINGS.as_posix()}"
    if listing and line not in workspace.files.read_or_empty(listing).text.splitlines():
        workspace.files.append_line(listing, line)


class LocalCopy:
    """`root` is the folder of a `.mcp.json`: the top of the repository, or a package in it."""

    def __init__(self, workspace: Workspace, root: Path) -> None:
        self._workspace = workspace
        self._files = workspace.files
        self._root = root
        self._top = workspace.tracking.top(root) or root
        self.path = local_settings(self._top)
        # Outside a repository the local file holds no further than the shared one. A link leads to someone else's file.
        self._is_possible = bool(workspace.tracking.top(root)) and not os.path.islink(self.path)

    @property
    def is_broken(self) -> bool:
        if not self._is_possible or not self._files.exists(self.path):
            return False
        return any(list_at(self._files, self.path, keys) is None for keys in (DENY, OFF))

    def _local(self) -> list[SettingsRestriction]:
        return restrictions_in(self._files.data(self.path))

    def _shared(self, folder: Path) -> list[SettingsRestriction]:
        return restrictions_in(self._files.data(folder / SHARED_SETTINGS))

    def _servers(self, folder: Path) -> list[str]:
        return list(dict_at(self._files.data(folder / PROJECT_FILE), CONTAINER))

    @property
    def _record(self) -> Entry:
        return recorded(self._files, self.path, COPIED)

    @cached_property
    def _packages(self) -> list[str]:
        """The folders below the top that have a `.mcp.json`. The record remembers those that git does not know."""
        tracked = split_names(git_output(self._top, "ls-files", "-z", "--", f"*/{PROJECT_FILE}"))
        names = {name.removesuffix(f"/{PROJECT_FILE}") for name in tracked}
        names.update(as_strings(self._record.get("from")))
        names.add(self._root.relative_to(self._top).as_posix())
        return sorted(names - {"."})

    def _folders(self, checkout: Path) -> list[Path]:
        """The top of a checkout, and its packages."""
        return [checkout, *(checkout / package for package in self._packages)]

    def _of_package(self, package: str) -> list[SettingsRestriction]:
        """The copy holds everywhere, so it leaves out what would also restrict another folder's server of that name."""
        folder = self._top / package
        items = [item for item in self._shared(folder) if any(map(item.restricts, self._servers(folder)))]
        for other in self._folders(self._top):
            if not items:
                break
            servers = self._servers(other)
            restricted = self._shared(other)
            items = [item for item in items if item in restricted or not any(map(item.restricts, servers))]
        return items

    def _wanted(self) -> list[SettingsRestriction]:
        items = self._shared(self._top)
        for package in self._packages:
            items += self._of_package(package)
        return list(dict.fromkeys(items))

    def _other_checkout_with(self, item: SettingsRestriction) -> Path | None:
        main = self.path.parent.parent
        checkouts = [main]
        for link in main.glob(".git/worktrees/*/gitdir"):
            checkouts.append((link.parent / link.read_text(errors="replace").strip()).resolve().parent)
        for checkout in checkouts:
            is_other = checkout != self._top.resolve()
            if is_other and any(item in self._shared(folder) for folder in self._folders(checkout)):
                return checkout
        return None

    def _lifted(self) -> list[SettingsRestriction]:
        """The copies that no shared file asks for. A file with a fault lifts nothing: it may be in a merge."""
        kept = set(self._local())
        for folder in self._folders(self._top):
            if list_at(self._files, folder / SHARED_SETTINGS, DENY) is None:
                return []
            kept -= set(self._shared(folder))
        return [item for item in restrictions_in(self._record) if item in kept]

    def missing(self) -> list[SettingsRestriction]:
        """What a refresh would add."""
        if not self._is_possible:
            return []
        present = set(self._local())
        return [item for item in self._wanted() if item not in present]

    def stale(self) -> list[SettingsRestriction]:
        """What a refresh would take out."""
        if not self._is_possible:
            return []
        return [item for item in self._lifted() if not self._other_checkout_with(item)]

    def kept_for_others(self) -> dict[Path, list[SettingsRestriction]]:
        """What this checkout has lifted, by the worktree that still needs it."""
        kept: dict[Path, list[SettingsRestriction]] = {}
        for item in self._lifted():
            if checkout := self._other_checkout_with(item):
                kept.setdefault(checkout, []).append(item)
        return kept

    def only_in_root(self) -> list[SettingsRestriction]:
        """The root's restrictions that no copy can carry into its subdirectories."""
        if not self._workspace.tracking.top(self._root):
            return self._shared(self._root)
        carried = set(self._local() + self.missing())
        return [item for item in self._shared(self._root) if item not in carried]

    def refresh(self) -> bool:
        """Returns whether the local file changes."""
        if not self._is_possible or self.is_broken:
            return False
        missing = self.missing()
        stale = self.stale()
        for keys in (DENY, OFF):
            old = list_at(self._files, self.path, keys) or []
            gone = _texts(stale, keys)
            new = [text for text in old if text not in gone] + _texts(missing, keys)
            if new != old:
                self._files.edit_json(self.path, [Set(keys, new)], WriteOrder.RESTRICTION)
        present = set(self._local())
        self._keep_record([item for item in restrictions_in(self._record) + missing if item in present])
        if missing:
            keep_out_of_git(self._workspace, self.path)
        return bool(missing or stale)

    def disown(self, items: list[SettingsRestriction]) -> None:
        """These restrictions are now the user's own, and stay whatever the team does."""
        copied = restrictions_in(self._record)
        if not set(copied).isdisjoint(items):
            self._keep_record([item for item in copied if item not in items])

    def _keep_record(self, items: list[SettingsRestriction]) -> None:
        copied: Entry = {}
        for keys in (DENY, OFF):
            if texts := _texts(dict.fromkeys(items), keys):
                copied = edited(copied, [Set(keys, texts)])
        packages = [name for name in self._packages if not set(items).isdisjoint(self._shared(self._top / name))]
        if packages:
            copied["from"] = packages
        write_record(self._files, self.path, COPIED, copied)
