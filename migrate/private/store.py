"""The private values of one clone, or of the user's own servers. It is a stored format.

A file in the state directory lists them. It holds a value itself only where there is no keychain. Nothing here goes
through a draft, so no value reaches the journal.

The file is `secrets/ID.json`, or `secrets/user.json` for user scope. ID is the random text in the clone's
`.git/migrate-id`, so the values survive a renamed folder, worktrees share them, and another clone has its own.

A stored command is kept like a value, so none comes from a committed file. It runs in `sh` or `cmd.exe` with no input.
For a shared server's header, Claude Code hides variables such as `OP_SERVICE_ACCOUNT_TOKEN` from it.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from migrate.changes.state import secrets_directory
from migrate.claude.places import git_top
from migrate.model.machine import Machine
from migrate.model.source import RefusedError
from migrate.model.text import shown
from migrate.workspace.git import could_add

FORMAT = 1
_MARKER = "migrate-id"


class StoredItem(NamedTuple):
    text: str | None  # The value or the command; None if that is in the keychain.
    is_command: bool = False
    is_typed: bool = False  # The user gave it, so no source replaces it.


def key_in(items: Mapping[str, StoredItem], name: str, server: str) -> str:
    """An item's key is its variable's name, or `NAME@server` where one server has a value of its own."""
    own = f"{name}@{server}"
    if own in items:
        return own
    return name


class Store:
    def __init__(self, root: Path | None, machine: Machine) -> None:
        """With no `root`, it is the store of user scope."""
        self._machine = machine
        self.root = root or machine.home
        self.scope = "user"
        self.owner = "user"  # Names the store's file and its items in the keychain.
        self._markers: list[Path] = []
        if root:
            self.scope = "project"
            self._markers = _markers(root.resolve())
            self.owner = os.urandom(16).hex()  # For a clone that has no id yet.
        self._from_keychain: dict[str, str] = {}
        self._open()

    def _open(self) -> None:
        self.owner = self._clone_id() or self.owner
        self.path = self._file_of(self.owner)
        _, self.items = _load(self.path)

    def _file_of(self, owner: str) -> Path:
        return secrets_directory(self._machine) / f"{owner}.json"

    def _clone_id(self) -> str | None:
        for marker in self._markers:
            owner = _id_in(marker)
            if not owner or not self._file_of(owner).exists():
                continue
            # A copied folder brings the marker along. The values stay with the original, as long as that is there.
            original, _ = _load(self._file_of(owner))
            if _id_in(original) != owner or original.samefile(marker):
                return owner
        return None

    def keys_of(self, name: str) -> list[str]:
        return [key for key in self.items if key.partition("@")[0] == name]

    def read(self, key: str, seconds: float) -> str | None:
        """The value or the command. None if it was deleted from the keychain."""
        text = self.items[key].text or self._from_keychain.get(key)
        if text is None:
            from migrate.private import keychain

            text = keychain.read(self.owner, key, seconds)
            if text is not None:
                self._from_keychain[key] = text
        return text

    def place_of(self, key: str) -> Path | None:
        """None stands for the keychain."""
        if self.items[key].text is None:
            return None
        return self.path

    def place_for_new_values(self) -> Path | None:
        from migrate.private import keychain
        from migrate.private.pointers import require_install

        require_install()
        if keychain.exists():
            return None
        if could_add(self.path):
            raise RefusedError(
                f"git could add {shown(self.path)}, and it would hold secrets. Have git ignore it first."
            )
        return self.path

    def save(self, new: Mapping[str, StoredItem]) -> None:
        from migrate.private import keychain

        uses_keychain = bool(new) and self.place_for_new_values() is None
        with self._editing():
            for key, item in new.items():
                if uses_keychain and item.text is not None:
                    keychain.write(self.owner, key, item.text)
                    self._from_keychain[key] = item.text
                    item = item._replace(text=None)
                self.items[key] = item

    def remove(self, keys: list[str]) -> bool:
        """Returns whether a keychain was there to be cleared."""
        from migrate.private import keychain

        has_keychain = keychain.exists()
        with self._editing():
            for key in keys:
                # A value in the file may have replaced one in the keychain, in a session that had none.
                if has_keychain:
                    keychain.delete(self.owner, key)
                self.items.pop(key, None)
        return has_keychain

    @contextmanager
    def _editing(self) -> Iterator[None]:
        from migrate.changes.locks import our_turn

        with our_turn([], self._machine):
            self._open()  # Another run may have marked this clone since we looked.
            if self._markers and _id_in(self._markers[0]) != self.owner:
                # The clone gets its id first, so that a kill leaves no value under an id that nothing has.
                self._write()
                _replace(self._markers[0], self.owner)
                for earlier in self._markers[1:]:
                    if _id_in(earlier) == self.owner:
                        earlier.unlink()
            yield
            self._write()

    def _write(self) -> None:
        marker = ""
        if self._markers:
            marker = str(self._markers[0])
        items = {key: item._asdict() for key, item in sorted(self.items.items())}
        _replace(self.path, json.dumps({"version": FORMAT, "marker": marker, "items": items}, indent=2))


def _markers(root: Path) -> list[Path]:
    """The files that may hold the clone's id. They move with its folder, and worktrees share the one in `.git`."""
    outside_git = root / ".claude" / _MARKER
    top = git_top(root)
    if not top:
        return [outside_git]
    git_directory = top / ".git"
    if git_directory.is_file():
        link = git_directory.read_text(errors="replace").removeprefix("gitdir:").strip()
        git_directory = (top / link).resolve()
        if git_directory.parent.name == "worktrees":
            git_directory = git_directory.parent.parent
    return [git_directory / _MARKER, outside_git]


def _id_in(marker: Path) -> str | None:
    if not os.path.isfile(marker):
        return None
    text = marker.read_text(errors="replace").strip()
    if not re.fullmatch("[0-9a-f]{32}", text):
        return None
    return text


def _load(path: Path) -> tuple[Path, dict[str, StoredItem]]:
    """Returns where the clone's marker last was, and the items."""
    try:
        content = json.loads(path.read_bytes())
        if content["version"] != FORMAT:
            raise RefusedError(f"A newer version of migrate wrote {shown(path)}. Upgrade migrate.")
        return Path(content["marker"]), {key: StoredItem(**item) for key, item in content["items"].items()}
    except (FileNotFoundError, NotADirectoryError):
        return Path(), {}
    except OSError as error:
        raise RefusedError(f"{shown(path)} cannot be read: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise RefusedError(f"{shown(path)} is damaged. Repair it, or delete it and set its values again.") from error


def _replace(path: Path, text: str) -> None:
    from migrate.changes.disk import replace_private

    try:
        replace_private(path, f"{text}\n", f"{path.name}.new")
    except OSError as error:
        raise RefusedError(f"{shown(path)} cannot be written: {error.strerror}.") from error
