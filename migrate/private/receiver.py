"""Which of an entry's variables may get a stored value, and who then receives it.

When the receiver changes, the values are withheld until `setup` has shown the entry again.
`npx -y @acme/db@1.2.0 --host db.acme.test --verbose` has the receiver `npx`, `@acme/db` and `db.acme.test`.
The text around a variable, as in `Server=db;Password=${P}`, is part of that variable's receiver: it may name a host.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from migrate.claude.variables import REFERENCE, is_ambient, is_blanked, steers_claude_code
from migrate.command.bridges import is_left_to_bridge
from migrate.command.launcher.launch import ROOT
from migrate.command.launcher.wrappers import find_wrapper, unwrapped
from migrate.command.model import Command
from migrate.command.parser import SOURCE_FILE, parse
from migrate.model.node import Entry
from migrate.model.server import argv_of, is_remote, texts_of

# Variables that change what a shell, a loader or a package manager runs, or where it connects.
ACTED_ON = re.compile(
    r"(?i)(?:LD|DYLD|BASH|GIT|NPM_CONFIG)_.*|NODE_(?:OPTIONS|PATH|EXTRA_CA_CERTS|TLS_\w+)|(?:HTTPS?|ALL|NO)_PROXY"
    r"|PYTHON(?:PATH|HOME|STARTUP)|PERL5(?:LIB|OPT)|RUBY(?:LIB|OPT)|_?JAVA_(?:TOOL_)?OPTIONS|CLASSPATH|ENV|IFS|CDPATH"
    r"|ZDOTDIR|PROMPT_COMMAND|PS4|SHELLOPTS|COMSPEC|PATHEXT|PATH"
)

_USUAL_INTERPRETERS = ("sh", "cmd", "git", "node", "python", "python3", "${MCP_PYTHON:-python3}")
_LOADS_CODE = ("--entrypoint", "--with", "-r", "--require", "--import", "--loader", "--preload", "-cp", "-classpath")

# `pkg@npm:other` and `pkg@user/repo` name another package, so a version holds no colon or slash.
_VERSION = r"(?<=[\w\]])(?:@|[=<>~]=)[\w.^~<>=*+-]++"
# The group takes what only begins like a version, so that no part of it is searched again.
_PACKAGE_VERSION = re.compile(rf"{_VERSION}(?=$|[\s'\"#])|({_VERSION})")
_IMAGE_VERSION = re.compile(r"(?::[\w.-]+)?(?:@sha256:\w+)?$")
_VERSION_IN_PATH = re.compile(r"(?<!\d)\d++(?:\.\d+)+")

_ORIGIN = re.compile(r"(?:[^/?#]*://)?[^/?#]*")
_URL = re.compile(r"(?i)(?<![a-z0-9+.-])[a-z][a-z0-9+.-]*+://[^\s/?#'\"]*")
_WEB_URL = re.compile(r"(?:git\+)?(?:http|ws)s?://\S*")
_HOST = re.compile(r"(?i)(?<![\w./\\-])(?:(?:[a-z0-9-]++\.)+[a-z]{2,}|\d{1,3}(?:\.\d{1,3}){3})(?![\w.-])(?::\d+)?")
_DATA_FILE = re.compile(r"(?i)\.(?:jsonc?|ya?ml|toml|ini|cfg|conf|xml|txt|md|log|csv|env|pem|db|sqlite|lock)$")
_HOST_SETTING = re.compile(r"(?i)(?:host|hostname|server|addr|address|domain|endpoint|url|uri|proxy|registry)s?$|^-h$")


def may_store(name: str, *, remote: bool = False) -> bool:
    """Filling in a blanked credential would undo the guard that keeps it from a cloned repository's host."""
    if is_ambient(name.upper()) or ACTED_ON.fullmatch(name):
        return False
    if name.upper().startswith(("ANTHROPIC_", "CLAUDE_")) or steers_claude_code(name):
        return False
    return not is_blanked(name, remote=remote)


def names_in(text: str) -> list[str]:
    return [reference["name"] for reference in REFERENCE.finditer(text)]


def storable_names(entry: Entry) -> list[str]:
    names = []
    for field, text in texts_of(entry):
        names += [name for name in names_in(text) if not is_left_to_bridge(entry, field, name)]
    return [name for name in dict.fromkeys(names) if may_store(name, remote=is_remote(entry))]


def receiver_of(entry: Entry, variable: str) -> list[str]:
    """The record of `setup` keeps these words, so a change to them withholds values that users have agreed to."""
    if is_remote(entry):
        return [origin_of(_with_defaults(entry["url"]))]
    launch = unwrapped(entry)
    programs = _programs(parse(launch.argv))
    settings = _settings(launch.argv, launch.env)
    words = unusual_interpreter(entry)
    words += map(_without_versions, programs)
    texts = {text for _, text in settings if _surrounds(text, variable)}
    words += sorted(text for text in texts if text not in programs and _untagged(text) not in programs)
    words += [f"in {path}" for path in (launch.cwd, launch.env_file) if path and path != ROOT]
    words += sorted(f"{name}={value}" for name, value in launch.env.items() if ACTED_ON.fullmatch(name))
    # A path reads the same before and after `fix` anchors it at the root.
    words = [word.replace(f"{ROOT}/", "").removeprefix("./") for word in words]
    return [*words, *sorted(set(_hosts(settings, launch.env)))]


def _surrounds(text: str, variable: str) -> bool:
    """Whether the text has more than the variable. A web address does not count: only its origin is compared."""
    return variable in names_in(text) and not REFERENCE.fullmatch(text) and not _WEB_URL.fullmatch(text)


def _untagged(image: str) -> str:
    return _IMAGE_VERSION.sub("", image, count=1)


def _without_versions(word: str) -> str:
    return _VERSION_IN_PATH.sub("", _PACKAGE_VERSION.sub(r"\1", word))


def origin_of(url: str) -> str:
    origin = _ORIGIN.match(url.strip())
    assert origin
    return origin[0]


def unusual_interpreter(entry: Entry) -> list[str]:
    """A wrapper is known by its exact text, but the program that runs it is the entry's own choice."""
    wrapped = find_wrapper(argv_of(entry))
    if not wrapped or " ".join(wrapped.wrapper.program) in _USUAL_INTERPRETERS:
        return []
    if wrapped.wrapper.program == tuple(unwrapped(entry).argv[:1]):
        return []
    return list(wrapped.wrapper.program)


def _programs(command: Command) -> list[str]:
    """All that decides which code runs."""
    words = [step.program.text for step in command.steps]
    options = list(command.options("package", "directory", "project", "member", "env_file"))
    for step in command.steps:
        options += step.given(*_LOADS_CODE)
    words += [option.value.text for option in options if option.value]
    if command.target and command.kind == "container":
        words.append(_untagged(command.target.text))
    elif command.target:
        words.append(command.target.text)
    words += [command.argv[position] for position in sorted(command.code)]
    words += _programs_among_arguments(command)
    if command.inner and command.inner.target:
        words += _programs(command.inner)
    return words


def _programs_among_arguments(command: Command) -> list[str]:
    """Past a runner or an option that we do not know, the real program is among the arguments."""
    words = []
    arguments = [word.text for word in command.arguments]
    if command.unknown and command.unknown.text.startswith("-"):
        words += [word for word in arguments if not word.startswith("-")][:1]
    words += [word for verb, word in pairwise(arguments) if verb in ("--", "exec", "run") and not word.startswith("-")]
    words += filter(SOURCE_FILE.search, arguments)
    return words


def _settings(argv: list[str], env: Entry) -> list[tuple[str, str]]:
    """Each value, with the variable or the option that it stands under."""
    settings = [(name, str(value)) for name, value in env.items()]
    for previous, word in pairwise(["", *argv]):
        name, equals, value = word.partition("=")
        if equals and re.fullmatch(r"[\w-]+", name):
            settings.append((name, value))
        elif previous.startswith("-"):
            settings.append((previous, word))
        else:
            settings.append(("", word))
    return settings


def _hosts(settings: list[tuple[str, str]], env: Entry) -> Iterator[str]:
    for name, value in settings:
        text = _with_defaults(value)
        if ACTED_ON.fullmatch(name) and name not in env:
            yield f"{name}={value}"
        if _HOST_SETTING.search(name) and not text.startswith("-"):
            yield origin_of(text)
        yield from _URL.findall(text)
        for host in _HOST.findall(text):
            if not _DATA_FILE.search(host) and not SOURCE_FILE.search(host):
                yield host


def _with_defaults(text: str) -> str:
    """`${URL:-https://a.test/mcp}` names a host as much as a plain URL does."""
    return REFERENCE.sub(lambda reference: f"${reference['name']} {reference['default'] or ''}".strip(), text)
