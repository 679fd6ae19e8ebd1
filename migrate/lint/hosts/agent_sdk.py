"""Inspects the servers of a Python, TypeScript or JavaScript program that uses the Claude Agent SDK."""

from collections.abc import Iterator
from pathlib import Path

from migrate.claude.places import CONTAINER
from migrate.clients.shapes import meant_entries
from migrate.lint.files import FileStep, FileSubject, adapted, reporting, rule_steps, unread
from migrate.lint.loop import Offer
from migrate.lint.run import Run
from migrate.lint.verifying import IMPORTS_SDK, concerning, keeping, meaning
from migrate.model.edit import NodeEdit
from migrate.model.finding import problem_at, rewrite
from migrate.model.node import Document, Node, container
from migrate.model.source import InputError, Source
from migrate.rules.file.structure import Layout
from migrate.syntax.embedded import Block, EmbeddedServers, ServersOption, UnwritableError
from migrate.syntax.literals import CodeEditor


def _as_config(servers: Node) -> Node:
    """What the SDK hands to Claude Code."""
    return container([servers._replace(key=CONTAINER, key_start=servers.lead)], servers.start, servers.end, keyed=True)


def parsed(source: Source) -> tuple[list[ServersOption], CodeEditor]:
    if source.path.suffix == ".py":
        from migrate.syntax import python_code as python

        return source.read_by(python.read)
    from migrate.syntax import javascript_code as javascript

    return source.read_by(javascript.read)


def spelled(source: Source) -> tuple[str, str]:
    """The option that holds the servers, and what the language calls its value."""
    return ("mcp_servers", "a dictionary") if source.path.suffix == ".py" else (CONTAINER, "an object")


def blocks_of(found: list[ServersOption]) -> list[Block]:
    return [Block(meant_entries(_as_config(servers)), references) for servers, references in found]


def read(source: Source) -> EmbeddedServers:
    found, editor = parsed(source)
    return EmbeddedServers(blocks_of(found), editor.text_edits)


def _configs(source: Source) -> list[tuple[Document, Layout]]:
    maps = (servers for servers, _ in parsed(source)[0] if isinstance(servers.data, dict))
    return [(Document(source, _as_config(servers)), Layout()) for servers in maps]


def _lists(source: Source) -> Iterator[Offer]:
    message = "The Agent SDK takes `{}` as {}, and no server loads from a list.".format(*spelled(source))
    for servers, _ in parsed(source)[0]:
        if isinstance(servers.data, list) and servers.data:
            yield Offer("wrapper", problem_at(servers.start, message, "Put each entry under its name."), source)


def _in_code(source: Source, offers: list[Offer]) -> Iterator[Offer]:
    """A repeated key in code may be an override that is meant, so it is only reported."""
    for offer in offers:
        if offer.rule == "duplicate-key" or not (fix := offer.problem.fix):
            yield offer.changed(fix=None)
            continue
        edits = (edit for edit in fix.rewrites if isinstance(edit, NodeEdit))
        try:
            yield offer.changed(
                fix=rewrite(*(each for edit in edits for each in source.read_by(read).text_edits(edit)))
            )
        except UnwritableError as reason:
            yield offer.without_fix(reason)


def program(run: Run, path: Path) -> Iterator[FileSubject]:
    try:
        source = concerning(
            run, path, rb"\bmcp_servers\s*=" if path.suffix == ".py" else rb"\bmcpServers\b", IMPORTS_SDK
        )
        if source and path.suffix != ".py":
            parsed(source)
    except InputError as error:  # With another encoding, or newer syntax, the program may well work.
        yield reporting(unread(error, "warning").changed(message=f"Its servers were not checked. {error}"))
        return
    if source:
        from migrate.lint.embedded import embedded_step
        from migrate.rules.embedded.hosts import agent_sdk_host

        shape = keeping(
            adapted(rule_steps("file", _configs, "program"), _in_code), lambda text: meaning(text.read_by(read))
        )
        yield FileSubject(source, [embedded_step(run, read, agent_sdk_host(path)), FileStep("file", _lists), *shape])
