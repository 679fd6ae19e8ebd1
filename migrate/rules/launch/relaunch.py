"""Reads the launch in an entry, and writes a changed one back through the wrapper that suits the entry and the run."""

import re
from pathlib import Path

from migrate.claude.places import PROJECT_FILE
from migrate.command.launcher.file import PROJECT_STEM, launcher_text
from migrate.command.launcher.launch import HOME, ROOT, WINDOWS_HOME, Launch, ScriptPlace, Wrapper
from migrate.command.launcher.shell import SHELL
from migrate.command.launcher.wrappers import CMD, find_wrapper, fits_cmd, unwrapped, wrapped
from migrate.command.parser import parse
from migrate.command.path_candidates import PathCandidate, path_candidates
from migrate.command.paths import (
    directory_pattern,
    is_for_windows,
    join_path,
    map_texts,
    relative_paths,
    replace_paths,
    runner_directory,
)
from migrate.model.edit import Edit, FileEdit, Remove, Set, WriteOrder
from migrate.model.finding import Fix
from migrate.model.next_step import CommitNote
from migrate.model.node import KeyPath
from migrate.model.run_cache import run_cache
from migrate.model.server import Server, argv_field
from migrate.model.source import RefusedError
from migrate.model.text import shown
from migrate.model.windows import with_separator
from migrate.rules.context import Context


@run_cache(1)  # The rules ask about one server after another, and a server never changes.
def launch_of(server: Server) -> Launch | None:
    """None until the command is well formed."""
    if server.argv and server.argv[0] and isinstance(server.entry.get("env", {}), dict):
        return unwrapped(server.entry)
    return None


def field_of(path: PathCandidate, launch: Launch, server: Server) -> KeyPath:
    if isinstance(path.where, str):
        return ("env", path.where)
    return argv_field(path.where + len(server.argv) - len(launch.argv))


def finds_root_at_launch(context: Context) -> bool:
    return context.scope != "plugin" and (context.floating or context.paths == "portable")


def writes_root_out(context: Context) -> bool:
    return context.scope != "plugin" and context.path_mode == "absolute" and not context.floating


def written_root(context: Context) -> str | None:
    """What names the root from any directory, if the run may write such a thing."""
    if context.scope == "plugin":
        return "${CLAUDE_PROJECT_DIR}"
    if writes_root_out(context):
        return context.root
    return None


def for_windows(server: Server, context: Context) -> bool:
    launch = unwrapped(server.entry)
    places = server.entry.get("cwd"), server.entry.get("envFile"), launch.cwd, launch.env_file, context.root
    if context.under_wsl:  # WSL starts a Windows program from `sh` like any other.
        return is_for_windows([], *places)
    return is_for_windows(launch.argv, *places)


def home_variable(server: Server, context: Context) -> str:
    return WINDOWS_HOME if for_windows(server, context) else HOME


def wrapper_for(server: Server, context: Context) -> Wrapper | None:
    """An entry keeps its interpreter, unless the form for every system is asked for. `rewrapped` finds its file."""
    from migrate.command.launcher.runtimes import file_wrapper, windows_wrapper

    found = find_wrapper(server.argv)
    present = None
    if found and found.wrapper != CMD:
        present = found.wrapper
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


def can_use_project_launcher(context: Context) -> bool:
    """Only a project's launcher can be started by git, which every system has."""
    return context.launcher is not None and context.scope == "project"


def can_change_directory(server: Server, launch: Launch, context: Context) -> bool:
    return can_wrap(server, context) or fits_cmd(_with_root_settled(launch, context, None, is_windows=True))


def relaunch(server: Server, launch: Launch, context: Context, *also: Edit, safe: bool = True) -> Fix:
    """The fix that makes the entry start `launch`, in which `ROOT` may stand for the project root."""
    wrapper = wrapper_for(server, context)
    is_windows = for_windows(server, context)
    launch = _with_root_settled(launch, context, wrapper, is_windows)
    if is_windows and wrapper != SHELL and fits_cmd(launch):
        wrapper = CMD
    fix = rewrapped(server, launch, wrapper or SHELL, context)
    return fix._replace(edits=(*fix.edits, *also), safe=safe)


def _with_root_settled(launch: Launch, context: Context, wrapper: Wrapper | None, is_windows: bool) -> Launch:
    """Either every `ROOT` in the launch is written out, or the launch is `rooted`."""
    launch = map_texts(launch, _with_slash_after_root)
    is_rooted = launch.rooted or (wrapper is not None and _must_find_root(launch, context))
    if wrapper and wrapper != SHELL:
        portable = _portable(launch, context, is_windows)
        needs_home = context.paths == "portable" and any(HOME in text for text in portable.texts)
        if is_rooted or needs_home or (wrapper.in_file and (launch.cwd or launch.env_file)):
            return portable
    elif is_rooted:
        return launch._replace(rooted=True)
    return _with_root_written(launch, context)


def _with_slash_after_root(text: str) -> str:
    if f"{ROOT}\\" in text:
        return with_separator(text, ROOT, "/")
    return text


def _must_find_root(launch: Launch, context: Context) -> bool:
    """Whether the launch names the root, and neither the full path nor `.` can stand for it."""
    if written_root(context) or not any(ROOT in text for text in launch.texts):
        return False
    if finds_root_at_launch(context):
        return True
    # `.` may mean something else after a change of directory, in a container, or inside other text.
    uses = sum(text.count(ROOT) for text in launch._replace(cwd=None, env_file=None).texts)
    if launch.cwd not in (None, ROOT) or parse(launch.argv).unknown:
        return uses > 0
    directory = runner_directory(launch)
    paths = [path for path in path_candidates(launch) if path.text.startswith(ROOT) and not path.is_unlikely]
    if not directory or directory.text != ROOT:
        paths = [path for path in paths if not path.moved]
    return uses > len(paths)


def _with_root_written(launch: Launch, context: Context) -> Launch:
    root = written_root(context) or "."
    if not context.on_windows:
        return map_texts(launch, lambda text: text.replace(ROOT, root))
    # A relative path may be read on another system, but cmd.exe takes a slash for a switch.
    separator = "\\"
    if root == "." and not parse(launch.argv).step("cmd"):
        separator = "/"
    start = ROOT if root == "." else root

    def spelled(text: str) -> str:
        text = with_separator(text.replace(ROOT, start), start, separator)
        return with_separator(text, WINDOWS_HOME, "\\").replace(ROOT, root)

    return map_texts(launch, spelled)


def _portable(launch: Launch, context: Context, is_windows: bool) -> Launch:
    """The launch with no path of this clone, and with the separator that every system takes."""

    def spelled(text: str) -> str:
        if len(context.root) > 1 and not context.floating:
            text = directory_pattern(context.root).sub(ROOT, text)
        if not is_windows:
            return text
        text = re.sub(f"(?i){re.escape(WINDOWS_HOME)}", HOME, text)
        return with_separator(with_separator(text, ROOT, "/"), HOME, "/")

    launch = map_texts(launch, spelled)._replace(rooted=True)
    if not is_windows or parse(launch.argv).step("cmd"):  # cmd.exe takes a slash for a switch.
        return launch
    paths = [path for path in relative_paths(launch) if path.is_proven or (path.is_dotted and not path.is_unlikely)]
    return replace_paths(launch, paths, lambda path: path.replace("\\", "/"))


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
    fix = Fix(_edits(server, launch, wrapper))
    if context.launcher and wrapper.in_file:
        path = context.launcher.path_for(wrapper.language)
        if context.launcher.state_of(path) in ("missing", "outdated"):
            return with_launcher_file(fix, path)
    return fix


def _edits(server: Server, launch: Launch, wrapper: Wrapper) -> tuple[Edit, ...]:
    argv, env = wrapped(launch, server.name, wrapper)
    edits: list[Edit] = [Set(("command",), argv[0])]
    if argv[1:] != server.argv[1:]:
        edits.append(Set(("args",), argv[1:]))
    if env != server.entry.get("env", {}):
        edits.append(Set(("env",), env) if env else Remove(("env",)))
    return tuple(edits)


def with_launcher_file(fix: Fix, path: Path) -> Fix:
    """The file is written before the entries that run it."""
    edit = FileEdit(path, launcher_text(path.suffix), WriteOrder.RESTRICTION)
    if not path.name.startswith(PROJECT_STEM):
        return fix._replace(files=(edit,))
    return fix._replace(files=(edit,), notes=(CommitNote(f"Commit {shown(path)} together with {PROJECT_FILE}."),))


def rebased(server: Server, root: str, subfolder: str) -> tuple[Edit, ...]:
    """The edits for an entry that goes from `subfolder` into the .mcp.json of `root`, which its wrapper then finds."""
    launch = unwrapped(server.entry)
    found = find_wrapper(server.argv)
    if not (found and launch.rooted):
        return ()
    own_root = f"{ROOT}/{subfolder}"
    launch = map_texts(launch, lambda text: directory_pattern(root).sub(ROOT, text.replace(ROOT, own_root)))
    launch = launch._replace(
        cwd=join_path(own_root, launch.cwd or "."), env_file=launch.env_file and join_path(own_root, launch.env_file)
    )
    return _edits(server, launch, found.wrapper)
