"""Chooses what runs a portable wrapper. The server's own runtime comes first: whoever can run the server has it."""

import os
import re
import shutil
from pathlib import Path

from migrate.command.launcher.launch import PYTHON_VARIABLE, Launch, Wrapper
from migrate.command.launcher.wrappers import find_wrapper
from migrate.command.parser import parse, program_name
from migrate.model.windows import WINDOWS_ROOT

_NODE = Wrapper("node", ("node",))
_GIT = Wrapper("git", ("git",))
_NODE_TOOLS = {"node", "npx", "npm", "pnpx", "pnpm", "yarn", "corepack", "tsx", "ts-node"}
_PYTHON_TOOLS = {"python", "py", "poetry", "pipx", "pdm", "pipenv", "hatch", "fastmcp"}
_IN_VIRTUAL_ENVIRONMENT = re.compile(r"env[^/\\]{0,255}+[/\\](?:bin|Scripts)[/\\][^/\\]+$")
_FULL_PATH = re.compile(f"/|{WINDOWS_ROOT}")


def own_runtime(launch: Launch) -> Wrapper | None:
    for program in parse(launch.argv).programs:
        name = program_name(program.text)
        reachable = _reachable(program.text)
        if name == "node" and reachable:
            return Wrapper("node", (reachable,))
        if name in ("python", "py") and reachable:
            return Wrapper("python", (reachable,))
        if name in ("uv", "uvx") and reachable:
            uv = re.sub(r"(?i)x(?=(?:\.exe)?$)", "", reachable)
            return Wrapper("python", (uv, "run", "--no-project", "python"))
        if name in _NODE_TOOLS or "node_modules" in program.text:
            if _FULL_PATH.match(program.text):  # Its Node may not be on PATH.
                return None
            return _NODE
        if name in _PYTHON_TOOLS or _IN_VIRTUAL_ENVIRONMENT.search(program.text):
            return _any_python()
    return None


def _reachable(program: str) -> str | None:
    """The word that starts this program from any directory."""
    if _FULL_PATH.match(program):
        return program
    if "/" in program or "\\" in program:  # It leads nowhere until the wrapper has found the root.
        return None
    return re.sub(r"(?i)\.exe$", "", program)


def _any_python() -> Wrapper:
    """Python has no name that every system knows, so a variable can give another."""
    default = "python" if _is_installed("python") else "python3"
    return Wrapper("python", (f"${{{PYTHON_VARIABLE}:-{default}}}",))


def _is_installed(program: str) -> bool:
    """An active virtual environment does not count, as Claude Code may be started outside it."""
    folders = (folder for folder in os.get_exec_path() if not Path(folder).parent.joinpath("pyvenv.cfg").exists())
    return bool(shutil.which(program, path=os.pathsep.join(folders)))


def as_found_here(launch: Launch, argv: list[str], root: Path) -> Launch:
    """The launch as the Python wrapper in `argv` runs it, with this system's layout of a virtual environment."""
    program = launch.argv[0]
    found = find_wrapper(argv)
    place = root / (launch.cwd or "") / program
    if not found or found.wrapper.language != "python" or os.path.exists(place) or shutil.which(program):
        return launch
    from migrate.command.launcher.programs.launcher import for_this_system

    return launch._replace(argv=[for_this_system(program), *launch.argv[1:]])


def file_wrapper(launch: Launch) -> Wrapper:
    """Whoever has a clone has git, but this machine may have come by the project in another way."""
    wrapper = own_runtime(launch)
    if not wrapper and not _is_installed("git"):
        wrapper = _installed_runtime()
    return (wrapper or _GIT)._replace(place="project")


def windows_wrapper(launch: Launch) -> Wrapper | None:
    """An inline wrapper. What else is installed is known only on the Windows machine itself."""
    wrapper = own_runtime(launch)
    if not wrapper and os.name == "nt":
        return _installed_runtime()
    return wrapper


def _installed_runtime() -> Wrapper | None:
    if _is_installed("node"):
        return _NODE
    if _is_installed("python") or _is_installed("python3"):
        return _any_python()
    return None
