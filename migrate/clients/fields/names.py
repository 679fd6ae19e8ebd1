"""Rows for what Claude Code has too, under another name or in another shape."""

import re

from migrate.claude.variables import REFERENCE
from migrate.clients.fields.row import ExportedServer, Field
from migrate.model.node import Entry, as_dict


class Alias(Field):
    """A name that is read but never written. With a `transport`, the name also says which that is."""

    def __init__(self, key: str, field: str, transport: str | None = None) -> None:
        super().__init__(key)
        self.field = field
        self.transport = transport


class Renamed(Alias):
    """A name that is read and written."""

    def write(self, server: ExportedServer) -> None:
        server.put(self.key, server.take(self.field))


class Same(Renamed):
    """A field with Claude Code's name. No client needs a row for `command`, `args`, `env`, `url` or `headers`."""

    def __init__(self, key: str) -> None:
        super().__init__(key, key)


class Transports(Field):
    """The client's word for each transport that it has; None where it needs none."""

    def __init__(self, **words: str | None) -> None:
        super().__init__("type")
        self.words = words

    def write(self, server: ExportedServer) -> None:
        transport = server.take("type")
        if transport in self.words:
            server.put(self.key, self.words[transport])
        else:
            server.lacks(("type",), "need", f"has no `{transport}` transport")


class Bridged(Field):
    """A client that can only start programs reaches a remote server through mcp-remote.

    The `bridge` rule is what reads such an entry back.
    """

    def write(self, server: ExportedServer) -> None:
        if server.transport not in ("http", "sse"):
            return
        url = str(server.take("url"))
        args = ["-y", "mcp-remote", url, "--transport", f"{server.transport}-only"]
        if url.startswith("http://"):
            args.append("--allow-http")
        for name, value in as_dict(server.take("headers")).items():
            # mcp-remote expands variables itself, but knows no defaults.
            header = name + ":" + REFERENCE.sub(r"${\g<name>}", value)
            args += ["--header", header]
            server.verbatim.add(header)
            for reference in REFERENCE.finditer(value):
                what = f"passes on few variables, so add `{reference['name']}` to the `env` of its entry"
                server.lacks(("headers", name), "detail", what)
        server.unwritten["type"] = "stdio"
        server.put("command", "npx")
        server.put("args", args)


class Nested(Field):
    """An object whose members belong in the entry itself. If keys are `expected`, it has to hold one of them."""

    def __init__(self, key: str, *expected: str) -> None:
        super().__init__(key)
        self.expected = expected

    def unpacked(self, entry: Entry) -> Entry | None:
        members = as_dict(entry[self.key])
        if self.expected and members.keys().isdisjoint(self.expected):
            return None
        return members


class OAuthField(Field):
    """Where the client keeps one member of Claude Code's `oauth`. `key` may be dotted."""

    def __init__(self, key: str, member: str, *, is_list: bool = False) -> None:
        super().__init__(key)
        self.member = member
        self.is_list = is_list

    def unpacked(self, entry: Entry) -> Entry | None:
        if "url" not in entry:
            return None
        return {"oauth": {self.member: entry[self.key]}}

    def write(self, server: ExportedServer) -> None:
        if value := server.take("oauth", self.member):
            server.put(self.key, str(value).split() if self.is_list else value)


class Redirect(Field):
    """The address that a sign-in returns to, of which Claude Code lets only the port be chosen."""

    def write(self, server: ExportedServer) -> None:
        if port := server.take("oauth", "callbackPort"):
            server.put(self.key, f"http://localhost:{port}/callback")


def _take_variables(server: ExportedServer, name_pattern: str, prefix: str) -> dict[str, str]:
    """Each header that holds just the prefix and one variable, with the name of that variable."""
    variables = {}
    for header, value in list(as_dict(server.unwritten.get("headers")).items()):
        if not re.fullmatch(name_pattern, header):
            continue
        if reference := re.fullmatch(prefix + r"\$\{([A-Za-z_]\w*)\}", value):
            server.take("headers", header)
            variables[header] = reference[1]
    return variables


class BearerVariable(Field):
    """The name of the variable that holds a bearer token."""

    def unpacked(self, entry: Entry) -> Entry | None:
        name = entry[self.key]
        if not name:
            return None
        return {"headers": {"Authorization": f"Bearer ${{{name}}}"}}

    def write(self, server: ExportedServer) -> None:
        for variable in _take_variables(server, "(?i)authorization", "Bearer ").values():
            server.put(self.key, variable)


class HeaderVariables(Field):
    """A map from each header to the name of the variable that holds it."""

    def unpacked(self, entry: Entry) -> Entry | None:
        names = as_dict(entry[self.key])
        if not names:
            return None
        return {"headers": {header: f"${{{name}}}" for header, name in names.items()}}

    def write(self, server: ExportedServer) -> None:
        server.put(self.key, _take_variables(server, ".*", ""))
