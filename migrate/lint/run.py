"""One `check`, `fix` or `convert`: what was asked for, and what it has gathered."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from migrate.claude.places import PROJECT_FILE, is_state_file
from migrate.command.launcher.file import PROJECT_STEM, LauncherFile, LauncherState, home_stem, launcher_state
from migrate.command.launcher.launch import LauncherMode
from migrate.model.finding import Problem, Variable, fixes_of
from migrate.model.next_step import Message
from migrate.model.source import InputError, Source
from migrate.model.text import PathMode
from migrate.rules.registry import rule_names
from migrate.workspace.choices import Choices, choices_for
from migrate.workspace.workspace import Workspace


class Options(NamedTuple):
    select: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    fixing: bool = False
    unsafe: bool = False
    paths: PathMode | None = None
    launcher: LauncherMode | None = None
    default_paths: PathMode | None = None  # Where neither the flag nor the team has chosen.
    asks_for_values: bool = False  # The user will be asked for each variable that has none.
    unsafe_rules: frozenset[str] = frozenset()  # Their unsafe fixes are made too.


class Run:
    def __init__(
        self, workspace: Workspace, options: Options, named: bool = False, choices: Choices | None = None
    ) -> None:
        if choices is None:
            choices = choices_for(workspace.root, rule_names)
        self.workspace = workspace
        self.root = workspace.root
        self.files = workspace.files
        self.options = options
        self.choices = choices
        self.named = named  # The user gave the paths.
        self.paths: list[Path] = []  # What to inspect. A file may add another that it leads to.
        self.variables: dict[str, Variable] = {}
        self.shared_values: set[str] = set()  # Unsure values that the user lets into a shared file.
        self.needless_variables: set[str] = set()  # What shared values would have been called.
        self.notes: dict[Message, None] = {}
        self.has_withheld = False  # Whether the selection has kept a fix from being made.

    def without_fixing(self) -> "Run":
        """A run over the same files, as they now stand, that writes nothing."""
        run = Run(self.workspace, self.options._replace(fixing=False), self.named, self.choices)
        run.paths = self.paths
        return run

    def wants(self, rule: str, server: str | None = None) -> bool:
        """Whether the rule is reported, and its fix written."""
        if rule in self.options.ignore:
            return False
        if self.options.select:
            return rule in self.options.select
        return not self.choices.ignores(rule, server)

    def path_mode(self, is_shared: bool) -> PathMode | None:
        """The team's choice is for the files that it shares."""
        if is_shared:
            return self.options.paths or self.choices.paths or self.options.default_paths
        return self.options.paths or self.options.default_paths

    def accepts(self, problem: Problem) -> bool:
        """Whether later rules see this fix as made. A run that writes nothing assumes it, whatever is selected."""
        fix = problem.fix
        if not fix:
            return False
        is_safe = fix.safe or (fix.asks and self.options.asks_for_values)
        if not (is_safe or self.options.unsafe or problem.rule in self.options.unsafe_rules):
            return False
        if self.options.fixing and not self.wants(problem.rule, problem.server):
            self.has_withheld = True
            return False
        return True

    def makes(self, problem: Problem) -> bool:
        """Whether the fix is written."""
        return self.options.fixing and self.accepts(problem)

    def note(self, message: Message) -> None:
        self.notes[message] = None

    def include(self, path: Path) -> None:
        if path not in self.paths:
            self.paths.append(path)

    def carry(self, fixed: Iterable[Problem]) -> None:
        """Takes on the variables, notes and other files that come with these problems' fixes."""
        for fix in fixes_of(fixed):
            for variable in fix.variables:
                self.variables[variable.name] = variable
            for note in fix.notes:
                self.note(note)
            for edit in fix.files:
                self.files.change(edit)

    def read_if_marked(self, path: Path, *markers: bytes) -> Source | None:
        """The file, if it has each of these patterns. Whatever is wrong with any other file is none of our business."""
        try:
            content = self.files.content(path).replace(b"\r", b"\n")
        except InputError:
            return None
        if all(re.search(marker, content) for marker in markers):
            return self.files.read(path)
        return None


def launcher_beside(run: Run, config: Path) -> LauncherFile | None:
    """An entry finds a project's launcher through the .mcp.json that holds it, so other files cannot use that."""

    def read(path: Path) -> LauncherState:
        if not run.files.exists(path):
            return "missing"
        try:
            return launcher_state(run.files.read(path).text, path.suffix)
        except InputError:
            return "foreign"

    if config.name == PROJECT_FILE:
        mode = run.options.launcher or run.choices.launcher
        return LauncherFile(config.with_name(PROJECT_STEM), mode == "file", mode == "inline", read)
    if is_state_file(config):
        return LauncherFile(home_stem(run.workspace.machine), False, run.options.launcher == "inline", read)
    return None
