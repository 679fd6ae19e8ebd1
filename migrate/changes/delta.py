"""An old text, kept as what it does not share with the text that replaced it.

With `{"token": "abc", "type": "sse"}` replaced by `{"token": "abc", "type": "http"}`, the delta is
`[[0, 26], 'sse"}']`: a span of the new text, then the word that is gone and the punctuation after it.
"""

import re
from collections.abc import Iterable, Iterator
from hashlib import sha256

Delta = list[str | list[int]]

# A string or a comment stays in one piece, so that a user can read it in the journal.
_WORD = re.compile(r"""[^"',\r\n]+|.""", re.DOTALL)
_LETTER = re.compile(r"\w")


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
    return [piece for piece in (*pieces, span, gone) if piece not in ("", [0, 0])]


def text_delta(old: str, new: str) -> Delta:
    return delta(words(old), words(new), new)


def old_text(pieces: Delta, new: str) -> str:
    return "".join(piece if isinstance(piece, str) else new[piece[0] : piece[1]] for piece in pieces)
