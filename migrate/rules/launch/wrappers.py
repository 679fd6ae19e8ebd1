"""Our own wrappers: whether an entry has the one that it should, and whether the launcher files are in order."""

from collections.abc import Iterator
from pathlib import Path

from migrate.claude.places import PROJECT_FILE
from migrate.command.launcher.file import PROJECT_STEM, SUFFIXES, LauncherFile
from migrate.command.launcher.launch import Wrapped
from migrate.command.launcher.wrappers import find_wrapper, unwrapped
from migrate.model.finding import Fix, Problem, Severity
from migrate.model.server import Server, argv_of
from migrate.model.text import shown
from migrate.rules.context import Context
from migrate.rules.launch.relaunch import (
    can_use_project_launcher,
    place_for,
    relaunch,
    rewrapped,
    with_launcher_file,
    wrapper_for,
)

_COMMAND = ("command",)
_NEEDS_SH = "This wrapper needs `sh`, which Windows has only inside Git Bash."
_HOLDS_SCRIPT = "This entry holds its wrapper's whole script."


def inline_wrapper(server: Server, context: Context) -> Iterator[Problem]:
    found = find_wrapper(server.argv)
    if not found:
        return
    launch = unwrapped(server.entry)
    wrapper = found.wrapper
    if context.wants_launcher_file:
        if not wrapper.in_file or wrapper.language == "sh":
            message = _NEEDS_SH if wrapper.in_file else _HOLDS_SCRIPT
            remedy = "Start it through the launcher that works on every system."
            yield Problem(_COMMAND, message, remedy, relaunch(server, launch, context), "warning")
    elif not wrapper.in_file and place_for(server, launch, wrapper, context) != "inline":
        moved = rewrapped(server, launch, wrapper, context)
        yield Problem(_COMMAND, _HOLDS_SCRIPT, "Start it through a launcher file.", moved, "warning")
    elif not wrapper.in_file and found.is_outdated:
        message = "This wrapper is from an earlier release, and misreads some env files."
        renewed = rewrapped(server, launch, wrapper, context)
        yield Problem(_COMMAND, message, "Write the current one.", renewed, "warning")
    elif wrapper.language == "sh" and context.on_windows and can_use_project_launcher(context):
        yield Problem(_COMMAND, _NEEDS_SH, "Run `migrate fix --launcher file --write`.", severity="warning")


def launcher_file(server: Server, context: Context) -> Iterator[Problem]:
    found = find_wrapper(server.argv)
    if not found or not found.wrapper.in_file:
        return
    launcher = context.launcher
    if not launcher or launcher.place != found.wrapper.place:
        yield from _out_of_reach(server, found, context)
    elif found.is_outdated:
        yield _upgrade(server, found, launcher, context)
    else:
        written = find_wrapper(argv_of(server.written))
        was_rewrapped = not written or written.wrapper != found.wrapper or written.is_outdated
        yield from _not_current(launcher.path_for(found.wrapper.language), launcher, was_rewrapped)


def _out_of_reach(server: Server, found: Wrapped, context: Context) -> Iterator[Problem]:
    """In place, a local copy of a project's entry still finds the project's file, for as long as that is there."""
    name = PROJECT_STEM
    if not found.is_outdated:
        name += SUFFIXES[found.wrapper.language]
    severity: Severity = "warning"
    if context.policy.keeps_source:
        message = "Its launcher file stays behind."
    elif context.scope == "local" and _is_missing_from_project(name, context):
        message = f"This entry starts through the project's {name}, which is missing."
        severity = "error"
    elif found.is_outdated and context.launcher:
        message = f"This entry starts through the project's {name}, which is from an earlier release."
    else:
        return
    if wrapper := wrapper_for(server, context):
        fix = rewrapped(server, unwrapped(server.entry), wrapper, context)
        yield Problem(_COMMAND, message, "Use a launcher that this entry can reach.", fix, severity)


def _is_missing_from_project(name: str, context: Context) -> bool:
    if not context.launcher or not context.in_project(PROJECT_FILE):
        return False
    return context.launcher.state_of(Path(context.root, name)) == "missing"


def _upgrade(server: Server, found: Wrapped, launcher: LauncherFile, context: Context) -> Problem:
    fix = rewrapped(server, unwrapped(server.entry), found.wrapper, context)
    remedy = f"Start it through {launcher.path_for(found.wrapper.language).name}."
    state = launcher.state_of(launcher.path)
    if state == "missing":
        return Problem(_COMMAND, f"This entry starts through {PROJECT_STEM}, which is missing.", remedy, fix)
    message = f"This entry starts through {PROJECT_STEM}, which is from an earlier release."
    if state != "outdated":
        message += " That file was edited, and the edits would no longer apply."
        fix = fix._replace(safe=launcher.is_wanted)
    return Problem(_COMMAND, message, remedy, fix, "warning")


def _not_current(path: Path, launcher: LauncherFile, was_rewrapped: bool) -> Iterator[Problem]:
    state = launcher.state_of(path)
    name = shown(path)
    restored = with_launcher_file(Fix(), path)
    if state == "current" or (state in ("missing", "outdated") and was_rewrapped):
        return  # The fix that rewrapped the entry brings the file.
    if state == "missing":
        yield Problem(_COMMAND, f"This entry starts through {name}, which is missing.", "Write it.", restored)
    elif state == "outdated":
        yield Problem(_COMMAND, f"{name} is outdated.", "Write the current one.", restored, "warning")
    elif state == "newer":
        message = f"{name} is from a later release of migrate, and cannot be checked."
        yield Problem(_COMMAND, message, "Upgrade migrate.", severity="warning")
    else:
        message = f"{name} is not the file that migrate writes."
        replaced = restored._replace(safe=launcher.is_wanted)
        yield Problem(_COMMAND, message, "Replace it.", replaced, "warning" if state == "edited" else "error")
