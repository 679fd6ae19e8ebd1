"""The scripts that Claude Code would run if it started in a directory, on this machine, and how long they can wait."""

import math
from collections.abc import Iterator
from pathlib import Path

from migrate.budgets import hook_files
from migrate.budgets.calls import Program, calls_in
from migrate.budgets.model import Budget, Script
from migrate.budgets.owners import Owner, Site
from migrate.claude import places
from migrate.claude.timers import Timers
from migrate.model.source import InputError
from migrate.model.timers import ScriptTime, seconds
from migrate.workspace.session import Definition, Session


class SessionScripts:
    def __init__(self, session: Session, timers: Timers) -> None:
        self.session, self.files = session, session.workspace.files
        top = session.workspace.tracking.top(session.directory) or session.directory
        self._project = Site(self.files, session.directory, top, timers, {"HOME": session.workspace.home.as_posix()})
        self._users = self._project._replace(top=Path(top.anchor))  # The user's own files may name any script.

    def hooks(self) -> Iterator[Owner]:
        settings = [one.document for one in reversed(self.session.settings)]
        for one in reversed(self.session.settings):
            yield from (self._project if one.is_project else self._users).hooks(settings, [one.document])
        folders = {self.session.directory / ".claude": self._project, places.config_dir().resolve(): self._users}
        for folder, site in folders.items():
            yield from site.hooks(settings, hook_files.of_config_folder(self.files, folder))
        for plugin in (plugin for plugin in self.session.plugins if plugin.is_loaded):
            site = self._users._replace(variables={**self._users.variables, **plugin.paths})
            yield from site.hooks(settings, hook_files.of_plugin(self.files, plugin.root, plugin.manifest))

    def server(self, definition: Definition) -> Owner:
        path = definition.source.path
        is_projects = definition.scope == "project" and path.is_relative_to(self._project.top)
        return (self._project if is_projects else self._users).server(definition.name, definition.entry, path)

    def times(self, owner: Owner) -> list[ScriptTime]:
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
            readings = program.readings()
        except InputError as error:
            return ScriptTime(error.source.path, None, str(error), None)
        if not program.is_whole:
            return _unknown(script, budget, "one of its files cannot be read")
        if not readings:
            return None
        if script.seconds < budget.seconds:
            return ScriptTime(script.path, script.seconds, f"`timeout` ends it at {seconds(script.seconds)}", True)

        calls = sorted(calls_in(readings), key=lambda call: call.wait or 0, reverse=True)
        for call in calls:
            if call.outlasts(budget.seconds):
                return ScriptTime(script.path, call.wait, f"{call.arithmetic()}, if it calls", False)
        if not calls:
            return _unknown(script, budget, "its own files build no client that can be read")
        requests = [request for reading in readings for request in reading.requests]
        longest = calls[0].wait or 0
        doubts = ["a value is computed at run time" for call in calls if call.wait is None]
        doubts += [f"`{call.unless}` may change the wait" for call in calls if call.unless]
        doubts += ["it streams, or runs tools in a loop" for request in requests if request.streams]
        doubts += ["it may ask again, as in a loop" for request in requests if program.may_repeat(request)]
        if budget.event and longest * len(requests) >= budget.seconds < math.inf:
            doubts.append(f"it may make {len(requests)} requests, of up to {seconds(longest)} each")
        if doubts:
            return _unknown(script, budget, doubts[0])
        return ScriptTime(script.path, longest, f"{calls[0].arithmetic()}, if it calls once", True)


def _unknown(script: Script, budget: Budget, doubt: str) -> ScriptTime:
    reason = f"Its time cannot be known, as {doubt}."
    if budget.event:
        reason += f" To find out, run: migrate timeouts --measure {budget.event}"
    return ScriptTime(script.path, None, reason, None)
