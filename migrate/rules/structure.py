"""Faults of structure: a JSON file's encoding, syntax, wrapper and duplicate keys, and what the schema refuses."""

from collections.abc import Iterator, Sequence

from migrate.claude.names import normalised
from migrate.claude.places import CONTAINER
from migrate.claude.schema import violations
from migrate.clients.shapes import (
    hidden_members,
    innermost,
    is_entry,
    is_meant_as_wrapper,
    is_surely_a_server,
    meant_entries,
    nested_servers,
    stray_fields,
)
from migrate.model.edit import NodeEdit, Recode, Rekey, Replace, Splice, TextEdit, traced
from migrate.model.finding import Fix, Problem, Severity, problem_at, rewrite
from migrate.model.node import Document, Json, Node, as_dict
from migrate.model.server import Server
from migrate.rules.context import Context, Layout
from migrate.syntax.brackets import comment_removal

_FAILS = "Claude Code loads nothing from a file"
_MISSING = f"{_FAILS} with no `{CONTAINER}` object."
_PUT_UNDER_WRAPPER = f"Put the servers under `{CONTAINER}`."
_RESTRICTING_KEYS = ("permissions", "deny", "ask", "disabledMcpjsonServers")


def invalid_entry(server: Server, context: Context) -> Iterator[Problem]:
    for field, reason in violations(server.node.data):
        yield Problem(field, f"Claude Code skips this server: {reason}.", "Correct it by hand.")


def encoding(document: Document, layout: Layout) -> Iterator[Problem]:
    if not document.source.is_utf8:
        message = f"{_FAILS} saved as {document.source.encoding[:6].upper()}."
        yield problem_at(0, message, "Save it as UTF-8.", rewrite(Recode("utf-8")))


def comment(document: Document, layout: Layout) -> Iterator[Problem]:
    text = document.source.text
    blocks: list[list[TextEdit]] = []  # Comments with only whitespace between them are one.
    starts = []
    previous_end = 0
    for start, end in document.comments:
        if not blocks or text[previous_end:start].strip():
            blocks.append([])
            starts.append(start)
        blocks[-1].append(comment_removal(text, start, end))
        previous_end = end
    for start, removals in zip(starts, blocks, strict=True):
        remedy = "Remove it; `fix` keeps it in the backup."
        yield problem_at(start, f"{_FAILS} that has a comment.", remedy, rewrite(*removals))


def trailing_comma(document: Document, layout: Layout) -> Iterator[Problem]:
    for offset in document.trailing_commas:
        removal = rewrite(TextEdit(offset, offset + 1, ""))
        yield problem_at(offset, f"{_FAILS} that has a trailing comma.", "Remove it.", removal)


def wrapper(document: Document, layout: Layout) -> Iterator[Problem]:
    root = document.root
    if root.start == root.end or layout.servers_optional:
        return
    if not isinstance(root.data, dict):
        yield problem_at(root.start, _MISSING, f'Write {{"{CONTAINER}": {{...}}}}.')
        return
    block = root.find(CONTAINER)
    others = [child for child in root.children if child.key != CONTAINER]
    misspelled = list(filter(is_meant_as_wrapper, others))
    bare = [child for child in others if is_entry(child.data)]
    if block and isinstance(block.data, dict):
        yield from _inner_wrappers(block)
        yield from _inside_entries(block)
        yield from _beside_wrapper(root, block, misspelled + bare, layout)
        for field in stray_fields(document):
            message = f"No server gets `{field.key}`, which is outside `{CONTAINER}`."
            yield problem_at(field.lead, message, "Move it into its server's entry.", severity="warning")
    elif block:
        yield problem_at(block.lead, _MISSING, "Make it an object of servers by name.", _keyed_by_name(block))
    elif misspelled:
        yield _misspelled(root, misspelled[0], layout)
    elif is_entry(root.data):
        yield problem_at(root.start, _MISSING, f'Give the entry a name: {{"{CONTAINER}": {{"NAME": {{...}}}}}}.')
    elif not bare and _holds_entry(root):
        yield _buried(root)
    elif not layout.wrapper_optional:
        yield problem_at(root.start, _MISSING, _PUT_UNDER_WRAPPER, _wrapped(root, bare))
    else:
        yield from _inside_entries(root)


def _holds_entry(parent: Node) -> bool:
    return any(is_entry(node.data) for node in parent.walk())


def _moved(nodes: Sequence[Node]) -> list[tuple[str | None, Json]]:
    """For a `Splice` that moves these with the text they were written in."""
    return [(node.key, node) for node in nodes]


def _wrapped(root: Node, bare: list[Node]) -> Fix | None:
    if len(bare) != len({node.key for node in bare}):
        return None
    drop = {index for index, child in enumerate(root.children) if is_entry(child.data)}
    position = min(drop, default=len(root.children))
    added = Splice(root, drop, {position: [(CONTAINER, dict(_moved(bare)))]})
    return rewrite(added, safe=bool(bare) or not root.data)


def _buried(root: Node) -> Problem:
    """The entries stand under a key that means nothing to us. An empty wrapper would only hide them."""
    parents = list(filter(_holds_entry, root.children))
    if len(parents) == 1 and all(node.key is not None and is_entry(node.data) for node in parents[0].children):
        renamed = rewrite(Rekey(parents[0], CONTAINER), safe=False)
        return problem_at(parents[0].lead, _MISSING, f"Rename this key to `{CONTAINER}`.", renamed)
    return problem_at(root.start, _MISSING, _PUT_UNDER_WRAPPER)


def _misspelled(root: Node, block: Node, layout: Layout) -> Problem:
    if layout.beside_solution and block.key == "servers":
        added = Splice(root, set(), {len(root.children): [(CONTAINER, innermost(block))]})
        remedy = f"Add `{CONTAINER}`, and keep `servers` for Visual Studio."
        return problem_at(block.lead, _MISSING, remedy, rewrite(added))
    remedy = f"Rename `{block.key}` to `{CONTAINER}`."
    if layout.is_project_file and block.key == "servers":
        remedy += " Visual Studio reads `servers` from this same file; if you use it, keep both."
    return problem_at(block.lead, _MISSING, remedy, rewrite(Rekey(block, CONTAINER)))


def _inner_wrappers(block: Node) -> Iterator[Problem]:
    for index, child in enumerate(block.children):
        if is_meant_as_wrapper(child) and all(isinstance(entry.data, dict) for entry in child.children):
            hoisted = Splice(block, {index}, {index: _moved(child.children)})
            message = f"Claude Code reads the inner `{child.key}` as a server, and skips it with all it holds."
            yield problem_at(child.lead, message, "Remove the inner wrapper.", rewrite(hoisted))


def _inside_entries(block: Node) -> Iterator[Problem]:
    taken: set[str] = set()
    for index, entry in enumerate(block.children):
        nested = list(nested_servers(entry))
        if not nested or is_meant_as_wrapper(entry):
            continue
        taken = taken or {normalised(name) for name in block.data}
        # A brace that came too late leaves the servers last. A field after them may have been meant for either.
        starts = {node.start for _, node in nested}
        fields = [child for child in entry.children if child.start not in starts]
        last_field = max((child.start for child in fields), default=0)
        for parent, node in nested:
            name = node.key or ""
            message = f"Claude Code never loads `{name}`, which stands inside the entry of `{entry.key}`."
            if normalised(name) in taken:
                yield problem_at(node.lead, message, "Another server has that name. Rename this one, or remove it.")
                continue
            taken.add(normalised(name))
            is_sure = node.start > last_field and node.data.keys() != {"command"}
            edits = Splice(block, set(), {index + 1: _moved([node])}), _removal(node, parent, entry)
            remedy = f"Move it out, to stand beside `{entry.key}`."
            yield problem_at(node.lead, message, remedy, rewrite(*edits, safe=is_sure))


def _removal(node: Node, parent: Node, entry: Node) -> Splice:
    """A pasted wrapper goes with its only server."""
    if parent is not entry and parent.key == CONTAINER and len(parent.children) == 1:
        return Splice(entry, {entry.children.index(parent)}, {})
    return Splice(parent, {parent.children.index(node)}, {})


def _keyed_by_name(block: Node) -> Fix | None:
    """Null can become an object, and so can a list of entries that each have a `name` of their own."""
    if block.data is None:
        return rewrite(Replace(block, {}))
    if not isinstance(block.data, list):
        return None
    servers = {}
    for item in block.data:
        entry = dict(as_dict(item))
        name = entry.pop("name", None)
        if not isinstance(name, str) or name in servers:
            return None
        servers[name] = entry
    return rewrite(Replace(block, servers))


def _beside_wrapper(root: Node, block: Node, outsiders: list[Node], layout: Layout) -> Iterator[Problem]:
    if not outsiders:
        return
    loaded = {normalised(name) for name in block.data}
    index_of = {child.start: index for index, child in enumerate(root.children)}
    for outsider in outsiders:
        if outsider.key == "servers" and layout.beside_solution:
            continue
        entries: Sequence[Node] = [outsider]
        if not is_entry(outsider.data):
            entries = innermost(outsider).children
        unread = [node for node in entries if normalised(node.key or "") not in loaded and is_entry(node.data)]
        if not unread:
            continue
        edits: list[NodeEdit] = [Splice(block, set(), {len(block.children): _moved(unread)})]
        if len(unread) == len(entries) and outsider.key != "servers":
            edits.append(Splice(root, {index_of[outsider.start]}, {}))
        message = f"Claude Code never loads `{unread[0].key}`, which is outside `{CONTAINER}`."
        moved = rewrite(*edits, safe=False)
        severity: Severity = "warning"  # A second block of servers may be there for another client.
        if is_surely_a_server(outsider.key or "", outsider.data):
            severity = "error"
        yield problem_at(outsider.lead, message, f"Put it under `{CONTAINER}`.", moved, severity)


def duplicate_key(document: Document, layout: Layout) -> Iterator[Problem]:
    roots = [document.root]
    if layout.servers_optional:
        roots = meant_entries(document.root, among_settings=True)
    for root in roots:
        for parent, index, last in hidden_members(root):
            yield _duplicate(parent, index, last, document)
    if layout.servers_optional:
        yield from _hidden_restrictions(document)


def _hidden_restrictions(document: Document) -> Iterator[Problem]:
    """A merge may leave two `permissions` in a settings file. To drop the first would make its loss final."""
    for parent, index, last in hidden_members(document.root):
        child = parent.children[index]
        is_about_servers = "mcp__" in str(child.data) or child.key == "disabledMcpjsonServers"
        if child.key in _RESTRICTING_KEYS and is_about_servers and child.data != last.data:
            yield _duplicate(parent, index, last, document)._replace(remedy="Merge the two by hand.", fix=None)


def _duplicate(parent: Node, index: int, last: Node, document: Document) -> Problem:
    child = parent.children[index]
    source, offset = traced(document.source, last.lead)
    line, _ = source.position(offset)
    message = f"`{child.key}` appears again on line {line}, and Claude Code silently keeps only the last."
    edits = [Splice(parent, {index}, {})]
    are_objects = isinstance(child.data, dict) and isinstance(last.data, dict)
    if child.data == last.data:
        return problem_at(child.lead, message, "Remove this copy.", rewrite(*edits), "warning")
    if are_objects and child.key in (CONTAINER, "env", "headers"):
        if child.children:
            edits.append(Splice(last, set(), {0: _moved(child.children)}))
        return problem_at(child.lead, message, "Merge the two.", rewrite(*edits))
    return problem_at(child.lead, message, "Rename this one, or remove it.", rewrite(*edits, safe=False))
