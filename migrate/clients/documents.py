"""Parses a file of any client, and finds its entries wherever the client or a README put them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from migrate.claude.places import CONTAINER
from migrate.clients.shapes import is_entry, is_surely_a_server, is_wrapper, names_a_launch, nested_servers
from migrate.command.suggested_name import name_of
from migrate.model.node import Document, Node, as_dict, dict_at
from migrate.model.source import InputError, Source
from migrate.syntax import jsonc

MANIFEST_SERVER = "server.mcp_config"
_SET_ASIDE = r"(?i)mcp|disabled|inactive"
_SECTIONS = ("settings", "customizations", "vscode", "experimental")  # A container may lie below these keys.
_RUN_COMMANDS = ("statusLine", "fileSuggestion")  # Settings of Claude Code.
_COMMENT_KEYS = ("//", "_comment", "$comment", "$schema", "#")
_FIRST_STATEMENT = r"(?m)^[ \t]*+(?!#)\S.*"
_TOML = r"\[\[?[ \t]*[A-Za-z_][^\]]*\]\]?\s*+(?:#.*)?$|[\w.-]++[ \t]*="
_YAML = r"---|%YAML|- |[\w$.-]++[ \t]*:(?:\s|$)"


class FoundEntry(NamedTuple):
    name: str
    node: Node
    container: str  # The keys above it, joined by dots; empty for a bare entry.
    is_set_aside: bool = False  # Under a made-up key, the usual way to switch a server off by hand.
    inside: str | None = None  # The name of the server in whose entry it stood by mistake.


def parse(source: Source) -> Document:
    """A file may have any name, so its first statement tells JSON, TOML and YAML apart too."""
    suffix = source.path.suffix.lower()
    if suffix == ".md" and source.text.startswith("---"):
        from migrate.syntax import front_matter

        return Document(source, front_matter.parse(source, lambda key: key not in ("name", "description")))
    statement = _first_statement(source.text)
    if statement.startswith(("{", "/")):
        return jsonc.parse(source, braces_optional=True)
    if suffix == ".toml" or re.match(_TOML, statement):
        from migrate.syntax import toml

        return toml.parse(source)
    if suffix in (".yaml", ".yml") or re.match(_YAML, statement):
        from migrate.syntax import yaml_parser as yaml

        return yaml.parse(source)
    return jsonc.parse(source, braces_optional=True)


def _first_statement(text: str) -> str:
    if line := re.search(_FIRST_STATEMENT, text):
        return line[0].strip()
    return ""


def entries(document: Document, *, is_settings: bool) -> list[FoundEntry]:
    """A server that stands inside another's entry is lifted out, and follows it."""
    return [entry for found in _written_entries(document, is_settings) for entry in _lifted(found)]


def _lifted(found: FoundEntry) -> Iterator[FoundEntry]:
    nested = [node for _, node in nested_servers(found.node)]
    if not nested:
        yield found
        return
    yield found._replace(node=without(found.node, {node.start for node in nested}))
    for node in nested:
        yield from _lifted(found._replace(name=node.key or "", node=node, inside=found.name))


def without(parent: Node, starts: set[int]) -> Node:
    """The node without the members that start at these offsets, and without a wrapper that they leave empty."""
    if not isinstance(parent.data, dict):
        return parent
    kept = [without(child, starts) for child in parent.children if child.start not in starts]
    kept = [child for child in kept if child.key != CONTAINER or child.data]
    return parent._replace(data={child.key: child.data for child in kept}, children=tuple(kept))


def _written_entries(document: Document, is_settings: bool) -> list[FoundEntry]:
    """In a general settings file, much that has a `command` is no server, so only a container counts."""
    top = document.root
    if is_manifest(top):
        return [FoundEntry(str(top.data["name"]), top.members()["server"], MANIFEST_SERVER)]
    if top.find("openapi") or top.find("asyncapi"):  # Their `servers` are an API's.
        return []
    block = top.find(CONTAINER)
    if block and block.data and not isinstance(block.data, dict | list):
        raise InputError(document.source, block.start, f"`{CONTAINER}` must be an object of servers by name.")
    found = list(_search(top, (), is_settings))
    if is_settings or has_container(top) or any(item.container for item in found):
        return found
    if is_entry(top.data):
        return [FoundEntry(name_of(top.data), top, "")]
    # With no container, one member that has a `url`, as in package.json, does not make a file a list of servers.
    members = [child for child in top.children if not _is_comment_or_inputs(child)]
    if not _holds_entries(top) or not all(isinstance(child.data, dict) for child in members):
        return []
    return list(_inside(top, ()))


def is_manifest(top: Node) -> bool:
    """Whether this is the manifest.json of an `.mcpb` bundle."""
    server = dict_at(top.data, "server")
    return bool(server.keys() & {"mcp_config", "entry_point"} and top.data.get("name"))


def has_container(top: Node) -> bool:
    return any(map(is_wrapper, top.children))


def _holds_entries(node: Node) -> bool:
    return not names_a_launch(node.data) and any(is_entry(child.data) for child in node.children)


def _is_comment_or_inputs(node: Node) -> bool:
    if node.key == "inputs":
        return isinstance(node.data, list)
    return str(node.key).startswith(_COMMENT_KEYS) and not is_entry(node.data)


def _search(parent: Node, path: tuple[str, ...], is_settings: bool) -> Iterator[FoundEntry]:
    if not isinstance(parent.data, dict):
        return
    for child in parent.children:
        key = child.key or ""
        if is_wrapper(child, among_settings=is_settings):
            yield from _inside(child, (*path, key))
        elif key in _SECTIONS and not is_entry(child.data):
            yield from _search(child, (*path, key), is_settings=True)
        elif re.search(_SET_ASIDE, key) and _holds_entries(child) and not is_entry(child.data):
            yield from (found._replace(is_set_aside=True) for found in _inside(child, (*path, key)))
        elif is_entry(child.data) and not is_settings and key not in _RUN_COMMANDS:
            yield FoundEntry(key, child, "")


def _inside(block: Node, path: tuple[str, ...]) -> Iterator[FoundEntry]:
    container = ".".join(path)
    if names_a_launch(block.data):
        named = [child for child in block.children if names_a_launch(child.data)]
        servers = {child.start for child in named if is_surely_a_server(child.key or "", child.data)}
        yield FoundEntry(name_of(block.data), without(block, servers), container)
        for child in named:
            yield FoundEntry(child.key or "", child, container)
        return
    for child in block.children:
        if child.key is None:
            yield from _in_list_item(child, path)
        elif _is_inner_wrapper(child):
            yield from _inside(child, (*path, child.key))
        elif _is_server(child, container):
            yield FoundEntry(child.key, child, container)


def _is_server(member: Node, container: str) -> bool:
    if container.lower().rpartition(".")[2] != "mcp":
        return not _is_comment_or_inputs(member)
    # Under `mcp`, OpenCode keeps servers, and other clients keep settings.
    if is_entry(member.data):
        return True
    return member.key != "discovery" and bool({"type", "enabled"} & as_dict(member.data).keys())


def _is_inner_wrapper(node: Node) -> bool:
    is_named_servers = isinstance(node.data, dict | list) and str(node.key).lower().endswith("servers")
    return is_wrapper(node) and (is_named_servers or _holds_entries(node))


def _in_list_item(item: Node, path: tuple[str, ...]) -> Iterator[FoundEntry]:
    """A list holds entries that carry their name, or maps from a name to an entry."""
    if _holds_entries(item) and not is_entry(item.data) and "uses" not in item.members():
        yield from _inside(item, path)
    else:
        yield FoundEntry(name_of(item.data), item, ".".join(path))
