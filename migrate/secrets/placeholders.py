"""Text that an example left for the user to replace."""

import re

_WHOLE = re.compile(
    r"<[A-Za-z][\w .-]*>|\[?(?:your|paste|insert|enter|put|replace)[-_ ][\w .-]*\]?|[\w -]*[-_ ]here"
    r"|(?:[^\W_]{2,10}[-_]){0,3}(?:x{3}[-x]*|\.{3}|your[-_][\w-]+)|\*{3,}|change[-_ ]?me|replace[-_ ]?me|todo"
    r"|placeholder",
    re.IGNORECASE,
)
_INNER = re.compile(
    r"(?=[Yy</\\])(?:(?<!\w)(?:YOUR_[A-Z_]|<(?i:your)[\w .-]*+>|<[A-Z][A-Z_-]++>)|(?i:[/\\]path[/\\]to[/\\])"
    r"|(?<=://)your[-_]|(?<=[/\\:@=.-])<[A-Za-z][\w .-]*+>(?=[/\\:@&.?-]|$))"
)
_WORD = re.compile(r"\$\{[^{}]*+\}|<[A-Za-z][\w .-]*+>|[\w.*-]++")
_IN_ENDPOINT = re.compile(r"[<{][A-Za-z][\w .-]*+[>}]")
_REFERENCE = re.compile(r"\$\{\{[^{}]*+\}\}|\$\{[^{}]*+\}")


def is_placeholder(value: str) -> bool:
    return len(value) < 200 and bool(_WHOLE.fullmatch(value))


def placeholder_spans(text: str) -> list[tuple[int, int]]:
    """Of those that are the whole text, or a word in it."""
    if is_placeholder(text):
        return [(0, len(text))]
    return [word.span() for word in _WORD.finditer(text) if is_placeholder(word[0])]


def holds_placeholder(text: str, *, is_endpoint: bool = False) -> bool:
    """A server may fill in `{name}` in an argument, but nobody does so in the URL that Claude Code calls."""
    if is_placeholder(text.removeprefix("Bearer ").rpartition("=")[2]):
        return True
    text = _REFERENCE.sub("", text) if "${" in text else text
    return bool(_INNER.search(text) or (is_endpoint and _IN_ENDPOINT.search(text)))
