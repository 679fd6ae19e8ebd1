"""JSON: a .mcp.json, a plugin's manifest, Claude Code's state file, or a file for `--mcp-config`."""

from collections.abc import Collection, Sequence
from pathlib import Path

from migrate.changes.draft import parse_json
from migrate.claude.names import normalised
from migrate.claude.places import CONTAINER, has_solution, is_settings_file
from migrate.lint.formats import Format
from migrate.model.edit import FileEdit, Remove, Set, WriteOrder, edited
from migrate.model.node import Document, Node, as_dict
from migrate.model.source import Source
from migrate.rules.context import Layout
from migrate.syntax.brackets import BracketEditor
from migrate.syntax.embedded import Block, EmbeddedServers
from migrate.workspace.server_maps import ServerMap


def config_format(server_maps: Sequence[ServerMap]) -> Format:
    """Each map of servers is a block."""

    def read(source: Source) -> EmbeddedServers:
        document = source.read_by(parse_json)
        blocks = [Block(server_map.nodes(document), []) for server_map in server_maps]
        return EmbeddedServers(blocks, lambda edit: source.read_by(BracketEditor).text_edits(edit))

    return Format("config", read)


def layout_of(server_map: ServerMap, document: Document) -> Layout:
    if server_map.loader == "plugin":
        return Layout(wrapper_optional=True, servers_optional=server_map.is_among_settings)
    beside_solution = "servers" in as_dict(document.root.data) and has_solution(server_map.root)
    return Layout(is_project_file=server_map.loader == "project", beside_solution=beside_solution)


def move_edits(document: Document, servers: list[Node], target: Path, present: Collection[str]) -> list[FileEdit]:
    """Takes the servers out of the document, and adds to the target those whose normalised names are not `present`."""
    additions = []
    for node in servers:
        name = node.key or ""
        if normalised(name) not in present:
            additions.append(Set((CONTAINER, name), node.data))
    path = document.source.path
    removals = _removals(document.root, (), {node.lead for node in servers})
    departure = FileEdit(path, tuple(removals), WriteOrder.REMOVAL)
    is_emptied = edited(document.root.data, removals).keys() <= {"$schema"} and not document.comments
    if is_emptied and not is_settings_file(path):
        departure = departure._replace(content=None)
    return [FileEdit(target, tuple(additions)), departure]


def _removals(node: Node, path: tuple[str, ...], leaving: Collection[int]) -> list[Remove]:
    """Removes the nodes at the offsets in `leaving`, and each object that they leave empty."""
    members = node.members()
    inner = []
    for key, child in members.items():
        inner += _removals(child, (*path, key), leaving)
    removed_members = [edit for edit in inner if len(edit.path) == len(path) + 1]
    is_emptied = bool(inner) and len(removed_members) == len(members)
    if path and (node.lead in leaving or is_emptied):
        return [Remove(path)]
    return inner
