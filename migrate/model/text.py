"""Writes values, paths and lists into sentences and commands, so that a user's text stays text."""

import json
import os
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Literal

from migrate.model.node import Json
from migrate.model.source import Source

PathMode = Literal["absolute", "portable", "relative"]  # How a path in a project is written.
QuotingShell = Literal["posix", "powershell"]  # The shell that printed commands are quoted for.


def json_text(data: Json, indent: int | None = None, *, ascii_only: bool = False) -> str:
    """JSON in which readable characters stay as they are and every other one is an escape."""
    text = json.dumps(data, ensure_ascii=ascii_only, indent=indent)
    return "\n".join(map(printable, text.split("\n")))


def printable(text: str) -> str:
    """One line with nothing in it that a terminal would act on, or hide."""
    if text.isprintable():
        return text
    return "".join(map(_escaped, text))


def _escaped(char: str) -> str:
    if char.isprintable():
        return char
    return json.dumps(char)[1:-1].replace("\x7f", "\\u007f")


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count} {noun}s"


def shown(path: Path, directory: Path | None = None) -> str:
    """A path as the user would type it from the directory, by default the current one."""
    directory = directory or Path.cwd()
    return path.as_posix().removeprefix(directory.as_posix().rstrip("/") + "/")


def shown_from_home(path: Path) -> str:
    """As `shown`, with `~` for the home directory."""
    if Path(shown(path)).is_relative_to(Path.home()):
        return f"~/{path.relative_to(Path.home()).as_posix()}"
    return shown(path)


def shown_line(source: Source, offset: int) -> str:
    return f"{shown(source.path)}:{source.position(offset)[0]}"


def typed(path: Path) -> str:
    """A path as one word of a shell command."""
    text = shown(path)
    if text.startswith("-"):
        text = f"./{text}"
    return shell_word(text)


def shell_word(text: str) -> str:
    """On Windows the shell may be cmd.exe, PowerShell or Git Bash, and only double quotes suit all three."""
    import shlex

    quoted = shlex.quote(text)
    fits_double_quotes = set(text).isdisjoint('"$`%!') and not text.endswith("\\")
    if os.name == "nt" and quoted != text and fits_double_quotes:
        return f'"{text}"'
    return quoted


def listed(names: Collection[str], most: int = 8) -> str:
    text = ", ".join(islice(names, most))
    if len(names) > most:
        text += f" and {len(names) - most} more"
    return text


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    matches = get_close_matches(word, list(known), n=1, cutoff=0.5)
    if not matches:
        return ""
    return f" Did you mean `{matches[0]}`?"
