"""Writes a launch back into an entry, through the wrapper that suits the entry and the run."""

from pathlib import Path

from migrate.claude.places import PROJECT_FILE
from migrate.command.launcher.file import PROJECT_STEM, launcher_text
from migrate.command.launcher.launch import HOME, ROOT, WINDOWS_HOME, Launch, ScriptPlace, Wrapper
from migrate.command.launcher.shell import SHELL
from migrate.command.launcher.wrappers import CMD, find_wrapper, fits_cmd, unwrapped, wrapped
from migrate.command.path_candidates import PathCandidate
from migrate.command.paths import directory_pattern, is_for_windows, join_path, map_texts
from migrate.model.edit import Edit, FileEdit, Remove, Set, WriteOrder
from migrate.model.finding import Fix
from migrate.model.node import Entry, KeyPath
from migrate.model.server import Server, argv_field
from migrate.model.source import RefusedError
from migrate.model.text import shown
from migrate.rules.context import Context
from migrate.rules.launch.roots import anchored


def for_windows(server: Server, context: Context) -> bool:
    """WSL starts a Windows program from `sh` like any other."""
    launch = unwrapped(server.entry)
    places = server.entry.get("cwd"), server.entry.get("envFile"), launch.cwd, launch.env_file, context.root
    return is_for_windows([] if context.under_wsl else launch.argv, *places)


def home_variable(server: Server, context: Context) -> str:
    return WINDOWS_HOME if for_windows(server, context) else HOME


def wrapper_for(server: Server, context: Context) -> Wrapper | None:
    """An entry keeps its interpreter, unless the form for every system is asked for. `rewrapped` finds its file."""
    from migrate.command.launcher.runtimes import file_wrapper, windows_wrapper

    found = find_wrapper(server.argv)
    present = found.wrapper if found and found.wrapper != CMD else None
    if context.wants_launcher_file:
        if present and present.place == "project" and present.language != "sh":
            return present
        return file_wrapper(unwrapped(server.entry))
    has_project_file = context.launcher and context.launcher.place == "project"
    if present and (has_project_file or present.language != "git"):
        return present._replace(place="inline")
    if for_windows(server, context):
        return windows_wrapper(unwrapped(server.entry))
    return SHELL


def can_wrap(server: Server, context: Context) -> bool:
    return wrapper_for(server, context) is not None


def can_change_directory(server: Server, launch: Launch, context: Context) -> bool:
    return can_wrap(server, context) or fits_cmd(anchored(launch, context, None, for_windows=True))


def relaunch(server: Server, launch: Launch, context: Context, *also: Edit, safe: bool = True) -> Fix:
    wrapper, windows = wrapper_for(server, context), for_windows(server, context)
    launch = anchored(launch, context, wrapper, windows)
    takes_cmd = windows and wrapper != SHELL and fits_cmd(launch)
    fix = rewrapped(server, launch, CMD if takes_cmd else wrapper or SHELL, context)
    return fix._replace(edits=(*fix.edits, *also), safe=safe)


def place_for(server: Server, launch: Launch, wrapper: Wrapper, context: Context) -> ScriptPlace:
    """A script goes into a launcher file wherever the entry can have one, unless it is a plain `cd`."""
    launcher = context.launcher
    is_long = launch.rooted or launch.env_file or (launch.cwd and wrapper.language not in ("sh", "cmd"))
    if not launcher or not is_long:
        return "inline"
    found = find_wrapper(server.argv)
    stays_in_file = found and found.wrapper.in_file and not context.policy.keeps_source
    if launcher.is_refused and not stays_in_file and wrapper.language != "git":
        return "inline"
    path = launcher.path_for(wrapper.language)
    if launcher.state_of(path) != "foreign" or (found and stays_in_file and not found.is_outdated):
        return launcher.place
    if launcher.is_wanted or wrapper.language == "git":
        raise RefusedError(f"{shown(path)} is not a launcher file, and is in the way of one. Move it.")
    return "inline"


def rewrapped(server: Server, launch: Launch, wrapper: Wrapper, context: Context) -> Fix:
    """Writes the launch exactly as it is, and brings the launcher file that it needs."""
    wrapper = wrapper._replace(place=place_for(server, launch, wrapper, context))
    fix = Fix(_edits(server, wrapped(launch, server.name, wrapper)))
    if context.launcher and wrapper.in_file:
        path = context.launcher.path_for(wrapper.language)
        if context.launcher.state_of(path) in ("missing", "outdated"):
            return with_launcher_file(fix, path)
    return fix


def _edits(server: Server, written: tuple[list[str], Entry]) -> tuple[Edit, ...]:
    argv, env = written
    edits: list[Edit] = [Set(("command",), argv[0])]
    if argv[1:] != server.argv[1:]:
        edits.append(Set(("args",), argv[1:]))
    if env != server.entry.get("env", {}):
        edits.append(Set(("env",), env) if env else Remove(("env",)))
    return tuple(edits)


def with_launcher_file(fix: Fix, path: Path) -> Fix:
    """It is written before the entries that run it."""
    edit = FileEdit(path, launcher_text(path.suffix), WriteOrder.RESTRICTION)
    if not path.name.startswith(PROJECT_STEM):
        return fix._replace(files=(edit,))
    return fix._replace(files=(edit,), notes=(f"Commit {shown(path)} together with {PROJECT_FILE}.",))


def rebased(server: Server, root: str, subfolder: str) -> tuple[Edit, ...]:
    """For an entry whose own root is `subfolder`, in the .mcp.json of `root`. A wrapper can find only the latter."""
    launch, found = unwrapped(server.entry), find_wrapper(server.argv)
    if not (found and launch.rooted):
        return ()
    own_root = f"{ROOT}/{subfolder}"
    launch = map_texts(launch, lambda text: directory_pattern(root).sub(ROOT, text.replace(ROOT, own_root)))
    launch = launch._replace(
        cwd=join_path(own_root, launch.cwd or "."), env_file=launch.env_file and join_path(own_root, launch.env_file)
    )
    return _edits(server, wrapped(launch, server.name, found.wrapper))


def field_of(slot: PathCandidate, launch: Launch, server: Server) -> KeyPath:
    if isinstance(slot.where, str):
        return ("env", slot.where)
    return argv_field(slot.where + len(server.argv) - len(launch.argv))
