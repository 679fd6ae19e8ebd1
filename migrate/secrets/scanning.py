"""Finds the parts of a value that their name, their place or their shape shows to be secret."""

import re
from collections.abc import Iterator

from migrate.secrets.addresses import in_addresses
from migrate.secrets.arguments import AFTER_USER, GLUED
from migrate.secrets.escapes import OUTSIDE_QUOTES, Decoded, from_base64
from migrate.secrets.names import Hint, hint_of, is_secret_name
from migrate.secrets.randomness import is_wordy
from migrate.secrets.shapes import known_shapes
from migrate.secrets.tokens import named_tokens
from migrate.secrets.values import BLANK, REFERENCE, SUREST_FIRST, Secret, verdict_on

_DEEPEST = 10
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Api-?Key|Key|Bot|SSWS|OAuth)[ \t]++", re.IGNORECASE)
_BEARER = re.compile(r"\b(?:Bearer|Basic)[ \t]++(?P<value>[^\s\"'\\,)`]++)")
# Only the name is consumed, so that a pair inside another's value is seen too.
_PAIR = re.compile(r"(?<![\w.-])(?P<name>[\w.-]++)[ \t]?=(?![=\"'])[ \t]?")
_COLON_PAIR = re.compile(r"""(?:^|(?<=[\s,;{])|(?<=^/))(?P<name>[\w-]++):(?![/\\])(?P<value>[^\s,;{}"'@]++)""")
_PAIR_VALUE = re.compile(r"""\{(?P<braced>(?:[^{}]|\}\})*+)\}|(?P<plain>(?:(?!\\"|,\w{1,40}=)[^\s&;"'])++)""")
_FIELD_VALUE = re.compile(r"""(?P<plain>[^;"'{][^;"\r\n]*+)""")  # Between semicolons, spaces and `&` are text.
_UNNAMED_VALUE = re.compile(r"(?P<plain>[\w+/.~%:-]++={0,2})(?![\w@=])")
_WHOLE_PAIR = re.compile(r"(?:--?[\w-]++=)??(?P<name>[\w.-]++)(?:=|:(?!//)[ \t]*+)(?![\"'])(?P<value>.+)", re.DOTALL)
_TAG = re.compile(r"latest$|v?\d++\.[\w.-]++(?:@|$)|/")  # `image-auth:1.2`, or a mount: `user-token:/data`.
# Source code, as after `node -e`. There `token = read(path)` assigns no literal.
_STATEMENT = re.compile(r"\b(?:const|let|var|import|require|def|function)[ (]|\bprocess\.|\bos\.environ")
_CALL = re.compile(r"[\w\]]\(")
_EXPRESSION = re.compile(r"""(?:(?<=[=:])|(?<=[=:] ))[A-Za-z_$][A-Za-z_.$]{0,80}+[(\[;,)}]""")
_BASE64 = re.compile(r"(?<![\w+/-])[\w+/-]{16,}+={0,2}", re.ASCII)


def scan(text: str, name: str = "", depth: int = 0) -> list[Secret]:
    """The spans may overlap. Each level reads disjoint parts of the one above, which keeps the time linear."""
    if name in (GLUED, AFTER_USER):
        return list(_judged(text, "password", 2 if name == GLUED else text.find(":") + 1, len(text)))
    blanked = REFERENCE.sub(lambda match: BLANK * len(match[0]), text) if "${" in text else text
    found = list(_judged(blanked, name, 0, len(text)))
    if found and found[0].verdict == "sure" and is_secret_name(name):
        if hint_of(name) == Hint.PASSWORD and text.strip(" ") == text[found[0].start : found[0].end]:
            return [Secret(0, len(text), name)]  # A space at either end may be part of a password.
        return found
    for start, end in known_shapes(blanked):
        found.append(
            Secret(start, end, name if is_secret_name(name) or (name and end - start == len(text)) else "token")
        )
    if ":" in blanked or "@" in blanked:
        found += in_addresses(blanked, name)
    if ":" in blanked or "=" in blanked:
        found += _in_pairs(blanked)
    for match in _BEARER.finditer(blanked):
        if not is_wordy(match["value"].rstrip(".")):
            found += _judged(blanked, name if is_secret_name(name) else "token", *match.span("value"))
    if depth < _DEEPEST:
        found += _in_defaults(text, name, depth + 1)
        found += _in_parts(text, blanked, name, depth + 1)
    if found and is_code(text):
        return [secret for secret in found if not _EXPRESSION.match(text, secret.start)]
    return found


def is_code(text: str) -> bool:
    return bool(_CALL.search(text) and _STATEMENT.search(text))


def _judged(text: str, name: str, start: int, end: int) -> Iterator[Secret]:
    value = text[start:end]
    start, end = start + len(value) - len(value.lstrip()), start + len(value.rstrip())
    if is_secret_name(name) and (scheme := _SCHEME.match(text, start, end)):
        start = scheme.end()
    if verdict := verdict_on(text[start:end], name):
        yield Secret(start, end, name or "token", verdict)


def _in_pairs(text: str) -> Iterator[Secret]:
    """Headers, assignments, query keys and the fields of a connection string."""
    whole = _WHOLE_PAIR.fullmatch(text)
    if whole and text[whole.start("value") - 1] != "=":
        is_coordinate = "." in whole["name"] and " " not in text  # Maven's `io.jsonwebtoken:jjwt`.
        if not (is_coordinate or _TAG.match(whole["value"])) and "\n" not in whole["value"]:
            yield from _judged(text, whole["name"], *whole.span("value"))
    elif whole and not re.search(r"[;&, ][\w -]{1,40}=|&&|;$|\s-", whole["value"]):
        yield from _judged(text, whole["name"], *whole.span("value"))
    for field in _COLON_PAIR.finditer(text):
        if hint_of(field["name"]) >= Hint.TOKEN and not _TAG.match(field["value"]) and not field["value"].isalpha():
            yield from _judged(text, field["name"], *field.span("value"))
    done = 0
    for pair in _PAIR.finditer(text):
        name, at = pair["name"], pair.end()
        if pair.start() < done:
            continue
        if not is_secret_name(name):
            value = _UNNAMED_VALUE.match(text, at)
        elif value := (text[pair.start() - 1 : pair.start()] == ";" and _FIELD_VALUE.match(text, at)) or (
            _PAIR_VALUE.match(text, at)
        ):
            done = value.end()
        if value:
            yield from _judged(text, name, *value.span(value.lastgroup or 0))


def _in_defaults(text: str, name: str, depth: int) -> Iterator[Secret]:
    """Defaults do not nest, so one that holds a secret has to go whole."""
    for match in REFERENCE.finditer(text) if ":-" in text else ():
        if match["default"]:
            key = re.search(r"(?<![\w-])[\w-]++(?==$)", text[max(match.start() - 40, 0) : match.start()])
            telling = max(match["name"], key[0] if key else name, key=hint_of)
            verdicts = {secret.verdict for secret in scan(match["default"], telling, depth)} - {"variable"}
            if verdicts:
                yield Secret(*match.span("default"), match["name"], min(verdicts, key=SUREST_FIRST.index))


def _in_parts(text: str, blanked: str, name: str, depth: int) -> Iterator[Secret]:
    """The words of a line or of JSON, or else what the text says once it is decoded."""
    quote = text.find('"')
    if (quote < 1 or text[quote - 1] != "\\") and re.search(r"""[\s"'\[]""", blanked):
        for token, key in named_tokens(text):
            if len(token.text) < len(text):
                yield from token.as_written(scan(token.text, key, depth))
    elif OUTSIDE_QUOTES.search(text):
        decoded = Decoded(text, OUTSIDE_QUOTES)
        yield from decoded.as_written(scan(decoded.text, name, depth))
    else:
        for run in _BASE64.finditer(blanked):
            content = from_base64(run[0]) or ""
            is_login = re.fullmatch(r"[\w.@+-]++:[^\s:/]{4,}", content) and hint_of(name) != Hint.PUBLIC
            if is_login or (content and any(secret.verdict == "sure" for secret in scan(content, "", depth))):
                yield Secret(*run.span(), name or "token")
