"""Whether a machine or a person made up a text."""

import re
from itertools import pairwise, product

from migrate.model.patterns import lazy

# Each letter, then those that often follow it in English and in the names that programmers choose.
_FOLLOWERS = (
    "abcdgiklmnprstuvwy baeiloruy cacehikloprtu dabdeiorsu eacdefglmnprstvwx faefilortu gaehilnoprsu haeiotu "
    "iabcdefglmnoprstvz jaeosu kaeis ladeilostuy mabceimopu nacdefgiknostuvy oabcdfgjklmnoprstuvw pacehiloprstuy qlu "
    "racdegikmnorstuvy sacehiklopqstuy taehiloprstuy uabcdegilmnprst vaeio waehios xaeipt ypst zaeo"
)
_LOWER_PAIRS = [(row[0], follower) for row in _FOLLOWERS.split() for follower in row[1:]]
_USUAL_PAIRS = {
    *_LOWER_PAIRS,
    *((first.upper(), second) for first, second in _LOWER_PAIRS),
    *((first.upper(), second.upper()) for first, second in _LOWER_PAIRS),
    *product("0123456789", repeat=2),
}
_RUN = lazy(r"[A-Za-z0-9]+")
UUID = lazy(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_HEX = lazy(rf"(?:0x)?[0-9a-f]{{16,}}|{UUID.pattern}", re.IGNORECASE)
_TERM = lazy(
    r"(?:o?auth|base|sha|ed|[ehr]s|python|sqlite|sigv|utf|ipv|http|win|arm|amd|node|net|java|int|float)\d++",
    re.IGNORECASE,
)
_SYLLABLE = lazy(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_SAMPLE = 256
_SHORTEST_HEX = 16


def _unusual_pairs(run: str) -> int:
    return len([pair for pair in pairwise(run) if pair not in _USUAL_PAIRS])


def is_hex(text: str) -> bool:
    """A UUID counts too. Keys, digests and ids all look like this, so only their place tells them apart."""
    return len(text) >= _SHORTEST_HEX and bool(_HEX.fullmatch(text)) and not text.isdigit()


def is_random(text: str, shortest: int = 20) -> bool:
    """About four in five neighbouring characters are an unusual pair in a generated key, and one in five in words."""
    if len(text) < shortest:
        return False
    runs = _RUN.findall(text[:_SAMPLE])
    pairs = sum(map(len, runs)) - len(runs)
    unusual = sum(map(_unusual_pairs, runs))
    return pairs >= 0.7 * shortest and unusual > min(0.55 * pairs, 0.35 * pairs + 4)


def is_generated(text: str, shortest: int = 20) -> bool:
    """A label may stand in front of the generated part, as in `live_9f3c...`."""
    if len(text) < min(shortest, _SHORTEST_HEX):
        return False
    if UUID.search(text) or is_hex(text) or is_random(text, shortest):
        return True
    longest = max(_RUN.findall(text), key=len, default="")
    return is_hex(longest) or is_random(longest, shortest)


def is_term(text: str) -> bool:
    """A word that is written with a number, such as `python3`."""
    return bool(_TERM.fullmatch(text))


def _is_jumbled(run: str) -> bool:
    if len(run) < 6 or run.isdigit():
        return False
    unusual = _unusual_pairs(run)
    if run.isalpha() and (run.islower() or run.isupper()):
        return len(run) > 7 and unusual > 0.35 * len(run)
    if is_term(run):
        return False
    syllables = len(_SYLLABLE.findall(run))
    return (syllables > 3 and len(run) < 3 * syllables) or unusual > 0.45 * len(run) or is_hex(run)


def has_jumbled_word(text: str) -> bool:
    """It also notices a short key, at the price of some abbreviations."""
    return is_generated(text, 12) or any(_is_jumbled(run[:_SAMPLE]) for run in _RUN.findall(text))


def is_wordy(text: str) -> bool:
    """Made of words, numbers and short labels such as `v2`."""
    runs = _RUN.findall(text)
    is_plain = all(run.isalpha() or run.isdigit() or len(run) < 5 or is_term(run) for run in runs)
    return is_plain and not re.search(r"[^\w .,:/-]", text) and not is_generated(text, 10)
