"""The formats of the files that hold servers. Each can read its servers, and write a change to them as text edits.

Nothing is imported or run, and an edit is kept only if the file then reads back as intended. A value that a program
computes, or a `${{ }}` expression, is never judged or changed. An in-process server, an entry with `**more` or
`...more` in it, and a value that the program changes later are skipped whole. A server keeps its name if its tools may
be named in a place that cannot be changed, such as a computed `disallowed_tools`.

These are not read: constants from another module, TypeScript's `setMcpServers()`, a file that `--mcp-config` names, and
front matter whose lines end in a lone carriage return.
"""

from collections.abc import Callable
from typing import NamedTuple

from migrate.model.compare import same
from migrate.model.node import Json
from migrate.model.server import Dialect
from migrate.model.source import InputError, Source
from migrate.model.text import PathMode
from migrate.rules.rule import FormatName
from migrate.syntax.embedded import EmbeddedServers

MISREAD = "the edited file would not read back as intended"


class Format(NamedTuple):
    name: FormatName
    read: Callable[
        [Source], EmbeddedServers
    ]  # Gives the blocks of servers, and the function that writes edits of them.
    markers: tuple[bytes, ...] = ()  # Patterns that a file has if it can name a server or a tool.
    dialect: Dialect = Dialect()
    paths: PathMode | None = None  # Where the format leaves no choice.

    def meaning(self, source: Source) -> list[Json]:
        """For each block, its servers and the values that refer to them."""
        blocks = []
        for block in source.read_by(self.read).blocks:
            servers = [(node.key, node.data) for node in block.servers]
            references = [reference.node.data for reference in block.references]
            blocks.append((servers, references))
        return blocks


def reads_as(source: Source, read: Callable[[Source], Json], intended: Json) -> bool:
    """Code and YAML are edited only if the result reads back as intended."""
    try:
        return same(read(source), intended)
    except InputError:
        return False
