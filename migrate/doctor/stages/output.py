"""Stage 3 for a program that ran and failed: what its output says, and the next step that follows from that."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from migrate.claude import switches
from migrate.doctor import programs, runtimes
from migrate.doctor.probe.attempt import Attempt
from migrate.doctor.redaction import TAIL_LINES
from migrate.doctor.stages import variables
from migrate.doctor.stages.startup import StdioCommand
from migrate.model import rule_name
from migrate.model.diagnosis import AUTHENTICATION, WILL_NOT_START
from migrate.model.finding import Finding
from migrate.model.text import shown

_STACK_FRAME = re.compile(r"\s+(?:at |\.\.\. \d+ more)|Node\.js v\d")
_EXCEPTION = re.compile(r"[\s|]*(?:Uncaught |Caused by: )?[\w.]*(?:Error|Exception)(?: \[\w+\])?: |migrate: ")
_COMPLAINT = re.compile(
    r"\b(?:error|err!|fatal|panic|exception|failed|cannot|could not|not found|no such|no module|denied|required"
    r"|missing|invalid|not set|must be)(?!\w)",
    re.IGNORECASE,
)

_NO_PYTHON_MODULE = re.compile(r"No module named '?(\w{1,100})\b(?!\.)")
_NO_NODE_PACKAGE = re.compile(r"Cannot find (?:module|package) '(@?\w[\w./-]{0,200})'")
# The package was found, and a part of it was not.
_NO_PART = re.compile(
    r"No module named '(\w+)\.[\w.]+'(?!;)|cannot import name '\w+' from '(\w++)[\w.]*' \(.{0,500}-packages"
    r"|is not defined by \"exports\" in \S{0,500}node_modules[/\\](\S{1,200})[/\\]package\.json"
    r"|module '(@?\w[\w./-]*)' does not provide an export"
)
_NODE_VERSION = re.compile(r"^Node\.js v(\d{1,9}\.\d{1,9}\.\d{1,9})", re.MULTILINE)
_NODE_FRAME = re.compile(r"^[ \t]+at (?:[^(\n]*\()?(?:file://)?((?:/|[A-Za-z]:\\).*?):\d+:\d", re.MULTILINE)
_NO_PROGRAM = re.compile(r"(?<!\S)['\u2018]?([\w.+-]{1,60})['\u2019]?: (?:command )?not found$", re.MULTILINE)
_BROKEN_INSTALL = re.compile(r"Cannot find (?:module|package)|MODULE_NOT_FOUND|ENOTEMPTY|ENOENT.{0,300}_npx")
_NPX_FOLDER = re.compile(r"""(?:^|[\s'"(]|file://)((?:[A-Za-z]:|~)?[/\\][^'"\n:]{0,300}?[/\\]_npx[/\\]\w+)""", re.M)
_LACKS = re.compile(r"required|missing|not set|unset|must be|not defined|not found|KeyError|please set", re.IGNORECASE)
_VARIABLE = re.compile(r"\b(?!ERR_|MODULE_NOT)[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)+\b")

_FRAME_HEADER = re.compile(r"^Content-Length: *\d+\s*$", re.IGNORECASE | re.MULTILINE)
# A reply's key at the start of a line. A server that merely logs its requests prints none.
_SPLIT_REPLY = re.compile(r'^"(?:result|error)" ?:', re.MULTILINE)
_LISTENS = re.compile(
    r"\b(?:listen|running|serving|started|starting|available)\w*\b.{0,80}?"
    r"(?:\bport\W{0,3}|(?:localhost|\d\.\d{1,3}|\]|\s):)(?P<port>\d{2,5})\b(?P<path>/(?:mcp|sse)\b)?",
    re.IGNORECASE,
)
# A server that does speak stdio may open a port for one of these.
_OTHER_PORT = re.compile(r"callback|oauth|debugger|inspector|metrics|dashboard|health|\bui\b", re.IGNORECASE)
_ASKS_TO_SIGN_IN = re.compile(r"please (?:authori[sz]e|authenticate|log ?in|sign in)|waiting for auth", re.IGNORECASE)


class Output:
    """What a stdio server printed before it failed."""

    def __init__(self, attempt: Attempt) -> None:
        server = attempt.server
        self._attempt = attempt
        self._server = server
        self._masked = server.masked
        self._stderr = attempt.stderr.text
        self._text = f"{self._stderr}\n{attempt.stray.text}"
        self._lines = [line for line in server.redacted.lines(self._stderr) if not _STACK_FRAME.match(line)]
        self.error_line = _error_line(self._lines) or _error_line(server.redacted.lines(attempt.stray.text))
        self.node_version = next(iter(_NODE_VERSION.findall(self._stderr)), "")  # A crash report ends with it.

    @cached_property
    def command(self) -> StdioCommand:
        """Only a stdio server has one."""
        return StdioCommand(self._server)

    @property
    def excerpt(self) -> tuple[str, ...]:
        """The end of standard error without its stack frames, and always the line that names the error."""
        last = self._lines[-TAIL_LINES:]
        if self.error_line in last or self.error_line not in self._lines:
            return tuple(last)
        return (self.error_line, "...", *last[2:])

    @property
    def lacking_variables(self) -> list[str]:
        """The variables that the error line asks for."""
        if not _LACKS.search(self.error_line):
            return []
        return list(dict.fromkeys(_VARIABLE.findall(self.error_line)))

    def installed_since(self) -> Iterator[str]:
        """The modules, packages and commands that the output says are missing, and that seem to be there."""
        command = self.command
        if command.parsed.runs_elsewhere:
            return
        environment = command.inner_environment
        python = command.runtime("python")
        for name in _NO_PYTHON_MODULE.findall(self.error_line):
            if python and runtimes.seems_to_have(python, name, Path(python).parent, command.home, environment):
                yield name
        for name in _NO_NODE_PACKAGE.findall(self.error_line):
            if command.script and any(os.path.exists(path / "node_modules" / name) for path in command.projects[1:4]):
                yield name
        for name in _NO_PROGRAM.findall(self.error_line):
            if programs.found_command(name, command.server_dir, environment):
                yield name

    def exit_finding(self) -> Finding:
        code = self._attempt.exit_code  # Claude Code's log does not give it.
        ending = "exits"
        if code is not None:
            ending = f"exits with status {code}"
            if code < 0:
                ending = f"is killed by signal {-code}"
        message = f"The server {ending} before the handshake."
        step = "Fix what it reports."
        if self.error_line:
            message = f"The server {ending} before the handshake: {self.error_line.strip().rstrip('.')}."
        elif not self._text.strip():
            message = f"The server {ending} before the handshake and prints nothing, so the cause is unknown."
            step = "Run its command in a terminal, and check that it starts an MCP server on stdio."
        if self._server.transport != "stdio":  # It was our relay that ran.
            return WILL_NOT_START.error("exited", message, step)
        missing = next(self._missing_parts(), None)
        if missing:
            part, remedy = missing
            message = f"The server {ending}, as it lacks {part}."
            steps = [remedy]
        else:
            steps = list(self._version_steps()) or list(self._variable_steps()) or [step]
        message += self._runtime()
        steps += self._machine_hints()
        return WILL_NOT_START.error("exited", message, " ".join(steps))

    def wrong_framing(self) -> Finding | None:
        """The server does answer, but not with one message a line."""
        stray = self._attempt.stray.text
        if _FRAME_HEADER.search(stray):
            message = "The server puts a `Content-Length` header before each message, as a language server does."
            step = "MCP over stdio is one JSON message a line, with no header. Update the server, or tell its author."
            return WILL_NOT_START.error("wrong-framing", message, step)
        if '"jsonrpc"' in stray and _SPLIT_REPLY.search(stray):
            message = "The server spreads its answer over several lines, and Claude Code reads each line by itself."
            step = "It has to write each JSON message on one line, without indentation. Update it, or tell its author."
            return WILL_NOT_START.error("wrong-framing", message, step)
        return None

    def why_silent(self) -> Finding | None:
        """Why a program that keeps running does not answer, if its output shows that."""
        if framing := self.wrong_framing():
            return framing
        if self._attempt.answered_at_end:
            message = "The server answered only once its input was closed, so it seems not to flush its output."
            step = "Make it flush stdout after each message. For Python, set PYTHONUNBUFFERED to 1 under its `env`."
            return WILL_NOT_START.error("unflushed-output", message, step)
        if _ASKS_TO_SIGN_IN.search(self._text):
            step = "Run its command once in a terminal, and finish the sign-in there."
            return AUTHENTICATION.error("needs-sign-in", "The program waits for a sign-in of its own.", step)
        if re.search(r"\b(?:on|over|via|using) stdio", self._text, re.IGNORECASE):
            return None
        for line in self._text.splitlines():
            listens = _LISTENS.search(line)
            if listens and not _OTHER_PORT.search(line):
                return _speaks_http(listens["port"], listens["path"])
        return None

    def _missing_parts(self) -> Iterator[tuple[str, str]]:
        """A module, package or command that the output says is missing, and the next step."""
        command = self.command
        folder = _NPX_FOLDER.search(self._stderr)
        if folder and _BROKEN_INSTALL.search(self._stderr) and not command.parsed.runs_elsewhere:
            step = f"Delete the folder `{self._masked(folder[1])}`, so that npx installs it afresh."
            yield "a file of its own install in npx's cache", f"{step} If that fails too, the package is at fault."
        for kind, pattern, step_for in (
            ("module", _NO_PYTHON_MODULE, command.other_python_step),
            ("package", _NO_NODE_PACKAGE, command.npm_install_step),
            ("command", _NO_PROGRAM, command.add_to_path_step),
        ):
            match = pattern.search(self._stderr)
            if match:
                found_step = step_for(match[1])
                if not found_step or command.parsed.runs_elsewhere:
                    found_step = "Install it where the server runs."
                yield f"the {kind} `{self._masked(match[1])}`", found_step

    def _runtime(self) -> str:
        """A sentence on the Node.js or Python that reported the error."""
        command = self.command
        if self.node_version:
            runtime = f"Node.js {self.node_version}"
            path = command.runtime("node")
            on_path = programs.found_command("node", command.command_dir, command.inner_environment)
            if not path and not command.parsed.runs_elsewhere and runtimes.node_version(on_path) == self.node_version:
                path = on_path
        else:
            path = command.runtime("python")
            if not path or "Traceback (most recent call last)" not in self._stderr:
                return ""
            runtime = f"Python {runtimes.python_version(path)}".strip()
        if not path:
            return f" It ran on {runtime}."
        return f" From here it runs on {runtime}, at `{self._masked(path)}`."

    def _version_steps(self) -> Iterator[str]:
        """The next step where Node.js or a package is there, but in the wrong version."""
        command = self.command
        if self.node_version and not command.parsed.runs_elsewhere:
            script = command.script_path or next(map(Path, _NODE_FRAME.findall(self._stderr)), None)
            wanted = script and runtimes.wanted_node(script)
            if wanted and not runtimes.fits(self.node_version, wanted[1]):
                yield (
                    f"{self._masked(shown(wanted[0]))} asks for Node.js `{self._masked(wanted[1])}` in `engines`: "
                    "put such a version first on PATH, or write its full path in `command`."
                )
        part = _NO_PART.search(self.error_line)
        if part:
            package = part[part.lastindex or 0]
            python = command.runtime("python")
            version = python and runtimes.installed_version(python, package)
            installed = f"`{package}` {self._masked(version or '')}".strip()
            yield f"{installed} is installed, but lacks that part: install the version that the server was written for."

    def _variable_steps(self) -> Iterator[str]:
        for name in self.lacking_variables[:3]:
            if name not in self._server.environment:
                step = f"Set {name} in the shell that starts Claude Code, or under the entry's `env`."
                if switches.is_on(switches.ALLOWLIST_ENV, self._server.inherited):
                    step = f'Add `"{name}": "${{{name}}}"` under its `env`.'
                yield step + variables.where_it_is_set(name, self._server)

    def _machine_hints(self) -> Iterator[str]:
        """What on this machine may have made it fail, though the entry is right."""
        command = self.command
        server = self._server
        if switches.shell_prefix(server.inherited):
            yield f"It is started through {switches.SHELL_PREFIX}, which has to run its one argument as a shell would."
        if switches.is_on(switches.ALLOWLIST_ENV, server.inherited) and not self.lacking_variables:
            yield f"{switches.ALLOWLIST_ENV} is on, so it gets few variables but those under its `env`."
        if not programs.is_wsl(server.inherited) or not command.parsed.programs:
            return
        name = command.parsed.programs[0].text
        windows_exe = programs.found_command(f"{name}.exe", server.directory, command.environment)
        if windows_exe and (command.parsed.container or "WSL" in self._text):
            yield f"This was Linux's `{self._masked(name)}`. {command.windows_program_step(windows_exe)}"
            return
        ran = programs.found_command(name, server.directory, command.environment)
        if ran and programs.is_on_windows_drive(ran):
            step = command.linux_program_step()
            if step:
                yield f"This was Windows' `{self._masked(Path(ran).name)}`. {step}"


def _error_line(lines: list[str]) -> str:
    """Of several exceptions the last one ended the program. Of other complaints the first is the cause."""
    for line in reversed(lines):
        if _EXCEPTION.match(line):
            return line
    complaints = [line for line in lines if _COMPLAINT.search(line)]
    # A warning does not end a program, and `npm error code E404` says less than the line after it.
    causes = [line for line in complaints if not re.search(r"(?i)\bwarn|^npm \S+ (?:code|errno|syscall) ", line)]
    return next(iter(causes), "")


def _speaks_http(port: str, path: str | None) -> Finding:
    message = f"The program listens on port {port} and does not answer on stdio: it speaks HTTP."
    url = f"http://localhost:{port}{path or '/mcp'}"
    step = (
        "Give it its option for stdio, if it has one. Or start it yourself, and write "
        f'`{{"type": "http", "url": "{url}"}}` as its entry, with the path that its documentation gives.'
    )
    return WILL_NOT_START.error(rule_name.WRONG_TRANSPORT, message, step)
