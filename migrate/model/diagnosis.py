"""What stands between a server's entry and its tools."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, get_args

from migrate.model.source import Source

Stage = Literal["not read", "not allowed", "will not start", "authentication", "no tools"]
STAGES: tuple[Stage, ...] = get_args(Stage)
Connection = Literal["not contacted", "connected", "failed"]
Progress = Callable[[Sequence[str], int], None]  # Gets the names still awaited, and how many there were.
FAILING = "will not work"
WAITING = "waiting for approval"  # The verdict that is a next step, and no fault.


class Position(NamedTuple):
    source: Source
    offset: int


class Obstacle(NamedTuple):
    stage: Stage
    cause: str
    message: str
    next_step: str
    position: Position | None = None
    fatal: bool = True
    tentative: bool = False  # Judged without running anything, so a working connection outweighs it.
    # A tentative error then becomes a warning, and a tentative warning is dropped.
    output: tuple[str, ...] = ()  # What the server or its helper printed, masked.
    verdict: str = ""  # What the table says of a server that this keeps from connecting, in place of the stage.


class Diagnosis(NamedTuple):
    name: str
    scope: str | None  # None for an entry in a file that belongs to no scope.
    transport: str | None
    position: Position
    obstacles: tuple[Obstacle, ...]  # The fatal ones first, each kind in the order of the stages.
    connection: Connection = "not contacted"
    tools: tuple[str, ...] | None = None
    startup_ms: int | None = None
    plugin: str | None = None
    listed_tools: tuple[
        str, ...
    ] = ()  # All that the server listed, unmasked. They are for deny rules, and never shown.

    @property
    def blocker(self) -> Obstacle | None:
        return next((obstacle for obstacle in self.obstacles if obstacle.fatal), None)

    @property
    def fault(self) -> Obstacle | None:
        """What would still stop it once it is approved."""
        return next((one for one in self.obstacles if one.fatal and one.verdict != WAITING), None)

    @property
    def state(self) -> str:
        if self.fault:
            return FAILING
        if self.startup_ms is not None and not self.blocker:
            return "connected"
        return next((one.verdict for one in self.obstacles if one.verdict), "not contacted")


class Checkup(NamedTuple):
    servers: list[Diagnosis]
    files: list[Obstacle]
    startup_limit_ms: int

    @property
    def failed(self) -> bool:
        return any(server.blocker for server in self.servers) or any(obstacle.fatal for obstacle in self.files)
