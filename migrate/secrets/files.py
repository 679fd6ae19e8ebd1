"""Where secrets are written in the raw text of files."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from urllib.parse import quote

from migrate.model.edit import TextEdit, spliced
from migrate.model.patterns import lazy
from migrate.secrets.detect import KnownSecrets, private_in, secret_references, suspects_in
from migrate.secrets.randomness import is_generated
from migrate.secrets.scanner import private_keys
from migrate.secrets.tokens import IN_QUOTES, Decoded, named_tokens
from migrate.secrets.values import Secret, apart

_CODE = (".py", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".go", ".java", ".cs", ".rb", ".php")
_YAML = (".yaml", ".yml", ".md")
_STRING_OR_COMMENT = lazy(
    r""""(?:[^"\\\r\n]|\\.)*+"?|(?P<comment>(?:(?<!\w:)//|(?<!\S)\#)[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z))"""
)
_PLAIN_SCALAR = lazy(
    r"""^[ \t]*+(?:-[ ]++)*+(?:(?P<key>[\w.-]++):[ \t]++)?+(?P<value>[^\s"'\#\[\]{}|>&*](?:(?![ ]\#)[^\r\n])*+)""",
    re.MULTILINE,
)
# A string of several lines: in triple quotes, or a YAML block.
_TRIPLE_QUOTED = lazy(
    r"""(?:(?<![\w-])(?P<key>[\w-]++)"?[ \t]*+=[ \t]*+)?(?P<quote>"{3}|'{3})(?P<value>(?s:.*?))(?:(?P=quote)|\Z)"""
)
_BLOCK_SCALAR = lazy(
    r"^(?P<indent>[ ]*+)(?P<key>[\w.-]++):[ ]++[|>][-+]?[ ]*+(?P<value>(?:\r?\n(?P=indent)[ ][^\r\n]*+)++)",
    re.MULTILINE,
)
_OTHER_STRINGS = {".toml": [_TRIPLE_QUOTED]} | {suffix: [_PLAIN_SCALAR, _BLOCK_SCALAR] for suffix in _YAML}
# The default of one of VS Code's inputs. It stands outside the entry that it fills.
_DEFAULT = lazy(r""""default"\s*+:\s*+"(?P<value>(?:[^"\\\r\n]|\\.)*+)""")
_IS_PASSWORD = lazy(r""""password"\s*+:\s*+true""")
_LONGEST_INPUT = 1000
_QUOTED = r""""(?:[^"\\\r\n]|\\.)*+"?|'[^'\r\n]*+'?"""
_FIELD = r"\b(?:env|environment|args|command|(?:server|http)?[uU]r[li]|(?:http_|request)?[hH]eaders(?:_?[hH]elper)?)"
# Where an entry's values stand: in brackets or quotes, in a TOML table, or in a YAML block.
_ENTRY_VALUES = lazy(
    rf"""{_FIELD}["']?\s*+[:=]\s*+(?:[\[{{](?:{_QUOTED}|\$\{{[^{{}}]*+\}}|[^\]}}])*+|{_QUOTED})"""
    rf"|^[ \t]*+\[[^\]\n]{{0,200}}\.{_FIELD}\](?:[^\n]|\n(?!\[))*+"
    rf"|^(?P<indent>[ -]*+){_FIELD}:(?![ ]*+[\[{{])[^\n]*+(?:\n(?:(?P=indent)[ -]|(?=\r?\n))[^\n]*+)*+",
    re.MULTILINE,
)


def _comments(text: str) -> list[re.Match[str]]:
    return [match for match in _STRING_OR_COMMENT.finditer(text) if match["comment"]]


def _values(text: str, suffix: str) -> Iterator[tuple[Decoded, str]]:
    """Each piece of the file that may be a value, with its name. The pieces may overlap."""
    is_code = suffix in _CODE
    comments = _comments(text)
    # A comment may hold a secret, or stand between one and its name, so the text is read with and without them.
    uncommented = spliced(text, (TextEdit(*comment.span(), " " * len(comment[0])) for comment in comments))
    for reading in {text, uncommented}:
        yield from named_tokens(reading, is_file=True, is_code=is_code)
    if is_code:
        for comment in comments:
            yield Decoded(comment[0], None, comment.start()), ""
    for pattern in _OTHER_STRINGS.get(suffix, ()):
        for match in pattern.finditer(text):
            yield Decoded(match["value"], None, match.start("value")), match["key"] or ""
    for start, end in private_keys(text):
        yield Decoded(text[start:end], None, start), ""


def _secrets_by_use(values: list[tuple[Decoded, str]]) -> Iterator[tuple[Decoded, list[Secret]]]:
    """A variable that is referred to in a secret's place has its value judged as a password."""
    variables = {name for value, name in values if "${" not in value.text}
    passwords: set[str] = set()
    for value, name in values:
        passwords.update(variable for variable, _, _ in secret_references(value.text, name, variables))
    for value, name in values:
        if name in passwords:
            yield value, private_in(value.text, "password")


def _in_comments(text: str) -> Iterator[tuple[Decoded, list[Secret]]]:
    """People keep an old password in a comment, where no name gives it away."""
    for comment in _comments(text):
        for word in re.finditer(r"\S+", comment[0]):
            if is_generated(word[0], 12):
                yield Decoded(word[0], None, comment.start() + word.start()), private_in(word[0])


def _judged(text: str, suffix: str) -> Iterator[tuple[Decoded, list[Secret]]]:
    """What is only unsure counts among an entry's values. The rest of a file is full of words that we do not know."""
    bounds = [bound for match in _ENTRY_VALUES.finditer(text) for bound in match.span()]
    in_entries = []
    for value, name in _values(text, suffix):
        is_in_entry = bisect_right(bounds, value.start) % 2 == 1
        if is_in_entry:
            in_entries.append((value, name))
            yield value, private_in(value.text, name)
        else:
            yield value, suspects_in(value.text, name)
    yield from _secrets_by_use(in_entries)
    if suffix not in _CODE:
        yield from _in_comments(text)
    for match in _DEFAULT.finditer(text):
        before = text[max(match.start() - _LONGEST_INPUT, 0) : match.start()].rpartition("{")[2]
        after = text[match.end() : match.end() + _LONGEST_INPUT].partition("}")[0]
        name = "password" if _IS_PASSWORD.search(before + after) else "value"
        value = Decoded(match["value"], IN_QUOTES, match.start("value"))
        yield value, private_in(value.text, name)


def secrets_in_files(texts: Sequence[tuple[str, str]]) -> Iterator[list[Secret]]:
    """The secrets of each text, which comes with its file's suffix. A secret of one text is found in all.

    Values are judged as decoded and located as written, so no spelling of a secret is missed.
    """
    files = [list(_judged(text, suffix)) for text, suffix in texts]
    spellings = {}
    for value, secrets in chain.from_iterable(files):
        for secret in secrets:
            text = value.text[secret.start : secret.end]
            spellings[text] = ""
            spellings[quote(text, safe="", errors="replace")] = ""
    known = KnownSecrets(spellings)
    for values in files:
        found: list[Secret] = []
        for value, secrets in values:
            found += value.as_written([*secrets, *known.found_in(value.text)])
        yield apart(found)
