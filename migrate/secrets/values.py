"""Judges one value by the name that it stands under, and tells a placeholder from a real value."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from migrate.model.patterns import lazy
from migrate.model.run_cache import run_cache
from migrate.model.windows import is_windows_path
from migrate.secrets.names import Hint, hint_of, is_secret_name
from migrate.secrets.randomness import is_generated, is_wordy
from migrate.secrets.vocabulary import PUBLIC_PREFIXES, word_set

# The surest comes first. A "likely" value looks made up, like a key or an id.
# An "unsure" one is only not plainly harmless.
# A "variable" is no secret but the bare name of one, as in `--key DEMO_API_KEY`.
Verdict = Literal["sure", "likely", "unsure", "variable"]

# Text that an example left for the user to replace, in lower case.
_PLACEHOLDER = lazy(
    r"<[a-z][\w .-]*>|\[?(?:your|paste|insert|enter|put|replace)[-_ ][\w .-]*\]?|[\w -]*[-_ ]here"
    r"|(?:[^\W_]{2,10}[-_]){0,3}(?:x{3}[-x]*|\.{3}|your[-_][\w-]+)|\*{3,}|change[-_ ]?me|replace[-_ ]?me|todo"
    r"|placeholder"
)
_INNER_PLACEHOLDER = lazy(
    r"(?=[Yy</\\])(?:(?<!\w)(?:YOUR_[A-Z_]|<(?i:your)[\w .-]*+>|<[A-Z][A-Z_-]++>)|(?i:[/\\]path[/\\]to[/\\])"
    r"|(?<=://)your[-_]|(?<=[/\\:@=.-])<[A-Za-z][\w .-]*+>(?=[/\\:@&.?-]|$))"
)
_WORD = lazy(r"\$\{[^{}]*+\}|<[A-Za-z][\w .-]*+>|[\w.*-]++")
_IN_ENDPOINT = lazy(r"[<{][A-Za-z][\w .-]*+[>}]")


class Secret(NamedTuple):
    start: int
    end: int
    name: str  # What it goes by: a variable, flag, header or parameter.
    verdict: Verdict = "sure"


REFERENCE = lazy(r"\$\{\{[^{}]*+\}\}|\$\{(?:(?P<name>\w++):-(?P<default>[^{}]++)|[^{}]*+)\}")
BLANK = "\ue000"  # Stands in for each character of a `${...}`, whose colons and slashes are not the text's own.

_COMPUTED = lazy(
    rf"{BLANK}|\$[{{(]|\{{\{{|\{{(?:env|file):|@(?:ROOT|HOME)@|^(?:\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)$|\$env:|%\w+%$|`.*`$|\{{\w+\}}$)"
)
_VAULT_SCHEMES = word_set("op bw bws pass doppler infisical keeper sm secret secrets env file")  # Before `://`.
_VAULT_NAMES = word_set("vault keyvault keychain keyring ssm secretsmanager awssm aws-sm gcpsm gcp-sm")  # Before `:`.
# Google's name for a secret, and any name of several parts such as `prod/shop/db`.
_VAULT_PATH = lazy(r"projects/[^/]++/secrets/|(?:[a-z][a-z_-]{0,24}+\d?/){2,}+[a-z][a-z_-]{0,24}+\d?(?:#\w++)?$")
_SETTING = lazy(
    r"-?\d+(?:\.\d+)?|true|false|yes|no|on|off|null|none|auto|default|required|optional|oauth2?|basic|bearer|token"
    r"|disabled|enabled|include|omit|same-origin|not[-_ ](?:needed|required|used)|unused|empty"
    r"|usd[ct]|w?eth|[a-z]+credential|\W{1,3}",
    re.IGNORECASE,
)
# A number is a secret from this length on.
_FEWEST_DIGITS = {Hint.PASSWORD: 4, Hint.TOKEN: 8}
_PATH = lazy(
    r"(?:~|\.\.?)[/\\]|/(?:home|Users|etc|var|opt|run|tmp|usr|srv|mnt|root|app|path|secrets?)/|(?:https?|s3|gs)://"
    r"|\S+\.(?:json|pem|key|p12|pfx|p8|txt|env|ya?ml|toml|crt|pub|csv|db|[jt]s|py)$|/[a-z._-]+(?:/[a-z0-9._-]+)*$"
)
_MOUNT = lazy(r",(?:type|src|source|target|env)=")


def blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: BLANK * len(match[0]), text)


def surest(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=get_args(Verdict).index)


def apart(secrets: Iterable[Secret]) -> list[Secret]:
    """Puts the spans in order. Those that overlap become one, as sure as the surest of them."""
    found: list[Secret] = []
    for secret in sorted(secrets, key=lambda secret: (secret.start, -secret.end, secret.name == "token")):
        if found and secret.start < found[-1].end:
            last = found[-1]
            found[-1] = last._replace(end=max(last.end, secret.end), verdict=surest([last.verdict, secret.verdict]))
        else:
            found.append(secret)
    return found


def is_variable_name(value: str) -> bool:
    return value.isupper() and "_" in value and value.isidentifier() and is_wordy(value)


def is_mount(value: str, name: str) -> bool:
    """A container's `--secret id=a,src=b`."""
    return name == "--secret" and bool(_MOUNT.search(value))


def is_vault_reference(value: str) -> bool:
    """Whether the value only says where a secret is kept."""
    if value.startswith(("arn:aws", "@Microsoft.KeyVault(")) or _VAULT_PATH.match(value):
        return True
    scheme, _, rest = value.partition(":")
    if scheme in _VAULT_NAMES and re.match(r"[\w.-]*+[/#:]|[a-z_-]++$", rest):
        return True
    if rest.startswith("//"):
        return scheme in _VAULT_SCHEMES or bool(re.fullmatch(r"ref\+\w++|(?:aws|gcp|azure)[\w-]*+", scheme))
    return scheme in ("secret", "env", "file") and bool(re.match(r"[A-Z_]++$", rest))


def _stands_for_another(value: str) -> bool:
    """A reference, a vault's address, a path or a placeholder is not the secret itself."""
    if _COMPUTED.search(value) or is_vault_reference(value):
        return True
    return bool(_PATH.match(value)) or is_windows_path(value) or is_placeholder(value)


def verdict_on(value: str, name: str) -> Verdict | None:
    hint = hint_of(name)
    if hint <= Hint.NONE or not value or _stands_for_another(value):
        return None
    if _SETTING.fullmatch(value):
        if value.isdigit() and hint in _FEWEST_DIGITS and len(value) >= _FEWEST_DIGITS[hint]:
            return "sure"
        return None
    if hint == Hint.POSSIBLE:
        is_token = re.fullmatch(r"[\w+/.~!#*^%|:-]++=*", value) and not value.startswith(("-", *PUBLIC_PREFIXES))
        if is_token and is_generated(value, 12):
            return "sure"
        return None
    if is_variable_name(value) and is_secret_name(value):
        return "variable"
    if is_mount(value, name):
        return None
    if hint >= Hint.TOKEN:
        return "sure"
    return _verdict_by_look(value, hint)


def _verdict_by_look(value: str, hint: Hint) -> Verdict | None:
    """Under a name such as AUTH or FOO_KEY, which may as well hold a setting."""
    if value.startswith(("{", "[", *PUBLIC_PREFIXES)):
        return None
    if not is_wordy(value):
        return "sure"
    if hint == Hint.LOGIN:
        # `user:password` is a secret, but the name of a method, such as `client-secret`, is not.
        if re.search(r"(?i)^[^\s:/]++[:/][^\s:/]++$|(?:secret|token|password)[-_]\d", value):
            return "sure"
        return None
    if re.search(r"(?i)key|token|secret|passw|\d", value):
        return "sure"
    return "likely"


@run_cache()
def is_placeholder(value: str) -> bool:
    if len(value) >= 200 or not _PLACEHOLDER.fullmatch(value.lower()):
        return False
    # A real value may have been typed between an example's brackets, or after its words.
    is_filled_in = re.search(r"\d", value) and is_generated(re.sub("[xX]{3,}", "", value), 12)
    return not is_filled_in


def placeholder_spans(text: str) -> list[tuple[int, int]]:
    """The placeholders that are the whole text, or a word in it."""
    if is_placeholder(text):
        return [(0, len(text))]
    return [word.span() for word in _WORD.finditer(text) if is_placeholder(word[0])]


@run_cache()  # Most commands and flags stand in many entries.
def holds_placeholder(text: str, *, is_endpoint: bool = False) -> bool:
    """A server may fill in `{name}` in an argument, but nobody does so in the URL that Claude Code calls."""
    if is_placeholder(text.removeprefix("Bearer ").rpartition("=")[2]):
        return True
    if "${" in text:
        text = REFERENCE.sub("", text)
    return bool(_INNER_PLACEHOLDER.search(text) or (is_endpoint and _IN_ENDPOINT.search(text)))
