"""A Python, TypeScript or JavaScript program that uses the Claude Agent SDK."""

from migrate.claude.places import CONTAINER
from migrate.clients.shapes import meant_entries
from migrate.lint.formats import Format
from migrate.model.node import Document, Node, container
from migrate.model.server import Dialect
from migrate.model.source import Source
from migrate.syntax.embedded import Block, EmbeddedServers, ServersOption
from migrate.syntax.literals import CodeEditor

_IMPORTS_SDK = (
    rb"(?m)^\W*(?:from|import)\b[^#\n]*\bclaude_(?:agent|code)_sdk\b"
    rb"|(?:from|require|import)[ \t(]*[\"'](?:npm:)?@anthropic-ai/claude-(?:agent-sdk|code)[\"'/@]"
)


def parsed(source: Source) -> tuple[list[ServersOption], CodeEditor]:
    if source.path.suffix == ".py":
        from migrate.syntax import python_code as python

        return source.read_by(python.read)
    from migrate.syntax import javascript_code as javascript

    return source.read_by(javascript.read)


def _as_config(servers: Node) -> Node:
    """What the SDK hands to Claude Code."""
    member = servers._replace(key=CONTAINER, key_start=servers.lead)
    return container([member], servers.start, servers.end, keyed=True)


def blocks_of(options: list[ServersOption]) -> list[Block]:
    return [Block(meant_entries(_as_config(servers)), references) for servers, references in options]


def _read(source: Source) -> EmbeddedServers:
    options, editor = parsed(source)
    return EmbeddedServers(blocks_of(options), editor.text_edits)


def configs_in_program(source: Source) -> list[Document]:
    """Those that the program writes out."""
    options, _ = parsed(source)
    written = [option.servers for option in options if isinstance(option.servers.data, dict | list)]
    return [Document(source, _as_config(servers)) for servers in written if servers.data]


# The program chooses the directory that Claude Code starts in, so nothing is known of relative paths.
AGENT_SDK = Dialect("the Agent SDK", starts_in_project=False)
PROGRAM = Format("program", _read, (_IMPORTS_SDK,), AGENT_SDK, "absolute")
