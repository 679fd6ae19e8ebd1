"""Splits JSON, YAML, TOML, code or a shell line into values and their names. It need not be well formed."""

import re
from collections.abc import Iterator

from migrate.secrets.arguments import argument_names, takes_a_password
from migrate.secrets.escapes import IN_QUOTES, Decoded
from migrate.secrets.names import Hint, hint_of

_TOKEN = re.compile(
    r""""(?P<double>(?:[^"\\\r\n]|\\.)*+)"?|(?<!\w)'(?P<single>(?:[^'\r\n]|'')*+)'"""
    r"""|(?P<bare>(?<="):|(?:\$\{\{[^{}\r\n]*+\}\}|\$\{[^{}\r\n]*+\}|[^\s"',\[\]{}])++)|(?P<bracket>[\[\]{}])"""
)
_FILLER = frozenset(("-", ":", "=", "|", ">", "|-", ">-", "//", "#", "\\", "bearer", "basic"))
_ASSIGNS = re.compile(r"""[ \t]*+[:=]|(?<=["'])\s*+:""")
_LAST_NAME = re.compile(r"(?<![\w.-])[\w.-]++(?=[:=]?$)")


def named_tokens(text: str, *, is_file: bool = False, is_code: bool = False) -> Iterator[tuple[Decoded, str]]:
    """In code, a word outside quotes is a name and never a value."""
    tokens: list[tuple[Decoded, str, bool]] = []
    key = list_key = last_value = ""
    is_loose = False
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        written, is_bare = match[kind], kind == "bare"
        if kind == "bracket":
            list_key = key if written == "[" and hint_of(key) != Hint.NONE else ""
            key = key if is_code and written == "]" else ""  # environ["TOKEN"] = ...
            continue
        if (is_bare and written.lower() in _FILLER) or (not written and text.startswith('"', match.end())):
            continue
        is_escaped = "\\" in written and (kind == "double" or (is_code and not is_bare))
        token = Decoded(written, IN_QUOTES if is_escaped else None, match.start(kind))
        is_key = bool(_ASSIGNS.match(text, match.end())) or (is_bare and _ends_as_a_key(written))
        if is_key:
            last = _LAST_NAME.search(token.text[-200:]) if is_bare else None
            key = last[0] if last else "" if is_bare else token.text
            key = last_value if key == "value" else key  # {"name": "TOKEN", "value": ...}
            is_loose = is_bare and not is_file and written.endswith(":")
            tokens.append((token, "-", not (is_code and is_bare)))
            continue
        # In a sentence, `token: missing` names nothing.
        name = "" if is_loose and is_bare and written.rstrip(".!?").isalpha() else key or list_key
        tokens.append((token, name, not (is_code and is_bare)))
        key, last_value = key if is_code and is_bare and len(written) < 3 else "", token.text[:200]  # f"..."
    # In a file, a program may stand after its arguments.
    values = [token.text for token, _, _ in tokens]
    programs = list(set(filter(takes_a_password, values))) if is_file else []
    for (token, name, is_value), flag in zip(tokens, argument_names(programs + values)[len(programs) :], strict=True):
        if is_value:
            yield token, "" if name == "-" else name or flag


def _ends_as_a_key(word: str) -> bool:
    """`TOKEN=` and `token:`, but not base64 with its padding."""
    if word.endswith("=") and not word.endswith("=="):
        return hint_of(word) != Hint.NONE or bool(re.fullmatch(r"[A-Z_]++=", word))
    return word.endswith(":")
