"""What `migrate secret` does, for the project around the working directory and for user scope."""

import re
from collections.abc import Iterator
from pathlib import Path

from migrate.claude.places import PROJECT_FILE, git_top
from migrate.claude.variables import NAME, as_stored
from migrate.command.pointer import has_our_helper
from migrate.model.source import RefusedError
from migrate.model.text import listed, shown_from_home, suggestion
from migrate.private.names import may_store, storable_names
from migrate.private.store import USER, Store, StoredItem
from migrate.private.values import stored_values
from migrate.workspace.session import Definition
from migrate.workspace.workspace import Workspace


def check_name(name: str) -> None:
    if not re.fullmatch(NAME, name):
        # It may be `NAME=value`, so it is not repeated.
        raise RefusedError("NAME is a variable's name alone: letters, digits and `_`. The value is asked for.")
    if not may_store(name):
        raise RefusedError(
            f"Claude Code, a shell or a loader acts on {name}, so it is never stored. "
            "Have the entry refer to a variable of your own."
        )


class Secrets:
    def __init__(self) -> None:
        self._session = Workspace().session
        self._exported = self._session.environment(with_project=False)
        self._user = Store(None)
        root = _project_root(self._session.directory)
        self._stores = [Store(root), self._user] if root else [self._user]

    def _servers(self, store: Store) -> dict[str, list[Definition]]:
        """By variable, the servers that refer to it."""
        scopes = ("user",) if store is self._user else ("project", "local")
        servers: dict[str, list[Definition]] = {}
        for definitions in self._session.definitions.values():
            for definition in definitions:
                if definition.scope in scopes and not definition.faults:
                    for name in storable_names(definition.entry):
                        servers.setdefault(name, []).append(definition)
        return servers

    def _store_of(self, name: str, user: bool) -> Store:
        if user:
            return self._user
        knowing = (store for store in self._stores if store.keys_of(name) or name in self._servers(store))
        return next(knowing, self._stores[0])

    def rows(self) -> list[list[str]]:
        rows = []
        for store in self._stores:
            servers = self._servers(store)
            scope = "user" if store is self._user else "project"
            for key in sorted({*store.items, *servers}):
                name = key.partition("@")[0]
                users = [one.name for one in servers.get(name, ()) if store.key_for(name, one.name) == key]
                rows.append([name, scope, listed(users, len(users)) or "-", self._kept(store, key)])
        return rows

    def _kept(self, store: Store, key: str) -> str:
        is_exported = as_stored(key.partition("@")[0]) in self._exported
        if key not in store.items:
            return "exported" if is_exported else "not set"
        item = store.items[key]
        place = "the keychain" if item.text is None else shown_from_home(store.path)
        kept = f"a command, in {place}" if item.is_command else f"in {place}"
        return f"{kept}; also exported" if is_exported else kept

    def set(self, name: str, item: StoredItem, *, user: bool) -> Iterator[str]:
        store = self._store_of(name, user)
        store.save({name: item})
        if own_values := [key for key in store.keys_of(name) if key != name]:
            store.remove(own_values)
        owner = "your user-scope servers" if store.owner == USER else "this project"
        yield f"Stored {name} for {owner}: {self._kept(store, name)}."
        servers = self._servers(store)
        if name not in servers:
            yield f"No server here refers to ${{{name}}}.{suggestion(name, servers)}"
        elif all(self._session.winners()[one.name].scope != one.scope for one in servers[name]):
            yield "Another entry is used in place of each server that refers to it. To see which, run: migrate doctor"
        elif waiting := [one.name for one in servers[name] if not self._gets(one, name)]:
            yield f"To let {listed(waiting)} have it, run: migrate setup"
        else:
            yield f"{listed([one.name for one in servers[name]])} will get it at the next start."
        if as_stored(name) in self._exported:
            yield f"{name} is also exported here. Where Claude Code passes that on, the export is used."

    def _gets(self, definition: Definition, name: str) -> bool:
        has_route = self._session.pointer_to(definition) or has_our_helper(definition.entry)
        return bool(has_route) and name in stored_values(definition, self._session, {}).granted

    def remove(self, name: str, *, user: bool) -> str:
        stores = [self._user] if user else self._stores
        for store in stores:
            if keys := store.keys_of(name):
                is_in_keychain = any(store.place_of(key) is None for key in keys)
                if not store.remove(keys) and is_in_keychain:
                    return f"{name} is no longer used. The keychain cannot be reached from here, so delete it there."
                return f"Removed {name}."
        known = [key for store in stores for key in store.items]
        raise RefusedError(f"No value of that name is stored.{suggestion(name, known)}")


def _project_root(directory: Path) -> Path | None:
    if top := git_top(directory):
        return top
    for folder in (directory, *directory.parents):
        if (folder / PROJECT_FILE).exists():
            return folder
    return None if directory == Path.home().resolve() else directory
