"""A sample of what Claude Code writes to a hook's standard input, for each event."""

import json
import re
from pathlib import Path

from migrate.claude.hooks import Hook
from migrate.model.node import Entry

_PROMPT = "Add a test for the parser, and explain what it covers."
_ANSWER = "I added a test for the parser. It covers empty input."
_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest", "PermissionDenied")
_STOP = {"stop_hook_active": False, "last_assistant_message": _ANSWER}
_FIELDS: dict[str, Entry] = {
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


def sample_input(hook: Hook, directory: Path, scratch: Path) -> bytes:
    """The files that it names are written into `scratch`."""
    transcript, file = scratch / "transcript.jsonl", scratch / "sample.py"
    with transcript.open("w") as lines:
        for role, content in (("user", _PROMPT), ("assistant", [{"type": "text", "text": _ANSWER}])):
            print(json.dumps({"type": role, "message": {"role": role, "content": content}}), file=lines)
    file.write_text("x = 1\n")
    data: Entry = {"session_id": "sample", "transcript_path": str(transcript), "cwd": str(directory)}
    data |= {"permission_mode": "default", "hook_event_name": hook.event}
    if hook.event in _TOOL_EVENTS:
        tool = [*re.findall(r"\w[\w-]*", hook.matcher.replace("__.*", "__sample__sample")), "Bash"][0]
        tool_input = {"file_path": str(file), "content": "x = 1\n", "old_string": "0", "new_string": "1"}
        if tool == "Bash":
            tool_input = {"command": "echo sample"}
        data |= {"tool_name": tool, "tool_input": tool_input, "tool_use_id": "toolu_sample"}
    return json.dumps(data | _FIELDS.get(hook.event, {})).encode() + b"\n"
