"""What has changed since a start that Claude Code logged, and so may have mended its failure.

That a file has been written shows little: Claude Code rewrites `~/.claude.json` all the time. Its backups of that file,
git, and what the log records of the start show more.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from migrate.claude import places
from migrate.claude.entries import authorization, host_of
from migrate.claude.logs import LoggedStart
from migrate.claude.network import AUTHORITY_VARIABLES, proxy_for
from migrate.claude.switches import shell_prefix
from migrate.doctor import programs
from migrate.doctor.probe.attempt import Attempt
from migrate.doctor.runtimes import node_version
from migrate.doctor.server import ResolvedServer
from migrate.doctor.stages import network
from migrate.doctor.stages.output import Output
from migrate.model.node import Json, as_dict, dict_at
from migrate.model.text import listed, shown
from migrate.workspace.git import git_output

_SPAWNED = re.compile(r"""(?:posix_spawn '|in \$PATH: ")(.{1,1000})['"]$""")
_QUOTED = re.compile(r"""['"]([^'"\0]+)['"]""")


class ChangesSince:
    """Compares a logged start with `server` as it is now. `logged` is that start's outcome."""

    def __init__(self, start: LoggedStart, logged: Attempt, server: ResolvedServer) -> None:
        self.start = start
        self.logged = logged
        self.server = server
        self.output = Output(logged)

    def evident(self) -> Iterator[str]:
        """A sentence for each change of which there is evidence."""
        if not self.start.error:
            return
        yield from self._in_state_file()
        yield from self._in_git()
        if self.server.transport == "stdio":
            yield from self.in_shell()
            yield from self._in_command()
            yield from self._in_needs()
        elif not self.server.is_relayed and network.is_address(self.server.url):
            yield from self._in_request()
            yield from self._in_network()

    def possible(self) -> Iterator[str]:
        """What may have changed, with no evidence either way."""
        server = self.server
        paths = [definition.source.path for definition in (server.definition, server.pointer) if definition]
        written = [shown(path) for path in paths if self._is_newer(path)]
        if written:
            yield f"{written[0]} has been written since. If this entry was changed, the failure may be mended."
        if server.is_program:
            return
        if self.logged.is_refused and server.entry["headers"]:
            yield "The log does not say which token was sent. If you have replaced it, the failure may be mended."
        proxy = network.proxy_of(server)
        if proxy and not self.start.proxies and not self.logged.is_refused:
            yield f"This shell has a proxy in {proxy.variable}. The log does not show that that start went through it."

    def _is_newer(self, path: Path) -> bool:
        with suppress(OSError, ValueError):
            return os.path.getmtime(path) > self.start.time.timestamp()
        return False

    def _in_state_file(self) -> Iterator[str]:
        """Claude Code backs up its state file before it writes to it, at most once a minute."""
        server = self.server
        machine = server.workspace.machine
        local = places.servers_place("local", server.directory, machine)
        if not server.session.state or not self._is_newer(local.path):
            return
        now = server.session.state.root.data
        backups = sorted((places.config_dir(machine) / "backups").glob(f"{local.path.name}.backup.*"))
        later = [path for path in backups if self._is_newer(path)]
        earlier = [path for path in backups if path not in later]
        keys_by_scope = {"local": local.keys}
        if server.definition.scope == "user":
            keys_by_scope["user"] = places.servers_place("user", server.directory, machine).keys
        for then in filter(None, map(_read, later)):
            for scope, keys in keys_by_scope.items():
                if dict_at(then, *keys).get(server.name) != dict_at(now, *keys).get(server.name):
                    yield f"The {scope} entry of this name has changed since, as Claude Code's backups show."
                    return
        if not earlier or server.name in dict_at(now, *local.keys):
            return
        *project, container = local.keys
        backup = _read(earlier[-1])
        before = dict_at(backup, *project).get(container)
        # Only the removal of a project's last local server leaves an empty map behind.
        was_emptied = before is None and dict_at(now, *project).get(container) == {}
        if "user" in keys_by_scope and server.name not in dict_at(backup, *keys_by_scope["user"]):
            was_emptied = False  # The user entry is as new as the removal, and was likelier added to be started.
        if was_emptied or server.name in as_dict(before):
            yield "A local entry was removed at about that time, and may be the one that was started."

    def _in_git(self) -> Iterator[str]:
        server = self.server
        if server.definition.scope not in ("project", "user"):
            return
        for path in server.session.project_files():
            if not self._is_newer(path):
                continue
            commit = git_output(path.parent, "rev-list", "-1", f"--before={self.start.time.isoformat()}", "HEAD")
            if not commit:
                continue
            committed = git_output(path.parent, "cat-file", "blob", f"{commit.decode().strip()}:./{path.name}")
            then = dict_at(_parsed(committed), "mcpServers", server.name)
            if then and then != dict_at(_read(path), "mcpServers", server.name):
                yield f"{shown(path)} has been edited since, and this entry is not as git had it then."

    def _starts_itself(self) -> bool:
        """Whether the program that Claude Code starts is the entry's `command`."""
        return not shell_prefix(self.server.inherited) and not self.server.pointer

    def in_shell(self) -> Iterator[str]:
        """What that start lacked, and this shell has."""
        server = self.server
        if server.transport != "stdio":
            return
        command = server.entry["command"]
        if self._starts_itself() and self.start.error == f'Executable not found in $PATH: "{command}"':
            found = programs.found_command(command, server.directory, server.environment)
            if found:
                yield f"Its PATH lacked the program, which this shell finds at `{server.masked(found)}`."
        names = self.output.lacking_variables
        given = [name for name in names if server.environment.get(name) and name not in server.entry["env"]]
        if given:
            yield f"There the server lacked {listed(given)}, which it gets from this shell."

    def _in_command(self) -> Iterator[str]:
        server = self.server
        program = programs.found_command(server.entry["command"], server.directory, server.environment)
        if self.start.url:
            yield "That was a remote server, and this entry is a program."
        spawned = _SPAWNED.search(self.start.error)
        if spawned and self._starts_itself():
            is_runnable = program and programs.can_start(program, server.environment)
            if os.path.basename(spawned[1]) != os.path.basename(server.entry["command"]):
                yield "That start had another `command`."
            elif is_runnable and self.start.code in ("ENOENT", "EACCES") and "posix_spawn" in self.start.error:
                yield "Its `command` can be run now."

    def _in_needs(self) -> Iterator[str]:
        """The variables, modules, runtime and files that the program needs."""
        server = self.server
        output = self.output
        command = output.command
        with_value = {name for name, value in server.entry["env"].items() if value and not value.startswith("${")}
        given = [name for name in output.lacking_variables if name in with_value]
        if given:
            yield f"There the server lacked {listed(given)}, which its entry gives it now."
        for name in output.installed_since():
            yield f"There the server lacked `{server.masked(name)}`, which seems to be installed now."
        node = command.runtime("node")
        version = node_version(node)
        if version and output.node_version not in ("", version):
            yield f"That was Node.js {output.node_version}, and this shell has {version}."

        script = command.script_path
        if script and self._is_newer(script):
            yield f"That is older than the last change of {server.masked(shown(script))}."
        started = self.start.time.timestamp()
        for name in _QUOTED.findall(output.error_line):
            path = command.server_dir / name
            # `chmod` changes only the second of these times.
            if os.path.isfile(path) and max(os.path.getmtime(path), os.path.getctime(path)) > started:
                yield f"`{server.masked(name)}`, which the error names, has changed since."

    def _in_request(self) -> Iterator[str]:
        server = self.server
        if self.start.stderr or _SPAWNED.search(self.start.error):
            yield "That was a program, and this entry is a remote server."
        if self.start.url and _is_other_address(self.start.url, server.url):
            yield "That start had another `url`."
        headers = server.entry["headers"]
        has_helper = "headersHelper" in server.definition.entry
        if self.start.headers is not None:
            added = [name for name in headers if name.lower() not in self.start.headers]
            if added:
                yield f"That start did not send {server.masked(listed(added))}, which the entry has now."
            if "authorization" in self.start.headers and not authorization(headers) and not has_helper:
                yield "That start sent an Authorization header, which the entry no longer has."
        elif (self.logged.oauth or self.start.error.startswith("Authentication required")) and authorization(headers):
            yield "That start did not send Authorization, which the entry has now."
        if self.logged.oauth == "known-clients" and as_dict(server.entry.get("oauth")).get("clientId"):
            yield "That start had no `oauth.clientId`, which the entry has now."

    def _in_network(self) -> Iterator[str]:
        server = self.server
        name = AUTHORITY_VARIABLES[0]
        has_authority = os.path.isfile(server.inherited.get(name, ""))
        if has_authority and network.lacks_authority(f"{self.start.code} {self.start.error}"):
            yield f"This shell names an authority in {name}. The log does not say whether that start had it."
        if proxy_for(server.url, server.inherited):
            return
        then = proxy_for(server.url, self.start.proxies or {})
        if then:
            yield f"That start had a proxy in {then.variable}. From this shell, the server is reached directly."
            return
        without_exceptions = {name: value for name, value in server.inherited.items() if name.lower() != "no_proxy"}
        may_be_from_proxy = self.logged.status in (407, 502, 503, 504)
        if may_be_from_proxy and not self.start.proxies and proxy_for(server.url, without_exceptions):
            yield "This shell exempts the server from its proxy. The log does not say whether that start did."


def _parsed(data: bytes | None) -> Json:
    with suppress(ValueError, RecursionError):
        return json.loads(data or b"")
    return None


def _read(path: Path) -> Json:
    with suppress(OSError):
        if path.is_file():
            return _parsed(path.read_bytes())
    return None


def _is_other_address(logged: str, url: str) -> bool:
    """The log hides a URL's user and query, and may spell an unusual host or path in another way."""
    with suppress(ValueError):
        then = urlsplit(re.sub(r"//[^/]*@", "//", logged))
        now = urlsplit(url)
        if (then.scheme, then.port or 0) != (now.scheme, now.port or 0) and now.port not in (80, 443):
            return True
        if not re.fullmatch(r"[\w./-]*", host_of(url) + now.path, re.ASCII) or "redacted" in then.path.lower():
            return False
        return (then.hostname, then.path or "/") != (now.hostname, now.path or "/")
    return False
