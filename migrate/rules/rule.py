"""The three kinds of rule. Each is a name, a function that yields problems, and the traits that commands go by."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from migrate.model.finding import Problem
from migrate.model.node import Document
from migrate.model.server import Server
from migrate.rules.context import Context, Layout, ProjectContext

# The formats of the files that hold servers. `config` is JSON, and `program` is code that uses the Agent SDK.
FormatName = Literal["config", "subagent", "program", "workflow"]
ALL_FORMATS: tuple[FormatName, ...] = get_args(FormatName)

DocumentKind = Literal[
    "config",  # A whole JSON file.
    "inline config",  # The JSON inside a workflow's input.
    "program servers",  # The config that a program hands to the Agent SDK.
    "subagent servers",  # The keys of a subagent's front matter that Claude Code takes for names.
    "front matter",
    "workflow",
    "names",  # The servers that are loaded together, as one object.
]

# What the path is that a project rule is given. With `root`, the rule is called once for the whole run.
PathKind = Literal["config", "settings", "never loaded", "workflow", "root"]

# What a rule's error means to `doctor`: Claude Code does not read the entry as meant, the server will not start, or it
# still works. `doctor` leaves out a `machine` rule, and looks at the machine itself.
Effect = Literal["not read", "will not start", "still works", "machine"]
# In Agent SDK code, a program may compute part of an entry. A problem holds there only if its evidence is written out:
# the `key` alone, as for `cwd`; the `field`'s value; or the whole `command`, as for a flag of docker.
Evidence = Literal["key", "field", "command"]


class EntryRule(NamedTuple):
    """Judges one server's entry. Its fixes are edits of the entry, by key path."""

    name: str
    check: Callable[[Server, Context], Iterable[Problem]]
    effect: Effect = "not read"
    formats: tuple[FormatName, ...] = ALL_FORMATS
    # For a format in which a problem is different: the problem as it holds there, or None if it does not arise.
    exceptions: Mapping[FormatName, Callable[[Problem, Server], Problem | None]] = {}
    evidence: Evidence = "field"
    shapes: bool = False  # The schema's complaints would only repeat this problem, as with a missing `type`.
    halts: bool = False  # While its error stands, only those later rules run whose effect is "still works".
    restricts: bool = False  # The problem is a field that was meant to keep the server, or some tools, off.
    # A rule whose fix writes what this one finds: `${workspaceFolder}/x` may become the relative path `./x`.
    # `check` then reports only the first of the two.
    follows: str = ""


class DocumentRule(NamedTuple):
    """Judges one parsed document. Its fixes are rewrites of the document's text."""

    name: str
    check: Callable[[Document, Layout], Iterable[Problem]]
    kinds: tuple[DocumentKind, ...]
    effect: Effect = "not read"
    exceptions: Mapping[DocumentKind, Callable[[Problem, Document], Problem]] = {}


class ProjectRule(NamedTuple):
    """Judges a file by what other files hold. Its fixes may change any of them."""

    name: str
    check: Callable[[Path, ProjectContext], Iterable[Problem]]
    kind: PathKind
    effect: Effect = "not read"


class RaisedRule(NamedTuple):
    """A name with no function. A reader, a merge or `sync` raises the finding where it meets the fault."""

    name: str
    effect: Effect = "not read"


Rule = EntryRule | DocumentRule | ProjectRule | RaisedRule
