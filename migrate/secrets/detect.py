"""Finds the secrets in a value, and in each field of a server's entry."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from migrate.model.node import Entry, KeyPath, as_dict, leaves
from migrate.model.patterns import lazy
from migrate.model.run_cache import run_cache
from migrate.model.server import Server
from migrate.secrets.names import Expected, Hint, argument_names, expected_under, hint_of, is_keyed, is_secret_name
from migrate.secrets.randomness import is_wordy
from migrate.secrets.values import Secret, Verdict, apart, placeholder_spans
from migrate.secrets.vocabulary import COMMON_VALUES

# The name of a variable. A token that was pasted in its place has a longer run of letters and digits.
_NAME = r"(?:[^\W_]{0,15}+_)*+[^\W_]{1,15}+"
_ORDINARY_NAME = lazy(_NAME)
# Words, short numbers and references between separators: nearly every flag, package, path and URL.
_PLAIN = lazy(
    r"(?:[a-z]++://|@)?(?:(?:[A-Za-z][a-z]{0,10}+\d?|\d{1,5}+|\$\{" + _NAME + r"\})(?![^\W_])"
    r"|[-_./\\~+]|:(?=[\d.]++(?:/|$)|latest$)|@(?=\d\d?\b|latest$))*+"
)
# Where no name vouches for it: a flag, a short word, a path, a URL or a server's package.
_PLAIN_ANYWHERE = lazy(
    r"--|-[a-zA-Z]$|~/|@\w++/|\.{0,2}/|https?://|\$\{|[a-z]{1,7}$|.{0,60}(?:\bmcp\b|\bserver\b|\.js$|\.py$)"
)
_SAMPLE = "q7Zp2mKd"  # Too short to be a secret by its look alone.
_MOST_PLACES = 10  # Of placeholders or references in one value. It keeps the time linear.
# As Claude Code, another client, a bridge or a shell would fill it in.
_ANY_REFERENCE = lazy(r"\$\{(?:env:)?(\w++)(?::-[^{}]*+)?\}|\$(?:env:)?(\w++)|%(\w++)%")
_ONLY_A_REFERENCE = lazy(r"(?:Bearer )?\$\{(?:env:|input:)?" + _NAME + r"\}|\d{1,3}")

# Limits on the secrets that are looked for again.
_SHORTEST = 6
# These keep the time linear. A longer secret is found by its own look.
_LONGEST = 512
_MOST_LENGTHS = 16  # Of secrets that begin alike.

_VALUE_FIELDS = ("args", "env", "url", "headers", "headersHelper")


def _is_plain(value: str, name: str) -> bool:
    """A cheap test that spares most values the scanner, and many runs its loading."""
    if value in COMMON_VALUES and hint_of(name) < Hint.LOGIN:
        return True
    if _ONLY_A_REFERENCE.fullmatch(value):
        return True
    expected = expected_under(name)
    if expected == Expected.SECRET or not _PLAIN.fullmatch(value):
        return False
    if expected != Expected.UNKNOWN:
        return True
    return not is_keyed(name) and bool(_PLAIN_ANYWHERE.match(value))


@run_cache()  # The rules, the diff and the summary each ask about every value.
def findings_in(value: str, name: str = "") -> tuple[Secret, ...]:
    """Every verdict, in order and apart. `name` is the key or flag that the value stands under."""
    if _is_plain(value, name):
        return ()
    from migrate.secrets.scanner import scan
    from migrate.secrets.unsure import unsure_parts

    secrets = apart(scan(value, name))
    found = apart([*secrets, *unsure_parts(value, name, secrets)])
    if found and "\n" in value[found[-1].start : found[-1].end] and value[found[-1].end :].isspace():
        found[-1] = found[-1]._replace(end=len(value))  # A key of several lines does not load without its last newline.
    return tuple(found)


def secrets_in(value: str, name: str = "") -> list[Secret]:
    return [secret for secret in findings_in(value, name) if secret.verdict == "sure"]


def suspects_in(value: str, name: str = "") -> list[Secret]:
    """What is masked in any text: the secrets, and what looks like one."""
    return [secret for secret in findings_in(value, name) if secret.verdict in ("sure", "likely")]


def private_in(value: str, name: str = "") -> list[Secret]:
    """What is masked in an entry's value: all that is not plainly harmless."""
    return [secret for secret in findings_in(value, name) if secret.verdict != "variable"]


def is_secret_key(key: str) -> bool:
    """Whether a secret stands in the name of a variable or a header, as in `"Authorization: Bearer abc": ""`."""
    if _ORDINARY_NAME.fullmatch(key.replace("-", "_")):
        return False
    from migrate.secrets.scanner import is_pasted_token

    return is_pasted_token(key) or bool(secrets_in(key))


def _is_place_of_secret(value: str, name: str, start: int, end: int) -> bool:
    """Whether any password that stood in this span of the value would be known as one."""
    filled = secrets_in(value[:start] + _SAMPLE + value[end:], name)
    return any(secret.start <= start < secret.end for secret in filled)


def awaited_secrets(value: str, name: str = "") -> list[tuple[int, int]]:
    """The placeholders that stand for a secret: they say so, or a value in their place would be one."""
    found = []
    for start, end in placeholder_spans(value)[:_MOST_PLACES]:
        says_so = is_secret_name(re.sub(r"(?i)(?<!\W)\W*+here\W*+$", "", value[start:end]))
        if says_so or _is_place_of_secret(value, name, start, end):
            found.append((start, end))
    return found


def secret_references(value: str, name: str, variables: Container[str]) -> Iterator[tuple[str, int, int]]:
    """Each reference to one of `variables` that stands in a secret's place, as in `X-Api-Key:${K}`, with its span."""
    if "$" not in value and "%" not in value:
        return
    references = [found for found in _ANY_REFERENCE.finditer(value) if found[found.lastindex or 0] in variables]
    for found in references[:_MOST_PLACES]:
        if _is_place_of_secret(value, name, *found.span()):
            yield found[found.lastindex or 0], *found.span()


class KnownSecrets:
    """Finds again, in one pass over a text, values that are known to be secret.

    A password such as `postgres` is left out: it is a word elsewhere, and masking it there would give it away.
    """

    def __init__(self, names: dict[str, str]) -> None:
        """`names` has the name of each value."""
        self._names = {value: name for value, name in names.items() if _SHORTEST <= len(value) <= _LONGEST}
        self._lengths: dict[str, set[int]] = {}  # Of the values, by how they begin.
        for value in self._names:
            if not is_wordy(value):
                lengths = self._lengths.setdefault(value[:_SHORTEST], set())
                if len(lengths) < _MOST_LENGTHS:
                    lengths.add(len(value))

    def found_in(self, text: str) -> Iterator[Secret]:
        if not self._lengths:
            return
        done = 0
        for start in range(len(text) - _SHORTEST + 1):
            lengths = self._lengths.get(text[start : start + _SHORTEST])
            if not lengths or start < done:
                continue
            for length in sorted(lengths, reverse=True):
                end = start + length
                if end <= len(text) and text[start:end] in self._names:
                    yield Secret(start, end, self._names[text[start:end]])
                    done = end
                    break


class FieldSecrets(NamedTuple):
    text: str
    secrets: list[Secret]

    def judged(self, *verdicts: Verdict) -> list[Secret]:
        return [secret for secret in self.secrets if secret.verdict in verdicts]


@run_cache(2)
def server_secrets(server: Server) -> dict[KeyPath, FieldSecrets]:
    return entry_secrets(server.entry)


def _named_texts(entry: Entry) -> Iterator[tuple[KeyPath, str, str]]:
    """Each string of the entry: its field, its text, and the key or flag that it stands under."""
    args = entry.get("args")
    flags = []
    if isinstance(args, list):
        flags = argument_names([str(entry.get("command")), *map(str, args)])
    for field, text in leaves(entry):
        if not isinstance(text, str):
            continue
        key = field[-1]
        if field == ("env", "PWD"):
            yield field, text, "directory"
        elif isinstance(key, str):
            yield field, text, key
        elif field[:-1] == ("args",):
            yield field, text, flags[key + 1]
        else:
            yield field, text, str(field[-2])


def field_names(entry: Entry) -> dict[KeyPath, str]:
    """The key or flag that each value of the entry stands under."""
    return {field: name for field, _, name in _named_texts(entry)}


def _secrets_by_use(entry: Entry, texts: list[tuple[KeyPath, str, str]]) -> dict[KeyPath, list[Secret]]:
    """The values in `env` that are secret because of where the entry refers to them."""
    env = {}
    for key, value in as_dict(entry.get("env")).items():
        if isinstance(value, str) and len(value) <= _LONGEST and "${" not in value:
            env[key] = value
    found: dict[KeyPath, list[Secret]] = {}
    if not env:
        return found
    for _, text, name in texts:
        for variable, start, end in secret_references(text, name, env):
            value = env[variable]
            for secret in secrets_in(text[:start] + value + text[end:], name):
                part = Secret(max(secret.start - start, 0), min(secret.end - start, len(value)), variable)
                if part.start < part.end:
                    found.setdefault(("env", variable), []).append(part)
    return found


def entry_secrets(entry: Entry) -> dict[KeyPath, FieldSecrets]:
    """A secret that its name gives away in one field is found in the others too."""
    texts = list(_named_texts(entry))
    by_use = _secrets_by_use(entry, texts)
    fields = {}
    sure = {}
    for field, text, name in texts:
        secrets = [*findings_in(text, name), *by_use.get(field, ())]
        if not secrets:
            continue
        takes_values = field[0] in _VALUE_FIELDS or (field == ("command",) and " " in text)
        if not takes_values:  # A program's name, a transport or a description holds no secret that nothing gives away.
            secrets = [secret for secret in secrets if secret.verdict != "unsure"]
        fields[field] = secrets
        for secret in secrets:
            if secret.verdict == "sure":
                sure[text[secret.start : secret.end]] = secret.name
    if not fields:
        return {}

    known = KnownSecrets(sure)
    found = {}
    for field, text, _ in texts:
        secrets = [*fields.get(field, ()), *known.found_in(text)]
        if secrets:
            found[field] = FieldSecrets(text, apart(secrets))
    return found
