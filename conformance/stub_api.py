"""Enough of the Messages API for `claude -p` to finish one turn. Another client's request is recorded and refused.

The model answers "ok". Given a prompt from `calls`, it first makes those tool calls, one after the other.
"""

import json
from typing import Any

from conformance.loopback import Handler

USAGE = {"input_tokens": 1, "output_tokens": 1}
MESSAGE = {"id": "msg_stub", "type": "message", "role": "assistant", "model": "stub", "content": [], "usage": USAGE}
_CALL = "Call these tools: "

Json = dict[str, Any]


def calls(*tools: tuple[str, Json]) -> str:
    """A prompt, from each tool's name and input."""
    return _CALL + json.dumps(tools)


def _blocks(body: Json) -> list[Json]:
    """The content of all the messages in a request."""
    found = []
    for message in body["messages"]:
        content = message["content"]
        found += [{"type": "text", "text": content}] if isinstance(content, str) else content
    return found


def _answer(block: Json, delta: Json, stop_reason: str, message: Json = MESSAGE) -> list[Json]:
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": USAGE},
        {"type": "message_stop"},
    ]


EVENTS = _answer({"type": "text", "text": ""}, {"type": "text_delta", "text": "ok"}, "end_turn")


def _events(body: Json) -> list[Json]:
    blocks = _blocks(body)
    prompts = [block["text"] for block in blocks if block.get("text", "").startswith(_CALL)]
    wanted = json.loads(prompts[0].removeprefix(_CALL)) if prompts else []
    made = sum(block["type"] == "tool_use" for block in blocks)
    if made >= len(wanted):
        return EVENTS
    name, arguments = wanted[made]
    block = {"type": "tool_use", "id": f"toolu_{made}", "name": name, "input": {}}
    delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    return _answer(block, delta, "tool_use", MESSAGE | {"id": f"msg_{made}"})


class StubApi(Handler):
    def do_POST(self) -> None:
        request = self.record()
        if self.server.is_early(request):
            self.begin(503, {"Retry-After": "2", "Content-Length": "0"})
        elif not request.path.startswith("/v1/messages"):
            self.respond(400, json.dumps({"error": {"code": 400, "message": "stub"}}))
        elif request.body.get("stream"):
            stream = "".join(f"event: {one['type']}\ndata: {json.dumps(one)}\n\n" for one in _events(request.body))
            self.respond(200, stream, "text/event-stream")
        else:
            self.respond(404)
