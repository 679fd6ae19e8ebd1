"""Finds the spans of a value that are secret."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from migrate.secrets.names import Expected, Hint, expected_under, hint_of, is_secret_name
from migrate.secrets.placeholders import placeholder_spans
from migrate.secrets.vocabulary import COMMON_VALUES

if TYPE_CHECKING:
    from migrate.secrets.values import Secret

# Words, short numbers and references between separators: nearly every flag, package, path and URL.
_PLAIN = re.compile(
    r"(?:[a-z]++://|@)?(?:(?:[A-Za-z][a-z]{0,10}+\d?|\d{1,5}+|\$\{\w++\})(?![^\W_])"
    r"|[-_./\\~+]|:(?=[\d.]++(?:/|$)|latest$)|@(?=\d\d?\b|latest$))*+"
)
# Where no name vouches for it: a flag, a short word, a path, a URL or a server's package.
_PLAIN_ANYWHERE = re.compile(
    r"--|-[a-zA-Z]$|~/|@\w++/|\.{0,2}/|https?://|\$\{|[a-z]{1,7}$|.{0,60}(?:\bmcp\b|\bserver\b|\.js$|\.py$)"
)
_SAMPLE = "q7Zp2mKd"  # Too short to be a secret by its look alone.
_MOST_PLACEHOLDERS = 10
_ONLY_A_REFERENCE = re.compile(r"(?:Bearer )?\$\{(?:env:|input:)?\w++\}|\d{1,3}")


def _is_plain(value: str, name: str) -> bool:
    """A cheap test that spares most values the real one, and most runs its loading."""
    if value in COMMON_VALUES and hint_of(name) < Hint.LOGIN:
        return True
    if _ONLY_A_REFERENCE.fullmatch(value):
        return True
    expected = expected_under(name)
    if expected == Expected.SECRET or not _PLAIN.fullmatch(value):
        return False
    is_keyed = len(name.lstrip("-")) > 1
    return expected != Expected.UNKNOWN or (not is_keyed and bool(_PLAIN_ANYWHERE.match(value)))


@lru_cache(maxsize=4096)
def findings_in(value: str, name: str = "") -> "tuple[Secret, ...]":
    """Every verdict, in order and apart. `name` is the key or flag that the value stands under."""
    if _is_plain(value, name):
        return ()
    from migrate.secrets.scanning import scan
    from migrate.secrets.unsure import unsure_parts

    secrets = apart(scan(value, name))
    return tuple(apart([*secrets, *unsure_parts(value, name, secrets)]))


def secrets_in(value: str, name: str = "") -> "list[Secret]":
    return [secret for secret in findings_in(value, name) if secret.verdict == "sure"]


def suspects_in(value: str, name: str = "") -> "list[Secret]":
    """What is masked in any text: the secrets, and what looks like one."""
    return [secret for secret in findings_in(value, name) if secret.verdict in ("sure", "likely")]


def private_in(value: str, name: str = "") -> "list[Secret]":
    """What is masked in an entry's value: all that is not plainly harmless."""
    return [secret for secret in findings_in(value, name) if secret.verdict != "variable"]


def awaited_secrets(value: str, name: str = "") -> list[tuple[int, int]]:
    """The placeholders that stand for a secret: they say so, or a value in their place would be one."""
    found = []
    for start, end in placeholder_spans(value)[:_MOST_PLACEHOLDERS]:
        filled = secrets_in(value[:start] + _SAMPLE + value[end:], name)
        says_so = is_secret_name(re.sub(r"(?i)\W*here\W*$", "", value[start:end]))
        if says_so or any(secret.start <= start < secret.end for secret in filled):
            found.append((start, end))
    return found


def apart(secrets: "Iterable[Secret]") -> "list[Secret]":
    """Spans that overlap become one, as sure as the surest of them."""
    from migrate.secrets.values import SUREST_FIRST

    found: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end, secret.name == "token")):
        if found and secret.start < found[-1].end:
            last = found[-1]
            verdict = min(last.verdict, secret.verdict, key=SUREST_FIRST.index)
            found[-1] = last._replace(end=max(last.end, secret.end), verdict=verdict)
        else:
            found.append(secret)
    return found
