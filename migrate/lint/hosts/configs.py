"""The JSON files that Claude Code loads servers from."""

from collections.abc import Iterator
from pathlib import Path

from migrate.changes.draft import parse_json
from migrate.claude.places import has_solution, is_state_file
from migrate.lint.files import FileStep, FileSubject, json_steps
from migrate.lint.launcher import launcher_steps
from migrate.lint.loop import Offer
from migrate.lint.run import Run
from migrate.lint.servers import holder_offers
from migrate.model.node import Document, as_dict
from migrate.model.source import Source
from migrate.model.text import shown
from migrate.rules.file.structure import Layout
from migrate.workspace.server_maps import ServerMap, files_named_by, is_manifest


def layout_of(holder: ServerMap, document: Document) -> Layout:
    if holder.loader == "plugin":
        return Layout(wrapper_optional=True, servers_optional=holder.is_among_settings)
    is_shared = "servers" in as_dict(document.root.data) and has_solution(holder.root)
    return Layout(is_project_file=holder.loader == "project", beside_solution=is_shared)


def config(run: Run, path: Path) -> Iterator[FileSubject]:
    """A `.mcp.json`, a plugin's manifest, the state file, or a file for `--mcp-config`."""
    document = run.files.parse(path)
    holders = run.workspace.holders(document)

    def entries(source: Source) -> list[Offer]:
        return [offer for holder in holders for offer in holder_offers(run, source.read_by(parse_json), holder)]

    if holders[0].loader == "other tool":
        run.note(f"{shown(path)} belongs to another tool's plugin, so it is left as it is.")
        return
    for named in files_named_by(holders[0].root, run.files) if is_manifest(path) else ():
        run.include(named)
    whole = [] if is_state_file(path) else json_steps(layout_of(holders[0], document))
    yield FileSubject(document.source, [FileStep("entry", entries), *whole, *launcher_steps(run, path)])
