"""The folders in which we keep our own state."""

import os
from pathlib import Path


def state_directory() -> Path:
    state = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_STATE_HOME", "")
    return (Path(state) if os.path.isabs(state) else Path.home() / ".local" / "state") / "migrate"


def unfinished_file() -> Path:
    """Lists the files that a run is writing. It outlives only a run that was killed."""
    return state_directory() / "unfinished"


def backup_directory() -> Path:
    """Whole copies of replaced files, from formats 1 and 2 of the journal."""
    return state_directory() / "backups"


def bundle_directory() -> Path:
    """Where zipped bundles are unpacked. Servers run from here, so it is never pruned."""
    return state_directory() / "bundles"
