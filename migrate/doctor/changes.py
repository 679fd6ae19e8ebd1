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
from migrate.doctor.probe.contact import Contact
from migrate.doctor.runtimes import node_version
from migrate.doctor.server import ResolvedServer
from migrate.doctor.stages import network
from migrate.doctor.stages.output import Output
from migrate.doctor.stages.startup import StdioCommand
from migrate.model.node import Json, as_dict, dict_at
from migrate.model.text import listed, shown
from migrate.workspace.git import git_output

_SPAWNED = re.compile(r"""(?:posix_spawn '|in \$PATH: ")(.{1,1000})['"]$""")
_QUOTED = re.compile(r"""['"]([^'"\0]+)['"]""")


def changes(start: LoggedStart, theirs: Contact, server: ResolvedServer) -> Iterator[str]:
    """A sentence for each change of which there is evidence."""
    if not start.error:
        return
    yield from _in_state_file(start, server)
    yield from _in_git(start, server)
    if server.transport == "stdio":
        yield from other_shell(start, theirs, server)
        yield from _in_command(start, server)
        yield from _in_needs(start, theirs, server)
    elif not server.is_relayed and network.is_address(server.url):
        yield from _in_request(start, theirs, server)
        yield from _in_network(start, theirs, server)


def unknowns(start: LoggedStart, theirs: Contact, server: ResolvedServer) -> Iterator[str]:
    """What may have changed, with no evidence either way."""
    pointer = server.pointer
    paths = [definition.source.path for definition in (server.definition, pointer) if definition]
    written = [shown(path) for path in paths if _is_newer(path, start)]
    if written:
        yield f"{written[0]} has been written since. If this entry was changed, the failure may be mended."
    if server.is_program:
        return
    if theirs.is_refused and server.entry["headers"]:
        yield "The log does not say which token was sent. If you have replaced it, the failure may be mended."
    proxy = proxy_for(server.url, server.inherited) if network.is_address(server.url) else None
    if proxy and not start.proxies and not theirs.is_refused:
        yield f"This shell has a proxy in {proxy.variable}. The log does not show that that start went through it."


def _is_newer(path: Path, start: LoggedStart) -> bool:
    with suppress(OSError, ValueError):
        return os.path.getmtime(path) > start.time.timestamp()
    return False


def _parsed(data: bytes | None) -> Json:
    with suppress(ValueError, RecursionError):
        return json.loads(data or b"")
    return None


def _read(path: Path) -> Json:
    with suppress(OSError):
        if path.is_file():
            return _parsed(path.read_bytes())
    return None


def _in_state_file(start: LoggedStart, server: ResolvedServer) -> Iterator[str]:
    """Claude Code copies the file before it writes to it, at most once a minute."""
    local = places.servers_place("local", server.directory, server.workspace.machine)
    if not server.session.state or not _is_newer(local.path, start):
        return
    now = server.session.state.root.data
    backups = sorted((places.config_dir(server.workspace.machine) / "backups").glob(f"{local.path.name}.backup.*"))
    later = [path for path in backups if _is_newer(path, start)]
    earlier = [path for path in backups if path not in later]
    keys_by_scope = {"local": local.keys}
    if server.definition.scope == "user":
        keys_by_scope["user"] = places.servers_place("user", server.directory, server.workspace.machine).keys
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


def _in_git(start: LoggedStart, server: ResolvedServer) -> Iterator[str]:
    if server.definition.scope not in ("project", "user"):
        return
    for path in server.session.project_files():
        if not _is_newer(path, start):
            continue
        commit = git_output(path.parent, "rev-list", "-1", f"--before={start.time.isoformat()}", "HEAD")
        if not commit:
            continue
        committed = git_output(path.parent, "cat-file", "blob", f"{commit.decode().strip()}:./{path.name}")
        then = dict_at(_parsed(committed), "mcpServers", server.name)
        if then and then != dict_at(_read(path), "mcpServers", server.name):
            yield f"{shown(path)} has been edited since, and this entry is not as git had it then."


def _starts_itself(server: ResolvedServer) -> bool:
    """Whether the program that Claude Code starts is the entry's `command`."""
    is_wrapped = shell_prefix(server.inherited) or server.pointer
    return server.transport == "stdio" and not is_wrapped


def other_shell(start: LoggedStart, theirs: Contact, server: ResolvedServer) -> Iterator[str]:
    """What that start lacked, and this shell has."""
    if server.transport != "stdio":
        return
    command = server.entry["command"]
    if _starts_itself(server) and start.error == f'Executable not found in $PATH: "{command}"':
        found = programs.found_command(command, server.directory, server.environment)
        if found:
            yield f"Its PATH lacked the program, which this shell finds at `{server.masked(found)}`."
    names = Output(server, theirs).lacking_variables
    given = [name for name in names if server.environment.get(name) and name not in server.entry["env"]]
    if given:
        yield f"There the server lacked {listed(given)}, which it gets from this shell."


def _in_command(start: LoggedStart, server: ResolvedServer) -> Iterator[str]:
    program = programs.found_command(server.entry["command"], server.directory, server.environment)
    if start.url:
        yield "That was a remote server, and this entry is a program."
    spawned = _SPAWNED.search(start.error)
    if spawned and _starts_itself(server):
        is_runnable = program and programs.can_start(program, server.environment)
        if os.path.basename(spawned[1]) != os.path.basename(server.entry["command"]):
            yield "That start had another `command`."
        elif is_runnable and start.code in ("ENOENT", "EACCES") and "posix_spawn" in start.error:
            yield "Its `command` can be run now."


def _in_needs(start: LoggedStart, theirs: Contact, server: ResolvedServer) -> Iterator[str]:
    """The variables, modules, runtime and files that the program needs."""
    masked = server.masked
    command = StdioCommand(server)
    output = Output(server, theirs)
    given = [name for name in output.lacking_variables if server.entry["env"].get(name, "${")[:2] not in ("${", "")]
    if given:
        yield f"There the server lacked {listed(given)}, which its entry gives it now."
    for name in output.installed_since(command):
        yield f"There the server lacked `{masked(name)}`, which seems to be installed now."
    node = command.runtime("node")
    version = node_version(node)
    if version and output.node_version not in ("", version):
        yield f"That was Node.js {output.node_version}, and this shell has {version}."

    script = command.script_path
    if script and _is_newer(script, start):
        yield f"That is older than the last change of {masked(shown(script))}."
    for name in _QUOTED.findall(output.error_line):
        path = command.server_dir / name
        # `chmod` changes only the second of these times.
        if os.path.isfile(path) and max(os.path.getmtime(path), os.path.getctime(path)) > start.time.timestamp():
            yield f"`{masked(name)}`, which the error names, has changed since."


def _in_request(start: LoggedStart, theirs: Contact, server: ResolvedServer) -> Iterator[str]:
    if start.stderr or _SPAWNED.search(start.error):
        yield "That was a program, and this entry is a remote server."
    if start.url and _is_other_address(start.url, server.url):
        yield "That start had another `url`."
    headers = server.entry["headers"]
    has_helper = "headersHelper" in server.definition.entry
    if start.headers is not None:
        added = [name for name in headers if name.lower() not in start.headers]
        if added:
            yield f"That start did not send {server.masked(listed(added))}, which the entry has now."
        if "authorization" in start.headers and not authorization(headers) and not has_helper:
            yield "That start sent an Authorization header, which the entry no longer has."
    elif (theirs.oauth or start.error.startswith("Authentication required")) and authorization(headers):
        yield "That start did not send Authorization, which the entry has now."
    if theirs.oauth == "known-clients" and as_dict(server.entry.get("oauth")).get("clientId"):
        yield "That start had no `oauth.clientId`, which the entry has now."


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


def _in_network(start: LoggedStart, theirs: Contact, server: ResolvedServer) -> Iterator[str]:
    name = AUTHORITY_VARIABLES[0]
    if network.lacks_authority(f"{start.code} {start.error}") and os.path.isfile(server.inherited.get(name, "")):
        yield f"This shell names an authority in {name}. The log does not say whether that start had it."
    url = server.url
    if proxy_for(url, server.inherited):
        return
    then = proxy_for(url, start.proxies or {})
    if then:
        yield f"That start had a proxy in {then.variable}. From this shell, the server is reached directly."
        return
    without_exceptions = {name: value for name, value in server.inherited.items() if name.lower() != "no_proxy"}
    if not start.proxies and theirs.status in (407, 502, 503, 504) and proxy_for(url, without_exceptions):
        yield "This shell exempts the server from its proxy. The log does not say whether that start did."
