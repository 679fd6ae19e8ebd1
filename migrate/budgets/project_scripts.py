"""The scripts that a project's own files run. No file outside it counts, so every machine gets the same answer."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from migrate.budgets.calls import Program
from migrate.budgets.hooks_and_servers import (
    Budget,
    HookOrServer,
    StartContext,
    hooks_in_folder,
    hooks_in_plugin,
    is_plugin,
    server_budget,
)
from migrate.budgets.scripts import Script
from migrate.budgets.shell import COMPUTED
from migrate.claude import places
from migrate.claude.timers import Timers
from migrate.claude.variables import REFERENCE
from migrate.model.loopback import LOOPBACK_HOSTS
from migrate.model.node import Entry
from migrate.model.server import is_remote
from migrate.model.source import InputError, Source
from migrate.workspace.project_settings import ProjectSettings
from migrate.workspace.workspace import Workspace

# The `env` of a settings file bears on servers too, and a manifest stands for its plugin.
_CONFIGS = (places.SHARED_SETTINGS, places.LOCAL_SETTINGS, places.PLUGIN_MANIFEST)
_SERVES_HTTP = re.compile(
    r"\.run(?:_async)?\(\s*(?:[^()]*transport\s*=\s*)?[\"'](?:http|streamable-http|sse)[\"']"
    r"|(?:http_app|sse_app|_http_async|run_sse_async|StreamableHTTPSessionManager|SseServerTransport)\("
)
_LOOPBACK_PORT = re.compile(rf"https?://(?:{'|'.join(map(re.escape, LOOPBACK_HOSTS))}):(\d{{1,5}})(?:/|$)")


def programs_for(workspace: Workspace, paths: list[Path], served: Iterable[Path]) -> Iterator[tuple[Program, Budget]]:
    """Each program that one of `paths` is part of or leads to, with each of its budgets.

    `served` are files that count only if they are servers which an entry reaches over HTTP.
    """
    named = set(map(os.path.realpath, paths))
    started = list(_started_scripts(workspace, paths))
    programs: dict[Path, Program] = {}
    chosen = set()
    for root, script, _ in started:
        if script.path not in programs:
            programs[script.path] = Program(workspace.files, script)
        related = [script.path, *script.via, *(root / name for name in _CONFIGS)]
        related += [source.path for source in programs[script.path].sources]
        if not named.isdisjoint(map(os.path.realpath, related)):
            chosen.add(script.path)
    for _, script, budget in started:
        if script.path in chosen and budget.seconds <= script.seconds:
            yield programs[script.path], budget
    for path in dict.fromkeys([*paths, *served]):
        if path.suffix == ".py":
            with suppress(InputError):
                yield from _http_server(workspace, path, path in chosen or os.path.realpath(path) not in named)


def _started_scripts(workspace: Workspace, paths: list[Path]) -> Iterator[tuple[Path, Script, Budget]]:
    """The scripts that each project above the paths starts, with that project's root."""
    for root in dict.fromkeys(root for path in paths for root in _roots_above(workspace, path)):
        for owner in _hooks_and_servers(workspace, root):
            yield from ((root, script, owner.budget) for script in owner.scripts if not script.doubt)


def _roots_above(workspace: Workspace, path: Path) -> list[Path]:
    """Nearest first. The home directory's settings are the user's, not a project's."""
    top = workspace.tracking.top(path.parent) or path.anchor
    home = workspace.home
    is_users = path.parent in (home, home / ".claude")
    return [folder for folder in path.parents if folder.is_relative_to(top) and (is_users or folder != home)]


def _hooks_and_servers(workspace: Workspace, root: Path) -> Iterator[HookOrServer]:
    files = workspace.files
    own = ProjectSettings(workspace, root)
    variables = {"HOME": root.as_posix()} if root == workspace.home else {}
    context = StartContext(files, root, workspace.tracking.top(root) or root, own.timers, variables)
    yield from context.hooks(own.documents, [*own.documents, *hooks_in_folder(files, root / ".claude")])
    # A plugin starts in the project of whoever installs it, so only paths from its own root lead anywhere.
    plugin = context._replace(directory=Path(root.anchor, COMPUTED), variables={"CLAUDE_PLUGIN_ROOT": root.as_posix()})
    if is_plugin(files, root):
        yield from plugin.hooks([], hooks_in_plugin(files, root, files.json(root / places.PLUGIN_MANIFEST)))
    for server_map, name, entry in own.servers:
        if not is_remote(entry):
            context = plugin if server_map.loader == "plugin" else context
            yield context.server(name, entry, server_map.path)


def _http_server(workspace: Workspace, path: Path, needs_entry: bool) -> Iterator[tuple[Program, Budget]]:
    source = workspace.files.read(path)
    if not _SERVES_HTTP.search(source.text):
        return
    above = [ProjectSettings(workspace, root) for root in _roots_above(workspace, path)]
    budgets = []
    for own in above:
        for _, name, entry in own.servers:
            if is_remote(entry) and _reaches(name, entry, source):
                budgets.append(server_budget(name, entry, own.timers))
    if not budgets and not needs_entry:
        timers = next((own.timers for own in above if own.documents or own.servers), Timers([]))
        budgets.append(Budget("an HTTP server with no entry here", timers.of_server({"type": "http"}).cutoff))
    top = workspace.tracking.top(path.parent) or workspace.root
    for budget in budgets:
        yield Program(workspace.files, Script(path, top, path.parent.as_posix())), budget


def _reaches(name: str, entry: Entry, server: Source) -> bool:
    """An entry is named like the server, its file or its folder, or else it is on the server's loopback port."""
    names = re.findall(r"(?:MCP|Server)\(\s*(?:name\s*=\s*)?[\"']([^\"'\n]+)", server.text)
    if _letters(name) in map(_letters, [*names, server.path.stem, server.path.parent.name]):
        return True
    address = _LOOPBACK_PORT.match(REFERENCE.sub(r"\g<default>", str(entry.get("url"))))
    ports = re.findall(r"\bport\s*=\s*(\d*)", server.text) or ["8000"]  # One that is computed is empty, and may be any.
    return bool(address and (address[1] in ports or "" in ports))


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
