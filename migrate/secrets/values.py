"""Judges one value by the name that it stands under."""

import re
from typing import Literal, NamedTuple, get_args

from migrate.model.windows import is_windows_path
from migrate.secrets.names import Hint, hint_of, is_secret_name
from migrate.secrets.placeholders import is_placeholder
from migrate.secrets.randomness import is_generated, is_wordy
from migrate.secrets.vendors import PUBLIC_PREFIXES

# A "likely" value looks made up, like a key or an id. An "unsure" one is only not plainly harmless.
# A "variable" is no secret but the bare name of one, as in `--key DEMO_API_KEY`.
Verdict = Literal["sure", "likely", "unsure", "variable"]
SUREST_FIRST: tuple[Verdict, ...] = get_args(Verdict)


class Secret(NamedTuple):
    start: int
    end: int
    name: str  # What it goes by: a variable, flag, header or parameter.
    verdict: Verdict = "sure"


REFERENCE = re.compile(r"\$\{\{[^{}]*+\}\}|\$\{(?:(?P<name>\w++):-(?P<default>[^{}]++)|[^{}]*+)\}")
BLANK = "\ue000"  # Stands in for each character of a `${...}`, whose colons and slashes are not the text's own.

_COMPUTED = re.compile(
    rf"{BLANK}|\$[{{(]|\{{\{{|\{{(?:env|file):|@(?:ROOT|HOME)@|^(?:\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)$|\$env:|%\w+%$|`.*`$|\{{\w+\}}$)"
)
# Where a secret is kept: a vault's address, or a name of several parts such as `prod/shop/db`.
VAULT_REFERENCE = re.compile(
    r"arn:aws|projects/[^/]++/secrets/|@Microsoft\.KeyVault\(|ref\+\w++://"
    r"|(?:op|bws?|pass|doppler|infisical|keeper|sm|secrets?|env|file|(?:aws|gcp|azure)[\w-]*+)://"
    r"|(?:vault|keyvault|keychain|keyring|ssm|secretsmanager|(?:aws|gcp)-?sm):(?:[\w.-]*+[/#:]|[a-z_-]++$)"
    r"|(?:secret|env|file):[A-Z_]++$|(?:[a-z][a-z_-]{0,24}+\d?/){2,}+[a-z][a-z_-]{0,24}+\d?(?:#\w++)?$"
)
_SETTING = re.compile(
    r"-?\d+(?:\.\d+)?|true|false|yes|no|on|off|null|none|auto|default|required|optional|oauth2?|basic|bearer|token"
    r"|disabled|enabled|include|omit|same-origin|not[-_ ](?:needed|required|used)|unused|empty"
    r"|usd[ct]|w?eth|[a-z]+credential|\W{1,3}",
    re.IGNORECASE,
)
_PATH = re.compile(
    r"(?:~|\.\.?)[/\\]|/(?:home|Users|etc|var|opt|run|tmp|usr|srv|mnt|root|app|path|secrets?)/|(?:https?|s3|gs)://"
    r"|\S+\.(?:json|pem|key|p12|pfx|p8|txt|env|ya?ml|toml|crt|pub|csv|db|[jt]s|py)$|/[a-z._-]+(?:/[a-z0-9._-]+)*$"
)
MOUNT = re.compile(r",(?:type|src|source|target|env)=")  # A container's `--secret id=a,src=b`.


def verdict_on(value: str, name: str) -> Verdict | None:
    hint = hint_of(name)
    if hint <= Hint.NONE or not value or _COMPUTED.search(value) or VAULT_REFERENCE.match(value):
        return None
    if _PATH.match(value) or is_windows_path(value) or is_placeholder(value):
        return None
    if _SETTING.fullmatch(value):
        return (
            "sure" if hint >= Hint.TOKEN and value.isdigit() and len(value) > (3 if hint > Hint.TOKEN else 7) else None
        )
    if hint == Hint.POSSIBLE:
        is_token = re.fullmatch(r"[\w+/.~!#*^%|:-]++=*", value) and not value.startswith(("-", *PUBLIC_PREFIXES))
        return "sure" if is_token and is_generated(value, 12) else None
    if value.isupper() and "_" in value and value.isidentifier() and is_secret_name(value) and is_wordy(value):
        return "variable"
    if name == "--secret" and MOUNT.search(value):
        return None
    if hint >= Hint.TOKEN:
        return "sure"
    if value.startswith(("{", "[", *PUBLIC_PREFIXES)):
        return None
    if not is_wordy(value):
        return "sure"
    if hint == Hint.LOGIN:  # `user:password`, but not the name of a method, such as `client-secret`.
        return "sure" if re.search(r"(?i)^[^\s:/]++[:/][^\s:/]++$|(?:secret|token|password)[-_]\d", value) else None
    return "sure" if re.search(r"(?i)key|token|secret|passw|\d", value) else "likely"
