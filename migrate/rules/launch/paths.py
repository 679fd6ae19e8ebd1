"""Paths, which Claude Code resolves from wherever it was started."""

import re
from collections.abc import Iterator
from functools import lru_cache, partial

from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.path_candidates import PathCandidate, path_candidates
from migrate.command.paths import directory_pattern, join_path, map_texts, relative_paths, replace_paths
from migrate.model.edit import Set
from migrate.model.finding import Fix, Problem, fix, label
from migrate.model.node import KeyPath
from migrate.model.server import Server
from migrate.model.text import listed
from migrate.model.windows import is_windows_path
from migrate.rules.context import Context
from migrate.rules.launch.anchoring import (
    can_wrap,
    field_of,
    home_variable,
    relaunch,
)
from migrate.rules.launch.roots import finds_root_at_launch
from migrate.rules.launch.words import proven_at_home, proven_paths

_HOME = re.compile(r"~(?=[/\\]|$)")
PORTABLE = "`--paths portable` makes it work from any directory."
RESOLVES = "Claude Code resolves {} from wherever it was started."
_TAKE_URLS = ("--import", "loader")


@lru_cache(maxsize=1)  # The rules ask about one server after another, and a server never changes.
def launch_of(server: Server) -> Launch | None:
    """None until the command is well formed."""
    usable = server.argv and server.argv[0] and isinstance(server.entry.get("env", {}), dict)
    return unwrapped(server.entry) if usable else None


def with_home(path: str, server: Server, context: Context) -> str:
    return home_variable(server, context) + path[1:] if _HOME.match(path) else path


def quoted(paths: list[str]) -> str:
    return listed([f"`{path}`" for path in dict.fromkeys(paths)])


def home_path(server: Server, context: Context) -> Iterator[Problem]:
    if not (launch := launch_of(server)) or not any("~" in text for _, text in server.texts):
        return
    found = [slot for slot in path_candidates(launch) if slot.is_at_home]
    variable, message = home_variable(server, context), "Claude Code does not expand `~`."
    proven = proven_at_home(launch, found, context)
    if group := proven or found:  # The guesses have their turn once the others are fixed.
        is_proven = bool(proven)
        changed = replace_paths(launch, group, lambda path: variable + path[1:])
        fixed = relaunch(server, changed, context, safe=is_proven)
        remedy = f"Use `{variable}`." if is_proven else f"If it means your home directory, use `{variable}`."
        is_error = is_proven and not all(slot.expands_home for slot in group)
        yield Problem(field_of(group[0], launch, server), message, remedy, fixed, "error" if is_error else "warning")


def machine_path(server: Server, context: Context) -> Iterator[Problem]:
    if context.floating or context.host == "plugin" or len(context.root) < 2:
        return
    asked = context.paths == "portable" or (context.policy.spells_paths and context.paths == "relative")
    if not (asked or context.committed) or not (launch := launch_of(server)):
        return
    places = {context.root: ROOT} | (
        {context.home: home_variable(server, context)} if asked and len(context.home) > 1 else {}
    )
    found = [
        field
        for field, text in server.texts
        for place in places
        if (context.on_windows or place in text) and directory_pattern(place).search(text)
    ]
    if not found:
        return
    for place, variable in places.items():
        launch = map_texts(launch, lambda text: directory_pattern(place).sub(variable, text))  # noqa: B023
    message = f"`{label(found[0])}` spells out a path of this machine, so it fails in anyone else's clone."
    if asked:
        yield Problem(found[0], message, "Write it from the root.", relaunch(server, launch, context), "warning")
    else:
        yield Problem(found[0], message, "Run `migrate fix --paths portable --write`.", severity="warning")


def workspace_variable(server: Server, context: Context) -> Iterator[Problem]:
    fields = [(field, text) for field, text in server.texts if ROOT in text and field[0] not in ("cwd", "envFile")]
    if not fields:
        return
    field, message = fields[0][0], "Claude Code has no variable for the project root."
    written_out = context.paths == "absolute" and not context.floating and context.host != "plugin"
    if launch := launch_of(server):
        if server.entry.get("cwd") and not written_out:
            # A relative root would depend on a `cwd` that was not carried over.
            if can_wrap(server, context):
                yield Problem(field, message, "It can be fixed once `cwd` is.", fatal=True)
            return
        wraps = finds_root_at_launch(context) and can_wrap(server, context)
        remedy = "Write the full path." if written_out else "Find it at launch." if wraps else "Write it from the root."
        yield Problem(field, message, remedy, relaunch(server, launch, context), fatal=True)
    elif written_out or context.host == "plugin":
        root = context.root if written_out else "${CLAUDE_PROJECT_DIR}"
        yield Problem(
            field, message, f"Write `{root}`.", fix(*(Set(at, text.replace(ROOT, root)) for at, text in fields))
        )
    else:
        remedy = "Use a ${VARIABLE} that holds it, or `--paths absolute` in one project."
        yield Problem(field, message, remedy, fatal=True)


def relative_path(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch or launch.rooted or server.entry.get("cwd"):
        return
    # The wrapper reads its own two paths from the launch directory, and the rest from its `cwd`.
    found = [] if launch.cwd else relative_paths(launch)
    own = [path for path in (launch.cwd, launch.env_file) if path and join_path(ROOT, path) != path]
    if not (context.policy.started_in_root or context.paths == "portable"):
        found = [slot for slot in found if slot.is_dotted or not slot.is_unlikely]
    if serves_any_project(context):
        found = [slot for slot in found if slot.text != "." and not slot.text.startswith("${CLAUDE_PROJECT_DIR")]
    if context.host == "plugin":
        # What the plugin lacks is the open project's, unless it is plainly a script that has yet to be built.
        missing = [slot for slot in found if not context.in_project(slot.text)]
        found = [slot for slot in found if context.in_project(slot.text)]
        unbuilt = [slot for slot in missing if slot.certain and "/" in slot.text]
        remedy = "If it is one of the plugin's files, start it with `${CLAUDE_PLUGIN_ROOT}/`."
        if found or own:
            fixed = relaunch(server, _based_on("${CLAUDE_PLUGIN_ROOT}", launch, found), context, safe=False)
            yield _unanchored(server, launch, own, found, remedy, fixed)
        elif unbuilt:
            yield _unanchored(server, launch, [], unbuilt, remedy)
    elif found or own:
        yield from _in_project(server, launch, own, found, context)


def serves_any_project(context: Context) -> bool:
    """Then a relative path may be how one says "in the open project"."""
    is_everywhere = context.floating or context.root == context.home
    return context.host == "plugin" or (is_everywhere and not context.policy.started_in_root)


def _in_project(
    server: Server, launch: Launch, own: list[str], found: list[PathCandidate], context: Context
) -> Iterator[Problem]:
    problem = partial(_unanchored, server, launch)
    if not context.dialect.starts_in_project or serves_any_project(context):
        yield problem(own, found, "Nothing says which directory it was meant for; write the full path.")
    elif finds_root_at_launch(context) and can_wrap(server, context):
        rooted = relaunch(server, launch._replace(rooted=True), context)
        yield problem(own, found, "Start the server in the project root.", rooted)
    elif context.paths == "absolute" and not context.floating:
        if is_windows_path(context.root):  # Node takes a drive for a URL's scheme here.
            found = [slot._replace(doubted=True) if slot.name.endswith(_TAKE_URLS) else slot for slot in found]
        proven = proven_paths(launch, found, context)
        if proven or own:
            fixed = relaunch(server, _based_on(context.root, launch, proven), context)
            yield problem(own, proven, "Write the full path.", fixed)
        elif not context.policy.started_in_root:  # Otherwise `launch-directory` starts it there again.
            guess = relaunch(server, _based_on(context.root, launch, found), context, safe=False)
            yield problem(own, found, f"That it is a path from the root is a guess; {PORTABLE}", guess)
    elif can_wrap(server, context):
        yield problem(own, found, PORTABLE)
    else:
        other = "`--paths absolute`"
        if context.launcher and context.host == "project":
            other = "`--paths portable --launcher file`"
        yield problem(own, found, f"Start Claude Code in the root, or use {other}.")


def _unanchored(
    server: Server, launch: Launch, own: list[str], found: list[PathCandidate], remedy: str, fixed: Fix | None = None
) -> Problem:
    field: KeyPath = field_of(found[0], launch, server) if found else ("args",)
    return Problem(field, RESOLVES.format(quoted([*own, *(slot.text for slot in found)])), remedy, fixed, "warning")


def _based_on(base: str, launch: Launch, found: list[PathCandidate]) -> Launch:
    cwd, env_file = (path and join_path(base, path) for path in (launch.cwd, launch.env_file))
    return replace_paths(launch, found, lambda path: join_path(base, path))._replace(cwd=cwd, env_file=env_file)
