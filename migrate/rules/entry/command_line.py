"""Command lines that were typed for a shell or mangled by one, `docker run` and its like, and bridges."""

import re
from collections.abc import Iterator
from itertools import pairwise

from migrate.claude.variables import is_ambient
from migrate.command.bridges import native_form
from migrate.command.model import Step
from migrate.command.parser import command_of, is_runner, program_name
from migrate.command.runners import roles_of
from migrate.model.edit import Edit, Remove, Set
from migrate.model.finding import Problem, fix, label
from migrate.model.server import Server, argv_field
from migrate.model.text import listed
from migrate.rules.context import Context
from migrate.rules.entry.values import split_words
from migrate.rules.entry.whitespace import as_seen, with_hyphens

SHELL_SYNTAX = r"[|;&<>`*]|\$\(|\\ "
SCOPES = ("local", "user", "project")
_PROGRAM_FILE = r"(?i)\.(?:exe|cmd|bat|sh|py|js|mjs)$"
# What the container engine, its credential helpers and its way to the daemon read.
_ENGINE_VARIABLE = (
    r"(?i)(?:DOCKER|PODMAN|NERDCTL|FINCH|CONTAINERS?|CONTAINERD|BUILDKIT|BUILDX|COMPOSE|COLIMA|LIMA|XDG|SSH|DBUS|MSYS2?"
    r"|REGISTRY_AUTH|STORAGE)_\w+|(?:HTTPS?|NO|ALL)_PROXY|WSLENV|PROGRAMDATA|PROGRAMW6432|COMSPEC|PATHEXT"
)


def command_with_arguments(server: Server, context: Context) -> Iterator[Problem]:
    if not server.argv:
        return
    command = as_seen(server.argv[0])
    if " " not in command or " " not in re.sub(r"\$\{[^{}]*\}", "", command):
        return
    if "/" in command and context.in_project(command.replace("${HOME}", context.home)):
        return
    words = split_words(command)
    if words and re.search(r"[/\\]|^\$", words[0]) and command[0] not in "\"'":
        length = _program_length(words)
        if length == len(words):
            return
        words = [" ".join(words[:length]), *words[length:]]
    message = "Claude Code looks for a program named the whole of `command`, spaces included, and finds none."
    if not words or re.search(SHELL_SYNTAX, command):
        yield Problem(("command",), message, 'It needs a shell: use "command": "sh" with "args": ["-c", "..."].')
    else:
        split = fix(Set(("command",), words[0]), Set(("args",), words[1:] + server.argv[1:]))
        yield Problem(("command",), message, "Split it into `command` and `args`.", split)


def _program_length(words: list[str]) -> int:
    """How many words make up a path that may hold spaces: all of them, unless it is plain where the path ends."""
    for length, (word, next_word) in enumerate(pairwise(words), 1):
        if re.search(_PROGRAM_FILE, word):
            return length
        goes_on = re.match(r"[\w()-]+[/\\]", next_word) and not re.search(_PROGRAM_FILE, next_word)
        if not goes_on and (is_runner(word) or re.match(r"--?\w", next_word)):
            return length
    return len(words)


def mangled_switch(server: Server, context: Context) -> Iterator[Problem]:
    argv = server.argv
    if len(argv) > 2 and argv[1].upper() in ("C:/", "C:\\") and program_name(argv[0]) == "cmd":
        message = "Git Bash rewrote `/c` as a drive, so cmd starts no server."
        yield Problem(("args", 0), message, "Write `/c`.", fix(Set(("args", 0), "/c")))
    for position, word in enumerate(argv[1:], 1):
        if not word.isascii() and with_hyphens(word) != word:
            yield from _typographic_flag(server, position, with_hyphens(word))


def _typographic_flag(server: Server, position: int, retyped: str) -> Iterator[Problem]:
    flag = retyped.partition("=")[0]
    if not re.fullmatch(r"--?[A-Za-z][A-Za-z0-9_.-]*", flag):
        return
    field = argv_field(position)
    command = command_of(server)
    message = f"`{label(field)}` starts with a typographic dash, so the program does not read it as a flag."
    remedy = "If it is one, write it with one hyphen or two."
    if not command.runner or position >= command.rest:
        yield Problem(field, message, remedy, fix(Set(field, retyped), safe=False), "warning")
    elif flag in roles_of(command.runner.name):
        yield Problem(field, message, f"Write `{flag}`.", fix(Set(field, retyped)))
    else:
        yield Problem(field, message, remedy, severity="warning")  # It may be several switches, as in `-it`.


def misplaced_flag(server: Server, context: Context) -> Iterator[Problem]:
    argv = server.argv
    if {"-e", "--env", "-s", "--scope"}.isdisjoint(argv):
        return
    command = command_of(server)
    if command.boundary or command.unknown:
        return
    variables = {}
    positions = set()
    for flag, value in pairwise(command.arguments):
        if flag.text in ("-e", "--env") and re.match(r"[A-Z_][A-Z0-9_]*=", value.text):
            name, _, text = value.text.partition("=")
            variables[name] = text
            positions |= {flag.position, value.position}
        elif flag.text in ("-s", "--scope") and value.text in SCOPES:
            positions |= {flag.position, value.position}
    if not positions:
        return
    kept = [word for position, word in enumerate(argv) if position not in positions]
    edits = [Set(("args",), kept[1:])]
    remedy = "Remove it, unless the server has such a flag. It did not choose the scope."
    if variables:
        edits.append(Set(("env",), server.env | variables))
        remedy = f"Move {', '.join(variables)} to `env`."
    first = min(positions)
    message = f"`{argv[first]}` looks like a flag of `claude mcp add`, but the server gets it as an argument."
    yield Problem(argv_field(first), message, remedy, fix(*edits, safe=False), "warning")


def _docker_run(server: Server) -> Step | None:
    run = command_of(server).container
    if run and run.name in ("docker run", "docker exec"):
        return run
    return None


def _switched_on(run: Step, *flags: str) -> list[int]:
    """The positions at which one of these switches is on."""
    return [option.position for option in run.given(*flags) if not option.value or option.value.text == "true"]


def docker_flags(server: Server, context: Context) -> Iterator[Problem]:
    run = _docker_run(server)
    if not run:
        return
    terminals = _switched_on(run, "-t", "--tty")
    detached = _switched_on(run, "-d", "--detach")
    is_interactive = _switched_on(run, "-i", "--interactive")
    if is_interactive and not terminals and not detached:
        return
    argv = _without_terminal(server.argv, set(terminals))
    if not is_interactive:
        argv.insert(run.verb.position + 1, "-i")
    repaired = fix(Set(("args",), argv[1:]))
    if terminals:
        message = "`-t` asks for a terminal, and Claude Code gives the container none."
        yield Problem(argv_field(terminals[0]), message, "Use `-i` alone.", repaired)
    elif detached:
        message = "`-d` detaches the container, so Claude Code cannot talk to it."
        yield Problem(argv_field(detached[0]), message, "Use `-i` instead, or connect to the container by URL.")
    elif not run.given("-a", "--attach"):
        message = "Without `-i` the container's standard input is closed, so the server never hears Claude Code."
        yield Problem(run.verb.field, message, "Add `-i`.", repaired)


def _without_terminal(argv: list[str], positions: set[int]) -> list[str]:
    """At these positions `-it` becomes `-i`, and `-t`, `--tty` and `-t=true` go."""
    kept = []
    for position, word in enumerate(argv):
        if position not in positions:
            kept.append(word)
        elif not re.match(r"--|-t(?:[-=]|\Z)", word):
            kept.append(word.replace("t", "", 1))
    return kept


def docker_env(server: Server, context: Context) -> Iterator[Problem]:
    run = _docker_run(server)
    # An env file may list bare names, which the engine then takes from its own environment.
    if not server.env or not run or run.given("--env-file", "--env-host"):
        return
    command = command_of(server)
    passed = {word.text.partition("=")[0] for word in run.values("variable")}
    prefixes = [step.name for step in command.steps[:-1]]
    if not command.target or prefixes not in ([], ["cmd"]) or any("*" in name for name in passed):
        return
    mentioned = passed.union(re.findall(r"\w+", " ".join(server.argv[command.start :])))
    missing = [name for name in server.env if name not in mentioned and _is_for_server(name)]
    if not missing:
        return
    image = command.target.position
    if server.argv[image - 1] == "--":
        image -= 1
    args = server.argv[1:image]
    for name in missing:
        args += ["-e", name]
    args += server.argv[image:]
    message = f"`env` reaches only `{run.program.text}` itself, so the container never gets {listed(missing)}."
    remedy = f"Add {listed([f'`-e {name}`' for name in missing])} before the image."
    yield Problem(("env", missing[0]), message, remedy, fix(Set(("args",), args), safe=False), "warning")


def _is_for_server(name: str) -> bool:
    return name.isidentifier() and not is_ambient(name.upper()) and not re.fullmatch(_ENGINE_VARIABLE, name)


def bridge(server: Server, context: Context) -> Iterator[Problem]:
    native = native_form(server.entry)
    if native is None:
        return
    if isinstance(native, str):
        message = f"The bridge uses {native}, which a native entry may not match."
        yield Problem(("command",), message, "It stays, and keeps working.", severity="note")
        return
    edits: list[Edit] = [Remove((key,)) for key in ("command", "args", "env", "cwd") if key in server.entry]
    edits += [Set(("type",), native.type), Set(("url",), native.url)]
    if native.headers:
        edits.append(Set(("headers",), native.headers))
    if native.guessed:
        message = f"The bridge tries both transports, and {native.type} is only a guess."
        remedy = "Replace it with a native entry only if that is right."
        yield Problem(("command",), message, remedy, fix(*edits, safe=False), "note")
    else:
        message = "The bridge only relays a server that Claude Code can reach by itself."
        remedy = f"Use a native {native.type} entry, and sign in again if asked."
        yield Problem(("command",), message, remedy, fix(*edits), "warning")
