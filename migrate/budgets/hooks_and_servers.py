"""Which hooks and servers run which scripts, and how long each gives them."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.budgets.calls import Program
from migrate.budgets.commands import ScriptFinder
from migrate.budgets.scripts import COMPUTED, Script, folders_above
from migrate.changes.draft import Draft
from migrate.claude import hooks, places
from migrate.claude.timers import Timers
from migrate.claude.variables import REFERENCE
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.parser import parse
from migrate.model.loopback import LOOPBACK_HOSTS
from migrate.model.node import Document, Entry, as_dict, container
from migrate.model.server import is_remote
from migrate.model.source import InputError, Source
from migrate.model.timers import Limit
from migrate.workspace.project_settings import ProjectSettings
from migrate.workspace.workspace import Workspace

_WINDOWS_VARIABLE = re.compile(r"\$env:(CLAUDE_\w+)|%(CLAUDE_\w+)%")
_SKILLS = ("skills/*/SKILL.md", "commands/**/*.md")
_PLUGIN_HOOKS = "hooks/hooks.json"
# The `env` of a settings file bears on servers too, and a manifest stands for its plugin.
_CONFIGS = (places.SHARED_SETTINGS, places.LOCAL_SETTINGS, places.PLUGIN_MANIFEST)
_SERVES_HTTP = re.compile(
    r"\.run(?:_async)?\(\s*+(?:[^()]*transport\s*=\s*)?[\"'](?:http|streamable-http|sse)[\"']"
    r"|(?:http_app|sse_app|_http_async|run_sse_async|StreamableHTTPSessionManager|SseServerTransport)\("
)
_LOOPBACK_PORT = re.compile(rf"https?://(?:{'|'.join(map(re.escape, LOOPBACK_HOSTS))}):(\d{{1,5}})(?:/|$)")


class Budget(NamedTuple):
    """The time that Claude Code gives a hook or a server."""

    owner: str  # "the UserPromptSubmit hook at settings.json:7"
    limit: Limit
    server: str | None = None
    event: str = ""  # Of a hook.

    @property
    def seconds(self) -> float:
        return (self.limit.ms or math.inf) / 1000


class HookOrServer(NamedTuple):
    """A hook or a stdio server, with the scripts that it starts and the variables that Claude Code gives it."""

    budget: Budget
    scripts: list[Script]
    variables: Mapping[str, str]
    hook: hooks.Hook | None = None


class StartContext(NamedTuple):
    """Where Claude Code starts its hooks and servers."""

    files: Draft
    directory: Path
    top: Path
    timers: Timers
    variables: Mapping[str, str]  # HOME, or a plugin's paths, where those may be followed.

    def hooks(self, settings: Sequence[Document], documents: Iterable[Document]) -> Iterator[HookOrServer]:
        """`settings` run from the weakest to the strongest, and may switch off the hooks in `documents`."""
        for hook in hooks.running_commands(settings, documents):
            finder = ScriptFinder(self.files)
            data = hook.node.data
            path = hook.source.path
            caller = self._caller(path)
            name = path.name
            if name == "SKILL.md":
                caller = caller.with_variables({"CLAUDE_SKILL_DIR": path.parent.as_posix()})
                name = f"{path.parent.name}/{name}"
            if "args" in data:
                finder.command(parse([_filled(word, caller) for word in hook.words]), caller)
            elif isinstance(data.get("command"), str) and COMPUTED not in data["command"]:
                finder.shell(_WINDOWS_VARIABLE.sub(r"${\1\2}", data["command"]), caller)
            if "CLAUDE_PLUGIN_ROOT" in self.variables:
                limit = hooks.budget_in_plugin(hook, self.timers, settings)
            else:
                limit = hooks.budget(hook, self.timers)
            budget = Budget(f"the {hook.event} hook at {name}:{hook.line}", limit, event=hook.event)
            yield HookOrServer(budget, finder.scripts, caller.variables, hook)

    def server(self, name: str, entry: Entry, path: Path) -> HookOrServer:
        finder = ScriptFinder(self.files)
        launch = unwrapped(entry)
        caller = self._caller(path)
        code = parse(launch.argv).code  # A shell fills in these words itself.
        argv = [word if position in code else _filled(word, caller) for position, word in enumerate(launch.argv)]
        variables = {key: _filled(str(value), caller) for key, value in as_dict(launch.env).items()}
        directory = _filled(launch.cwd or ".", caller)
        finder.command(parse(argv), caller.after_cd(directory).with_variables(variables))
        return HookOrServer(_server_budget(name, entry, self.timers), finder.scripts, caller.variables)

    def hook_files_in_folder(self, folder: Path) -> Iterator[Document]:
        """The skills, commands and subagents with hooks in a project's or the user's `.claude`."""
        return self._with_front_matter(folder, (*_SKILLS, "agents/**/*.md"))

    def hook_files_in_plugin(self, root: Path, manifest: Document | None) -> Iterator[Document]:
        """Claude Code ignores the hooks of a plugin's subagents."""
        names = [_PLUGIN_HOOKS]
        inline = []
        if manifest and (named := manifest.root.find("hooks")):
            parts = named.children if isinstance(named.data, list) else [named]
            for part in parts:
                if isinstance(part.data, str) and "\0" not in part.data:
                    names.append(part.data)
                elif isinstance(part.data, dict):
                    wrapped = container([part._replace(key="hooks")], part.start, part.end, keyed=True)
                    inline.append(Document(manifest.source, wrapped))
        paths = dict.fromkeys(Path(os.path.normpath(root / name)) for name in names)
        yield from filter(None, (self.files.json(path) for path in paths if path.is_relative_to(root)))
        yield from inline
        yield from self._with_front_matter(root, _SKILLS)

    def _with_front_matter(self, folder: Path, patterns: Iterable[str]) -> Iterator[Document]:
        for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
            with suppress(InputError):
                if re.search(rb"(?m)^[\"']?hooks[\"']?[ \t]*:", self.files.content(path)):
                    from migrate.syntax import front_matter

                    source = self.files.read(path)
                    yield Document(source, front_matter.parse(source, lambda key: key == "hooks"))

    def _caller(self, config: Path) -> Script:
        directory = self.directory.as_posix()
        return Script(config, self.top, directory, {"CLAUDE_PROJECT_DIR": directory, **self.variables})


def _server_budget(name: str, entry: Entry, timers: Timers) -> Budget:
    return Budget(f"the server `{name}`", timers.of_server(entry).cutoff, server=name)


def _filled(word: str, caller: Script) -> str:
    known = {**caller.variables, "PWD": caller.directory, "workspaceFolder": caller.directory}
    return REFERENCE.sub(lambda name: known.get(name["name"]) or name["default"] or COMPUTED, word).replace("\\", "/")


def programs_for(workspace: Workspace, paths: list[Path], served: Iterable[Path]) -> Iterator[tuple[Program, Budget]]:
    """Each program that one of `paths` is part of or leads to, with each of its budgets.

    `served` are files that count only if they are servers which an entry reaches over HTTP. No file outside the
    project counts, so every machine gets the same answer.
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
        if script.path in chosen and budget.seconds <= script.time_limit:
            yield programs[script.path], budget
    for path in dict.fromkeys([*paths, *served]):
        if path.suffix == ".py":
            with suppress(InputError):
                needs_entry = path in chosen or os.path.realpath(path) not in named
                yield from _http_server(workspace, path, needs_entry)


def _started_scripts(workspace: Workspace, paths: list[Path]) -> Iterator[tuple[Path, Script, Budget]]:
    """The scripts that each project above the paths starts, with that project's root."""
    for root in dict.fromkeys(root for path in paths for root in _roots_above(workspace, path)):
        for owner in _hooks_and_servers(workspace, root):
            for script in owner.scripts:
                if not script.doubt:
                    yield root, script, owner.budget


def _roots_above(workspace: Workspace, path: Path) -> list[Path]:
    """Possible roots, nearest first. The home directory's settings are the user's, not a project's."""
    top = workspace.tracking.top(path.parent) or Path(path.anchor)
    is_users = path.parent in (workspace.home, workspace.home / ".claude")
    return [folder for folder in folders_above(path, top) if is_users or folder != workspace.home]


def _hooks_and_servers(workspace: Workspace, root: Path) -> Iterator[HookOrServer]:
    own = ProjectSettings(workspace, root)
    variables = {"HOME": root.as_posix()} if root == workspace.home else {}
    project = StartContext(workspace.files, root, workspace.tracking.top(root) or root, own.timers, variables)
    yield from project.hooks(own.documents, [*own.documents, *project.hook_files_in_folder(root / ".claude")])
    # A plugin starts in the project of whoever installs it, so only paths from its own root lead anywhere.
    plugin = project._replace(directory=Path(root.anchor, COMPUTED), variables={"CLAUDE_PLUGIN_ROOT": root.as_posix()})
    manifest = root / places.PLUGIN_MANIFEST
    # A manifest is optional, but other tools have a file of hooks by the same name.
    hook_file = workspace.files.json(root / _PLUGIN_HOOKS)
    if workspace.files.exists(manifest) or (hook_file and "CLAUDE_PLUGIN_ROOT" in hook_file.source.text):
        yield from plugin.hooks([], plugin.hook_files_in_plugin(root, workspace.files.json(manifest)))
    for server_map, name, entry in own.servers:
        if not is_remote(entry):
            context = plugin if server_map.loader == "plugin" else project
            yield context.server(name, entry, server_map.path)


def _http_server(workspace: Workspace, path: Path, needs_entry: bool) -> Iterator[tuple[Program, Budget]]:
    """The file, if it serves HTTP, with the budget of each entry that reaches it, or else the default one."""
    source = workspace.files.read(path)
    if not _SERVES_HTTP.search(source.text):
        return
    above = [ProjectSettings(workspace, root) for root in _roots_above(workspace, path)]
    budgets = []
    for own in above:
        for _, name, entry in own.servers:
            if is_remote(entry) and _reaches(name, entry, source):
                budgets.append(_server_budget(name, entry, own.timers))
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
