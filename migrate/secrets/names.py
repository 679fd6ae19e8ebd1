"""Which name a value stands under, and what that name says about it: a variable, flag, header, key or parameter."""

import re
from collections.abc import Sequence
from enum import Enum, IntEnum, auto

from migrate.model.patterns import lazy
from migrate.model.run_cache import run_cache
from migrate.secrets import vocabulary
from migrate.secrets.vocabulary import word_set

_PASSWORD_OPTIONS = {
    **dict.fromkeys(("mongo", "mongosh", "mongodump", "cypher-shell", "cqlsh", "sshpass", "beeline"), "-p"),
    **dict.fromkeys(("sqlcmd", "bcp", "osql", "isql", "mosquitto_sub", "mosquitto_pub", "ipmitool"), "-P"),
    **dict.fromkeys(("redis-cli", "valkey-cli", "keydb-cli"), "-a"),
    **dict.fromkeys(("ldapsearch", "ldapmodify"), "-w"),
    "plink": "-pw",
    "curl": "--pass",
}
_GLUING = ("mysql", "mariadb", "mysqladmin", "mysqldump", "mysqlsh", "sshpass")  # They take `-pSECRET`.
_USER_OPTIONS = ("-u", "-U", "--user", "--username")
_BEFORE_A_PASSWORD = lazy(r"admin|root|sa|password|passwd|pin|[\w.+-]++@[a-z-]++\.[a-z.]++")
# Names for words of which only a part is the password.
GLUED = "-pPASSWORD"
AFTER_USER = "USER:PASSWORD"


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

_THINGS = vocabulary.THINGS | vocabulary.OTHER_THINGS
_WITH_AN_ID = _THINGS | vocabulary.OWNERS | vocabulary.DIGESTS | vocabulary.SETTINGS | vocabulary.OTHER_SETTINGS
_ID_PAIRS = word_set("ACCOUNT_SID COMMIT_HASH GIT_HASH BUILD_HASH")
_PUBLISHED_KEYS = word_set("PUBLIC PUB PUBLISHABLE SITE HOST")
_BEFORE_A_SETTING = vocabulary.SWITCHES | word_set("LC LOG DEFAULT ALLOWED")
_AFTER_FLAG = {
    **dict.fromkeys(("-y", "--yes", "-m"), Expected.SETTING),  # A package or a module follows.
    "-t": Expected.UNKNOWN,  # More often a transport or a tag than a token.
}


def words(name: str) -> list[str]:
    """`apiKey`, `api-key` and `API_KEY` all give API, KEY."""
    return re.findall(r"[A-Z0-9]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).upper())


def _as_last_word(before: str, word: str) -> Hint:
    """What a name would say if it ended in these two words."""
    endings = {word, f"{before}_{word}"}
    if word in _OTHER_PASSES:
        return Hint.NONE
    if endings & _PASSWORDS or word.endswith(_PASSWORD_ENDINGS):
        return Hint.PASSWORD
    if endings & _TOKENS or word.endswith(_TOKEN_ENDINGS):
        return Hint.TOKEN
    if word == "KEY" and before != "PRIMARY":
        if before in _SECRET_KEYS:
            return Hint.TOKEN
        if before in _PUBLIC_KEYS:
            return Hint.PUBLIC
        return Hint.LIKELY
    if word in _LOGINS:
        return Hint.LOGIN
    if endings & _POSSIBLE:
        return Hint.POSSIBLE
    if word in _PUBLIC:
        return Hint.PUBLIC
    return Hint.NONE


def _significant_words(name: str) -> list[str]:
    """The words of a name without their numbers, and without the qualifiers at its end."""
    parts = [part if part == "BASE64" else part.rstrip("0123456789") for part in words(name[-200:])]
    while parts and (not parts[-1] or parts[-1] in _QUALIFIERS):
        parts.pop()
    return parts


@run_cache()
def hint_of(name: str) -> Hint:
    parts = _significant_words(name)
    if not parts:
        return Hint.NONE
    *earlier, last = map(_as_last_word, ["", *parts], parts)
    if parts[0] in vocabulary.SWITCHES:
        return min(last, Hint.POSSIBLE)
    strongest = max(earlier, default=Hint.NONE)
    if last not in (Hint.NONE, Hint.POSSIBLE) or strongest <= Hint.POSSIBLE:
        return last
    if parts[-1] == "HEADER":
        return Hint.POSSIBLE
    return _WHEN_NOT_LAST.get(strongest, Hint.POSSIBLE)


def is_secret_name(name: str) -> bool:
    return hint_of(name) >= Hint.LOGIN


def _is_among(word: str, group: frozenset[str]) -> bool:
    """The word may be in the singular or the plural."""
    return not group.isdisjoint((word, word.removesuffix("S"), word.removesuffix("ES"), word.removesuffix("IES") + "Y"))


def _is_secretive(word: str) -> bool:
    return word in vocabulary.SECRETIVE or _as_last_word("", word) > Hint.NONE


def _expected_despite_secret_words(name: str, before: str, last: str) -> Expected | None:
    """These endings make the value public even where the name speaks of a key or a token."""
    if f"{before}_{last}" in _ID_PAIRS:
        return Expected.ID
    if last == "CODE" and before in vocabulary.CODES:
        return Expected.SETTING
    if last == "KEY" and hint_of(name) == Hint.PUBLIC:
        if before in _PUBLISHED_KEYS:
            return Expected.ID
        return Expected.THING
    if _is_among(last, vocabulary.IDS) and _is_among(before, _WITH_AN_ID):
        return Expected.ID
    if _is_among(last, vocabulary.SETTINGS):
        return Expected.SETTING
    if last in ("FINGERPRINT", "THUMBPRINT", "ADDRESS"):
        return Expected.ID
    return None


@run_cache()
def expected_under(name: str) -> Expected:
    if name in _AFTER_FLAG:
        return _AFTER_FLAG[name]
    before, last = ["", "", *_significant_words(name)][-2:]
    if expected := _expected_despite_secret_words(name, before, last):
        return expected
    if _is_secretive(last) or hint_of(name) > Hint.NONE or _is_secretive(before):
        if words(name)[0] in vocabulary.SWITCHES and hint_of(last) < Hint.TOKEN:
            return Expected.SETTING
        return Expected.SECRET
    if _is_among(last, vocabulary.DIGESTS):
        return Expected.ID
    if _is_among(last, _THINGS):
        return Expected.THING
    if _is_among(last, vocabulary.OTHER_SETTINGS) or last.endswith(vocabulary.SETTING_ENDINGS):
        return Expected.SETTING
    if last and words(name)[0] in _BEFORE_A_SETTING:
        return Expected.SETTING
    return Expected.UNKNOWN


def is_keyed(name: str) -> bool:
    """Whether a word under this name is a value, which could be any password.

    With no name, or after `-x`, most plain words are commands, packages and choices.
    """
    return len(name.lstrip("-")) > 1


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


@run_cache()
def takes_a_password(word: str) -> bool:
    program = _program(word)
    return program in _PASSWORD_OPTIONS or program in _GLUING


def argument_names(argv: Sequence[str]) -> list[str]:
    """The name that each word stands under: the flag before it, the header in `-H NAME VALUE`, or nothing."""
    names = []
    programs: set[str] = set()  # Those so far that take a password.
    for index, word in enumerate(argv):
        names.append(_argument_name(argv, index, programs) if index else "")
        if takes_a_password(word):
            programs.add(_program(word))
    return names


def _argument_name(argv: Sequence[str], index: int, programs: set[str]) -> str:
    word = argv[index]
    previous = argv[index - 1]
    if word.startswith("-p") and word != "-p" and not programs.isdisjoint(_GLUING):
        return GLUED
    if word.startswith("--") or (word.startswith("-") and len(word) < 6):
        return ""
    if previous.startswith("-"):
        return _option_name(argv, index, programs)
    if previous in ("npx", "uvx", "bunx", "dlx") and not word.startswith("-"):
        return "package"
    if index < 2:
        return ""
    if argv[index - 2] in ("-H", "--headers") and ":" not in previous:
        return previous
    if _BEFORE_A_PASSWORD.fullmatch(previous) and _program(argv[0]) != "ssh":
        return "value"  # Under this name even a plain word is unsure.
    return ""


def _is_beside_a_user(argv: Sequence[str], at: int) -> bool:
    """Whether the same program's options name a user. Two words in a row that are no flags end those options."""
    for step in (-1, 1):
        for index in range(at + step, at + 9 * step, step):
            if not 0 <= index < len(argv) - 1:
                break
            if not argv[index].startswith("-") and not argv[index - 1].startswith("-"):
                break
            if argv[index] in _USER_OPTIONS and not argv[index + 1].startswith("-"):
                return True
    return False


def _option_name(argv: Sequence[str], index: int, programs: set[str]) -> str:
    flag = argv[index - 1]
    value = argv[index]
    if any(_PASSWORD_OPTIONS.get(program) == flag for program in programs):
        return "password"
    if flag in ("-u", "--user", "--proxy-user") and ":" in value:
        rest = value.partition(":")[2]
        is_word = rest.replace("-", "").isalpha() and rest.islower()
        is_group = rest.isdigit() or (is_word and "curl" not in programs)
        if not is_group and not rest.startswith("/"):
            return AFTER_USER
    if flag in ("-p", "-P") and _is_beside_a_user(argv, index - 1):
        is_port = not value.removesuffix("/tcp").removesuffix("/udp").strip("0123456789.:-")
        if not is_port:
            return "password"
    if "=" in flag:
        return ""
    return flag
