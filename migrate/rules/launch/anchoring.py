"""Writes a launch back into an entry, through the wrapper that suits the entry and the run."""

from migrate.claude.places import PROJECT_FILE
from migrate.command.launcher import cmd
from migrate.command.launcher.file import launcher_text
from migrate.command.launcher.launch import HOME, ROOT, WINDOWS_HOME, Launch, Wrapper
from migrate.command.launcher.shell import SHELL
from migrate.command.launcher.wrappers import recognised, unwrapped, wrapped
from migrate.command.parser import parse
from migrate.command.paths import (
    directory_pattern,
    is_for_windows,
    joined,
    mapped,
    own_directory,
    relative_paths,
    replaced,
)
from migrate.command.slot import Slot
from migrate.model.edit import Edit, FileEdit, Remove, Set, WriteOrder
from migrate.model.finding import Fix
from migrate.model.node import Entry, KeyPath
from migrate.model.server import Server, argv_field
from migrate.model.source import RefusedError
from migrate.model.spelling import shown
from migrate.rules.context import Context, LauncherFile
from migrate.rules.launch.roots import anchored

_READABLE_LENGTH = 200
_LONG_SCRIPT = "To move the long wrapper into a file that a reviewer can read, run: migrate fix --launcher file --write"


def for_windows(server: Server, context: Context) -> bool:
    """WSL starts a Windows program from `sh` like any other."""
    launch = unwrapped(server.entry)
    places = server.entry.get("cwd"), server.entry.get("envFile"), launch.cwd, launch.env_file, context.root
    return is_for_windows([] if context.under_wsl else launch.argv, *places)


def home_variable(server: Server, context: Context) -> str:
    return WINDOWS_HOME if for_windows(server, context) else HOME


def wrapper_for(server: Server, context: Context) -> Wrapper | None:
    """An entry keeps the wrapper that it has, unless the launcher file is asked for or is out of its reach."""
    found = recognised(server.argv)
    present = found.wrapper if found and (context.launcher or not found.wrapper.in_file) else None
    if present and present != cmd.CMD and (present.in_file or not context.wants_launcher_file):
        return present
    if not context.wants_launcher_file and not for_windows(server, context):
        return SHELL
    from migrate.command.launcher.runtimes import file_wrapper, windows_wrapper

    return (file_wrapper if context.wants_launcher_file else windows_wrapper)(unwrapped(server.entry))


def can_wrap(server: Server, context: Context) -> bool:
    return wrapper_for(server, context) is not None


def can_change_directory(server: Server, launch: Launch, context: Context) -> bool:
    return can_wrap(server, context) or cmd.fits(anchored(launch, context, None, for_windows=True))


def with_uv_directory(launch: Launch, cwd: str) -> Launch | None:
    """The launch with uv's own option in place of a wrapper, or None where that would not do the same."""
    command = parse(launch.argv)
    # What comes before uv would not start in the directory.
    uv = next((step for step in command.steps if step.name != "cmd"), None)
    if not uv or uv is not command.step("uv", "uvx"):
        return None
    if any(slot.where == uv.program.position for slot in relative_paths(launch)):
        return None
    if own := own_directory(launch):
        return replaced(launch, [own], lambda path: joined(cwd, path))
    after = uv.program.position + 1
    return launch._replace(argv=[*launch.argv[:after], "--directory", cwd, *launch.argv[after:]])


def relaunch(server: Server, launch: Launch, context: Context, *also: Edit, safe: bool = True) -> Fix:
    wrapper, windows = wrapper_for(server, context), for_windows(server, context)
    launch = anchored(launch, context, wrapper, windows)
    is_short = windows and wrapper != SHELL and cmd.fits(launch)
    argv, _ = written = wrapped(launch, server.name, cmd.CMD if is_short else wrapper or SHELL)
    fix = Fix(_edits(server, written, also), safe)
    if not (found := recognised(argv)) or not context.launcher:
        return fix
    if not found.wrapper.in_file:
        return fix._replace(notes=(_LONG_SCRIPT,) * (len(argv[found.script]) > _READABLE_LENGTH))
    if not context.launcher.is_wanted:
        return fix
    if (standing := context.launcher.standing()) == "foreign":
        raise RefusedError(f"{shown(context.launcher.path)} is not a launcher file, and is in the way of one. Move it.")
    return with_launcher_file(fix, context.launcher) if standing in ("missing", "outdated") else fix


def _edits(server: Server, written: tuple[list[str], Entry], also: tuple[Edit, ...] = ()) -> tuple[Edit, ...]:
    argv, env = written
    edits: list[Edit] = [Set(("command",), argv[0]), *also]
    if argv[1:] != server.argv[1:]:
        edits.append(Set(("args",), argv[1:]))
    if env != server.entry.get("env", {}):
        edits.append(Set(("env",), env) if env else Remove(("env",)))
    return tuple(edits)


def with_launcher_file(fix: Fix, launcher: LauncherFile) -> Fix:
    """It is written before the entries that run it."""
    edit = FileEdit(launcher.path, launcher_text(), WriteOrder.RESTRICTION)
    return fix._replace(files=(edit,), notes=(f"Commit {shown(launcher.path)} together with {PROJECT_FILE}.",))


def rebased(server: Server, root: str, subfolder: str) -> tuple[Edit, ...]:
    """For an entry whose own root is `subfolder`, in the .mcp.json of `root`. A wrapper can find only the latter."""
    launch, found = unwrapped(server.entry), recognised(server.argv)
    if not (found and launch.rooted):
        return ()
    own_root = f"{ROOT}/{subfolder}"
    launch = mapped(launch, lambda text: directory_pattern(root).sub(ROOT, text.replace(ROOT, own_root)))
    launch = launch._replace(
        cwd=joined(own_root, launch.cwd or "."), env_file=launch.env_file and joined(own_root, launch.env_file)
    )
    return _edits(server, wrapped(launch, server.name, found.wrapper))


def field_of(slot: Slot, launch: Launch, server: Server) -> KeyPath:
    if isinstance(slot.where, str):
        return ("env", slot.where)
    return argv_field(slot.where + len(server.argv) - len(launch.argv))
