"""One `check`, `fix` or `convert`: what was asked for, and what it has gathered."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from migrate.command.launcher.launch import LauncherMode
from migrate.lint.loop import Offer
from migrate.model.edit import FileEdit
from migrate.model.finding import Restriction, Variable
from migrate.model.text import PathMode
from migrate.rules.registry import rule_names
from migrate.workspace.choices import Choices, choices_for
from migrate.workspace.workspace import Workspace

if TYPE_CHECKING:
    from migrate.lint.settings import Controls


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
        self.workspace = workspace
        self.root = workspace.root
        self.files = workspace.files
        self.options = options
        self.choices = choices_for(workspace.root, rule_names) if choices is None else choices
        self.named = named
        self.paths: list[Path] = []  # What to inspect. A file may add another that it leads to.
        self.variables: dict[str, Variable] = {}
        self.shared_values: set[str] = set()  # Unsure values that the user lets into a shared file.
        self.needless_variables: set[str] = set()  # What shared values would have been called.
        self.notes: dict[str, None] = {}
        self.has_withheld = False  # Whether the selection has kept a fix from being made.

    def analysing(self) -> "Run":
        """A run over the same files, as they now stand, that writes nothing."""
        run = Run(self.workspace, self.options._replace(fixing=False), self.named, self.choices)
        run.paths = self.paths
        return run

    def wants(self, rule: str, server: str | None = None) -> bool:
        """Whether the rule is reported, and its fix written."""
        if rule in self.options.ignore:
            return False
        return rule in self.options.select if self.options.select else not self.choices.ignores(rule, server)

    def path_mode(self, is_shared: bool) -> PathMode | None:
        """The team's choice is for the files that it shares."""
        return self.options.paths or (self.choices.paths if is_shared else None) or self.options.default_paths

    def accepts(self, offer: Offer) -> bool:
        """Whether later rules see this fix as made. A run that writes nothing assumes it, whatever is selected."""
        fix = offer.problem.fix
        if not fix:
            return False
        is_safe = fix.safe or (fix.asks and self.options.asks_for_values)
        if not (is_safe or self.options.unsafe or offer.rule in self.options.unsafe_rules):
            return False
        is_withheld = self.options.fixing and not self.wants(offer.rule, offer.problem.server)
        self.has_withheld |= is_withheld
        return not is_withheld

    def makes(self, offer: Offer) -> bool:
        return self.options.fixing and self.accepts(offer)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def include(self, path: Path) -> None:
        if path not in self.paths:
            self.paths.append(path)

    def carry(self, made: Iterable[Offer]) -> None:
        """Drafts all that comes with these fixes, outside the text that they changed."""
        restrictions: dict[Controls, list[Restriction]] = {}
        file_edits: list[FileEdit] = []
        for offer in made:
            fix, controls = offer.problem.fix, offer.controls
            assert fix
            self.variables.update((variable.name, variable) for variable in fix.variables)
            self.notes.update(dict.fromkeys(fix.notes))
            file_edits += fix.files
            if controls and fix.renamed:
                controls.follow(*fix.renamed)
            if controls and fix.restrictions:
                restrictions.setdefault(controls, []).extend(fix.restrictions)
        for controls, listed in restrictions.items():
            controls.restrict(listed)
        for edit in file_edits:
            self.files.change(edit)
