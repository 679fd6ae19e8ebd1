"""A plugin that runs its own Python or Node project, which the runner looks for in the user's."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from migrate.command.launcher.launch import Launch
from migrate.command.model import Command
from migrate.command.parser import parse
from migrate.command.paths import with_uv_directory
from migrate.model.finding import Problem, Severity
from migrate.model.node import Entry, as_dict
from migrate.model.server import Server
from migrate.model.source import InputError
from migrate.rules.context import Context
from migrate.rules.launch.relaunch import relaunch
from migrate.syntax.files import read_source

_PLUGIN_ROOT = "${CLAUDE_PLUGIN_ROOT}"
_BRINGS_ITS_OWN = ("--no-project", "--with", "-w", "--with-editable", "--with-requirements")
_DIRECTORY_OPTIONS = {"uv": "--directory", "npm": "--prefix", "pnpm": "--dir", "yarn": "--cwd", "poetry": "--directory"}


def plugin_project(server: Server, launch: Launch, context: Context) -> Iterator[Problem]:
    command = parse(launch.argv)
    step = next((step for step in command.steps if step.runner.needs_project in ("yes", "maybe")), None)
    if not step or step.given(*_BRINGS_ITS_OWN) or any(command.options("project", "directory")):
        return
    if any(word.startswith("PYTHONPATH") for word in (*launch.env, *launch.argv)) and command.kind == "module":
        return
    severity = _severity(command, context)
    if not severity:
        return
    message = f"`{step.name}` looks for a project where Claude Code was started, and so does not find the plugin's."
    option = _DIRECTORY_OPTIONS.get(step.name.partition(" ")[0])
    remedy = f"Add `{option} {_PLUGIN_ROOT}`." if option else f"Start it in `{_PLUGIN_ROOT}`."
    moved = with_uv_directory(launch, _PLUGIN_ROOT)
    # The fix is unsafe, as the server then no longer starts in the user's project.
    fix = relaunch(server, moved, context, safe=False) if moved else None
    yield Problem(("command",), message, remedy, fix, severity)


def _severity(command: Command, context: Context) -> Severity | None:
    """An error if only the plugin's project has what is run, and a warning if it only has its dependencies."""
    import tomllib

    if not command.target:
        return None
    target = command.target.text
    root = Path(context.root)
    manifest: Entry = {}
    with suppress(InputError, ValueError, RecursionError):
        if command.kind == "task":
            manifest = as_dict(json.loads(read_source(root / "package.json").text))
        else:
            manifest = as_dict(tomllib.loads(read_source(root / "pyproject.toml").text).get("project"))
    if not manifest:
        return None
    if command.kind == "module":
        package = target.partition(".")[0]
        is_own = context.in_project(package) or context.in_project(f"src/{package}")
        return "error" if is_own else None
    if target in as_dict(manifest.get("scripts")):
        return "error"
    if manifest.get("dependencies") and any(_needs_dependencies(word, root) for word in command.argv):
        return "warning"
    return None


def _needs_dependencies(word: str, root: Path) -> bool:
    """Whether this is a Python file of the plugin that does not declare its own."""
    if word.endswith(".py"):
        with suppress(InputError, ValueError):
            return "# /// script" not in read_source(root / word.removeprefix(f"{_PLUGIN_ROOT}/")).text
    return False
