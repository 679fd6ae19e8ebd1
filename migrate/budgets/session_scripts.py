"""The scripts that Claude Code would run if it started in a directory, on this machine, and how long they can wait."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from migrate.budgets.calls import Call, Program, calls_in
from migrate.budgets.hooks_and_servers import Budget, HookOrServer, StartContext
from migrate.budgets.reader import SdkFile, SdkOptions, enclosing_lines
from migrate.budgets.scripts import Script
from migrate.claude import places
from migrate.claude.timers import Timers
from migrate.model.source import InputError
from migrate.model.timers import ScriptTime, seconds
from migrate.workspace.session import Definition, Session

_LOOP = re.compile(r"\b(?:for|foreach|while|until|loop)\b|\.(?:each|map|times|forEach|Select)\b")
_RETRY = re.compile(r"(?m)@[\w.]*(?:retry|backoff)|(?:^|;) *(?:retry|redo|goto)\b(?! *[=(:.,])")
_FUNCTION = re.compile(r"\bdef (\w+)|\b(\w+) *=.{0,300}=>|(?<![.\w])(?!if|catch|switch)(\w+)\([^()]*\)[^;=()]*\{")
_CALLS_ONCE = r"\.on(?:ce)?\(.(?:end|close)\b|\.(?:then|catch|finally)\(|new Promise|\.[wW]ithOptions"
_CALLBACK = r"(?:\w\(|,|^ ) *(?:async *)?(?:(?:\([^()]*\)|\w+) *=>|func(?:tion)? *\(|\(\) ->)|\blambda\b|\bdo\b"
_IMPORT_LIST = re.compile(r"\bimport (?:\([^()]*|[\w, ]*\{[^{}]*|.*)|\bexports?\W+\{[^{}]*|\{[^{}]*\} *= *require")
# Part of a client, a request in another form, another library's client, or an import that is computed.
_MAY_CALL = (
    r"(?i)\b(?:CLIENTS)[?!&]?(?:\.|->)(?:messages|beta|completions|post)\b|\bmessages[?!&]?\.(?:create|stream)\b"
    r"|\b(?!\w*error)\w*anthropic\w*(?=\()|\bimport_module\b|\b(?:import|require)\((?=[a-z`])"
)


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
        if program.unread_file:
            return _unknown(script, budget, f"`{program.unread_file}` cannot be read")
        if not sdk_files:
            return None
        is_looped = script.loop_time_limit >= budget.seconds
        if script.time_limit < budget.seconds and not is_looped:
            reason = f"`timeout` ends it at {seconds(script.time_limit)}"
            return ScriptTime(script.path, script.time_limit, reason, True)
        calls = sorted(calls_in(sdk_files), key=lambda call: call.wait or 0, reverse=True)
        for call in calls:
            if call.outlasts(budget.seconds) and script.time_limit >= budget.seconds:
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
    for call in calls:
        if call.unread:
            return f"`{call.unread}` may change the wait"
    requests = [request for file in sdk_files for request in file.requests]
    if any(request.streams for request in requests):
        return "it streams, or runs tools in a loop"
    if code := _stray_code(program, sdk_files, budget.seconds):
        return f"`{code}` is part of no request that can be read"
    all_code = _IMPORT_LIST.sub("", "\n".join(source.text for source in program.sources))
    if any(_may_repeat(request, all_code, in_hook=bool(budget.event)) for request in requests):
        return "it may ask again, as in a loop"
    longest = calls[0].wait or 0
    if budget.event and longest * len(requests) >= budget.seconds < math.inf:
        return f"it may make {len(requests)} requests, of up to {seconds(longest)} each"
    return ""


def _stray_code(program: Program, sdk_files: list[SdkFile], budget: float) -> str:
    """Code that may make a request or lengthen one, and is part of no client or request that was read."""
    texts = {source: source.text for source in program.sources}
    texts |= {file.source: file.without_known_calls() for file in sdk_files}
    rest = "\n".join(texts.values())
    clients = "|".join(["client", *re.findall(r"(\w+)(?:: *\w+)? *[:|]*= *\0", rest)])
    for found in re.finditer(_MAY_CALL.replace("CLIENTS", clients), rest):
        if not re.search(rf"\b(?:def|function|func|class|const) {re.escape(found[0])}\b", rest):
            return found[0]
    if any(file.has_stray_timeout(budget) for file in sdk_files):
        return "timeout"
    return ""


def _may_repeat(request: SdkOptions, all_code: str, *, in_hook: bool) -> bool:
    """Whether the request, or a function that leads to it, is in a loop, retried, called twice or passed as a value.

    The last counts only in a hook. A server passes each of its tools so, and a tool runs once for a tool call.
    """
    places = [(request.code.text, request.end)]
    seen = set()
    for text, offset in places:  # The list grows with the callers of each function.
        heads = enclosing_lines(text[:offset], offset)  # A function that begins further on does not hold it.
        is_in_callback = in_hook and re.search(rf"(?m)^(?!.*(?:{_CALLS_ONCE})).*(?:{_CALLBACK})", heads)
        if is_in_callback or _LOOP.search(enclosing_lines(text, offset)):
            return True
        function = _FUNCTION.search(heads)
        if function and (name := function[function.lastindex or 0]) not in seen:
            seen.add(name)
            as_value = rf"(?:[,\[]|(?<!then)(?<!finally)\()\s*(?:\w+=)?[\w.:]*\b{name}\s*[,)\]]"
            uses = list(re.finditer(rf"(?m)\b{name}(?:\(| *=.*=>| *\}})|^ *{name}$", all_code))
            definitions = len(re.findall(rf"\b(?:def|function) {name}\b", all_code)) or 1
            # A definition is among the uses too, so one call makes two.
            if len(uses) > 2 * definitions or (in_hook and re.search(as_value, all_code)):
                return True
            places += [(all_code, use.end()) for use in uses]
    return bool(_RETRY.search(request.code.text))


def _unknown(script: Script, budget: Budget, doubt: str) -> ScriptTime:
    reason = f"Its time cannot be known, as {doubt}."
    if budget.event:
        reason += f" To find out, run: migrate timeouts --measure {budget.event}"
    return ScriptTime(script.path, None, reason, None)
