"""Carries a rename into the front matter, workflows and programs that name a server or its tools."""

import os
from collections.abc import Iterator
from pathlib import Path

from migrate.claude.names import normalised
from migrate.lint.formats import Format, reads_as
from migrate.lint.formats.agent_sdk import PROGRAM
from migrate.lint.renames import Renames
from migrate.lint.run import Run
from migrate.model.compare import difference
from migrate.model.edit import Revision, TextEdit, WriteOrder
from migrate.model.source import InputError, Source
from migrate.model.text import shown
from migrate.syntax.embedded import UnwritableError
from migrate.workspace.discovery import files_below
from migrate.workspace.kinds import is_program


def rename_in_files(run: Run, folder: Path, is_project: bool, renames: Renames) -> None:
    """`folder` is the project's .claude, or the user's."""
    real_root = Path(os.path.realpath(folder.parent))
    seen = set()
    for path in _candidates(run, folder, is_project):
        real_path = Path(os.path.realpath(path))
        if real_path in seen:
            continue
        seen.add(real_path)
        file_format = _format_of(path)
        try:
            source = run.read_if_marked(path, *file_format.markers)
            if not source or not renames.could_concern(source.text):
                continue
            after = _renamed(run, source, file_format, renames)
            if after.text != source.text and real_root not in real_path.parents:
                raise UnwritableError
            run.files.write(after, WriteOrder.RESTRICTION)
        except (InputError, UnwritableError):
            run.note(f"{shown(path)} cannot be changed safely, so it may still have a server's old name.")


def _candidates(run: Run, folder: Path, is_project: bool) -> Iterator[Path]:
    for pattern in ("agents/**/*.md", "skills/*/SKILL.md", "commands/**/*.md"):
        yield from sorted(folder.glob(pattern))
    root = folder.parent
    if not is_project or root == run.workspace.home:
        return  # What lies below the home directory belongs to other projects.
    for path in files_below(root, root, run.workspace.machine):
        # A conversion inspects no paths, and never changes a program, which may be its source.
        if path.suffix in (".yml", ".yaml") or (is_program(path) and run.paths):
            yield path


def _format_of(path: Path) -> Format:
    if is_program(path):
        return PROGRAM
    if path.suffix in (".yml", ".yaml"):
        from migrate.lint.formats.workflow import WORKFLOW

        return WORKFLOW
    from migrate.lint.formats.subagent import SUBAGENT

    return SUBAGENT


def _renamed(run: Run, source: Source, file_format: Format, renames: Renames) -> Source:
    embedding = source.read_by(file_format.read)
    intended = file_format.meaning(source)
    edits: list[TextEdit] = []
    for block, (_, values) in zip(embedding.blocks, intended, strict=True):
        # A server of the file's own hides the renamed one, so what is granted here is granted to that.
        here = renames.without({normalised(node.key or "") for node in block.servers})
        for index, reference in enumerate(block.references):
            values[index] = here.in_reference(reference)
            for edit in difference(reference.node, values[index]):
                edits += embedding.text_edits(edit)
            if here.would_miss(reference):
                run.note(f"{shown(source.path)} may name a renamed server's tools where they cannot be changed.")
        for note in here.ambiguity_notes(source.path):
            run.note(note)
    after = Revision(source, edits)
    if edits and not reads_as(after, file_format.meaning, intended):
        raise UnwritableError
    return after
