"""A command line, read once: what runs what, with which options, and where our knowledge of it ends."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from migrate.command.runners import OptionRole, Runner, TargetKind
from migrate.model.node import KeyPath
from migrate.model.server import argv_field

Boundary = Literal["container", "remote", "code"]
# NamedTuple compiles an annotation that is in quotes, and a process's first `compile` takes a millisecond.
if TYPE_CHECKING:
    _InnerCommand: TypeAlias = "Command | None"
else:
    _InnerCommand = object


class Word(NamedTuple):
    """`argv[position][start:]`."""

    text: str
    position: int
    start: int = 0

    @property
    def field(self) -> KeyPath:
        return argv_field(self.position)


class Option(NamedTuple):
    """`-itv./a:/a` is three of them, at one position."""

    flag: str
    position: int
    role: OptionRole
    value: Word | None = None


class Step(NamedTuple):
    """A program that we know, and the words that it keeps for itself."""

    name: str  # Its row in the table: `uv run`.
    runner: Runner
    program: Word
    verb: Word  # The last word of its name.
    options: tuple[Option, ...]

    def given(self, *flags: str) -> list[Option]:
        return [option for option in self.options if option.flag in flags]

    def values(self, *roles: OptionRole) -> list[Word]:
        return [option.value for option in self.options if option.role in roles and option.value]

    @property
    def moves(self) -> bool:
        """Whether what it runs starts in a directory that the command line does not spell out."""
        return self.runner.moves or any(option.role in ("member", "members") for option in self.options)


class Command(NamedTuple):
    """`env A=1 uv run python -m demo -v` has the steps `env`, `uv run` and `python`, and runs the module `demo`."""

    argv: tuple[str, ...]
    start: int = 0  # Past our own launcher, or where an inner command begins.
    steps: tuple[Step, ...] = ()
    kind: TargetKind = "nothing"
    target: Word | None = None
    rest: int = 0  # Where the target's arguments begin.
    environment: tuple[Word, ...] = ()  # Each `NAME=value` that a step sets.
    boundary: Boundary | None = None  # What the target and its arguments are handed to.
    unknown: Word | None = None  # A runner, verb or option that we do not know. What follows it is read by guess.
    inner: _InnerCommand = None  # What runs in the container, or seems to run behind an unknown runner.
    code: frozenset[int] = frozenset()  # The positions that a shell or an interpreter reads, inner ones included.

    @property
    def runner(self) -> Step | None:
        """The step that starts the target. Those before it are prefixes."""
        return self.steps[-1] if self.steps else None

    @property
    def container(self) -> Step | None:
        return self.runner if self.boundary == "container" else None

    @property
    def runs_elsewhere(self) -> bool:
        return self.boundary in ("container", "remote")

    @property
    def arguments(self) -> list[Word]:
        return [Word(text, position) for position, text in enumerate(self.argv[self.rest :], self.rest)]

    @property
    def programs(self) -> list[Word]:
        """Each word that is started as a program of this machine."""
        programs = [step.program for step in self.steps]
        if self.target and self.kind == "program":
            programs.append(self.target)
        return programs

    @property
    def directories(self) -> list[Word]:
        """The directories that the steps change to, each from the one before."""
        return [word for step in self.steps for word in step.values("directory")]

    @property
    def code_fields(self) -> set[KeyPath]:
        return set(map(argv_field, self.code))

    def step(self, *names: str) -> Step | None:
        """The first step of one of these programs, whatever its verb."""
        return next((step for step in self.steps if step.name.partition(" ")[0] in names), None)

    def options(self, *roles: OptionRole) -> Iterator[Option]:
        return (option for step in self.steps for option in step.options if option.role in roles)

    def flag_before(self, position: int) -> str:
        """The option that a word may be the value of."""
        if position <= 1 or position == self.rest:
            return ""
        previous = self.argv[position - 1]
        is_flag = previous.startswith("-") and "=" not in previous and previous != "--"
        if is_flag and not self.argv[position].startswith("--"):
            return previous
        return ""

    def knows(self, position: int) -> bool:
        return self.unknown is None or position <= self.unknown.position
