"""What each run changed, kept so that it can be undone. docs/undo.md describes the format."""

import json
import os
import shutil
import sys
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.changes.backups import backup_directory, state_directory
from migrate.changes.delta import digest
from migrate.changes.line_changes import LineChange
from migrate.changes.patch import Patch, as_text, patch_between
from migrate.changes.staging import content_of, missing_folders, mode_of, real_path, write_new
from migrate.changes.value_changes import ValueChange
from migrate.claude.places import STATE_FILE
from migrate.model.node import Json
from migrate.model.outcome import Change
from migrate.model.source import RefusedError

FORMAT = 3  # Format 2 kept whole copies beside its record. Format 1 is a backup folder with no record.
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
    copy: str = ""  # Format 2: its name in the backup folder.


class Record(NamedTuple):
    name: str
    format: int
    number: int  # Orders the runs, as a clock may go back.
    time: float
    command: str
    directory: str
    files: list[RecordedFile]  # In the order of writing. A run that wrote twice may name a file twice.
    folders: list[str]  # Those that the run made.
    is_undone: bool = False

    @property
    def path(self) -> Path:
        return _journal() / self.name / _RECORD


class History(NamedTuple):
    records: list[Record]  # Newest first.
    unreadable: list[Path]  # Damaged, or of a later format.


def _journal() -> Path:
    return state_directory() / "journal"


def _folders_in(directory: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, directory.glob("*")), reverse=True)


def file_digest(content: bytes | None) -> str | None:
    return None if content is None else digest(content)


def removed_link(change: Change) -> str:
    return os.readlink(change.path) if change.path.is_symlink() and change.content is None else ""


def history() -> History:
    records, unreadable = [], []
    for path in sorted(_journal().glob(f"*/{_RECORD}"), reverse=True):
        try:
            records.append(_read(path))
        except (OSError, ValueError, LookupError, TypeError):
            unreadable.append(path.parent)
    return History(sorted(records, key=lambda record: -record.number), unreadable)


def _read(path: Path) -> Record:
    data = json.loads(path.read_bytes())
    if data["format"] not in (2, FORMAT):
        raise ValueError
    files = []
    for file in data["files"]:
        if patch := file.get("patch"):
            patch["values"] = patch["values"] and [ValueChange(**change) for change in patch["values"]]
            patch["lines"] = patch["lines"] and [LineChange(**change) for change in patch["lines"]]
            file["patch"] = Patch(**patch)
        files.append(RecordedFile(**file))
    is_undone = data.get("is_undone") or path.with_name("undone").exists()  # Format 2 marked it with a file.
    facts = int(data["number"]), float(data["time"]), str(data["command"]), str(data["directory"])
    return Record(path.parent.name, data["format"], *facts, files, list(data["folders"]), is_undone)


def _as_json(value: Json) -> Json:
    if hasattr(value, "_asdict"):
        return {name: _as_json(field) for name, field in value._asdict().items()}
    return [_as_json(item) for item in value] if isinstance(value, list) else value


def store(record: Record) -> None:
    record.path.parent.mkdir(0o700, parents=True, exist_ok=True)
    if not content_of(ignore := state_directory() / ".gitignore"):
        ignore.write_text("*\n")  # A home directory may be a repository.
    temporary = record.path.with_name("unfinished")
    temporary.unlink(missing_ok=True)
    write_new(temporary, json.dumps(_as_json(record)).encode())
    os.replace(temporary, record.path)


def plain_backups() -> list[Path]:
    """Format 1, newest first. They do not say where their files came from, and are never touched."""
    return [folder for folder in _folders_in(backup_directory()) if not (_journal() / folder.name).exists()]


def record_of(changes: Sequence[Change], *, joins_last: bool) -> Record:
    files = [_recorded(change) for change in changes]
    made = sorted({str(folder) for change in changes for folder in missing_folders(change.path)})
    command = next((word for word in sys.argv[1:] if word.isalpha()), "")  # Its arguments may hold secrets.
    records = history().records
    for last in records if joins_last else ():
        if (last.command, last.directory, last.is_undone) == (command, os.getcwd(), False):
            return last._replace(files=last.files + files, folders=last.folders + made)
    name = time.strftime("%Y%m%d-%H%M%S-") + os.urandom(4).hex()
    number = records[0].number + 1 if records else 1
    return Record(name, FORMAT, number, time.time(), command, os.getcwd(), files, made)


def _recorded(change: Change) -> RecordedFile:
    path, content = change.path.absolute(), change.content
    real = real_path(path.parent) / path.name if content is None else real_path(path)
    digests = file_digest(change.original), file_digest(content)
    file = RecordedFile(str(path), str(real), *digests, mode_of(path), change.mode, removed_link(change))
    if change.original is None and not change.after:
        return file
    patch = patch_between(as_text(path, change.original, change.before), as_text(path, content, change.after))
    return _without(file._replace(patch=patch), [list(map(str, keys)) for keys in change.unrecorded])


def _without(file: RecordedFile, entries: list[list[str]]) -> RecordedFile:
    for keys in entries:
        if file.patch and (patch := file.patch.without(keys)) is not file.patch:
            file = file._replace(patch=patch, unrecorded=[*file.unrecorded, keys])
    return file


def upgraded(record: Record) -> Record:
    """Works out the patches of a record of format 2 from its whole copies."""
    if record.format == FORMAT:
        return record
    files = []
    for file in record.files:
        result = record.path.with_name(f"{digest(os.fsencode(file.path))}.after")
        patch = None
        if not record.is_undone and (file.before or result.exists()):
            before = as_text(Path(file.path), _kept(backup_directory() / record.name / file.copy, file.before))
            if result.exists():
                patch = patch_between(before, as_text(Path(file.path), _kept(result, file.after)))
            else:  # The run removed the file, or wrote bytes.
                patch = Patch(before.encoding, [before.text], None, None)
        files.append(file._replace(patch=patch))
    return record._replace(format=FORMAT, files=files)


def _kept(copy: Path, expected: str | None) -> bytes | None:
    content = content_of(copy) if expected else None
    if file_digest(content) != expected:
        raise RefusedError(f"{copy} is missing or has been changed, so this run cannot be undone.")
    return content


def mark_undone(record: Record) -> None:
    """The old text is back in its files, so the record drops it."""
    store(record._replace(format=FORMAT, is_undone=True, files=[file._replace(patch=None) for file in record.files]))


def forget(name: str) -> None:
    (_journal() / name / _RECORD).unlink(missing_ok=True)  # First, so that a kill leaves no record without its copies.
    shutil.rmtree(backup_directory() / name, ignore_errors=True)
    if not os.path.lexists(backup_directory() / name):  # Without its folder here, it would pass for format 1.
        shutil.rmtree(_journal() / name, ignore_errors=True)


def tidy() -> None:
    """Removes old and half-recorded runs, and from the others all that undoing them does not need."""
    records, unreadable = history()
    kept = {folder.name for folder in unreadable}
    counts: Counter[str] = Counter()
    unrecorded: dict[Path, list[list[str]]] = {}  # What a run must not keep, no run before it keeps either.
    for record in records:
        counts[record.directory] += 1
        if counts[record.directory] <= KEPT_RUNS and time.time() - record.time < KEPT_DAYS * 24 * 3600:
            kept.add(record.name)
            with suppress(OSError, RefusedError):  # A record whose copies are damaged stays as it is.
                _reduce(record, unrecorded)
        for file in record.files:
            unrecorded.setdefault(Path(file.real), []).extend(file.unrecorded)
    for folder in _folders_in(_journal()):
        if folder.name not in kept:
            forget(folder.name)


def _reduce(record: Record, unrecorded: dict[Path, list[list[str]]]) -> None:
    files = [_without(file, unrecorded.get(Path(file.real), [])) for file in upgraded(record).files]
    if (reduced := record._replace(format=FORMAT, files=files)) != record:
        store(reduced)
    for path in [*record.path.parent.iterdir(), *(backup_directory() / record.name).rglob(STATE_FILE)]:
        if path != record.path:
            path.unlink()
