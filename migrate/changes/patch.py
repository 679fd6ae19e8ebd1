"""All that the journal keeps of one file's content: enough to take a write back, and no text that is still there."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.changes.draft import parse_json
from migrate.changes.text_changes import Delta, EditedError, LineChange, delta, line_changes, undo_lines, words
from migrate.changes.value_changes import ValueChange, undo_values, value_changes
from migrate.claude.places import is_state_file
from migrate.model.compare import difference
from migrate.model.edit import TextEdit, spliced
from migrate.model.node import Json, Opaque
from migrate.model.source import InputError, Source
from migrate.syntax.brackets import BracketEditor
from migrate.syntax.files import decode

BINARY = "latin-1"  # Reads any bytes, and writes them back as they were.
_LISTS_OF_LINES = ("", ".env")  # Suffixes of files in which no line belongs to the one above it, such as .gitignore.
_JSON = (".json", ".jsonc")
_LONGEST_JSON_BY_LINES = 50_000  # Comparing lines is quadratic at worst, and in JSON only adds comments and layout.


class Patch(NamedTuple):
    encoding: str  # Of the old file.
    old: Delta | None  # Gives the old file byte for byte, while the new one is as the run left it.
    values: list[ValueChange] | None  # `values` and `lines` serve once the new file has been edited.
    lines: list[LineChange] | None

    def touches(self, keys: list[str]) -> bool:
        return any(change.touches(keys) for change in self.values or ())

    def without(self, keys: list[str]) -> "Patch":
        """The same patch, with no trace of the value at this key path."""
        kept = [change for change in self.values or () if not change.touches(keys)]
        return Patch(self.encoding, None, kept, None)


def as_text(path: Path, content: bytes | None, known: Source | None = None) -> Source:
    """A text that encodes to `content` again, whatever that is. A `known` reading of it saves the work."""
    content = content or b""
    with suppress(InputError, UnicodeError):
        if content.startswith(codecs.BOM_UTF16_BE):  # Python's "utf-16" would write the other byte order.
            return Source(path, content.decode("utf-16-be"), "utf-16-be")
        return known or decode(path, content)
    return Source(path, content.decode(BINARY), BINARY)


def patch_between(before: Source, after: Source) -> Patch:
    values = lines = None
    if BINARY not in (before.encoding, after.encoding):
        with suppress(InputError):
            values = list(value_changes(_data(before), _data(after)))
        if values is None or after.path.suffix not in _JSON or len(after.text) < _LONGEST_JSON_BY_LINES:
            lines = list(line_changes(before, after))
    old: Delta = []
    if before.text:
        old = delta(_words(before), _words(after), after.text)
    return Patch(before.encoding, old, values, lines)


def undo_patch(patch: Patch, now: Source) -> str:
    """The text of `now`, which has been edited since the run, without the run's changes."""
    suffix = now.path.suffix
    if patch.values is None:
        if patch.lines is None or now.encoding == BINARY:
            raise EditedError("it has been edited")
        return undo_lines(patch.lines, now, ignores_neighbours=suffix in _LISTS_OF_LINES)
    try:
        data = _data(now)
    except InputError as error:
        raise EditedError(f"it has a syntax error on line {now.position(error.offset)[0]}") from error
    wanted = undo_values(patch.values, data)
    if patch.lines:
        # Going by lines also brings back comments and layout.
        with suppress(EditedError, InputError):
            result = now.with_text(undo_lines(patch.lines, now, ignores_neighbours=True))
            if _data(result) == wanted:
                if suffix in _JSON and not now.read_by(parse_json).trailing_commas:
                    return _without_trailing_commas(result)
                return result.text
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
    if data is None:
        return {}
    return data


def _without_trailing_commas(source: Source) -> str:
    """Removing a last member by lines leaves a trailing comma, which Claude Code rejects."""
    commas = source.read_by(parse_json).trailing_commas
    return spliced(source.text, [TextEdit(comma, comma + 1, "") for comma in commas])
