"""An endpoint that answers as its path says, and the tools with which `x-mcp-header` is tried."""

import json

from conformance.loopback import Handler


def _header(name, kind="string"):
    return {"type": kind, "x-mcp-header": name}


_PROPERTIES = {
    "good": {"a": _header("Region")},
    "nested": {"a": {"type": "object", "properties": {"b": _header("A", "integer")}}},
    "spaced": {"a": _header("a b")},
    "empty": {"a": _header("")},
    "twice": {"a": _header("A"), "b": _header("a")},
    "number": {"a": _header("A", "number")},
    "in-list": {"a": {"type": "array", "items": _header("A")}},
}
TOOLS = [{"name": name, "inputSchema": {"type": "object", "properties": own}} for name, own in _PROPERTIES.items()]


class Endpoint(Handler):
    """/old and /new speak MCP before and since 2026, /page is a web page, and /400 and its like refuse."""

    def do_GET(self):
        self.respond(404 if "well-known" in self.path else 405)

    def do_POST(self):
        request = self.record()
        name = self.path.split("/")[1]
        if name == "page":
            self.respond(200, "<html><style>a {}</style><h1>Sign in</h1></html>", "text/html")
        elif name == "endless":
            self.begin(400, {})
            while True:
                self.wfile.write(b"no " * 1000)
        elif name.isdigit():
            echo = request.headers.get("x-team", "")
            self.respond(int(name), json.dumps({"error": f"tenant is required {echo} at {self.path}"}))
        elif "id" in request.body:
            reply = self._reply(request.body["method"], is_modern=name == "new")
            self.respond(200, json.dumps({"jsonrpc": "2.0", "id": request.body["id"], **reply}))
        else:
            self.respond(202 if name in ("old", "new") else 404)

    def _reply(self, method, is_modern):
        common = {"capabilities": {"tools": {}}, "resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        if method == "server/discover" and is_modern:
            return {"result": {"supportedVersions": ["2026-07-28"], **common}}
        if method == "initialize" and not is_modern:
            return {"result": {"protocolVersion": "2025-06-18", "serverInfo": {"name": "a", "version": "1"}, **common}}
        if method == "tools/list":
            return {"result": {"tools": TOOLS, **common}}
        return {"error": {"code": -32601, "message": "Method not found"}}
