"""Faults of a whole JSON file: its encoding, syntax, wrapper and duplicate keys."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from migrate.claude.names import normalised
from migrate.claude.places import CONTAINER
from migrate.clients.shapes import innermost, is_entry, is_meant_as_wrapper, meant_entries
from migrate.model.edit import NodeEdit, Recode, Rekey, Replace, Splice, TextEdit, traced
from migrate.model.finding import Problem, problem_at, rewrite
from migrate.model.node import Document, Json, Node, as_dict
from migrate.syntax.brackets import comment_removal

_FAILS = "Claude Code loads nothing from a file"
_MISSING = f"{_FAILS} with no `{CONTAINER}` object."


class Layout(NamedTuple):
    wrapper_optional: bool = False  # A plugin's .mcp.json.
    servers_optional: bool = False  # A file that is mostly about something else.
    is_project_file: bool = False
    beside_solution: bool = False  # Visual Studio reads `servers` from this file.


def encoding(document: Document, layout: Layout) -> Iterator[Problem]:
    if not document.source.is_utf8:
        message = f"{_FAILS} saved as {document.source.encoding[:6].upper()}."
        yield problem_at(0, message, "Save it as UTF-8.", rewrite(Recode("utf-8")))


def comment(document: Document, layout: Layout) -> Iterator[Problem]:
    text = document.source.text
    blocks: list[list[tuple[int, int]]] = []  # Comments with only whitespace between them are one.
    for start, end in document.comments:
        if not blocks or text[blocks[-1][-1][1] : start].strip():
            blocks.append([])
        blocks[-1].append((start, end))
    for block in blocks:
        removal = rewrite(*(comment_removal(text, start, end) for start, end in block))
        remedy = "Remove it; `fix` keeps it in the backup."
        yield problem_at(block[0][0], f"{_FAILS} that has a comment.", remedy, removal)


def trailing_comma(document: Document, layout: Layout) -> Iterator[Problem]:
    for offset in document.trailing_commas:
        removal = rewrite(TextEdit(offset, offset + 1, ""))
        yield problem_at(offset, f"{_FAILS} that has a trailing comma.", "Remove it.", removal)


def _moved(nodes: Sequence[Node]) -> list[tuple[str | None, Json]]:
    return [(node.key, node) for node in nodes]


def wrapper(document: Document, layout: Layout) -> Iterator[Problem]:
    root = document.root
    if root.start == root.end or layout.servers_optional:
        return
    if not isinstance(root.data, dict):
        yield problem_at(root.start, _MISSING, f'Write {{"{CONTAINER}": {{...}}}}.')
        return
    others = [child for child in root.children if child.key != CONTAINER]
    strays = [child for child in others if is_meant_as_wrapper(child)]
    bare = [child for child in others if is_entry(child.data)]
    if block := root.find(CONTAINER):
        yield from _inside_wrapper(block)
        yield from _beside_wrapper(root, block, strays, bare, layout)
    elif strays:
        yield _misspelled(root, strays[0], layout)
    elif is_entry(root.data):
        yield problem_at(root.start, _MISSING, f'Give the entry a name: {{"{CONTAINER}": {{"NAME": {{...}}}}}}.')
    elif not bare and any(is_entry(node.data) for node in root.walk()):
        yield _buried(root)
    elif not layout.wrapper_optional:
        drop = frozenset(index for index, child in enumerate(root.children) if is_entry(child.data))
        added = Splice(root, drop, {min(drop, default=len(root.children)): [(CONTAINER, dict(_moved(bare)))]})
        is_plain = len(bare) == len({node.key for node in bare})
        moved = rewrite(added, safe=bool(bare) or not root.data) if is_plain else None
        yield problem_at(root.start, _MISSING, f"Put the servers under `{CONTAINER}`.", moved)


def _buried(root: Node) -> Problem:
    """The entries stand under a key that means nothing to us. An empty wrapper would only hide them."""
    holders = [child for child in root.children if any(is_entry(node.data) for node in child.walk())]
    if len(holders) == 1 and all(node.key is not None and is_entry(node.data) for node in holders[0].children):
        renamed = rewrite(Rekey(holders[0], CONTAINER), safe=False)
        return problem_at(holders[0].lead, _MISSING, f"Rename this key to `{CONTAINER}`.", renamed)
    return problem_at(root.start, _MISSING, f"Put the servers under `{CONTAINER}`.")


def _misspelled(root: Node, stray: Node, layout: Layout) -> Problem:
    if layout.beside_solution and stray.key == "servers":
        added = Splice(root, frozenset(), {len(root.children): [(CONTAINER, innermost(stray))]})
        remedy = f"Add `{CONTAINER}`, and keep `servers` for Visual Studio."
        return problem_at(stray.lead, _MISSING, remedy, rewrite(added))
    remedy = f"Rename `{stray.key}` to `{CONTAINER}`."
    if layout.is_project_file and stray.key == "servers":
        remedy += " Visual Studio reads `servers` from this same file; if you use it, keep both."
    return problem_at(stray.lead, _MISSING, remedy, rewrite(Rekey(stray, CONTAINER)))


def _inside_wrapper(block: Node) -> Iterator[Problem]:
    if isinstance(block.data, dict):
        for index, child in enumerate(block.children):
            if is_meant_as_wrapper(child) and all(isinstance(entry.data, dict) for entry in child.children):
                hoisted = Splice(block, frozenset([index]), {index: _moved(child.children)})
                message = f"Claude Code reads the inner `{child.key}` as a server, and skips it with all it holds."
                yield problem_at(child.lead, message, "Remove the inner wrapper.", rewrite(hoisted))
        return
    items = block.data if isinstance(block.data, list) else []
    named = {
        item["name"]: {key: value for key, value in item.items() if key != "name"}
        for item in items
        if isinstance(as_dict(item).get("name"), str)
    }
    fixable = len(named) == len(items) and (block.data is None or isinstance(block.data, list))
    keyed = rewrite(Replace(block, named)) if fixable else None
    yield problem_at(block.lead, _MISSING, "Make it an object of servers by name.", keyed)


def _beside_wrapper(root: Node, block: Node, strays: list[Node], bare: list[Node], layout: Layout) -> Iterator[Problem]:
    if not isinstance(block.data, dict) or not (strays or bare):
        return
    loaded = {normalised(name) for name in block.data}
    index_of = {child.start: index for index, child in enumerate(root.children)}
    for stray in strays + bare:
        entries = [stray] if is_entry(stray.data) else list(innermost(stray).children)
        if stray.key == "servers" and layout.beside_solution:
            continue
        if unread := [node for node in entries if normalised(node.key or "") not in loaded and is_entry(node.data)]:
            edits: list[NodeEdit] = [Splice(block, frozenset(), {len(block.children): _moved(unread)})]
            if len(unread) == len(entries) and stray.key != "servers":
                edits.append(Splice(root, frozenset([index_of[stray.start]]), {}))
            message = f"Claude Code never loads `{unread[0].key}`, which is outside `{CONTAINER}`."
            yield problem_at(
                stray.lead, message, f"Put it under `{CONTAINER}`.", rewrite(*edits, safe=False), "warning"
            )


def duplicate_key(document: Document, layout: Layout) -> Iterator[Problem]:
    roots = meant_entries(document.root, among_settings=True) if layout.servers_optional else [document.root]
    for parent in (node for root in roots for node in root.walk()):
        if not isinstance(parent.data, dict) or len(parent.data) == len(parent.children):
            continue
        winners = parent.members()
        for index, child in enumerate(parent.children):
            winner = winners[child.key or ""]
            if winner is child or (child.key or "").startswith(("//", "_comment", "$comment")):
                continue
            source, offset = traced(document.source, winner.lead)
            line = source.position(offset)[0]
            message = f"`{child.key}` appears again on line {line}, and Claude Code silently keeps only the last."
            dropped = Splice(parent, frozenset([index]), {})
            are_maps = isinstance(child.data, dict) and isinstance(winner.data, dict)
            if child.data == winner.data:
                yield problem_at(child.lead, message, "Remove this copy.", rewrite(dropped), "warning")
            elif are_maps and child.key in (CONTAINER, "env", "headers"):
                merged = [Splice(winner, frozenset(), {0: _moved(child.children)})] if child.children else []
                yield problem_at(child.lead, message, "Merge the two.", rewrite(dropped, *merged))
            else:
                yield problem_at(child.lead, message, "Rename this one, or remove it.", rewrite(dropped, safe=False))
