"""What works on Windows and not elsewhere, or the other way round."""

import re
from collections.abc import Iterator

from migrate.command.launcher.launch import HOME, WINDOWS_HOME, Launch
from migrate.command.launcher.shell import SHELL
from migrate.command.launcher.wrappers import find_wrapper
from migrate.command.parser import command_of, parse, program_name
from migrate.command.path_candidates import path_candidates
from migrate.command.paths import map_texts, replace_paths
from migrate.model.edit import Set
from migrate.model.finding import Problem, Severity
from migrate.model.server import Server
from migrate.model.windows import is_windows_command, is_windows_path
from migrate.rules.context import Context
from migrate.rules.launch.anchoring import field_of, for_windows, relaunch, wrapper_for
from migrate.rules.launch.paths import launch_of

_BATCH = (".cmd", ".bat")
_ON_DRIVE = re.compile(r"([A-Za-z]):[\\/]+")


def unportable_home(server: Server, context: Context) -> Iterator[Problem]:
    is_shared = context.host == "project" and context.paths == "portable"
    if not (is_shared or context.on_windows) or not (launch := launch_of(server)):
        return
    # In a shared file either name fails somebody. A script's own shell expands what Claude Code leaves.
    names = (HOME, WINDOWS_HOME) if is_shared and for_windows(server, context) else (HOME,)
    scripts = command_of(server).code_fields
    uses = ((field, name) for field, text in server.texts for name in names if name in text and field not in scripts)
    if not (use := next(uses, None)):
        return
    field, name = use
    message = f"`{name}` stays as text {'on Windows, outside Git Bash' if name == HOME else 'outside Windows'}."
    if is_shared and wrapper_for(server, context) not in (None, SHELL):
        remedy = "Let the launcher fill in the home folder."
        yield Problem(field, message, remedy, relaunch(server, launch, context), "warning")
    elif is_shared or context.committed:
        if context.launcher:
            remedy = "For a file that works on every system, use `--paths portable --launcher file`."
            yield Problem(field, message, remedy, severity="warning")
    else:
        own = map_texts(launch, lambda text: text.replace(HOME, WINDOWS_HOME))
        yield Problem(field, message, f"Use `{WINDOWS_HOME}`.", relaunch(server, own, context), "warning")


def windows_entry(server: Server, context: Context) -> Iterator[Problem]:
    if context.on_windows or not context.policy.worked_elsewhere or not (launch := launch_of(server)):
        return
    is_foreign = _is_foreign(launch.argv[0], server, context)
    runs_on_windows = is_foreign or (_is_exe(launch.argv[0]) and (context.under_wsl or launch.argv[0][0] == "/"))
    paths = [] if runs_on_windows else [slot for slot in path_candidates(launch) if is_windows_path(slot.text)]
    fields = {key: path for key in ("cwd", "envFile") if isinstance(path := server.entry.get(key), str)}
    places = [path for path in (launch.cwd, launch.env_file, *fields.values()) if path and is_windows_path(path)]
    if not (is_foreign or places or paths):
        return
    cannot_start = is_foreign or places or any(slot.certain for slot in paths)
    culprit = launch.argv[0] if is_foreign else [*places, *(slot.text for slot in paths)][0]
    effect = "cannot start here" if cannot_start else "will not find it here"
    message = f"`{culprit}` is a Windows {'command' if is_foreign else 'path'}, so this server {effect}."
    field = field_of(paths[0], launch, server) if paths and not places else ("command",)
    # A project's file may be meant for teammates on Windows.
    severity: Severity = "error" if cannot_start and context.host != "project" else "warning"
    if not context.under_wsl:
        yield Problem(field, message, _remedy(launch), severity=severity)
        return
    inside = _started_from_wsl(launch) if is_foreign else replace_paths(launch, paths, _mounted)
    cwd, env_file = (path and _mounted(path) for path in (launch.cwd, launch.env_file))
    edits = [Set((key,), _mounted(path)) for key, path in fields.items()]
    fixed = relaunch(server, inside._replace(cwd=cwd, env_file=env_file), context, *edits, safe=False)
    programs = parse(inside.argv).programs
    form = " ".join(inside.argv[: programs[-1].position + 1]) if is_foreign and programs else _mounted(culprit)
    yield Problem(field, message, f"Under WSL use `{form}`.", fixed, severity)


def _is_foreign(program: str, server: Server, context: Context) -> bool:
    """WSL runs an .exe that it can find, and the Python wrapper tries the name without it."""
    found = find_wrapper(server.argv)
    runs_exe = context.under_wsl or (found and found.wrapper.language == "python")
    return is_windows_path(program) or (is_windows_command(program) and not (runs_exe and _is_exe(program)))


def _is_exe(program: str) -> bool:
    return program.lower().endswith(".exe")


def _remedy(launch: Launch) -> str:
    command = parse(launch.argv)
    inner = command.programs[1].text if command.step("cmd") and len(command.programs) > 1 else launch.argv[0]
    if inner != launch.argv[0] and inner.lower() == program_name(inner):
        return f"Convert it on Windows, or run `{inner}` without `cmd /c`, which works on every system."
    return "Convert it on Windows, or write this system's command and paths."


def _mounted(path: str) -> str:
    """Where WSL shows a drive unless told otherwise."""
    drive = _ON_DRIVE.match(path)
    return f"/mnt/{drive[1].lower()}/" + path[drive.end() :].replace("\\", "/") if drive else path


def _started_from_wsl(launch: Launch) -> Launch:
    """It stays a Windows program, so its arguments stay too. It gets only the variables that WSLENV names."""
    program, *arguments = launch.argv
    if program.lower().endswith(_BATCH):
        start = ["cmd.exe", "/c", program]
    else:
        start = [_mounted(program) + ("" if _is_exe(program) else ".exe")]
    shared = {"WSLENV": ":".join(name for name in launch.env if name != "PATH")} if launch.env else {}
    return launch._replace(argv=[*start, *arguments], env=shared | launch.env)
