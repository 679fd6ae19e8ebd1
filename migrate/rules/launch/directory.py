"""The directory that a server starts in, and `cwd` and `envFile`, which Claude Code ignores without a word."""

from collections.abc import Iterator

from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.launcher.wrappers import find_wrapper
from migrate.command.path_candidates import path_candidates
from migrate.command.paths import (
    directory_pattern,
    join_path,
    relative_paths,
    replace_paths,
    runner_directory,
    with_uv_directory,
)
from migrate.model.edit import Remove
from migrate.model.finding import Fix, Problem
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.launch.evidence import possible_reliance, reliance, risk_of_moving
from migrate.rules.launch.paths import PORTABLE, RESOLVES, quoted, serves_any_project
from migrate.rules.launch.relaunch import (
    can_change_directory,
    can_use_project_launcher,
    can_wrap,
    finds_root_at_launch,
    home_variable,
    launch_of,
    relaunch,
)

_NO_WRAPPER = "A wrapper for Windows needs Node or Python."
_RELIES = "{} may depend on starting in the project root, and Claude Code starts a server wherever it runs itself."
_START_THERE = "Start the server in the project root."


def _launcher_or(otherwise: str, context: Context) -> str:
    if can_use_project_launcher(context):
        return "Use `--launcher file`"
    return otherwise


def _has_path(server: Server, key: str) -> bool:
    path = server.entry.get(key)
    return isinstance(path, str) and path != ""


def _anchored_path(server: Server, key: str, context: Context) -> str | None:
    """The path in a field, in full or from a variable. None if it is relative and nothing says to what."""
    path: str = server.entry[key].removeprefix("file://")
    if path[:2] in ("~", "~/", "~\\"):
        path = home_variable(server, context) + path[1:]
    if context.path_mode != "absolute" and not context.floating and len(context.root) > 1:
        path = directory_pattern(context.root).sub(ROOT, path)
    base = "${CLAUDE_PLUGIN_ROOT}" if context.scope == "plugin" else ROOT
    anchored = join_path(base, path)
    if anchored == path or context.dialect.starts_in_project:
        return anchored
    return None


def ignored_cwd(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch or not _has_path(server, "cwd"):
        return
    message = "Claude Code ignores `cwd`, and starts the server wherever it runs itself."
    cwd = _anchored_path(server, "cwd", context)
    if cwd is None:
        yield Problem(("cwd",), message, "Nothing says what this path is relative to; write it in full.")
        return
    repair = _start_in(cwd, server, launch, context)
    if not repair:
        way = _launcher_or("Start it from a .cmd script that runs `cd /d` first", context)
        remedy = f"{way}, or drop `cwd` if the server does not need it."
        problem = Problem(("cwd",), f"{message} {_NO_WRAPPER}", remedy)
        yield problem if _needs_directory(launch, cwd, context) else problem._replace(severity="warning")
        return
    remedy, fix = repair
    risk = None
    if not context.policy.worked_elsewhere:
        risk = risk_of_moving(launch, cwd, context)
    if risk:
        remedy = f"Remove `cwd`, or if it is right: {remedy[0].lower()}{remedy[1:]}"
        yield Problem(("cwd",), f"{message} {risk}", remedy, fix._replace(safe=False), "warning")
    else:
        yield Problem(("cwd",), message, remedy, fix)


def _start_in(cwd: str, server: Server, launch: Launch, context: Context) -> tuple[str, Fix] | None:
    """The best way to get the effect of `cwd`, as a remedy and its fix."""
    needs_root = ROOT in cwd and finds_root_at_launch(context) and can_wrap(server, context)
    through_uv = with_uv_directory(launch, cwd)
    if through_uv and not needs_root:
        return "Use uv's `--directory`.", relaunch(server, through_uv, context, Remove(("cwd",)))
    moved = launch._replace(cwd=cwd)
    if can_change_directory(server, moved, context):
        return "Start it through a wrapper that changes directory.", relaunch(server, moved, context, Remove(("cwd",)))
    proven = [path for path in relative_paths(launch) if path.is_proven]
    if proven and (context.path_mode == "absolute" or ROOT not in cwd):
        resolved = replace_paths(launch, proven, lambda path: join_path(cwd, path))
        return f"Resolve {quoted([path.text for path in proven])} from there.", relaunch(server, resolved, context)
    return None


def _needs_directory(launch: Launch, cwd: str, context: Context) -> bool:
    """False if the server still starts: `cwd` is the root, or only led to files that the command now names in full."""

    def plain(path: str) -> str:
        return path.replace(ROOT, context.root).replace("\\", "/").rstrip("/").lower() + "/"

    if plain(cwd) == plain(ROOT):
        return False
    programs = (path for path in path_candidates(launch) if isinstance(path.where, int) or path.certain)
    names_files = any(plain(path.text).startswith(plain(cwd)) for path in programs)
    return not names_files or bool(reliance(launch, context, thorough=True))


def ignored_env_file(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch:
        return
    if launch.env_file:
        yield from _overridden_variables(server, launch, context)
    if not _has_path(server, "envFile"):
        return
    field = ("envFile",)
    message = "Claude Code ignores `envFile`, so the server gets none of its variables."
    path = _anchored_path(server, "envFile", context)
    if not can_wrap(server, context):
        way = _launcher_or("Use the program's own option for an env file", context)
        yield Problem(field, f"{message} {_NO_WRAPPER}", f"{way}, or set the variables yourself.")
    elif path is None or launch.env_file:
        yield Problem(field, message, "Name one env file, by its full path.")
    else:
        moved = relaunch(server, launch._replace(env_file=path), context, Remove(field))
        yield Problem(field, message, "Start it through a wrapper that reads the file at each launch.", moved)


def _overridden_variables(server: Server, launch: Launch, context: Context) -> Iterator[Problem]:
    """A name that was added to `env` after the wrapper was written is not among those that win over the env file."""
    found = find_wrapper(server.argv)
    if not found:
        return
    added = server.env.keys() - found.kept
    if added and all(name.split() == [name] for name in added):
        message = f"The wrapper's list of names under `env` lacks {min(added)}, so the env file would override it."
        yield Problem(("env", min(added)), message, "Add it to the list.", relaunch(server, launch, context), "warning")


def launch_directory(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch or launch.rooted or launch.cwd or server.entry.get("cwd"):
        return
    if context.scope == "plugin":
        from migrate.rules.launch.plugin_project import plugin_project

        yield from plugin_project(server, launch, context)
    if not context.dialect.starts_in_project or serves_any_project(context):
        return
    was_in_root = context.policy.started_in_root and not context.floating
    reason = None
    if not runner_directory(launch):
        reason = reliance(launch, context)
    if not reason and was_in_root and context.path_mode != "relative":
        reason = possible_reliance(launch, context)
    if not reason:
        return
    field = next((field for field, text in server.texts if reason in text), ("command",))
    template = RESOLVES if reason.startswith(".") else _RELIES
    remedy, fix = _start_in_root(server, launch, context, was_in_root)
    yield Problem(field, template.format(f"`{reason}`"), remedy, fix, "warning")


def _start_in_root(server: Server, launch: Launch, context: Context, was_in_root: bool) -> tuple[str, Fix | None]:
    """The remedy for a server that relies on the project root, and its fix if the path mode has one."""
    if was_in_root and context.path_mode == "absolute":
        through_uv = with_uv_directory(launch, ROOT)
        if through_uv and not runner_directory(launch):
            return _START_THERE, relaunch(server, through_uv, context)
        moved = launch._replace(cwd=ROOT)
        if can_change_directory(server, moved, context):
            return _START_THERE, relaunch(server, moved, context)
    if not can_wrap(server, context):
        return "Start Claude Code in the root.", None
    if context.paths == "portable":
        return _START_THERE, relaunch(server, launch._replace(rooted=True), context)
    return PORTABLE, None
