"""Stage 3 for a program: the files that it needs, as far as that can be judged without running anything."""

import os
from collections.abc import Iterator
from pathlib import Path

from migrate.command.launcher.launch import HOME, ROOT
from migrate.command.launcher.programs.launcher import find_env_file
from migrate.command.launcher.runtimes import as_found_here
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.model import Word
from migrate.command.parser import SOURCE_FILE, parse
from migrate.command.paths import map_texts
from migrate.doctor.machine import modules, programs
from migrate.doctor.subject import Subject
from migrate.model.diagnosis import Obstacle
from migrate.model.server import argv_of
from migrate.model.text import shown, typed
from migrate.model.windows import is_windows_command, is_windows_path

# The cause, what is wrong, and the next step.
Fault = tuple[str, str, str]


class Start:
    """A stdio server's command, with our launcher taken off, and the directories that it passes through."""

    def __init__(self, subject: Subject) -> None:
        self.subject, self.home = subject, subject.session.workspace.home
        launch = unwrapped(subject.entry)
        self._is_wrapped = len(launch.argv) <= len(subject.entry["args"])
        if self._is_wrapped:
            launch = map_texts(launch, lambda text: text.replace(ROOT, str(subject.root)).replace(HOME, str(self.home)))
            launch = as_found_here(launch, argv_of(subject.entry), subject.root)
        self.launch, self.command = launch, parse(launch.argv)
        assigned = dict(word.text.split("=", 1) for word in self.command.environment)
        self.environment = subject.environment | launch.env
        self.inner_environment = self.environment | assigned
        self.first = subject.root if launch.rooted else subject.directory
        self.base = self.first / (launch.cwd or "")
        self.last = self.base.joinpath(*(word.text for word in self.command.directories))

    @property
    def script(self) -> Word | None:
        """The file that is run, if we know where it is looked for."""
        command, target = self.command, self.command.target
        if command.kind != "script" or not target or not command.knows(target.position) or command.runs_elsewhere:
            return None
        is_lost = any(step.moves for step in command.steps) and not os.path.isabs(target.text)
        is_file = SOURCE_FILE.search(target.text) and ":" not in target.text[2:]  # Not a URL, `jsr:` or `file:object`.
        return target if is_file and not is_lost else None

    @property
    def projects(self) -> list[Path]:
        """The folders whose own installs it may have been meant to use."""
        above = (self.last / self.script.text).parents[:3] if self.script else ()
        folders = (self.last, *above, self.subject.directory, self.subject.root)
        return list(dict.fromkeys(Path(os.path.normpath(folder)) for folder in folders))

    def obstacles(self) -> Iterator[Obstacle]:
        for word, (cause, message, step) in self._faults():
            field = word.field if word and not self._is_wrapped else ("command",)
            yield Obstacle("will not start", cause, message, step, self.subject.position(*field), tentative=True)
        yield from self._suspected_modules()

    def _faults(self) -> Iterator[tuple[Word | None, Fault]]:
        launch, command = self.launch, self.command
        if launch.env_file and not find_env_file(self.first / launch.env_file):
            yield from ((None, fault) for fault in self._file("env file", launch.env_file, self.first))
        yield from ((None, fault) for fault in self._file("directory", launch.cwd or "", self.first))
        here, environment = self.base, self.environment
        for index, word in enumerate(command.programs):
            yield from ((word, fault) for fault in self._program(word.text, here, environment))
            if index == len(command.steps) or not command.steps[index].runner.keeps_path:
                break
            here = here.joinpath(*(one.text for one in command.steps[index].values("directory")))
            environment = self.inner_environment
        here = self.base
        for step in command.steps:
            if step.runner.remote or not command.knows(step.verb.position):
                break
            for word in step.values("directory"):
                yield from ((word, fault) for fault in self._file("directory", word.text, here))
                here /= word.text
            for option in step.options:
                if option.role == "env_file" and option.value and not option.flag.endswith("if-exists"):
                    yield from ((option.value, fault) for fault in self._file("env file", option.value.text, here))
            if step.moves:
                break
        if script := self.script:
            yield from ((script, fault) for fault in self._file("script", script.text, self.last))
            is_for_shell = command.runner and command.runner.name == "sh" and os.name == "posix"
            if is_for_shell and programs.first_line(self.last / script.text).endswith("\r\n"):
                yield script, self._line_ends(self.last / script.text)

    def _said(self, path: str | Path) -> str:
        return self.subject.redacted.line(str(path))

    def _file(self, what: str, path: str, base: Path) -> Iterator[Fault]:
        is_full = os.path.isabs(path)
        # An unset variable and a missing directory have been reported already.
        if not path or "${" in path or os.path.exists(base / path) or not (is_full or os.path.isdir(base)):
            return
        root, step = self.subject.root, "Create or build it, or correct the path."
        if os.name == "posix" and is_windows_path(path):
            is_full, step = True, "That is a Windows path: write the one that it has on this machine."
        elif not is_full and base == self.subject.directory and os.path.exists(root / path):
            step = f"Start Claude Code in {root}, or run `migrate fix --paths portable --write` there."
            if self.subject.definition.plugin:
                step = "Tell the plugin's author to start the path with ${CLAUDE_PLUGIN_ROOT}."
        elif what == "command":
            step = self.replacing(path) or step
        elif is_full and (others := programs.other_versions(path)):
            step = f"Use `{self._said(others[0])}`, the version that is installed."
        place = "" if is_full else f" in {self._said(os.path.normpath(base))}"
        yield f"missing-{what.replace(' ', '-')}", f"The {what} `{self._said(path)}` does not exist{place}.", step

    def _program(self, name: str, base: Path, environment: dict[str, str]) -> Iterator[Fault]:
        if found := programs.found_command(name, base, environment):
            yield from self._interpreter(found, environment)
        elif not os.path.dirname(name) and "${" not in name and not is_windows_path(name):
            step = self.replacing(name) or "Install it, or write its full path in `command`."
            if os.name != "nt" and is_windows_command(name):
                step = "That is a Windows command: write the one that this system has."
                if "WSL_DISTRO_NAME" in environment:
                    step = "WSL starts a Windows program only by its full name, such as `cmd.exe`, or its /mnt path."
            elif os.name == "nt" and name == "sh":
                step = "Windows has no `sh`. If it is migrate's wrapper, run `migrate fix --launcher file --write`."
            yield "missing-command", f"The command `{self._said(name)}` is not on PATH.", step
        elif not os.path.exists(base / name):
            yield from self._file("command", name, base)
        elif os.path.isdir(base / name):
            yield "not-executable", f"The command `{self._said(name)}` is a folder.", "Name the program in it."
        else:
            step = f"Run `chmod +x {self._said(typed(base / name))}`."
            if os.name == "nt":
                step = "Windows starts only .exe, .cmd and .bat files: put its interpreter in `command`."
            yield "not-executable", f"The command `{self._said(name)}` is not an executable file.", step
            yield from self._interpreter(str(base / name), environment)

    def _interpreter(self, path: str, environment: dict[str, str]) -> Iterator[Fault]:
        if not (shebang := programs.shebang_of(path)):
            return
        if shebang.ends_in_return:
            yield self._line_ends(Path(path))
        if not programs.found_command(name := shebang.interpreter, self.base, environment):
            absence = "does not exist" if os.path.dirname(name) else "is not on PATH"
            message = f"{self._said(shown(Path(path)))} is run by `{self._said(name)}`, which {absence}."
            step = "Install that, or correct the `#!` line. A virtual environment that was moved has to be made anew."
            if not os.path.dirname(name):
                step = self.extending_path(name, Path(path).parent) or "Install that."
            yield "missing-interpreter", message, step

    def _line_ends(self, path: Path) -> Fault:
        message = f"{self._said(shown(path))} has Windows line ends (CRLF), which spoil its `#!` line and shell code."
        return "crlf-script", message, f"Run `perl -pi -e 's/\\r$//' {self._said(typed(path))}`."

    def replacing(self, name: str) -> str | None:
        """The step that starts the program which is installed, in place of one that was not found."""
        if not (found := programs.replacement(name, self.projects, self.home, self.environment)):
            return None
        path, folder = self._said(found), self._said(os.path.dirname(found))
        on_path = f"put {folder} on PATH in the shell that starts Claude Code"
        if not programs.can_start(found, self.environment):
            also = "" if os.path.basename(found) == name else ", and write that path in its place"
            return f"`{path}` would work, but needs the programs beside it: {on_path}{also}."
        either = f", or {on_path}" if Path(found).stem == Path(name).stem and not os.path.dirname(name) else ""
        return f"`{path}` would work: write that in its place{either}."

    def extending_path(self, name: str, *beside: Path) -> str | None:
        """The same, for a program that another one looks for."""
        near = (programs.found_command(f"./{name}", folder, {}) for folder in beside)
        found = next(filter(None, near), None) or programs.replacement(name, self.projects, self.home, self.environment)
        if not found or Path(found).stem != Path(name).stem:
            return None
        return f"It is in {self._said(Path(found).parent)}: put that on PATH in the shell that starts Claude Code."

    def other_python(self, module: str) -> str | None:
        if python := modules.python_with(module, self.projects):
            return f"`{self._said(python)}` has it: start the server with that Python."
        return None

    def _suspected_modules(self) -> Iterator[Obstacle]:
        """Only running a Python shows all that it can import, so this is no error."""
        command, runner = self.command, self.command.runner
        if not runner or runner.name != "python" or not all(step.runner.keeps_path for step in command.steps[:-1]):
            return
        own, names = self.last, []
        if command.kind == "module" and command.target:
            names = [command.target.text.partition(".")[0]]
        elif self.script:
            own, names = (self.last / self.script.text).parent, modules.imported_by(self.last / self.script.text)
        if python := programs.found_command(runner.program.text, self.base, self.inner_environment):
            for name in names:
                step = self.other_python(name)
                if step and not modules.seems_to_have(python, name, own, self.home, self.inner_environment):
                    message = f"`{self._said(python)}` does not seem to have the module `{self._said(name)}`."
                    position = self.subject.position("command")
                    yield Obstacle("will not start", "missing-module", message, step, position, False, tentative=True)
                    return
