"""Finds programs on this machine, without running any of them."""

import glob
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.command.parser import parse, program_name

_IN_PROJECT = (".venv/bin", ".venv/Scripts", "venv/bin", "venv/Scripts", "node_modules/.bin", "vendor/bin")
# A place that starts with a variable is skipped while that is not set.
_ON_MACHINE = shlex.split("""
    ~/.local/bin ~/bin ~/.cargo/bin ~/go/bin ~/.bun/bin ~/.deno/bin ~/.docker/bin ~/.dotnet ~/.dotnet/tools
    ~/.npm-global/bin ~/.local/share/pnpm ~/Library/pnpm $PNPM_HOME
    $HOMEBREW_PREFIX/bin /opt/homebrew/bin /opt/homebrew/opt/*/bin /usr/local/bin /usr/local/go/bin
    /home/linuxbrew/.linuxbrew/bin ~/.linuxbrew/bin ~/.nix-profile/bin /snap/bin
    $NVM_DIR/versions/node/*/bin ~/.nvm/versions/node/*/bin ~/.config/nvm/versions/node/*/bin
    $FNM_DIR/node-versions/*/installation/bin ~/.local/share/fnm/node-versions/*/installation/bin
    ~/.fnm/node-versions/*/installation/bin '~/Library/Application Support/fnm/node-versions/*/installation/bin'
    ~/.volta/bin ~/.nodenv/versions/*/bin ~/.pyenv/versions/*/bin ~/.rbenv/versions/*/bin
    ~/.asdf/installs/*/*/bin ~/.local/share/mise/installs/*/*/bin ~/.local/share/mise/shims
    ~/.asdf/shims ~/.pyenv/shims ~/.sdkman/candidates/*/current/bin ~/Library/Python/*/bin
    ~/miniconda3/bin ~/miniforge3/bin ~/anaconda3/bin ~/.pixi/bin ~/scoop/shims
    $APPDATA/npm $APPDATA/nvm/* $APPDATA/Python/*/Scripts $PROGRAMFILES/nodejs
    $LOCALAPPDATA/Programs/Python/* $LOCALAPPDATA/Programs/Python/*/Scripts $LOCALAPPDATA/Microsoft/WinGet/Links
""")
_WINDOWS_PROGRAMS = (".com", ".exe", ".bat", ".cmd")
_VERSION = re.compile(r"(?<!\d)\d++(?:\.\d++)+|(?<=[@v])\d+")


class Shebang(NamedTuple):
    interpreter: str  # A path, or the name that `env` looks for.
    ends_in_return: bool


def found_command(command: str, base: Path, environment: Mapping[str, str]) -> str | None:
    if "\0" in command:
        return None
    if os.path.dirname(command):
        paths = [os.path.join(base, command)]
    else:
        paths = [os.path.join(base, folder, command) for folder in os.get_exec_path(environment)]
    for path in paths:
        found = _windows_program(path) if os.name == "nt" else shutil.which(path)
        if found:
            return found
    return None


def _windows_program(path: str) -> str | None:
    """`shutil.which` would look in the current folder first, and take the `sh` script that npm puts beside a shim."""
    candidates = [path]
    if not path.lower().endswith(_WINDOWS_PROGRAMS):
        candidates = [path + suffix for suffix in _WINDOWS_PROGRAMS]
    for candidate in candidates:
        if os.path.isfile(candidate):
            return os.path.normpath(candidate)
    return None


def is_wsl(environment: Mapping[str, str]) -> bool:
    return "WSL_DISTRO_NAME" in environment


def is_on_windows_drive(path: str) -> bool:
    """Whether, under WSL, this is one of Windows' programs."""
    return path.lower().endswith(".exe") or bool(re.search(r"/mnt/[a-z](?:/|$)", path))


def first_line(path: str | Path) -> str:
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return os.fsdecode(file.readline(512))
    return ""


def shebang_of(path: str) -> Shebang | None:
    """None on Windows, which reads none."""
    if os.name != "posix":
        return None
    line = first_line(path)
    words = line[2:].split()
    if not line.startswith("#!") or not words:
        return None
    interpreter = words[0]
    programs = parse(words).programs
    if program_name(interpreter) == "env" and len(programs) > 1:
        interpreter = programs[1].text
    is_split = "-S" in words[1:2]  # `env` then takes the carriage return for a space.
    return Shebang(interpreter, ends_in_return=line.endswith("\r\n") and not is_split)


def can_start(path: str, environment: Mapping[str, str]) -> bool:
    shebang = shebang_of(path)
    if not shebang:
        return True
    return not shebang.ends_in_return and bool(found_command(shebang.interpreter, Path(path).parent, environment))


def _with_folder_of(path: str, environment: Mapping[str, str]) -> dict[str, str]:
    return {**environment, "PATH": os.pathsep.join([os.path.dirname(path), *os.get_exec_path(environment)])}


def _newest_first(pattern: str) -> list[str]:
    return sorted(glob.glob(pattern), key=lambda path: list(map(int, re.findall(r"\d+", path))), reverse=True)


def other_versions(path: str) -> list[str]:
    """The same file, where the last folder that is named after a version has been replaced by another."""
    folder, name = os.path.split(path)
    versions = _VERSION.findall(folder)
    if "\0" in path or not versions:
        return []
    pattern = "[0-9]*".join(glob.escape(piece) for piece in folder.split(versions[-1]))
    return _newest_first(os.path.join(pattern, glob.escape(name)))


def _machine_folders(home: Path, environment: Mapping[str, str]) -> Iterator[str]:
    yield from filter(os.path.isabs, os.get_exec_path(environment))
    for place in _ON_MACHINE:
        start, slash, rest = place.partition("/")
        if start == "~":
            start = str(home)
        elif start.startswith("$"):
            if start[1:] not in environment:
                continue
            start = environment[start[1:]]
        if "\0" not in start and os.path.isabs(start + slash):
            yield from _newest_first(glob.escape(start) + slash + rest)


def replacement(command: str, projects: Sequence[Path], home: Path, environment: Mapping[str, str]) -> str | None:
    """The likeliest program to have been meant, among those that would start with their own folder on PATH."""
    for path in _candidates(command, projects, home, environment):
        if path and can_start(path, _with_folder_of(path, environment)):
            return os.path.normpath(path)
    return None


def _candidates(
    command: str, projects: Sequence[Path], home: Path, environment: Mapping[str, str]
) -> Iterator[str | None]:
    if os.path.isabs(command):
        yield from map(shutil.which, other_versions(command))
    name = os.path.basename(command)
    if "\0" in name:
        return
    names = [name]
    if program_name(name) == "python":
        names += ["python3", "python"]
    folders = [str(project / place) for project in projects for place in _IN_PROJECT]
    # No program of the machine stands in for a project's own file, or for a virtual environment.
    if command == name or (os.path.isabs(command) and "venv" not in command.lower()):
        folders += _machine_folders(home, environment)
    for folder in folders:
        for program in names:
            yield shutil.which(program, path=folder)
