"""What works on Windows and not elsewhere, or the other way round."""

from collections.abc import Iterator

from migrate.command.launcher.launch import HOME, WINDOWS_HOME, Launch
from migrate.command.launcher.shell import SHELL
from migrate.command.launcher.wrappers import find_wrapper
from migrate.command.parser import command_of, parse, program_name
from migrate.command.path_candidates import path_candidates
from migrate.command.paths import map_places, map_texts, replace_paths
from migrate.model.edit import Set
from migrate.model.finding import Problem, Severity
from migrate.model.node import KeyPath
from migrate.model.patterns import lazy
from migrate.model.server import Server
from migrate.model.windows import is_windows_command, is_windows_path
from migrate.rules.context import Context
from migrate.rules.entry.texts import outside_code
from migrate.rules.launch.relaunch import field_of, for_windows, launch_of, relaunch, wrapper_for

_COMMAND: KeyPath = ("command",)
_WHERE_UNSET = {HOME: "on Windows, outside Git Bash", WINDOWS_HOME: "outside Windows"}
_ON_DRIVE = lazy(r"([A-Za-z]):[\\/]+")


def unportable_home(server: Server, context: Context) -> Iterator[Problem]:
    is_shared = context.scope == "project" and context.paths == "portable"
    launch = launch_of(server)
    if not launch or not (is_shared or context.on_windows):
        return
    names = [HOME]
    if is_shared and for_windows(server, context):  # In a shared file either name fails somebody.
        names.append(WINDOWS_HOME)
    # A script's own shell expands what Claude Code leaves.
    uses = [(field, name) for field, text in outside_code(server) for name in names if name in text]
    if not uses:
        return
    field, name = uses[0]
    message = f"`{name}` stays as text {_WHERE_UNSET[name]}."
    if is_shared and wrapper_for(server, context) not in (None, SHELL):
        remedy = "Let the launcher fill in the home folder."
        yield Problem(field, message, remedy, relaunch(server, launch, context), "warning")
    elif not is_shared and not context.is_committed():
        own = map_texts(launch, lambda text: text.replace(HOME, WINDOWS_HOME))
        yield Problem(field, message, f"Use `{WINDOWS_HOME}`.", relaunch(server, own, context), "warning")
    elif context.launcher:
        remedy = "For a file that works on every system, use `--paths portable --launcher file`."
        yield Problem(field, message, remedy, severity="warning")


def plugin_shell(server: Server, context: Context) -> Iterator[Problem]:
    if context.scope != "plugin" or server.written.get("command") != server.entry.get("command"):
        return
    command = command_of(server)
    has_sh_wrapper = command.start and program_name(server.argv[0]) == "sh"
    if has_sh_wrapper or (command.step("sh") and not command.step("cmd")):
        message = "This server starts through a POSIX shell, so it fails for the plugin's users on Windows."
        remedy = "To support them, start a program that every system has, such as `node` with a script."
        yield Problem(_COMMAND, message, remedy, severity="warning")


def windows_entry(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch or context.on_windows or not context.policy.worked_elsewhere:
        return
    if _is_foreign(launch.argv[0], server, context):
        yield _windows_command(server, launch, context)
    else:
        yield from _windows_paths(server, launch, context)


def _windows_command(server: Server, launch: Launch, context: Context) -> Problem:
    message = f"`{launch.argv[0]}` is a Windows command, so this server cannot start here."
    problem = Problem(_COMMAND, message, _remedy(launch), severity=_cannot_start(context))
    if not context.under_wsl:
        return problem
    inside = _started_from_wsl(launch)
    form = _mounted(launch.argv[0])
    if programs := parse(inside.argv).programs:
        form = " ".join(inside.argv[: programs[-1].position + 1])
    return _under_wsl(problem, form, server, inside, context)


def _windows_paths(server: Server, launch: Launch, context: Context) -> Iterator[Problem]:
    program = launch.argv[0]
    paths = [path for path in path_candidates(launch) if is_windows_path(path.text)]
    if _is_exe(program) and (context.under_wsl or program.startswith("/")):  # A Windows program takes such paths.
        paths = []
    places = [launch.cwd or "", launch.env_file or "", *_place_fields(server).values()]
    places = list(filter(is_windows_path, places))
    if places:
        field, text = _COMMAND, places[0]
    elif paths:
        field, text = field_of(paths[0], launch, server), paths[0].text
    else:
        return
    if places or any(path.certain for path in paths):
        effect, severity = "cannot start here", _cannot_start(context)
    else:
        effect, severity = "will not find it here", "warning"
    message = f"`{text}` is a Windows path, so this server {effect}."
    problem = Problem(field, message, _remedy(launch), severity=severity)
    if context.under_wsl:
        problem = _under_wsl(problem, _mounted(text), server, replace_paths(launch, paths, _mounted), context)
    yield problem


def _cannot_start(context: Context) -> Severity:
    """A project's file may be meant for teammates on Windows."""
    return "warning" if context.scope == "project" else "error"


def _place_fields(server: Server) -> dict[str, str]:
    return {key: server.entry[key] for key in ("cwd", "envFile") if isinstance(server.entry.get(key), str)}


def _under_wsl(problem: Problem, form: str, server: Server, launch: Launch, context: Context) -> Problem:
    edits = [Set((key,), _mounted(path)) for key, path in _place_fields(server).items()]
    guess = relaunch(server, map_places(launch, _mounted), context, *edits, safe=False)
    return problem._replace(remedy=f"Under WSL use `{form}`.", fix=guess)


def _is_foreign(program: str, server: Server, context: Context) -> bool:
    """WSL runs an .exe that it can find, and the Python wrapper tries the name without it."""
    found = find_wrapper(server.argv)
    runs_exe = context.under_wsl or (found and found.wrapper.language == "python")
    return is_windows_path(program) or (is_windows_command(program) and not (runs_exe and _is_exe(program)))


def _is_exe(program: str) -> bool:
    return program.lower().endswith(".exe")


def _remedy(launch: Launch) -> str:
    command = parse(launch.argv)
    if command.step("cmd") and len(command.programs) > 1:
        inner = command.programs[1].text
        if inner != launch.argv[0] and inner.lower() == program_name(inner):
            return f"Convert it on Windows, or run `{inner}` without `cmd /c`, which works on every system."
    return "Convert it on Windows, or write this system's command and paths."


def _mounted(path: str) -> str:
    """Where WSL shows a drive unless told otherwise."""
    drive = _ON_DRIVE.match(path)
    if not drive:
        return path
    return f"/mnt/{drive[1].lower()}/" + path[drive.end() :].replace("\\", "/")


def _started_from_wsl(launch: Launch) -> Launch:
    """The server stays a Windows program, so its arguments stay too. It gets only the variables that WSLENV names."""
    program, *arguments = launch.argv
    if program.lower().endswith((".cmd", ".bat")):
        start = ["cmd.exe", "/c", program]
    elif _is_exe(program):
        start = [_mounted(program)]
    else:
        start = [f"{_mounted(program)}.exe"]
    env = launch.env
    if env:
        env = {"WSLENV": ":".join(name for name in env if name != "PATH")} | env
    return launch._replace(argv=[*start, *arguments], env=env)
