"""A place in a command line where a path may stand, and whether the word there looks like one."""

import re
from functools import lru_cache
from typing import NamedTuple

from migrate.secrets.names import words

ANCHORED = re.compile(r"[/\\~$%]|[A-Za-z]:|\{")
PROJECT_OR_DOT = "${CLAUDE_PROJECT_DIR:-.}"
_DOTTED = re.compile(r"\.\.?(?:[/\\]|$)|" + re.escape(PROJECT_OR_DOT))
_PLAIN = re.compile(r"(?![-@#])[^\s:*?\"'<>|=,;$(){}\[\]]+")
_HOSTED = re.compile(r"[\w-]+(?:\.[\w-]+)*\.(?:com|org|io|net|dev)/")
_FILE = re.compile(
    r"(?:^|[/\\])\.env(?:\.\w+)*$|[^/\\]\.(?:[cm]?[jt]sx?|py[wz]?|rb|php|sh|ps1|bat|exe|jar|dll|[cf]sproj|go|lua|exs|wasm"
    r"|json[cl5]?|ya?ml|toml|ini|cfg|conf|xml|db|sqlite3?|duckdb|csv|txt|md|log|pem|crt|key|env|whl|tgz)$"
)

# The last word of a flag or variable hints at what its value is. It proves nothing.
_DIRECTORY = re.compile("DIR|DIRECTORY|CWD|ROOT|WORKDIR")
_PATH = re.compile("PATH|FILE|FOLDER|CONFIG|DB")
_NO_PATH = re.compile(
    "NAME|ID|MODEL|HOST|DOMAIN|URL|EXT|EXTENSIONS?|M|MODULE|PATTERN|GLOB|INCLUDE|EXCLUDE|IGNORE|SEP|SEPARATOR"
    "|DELIM|DELIMITER|PACKAGE|REPO|FILENAME|FRAMEWORK|LIBRARY|TZ|TIMEZONE"
)
_FREE_TEXT = re.compile(
    "PREFIX|SUFFIX|SEP|SEPARATOR|DELIM|DELIMITER|EOL|NEWLINE|INDENT|PROMPT|PS1|TEMPLATE|FORMAT|FMT|PATTERN|REGEXP?"
    "|LIKE|MATCH|SELECT|SELECTOR|QUERY|SQL|FILTER|EXPR|EXPRESSION|JQ|JSONPATH|TEXT|MESSAGE|MSG|BANNER|GREETING|LABEL"
    "|TITLE|DESCRIPTION|INSTRUCTIONS|REPLACE|REPLACEMENT|PLACEHOLDER|MARKER|SCRIPT|COMMAND|CMD|EVAL|EXEC|RUN"
)
# Anywhere in a name, these say that the value is a path on another machine, or a pattern for paths.
_NOT_FROM_HERE = re.compile(
    "REMOTE|S?FTP|SSH|S3|BUCKET|CONTAINER|GITHUB|GITLAB|URL|HTTP|JSON|JQ|RELATIVE|IGNORED?|EXCLUDED?|SKIP"
)


@lru_cache(maxsize=1024)
def name_words(name: str) -> list[str]:
    return words(name[-200:]) or [""]


def is_free_text(name: str) -> bool:
    """Whether any character may be meant under this name: a prompt, a pattern, a separator."""
    return bool(_FREE_TEXT.fullmatch(name_words(name)[-1]))


class Slot(NamedTuple):
    """A stretch of an argument (by position) or a variable (by name) where a path of this machine may stand."""

    where: int | str
    start: int
    text: str
    name: str = ""  # The flag or variable that it is the value of.
    certain: bool = False  # We know the program that reads it, and that it takes a path here.
    moved: bool = False  # It is read from another directory than the one that the command starts in.
    doubted: bool = False  # Something that we do not know comes before it.
    expands_home: bool = False  # The server is known to expand `~` here itself.

    @property
    def is_proven(self) -> bool:
        return self.certain and not self.doubted

    @property
    def is_dotted(self) -> bool:
        return bool(_DOTTED.match(self.text))

    @property
    def is_plain(self) -> bool:
        """Whether a file could have this relative name: it is no URL, full path, pattern or sentence."""
        return not ANCHORED.match(self.text) and bool(_PLAIN.fullmatch(self.text.replace(" ", "_")))

    @property
    def is_named_as_no_path(self) -> bool:
        return bool(_NO_PATH.fullmatch(name_words(self.name)[-1]) or _HOSTED.match(self.text))

    @property
    def is_vetoed(self) -> bool:
        """Whether its name speaks against a path from the working directory, as `--remote-dir` does."""
        if self.certain:
            return False
        is_elsewhere = any(map(_NOT_FROM_HERE.fullmatch, name_words(self.name)))
        return is_elsewhere or self.is_named_as_no_path or is_free_text(self.name)

    @property
    def is_at_home(self) -> bool:
        return self.text[:2] in ("~/", "~\\") or (self.text == "~" and not self.is_named_as_no_path)

    @property
    def is_relative(self) -> bool:
        """Whether it looks like a relative path."""
        if self.is_dotted:
            return self.text.strip(".") != "" or not self.is_named_as_no_path
        if self.certain:
            return self.is_plain
        if not self.is_plain or " " in self.text or self.is_named_as_no_path:
            return False
        last_word = name_words(self.name)[-1]
        if _DIRECTORY.fullmatch(last_word):
            return not re.fullmatch(r"(?i)true|false|auto|none|\d+", self.text)
        is_hidden = self.text.startswith(".") and ("/" in self.text or _PATH.fullmatch(last_word))
        return bool(is_hidden or _FILE.search(self.text))
