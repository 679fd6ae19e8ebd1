"""What a rule is: a name, a function, and the traits by which commands treat it."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import Literal, NamedTuple

from migrate.model.finding import Problem
from migrate.rules.signs import ALWAYS

# What its function is given. `input` rules have none: a reader or a merge raises them where it meets them.
Target = Literal[
    "entry",  # (server, context)
    "outcome",  # (what the schema says of the repaired entry, the errors that other rules left)
    "name",  # (renaming)
    "file",  # (document, layout)
    "launcher",  # (a project's launcher files, whether an entry names one)
    "place",  # (servers in a file that is never loaded)
    "settings",  # (document, surroundings)
    "script",  # (script, budgets)
    "front matter",  # (source, root, holder)
    "step",  # (a workflow's step that runs the action)
    "workflow",  # (its root node, the steps that run the action)
    "input",
]
HostName = Literal["file", "subagent", "program", "workflow"]
# What an error of this rule means to `doctor`. It judges the `machine` ones itself, with the machine at hand.
Effect = Literal["not read", "will not start", "still works", "machine"]
# What has to be written out, rather than computed by a program, for a problem to hold.
Evidence = Literal["key", "field", "command"]
Check = Callable[..., Iterable[Problem]]

EVERYWHERE: tuple[HostName, ...] = ("file", "subagent", "program", "workflow")
# Where Claude Code's launch directory is the user's choice.
LAUNCHED: tuple[HostName, ...] = ("file", "subagent")


class Rule(NamedTuple):
    name: str
    on: Target
    module: str = ""  # Below `migrate`. It has a function of the rule's name, and is loaded when first needed.
    effect: Effect = "not read"
    hosts: tuple[HostName, ...] = EVERYWHERE
    evidence: Evidence = "field"
    shapes: bool = False  # While it stands, what the schema says of the entry is only its consequence.
    needs: int = ALWAYS  # The signs of which an entry has to show one.
    follows: str = ""  # A rule whose fix writes what this one then remarks on.

    @property
    def check(self) -> Check:
        return _function(self.module, self.name)


@cache
def _function(module: str, name: str) -> Check:
    return getattr(import_module(f"migrate.{module}"), name.replace("-", "_"))  # type: ignore[no-any-return]
