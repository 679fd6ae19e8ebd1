"""Finds the paths in a launch by their place in its command, never by whether they exist, and rewrites them."""

import re
from collections.abc import Callable, Iterator

from migrate.command.launcher.launch import Launch
from migrate.command.model import Command, Option, Word
from migrate.command.parser import SOURCE_FILE, parse
from migrate.command.slot import ANCHORED, PROJECT_OR_DOT, Slot
from migrate.model.edit import TextEdit, spliced
from migrate.model.windows import is_windows_command, is_windows_path

_PAIR = re.compile(r"([\w.-]+)=")
_SEARCH_PATHS = {"PATH", "PYTHONPATH", "NODE_PATH", "CLASSPATH", "LD_LIBRARY_PATH"}
_UP_TO_COLON = r"(?:\$\{[^{}]*\}|[^:])++"
# A number, a URL, or a server's verb.
_LEADS_NOWHERE = r"(?s)\d+|\w+://.*|(?:-?(?:mcp|server?|start|stdio))+"
# Servers whose arguments are folders, read from the working directory.
_TAKES_FOLDERS = re.compile(r"server-filesystem|mcp[-_]server[-_]git(?![\w-])")
# The reference memory server reads this from its own folder.
_FROM_OWN_FOLDER = {"MEMORY_FILE_PATH"}


def slots(launch: Launch) -> Iterator[Slot]:
    command = parse(launch.argv)
    moved = False

    def placed(slot: Slot) -> Slot:
        is_known = command.knows(slot.where) if isinstance(slot.where, int) else not command.unknown
        if is_known and not moved:
            return slot
        return slot._replace(moved=moved or slot.moved, doubted=slot.doubted or not is_known)

    for step in command.steps:
        yield from map(placed, _program(step.program, command))
        if step.runner.remote:
            return
        # A runner's directory holds for its other options too, wherever they stand.
        for option in sorted(step.options, key=lambda option: option.role != "directory"):
            yield from map(placed, _option(option, command))
            if option.role == "directory":
                moved = True
        if step.moves:
            moved = True
    if command.runs_elsewhere:
        return
    yield from map(placed, _target(command))
    if command.boundary == "code":
        moved = True
    yield from map(placed, _arguments(command))
    yield from map(placed, _variables(launch, command))


def _program(word: Word, command: Command) -> Iterator[Slot]:
    # With a space before its first slash, it is more likely a whole line.
    if re.match(r"[^\s/\\]*[/\\]", word.text) and word.position not in command.code:
        yield Slot(word.position, 0, word.text, certain=True)


def _if_written_as_path(word: Word, name: str = "") -> Iterator[Slot]:
    """Where a package, a module or a version could stand as well."""
    if word.text.startswith((".", "~/", "~\\", PROJECT_OR_DOT)):
        yield Slot(word.position, word.start, word.text, name, certain=True)


def _option(option: Option, command: Command) -> Iterator[Slot]:
    if not option.value:
        return
    text, position, start = option.value
    if option.role in ("directory", "project", "path", "env_file"):
        yield Slot(position, start, text, option.flag, certain=True)
    elif option.role == "volume":
        host = re.match(f"{_UP_TO_COLON}(?=:)", text)
        if host and ("/" in host[0] or host[0][0] in ".~"):  # Otherwise it names a volume.
            yield Slot(position, start, host[0], option.flag, certain=True)
    elif option.role == "mount":
        host = re.search(r"(?:^|,)(?:src|source)=([^,]+)", text)
        if host and "type=bind" in text:
            yield Slot(position, start + host.start(1), host[1], option.flag, certain=True)
    elif option.role == "paths":
        yield from _path_list(position, start, option.flag, text)
    elif option.role in ("value", "package", "unknown") and not command.container:
        yield from _if_written_as_path(option.value, option.flag)


def _target(command: Command) -> Iterator[Slot]:
    target = command.target
    if not target:
        return
    if command.kind == "program":
        yield from _program(target, command)
    elif command.kind == "package":
        yield from _if_written_as_path(target)
    elif command.kind == "script":
        # With no ending, it may be a verb, an option's value, or a name that a shell looks for on PATH.
        takes_any_name = command.runner and command.runner.name in ("node", "python", "php")
        is_plain = SOURCE_FILE.search(target.text) or (not command.unknown and (takes_any_name or "/" in target.text))
        script = re.sub(r"(?<=\.py):\w+$", "", target.text)  # `server.py:app`
        yield Slot(target.position, target.start, script, certain=True, doubted=not is_plain)


def _arguments(command: Command) -> Iterator[Slot]:
    target = command.target.text if command.target else ""
    is_server = command.kind in ("package", "program", "script", "module")
    takes_folders = is_server and bool(_TAKES_FOLDERS.search(target))
    expands_home = takes_folders and "filesystem" in target
    for text, position, _ in command.arguments:
        if position in command.code:
            continue
        pair = _PAIR.match(text)
        if pair:
            start, name = pair.end(), pair[1]
        elif not text.startswith("-"):
            start, name = 0, command.flag_before(position)
        elif re.match(r"-[A-Za-z].*/", text):  # `-cconf/a.yml`
            start, name = 2, text[:2]
        else:
            continue
        is_folder = takes_folders and name in ("", "-r", "--repository")
        doubted = command.boundary == "code" or (start > 0 and not pair)
        yield Slot(position, start, text[start:], name, certain=is_folder, doubted=doubted, expands_home=expands_home)


def _variables(launch: Launch, command: Command) -> Iterator[Slot]:
    for word in command.environment:
        name, _, value = word.text.partition("=")
        yield from _variable(word.position, len(name) + 1, name, value)
    for name, value in launch.env.items():
        if isinstance(value, str):
            yield from _variable(name, 0, name, value)


def _variable(where: int | str, start: int, name: str, value: str) -> Iterator[Slot]:
    if name in _SEARCH_PATHS:
        yield from _path_list(where, start, name, value)
    else:
        yield Slot(where, start, value, name, moved=name in _FROM_OWN_FOLDER)


def _path_list(where: int | str, start: int, name: str, value: str) -> Iterator[Slot]:
    parts = r"[^;]+" if ";" in value or is_windows_path(value) else _UP_TO_COLON
    return (Slot(where, start + part.start(), part[0], name, certain=True) for part in re.finditer(parts, value))


def own_directory(launch: Launch) -> Slot | None:
    """The first directory that a runner changes to, so that later paths resolve from there."""
    option = next(parse(launch.argv).options("directory"), None)
    if not option or not option.value:
        return None
    return Slot(option.value.position, option.value.start, option.value.text, option.flag, certain=True)


def with_uv_directory(launch: Launch, directory: str) -> Launch | None:
    """uv has an option that does a wrapper's work. None if there is no uv, or something starts before it."""
    command = parse(launch.argv)
    uv = command.step("uv", "uvx")
    if not uv or uv is not next(step for step in command.steps if step.name != "cmd"):
        return None
    if any(slot.where == uv.program.position for slot in relative_paths(launch)):
        return None
    own = own_directory(launch)
    if own:
        return replaced(launch, [own], lambda path: joined(directory, path))
    after = uv.program.position + 1
    return launch._replace(argv=[*launch.argv[:after], "--directory", directory, *launch.argv[after:]])


def relative_paths(launch: Launch) -> list[Slot]:
    """The paths that resolve from the directory that the command starts in, or may."""
    found = [slot for slot in slots(launch) if slot.is_relative and not slot.moved]
    if not found or not _may_change_directory(parse(launch.argv)):
        return found
    return [slot._replace(doubted=not slot.is_proven or slot.name in _SEARCH_PATHS) for slot in found]


def _may_change_directory(command: Command) -> bool:
    """A shell script often does. So may an unknown program that is given a place or a program: `within a ./b`."""
    if command.target and command.target.text.endswith((".sh", ".bat", ".ps1")):
        return True
    if command.kind != "program":
        return False
    has_file = False
    for text, position, _ in command.arguments:
        if text.startswith("-") or command.flag_before(position).startswith("--"):
            has_file |= "/" in text
        elif re.fullmatch(_LEADS_NOWHERE, text):
            if has_file:  # A task, and the file that defines it: `chores --from a/tasks mcp`.
                return True
        elif position + 1 < len(command.argv) or "bin/" in text or not text.startswith("."):
            return True
    return False


def is_for_windows(argv: list[str], *paths: object) -> bool:
    if argv and is_windows_command(argv[0]):
        return True
    return any(isinstance(text, str) and _holds_windows_path(text) for text in (*argv, *paths))


def _holds_windows_path(text: str) -> bool:
    if ":" not in text and "\\" not in text:
        return False
    if text.startswith((".\\", "..\\")):
        return True
    return any(is_windows_path(part) or re.match(r"%\w+%\\", part) for part in text.split("="))


def replaced(launch: Launch, found: list[Slot], change: Callable[[str], str]) -> Launch:
    edits: dict[int | str, list[TextEdit]] = {}
    for slot in found:
        edits.setdefault(slot.where, []).append(TextEdit(slot.start, slot.start + len(slot.text), change(slot.text)))
    return launch._replace(
        argv=[spliced(word, edits[index]) if index in edits else word for index, word in enumerate(launch.argv)],
        env={name: spliced(value, edits[name]) if name in edits else value for name, value in launch.env.items()},
    )


def mapped(launch: Launch, change: Callable[[str], str]) -> Launch:
    return launch._replace(
        argv=[change(word) for word in launch.argv],
        env={name: change(value) if isinstance(value, str) else value for name, value in launch.env.items()},
        cwd=launch.cwd and change(launch.cwd),
        env_file=launch.env_file and change(launch.env_file),
    )


def joined(base: str, path: str) -> str:
    """`path` as seen from `base`, in the style of `base`. An anchored path stays as it is."""
    path = path.replace(PROJECT_OR_DOT, ".")
    if ANCHORED.match(path):
        return path
    separator = "\\" if "\\" in base else "/"
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".")]
    above = re.split(r"(?=[/\\])", base)  # Each with the separator before it.
    while parts and parts[0] == ".." and _can_climb(above):
        above.pop()
        parts.pop(0)
    base = "".join(above)
    if not parts:
        return base
    if path[-1] in "/\\":
        parts.append("")  # Keeps the separator at the end.
    return separator.join([base.rstrip("/\\"), *parts])


def _can_climb(folders: list[str]) -> bool:
    """Whether `..` undoes the last of these: it has a parent, and is neither `..` nor a variable."""
    has_parent = len(folders) > 1 and folders[-2] != ""
    return has_parent and bool(re.fullmatch(r".(?!\.\.$)[^$]+", folders[-1]))


def directory_pattern(directory: str) -> re.Pattern[str]:
    spelled = re.escape(directory)
    if is_windows_path(directory):
        spelled = "(?i:{})".format(r"[/\\]".join(map(re.escape, re.split(r"[/\\]", directory))))
    return re.compile(r"(?<![\w.}-])" + spelled + r"(?![^/\\:,;\"' ])(?! \w+[/\\])")
