"""Which clients take part in a sync, and with which file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from migrate.claude.places import PROJECT_FILE, Scope
from migrate.clients import discovery
from migrate.clients.client import Client
from migrate.clients.folders import user_folders
from migrate.clients.registry import CLIENTS
from migrate.lint.run import Run
from migrate.model.source import RefusedError
from migrate.model.spelling import listed, shown

WRITABLE = [name for name, client in CLIENTS.items() if client.writing]


def _file_of(client: Client, place: str, search: discovery.Search, default: Path) -> Path:
    """One that has servers, else one that is there, such as `opencode.jsonc`, else the place for a new one."""
    found = [path for path, owner in search.found if owner is client]
    beside = [path for path in search.looked if path.parent == default.parent and os.path.isfile(path)]
    return next((path for path in (*found, *beside) if path.stem == PurePosixPath(place).stem), default)


def _place(run: Run, scope: Scope, client: Client) -> Path | None:
    if not client.writing:
        return None
    if scope == "project":
        place = client.writing.project_file
        return _file_of(client, place, discovery.project_files(run.root, client), run.root / place) if place else None
    base, _, rest = (place := client.writing.user_file).partition("/")
    folders = user_folders()[base] or [run.workspace.home / ".config"]
    return _file_of(client, place, discovery.user_files(client), folders[0] / rest)


def _without_a_file(run: Run, scope: Scope, client: Client) -> None:
    if client.reads_project_file and scope == "project":
        return run.note(f"{client.title} reads {PROJECT_FILE} itself, so it needs no second file.")
    if client.writing:
        raise RefusedError(
            f"{client.title} has no project file. For your own, run: migrate sync --scope user --to {client.name}"
        )
    raise RefusedError(
        f"`sync` writes only {', '.join(WRITABLE)}. To read {client.title}, run: migrate convert --from {client.name}"
    )


def client_files(run: Run, scope: Scope, names: Sequence[str], hub: Path) -> Iterator[tuple[Client, Path]]:
    """With no names, every client that has a file."""
    search = discovery.project_files(run.root, None) if scope == "project" else discovery.user_files(None)
    others = dict(search.found)
    for name in dict.fromkeys(names or [client.name for client in others.values() if client.writing]):
        client = CLIENTS[name]
        if not (path := _place(run, scope, client)):
            _without_a_file(run, scope, client)
        elif os.path.realpath(path) == os.path.realpath(hub):
            run.note(f"{shown(path)} and {shown(hub)} are one file, so {client.title} gets nothing in its own form.")
            others.pop(path, None)
        elif names or others.get(path):
            others.pop(path, None)
            if client.reads_project_file and scope == "project":
                only = f"{shown(path)} is needed only for inputs, SSE, `cwd` or `envFile`"
                run.note(f"{client.title} reads {PROJECT_FILE} itself, so {only}.")
            yield client, path
    if passed := [shown(path) for path, client in others.items() if not names or client.name in names]:
        run.note(f"`sync` does not cover {listed(passed)}. `migrate convert` brings servers from there.")
