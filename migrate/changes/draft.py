"""The files as a run would leave them. Nothing here touches the disk except to read."""

import os
from contextlib import suppress
from pathlib import Path

from migrate.claude.places import MAX_PROJECT_FILE_BYTES, PROJECT_FILE, STATE_FILE, concerns_servers, is_state_file
from migrate.model.compare import difference
from migrate.model.edit import Edit, FileEdit, WriteOrder, edited
from migrate.model.node import Document, Entry, KeyPath, as_dict
from migrate.model.outcome import Change
from migrate.model.source import STDIN, InputError, RefusedError, Source
from migrate.model.text import shown
from migrate.syntax import jsonc
from migrate.syntax.brackets import BracketEditor
from migrate.syntax.files import MAX_BUNDLE_BYTES, MAX_BYTES, MAX_STATE_BYTES, decode, read_bytes

_SIZE_LIMITS = {PROJECT_FILE: MAX_PROJECT_FILE_BYTES, STATE_FILE: MAX_STATE_BYTES}


def parse_json(source: Source) -> Document:
    if is_state_file(source.path):
        return jsonc.parse(source, wanted=concerns_servers)
    return jsonc.parse(source)


class Draft:
    """Reads each file once, and keeps the run's changes to it in memory."""

    def __init__(self) -> None:
        self.revision = 0  # Grows with each change, so that a caller can tell whether a step made one.
        self._content: dict[Path, bytes] = {}
        self._names: dict[Path, list[str]] = {}
        self._on_disk: dict[Path, Source] = {}
        self._written: dict[Path, Source | None] = {}
        self._binaries: dict[Path, Change] = {}
        self._stages: dict[Path, WriteOrder] = {}
        self._unrecorded: dict[Path, list[KeyPath]] = {}

    def exists(self, path: Path) -> bool:
        if path in self._written:
            return self._written[path] is not None
        return path in self._content or path == STDIN or os.path.lexists(path)

    def names_in(self, folder: Path) -> list[str]:
        """The names on disk. A folder that cannot be listed has none."""
        if folder not in self._names:
            try:
                self._names[folder] = os.listdir(folder)
            except OSError:
                self._names[folder] = []
        return self._names[folder]

    def content(self, path: Path) -> bytes:
        """The bytes on disk, for a cheap test of whether the file is of any concern."""
        if path not in self._content:
            self._content[path] = read_bytes(path, _SIZE_LIMITS.get(path.name, MAX_BYTES))
        return self._content[path]

    def read(self, path: Path) -> Source:
        """A file that the run has deleted reads as empty."""
        if path in self._written:
            return self._written[path] or Source(path, "")
        if path not in self._on_disk:
            self._on_disk[path] = decode(path, self.content(path))
        return self._on_disk[path]

    def read_or_empty(self, path: Path) -> Source:
        if not self.exists(path):
            return Source(path, "")
        return self.read(path)

    def parse(self, path: Path) -> Document:
        """A missing file parses as an empty one."""
        return self.read_or_empty(path).read_by(parse_json)

    def json(self, path: Path) -> Document | None:
        """None if the file is missing or broken."""
        with suppress(InputError):
            if self.exists(path):
                return self.parse(path)
        return None

    def data(self, path: Path) -> Entry:
        """The object in a JSON file. It is empty if the file is missing or broken."""
        document = self.json(path)
        return as_dict(document and document.root.data)

    def write(self, source: Source, stage: WriteOrder = WriteOrder.DESTINATION) -> None:
        path = source.path
        if self.exists(path):
            old = self.read(path)
            if old.text == source.text and old.encoding == source.encoding:
                return
        if path.name == PROJECT_FILE and len(source.text.encode(source.encoding)) > MAX_PROJECT_FILE_BYTES:
            limit = f"{MAX_PROJECT_FILE_BYTES:,} bytes"
            raise RefusedError(f"{shown(path)} would grow past {limit}, and Claude Code would load nothing from it.")
        self._record(path, source, stage)

    def append_line(self, path: Path, line: str, stage: WriteOrder = WriteOrder.DESTINATION) -> None:
        source = self.read_or_empty(path)
        text = source.text
        if text and not text.endswith("\n"):
            text += source.newline
        self.write(source.with_text(text + line + source.newline), stage)

    def delete(self, path: Path) -> None:
        self.read(path)
        self._record(path, None, WriteOrder.REMOVAL)

    def edit_json(
        self, path: Path, edits: list[Edit], stage: WriteOrder = WriteOrder.DESTINATION, *, keep_old: bool = True
    ) -> None:
        """Creates the file if need be. Without `keep_old`, the journal forgets these values and `undo` leaves them."""
        if not edits:
            return
        if not keep_old:
            self._unrecorded.setdefault(path, []).extend(edit.path for edit in edits)
        source, root, *_ = self.parse(path)
        if root.start == root.end:
            with_object = f"{source.text}{source.newline}{{}}{source.newline}".lstrip()
            source, root, *_ = jsonc.parse(source.with_text(with_object))
        self.write(BracketEditor(source).revised(difference(root, edited(root.data, edits))), stage)

    def change(self, edit: FileEdit) -> None:
        if edit.content is None:
            self.delete(edit.path)
        elif isinstance(edit.content, bytes):
            original = None
            if os.path.lexists(edit.path):
                original = read_bytes(edit.path, MAX_BUNDLE_BYTES)
            if original != edit.content:
                self._binaries[edit.path] = Change(edit.path, None, None, original, edit.stage, edit.content, edit.mode)
        elif isinstance(edit.content, Source):
            self.write(edit.content, edit.stage)
        elif isinstance(edit.content, str):
            self.write(Source(edit.path, edit.content), edit.stage)
        else:
            self.edit_json(edit.path, list(edit.content), edit.stage)

    def _record(self, path: Path, source: Source | None, stage: WriteOrder) -> None:
        self._written[path] = source
        self._stages[path] = max(stage, self._stages.get(path, stage))
        self.revision += 1

    def changes(self) -> list[Change]:
        found = list(self._binaries.values())
        for path, after in self._written.items():
            before = self._on_disk.get(path)
            original = None
            if before:
                original = self._content[path]
            unrecorded = self._unrecorded.get(path, ())
            found.append(Change(path, before, after, original, self._stages[path], unrecorded=unrecorded))
        return sorted(found, key=lambda change: change.stage)
