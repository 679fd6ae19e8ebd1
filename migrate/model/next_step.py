"""What a user is advised to do next, and the command that does it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.model.text import shell_word

OptionValue = bool | int | str | Path | Sequence[str] | None


class NextStep(NamedTuple):
    """`NextStep("To see why, run", "migrate doctor")` reads "To see why, run: migrate doctor".

    On a terminal the command gets a line of its own, so that it can be copied.
    """

    text: str
    command: str

    def __str__(self) -> str:
        return f"{self.text}: {self.command}"


class CommitNote(str):
    """Says which files to commit together. `setup` leaves it out when it lists all such files itself."""


Message = str | NextStep


def prefixed(prefix: str, message: Message) -> Message:
    if isinstance(message, NextStep):
        return message._replace(text=prefix + message.text)
    return prefix + message


class CommandLine(NamedTuple):
    """One of our commands, so that advice can repeat a run with other options. `str()` quotes it for a shell.

    An option goes by its flag without the leading dashes, with `_` for `-`. True is a flag with no value, a list
    repeats the flag, and None or False leaves it out.
    """

    name: str
    arguments: Sequence[str] = ()
    options: Mapping[str, OptionValue] = {}

    def with_options(self, **changes: OptionValue) -> "CommandLine":
        """The changed options go last, in the order given."""
        kept = {name: value for name, value in self.options.items() if name not in changes}
        return self._replace(options=kept | changes)

    def __str__(self) -> str:
        flags = []
        for name, value in self.options.items():
            flags += _option_words(name, value)
        if any(argument.startswith("-") and argument != "-" for argument in self.arguments):
            words = [*flags, "--", *self.arguments]
        else:
            words = [*self.arguments, *flags]
        return " ".join(["migrate", self.name, *map(shell_word, words)])


def _option_words(name: str, value: OptionValue) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if not value:
        return []
    if value is True:
        return [flag]
    if isinstance(value, str | int | Path):
        return [flag, str(value)]
    return [f"{flag}={item}" for item in value]
