# MCP launcher, format 2. Written by `migrate`, which keeps it current: do not edit it.
#
# Claude Code ignores `cwd` and `envFile`, and has no variable for the project root.
# A server that needs one of them starts through this file, with these arguments:
#
#     migrate:SERVER: [OPTION]... [NAME=VALUE]... -- COMMAND [ARGUMENT]...
#
#     --cwd=DIR       Start the server in DIR.
#     --envfile=FILE  Set the variables in FILE, which is read as data and never run.
#     --keep=NAME     Do not let FILE change NAME.
#     --no-root       Resolve paths from the current folder, and not from the root.
#
# In any argument, @ROOT@ is the project root, @HOME@ the home folder and @AT@ an @.

from __future__ import annotations

import os
import re
import shutil
import signal
import sys
from pathlib import Path
from typing import NoReturn

# Text in any of the three kinds of quotes. A quote after a backslash does not end it.
QUOTED = "|".join(rf"{quote}(?:\\[\s\S]|[^{quote}\\])*{quote}" for quote in "\"'`")
BLANKS = r"[^\S\n]*"
# NAME=VALUE or NAME: VALUE. A value that is quoted as a whole may span lines.
SETTING = re.compile(
    rf"^{BLANKS}(?:export {BLANKS})?([A-Za-z0-9_][A-Za-z0-9_.-]*){BLANKS}[=:]{BLANKS}"
    rf"((?:{QUOTED}){BLANKS}(?:#.*)?$|.*)",
    re.MULTILINE,
)
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^#\"'`])*(?=#)")


def fail(message: str) -> NoReturn:
    sys.exit(f"{sys.argv[1]} {message}")


# The nearest folder whose .mcp.json holds this entry; for a private entry, the repository.
def find_root(tag: str) -> Path:
    folders = [Path.cwd(), *Path.cwd().parents]
    for folder in folders:
        config = folder / ".mcp.json"
        if os.path.isfile(config) and tag.encode() in config.read_bytes():
            return folder
    for folder in folders:
        if os.path.exists(folder / ".git"):
            return folder
    return folders[0]


# A git worktree lacks the ignored files, so the main checkout's copy stands in.
def find_env_file(path: Path) -> Path | None:
    if os.path.exists(path):
        return path
    path = Path(os.path.abspath(path))
    for folder in path.parents:
        if os.path.isfile(folder / ".git"):
            link = os.fsdecode((folder / ".git").read_bytes()).strip()
            worktree = re.fullmatch(r"gitdir: (.*)\.git/worktrees/[^/]+", link)
            if worktree and worktree[1].endswith("/"):
                copy = folder / worktree[1] / path.relative_to(folder)
                return copy if os.path.exists(copy) else None
    return None


# The syntax is that of VS Code's `envFile`. Nothing is expanded.
def parse_env_file(text: str) -> dict[str, str]:
    variables = {}
    for name, value in SETTING.findall(text):
        before_comment = BEFORE_COMMENT.match(value)
        if before_comment:
            value = before_comment[0]
        value = value.strip()
        if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'`":
            if value[0] == '"':
                value = value.replace("\\n", "\n").replace("\\r", "\r")
            value = value[1:-1]
        variables[name] = value
    return variables


# A virtual environment has Scripts/python.exe on Windows, and bin/python elsewhere.
def for_this_system(command: str) -> str:
    if os.name == "nt":
        command = re.sub(r"\bbin(?=[/\\][^/\\]+$)", "Scripts", command)
        return re.sub(r"python3[.\d]*$", "python", command)
    command = re.sub(r"\bScripts(?=/[^/]+$)", "bin", command)
    return re.sub(r"\.exe$", "", command)


def find_program(command: str) -> str:
    for name in (command, for_this_system(command)):
        endings = [""]
        if os.name == "nt" and not name.lower().endswith((".exe", ".cmd", ".bat")):
            endings = [".exe", ".cmd", ".bat"]
        for ending in endings:
            found = shutil.which(name + ending)
            if found:
                return os.path.abspath(found)
    fail(f"the command {command} is missing in {os.getcwd()} and on PATH")


# First quotes the argument for the program, then hides cmd.exe's own syntax with carets.
def quote_for_cmd(argument: str) -> str:
    escaped = re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", argument)
    return re.sub('["%!^&|<>()]', r"^\g<0>", f'"{escaped}"')


def start(program: str, arguments: list[str]) -> NoReturn:
    if sys.platform != "win32":
        # Python ignores this signal, and the server would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv(program, [program, *arguments])
    else:
        import ctypes
        import struct
        import subprocess

        # Windows cannot replace a process. A job ends the server when this process ends.
        extended_limits = 9
        kill_on_job_close = 0x2000
        size = 144 if sys.maxsize > 2**32 else 112
        limits = struct.pack("16xI", kill_on_job_close).ljust(size, b"\0")
        this_process = ctypes.c_void_p(-1)
        kernel = ctypes.windll.kernel32
        job = kernel.CreateJobObjectW(None, None)
        kernel.SetInformationJobObject(job, extended_limits, limits, size)
        kernel.AssignProcessToJobObject(job, this_process)

        # Ctrl+C reaches the server too, which decides when to stop.
        signal.signal(signal.SIGINT, lambda number, frame: None)
        if program.lower().endswith((".cmd", ".bat")):
            quoted = " ".join(map(quote_for_cmd, arguments))
            line = f'{os.environ["COMSPEC"]} /d /s /c ""{program}" {quoted}"'
            sys.exit(subprocess.call(line, env=os.environ))
        sys.exit(subprocess.call([program, *arguments], env=os.environ))


def main() -> None:
    tag, *words = sys.argv[1:]
    root = find_root(tag)
    home = os.path.expanduser("~").replace(os.sep, "/")
    marks = {"@ROOT@": root.as_posix(), "@HOME@": home, "@AT@": "@"}
    any_mark = re.compile("|".join(marks))
    words = [any_mark.sub(lambda mark: marks[mark[0]], word) for word in words]
    options = words[: words.index("--")]
    command, *arguments = words[len(options) + 1 :]

    directory = "."
    env_file = ""
    own_variables = {}
    for option in options:
        name, _, value = option.partition("=")
        if name == "--cwd":
            directory = value
        elif name == "--envfile":
            env_file = value
        elif name == "--keep" and value in os.environ:
            own_variables[value] = os.environ[value]
        elif not name.startswith("-"):
            own_variables[name] = value

    if "--no-root" not in options:
        os.chdir(root)
    if env_file:
        found = find_env_file(Path(env_file))
        if not found:
            fail(f"the env file {env_file} is missing in {os.getcwd()}")
        os.environ.update(parse_env_file(found.read_text("utf-8-sig", "replace")))
    os.environ.update(own_variables)
    if not os.path.isdir(directory):
        fail(f"the directory {directory} is missing in {os.getcwd()}")
    os.chdir(directory)
    os.environ["PWD"] = os.getcwd()
    start(find_program(command), arguments)


if __name__ == "__main__":
    try:
        main()
    except (OSError, ValueError) as error:
        fail(f"cannot start: {error}")
