"""Reads the files that only hold servers among other things, and reads them back after an edit."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from migrate.lint.files import FileStep, adapted
from migrate.lint.loop import Offer, fixes_of
from migrate.lint.run import Run
from migrate.model.compare import same
from migrate.model.edit import Revision, TextEdit
from migrate.model.node import Json
from migrate.model.source import InputError, Source
from migrate.syntax.embedded import EmbeddedServers

Reader = Callable[[Source], EmbeddedServers]

IMPORTS_SDK = (
    rb"(?m)^\W*(?:from|import)\b[^#\n]*\bclaude_(?:agent|code)_sdk\b"
    rb"|(?:from|require|import)[ \t(]*[\"'](?:npm:)?@anthropic-ai/claude-(?:agent-sdk|code)[\"'/@]"
)
USES_ACTION = rb"(?i)anthropics/claude-code-(?:base-)?action"


def concerning(run: Run, path: Path, *patterns: bytes) -> Source | None:
    """The file, if it has every pattern. Whatever is wrong with any other file is none of our business."""
    try:
        content = run.files.content(path).replace(b"\r", b"\n")
    except InputError:
        return None
    return run.files.read(path) if all(re.search(pattern, content) for pattern in patterns) else None


def meaning(embedding: EmbeddedServers) -> list[Json]:
    return [
        ([(node.key, node.data) for node in block.servers], [reference.node.data for reference in block.references])
        for block in embedding.blocks
    ]


def reads_as(source: Source, read: Callable[[Source], Json], intended: Json) -> bool:
    try:
        return same(read(source), intended)
    except InputError:
        return False


def verified(source: Source, offers: list[Offer], read: Callable[[Source], Json], intended: Json) -> list[Offer]:
    """The same list if its edits give a text that reads as `intended`; otherwise the offers without their fixes."""
    edits = [edit for fix in fixes_of(offers) for edit in fix.rewrites if isinstance(edit, TextEdit)]
    if not edits or reads_as(Revision(source, edits), read, intended):
        return offers
    return [offer.without_fix("the edited file would not read back as intended") for offer in offers]


def keeping(steps: Iterable[FileStep], read: Callable[[Source], Json]) -> list[FileStep]:
    """For fixes that must leave what `read` sees as it is."""
    return adapted(steps, lambda source, offers: verified(source, offers, read, read(source)))
