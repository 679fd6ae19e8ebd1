"""`cwd` and `envFile`, which Claude Code ignores without a word."""

from collections.abc import Iterator

from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.launcher.wrappers import find_wrapper
from migrate.command.path_candidates import path_candidates
from migrate.command.paths import directory_pattern, join_path, relative_paths, replace_paths, with_uv_directory
from migrate.model.edit import Edit, Remove
from migrate.model.finding import Problem, Severity
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.launch.anchoring import can_change_directory, can_wrap, relaunch
from migrate.rules.launch.directory import reliance, risk_of_moving
from migrate.rules.launch.paths import launch_of, quoted, with_home
from migrate.rules.launch.roots import finds_root_at_launch

_NO_WRAPPER = "A wrapper for Windows needs Node or Python."


def _file_or(context: Context, otherwise: str) -> str:
    """Only a project's launcher can be started by git."""
    return "Use `--launcher file`" if context.launcher and context.host == "project" else otherwise


def _place(server: Server, key: str, context: Context) -> str | None:
    """The path in a field, anchored. None if it is relative and nothing says to what."""
    path = with_home(server.entry[key].removeprefix("file://"), server, context)
    if context.paths != "absolute" and not context.floating and len(context.root) > 1:
        path = directory_pattern(context.root).sub(ROOT, path)
    place = join_path("${CLAUDE_PLUGIN_ROOT}" if context.host == "plugin" else ROOT, path)
    return place if place == path or context.dialect.starts_in_project else None


def ignored_cwd(server: Server, context: Context) -> Iterator[Problem]:
    if not isinstance(server.entry.get("cwd"), str) or not server.entry["cwd"] or not (launch := launch_of(server)):
        return
    field, message = ("cwd",), "Claude Code ignores `cwd`, and starts the server wherever it runs itself."
    if (cwd := _place(server, "cwd", context)) is None:
        yield Problem(field, message, "Nothing says what this path is relative to; write it in full.")
        return
    paths = relative_paths(launch)
    doubt = None if context.policy.worked_elsewhere else risk_of_moving(launch, cwd, context)

    def problem(remedy: str, changed: Launch, *also: Edit) -> Problem:
        fixed = relaunch(server, changed, context, *also, safe=not doubt)
        if doubt:
            guess = f"Remove `cwd`, or if it is right: {remedy[0].lower()}{remedy[1:]}"
            return Problem(field, f"{message} {doubt}", guess, fixed, "warning")
        return Problem(field, message, remedy, fixed)

    needs_root = ROOT in cwd and finds_root_at_launch(context) and can_wrap(server, context)
    if not needs_root and (through_uv := with_uv_directory(launch, cwd)):
        yield problem("Use uv's `--directory`.", through_uv, Remove(field))
    elif can_change_directory(server, launch._replace(cwd=cwd), context):
        yield problem("Start it through a wrapper that changes directory.", launch._replace(cwd=cwd), Remove(field))
    elif (proven := [slot for slot in paths if slot.is_proven]) and (context.paths == "absolute" or ROOT not in cwd):
        resolved = replace_paths(launch, proven, lambda path: join_path(cwd, path))
        yield problem(f"Resolve {quoted([slot.text for slot in proven])} from there.", resolved)
    else:
        way = _file_or(context, "Start it from a .cmd script that runs `cd /d` first")
        remedy = f"{way}, or drop `cwd` if the server does not need it."
        severity: Severity = "error" if _needs_directory(launch, cwd, context) else "warning"
        yield Problem(field, f"{message} {_NO_WRAPPER}", remedy, severity=severity)


def _needs_directory(launch: Launch, cwd: str, context: Context) -> bool:
    """False if it still starts: `cwd` is the root, or only led to files that the command now names in full."""

    def plain(path: str) -> str:
        return path.replace(ROOT, context.root).replace("\\", "/").rstrip("/").lower() + "/"

    if plain(cwd) == plain(ROOT):
        return False
    programs = (slot for slot in path_candidates(launch) if isinstance(slot.where, int) or slot.certain)
    names_files = any(plain(slot.text).startswith(plain(cwd)) for slot in programs)
    return not names_files or bool(reliance(launch, context, thorough=True))


def ignored_env_file(server: Server, context: Context) -> Iterator[Problem]:
    if not (launch := launch_of(server)):
        return
    if (
        launch.env_file
        and (found := find_wrapper(server.argv))
        and (late := server.entry.get("env", {}).keys() - found.kept)
    ):
        message = f"The wrapper's list of names under `env` lacks {min(late)}, so the env file would override it."
        if all(name.split() == [name] for name in late):
            yield Problem(
                ("env", min(late)), message, "Add it to the list.", relaunch(server, launch, context), "warning"
            )
    if not isinstance(server.entry.get("envFile"), str) or not server.entry["envFile"]:
        return
    field, message = ("envFile",), "Claude Code ignores `envFile`, so the server gets none of its variables."
    if not can_wrap(server, context):
        way = _file_or(context, "Use the program's own option for an env file")
        remedy = f"{way}, or set the variables yourself."
        yield Problem(field, f"{message} {_NO_WRAPPER}", remedy)
    elif (path := _place(server, "envFile", context)) is None or launch.env_file:
        yield Problem(field, message, "Name one env file, by its full path.")
    else:
        moved = relaunch(server, launch._replace(env_file=path), context, Remove(field))
        yield Problem(field, message, "Start it through a wrapper that reads the file at each launch.", moved)
