"""The folders in which we keep our own state."""

import os
from pathlib import Path

from migrate.model.machine import Machine


def state_directory(machine: Machine) -> Path:
    variable = "XDG_STATE_HOME"
    if os.name == "nt":
        variable = "LOCALAPPDATA"
    folder = machine.environment.get(variable, "")
    if os.path.isabs(folder):
        return Path(folder, "migrate")
    return machine.home / ".local/state/migrate"


def unfinished_file(machine: Machine) -> Path:
    """Lists the files that a run is writing. It outlives only a run that was killed."""
    return state_directory(machine) / "unfinished"


def backup_directory(machine: Machine) -> Path:
    """Whole copies of replaced files, from formats 1 and 2 of the journal."""
    return state_directory(machine) / "backups"


def bundle_directory(machine: Machine) -> Path:
    """Where zipped bundles are unpacked. Servers run from here, so it is never pruned."""
    return state_directory(machine) / "bundles"


def secrets_directory(machine: Machine) -> Path:
    """It exists once a value has been stored."""
    return state_directory(machine) / "secrets"
