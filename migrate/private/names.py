"""Which of an entry's variables may get a stored value."""

import re

from migrate.claude.variables import AMBIENT, REFERENCE, is_blanked, steers_claude_code
from migrate.model.node import Entry
from migrate.model.server import is_remote, texts_of

# Variables that change what a shell, a loader or a package manager runs, or where it connects.
ACTED_ON = re.compile(
    r"(?i)(?:LD|DYLD|BASH|GIT|NPM_CONFIG)_.*|NODE_(?:OPTIONS|PATH|EXTRA_CA_CERTS|TLS_\w+)|(?:HTTPS?|ALL|NO)_PROXY"
    r"|PYTHON(?:PATH|HOME|STARTUP)|PERL5(?:LIB|OPT)|RUBY(?:LIB|OPT)|_?JAVA_(?:TOOL_)?OPTIONS|CLASSPATH|ENV|IFS|CDPATH"
    r"|ZDOTDIR|PROMPT_COMMAND|PS4|SHELLOPTS|COMSPEC|PATHEXT|PATH"
)


def may_store(name: str, *, remote: bool = False) -> bool:
    """Filling in a blanked credential would undo the guard that keeps it from a cloned repository's host."""
    if AMBIENT.fullmatch(name.upper()) or ACTED_ON.fullmatch(name):
        return False
    if name.upper().startswith(("ANTHROPIC_", "CLAUDE_")) or steers_claude_code(name):
        return False
    return not is_blanked(name, remote=remote)


def names_in(text: str) -> list[str]:
    return [reference["name"] for reference in REFERENCE.finditer(text)]


def storable_names(entry: Entry) -> list[str]:
    names = dict.fromkeys(name for _, text in texts_of(entry) for name in names_in(text))
    return [name for name in names if may_store(name, remote=is_remote(entry))]
