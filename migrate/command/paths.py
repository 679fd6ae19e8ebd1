"""Picks out the paths of a launch that depend on its directory, and rewrites paths."""

import re
from collections.abc import Callable

from migrate.command.launcher.launch import Launch
from migrate.command.model import Command
from migrate.command.parser import parse
from migrate.command.path_candidates import (
    ANCHORED,
    PROJECT_OR_DOT,
    SEARCH_PATHS,
    PathCandidate,
    certain_path,
    path_candidates,
)
from migrate.model.edit import TextEdit, spliced
from migrate.model.windows import is_windows_command, is_windows_path

# A number, a URL, or a server's verb.
_NO_PLACE = r"(?s)\d+|\w+://.*|(?:-?(?:mcp|server?|start|stdio))+"


def runner_directory(launch: Launch) -> PathCandidate | None:
    """The first directory that a runner changes to, so that later paths resolve from there."""
    for step in parse(launch.argv).steps:
        for option in step.options:
            if option.role == "directory" and option.value:
                return certain_path(option.value, option.flag)
        if step.moves:  # A later runner's directory starts from wherever this one has gone.
            return None
    return None


def with_uv_directory(launch: Launch, directory: str) -> Launch | None:
    """uv has an option that does a wrapper's work. None if there is no uv, or something starts before it."""
    command = parse(launch.argv)
    uv = command.step("uv", "uvx")
    if not uv or uv is not next(step for step in command.steps if step.name != "cmd"):
        return None
    if any(path.where == uv.program.position for path in relative_paths(launch)):
        return None
    present = runner_directory(launch)
    if present:
        return replace_paths(launch, [present], lambda path: join_path(directory, path))
    after = uv.program.position + 1
    return launch._replace(argv=[*launch.argv[:after], "--directory", directory, *launch.argv[after:]])


def relative_paths(launch: Launch) -> list[PathCandidate]:
    """The paths that resolve from the directory that the command starts in, or may."""
    found = [path for path in path_candidates(launch) if path.is_relative and not path.moved]
    if not found or not _may_change_directory(parse(launch.argv)):
        return found
    return [path._replace(doubted=not path.is_proven or path.name in SEARCH_PATHS) for path in found]


def _may_change_directory(command: Command) -> bool:
    """A shell script often does. So may an unknown program that is given a place or a program: `within a ./b`."""
    if command.target and command.target.text.endswith((".sh", ".bat", ".ps1")):
        return True
    if command.kind != "program":
        return False
    has_file = False
    for text, position, _ in command.arguments:
        if text.startswith("-") or command.flag_before(position).startswith("--"):
            has_file = has_file or "/" in text
        elif re.fullmatch(_NO_PLACE, text):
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
    if text.startswith((".\\", "..\\")):
        return True
    return any(is_windows_path(part) or re.match(r"%\w+%\\", part) for part in text.split("="))


def replace_paths(launch: Launch, paths: list[PathCandidate], change: Callable[[str], str]) -> Launch:
    edits: dict[int | str, list[TextEdit]] = {}
    for path in paths:
        edits.setdefault(path.where, []).append(TextEdit(path.start, path.start + len(path.text), change(path.text)))
    argv = list(launch.argv)
    env = dict(launch.env)
    for where, changes in edits.items():
        if isinstance(where, int):
            argv[where] = spliced(argv[where], changes)
        else:
            env[where] = spliced(env[where], changes)
    return launch._replace(argv=argv, env=env)


def map_places(launch: Launch, change: Callable[[str], str]) -> Launch:
    """Changes the directory and the env file, where the launch has them."""
    return launch._replace(
        cwd=launch.cwd and change(launch.cwd),
        env_file=launch.env_file and change(launch.env_file),
    )


def map_texts(launch: Launch, change: Callable[[str], str]) -> Launch:
    """Changes every text of the launch."""
    argv = list(map(change, launch.argv))
    env = launch.env | {name: change(value) for name, value in launch.env.items() if isinstance(value, str)}
    return map_places(launch._replace(argv=argv, env=env), change)


def join_path(base: str, path: str) -> str:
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
    """Matches this directory inside a text, but not a longer name that starts or ends like it."""
    spelled = re.escape(directory)
    if is_windows_path(directory):
        spelled = "(?i:{})".format(r"[/\\]".join(map(re.escape, re.split(r"[/\\]", directory))))
    return re.compile(r"(?<![\w.}-])" + spelled + r"(?![^/\\:,;\"' ])(?! \w+[/\\])")
