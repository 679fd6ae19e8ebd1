"""The hooks in a settings file, how long Claude Code lets each one run, and what it writes to their input."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.claude.timers import Timers, is_positive
from migrate.claude.variables import SESSION_END
from migrate.model.node import Document, Entry, Node, as_dict
from migrate.model.server import argv_of
from migrate.model.source import Source
from migrate.model.timers import Limit

MAX_SESSION_END_SECONDS = 60
_DEFAULT_SECONDS = 600
_EVENT_SECONDS = {
    "UserPromptSubmit": 30,
    "PreModelSwitch": 30,
    "PostModelSwitch": 30,
    "MessageDisplay": 10,
    "SessionEnd": 1.5,
}
_OWN = "the hook's `timeout`"

_PROMPT = "Add a test for the parser, and explain what it covers."
_ANSWER = "I added a test for the parser. It covers empty input."
_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied")
_STOP = {"stop_hook_active": False, "last_assistant_message": _ANSWER}
_SAMPLE_FIELDS: dict[str, Entry] = {
    "UserPromptSubmit": {"prompt": _PROMPT},
    "SessionStart": {"source": "startup"},
    "SessionEnd": {"reason": "other"},
    "Stop": _STOP,
    "SubagentStop": _STOP | {"agent_id": "sample", "agent_type": "general-purpose"},
    "PreCompact": {"trigger": "manual", "custom_instructions": ""},
    "Notification": {"message": "Claude is waiting for your input", "notification_type": "idle_prompt"},
    "PostToolUse": {"tool_response": {}},
    "PostToolUseFailure": {"error": "Exit code 1"},
}


class Hook(NamedTuple):
    event: str
    node: Node
    source: Source
    matcher: str

    @property
    def is_skipped(self) -> bool:
        return not is_positive(self.node.data.get("timeout", 1))

    @property
    def is_async(self) -> bool:
        """With `asyncRewake` a hook runs in the background too, but its `timeout` holds."""
        return self.node.data.get("async") is True and self.node.data.get("asyncRewake") is not True

    @property
    def words(self) -> list[str]:
        """With `args`, a program and its arguments. Otherwise one line for a shell."""
        return argv_of(self.node.data | {"type": "stdio"}) or [""]

    @property
    def line(self) -> int:
        return self.source.position(self.node.start)[0]


def hooks_in(settings: Document) -> Iterator[Hook]:
    events = settings.root.find("hooks")
    if not events:
        return
    for event, groups in events.members().items():
        for group in groups.children:
            handlers = group.find("hooks")
            if not handlers:
                continue
            matcher = str(as_dict(group.data).get("matcher") or "")
            for node in handlers.children:
                if isinstance(node.data, dict):
                    yield Hook(event, node, settings.source, matcher)


def running_commands(settings: Sequence[Document], documents: Iterable[Document]) -> list[Hook]:
    """The command hooks of `documents` that run under these settings files, from the weakest to the strongest."""
    if _are_hooks_disabled(settings):
        return []
    hooks = (hook for file in documents for hook in hooks_in(file))
    return [hook for hook in hooks if hook.node.data.get("type") == "command" and not hook.is_skipped]


def _are_hooks_disabled(settings: Sequence[Document]) -> bool:
    for file in reversed(settings):
        switch = as_dict(file.root.data).get("disableAllHooks")
        if switch is not None:
            return switch is True
    return False


def budget(hook: Hook, timers: Timers) -> Limit:
    """How long one of the `running_commands` may take."""
    if hook.is_async:
        return Limit("budget", None, "an async hook has no limit")
    own = hook.node.data.get("timeout")
    if own:
        limit = Limit("budget", min(own, 2**31) * 1000, _OWN, _OWN)
    else:
        default = _EVENT_SECONDS.get(hook.event, _DEFAULT_SECONDS)
        limit = Limit("budget", default * 1000, f"the default for {hook.event}", _OWN)
    if hook.event != "SessionEnd":
        return limit
    # The variable caps every SessionEnd hook, and is the limit of one that has no `timeout`.
    shared = timers.variable(SESSION_END, "budget", None)
    if shared.ms:
        if own and own * 1000 <= shared.ms:
            return limit
        return shared
    if own and own >= MAX_SESSION_END_SECONDS:
        return shared._replace(ms=MAX_SESSION_END_SECONDS * 1000, origin="the most that SessionEnd allows")
    return limit._replace(setting=f"{_OWN} (up to {MAX_SESSION_END_SECONDS})")


def budget_in_plugin(hook: Hook, timers: Timers, settings: Sequence[Document]) -> Limit:
    """A plugin's `timeout` does not lengthen the end of a session. Only the variable or a settings file's hook does."""
    own = budget(hook, timers)
    shared = timers.variable(SESSION_END, "budget", None)
    if hook.event != "SessionEnd" or not own.ms or shared.ms:
        return own
    others = (each for each in running_commands(settings, settings) if each.event == hook.event)
    most = max([_EVENT_SECONDS[hook.event] * 1000, *(budget(each, timers).ms or 0 for each in others)])
    if own.ms < most:
        return own
    return shared._replace(ms=most, origin="the most that a plugin gets at SessionEnd")


def sample_input(hook: Hook, directory: Path, scratch: Path) -> bytes:
    """A sample of what Claude Code writes to the hook. The files that it names are written into `scratch`."""
    transcript = scratch / "transcript.jsonl"
    with transcript.open("w") as lines:
        for role, content in (("user", _PROMPT), ("assistant", [{"type": "text", "text": _ANSWER}])):
            print(json.dumps({"type": role, "message": {"role": role, "content": content}}), file=lines)
    file = scratch / "sample.py"
    file.write_text("x = 1\n")
    data: Entry = {"session_id": "sample", "transcript_path": str(transcript), "cwd": str(directory)}
    data |= {"permission_mode": "default", "hook_event_name": hook.event}
    if hook.event in _TOOL_EVENTS:
        data |= _tool_call(hook.matcher, file)
    return json.dumps(data | _SAMPLE_FIELDS.get(hook.event, {})).encode() + b"\n"


def _tool_call(matcher: str, file: Path) -> Entry:
    """A call of the first tool that the matcher names."""
    named = re.search(r"\w[\w-]*", matcher.replace("__.*", "__sample__sample"))
    tool = named[0] if named else "Bash"
    tool_input = {"file_path": str(file), "content": "x = 1\n", "old_string": "0", "new_string": "1"}
    if tool == "Bash":
        tool_input = {"command": "echo sample"}
    return {"tool_name": tool, "tool_input": tool_input, "tool_use_id": "toolu_sample"}
