"""Hides secrets in what is printed."""

import re
from collections.abc import Sequence

from migrate.model.edit import TextEdit, spliced
from migrate.model.finding import label
from migrate.model.node import Json, KeyPath
from migrate.model.server import Server
from migrate.model.text import json_text
from migrate.secrets.detect import suspects_in
from migrate.secrets.entries import holdings

MASK = "********"
_MOST_QUOTED = 20


def masked(text: str, suffix: str = "") -> str:
    """The text may be any format, commented out or not even well formed. `suffix` is that of its file."""
    return masked_together([(text, suffix)])[0]


def masked_together(texts: Sequence[tuple[str, str]]) -> list[str]:
    """What is a secret in one text is hidden in all. Line breaks are kept."""
    from migrate.secrets.files import secret_spans

    return [
        spliced(text, (TextEdit(start, end, re.sub(r"[^\r\n]+", MASK, text[start:end])) for start, end in spans))
        for (text, _), spans in zip(texts, secret_spans(texts), strict=True)
    ]


def masked_field(field: KeyPath, value: Json) -> str:
    """As JSON. It is masked under its keys, which may be all that marks it as a secret."""
    opening = "".join(f"{{{json_text(key)}: " for key in field)
    text = masked(opening + json_text(value))
    return text.split('": ', len(field))[-1]


def masked_message(text: str) -> str:
    """For our own sentences, where a word after `TOKEN:` or `--key` is prose."""
    return re.sub(
        r"[^\s`]{6,}",
        lambda word: spliced(word[0], (TextEdit(secret.start, secret.end, MASK) for secret in suspects_in(word[0]))),
        text,
    )


def masked_quotations(message: str, server: Server, field: KeyPath) -> str:
    """A sentence about a field may quote a part of it, without the name that makes it a secret."""
    holding = holdings(server).get(field)
    if not holding or not (secrets := holding.judged("sure", "likely", "unsure")[:_MOST_QUOTED]):
        return message
    values = [holding.text[secret.start : secret.end] for secret in secrets]

    def hidden(quotation: str) -> str:
        core = quotation.strip("${}%")  # A rule may quote `$WORD` as it would rewrite it.
        if len(core) > 2 and any(core in value for value in values):
            return MASK
        for value in values:
            quotation = quotation.replace(value, MASK)
        return quotation

    parts = message.split("`")
    return "`".join(hidden(part) if at % 2 and part != label(field) else part for at, part in enumerate(parts))
