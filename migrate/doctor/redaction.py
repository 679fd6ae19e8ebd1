"""Hides secrets in text that we did not write: a server's output, an error, an expanded path."""

import html
import json
import os
import re
from base64 import urlsafe_b64decode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import product
from urllib.parse import quote, unquote, unquote_plus

from migrate.claude.expansion import Expansion
from migrate.claude.variables import is_ambient
from migrate.model.edit import TextEdit, spliced
from migrate.model.run_cache import run_cache
from migrate.model.server import argv_of
from migrate.model.windows import WINDOWS_ROOT
from migrate.secrets.detect import private_in, suspects_in
from migrate.secrets.harmless import is_path
from migrate.secrets.mask import MASK, masked
from migrate.secrets.names import argument_names, is_secret_name
from migrate.secrets.randomness import is_generated
from migrate.secrets.vocabulary import COMMON_VALUES

_SHORTEST_SECRET = 4
_SHORTEST_SUSPECT = 8
_LOCAL_PATH = re.compile(rf"(?:~|\.\.?)?[/\\]|{WINDOWS_ROOT}")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{6,}")
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PROGRESS_MESSAGE = re.compile(
    r"(?i:(?:load|start|connect|initiali[sz]|listen|wait|runn|build|install|download|updat|check|prepar|work)ing)"
    r"(?: [a-z]{1,12}){0,3} ?(?:\.\.\.|\u2026)"
)
# A word of a log. The name of a missing module is none: `psycopg2` would pass for a password.
_WORD = re.compile(r"""(?:No module named|Cannot find (?:module|package)) '[\w@./-]+'|(?P<word>[^\s"'`()<>\[\]{}]+)""")
# The names of exceptions, variables and error codes.
_NAME = re.compile(
    r"[A-Za-z.]*(?:Error|Exception|Warning)|[A-Z]+\d?(?:_[A-Z]+\d?)+|E(?:CONN|NO|ACC|ADDR|TIME|HOST)[A-Z]+"
)
TAIL_LINES = 8
_LINE_LENGTH = 300


def secret_values(pairs: Iterable[tuple[str, str]]) -> set[str]:
    return {value[secret.start : secret.end] for name, value in pairs for secret in suspects_in(value, name)}


def _is_everyday_text(value: str, name: str) -> bool:
    """Servers print `production` and `Loading...` all the time. Only a name such as PASSWORD makes one a secret."""
    if is_secret_name(name):
        return False
    if value in COMMON_VALUES:
        return not private_in(value, name)
    return bool(_PROGRESS_MESSAGE.fullmatch(value))


def _without_escapes(text: str) -> str:
    """A value from a JSON argument, as the server would print it."""
    with suppress(ValueError):
        return str(json.loads(f'"{text}"'))
    return text


def _from_base64(secret: str) -> Iterator[str]:
    """The texts that are encoded in a secret. Servers read a Basic login as UTF-8 or as Latin-1."""
    for run, encoding in product(_BASE64.findall(secret), ("utf-8", "latin-1")):
        with suppress(ValueError):
            yield urlsafe_b64decode(f"{run}==").decode(encoding, errors="replace")


@run_cache()
def _spellings(secret: str) -> set[str]:
    """How a server may print a secret: as given or decoded, whole or in part, plain or escaped."""
    forms = {secret, unquote(secret), unquote_plus(secret)}
    for text in _from_base64(unquote(secret)):
        user, _, password = text.partition(":")
        forms |= {text, password, *secret_values([("", text)])}
        if len(user) >= _SHORTEST_SUSPECT:  # Some services take their key as the user.
            forms.add(user)
    spellings = set()
    for form in forms:
        for part in (form, *form.splitlines()):
            if len(part) >= _SHORTEST_SECRET:
                spellings |= {part, quote(part, safe="", errors="replace"), json.dumps(part)[1:-1], html.escape(part)}
    return spellings


def _without(secrets: list[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def _without_unsure(match: re.Match[str]) -> str:
    if not match["word"]:
        return match[0]
    return MASK.join(map(_masked_word, match["word"].split(MASK)))


def _masked_word(text: str) -> str:
    word = text.strip(".,:;")
    if _NAME.fullmatch(word):
        return text
    path = re.sub(r"^file://|(?::\d{1,9}){1,2}$", "", word)
    if is_path(path):
        if not path.startswith(("\\\\", "//")) and os.path.exists(path):  # Not a share on another host.
            return text
        return re.sub(r"[^/\\:]{12,}", lambda part: MASK if is_generated(part[0], 12) else part[0], text)
    hidden = spliced(word, (TextEdit(part.start, part.end, MASK) for part in private_in(word)))
    return text.replace(word, hidden)


class Redactor:
    """Knows the values that one server was given, so that it can hide those that do not look like a secret."""

    def __init__(self, expansion: Expansion, inherited_secrets: set[str]) -> None:
        self._secrets = set(inherited_secrets)
        entry = expansion.entry
        argv = argv_of(entry)
        if argv:
            given = list(zip(argument_names(argv), argv, strict=True))
            self.learn(entry["env"])
        else:
            given = [("url", entry["url"])]
            self.learn(entry["headers"])
        for name, value in given:
            for part in private_in(value, name):
                text = value[part.start : part.end]
                decoded = _without_escapes(text)
                if part.verdict != "unsure" or not _is_everyday_text(decoded, part.name):
                    self._secrets |= {text, decoded}
        self.learn(expansion.values)

    def learn(self, values: Mapping[str, str]) -> None:
        """Any variable's or header's value may be a secret, under an innocent name."""
        self._secrets |= secret_values(values.items())
        for name, value in values.items():
            if is_ambient(name) or _LOCAL_PATH.match(value) or _is_everyday_text(value, name):
                continue
            self._secrets.update(part for part in (value, *value.split()) if len(part) >= _SHORTEST_SUSPECT)

    def __call__(self, text: str) -> str:
        text = _ESCAPE_SEQUENCE.sub("", text)
        spellings = {spelling for secret in self._secrets for spelling in _spellings(secret)}
        longest_first = sorted(spellings, key=len, reverse=True)

        def in_word(word: re.Match[str]) -> str:
            """A client or a server may percent-encode only some of a secret's characters."""
            decoded = unquote(word[0])
            if decoded != word[0] and any(spelling in decoded for spelling in spellings):
                return _without(longest_first, decoded)
            return word[0]

        return masked(re.sub(r"\S+", in_word, _without(longest_first, text)))

    def strictly(self, text: str) -> str:
        """For text from a time when the server had other values: every word that may be a secret is masked."""
        return _WORD.sub(_without_unsure, self(text))

    def lines(self, text: str) -> list[str]:
        """The lines are cut after masking, so that no secret is cut in half and missed."""
        return [line.rstrip()[:_LINE_LENGTH] for line in self(text).splitlines() if line.strip()]

    def tail(self, text: str) -> tuple[str, ...]:
        return tuple(self.lines(text)[-TAIL_LINES:])

    def line(self, text: str) -> str:
        return " ".join(self(text).split())[:_LINE_LENGTH]
