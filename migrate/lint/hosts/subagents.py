"""Inspects the `mcpServers` in a subagent's front matter."""

from collections.abc import Iterator
from pathlib import Path

from migrate.claude.places import CONTAINER
from migrate.lint.embedded import embedded_step
from migrate.lint.files import FileSubject, adapted, rule_steps
from migrate.lint.run import Run
from migrate.lint.verifying import concerning, keeping, meaning
from migrate.model.node import Document, Node, container
from migrate.model.source import InputError, Source
from migrate.rules.embedded import subagents
from migrate.rules.embedded.hosts import SUBAGENT
from migrate.rules.file.structure import Layout
from migrate.syntax import front_matter
from migrate.syntax.embedded import Block, EmbeddedServers, Reference, ReferenceRole
from migrate.syntax.yaml_editor import YamlEditor

_LISTS: dict[str, ReferenceRole] = {
    "tools": "grant",
    "allowed-tools": "grant",
    "disallowedTools": "restriction",
    "disallowed-tools": "restriction",
}


def _parse(source: Source) -> tuple[Node, list[Reference]]:
    """With the references that could not be read."""
    try:
        return front_matter.parse(source, lambda key: subagents.is_container(key) or key in (*_LISTS, "hooks")), []
    except InputError:
        return front_matter.parse(source, subagents.is_container), [
            Reference(Node(front_matter.text_of(source), 0, 0), "mention")
        ]


def _embedding(source: Source, root: Node, unread: list[Reference]) -> EmbeddedServers:
    members = root.members()
    references = [Reference(members[key], role) for key, role in _LISTS.items() if key in members]
    groups = (group for event in getattr(members.get("hooks"), "children", ()) for group in event.children)
    references += [Reference(matcher, "matcher") for group in groups if (matcher := group.find("matcher"))]
    holder = subagents.holder_in(root)
    names = [item for item in holder.children if item.key is None and isinstance(item.data, str)] if holder else []
    references += [Reference(item, "server") for item in names]
    block = Block(subagents.entries_in(holder) if holder else [], references + unread)
    return EmbeddedServers([block], YamlEditor(source, root).text_edits)


def read(source: Source) -> EmbeddedServers:
    """Of a subagent, a skill or a command."""
    return _embedding(source, *source.read_by(_parse))


def _holders(source: Source) -> list[tuple[Source, Node, Node]]:
    root, _ = source.read_by(_parse)
    return [(source, root, holder)] if (holder := subagents.holder_in(root)) else []


def _trees(source: Source) -> Iterator[tuple[Document, Layout]]:
    """The blocks of servers, and then the servers, each as the members of one object."""
    for _, root, holder in _holders(source):
        blocks = [child._replace(children=(), data=child.start) for child in root.children if child.key == CONTAINER]
        for nodes in (blocks, subagents.entries_in(holder)):
            yield Document(source, container(nodes, holder.start, holder.end, keyed=True)), Layout()


def subagent(run: Run, path: Path) -> Iterator[FileSubject]:
    source = concerning(run, path, rb"(?im)^[\"']?mcp[-_]?servers[\"']?[ \t]*:")
    if source and _holders(source):
        shape = keeping(rule_steps("front matter", _holders), lambda text: meaning(text.read_by(read))[0][0])
        reported = adapted(
            rule_steps("file", _trees, "subagent"), lambda _, offers: [o.changed(fix=None) for o in offers]
        )
        yield FileSubject(source, [embedded_step(run, read, SUBAGENT), *shape, *reported])
