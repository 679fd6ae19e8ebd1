"""The machine as one run sees it. Every command asks here which servers exist, and who loads them."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.changes.draft import Draft
from migrate.model.machine import Machine, current_machine
from migrate.model.node import Document
from migrate.workspace.git import Tracking
from migrate.workspace.server_maps import ServerMap, server_maps_in

if TYPE_CHECKING:
    from migrate.workspace.session import Session


class Workspace:
    """Files are read through `files`, once, and as the run's own changes leave them."""

    def __init__(self, machine: Machine, directory: Path, root: Path | None = None) -> None:
        self.machine = machine
        self.home = machine.home
        self.environment = machine.environment
        self.directory = directory
        self.files = Draft()
        self.tracking = Tracking()
        self.root = root or self.tracking.top(directory) or directory

    def fresh(self, directory: Path | None = None, root: Path | None = None) -> "Workspace":
        """The same machine with nothing read and nothing drafted: for a trial, another folder, or after a write."""
        if directory is None:
            return Workspace(self.machine, self.directory, root or self.root)
        return Workspace(self.machine, directory, root)

    def server_maps(self, document: Document) -> list[ServerMap]:
        """The maps of servers in a JSON file, each with who loads it."""
        return server_maps_in(document, self.files, self.root, self.home)

    @cached_property
    def session(self) -> "Session":
        """What Claude Code loads when it starts in `directory`."""
        from migrate.workspace.session import Session

        return Session(self)


def open_workspace() -> Workspace:
    """A command, or a call of the API, does this once and hands the result down."""
    machine = current_machine()
    return Workspace(machine, machine.directory)
