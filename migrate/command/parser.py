"""Reads a command line by the table of runners."""

import re
from collections.abc import Sequence

from migrate.command.launcher.wrappers import find_wrapper
from migrate.command.model import Boundary, Command, Option, Step, Word
from migrate.command.runners import ALIASES, NAMES, RUNNERS, OptionRole, Runner, TargetKind, roles_of
from migrate.model.node import Entry, KeyPath
from migrate.model.patterns import lazy
from migrate.model.run_cache import run_cache
from migrate.model.server import Server, argv_of

SOURCE_FILE = lazy(r"[^/\\]\.(?:[cm]?[jt]sx?|py[wz]?|rb|php|pl|sh|ps1|jar|dll|go|java|lua|exs)(?::\w+)?$")
_PROGRAM_SUFFIX = lazy(r"\.(?:exe|cmd|bat)$|(?:(?<=python)|(?<=^php)|(?<=^pypy))[\d.]+(?:\.exe)?$")
_VERSION = lazy(r"(?s)(?<=.)(?:@|==).*")
_NO_VALUE = ("switch", "members", "inline", "line", "unknown")
_NAMES_TARGET: dict[OptionRole, TargetKind] = {"script": "script", "module": "module", "code": "code", "line": "line"}
_RUNNING_VERBS = {"--", "exec", "run", "shell", "enter", "ssh"}
_MOST_STEPS = 16
_NO_ROW = Runner("nothing")


@run_cache()
def program_name(word: str) -> str:
    """`C:\\Tools\\NPX.cmd` is `npx`, and `python3.12` is `python`."""
    return _PROGRAM_SUFFIX.sub("", word.replace("\\", "/").rpartition("/")[2].lower())


def is_runner(word: str) -> bool:
    name = program_name(word)
    return name in RUNNERS or name in ALIASES


def without_version(package: str) -> str:
    return _VERSION.sub("", package)


def parse(argv: Sequence[str]) -> Command:
    return _parsed(tuple(argv))


@run_cache(8)  # The rules ask once for each argument, and `parse` takes longer the more there are.
def command_of(server: Server) -> Command:
    return parse(server.argv)


def is_set_by_script(entry: Entry, field: KeyPath, name: str) -> bool:
    """Whether this field is a script that gives the variable its value, as `D=/tmp; run ${D}` does.

    Nobody has to set such a variable: Claude Code leaves an unset `${D}` as it is, and the shell fills in its own.
    """
    args = entry.get("args")
    if field[:-1] != ("args",) or not isinstance(args, list):
        return False
    assignment = rf"(?:^|[\s;(])(?:{name}=(?![\"']?\$\{{{name}\}})|for {name} in )"
    return bool(re.search(assignment, str(args[int(field[-1])]))) and field in parse(argv_of(entry)).code_fields


@run_cache()  # Most rules ask about the same command line, and those for the whole project ask again.
def _parsed(argv: tuple[str, ...]) -> Command:
    wrapped = find_wrapper(list(argv))
    if not wrapped:
        return _CommandParser(argv, 0, _MOST_STEPS).command()
    command = _CommandParser(argv, wrapped.command, _MOST_STEPS).command()
    return command._replace(code=command.code | {wrapped.script})


class _CommandParser:
    """Reads `argv` from `start`, one runner after another. `at` is the position of the next word."""

    def __init__(self, argv: tuple[str, ...], start: int, most_steps: int) -> None:
        self.argv = argv
        self.start = start
        self.most_steps = most_steps
        self.at = start
        self.steps: list[Step] = []
        self.environment: list[Word] = []
        self.unknown: Word | None = None

    def command(self) -> Command:
        kind: TargetKind = "program"
        target = self._take()
        while target and (name := self._row_for(kind, target)):
            kind, target = self._step(name, target)
        code = self._code_positions(kind, target)
        boundary = self._boundary(kind)
        inner = self._inner(kind)
        if inner:
            code |= inner.code
        if kind in ("program", "package", "module", "script") and (inner or self._seems_to_run_another()):
            if self.steps and self.steps[-1].name == "go run":
                # `go run` takes all its files from one directory, so none may be rewritten alone.
                self._doubt(self.steps[-1].verb)
            else:
                self._doubt(target)
        if not target and kind != "project":
            kind = "nothing"
        return Command(
            argv=self.argv,
            start=self.start,
            steps=tuple(self.steps),
            kind=kind,
            target=target,
            rest=self.at,
            environment=tuple(self.environment),
            boundary=boundary,
            unknown=self.unknown,
            inner=inner,
            code=code,
        )

    def _code_positions(self, kind: TargetKind, target: Word | None) -> frozenset[int]:
        if kind == "line":
            return frozenset(range(self.steps[-1].verb.position + 1, len(self.argv)))
        if kind == "code" and target:
            return frozenset(range(target.position, self.at))
        return frozenset()

    def _boundary(self, kind: TargetKind) -> Boundary | None:
        if kind in ("code", "line"):
            return "remote" if self.steps[-1].runner.remote else "code"
        if kind == "container" or (kind == "nothing" and self.steps[-1].name.startswith("docker")):
            return "container"
        return None

    def _peek(self) -> str:
        if self.at >= len(self.argv):
            return ""
        return self.argv[self.at]

    def _take(self) -> Word | None:
        if self.at >= len(self.argv):
            return None
        self.at += 1
        return Word(self.argv[self.at - 1], self.at - 1)

    def _doubt(self, word: Word | None) -> None:
        """Notes where our knowledge of the command ends. The first such word counts."""
        self.unknown = self.unknown or word

    def _row_for(self, kind: TargetKind, target: Word) -> str | None:
        """A package or a module may be a runner too: `npx tsx`, `python -m uv`."""
        if kind == "program":
            name = program_name(target.text)
        elif kind in ("package", "module"):
            name = without_version(target.text)
        else:
            return None
        if name not in NAMES or " " in name:
            return None
        name = ALIASES.get(name, name)
        if len(self.steps) >= self.most_steps:
            self._doubt(target)
            return None
        if name in RUNNERS or f"{name} {self._peek()}" in NAMES:
            return name
        return None

    def _step(self, name: str, program: Word) -> tuple[TargetKind, Word | None]:
        options: list[Option] = []
        verb = program
        is_open = self._options(name, options)
        while is_open and (longer := f"{name} {self._peek()}") in NAMES:
            name = ALIASES.get(longer, longer)
            verb = self._take() or verb
            is_open = self._options(name, options)
        runner = RUNNERS.get(name, _NO_ROW)
        kind, target = self._target(name, runner, options, is_open)
        if kind == "nothing":
            self._doubt(target)
        elif kind == "task":
            runner = runner._replace(moves=True)
        elif kind == "script" and runner.runs == "task":
            runner = runner._replace(needs_project="no")
        self.steps.append(Step(name, runner, program, verb, tuple(options)))
        return kind, target

    def _target(
        self, name: str, runner: Runner, options: list[Option], is_open: bool
    ) -> tuple[TargetKind, Word | None]:
        if options and options[-1].role in _NAMES_TARGET:
            return _NAMES_TARGET[options[-1].role], options[-1].value or self._take()
        if runner.runs == "project":
            return "project", None
        self._own_operands(runner)
        target = self._take()
        if not target:
            return runner.runs, None
        if runner.permutes and is_open:
            self._options(name, options)
        if any(option.role == "inline" for option in options):
            return "code", target
        if name == "cmd" and self._is_cmd_line(target):
            return "line", target
        if runner.scripts and SOURCE_FILE.search(target.text):
            return "script", target
        return runner.runs, target

    def _own_operands(self, runner: Runner) -> None:
        """Reads what a runner takes before its target: the host of `ssh`, each `NAME=value` of `env`."""
        if runner.operands:
            self.at = min(self.at + runner.operands, len(self.argv))
            if self._peek() == "--":
                self.at += 1
        while runner.assigns and self.at + 1 < len(self.argv) and "=" in self.argv[self.at]:
            self.environment.append(Word(self.argv[self.at], self.at))
            self.at += 1

    def _is_cmd_line(self, target: Word) -> bool:
        """Whether `cmd /c` is given a line to interpret, and not just a program with its arguments."""
        rest = self.argv[self.at :]
        if not rest:
            return " " in target.text
        return any(word in ("&&", "&", "|", "||") for word in rest)

    def _options(self, name: str, options: list[Option]) -> bool:
        """Reads up to the next operand. False once no more options can follow."""
        runner = RUNNERS.get(name, _NO_ROW)
        roles = roles_of(name)
        while self.at < len(self.argv):
            word = self.argv[self.at]
            spelled = word.lower() if runner.windows else word
            if spelled not in roles and (not word.startswith("-") or word == "-"):
                return True
            self.at += 1
            if word == "--":
                return False
            flag, equals, _ = spelled.partition("=")
            if flag in roles or word.startswith("--") or not runner.clusters:
                value_start = len(flag) + 1 if equals else None
                options.append(self._option(flag, roles.get(flag, runner.others), value_start))
            else:
                self._letters(word, runner, roles, options)
            if options[-1].role in _NAMES_TARGET:
                return False
        return True

    def _letters(self, word: str, runner: Runner, roles: dict[str, OptionRole], options: list[Option]) -> None:
        """Reads a cluster such as `-itv./a:/a`."""
        for end, letter in enumerate(word[1:], 2):
            role = roles.get(f"-{letter}", runner.others)
            value_start = None
            if word[end : end + 1] == "=":
                value_start = end + 1
            elif role not in _NO_VALUE and end < len(word):
                value_start = end
            options.append(self._option(f"-{letter}", role, value_start))
            if value_start is not None or role in ("unknown", "line"):
                return

    def _option(self, flag: str, role: OptionRole, value_start: int | None) -> Option:
        position = self.at - 1
        word = self.argv[position]
        if role == "unknown":
            self._doubt(Word(word, position))
        if value_start is not None:
            return Option(flag, position, role, Word(word[value_start:], position, value_start))
        if role in _NO_VALUE or (role == "value" and self._peek().startswith("-")):
            return Option(flag, position, role)
        return Option(flag, position, role, self._take())

    def _inner(self, kind: TargetKind) -> Command | None:
        """The command that starts at the first of the remaining words that names a runner."""
        most_steps = self.most_steps - len(self.steps) - 1
        if kind != "line" and most_steps > 0:
            for position, word in enumerate(self.argv[self.at : -1], self.at):
                if is_runner(word) and ("/" not in word or "bin/" in word):
                    return _CommandParser(self.argv, position, most_steps).command()
        return None

    def _seems_to_run_another(self) -> bool:
        """Whether the target's arguments suggest that it runs another program."""
        return any(
            word in _RUNNING_VERBS or (SOURCE_FILE.search(word) and "config" not in word and "://" not in word)
            for word in self.argv[self.at :]
        )
