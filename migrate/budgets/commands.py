"""Follows a command through shells, tasks and runners, to the project's own programs. Nothing is run."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from migrate.budgets.imports import first_file, nearest, sources_below
from migrate.budgets.languages import LANGUAGES, language_of
from migrate.budgets.model import Script
from migrate.budgets.shell import COMPUTED, Shell, joined
from migrate.changes.draft import Draft
from migrate.command.model import Command
from migrate.command.parser import parse, program_name
from migrate.model.source import InputError, Source
from migrate.workspace.discovery import INSTALLED_FOLDERS

_MOST_SHELL_SCRIPTS = 50
_SYSTEM_FOLDERS = ("/usr/", "/bin/", "/opt/homebrew/")
_INSTALLED = INSTALLED_FOLDERS - {".git"}  # A script in .git/hooks is the project's own.
_SHELL_SHEBANG = re.compile(r"#!.{0,200}\b(?:ba|z|da|k)?sh\b")
_PYTHON_ENDINGS = (".py", "/__main__.py", "/__init__.py")


class Follower:
    """Each method takes the way so far, as a script whose `path` is the file that the command is written in."""

    def __init__(self, files: Draft) -> None:
        self.files = files
        self.scripts: list[Script] = []
        self._shell_scripts = 0

    def shell(self, text: str, way: Script) -> None:
        self._shell_scripts += 1
        if self._shell_scripts > _MOST_SHELL_SCRIPTS or way.via.count(way.path) > 3:
            self._lost(way, "its shell scripts go on past the limit")
            return

        def start(argv: list[str], directory: str, variables: Mapping[str, str]) -> None:
            if argv[0] in ("source", "."):
                argv = ["sh", *argv[1:]]
            self.command(parse(argv), way._replace(directory=directory, variables=variables))

        if re.search(r"(?i)(?:import|from|require)\W{1,4}anthropic", text):
            self._lost(way, "it calls the SDK from code inside a command line")
        if not Shell(way.directory, way.variables, way.top.as_posix(), start).read(Source(way.path, text)):
            self._lost(way, "some of its shell code cannot be read")

    def command(self, command: Command, way: Script) -> None:
        for word in command.directories:
            way = way._replace(directory=joined(way.directory, word.text))
        way = way._replace(
            variables={**way.variables, **dict(word.text.split("=", 1) for word in command.environment)},
            seconds=min(way.seconds, _time_limit(command)),
            words=" ".join((way.words, *command.argv[: command.rest])),
        )
        runner = command.runner.name.partition(" ")[0] if command.runner else ""
        target = command.target.text if command.target else ""
        projects = [option.value.text for option in command.options("project", "package") if option.value]
        project = Path(joined(way.directory, (projects or ["."])[0]))
        path = Path(joined(way.directory, re.sub(r"(?<=\.py):\w+$", "", target)))

        if command.kind == "code" and runner == "sh":
            self.shell(target, way)
        elif command.runs_elsewhere or command.kind in ("code", "line", "nothing") or target == "-":
            return
        elif COMPUTED in target:
            self._lost(way, "a command in it is worked out at run time")
        elif command.kind == "script" or (command.kind == "program" and "/" in target and _is_own(path, way)):
            self._file(path, way, command.argv[command.rest :], is_shell=runner == "sh")
        elif command.kind == "program" or any(command.options("package")):
            self._console_script(program_name(target), project, way)
        elif runner in ("npm", "pnpm", "yarn", "bun", "deno") and command.kind != "package":
            self._task(target or "start", project, way)
        elif runner in ("go", "java", "dotnet") and command.kind != "task" and COMPUTED not in str(project):
            self._sources(runner, target, project, way)
        elif command.kind == "module":
            self._python_module(target, project, way)
        elif runner in ("make", "mvn", "gradle", "cargo"):
            self._lost(way, f"what `{runner}` runs is not followed")

    def _file(self, path: Path, way: Script, arguments: Sequence[str] = (), *, is_shell: bool = False) -> None:
        """A file that is missing calls nothing."""
        if COMPUTED in str(path):
            self._lost(way, "a path in it is worked out at run time")
        if not _is_own(path, way) or not os.path.isfile(path):
            return
        way = way.then(path)
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(way.top)):
            self._lost(way, "it is outside the project")
            return
        source = Source(path, "")
        with suppress(InputError):
            source = self.files.read(path)
        if language_of(source):
            self.scripts.append(way)
        elif source.text and (is_shell or path.suffix == ".sh" or _SHELL_SHEBANG.match(source.text)):
            given = {str(number): word for number, word in enumerate([path.as_posix(), *arguments])}
            given |= {"BASH_SOURCE": path.as_posix(), "@": "\n".join(arguments)}
            self.shell(source.text, way._replace(variables={**way.variables, **given}))
        else:
            self._lost(way, "it is not a script in a language that has an Anthropic SDK")

    def _python_module(self, name: str, project: Path, way: Script) -> None:
        for path in first_file([project, project / "src"], name.replace(".", "/"), _PYTHON_ENDINGS):
            self._file(path, way)

    def _console_script(self, name: str, project: Path, way: Script) -> None:
        declared = rf"""(?m)^["']?{re.escape(name)}["']? *= *["']([\w.]+):"""
        for manifest in nearest("pyproject.toml", project, way.top):
            with suppress(InputError):
                for module in re.findall(declared, self.files.read(manifest).text):
                    self._python_module(module, manifest.parent, way.then(manifest))

    def _task(self, name: str, project: Path, way: Script) -> None:
        for file_name, key in (("package.json", "scripts"), ("deno.json", "tasks")):
            for manifest in nearest(file_name, project, way.top):
                document = self.files.json(manifest)
                for task in (f"pre{name}", name, f"post{name}"):
                    if document and (line := document.root.find(key, task)) and isinstance(line.data, str):
                        self.shell(line.data, way.then(manifest)._replace(directory=manifest.parent.as_posix()))

    def _sources(self, runner: str, target: str, project: Path, way: Script) -> None:
        """A compiled program is named by its folder or its main class. Any of its files leads to the others."""
        suffix = next(language.suffixes for language in LANGUAGES if re.fullmatch(language.runners, runner))
        folder = Path(joined(project.as_posix(), target))
        if runner == "java":
            paths = first_file([project, project / "src/main/java", project / "src"], target.replace(".", "/") + suffix)
        else:
            paths = sources_below(folder.parent if folder.suffix == ".csproj" else folder, suffix)
        for path in [path for path in paths if not path.stem.endswith("_test")][:1]:
            self._file(path, way)

    def _lost(self, way: Script, doubt: str) -> None:
        self.scripts.append(way._replace(doubt=doubt))


def _is_own(path: Path, way: Script) -> bool:
    if path.is_relative_to(way.top) and way.top != Path(way.top.anchor):
        return _INSTALLED.isdisjoint(path.relative_to(way.top).parent.parts)
    return _INSTALLED.isdisjoint(path.parent.parts) and not path.as_posix().startswith(_SYSTEM_FOLDERS)


def _time_limit(command: Command) -> float:
    """What `timeout` allows: its last word before the program."""
    if step := command.step("timeout"):
        following = [each.position for each in command.programs if each.position > step.program.position]
        limit = command.argv[min(following, default=command.rest) - 1]
        if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([smh]?)", limit):
            return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1) or math.inf
    return math.inf
