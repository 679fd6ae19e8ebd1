"""What a Windows path looks like."""

import re

# A drive, or a share. For use inside other patterns.
WINDOWS_ROOT = r"(?:[A-Za-z]:[\\/](?!/)|\\\\[\w.?])"
_WINDOWS_PATH = re.compile(WINDOWS_ROOT)


def is_windows_path(text: str) -> bool:
    """Whether the text starts with a full path, as Windows writes one."""
    return bool(_WINDOWS_PATH.match(text))


def is_windows_command(word: str) -> bool:
    """WSL starts a Windows program by its /mnt path like any other, so that is not one."""
    name = word.lower()
    return name in ("cmd", "powershell", "wsl") or (name.endswith((".exe", ".cmd", ".bat")) and name[0] != "/")


def with_separator(text: str, start: str, separator: str) -> str:
    """With one kind of separator in each path that begins with `start`. In a URI that is always the slash."""
    if start not in text:
        return text
    if re.search(r"\w\w:/", text.partition(start)[0]):
        separator = "/"
    path = re.escape(start) + r"""(?:[/\\](?:[^/\\;"'|<>:*?=, ]| (?![-/]))*)*"""
    return re.sub(path, lambda found: re.sub(r"[/\\]", lambda _: separator, found[0]), text)
