"""Stage 3 for a stdio server: the programs and files that it needs, judged without running anything."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from migrate.claude import switches
from migrate.command.launcher.launch import HOME, ROOT
from migrate.command.launcher.programs.launcher import find_env_file, parse_env_file
from migrate.command.launcher.runtimes import as_found_here
from migrate.command.launcher.wrappers import unwrapped
from migrate.command.model import Word
from migrate.command.parser import SOURCE_FILE, parse
from migrate.command.paths import map_texts
from migrate.doctor import programs, runtimes
from migrate.doctor.server import ResolvedServer
from migrate.model.diagnosis import WILL_NOT_START, as_warning, located
from migrate.model.finding import Finding
from migrate.model.server import argv_of
from migrate.model.text import shown, typed
from migrate.model.windows import is_windows_command, is_windows_path


class StdioCommand:
    """A stdio server's command, with our launcher taken off, and the directories that it passes through."""

    def __init__(self, server: ResolvedServer) -> None:
        self.server = server
        self._masked = server.masked
        self.home = server.workspace.home
        launch = unwrapped(server.entry)
        self.is_wrapped = len(launch.argv) <= len(server.entry["args"])
        if self.is_wrapped:
            launch = map_texts(launch, lambda text: text.replace(ROOT, str(server.root)).replace(HOME, str(self.home)))
            launch = as_found_here(launch, argv_of(server.entry), server.root)
        self.launch = launch
        self.parsed = parse(launch.argv)
        self.environment = server.environment | launch.env
        assigned = dict(word.text.split("=", 1) for word in self.parsed.environment)
        self.inner_environment = self.environment | assigned
        self.launcher_dir = server.root if launch.rooted else server.directory
        self.command_dir = self.launcher_dir / (launch.cwd or "")
        self.server_dir = self.command_dir.joinpath(*(word.text for word in self.parsed.directories))

    @cached_property
    def script(self) -> Word | None:
        """The file that is run, if we know where it is looked for."""
        command = self.parsed
        target = command.target
        if command.kind != "script" or not target or not command.knows(target.position) or command.runs_elsewhere:
            return None
        if any(step.moves for step in command.steps) and not os.path.isabs(target.text):
            return None
        if not SOURCE_FILE.search(target.text) or ":" in target.text[2:]:  # A URL, `jsr:` or `file:object`.
            return None
        return target

    @property
    def script_path(self) -> Path | None:
        """The script, or the program itself if it is named by its path and no runner takes it."""
        if self.script:
            return self.server_dir / self.script.text
        words = self.parsed.programs
        if not self.parsed.runner and words and os.path.dirname(words[-1].text):
            return self.server_dir / words[-1].text
        return None

    @property
    def projects(self) -> list[Path]:
        """The folders whose own installs the server may have been meant to use."""
        folders = [self.server_dir]
        if self.script:
            folders += (self.server_dir / self.script.text).parents[:3]
        folders += [self.server.directory, self.server.root]
        return list(dict.fromkeys(Path(os.path.normpath(folder)) for folder in folders))

    def findings(self) -> Iterator[Finding]:
        yield from self._at(None, self._launcher_faults())
        yield from self._program_faults()
        yield from self._option_faults()
        yield from self._at(self.script, self._script_faults())
        yield from self._at(None, self._missing_module())

    def missing_env_files(self) -> Iterator[Finding]:
        findings = [*self._at(None, self._launcher_faults()), *self._option_faults()]
        return (finding for finding in findings if finding.rule == "missing-env-file")

    def env_file_values(self) -> Iterator[dict[str, str]]:
        """What our launcher, a runner's option or the server itself may read from each env file."""
        paths = [self.server_dir / ".env"]
        if self.launch.env_file:
            paths.append(self.launcher_dir / self.launch.env_file)
        for step in self.parsed.steps:
            for word in step.values("env_file"):
                paths += [self.command_dir / word.text, self.server_dir / word.text]
        for path in dict.fromkeys(paths):
            with suppress(OSError, ValueError):
                found = find_env_file(path)
                if found and os.path.isfile(found):
                    yield parse_env_file(found.read_text("utf-8-sig", "replace"))

    def _at(self, word: Word | None, findings: Iterable[Finding]) -> Iterator[Finding]:
        """Points each finding at `word`, or at `command` if the entry does not show that word."""
        field = word.field if word and not self.is_wrapped else ("command",)
        for finding in findings:
            yield located(finding, self.server.position(*field))

    def _launcher_faults(self) -> Iterator[Finding]:
        launch = self.launch
        if launch.env_file and not find_env_file(self.launcher_dir / launch.env_file):
            yield from self._missing_file("env file", launch.env_file, self.launcher_dir)
        if launch.cwd:
            yield from self._missing_file("directory", launch.cwd, self.launcher_dir)

    def _program_faults(self) -> Iterator[Finding]:
        """Follows the programs for as long as each looks for the next on the PATH that it was given."""
        steps = self.parsed.steps
        directory = self.command_dir
        environment = self.environment
        for index, word in enumerate(self.parsed.programs):
            yield from self._at(word, self._unusable_program(word.text, directory, environment))
            if index == len(steps) or not steps[index].runner.keeps_path:
                return
            for change in steps[index].values("directory"):
                directory /= change.text
            environment = self.inner_environment

    def _option_faults(self) -> Iterator[Finding]:
        """The directories and env files that a runner's options name."""
        directory = self.command_dir
        for step in self.parsed.steps:
            if step.runner.remote or not self.parsed.knows(step.verb.position):
                return
            for word in step.values("directory"):
                yield from self._at(word, self._missing_file("directory", word.text, directory))
                directory /= word.text
            for option in step.options:
                if option.role == "env_file" and option.value and not option.flag.endswith("if-exists"):
                    yield from self._at(option.value, self._missing_file("env file", option.value.text, directory))
            if step.moves:
                return

    def _script_faults(self) -> Iterator[Finding]:
        if not self.script:
            return
        yield from self._missing_file("script", self.script.text, self.server_dir)
        path = self.server_dir / self.script.text
        runner = self.parsed.runner
        if runner and runner.name == "sh" and os.name == "posix" and programs.first_line(path).endswith("\r\n"):
            yield self._crlf_script(path)

    def _missing_file(self, kind: str, path: str, base: Path) -> Iterator[Finding]:
        if not path or os.path.exists(base / path):
            return
        # An unset variable and a missing directory have been reported already.
        if "${" in path or not (os.path.isabs(path) or os.path.isdir(base)):
            return
        message = f"The {kind} `{self._masked(path)}` does not exist"
        if os.name == "posix" and is_windows_path(path):
            step = "That is a Windows path: write the one that it has on this machine."
        else:
            step = self._path_step(kind, path, base) or "Create or build it, or correct the path."
            if not os.path.isabs(path):
                message += f" in {self._masked(os.path.normpath(base))}"
        yield _tentative(f"missing-{kind.replace(' ', '-')}", f"{message}.", step)

    def _path_step(self, kind: str, path: str, base: Path) -> str | None:
        """The next step for a missing file that exists somewhere else."""
        root = self.server.root
        if not os.path.isabs(path) and base == self.server.directory and os.path.exists(root / path):
            if self.server.definition.plugin:
                return "Tell the plugin's author to start the path with ${CLAUDE_PLUGIN_ROOT}."
            return f"Start Claude Code in {root}, or run `migrate fix --paths portable --write` there."
        if kind == "command":
            return self._replacement_step(path)
        if os.path.isabs(path):
            versions = programs.other_versions(path)
            if versions:
                return f"Use `{self._masked(versions[0])}`, the version that is installed."
        return None

    def _unusable_program(self, name: str, base: Path, environment: dict[str, str]) -> Iterator[Finding]:
        found = programs.found_command(name, base, environment)
        if found:
            yield from self._shebang_faults(found, environment)
        elif not os.path.dirname(name) and "${" not in name and not is_windows_path(name):
            message = f"The command `{self._masked(name)}` is not on PATH."
            yield _tentative("missing-command", message, self._command_step(name, environment))
        elif not os.path.exists(base / name):
            yield from self._missing_file("command", name, base)
        elif os.path.isdir(base / name):
            message = f"The command `{self._masked(name)}` is a folder."
            yield _tentative("not-executable", message, "Name the program in it.")
        else:
            step = f"Run `chmod +x {self._masked(typed(base / name))}`."
            if os.name == "nt":
                step = "Windows starts only .exe, .cmd and .bat files: put its interpreter in `command`."
            yield _tentative("not-executable", f"The command `{self._masked(name)}` is not an executable file.", step)
            yield from self._shebang_faults(str(base / name), environment)

    def _command_step(self, name: str, environment: dict[str, str]) -> str:
        """The next step for a command that is not on PATH."""
        windows_exe = None
        if programs.is_wsl(environment):
            windows_exe = programs.found_command(f"{name}.exe", self.command_dir, environment)
        if os.name != "nt" and is_windows_command(name):
            step = self.linux_program_step()
            if step:
                return f"That is a Windows command. {step}"
            if not programs.is_wsl(environment):
                return "That is a Windows command: write the one that this system has."
            if not windows_exe:
                return "WSL starts a Windows program only by its full name, such as `cmd.exe`, or its /mnt path."
        if windows_exe:
            return self._replacement_step(name) or self.windows_program_step(windows_exe)
        if os.name == "nt" and name == "sh":
            return "Windows has no `sh`. If it is migrate's wrapper, run `migrate fix --launcher file --write`."
        return self._replacement_step(name) or "Install it, or write its full path in `command`."

    def windows_program_step(self, path: str) -> str:
        """Under WSL, the step that starts one of Windows' programs in place of Linux's."""
        step = f"Windows' `{self._masked(path)}` is on PATH: to use it, write `{self._masked(Path(path).name)}`"
        if self.server.entry["env"]:
            step += ", and list the names from `env` in WSLENV"
        return f"{step}."

    def linux_program_step(self) -> str | None:
        """The step that starts this system's own program in place of Windows', with no `cmd /c` before it."""
        words = self.parsed.programs
        is_through_cmd = self.parsed.step("cmd") and len(words) > 1
        if not words:
            return None
        name = re.sub(r"(?i)\.(?:exe|cmd|bat)$", "", os.path.basename(words[1 if is_through_cmd else 0].text))
        folders = [folder for folder in os.get_exec_path(self.environment) if not programs.is_on_windows_drive(folder)]
        environment = self.environment | {"PATH": os.pathsep.join(folders)}
        found = programs.replacement(name, self.projects, self.home, environment)
        if not found:
            return None
        step = f"`{self._masked(found)}` would work: write that in `command`"
        if is_through_cmd:
            step += f", and keep only what follows `{self._masked(name)}` in `args`"
        return f"{step}."

    def _shebang_faults(self, path: str, environment: dict[str, str]) -> Iterator[Finding]:
        shebang = programs.shebang_of(path)
        if not shebang:
            return
        script = Path(path)
        if shebang.ends_in_return:
            yield self._crlf_script(script)
        name = shebang.interpreter
        if programs.found_command(name, self.command_dir, environment):
            return
        if os.path.dirname(name):
            absence = "does not exist"
            step = "Install that, or correct the `#!` line. A virtual environment that was moved has to be made anew."
        else:
            absence = "is not on PATH"
            step = self.add_to_path_step(name, beside=script.parent) or "Install that."
        message = f"{self._masked(shown(script))} is run by `{self._masked(name)}`, which {absence}."
        yield _tentative("missing-interpreter", message, step)

    def _crlf_script(self, path: Path) -> Finding:
        message = f"{self._masked(shown(path))} has Windows line ends (CRLF), which spoil its `#!` line and shell code."
        return _tentative("crlf-script", message, f"Run `perl -pi -e 's/\\r$//' {self._masked(typed(path))}`.")

    def _replacement_step(self, name: str) -> str | None:
        """The step that starts the program which is installed, in place of one that was not found."""
        found = programs.replacement(name, self.projects, self.home, self.environment)
        if not found:
            return None
        works = f"`{self._masked(found)}` would work"
        extend_path = f"put {self._masked(os.path.dirname(found))} on PATH in the shell that starts Claude Code"
        if not programs.can_start(found, self.environment):
            step = f"{works}, but needs the programs beside it: {extend_path}"
            if os.path.basename(found) != name:
                step += ", and write that path in its place"
        else:
            step = f"{works}: write that in its place"
            if Path(found).stem == Path(name).stem and not os.path.dirname(name):
                step += f", or {extend_path}"
        return f"{step}."

    def add_to_path_step(self, name: str, beside: Path | None = None) -> str | None:
        """The step that puts a program on PATH, for another program that looks for it there."""
        found = None
        if beside:
            found = programs.found_command(f"./{name}", beside, {})
        if not found:
            found = programs.replacement(name, self.projects, self.home, self.environment)
        if not found or Path(found).stem != Path(name).stem:
            return None
        return f"It is in {self._masked(Path(found).parent)}: put that on PATH in the shell that starts Claude Code."

    def other_python_step(self, module: str) -> str | None:
        python = runtimes.python_with(module, self.projects)
        if not python:
            return None
        return f"`{self._masked(python)}` has it: start the server with that Python."

    def _missing_module(self) -> Iterator[Finding]:
        """Only running a Python shows all that it can import, so this is no error."""
        python = self.runtime("python")
        if not python:
            return
        folder = self.server_dir
        names = []
        if self.parsed.kind == "module" and self.parsed.target:
            names = [self.parsed.target.text.partition(".")[0]]
        elif self.script:
            path = self.server_dir / self.script.text
            folder = path.parent
            names = runtimes.imported_by(path)
        for name in names:
            step = self.other_python_step(name)
            if step and not runtimes.seems_to_have(python, name, folder, self.home, self.inner_environment):
                message = f"`{self._masked(python)}` does not seem to have the module `{self._masked(name)}`."
                yield as_warning(_tentative("missing-module", message, step))
                return

    def runtime(self, name: str) -> str | None:
        """The `python` or `node` that runs the server, unless a runner such as `uv` chooses it."""
        runner = self.parsed.runner
        if not runner or runner.name != name:
            return None
        if not all(step.runner.keeps_path for step in self.parsed.steps[:-1]):
            return None
        return programs.found_command(runner.program.text, self.command_dir, self.inner_environment)

    def npm_install_step(self, _package: str) -> str | None:
        for folder in self.projects:
            if os.path.isfile(folder / "package.json"):
                return f"Run `npm install` in {self._masked(folder)}, or the package manager that it uses."
        return None


def missing_shell_prefix(server: ResolvedServer) -> Iterator[Finding]:
    prefix = switches.shell_prefix(server.inherited)
    if not prefix or not server.is_program:
        return
    if not programs.found_command(prefix, server.directory, server.inherited):
        name = switches.SHELL_PREFIX
        message = f"Claude Code starts it through {name}, and `{server.masked(prefix)}` is no program."
        step = f"Unset {name} in {server.variable_origin(name)}, or make it the path of one program, with no arguments."
        yield WILL_NOT_START.error("shell-prefix", message, step)


def _tentative(cause: str, message: str, step: str) -> Finding:
    """An error that a working connection disproves."""
    return WILL_NOT_START.error(cause, message, step)._replace(tentative=True)
