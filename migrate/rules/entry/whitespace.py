"""Characters that do not show: spaces at an end, pasted marks, and escapes that JSON swallowed."""

import re
from collections.abc import Iterator

from migrate.claude.variables import REFERENCE
from migrate.command.parser import SOURCE_FILE, command_of
from migrate.command.path_candidates import is_free_text
from migrate.model.edit import Set
from migrate.model.finding import Problem, fix, label
from migrate.model.node import KeyPath
from migrate.model.server import Server
from migrate.model.windows import is_windows_path
from migrate.rules.context import Context
from migrate.rules.entry.intent import code_fields, named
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
_NAMING_WORDS = {"URL", "URI", "HOST", "ENDPOINT", "PORT", "PATH", "FILE", "DIR", "DIRECTORY", "NAME", "ID", "USER"}


def as_seen(text: str) -> str:
    """Text pasted from a web page, as it looked there."""
    return text if text.isascii() else text.translate(_AS_SEEN)


def stray_whitespace(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in server.texts:
        name, key = field[0], field[-1]
        if len(field) == 2 and isinstance(key, str) and (bare := key.strip(_PADDING)) != key:
            renamed = fix(*key_change(field, bare, text)) if bare and bare not in server.entry[str(name)] else None
            yield Problem(field, _PASSED_ON.format(f"{name}.{bare}"), "Strip it from the name.", renamed)
        if (stripped := text.strip(_PADDING)) == text:
            yield from () if text.isprintable() else _hidden_inside(field, text)
        elif not stripped and name in ("args", "env"):
            remedy = "It stays, as it may be a separator; remove it if it is not."
            yield Problem(field, f"`{label(field)}` is only whitespace.", remedy, severity="warning")
        elif name in ("args", "env") and _is_password(server, field, stripped):
            yield _padded_password(field, text)
        elif name not in ("args", "env") or _is_stray(server, field, text, stripped):
            yield Problem(field, _PASSED_ON.format(label(field)), "Strip it.", fix(Set(field, stripped)))
        else:
            guess = fix(Set(field, stripped), safe=False)
            yield Problem(field, _PASSED_ON.format(label(field)), "Strip it, unless it is meant.", guess, "warning")


def _is_password(server: Server, field: KeyPath, text: str) -> bool:
    """By its name, or as the last setting of a connection string."""
    name, value = named(server, field, text)
    last_setting, equals, _ = value.rpartition(";")[2].partition("=")
    if equals and hint_of(last_setting) == Hint.PASSWORD:
        return True
    reference = REFERENCE.fullmatch(value)
    return hint_of(name) == Hint.PASSWORD or bool(reference and hint_of(reference["name"]) == Hint.PASSWORD)


def _padded_password(field: KeyPath, text: str) -> Problem:
    """People choose passwords, so a space may be part of one. What cannot be typed came with a paste."""
    if (typed := text.strip(_PADDING.replace(" ", ""))) != text:
        return Problem(field, _PASSED_ON.format(label(field)), "Strip it.", fix(Set(field, typed)))
    guess = fix(Set(field, text.strip(_PADDING)), safe=False)
    remedy = "Strip it, unless it is part of the password."
    return Problem(field, _PASSED_ON.format(label(field)), remedy, guess, "warning")


def _is_stray(server: Server, field: KeyPath, text: str, stripped: str) -> bool:
    """Round a runner's word, a flag, a URL, a name, a path or a credential; or a line break or mark after one word."""
    name, value = named(server, field, stripped)
    if field in code_fields(server) or "\n" in stripped or is_free_text(name) or not value:
        return False
    if isinstance(index := field[-1], int) and index + 1 < command_of(server).rest and not name:
        return True
    is_word = " " not in value
    if is_word and text[0] not in " \t" and text[-1] not in " \t":
        return True
    if re.match(_FLAG_OR_PLACE, value) or is_windows_path(value) or (is_word and SOURCE_FILE.search(value)):
        return True
    is_plain = value[:1].isalnum() and value[-1:].isalnum() and not name.startswith("-")
    is_name = is_word and (is_plain or not _NAMING_WORDS.isdisjoint(words(name)[-1:]))
    reference = REFERENCE.fullmatch(value)
    return is_name or is_secret_name(reference["name"] if reference and not name else name) or bool(secrets_in(value))


def _hidden_inside(field: KeyPath, text: str) -> Iterator[Problem]:
    if "\0" in text or (field[0] == "headers" and re.search(_NOT_IN_HEADERS, text)):
        carrier = "request" if field[0] in ("url", "headers") else "program"
        yield Problem(
            field, f"`{label(field)}` holds a control character that no {carrier} can be given.", "Remove it."
        )
    elif field[0] in ("url", "headers") and as_seen(text) != text:
        message = f"Claude Code passes on the unusual space or invisible character inside `{label(field)}`."
        yield Problem(field, message, "Write it as it looks.", fix(Set(field, as_seen(text))))


def single_backslash(server: Server, context: Context) -> Iterator[Problem]:
    for field, text in server.texts:
        if text.isprintable() or not re.match(_SWALLOWED_BACKSLASH, text) or field in code_fields(server):
            continue
        if not is_free_text(named(server, field, text)[0]):
            is_path = "\\" in text or " " not in text  # Unlike "Q:\nWhat is it?"
            what = "is a path" if is_path else "may be a path"
            message = f"`{label(field)}` {what} with single backslashes, which JSON reads as tabs and line breaks."
            doubled = fix(Set(field, text.translate(_ESCAPES)), safe=is_path)
            yield Problem(field, message, "Double each backslash.", doubled, "error" if is_path else "warning")
