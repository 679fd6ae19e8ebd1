"""Puts a variable into a `headersHelper`. The shell expands it, not Claude Code, so the quotes around it matter."""

import re

_SHELL_MARK = re.compile(r"""\$\(|[\\'"()]""")
_ESCAPED_IN_QUOTES = re.compile(r"""\\([\\"$`])""")


def _open_quote(before: str) -> str:
    """The quote that is open after this text, if any. `$(` starts afresh."""
    opened = [""]
    escaped = -1
    for found in _SHELL_MARK.finditer(before):
        mark, current = found[0], opened[-1]
        if found.start() == escaped or (current == "'" and mark != "'"):
            continue
        if mark == "\\":
            escaped = found.end()
        elif mark == current or (mark == ")" and current == "$("):
            opened.pop()
        elif mark == "$(" or (mark in "'\"" and current != '"'):
            opened.append(mark)
    return opened[-1]


def as_variable(line: str, start: int, end: int, name: str, *, on_windows: bool) -> tuple[str, str]:
    """What to write in place of this part of the line, and the value that the variable must then have."""
    written = line[start:end]
    if on_windows:
        return f"%{name}%", written
    quote = _open_quote(line[:start])
    if quote == "'":
        return f"""'"${{{name}}}"'""", written
    if quote == '"':
        return f"${{{name}}}", _ESCAPED_IN_QUOTES.sub(r"\1", written)
    return f'"${{{name}}}"', re.sub(r"\\(.)", r"\1", written)
