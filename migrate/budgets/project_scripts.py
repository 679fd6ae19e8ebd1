"""The scripts that a project's own files run. No file outside it counts, so every machine gets the same answer."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from migrate.budgets import hook_files
from migrate.budgets.calls import Program
from migrate.budgets.model import Budget, Script
from migrate.budgets.owners import Owner, Site, server_budget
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
    started, chosen = [], set()
    programs: dict[Path, Program] = {}
    for root in dict.fromkeys(root for path in paths for root in _roots_above(workspace, path)):
        for owner in _owners(workspace, root):
            for script in (script for script in owner.scripts if not script.doubt):
                program = programs[script.path] = programs.get(script.path) or Program(workspace.files, script)
                started.append((script, owner.budget))
                leads = [script.path, *script.via, *(root / name for name in _CONFIGS)]
                leads += [source.path for source in program.sources]
                if not named.isdisjoint(map(os.path.realpath, leads)):
                    chosen.add(script.path)
    for script, budget in started:
        if script.path in chosen and budget.seconds <= script.seconds:
            yield programs[script.path], budget

    for path in dict.fromkeys([*paths, *served]):
        with suppress(InputError):
            if path.suffix == ".py" and _SERVES_HTTP.search((source := workspace.files.read(path)).text):
                top = workspace.tracking.top(path.parent) or workspace.root
                needs_entry = path in chosen or os.path.realpath(path) not in named
                for budget in _http_budgets(workspace, source, needs_entry):
                    yield Program(workspace.files, Script(path, top, path.parent.as_posix())), budget


def _roots_above(workspace: Workspace, path: Path) -> list[Path]:
    """Nearest first. The home directory's settings are the user's, not a project's."""
    top, home = workspace.tracking.top(path.parent) or path.anchor, workspace.home
    is_users = path.parent in (home, home / ".claude")
    return [folder for folder in path.parents if folder.is_relative_to(top) and (is_users or folder != home)]


def _owners(workspace: Workspace, root: Path) -> Iterator[Owner]:
    files, own = workspace.files, ProjectSettings(workspace, root)
    variables = {"HOME": root.as_posix()} if root == workspace.home else {}
    site = Site(files, root, workspace.tracking.top(root) or root, own.timers, variables)
    yield from site.hooks(own.documents, [*own.documents, *hook_files.of_config_folder(files, root / ".claude")])
    # A plugin starts in the project of whoever installs it, so only paths from its own root lead anywhere.
    plugin = site._replace(directory=Path(root.anchor, COMPUTED), variables={"CLAUDE_PLUGIN_ROOT": root.as_posix()})
    if hook_files.is_plugin(files, root):
        yield from plugin.hooks([], hook_files.of_plugin(files, root, files.json(root / places.PLUGIN_MANIFEST)))
    for holder, name, entry in own.servers:
        if not is_remote(entry):
            yield (plugin if holder.loader == "plugin" else site).server(name, entry, holder.path)


def _http_budgets(workspace: Workspace, server: Source, needs_entry: bool) -> list[Budget]:
    above = [ProjectSettings(workspace, root) for root in _roots_above(workspace, server.path)]
    budgets = []
    for own in above:
        for _, name, entry in own.servers:
            if is_remote(entry) and _reaches(name, entry, server):
                budgets.append(server_budget(name, entry, own.timers))
    if budgets or needs_entry:
        return budgets
    timers = next((own.timers for own in above if own.documents or own.servers), Timers([]))
    return [Budget("an HTTP server with no entry here", timers.of_server({"type": "http"}).cutoff)]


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
