"""What each run changed, kept so that it can be undone. It is a stored format.

Each run has one record, `journal/RUN/run.json`, with the fields of `RecordedRun`. The record holds the text that the
run replaced or removed. Of text that the run wrote or left alone, it holds only positions and SHA-256 digests. So its
size follows the change, and another server's token in the same file never enters it. A replaced value may itself be a
secret, so only the user can read a record, and it drops its text when the run is undone.

Format 2 kept whole copies, in `backups/RUN/` and `journal/RUN/*.after`. Such a run can still be undone. The next write
converts its record, and deletes the `*.after` files and the copies of `~/.claude.json`. Format 1 is a folder in
`backups/` with no record, which the user has to copy back by hand. Neither it nor a later format is ever pruned.
"""

import json
import os
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.changes.disk import content_of, missing_folders, mode_of, real_path, removed_link, replace_private
from migrate.changes.patch import Patch, as_text, patch_between
from migrate.changes.state import backup_directory, state_directory
from migrate.changes.text_changes import LineChange, digest
from migrate.changes.value_changes import ValueChange
from migrate.claude.places import STATE_FILE
from migrate.model.machine import Machine
from migrate.model.node import Json
from migrate.model.outcome import Change
from migrate.model.source import RefusedError

FORMAT = 3
KEPT_DAYS = 30
KEPT_RUNS = 20  # For each directory.
_RECORD = "run.json"


class RecordedFile(NamedTuple):
    path: str
    real: str  # Where the path led.
    before: str | None  # Digests; None where there was no file.
    after: str | None
    mode_before: int | None
    mode_after: int | None  # None where the run chose none.
    link: str  # Where a removed link pointed.
    patch: Patch | None = None  # None for new binary files, and once the run is undone.
    unrecorded: Sequence[list[str]] = ()  # The key paths that `patch` leaves out.
    copy: str = ""  # Format 2: the file's name in the backup folder.

    def without(self, key_paths: list[list[str]]) -> "RecordedFile":
        """The same record, with no trace of the values at these key paths."""
        file = self
        for keys in key_paths:
            if file.patch and file.patch.touches(keys):
                file = file._replace(patch=file.patch.without(keys), unrecorded=[*file.unrecorded, keys])
        return file


class RecordedRun(NamedTuple):
    name: str
    format: int
    number: int  # Orders the runs, as a clock may go back.
    time: float
    command: str  # Without its arguments, which may hold secrets.
    directory: str
    files: list[RecordedFile]  # In the order of writing. A run that wrote twice may name a file twice.
    folders: list[str]  # The folders that the run made.
    is_undone: bool = False


class History(NamedTuple):
    runs: list[RecordedRun]  # Newest first.
    unreadable: list[Path]  # The folders of records that are damaged, or of a later format.


class Journal:
    """A folder for each run, in the state directory."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._folder = state_directory(machine) / "journal"
        self._backups = backup_directory(machine)
        self._records: dict[str, RecordedRun] = {}  # A write looks through the history twice, and parses it once.

    def file_of(self, run: RecordedRun) -> Path:
        return self._folder / run.name / _RECORD

    def history(self) -> History:
        history = History([], [])
        for name in _folder_names(self._folder):
            try:
                if name not in self._records:
                    self._records[name] = _read(self._folder, name)
                history.runs.append(self._records[name])
            except FileNotFoundError:
                continue  # The run was killed before it had stored its record.
            except (OSError, ValueError, LookupError, TypeError):
                history.unreadable.append(self._folder / name)
        history.runs.sort(key=lambda run: -run.number)
        return history

    def plain_backups(self) -> list[Path]:
        """The backups of format 1, newest first. They do not say where their files came from, and are never touched."""
        return [self._backups / name for name in _folder_names(self._backups) if not (self._folder / name).exists()]

    def describe(self, changes: Sequence[Change], command: str, *, joins_last: bool) -> RecordedRun:
        """The record of a write that is about to be made."""
        directory = self.machine.directory
        files = [_describe_file(directory / change.path, change) for change in changes]
        folders = sorted(map(str, missing_folders(changes)))
        runs = self.history().runs
        if joins_last:
            for last in runs:
                if last.command == command and last.directory == str(directory) and not last.is_undone:
                    return last._replace(files=last.files + files, folders=last.folders + folders)
        name = time.strftime("%Y%m%d-%H%M%S-") + os.urandom(4).hex()
        number = max((run.number for run in runs), default=0) + 1
        return RecordedRun(name, FORMAT, number, time.time(), command, str(directory), files, folders)

    def store(self, run: RecordedRun) -> None:
        self._records.pop(run.name, None)
        self.file_of(run).parent.mkdir(0o700, parents=True, exist_ok=True)
        gitignore = self._folder.with_name(".gitignore")
        if not content_of(gitignore):
            gitignore.write_text("*\n")  # A home directory may be a repository.
        replace_private(self.file_of(run), json.dumps(_as_json(run)), "unfinished")

    def mark_undone(self, run: RecordedRun) -> None:
        """The old text is back in its files, so the record drops it."""
        files = [file._replace(patch=None) for file in run.files]
        self.store(run._replace(format=FORMAT, is_undone=True, files=files))

    def forget(self, name: str) -> None:
        self._records.pop(name, None)
        # The record goes first, so that a kill leaves no record without its copies.
        (self._folder / name / _RECORD).unlink(missing_ok=True)
        _remove_folder(self._backups / name)
        # Without its folder in the journal, a backup would pass for format 1.
        if not os.path.lexists(self._backups / name):
            _remove_folder(self._folder / name)

    def upgraded(self, run: RecordedRun) -> RecordedRun:
        """Works out the patches of a record of format 2 from its whole copies."""
        if run.format == FORMAT:
            return run
        files = [file._replace(patch=self._patch_from_copies(run, file)) for file in run.files]
        return run._replace(format=FORMAT, files=files)

    def _patch_from_copies(self, run: RecordedRun, file: RecordedFile) -> Patch | None:
        path = Path(file.path)
        written = self._folder / run.name / f"{digest(os.fsencode(file.path))}.after"
        if run.is_undone or not (file.before or written.exists()):
            return None
        before = as_text(path, _read_copy(self._backups / run.name / file.copy, file.before))
        if not written.exists():  # The run removed the file, or wrote bytes.
            return Patch(before.encoding, [before.text], None, None)
        return patch_between(before, as_text(path, _read_copy(written, file.after)))

    def prune(self) -> None:
        """Removes old and half-recorded runs, and from the others all that undoing them does not need."""
        runs, unreadable = self.history()
        kept = {folder.name for folder in unreadable}
        counts: Counter[str] = Counter()
        # A value that one run's record must not hold is dropped from the earlier records too.
        unrecorded: dict[Path, list[list[str]]] = defaultdict(list)
        for run in runs:
            counts[run.directory] += 1
            if counts[run.directory] <= KEPT_RUNS and time.time() - run.time < KEPT_DAYS * 24 * 3600:
                kept.add(run.name)
                with suppress(OSError, RefusedError):  # A record whose copies are damaged stays as it is.
                    self._drop_needless(run, unrecorded)
            for file in run.files:
                unrecorded[Path(file.real)] += file.unrecorded
        for name in _folder_names(self._folder):
            if name not in kept:
                self.forget(name)

    def _drop_needless(self, run: RecordedRun, unrecorded: dict[Path, list[list[str]]]) -> None:
        files = [file.without(unrecorded[Path(file.real)]) for file in self.upgraded(run).files]
        smaller = run._replace(format=FORMAT, files=files)
        if smaller != run:
            self.store(smaller)
        folder = self._folder / run.name
        for name in os.listdir(folder):
            if name != _RECORD:
                (folder / name).unlink()
        for backup, _, names in os.walk(os.path.join(self._backups, run.name)):
            if STATE_FILE in names:
                Path(backup, STATE_FILE).unlink()


def file_digest(content: bytes | None) -> str | None:
    if content is None:
        return None
    return digest(content)


def _remove_folder(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
    if os.path.lexists(folder):
        import shutil  # It loads three compression libraries, and the folder is mostly empty.

        shutil.rmtree(folder, ignore_errors=True)


def _folder_names(directory: Path) -> list[str]:
    """The latest comes first. A directory that is missing has none."""
    _, names, _ = next(os.walk(directory), ("", [], []))
    return sorted(names, reverse=True)


def _describe_file(path: Path, change: Change) -> RecordedFile:
    content = change.content
    real = real_path(path)
    if content is None:  # A removal takes a link away, and does not follow it.
        real = real_path(path.parent) / path.name
    patch = None
    if change.original is not None or change.after:
        patch = patch_between(as_text(path, change.original, change.before), as_text(path, content, change.after))
    before = file_digest(change.original)
    after = file_digest(content)
    file = RecordedFile(str(path), str(real), before, after, mode_of(path), change.mode, removed_link(change), patch)
    return file.without([list(map(str, keys)) for keys in change.unrecorded])


def _read(journal: Path, name: str) -> RecordedRun:
    with open(os.path.join(journal, name, _RECORD), "rb") as record:
        data = json.load(record)
    if data["format"] not in (2, FORMAT):
        raise ValueError
    files = []
    for file in data["files"]:
        if patch := file.get("patch"):
            if patch["values"]:
                patch["values"] = [ValueChange(**change) for change in patch["values"]]
            if patch["lines"]:
                patch["lines"] = [LineChange(**change) for change in patch["lines"]]
            file["patch"] = Patch(**patch)
        files.append(RecordedFile(**file))
    is_undone = bool(data.get("is_undone"))
    if data["format"] == 2:  # That format marks an undone run with a file.
        is_undone = (journal / name / "undone").exists()
    return RecordedRun(
        name,
        data["format"],
        int(data["number"]),
        float(data["time"]),
        str(data["command"]),
        str(data["directory"]),
        files,
        list(data["folders"]),
        is_undone,
    )


def _as_json(value: Json) -> Json:
    if hasattr(value, "_asdict"):
        return {name: _as_json(field) for name, field in value._asdict().items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    return value


def _read_copy(copy: Path, expected_digest: str | None) -> bytes | None:
    if expected_digest is None:
        return None
    content = content_of(copy)
    if file_digest(content) != expected_digest:
        raise RefusedError(f"{copy} is missing or has been changed, so this run cannot be undone.")
    return content
