"""Follows a command through shells, tasks and runners, to the project's own programs. Nothing is run."""

import math
import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from migrate.budgets.languages import LANGUAGES, language_of
from migrate.budgets.scripts import COMPUTED, Script, first_file, nearest, sources_below
from migrate.changes.draft import Draft
from migrate.command.model import Command
from migrate.command.parser import parse, program_name
from migrate.model.source import InputError, Source
from migrate.syntax.trees import parts, recovered_tree
from migrate.workspace.discovery import INSTALLED_FOLDERS

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MOST_SHELL_SCRIPTS = 50
_SYSTEM_FOLDERS = ("/usr/", "/bin/", "/opt/homebrew/")
_INSTALLED = INSTALLED_FOLDERS - {".git"}  # A script in .git/hooks is the project's own.
_SHELL_SHEBANG = re.compile(r"#!.{0,200}\b(?:ba|z|da|k)?sh\b")

_LONGEST_VALUE = 4096
_PLAIN_LINE = re.compile(r"[\w./-][\w./@:+-]*(?: [\w ./@:+=-]*)?")
_EXPANSION = re.compile(r"\$\{?(\w+)(?:\[0\])?(:?[-=?]|%/\*)?(?(2).*|\}?)", re.DOTALL)
_SUBSHELLS = ("subshell", "pipeline", "process_substitution", "command_substitution")
_LOOPS = ("for_statement", "c_style_for_statement", "while_statement")


class ScriptFinder:
    """Each method takes a `caller`: the script or config that the command is written in, and what is set there."""

    def __init__(self, files: Draft) -> None:
        self.files = files
        self.scripts: list[Script] = []
        self._shell_scripts = 0

    def shell(self, text: str, caller: Script) -> None:
        self._shell_scripts += 1
        if self._shell_scripts > _MOST_SHELL_SCRIPTS or caller.via.count(caller.path) > 3:
            self._give_up(caller, "its shell scripts go on past the limit")
            return
        if re.search(r"(?i)(?:import|from|require)\W{1,4}anthropic", text):
            self._give_up(caller, "it calls the SDK from code inside a command line")
        if not _Shell(self, caller).read(text):
            self._give_up(caller, "some of its shell code cannot be read")

    def command(self, command: Command, caller: Script) -> None:
        caller = _behind_runners(command, caller)
        runner = command.runner.name.partition(" ")[0] if command.runner else ""
        target = command.target.text if command.target else ""
        path = Path(caller.locate(re.sub(r"(?<=\.py):\w+$", "", target)))  # `server.py:app` names an object too.
        if command.kind == "code" and runner == "sh":
            self.shell(target, caller)
        elif command.runs_elsewhere or command.kind in ("code", "line", "nothing") or target == "-":
            return
        elif COMPUTED in target:
            self._give_up(caller, "a command in it is worked out at run time")
        elif command.kind == "script" or (command.kind == "program" and "/" in target and _is_own(path, caller)):
            self._file(path, caller, command.argv[command.rest :], is_shell=runner == "sh")
        else:
            self._by_name(command, runner, target, caller)

    def _by_name(self, command: Command, runner: str, target: str, caller: Script) -> None:
        """The target is no file, but something that a project defines."""
        projects = (option.value.text for option in command.options("project", "package") if option.value)
        project = Path(caller.locate(next(projects, ".")))
        operand = target or next(iter(command.argv[command.rest :]), "")
        if runner == "dotnet" and operand.endswith(".cs") and not any(command.options("project")):
            self._file(Path(caller.locate(operand)), caller)
        elif command.kind == "program" or any(command.options("package")):
            self._console_script(program_name(target), project, caller)
        elif runner in ("npm", "pnpm", "yarn", "bun", "deno") and command.kind != "package":
            self._task(target or "start", project, caller)
        elif runner in ("go", "java", "dotnet") and command.kind != "task" and COMPUTED not in str(project):
            self._sources(runner, target, project, caller)
        elif command.kind == "module":
            self._python_module(target, project, caller)
        elif runner in ("make", "mvn", "gradle", "cargo"):
            self._give_up(caller, f"what `{runner}` runs is not followed")

    def _file(self, path: Path, caller: Script, arguments: Sequence[str] = (), *, is_shell: bool = False) -> None:
        """A file that is missing calls nothing."""
        if COMPUTED in str(path):
            self._give_up(caller, "a path in it is worked out at run time")
        if not _is_own(path, caller) or not os.path.isfile(path):
            return
        caller = caller.leading_to(path)
        if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(caller.top)):
            self._give_up(caller, "it is outside the project")
            return
        source = Source(path, "")
        with suppress(InputError):
            source = self.files.read(path)
        if language_of(source):
            self.scripts.append(caller)
        elif source.text and (is_shell or path.suffix == ".sh" or _SHELL_SHEBANG.match(source.text)):
            given = {str(number): word for number, word in enumerate([path.as_posix(), *arguments])}
            given |= {"BASH_SOURCE": path.as_posix(), "@": "\n".join(arguments)}
            self.shell(source.text, caller.with_variables(given))
        else:
            self._give_up(caller, "it is not a script in a language that has an Anthropic SDK")

    def _python_module(self, name: str, project: Path, caller: Script) -> None:
        endings = (".py", "/__main__.py", "/__init__.py")
        for path in first_file([project, project / "src"], name.replace(".", "/"), endings):
            self._file(path, caller)

    def _console_script(self, name: str, project: Path, caller: Script) -> None:
        declared = rf"""(?m)^["']?{re.escape(name)}["']? *= *["']([\w.]+):"""
        for manifest in nearest("pyproject.toml", project, caller.top):
            with suppress(InputError):
                for module in re.findall(declared, self.files.read(manifest).text):
                    self._python_module(module, manifest.parent, caller.leading_to(manifest))

    def _task(self, name: str, project: Path, caller: Script) -> None:
        for file_name, key in (("package.json", "scripts"), ("deno.json", "tasks")):
            for manifest in nearest(file_name, project, caller.top):
                document = self.files.json(manifest)
                in_package = caller.leading_to(manifest)._replace(directory=manifest.parent.as_posix())
                for task in (f"pre{name}", name, f"post{name}"):
                    line = document and document.root.find(key, task)
                    if line and isinstance(line.data, str):
                        self.shell(line.data, in_package)

    def _sources(self, runner: str, target: str, project: Path, caller: Script) -> None:
        """A compiled program is named by its folder or its main class. Any of its files leads to the others."""
        suffix = next(each.suffixes.split()[0] for each in LANGUAGES if re.fullmatch(each.runners, runner))
        if runner == "java":
            paths = first_file([project, project / "src/main/java", project / "src"], target.replace(".", "/") + suffix)
        else:
            folder = Path(caller._replace(directory=project.as_posix()).locate(target))
            if folder.suffix == ".csproj":
                folder = folder.parent
            paths = sources_below(folder, suffix)
        if first := next((path for path in paths if not path.stem.endswith("_test")), None):
            self._file(first, caller)

    def _give_up(self, caller: Script, doubt: str) -> None:
        self.scripts.append(caller._replace(doubt=doubt))


def _behind_runners(command: Command, caller: Script) -> Script:
    """Adds the directory, the variables and the time limit that the command's runners set."""
    if command.step("xargs"):
        caller = caller.in_loop()
    for word in command.directories:
        caller = caller.after_cd(word.text)
    caller = caller.with_variables(dict(word.text.split("=", 1) for word in command.environment))
    words = " ".join((caller.runner_words, *command.argv[: command.rest]))
    return caller._replace(time_limit=min(caller.time_limit, _time_limit(command)), runner_words=words)


def _is_own(path: Path, caller: Script) -> bool:
    """Whether the file is neither part of an installed package nor a program of the system."""
    if path.is_relative_to(caller.top) and caller.top != Path(caller.top.anchor):
        return _INSTALLED.isdisjoint(path.relative_to(caller.top).parent.parts)
    return _INSTALLED.isdisjoint(path.parent.parts) and not path.as_posix().startswith(_SYSTEM_FOLDERS)


def _time_limit(command: Command) -> float:
    """What `timeout` allows: its last word before the program."""
    if step := command.step("timeout"):
        later_programs = [each.position for each in command.programs if each.position > step.program.position]
        limit = command.argv[min(later_programs, default=command.rest) - 1]
        if found := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([smh]?)", limit):
            unit = {"m": 60, "h": 3600}.get(found[2], 1)
            return float(found[1]) * unit or math.inf  # `timeout 0` sets no limit.
    return math.inf


class _Shell:
    """Hands each command that a shell script waits for to the finder, in a condition or a function too."""

    def __init__(self, finder: ScriptFinder, caller: Script) -> None:
        self.finder = finder
        self.caller = caller  # With the directory and the variables as the commands so far have left them.

    def read(self, text: str) -> bool:
        """Whether all of it could be read."""
        if _PLAIN_LINE.fullmatch(text):  # It needs no parser.
            self._command(text.split(), {})
            return True
        root, error = recovered_tree(Source(self.caller.path, text.replace("\r\n", " \n")), "bash")
        with suppress(RecursionError):
            self._run(root)
            return error is None
        return False

    def _run(self, code: "SgNode") -> str:
        """Follows the code, and returns what it prints."""
        after = code.next()
        if code.kind() == "ERROR" or (after and after.kind() == "&"):
            return COMPUTED
        if code.kind() == "variable_assignment":
            self.caller = self.caller.with_variables(self._assigned([code]))
            return COMPUTED
        if code.kind() == "command":
            words = [*parts(code.field("name")), *code.field_children("argument")]
            argv = [text for word in words for text in self._split(word)]
            if not argv:
                return COMPUTED
            return self._command(argv, self._assigned(parts(code)))
        before = self.caller
        if code.kind() in _LOOPS:
            self.caller = before.in_loop()
        printed = [self._run(part) for part in parts(code)] or [COMPUTED]
        self.caller = self.caller._replace(loop_time_limit=before.loop_time_limit)
        if code.kind() in _SUBSHELLS:
            self.caller = before
        if code.kind() == "redirected_statement" or any(child.kind() == "||" for child in code.children()):
            return printed[0]
        return printed[-1]

    def _command(self, argv: list[str], own_variables: Mapping[str, str]) -> str:
        name = argv[0]
        last = argv[-1]
        if name in ("cd", "pushd"):
            self.caller = self.caller.after_cd(last)
        elif name == "dirname":
            return posixpath.dirname(last) or "."
        elif name == "pwd":
            return self.caller.locate(".")
        elif name in ("realpath", "readlink"):
            return self.caller.locate(last)
        elif name in ("echo", "which") or argv[:2] == ["command", "-v"]:
            return last
        elif name == "git" and "--show-toplevel" in argv:
            return self.caller.top.as_posix()
        elif name in ("source", "."):
            self._command(["sh", *argv[1:]], own_variables)
        else:
            self.finder.command(parse(argv), self.caller.with_variables(own_variables))
        return COMPUTED

    def _assigned(self, codes: list["SgNode"]) -> dict[str, str]:
        assignments = (code for code in codes if code.kind() == "variable_assignment")
        return {parts(code)[0].text(): "".join(map(self._word, parts(code)[1:])) for code in assignments}

    def _split(self, code: "SgNode") -> list[str]:
        if code.text().strip('"') in ("$@", "${@}"):
            return self.caller.variables.get("@", "").splitlines()
        if code.kind() in ("expansion", "simple_expansion"):
            return self._word(code).split()
        return [self._word(code)]

    def _word(self, code: "SgNode") -> str:
        kind = code.kind()
        text = code.text()
        if kind == "word" and text.startswith("~/"):
            return self.caller.variables.get("HOME", COMPUTED) + text[1:]
        if kind in ("word", "number", "string_content"):
            return re.sub(r"\\(\W)", r"\1", text)
        if kind == "raw_string":
            return text[1:-1]
        if kind in ("string", "concatenation"):
            return "".join(map(self._word, parts(code)))
        found = _EXPANSION.fullmatch(text.strip())
        if not found:
            return self._run(code)
        name, operator = found.groups()
        value = {**self.caller.variables, "PWD": self.caller.directory}.get(name)
        if value is None and operator in ("-", ":-", "=", ":="):
            return "".join(map(self._word, parts(code)[1:]))
        if value is None or len(value) > _LONGEST_VALUE:
            return COMPUTED
        if operator == "%/*":
            return posixpath.dirname(value)
        return value
