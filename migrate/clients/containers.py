"""Finds the entries of a file, wherever a client or a README put them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.claude.places import CONTAINER
from migrate.clients.shapes import is_entry, is_wrapper, names_a_launch
from migrate.command.suggested_name import name_of
from migrate.model.node import Document, Node, as_dict
from migrate.model.source import InputError

MANIFEST_SERVER = "server.mcp_config"
_PARKED = re.compile(r"mcp|disabled|inactive", re.IGNORECASE)
_PASSAGES = ("settings", "customizations", "vscode", "experimental")
_COMMENT_KEYS = ("//", "_comment", "$comment", "$schema", "#")


class Found(NamedTuple):
    name: str
    node: Node
    container: str  # The keys above it, joined by dots; empty for a bare entry.
    is_parked: bool = False  # Under a made-up key, the usual way to switch a server off by hand.


def entries(document: Document, *, is_settings: bool) -> list[Found]:
    """In a general settings file, much that has a `command` is no server, so only a container counts."""
    top = document.root
    if is_manifest(top):
        return [Found(str(top.data["name"]), top.members()["server"], MANIFEST_SERVER)]
    block = top.find(CONTAINER)
    if block and block.data and not isinstance(block.data, dict | list):
        raise InputError(document.source, block.start, f"`{CONTAINER}` must be an object of servers by name.")
    found = list(_search(top, (), is_settings))
    if is_settings or has_container(top) or any(item.container for item in found):
        return found
    if is_entry(top.data):
        return [Found(name_of(top.data), top, "")]
    # With no container, one member that has a `url`, as in package.json, does not make a file a list of servers.
    members = [child for child in top.children if not _is_remark(child)]
    if not _holds_entries(top) or not all(isinstance(child.data, dict) for child in members):
        return []
    return list(_inside(top, ()))


def is_manifest(top: Node) -> bool:
    """Whether this is the manifest.json of an `.mcpb` bundle."""
    server = as_dict(as_dict(top.data).get("server"))
    return bool(server.keys() & {"mcp_config", "entry_point"} and top.data.get("name"))


def has_container(top: Node) -> bool:
    return any(map(is_wrapper, top.children))


def _holds_entries(node: Node) -> bool:
    return not names_a_launch(node.data) and any(is_entry(child.data) for child in node.children)


def _is_remark(node: Node) -> bool:
    is_inputs = node.key == "inputs" and isinstance(node.data, list)
    return is_inputs or ((node.key or "").startswith(_COMMENT_KEYS) and not is_entry(node.data))


def _search(parent: Node, path: tuple[str, ...], is_settings: bool) -> Iterator[Found]:
    for child in parent.children if isinstance(parent.data, dict) else ():
        key = child.key or ""
        if is_wrapper(child, among_settings=is_settings):
            yield from _inside(child, (*path, key))
        elif key in _PASSAGES and not is_entry(child.data):
            yield from _search(child, (*path, key), is_settings=True)
        elif _PARKED.search(key) and _holds_entries(child) and not is_entry(child.data):
            yield from (found._replace(is_parked=True) for found in _inside(child, (*path, key)))
        elif is_entry(child.data) and not is_settings:
            yield Found(key, child, "")


def _inside(block: Node, path: tuple[str, ...]) -> Iterator[Found]:
    container = ".".join(path)
    if names_a_launch(block.data):
        yield Found(name_of(block.data), block, container)
        yield from (Found(child.key or "", child, container) for child in block.children if names_a_launch(child.data))
        return
    # Under `mcp`, OpenCode keeps servers, and other clients keep settings.
    is_mixed = container.lower().rpartition(".")[2] == "mcp"
    for child in block.children:
        if child.key is None:
            yield from _item(child, path)
        elif is_wrapper(child) and (_holds_entries(child) or _is_inner_wrapper(child)):
            yield from _inside(child, (*path, child.key))
        elif is_mixed:
            if is_entry(child.data) or (child.key != "discovery" and {"type", "enabled"} & as_dict(child.data).keys()):
                yield Found(child.key, child, container)
        elif not _is_remark(child):
            yield Found(child.key, child, container)


def _is_inner_wrapper(node: Node) -> bool:
    return isinstance(node.data, dict | list) and str(node.key).lower().endswith("servers")


def _item(item: Node, path: tuple[str, ...]) -> Iterator[Found]:
    """A list holds entries that carry their name, or maps from a name to an entry."""
    if _holds_entries(item) and not is_entry(item.data) and "uses" not in item.members():
        yield from _inside(item, path)
    else:
        yield Found(name_of(item.data), item, ".".join(path))


def table_keys(top: Node, containers: tuple[str, ...]) -> tuple[str, ...] | None:
    """Of the innermost table that the file has, as OpenCode's `mcp.servers` lies in its older `mcp`."""
    found = []
    for name in containers:
        for keys in (tuple(name.split(".")), (name,)):
            if (table := top.find(*keys)) and isinstance(table.data, dict):
                found.append(keys)
    return max(found, key=len, default=None)
