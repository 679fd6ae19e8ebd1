"""Finds the parts of a value that their name, their place or their shape shows to be secret."""

import re
from collections.abc import Iterator

from migrate.model.patterns import lazy
from migrate.secrets.names import AFTER_USER, GLUED, Hint, hint_of, is_secret_name
from migrate.secrets.randomness import is_generated, is_wordy
from migrate.secrets.tokens import OUTSIDE_QUOTES, Decoded, from_base64, has_escaped_quotes, named_tokens
from migrate.secrets.values import BLANK, REFERENCE, Secret, blanked, is_placeholder, surest, verdict_on
from migrate.secrets.vocabulary import VENDOR_PREFIXES

_DEEPEST = 10
_SCHEME = lazy(r"(?:Bearer|Basic|Token|Api-?Key|Key|Bot|SSWS|OAuth)[ \t]++", re.IGNORECASE)
_BEARER = lazy(r"\b(?:Bearer|Basic)[ \t]++(?P<value>[^\s\"'\\,)`]++)")
# Only the name is consumed, so that a pair inside another's value is seen too.
_PAIR = lazy(r"(?<![\w.-])(?P<name>[\w.-]++)[ \t]?=(?![=\"'])[ \t]?")
_COLON_PAIR = lazy(r"""(?:^|(?<=[\s,;{])|(?<=^/))(?P<name>[\w-]++):(?![/\\])(?P<value>[^\s,;{}"'@]++)""")
_PAIR_VALUE = lazy(r"""\{(?P<braced>(?:[^{}]|\}\})*+)\}|(?P<plain>(?:(?!\\"|,\w{1,40}=)[^\s&;"'])++)""")
_FIELD_VALUE = lazy(r"""(?P<plain>[^;"'{][^;"\r\n]*+)""")  # Between semicolons, spaces and `&` are text.
_UNNAMED_VALUE = lazy(r"(?P<plain>[\w+/.~%:-]++={0,2})(?![\w@=])")
_WHOLE_PAIR = lazy(r"(?:--?[\w-]++=)??(?P<name>[\w.-]++)(?:=|:(?!//)[ \t]*+)(?![\"'])(?P<value>.+)", re.DOTALL)
_TAG = lazy(r"latest$|v?\d++\.[\w.-]++(?:@|$)|/")  # `image-auth:1.2`, or a mount: `user-token:/data`.
# Source code, as after `node -e`. There `token = read(path)` assigns no literal.
_STATEMENT = lazy(r"\b(?:const|let|var|import|require|def|function)[ (]|\bprocess\.|\bos\.environ")
_CALL = lazy(r"[\w\]]\(")
_EXPRESSION = lazy(r"""(?:(?<=[=:])|(?<=[=:] ))[A-Za-z_$][A-Za-z_.$]{0,80}+[(\[;,)}]""")
_BETWEEN_WORDS = lazy(r"""[\s"'\[]""")
_ANY_REFERENCE = lazy(REFERENCE.pattern + r"|\{\{[^{}]*+\}\}|(?<![\w%])%\w++%(?![\w%])")
_AROUND_NAME = lazy(r"[${}%:=\s]++")
_BASE64 = lazy(r"(?<![\w+/-])[\w+/-]{16,}+={0,2}", re.ASCII)

_PREFIXES = tuple(prefix for row in VENDOR_PREFIXES.values() for prefix in row.split())
_CANDIDATE = lazy(r"(?<![\w-])[A-Za-z0-9][\w.-]{15,}+(?:[%+][\w%+/.-]*+)?=*+", re.ASCII)
_JWT = lazy(r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.")
_TELEGRAM = lazy(r"(?<!\d)\d{8,10}:AA[\w-]{30,}")
_PRIVATE_KEY = lazy(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:[^-]|-(?!----))*+(?:-----END [A-Z ]{0,40}-----)?"
)

_AFTER_SCHEME = lazy(r'(?<=://)(?:(?!://)[^\s"])++')
_USER = lazy(r"(?P<user>[^/:?#;]*+):(?![\d" + BLANK + r"]*+(?:[/?#,;]|$))")
_SEGMENT = lazy(r"(?<=/)[\w=+:%-]{16,}+(?![^/?#])")
# Go's `user:password@tcp(host)/db`, `user:password@host:5432` and Oracle's `user/password@host`.
_WITHOUT_SCHEME = lazy(
    rf"""(?<![^\s="'])[\w.{BLANK}-]++(?<!jdbc):(?!//)(?P<colon>[^\s"]{{1,128}})@(?:(?:tcp6?|unix)\(|(?!sha\d)[\w.-]++(?::\d|/))"""
    r"""|(?:(?<=:thin:)|(?<=:oci:)|(?<![^\s="']))\w++/(?P<slash>[^\s"/@]++)@(?=//|\(|[a-zA-Z][\w.-]*+:\d++[/:])"""
    r"""|(?:(?<=:thin:)|(?<=:oci:)|(?<=sqlplus ))\w++/(?P<alias>[^\s"/@]++)@"""
)
_NO_PASSWORD = ("x-oauth-basic", "x", "api_token")  # They follow a token that stands as the user.


def scan(text: str, name: str = "", depth: int = 0) -> list[Secret]:
    """The spans may overlap. Each level reads disjoint parts of the one above, which keeps the time linear."""
    if name == GLUED:
        return list(_judged(text, "password", len("-p"), len(text)))
    if name == AFTER_USER:
        return list(_judged(text, "password", text.find(":") + 1, len(text)))
    literal = text
    if "${" in text:
        literal = blanked(REFERENCE, text)
    found = list(_judged(literal, name, 0, len(text)))
    if found and found[0].verdict == "sure" and is_secret_name(name):
        if hint_of(name) == Hint.PASSWORD and text.strip(" ") == text[found[0].start : found[0].end]:
            return [Secret(0, len(text), name)]  # A space at either end may be part of a password.
        return found
    found += _in_literal(literal, name)
    if "{" in text or "%" in text:
        found += _in_variable_names(text, name)
    if depth < _DEEPEST:
        if ":-" in text:
            found += _in_defaults(text, name, depth + 1)
        found += _in_parts(text, literal, name, depth + 1)
    if found and is_code(text):
        return [secret for secret in found if not _EXPRESSION.match(text, secret.start)]
    return found


def _in_literal(text: str, name: str) -> Iterator[Secret]:
    """The text has its references blanked."""
    token_name = name if is_secret_name(name) else "token"
    for start, end in _known_shapes(text):
        if name and end - start == len(text):
            yield Secret(start, end, name)
        else:
            yield Secret(start, end, token_name)
    if ":" in text or "@" in text:
        yield from _in_addresses(text, name)
    if ":" in text or "=" in text:
        yield from _in_whole_pair(text)
    if ":" in text:
        yield from _in_colon_pairs(text)
    if "=" in text:
        yield from _in_assignments(text)
    if "Bearer" in text or "Basic" in text:
        for match in _BEARER.finditer(text):
            if not is_wordy(match["value"].rstrip(".")):
                yield from _judged(text, token_name, *match.span("value"))


def _in_variable_names(text: str, name: str) -> Iterator[Secret]:
    """A token that was pasted over the name in `${NAME}`, `{{NAME}}` or `%NAME%`. The whole reference has to go."""
    for reference in _ANY_REFERENCE.finditer(text):
        parts = [reference[0], *_AROUND_NAME.split(reference[0])]
        if not reference["default"] and any(map(is_pasted_token, parts)):
            yield Secret(*reference.span(), name or "token")


def is_pasted_token(name: str) -> bool:
    """Whether what stands as a variable's name is a token. A label with an id after it, as in `KEY_9F3C...`, is not."""
    return any(_known_shapes(name)) or (name.isalnum() and not name.isalpha() and is_generated(name))


def is_code(text: str) -> bool:
    return bool(_CALL.search(text) and _STATEMENT.search(text))


def _judged(text: str, name: str, start: int, end: int) -> Iterator[Secret]:
    """The span is judged without the spaces around it, and without a scheme such as `Bearer`."""
    if hint_of(name) <= Hint.NONE:
        return
    value = text[start:end]
    end = start + len(value.rstrip())
    start += len(value) - len(value.lstrip())
    if is_secret_name(name) and (scheme := _SCHEME.match(text, start, end)):
        start = scheme.end()
    if verdict := verdict_on(text[start:end], name):
        yield Secret(start, end, name or "token", verdict)


def _in_whole_pair(text: str) -> Iterator[Secret]:
    """A text that is one header or one assignment."""
    pair = _WHOLE_PAIR.fullmatch(text)
    if not pair:
        return
    if text[pair.start("value") - 1] == "=":
        is_one_value = not re.search(r"[;&, ][\w -]{1,40}=|&&|;$|\s-", pair["value"])
    else:
        is_coordinate = "." in pair["name"] and " " not in text  # Maven's `io.jsonwebtoken:jjwt`.
        is_one_value = not is_coordinate and not _TAG.match(pair["value"]) and "\n" not in pair["value"]
    if is_one_value:
        yield from _judged(text, pair["name"], *pair.span("value"))


def _in_colon_pairs(text: str) -> Iterator[Secret]:
    for pair in _COLON_PAIR.finditer(text):
        if hint_of(pair["name"]) >= Hint.TOKEN and not _TAG.match(pair["value"]) and not pair["value"].isalpha():
            yield from _judged(text, pair["name"], *pair.span("value"))


def _in_assignments(text: str) -> Iterator[Secret]:
    """Variables, query keys and the fields of a connection string."""
    done = 0
    for pair in _PAIR.finditer(text):
        if pair.start() < done:
            continue
        if is_secret_name(pair["name"]):
            value = None
            if text.endswith(";", 0, pair.start()):
                value = _FIELD_VALUE.match(text, pair.end())
            value = value or _PAIR_VALUE.match(text, pair.end())
            if value:
                done = value.end()
        else:
            value = _UNNAMED_VALUE.match(text, pair.end())
        if value:
            yield from _judged(text, pair["name"], *value.span(value.lastgroup or 0))


def _in_defaults(text: str, name: str, depth: int) -> Iterator[Secret]:
    """Defaults do not nest, so one that holds a secret has to go whole."""
    for match in REFERENCE.finditer(text):
        if not match["default"]:
            continue
        key = re.search(r"(?<![\w-])[\w-]++(?==$)", text[max(match.start() - 40, 0) : match.start()])
        outer_name = key[0] if key else name
        strongest_name = max(match["name"], outer_name, key=hint_of)
        verdicts = {secret.verdict for secret in scan(match["default"], strongest_name, depth)} - {"variable"}
        if verdicts:
            yield Secret(*match.span("default"), match["name"], surest(verdicts))


def _in_parts(text: str, literal: str, name: str, depth: int) -> Iterator[Secret]:
    """The words of a line or of JSON, or else what the text says once it is decoded."""
    if not has_escaped_quotes(text) and _BETWEEN_WORDS.search(literal):
        for token, key in named_tokens(text):
            if len(token.text) < len(text):
                yield from token.as_written(scan(token.text, key, depth))
    elif OUTSIDE_QUOTES.search(text):
        decoded = Decoded(text, OUTSIDE_QUOTES)
        yield from decoded.as_written(scan(decoded.text, name, depth))
    else:
        for run in _BASE64.finditer(literal):
            if _encodes_a_secret(run[0], name, depth):
                yield Secret(*run.span(), name or "token")


def _encodes_a_secret(run: str, name: str, depth: int) -> bool:
    content = from_base64(run)
    if not content:
        return False
    if re.fullmatch(r"[\w.@+-]++:[^\s:/]{4,}", content) and hint_of(name) != Hint.PUBLIC:  # `user:password`
        return True
    return any(secret.verdict == "sure" for secret in scan(content, "", depth))


def _has_a_prefix(word: str) -> bool:
    if not word.startswith(_PREFIXES) or is_placeholder(word):
        return False
    body = word[max(len(prefix) for prefix in _PREFIXES if word.startswith(prefix)) :]
    # Packages and variables begin like this too, but go on in words.
    return len(body) >= 12 and (is_generated(body, 12) or bool(re.search(r"[A-Za-z0-9]{24}|\d{9}|[A-Z0-9]{16}", body)))


def _known_shapes(text: str) -> Iterator[tuple[int, int]]:
    """The spans of secrets that show what they are: a vendor's token, a JWT, a private key."""
    for word in _CANDIDATE.finditer(text):
        if _JWT.match(word[0]) or _has_a_prefix(word[0]):
            yield word.start(), word.start() + len(word[0].rstrip("."))
    if ":AA" in text:
        yield from (match.span() for match in _TELEGRAM.finditer(text))
    if "PRIVATE KEY" in text:
        yield from private_keys(text)


def private_keys(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _PRIVATE_KEY.finditer(text)]


def _in_addresses(text: str, name: str) -> Iterator[Secret]:
    """Credentials in URLs and in the connection strings of databases."""
    if "@" not in text and "hook" not in text and "hook" not in name.lower():
        return
    for address in _AFTER_SCHEME.finditer(text):
        if "@" in address[0]:
            yield from _in_user_part(address[0], address.start())
        if "hook" in name.lower() or "hook" in address[0][:200]:
            yield from _in_webhook(address[0], address.start())
    if "@" in text:
        for match in _WITHOUT_SCHEME.finditer(text):
            start, end = match.span(match.lastgroup or 0)
            if "://" not in match[0] and verdict_on(text[start:end], "password") == "sure":
                yield Secret(start, end, "password")


def _in_user_part(address: str, at: int) -> Iterator[Secret]:
    """People leave `@`, `/` and `#` in a password unescaped, and many drivers accept that."""
    user = address.partition("@")[0]
    login = _USER.match(address)
    if login and "@" in address[login.end() :]:
        user = login["user"]
        first_at = address.index("@", login.end())
        up_to_path = re.split(r"[/?,;]", address[first_at:], maxsplit=1)[0]
        end = first_at + up_to_path.rindex("@")
        password = address[login.end() : end]
        is_revision = address.startswith("@sha256:", end) or ("@" in user and "/" in password)
        if not is_revision and password not in _NO_PASSWORD and verdict_on(password, "password") == "sure":
            yield Secret(at + login.end(), at + end, "password")
            return
    user = user.removesuffix(":")
    if not re.search(r"[/?#:]", user) and is_generated(user, 16):
        yield Secret(at, at + len(user), "token")


def _in_webhook(address: str, at: int) -> Iterator[Secret]:
    """Whoever knows a webhook's path can use it."""
    for segment in _SEGMENT.finditer(address):
        if is_generated(segment[0], 16):
            yield Secret(at + segment.start(), at + segment.end(), "token")
