"""The scripts that Claude Code would run if it started in a directory, on this machine, and how long they can wait."""

import math
from collections.abc import Iterator
from pathlib import Path

from migrate.budgets.calls import Call, Program, calls_in
from migrate.budgets.hooks_and_servers import Budget, HookOrServer, StartContext
from migrate.budgets.reader import SdkFile
from migrate.budgets.scripts import Script
from migrate.claude import places
from migrate.claude.timers import Timers
from migrate.model.source import InputError
from migrate.model.timers import ScriptTime, seconds
from migrate.workspace.session import Definition, Session


class SessionScripts:
    def __init__(self, session: Session, timers: Timers) -> None:
        self.session = session
        self.files = session.workspace.files
        top = session.workspace.tracking.top(session.directory) or session.directory
        variables = {"HOME": session.workspace.home.as_posix()}
        self._project = StartContext(self.files, session.directory, top, timers, variables)
        self._users = self._project._replace(top=Path(top.anchor))  # The user's own files may name any script.

    def hooks(self) -> Iterator[HookOrServer]:
        settings = [one.document for one in reversed(self.session.settings)]
        for one in reversed(self.session.settings):
            context = self._project if one.is_project else self._users
            yield from context.hooks(settings, [one.document])
        users_folder = places.config_dir(self.session.workspace.machine).resolve()
        folders = {self.session.directory / ".claude": self._project, users_folder: self._users}
        for folder, context in folders.items():
            yield from context.hooks(settings, context.hook_files_in_folder(folder))
        for plugin in self.session.plugins:
            if plugin.is_loaded:
                context = self._users._replace(variables={**self._users.variables, **plugin.paths})
                yield from context.hooks(settings, context.hook_files_in_plugin(plugin.root, plugin.manifest))

    def server(self, definition: Definition) -> HookOrServer:
        path = definition.source.path
        context = self._users
        if definition.scope == "project" and path.is_relative_to(self._project.top):
            context = self._project
        return context.server(definition.name, definition.entry, path)

    def times(self, owner: HookOrServer) -> list[ScriptTime]:
        """One for each script that uses the SDK, or of which that cannot be told."""
        times = list(filter(None, (self._time(script, owner.budget) for script in owner.scripts)))
        if all(time.fits for time in times) and sum(time.seconds or 0 for time in times) >= owner.budget.seconds:
            return [_unknown(owner.scripts[0], owner.budget, f"it may run {len(times)} scripts in turn")]
        return list(dict.fromkeys(times))

    def _time(self, script: Script, budget: Budget) -> ScriptTime | None:
        if script.doubt:
            return _unknown(script, budget, script.doubt)
        program = Program(self.files, script)
        try:
            sdk_files = program.readings()
        except InputError as error:
            return ScriptTime(error.source.path, None, str(error), None)
        if program.unread:
            return _unknown(script, budget, f"`{program.unread}` cannot be read")
        if not sdk_files:
            return None
        is_looped = script.loop_seconds >= budget.seconds
        if script.seconds < budget.seconds and not is_looped:
            return ScriptTime(script.path, script.seconds, f"`timeout` ends it at {seconds(script.seconds)}", True)
        calls = sorted(calls_in(sdk_files), key=lambda call: call.wait or 0, reverse=True)
        for call in calls:
            if call.outlasts(budget.seconds) and script.seconds >= budget.seconds:
                return ScriptTime(script.path, call.wait, f"{call.arithmetic()}, if it calls", False)
        if is_looped:
            return _unknown(script, budget, "a shell loop or `xargs` may run it again")
        if doubt := _doubt(program, sdk_files, calls, budget):
            return _unknown(script, budget, doubt)
        return ScriptTime(script.path, calls[0].wait or 0, f"{calls[0].arithmetic()}, if it calls once", True)


def _doubt(program: Program, sdk_files: list[SdkFile], calls: list[Call], budget: Budget) -> str:
    """Why the program may overrun although no single call does. The longest call comes first."""
    if not calls:
        return "its own files build no client that can be read"
    if any(call.wait is None for call in calls):
        return "a value is computed at run time"
    if unless := next((call.unless for call in calls if call.unless), ""):
        return f"`{unless}` may change the wait"
    requests = [request for file in sdk_files for request in file.requests]
    if any(request.streams for request in requests):
        return "it streams, or runs tools in a loop"
    if unaccounted := program.unaccounted(sdk_files, budget.seconds):
        return f"`{unaccounted}` is part of no request that can be read"
    # A server hands on each of its tools, which then runs once for a tool call.
    if any(program.may_repeat(request, in_hook=bool(budget.event)) for request in requests):
        return "it may ask again, as in a loop"
    longest = calls[0].wait or 0
    if budget.event and longest * len(requests) >= budget.seconds < math.inf:
        return f"it may make {len(requests)} requests, of up to {seconds(longest)} each"
    return ""


def _unknown(script: Script, budget: Budget, doubt: str) -> ScriptTime:
    reason = f"Its time cannot be known, as {doubt}."
    if budget.event:
        reason += f" To find out, run: migrate timeouts --measure {budget.event}"
    return ScriptTime(script.path, None, reason, None)
