"""What in a command depends on the directory that it starts in, other than a plain path."""

import re
from collections.abc import Iterator

from migrate.command.launcher.launch import ROOT, Launch
from migrate.command.parser import SOURCE_FILE, parse, without_version
from migrate.command.paths import joined, own_directory, relative_paths, slots, with_uv_directory
from migrate.model.finding import Problem
from migrate.model.server import Server
from migrate.rules.context import Context
from migrate.rules.launch.anchoring import can_change_directory, can_wrap, relaunch
from migrate.rules.launch.paths import PORTABLE, RESOLVES, launch_of, serves_any_project
from migrate.rules.launch.words import possible_path

_RELIES = "{} may rely on starting in the project root, and Claude Code starts it wherever it runs itself."
_MAY_BE_A_PATH = "{} may be a path from the project root, and Claude Code starts a server wherever it runs itself."
_START_THERE = "Start the server in the project root."
_BRINGS_ITS_OWN = ("--with", "--with-requirements", "--with-editable", "--no-project")
_FIRST_CD = re.compile(r"""\bcd (?P<relative>(?!-)[\w.][\w./-]*+(?!:)|(['"])\w[\w ./-]*+\2)?""")
_ASKS_FOR_DIRECTORY = re.compile(r"\$PWD\b|\$\(pwd\)|\b(?:process\.|os\.get)cwd\(\)")
_INNER_PATH = re.compile(r"(?:^|[\s=\"']|:/+)(\.\.?/[\w.][\w./@-]*)")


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
    target = command.target.text if command.target else ""
    if command.kind == "module" and command.step("python", "uv") and (is_careful or "PYTHONPATH" not in launch.env):
        module = target.partition(".")[0]
        is_unknown = thorough and "PYTHONPATH" not in launch.env
        if is_unknown or (module.isidentifier() and context.in_project(module)):
            return f"python -m {module}"
    if command.kind == "package" and is_careful and _is_installed_in_project(target, context):
        return target
    code = [launch.argv[position] for position in sorted(command.code)]
    if step_in := _FIRST_CD.search(" ".join(code)):
        return step_in[0] if step_in["relative"] else None
    if is_careful and (asks := _ASKS_FOR_DIRECTORY.search(" ".join(code))):
        return asks[0]
    if moved := next((slot for slot in slots(launch) if slot.moved and slot.certain and slot.is_relative), None):
        return moved.text
    inner = code + [text for text in launch.texts if ":/" in text and not text.startswith("http")]
    inner.append(str(launch.env.get("NODE_OPTIONS", "")))
    path = next(filter(None, map(_INNER_PATH.search, inner)), None)
    return path[1] if path else None


def _is_installed_in_project(package: str, context: Context) -> bool:
    name = without_version(package)
    return context.in_project(f"node_modules/{name}/package.json") or context.in_project(f"node_modules/.bin/{name}")


def launch_directory(server: Server, context: Context) -> Iterator[Problem]:
    launch = launch_of(server)
    if not launch or launch.rooted or launch.cwd or server.entry.get("cwd"):
        return
    if not context.dialect.starts_in_project or serves_any_project(context):
        return
    is_portable = context.paths == "portable"
    keeps_directory = context.policy.started_in_root and context.paths == "absolute" and not context.floating
    if not own_directory(launch) and (reason := reliance(launch, context)):
        template = RESOLVES if reason.startswith(".") else _RELIES
    elif (keeps_directory or (is_portable and not context.floating)) and (reason := possible_path(launch, context)):
        template = _MAY_BE_A_PATH
    else:
        return
    field = next((field for field, text in server.texts if reason in text), ("command",))
    message = template.format(f"`{reason}`")
    if keeps_directory and (in_root := _started_in_root(server, launch, context)):
        yield Problem(field, message, _START_THERE, relaunch(server, in_root, context), "warning")
    elif not can_wrap(server, context):
        yield Problem(field, message, "Start Claude Code in the root.", severity="warning")
    elif is_portable:
        yield Problem(field, message, _START_THERE, relaunch(server, launch._replace(rooted=True), context), "warning")
    else:
        yield Problem(field, message, PORTABLE, severity="warning")


def _started_in_root(server: Server, launch: Launch, context: Context) -> Launch | None:
    """None where no wrapper can be written."""
    if not own_directory(launch) and (through_uv := with_uv_directory(launch, ROOT)):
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
    needed = [slot.text for slot in slots(launch) if slot.is_relative]  # A task's arguments too.
    if command.kind == "module" and command.target:
        needed.append(command.target.text.partition(".")[0])
    for path in needed if context.host != "plugin" else ():
        if context.in_project(path) and not context.in_project(joined(cwd, path)):
            return f"`{path}` is found from the project root, and not from there."
    started = {word.position for word in command.programs}
    if command.target and SOURCE_FILE.search(command.target.text):
        started.add(command.target.position)
    if any(slot.where in started and slot.is_proven and not context.in_project(slot.text) for slot in paths):
        return None  # It cannot start as it is.
    if not context.in_project(cwd):
        return "The directory depends on a variable." if "${" in cwd else "No such directory is found here."
    moves = any(joined(ROOT, word.text) != word.text for word in command.directories)
    moves |= any(command.options("member", "members"))
    if moves or command.unknown or command.boundary == "code":
        return "The command may rely on where it starts now."
    return None
