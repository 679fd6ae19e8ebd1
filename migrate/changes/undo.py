"""Which run to undo, and the changes that do it.

A file that is as the run left it comes back byte for byte. From a file that has been edited since, only the run's own
changes are taken out, and the undo is refused where the two overlap:

- In JSON, they overlap if the same value, or any field of the same server, has changed. In a file of 50,000 characters
  or more, the values come back but removed comments do not.
- In TOML the same holds, and the edits must also stand on different lines.
- In other text, they overlap if the run's lines or their neighbours have changed.
- A binary file must be unchanged, and a file that the run removed must still be missing.
"""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from migrate.changes.commit import carry_out, writing
from migrate.changes.disk import clear_leftovers, content_of, mode_of, real_path, remove_if_empty
from migrate.changes.journal import Journal, RecordedFile, RecordedRun, file_digest
from migrate.changes.patch import BINARY, as_text, undo_patch
from migrate.changes.state import state_directory
from migrate.changes.text_changes import EditedError, old_text
from migrate.claude.places import LOCAL_SETTINGS, PROJECT_FILE, STATE_FILE, settings_file
from migrate.model.edit import WriteOrder
from migrate.model.finding import label
from migrate.model.machine import Machine
from migrate.model.next_step import Message, NextStep
from migrate.model.outcome import PRIVATE, Change, Outcome
from migrate.model.source import RefusedError, Source
from migrate.model.text import listed, shown


def concerns(run: RecordedRun, root: Path) -> bool:
    """Whether the run was made in, above or below the project, or wrote into it."""
    places = (run.directory, *(file.real for file in run.files))
    return root.is_relative_to(run.directory) or any(Path(place).is_relative_to(root) for place in places)


def private_paths(run: RecordedRun, machine: Machine) -> set[Path]:
    """The files in which any value may be a secret, whatever it looks like."""
    paths = {settings_file("user", machine.home, machine)}
    for file in run.files:
        path = Path(file.path)
        if file.mode_after == PRIVATE or path.name in (STATE_FILE, LOCAL_SETTINGS.name):
            paths.add(path)
    return paths


def changed_keys(run: RecordedRun, path: Path, machine: Machine) -> list[str]:
    """What the run changed, for a file whose values are not to be shown. Our own records' keys tell a user nothing."""
    if path.is_relative_to(state_directory(machine)):
        return []
    changes = []
    for file in run.files:
        if Path(file.path) == path and file.patch and file.patch.values:
            changes += file.patch.values
    labels = (label(tuple(change.keys)) for change in changes if change.keys and not change.is_only_brackets)
    return list(dict.fromkeys(labels))


def undo(run: RecordedRun, journal: Journal) -> Outcome:
    outcome, _ = carry_out(lambda: reversal(run, journal), journal.machine, command=None)
    paths = [Path(file.path) for file in run.files]
    # If the run stays unmarked, the next `undo` only finds nothing left to do.
    with writing(paths, journal.machine), suppress(OSError):
        clear_leftovers(paths)
        remove_if_empty(map(Path, run.folders))
        journal.mark_undone(run)
    return outcome


def reversal(run: RecordedRun, journal: Journal) -> Outcome:
    """The files are restored in the opposite order, so that no server is lost or unrestricted at any point."""
    changes: dict[str, Change] = {}
    conflicts = []
    notes: list[Message] = []
    newest_first = reversed(run.files)
    # Git's list of ignored files comes last: whether it is still needed depends on what becomes of the other files.
    for file in sorted(newest_first, key=_is_ignore_list):
        path = Path(file.path)
        if _is_ignore_list(file) and any(map(_leaves_local_settings, changes.values())):
            notes.append(f"{shown(path)} stays as it is, so that git still ignores {LOCAL_SETTINGS.as_posix()}.")
            continue
        if file.unrecorded:
            entries = listed([label(tuple(keys)) for keys in file.unrecorded])
            notes += [
                f"Left as it is in {shown(path)}, since the old text held a secret and was not kept: {entries}",
                NextStep("Those servers get their values again only after you run", "migrate setup"),
            ]
        try:
            changes[file.path] = _reversed(file, changes.pop(file.path, None))
        except EditedError as error:
            conflict = f"{shown(path)}: {error}."
            if file.before:
                conflict += f" What the run replaced is in {journal.file_of(run)}"
            conflicts.append(conflict)
        except OSError as error:
            raise RefusedError(f"{shown(Path(error.filename or path))} cannot be read: {error.strerror}.") from error
    if conflicts:
        raise RefusedError(
            f"What `migrate {run.command}` wrote has been changed since, so nothing was undone. "
            "Take that edit back first, or undo the run by hand.",
            *conflicts,
        )
    needed = []
    for change in changes.values():
        if _removes_launcher_in_use(change, changes.values()):
            notes.append(f"{shown(change.path)} stays, as an entry still runs it.")
        elif change.content != change.original or change.mode:
            needed.append(change)
    return Outcome((), needed, notes=notes)


def _removes_launcher_in_use(change: Change, changes: Collection[Change]) -> bool:
    """An entry that was added after the run may need the launcher file too."""
    if "mcp-launcher" not in change.path.name or change.content is not None:
        return False
    configs = [other.content or b"" for other in changes if other.path.name in (PROJECT_FILE, STATE_FILE)]
    return any(change.path.name.encode() in config for config in configs)


def _is_ignore_list(file: RecordedFile) -> bool:
    return Path(file.path).match("info/exclude")


def _leaves_local_settings(change: Change) -> bool:
    return change.path.name == LOCAL_SETTINGS.name and change.content is not None


def _reversed(file: RecordedFile, pending: Change | None) -> Change:
    """`pending` takes back a later write of the same run to this file."""
    path = Path(file.path)
    now = on_disk = content_of(path)
    if pending:
        now = pending.content
    mode = _mode_to_restore(file, now)
    if file_digest(now) == file.before and (now is None or mode in (None, file.mode_after)):
        return pending or Change(path, None, None, now, WriteOrder.DESTINATION, now)
    if real_path(path) != Path(file.real) or (on_disk is None and os.path.lexists(path)):
        raise EditedError("it has been replaced by a link or a folder")

    text = as_text(path, now)
    is_unedited = file_digest(now) == file.after
    if is_unedited and not file.before and not file.unrecorded:
        restored = None  # The run made the file.
    elif is_unedited and file.patch and file.patch.old is not None:
        restored = Source(path, old_text(file.patch.old, text.text), file.patch.encoding)
        if file_digest(restored.text.encode(restored.encoding, "replace")) != file.before:
            raise RefusedError(f"The record of {shown(path)} has been changed, so this run cannot be undone.")
    elif now is None:
        raise EditedError("it has been deleted")
    else:
        restored = _with_later_edits(file, text)
        mode = None  # What was added since may be as private as what the run wrote.

    change = Change(path, None, restored, on_disk, WriteOrder.DESTINATION, None, mode, file.link)
    if restored is None and path.is_symlink():
        change = change._replace(path=Path(file.real))
    return _with_diff(change, file, text, on_disk, is_pending=pending is not None)


def _mode_to_restore(file: RecordedFile, now: bytes | None) -> int | None:
    """None if the user has changed the mode since."""
    if now is None or mode_of(Path(file.path)) == file.mode_after:
        return file.mode_before
    return None


def _with_diff(change: Change, file: RecordedFile, text: Source, on_disk: bytes | None, *, is_pending: bool) -> Change:
    """Adds the text that the diff starts from. With a pending change, that is not `text` but what is on disk."""
    if not file.patch or BINARY in (text.encoding, file.patch.encoding):
        return change._replace(after=None, binary=change.content)  # Bytes have no lines to show.
    if on_disk is None:
        return change
    if is_pending:
        text = as_text(Path(file.path), on_disk)
    return change._replace(before=text)


def _with_later_edits(file: RecordedFile, now: Source) -> Source | None:
    """The file without the run's changes. None if the run made it, and nothing else is in it."""
    if not file.after:
        raise EditedError("it has been made again")
    if not file.patch:
        raise EditedError("it has been edited")
    text = undo_patch(file.patch, now)
    if not file.before and not text.strip():
        return None
    return now.with_text(text)
