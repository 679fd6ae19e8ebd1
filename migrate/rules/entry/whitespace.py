"""Characters that are easy to miss: spaces at an end, pasted marks, and escapes that JSON swallowed."""

import re
from collections.abc import Iterator

from migrate.claude.variables import REFERENCE
from migrate.command.parser import SOURCE_FILE, command_of
from migrate.command.path_candidates import is_free_text
from migrate.model.edit import Set
from migrate.model.finding import Problem, fix, label
from migrate.model.node import KeyPath
from migrate.model.patterns import lazy
from migrate.model.server import Server
from migrate.model.windows import is_windows_path
from migrate.rules.context import Context
from migrate.rules.entry.texts import code_fields, name_and_value
from migrate.rules.entry.values import key_change
from migrate.secrets.detect import secrets_in
from migrate.secrets.names import Hint, hint_of, is_secret_name, words

_INVISIBLE = (
    "\u00ad\u180e\u200b\u200c\u200d\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
_ODD_SPACES = "\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_PADDING = _INVISIBLE + _ODD_SPACES + " \t\n\r\v\f\x85\u2028\u2029"
_AS_SEEN = str.maketrans(_ODD_SPACES, " " * len(_ODD_SPACES), _INVISIBLE)
_NOT_IN_HEADERS = "[\0-\b\n-\x1f\x7f\u2028\u2029]"
_ESCAPES = str.maketrans({"\t": "\\t", "\r": "\\r", "\n": "\\n", "\b": "\\b", "\f": "\\f"})
_SWALLOWED_BACKSLASH = r"(?:[\w-]+=)?(?:[A-Za-z]:|\.\.?)(?=[\\\t\r\n\b\f]).*?[\t\r\n\b\f][^\t\r\n ]"
_FLAG_OR_PLACE = r"--?[A-Za-z][\w-]*$|[a-z][\w+]*://|(?:~|\.\.?|\$\{\w+\})?[/\\][\w.]|@[\w-]+/"
_PASSED_ON = "Claude Code passes on the whitespace or invisible character at an end of `{}`."
TYPOGRAPHIC_DASH = lazy(r"-?[\u2010-\u2015\u2212][-\u2010-\u2015\u2212]?")
_CURLY_QUOTES = "\u2018\u2019\u201c\u201d\u201e"
_NAMING_WORDS = {"URL", "URI", "HOST", "ENDPOINT", "PORT", "PATH", "FILE", "DIR", "DIRECTORY", "NAME", "ID", "USER"}


def as_seen(text: str) -> str:
    """Text pasted from a web page, as it looked there."""
    return text.translate(_AS_SEEN)


def with_hyphens(word: str) -> str:
    """Editors put one long dash for two hyphens, and at times for the one before a letter."""
    dash = TYPOGRAPHIC_DASH.match(word)
    if not dash:
        return word
    rest = word[dash.end() :]
    if len(dash[0]) == 1 and (len(rest) == 1 or dash[0] in "\u2010\u2011\u2212"):
        return f"-{rest}"
    return f"--{rest}"


def stray_whitespace(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in server.texts:
        key = field[-1]
        if isinstance(key, str) and key.strip(_PADDING) != key:
            yield _padded_name(server, str(field[0]), key, text)
        if text.strip(_PADDING) != text:
            yield _padded_value(server, field, text)
        elif not text.isprintable():
            yield from _hidden_inside(field, text)
        if not f"{key}{text}".isascii():
            yield from _curly_quotes(server, field, text)


def _curly_quotes(server: Server, field: KeyPath, text: str) -> Iterator[Problem]:
    """A shell takes them for text. With only one of a pair, it has also split what they were to keep together."""
    key = str(field[-1])
    bare = text.strip(_CURLY_QUOTES)
    message = f"Claude Code passes on the curly quote at an end of `{label(field)}`."
    remedy = "Remove it, and check that the words are split as you meant."
    if key.strip(_CURLY_QUOTES) != key:
        yield Problem(field, message, remedy)
    elif field == ("command",) and bare and bare == text[1:-1]:
        yield Problem(field, message, "Remove both quotes.", fix(Set(field, bare)))
    elif field == ("command",) and bare != text:
        yield Problem(field, message, remedy)
    elif bare not in (text, "") and " " not in text and not is_free_text(name_and_value(server, field, text)[0]):
        yield Problem(field, message, "Remove it, unless it is meant.", severity="warning")


def _padded_name(server: Server, parent: str, key: str, text: str) -> Problem:
    bare = key.strip(_PADDING)
    renamed = None
    if bare and bare not in server.entry[parent]:
        renamed = fix(*key_change((parent, key), bare, text))
    return Problem((parent, key), _PASSED_ON.format(f"{parent}.{bare}"), "Strip it from the name.", renamed)


def _padded_value(server: Server, field: KeyPath, text: str) -> Problem:
    message = _PASSED_ON.format(label(field))
    stripped = text.strip(_PADDING)
    guess = fix(Set(field, stripped), safe=False)
    if field[0] in ("args", "env"):
        if not stripped:
            remedy = "It stays, as it may be a separator; remove it if it is not."
            return Problem(field, f"`{label(field)}` is only whitespace.", remedy, severity="warning")
        if _is_password(server, field, stripped):
            # People choose passwords, so a space may be part of one. What cannot be typed came with a paste.
            stripped = text.strip(_PADDING.replace(" ", ""))
            if stripped == text:
                return Problem(field, message, "Strip it, unless it is part of the password.", guess, "warning")
        elif not _is_stray(server, field, text, stripped):
            return Problem(field, message, "Strip it, unless it is meant.", guess, "warning")
    return Problem(field, message, "Strip it.", fix(Set(field, stripped)))


def _is_password(server: Server, field: KeyPath, text: str) -> bool:
    """Whether its name says so, or it is a connection string whose last setting is the password."""
    name, value = name_and_value(server, field, text)
    last_setting, equals, _ = value.rpartition(";")[2].partition("=")
    if equals and hint_of(last_setting) == Hint.PASSWORD:
        return True
    reference = REFERENCE.fullmatch(value)
    return hint_of(name) == Hint.PASSWORD or bool(reference and hint_of(reference["name"]) == Hint.PASSWORD)


def _is_stray(server: Server, field: KeyPath, text: str, stripped: str) -> bool:
    """Whether the padding cannot be meant."""
    name, value = name_and_value(server, field, stripped)
    if field in code_fields(server) or "\n" in stripped or is_free_text(name) or not value:
        return False
    index = field[-1]
    if isinstance(index, int) and index + 1 < command_of(server).rest and not name:  # A runner's own word.
        return True
    if " " not in value and text[0] not in " \t" and text[-1] not in " \t":  # A line break or a mark round one word.
        return True
    return _is_exact_value(name, value)


def _is_exact_value(name: str, value: str) -> bool:
    """Whether it is a flag, a URL, a path, a name or a credential."""
    if re.match(_FLAG_OR_PLACE, value) or is_windows_path(value):
        return True
    if " " not in value:
        is_plain = value[0].isalnum() and value[-1].isalnum() and not name.startswith("-")
        if is_plain or SOURCE_FILE.search(value) or _NAMING_WORDS.intersection(words(name)[-1:]):
            return True
    reference = REFERENCE.fullmatch(value)
    if reference and not name:
        name = reference["name"]
    return is_secret_name(name) or bool(secrets_in(value))


def _hidden_inside(field: KeyPath, text: str) -> Iterator[Problem]:
    is_sent = field[0] in ("url", "headers")
    if "\0" in text or (field[0] == "headers" and re.search(_NOT_IN_HEADERS, text)):
        carrier = "request" if is_sent else "program"
        message = f"`{label(field)}` holds a control character that no {carrier} can be given."
        yield Problem(field, message, "Remove it.")
    elif is_sent and as_seen(text) != text:
        message = f"Claude Code passes on the unusual space or invisible character inside `{label(field)}`."
        yield Problem(field, message, "Write it as it looks.", fix(Set(field, as_seen(text))))


def single_backslash(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in server.texts:
        if text.isprintable() or not re.match(_SWALLOWED_BACKSLASH, text):
            continue
        name, _ = name_and_value(server, field, text)
        if field in code_fields(server) or is_free_text(name):
            continue
        doubled = Set(field, text.translate(_ESCAPES))
        effect = "a path with single backslashes, which JSON reads as tabs and line breaks."
        remedy = "Double each backslash."
        if "\\" in text or " " not in text:  # Unlike "Q:\nWhat is it?"
            yield Problem(field, f"`{label(field)}` is {effect}", remedy, fix(doubled))
        else:
            yield Problem(field, f"`{label(field)}` may be {effect}", remedy, fix(doubled, safe=False), "warning")
