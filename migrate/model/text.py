"""Writes text so that it stays text."""

import json
import os
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path
from typing import Literal

from migrate.model.node import Json
from migrate.model.source import Source

PathMode = Literal["absolute", "portable", "relative"]  # How a path in a project is written.


def json_text(data: Json, indent: int | None = None, *, ascii_only: bool = False) -> str:
    """JSON in which readable characters stay as they are and every other one is an escape."""
    text = json.dumps(data, ensure_ascii=ascii_only, indent=indent)
    return "\n".join(map(printable, text.split("\n")))


def printable(text: str) -> str:
    """One line with nothing in it that a terminal would act on, or hide."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1].replace("\x7f", "\\u007f") for char in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def shown(path: Path) -> str:
    """A path as the user would type it from here."""
    return path.as_posix().removeprefix(Path.cwd().as_posix().rstrip("/") + "/")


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
    return shell_word(f"./{text}" if text.startswith("-") else text)


def shell_word(text: str) -> str:
    """On Windows the shell may be cmd.exe, PowerShell or Git Bash, and only double quotes suit all three."""
    import shlex

    if os.name != "nt" or (quoted := shlex.quote(text)) == text:
        return shlex.quote(text)
    return f'"{text}"' if set(text).isdisjoint('"$`%!') and not text.endswith("\\") else quoted


def listed(names: Collection[str], most: int = 8) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(islice(names, most)) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    return "".join(f" Did you mean `{match}`?" for match in get_close_matches(word, list(known), 1, 0.5))
