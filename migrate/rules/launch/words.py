"""Which of a server's own words may be rewritten as paths, and which need the directory that it started in.

`--db notes.db` may be read from the working directory, from the server's own folder, from another option's, or on
another machine. Only the server knows. So a word is rewritten only if it is written as a path (`./notes.db`), is found
from the root, and nothing in the entry offers another reading.
"""

import os
import re
from pathlib import Path

from migrate.command.launcher.launch import HOME, Launch
from migrate.command.parser import parse
from migrate.command.paths import joined, own_directory, relative_paths, slots
from migrate.command.slot import PROJECT_OR_DOT, Slot, name_words
from migrate.rules.context import Context
from migrate.secrets.names import is_secret_name

# Names of a folder from which the server may read its other paths.
_BASE = re.compile(
    r"C|(?:\w+_)?(?:CWD|CHDIR|WORKDIR|ROOT|BASE|PROJECT|WORKSPACE|VAULT|REPO|REPOSITORY|BUCKET)(?:_PATH|_DIR\w*)?"
    r"|(?:WORK[A-Z]*_|BASE|ROOT)?DIR\w*"
)
_OTHER_MACHINE = re.compile(r"(?:ssh|sftp|ftps?|smb)://|[\w.-]+@[a-z][\w.-]*:")
# A word in a list, a script or JSON, or the file in `sqlite:///notes.db`.
_INNER_WORD = re.compile(r"""(?:(?<=[\s,="'])|^file:|^sqlite[\w+]*:///)((?:\.\.?/)?\w[\w./-]*+)(?![:=@])""")
_THIS_MACHINE = re.compile(r"localhost|127\.|0\.0\.0\.0|\[?::")


def proven_paths(launch: Launch, paths: list[Slot], context: Context) -> list[Slot]:
    """Those of the relative `paths` that are read from the project root beyond doubt."""
    proven = {slot for slot in paths if slot.is_proven}
    candidates = [slot for slot in paths if not slot.certain and _is_found_from_root(slot, context)]
    if candidates and not _names_another_machine(launch):
        others = [slot for slot in slots(launch) if _located(slot.text, context) != Path(context.root)]
        bases = {slot for slot in others if not slot.certain and _BASE.fullmatch("_".join(name_words(slot.name)))}
        folders = _folders_named(launch, others, context)
        for slot in candidates:
            has_other_base = any(base.where != slot.where for base in bases)
            if not has_other_base and not _is_found_in(folders, slot, context):
                proven.add(slot)
    return [slot for slot in paths if slot in proven]


def proven_at_home(launch: Launch, paths: list[Slot], context: Context) -> list[Slot]:
    """Those of the `paths` whose `~` is the home folder of this machine beyond doubt."""
    is_local = not _names_another_machine(launch)

    def is_proven(slot: Slot) -> bool:
        if context.dialect.expands_home and isinstance(slot.where, int) and slot.start == 0:
            return True
        is_own_path = is_local and slot.text != "~" and not slot.is_vetoed
        return not slot.doubted and (slot.certain or is_own_path)

    return list(filter(is_proven, paths))


def possible_path(launch: Launch, context: Context) -> str | None:
    """The first word that may be a relative path, by the widest reading. Keeping its directory harms no server."""
    if own_directory(launch):  # What is read from there does not depend on where the command starts.
        return next((slot.text for slot in relative_paths(launch)), None)
    command = parse(launch.argv)
    scripts = [Slot(position, 0, launch.argv[position]) for position in sorted(command.code)]
    for slot in [*slots(launch), *([] if command.runs_elsewhere else scripts)]:
        if is_secret_name(slot.name) and not slot.is_relative:
            continue
        if slot.is_plain and "/" in slot.text and not slot.is_named_as_no_path:
            return slot.text
        for text in (slot.text, *_INNER_WORD.findall(slot.text)):
            word = slot._replace(text=text, certain=False)
            if word.is_relative or (word.is_plain and context.in_project(text)):
                return text
    return None


def _located(path: str, context: Context) -> Path:
    if path.startswith(("//", "\\\\")):  # To look at a network share would open a connection.
        return Path(context.root)
    return Path(context.root, joined(context.root, path.replace(HOME, context.home)))


def _is_found_from_root(slot: Slot, context: Context) -> bool:
    if slot.doubted or slot.is_vetoed or not slot.is_dotted:
        return False
    if slot.text.startswith(PROJECT_OR_DOT):
        return True
    is_only_dots = not slot.text.strip("./\\")
    return not is_only_dots and os.path.exists(_located(slot.text, context))


def _names_another_machine(launch: Launch) -> bool:
    for slot in slots(launch):
        is_host = name_words(slot.name)[-1] in ("HOST", "HOSTNAME") or _OTHER_MACHINE.match(slot.text)
        if is_host and not _THIS_MACHINE.match(slot.text):
            return True
    return False


def _folders_named(launch: Launch, named: list[Slot], context: Context) -> set[Path]:
    """Each folder that a word names or that holds a named file, and those above the server's own script."""
    folders: set[Path] = set()
    target = parse(launch.argv).target
    for slot in named:
        place = _located(slot.text, context)
        if target and slot.where == target.position:
            folders.update(place.parents[:2])  # `dist/index.js` often reads from beside `dist`.
        elif os.path.isdir(place):
            folders.add(place)
        elif os.path.exists(place):
            folders.add(place.parent)
    return folders - {Path(context.root), *Path(context.root).parents}


def _is_found_in(folders: set[Path], slot: Slot, context: Context) -> bool:
    """Whether the path leads to something else from one of these folders."""
    from_root = _located(slot.text, context)
    places = (Path(joined(str(folder), slot.text)) for folder in folders)
    return any(place != from_root and os.path.exists(place) for place in places)
