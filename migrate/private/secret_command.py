"""What `migrate secret` does, for the project around the working directory and for user scope."""

import re
from collections.abc import Iterator
from pathlib import Path

from migrate.claude.places import PROJECT_FILE, git_top
from migrate.claude.variables import NAME, as_stored
from migrate.model.next_step import Message, NextStep
from migrate.model.source import RefusedError
from migrate.model.text import listed, shown_from_home, suggestion
from migrate.private.receiver import may_store
from migrate.private.store import Store, StoredItem, key_in
from migrate.private.values import has_route, stored_values, users_of
from migrate.workspace.session import Definition
from migrate.workspace.workspace import Workspace

# By the scope of a store.
_OWNERS = {"user": "your user-scope servers", "project": "this project"}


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
    def __init__(self, workspace: Workspace) -> None:
        self._session = workspace.session
        self._exported = self._session.environment(with_project=False)
        self._user = Store(None, workspace.machine)
        self._stores = [self._user]
        if root := _project_root(self._session.directory, workspace.home):
            self._stores.insert(0, Store(root, workspace.machine))

    def rows(self) -> Iterator[list[str]]:
        for store in self._stores:
            servers = users_of(store, self._session)
            for key in sorted({*store.items, *servers}):
                name = key.partition("@")[0]
                users = [each.name for each in servers.get(name, ()) if key_in(store.items, name, each.name) == key]
                yield [name, store.scope, ", ".join(users) or "-", self._where_kept(store, key)]

    def _where_kept(self, store: Store, key: str) -> str:
        is_exported = as_stored(key.partition("@")[0]) in self._exported
        if key not in store.items:
            if is_exported:
                return "exported"
            return "not set"
        where = "in the keychain"
        if path := store.place_of(key):
            where = f"in {shown_from_home(path)}"
        if store.items[key].is_command:
            where = f"a command, {where}"
        if is_exported:
            where += "; also exported"
        return where

    def set(self, name: str, item: StoredItem, *, user: bool) -> Iterator[Message]:
        store = self._user
        if not user:
            knowing = (store for store in self._stores if store.keys_of(name) or name in users_of(store, self._session))
            store = next(knowing, self._stores[0])
        store.save({name: item})
        of_one_server = [key for key in store.keys_of(name) if key != name]
        if of_one_server:
            store.remove(of_one_server)
        yield f"Stored {name} for {_OWNERS[store.scope]}: {self._where_kept(store, name)}."
        yield self._who_gets(name, store)
        if as_stored(name) in self._exported:
            yield f"{name} is also exported here. Where Claude Code passes that on, the export is used."

    def _who_gets(self, name: str, store: Store) -> Message:
        by_variable = users_of(store, self._session)
        servers = by_variable.get(name)
        if not servers:
            return f"No server here refers to ${{{name}}}.{suggestion(name, by_variable)}"
        winners = self._session.winners()
        if all(winners[server.name].scope != server.scope for server in servers):
            text = "Another entry is used in place of each server that refers to it. To see which, run"
            return NextStep(text, "migrate doctor")
        waiting = [server.name for server in servers if not self._gets(server, name)]
        if waiting:
            return NextStep(f"To let {listed(waiting)} have it, run", "migrate setup")
        return f"{listed([server.name for server in servers])} will get it at the next start."

    def _gets(self, definition: Definition, name: str) -> bool:
        return has_route(definition, self._session) and name in stored_values(definition, self._session, {}).granted

    def remove(self, name: str, *, user: bool) -> str:
        stores = self._stores
        if user:
            stores = [self._user]
        for store in stores:
            if keys := store.keys_of(name):
                is_in_keychain = any(store.place_of(key) is None for key in keys)
                if not store.remove(keys) and is_in_keychain:
                    return f"{name} is no longer used. The keychain cannot be reached from here, so delete it there."
                return f"Removed {name}."
        known = [key for store in stores for key in store.items]
        raise RefusedError(f"No value of that name is stored.{suggestion(name, known)}")


def _project_root(directory: Path, home: Path) -> Path | None:
    """None in the home folder, unless that is a project too."""
    if top := git_top(directory):
        return top
    for folder in (directory, *directory.parents):
        if (folder / PROJECT_FILE).exists():
            return folder
    if directory == home.resolve():
        return None
    return directory
