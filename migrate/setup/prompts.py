"""The questions, on a terminal. Ctrl-C in any of them raises KeyboardInterrupt."""

from collections.abc import Sequence

import questionary

from migrate.report.terminal import safe


class Prompts:
    def pick(self, question: str, rows: Sequence[str], defaults: Sequence[bool]) -> list[bool]:
        choices = [questionary.Choice(safe(row), index, checked=defaults[index]) for index, row in enumerate(rows)]
        picked = questionary.checkbox(question, choices, instruction="(space picks, enter goes on)").unsafe_ask()
        return [index in picked for index in range(len(rows))]

    def confirm(self, question: str, default: bool = False) -> bool:
        # Were a bare `y` enough, the Enter that follows it would answer the next question.
        return bool(questionary.confirm(safe(question), default, auto_enter=False).unsafe_ask())

    def value(self, name: str, is_secret: bool) -> str:
        ask = questionary.password if is_secret else questionary.text
        return str(ask(f"{name}:", validate=_validate).unsafe_ask()).strip()


def _validate(text: str) -> bool | str:
    if "${" in text:
        return "Claude Code would expand `${`. Type the value itself."
    return text.strip().isprintable() or "This holds a line break or an invisible character."
