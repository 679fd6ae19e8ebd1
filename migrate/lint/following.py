"""Carries a rename into the front matter, workflows and programs that name a server or its tools."""

import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from migrate.claude.names import normalised
from migrate.lint.run import Run
from migrate.lint.verifying import IMPORTS_SDK, USES_ACTION, Reader, concerning, meaning, reads_as
from migrate.model.compare import difference
from migrate.model.edit import Revision, WriteOrder
from migrate.model.source import InputError, Source
from migrate.model.text import shown
from migrate.rules.project.tool_lists import Following
from migrate.syntax.embedded import UnwritableError
from migrate.workspace.discovery import files_below
from migrate.workspace.kinds import is_program

_FRONT_MATTER = ("agents/**/*.md", "skills/*/SKILL.md", "commands/**/*.md")


def ambiguity_notes(path: Path, following: Following) -> list[str]:
    return [f"`{tool}` in {shown(path)} fitted two servers, so it was left as it is." for tool in following.ambiguous]


def _files(run: Run, folder: Path, is_project: bool) -> Iterator[tuple[Path, str, bytes]]:
    """Each file, the module that reads it, and a pattern that it has if it is of any concern."""
    for pattern in _FRONT_MATTER:
        yield from ((path, "subagents", rb"mcp__|mcpServers") for path in sorted(folder.glob(pattern)))
    root = folder.parent
    # What lies below the home directory belongs to other projects.
    for path in files_below(root, root) if is_project and root != run.workspace.home else ():
        if path.suffix in (".yml", ".yaml"):
            yield path, "workflows", USES_ACTION
        elif is_program(path) and run.paths:  # A conversion inspects no paths, and never changes a source.
            yield path, "agent_sdk", IMPORTS_SDK


def _followed(run: Run, source: Source, read: Reader, following: Following) -> Source:
    embedding = source.read_by(read)
    edits, intended = [], meaning(embedding)
    for block, (_, lists) in zip(embedding.blocks, intended, strict=True):
        # A server of the file's own hides the renamed one, so what is granted here is granted to that.
        own = {normalised(node.key or "") for node in block.servers}
        here = following.without(own)
        for index, reference in enumerate(block.references):
            lists[index] = here.followed(reference)
            edits += [each for edit in difference(reference.node, lists[index]) for each in embedding.text_edits(edit)]
            if here.would_miss(reference):
                run.note(f"{shown(source.path)} may name a renamed server's tools where they cannot be changed.")
        run.notes.update(dict.fromkeys(ambiguity_notes(source.path, here)))
    after = Revision(source, edits)
    if edits and not reads_as(after, lambda text: meaning(text.read_by(read)), intended):
        raise UnwritableError
    return after


def follow_in_files(run: Run, folder: Path, is_project: bool, following: Following) -> None:
    """`folder` is the project's .claude, or the user's."""
    home = Path(os.path.realpath(folder.parent))
    seen = set()
    for path, module, concern in _files(run, folder, is_project):
        if (real := Path(os.path.realpath(path))) in seen:
            continue
        seen.add(real)
        try:
            source = concerning(run, path, concern)
            if not source or not following.could_concern(source.text):
                continue
            after = _followed(run, source, import_module(f"migrate.lint.hosts.{module}").read, following)
            if after.text != source.text and home not in real.parents:
                raise UnwritableError
            run.files.write(after, WriteOrder.RESTRICTION)
        except (InputError, UnwritableError):
            run.note(f"{shown(path)} cannot be changed safely, so it may still have a server's old name.")
