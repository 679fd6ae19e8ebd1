"""What a name says about the value under it: a variable, flag, header, key or parameter."""

import re
from enum import Enum, IntEnum, auto
from functools import lru_cache

from migrate.secrets import vocabulary
from migrate.secrets.vocabulary import word_set


class Hint(IntEnum):
    PUBLIC = 0  # GIT_COMMIT, SHEET_ID, TOKEN_URL: however random it looks.
    NONE = 1
    POSSIBLE = 2  # SESSION, `code`: if it looks generated.
    LOGIN = 3  # AUTH, TOKEN_FOO: unless it reads as words.
    LIKELY = 4  # FOO_KEY, PASSWORD_FOO: words leave us unsure.
    TOKEN = 5
    PASSWORD = 6  # Even a number.


class Expected(Enum):
    """The kind of value that a name leads us to expect, and so which values are plainly harmless under it."""

    ID = auto()  # CLIENT_ID, GIT_COMMIT: one that looks random.
    THING = auto()  # WORKSPACE: a name, or a short id.
    SETTING = auto()  # LOG_LEVEL: words.
    UNKNOWN = auto()
    SECRET = auto()  # ACCESS_CODE: not even a word or a long number.


_PASSWORDS = word_set(
    "PW PWD PSW PSWD PASSCODE PASSWORDS PIN MNEMONIC SEED_PHRASE RECOVERY_PHRASE REDISCLI_AUTH "
    "SENHA CONTRASENA PASSWORT KENNWORT MDP WACHTWOORD"
)
_PASSWORD_ENDINGS = ("PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "PASS")
_OTHER_PASSES = ("BYPASS", "COMPASS", "ASKPASS", "OVERPASS", "MULTIPASS", "KEEPASS", "LASTPASS")
_TOKENS = word_set(
    "PAT AUTHORIZATION BEARER COOKIE COOKIES CREDENTIAL CREDENTIALS CREDS JWT PSK APIKEYS API_KEYS KEY_BASE "
    "HONEYCOMB_TEAM"
)
_TOKEN_ENDINGS = ("TOKEN", "APIKEY", "ACCESSKEY", "PRIVATEKEY", "SECRETKEY", "APPKEY", "AUTHKEY", "PRIVKEY")
_SECRET_KEYS = word_set(
    "API ACCESS SECRET PRIVATE APP APPLICATION MASTER ENCRYPTION SIGNING LICENSE ADMIN SERVICE SUBSCRIPTION AUTH "
    "CONSUMER ACCOUNT ROLE WRITE SHARED FUNCTIONS"
)
_PUBLIC_KEYS = word_set(
    "PROJECT SPACE PUBLIC PUB PUBLISHABLE PARTITION SORT CACHE ISSUE TEAM IDEMPOTENCY OBJECT ROW FOREIGN ROUTING FILE "
    "FLAG SITE HOST BOARD GROUP RANGE HASH SHARD HOT SHORTCUT KMS"
)
_LOGINS = word_set("AUTH AUTHENTICATION LOGIN USERPASS")
_POSSIBLE = word_set(
    "KEY KEYS TOKENS SECRETS SESSION SESSIONID SESSION_ID SECRET_ID API_HASH APPID SIG SIGNATURE SALT PEPPER HMAC CODE "
    "LICENSE LICENCE API ACCESS OAUTH SERVICE_ROLE SEED TOTP OTP TICKET WEBHOOK DSN CSRF XSRF PRIVATE K T "
    "AK SK PK PRIMARY_KEY"
)
# A last word that makes the value a fact about a secret, or something that is looked up by a random name.
_PUBLIC = (
    vocabulary.SETTINGS | vocabulary.DIGESTS | vocabulary.IDS | vocabulary.THINGS | {"HASH", "IDS", "SCOPES", "WALLET"}
)
# A last word that changes nothing: API_KEY_PROD, TOKEN_B64.
_QUALIFIERS = word_set("VALUE B BASE64 HEX STRING PEM JSON PROD PRODUCTION DEV STAGING TEST OLD NEW RO RW")
_WHEN_NOT_LAST = {Hint.PASSWORD: Hint.LIKELY, Hint.TOKEN: Hint.LOGIN}


def words(name: str) -> list[str]:
    """`apiKey`, `api-key` and `API_KEY` all give API, KEY."""
    return re.findall(r"[A-Z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).upper())


def _as_last_word(before: str, word: str) -> Hint:
    pair = f"{before}_{word}"
    if word in _OTHER_PASSES:
        return Hint.NONE
    if word in _PASSWORDS or pair in _PASSWORDS or word.endswith(_PASSWORD_ENDINGS):
        return Hint.PASSWORD
    if word in _TOKENS or pair in _TOKENS or word.endswith(_TOKEN_ENDINGS):
        return Hint.TOKEN
    if word == "KEY" and pair not in _POSSIBLE:
        return Hint.TOKEN if before in _SECRET_KEYS else Hint.PUBLIC if before in _PUBLIC_KEYS else Hint.LIKELY
    if word in _LOGINS:
        return Hint.LOGIN
    if word in _POSSIBLE or pair in _POSSIBLE:
        return Hint.POSSIBLE
    return Hint.PUBLIC if word in _PUBLIC else Hint.NONE


def _telling_words(name: str) -> list[str]:
    parts = [part if part == "BASE64" else part.rstrip("0123456789") for part in words(name[-200:])]
    while parts and (not parts[-1] or parts[-1] in _QUALIFIERS):
        parts.pop()
    return parts


@lru_cache(maxsize=4096)
def hint_of(name: str) -> Hint:
    parts = _telling_words(name)
    if not parts:
        return Hint.NONE
    *earlier, last = map(_as_last_word, ["", *parts], parts)
    if parts[0] in vocabulary.SWITCHES:
        return min(last, Hint.POSSIBLE)
    if last in (Hint.NONE, Hint.POSSIBLE) and (strongest := max(earlier, default=Hint.NONE)) > Hint.POSSIBLE:
        return Hint.POSSIBLE if parts[-1] == "HEADER" else _WHEN_NOT_LAST.get(strongest, Hint.POSSIBLE)
    return last


def is_secret_name(name: str) -> bool:
    return hint_of(name) >= Hint.LOGIN


def _is_among(word: str, *groups: frozenset[str]) -> bool:
    """In the singular or the plural."""
    forms = {word, word.removesuffix("S"), word.removesuffix("ES"), word.removesuffix("IES") + "Y"}
    return any(not forms.isdisjoint(group) for group in groups)


def _is_secretive(word: str) -> bool:
    return word in vocabulary.SECRETIVE or _as_last_word("", word) > Hint.NONE


@lru_cache(maxsize=4096)
def expected_under(name: str) -> Expected:
    before, last = ["", "", *_telling_words(name)][-2:]
    things = (vocabulary.THINGS, vocabulary.OTHER_THINGS)
    settings = (vocabulary.SETTINGS, vocabulary.OTHER_SETTINGS)
    if name in ("-y", "--yes", "-m"):  # A package or a module follows.
        return Expected.SETTING
    if name == "-t":  # More often a transport or a tag than a token.
        return Expected.UNKNOWN
    if (before, last) in (("ACCOUNT", "SID"), ("COMMIT", "HASH"), ("GIT", "HASH"), ("BUILD", "HASH")):
        return Expected.ID
    if last == "CODE" and before in vocabulary.CODES:
        return Expected.SETTING
    if last == "KEY" and hint_of(name) == Hint.PUBLIC:
        return Expected.ID if before in ("PUBLIC", "PUB", "PUBLISHABLE", "SITE", "HOST") else Expected.THING
    if _is_among(last, vocabulary.IDS) and _is_among(before, vocabulary.OWNERS, vocabulary.DIGESTS, *things, *settings):
        return Expected.ID
    if _is_among(last, vocabulary.SETTINGS):
        return Expected.SETTING
    if last in ("FINGERPRINT", "THUMBPRINT", "ADDRESS"):
        return Expected.ID  # Even a key's or a token's.
    if _is_secretive(last) or hint_of(name) > Hint.NONE or _is_secretive(before):
        is_switch = words(name)[0] in vocabulary.SWITCHES and hint_of(last) < Hint.TOKEN
        return Expected.SETTING if is_switch else Expected.SECRET
    if _is_among(last, vocabulary.DIGESTS):
        return Expected.ID
    if _is_among(last, *things):
        return Expected.THING
    if _is_among(last, vocabulary.OTHER_SETTINGS) or last.endswith(vocabulary.SETTING_ENDINGS):
        return Expected.SETTING
    if last and words(name)[0] in (*vocabulary.SWITCHES, "LC", "LOG", "DEFAULT", "ALLOWED"):
        return Expected.SETTING
    return Expected.UNKNOWN
