"""Finds the paths in a launch by their place in its command and by their looks, never by whether they exist."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate.command.launcher.launch import Launch
from migrate.command.model import Command, Option, Word
from migrate.command.parser import SOURCE_FILE, parse
from migrate.model.patterns import lazy
from migrate.model.run_cache import run_cache
from migrate.model.windows import is_windows_path
from migrate.secrets.names import words
from migrate.secrets.vocabulary import word_set

ANCHORED = lazy(r"[/\\~$%]|[A-Za-z]:|\{")
PROJECT_OR_DOT = "${CLAUDE_PROJECT_DIR:-.}"
SEARCH_PATHS = {"PATH", "PYTHONPATH", "NODE_PATH", "CLASSPATH", "LD_LIBRARY_PATH"}

_DOTTED = lazy(r"\.\.?(?:[/\\]|$)|" + re.escape(PROJECT_OR_DOT))
_PLAIN = lazy(r"(?![-@#])[^\s:*?\"'<>|=,;$(){}\[\]]+")
_HOSTED = lazy(r"[\w-]+(?:\.[\w-]+)*\.(?:com|org|io|net|dev)/")
_ENV_FILE = lazy(r"(?:^|[/\\])\.env(?:\.\w+)*$")
_FILE_ENDINGS = word_set(
    "js jsx cjs mjs ts tsx cts mts py pyw pyz rb php sh ps1 bat exe jar dll csproj fsproj go lua "
    "exs wasm json jsonc jsonl json5 yaml yml toml ini cfg conf xml db sqlite sqlite3 duckdb csv txt md log pem crt "
    "key env whl tgz"
)
_PAIR = lazy(r"([\w.-]+)=")
_WITH_FOLDER = lazy(r"[^\s/\\]*[/\\]")
_UP_TO_COLON = r"(?:\$\{[^{}]*\}|[^:])++"
# Servers whose arguments are folders, read from the working directory.
_TAKES_FOLDERS = lazy(r"server-filesystem|mcp[-_]server[-_]git(?![\w-])")
# The reference memory server reads this from its own folder.
_FROM_OWN_FOLDER = "MEMORY_FILE_PATH"

# The last word of a flag or variable hints at what its value is. It proves nothing.
_DIRECTORY = word_set("DIR DIRECTORY CWD ROOT WORKDIR")
_PATH = word_set("PATH FILE FOLDER CONFIG DB")
_NO_PATH = word_set(
    "NAME ID MODEL HOST DOMAIN URL EXT EXTENSION EXTENSIONS M MODULE PATTERN GLOB INCLUDE EXCLUDE IGNORE SEP SEPARATOR "
    "DELIM DELIMITER PACKAGE REPO FILENAME FRAMEWORK LIBRARY TZ TIMEZONE"
)
_FREE_TEXT = word_set(
    "PREFIX SUFFIX SEP SEPARATOR DELIM DELIMITER EOL NEWLINE INDENT PROMPT PS1 TEMPLATE FORMAT FMT PATTERN REGEX "
    "REGEXP LIKE MATCH SELECT SELECTOR QUERY SQL FILTER EXPR EXPRESSION JQ JSONPATH TEXT MESSAGE MSG BANNER GREETING "
    "LABEL TITLE DESCRIPTION INSTRUCTIONS REPLACE REPLACEMENT PLACEHOLDER MARKER SCRIPT COMMAND CMD EVAL EXEC RUN"
)
# Anywhere in a name, these say that the value is a path on another machine, or a pattern for paths.
_NOT_FROM_HERE = word_set(
    "REMOTE FTP SFTP SSH S3 BUCKET CONTAINER GITHUB GITLAB URL HTTP JSON JQ RELATIVE IGNORE IGNORED EXCLUDE EXCLUDED "
    "SKIP"
)


@run_cache()
def name_words(name: str) -> list[str]:
    """The words of a flag or variable, in upper case. There is always at least one."""
    return words(name[-200:]) or [""]


def is_free_text(name: str) -> bool:
    """Whether any character may be meant under this name: a prompt, a pattern, a separator."""
    return name_words(name)[-1] in _FREE_TEXT


class PathCandidate(NamedTuple):
    """A stretch of an argument or a variable where a path of this machine may stand."""

    where: int | str  # The position in argv, or the name in `env`.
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
        return name_words(self.name)[-1] in _NO_PATH or bool(_HOSTED.match(self.text))

    @property
    def is_unlikely(self) -> bool:
        """Whether its name speaks against a path from the working directory, as `--remote-dir` does."""
        if self.certain:
            return False
        is_elsewhere = not _NOT_FROM_HERE.isdisjoint(name_words(self.name))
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
        if last_word in _DIRECTORY:
            return not re.fullmatch(r"(?i)true|false|auto|none|\d+", self.text)
        is_hidden = self.text.startswith(".") and ("/" in self.text or last_word in _PATH)
        return is_hidden or _is_named_like_a_file(self.text)


def _is_named_like_a_file(text: str) -> bool:
    stem, _, ending = text.rpartition(".")
    has_name = stem != "" and not stem.endswith(("/", "\\"))
    return (has_name and ending in _FILE_ENDINGS) or bool(_ENV_FILE.search(text))


_Candidates = Iterator[PathCandidate]


def path_candidates(launch: Launch) -> tuple[PathCandidate, ...]:
    """Every place for a path, in the order in which the programs read them."""
    variables = [(name, value) for name, value in launch.env.items() if isinstance(value, str)]
    return _all_candidates(tuple(launch.argv), tuple(variables))


@run_cache(2)  # Several rules ask about the same launch.
def _all_candidates(argv: tuple[str, ...], variables: tuple[tuple[str, str], ...]) -> tuple[PathCandidate, ...]:
    return tuple(_in_command(parse(argv), variables))


def _in_command(command: Command, variables: Iterable[tuple[str, str]]) -> _Candidates:
    moved = False

    def placed(candidates: _Candidates) -> _Candidates:
        for path in candidates:
            is_known = command.knows(path.where) if isinstance(path.where, int) else not command.unknown
            if moved:
                path = path._replace(moved=True)
            if not is_known:
                path = path._replace(doubted=True)
            yield path

    for step in command.steps:
        yield from placed(_in_program(step.program, command))
        if step.runner.remote:
            return
        # A runner's directory holds for its other options too, wherever they stand.
        for option in sorted(step.options, key=lambda option: option.role != "directory"):
            yield from placed(_in_option(option, command))
            if option.role == "directory":
                moved = True
        if step.moves:
            moved = True
    if command.runs_elsewhere:
        return
    yield from placed(_in_target(command))
    if command.boundary == "code":
        moved = True
    yield from placed(_in_arguments(command))
    for word in command.environment:
        name, _, value = word.text.partition("=")
        yield from placed(_in_variable(word.position, len(name) + 1, name, value))
    for name, value in variables:
        yield from placed(_in_variable(name, 0, name, value))


def certain_path(word: Word, name: str = "") -> PathCandidate:
    return PathCandidate(word.position, word.start, word.text, name, certain=True)


def _is_written_as_path(word: Word) -> bool:
    """For a place where a package, a module or a version could stand as well."""
    return word.text.startswith((".", "~/", "~\\", PROJECT_OR_DOT))


def _in_program(word: Word, command: Command) -> _Candidates:
    # With a space before its first slash, the word is more likely a whole line.
    if _WITH_FOLDER.match(word.text) and word.position not in command.code:
        yield PathCandidate(word.position, 0, word.text, certain=True)


def _in_option(option: Option, command: Command) -> _Candidates:
    if not option.value:
        return
    text, position, start = option.value
    if option.role in ("directory", "project", "path", "env_file"):
        yield certain_path(option.value, option.flag)
    elif option.role == "volume":
        host = re.match(f"{_UP_TO_COLON}(?=:)", text)
        if host and ("/" in host[0] or host[0][0] in ".~"):  # Otherwise it names a volume.
            yield PathCandidate(position, start, host[0], option.flag, certain=True)
    elif option.role == "mount":
        host = re.search(r"(?:^|,)(?:src|source)=([^,]+)", text)
        if host and "type=bind" in text:
            yield PathCandidate(position, start + host.start(1), host[1], option.flag, certain=True)
    elif option.role == "paths":
        yield from _in_path_list(position, start, option.flag, text)
    elif option.role in ("value", "package", "unknown") and not command.container and _is_written_as_path(option.value):
        yield certain_path(option.value, option.flag)


def _in_target(command: Command) -> _Candidates:
    target = command.target
    if not target:
        return
    if command.kind == "program":
        yield from _in_program(target, command)
    elif command.kind == "package" and _is_written_as_path(target):
        yield certain_path(target)
    elif command.kind == "script":
        # With no ending, it may be a verb, an option's value, or a name that a shell looks for on PATH.
        takes_any_name = command.runner and command.runner.name in ("node", "python", "php")
        is_file = SOURCE_FILE.search(target.text) or (not command.unknown and (takes_any_name or "/" in target.text))
        script = re.sub(r"(?<=\.py):\w+$", "", target.text)  # `server.py:app`
        yield PathCandidate(target.position, target.start, script, certain=True, doubted=not is_file)


def _in_arguments(command: Command) -> _Candidates:
    server = ""
    if command.target and command.kind in ("package", "program", "script", "module"):
        server = command.target.text
    takes_folders = bool(_TAKES_FOLDERS.search(server))
    expands_home = takes_folders and "filesystem" in server
    for text, position, _ in command.arguments:
        if position in command.code:
            continue
        doubted = command.boundary == "code"
        if pair := _PAIR.match(text):
            start, name = pair.end(), pair[1]
        elif not text.startswith("-"):
            start, name = 0, command.flag_before(position)
        elif re.match(r"-[A-Za-z].*/", text):  # `-cconf/a.yml`
            start, name = 2, text[:2]
            doubted = True
        else:
            continue
        certain = takes_folders and name in ("", "-r", "--repository")
        yield PathCandidate(position, start, text[start:], name, certain, doubted=doubted, expands_home=expands_home)


def _in_variable(where: int | str, start: int, name: str, value: str) -> _Candidates:
    if name in SEARCH_PATHS:
        yield from _in_path_list(where, start, name, value)
    else:
        yield PathCandidate(where, start, value, name, moved=name == _FROM_OWN_FOLDER)


def _in_path_list(where: int | str, start: int, name: str, value: str) -> _Candidates:
    item = _UP_TO_COLON
    if ";" in value or is_windows_path(value):
        item = r"[^;]+"
    for found in re.finditer(item, value):
        yield PathCandidate(where, start + found.start(), found[0], name, certain=True)
