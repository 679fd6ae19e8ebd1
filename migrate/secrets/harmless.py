"""Whether one word is plainly harmless: a path, a number, a known setting, a public id or a vault's reference."""

import re

from migrate.model.patterns import lazy
from migrate.model.windows import is_windows_path
from migrate.secrets.names import Expected, expected_under, is_keyed
from migrate.secrets.randomness import has_jumbled_word, is_generated, is_term
from migrate.secrets.values import is_mount, is_placeholder, is_variable_name, is_vault_reference
from migrate.secrets.vocabulary import COMMON_VALUES, FILE_ENDINGS, PUBLIC_PREFIXES

_ROOT = lazy(r"(?:~|\.\.?|\$[A-Z_]++|%\w++%)[/\\]|\\\\")
_TOP_FOLDERS = "home Users Volumes Applications Library private etc var opt run tmp usr srv mnt nix root app data dev"
_TOP_PATHS = tuple(f"/{folder}/" for folder in _TOP_FOLDERS.split())
_SCHEME = lazy(r"^(?:Bearer|Basic|Token) ")
_QUANTITY = lazy(r"[-+]?\d{1,3}(?:\.\d++)?%?|\d++(?:\.\d++)? ?(?:ms|[smhdk]|[kmg]i?b?)|\d{1,4}000++")
_NUMBER = lazy(r"[-+]?\d[\d.,:x-]*+")
_HOST = lazy(
    r"(?:(?P<user>[\w.+-]++)@)?(?:[a-z0-9-]++\.)+"
    r"(?:com|org|net|io|dev|ai|app|co|cloud|edu|gov|local|internal|example|test|uk|de)(?::\d++)?"
)
_VARIABLE = lazy(r"\$[A-Z_][A-Z0-9_]*+|\$env:\w++|%\w++%|\{\{[\w .-]++\}\}|\{(?:env:|file:)?[A-Za-z_./~-]++\}")
_PUBLISHED = lazy(r"0x[0-9a-fA-F]{40}$|Qm\w{44}$|ssh-(?:rsa|ed25519) |data:\w++/|-----BEGIN (?:CERT|PUBLIC)")
_SHORT_ID = lazy(r"[\w.-]{1,12}+")

_SIGN = lazy(r"[!#$%^&*?+~@]")
# Where those signs belong: in a scope, a channel, a version, an address, a file pattern and a date's format.
_USUAL_SIGN = lazy(
    r"(?:^|(?<=[,:/=]))[@#!~^]|@(?:[\^~v]?\d++(?:\.|$)(?<!\d{3})|[a-z][a-z0-9-]*+(?:[.:]|$))|[!~]="
    r"|\*{1,2}+(?=[./,:_-])|(?<=[./,:_-])\*++|%[A-Za-z](?![A-Za-z0-9]{2})|\$(?:[A-Z_]{2,}+\b|[a-z]\b)|(?<=[a-z])\+(?=[a-z])"
)
# How people make up a password: `hunter2`, `blue-heron-42`, `CorrectHorseBattery`, `correct-horse-battery-staple`.
_MADE_UP = lazy(
    r"(?=[^\W_]{6,}+$)(?=\D*+\d)(?=\d*+\D).++|(?:[A-Za-z]{2,}+[-_.]){1,5}+\d{2,}+[A-Za-z]*+"
    r"|(?:[A-Z][a-z]{2,}+[-_.]?){3,}+\d*+|(?:[a-z]{3,}+[-.]){3,}+[a-z]{3,}+\d*+|(?:[A-Z0-9]{4,6}+-){2,}+[A-Z0-9]{4,6}+"
    r"|(?:[A-Za-z]++\d*+[-_.]){0,4}[A-Za-z]{3,}+\d{2,}+(?:[-_][A-Za-z]++\d*+){0,4}"
)
# A list, a path, a pattern, an identifier, a version, a locale or a colour: no form in which people write a password.
_STRUCTURED = lazy(
    r"(?=.*[,/\\*])(?:[a-z\d./\\*,:@!_-]++|[\w./\\*,:-]++)|[-.#@][A-Za-z_.-]++|[a-z]++[_.][a-z]++|[A-Z]++(?:_[A-Z]++)++"
    r"|(?=.*\d\.\d)[\w.@:^~<>=-]++|[\w.-]++@[\w.-]++:\w{0,5}+|..[-_]..|[\w.-]++:(?:\d{1,5}+|latest)|<\|?\w++\|?>|#[0-9a-fA-F]{6}"
)
# Where a secret is kept or how it is sent: a hidden file, a parameter's path, a header, a way to sign in to Azure.
_ABOUT_A_SECRET = lazy(r"\.[a-z.-]++|(?:/[a-z_.-]++)++/?|X(?:-[A-Za-z]++)++|Authorization|[A-Z][A-Za-z]+Credential")
_PACKAGE = lazy(r"@[\w.-]++/|(?<![a-z])(?:mcp|server)(?![a-z])")


def is_path(text: str) -> bool:
    if "=" in text or "://" in text:
        return False
    if " " in text and not re.search(r"[/\\]", text.rpartition(" ")[2]):
        return False  # A program and its arguments.
    if text.startswith(_TOP_PATHS) or _ROOT.match(text) or is_windows_path(text):
        return " -" not in text
    stem, _, ending = text.rpartition(".")
    return ending in FILE_ENDINGS and bool(re.fullmatch(r"[\w./\\@-]*+", stem)) and "." in text


def is_always_harmless(text: str) -> bool:
    """Whether the text is harmless under any name."""
    if len(text) < 4 or text.lower() in COMMON_VALUES or is_path(text):
        return True
    if is_placeholder(_SCHEME.sub("", text)):
        return True
    if is_vault_reference(text) or _PUBLISHED.match(text):
        return True
    if host := _HOST.fullmatch(text):
        return not is_generated(host["user"] or "", 12)
    return bool(_QUANTITY.fullmatch(text.lower()) or _VARIABLE.fullmatch(text))


def has_password_signs(word: str) -> bool:
    if len(word) < 6 or not _SIGN.search(word) or not re.search(r"[A-Za-z]", word):
        return False
    if re.fullmatch(r"[A-Z][a-z]++@(?!latest)[a-z\d]++", word):
        return True
    return bool(_SIGN.search(_USUAL_SIGN.sub("", word)))


def is_harmless_under(word: str, name: str) -> bool:
    """For a word that is not always harmless."""
    expected = expected_under(name)
    if expected == Expected.SECRET:
        return is_variable_name(word) or is_mount(word, name) or bool(_ABOUT_A_SECRET.fullmatch(word))
    if _NUMBER.fullmatch(word):
        return expected != Expected.UNKNOWN or not _may_be_a_code(word)
    if has_password_signs(word):
        return False
    if word.startswith(PUBLIC_PREFIXES) or _is_expected_id(word, expected):
        return True
    if expected != Expected.UNKNOWN:
        return not _looks_like_a_key(word)
    if is_keyed(name):
        return not _may_be_a_password(word) and (is_term(word) or bool(_STRUCTURED.fullmatch(word[:200])))
    if _PACKAGE.search(word.lower()):
        return not _looks_like_a_key(word)
    return not _may_be_a_password(word)


def _is_expected_id(word: str, expected: Expected) -> bool:
    if expected == Expected.ID:
        return not re.search(r"(?<!sha256)[:|]\w{8}", word)  # A secret may follow the id.
    return expected == Expected.THING and all(_SHORT_ID.fullmatch(item) for item in word.split(","))


def _may_be_a_code(number: str) -> bool:
    """Sizes and times are round, and addresses, versions and dates have forms of their own."""
    if number.isdigit():
        return len(number) > 5 and not number.endswith("00") and int(number[-10:]) % 1024 != 0
    return bool(re.fullmatch(r"(?!\d{4}-\d\d-\d\d$)\d{2,}+(?:-\d{2,}+){2,}+", number))


def _looks_like_a_key(word: str) -> bool:
    """Names are full of abbreviations, so only a long run of letters and digits, or a wild one, counts."""
    for run in re.findall(r"[^\W_]{8,}+", word):
        is_abbreviation = len(run) < 12 and re.fullmatch(r"[a-z]*+\d*+[a-z]*+\d*+|[A-Z]++\d*+", run)
        if has_jumbled_word(run) and not is_abbreviation:
            return True
        if re.fullmatch(r"(?:[A-Z][a-z]{2,}+)++\d{1,4}+", run) and run in re.split(r"[,;:|]", word):
            return True
    return is_generated(word, 16)


def _may_be_a_password(word: str) -> bool:
    if has_jumbled_word(word):
        return True
    return any(_MADE_UP.fullmatch(item[:200]) and not is_term(item) for item in re.split(r"[,:;|/#@]", word))
