"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from migrate.model.text import printable, suggestion
from migrate.rules.registry import rule_names


def known(word: str, names: list[str], kind: str, listing: str) -> str:
    if word.lower() not in names:
        from textwrap import fill

        problem = printable(f"There is no {kind} `{word}`.{suggestion(word.lower(), names)}")
        raise typer.BadParameter(f"{problem}\n{fill(listing, 78, break_on_hyphens=False)}")
    return word.lower()


def known_rule(word: str) -> str:
    return known(word, rule_names(), "rule", "`migrate explain` lists them all.")


def rules(words: Iterable[str] | None) -> frozenset[str]:
    return frozenset(known_rule(name.strip()) for word in words or () for name in word.split(","))


def complete_rule(incomplete: str) -> list[str]:
    return [name for name in rule_names() if name.startswith(incomplete)]


Paths = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[PATH]...", help="Files or folders. Default: the whole project.", readable=False),
]
Select = Annotated[
    list[str] | None,
    typer.Option(metavar="RULE", help="Only this rule. May be repeated.", autocompletion=complete_rule),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="RULE", help="Skip this rule. May be repeated.", autocompletion=complete_rule),
]
Write = Annotated[bool, typer.Option("--write", help="Make the changes. Without it, nothing is written.")]
Unsafe = Annotated[bool, typer.Option("--unsafe", help="Also make the fixes that guess at what was meant.")]
TextOrJson = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
PATH_MODES = "absolute fits this machine, portable works in any clone, relative only from the root."
Launcher = Annotated[
    Literal["inline", "file"] | None,
    typer.Option(help="For cwd, envFile and the root: file works on every system, inline writes no launcher file."),
]
