"""What `setup` and `doctor` need to know about pointers: our program's path, and who still needs one."""

import json
import os
import shutil
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from migrate.claude.places import CONTAINER, PROJECT_FILE
from migrate.command.pointer import SCRIPT
from migrate.model.machine import Machine
from migrate.model.source import RefusedError
from migrate.workspace.git import git_output


def require_install() -> None:
    """A stored value reaches its server through our program, so that has to outlast this run."""
    environment = Path(sys.prefix)
    # uvx and `pipx run` work in a tagged cache. The environment's own tag says nothing, as uv tags every one.
    is_cached = any(os.path.isfile(folder / "CACHEDIR.TAG") for folder in environment.parents[:2])
    is_pre_commits = any(environment.glob(".install_state_v*"))
    if is_cached or is_pre_commits:
        raise RefusedError(
            "This copy of migrate is in a cache that may be cleared, and servers need it to get their stored values. "
            "Nothing was changed. Install it with `pipx install` or `uv tool install`, from the same URL or wheel, "
            "and run the installed `migrate`."
        )


def script_path(machine: Machine) -> str:
    """Links are not followed: the one that pipx or uv puts on PATH outlives an upgrade."""
    require_install()
    name = SCRIPT
    if os.name == "nt":
        name += ".exe"
    program = sys.argv[0]
    for folder in (machine.absolute(program).parent, Path(sysconfig.get_path("scripts"))):
        # A bare name says nothing about where we are, and a project must not supply the program.
        if os.path.isfile(folder / name) and (folder != machine.directory or os.path.isabs(program)):
            return str(folder / name)
    raise RefusedError(f"The program `{SCRIPT}` comes with migrate, and is missing. Install migrate again.")


def helper_is_on_path() -> bool:
    return shutil.which(SCRIPT) is not None


def servers_elsewhere(root: Path) -> dict[str, str]:
    """By server, another branch or worktree that has it. They all share this checkout's pointers."""

    def lines(*args: str) -> list[str]:
        return os.fsdecode(git_output(root, *args) or b"").splitlines()

    files = {}
    for line in lines("for-each-ref", "--format=%(HEAD)%(refname)", "refs/heads"):
        if not line.startswith("*"):
            branch = line.strip().removeprefix("refs/heads/")
            files[f"the branch {branch}"] = git_output(root, "cat-file", "blob", f"{line.strip()}:{PROJECT_FILE}")
    for line in lines("worktree", "list", "--porcelain"):
        path = Path(line.removeprefix("worktree "), PROJECT_FILE)
        if line.startswith("worktree ") and path.is_file():
            files[f"the worktree {path.parent}"] = path.read_bytes()
    places: dict[str, str] = {}
    for place, content in files.items():
        with suppress(ValueError, LookupError, TypeError):
            places |= dict.fromkeys(json.loads(content or b"")[CONTAINER], place)
    return places
