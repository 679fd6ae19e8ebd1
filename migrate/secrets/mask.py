"""Hides secrets in what is printed."""

import re
from collections.abc import Mapping, Sequence

from migrate.model.edit import TextEdit, spliced
from migrate.model.finding import label
from migrate.model.node import Json, KeyPath
from migrate.model.patterns import lazy
from migrate.model.text import json_text
from migrate.secrets.detect import FieldSecrets, suspects_in
from migrate.secrets.values import Secret

MASK = "********"
_MOST_QUOTED = 20
_LONG_WORD = lazy(r"[^\s`]{6,}")
_WORD_OF_PROSE = lazy(r"""["(]?[A-Za-z][a-z]{,11}[")]?[.,:;]?""")


def masked(text: str, suffix: str = "") -> str:
    """The text may be any format, commented out or not even well formed. `suffix` is that of its file."""
    return masked_together([(text, suffix)])[0]


def masked_together(texts: Sequence[tuple[str, str]]) -> list[str]:
    """What is a secret in one text is hidden in all."""
    from migrate.secrets.files import secrets_in_files

    return [_hidden(text, secrets) for (text, _), secrets in zip(texts, secrets_in_files(texts), strict=True)]


def _hidden(text: str, secrets: list[Secret]) -> str:
    """Line breaks are kept."""
    edits = (TextEdit(start, end, re.sub(r"[^\r\n]+", MASK, text[start:end])) for start, end, _, _ in secrets)
    return spliced(text, edits)


def masked_field(field: KeyPath, value: Json) -> str:
    """The value as JSON. It is masked under its keys, which may be all that marks it as a secret."""
    opening = "".join(f"{{{json_text(key)}: " for key in field)
    text = masked(opening + json_text(value))
    return text.split('": ', len(field))[-1]


def masked_message(text: str) -> str:
    """Masks one of our own sentences word by word, as there a word after `TOKEN:` or `--key` is prose."""
    return _LONG_WORD.sub(lambda word: _masked_word(word[0]), text)


def _masked_word(word: str) -> str:
    if _WORD_OF_PROSE.fullmatch(word):  # Never a secret by its look, so the scanner need not load.
        return word
    field, dot, key = word.partition(".")
    if field in ("env", "headers") and suspects_in(key):  # A secret that was pasted where its name belongs.
        return field + dot + _hidden(key, suspects_in(key))
    return _hidden(word, suspects_in(word))


def masked_quotations(message: str, held: Mapping[KeyPath, FieldSecrets], field: KeyPath) -> str:
    """A sentence about a field may quote a part of it, without the name that makes it a secret."""
    found = held.get(field)
    if not found:
        return message
    secrets = found.judged("sure", "likely", "unsure")[:_MOST_QUOTED]
    values = [found.text[secret.start : secret.end] for secret in secrets]
    parts = message.split("`")
    for index in range(1, len(parts), 2):
        if parts[index] != label(field):
            parts[index] = _masked_quotation(parts[index], values)
    return "`".join(parts)


def _masked_quotation(quotation: str, values: list[str]) -> str:
    core = quotation.strip("${}%")  # A rule may quote `$WORD` as it would rewrite it.
    if len(core) > 2 and any(core in value for value in values):
        return MASK
    for value in values:
        quotation = quotation.replace(value, MASK)
    return quotation
