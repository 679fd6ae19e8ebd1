"""What in a command depends on the directory that it starts in, and cannot be rewritten."""

import re
from collections.abc import Iterator

from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.parser import SOURCE_FILE, parse, without_version
from migrate.command.path_candidates import ANCHORED, PathCandidate, name_words, path_candidates
from migrate.command.paths import join_path, relative_paths, runner_directory, with_uv_directory
from migrate.model.finding import Problem
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.launch.anchoring import can_change_directory, can_wrap, relaunch
from migrate.rules.launch.paths import PORTABLE, RESOLVES, launch_of, serves_any_project
from migrate.secrets.names import is_secret_name

_RELIES = "{} may depend on starting in the project root, and Claude Code starts a server wherever it runs itself."
_START_THERE = "Start the server in the project root."
_BRINGS_ITS_OWN = ("--with", "--with-requirements", "--with-editable", "--no-project")
_FIRST_CD = re.compile(r"""\bcd (?P<relative>(?!-)[\w.][\w./-]*+(?!:)|(['"])\w[\w ./-]*+\2)?""")
# `./a` in a script, a URL or JSON, and the file in `sqlite:///notes.db`.
_INNER_PATH = re.compile(
    r"""(?:(?:^|[\s="']|:/+)(?=\.\.?/[\w.])|^sqlite[\w+]*:///|^file:)([\w.][\w./@-]*+)(?!:[/\\])"""
)
# A whole word, an item of a list or of JSON, a default, or an `@file`.
_PIECE = re.compile(r"""(?:^@?|[\s,="']|:-)([\w.*][\w./*-]*+)(?![:=@])""")
_PLACE_NAME = re.compile("PATHS?|FILES?|FOLDERS?|DIRS|OUT|OUTPUT|WORKSPACE|STORE|STORAGE|CACHE")


def reliance(launch: Launch, context: Context, thorough: bool = False) -> str | None:
    """What in the command, other than a plain path, depends on the directory. If `thorough`, also what only may."""
    command = parse(launch.argv)
    thorough = thorough or context.paths == "portable"
    is_careful = thorough or context.policy.started_in_root
    for step in command.steps:
        needs = step.runner.needs_project
        if step.values("project", "directory"):
            return None
        if needs == "yes" or (needs == "maybe" and is_careful and not step.given(*_BRINGS_ITS_OWN)):
            verb = launch.argv[step.verb.position] if step.verb != step.program and not command.container else ""
            return f"{step.name.rpartition(' ')[0] or step.name} {verb}".strip()
    if command.runs_elsewhere:
        return None
    if command.kind == "module" and command.target and command.step("python") and "PYTHONPATH" not in launch.env:
        module = command.target.text.partition(".")[0]
        if thorough or (module.isidentifier() and context.in_project(module)):
            return f"python -m {module}"
    code = [launch.argv[position] for position in sorted(command.code)]
    if step_in := _FIRST_CD.search(" ".join(code)):
        return step_in[0] if step_in["relative"] else None
    if moved := next(
        (slot for slot in path_candidates(launch) if slot.moved and slot.certain and slot.is_relative), None
    ):
        return moved.text
    for word in " ".join(code).split():
        if SOURCE_FILE.search(word) and not ANCHORED.match(word) and context.in_project(word):
            return word
    inner = code + [text for text in launch.texts if re.match(r"(?!http).*:/|file:|(?:[\w-]+=)?\{", text)]
    inner.append(str(launch.env.get("NODE_OPTIONS", "")))
    path = next(filter(None, map(_INNER_PATH.search, inner)), None)
    return path[1] if path else None


def possible_reliance(launch: Launch, context: Context) -> str | None:
    """The first word that may be found from the directory, by the widest reading: to keep that harms no server."""
    if runner_directory(launch):  # What is read from there does not depend on where the command starts.
        return next((slot.text for slot in relative_paths(launch)), None)
    command = parse(launch.argv)
    if (command.code or command.inner) and not command.runs_elsewhere:  # We cannot see what it opens.
        return command.programs[-1].text
    target = without_version(command.target.text) if command.target else ""
    if command.kind == "module" and context.in_project(target.partition(".")[0]):
        return target
    installed = (f"node_modules/{target}/package.json", f"node_modules/.bin/{target}")
    if command.kind == "package" and any(map(context.in_project, installed)):
        return target
    return next((slot.text for slot in path_candidates(launch) if _may_be_path(slot, context)), None)


def _may_be_path(slot: PathCandidate, context: Context) -> bool:
    if slot.is_relative:
        return True
    if is_secret_name(slot.name) or re.match(r"[/\\~%]|[A-Za-z]:|\$\{?\w+[}/]|\w+://", slot.text):
        return False
    is_hinted = "/" in slot.text or _PLACE_NAME.fullmatch(name_words(slot.name)[-1])
    if is_hinted and slot.is_plain and not slot.is_named_as_no_path:
        return True
    for piece in _PIECE.findall(slot.text):
        as_word = slot._replace(text=piece.replace("*", "x"), certain=False)
        if as_word.is_relative or (piece.strip(".") and context.in_project(piece.partition("/")[0])):
            return True
    return False


def launch_directory(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch or launch.rooted or launch.cwd or server.entry.get("cwd"):
        return
    if not context.dialect.starts_in_project or serves_any_project(context):
        return
    was_in_root = context.policy.started_in_root and not context.floating
    reason = None if runner_directory(launch) else reliance(launch, context)
    if not reason and was_in_root and context.paths != "relative":
        reason = possible_reliance(launch, context)
    if not reason:
        return
    field = next((field for field, text in server.texts if reason in text), ("command",))
    message = (RESOLVES if reason.startswith(".") else _RELIES).format(f"`{reason}`")
    if was_in_root and context.paths == "absolute" and (in_root := _started_in_root(server, launch, context)):
        yield Problem(field, message, _START_THERE, relaunch(server, in_root, context), "warning")
    elif not can_wrap(server, context):
        yield Problem(field, message, "Start Claude Code in the root.", severity="warning")
    elif context.paths == "portable":
        yield Problem(field, message, _START_THERE, relaunch(server, launch._replace(rooted=True), context), "warning")
    else:
        yield Problem(field, message, PORTABLE, severity="warning")


def _started_in_root(server: Server, launch: Launch, context: Context) -> Launch | None:
    """None where no wrapper can be written."""
    if not runner_directory(launch) and (through_uv := with_uv_directory(launch, ROOT)):
        return through_uv
    wrapped = launch._replace(cwd=ROOT)
    return wrapped if can_change_directory(server, wrapped, context) else None


def risk_of_moving(launch: Launch, cwd: str, context: Context) -> str | None:
    """Why changing to `cwd` may stop a server that starts today, just because `cwd` is ignored."""
    for variable, place in ((ROOT, "."), ("${CLAUDE_PLUGIN_ROOT}", "."), ("${HOME}", context.home)):
        cwd = cwd.replace(variable, place)
    if cwd in (".", context.root, "${CLAUDE_PROJECT_DIR}"):
        return None
    command, paths = parse(launch.argv), relative_paths(launch)
    needed = [slot.text for slot in path_candidates(launch) if slot.is_relative]  # A task's arguments too.
    if command.kind == "module" and command.target:
        needed.append(command.target.text.partition(".")[0])
    for path in needed if context.host != "plugin" else ():
        if context.in_project(path) and not context.in_project(join_path(cwd, path)):
            return f"`{path}` is found from the project root, and not from there."
    started = {word.position for word in command.programs}
    if command.target and SOURCE_FILE.search(command.target.text):
        started.add(command.target.position)
    if any(slot.where in started and slot.is_proven and not context.in_project(slot.text) for slot in paths):
        return None  # It cannot start as it is.
    if not context.in_project(cwd):
        return "The directory depends on a variable." if "${" in cwd else "No such directory is found here."
    moves = any(join_path(ROOT, word.text) != word.text for word in command.directories)
    moves |= any(command.options("member", "members"))
    if moves or command.unknown or command.boundary == "code":
        return "The command may rely on where it starts now."
    return None
