"""Paths, which Claude Code resolves from wherever it was started."""

from collections.abc import Iterator
from functools import partial

from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.path_candidates import PathCandidate, path_candidates
from migrate.command.paths import directory_pattern, join_path, map_places, map_texts, relative_paths, replace_paths
from migrate.model.edit import Set
from migrate.model.finding import Fix, Problem, fix, label
from migrate.model.node import KeyPath
from migrate.model.server import Server
from migrate.model.text import listed
from migrate.rules.context import Context
from migrate.rules.launch.evidence import is_from_directory, proven_at_home, proven_paths
from migrate.rules.launch.relaunch import (
    can_use_project_launcher,
    can_wrap,
    field_of,
    finds_root_at_launch,
    home_variable,
    launch_of,
    relaunch,
    writes_root_out,
    written_root,
)

PORTABLE = "`--paths portable` makes it work from any directory."
RESOLVES = "Claude Code resolves {} from wherever it was started."
_TAKE_URLS = ("--import", "loader")


def quoted(paths: list[str]) -> str:
    return listed([f"`{path}`" for path in dict.fromkeys(paths)])


def serves_any_project(context: Context) -> bool:
    """Whether a relative path may be how the entry says "in the open project"."""
    is_everywhere = context.floating or context.root == context.home
    return context.scope == "plugin" or (is_everywhere and not context.policy.started_in_root)


def home_path(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch or not any("~" in text for _, text in server.texts):
        return
    paths = [path for path in path_candidates(launch) if path.is_at_home]
    if not paths:
        return
    proven = proven_at_home(launch, paths, context)
    paths = proven or paths  # The guesses have their turn once the others are fixed.
    home = home_variable(server, context)
    expanded = relaunch(server, replace_paths(launch, paths, lambda path: home + path[1:]), context, safe=bool(proven))
    remedy = f"Use `{home}`." if proven else f"If it means your home directory, use `{home}`."
    problem = Problem(field_of(paths[0], launch, server), "Claude Code does not expand `~`.", remedy, expanded)
    if all(path.expands_home for path in proven):
        problem = problem._replace(severity="warning")
    yield problem


def machine_path(server: Server, context: Context) -> Iterator[Problem]:
    if context.floating or context.scope == "plugin" or len(context.root) < 2:
        return
    is_asked = context.paths == "portable" or (context.policy.spells_paths and context.path_mode == "relative")
    launch = launch_of(server)
    if not launch:
        return
    variables = {context.root: ROOT}
    if is_asked and len(context.home) > 1:
        variables[context.home] = home_variable(server, context)
    field = _first_field_with(list(variables), server, context)
    if not field or not (is_asked or context.is_committed()):
        return
    message = f"`{label(field)}` spells out a path of this machine, so it fails in anyone else's clone."
    if not is_asked:
        yield Problem(field, message, "Run `migrate fix --paths portable --write`.", severity="warning")
        return
    for directory, variable in variables.items():
        launch = map_texts(launch, partial(directory_pattern(directory).sub, variable))
    yield Problem(field, message, "Write it from the root.", relaunch(server, launch, context), "warning")


def _first_field_with(directories: list[str], server: Server, context: Context) -> KeyPath | None:
    has_many_spellings = context.on_windows
    for field, text in server.texts:
        for directory in directories:
            if (has_many_spellings or directory in text) and directory_pattern(directory).search(text):
                return field
    return None


def workspace_variable(server: Server, context: Context) -> Iterator[Problem]:
    texts = {field: text for field, text in server.texts if ROOT in text and field[0] not in ("cwd", "envFile")}
    if not texts:
        return
    problem = partial(Problem, next(iter(texts)), "Claude Code has no variable for the project root.")
    launch = launch_of(server)
    if not launch:
        if root := written_root(context):
            written = fix(*(Set(field, text.replace(ROOT, root)) for field, text in texts.items()))
            yield problem(f"Write `{root}`.", written)
        else:
            yield problem("Use a ${VARIABLE} that holds it, or `--paths absolute` in one project.", fatal=True)
    elif writes_root_out(context):
        yield problem("Write the full path.", relaunch(server, launch, context), fatal=True)
    elif server.entry.get("cwd"):  # A relative root would depend on a `cwd` that was not carried over.
        if can_wrap(server, context):
            yield problem("It can be fixed once `cwd` is.", fatal=True)
    elif finds_root_at_launch(context) and can_wrap(server, context):
        yield problem("Find it at launch.", relaunch(server, launch, context), fatal=True)
    else:
        yield problem("Write it from the root.", relaunch(server, launch, context), fatal=True)


def relative_path(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch or launch.rooted or server.entry.get("cwd"):
        return
    paths = _reported_paths(launch, context)
    if not paths and not _wrapper_paths(launch):
        return
    if context.scope == "plugin":
        yield from _in_plugin(server, launch, paths, context)
    else:
        yield from _in_project(server, launch, paths, context)


def _wrapper_paths(launch: Launch) -> list[str]:
    """A wrapper reads its own two paths from the directory that Claude Code starts it in."""
    return [path for path in (launch.cwd, launch.env_file) if path and is_from_directory(path)]


def _reported_paths(launch: Launch, context: Context) -> list[PathCandidate]:
    if launch.cwd:  # The command's paths are read from there.
        return []
    paths = relative_paths(launch)
    if not context.policy.started_in_root and context.paths != "portable":
        paths = [path for path in paths if path.is_dotted or not path.is_unlikely]
    if serves_any_project(context):
        paths = [path for path in paths if path.text != "." and not path.text.startswith("${CLAUDE_PROJECT_DIR")]
    return paths


def _in_plugin(server: Server, launch: Launch, paths: list[PathCandidate], context: Context) -> Iterator[Problem]:
    """What the plugin lacks is the open project's, unless it is plainly a script that has yet to be built."""
    present = [path for path in paths if context.in_project(path.text)]
    unbuilt = [path for path in paths if path.certain and "/" in path.text]
    remedy = "If it is one of the plugin's files, start it with `${CLAUDE_PLUGIN_ROOT}/`."
    if present or _wrapper_paths(launch):
        guess = relaunch(server, _based_on("${CLAUDE_PLUGIN_ROOT}", launch, present), context, safe=False)
        yield _unanchored(server, launch, present, remedy, guess)
    elif unbuilt:
        yield _unanchored(server, launch, unbuilt, remedy)


def _in_project(server: Server, launch: Launch, paths: list[PathCandidate], context: Context) -> Iterator[Problem]:
    problem = partial(_unanchored, server, launch, paths)
    if not context.dialect.starts_in_project or serves_any_project(context):
        yield problem("Nothing says which directory it was meant for; write the full path.")
    elif writes_root_out(context):
        yield from _in_full(server, launch, paths, context)
    elif not can_wrap(server, context):
        flags = "--paths portable --launcher file" if can_use_project_launcher(context) else "--paths absolute"
        yield problem(f"Start Claude Code in the root, or use `{flags}`.")
    elif finds_root_at_launch(context):
        yield problem("Start the server in the project root.", relaunch(server, launch._replace(rooted=True), context))
    else:
        yield problem(PORTABLE)


def _in_full(server: Server, launch: Launch, paths: list[PathCandidate], context: Context) -> Iterator[Problem]:
    if context.on_windows:  # Node takes a drive for a URL's scheme here.
        paths = [path._replace(doubted=path.doubted or path.name.endswith(_TAKE_URLS)) for path in paths]
    proven = proven_paths(launch, paths, context)
    if proven or _wrapper_paths(launch):
        in_full = relaunch(server, _based_on(context.root, launch, proven), context)
        yield _unanchored(server, launch, proven, "Write the full path.", in_full)
    elif not context.policy.started_in_root:  # Otherwise `launch-directory` starts it there again.
        guess = relaunch(server, _based_on(context.root, launch, paths), context, safe=False)
        yield _unanchored(server, launch, paths, f"That it is a path from the root is a guess; {PORTABLE}", guess)


def _unanchored(
    server: Server, launch: Launch, paths: list[PathCandidate], remedy: str, repair: Fix | None = None
) -> Problem:
    field = field_of(paths[0], launch, server) if paths else ("args",)
    texts = _wrapper_paths(launch) + [path.text for path in paths]
    return Problem(field, RESOLVES.format(quoted(texts)), remedy, repair, "warning")


def _based_on(base: str, launch: Launch, paths: list[PathCandidate]) -> Launch:
    from_base = partial(join_path, base)
    return map_places(replace_paths(launch, paths, from_base), from_base)
