"""Tells an entry from a wrapper of entries, in any client's spelling. Each reader of a file asks here."""

import re
from collections.abc import Iterator

from migrate.claude.entries import REMOTE_FIELDS, STDIO_FIELDS, folded
from migrate.claude.places import CONTAINER, is_state_file
from migrate.command.parser import parse
from migrate.model.node import Document, Json, Node, as_dict
from migrate.model.server import argv_of

_LAUNCH_FIELDS = {"command", "cmd", "url", "uri", "serverurl", "httpurl"}
_EXACT_KEY = r"(?i)(?:.*\.)?(?:mcp[-_]?servers|context_servers|modelContextProtocolServers)|mcp(?:\.servers)?|servers"
_LOOSE_KEY = rf"{_EXACT_KEY}|m(?:cp|pc)[-_ ]?servers?|mcps|context[- ]?servers|server"
# The keys, folded, of objects that may hold a command or a URL for some other purpose than to be a server.
_NO_SERVER_NAME = (
    r"transport|config|configuration|settings|options|requestoptions|connection|environment|envs|(?:env)?httpheaders"
    r"|o?auth|authentication|proxy|dev|sandbox|gallery|source|meta|metadata|author|repository|homepage|icon|fallback|defaults?"
    r"|health(?:check)?|hooks|(?:pre|post|on)?(?:install|build|setup|start|stop)|windows|win32|linux|osx|macos|darwin"
    r"|stdio|sse|http|ws|mcpconfig"
)
_CALL_PARTS = r"arguments|params|parameters|(?:tool_)?input|output|request|response|result"
_ENDPOINT = r"//mcp\.|/(?:mcp|sse)(?![\w.-])"
_DOTS = ("...", "\u2026")
_OWN_FIELDS = frozenset((*STDIO_FIELDS, *REMOTE_FIELDS))
_STRAY_FIELDS = ("command", "args", "env", "envFile", "cwd", "url", "headers", "headersHelper", "timeout")
# These keys mark a file of settings or a manifest, which may have an `env` or a `url` of their own.
_SETTINGS_KEYS = ("name", "model", "permissions", "hooks", "projects")


def names_a_launch(data: Json) -> bool:
    """Whether this has a command or a URL. Of objects, only Zed's `command` with a `path` counts."""
    for key, value in as_dict(data).items():
        if value is None or folded(key) not in _LAUNCH_FIELDS:
            continue
        if not isinstance(value, dict) or "path" in value:
            return True
    return False


def is_entry(data: Json) -> bool:
    """Whether this has a command or a URL, itself or where Cline and an older VS Code nest them."""
    return names_a_launch(data) or any(names_a_launch(as_dict(data).get(key)) for key in ("transport", "config"))


def is_surely_a_server(key: str, data: Json) -> bool:
    """Whether a member that stands where no server belongs is one all the same. A URL alone may be anything's."""
    if key in _OWN_FIELDS or key.startswith(("_", "$", "//", "x-")) or not is_entry(data):
        return False
    if re.fullmatch(_NO_SERVER_NAME, folded(key)):
        return False
    if data.keys() & {"command", "cmd", "serverUrl", "httpUrl", "transport"}:
        return True
    signs = f"{data.get('type')} {data.get('url')}"
    return "headers" in data or bool(re.search(r"(?i)^(?:http|ws|remote|streamable)|mcp|\bsse\b", signs))


def is_server_in_page(entry: Node, container: str) -> bool:
    """Whether an entry in a README is a server. Outside a client's key, it may be any tool's input or setting."""
    data = as_dict(entry.data)
    if container and (container != "servers" or entry.key or "name" in data):
        return True
    if isinstance(data.get("type"), str):
        return bool(re.match(r"(?i)stdio|local|remote|http|sse|ws|streamable", data["type"]))
    if entry.key and not re.fullmatch(_CALL_PARTS, entry.key) and is_surely_a_server(entry.key, data):
        return True
    if data.keys() & {"serverUrl", "httpUrl", "transport"} or re.search(_ENDPOINT, str(data.get("url"))):
        return True
    argv = argv_of(data)
    return "mcp" in " ".join(argv).lower() or ("args" in data and bool(parse(argv).runner))


def is_sketch(name: str, data: Json) -> bool:
    """Whether an entry is only a README's filler, with `...` or `<command>` where the command would be."""
    words = argv_of(as_dict(data)) or [str(as_dict(data).get("url"))]
    if words[0] in _DOTS or (len(words) == 2 and words[1] in _DOTS):
        return True
    return name.startswith("<") and words[0].startswith("<")


def nested_servers(entry: Node) -> Iterator[tuple[Node, Node]]:
    """Each server that a misplaced brace or a paste has put inside an entry, after the object that holds it."""
    for child in entry.children:
        if child.key is None or not isinstance(child.data, dict):
            continue
        if is_surely_a_server(child.key, child.data):
            yield entry, child
        elif child.key in ("env", "headers", "oauth", CONTAINER):
            for member in child.children:
                if member.children and is_surely_a_server(member.key or "", member.data):
                    yield child, member


def stray_fields(document: Document) -> Iterator[Node]:
    """The fields of an entry that follow the wrapper, as they do when braces close too early."""
    follows_servers = False
    for child in document.root.children:
        if follows_servers and child.key in _STRAY_FIELDS and child.data and not is_entry(child.data):
            if document.root.data.keys().isdisjoint(_SETTINGS_KEYS) and not is_state_file(document.source.path):
                yield child
        elif child.key in (CONTAINER, "servers") and child.data:
            follows_servers = True


def hidden_members(root: Node) -> Iterator[tuple[Node, int, Node]]:
    """Each member whose key comes again: the object that holds it, its index there, and the member that wins."""
    if isinstance(root.data, dict) and len(root.data) != len(root.children):
        last_of_key = root.members()
        for index, child in enumerate(root.children):
            key = child.key or ""
            if last_of_key[key] is not child and not key.startswith(("//", "_comment", "$comment")):
                yield root, index, last_of_key[key]
    for child in root.children:
        if child.children:
            yield from hidden_members(child)


def is_wrapper(node: Node, *, among_settings: bool = False) -> bool:
    """Among other settings only a client's exact key counts, as `server` may mean anything there."""
    if node.key == "extensions":  # Goose's; other clients list the editor's extensions under this key.
        return any({"type", "cmd"} & as_dict(child.data).keys() for child in node.children)
    if node.key == CONTAINER:
        return True
    pattern = _EXACT_KEY if among_settings else _LOOSE_KEY
    return not names_a_launch(node.data) and bool(re.fullmatch(pattern, node.key or ""))


def is_meant_as_wrapper(node: Node) -> bool:
    """An object that is a wrapper, or would be but for a slip in its key."""
    if node.key is None or not isinstance(node.data, dict) or names_a_launch(node.data):
        return False
    if is_wrapper(node):
        return True
    from difflib import SequenceMatcher

    return SequenceMatcher(None, folded(node.key)[:20], "mcpservers").ratio() > 0.8


def shows_servers(root: Node) -> bool:
    """Whether a file of any name is surely meant to hold servers. An empty one can be meant for nothing else."""
    if not root.data:
        return True
    for child in root.children:
        if child.key == CONTAINER or is_meant_as_wrapper(child) or is_surely_a_server(child.key or "", child.data):
            return True
    return False


def innermost(wrapper: Node) -> Node:
    while len(wrapper.children) == 1 and is_meant_as_wrapper(wrapper.children[0]):
        wrapper = wrapper.children[0]
    return wrapper


def meant_entries(root: Node, *, among_settings: bool = False) -> list[Node]:
    """Every entry that the author meant Claude Code to load, whatever the state of the wrapper."""
    wrappers = [child for child in root.children if child.key == CONTAINER]
    if wrappers or among_settings:
        return [entry for wrapper in wrappers for entry in _entries_in(wrapper)]
    for child in root.children:
        if is_meant_as_wrapper(child):
            return _entries_in(innermost(child))
    return [child for child in root.children if child.key is not None and is_entry(child.data)]


def _entries_in(wrapper: Node) -> list[Node]:
    entries: list[Node] = []
    if isinstance(wrapper.data, dict):
        for child in wrapper.children:
            if is_meant_as_wrapper(child):
                entries += innermost(child).children
            else:
                entries.append(child)
    return entries
