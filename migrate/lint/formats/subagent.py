"""The front matter of a subagent. Skills and commands have the same lists of tools."""

from migrate.claude.places import CONTAINER
from migrate.lint.formats import Format
from migrate.model.node import Document, Node, container
from migrate.model.source import InputError, Source
from migrate.rules.subagents import is_servers_key, servers_node
from migrate.syntax import front_matter
from migrate.syntax.embedded import Block, EmbeddedServers, Reference, ReferenceRole
from migrate.syntax.yaml_editor import YamlEditor

_TOOL_LISTS: dict[str, ReferenceRole] = {
    "tools": "grant",
    "allowed-tools": "grant",
    "disallowedTools": "restriction",
    "disallowed-tools": "restriction",
}


def _is_wanted(key: str) -> bool:
    return is_servers_key(key) or key in _TOOL_LISTS or key == "hooks"


def _parse(source: Source) -> tuple[Node, list[Reference]]:
    """The front matter, and its whole text as a mention if the lists of tools cannot be read."""
    try:
        return front_matter.parse(source, _is_wanted), []
    except InputError:
        whole_text = Node(front_matter.text_of(source), 0, 0)
        return front_matter.parse(source, is_servers_key), [Reference(whole_text, "mention")]


def _entries_in(servers: Node) -> list[Node]:
    """Every entry that the author meant to load."""
    items = [servers]
    if isinstance(servers.data, list):
        items = [item for item in servers.children if len(item.children) == 1]
    return [node for item in items for node in item.children if node.key is not None]


def _read(source: Source) -> EmbeddedServers:
    root, unread = source.read_by(_parse)
    members = root.members()
    references = [Reference(members[key], role) for key, role in _TOOL_LISTS.items() if key in members]
    if "hooks" in members:
        for event in members["hooks"].children:
            matchers = [group.find("matcher") for group in event.children]
            references += [Reference(matcher, "matcher") for matcher in matchers if matcher]
    entries = []
    if servers := servers_node(root):
        entries = _entries_in(servers)
        for item in servers.children:
            if item.key is None and isinstance(item.data, str):
                references.append(Reference(item, "server"))
    return EmbeddedServers([Block(entries, references + unread)], YamlEditor(source, root).text_edits)


def front_matter_documents(source: Source) -> list[Document]:
    root, _ = source.read_by(_parse)
    return [Document(source, root)]


def key_documents(source: Source) -> list[Document]:
    """The `mcpServers` keys as the members of one object, and the servers as those of another."""
    root, _ = source.read_by(_parse)
    servers = servers_node(root)
    if not servers:
        return []
    keys = [child._replace(children=(), data=child.start) for child in root.children if child.key == CONTAINER]
    objects = [container(nodes, servers.start, servers.end, keyed=True) for nodes in (keys, _entries_in(servers))]
    return [Document(source, node) for node in objects]


SUBAGENT = Format("subagent", _read, (rb"mcp__|mcpServers",))
