"""All that the journal keeps of one file's content: enough to take a write back, and no text that is still there."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.changes.delta import Delta, delta, words
from migrate.changes.draft import parse_json
from migrate.changes.line_changes import LineChange, line_changes, lines_taken_back
from migrate.changes.value_changes import EditedError, ValueChange, is_only_brackets, value_changes, values_taken_back
from migrate.claude.places import is_state_file
from migrate.model.compare import difference
from migrate.model.node import Json, Opaque
from migrate.model.source import InputError, Source
from migrate.syntax.brackets import BracketEditor
from migrate.syntax.files import decode

BINARY = "latin-1"  # Reads any bytes, and writes them back as they were.
_FLAT = ("", ".env")  # Suffixes of files in which no line belongs to the one above it, such as .gitignore.
_JSON = (".json", ".jsonc")
_LONGEST_JSON_BY_LINES = 50_000  # Comparing lines is quadratic at worst, and in JSON only adds comments and layout.


class Patch(NamedTuple):
    encoding: str  # Of the old file.
    old: Delta | None  # Gives the old file byte for byte, while the new one is as the run left it.
    values: list[ValueChange] | None  # These two serve once it has been edited.
    lines: list[LineChange] | None

    def without(self, keys: list[str]) -> "Patch":
        """With no trace of the value at this key path."""
        kept = [change for change in self.values or () if not _overlap(change, keys)]
        if len(kept) == len(self.values or ()):
            return self
        return Patch(self.encoding, None, kept, None)


def _overlap(change: ValueChange, keys: list[str]) -> bool:
    shared = min(len(change.keys), len(keys))
    return change.keys[:shared] == keys[:shared] and not is_only_brackets(change)


def as_text(path: Path, content: bytes | None, known: Source | None = None) -> Source:
    """Encodes to `content` again, whatever that is. A `known` reading of it saves the work."""
    with suppress(InputError, UnicodeError):
        if content and content.startswith(codecs.BOM_UTF16_BE):  # Python's "utf-16" would write the other byte order.
            return Source(path, content.decode("utf-16-be"), "utf-16-be")
        return known or decode(path, content or b"")
    return Source(path, (content or b"").decode(BINARY), BINARY)


def patch_between(before: Source, after: Source) -> Patch:
    values = lines = None
    if BINARY not in (before.encoding, after.encoding):
        with suppress(InputError):
            values = list(value_changes(_data(before), _data(after)))
        if values is None or after.path.suffix not in _JSON or len(after.text) < _LONGEST_JSON_BY_LINES:
            lines = list(line_changes(before, after))
    old = delta(_words(before), _words(after), after.text) if before.text else []
    return Patch(before.encoding, old, values, lines)


def taken_back(patch: Patch, now: Source) -> str:
    """`now`, which has been edited since, without the patch."""
    suffix = now.path.suffix
    if patch.values is None:
        if patch.lines is None or now.encoding == BINARY:
            raise EditedError("it has been edited")
        return lines_taken_back(patch.lines, now, may_touch=suffix in _FLAT)
    try:
        data = _data(now)
    except InputError as error:
        raise EditedError(f"it has a syntax error on line {now.position(error.offset)[0]}") from error
    wanted = values_taken_back(patch.values, data)
    if patch.lines:
        # Going by lines also brings back comments and layout.
        with suppress(EditedError, InputError):
            result = now.with_text(lines_taken_back(patch.lines, now, may_touch=True))
            if _data(result) == wanted:
                return result.text if _trailing_commas(now) else _without_trailing_commas(result)
    if wanted == data:
        return now.text
    if suffix not in _JSON:
        raise EditedError("the lines next to those that the run wrote")
    document = now.read_by(parse_json)
    if not wanted and patch.old == [] and not document.comments:
        return ""
    return BracketEditor(now).apply(difference(document.root, wanted))


def _words(source: Source) -> Iterator[str]:
    """What the parser skips in the state file, often tens of megabytes, is never changed and need not be split."""
    unread = []
    if is_state_file(source.path):
        with suppress(InputError):
            nodes = source.read_by(parse_json).root.walk()
            unread = [(node.start, node.end) for node in nodes if isinstance(node.data, Opaque)]
    return words(source.text, unread)


def _data(source: Source) -> Json:
    if source.path.suffix == ".toml":
        from migrate.syntax import toml

        return toml.parse(source).root.data
    if source.path.suffix not in _JSON:
        raise InputError(source, 0, "This is read by lines.")
    data = source.read_by(parse_json).root.data
    return {} if data is None else data


def _trailing_commas(source: Source) -> tuple[int, ...]:
    return source.read_by(parse_json).trailing_commas if source.path.suffix in _JSON else ()


def _without_trailing_commas(source: Source) -> str:
    """Removing a last member by lines leaves one, which Claude Code rejects."""
    commas = set(_trailing_commas(source))
    return "".join(character for offset, character in enumerate(source.text) if offset not in commas)
