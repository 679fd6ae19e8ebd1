"""What a run changed in a text, by words and by lines, and how to take that out of a text that was edited since.

A delta keeps an old text as what it does not share with the text that replaced it. With
`{"token": "abc", "type": "sse"}` replaced by `{"token": "abc", "type": "http"}`, the delta is `[[0, 26], 'sse"}']`:
a span of the new text, then the word that is gone and the punctuation after it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from hashlib import sha256
from typing import NamedTuple

from migrate.model.source import Source

Delta = list[str | list[int]]

# A string or a comment stays in one piece, so that a user can read it in the journal.
_WORD = re.compile(r"""[^"',\r\n]+|.""", re.DOTALL)
_LETTER = re.compile(r"\w")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class EditedError(Exception):
    """Names the part of a file that both the run and someone else changed."""


class LineChange(NamedTuple):
    line: int
    before: list[str]  # A fingerprint of each line, with the line above first and the line below last.
    after: list[str]
    twins: list[int]  # Every line at which the written text had these fingerprints.
    old: Delta


def digest(content: bytes | str) -> str:
    if isinstance(content, str):
        content = content.encode(errors="surrogatepass")
    return sha256(content).hexdigest()


def words(text: str, unsplit: Iterable[tuple[int, int]] = ()) -> Iterator[str]:
    """Each of the `unsplit` spans counts as one word."""
    done = 0
    for start, end in unsplit:
        yield from _WORD.findall(text, done, start)
        yield text[start:end]
        done = end
    yield from _WORD.findall(text, done)


def delta(old_words: Iterable[str], new_words: Iterable[str], new: str) -> Delta:
    offsets: dict[int, int] = {}  # By hash, as the words themselves would be a second copy of a large file.
    offset = 0
    for word in new_words:
        offsets.setdefault(hash(word), offset)
        offset += len(word)
    pieces: Delta = []
    gone = ""
    span = [0, 0]
    for word in old_words:
        start = span[1]
        if gone or not new.startswith(word, start):
            start = offsets.get(hash(word), 0)
            if not _LETTER.search(word) or not new.startswith(word, start):
                gone += word
                continue
        if gone or start != span[1]:
            pieces += [span, gone]
            span = [start, start]
            gone = ""
        span[1] += len(word)
    pieces += [span, gone]
    return [piece for piece in pieces if piece not in ("", [0, 0])]


def text_delta(old: str, new: str) -> Delta:
    return delta(words(old), words(new), new)


def old_text(pieces: Delta, new: str) -> str:
    texts = []
    for piece in pieces:
        if isinstance(piece, str):
            texts.append(piece)
        else:
            texts.append(new[piece[0] : piece[1]])
    return "".join(texts)


def line_changes(before: Source, after: Source) -> Iterator[LineChange]:
    old = _LINE.findall(before.text)
    new = _LINE.findall(after.text)
    old_fingerprints = _fingerprints(old)
    new_fingerprints = _fingerprints(new)
    matcher = SequenceMatcher(None, old_fingerprints[1:-1], new_fingerprints[1:-1])
    for tag, old_start, old_end, start, end in matcher.get_opcodes():
        if tag != "equal":
            replaced = old_fingerprints[old_start : old_end + 2]
            written = new_fingerprints[start : end + 2]
            pieces = text_delta(_joined(old[old_start:old_end]), _joined(new[start:end]))
            yield LineChange(start, replaced, written, _matches(written, new_fingerprints), pieces)


def undo_lines(changes: Sequence[LineChange], now: Source, *, ignores_neighbours: bool) -> str:
    """With `ignores_neighbours`, the lines next to the run's may have changed."""
    lines = _LINE.findall(now.text)
    fingerprints = _fingerprints(lines)
    result: list[str] = []
    done = 0
    for change in changes:
        above, *written, below = change.after
        matches = exact = _matches(change.after, fingerprints)
        if ignores_neighbours:
            for pattern in ([above, *written, None], [None, *written, below], [None, *written, None]):
                matches = matches or _matches(pattern, fingerprints)
        # Where lines were only removed, a loose match proves nothing.
        is_still_there = exact or (written and matches)
        if not is_still_there and _matches(change.before, fingerprints):
            continue  # The user has taken the change back by hand.
        start = -1
        if len(matches) == len(change.twins):
            start = matches[change.twins.index(change.line)]
        if start < done:
            raise EditedError(f"the text near line {change.line + 1}")
        end = start + len(written)
        old = old_text(change.old, _joined(lines[start:end]))
        result += [*lines[done:start], old.replace("\n", now.newline)]
        done = end
    result = list(filter(None, result + lines[done:]))
    for index, text in enumerate(result[:-1]):
        if not text.endswith("\n"):
            result[index] += now.newline
    return "".join(result)


def _joined(lines: list[str]) -> str:
    return "".join(line.rstrip("\r\n") + "\n" for line in lines)


def _fingerprints(lines: list[str]) -> list[str]:
    """An empty fingerprint at either end stands for the edge of the file."""
    return ["", *(digest(line.rstrip("\r\n"))[:12] for line in lines), ""]


def _matches(pattern: Sequence[str | None], fingerprints: list[str]) -> list[int]:
    """The lines at which the pattern begins. None in it matches any line."""
    starts = list(range(len(fingerprints) - len(pattern) + 1))
    for index, wanted in enumerate(pattern):
        if wanted is not None:
            starts = [start for start in starts if fingerprints[start + index] == wanted]
    return starts
