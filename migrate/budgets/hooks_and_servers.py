"""Which hooks and servers run which scripts, and how long each gives them."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from migrate.budgets.commands import ScriptFinder
from migrate.budgets.scripts import Script
from migrate.budgets.shell import COMPUTED, joined
from migrate.changes.draft import Draft
from migrate.claude import hooks, places
from migrate.claude.timers import Timers
from migrate.claude.variables import REFERENCE
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.parser import parse
from migrate.model.node import Document, Entry, as_dict, container
from migrate.model.source import InputError
from migrate.model.timers import Limit

_WINDOWS_VARIABLE = re.compile(r"\$env:(CLAUDE_\w+)|%(CLAUDE_\w+)%")

_SKILLS = ("skills/*/SKILL.md", "commands/**/*.md")
_PLUGIN_HOOKS = "hooks/hooks.json"


class Budget(NamedTuple):
    """The time that Claude Code gives a hook or a server."""

    owner: str  # "the UserPromptSubmit hook at settings.json:7"
    limit: Limit
    server: str | None = None
    event: str = ""  # Of a hook.

    @property
    def seconds(self) -> float:
        return self.limit.ms / 1000 if self.limit.ms else math.inf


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
            caller = self._config(path)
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
        caller = self._config(path)
        code = parse(launch.argv).code  # A shell fills in these words itself.
        argv = [word if position in code else _filled(word, caller) for position, word in enumerate(launch.argv)]
        variables = {key: _filled(str(value), caller) for key, value in as_dict(launch.env).items()}
        directory = joined(caller.directory, _filled(launch.cwd or ".", caller))
        finder.command(parse(argv), caller._replace(directory=directory).with_variables(variables))
        return HookOrServer(server_budget(name, entry, self.timers), finder.scripts, caller.variables)

    def _config(self, config: Path) -> Script:
        directory = self.directory.as_posix()
        return Script(config, self.top, directory, {"CLAUDE_PROJECT_DIR": directory, **self.variables})


def server_budget(name: str, entry: Entry, timers: Timers) -> Budget:
    return Budget(f"the server `{name}`", timers.of_server(entry).cutoff, server=name)


def _filled(word: str, caller: Script) -> str:
    known = {**caller.variables, "PWD": caller.directory, "workspaceFolder": caller.directory}
    return REFERENCE.sub(lambda name: known.get(name["name"]) or name["default"] or COMPUTED, word).replace("\\", "/")


def _hooks_in_front_matter(files: Draft, folder: Path, patterns: Iterable[str]) -> Iterator[Document]:
    for path in sorted(path for pattern in patterns for path in folder.glob(pattern)):
        with suppress(InputError):
            if re.search(rb"(?m)^[\"']?hooks[\"']?[ \t]*:", files.content(path)):
                from migrate.syntax import front_matter

                source = files.read(path)
                yield Document(source, front_matter.parse(source, lambda key: key == "hooks"))


def hooks_in_folder(files: Draft, folder: Path) -> Iterator[Document]:
    """The skills, commands and subagents with hooks in a project's or the user's `.claude`."""
    return _hooks_in_front_matter(files, folder, (*_SKILLS, "agents/**/*.md"))


def is_plugin(files: Draft, root: Path) -> bool:
    """A manifest is optional, but other tools have a file of hooks by the same name."""
    hooks = files.json(root / _PLUGIN_HOOKS)
    return files.exists(root / places.PLUGIN_MANIFEST) or bool(hooks and "CLAUDE_PLUGIN_ROOT" in hooks.source.text)


def hooks_in_plugin(files: Draft, root: Path, manifest: Document | None) -> Iterator[Document]:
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
    yield from filter(None, (files.json(path) for path in paths if path.is_relative_to(root)))
    yield from inline
    yield from _hooks_in_front_matter(files, root, _SKILLS)
