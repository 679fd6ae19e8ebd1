"""Which clients take part in a sync, and with which file."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate.claude.places import PROJECT_FILE, Scope
from migrate.clients import discovery
from migrate.clients.client import Client
from migrate.clients.registry import CLIENTS
from migrate.lint.run import Run
from migrate.model.source import RefusedError
from migrate.model.text import listed, shown

WRITABLE = [name for name, client in CLIENTS.items() if client.writing]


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
        path = discovery.file_to_write(client, run.root if scope == "project" else None)
        if not path:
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
