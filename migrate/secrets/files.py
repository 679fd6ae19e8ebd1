"""Where secrets are written in the raw text of files."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from migrate.secrets.detect import apart, private_in, suspects_in
from migrate.secrets.escapes import IN_QUOTES, Decoded
from migrate.secrets.known import Known
from migrate.secrets.shapes import PRIVATE_KEY
from migrate.secrets.tokens import named_tokens
from migrate.secrets.values import Secret

_CODE = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".go", ".java", ".cs", ".rb", ".php")
_YAML = (".yaml", ".yml", ".md")
_STRING_OR_COMMENT = re.compile(
    r""""(?:[^"\\\r\n]|\\.)*+"?|(?P<comment>(?:(?<!\w:)//|(?<!\S)\#)[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))"""
)
_PLAIN_SCALAR = re.compile(
    r"""^[ \t]*+(?:-[ ]++)*+(?:(?P<key>[\w.-]++):[ \t]++)?+(?P<value>[^\s"'\#\[\]{}|>&*](?:(?![ ]\#)[^\r\n])*+)""",
    re.MULTILINE,
)
# A string of several lines: in triple quotes, or a YAML block.
_TRIPLE_QUOTED = re.compile(
    r"""(?:(?<![\w-])(?P<key>[\w-]++)"?[ \t]*+=[ \t]*+)?(?P<quote>"{3}|'{3})(?P<value>(?s:.*?))(?:(?P=quote)|\Z)"""
)
_BLOCK_SCALAR = re.compile(
    r"^(?P<indent>[ ]*+)(?P<key>[\w.-]++):[ ]++[|>][-+]?[ ]*+(?P<value>(?:\r?\n(?P=indent)[ ][^\r\n]*+)++)",
    re.MULTILINE,
)
_SEVERAL_LINES = {".toml": _TRIPLE_QUOTED} | dict.fromkeys(_YAML, _BLOCK_SCALAR)
# Of one of VS Code's inputs. It stands outside the entry that it fills.
_DEFAULT = re.compile(r""""default"\s*+:\s*+"(?P<value>(?:[^"\\\r\n]|\\.)*+)""")
_IS_PASSWORD = re.compile(r""""password"\s*+:\s*+true""")
_LONGEST_INPUT = 1000
_QUOTED = r""""(?:[^"\\\r\n]|\\.)*+"?|'[^'\r\n]*+'?"""
_FIELD = r"\b(?:env|environment|args|command|(?:server|http)?[uU]r[li]|(?:http_|request)?[hH]eaders(?:_?[hH]elper)?)"
# Where an entry's values stand: in brackets or quotes, in a TOML table, or in a YAML block.
_ENTRY_VALUES = re.compile(
    rf"""{_FIELD}["']?\s*+[:=]\s*+(?:[\[{{](?:{_QUOTED}|\$\{{[^{{}}]*+\}}|[^\]}}])*+|{_QUOTED})"""
    rf"|^[ \t]*+\[[^\]\n]{{0,200}}\.{_FIELD}\](?:[^\n]|\n(?!\[))*+"
    rf"|^(?P<indent>[ -]*+){_FIELD}:(?![ ]*+[\[{{])[^\n]*+(?:\n(?:(?P=indent)[ -]|(?=\r?\n))[^\n]*+)*+",
    re.MULTILINE,
)


def _values(text: str, suffix: str) -> Iterator[tuple[Decoded, str]]:
    # A comment may hold a secret, or stand between one and its name, so the text is read with and without them.
    uncommented = _STRING_OR_COMMENT.sub(lambda match: " " * len(match[0]) if match["comment"] else match[0], text)
    for reading in {text, uncommented}:
        yield from named_tokens(reading, is_file=True, is_code=suffix in _CODE)
    for match in _STRING_OR_COMMENT.finditer(text) if suffix in _CODE else ():
        if match["comment"]:
            yield Decoded(match[0], None, match.start()), ""
    for match in _PLAIN_SCALAR.finditer(text) if suffix in _YAML else ():
        yield Decoded(match["value"], None, match.start("value")), match["key"] or ""
    if several_lines := _SEVERAL_LINES.get(suffix):
        for match in several_lines.finditer(text):
            yield Decoded(match["value"], None, match.start("value")), match["key"] or ""
    for match in PRIVATE_KEY.finditer(text):
        yield Decoded(match[0], None, match.start()), ""


def _judged(text: str, suffix: str) -> Iterator[tuple[Decoded, list[Secret]]]:
    """What is only unsure counts among an entry's values. The rest of a file is full of words that we do not know."""
    bounds = [bound for match in _ENTRY_VALUES.finditer(text) for bound in match.span()]
    for value, name in _values(text, suffix):
        is_in_entry = bisect_right(bounds, value.start) % 2 == 1
        find = private_in if is_in_entry else suspects_in
        yield value, find(value.text, name)
    for match in _DEFAULT.finditer(text):
        before = text[max(match.start() - _LONGEST_INPUT, 0) : match.start()].rpartition("{")[2]
        after = text[match.end() : match.end() + _LONGEST_INPUT].partition("}")[0]
        name = "password" if _IS_PASSWORD.search(before + after) else "value"
        value = Decoded(match["value"], IN_QUOTES, match.start("value"))
        yield value, private_in(value.text, name)


def secret_spans(texts: Sequence[tuple[str, str]]) -> Iterator[list[tuple[int, int]]]:
    """Values are judged as decoded and located as written, so no spelling of a secret is missed."""
    judged = [list(_judged(text, suffix)) for text, suffix in texts]
    found = {value.text[start:end] for values in judged for value, secrets in values for start, end, *_ in secrets}
    known = Known((spelling, "") for text in found for spelling in (text, quote(text, safe="", errors="replace")))
    for values in judged:
        spans = (
            span for value, secrets in values for span in value.as_written([*secrets, *known.found_in(value.text)])
        )
        yield [(secret.start, secret.end) for secret in apart(spans)]
