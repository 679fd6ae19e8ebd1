"""Which run to undo, and the changes that do it."""

import os
from contextlib import suppress
from pathlib import Path

from migrate.changes import journal
from migrate.changes.backups import state_directory
from migrate.changes.commit import carry_out, writing
from migrate.changes.delta import old_text
from migrate.changes.journal import Record, RecordedFile, file_digest
from migrate.changes.patch import BINARY, as_text, taken_back
from migrate.changes.staging import clear_leftovers, content_of, mode_of, real_path, remove_if_empty
from migrate.changes.value_changes import EditedError, is_only_brackets
from migrate.claude.places import LOCAL_SETTINGS, PROJECT_FILE, STATE_FILE, settings_file
from migrate.model.edit import WriteOrder
from migrate.model.finding import label
from migrate.model.outcome import PRIVATE, Change, Outcome
from migrate.model.source import RefusedError, Source
from migrate.model.text import listed, shown


def concerns(record: Record, root: Path) -> bool:
    """Whether the run was made in, above or below the project, or wrote into it."""
    places = (record.directory, *(file.real for file in record.files))
    return root.is_relative_to(record.directory) or any(Path(place).is_relative_to(root) for place in places)


def private_paths(record: Record) -> set[Path]:
    """Files in which any value may be a secret, whatever it looks like."""
    names = (STATE_FILE, LOCAL_SETTINGS.name)
    return {settings_file("user", Path())} | {
        Path(file.path) for file in record.files if file.mode_after == PRIVATE or Path(file.path).name in names
    }


def changed_keys(record: Record, path: Path) -> list[str]:
    """What the run changed, for a file whose values are not to be shown. Our own records' keys tell a user nothing."""
    if path.is_relative_to(state_directory()):
        return []
    patches = [file.patch for file in record.files if file.patch and Path(file.path) == path]
    changes = [
        change for patch in patches for change in patch.values or () if change.keys and not is_only_brackets(change)
    ]
    return list(dict.fromkeys(label(tuple(change.keys)) for change in changes))


def reversal(record: Record) -> Outcome:
    """In the opposite order, so that no server is lost or unrestricted at any point."""
    changes: dict[str, Change] = {}
    edited, notes = [], []
    # Whether git's list is still needed depends on what becomes of the other files.
    newest_first = reversed(record.files)
    for file in sorted(newest_first, key=_is_ignore_list):
        path = Path(file.path)
        if _is_ignore_list(file) and any(map(_leaves_local_settings, changes.values())):
            notes.append(f"{shown(path)} stays as it is, so that git still ignores {LOCAL_SETTINGS.as_posix()}.")
            continue
        if file.unrecorded:
            entries = listed([label(tuple(keys)) for keys in file.unrecorded])
            notes.append(
                f"Left as it is in {shown(path)}, since the old text held a secret and was not kept: {entries}"
            )
            notes.append("Those servers get their values again only after you run: migrate setup")
        try:
            changes[file.path] = _reversed(file, changes.pop(file.path, None))
        except EditedError as error:
            backup = f" What the run replaced is in {record.path}" if file.before else ""
            edited.append(f"{shown(path)}: {error}.{backup}")
        except OSError as error:
            raise RefusedError(f"{shown(Path(error.filename or path))} cannot be read: {error.strerror}.") from error
    if edited:
        raise RefusedError(
            f"What `migrate {record.command}` wrote has been changed since, so nothing was undone. "
            "Take that edit back first, or undo the run by hand.",
            *edited,
        )
    for change in _launchers_in_use(list(changes.values())):
        changes = {key: each for key, each in changes.items() if each is not change}
        notes.append(f"{shown(change.path)} stays, as an entry still runs it.")
    needed = [change for change in changes.values() if change.content != change.original or change.mode]
    return Outcome((), needed, notes=notes)


def undo(record: Record) -> Outcome:
    outcome, _ = carry_out(lambda: reversal(record), undoable=False)
    paths = [Path(file.path) for file in record.files]
    with writing(paths), suppress(OSError):  # A run that stays unmarked only finds nothing left to undo.
        clear_leftovers(map(real_path, paths))
        remove_if_empty(map(Path, record.folders))
        journal.mark_undone(record)
    return outcome


def _launchers_in_use(changes: list[Change]) -> list[Change]:
    """The removals of launcher files that an entry which was added since still needs."""
    configs = [change.content or b"" for change in changes if change.path.name in (PROJECT_FILE, STATE_FILE)]
    removals = [change for change in changes if change.content is None and "mcp-launcher" in change.path.name]
    return [change for change in removals if any(change.path.name.encode() in config for config in configs)]


def _is_ignore_list(file: RecordedFile) -> bool:
    return Path(file.path).match("info/exclude")


def _leaves_local_settings(change: Change) -> bool:
    return change.path.name == LOCAL_SETTINGS.name and change.content is not None


def _reversed(file: RecordedFile, pending: Change | None) -> Change:
    """`pending` takes back a later write of the same run to this file."""
    path = Path(file.path)
    on_disk = content_of(path)
    now = pending.content if pending else on_disk
    now_digest = file_digest(now)
    mode = file.mode_before if now is None or mode_of(path) == file.mode_after else None
    if now_digest == file.before and (now is None or mode in (None, file.mode_after)):
        return pending or Change(path, None, None, now, WriteOrder.DESTINATION, now)
    if real_path(path) != Path(file.real) or (on_disk is None and os.path.lexists(path)):
        raise EditedError("it has been replaced by a link or a folder")
    text, patch = as_text(path, now), file.patch
    restored: Source | None
    if now_digest == file.after and not file.before and not file.unrecorded:
        restored = None
    elif now_digest == file.after and patch and patch.old is not None:
        restored = Source(path, old_text(patch.old, text.text), patch.encoding)
        if file_digest(restored.text.encode(restored.encoding, "replace")) != file.before:
            raise RefusedError(f"The record of {shown(path)} has been changed, so this run cannot be undone.")
    elif now is None or not file.after or not patch:
        raise EditedError("it has been " + ("deleted" if now is None else "edited" if file.after else "made again"))
    else:
        merged = taken_back(patch, text)
        restored = text.with_text(merged) if file.before or merged.strip() else None
        mode = None  # What was added since may be as private as what the run wrote.
    target = Path(file.real) if restored is None and path.is_symlink() else path
    change = Change(target, None, restored, on_disk, WriteOrder.DESTINATION, None, mode, file.link)
    if not patch or BINARY in (text.encoding, patch.encoding):
        return change._replace(after=None, binary=change.content)  # Bytes have no lines to show.
    if on_disk is None:
        return change
    return change._replace(before=as_text(path, on_disk) if pending else text)
