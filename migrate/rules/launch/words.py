"""Which of a server's own words may be rewritten as paths.

`--db notes.db` may be read from the working directory, from the server's own folder, from another option's, or on
another machine. Only the server knows. So a word is rewritten only if it is written as a path (`./notes.db`), is found
from the root, and nothing in the entry offers another reading.
"""

import os
import re
from pathlib import Path

from migrate.command.launcher.launch import HOME, Launch
from migrate.command.path_candidates import PROJECT_OR_DOT, PathCandidate, name_words, path_candidates
from migrate.command.paths import join_path
from migrate.model.loopback import LOOPBACK_PREFIXES
from migrate.rules.context import Context

# Names of a folder from which the server may read its other paths.
_BASE = re.compile(
    r"C|(?:\w+_)?(?:CWD|CHDIR|WORKDIR|ROOT|BASE|PROJECT|WORKSPACE|VAULT|REPO|REPOSITORY|BUCKET)(?:_PATH|_DIR\w*)?"
    r"|(?:WORK[A-Z]*_|BASE|ROOT)?DIR\w*"
)
_OTHER_MACHINE = re.compile(r"(?:ssh|sftp|ftps?|smb)://|[\w.-]+@[a-z][\w.-]*:")


def proven_paths(launch: Launch, paths: list[PathCandidate], context: Context) -> list[PathCandidate]:
    """Those of the relative `paths` that are read from the project root beyond doubt."""
    if all(slot.certain for slot in paths) or _names_another_machine(launch):
        return [slot for slot in paths if slot.is_proven]
    root = Path(context.root)
    places = {slot: place for slot in path_candidates(launch) if (place := _located(slot.text, context)) != root}
    bases = {slot.where for slot in places if not slot.certain and _BASE.fullmatch("_".join(name_words(slot.name)))}
    # Two folders up, as `dist/index.js` often reads from beside `dist`.
    near = {folder for place in set(places.values()) for folder in (place, *place.parents[:2])}
    folders = list(filter(os.path.isdir, near - {root, *root.parents}))

    def is_from_root(slot: PathCandidate) -> bool:
        if slot.doubted or slot.is_unlikely or not slot.is_dotted or any(base != slot.where for base in bases):
            return False
        if slot.text.startswith(PROJECT_OR_DOT):
            return True
        readings = {Path(join_path(str(folder), slot.text)) for folder in (root, *folders)}
        is_only_dots = not slot.text.strip("./\\")
        return not is_only_dots and list(filter(os.path.exists, readings)) == [places.get(slot)]

    return [slot for slot in paths if slot.is_proven or is_from_root(slot)]


def proven_at_home(launch: Launch, paths: list[PathCandidate], context: Context) -> list[PathCandidate]:
    """Those of the `paths` whose `~` is the home folder of this machine beyond doubt."""
    is_local = not _names_another_machine(launch)

    def is_at_home(slot: PathCandidate) -> bool:
        if context.dialect.expands_home and isinstance(slot.where, int) and slot.start == 0:
            return True
        return is_local and slot.text != "~" and not slot.doubted and not slot.is_unlikely

    return [slot for slot in paths if slot.is_proven or is_at_home(slot)]


def _located(path: str, context: Context) -> Path:
    if path.startswith(("//", "\\\\")):  # To look at a network share would open a connection.
        return Path(context.root)
    return Path(context.root, join_path(context.root, path.replace(HOME, context.home)))


def _names_another_machine(launch: Launch) -> bool:
    for slot in path_candidates(launch):
        is_host = name_words(slot.name)[-1] in ("HOST", "HOSTNAME") or _OTHER_MACHINE.match(slot.text)
        if is_host and not slot.text.startswith(LOOPBACK_PREFIXES):
            return True
    return False
