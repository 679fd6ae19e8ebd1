"""Which hooks and servers run which scripts, and how long each gives them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from migrate.budgets.commands import Follower
from migrate.budgets.model import Budget, Script
from migrate.budgets.shell import COMPUTED, joined
from migrate.changes.draft import Draft
from migrate.claude import hooks
from migrate.claude.timers import Timers
from migrate.claude.variables import REFERENCE
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.parser import parse
from migrate.model.node import Document, Entry, as_dict

_WINDOWS_VARIABLE = re.compile(r"\$env:(CLAUDE_\w+)|%(CLAUDE_\w+)%")


class Owner(NamedTuple):
    """A hook or a stdio server, with the scripts that it starts and the variables that Claude Code gives it."""

    budget: Budget
    scripts: list[Script]
    variables: Mapping[str, str]
    hook: hooks.Hook | None = None


class Site(NamedTuple):
    """Where Claude Code starts its hooks and servers."""

    files: Draft
    directory: Path
    top: Path
    timers: Timers
    variables: Mapping[str, str]  # HOME, or a plugin's paths, where those may be followed.

    def hooks(self, settings: Sequence[Document], documents: Iterable[Document]) -> Iterator[Owner]:
        """`settings` run from the weakest to the strongest, and may switch off the hooks in `documents`."""
        for hook in hooks.running_commands(settings, documents):
            follower, data, path = Follower(self.files), hook.node.data, hook.source.path
            way, name = self._way(path), path.name
            if name == "SKILL.md":
                way = way._replace(variables={**way.variables, "CLAUDE_SKILL_DIR": path.parent.as_posix()})
                name = f"{path.parent.name}/{name}"
            if "args" in data:
                follower.command(parse([_filled(word, way) for word in hook.words]), way)
            elif isinstance(data.get("command"), str) and COMPUTED not in data["command"]:
                follower.shell(_WINDOWS_VARIABLE.sub(r"${\1\2}", data["command"]), way)
            if "CLAUDE_PLUGIN_ROOT" in self.variables:
                limit = hooks.budget_in_plugin(hook, self.timers, settings)
            else:
                limit = hooks.budget(hook, self.timers)
            budget = Budget(f"the {hook.event} hook at {name}:{hook.line}", limit, event=hook.event)
            yield Owner(budget, follower.scripts, way.variables, hook)

    def server(self, name: str, entry: Entry, path: Path) -> Owner:
        follower, launch, way = Follower(self.files), unwrapped(entry), self._way(path)
        code = parse(launch.argv).code  # A shell fills in these words itself.
        argv = [word if position in code else _filled(word, way) for position, word in enumerate(launch.argv)]
        variables = {key: _filled(str(value), way) for key, value in as_dict(launch.env).items()}
        directory = joined(way.directory, _filled(launch.cwd or ".", way))
        follower.command(parse(argv), way._replace(directory=directory, variables={**way.variables, **variables}))
        return Owner(server_budget(name, entry, self.timers), follower.scripts, way.variables)

    def _way(self, config: Path) -> Script:
        directory = self.directory.as_posix()
        return Script(config, self.top, directory, {"CLAUDE_PROJECT_DIR": directory, **self.variables})


def server_budget(name: str, entry: Entry, timers: Timers) -> Budget:
    return Budget(f"the server `{name}`", timers.of_server(entry).cutoff, server=name)


def _filled(word: str, way: Script) -> str:
    known = {**way.variables, "PWD": way.directory, "workspaceFolder": way.directory}
    return REFERENCE.sub(lambda name: known.get(name["name"]) or name["default"] or COMPUTED, word).replace("\\", "/")
